#include "entry/range_tombstones.h"

#include <stdlib.h>

void pt_range_tombstones_add(pt_range_tombstones *ranges, const pt_range_tombstone *range)
{
    PT_ARRAY_PUSH(&ranges->array, pt_range_tombstone, range);
}

void pt_range_tombstones_deinit(pt_range_tombstones *ranges)
{
    pt_range_index_deinit(&ranges->index);
    pt_buffer_deinit(&ranges->array);
}

static int oldest_first(const void *left, const void *right)
{
    const pt_range_tombstone *a = left;
    const pt_range_tombstone *b = right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

petal_status pt_range_tombstones_seal(pt_range_tombstones *ranges, petal_error *error)
{
    TRY(pt_buffer_check(&ranges->array, error));
    pt_range_tombstone *all = PT_ARRAY(&ranges->array, pt_range_tombstone);
    const size_t count = pt_range_tombstones_count(ranges);
    if (count)
        qsort(all, count, sizeof *all, oldest_first);
    for (size_t i = 0; i < count; i++)
        pt_range_index_add(&ranges->index, &all[i], i + 1 == count);
    return PETAL_OK;
}

void pt_range_tombstones_encode(const pt_range_tombstones *ranges, pt_buffer *out)
{
    for (size_t i = 0; i < pt_range_tombstones_count(ranges); i++) {
        const pt_range_tombstone *range = pt_range_tombstones_get(ranges, i);
        pt_buffer_append_varint(out, range->sequence);
        pt_buffer_append_length_prefixed(out, range->bounds.lower);
        pt_buffer_append_length_prefixed(out, range->bounds.upper);
    }
}

petal_status pt_range_tombstones_decode(petal_slice bytes, pt_range_tombstones *ranges, petal_error *error)
{
    pt_reader reader = pt_reader_over(bytes);
    while (reader.left) {
        pt_entry entry = {.sequence = pt_read_varint(&reader)};
        entry.key = pt_read_length_prefixed(&reader);
        entry.value = pt_read_length_prefixed(&reader);
        const pt_range_tombstone range = pt_range_tombstone_of(&entry);
        if (reader.failed || !pt_bounds_end_after(&range.bounds, range.bounds.lower))
            return pt_error_set(error, PETAL_CORRUPT, "malformed range delete");
        pt_range_tombstones_add(ranges, &range);
    }
    return pt_buffer_check(&ranges->array, error);
}
