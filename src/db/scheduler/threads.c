/* The scheduler's two threads. Flushes have one of their own, so that they never wait behind a long
 * compaction. That one also keeps an idle shared handle up to date, and the other ticks. They ignore
 * failures: the worker remembers them, and whoever needs the work is told. */
#include "base/alloc.h"
#include "db/scheduler/jobs.h"
#include "db/state/expiry.h"
#include "db/state/install.h"
#include "db/state/obsolete_files.h"

static void wait_until(pt_scheduler *self, uint64_t now, uint64_t deadline)
{
    if (deadline == PT_NEVER)
        pt_scheduler_wait(self);
    else
        pt_condition_wait_for(&self->changed, &self->mutex, deadline - now);
}

/* Catches up, and clears up after a handle that died in a job. */
static void poll_dropping_mutex(pt_scheduler *self)
{
    pt_state *state = self->state;
    pt_mutex_unlock(&self->mutex);
    pt_ignore(pt_sharing_catch_up(state->sharing, NULL));
    bool has_died = false;
    for (pt_shared_lock lock = PT_FLUSH_LOCK; lock < PT_SHARED_LOCKS; lock++)
        has_died = pt_sharing_holder_has_died(state->sharing, lock) || has_died;
    if (has_died)
        pt_ignore(pt_state_ensure_durable(state, NULL));
    pt_mutex_lock(&self->mutex);
    if (has_died)
        pt_scheduler_follow_view(self);
}

static void *flush_loop(void *argument)
{
    pt_scheduler *self = argument;
    uint64_t poll_at = self->state->sharing ? 0 : PT_NEVER;
    pt_mutex_lock(&self->mutex);
    while (self->schedule.mode != PT_CLOSING &&
           (self->state->sharing || self->schedule.activity != PT_ASLEEP || self->schedule.flush.is_due)) {
        const uint64_t now = pt_scheduler_now(self);
        const uint64_t start_at = pt_worker_start_time(&self->schedule.flush);
        if (now >= start_at) {
            pt_ignore(pt_flush_dropping_mutex(self, PT_FLUSH_AS_DUE, NULL));
        } else if (self->state->sharing && now >= poll_at) {
            poll_at = now + PT_POLL_INTERVAL;
            poll_dropping_mutex(self);
        } else {
            wait_until(self, now, PT_MIN(start_at, poll_at));
        }
    }
    self->has_flush_thread = false;
    pt_mutex_unlock(&self->mutex);
    return NULL;
}

/* An earlier one has let go of the mutex, and has only to return. */
static petal_status start_flush_thread(pt_scheduler *self, petal_error *error)
{
    pt_mutex_assert_held(&self->mutex);
    pt_thread_join(&self->flush_thread);
    TRY(pt_thread_start(&self->flush_thread, flush_loop, self, error));
    self->has_flush_thread = true;
    return PETAL_OK;
}

/* Without it, the next rotation does the flush. */
static void keep_flush_thread(pt_scheduler *self)
{
    if (self->schedule.flush.is_due && !self->has_flush_thread && self->has_threads &&
        self->schedule.mode != PT_CLOSING)
        pt_ignore(start_flush_thread(self, NULL));
}

static pt_observation observe(pt_scheduler *self)
{
    pt_mutex_assert_held(&self->mutex);
    pt_state *state = self->state;
    const pt_schedule *schedule = &self->schedule;
    const bool compacts = !state->options.manual_compaction;
    const uint64_t now = pt_scheduler_now(self);
    const bool needs_expiry = compacts && pt_schedule_needs_expiry(schedule, now);
    return (pt_observation){.now = now,
                            .sequence = pt_state_sequence(state),
                            .waste = pt_readers_waste(&state->readers),
                            .written = pt_state_memtables_written(state),
                            .is_dirty = self->is_dirty,
                            .is_stuck = state->common->wal_health != PT_WAL_SOUND ||
                                        schedule->flush.failure.status == PETAL_NO_SPACE ||
                                        (compacts && schedule->compaction.failure.status == PETAL_NO_SPACE),
                            .has_leftovers = self->has_open_tables || pt_state_has_leftovers(state),
                            .next_expiry =
                                needs_expiry ? pt_expiry_next_due(state, schedule->time_of_day) : 0};
}

/* A plain writer stays awake until it has closed them again. */
static void note_open_table(void *context)
{
    pt_scheduler *self = context;
    pt_mutex_lock(&self->mutex);
    self->has_open_tables = true;
    if (self->schedule.activity == PT_ASLEEP)
        pt_condition_wake(&self->changed);
    pt_mutex_unlock(&self->mutex);
}

static void tick_dropping_mutex(pt_scheduler *self, const pt_observation *seen)
{
    pt_state *state = self->state;
    const bool tries =
        pt_schedule_tick(&self->schedule, seen, pt_expiry_for_reads(state, seen->sequence).now);
    const bool is_idle = !state->sharing && self->schedule.activity != PT_WRITING;
    const bool is_asleep = is_idle && self->schedule.activity == PT_ASLEEP;
    self->is_dirty = false;
    self->has_open_tables = self->has_open_tables && !is_idle;
    keep_flush_thread(self);
    if (is_asleep)
        pt_condition_wake(&self->changed);
    pt_mutex_unlock(&self->mutex);
    if (is_idle && !pt_file_cache_rest(&state->table_set.files))
        note_open_table(self);
    if (is_asleep)
        self->leader.rest(self->leader.context);
    if (tries && state->common->wal_health != PT_WAL_SOUND)
        pt_ignore(self->leader.rotate(self->leader.context, PETAL_REASON_WAL_FAILED, NULL));
    else if (tries)
        (void)self->leader.reclaim(self->leader.context);
    pt_state_delete_obsolete_files(state);
    pt_mutex_lock(&self->mutex);
}

