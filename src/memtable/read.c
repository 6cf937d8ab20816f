/* Reading a memtable: one key, its range deletes, or all of it through a cursor. */
#include "memtable/memtable.h"

#include "base/alloc.h"

/* A size is estimated from the highest level of the skip list that has this many nodes in the range. */
#define ENOUGH_SAMPLES 256

static inline void decode(const pt_node *node, pt_entry *entry)
{
    entry->key = pt_node_key(node);
    entry->value = pt_slice(node->value, node->value_size);
    pt_entry_set_tag(entry, node->tag);
    entry->expires_at = entry->kind == PT_PUT_EXPIRING ? pt_load_u64(node->value - sizeof(uint64_t)) : 0;
}

pt_search pt_memtable_get(const pt_memtable *memtable, petal_slice key, uint64_t visible, pt_entry *entry)
{
    const pt_node *before = NULL;
    const uint64_t tag = visible << PT_KIND_BITS | ((1U << PT_KIND_BITS) - 1);
    const pt_node *node = pt_skiplist_find(&memtable->list, &key, tag, &before);
    if (node && pt_slice_equal(pt_node_key(node), key)) {
        decode(node, entry);
        return PT_SEARCH_HIT;
    }
    return before && pt_slice_equal(pt_node_key(before), key) ? PT_SEARCH_TOO_NEW : PT_SEARCH_MISS;
}

static const pt_node *newest_range(const pt_memtable *memtable)
{
    return memtable ? atomic_load_explicit(&memtable->ranges, memory_order_acquire) : NULL;
}

static pt_range_delete range_of(const pt_node *node)
{
    pt_entry entry;
    decode(node, &entry);
    return pt_range_of(&entry);
}

bool pt_memtable_hides(const pt_memtable *memtable, const pt_entry *entry, uint64_t visible)
{
    for (const pt_node *node = newest_range(memtable); node; node = pt_node_next(node, 0)) {
        const pt_range_delete range = range_of(node);
        if (range.sequence < entry->sequence)
            break;
        if (range.sequence <= visible && pt_bounds_contain(&range.bounds, entry->key))
            return true;
    }
    return false;
}

void pt_memtable_add_ranges(const pt_memtable *memtable, uint64_t visible, pt_ranges *ranges)
{
    for (const pt_node *node = newest_range(memtable); node; node = pt_node_next(node, 0)) {
        const pt_range_delete range = range_of(node);
        if (range.sequence <= visible)
            pt_ranges_add(ranges, &range);
    }
}

uint64_t pt_memtable_estimate_size(const pt_memtable *memtable, const pt_bounds *bounds)
{
    const pt_node *before = memtable->list.head;
    for (int level = PT_SKIPLIST_HEIGHT - 1;; level--) {
        const pt_node *node = pt_node_next(before, level);
        for (; node && pt_slice_compare(pt_node_key(node), bounds->lower) < 0;
             node = pt_node_next(node, level))
            before = node;
        uint64_t samples = 0;
        uint64_t bytes = 0;
        for (; node && pt_bounds_end_after(bounds, pt_node_key(node)); node = pt_node_next(node, level)) {
            samples++;
            bytes += node->key_size + node->value_size;
        }
        if (samples >= ENOUGH_SAMPLES || level == 0)
            return bytes << (2 * level);
    }
}

typedef struct memtable_cursor {
    pt_cursor cursor;
    const pt_skiplist *list;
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

static petal_status land_before(memtable_cursor *self, const petal_slice *key, uint64_t tag)
{
    const pt_node *before = NULL;
    pt_skiplist_find(self->list, key, tag, &before);
    return land(self, before);
}

static petal_status memtable_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_node *before = NULL;
    return land(self, pt_skiplist_find(self->list, &key, UINT64_MAX, &before));
}

static petal_status memtable_seek_before(pt_cursor *cursor, const petal_slice *key, petal_error *error)
{
    (void)error;
    return land_before((memtable_cursor *)cursor, key, UINT64_MAX);
}

static petal_status memtable_next(pt_cursor *cursor, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_node *node = pt_node_next(self->node, 0);
    if (node) {
        /* Neighbours in key order lie anywhere in memory. */
        __builtin_prefetch(pt_node_next(node, 0));
        __builtin_prefetch(node->value);
    }
    return land(self, node);
}

static petal_status memtable_prev(pt_cursor *cursor, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const petal_slice key = pt_node_key(self->node);
    return land_before(self, &key, self->node->tag);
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
                              .list = &memtable->list};
    return &self->cursor;
}
