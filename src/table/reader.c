#include "table/reader.h"

#include "table/fetch.h"

void pt_table_reader_init(pt_table_reader *reader, pt_table *table, pt_read_mode mode, unsigned slot)
{
    reader->table = table;
    reader->mode = mode;
    reader->slot = slot;
    for (int depth = PT_TOP; depth < PT_DEPTHS; depth++) {
        pt_block_cursor_init(&reader->path[depth]);
        reader->held[depth] = (pt_held_block){0};
    }
    reader->data_handle = (pt_handle){0};
    reader->leaf_reads = 0;
    reader->backward = false;
    reader->blocks_in_a_row = 0;
    reader->window = (pt_read_window){0};
    reader->hinted = (pt_handle){0};
}

void pt_table_reader_switch(pt_table_reader *reader, pt_table *table)
{
    if (reader->table == table)
        return;
    pt_table_reader_drop(reader, PT_LEAF);
    pt_table_reader_drop(reader, PT_DATA);
    pt_buffer_clear(&reader->window.bytes);
    reader->table = table;
}

void pt_table_reader_deinit(pt_table_reader *reader)
{
    pt_table_reader_switch(reader, NULL);
    for (int depth = PT_TOP; depth < PT_DEPTHS; depth++)
        pt_block_cursor_deinit(&reader->path[depth]);
    if (reader->window.bytes.data)
        pt_buffer_deinit(&reader->window.bytes);
}

/* Names the block at `depth` in a failure's message. */
static inline petal_status blame(const pt_table_reader *reader, int depth, petal_status status,
                                 petal_error *error)
{
    if (status == PETAL_OK || status == PETAL_NOT_FOUND)
        return status;
    const uint64_t offset =
        depth == PT_TOP ? reader->table->properties.top_index.offset : reader->held[depth].offset;
    pt_table_blame(reader->table, status, pt_frame_kind_at(depth), offset, error);
    return status;
}

static petal_status handle_at(const pt_table_reader *reader, int depth, pt_handle *handle, petal_error *error)
{
    return blame(reader, depth,
                 pt_handle_decode(reader->path[depth].entry.value, reader->table->file_size, handle, error),
                 error);
}

/* Opens the block at `depth` that the level above points to. */
static petal_status enter(pt_table_reader *reader, int depth, petal_error *error)
{
    petal_slice bytes;
    if (depth == PT_TOP) {
        TRY(pt_table_top_index(reader->table, &bytes, error));
    } else {
        pt_handle handle;
        TRY(handle_at(reader, depth - 1, &handle, error));
        if (depth == PT_DATA)
            reader->data_handle = handle;
        if (!reader->held[depth].bytes.data || reader->held[depth].offset != handle.offset)
            TRY(pt_table_reader_hold(reader, depth, handle, error));
        bytes = reader->held[depth].bytes;
    }
    pt_table *table = reader->table;
    pt_block_cursor *cursor = &reader->path[depth];
    return blame(reader, depth,
                 depth == PT_DATA
                     ? pt_block_open_data(cursor, bytes, table, table->properties.ingest_sequence, error)
                     : pt_block_open(cursor, bytes, error),
                 error);
}

/* ---- Moving ---- */

/* Enters a block at the end from which the reader is coming. */
static petal_status enter_at_edge(pt_table_reader *reader, int depth, petal_error *error)
{
    TRY(enter(reader, depth, error));
    pt_block_cursor *cursor = &reader->path[depth];
    return blame(reader, depth,
                 reader->backward ? pt_block_last(cursor, error) : pt_block_first(cursor, error), error);
}

/* If a move at `depth` ran off its block, goes on into the neighbouring one. */
static petal_status carry(pt_table_reader *reader, int depth, petal_status moved, petal_error *error)
{
    if (moved != PETAL_NOT_FOUND || depth == PT_TOP)
        return blame(reader, depth, moved, error);
    pt_block_cursor *above = &reader->path[depth - 1];
    TRY(carry(reader, depth - 1, reader->backward ? pt_block_prev(above, error) : pt_block_next(above, error),
              error));
    reader->blocks_in_a_row += depth == PT_DATA;
    return enter_at_edge(reader, depth, error);
}

static petal_status search_block(pt_table_reader *reader, int depth, petal_slice key, petal_error *error)
{
    TRY(enter(reader, depth, error));
    return blame(reader, depth, pt_block_seek(&reader->path[depth], key, error), error);
}

/* Follows the index to the one data block that may hold `key`. PETAL_NOT_FOUND if it is past them all. */
static petal_status search_index(pt_table_reader *reader, petal_slice key, bool backward, petal_error *error)
{
    reader->backward = backward;
    reader->blocks_in_a_row = 0;
    TRY(search_block(reader, PT_TOP, key, error));
    return search_block(reader, PT_LEAF, key, error);
}

