/* What only this folder sees of the scheduler. */
#ifndef PT_DB_SCHEDULER_PRIVATE_H
#define PT_DB_SCHEDULER_PRIVATE_H

#include "db/scheduler/schedule.h"
#include "db/scheduler/scheduler.h"

typedef struct pt_job_counts {
    uint64_t done, bytes_written, failures;
} pt_job_counts;

struct pt_scheduler {
    /* Fixed. */
    pt_state *state;
    pt_events *events;
    pt_leader_calls leader;
    pt_thread flush_thread, compaction_thread;

    /* Set under the mutex. They are read without it, and order nothing. */
    _Atomic bool is_dirty;  /* As in pt_observation. */
    _Atomic bool cancelled; /* The running compaction is to give up. */

    pt_mutex mutex; /* Guards the rest. */
    pt_condition changed;
    pt_schedule schedule;
    bool has_threads;
    bool has_flush_thread; /* It ends when the store falls asleep. */
    bool has_open_tables;
    uint64_t rotation_sequence;      /* Of the last rotation that it has heard of. */
    uint64_t level0_count;           /* As of the last view that it has heard of. */
    petal_event_reason flush_reason; /* Of the last flush that became due. */
    /* Of the running compaction, once it has a plan. It gives way once level 0 has `yield_at` runs. */
    unsigned output_level;
    size_t yield_at;
    uint64_t idle_at; /* When the compaction thread last found nothing to do. Tests wait for that. */
    pt_job_counts flushes, compactions;
};

static inline uint64_t pt_scheduler_now(const pt_scheduler *scheduler)
{
    const pt_vfs *vfs = scheduler->state->folder.vfs;
    return vfs->stopwatch(vfs);
}

static inline void pt_scheduler_wait(pt_scheduler *scheduler)
{
    pt_condition_wait(&scheduler->changed, &scheduler->mutex);
}

#endif
