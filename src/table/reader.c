#include "table/reader.h"

#include "table/read_ahead.h"

/* Reading ahead starts with the third block in a row. */
#define BLOCKS_BEFORE_READ_AHEAD 2
#define LEAST_READ_AHEAD ((uint64_t)8 << 10)
#define MOST_READ_AHEAD ((uint64_t)128 << 10)

/* A mapped table's pages are usually in memory, and a hint is then wasted, so it takes a longer scan. */
#define BLOCKS_BEFORE_HINTS 8

/* A block starts with its restarts and keys, and a search needs most of them. */
#define SEARCHED_BYTES 512

static const pt_frame_kind kind_at[PT_DEPTHS] = {PT_FRAME_TOP_INDEX, PT_FRAME_LEAF, PT_FRAME_DATA};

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

static void drop_block(pt_table_reader *reader, int depth)
{
    pt_block_unref(reader->held[depth].copy);
    reader->held[depth] = (pt_held_block){0};
}

void pt_table_reader_switch(pt_table_reader *reader, pt_table *table)
{
    if (reader->table == table)
        return;
    drop_block(reader, PT_LEAF);
    drop_block(reader, PT_DATA);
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
    pt_table_blame(reader->table, status, kind_at[depth], offset, error);
    return status;
}

/* ---- Getting blocks ---- */

/* What a read of a block at `depth` counts as. */
static pt_count count_for(const pt_table_reader *reader, int depth)
{
    return reader->mode == PT_READ_COMPACTION ? PT_COMPACTION_READS
           : depth == PT_LEAF                 ? PT_INDEX_READS
                                              : PT_BLOCK_READS;
}

static petal_status read_data(void *context, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    const pt_table_reader *reader = context;
    return pt_table_read(reader->table, (pt_handle){offset, size}, bytes, reader->slot,
                         count_for(reader, PT_DATA), error);
}

/* Fills the window with a block and those that the scan will want after it. */
static petal_status read_ahead(pt_table_reader *reader, pt_handle handle, petal_error *error)
{
    const uint64_t span =
        PT_MIN(PT_MAX(LEAST_READ_AHEAD, handle.size * reader->blocks_in_a_row), MOST_READ_AHEAD);
    const uint64_t end = handle.offset + handle.size;
    pt_handle part = {handle.offset, PT_MIN(span, reader->table->file_size - handle.offset)};
    if (reader->backward)
        part = (pt_handle){end - PT_MIN(span, end), PT_MIN(span, end)};
    if (reader->table->properties.large_values)
        part =
            pt_read_ahead_avoid_values(reader->held[PT_LEAF].bytes, reader->table->file_size, handle, part);

    return pt_read_window_fill(&reader->window, part.offset, (size_t)part.size, read_data, reader, error);
}

static petal_status read_block(pt_table_reader *reader, int depth, pt_handle handle, petal_error *error)
{
    pt_block **out = &reader->held[depth].copy;
    if (!pt_read_window_find(&reader->window, handle.offset, handle.size)) {
        reader->leaf_reads += depth == PT_LEAF;
        if (depth == PT_LEAF || reader->blocks_in_a_row < BLOCKS_BEFORE_READ_AHEAD ||
            handle.size > MOST_READ_AHEAD / 2)
            return pt_table_read_block(reader->table, handle, kind_at[depth], reader->slot,
                                       count_for(reader, depth), out, error);
        TRY(read_ahead(reader, handle, error));
    }
    const uint8_t *bytes = pt_read_window_find(&reader->window, handle.offset, handle.size);
    return pt_table_unpack(reader->table, handle, kind_at[depth], bytes, out, error);
}

/* Reading ahead in a mapped table. On entering the part that it last asked for, a scan asks for the next. */
static void hint_ahead(pt_table_reader *reader, pt_handle handle)
{
    const pt_handle last = reader->hinted;
    const uint64_t end = handle.offset + handle.size;
    pt_handle part;
    if (reader->backward) {
        const uint64_t edge = last.size ? PT_MIN(last.offset, end) : end;
        if (last.size && handle.offset >= last.offset + last.size)
            return;
        part = (pt_handle){edge - PT_MIN(edge, MOST_READ_AHEAD), PT_MIN(edge, MOST_READ_AHEAD)};
    } else {
        const uint64_t edge = PT_MAX(last.offset + last.size, handle.offset);
        if (end <= last.offset)
            return;
        part = (pt_handle){edge, PT_MIN(reader->table->file_size - edge, MOST_READ_AHEAD)};
    }
    if (part.size) {
        reader->hinted = part;
        pt_table_prefetch(reader->table, part);
    }
}

static petal_status take_mapped_block(pt_table_reader *reader, int depth, pt_handle handle,
                                      pt_mapped_table *mapped, petal_error *error)
{
    const uint8_t *frame =
        pt_table_read_mapped(reader->table, mapped, handle, reader->slot, count_for(reader, depth));
    reader->leaf_reads += depth == PT_LEAF;
    if (pt_frame_claims_compression(frame))
        return pt_table_unpack(reader->table, handle, kind_at[depth], frame, &reader->held[depth].copy,
                               error);
    TRY(pt_table_check(reader->table, handle, kind_at[depth], frame, error));
    pt_mapped_set_checked(mapped, handle);
    return PETAL_OK;
}

/* From the cache, or else from the mapping or the file. */
static petal_status fetch_block(pt_table_reader *reader, int depth, pt_handle handle, pt_mapped_table *mapped,
                                petal_error *error)
{
    pt_table *table = reader->table;
    pt_block **copy = &reader->held[depth].copy;
    const bool is_index = depth == PT_LEAF;
    bool wanted = false;
    if (reader->mode == PT_READ_CACHED || (reader->mode == PT_READ_UNCACHED && is_index))
        *copy = pt_block_cache_get(table->table_set->blocks, (pt_block_id){table->id.number, handle.offset},
                                   is_index, &wanted);
    if (*copy) {
        if (!is_index)
            pt_counts_add(&table->counts, reader->slot, PT_CACHE_HITS, 1);
        return PETAL_OK;
    }
    TRY(mapped ? take_mapped_block(reader, depth, handle, mapped, error)
               : read_block(reader, depth, handle, error));
    if (wanted && *copy)
        pt_table_cache_block(table, *copy, is_index);
    return PETAL_OK;
}

static petal_status hold_block(pt_table_reader *reader, int depth, pt_handle handle, petal_error *error)
{
    /* A compaction reads, so that it tests every checksum and meets a failing disk as an error. */
    pt_mapped_table *mapped = reader->mode == PT_READ_COMPACTION ? NULL : pt_table_mapped(reader->table);
    pt_held_block *held = &reader->held[depth];
    drop_block(reader, depth);
    if (mapped)
        pt_mapped_prefetch_lines(mapped, handle.offset, PT_MIN(handle.size, SEARCHED_BYTES));
    if (reader->blocks_in_a_row < BLOCKS_BEFORE_HINTS)
        reader->hinted = (pt_handle){0};
    else if (mapped && depth == PT_DATA)
        hint_ahead(reader, handle);

    if (!mapped || !pt_mapped_is_checked(mapped, handle))
        TRY(fetch_block(reader, depth, handle, mapped, error));
    else if (depth == PT_DATA)
        pt_table_count_read(reader->table, reader->slot, PT_BLOCK_READS, handle.size);
    held->offset = handle.offset;
    if (held->copy)
        held->bytes = pt_block_bytes(held->copy);
    else if (mapped)
        held->bytes = pt_mapped_payload(mapped, handle);
    return PETAL_OK;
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
            TRY(hold_block(reader, depth, handle, error));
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
