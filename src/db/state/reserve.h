/* The space that a store keeps back for a full disk, and what the manifest says about it.
 *
 * The file RESERVE only holds space. On a full disk it is renamed to be the next WAL, and is written in
 * place, by this handle and by later ones. Once a flush has retired it, it gets its name back. So its space
 * is never let go, which another program could take.
 *
 * Invariant: if tables have lost entries to deletes that are only in a WAL, the manifest says how far the
 * WALs must reach. So losing those deletes shows as damage.
 *
 * All of these are for the leader. */
#ifndef PT_DB_STATE_RESERVE_H
#define PT_DB_STATE_RESERVE_H

#include "db/state/state.h"

/* Keeps the space back, as far as there is any. It grows with the tables, and with the WAL of `wal_size`. */
void pt_reserve_keep(pt_state *state, uint64_t wal_size);

/* Once the WALs are sealed: turns RESERVE into the next WAL, unless that has been done. */
PT_MUST_USE petal_status pt_reserve_make_wal(pt_state *state, pt_file_id *id, uint64_t *capacity,
                                             petal_error *error);

/* False while the manifest is in doubt, since that may have retired the reserve's WAL. */
bool pt_reserve_is_usable(const pt_state *state);

/* Says that the WALs are synced through the last write. From now on, tables may lose what those writes
 * hide. */
void pt_reserve_note_sealed(pt_state *state);

/* A crash may have left obsolete files. Syncing the folder makes their manifest durable, and takes no room.
 * True if that was needed and done. */
bool pt_reserve_reclaim_inherited_files(pt_state *state);

#endif
