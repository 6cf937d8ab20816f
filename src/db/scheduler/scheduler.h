/* Flushes and compactions. Two threads normally run them, but so may any caller that would otherwise wait for
 * one: that is all that .no_threads needs. schedule.h says when they run, and jobs.c how.
 *
 * Among shared handles, a job first takes its lock and catches up, and may then find that its work is done. A
 * thread only tries the lock, and comes back later. A caller waits for it.
 *
 * Each call here takes the scheduler's mutex itself, and must be made without any. */
#ifndef PT_DB_SCHEDULER_SCHEDULER_H
#define PT_DB_SCHEDULER_SCHEDULER_H

#include "db/scheduler/events.h"
#include "db/state/state.h"

#include <petal/inspect.h>

typedef struct pt_scheduler pt_scheduler;

/* What only the leader of the commit queue can do. Each waits until it has been done. */
typedef struct pt_leader_calls {
    petal_status (*rotate)(void *context, petal_event_reason reason, petal_error *error);
    bool (*reclaim)(void *context); /* On a full disk. */
    void (*rest)(void *context);
    void *context;
} pt_leader_calls;

/* NULL if memory is short. */
pt_scheduler *pt_scheduler_new(pt_state *state, pt_events *events, pt_leader_calls leader);
void pt_scheduler_free(pt_scheduler *scheduler); /* Stops it first. Accepts NULL. */

PT_MUST_USE petal_status pt_scheduler_start_threads(pt_scheduler *scheduler, petal_error *error);

/* Gives up a running compaction, and ends the threads. Callers may still flush. */
void pt_scheduler_stop(pt_scheduler *scheduler);

/* Says that there has been a write, or that a snapshot has ended. */
void pt_scheduler_note_change(pt_scheduler *scheduler);

/* Says that there has been a rotation, or that a shared handle has taken another's manifest. */
void pt_scheduler_note_view(pt_scheduler *scheduler);

void pt_scheduler_add_stats(pt_scheduler *scheduler, petal_store_stats *stats);

/* ---- Flushes ---- */

/* Sees every rotation so far flushed, by waiting or by doing it. With `cleaned_up`, their WALs are deleted
 * too. */
PT_MUST_USE petal_status pt_scheduler_await_flushes(pt_scheduler *scheduler, bool cleaned_up,
                                                    petal_error *error);

/* For the leader: the same, and then flushes the active memtable without a rotation. If that fails, the
 * memtable can still take writes. */
PT_MUST_USE petal_status pt_scheduler_flush_all(pt_scheduler *scheduler, petal_event_reason reason,
                                                petal_error *error);

/* ---- Compactions ---- */

/* Sees level 0 brought below `limit` runs, by waiting or by doing it. */
PT_MUST_USE petal_status pt_scheduler_shrink_level0(pt_scheduler *scheduler, size_t limit,
                                                    petal_error *error);

PT_MUST_USE petal_status pt_scheduler_rewrite_tables(pt_scheduler *scheduler, petal_error *error);

/* For .no_threads: runs the flushes and compactions that are due. */
PT_MUST_USE petal_status pt_scheduler_run_due_jobs(pt_scheduler *scheduler, petal_error *error);

/* The same, and those that would be due after a pause in writes. */
PT_MUST_USE petal_status pt_scheduler_run_until_idle(pt_scheduler *scheduler, petal_error *error);

/* `bounds` is NULL for every table. */
PT_MUST_USE petal_status pt_scheduler_compact(pt_scheduler *scheduler, const pt_bounds *bounds,
                                              petal_error *error);

/* For the leader: keeps further compactions from starting until it resumes. Returns the level in which the
 * running one will put its output, or 0, or PT_ANY_LEVEL if that is not known. */
unsigned pt_scheduler_pause(pt_scheduler *scheduler);
void pt_scheduler_resume(pt_scheduler *scheduler);

/* ---- On a full disk: for the leader, once the WALs are sealed. False if nothing was gained. ---- */

/* Drops or shrinks some tables whose entries are dead. */
bool pt_scheduler_reclaim_tables(pt_scheduler *scheduler);

/* Runs the flush that is due, and leaves out what the active memtable hides. */
bool pt_scheduler_reclaim_flush(pt_scheduler *scheduler);

#endif
