/* Telling the host's .on_event callback about flushes, compactions, stalls and failures.
 *
 * Invariant: the caller holds no lock. But it is running a job, or leads the commit queue, so a
 * callback that waited for the store would wait for ever. Such a call is refused. */
#ifndef PT_DB_SCHEDULER_EVENTS_H
#define PT_DB_SCHEDULER_EVENTS_H

#include "compaction/job.h"

/* One thread at a time reports from each of these. */
typedef enum pt_event_source {
    PT_FROM_FLUSH,
    PT_FROM_COMPACTION,
    PT_FROM_WRITER,
    PT_EVENT_SOURCES
} pt_event_source;

typedef struct pt_events {
    void (*callback)(void *context, const petal_event *event);
    void *context;
    /* The thread that is in the callback for each source, or 0. Relaxed, since a thread only looks for
     * itself. */
    _Atomic uintptr_t callers[PT_EVENT_SOURCES];
} pt_events;

PT_MUST_USE static inline petal_status pt_events_check_outside(const pt_events *events, petal_error *error)
{
    for (unsigned i = 0; events->callback && i < PT_EVENT_SOURCES; i++)
        if (atomic_load_explicit(&events->callers[i], memory_order_relaxed) == pt_thread_self())
            return pt_error_set(
                error, PETAL_INVALID,
                "an .on_event callback may read the store, but not write to it, wait for it or close it");
    return PETAL_OK;
}

/* A flush or a compaction that has ended. */
typedef struct pt_job_report {
    pt_event_source source;
    const pt_job *job;
    const pt_plan *plan; /* For a flush, only its reason counts. */
    uint64_t nanoseconds;
    bool abandoned;
    const petal_error *failure; /* Or NULL. */
} pt_job_report;

void pt_events_report_job(pt_events *events, const pt_job_report *report);
void pt_events_report_stall(pt_events *events, petal_event_reason reason, uint64_t nanoseconds);
void pt_events_report_dropped_writes(pt_events *events, uint64_t count);

#endif
