#include "entry/range_tombstones.h"

#include <stdlib.h>

void pt_range_tombstones_add(pt_range_tombstones *ranges, const pt_range_tombstone *range)
{
    PT_ARRAY_PUSH(&ranges->array, pt_range_tombstone, range);
}

void pt_range_tombstones_add_all(pt_range_tombstones *ranges, const pt_range_tombstones *others)
{
    if (others->array.size)
        pt_buffer_append(&ranges->array, pt_buffer_slice(&others->array));
}

void pt_range_tombstones_deinit(pt_range_tombstones *ranges)
{
    pt_buffer_deinit(&ranges->array);
}

static int by_lower_bound(const void *left, const void *right)
{
    const pt_range_tombstone *a = left;
    const pt_range_tombstone *b = right;
    const int order = pt_slice_compare(a->bounds.lower, b->bounds.lower);
    return order ? order : (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

static void absorb(pt_range_tombstone *root, const pt_range_tombstone *child)
{
    if (!child)
        return;
    root->newest = PT_MAX(root->newest, child->newest);
    if (root->furthest->has_upper && pt_bounds_end_after(child->furthest, root->furthest->upper))
        root->furthest = child->furthest;
}

static const pt_range_tombstone *summarise(pt_range_tombstone *stretch, size_t count)
{
    if (count == 0)
        return NULL;
    pt_range_tombstone *root = &stretch[count / 2];
    root->furthest = &root->bounds;
    root->newest = root->sequence;
    absorb(root, summarise(stretch, count / 2));
    absorb(root, summarise(root + 1, count - count / 2 - 1));
    return root;
}

petal_status pt_range_tombstones_seal(pt_range_tombstones *ranges, petal_error *error)
{
    TRY(pt_buffer_check(&ranges->array, error));
    pt_range_tombstone *all = PT_ARRAY(&ranges->array, pt_range_tombstone);
    const size_t count = pt_range_tombstones_count(ranges);
    if (count)
        qsort(all, count, sizeof *all, by_lower_bound);
    summarise(all, count);
    return PETAL_OK;
}

static const pt_range_tombstone *find(const pt_range_tombstone *stretch, size_t count, const pt_entry *entry,
                                      uint64_t visible)
{
    if (count == 0)
        return NULL;
    const pt_range_tombstone *root = &stretch[count / 2];
    if (root->newest <= entry->sequence || !pt_bounds_end_after(root->furthest, entry->key))
        return NULL;
    if (pt_slice_compare(root->bounds.lower, entry->key) <= 0) {
        if (root->sequence > entry->sequence && root->sequence <= visible &&
            pt_bounds_end_after(&root->bounds, entry->key))
            return root;
        const pt_range_tombstone *later = find(root + 1, count - count / 2 - 1, entry, visible);
        if (later)
            return later;
    }
    return find(stretch, count / 2, entry, visible);
}

const pt_range_tombstone *pt_range_tombstones_find(const pt_range_tombstones *ranges, const pt_entry *entry,
                                                   uint64_t visible)
{
    return find(PT_ARRAY(&ranges->array, const pt_range_tombstone), pt_range_tombstones_count(ranges), entry,
                visible);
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
