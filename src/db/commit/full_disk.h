/* A store on a full disk opens, takes deletes, and gives their space back, all without a flush.
 *
 * Deletes go to a WAL whose space was kept back while there was room (db/state/reserve.h). Tables go, or
 * shrink, once the synced WALs hide what is in them (compaction/reclaim.h). Their manifests are written in
 * space that was kept back too (tree/spare_manifest.h).
 *
 * Puts wait until the memtables have been flushed, so they cannot take the room that the flush needs. */
#ifndef PT_DB_COMMIT_FULL_DISK_H
#define PT_DB_COMMIT_FULL_DISK_H

#include "db/commit/private.h"

/* Whether a batch has only deletes, and the WALs can still be trusted. */
bool pt_leader_may_use_reserve(const pt_commit *commit, petal_slice batch);

/* Makes the leader's WAL one that is written in place, and has room for this batch. */
PT_MUST_USE petal_status pt_leader_open_reserve(pt_commit *commit, petal_slice batch, petal_error *error);

/* Whether it is that already. */
bool pt_leader_reserve_takes(const pt_commit *commit, petal_slice batch);

/* True if it may have made room. It can say so only a limited number of times. */
bool pt_leader_reclaim(pt_commit *commit);

/* pt_commit_retry_with_room, with `reclaim` as the way to make room. */
PT_MUST_USE petal_status pt_retry_with_room(bool (*reclaim)(pt_commit *), pt_commit *commit, pt_work *work,
                                            void *context, petal_error *error);

#endif
