#include "db/scheduler/jobs.h"

#include "base/alloc.h"
#include "db/state/install.h"
#include "db/state/obsolete_files.h"
#include "db/state/snapshots.h"
#include "os/clock.h"

typedef struct task {
    pt_scheduler *scheduler;
    pt_worker *worker;
    bool is_flush;
    pt_job_start from; /* Its view is kept only if the job reclaims, since that pins the memtables. */
    pt_version *version;
    pt_job job;
    pt_pick pick; /* For a flush, only the plan's reason counts. */
    uint64_t start;
    bool has_work;   /* It is worth an event. */
    bool met_damage; /* While it merged tables. */
    petal_error error;
} task;

static petal_status begin_dropping_mutex(task *self, pt_scheduler *scheduler, pt_worker *worker,
                                         bool reclaims)
{
    pt_state *state = scheduler->state;
    PT_ASSERT(!reclaims || pt_state_is_leader(state));
    pt_worker_advance(worker, PT_PICKING);
    pt_mutex_unlock(&scheduler->mutex);

    const bool is_flush = worker == &scheduler->schedule.flush;
    *self = (task){.scheduler = scheduler,
                   .worker = worker,
                   .is_flush = is_flush,
                   .from = pt_snapshots_start_job(state, is_flush),
                   .start = pt_stopwatch()};
    self->version = pt_version_ref(self->from.view->version);
    self->job = (pt_job){.table_set = &state->table_set,
                         .settings = &state->settings,
                         .version = self->version,
                         .horizon = self->from.horizon,
                         .later = reclaims ? self->from.view : NULL};
    return self->from.snapshots ? PETAL_OK : pt_error_no_memory(&self->error);
}

static void release_memtables(task *self)
{
    if (!self->job.later)
        pt_view_unref(self->from.view);
}

/* An ingest waits to hear a compaction's level, since it must keep its tables out of that. */
static void announce_plan(task *self)
{
    pt_scheduler *scheduler = self->scheduler;
    pt_mutex_lock(&scheduler->mutex);
    pt_worker_advance(self->worker, PT_WORKING);
    if (!self->is_flush) {
        scheduler->output_level = self->pick.plan.level;
        scheduler->yield_at = self->pick.yield_at;
    }
    if (scheduler->schedule.mode == PT_PAUSED)
        pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
}

/* Those who wait for the result need not wait for the cleaning. */
static petal_status install(task *self, const pt_flushed *flushed)
{
    pt_scheduler *scheduler = self->scheduler;
    TRY(pt_state_install(scheduler->state, &self->job.edit, flushed, &self->error));
    pt_mutex_lock(&scheduler->mutex);
    pt_worker_advance(self->worker, PT_CLEANING);
    scheduler->schedule.compaction.is_due = true;
    if (self->is_flush) {
        self->worker->is_due = false;
        if (pt_counter_get(&scheduler->state->level0_count) >= scheduler->yield_at)
            scheduler->cancelled = true;
    }
    pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
    return PETAL_OK;
}

static petal_status end_taking_mutex(task *self, petal_status status, petal_error *error)
{
    pt_scheduler *scheduler = self->scheduler;
    /* Once there is a plan, this means that a file has vanished, and must not pass for "nothing to do". */
    if (status == PETAL_NOT_FOUND && self->worker->phase != PT_PICKING)
        status = self->error.status = PETAL_IO;
    const bool abandoned = status == PETAL_BUSY && self->job.cancelled && *self->job.cancelled;
    const bool failed = status != PETAL_OK && status != PETAL_NOT_FOUND && !abandoned;
    if (self->has_work || failed)
        pt_events_report_job(scheduler->events,
                             &(pt_job_report){self->is_flush ? PT_FROM_FLUSH : PT_FROM_COMPACTION, &self->job,
                                              &self->pick.plan, pt_stopwatch() - self->start, abandoned,
                                              failed ? &self->error : NULL});
    /* A failed job has installed nothing. */
    PT_ASSERT((status == PETAL_OK) == (self->worker->phase == PT_CLEANING));
    pt_edit_deinit(&self->job.edit);
    pt_version_unref(self->version);
    pt_view_unref(self->job.later ? self->from.view : NULL);
    pt_free(self->from.snapshots);
    pt_state_delete_obsolete_files(scheduler->state);

    pt_mutex_lock(&scheduler->mutex);
    pt_job_counts *counts = self->is_flush ? &scheduler->flushes : &scheduler->compactions;
    counts->bytes_written += self->job.bytes_written;
    counts->done += status == PETAL_OK && (self->job.bytes_written || !self->is_flush);
    counts->failures += failed;
    pt_condition_wake(&scheduler->changed);
    if (self->job.later && status != PETAL_OK) {
        self->worker->phase = PT_IDLE; /* The earlier failure, for lack of space, stays on record. */
        return status;
    }
    /* Damage may lie in a table that no required job reads, so it must not hold up other jobs, nor the
     * writers. */
    const bool is_excused = abandoned || (self->pick.is_optional && self->met_damage);
    pt_worker_end(self->worker, failed && !is_excused ? &self->error : NULL, pt_scheduler_now(scheduler));
    return is_excused ? PETAL_OK : failed ? pt_error_copy(error, &self->error) : status;
}

