#include "table/fetch.h"

#include "table/read_ahead.h"

/* Reading ahead starts with the third block in a row. */
#define BLOCKS_BEFORE_READ_AHEAD 2
#define LEAST_READ_AHEAD ((uint64_t)8 << 10)
#define MOST_READ_AHEAD ((uint64_t)128 << 10)

/* A mapped table's pages are usually in memory, and a hint is then wasted, so it takes a longer scan. */
#define BLOCKS_BEFORE_HINTS 8

/* All of a block of the usual size. That takes less than to wait for its restarts, and then for the value. */
#define PREFETCHED_BYTES 4608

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
            return pt_table_read_block(reader->table, handle, pt_frame_kind_at(depth), reader->slot,
                                       count_for(reader, depth), out, error);
        TRY(read_ahead(reader, handle, error));
    }
    const uint8_t *bytes = pt_read_window_find(&reader->window, handle.offset, handle.size);
    return pt_table_unpack(reader->table, handle, pt_frame_kind_at(depth), bytes, out, error);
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
        return pt_table_unpack(reader->table, handle, pt_frame_kind_at(depth), frame,
                               &reader->held[depth].copy, error);
    TRY(pt_table_check(reader->table, handle, pt_frame_kind_at(depth), frame, error));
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
        pt_table_cache_block(table, *copy, is_index ? PT_BLOCK_INDEX : PT_BLOCK_DATA);
    return PETAL_OK;
}

petal_status pt_table_reader_hold(pt_table_reader *reader, int depth, pt_handle handle, petal_error *error)
{
    /* A compaction reads, so that it tests every checksum and meets a failing disk as an error. */
    pt_mapped_table *mapped = reader->mode == PT_READ_COMPACTION ? NULL : pt_table_mapped(reader->table);
    pt_held_block *held = &reader->held[depth];
    pt_table_reader_drop(reader, depth);
    if (mapped)
        pt_mapped_prefetch_lines(mapped, handle.offset, PT_MIN(handle.size, PREFETCHED_BYTES));
    if (reader->blocks_in_a_row < BLOCKS_BEFORE_HINTS)
        reader->hinted = (pt_handle){0};
    else if (mapped && depth == PT_DATA)
        hint_ahead(reader, handle);

    if (!mapped || !pt_mapped_is_checked(mapped, handle))
        TRY(fetch_block(reader, depth, handle, mapped, error));
    else if (depth == PT_DATA)
        pt_table_count_read(reader->table, reader->slot, PT_BLOCK_READS, handle.size);
    PT_ASSERT(held->copy ||
              (mapped && (handle.size < PT_BYTES_PER_CHECKED_BIT || pt_mapped_is_checked(mapped, handle))));
    held->offset = handle.offset;
    if (held->copy)
        held->bytes = pt_block_bytes(held->copy);
    else if (mapped)
        held->bytes = pt_mapped_payload(mapped, handle);
    return PETAL_OK;
}
