/* Batches and transactions spelled out in a line of text, as in "expect a 1; add n 5; delete-range b d". */
#ifndef TESTS_TXN_WORDS_H
#define TESTS_TXN_WORDS_H

#include "support/test.h"

#include <stdio.h>

typedef struct phrase {
    char verb[16], key[32], other[32];
} phrase;

/* Reads up to the next semicolon. False at the end. */
static inline bool phrase_next(const char **text, phrase *next)
{
    *next = (phrase){{0}, {0}, {0}};
    if (sscanf(*text, " %15[^ ;] %31[^ ;] %31[^ ;]", next->verb, next->key, next->other) < 1)
        return false;
    *text += strcspn(*text, ";");
    *text += **text == ';';
    return true;
}

static inline bool phrase_is(const phrase *words, const char *verb)
{
    return strcmp(words->verb, verb) == 0;
}

static inline petal_status phrase_to_batch(const phrase *words, petal_batch *batch, petal_error *error)
{
    const petal_slice key = petal_str(words->key);
    const petal_slice other = petal_str(words->other);
    if (phrase_is(words, "put") || phrase_is(words, "insert"))
        return petal_batch_put(batch, PETAL_WRITE(.if_absent = phrase_is(words, "insert")), key, other,
                               error);
    if (phrase_is(words, "add"))
        return petal_batch_add(batch, NULL, key, strtoll(words->other, NULL, 10), error);
    if (phrase_is(words, "expect"))
        return petal_batch_expect(batch, key, other, error);
    if (phrase_is(words, "absent"))
        return petal_batch_expect_absent(batch, key, error);
    if (phrase_is(words, "delete"))
        return petal_batch_delete(batch, NULL, key, error);
    EXPECT(phrase_is(words, "delete-range"));
    return petal_batch_delete_range(batch, NULL, key, other, error);
}

static inline petal_batch *batch_of(const char *text)
{
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (phrase words; phrase_next(&text, &words);)
        EXPECT_OK(phrase_to_batch(&words, batch, &error));
    return batch;
}

static inline petal_status write_words(petal_db *db, const char *text, petal_write_result *result,
                                       petal_error *error)
{
    petal_batch *batch = batch_of(text);
    const petal_status status = petal_write(db, PETAL_WRITE(.result = result), batch, error);
    petal_batch_free(batch);
    return status;
}

/* "scan" and "scan-back" cross all of a range. "first" and "last" make one move in it. */
static inline petal_status phrase_to_scan(const phrase *words, petal_txn *txn, petal_error *error)
{
    petal_iter *iter = NULL;
    petal_status status = petal_txn_iter_new(
        txn, PETAL_READ(.lower = petal_str(words->key), .upper = petal_str(words->other)), &iter, error);
    const bool backward = phrase_is(words, "scan-back") || phrase_is(words, "last");
    if (status == PETAL_OK)
        status = (backward ? petal_iter_last : petal_iter_first)(iter, error);
    while (status == PETAL_OK && words->verb[0] == 's')
        status = (backward ? petal_iter_prev : petal_iter_next)(iter, error);
    petal_iter_free(iter);
    return status;
}

static inline petal_status phrase_to_txn(const phrase *words, petal_txn *txn, petal_error *error)
{
    const petal_slice key = petal_str(words->key);
    const petal_slice other = petal_str(words->other);
    if (phrase_is(words, "get"))
        return petal_txn_get(txn, NULL, key, NULL, error);
    if (phrase_is(words, "put"))
        return petal_txn_put(txn, NULL, key, other, error);
    if (phrase_is(words, "add"))
        return petal_txn_add(txn, NULL, key, strtoll(words->other, NULL, 10), NULL, error);
    if (phrase_is(words, "delete"))
        return petal_txn_delete(txn, NULL, key, error);
    if (phrase_is(words, "delete-range"))
        return petal_txn_delete_range(txn, NULL, key, other, error);
    return phrase_to_scan(words, txn, error);
}

/* A body for petal_transact, whose context is the text. */
static inline petal_status run_words(petal_txn *txn, void *context, petal_error *error)
{
    const char *text = context;
    for (phrase words; phrase_next(&text, &words);) {
        const petal_status status = phrase_to_txn(&words, txn, error);
        if (status != PETAL_OK && status != PETAL_NOT_FOUND)
            return status;
    }
    return PETAL_OK;
}

/* A transaction that has done this, and is still open. */
static inline petal_txn *txn_of(petal_db *db, const char *text)
{
    petal_txn *txn = NULL;
    EXPECT_OK(petal_txn_new(db, NULL, &txn, &error));
    EXPECT_OK(run_words(txn, (void *)text, &error));
    return txn;
}

static inline void expect_commit(petal_txn *txn, petal_status expected)
{
    EXPECT_STATUS(expected, petal_txn_commit(txn, NULL, &error));
    petal_txn_free(txn);
}

#endif
