/* What a shared handle's leader does before and after it leads, so that it is the only one of all handles. */
#ifndef PT_DB_COMMIT_COMMIT_LOCK_H
#define PT_DB_COMMIT_COMMIT_LOCK_H

#include "db/commit/private.h"

/* On success the memtable and the WAL are as the last leader left them, in whichever process. */
PT_MUST_USE petal_status pt_leader_lock(pt_commit *commit, const pt_writer *leader);
void pt_leader_unlock(pt_commit *commit);

#endif
