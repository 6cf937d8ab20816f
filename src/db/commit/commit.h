/* Group commit. Writers queue up, and the first is the leader: it takes along those that have arrived behind
 * it, and makes one WAL write and one sync serve them all. Only the leader changes the WAL, the memtable or
 * the sequence, so whatever else must keep writers out takes its place in the queue too.
 *
 * A shared handle's leader first takes the commit lock and catches up, and afterwards lets go. A plain writer
 * is the case that never lets go.
 *
 * Invariant: a batch is in the WAL before it is in the memtable. */
#ifndef PT_DB_COMMIT_COMMIT_H
#define PT_DB_COMMIT_COMMIT_H

#include "db/follower/shared_follower.h"

typedef struct pt_commit pt_commit;
typedef petal_status pt_work(void *context, petal_error *error);

/* One call's place in the queue. It lives on the caller's stack. Set the first group, and zero the rest. */
typedef struct pt_writer {
    petal_slice batch;
    uint64_t count;
    bool sync;
    struct pt_dependencies *dependencies; /* See validate.h. NULL for plain writes. */

    pt_work *exclusive; /* In place of a write. It joins no group. */
    void *context;
    petal_error *error;
    uint64_t waiting_since; /* On a shared handle, if it has had to queue. */
    struct pt_writer *next;
    petal_status status;
    _Atomic int role; /* Set under the queue's mutex. A waiter spins on it, relaxed, before taking that. */
} pt_writer;

/* `follower` is NULL unless the handle is shared. NULL if memory is short. */
pt_commit *pt_commit_new(pt_state *state, pt_scheduler *scheduler, pt_shared_follower *follower,
                         pt_events *events);
void pt_commit_free(pt_commit *commit); /* Accepts NULL. */

void pt_commit_add_stats(const pt_commit *commit, petal_store_stats *stats);

/* ---- For any thread. Each waits for its place in the queue. ---- */

PT_MUST_USE petal_status pt_commit_write(pt_commit *commit, pt_writer *writer, petal_error *error);

/* Does the work as the leader. */
PT_MUST_USE petal_status pt_commit_run_exclusive(pt_commit *commit, pt_work *work, void *context,
                                                 petal_error *error);

/* If there is something to flush: starts a fresh memtable and WAL, and makes the old ones' flush due. */
PT_MUST_USE petal_status pt_commit_rotate(pt_commit *commit, petal_event_reason reason, petal_error *error);

/* For an open or a close: flushes both memtables, which retires every WAL. */
PT_MUST_USE petal_status pt_commit_retire_wals(pt_commit *commit, petal_event_reason reason,
                                               petal_error *error);

/* For a close on a full disk: sees that the WALs are durable, and end with the last write. */
PT_MUST_USE petal_status pt_commit_seal_wals(pt_commit *commit, petal_error *error);

/* For a plain writer that has fallen idle: closes the WAL and SYNCED until the next write. */
void pt_commit_rest(pt_commit *commit);

/* Reclaims some space on a full disk. False if there was none to be had. */
bool pt_commit_reclaim(pt_commit *commit);

/* Does the work, and again for as long as it gives PETAL_NO_SPACE and some space can be reclaimed. */
PT_MUST_USE petal_status pt_commit_retry_with_room(pt_commit *commit, pt_work *work, void *context,
                                                   petal_error *error);

/* ---- For exclusive work ---- */

/* An empty buffer, which is kept from one leader to the next. */
pt_buffer *pt_leader_scratch(pt_commit *commit);

/* Commits a batch whose last write is this log position. After a failure, the sequence tells whether the
 * batch was applied all the same. */
PT_MUST_USE petal_status pt_leader_write_at(pt_commit *commit, petal_slice batch, uint64_t count,
                                            const petal_log_position *position, bool sync,
                                            petal_error *error);

/* As pt_commit_rotate. It first waits for room in level 0. */
PT_MUST_USE petal_status pt_leader_rotate(pt_commit *commit, petal_event_reason reason, petal_error *error);

/* Counts an ingest that has taken a sequence. */
void pt_leader_note_ingest(pt_commit *commit, pt_table *const *tables, size_t count, bool is_durable);

#endif
