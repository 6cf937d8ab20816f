/* Running one flush or one compaction. Each is called under the scheduler's mutex, and drops it while it
 * works.
 *
 * Invariant: a failed job leaves nothing behind, and can simply be run again. */
#ifndef PT_DB_SCHEDULER_JOBS_H
#define PT_DB_SCHEDULER_JOBS_H

#include "db/scheduler/pick.h"
#include "db/scheduler/private.h"

/* Makes due the jobs that the current view calls for. This one keeps the mutex. */
void pt_scheduler_follow_view(pt_scheduler *scheduler);

typedef enum pt_flush_kind {
    PT_FLUSH_AS_DUE,
    PT_FLUSH_FOR_CALLER,
    PT_FLUSH_TO_RECLAIM, /* Leaves out what the active memtable hides. */
    PT_FLUSH_ACTIVE      /* With no rotation. The others take the memtable of the last rotation. */
} pt_flush_kind;

/* No other flush may be running in this handle. */
PT_MUST_USE petal_status pt_flush_dropping_mutex(pt_scheduler *scheduler, pt_flush_kind kind,
                                                 petal_error *error);

/* Waits for any running compaction, and runs one; or makes a flush due, if that pays more. PETAL_NOT_FOUND if
 * there was nothing to do. */
PT_MUST_USE petal_status pt_compact_dropping_mutex(pt_scheduler *scheduler, pt_compaction_request request,
                                                   petal_error *error);

#endif
