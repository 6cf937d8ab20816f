/* The leader's WALs: opening the next one, and syncing them. */
#ifndef PT_DB_COMMIT_WALS_H
#define PT_DB_COMMIT_WALS_H

#include "db/commit/private.h"

/* For a WAL that has reached its `limit`, as a closed one has. */
PT_MUST_USE petal_status pt_leader_prepare_wal(pt_commit *commit, petal_error *error);

/* The WALs must hold every write up to `sequence`. A failure puts them in doubt. */
PT_MUST_USE petal_status pt_leader_sync_through(pt_commit *commit, uint64_t sequence, petal_error *error);

/* As pt_commit_rest. */
PT_MUST_USE petal_status pt_leader_rest(pt_commit *commit, petal_error *error);

/* Syncs the WALs, even inherited or failed ones, so that they end with their last write and another may
 * follow. */
PT_MUST_USE petal_status pt_leader_seal_wals(pt_commit *commit, petal_error *error);

#endif
