/* Reading a memtable: one key, its range tombstones, or all of it through a cursor. */
#include "memtable/memtable.h"

#include "base/alloc.h"

#define PREFETCHED_BYTES 192

static inline void decode(const pt_node *node, pt_entry *entry)
{
    entry->key = pt_node_key(node);
    entry->value = pt_slice(node->bytes + node->key_size, node->value_size);
    entry->large = NULL;
    pt_entry_set_tag(entry, node->tag);
    entry->expires_at =
        entry->kind == PT_PUT_EXPIRING ? pt_load_u64(node->bytes + node->key_size + node->value_size) : 0;
}

static inline pt_place first_visible(petal_slice key, uint64_t visible)
{
    return pt_place_of(key, visible << PT_KIND_BITS | ((1U << PT_KIND_BITS) - 1));
}

pt_search pt_memtable_get(const pt_memtable *memtable, petal_slice key, uint64_t visible, pt_entry *entry)
{
    const pt_node *before = NULL;
    const pt_node *node = pt_index_find(&memtable->index, first_visible(key, visible), &before);
    if (node && pt_slice_equal(pt_node_key(node), key)) {
        decode(node, entry);
        return PT_SEARCH_HIT;
    }
    return before && pt_slice_equal(pt_node_key(before), key) ? PT_SEARCH_TOO_NEW : PT_SEARCH_MISS;
}

void pt_memtable_add_ranges(const pt_memtable *memtable, uint64_t visible, pt_range_tombstones *ranges)
{
    for (const pt_range_tombstone *range = pt_range_index_newest(&memtable->ranges); range;
         range = range->older)
        if (range->sequence <= visible)
            pt_range_tombstones_add(ranges, range);
}

typedef struct memtable_cursor {
    pt_cursor cursor;
    const pt_memtable *memtable;
    uint64_t newest; /* Later writes are newer than anything that this cursor's reader can see. */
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
    pt_index_find(&self->memtable->index, place, &before);
    return land(self, before);
}

static petal_status memtable_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_node *before = NULL;
    return land(self, pt_index_find(&self->memtable->index, pt_place_of(key, UINT64_MAX), &before));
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
        PT_PREFETCH(ahead + offset);
    return land(self, node);
}

static petal_status memtable_prev(pt_cursor *cursor, petal_error *error)
{
    (void)error;
    memtable_cursor *self = (memtable_cursor *)cursor;
    return land_before(self, pt_node_place(self->node));
}

static petal_status memtable_skip_newer(pt_cursor *cursor, uint64_t visible, petal_error *error)
{
    memtable_cursor *self = (memtable_cursor *)cursor;
    const pt_place place = first_visible(self->entry.key, visible);
    const pt_node *next = pt_link_get(&self->node->next);
    if (!next || !pt_node_is_before(next, place))
        return memtable_next(cursor, error);
    const pt_node *before = NULL;
    return land(self, pt_index_find(&self->memtable->index, place, &before));
}

/* Narrows `ahead` to end, or going backwards to begin, at the nearest key that has an entry of this sequence
 * or a later one. False if there are too many such entries to look at. */
static bool stop_at_newer(const memtable_cursor *self, pt_range_skip *skip, pt_bounds *ahead, bool *stops)
{
    const pt_memtable *memtable = self->memtable;
    const uint64_t first = skip->range.sequence;
    const uint64_t count = self->newest >= first ? self->newest - first + 1 : 0;
    if (count > skip->credit || count > memtable->recent_mask)
        return false;
    skip->credit -= count;
    for (uint64_t sequence = first; sequence <= self->newest; sequence++) {
        const pt_node *node = pt_link_get(&memtable->recent[sequence & memtable->recent_mask]);
        const uint64_t found = node ? node->tag >> PT_KIND_BITS : 0;
        if (found > sequence)
            return false; /* The writer has come round and reused the slot. */
        if (!node || found < sequence)
            continue;
        const petal_slice key = pt_node_key(node);
        const int order = pt_slice_compare(key, self->entry.key);
        if (order == 0)
            return false;
        if ((order < 0) == skip->backward && pt_bounds_contain(ahead, key)) {
            *ahead = skip->backward ? (pt_bounds){key, ahead->upper, ahead->has_upper}
                                    : (pt_bounds){ahead->lower, key, true};
            *stops = true;
        }
    }
    return true;
}

static petal_status memtable_skip_range(pt_cursor *cursor, pt_range_skip *skip, petal_error *error)
{
    memtable_cursor *self = (memtable_cursor *)cursor;
    pt_bounds ahead = skip->range.bounds;
    bool stops = false;
    if (!stop_at_newer(self, skip, &ahead, &stops))
        return PETAL_OK;
    if (skip->backward) /* A tag of 0 is after all of a key's entries. */
        return land_before(self, pt_place_of(ahead.lower, stops ? 0 : UINT64_MAX));
    return ahead.has_upper ? memtable_seek(cursor, ahead.upper, error) : PETAL_NOT_FOUND;
}

static void memtable_free(pt_cursor *cursor)
{
    pt_free(cursor);
}

pt_cursor *pt_memtable_cursor_new(pt_memtable *memtable)
{
    static const pt_cursor_calls calls = {.seek = memtable_seek,
                                          .seek_before = memtable_seek_before,
                                          .next = memtable_next,
                                          .prev = memtable_prev,
                                          .skip_newer = memtable_skip_newer,
                                          .skip_range = memtable_skip_range,
                                          .free = memtable_free};
    memtable_cursor *self = pt_alloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (memtable_cursor){.cursor = {.calls = &calls, .entry = &self->entry},
                              .memtable = memtable,
                              .newest = pt_counter_get(&memtable->largest_sequence)};
    return &self->cursor;
}
