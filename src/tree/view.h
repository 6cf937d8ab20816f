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
    struct pt_view *next_retired;
    _Alignas(64) pt_refs refs; /* Iterators change it, and must not disturb the line that lookups read. */
} pt_view;

/* Allocating is apart from filling, so that a view can be published where failure is no longer allowed. NULL
 * if memory is short. */
pt_view *pt_view_new(void);
void pt_view_fill(pt_view *view, pt_memtable *active, pt_memtable *flushing, pt_version *version);
pt_view *pt_view_ref(pt_view *view);
void pt_view_unref(pt_view *view); /* Accepts NULL. */

#endif
