/* Running one flush or one compaction. Each is called under the scheduler's mutex, and drops it while it
 * works.
 *
 * Invariant: a failed job leaves nothing behind, and can simply be run again. */
#ifndef PT_DB_SCHEDULER_JOBS_H
#define PT_DB_SCHEDULER_JOBS_H

#include "db/scheduler/pick.h"
#include "db/scheduler/private.h"

/* Flushes the oldest memtable, as `flush_request` says. No other flush may be running. With `reclaims` it
 * leaves out what the active memtable hides. */
PT_MUST_USE petal_status pt_flush_dropping_mutex(pt_scheduler *scheduler, bool reclaims, petal_error *error);

/* Waits for any running compaction, and runs one; or makes a flush due, if that pays more. PETAL_NOT_FOUND if
 * there was nothing to do. */
PT_MUST_USE petal_status pt_compact_dropping_mutex(pt_scheduler *scheduler, pt_compaction_request request,
                                                   petal_error *error);

#endif
