/* A shared handle takes another handle's manifest as its own. It keeps the tables that are still listed, and
 * the memtables that the manifest has not flushed. If that leaves none, it skips the writes in between.
 *
 * Invariant: every table of a published view was pinned while a manifest that lists it was still current. */
#ifndef PT_DB_STATE_SHARED_MANIFEST_H
#define PT_DB_STATE_SHARED_MANIFEST_H

#include "db/state/state.h"

/* How far a shared handle has followed the others. */
typedef struct pt_progress {
    uint64_t manifest_changes;
    uint64_t wal, offset; /* Where its last record ends. */
} pt_progress;

/* Also gives a handle its first view. Without `may_skip` it fails rather than replace the active memtable. */
PT_MUST_USE petal_status pt_state_follow_manifest(pt_state *state, bool may_skip, pt_progress *progress,
                                                  petal_error *error);

#endif
