/* A shared handle takes another handle's manifest as its own. It keeps the tables that are still listed, and
 * the memtables that the manifest has not flushed. If that leaves none, it skips the writes in between.
 *
 * Invariant: every table of a published view was pinned while a manifest that lists it was still current. */
#ifndef PT_DB_STATE_SHARED_MANIFEST_H
#define PT_DB_STATE_SHARED_MANIFEST_H

#include "db/state/state.h"

/* Also gives a handle its first view. `*changes` gets the count of the manifest's changes that it has now
 * seen. Without `may_skip` it fails rather than replace the active memtable. */
PT_MUST_USE petal_status pt_state_follow_manifest(pt_state *state, bool may_skip, uint64_t *changes,
                                                  petal_error *error);

#endif
