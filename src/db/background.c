/* Who sets flushes and compactions going: the store's two threads, and the calls that wait for the work.
 * Flushes have a thread of their own, so that they never wait behind a long merge. */
#include "compaction/picker.h"
#include "db/db.h"

/* How often the store looks for work that only time makes due. A tick with no write is a pause. */
#define TICK (500 * PT_MILLISECOND)

static petal_status request_rotation(petal_db *db, petal_error *error)
{
    pt_writer writer = {.rotate = true};
    return pt_db_commit(db, &writer, error);
}

/* Under `mutex`. */
static bool memtable_should_go(petal_db *db, bool writes_paused)
{
    const pt_view *view = pt_db_view(db);
    const pt_memtable *memtable = view->memtables[PT_ACTIVE];
    if (db->log_failed)
        return true;
    return writes_paused && !db->options.manual_compaction &&
           pt_pick_flush(memtable, view->version, pt_clock_read(&db->clock, pt_db_sequence(db)).now);
}

/* Waits for a change, or until `deadline` if that is not 0. */
static void wait_until(petal_db *db, uint64_t deadline)
{
    const uint64_t now = pt_stopwatch();
    if (deadline == 0)
        pt_condition_wait(&db->changed, &db->mutex);
    else if (deadline > now)
        pt_condition_wait_for(&db->changed, &db->mutex, deadline - now);
}

static bool may_start(const pt_worker *worker)
{
    return !worker->running && pt_stopwatch() >= worker->retry_at;
}

/* The threads ignore failures: the worker remembers them, and whoever comes to need the work is told. */
static void *flush_loop(void *argument)
{
    petal_db *db = argument;
    pt_mutex_lock(&db->mutex);
    while (!db->closing) {
        const bool due = db->flushed_rotations < db->rotations;
        if (due && may_start(&db->flush))
            pt_ignore(pt_db_run_flush(db, NULL));
        else
            wait_until(db, due && !db->flush.running ? db->flush.retry_at : 0);
    }
    pt_mutex_unlock(&db->mutex);
    return NULL;
}

/* `probes` holds the count of extra probes as of the last two ticks. */
static void tick(petal_db *db, uint64_t probes[2])
{
    const uint64_t sequence = pt_db_sequence(db);
    db->writes_paused = sequence == db->pause_sequence;
    db->pause_sequence = sequence;
    /* Only lookups from about the start of a pause on can pay for a merge. */
    if (!db->writes_paused)
        db->probes_paid = PT_MAX(db->probes_paid, probes[1]);
    probes[1] = probes[0];
    probes[0] = pt_readers_extra_probes(&db->readers);

    db->compaction_due = true;
    const bool rotate = db->flushed_rotations == db->rotations &&
                        pt_db_view(db)->version->level0_count < PT_LEVEL0_SLOW &&
                        memtable_should_go(db, db->writes_paused);
    pt_mutex_unlock(&db->mutex);
    if (rotate)
        pt_ignore(request_rotation(db, NULL));
    pt_db_delete_obsolete_files(db);
    pt_mutex_lock(&db->mutex);
}

static void *compaction_loop(void *argument)
{
    petal_db *db = argument;
    uint64_t probes[2] = {0, 0};
    uint64_t next_tick = pt_stopwatch() + TICK;
    pt_mutex_lock(&db->mutex);
    db->pause_sequence = pt_db_sequence(db);
    while (!db->closing) {
        if (pt_stopwatch() >= next_tick) {
            tick(db, probes);
            next_tick = pt_stopwatch() + TICK;
        } else if (db->compaction_due && db->compaction_waiters == 0 && may_start(&db->compaction)) {
            pt_ignore(pt_db_run_compaction(db, PT_COMPACT_AS_DUE, NULL));
        } else {
            wait_until(db, next_tick);
        }
    }
    pt_mutex_unlock(&db->mutex);
    return NULL;
}

petal_status pt_db_start_threads(petal_db *db, petal_error *error)
{
    TRY(pt_thread_start(&db->flush.thread, flush_loop, db, error));
    return pt_thread_start(&db->compaction.thread, compaction_loop, db, error);
}

void pt_db_stop_threads(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    db->closing = true;
    pt_condition_wake(&db->changed);
    pt_mutex_unlock(&db->mutex);
    pt_thread_join(&db->flush.thread);
    pt_thread_join(&db->compaction.thread);
}

/* Returns once the flushes so far are done, and have cleaned up after themselves. */
static petal_status settle_flushes(petal_db *db, petal_error *error)
{
    TRY(pt_db_finish_flushes(db, error));
    for (const uint64_t flushed = db->flushed_rotations; db->flush.running && db->rotations == flushed;)
        pt_condition_wait(&db->changed, &db->mutex);
    return PETAL_OK;
}

petal_status petal_flush(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    TRY(request_rotation(db, error));
    pt_mutex_lock(&db->mutex);
    const petal_status status = settle_flushes(db, error);
    pt_mutex_unlock(&db->mutex);
    return status;
}

petal_status petal_compact(petal_db *db, petal_error *error)
{
    TRY(petal_flush(db, error));
    pt_mutex_lock(&db->mutex);
    const petal_status status = pt_db_run_compaction(db, PT_COMPACT_EVERYTHING, error);
    pt_mutex_unlock(&db->mutex);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* Under `mutex`. PETAL_NOT_FOUND if there was nothing to do. */
static petal_status do_what_is_due(petal_db *db, petal_error *error)
{
    if (memtable_should_go(db, true)) {
        pt_mutex_unlock(&db->mutex);
        const petal_status status = request_rotation(db, error);
        pt_mutex_lock(&db->mutex);
        TRY(status);
    }
    TRY(settle_flushes(db, error));
    return pt_db_run_compaction(db, PT_COMPACT_AS_IF_PAUSED, error);
}

petal_status petal_wait_idle(petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (db->options.read_only)
        return PETAL_OK;
    petal_status status = PETAL_OK;
    pt_mutex_lock(&db->mutex);
    while (status == PETAL_OK)
        status = do_what_is_due(db, error);
    pt_mutex_unlock(&db->mutex);
    pt_db_delete_obsolete_files(db);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}