petal_status pt_table_seek(pt_table_reader *reader, petal_slice key, petal_error *error)
{
    TRY(search_index(reader, key, false, error));
    TRY(enter(reader, PT_DATA, error));
    return carry(reader, PT_DATA, pt_block_seek(&reader->path[PT_DATA], key, error), error);
}

static petal_status seek_last(pt_table_reader *reader, petal_error *error)
{
    reader->backward = true;
    reader->blocks_in_a_row = 0;
    for (int depth = PT_TOP; depth < PT_DEPTHS; depth++)
        TRY(enter_at_edge(reader, depth, error));
    return PETAL_OK;
}

petal_status pt_table_seek_before(pt_table_reader *reader, const petal_slice *key, petal_error *error)
{
    petal_status status = key ? search_index(reader, *key, true, error) : PETAL_NOT_FOUND;
    if (status == PETAL_NOT_FOUND)
        return seek_last(reader, error);
    TRY(status);
    TRY(enter(reader, PT_DATA, error));
    pt_block_cursor *data = &reader->path[PT_DATA];
    status = pt_block_seek(data, *key, error);
    if (status == PETAL_OK)
        return pt_table_prev(reader, error);
    return blame(reader, PT_DATA, status == PETAL_NOT_FOUND ? pt_block_last(data, error) : status, error);
}

petal_status pt_table_seek_offset(pt_table_reader *reader, uint64_t offset, petal_error *error)
{
    reader->backward = false;
    reader->blocks_in_a_row = 0;
    for (int depth = PT_TOP; depth < PT_DATA; depth++) {
        TRY(enter_at_edge(reader, depth, error));
        while (reader->path[depth].keys.left) {
            pt_handle handle;
            TRY(handle_at(reader, depth, &handle, error));
            if (handle.offset + handle.size > offset)
                break;
            TRY(blame(reader, depth, pt_block_next(&reader->path[depth], error), error));
        }
    }
    return enter_at_edge(reader, PT_DATA, error);
}

petal_status pt_table_next_block(pt_table_reader *reader, petal_status status, petal_error *error)
{
    return carry(reader, PT_DATA, status, error);
}

petal_status pt_table_prev(pt_table_reader *reader, petal_error *error)
{
    return carry(reader, PT_DATA, pt_block_prev(&reader->path[PT_DATA], error), error);
}

/* Moves the index up to `*count` data blocks on or back, and reads only the last. Forwards, it goes no
 * further than the versions of `key` may reach. Sets `*count` to how far it went. */
static petal_status skip_blocks(pt_table_reader *reader, petal_slice key, bool backward, size_t *count,
                                petal_error *error)
{
    pt_block_cursor *leaf = &reader->path[PT_LEAF];
    size_t moved = 0;
    reader->backward = backward;
    for (; moved < *count && (backward || pt_slice_equal(leaf->entry.key, key)); moved++) {
        /* The last block's index key is the table's largest, and no block follows it. */
        if (!backward && leaf->keys.left == 0 && reader->path[PT_TOP].keys.left == 0)
            break;
        TRY(carry(reader, PT_LEAF, backward ? pt_block_prev(leaf, error) : pt_block_next(leaf, error),
                  error));
    }
    reader->backward = false;
    reader->blocks_in_a_row = 0;
    *count = moved;
    return enter_at_edge(reader, PT_DATA, error);
}

/* Snapshots can keep so many versions of a key that they fill many blocks, and the index has no sequences. So
 * this gallops, doubling its stride while the block that it lands on starts with a version that is too new.
 * It ends at the start of the last such block, or of the block that it began in. */
static petal_status gallop(pt_table_reader *reader, petal_slice key, uint64_t visible, petal_error *error)
{
    const pt_entry *first = pt_table_reader_entry(reader);
    for (size_t stride = 1; stride > 0;) {
        TRY(skip_blocks(reader, key, false, &stride, error));
        if (stride == 0 || (first->sequence > visible && pt_slice_equal(first->key, key))) {
            stride *= 2;
        } else {
            TRY(skip_blocks(reader, key, true, &stride, error));
            stride = stride > 1;
        }
    }
    return PETAL_OK;
}

static petal_status skip_versions(pt_table_reader *reader, petal_slice key, uint64_t visible,
                                  petal_error *error)
{
    const pt_entry *entry = pt_table_reader_entry(reader);
    TRY(gallop(reader, key, visible, error));
    TRY(carry(reader, PT_DATA, pt_block_seek(&reader->path[PT_DATA], key, error), error));
    while (entry->sequence > visible && pt_slice_equal(entry->key, key))
        TRY(pt_table_next(reader, error));
    return PETAL_OK;
}

