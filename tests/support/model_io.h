/* Writes to a store as the model says, and holds its answers against the model's.
 *
 * None of these ends the test. A wrong answer gives MODEL_WRONG, and a failure of the store is passed on,
 * since a test that makes the disk fail must allow the one and never the other. */
#ifndef TESTS_SUPPORT_MODEL_IO_H
#define TESTS_SUPPORT_MODEL_IO_H

#include "support/model.h"

#define MODEL_WRONG ((petal_status)15)

petal_status model_send(petal_db *db, const model_write *write, petal_error *error);

/* A put's expiry as a date, or as a .ttl_ms that ends within the second before that. The model's clock stands
 * only at whole seconds, so it cannot tell the two apart. */
petal_write_options model_expiry(const petal_db *db, const model_edit *edit);

/* Holds what a lookup gave against `expected`. `value` and `expires_at` are NULL if the call did not give
 * them. */
petal_status model_judge(const char *call, petal_slice key, model_cell expected, petal_status status,
                         const petal_slice *value, const uint64_t *expires_at, petal_error *error);

/* A way of reading a store, and what it must show. */
typedef struct model_reader {
    const model_keys *keys;
    petal_db *db;
    petal_snapshot *snapshot; /* Or NULL. */
    model_state state;
} model_reader;

/* Sets the cells to what a full scan shows. */
petal_status model_observe(model_reader *reader, petal_error *error);

petal_status model_check_key(const model_reader *reader, const petal_read_options *options, petal_slice key,
                             petal_error *error);
petal_status model_check_every_key(const model_reader *reader, petal_error *error);
/* One random read of any kind, under random options. */
petal_status model_check_any_read(const model_reader *reader, uint64_t *random, petal_error *error);

/* An iterator with random bounds, and the model's twin of it. */
typedef struct model_walk {
    const model_keys *keys;
    petal_iter *iter;
    model_state state; /* The keys out of bounds are absent from it. */
    model_state unbounded;
    bool keys_only;
    size_t position; /* keys->count on no entry. */
    bool failed;
} model_walk;

petal_status model_walk_init(model_walk *walk, const model_reader *reader, uint64_t *random,
                             petal_error *error);
petal_status model_walk_on(model_walk *walk, size_t moves, uint64_t *random, petal_error *error);
void model_walk_deinit(model_walk *walk);

#endif
