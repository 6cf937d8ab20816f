/* Running one flush or one compaction: take what it needs under the mutex, work without it, install the
 * result, and note how it went. A failed job leaves nothing behind, and can simply be run again. */
#include "base/alloc.h"
#include "compaction/job.h"
#include "compaction/reclaim.h"
#include "db/db.h"

#define FIRST_BACKOFF (100 * PT_MILLISECOND)
#define LONGEST_BACKOFF (8000 * PT_MILLISECOND)
#define MEMTABLE_SHARE_WORTH_A_FLUSH 16

typedef struct task {
    pt_worker *worker;
    pt_version *version;
    uint64_t *snapshots;
    pt_job job;
    pt_plan plan; /* PT_DO_FLUSH for a flush. */
    uint64_t start;
    bool has_work;   /* It is worth an event. */
    bool optional;   /* Neither the tree's shape nor a caller needs it. */
    bool met_damage; /* While it merged tables. */
    pt_view *later;  /* As in the job, or NULL. */
    petal_error error;
} task;

static pt_memtable *memtable_to_flush(const pt_view *view)
{
    return view->memtables[view->memtables[PT_FLUSHING] ? PT_FLUSHING : PT_ACTIVE];
}

/* What may expire. A replica goes by the log time of the manifest that the job will write. With any later
 * time, a crash that lost the WAL's tail would have those batches evaluated again, without entries that they
 * saw. */
static pt_timeline time_for_job(petal_db *db, const pt_worker *worker)
{
    const pt_view *view = pt_db_view(db);
    if (!db->options.replica)
        return pt_clock_read(&db->clock, pt_db_sequence(db));
    const pt_memtable *flushed = worker == &db->flush ? memtable_to_flush(view) : NULL;
    return pt_log_time(pt_replica_state_after(view->version->replica, flushed, PT_MAX_SEQUENCE));
}

/* Takes the worker's turn and lets go of the mutex. A snapshot that is made after this can see the newest of
 * everything that the job has, so the job need not know of it. */
static petal_status begin(petal_db *db, pt_worker *worker, bool reclaims, task *self)
{
    worker->running = true;
    *self =
        (task){.worker = worker, .version = pt_version_ref(pt_db_view(db)->version), .start = pt_stopwatch()};
    self->snapshots = pt_alloc_zeroed(db->snapshot_count, sizeof *self->snapshots);
    pt_horizon horizon = {self->snapshots, 0, time_for_job(db, worker)};
    for (pt_list *link = db->snapshots.next; self->snapshots && link != &db->snapshots; link = link->next) {
        const petal_snapshot *snapshot = PT_LIST_OWNER(link, petal_snapshot, link);
        const uint64_t earliest = PT_MIN(horizon.time.now, snapshot->time.now);
        if (horizon.snapshot_count == 0 && !db->options.replica)
            horizon.time = snapshot->time; /* Every later reader has its steps, or higher ones. */
        horizon.time.now = earliest;
        self->snapshots[horizon.snapshot_count++] = snapshot->sequence;
    }
    self->job = (pt_job){
        .table_set = &db->table_set, .settings = &db->settings, .version = self->version, .horizon = horizon};
    self->job.later = self->later = reclaims ? pt_view_ref(pt_db_view(db)) : NULL;
    pt_mutex_unlock(&db->mutex);
    return self->snapshots ? PETAL_OK : pt_error_no_memory(&self->error);
}

