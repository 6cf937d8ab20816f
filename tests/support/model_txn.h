/* A transaction that stays open while the store is used, and the model's twin of it. It reads a few keys and
 * makes a few edits when it begins, so the model can say whether its commit must conflict.
 *
 * Statuses are as in model_io.h. tests/unit/txn/ checks the rest: iterators, and many transactions at
 * once. */
#ifndef TESTS_SUPPORT_MODEL_TXN_H
#define TESTS_SUPPORT_MODEL_TXN_H

#include "support/model_io.h"

#define MODEL_MAX_READS 3

typedef struct model_txn {
    petal_txn *txn; /* NULL if none is open. */
    petal_db *db;
    model_write write;
    size_t read_count;
    struct {
        size_t index;
        bool was_present;
        bool overwritten; /* A later write has touched it. */
    } reads[MODEL_MAX_READS];
} model_txn;

/* After a failure, none is open. */
petal_status model_txn_begin(model_txn *t, const model_reader *live, uint64_t *random, petal_error *error);
/* Tells it of a write that the store has taken. */
void model_txn_note(model_txn *t, const model_keys *keys, const model_write *write);
bool model_txn_conflicts(const model_txn *t, const model_reader *live);
/* Whether each key that was touched is absent, as it was when the transaction read it. */
bool model_txn_reads_hold(const model_txn *t, const model_reader *live);
/* Rolls it back, unless it was committed. */
void model_txn_deinit(model_txn *t);

#endif
