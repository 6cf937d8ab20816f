#include "store/loader.h"

#include <stdlib.h>

#define MAX_BATCH_BYTES ((size_t)8 << 20)
#define GROUP 256 /* Keys to a lookup. */

petal_status loader_init(loader *load, petal_error *error)
{
    /* A batch goes into one memtable whole, so it must be small beside one. */
    petal_options *options = PETAL_OPTIONS(.create = false);
    TRY(petal_get_options(load->db, options, error));
    const uint64_t share = options->memtable_size / 4;
    load->batch_bytes = share < MAX_BATCH_BYTES ? (size_t)share : MAX_BATCH_BYTES;
    TRY(load->sorted ? petal_ingest_new(load->db, NULL, &load->ingest, error)
                     : petal_batch_new(&load->batch, error));

    petal_iter *iter = NULL;
    TRY(petal_iter_new(load->db, PETAL_READ(.keys_only = true), &iter, error));
    const petal_status status = petal_iter_last(iter, error);
    buffer_append(&load->largest, petal_iter_key(iter));
    petal_iter_free(iter);
    load->was_empty = status == PETAL_NOT_FOUND;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

void loader_deinit(loader *load)
{
    row_batch_deinit(&load->rows);
    petal_batch_free(load->batch);
    buffer_deinit(&load->largest);
    buffer_deinit(&load->one_repeat);
}

/* An ingest takes each key once. So of the rows with one key it gets the first or the last. */
static petal_status put_row(loader *load, size_t index, const entry *row, petal_error *error)
{
    const petal_write_options *expiring =
        row->expires_at ? PETAL_WRITE(.expires_at = row->expires_at) : load->expiry;
    if (!load->sorted)
        return petal_batch_put(load->batch, expiring, row->key, row->value, error);
    const bool is_replaced = !load->keep_first && index + 1 < load->rows.count &&
                             slice_equal(row->key, row_batch_get(&load->rows, index + 1).key);
    return is_replaced ? PETAL_OK : petal_ingest_put(load->ingest, expiring, row->key, row->value, error);
}

static void count_repeat(loader *load, petal_slice key, bool in_batch)
{
    load->own_repeats += load->was_empty || in_batch;
    if (load->repeats++ == 0)
        buffer_append(&load->one_repeat, key);
}

/* Puts up to GROUP of the sorted rows, from `first` on, into the batch. */
static petal_status add_group(loader *load, size_t first, petal_error *error)
{
    const size_t count = load->rows.count - first < GROUP ? load->rows.count - first : GROUP;
    entry rows[GROUP];
    petal_slice keys[GROUP];
    petal_status found[GROUP];
    for (size_t i = 0; i < count; i++) {
        rows[i] = row_batch_get(&load->rows, first + i);
        keys[i] = rows[i].key;
        found[i] = PETAL_NOT_FOUND;
    }
    petal_slice previous = first > 0 ? row_batch_get(&load->rows, first - 1).key : slice_of(NULL, 0);
    if (count > 0 && slice_compare(keys[0], buffer_slice(&load->largest)) <= 0)
        TRY(petal_get_many(load->db, PETAL_READ(.skip_cache = true), count, keys, NULL, found, error));

    for (size_t i = 0; i < count; previous = keys[i++]) {
        const bool in_batch = previous.data && slice_equal(previous, keys[i]);
        const bool repeats = found[i] == PETAL_OK || in_batch;
        if (repeats)
            count_repeat(load, keys[i], in_batch);
        if (!repeats || !load->keep_first)
            TRY(put_row(load, first + i, &rows[i], error));
    }
    return PETAL_OK;
}

static petal_status write_in_groups(loader *load, petal_error *error)
{
    petal_batch_clear(load->batch);
    for (size_t first = 0; first < load->rows.count; first += GROUP)
        TRY(add_group(load, first, error));
    return load->sorted ? PETAL_OK
                        : petal_write(load->db, PETAL_WRITE(.sync = load->sync), load->batch, error);
}

/* All the sorted rows in one call, which can give them only one expiry. */
static petal_status write_absent(loader *load, petal_error *error)
{
    const size_t count = load->rows.count;
    petal_slice *keys = allocate(2 * count, sizeof *keys);
    petal_slice *values = keys + count;
    petal_status *results = allocate(count, sizeof *results);
    for (size_t i = 0; i < count; i++) {
        const entry row = row_batch_get(&load->rows, i);
        keys[i] = row.key;
        values[i] = row.value;
    }
    petal_write_options options = *load->expiry;
    options.sync = load->sync;
    options.if_absent = true;
    const petal_status status = petal_put_many(load->db, &options, count, keys, values, results, error);
    for (size_t i = 0; i < count; i++)
        if (results[i] == PETAL_EXISTS)
            count_repeat(load, keys[i], i > 0 && slice_equal(keys[i - 1], keys[i]));
    free(keys);
    free(results);
    return status;
}

petal_status loader_drain(loader *load, petal_error *error)
{
    if (load->rows.count == 0)
        return PETAL_OK;
    row_batch_sort(&load->rows);
    TRY(load->keep_first && !load->sorted && !load->has_own_expiry ? write_absent(load, error)
                                                                   : write_in_groups(load, error));
    load->has_own_expiry = false;

    const petal_slice last = row_batch_get(&load->rows, load->rows.count - 1).key;
    if (slice_compare(last, buffer_slice(&load->largest)) > 0)
        buffer_set(&load->largest, last);
    load->written += load->rows.count;
    row_batch_clear(&load->rows);
    return PETAL_OK;
}

/* Counts a row that has the last one's key, and keeps only one of the two. */
static void replace_last_row(loader *load, const entry *row)
{
    count_repeat(load, row->key, true);
    load->written++;
    if (!load->keep_first) {
        row_batch_drop_last(&load->rows);
        row_batch_add(&load->rows, row);
    }
}

petal_status loader_add(loader *load, const entry *row, petal_error *error)
{
    if (!load->sorted) {
        load->has_own_expiry |= row->expires_at != 0;
        row_batch_add(&load->rows, row);
        return row_batch_bytes(&load->rows) < load->batch_bytes ? PETAL_OK : loader_drain(load, error);
    }
    /* A batch ends only between keys. Of a long series of one key's rows, only one needs to stay. */
    if (row_batch_bytes(&load->rows) >= load->batch_bytes) {
        if (slice_equal(row->key, row_batch_last(&load->rows).key)) {
            replace_last_row(load, row);
            return PETAL_OK;
        }
        TRY(loader_drain(load, error));
    }
    row_batch_add(&load->rows, row);
    return PETAL_OK;
}

petal_status loader_finish(loader *load, petal_status status, petal_error *error)
{
    if (!load->sorted)
        return status;
    if (status == PETAL_OK)
        status = loader_drain(load, error);
    if (status == PETAL_OK)
        status = petal_ingest_commit(load->ingest, error);
    petal_ingest_free(load->ingest);
    load->ingest = NULL;
    if (status != PETAL_OK)
        load->written = 0;
    return status;
}
