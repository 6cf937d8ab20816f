/* What only this folder sees of the state. */
#ifndef PT_DB_STATE_PRIVATE_H
#define PT_DB_STATE_PRIVATE_H

#include "db/state/state.h"

/* What a power cut would leave as the manifest. Unless that is certain, nothing is deleted. */
typedef enum pt_manifest_state {
    PT_MANIFEST_DURABLE,
    PT_MANIFEST_INHERITED, /* As the open found it, but its writer may have died before the last sync. */
    PT_MANIFEST_IN_DOUBT   /* A replacement failed: the disk may list tables that the version does not. */
} pt_manifest_state;

typedef struct pt_state_private {
    pt_mutex mutex;    /* Guards this group, and changes to the current view. */
    pt_view *retired;  /* Old views that a reader slot may still show. */
    pt_list snapshots; /* Oldest first. */
    size_t snapshot_count;
    pt_lineage lineage; /* As the last manifest has it. A writer changes it under install_mutex too. */

    /* One install at a time. It guards changes to this group. The numbers are for the next manifest. */
    pt_mutex install_mutex;
    uint64_t features, wals_reach;
    _Atomic uint64_t reserve_wal;
    bool has_own_lineage;
    _Atomic pt_manifest_state manifest_state;

    pt_mutex obsolete_files_mutex; /* One deletion at a time. It also guards the reserve's name. */

    pt_mutex wal_mutex;
    pt_wal_writer flushing_wal; /* Closed by a sync or by the flush, whichever comes first. */
} pt_state_private;

static inline pt_view *pt_state_view(const pt_state *state)
{
    pt_mutex_assert_held(&state->own->mutex);
    return atomic_load_explicit(&state->readers.current, memory_order_relaxed);
}

/* Under `mutex`: fills an empty view, and takes it as the current one. */
void pt_state_publish(pt_state *state, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                      pt_version *version);

#endif
