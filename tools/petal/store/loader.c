#include "store/loader.h"

#define MAX_BATCH_BYTES ((size_t)8 << 20)
#define GROUP 256 /* Keys to a lookup. */

petal_status loader_init(loader *load, petal_error *error)
{
    /* A batch goes into one memtable whole, so it must be small beside one. */
    petal_options *options = PETAL_OPTIONS(.create = false);
    TRY(petal_get_options(load->db, options, error));
    const uint64_t share = options->memtable_size / 4;
    load->batch_bytes = share < MAX_BATCH_BYTES ? (size_t)share : MAX_BATCH_BYTES;
    TRY(petal_batch_new(&load->batch, error));

    petal_iter *iter = NULL;
    TRY(petal_iter_new(load->db, NULL, &iter, error));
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
        load->own_repeats += load->was_empty ? repeats : in_batch;
        if (repeats && load->repeats++ == 0)
            buffer_append(&load->one_repeat, keys[i]);
        if (repeats && load->keep_first)
            continue;
        const petal_write_options *expiring = PETAL_WRITE(.expires_at = rows[i].expires_at);
        TRY(petal_batch_put(load->batch, rows[i].expires_at ? expiring : NULL, keys[i], rows[i].value,
                            error));
    }
    return PETAL_OK;
}

petal_status loader_drain(loader *load, petal_error *error)
{
    if (load->rows.count == 0)
        return PETAL_OK;
    row_batch_sort(&load->rows);
    petal_batch_clear(load->batch);
    for (size_t first = 0; first < load->rows.count; first += GROUP)
        TRY(add_group(load, first, error));
    TRY(petal_write(load->db, PETAL_WRITE(.sync = load->sync), load->batch, error));

    const petal_slice last = row_batch_get(&load->rows, load->rows.count - 1).key;
    if (slice_compare(last, buffer_slice(&load->largest)) > 0)
        buffer_set(&load->largest, last);
    load->written += load->rows.count;
    row_batch_clear(&load->rows);
    return PETAL_OK;
}

petal_status loader_add(loader *load, const entry *row, petal_error *error)
{
    row_batch_add(&load->rows, row);
    return row_batch_bytes(&load->rows) < load->batch_bytes ? PETAL_OK : loader_drain(load, error);
}
