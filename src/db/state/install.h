/* The one way to change which tables the store has: first on disk, by a new manifest, and then for readers,
 * by a new view.
 *
 * Invariant: no table that a durable manifest may list is deleted. */
#ifndef PT_DB_STATE_INSTALL_H
#define PT_DB_STATE_INSTALL_H

#include "db/state/state.h"

/* What a flush adds to its edit. */
typedef struct pt_flushed {
    uint64_t first_wal; /* All writes of earlier WALs are now in tables. */
    bool closes;        /* The store is being closed, and no write will follow. */
} pt_flushed;

/* Makes an edit durable, and then visible. `flushed` is NULL unless it comes from a flush, and then the
 * oldest memtable leaves the view. If that is the active one, the caller must be the leader.
 *
 * An edit with a sequence beyond the store's is an ingest. That too is for the leader, with both memtables
 * empty. If it fails after the manifest was replaced, readers see it all the same, as the next open will. */
PT_MUST_USE petal_status pt_state_install(pt_state *state, const pt_edit *edit, const pt_flushed *flushed,
                                          petal_error *error);

/* For a handle that has joined others: saves the settings that its options change, if any. */
PT_MUST_USE petal_status pt_state_apply_settings(pt_state *state, petal_error *error);

/* Before a job writes tables: unless the manifest is durable, makes it so, and deletes what that frees.
 * Otherwise a job could lack the very space that only its own success would give back, and each failed
 * install would leave more. */
PT_MUST_USE petal_status pt_state_ensure_durable(pt_state *state, petal_error *error);

#endif
