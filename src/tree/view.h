/* A view is all that a read needs: the memtables and the version of one moment. Holding it keeps them alive,
 * so a reader holds no lock. */
#ifndef PT_TREE_VIEW_H
#define PT_TREE_VIEW_H

#include "memtable/memtable.h"
#include "tree/version.h"

enum { PT_ACTIVE, PT_FLUSHING, PT_MEMTABLES };

typedef struct pt_view {
    pt_memtable *memtables[PT_MEMTABLES]; /* Newest first. The second is NULL unless a flush is due. */
    pt_version *version;
    uint64_t number; /* Each view of a handle has a higher one than the last. */
    struct pt_view *next_retired;
    _Alignas(64) pt_refs refs; /* Iterators change it, and must not disturb the line that lookups read. */
} pt_view;

/* Allocating is apart from filling, so that a view can be published where failure is no longer allowed. NULL
 * if memory is short. */
pt_view *pt_view_new(void);
void pt_view_fill(pt_view *view, pt_memtable *active, pt_memtable *flushing, pt_version *version);
pt_view *pt_view_ref(pt_view *view);
void pt_view_unref(pt_view *view); /* Accepts NULL. */

/* The one that the next flush takes. */
static inline pt_memtable *pt_view_oldest_memtable(const pt_view *view)
{
    return view->memtables[view->memtables[PT_FLUSHING] ? PT_FLUSHING : PT_ACTIVE];
}

/* The last write that the view has. A reader's sequence can be later, if a new memtable has begun since. */
uint64_t pt_view_sequence(const pt_view *view);

/* A replica's state once it has also applied a memtable's writes up to `visible`. The memtable
 * may be NULL. */
static inline pt_replica_state pt_replica_state_after(pt_replica_state state, const pt_memtable *memtable,
                                                      uint64_t visible)
{
    const petal_log_position *position =
        state.is_replica && memtable ? pt_memtable_position(memtable, visible) : NULL;
    return position ? (pt_replica_state){true, *position} : state;
}

/* As a reader at `visible` sees it. */
pt_replica_state pt_view_replica_state(const pt_view *view, uint64_t visible);

/* As pt_range_index_find, over all of the view's range tombstones. */
static inline bool pt_view_find_range(const pt_view *view, const pt_range_query *query,
                                      pt_range_tombstone *found)
{
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        if (pt_range_index_newest(&view->memtables[m]->ranges) &&
            pt_range_index_find(&view->memtables[m]->ranges, query, found))
            return true;
    return pt_range_indexes_find(view->version->ranges, query, found);
}

bool pt_view_has_ranges(const pt_view *view);

/* Whether a memtable has an entry of this key with a sequence up to `visible`, so that a lookup would ask no
 * table. */
bool pt_view_memtables_have(const pt_view *view, petal_slice key, uint64_t hash, uint64_t visible);

#endif
