#include "db/commit/commit_lock.h"

petal_status pt_leader_lock(pt_commit *commit, const pt_writer *leader)
{
    pt_sharing *sharing = commit->state->sharing;
    /* As far as it can beforehand, where it holds no other handle up. */
    TRY(pt_shared_follower_catch_up(commit->follower, leader->error));
    TRY(pt_sharing_lock(sharing, PT_COMMIT_LOCK, leader->waiting_since, leader->error));
    const petal_status status = pt_shared_follower_lend(commit->follower, &commit->wal, leader->error);
    if (status != PETAL_OK)
        pt_sharing_unlock(sharing, PT_COMMIT_LOCK);
    return status;
}

void pt_leader_unlock(pt_commit *commit)
{
    pt_shared_follower_take_back(commit->follower, &commit->wal);
    pt_sharing_unlock(commit->state->sharing, PT_COMMIT_LOCK);
    if (commit->owes_jobs) /* The writes stand. A job that fails is met again by the next rotation. */
        pt_ignore(pt_scheduler_run_due_jobs(commit->scheduler, NULL));
    commit->owes_jobs = false;
}
