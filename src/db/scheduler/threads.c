/* The store's two threads. Flushes have one of their own, so that they never wait behind a long compaction.
 *
 * Some work falls due with time alone, such as what waits for a pause in writes. So the compaction thread
 * ticks, but only while something is going on. An idle store sleeps until it is used, or until something in
 * it expires. */
#include "db/commit/full_disk.h"

#define TICK (500 * PT_MILLISECOND) /* A tick with no write is a pause. */
#define MOST_TICKS_PER_TRY 16
#define LONGEST_EXPIRY_WAIT 60000 /* Milliseconds. The system's clock may be set meanwhile. */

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
            pt_ignore(pt_db_run_flush(db, false, NULL));
        else
            wait_until(db, due && !db->flush.running ? db->flush.retry_at : 0);
    }
    pt_mutex_unlock(&db->mutex);
    return NULL;
}

/* The compaction thread's own state. */
typedef struct ticker {
    uint64_t last_tick;
    uint64_t time, waste; /* The time of day and pt_readers_waste, as of then. */
    unsigned stuck_ticks; /* For how many the store has been stuck, with no write. */
} ticker;

static bool lacks_space(const petal_db *db)
{
    return db->flush.failure.status == PETAL_NO_SPACE ||
           (db->compaction.failure.status == PETAL_NO_SPACE && !db->options.manual_compaction);
}

/* Files or memory that cannot be given back yet, and that nobody will tell us about when they can. */
static bool has_leftovers(const petal_db *db)
{
    return db->wal_failed || lacks_space(db) || db->retired || db->table_set.has_obsolete_files ||
           pt_counter_get(&db->table_set.table_count) > pt_version_file_count(pt_db_view(db)->version);
}

static bool has_news(const petal_db *db, const ticker *self)
{
    return db->has_news || !db->writes_paused || db->pause_sequence != pt_db_sequence(db) ||
           pt_readers_waste(&db->readers) != self->waste;
}

static uint64_t earlier_expiry(uint64_t earliest, uint64_t expiry, uint64_t after)
{
    return expiry > after && (earliest == 0 || expiry < earliest) ? expiry : earliest;
}

/* The first time after `after` at which enough will have expired to be worth a look, or 0 for never. A
 * replica's time moves only with its writes, which wake the thread anyway. */
static uint64_t next_expiry(const petal_db *db, uint64_t after)
{
    const pt_view *view = pt_db_view(db);
    uint64_t earliest = earlier_expiry(0, pt_counter_get(&view->memtables[PT_ACTIVE]->last_expiry), after);
    for (size_t i = 0; i < view->version->table_count; i++)
        earliest =
            earlier_expiry(earliest, pt_properties_expiry_due(&view->version->tables[i]->properties), after);
    return db->options.manual_compaction || db->options.replica ? 0 : earliest;
}

/* By the stopwatch, or 0 for never. */
static uint64_t next_tick(petal_db *db, const ticker *self)
{
    db->ticks_stopped = !has_news(db, self) && !has_leftovers(db);
    if (!db->ticks_stopped)
        return self->last_tick + TICK;
    const uint64_t expiry = next_expiry(db, self->time);
    return expiry ? self->last_tick +
                        PT_MAX(PT_MIN(expiry - self->time, LONGEST_EXPIRY_WAIT) * PT_MILLISECOND, TICK)
                  : 0;
}

static bool has_writers(petal_db *db)
{
    pt_mutex_lock(&db->queue.mutex);
    const bool any = db->queue.first != NULL;
    pt_mutex_unlock(&db->queue.mutex);
    return any;
}

static void tick(petal_db *db, ticker *self)
{
    const uint64_t sequence = pt_db_sequence(db);
    const uint64_t expiry = next_expiry(db, self->time);
    const uint64_t time = pt_clock_read(&db->clock, sequence).now;
    db->compaction_due = db->compaction_due || has_news(db, self) || (expiry && expiry <= time);
    db->writes_paused = sequence == db->pause_sequence;
    db->pause_sequence = sequence;
    db->has_news = false;
    const bool is_stuck = db->wal_failed || lacks_space(db);
    const unsigned ticks = is_stuck && db->writes_paused ? self->stuck_ticks + 1 : 0;
    *self = (ticker){pt_stopwatch(), time, pt_readers_waste(&db->readers), ticks};

    /* Each try may write until the disk is full again, so they become rarer. */
    const bool tries = is_stuck && (ticks % MOST_TICKS_PER_TRY == 0 || (ticks & (ticks - 1)) == 0);
    pt_mutex_unlock(&db->mutex);
    if (has_writers(db))
        db->has_news = true; /* A slow write told us when it began, and will not again. */
    if (tries && db->wal_failed)
        pt_ignore(pt_db_request_rotation(db, PETAL_REASON_WAL_FAILED, NULL));
    else if (tries)
        (void)pt_db_request_reclaim(db);
    pt_db_delete_obsolete_files(db);
    pt_mutex_lock(&db->mutex);
}

static void *compaction_loop(void *argument)
{
    petal_db *db = argument;
    ticker self = {.last_tick = pt_stopwatch()};
    pt_mutex_lock(&db->mutex);
    db->pause_sequence = pt_db_sequence(db);
    while (!db->closing) {
        const uint64_t tick_at = next_tick(db, &self);
        const bool due = db->compaction_due && db->compaction_waiters == 0 && !db->compaction.running;
        if (tick_at && pt_stopwatch() >= tick_at)
            tick(db, &self);
        else if (due && may_start(&db->compaction))
            pt_ignore(pt_db_run_compaction(db, PT_COMPACT_AS_DUE, NULL, NULL));
        else
            wait_until(db, due && (tick_at == 0 || db->compaction.retry_at < tick_at)
                               ? db->compaction.retry_at
                               : tick_at);
    }
    pt_mutex_unlock(&db->mutex);
    return NULL;
}

void pt_db_wake_locked(petal_db *db)
{
    db->has_news = true;
    if (db->ticks_stopped)
        pt_condition_wake(&db->changed);
}

void pt_db_wake(petal_db *db)
{
    if (atomic_load_explicit(&db->has_news, memory_order_relaxed))
        return;
    pt_mutex_lock(&db->mutex);
    pt_db_wake_locked(db);
    pt_mutex_unlock(&db->mutex);
}

petal_status pt_db_start_threads(petal_db *db, petal_error *error)
{
    TRY(pt_thread_start(&db->flush.thread, flush_loop, db, error));
    return pt_thread_start(&db->compaction.thread, compaction_loop, db, error);
}

void pt_db_stop_threads(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    db->closing = db->cancel_compaction = true;
    pt_condition_wake(&db->changed);
    pt_mutex_unlock(&db->mutex);
    pt_thread_join(&db->flush.thread);
    pt_thread_join(&db->compaction.thread);
}