/* ---- A flush ---- */

static petal_status flush(task *self, pt_memtable *memtable, pt_flush_request request)
{
    announce_plan(self);
    if (self->has_work)
        TRY(pt_state_ensure_durable(self->scheduler->state, &self->error));
    TRY(pt_job_flush(&self->job, memtable, request.sequence, &self->error));
    return install(self, &(pt_flushed){request.first_wal, request.reason == PETAL_REASON_CLOSE});
}

petal_status pt_flush_dropping_mutex(pt_scheduler *scheduler, bool reclaims, petal_error *error)
{
    pt_mutex_assert_held(&scheduler->mutex);
    PT_ASSERT(scheduler->schedule.flush.is_due || pt_state_is_leader(scheduler->state));
    const pt_flush_request request = scheduler->flush_request;
    task self;
    petal_status status = begin_dropping_mutex(&self, scheduler, &scheduler->schedule.flush, reclaims);
    /* Every view has it until our install. */
    pt_memtable *memtable = pt_view_oldest_memtable(self.from.view);
    release_memtables(&self);
    self.pick.plan = (pt_plan){.action = PT_DO_FLUSH, .reason = request.reason};
    self.has_work = !pt_memtable_is_empty(memtable);
    if (status == PETAL_OK)
        status = flush(&self, memtable, request);
    return end_taking_mutex(&self, status, error);
}

/* ---- A compaction ---- */

static petal_status compact(task *self)
{
    const pt_plan *plan = &self->pick.plan;
    TRY(pt_pick_for_job(&self->pick, &self->job, &self->error));
    if (plan->action == PT_DO_NOTHING || plan->action == PT_DO_FLUSH)
        return PETAL_NOT_FOUND;
    announce_plan(self);
    self->has_work = true;
    self->job.cancelled = self->job.later ? NULL : &self->scheduler->cancelled;

    TRY(pt_state_ensure_durable(self->scheduler->state, &self->error));
    const petal_status status = pt_job_compact(&self->job, plan, &self->error);
    self->met_damage = status == PETAL_CORRUPT && plan->action == PT_DO_MERGE;
    if (self->met_damage)
        pt_plan_note_damage(plan, self->version);
    TRY(status);
    return install(self, NULL);
}

static pt_pick claim_compaction_worker(pt_scheduler *scheduler, pt_compaction_request request)
{
    pt_mutex_assert_held(&scheduler->mutex);
    pt_schedule *schedule = &scheduler->schedule;
    schedule->compaction.waiters++;
    while (schedule->compaction.phase != PT_IDLE || schedule->mode == PT_PAUSED)
        pt_scheduler_wait(scheduler);
    schedule->compaction.waiters--;
    if (pt_goal_is_open_ended(request.goal))
        schedule->compaction.is_due = false;
    scheduler->yield_at = SIZE_MAX;
    scheduler->cancelled = schedule->mode == PT_CLOSING;
    const bool is_paused = pt_schedule_writes_paused(schedule, pt_state_sequence(scheduler->state));
    return (pt_pick){.request = request,
                     .writes_paused = request.goal == PT_COMPACT_AS_IF_PAUSED ||
                                      (request.goal == PT_COMPACT_AS_DUE && is_paused),
                     .memtables_fill = scheduler->flush_request.reason == PETAL_REASON_MEMTABLE_FULL};
}

petal_status pt_compact_dropping_mutex(pt_scheduler *scheduler, pt_compaction_request request,
                                       petal_error *error)
{
    pt_mutex_assert_held(&scheduler->mutex);
    pt_worker *worker = &scheduler->schedule.compaction;
    if (scheduler->state->options.manual_compaction && request.goal <= PT_COMPACT_AS_IF_PAUSED) {
        worker->is_due = false;
        return PETAL_NOT_FOUND;
    }
    const pt_pick pick = claim_compaction_worker(scheduler, request);
    task self;
    petal_status status =
        begin_dropping_mutex(&self, scheduler, worker, request.goal == PT_COMPACT_TO_RECLAIM);
    self.pick = pick;
    pt_memtable *const *memtables = self.from.view->memtables;
    if (pick.writes_paused && !memtables[PT_FLUSHING] && !pt_memtable_is_empty(memtables[PT_ACTIVE]))
        self.pick.memtable = pt_memtable_ref(memtables[PT_ACTIVE]);
    release_memtables(&self);
    if (status == PETAL_OK)
        status = compact(&self);
    pt_memtable_unref(self.pick.memtable);
    status = end_taking_mutex(&self, status, error);

    if (self.pick.plan.action == PT_DO_FLUSH) { /* The flush will make another pick due. */
        pt_mutex_unlock(&scheduler->mutex);
        status = scheduler->leader.rotate(scheduler->leader.context, self.pick.plan.reason, error);
        pt_mutex_lock(&scheduler->mutex);
    } else if (status != PETAL_NOT_FOUND) {
        worker->is_due = true;
    }
    return status;
}
