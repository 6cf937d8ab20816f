#include "db/scheduler/schedule.h"

#include "base/bytes.h"

#include <stdatomic.h>

#define FIRST_BACKOFF (100 * PT_MILLISECOND)
#define LONGEST_BACKOFF (8000 * PT_MILLISECOND)
#define LIGHT_WRITES (1.0 / 256) /* Memtables in a tick. */
#define MOST_TICKS_PER_TRY 16
#define LONGEST_EXPIRY_WAIT 60000 /* Milliseconds. The system's clock may be set meanwhile. */

uint64_t pt_worker_start_time(const pt_worker *worker)
{
    return worker->is_due && worker->phase == PT_IDLE && worker->waiters == 0 ? worker->retry_at : PT_NEVER;
}

void pt_worker_advance(pt_worker *worker, pt_phase phase)
{
    PT_ASSERT(phase == worker->phase + 1); /* In particular, one job at a time. */
    worker->phase = phase;
}

void pt_worker_end(pt_worker *worker, const petal_error *failure, uint64_t now)
{
    PT_ASSERT(worker->phase != PT_IDLE);
    worker->phase = PT_IDLE;
    worker->failure = failure ? *failure : (petal_error){.status = PETAL_OK};
    worker->backoff = failure ? PT_MIN(PT_MAX(2 * worker->backoff, FIRST_BACKOFF), LONGEST_BACKOFF) : 0;
    worker->retry_at = now + worker->backoff;
}

static bool has_changed(const pt_schedule *schedule, const pt_observation *seen)
{
    return seen->is_dirty || schedule->activity == PT_WRITING || seen->sequence != schedule->sequence ||
           seen->waste != schedule->waste;
}

bool pt_schedule_needs_expiry(const pt_schedule *schedule, uint64_t now)
{
    return schedule->activity == PT_ASLEEP || now >= schedule->last_tick + PT_TICK;
}

uint64_t pt_schedule_next_tick(pt_schedule *schedule, const pt_observation *seen)
{
    if (schedule->activity == PT_ASLEEP &&
        (has_changed(schedule, seen) || seen->is_stuck || seen->has_leftovers))
        schedule->activity = PT_QUIET;
    if (schedule->activity != PT_ASLEEP)
        return schedule->last_tick + PT_TICK;
    if (seen->next_expiry == 0)
        return PT_NEVER;
    const uint64_t wait =
        PT_MIN(seen->next_expiry - schedule->time_of_day, LONGEST_EXPIRY_WAIT) * PT_MILLISECOND;
    return schedule->last_tick + PT_MAX(wait, PT_TICK);
}

bool pt_schedule_tick(pt_schedule *schedule, const pt_observation *seen, uint64_t time_of_day)
{
    const bool has_written = seen->sequence != schedule->sequence;
    const bool changed = has_changed(schedule, seen);
    if (changed || (seen->next_expiry && seen->next_expiry <= time_of_day))
        schedule->compaction.is_due = true;
    if (has_written)
        schedule->activity = PT_WRITING;
    else
        schedule->activity = changed || seen->is_stuck || seen->has_leftovers ? PT_QUIET : PT_ASLEEP;
    schedule->was_light = seen->written - schedule->written <= LIGHT_WRITES;
    schedule->written = seen->written;
    schedule->last_tick = seen->now;
    schedule->time_of_day = time_of_day;
    schedule->sequence = seen->sequence;
    schedule->waste = seen->waste;

    /* Each try may write until the disk is full again, so they become rarer. */
    const unsigned ticks = schedule->stuck_ticks =
        seen->is_stuck && !has_written ? schedule->stuck_ticks + 1 : 0;
    return seen->is_stuck && (ticks % MOST_TICKS_PER_TRY == 0 || (ticks & (ticks - 1)) == 0);
}

bool pt_schedule_writes_are_light(const pt_schedule *schedule, double written)
{
    return schedule->was_light && written - schedule->written <= LIGHT_WRITES;
}
