/* Reading a memtable: one key, its range deletes, or all of it through a cursor. */
#include "memtable/memtable.h"

#include "base/alloc.h"

#define PREFETCHED_BYTES 192

static inline void decode(const pt_node *node, pt_entry *entry)
{
    entry->key = pt_node_key(node);
    entry->value = pt_slice(node->bytes + node->key_size, node->value_size);
    pt_entry_set_tag(entry, node->tag);
    entry->expires_at =
        entry->kind == PT_PUT_EXPIRING ? pt_load_u64(node->bytes + node->key_size + node->value_size) : 0;
}

pt_search pt_memtable_get(const pt_memtable *memtable, petal_slice key, uint64_t visible, pt_entry *entry)
{
    const pt_node *before = NULL;
    const uint64_t tag = visible << PT_KIND_BITS | ((1U << PT_KIND_BITS) - 1);
    const pt_node *node = pt_index_find(&memtable->index, pt_place_of(key, tag), &before);
    if (node && pt_slice_equal(pt_node_key(node), key)) {
        decode(node, entry);
        return PT_SEARCH_HIT;
    }
    return before && pt_slice_equal(pt_node_key(before), key) ? PT_SEARCH_TOO_NEW : PT_SEARCH_MISS;
}

static const pt_node *newest_range(const pt_memtable *memtable)
{
    return memtable ? pt_link_get(&memtable->ranges) : NULL;
}

static pt_range_tombstone range_of(const pt_node *node)
{
    pt_entry entry;
    decode(node, &entry);
    return pt_range_tombstone_of(&entry);
}

bool pt_memtable_hides(const pt_memtable *memtable, const pt_entry *entry, uint64_t visible)
{
    for (const pt_node *node = newest_range(memtable); node; node = pt_link_get(&node->next)) {
        const pt_range_tombstone range = range_of(node);
        if (range.sequence < entry->sequence)
            break;
        if (range.sequence <= visible && pt_bounds_contain(&range.bounds, entry->key))
            return true;
    }
    return false;
}

void pt_memtable_add_ranges(const pt_memtable *memtable, uint64_t visible, pt_range_tombstones *ranges)
{
    for (const pt_node *node = newest_range(memtable); node; node = pt_link_get(&node->next)) {
        const pt_range_tombstone range = range_of(node);
        if (range.sequence <= visible)
            pt_range_tombstones_add(ranges, &range);
    }
}

typedef struct memtable_cursor {
    pt_cursor cursor;
    const pt_index *index;
    const pt_node *node;
    pt_entry entry;
} memtable_cursor;

static petal_status land(memtable_cursor *self, const pt_node *node)
{
    if (!node)
        return PETAL_NOT_FOUND;
    self->node = node;
    decode(node, &self->entry);
    return PETAL_OK;
}

static petal_status land_before(memtable_cursor *self, pt_place place)
{
    const pt_node *before = NULL;
    pt_index_find(self->index, place, &before);
    return land(self, before);
}

static petal_status memtable_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_node *before = NULL;
    return land(self, pt_index_find(self->index, pt_place_of(key, UINT64_MAX), &before));
}

static petal_status memtable_seek_before(pt_cursor *cursor, const petal_slice *key, petal_error *error)
{
    (void)error;
    return land_before((memtable_cursor *)cursor, key ? pt_place_of(*key, UINT64_MAX) : (pt_place){0});
}

static petal_status memtable_next(pt_cursor *cursor, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_node *node = pt_link_get(&self->node->next);
    /* Neighbours in key order lie anywhere in memory. */
    const uint8_t *ahead = node ? (const uint8_t *)pt_link_get(&node->next) : NULL;
    for (size_t offset = 0; ahead && offset < PREFETCHED_BYTES; offset += PT_CACHE_LINE)
        __builtin_prefetch(ahead + offset);
    return land(self, node);
}

static petal_status memtable_prev(pt_cursor *cursor, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    return land_before(self, pt_node_place(self->node));
}

static void memtable_free(pt_cursor *cursor)
{
    pt_free(cursor);
}

pt_cursor *pt_memtable_cursor_new(pt_memtable *memtable)
{
    static const pt_cursor_calls calls = {memtable_seek, memtable_seek_before, memtable_next, memtable_prev,
                                          memtable_free};
    memtable_cursor *self = pt_alloc(sizeof *self);
    if (!self)
        return NULL;
    /* Writes may still arrive, but they are newer than anything that this cursor's reader can see. */
    *self = (memtable_cursor){.cursor = {&calls, &self->entry, pt_counter_get(&memtable->largest_sequence),
                                         &memtable->stepped_over},
                              .index = &memtable->index};
    return &self->cursor;
}
