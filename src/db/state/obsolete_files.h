/* Giving memory and disk space back. One rule covers old tables and WALs, and what failed jobs and crashes
 * have left: list the folder, and delete what is ours and no longer needed.
 *
 * Invariant: a file is deleted only if no writer has it as a table in memory, the last durable manifest does
 * not need it, and no reader, in any process, is putting deletion off (db/directory/locks.h). */
#ifndef PT_DB_STATE_OBSOLETE_FILES_H
#define PT_DB_STATE_OBSOLETE_FILES_H

#include "db/state/state.h"

/* Frees the views that no one reads any more, and deletes the files that no one needs. What cannot go now
 * goes on a later call. */
void pt_state_delete_obsolete_files(pt_state *state);

/* The first half alone, for a follower. */
void pt_state_free_retired_views(pt_state *state);

/* Whether a later call may find something to do, though nobody will say when. */
bool pt_state_has_leftovers(pt_state *state);

#endif
