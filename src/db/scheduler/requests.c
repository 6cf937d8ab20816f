/* What callers ask of the scheduler. Each waits for a running job, or else runs the next itself. It keeps the
 * mutex between its jobs, so that a thread's job does not come between them. */
#include "db/scheduler/jobs.h"
#include "db/state/obsolete_files.h"

/* A range's compaction alternates with the required ones. Those get a limited round, since busy writers can
 * always make another one due. Its own round is two steps, because a step may only split a table, and a
 * required compaction could join the pieces again before any had gone down. */
#define REQUIRED_JOBS_PER_ROUND 8
#define RANGE_STEPS_PER_ROUND 2

/* Reclaiming ends once it has freed this many memtables' worth, which is room for both flushes. */
#define MEMTABLES_TO_RECLAIM 2

/* Running out of compactions is a success. */
static petal_status unlock_and_give(pt_scheduler *self, petal_status status)
{
    pt_mutex_unlock(&self->mutex);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- Flushes ---- */

/* A later rotation shows that ours were flushed. */
static petal_status await_flushes_dropping_mutex(pt_scheduler *self, bool cleaned_up, petal_error *error)
{
    const pt_worker *worker = &self->schedule.flush;
    for (const uint64_t rotation = self->rotation_sequence;
         self->rotation_sequence == rotation &&
         (worker->is_due || (cleaned_up && worker->phase != PT_IDLE));) {
        if (worker->phase != PT_IDLE)
            pt_scheduler_wait(self);
        else
            TRY(pt_flush_dropping_mutex(self, PT_FLUSH_FOR_CALLER, error));
    }
    return PETAL_OK;
}

petal_status pt_scheduler_await_flushes(pt_scheduler *scheduler, bool cleaned_up, petal_error *error)
{
    pt_mutex_lock(&scheduler->mutex);
    const petal_status status = await_flushes_dropping_mutex(scheduler, cleaned_up, error);
    pt_mutex_unlock(&scheduler->mutex);
    return status;
}

petal_status pt_scheduler_flush_all(pt_scheduler *scheduler, petal_event_reason reason, petal_error *error)
{
    pt_mutex_lock(&scheduler->mutex);
    petal_status status = await_flushes_dropping_mutex(scheduler, true, error);
    if (status == PETAL_OK) {
        scheduler->flush_reason = reason;
        status = pt_flush_dropping_mutex(scheduler, PT_FLUSH_ACTIVE, error);
    }
    pt_mutex_unlock(&scheduler->mutex);
    return status;
}

/* ---- Compactions ---- */

/* Runs up to so many. PETAL_NOT_FOUND if the work ran out first. */
static petal_status compact_dropping_mutex(pt_scheduler *self, pt_compaction_goal goal,
                                           const pt_compaction_range *range, uint64_t jobs,
                                           petal_error *error)
{
    for (; jobs > 0; jobs--)
        TRY(pt_compact_dropping_mutex(self, (pt_compaction_request){.goal = goal, .range = range}, error));
    return PETAL_OK;
}

petal_status pt_scheduler_shrink_level0(pt_scheduler *scheduler, size_t limit, petal_error *error)
{
    const pt_state *state = scheduler->state;
    const pt_worker *worker = &scheduler->schedule.compaction;
    petal_status status = PETAL_OK;
    pt_mutex_lock(&scheduler->mutex);
    while ((status == PETAL_OK || status == PETAL_NOT_FOUND) && !state->options.manual_compaction &&
           pt_counter_get(&state->level0_count) >= limit) {
        if (worker->phase != PT_IDLE)
            pt_scheduler_wait(scheduler);
        /* A disk may have room again, but damage does not heal: trying at every write would only waste
         * work. */
        else if (worker->failure.status == PETAL_CORRUPT && pt_scheduler_now(scheduler) < worker->retry_at)
            status = pt_error_copy(error, &worker->failure);
        else
            status = compact_dropping_mutex(scheduler, PT_COMPACT_AS_REQUIRED, NULL, 1, error);
    }
    return unlock_and_give(scheduler, status);
}

petal_status pt_scheduler_run_due_jobs(pt_scheduler *scheduler, petal_error *error)
{
    pt_mutex_lock(&scheduler->mutex);
    const pt_worker *flush = &scheduler->schedule.flush;
    petal_status status = PETAL_OK;
    if (!scheduler->state->sharing)
        status = await_flushes_dropping_mutex(scheduler, false, error);
    else if (flush->is_due && flush->phase == PT_IDLE) /* It does not wait for another handle's flush. */
        status = pt_flush_dropping_mutex(scheduler, PT_FLUSH_AS_DUE, error);
    if (status == PETAL_OK)
        status = compact_dropping_mutex(scheduler, PT_COMPACT_AS_DUE, NULL, UINT64_MAX, error);
    return unlock_and_give(scheduler, status);
}

/* PETAL_NOT_FOUND if there was nothing to do. */
static petal_status step_towards_idle_dropping_mutex(pt_scheduler *self, petal_error *error)
{
    if (self->state->common->wal_health != PT_WAL_SOUND) {
        pt_mutex_unlock(&self->mutex);
        const petal_status status = self->leader.rotate(self->leader.context, PETAL_REASON_WAL_FAILED, error);
        pt_mutex_lock(&self->mutex);
        TRY(status);
    }
    TRY(await_flushes_dropping_mutex(self, true, error));
    return compact_dropping_mutex(self, PT_COMPACT_AS_IF_PAUSED, NULL, 1, error);
}

petal_status pt_scheduler_run_until_idle(pt_scheduler *scheduler, petal_error *error)
{
    petal_status status = PETAL_OK;
    pt_mutex_lock(&scheduler->mutex);
    while (status == PETAL_OK)
        status = step_towards_idle_dropping_mutex(scheduler, error);
    status = unlock_and_give(scheduler, status);
    pt_state_delete_obsolete_files(scheduler->state);
    return status;
}

/* `bounds` is NULL for all keys. */
static pt_compaction_range range_as_of_now(pt_state *state, const pt_bounds *bounds, bool in_place)
{
    pt_view *view = pt_state_ref_view(state);
    const pt_compaction_range range = {bounds ? *bounds : (pt_bounds){.has_upper = false},
                                       view->version->sequence, *state->table_set.next_number, in_place};
    pt_view_unref(view);
    return range;
}

petal_status pt_scheduler_rewrite_tables(pt_scheduler *scheduler, petal_error *error)
{
    const pt_compaction_range range = range_as_of_now(scheduler->state, NULL, true);
    pt_mutex_lock(&scheduler->mutex);
    return unlock_and_give(scheduler,
                           compact_dropping_mutex(scheduler, PT_COMPACT_RANGE, &range, UINT64_MAX, error));
}

petal_status pt_scheduler_compact(pt_scheduler *scheduler, const pt_bounds *bounds, petal_error *error)
{
    const pt_compaction_range range = range_as_of_now(scheduler->state, bounds, false);
    pt_mutex_lock(&scheduler->mutex);
    petal_status status =
        bounds ? PETAL_OK : compact_dropping_mutex(scheduler, PT_COMPACT_EVERYTHING, NULL, 1, error);
    while (bounds && status == PETAL_OK) {
        status =
            compact_dropping_mutex(scheduler, PT_COMPACT_AS_REQUIRED, NULL, REQUIRED_JOBS_PER_ROUND, error);
        if (status == PETAL_OK || status == PETAL_NOT_FOUND)
            status =
                compact_dropping_mutex(scheduler, PT_COMPACT_RANGE, &range, RANGE_STEPS_PER_ROUND, error);
    }
    return unlock_and_give(scheduler, status);
}

unsigned pt_scheduler_pause(pt_scheduler *scheduler)
{
    pt_schedule *schedule = &scheduler->schedule;
    if (scheduler->state->sharing)
        return pt_state_lock(scheduler->state, PT_COMPACTION_LOCK, false, NULL) == PETAL_OK ? 0
                                                                                            : PT_ANY_LEVEL;
    pt_mutex_lock(&scheduler->mutex);
    PT_ASSERT(pt_state_is_leader(scheduler->state) && schedule->mode == PT_RUNNING);
    schedule->mode = PT_PAUSED;
    while (schedule->compaction.phase == PT_PICKING)
        pt_scheduler_wait(scheduler);
    const unsigned level = schedule->compaction.phase == PT_IDLE ? 0 : scheduler->output_level;
    pt_mutex_unlock(&scheduler->mutex);
    return level;
}

void pt_scheduler_resume(pt_scheduler *scheduler)
{
    pt_sharing *sharing = scheduler->state->sharing;
    if (sharing && pt_sharing_holds(sharing, PT_COMPACTION_LOCK))
        pt_sharing_unlock(sharing, PT_COMPACTION_LOCK);
    pt_mutex_lock(&scheduler->mutex);
    PT_ASSERT(scheduler->schedule.mode == (sharing ? PT_RUNNING : PT_PAUSED));
    scheduler->schedule.mode = PT_RUNNING;
    scheduler->schedule.compaction.is_due = true;
    pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
}

/* ---- On a full disk ---- */

bool pt_scheduler_reclaim_tables(pt_scheduler *scheduler)
{
    pt_state *state = scheduler->state;
    const uint64_t wanted = MEMTABLES_TO_RECLAIM * pt_state_settings(state).memtable_size;
    pt_mutex_lock(&scheduler->mutex);
    const uint64_t before = pt_state_table_bytes(state);
    bool any = false;
    for (uint64_t last_failed = 0;
         last_failed != UINT64_MAX && pt_state_table_bytes(state) + wanted > before;) {
        uint64_t tried = last_failed;
        const pt_compaction_request request = {.goal = PT_COMPACT_TO_RECLAIM, .tried = &tried};
        if (pt_compact_dropping_mutex(scheduler, request, NULL) == PETAL_OK)
            any = true;
        else
            last_failed = tried == last_failed ? UINT64_MAX : tried;
    }
    pt_mutex_unlock(&scheduler->mutex);
    return any;
}

bool pt_scheduler_reclaim_flush(pt_scheduler *scheduler)
{
    const pt_worker *worker = &scheduler->schedule.flush;
    pt_mutex_lock(&scheduler->mutex);
    while (worker->phase != PT_IDLE)
        pt_scheduler_wait(scheduler);
    const bool flushed =
        worker->is_due && pt_flush_dropping_mutex(scheduler, PT_FLUSH_TO_RECLAIM, NULL) == PETAL_OK;
    pt_mutex_unlock(&scheduler->mutex);
    return flushed;
}