/* Cleans up, takes the mutex again and gives the turn back. PETAL_NOT_FOUND stands for "nothing to do". */
static petal_status end(petal_db *db, task *self, petal_status status, petal_error *error)
{
    const bool abandoned = status == PETAL_BUSY && self->job.cancelled && *self->job.cancelled;
    const bool failed = status != PETAL_OK && status != PETAL_NOT_FOUND && !abandoned;
    if (self->has_work || failed)
        pt_events_report_job(&db->events,
                             &(pt_job_report){self->worker == &db->flush ? PT_FROM_FLUSH : PT_FROM_COMPACTION,
                                              &self->job, &self->plan, pt_stopwatch() - self->start,
                                              abandoned, failed ? &self->error : NULL});
    pt_edit_deinit(&self->job.edit);
    pt_version_unref(self->version);
    pt_view_unref(self->later);
    pt_free(self->snapshots);
    pt_db_delete_obsolete_files(db);

    pt_mutex_lock(&db->mutex);
    pt_worker *worker = self->worker;
    worker->running = false;
    worker->bytes_written += self->job.bytes_written;
    worker->done += status == PETAL_OK && (self->job.bytes_written || worker == &db->compaction);
    pt_condition_wake(&db->changed);
    worker->failures += failed;
    if (self->later && status != PETAL_OK) /* The job that lacked room still does, and goes on waiting. */
        return status;
    /* Damage may lie in a table that no required job reads, so it must not hold up other jobs, nor the
     * writers. */
    const bool set_aside = self->optional && self->met_damage;
    if (!failed || set_aside) {
        worker->failure.status = PETAL_OK;
        worker->backoff = worker->retry_at = 0;
        return abandoned || set_aside ? PETAL_OK : status;
    }
    worker->failure = self->error;
    worker->backoff = PT_MIN(PT_MAX(2 * worker->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
    worker->retry_at = pt_stopwatch() + worker->backoff;
    pt_error_copy(error, &self->error);
    return status;
}

static void close_retired_wals(petal_db *db, uint64_t first_wal, bool as_leader)
{
    if (as_leader) {
        pt_wal_writer_close(&db->leader.wal);
        db->leader.wal = (pt_wal_writer){0};
    }
    pt_mutex_lock(&db->old_wal_mutex);
    if (db->old_wal.id.number < first_wal) /* The leader may have put the next one there already. */
        pt_wal_writer_close(&db->old_wal);
    pt_mutex_unlock(&db->old_wal_mutex);
}

/* Under the mutex, or the request could reach the next compaction, which may be one that must not yield. */
static void ask_compaction_to_yield(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    if (pt_counter_get(&db->level0_count) >= db->yield_at)
        db->cancel_compaction = true;
    pt_mutex_unlock(&db->mutex);
}

petal_status pt_db_run_flush(petal_db *db, bool reclaims, petal_error *error)
{
    pt_memtable *memtable = memtable_to_flush(pt_db_view(db)); /* Every view has it until our install. */
    const bool is_active = !pt_db_view(db)->memtables[PT_FLUSHING];
    const uint64_t sequence = db->flush_sequence;
    const uint64_t first_wal = db->flush_first_wal;
    const petal_event_reason reason = db->flush_reason;
    task self;
    petal_status status = begin(db, &db->flush, reclaims, &self);
    self.plan = (pt_plan){.action = PT_DO_FLUSH, .reason = reason};
    self.has_work = !pt_memtable_is_empty(memtable);

    if (status == PETAL_OK && self.has_work)
        status = pt_db_settle_manifest(db, &self.error);
    if (status == PETAL_OK)
        status = pt_job_flush(&self.job, memtable, sequence, &self.error);
    if (status == PETAL_OK)
        status = pt_db_install(db, &self.job.edit, first_wal, &self.error);
    if (status == PETAL_OK)
        close_retired_wals(db, first_wal, is_active);
    ask_compaction_to_yield(db);
    return end(db, &self, status, error);
}

petal_status pt_db_finish_flushes(petal_db *db, petal_error *error)
{
    for (const uint64_t rotations = db->rotations; db->flushed_rotations < rotations;) {
        if (db->flush.running)
            pt_condition_wait(&db->changed, &db->mutex);
        else
            TRY(pt_db_run_flush(db, false, error));
    }
    return PETAL_OK;
}

petal_status pt_db_flush_all(petal_db *db, petal_event_reason reason, petal_error *error)
{
    TRY(pt_db_finish_flushes(db, error));
    while (db->flush.running) /* The last one is cleaning up. */
        pt_condition_wait(&db->changed, &db->mutex);
    db->flush_reason = reason;
    db->flush_sequence = pt_db_sequence(db);
    db->flush_first_wal = db->table_set.next_number;
    return pt_db_run_flush(db, false, error);
}

/* What one turn of the compaction worker is asked to do. */
typedef struct request {
    pt_compaction_goal goal;
    const pt_compaction_range *range;
    bool writes_paused;
    pt_memtable *memtable; /* The active one, if it may be flushed; else NULL. */
    bool memtables_fill;
} request;

/* A replica's tables expire only as flushes save the log time, and a quiet one may take days to fill its
 * memtable. So it flushes early once enough is waiting for that. */
static bool tables_await_log_time(const pt_version *version, const pt_memtable *memtable)
{
    const uint64_t saved = version->replica.position.time;
    const uint64_t now = pt_replica_state_after(version->replica, memtable, PT_MAX_SEQUENCE).position.time;
    uint64_t bytes = 0;
    for (size_t i = 0; saved < now && i < version->table_count; i++) {
        const uint64_t due = version->tables[i]->properties.expiry_due;
        bytes += saved < due && due <= now ? version->tables[i]->file_size : 0;
    }
    return bytes > memtable->capacity / MEMTABLE_SHARE_WORTH_A_FLUSH;
}

static petal_status pick_profitable(task *self, const request *asked, pt_picker_state *state)
{
    pt_waste *waste = pt_alloc_zeroed(self->version->table_count, sizeof *waste);
    if (!waste)
        return pt_error_no_memory(&self->error);
    const petal_status status = pt_measure_waste(self->version, asked->memtable, state->horizon,
                                                 state->writes_paused, waste, &self->error);
    if (asked->memtable) {
        state->memtable_bytes = pt_memtable_written_bytes(asked->memtable);
        state->memtable_dead_bytes = pt_memtable_dead_bytes(asked->memtable, state->horizon);
    }
    state->waste = waste;
    if (status == PETAL_OK)
        self->plan = pt_pick_profitable(self->version, state);
    pt_free(waste);
    return status;
}

/* A job that only saves time gives way as soon as writers have made another one due. One that frees space
 * holds on until they would be slowed. */
static size_t yield_point(petal_event_reason reason)
{
    return reason == PETAL_REASON_DEAD_DATA || reason == PETAL_REASON_EXPIRED ? PT_LEVEL0_SLOW
                                                                              : PT_LEVEL0_COMPACT;
}

static petal_status pick(petal_db *db, task *self, const request *asked)
{
    pt_picker_state state = {.settings = &db->settings,
                             .horizon = &self->job.horizon,
                             .writes_paused = asked->writes_paused,
                             .memtables_fill = asked->memtables_fill};
    if (asked->goal == PT_COMPACT_TO_RECLAIM)
        return pt_pick_to_reclaim(self->later, state.horizon, &db->leader.reclaim_tried, &self->plan,
                                  &self->error);
    if (asked->goal == PT_COMPACT_EVERYTHING)
        self->plan = pt_plan_everything(self->version);
    else if (asked->goal == PT_COMPACT_RANGE)
        self->plan = pt_pick_in_range(self->version, &db->settings, asked->range);
    else
        self->plan = pt_pick_required(self->version, &state);
    if (self->plan.action != PT_DO_NOTHING ||
        (asked->goal != PT_COMPACT_AS_DUE && asked->goal != PT_COMPACT_AS_IF_PAUSED))
        return PETAL_OK;
    self->optional = state.avoids_damage = asked->goal == PT_COMPACT_AS_DUE;
    TRY(pick_profitable(self, asked, &state));
    if (self->plan.action == PT_DO_NOTHING && asked->memtable &&
        tables_await_log_time(self->version, asked->memtable))
        self->plan = (pt_plan){.action = PT_DO_FLUSH, .reason = PETAL_REASON_EXPIRED};
    db->yield_at = yield_point(self->plan.reason);
    return PETAL_OK;
}

/* An ingest that commits while this compaction runs must keep its tables out of that level. */
static void announce_level(petal_db *db, unsigned level)
{
    pt_mutex_lock(&db->mutex);
    db->compaction_level = level;
    if (db->placing_ingest)
        pt_condition_wake(&db->changed);
    pt_mutex_unlock(&db->mutex);
}

static petal_status compact(petal_db *db, task *self, const request *asked)
{
    const petal_status picked = pick(db, self, asked);
    announce_level(db, self->plan.level);
    TRY(picked);
    if (self->plan.action == PT_DO_NOTHING || self->plan.action == PT_DO_FLUSH)
        return PETAL_NOT_FOUND;
    self->has_work = true;

    self->job.cancelled = self->later ? NULL : &db->cancel_compaction;
    TRY(pt_db_settle_manifest(db, &self->error));
    const petal_status status = pt_job_compact(&self->job, &self->plan, &self->error);
    self->met_damage = status == PETAL_CORRUPT && self->plan.action == PT_DO_MERGE;
    if (self->met_damage)
        pt_plan_note_damage(&self->plan, self->version);
    TRY(status);
    return pt_db_install(db, &self->job.edit, 0, &self->error);
}

petal_status pt_db_run_compaction(petal_db *db, pt_compaction_goal goal, const pt_compaction_range *range,
                                  petal_error *error)
{
    if (db->options.manual_compaction && goal <= PT_COMPACT_AS_IF_PAUSED) {
        db->compaction_due = false;
        return PETAL_NOT_FOUND;
    }
    db->compaction_waiters++;
    while (db->compaction.running || db->placing_ingest)
        pt_condition_wait(&db->changed, &db->mutex);
    db->compaction_waiters--;
    db->compaction_level = PT_LEVELS;
    db->compaction_due = db->compaction_due && goal != PT_COMPACT_AS_DUE && goal != PT_COMPACT_AS_IF_PAUSED;
    db->yield_at = SIZE_MAX;
    db->cancel_compaction = db->closing;

    const pt_view *view = pt_db_view(db);
    request asked = {goal, range,
                     goal == PT_COMPACT_AS_IF_PAUSED || (goal == PT_COMPACT_AS_DUE && db->writes_paused &&
                                                         db->pause_sequence == pt_db_sequence(db)),
                     NULL, db->flush_reason == PETAL_REASON_MEMTABLE_FULL};
    if (asked.writes_paused && !view->memtables[PT_FLUSHING] &&
        !pt_memtable_is_empty(view->memtables[PT_ACTIVE]))
        asked.memtable = pt_memtable_ref(view->memtables[PT_ACTIVE]);
    task self;
    petal_status status = begin(db, &db->compaction, goal == PT_COMPACT_TO_RECLAIM, &self);
    if (status == PETAL_OK)
        status = compact(db, &self, &asked);
    pt_memtable_unref(asked.memtable);
    status = end(db, &self, status, error);
    if (self.plan.action == PT_DO_FLUSH) {
        pt_mutex_unlock(&db->mutex);
        status = pt_db_request_rotation(db, self.plan.reason, error);
        pt_mutex_lock(&db->mutex);
        return status; /* The flush will make another pick due. */
    }
    db->compaction_due = db->compaction_due || status != PETAL_NOT_FOUND;
    return status;
}

static petal_status shrink_level0(petal_db *db, size_t limit, petal_error *error)
{
    while (!db->options.manual_compaction && pt_db_view(db)->version->level0_count >= limit) {
        if (db->compaction.running) {
            pt_condition_wait(&db->changed, &db->mutex);
            continue;
        }
        /* A disk may have room again, but damage does not heal: trying at every write would
         * only waste work. */
        if (db->compaction.failure.status == PETAL_CORRUPT && pt_stopwatch() < db->compaction.retry_at)
            return pt_error_copy(error, &db->compaction.failure);
        const petal_status status = pt_db_run_compaction(db, PT_COMPACT_AS_REQUIRED, NULL, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
    }
    return PETAL_OK;
}

petal_status pt_db_shrink_level0(petal_db *db, size_t limit, petal_error *error)
{
    pt_mutex_lock(&db->mutex);
    const petal_status status = shrink_level0(db, limit, error);
    pt_mutex_unlock(&db->mutex);
    return status;
}