static void *compaction_loop(void *argument)
{
    pt_scheduler *self = argument;
    pt_mutex_lock(&self->mutex);
    while (self->schedule.mode != PT_CLOSING) {
        const pt_observation seen = observe(self);
        const uint64_t tick_at = pt_schedule_next_tick(&self->schedule, &seen);
        const uint64_t start_at = pt_worker_start_time(&self->schedule.compaction);
        if (seen.now >= tick_at) {
            tick_dropping_mutex(self, &seen);
        } else if (seen.now >= start_at) {
            pt_ignore(
                pt_compact_dropping_mutex(self, (pt_compaction_request){.goal = PT_COMPACT_AS_DUE}, NULL));
        } else {
            self->idle_at = seen.now;
            wait_until(self, seen.now, PT_MIN(tick_at, start_at));
        }
    }
    pt_mutex_unlock(&self->mutex);
    return NULL;
}

void pt_scheduler_note_change(pt_scheduler *scheduler)
{
    if (atomic_load_explicit(&scheduler->is_dirty, memory_order_relaxed))
        return;
    pt_mutex_lock(&scheduler->mutex);
    scheduler->is_dirty = true;
    if (scheduler->schedule.activity == PT_ASLEEP)
        pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
}

void pt_scheduler_note_view(pt_scheduler *scheduler)
{
    pt_mutex_lock(&scheduler->mutex);
    pt_scheduler_follow_view(scheduler);
    keep_flush_thread(scheduler);
    pt_mutex_unlock(&scheduler->mutex);
}

/* Readers take no lock, so a wake-up may be lost. Then the next one serves. */
static void note_waste(void *context)
{
    pt_scheduler *self = context;
    if (atomic_load_explicit(&self->schedule.activity, memory_order_relaxed) == PT_ASLEEP)
        pt_condition_wake(&self->changed);
}

/* ---- Beginning and ending ---- */

pt_scheduler *pt_scheduler_new(pt_state *state, pt_events *events, pt_leader_calls leader)
{
    pt_scheduler *self = pt_alloc_lines(sizeof *self);
    if (!self)
        return NULL;
    *self = (pt_scheduler){
        .state = state, .events = events, .leader = leader, .mutex = PT_MUTEX_INIT(PT_RANK_SCHEDULER)};
    pt_condition_init(&self->changed);
    state->on_waste = note_waste;
    state->waste_context = self;
    return self;
}

void pt_scheduler_free(pt_scheduler *scheduler)
{
    if (!scheduler)
        return;
    pt_scheduler_stop(scheduler);
    PT_ASSERT(scheduler->schedule.flush.phase == PT_IDLE && scheduler->schedule.compaction.phase == PT_IDLE);
    pt_condition_deinit(&scheduler->changed);
    pt_mutex_deinit(&scheduler->mutex);
    pt_free(scheduler);
}

petal_status pt_scheduler_start_threads(pt_scheduler *scheduler, petal_error *error)
{
    scheduler->schedule.last_tick = pt_scheduler_now(scheduler);
    scheduler->schedule.sequence = pt_state_sequence(scheduler->state);
    scheduler->schedule.written = pt_state_memtables_written(scheduler->state);
    pt_file_cache *files = &scheduler->state->table_set.files;
    files->on_first_open = scheduler->state->sharing ? NULL : note_open_table;
    files->context = scheduler;
    scheduler->has_open_tables = files->on_first_open && pt_file_cache_count(files) > 0;

    pt_mutex_lock(&scheduler->mutex);
    scheduler->has_threads = true;
    const petal_status status = scheduler->state->sharing ? start_flush_thread(scheduler, error) : PETAL_OK;
    pt_mutex_unlock(&scheduler->mutex);
    TRY(status);
    return pt_thread_start(&scheduler->compaction_thread, compaction_loop, scheduler, error);
}

void pt_scheduler_stop(pt_scheduler *scheduler)
{
    pt_mutex_lock(&scheduler->mutex);
    PT_ASSERT(scheduler->schedule.mode != PT_PAUSED);
    scheduler->schedule.mode = PT_CLOSING;
    scheduler->cancelled = true;
    pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
    pt_thread_join(&scheduler->compaction_thread);
    pt_thread_join(&scheduler->flush_thread);
}

void pt_scheduler_add_stats(pt_scheduler *scheduler, petal_store_stats *stats)
{
    pt_mutex_lock(&scheduler->mutex);
    stats->flushes = scheduler->flushes.done;
    stats->flush_bytes = scheduler->flushes.bytes_written;
    stats->compactions = scheduler->compactions.done;
    stats->compaction_bytes = scheduler->compactions.bytes_written;
    stats->background_failures = scheduler->flushes.failures + scheduler->compactions.failures;
    pt_mutex_unlock(&scheduler->mutex);
}
