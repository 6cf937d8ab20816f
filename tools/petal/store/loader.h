/* Writes a stream of rows into a store, a sorted batch at a time, and counts those whose key was there
 * already, since one value or the other is then lost. The filters make that cheap: a new key
 * costs no read. */
#ifndef COMMAND_STORE_LOADER_H
#define COMMAND_STORE_LOADER_H

#include "store/row_batch.h"

typedef struct loader {
    petal_db *db;
    const petal_write_options *expiry; /* For rows that have no time of their own. */
    bool sync;
    bool keep_first; /* Of two values for a key, keep the earlier one. */
    bool sorted;     /* The rows come in order of key, and go through one ingest. */

    uint64_t written;     /* Rows that have reached the store, repeats included. */
    uint64_t repeats;     /* Rows whose key the store or an earlier row had. */
    uint64_t own_repeats; /* Of those, the rows that are known to repeat an earlier row's key. */
    buffer one_repeat;    /* Such a key. */

    /* Private. */
    row_batch rows;
    bool has_own_expiry; /* One of those rows has a time of its own. */
    size_t batch_bytes;
    bool was_empty; /* The store, before the first row. */
    petal_batch *batch;
    petal_ingest *ingest;
    buffer largest; /* No stored key is larger, so a sorted file needs no lookups at all. */
} loader;

/* Set `db` and the options first. Call loader_deinit also after a failure. */
petal_status loader_init(loader *load, petal_error *error);
void loader_deinit(loader *load);

petal_status loader_add(loader *load, const entry *row, petal_error *error);

/* Writes the rows that are still waiting. With `sorted`, no later row may repeat their last key. */
petal_status loader_drain(loader *load, petal_error *error);

/* After the last row, or after a failure with `status`, which it returns. With `sorted`, this is what stores
 * the rows, and a failure stores none. */
petal_status loader_finish(loader *load, petal_status status, petal_error *error);

#endif
