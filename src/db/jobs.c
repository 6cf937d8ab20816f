/* Running one flush or one compaction: take what it needs under the mutex, work without it, install the
 * result, and note how it went. A failed job leaves nothing behind, and can simply be run again. */
#include "base/alloc.h"
#include "compaction/job.h"
#include "compaction/picker.h"
#include "db/db.h"

#define FIRST_BACKOFF (100 * PT_MILLISECOND)
#define LONGEST_BACKOFF (8000 * PT_MILLISECOND)

typedef struct task {
    pt_worker *worker;
    pt_version *version;
    uint64_t *snapshots;
    pt_job job;
    petal_error error;
} task;

/* Takes the worker's turn and lets go of the mutex. A snapshot that is made after this can see the newest of
 * everything that the job has, so the job need not know of it. */
static petal_status begin(petal_db *db, pt_worker *worker, task *self)
{
    worker->running = true;
    *self = (task){.worker = worker, .version = pt_version_ref(pt_db_view(db)->version)};
    self->snapshots = pt_alloc_zeroed(db->snapshot_count, sizeof *self->snapshots);
    pt_horizon horizon = {self->snapshots, 0, pt_clock_read(&db->clock, pt_db_sequence(db))};
    for (pt_list *link = db->snapshots.next; self->snapshots && link != &db->snapshots; link = link->next) {
        const petal_snapshot *snapshot = PT_LIST_OWNER(link, petal_snapshot, link);
        const uint64_t earliest = PT_MIN(horizon.time.now, snapshot->time.now);
        if (horizon.snapshot_count == 0)
            horizon.time = snapshot->time; /* Every later reader has its steps, or higher ones. */
        horizon.time.now = earliest;
        self->snapshots[horizon.snapshot_count++] = snapshot->sequence;
    }
    self->job = (pt_job){
        .table_set = &db->table_set, .settings = &db->settings, .version = self->version, .horizon = horizon};
    pt_mutex_unlock(&db->mutex);
    return self->snapshots ? PETAL_OK : pt_error_no_memory(&self->error);
}

/* Cleans up, takes the mutex again and gives the turn back. PETAL_NOT_FOUND stands for "nothing to do". */
static petal_status end(petal_db *db, task *self, petal_status status, petal_error *error)
{
    pt_edit_deinit(&self->job.edit);
    pt_version_unref(self->version);
    pt_free(self->snapshots);
    pt_db_delete_obsolete_files(db);

    pt_mutex_lock(&db->mutex);
    pt_worker *worker = self->worker;
    worker->running = false;
    worker->bytes_written += self->job.bytes_written;
    worker->done += status == PETAL_OK && (self->job.bytes_written || worker == &db->compaction);
    pt_condition_wake(&db->changed);
    if (status == PETAL_OK || status == PETAL_NOT_FOUND) {
        worker->failure.status = PETAL_OK;
        worker->backoff = worker->retry_at = 0;
        return status;
    }
    worker->failure = self->error;
    worker->failures++;
    worker->backoff = PT_MIN(PT_MAX(2 * worker->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
    worker->retry_at = pt_stopwatch() + worker->backoff;
    pt_error_copy(error, &self->error);
    return status;
}

static void close_retired_log(petal_db *db, uint64_t first_log)
{
    pt_mutex_lock(&db->old_log_mutex);
    if (db->old_log.id.number < first_log) /* The leader may have put the next one there already. */
        pt_log_writer_close(&db->old_log);
    pt_mutex_unlock(&db->old_log_mutex);
}

petal_status pt_db_run_flush(petal_db *db, petal_error *error)
{
    pt_memtable *memtable = pt_db_view(db)->memtables[PT_FLUSHING]; /* Every view has it until our install. */
    const uint64_t sequence = db->flush_sequence;
    const uint64_t first_log = db->flush_first_log;
    task self;
    petal_status status = begin(db, &db->flush, &self);
    if (status == PETAL_OK && !pt_memtable_is_empty(memtable))
        status = pt_db_settle_manifest(db, &self.error);
    if (status == PETAL_OK)
        status = pt_job_flush(&self.job, memtable, sequence, &self.error);
    if (status == PETAL_OK)
        status = pt_db_install(db, &self.job.edit, first_log, &self.error);
    if (status == PETAL_OK)
        close_retired_log(db, first_log);
    return end(db, &self, status, error);
}

petal_status pt_db_finish_flushes(petal_db *db, petal_error *error)
{
    for (const uint64_t rotations = db->rotations; db->flushed_rotations < rotations;) {
        if (db->flush.running)
            pt_condition_wait(&db->changed, &db->mutex);
        else
            TRY(pt_db_run_flush(db, error));
    }
    return PETAL_OK;
}

static petal_status compact(petal_db *db, task *self, pt_compaction_goal goal, const pt_picker_state *state,
                            bool *spent)
{
    pt_plan plan = pt_plan_everything(self->version);
    if (goal != PT_COMPACT_EVERYTHING) {
        TRY(pt_measure_range_coverage(self->version, &state->horizon, &self->error));
        plan = pt_pick_compaction(self->version, state, spent);
    }
    if (plan.action == PT_DO_NOTHING)
        return PETAL_NOT_FOUND;
    self->job.cancelled = &db->closing;
    TRY(pt_db_settle_manifest(db, &self->error));
    TRY(pt_job_compact(&self->job, &plan, &self->error));
    return pt_db_install(db, &self->job.edit, 0, &self->error);
}

petal_status pt_db_run_compaction(petal_db *db, pt_compaction_goal goal, petal_error *error)
{
    if (db->options.manual_compaction && goal != PT_COMPACT_EVERYTHING) {
        db->compaction_due = false;
        return PETAL_NOT_FOUND;
    }
    db->compaction_waiters++;
    while (db->compaction.running)
        pt_condition_wait(&db->changed, &db->mutex);
    db->compaction_waiters--;
    db->compaction_due = false;

    const uint64_t probes = pt_readers_extra_probes(&db->readers);
    pt_picker_state state = {.settings = &db->settings,
                             .writes_paused = goal == PT_COMPACT_AS_IF_PAUSED ||
                                              (db->writes_paused && db->pause_sequence == pt_db_sequence(db)),
                             .extra_probes = probes - db->probes_paid};
    bool spent = false;
    task self;
    petal_status status = begin(db, &db->compaction, &self);
    state.horizon = self.job.horizon;
    if (status == PETAL_OK)
        status = compact(db, &self, goal, &state, &spent);
    status = end(db, &self, status, error);

    /* Probes that were made of the old runs say nothing about the new. */
    if (status == PETAL_OK && (spent || goal == PT_COMPACT_EVERYTHING))
        db->probes_paid = pt_readers_extra_probes(&db->readers);
    db->compaction_due = db->compaction_due || status != PETAL_NOT_FOUND;
    return status;
}

petal_status pt_db_shrink_level0(petal_db *db, size_t limit, petal_error *error)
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
        const petal_status status = pt_db_run_compaction(db, PT_COMPACT_AS_DUE, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
    }
    return PETAL_OK;
}
