/* What only this folder sees of the state. */
#ifndef PT_DB_STATE_PRIVATE_H
#define PT_DB_STATE_PRIVATE_H

#include "db/state/state.h"
#include "tree/table_list.h"

typedef struct pt_state_private {
    pt_mutex mutex;    /* Guards this group, and changes to the current view. */
    pt_view *retired;  /* Old views that a reader slot may still show. */
    pt_list snapshots; /* Oldest first. */
    size_t snapshot_count;
    double earlier_memtables; /* How full those before the active one were, added up. */
    /* As the last manifest has them. A writer changes them under install_mutex too. */
    pt_lineage lineage;
    pt_settings settings;

    pt_mutex install_mutex; /* One new version at a time. It guards the next fields. */
    uint64_t features;      /* For the next manifest. */
    pt_table_list list;     /* Of the last one, unless that is in doubt. */

    pt_mutex obsolete_files_mutex; /* One deletion at a time. It also guards the reserve's name. */

    pt_mutex wal_mutex;
    pt_wal_writer flushing_wal; /* Closed by a sync or by the flush, whichever comes first. */

    pt_common_state common; /* Unless the handle is shared. */
} pt_state_private;

static inline pt_view *pt_state_view(const pt_state *state)
{
    pt_mutex_assert_held(&state->own->mutex);
    return atomic_load_explicit(&state->readers.current, memory_order_relaxed);
}

/* Once the flushing memtable has left the view. */
void pt_state_close_flushing_wal(pt_state *state);

/* Under `mutex`: fills an empty view, and takes it as the current one. */
void pt_state_publish(pt_state *state, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                      pt_version *version);

#endif
