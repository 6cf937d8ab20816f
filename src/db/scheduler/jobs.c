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
    bool has_lock;
    bool is_put_off; /* Another handle has the lock, and this job does not wait. */
    bool has_work;   /* It is worth an event. */
    bool met_damage; /* While it merged tables. */
    petal_error error;
} task;

static pt_shared_lock lock_of(bool is_flush)
{
    return is_flush ? PT_FLUSH_LOCK : PT_COMPACTION_LOCK;
}

static petal_status begin_dropping_mutex(task *self, pt_scheduler *scheduler, pt_worker *worker,
                                         bool reclaims, bool waits)
{
    pt_state *state = scheduler->state;
    PT_ASSERT(!reclaims || pt_state_is_leader(state));
    pt_worker_advance(worker, PT_PICKING);
    pt_mutex_unlock(&scheduler->mutex);

    const bool is_flush = worker == &scheduler->schedule.flush;
    *self = (task){.scheduler = scheduler, .worker = worker, .is_flush = is_flush};
    const petal_status locked = pt_state_lock(state, lock_of(is_flush), waits, &self->error);
    self->has_lock = locked == PETAL_OK;
    self->is_put_off = locked == PETAL_BUSY && !waits;
    self->from = pt_snapshots_start_job(state, is_flush);
    self->start = pt_stopwatch();
    self->version = pt_version_ref(self->from.view->version);
    self->job = (pt_job){.table_set = &state->table_set,
                         .settings = &self->from.settings,
                         .version = self->version,
                         .horizon = self->from.horizon,
                         .later = reclaims ? self->from.view : NULL};
    if (locked != PETAL_OK)
        return self->is_put_off ? PETAL_NOT_FOUND : locked;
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

void pt_scheduler_follow_view(pt_scheduler *scheduler)
{
    pt_mutex_assert_held(&scheduler->mutex);
    const pt_state *state = scheduler->state;
    pt_schedule *schedule = &scheduler->schedule;
    const uint64_t flushing = pt_counter_get(&state->flush_pending);
    const uint64_t level0 = pt_counter_get(&state->level0_count);
    schedule->flush.is_due = flushing != 0;
    if (flushing > scheduler->rotation_sequence) {
        scheduler->rotation_sequence = flushing;
        scheduler->flush_reason = state->common->rotation_reason;
        if (schedule->flush.failure.status == PETAL_OK)
            schedule->flush.retry_at = 0;
    } else {
        schedule->compaction.is_due = true;
    }
    if (schedule->compaction.phase == PT_WORKING && level0 > scheduler->level0_count &&
        level0 >= scheduler->yield_at)
        scheduler->cancelled = true;
    scheduler->level0_count = level0;
    pt_condition_wake(&scheduler->changed);
}

/* Those who wait for the result need not wait for the cleaning. */
static petal_status install(task *self, const pt_flushed *flushed)
{
    pt_scheduler *scheduler = self->scheduler;
    TRY(pt_state_install(scheduler->state, &self->job.edit, flushed, &self->error));
    pt_mutex_lock(&scheduler->mutex);
    pt_worker_advance(self->worker, PT_CLEANING);
    pt_scheduler_follow_view(scheduler);
    pt_mutex_unlock(&scheduler->mutex);
    return PETAL_OK;
}

static petal_status end_taking_mutex(task *self, petal_status status, petal_error *error)
{
    pt_scheduler *scheduler = self->scheduler;
    if (self->has_lock)
        pt_state_unlock(scheduler->state, lock_of(self->is_flush));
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
    if (self->is_put_off)
        self->worker->retry_at += PT_POLL_INTERVAL;
    return is_excused ? PETAL_OK : failed ? pt_error_copy(error, &self->error) : status;
}

/* ---- A flush ---- */

/* The next WAL is made by the next write, so it will have a later number. */
static petal_status flush(task *self, pt_memtable *memtable, pt_flush_kind kind)
{
    pt_state *state = self->scheduler->state;
    const pt_common_state *common = state->common;
    const bool is_active = kind == PT_FLUSH_ACTIVE;
    const uint64_t sequence = is_active ? pt_state_sequence(state) : common->rotation_sequence;
    const pt_flushed flushed = {is_active ? common->next_number : common->rotation_first_wal,
                                is_active && self->pick.plan.reason == PETAL_REASON_CLOSE};
    self->has_work = !pt_memtable_is_empty(memtable);
    PT_ASSERT(!self->has_work || sequence == pt_counter_get(&memtable->largest_sequence));
    announce_plan(self);
    if (self->has_work)
        TRY(pt_state_ensure_durable(state, &self->error));
    TRY(pt_job_flush(&self->job, memtable, sequence, &self->error));
    return install(self, &flushed);
}

petal_status pt_flush_dropping_mutex(pt_scheduler *scheduler, pt_flush_kind kind, petal_error *error)
{
    pt_mutex_assert_held(&scheduler->mutex);
    PT_ASSERT(kind == PT_FLUSH_ACTIVE ? pt_state_is_leader(scheduler->state)
                                      : scheduler->schedule.flush.is_due);
    const petal_event_reason reason = scheduler->flush_reason;
    task self;
    petal_status status = begin_dropping_mutex(&self, scheduler, &scheduler->schedule.flush,
                                               kind == PT_FLUSH_TO_RECLAIM, kind != PT_FLUSH_AS_DUE);
    PT_ASSERT(kind != PT_FLUSH_ACTIVE || !self.from.view->memtables[PT_FLUSHING]);
    /* Every view has it until our install. There is none if another handle has flushed it. */
    pt_memtable *memtable = self.from.view->memtables[kind == PT_FLUSH_ACTIVE ? PT_ACTIVE : PT_FLUSHING];
    release_memtables(&self);
    self.pick.plan = (pt_plan){.action = PT_DO_FLUSH, .reason = reason};
    if (status == PETAL_OK)
        status = memtable ? flush(&self, memtable, kind) : PETAL_NOT_FOUND;
    status = end_taking_mutex(&self, status, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- A compaction ---- */

static petal_status compact(task *self)
{
    const pt_plan *plan = &self->pick.plan;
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
    const bool is_light =
        pt_schedule_writes_are_light(schedule, pt_state_memtables_written(scheduler->state));
    return (pt_pick){.request = request,
                     .writes_are_light = request.goal == PT_COMPACT_AS_IF_PAUSED ||
                                         (request.goal == PT_COMPACT_AS_DUE && is_light),
                     .memtables_fill = scheduler->flush_reason == PETAL_REASON_MEMTABLE_FULL};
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
    petal_status status = begin_dropping_mutex(
        &self, scheduler, worker, request.goal == PT_COMPACT_TO_RECLAIM, request.goal != PT_COMPACT_AS_DUE);
    self.pick = pick;
    pt_memtable *const *memtables = self.from.view->memtables;
    /* Without threads, the jobs that are due run within a write, which cannot wait for a rotation. */
    const bool may_rotate = request.goal == PT_COMPACT_AS_IF_PAUSED ||
                            (request.goal == PT_COMPACT_AS_DUE && !scheduler->state->options.no_threads);
    if (may_rotate && !memtables[PT_FLUSHING] && !pt_memtable_is_empty(memtables[PT_ACTIVE]))
        self.pick.memtable = pt_memtable_ref(memtables[PT_ACTIVE]);
    release_memtables(&self);
    if (status == PETAL_OK)
        status = pt_pick_for_job(&self.pick, &self.job, &self.error);
    pt_memtable_unref(self.pick.memtable); /* Or a long job would keep it past its flush. */
    if (status == PETAL_OK)
        status = compact(&self);
    status = end_taking_mutex(&self, status, error);

    if (self.pick.plan.action == PT_DO_FLUSH) { /* The flush will make another pick due. */
        pt_mutex_unlock(&scheduler->mutex);
        status = scheduler->leader.rotate(scheduler->leader.context, self.pick.plan.reason, error);
        pt_mutex_lock(&scheduler->mutex);
    } else if (status != PETAL_NOT_FOUND || self.is_put_off) {
        worker->is_due = true;
    }
    return status;
}
