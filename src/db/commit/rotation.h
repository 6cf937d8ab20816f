/* Making room for a write: a fresh memtable when the old is full, and a pace that background work can
 * keep. */
#ifndef PT_DB_COMMIT_ROTATION_H
#define PT_DB_COMMIT_ROTATION_H

#include "db/commit/private.h"

/* Sees to it that there is a WAL, and room in the memtable for this batch. The WALs must be sound. */
PT_MUST_USE petal_status pt_leader_make_room(pt_commit *commit, size_t batch_size, uint64_t count,
                                             petal_error *error);

/* Flushes both memtables, which retires every WAL, and lets writes go on after one has failed. */
PT_MUST_USE petal_status pt_leader_retire_wals(pt_commit *commit, petal_event_reason reason,
                                               petal_error *error);

#endif
