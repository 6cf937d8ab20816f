/* A store on a full disk opens, takes deletes, and gives their space back, all without a flush.
 *
 *   reserve.c     Deletes go to a WAL whose space was kept back while there was room.
 *   full_disk.c   Tables go, or shrink, once the synced WALs hide what is in them (compaction/reclaim.h).
 *                 Their manifests are written in space that was kept back too (tree/spare_manifest.h).
 *
 * Puts wait until the memtables have been flushed, so they cannot take the room that the flush needs.
 *
 * Invariant: a manifest that lacks what a WAL hides says how far the WALs must reach. */
#ifndef PT_DB_COMMIT_FULL_DISK_H
#define PT_DB_COMMIT_FULL_DISK_H

#include "db/db.h"

/* ---- full_disk.c ---- */

typedef petal_status pt_work(petal_db *db, const void *context, petal_error *error);

/* Does the work, and again for as long as it gives PETAL_NO_SPACE and some space can be reclaimed. */
PT_MUST_USE petal_status pt_db_work_as_leader(petal_db *db, pt_work *work, const void *context,
                                              petal_error *error);
PT_MUST_USE petal_status pt_db_work_as_caller(petal_db *db, pt_work *work, const void *context,
                                              petal_error *error);

/* Reclaims some space, for a caller who is not the leader. False if there was none to be had. */
bool pt_db_request_reclaim(petal_db *db);

/* For the leader, once the WALs are sealed: drops or shrinks some tables whose entries are dead. False if it
 * found none. */
bool pt_db_reclaim_tables(petal_db *db);

/* For the leader: syncs the WALs, even inherited or failed ones, so that they end with their last write and
 * another may follow. */
PT_MUST_USE petal_status pt_db_seal_wals(petal_db *db, petal_error *error);

/* ---- reserve.c: for the leader, but for the last ---- */

/* Keeps back the space that a full disk will need, as far as there is any. */
void pt_db_keep_reserve(petal_db *db);

/* Makes the leader's WAL one that is written in place, and has room for this batch. */
PT_MUST_USE petal_status pt_db_open_reserve(petal_db *db, petal_slice batch, petal_error *error);

/* Whether it is that already. */
bool pt_db_reserve_takes(const petal_db *db, petal_slice batch);

/* For an obsolete file, under obsolete_files_mutex: true if it was made of the reserve, and is that again. */
bool pt_db_restore_reserve(petal_db *db, pt_file_id id);

#endif