petal_status pt_table_skip_newer(pt_table_reader *reader, uint64_t visible, petal_error *error)
{
    const petal_slice key = pt_table_reader_entry(reader)->key;
    if (reader->table->properties.shadowed == 0 || !pt_slice_equal(key, reader->path[PT_LEAF].entry.key))
        return pt_table_next(reader, error); /* Its versions end in this block. */
    pt_buffer copy = {0};
    petal_status status = pt_buffer_set(&copy, key, error);
    if (status == PETAL_OK)
        status = skip_versions(reader, pt_buffer_slice(&copy), visible, error);
    pt_buffer_deinit(&copy);
    return status;
}

static petal_status find_version(pt_table_reader *reader, petal_slice key, uint64_t visible,
                                 pt_search *result, petal_error *error)
{
    TRY(search_index(reader, key, false, error));
    TRY(search_block(reader, PT_DATA, key, error));
    const pt_entry *entry = pt_table_reader_entry(reader);
    while (pt_slice_equal(entry->key, key)) {
        *result = entry->sequence <= visible ? PT_SEARCH_HIT : PT_SEARCH_TOO_NEW;
        if (*result == PT_SEARCH_HIT)
            break;
        TRY(pt_table_skip_newer(reader, visible, error));
    }
    return PETAL_OK;
}

petal_status pt_table_get(pt_table_reader *reader, petal_slice key, uint64_t visible, pt_search *result,
                          petal_error *error)
{
    *result = PT_SEARCH_MISS;
    const petal_status status = find_version(reader, key, visible, result, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- Using the index alone ---- */

petal_status pt_table_locate(pt_table_reader *reader, petal_slice key, int depth, pt_handle *handle,
                             petal_error *error)
{
    TRY(search_block(reader, PT_TOP, key, error));
    if (depth == PT_LEAF)
        return handle_at(reader, PT_TOP, handle, error);
    TRY(search_block(reader, PT_LEAF, key, error));
    return handle_at(reader, PT_LEAF, handle, error);
}

/* A data block may stand for megabytes of large values before it. Moves `*offset`, the block's, back to the
 * first of those whose key is not before `key`. */
static petal_status back_to_large_value(pt_table_reader *reader, petal_slice key, uint64_t *offset,
                                        petal_error *error)
{
    pt_block_cursor *data = &reader->path[PT_DATA];
    TRY(enter(reader, PT_DATA, error));
    petal_status status = pt_block_seek(data, key, error);
    while (status == PETAL_OK && !data->entry.large)
        status = pt_block_next(data, error);
    if (status == PETAL_OK)
        *offset = data->large.frame.offset;
    return status == PETAL_NOT_FOUND ? PETAL_OK : blame(reader, PT_DATA, status, error);
}

/* Where in the file a key would lie. NULL is past all keys. */
static petal_status offset_of(pt_table_reader *reader, const petal_slice *key, uint64_t *offset,
                              petal_error *error)
{
    const pt_properties *properties = &reader->table->properties;
    pt_handle handle = {key ? 0 : reader->table->file_size, 0};
    if (key && pt_slice_compare(*key, properties->smallest) > 0) {
        const petal_status status = search_index(reader, *key, false, error);
        if (status == PETAL_NOT_FOUND) {
            handle.offset = reader->table->file_size;
        } else {
            TRY(status);
            TRY(handle_at(reader, PT_LEAF, &handle, error));
            if (properties->large_values)
                TRY(back_to_large_value(reader, *key, &handle.offset, error));
            /* The filter and the top index lie at the end. Spread them over the keys. */
            handle.offset = (uint64_t)((double)handle.offset /
                                       (double)PT_MAX(properties->top_index.offset, handle.offset + 1) *
                                       (double)reader->table->file_size);
        }
    }
    *offset = handle.offset;
    return PETAL_OK;
}

petal_status pt_table_estimate_size(pt_table *table, const pt_bounds *bounds, uint64_t *bytes,
                                    petal_error *error)
{
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_CACHED, PT_NO_SLOT);
    uint64_t start = 0;
    uint64_t end = 0;
    petal_status status = offset_of(&reader, &bounds->lower, &start, error);
    if (status == PETAL_OK)
        status =
            offset_of(&reader, pt_bounds_end_after(bounds, table->properties.largest) ? NULL : &bounds->upper,
                      &end, error);
    pt_table_reader_deinit(&reader);
    *bytes = end > start ? end - start : 0;
    return status;
}

petal_status pt_table_load_index(pt_table *table, petal_error *error)
{
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_CACHED, PT_NO_SLOT);
    petal_status status = enter_at_edge(&reader, PT_TOP, error);
    while (status == PETAL_OK && (status = enter(&reader, PT_LEAF, error)) == PETAL_OK)
        status = blame(&reader, PT_TOP, pt_block_next(&reader.path[PT_TOP], error), error);
    pt_table_reader_deinit(&reader);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}
