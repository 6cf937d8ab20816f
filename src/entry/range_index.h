/* A range tombstone hides every entry within its bounds that has a smaller sequence, wherever that entry
 * lies. So a reader that has found an entry asks: does a tombstone that is newer than the entry, and not
 * newer than my snapshot, cover its key?
 *
 * The index answers that in O(log^2 n), however the tombstones overlap. They form a list, newest first. Every
 * 8 in a row make a group, every 8 of those groups a larger one, and so on. A group has its members sorted by
 * lower bound, so one binary search asks them all, and any window of sequences is made up of a few groups.
 *
 *   sequence:  1 ... 8   9 ... 16   ...   57 ... 64   65 ... 72   73  74
 *              [group]   [group]          [group]     [group]
 *              [-------------- group -------------]
 *
 * Invariant: nothing changes once a release store has linked it in, so one thread may add while any number
 * ask. A group only saves time, and is left out if there is no memory for it. */
#ifndef PT_ENTRY_RANGE_INDEX_H
#define PT_ENTRY_RANGE_INDEX_H

#include "entry/bounds.h"
#include "entry/entry.h"

#include <stdatomic.h>

/* About what a tombstone takes of the groups that it is in. */
#define PT_RANGE_INDEX_BYTES 96

typedef struct pt_range_group pt_range_group;

typedef struct pt_range_tombstone {
    pt_bounds bounds;
    uint64_t sequence;
    /* Set by the index. */
    const struct pt_range_tombstone *older;
    pt_range_group *group; /* The largest one whose newest member this is. */
} pt_range_tombstone;

/* From an entry of kind PT_DELETE_RANGE. */
static inline pt_range_tombstone pt_range_tombstone_of(const pt_entry *entry)
{
    return (pt_range_tombstone){.bounds = {entry->key, entry->value, entry->value.size > 0},
                                .sequence = entry->sequence};
}

/* A zeroed one is empty. */
typedef struct pt_range_index {
    _Atomic(const pt_range_tombstone *) newest;
    size_t count; /* Only for the thread that adds. */
} pt_range_index;

void pt_range_index_deinit(pt_range_index *index);

/* Borrows a tombstone that is newer than all the others. With `is_last` no more will follow, so one group can
 * hold them all. It cannot fail. */
void pt_range_index_add(pt_range_index *index, pt_range_tombstone *tombstone, bool is_last);

static inline const pt_range_tombstone *pt_range_index_newest(const pt_range_index *index)
{
    return atomic_load_explicit(&index->newest, memory_order_acquire);
}

/* Asks about the tombstones with after < sequence <= visible, and these keys. */
typedef struct pt_range_query {
    pt_bounds keys;
    bool includes_upper; /* The upper bound is itself one of the keys. */
    uint64_t after, visible;
} pt_range_query;

/* Is this entry hidden from a reader at `visible`? */
static inline pt_range_query pt_range_query_for(const pt_entry *entry, uint64_t visible)
{
    return (pt_range_query){{entry->key, entry->key, true}, true, entry->sequence, visible};
}

/* Whether one of those tombstones covers any of the keys. If so and `found` is not NULL, it gets a tombstone
 * that does. For a single key that may be two of them joined, to reach as far as is known
 * in both directions. */
bool pt_range_index_find(const pt_range_index *index, const pt_range_query *query, pt_range_tombstone *found);

/* The same, and it adds to `*visited` the groups and single tombstones that it looks at. */
bool pt_range_index_find_counting(const pt_range_index *index, const pt_range_query *query,
                                  pt_range_tombstone *found, size_t *visited);

/* Several indexes, asked as one. */
typedef struct pt_range_indexes {
    const pt_range_index *const *items;
    size_t count;
} pt_range_indexes;

static inline bool pt_range_indexes_find(pt_range_indexes indexes, const pt_range_query *query,
                                         pt_range_tombstone *found)
{
    for (size_t i = 0; i < indexes.count; i++)
        if (pt_range_index_find(indexes.items[i], query, found))
            return true;
    return false;
}

#endif
