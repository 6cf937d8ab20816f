/* The requests that write: single keys, series of made-up keys, and the rows of a user's file. */
#include "engine/playground.h"

#include "cli/format.h"
#include "input/key_file.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_ROWS 500000
#define LEVEL0_FULL 7 /* The runs in level 0 at which the engine compacts them. */
#define KEY_SPACE 1000000
#define KEY_STRIDE 618033 /* It shares no factor with KEY_SPACE, so no key comes twice in one round. */

petal_status answer_put(const page_request *asked, petal_error *error)
{
    return petal_put(asked->session->db, NULL, word_data(asked, 0), word_data(asked, 1), error);
}

petal_status answer_delete(const page_request *asked, petal_error *error)
{
    return petal_delete(asked->session->db, NULL, word_data(asked, 0), error);
}

/* With no threads, only a write starts the compactions that are due. So they are started here too. */
petal_status answer_flush(const page_request *asked, petal_error *error)
{
    petal_db *db = asked->session->db;
    TRY(petal_flush(db, error));
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    const petal_run_stats *run = petal_stats_run(stats, LEVEL0_FULL - 1);
    const bool is_full = run && run->level == 0;
    petal_stats_free(stats);
    return is_full ? petal_wait_idle(db, error) : PETAL_OK;
}

petal_status answer_compact(const page_request *asked, petal_error *error)
{
    return petal_compact(asked->session->db, error);
}

petal_status answer_release(const page_request *asked, petal_error *error)
{
    (void)error;
    petal_snapshot_free(asked->session->snapshot);
    asked->session->snapshot = NULL;
    return PETAL_OK;
}

petal_status answer_snapshot(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    petal_stats *stats = NULL;
    TRY(answer_release(asked, error));
    TRY(petal_stats_new(self->db, &stats, error));
    self->snapshot_sequence = petal_stats_store(stats)->sequence;
    petal_stats_free(stats);
    return petal_snapshot_new(self->db, &self->snapshot, error);
}

/* ---- Pouring ---- */

/* The nth of a series of keys that is spread over the whole alphabet. */
static phrase scattered_key(uint64_t nth)
{
    static const char *const fruits[] = {"apple", "banana", "cherry", "date",   "elder",  "fig",    "grape",
                                         "hazel", "jujube", "kiwi",   "lime",   "mango",  "nutmeg", "olive",
                                         "plum",  "quince", "raisin", "sorrel", "tomato", "walnut"};
    const uint64_t place = (nth + 1) * KEY_STRIDE % KEY_SPACE;
    const uint64_t each = KEY_SPACE / COUNT_OF(fruits);
    return phrase_of("%s-%05" PRIu64, fruits[place / each], place % each);
}

static phrase ascending_key(uint64_t nth)
{
    return phrase_of("zone-%07" PRIu64, nth + 1);
}

/* Goes round all the keys that have been poured, of both series. */
static phrase poured_key(const session *self, uint64_t nth)
{
    nth %= self->scattered + self->ascending;
    return nth < self->scattered ? scattered_key(nth) : ascending_key(nth - self->scattered);
}

static petal_status pour_one(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    const bool is_new = word_is(asked, 0, "scattered") || word_is(asked, 0, "ascending");
    if (!is_new && self->scattered + self->ascending == 0)
        return fail_usage(error, "overwrites and deletes go to poured keys, and this store has none; "
                                 "pour some new keys first");
    const phrase value = phrase_of("crate %06" PRIu64 ", picked ripe", ++self->poured);
    if (word_is(asked, 0, "deletes"))
        return petal_delete(self->db, NULL, petal_str(poured_key(self, self->deleted++).text), error);
    const phrase key = word_is(asked, 0, "ascending") ? ascending_key(self->ascending++)
                       : is_new                       ? scattered_key(self->scattered++)
                                                      : poured_key(self, self->poured - 1);
    return petal_put(self->db, NULL, petal_str(key.text), petal_str(value.text), error);
}

/* With "step", it stops after a write that caused a flush, so that the page can show that moment. A write
 * that fails is counted too, since a link must repeat it. */
petal_status answer_pour(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    const uint64_t flushes = self->flushes;
    self->stepping = word_is(asked, 2, "step");
    uint64_t written = 0;
    petal_status status = PETAL_OK;
    for (; status == PETAL_OK && written < word_number(asked, 1) &&
           !(self->stepping && self->flushes > flushes);
         written++)
        status = pour_one(asked, error);
    if (status == PETAL_INVALID)
        return status;
    json_count(asked->out, "written", written);
    if (status != PETAL_OK)
        json_text(asked->out, "error", error->message);
    return PETAL_OK;
}

/* ---- A user's file ---- */

static petal_status take_rows(key_file *file, petal_db *db, json *out, petal_error *error)
{
    uint64_t rows = 0;
    key_row row;
    petal_status status;
    while ((status = key_file_next(file, &row, error)) == PETAL_OK) {
        if (++rows > MOST_ROWS)
            return fail_usage(error, "the file has more than %s rows; `petal load` takes any number",
                              format_count(MOST_ROWS).text);
        TRY(petal_put(db, NULL, row.key, row.value, error));
    }
    if (status != PETAL_NOT_FOUND)
        return status;
    if (rows == 0)
        return fail_usage(error, "the file has no keys");
    key_file_print_summary(file);
    key_file_note_warnings(file);
    json_count(out, "rows", rows);
    key_file_json_summary(&file, 1, out);
    return petal_flush(db, error);
}

/* Reads the file as `petal load` would. That command's summary comes on plain lines before the result. */
petal_status answer_load_file(const page_request *asked, petal_error *error)
{
    const verb reading = {.name = "load", .operands = "FILE", .flags = FLAGS(KEY_FILE_FLAGS, &value_flag)};
    char **words = allocate(asked->word_count, sizeof *words);
    for (size_t i = 0; i < asked->word_count; i++) {
        (void)word_text(asked, i); /* That ends it with a zero. */
        words[i] = asked->decoded[i].data;
    }
    arguments args;
    key_file *file = NULL;
    petal_status status = arguments_parse(&args, &reading, (int)asked->word_count, words, error);
    if (status == PETAL_OK)
        status = key_file_open(&args, words[0], &file, error);
    if (status == PETAL_OK)
        status = take_rows(file, asked->session->db, asked->out, error);
    key_file_close(file);
    arguments_deinit(&args);
    free(words);
    return status;
}
