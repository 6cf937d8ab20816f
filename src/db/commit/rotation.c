/* Making room for a write: a fresh memtable when the old is full, and a pace that background
 * work can keep. */
#include "db/commit/full_disk.h"

/* At a pressure of one half, each byte costs this long. The cost grows without bound as pressure nears 1. */
#define NANOSECONDS_PER_BYTE 4.0
#define MOST_PRESSURE 0.98
#define SHORTEST_SLEEP PT_MILLISECOND
#define LONGEST_SLEEP (20 * PT_MILLISECOND)

#define FIRST_WAL_LIMIT (UINT64_C(128) << 10)

static void count_stall(petal_db *db, bool by_level0, uint64_t since)
{
    const uint64_t nanoseconds = pt_stopwatch() - since;
    pt_counter_bump(&db->leader.stalls, 1);
    pt_counter_bump(&db->leader.stall_nanoseconds, nanoseconds);
    pt_events_report_stall(&db->events, by_level0 ? PETAL_REASON_LEVEL0_FULL : PETAL_REASON_MEMTABLE_FULL,
                           nanoseconds);
}

static uint64_t level0_runs(const petal_db *db)
{
    return db->options.manual_compaction ? 0 : pt_counter_get(&db->level0_count);
}

/* How near writers are to being stopped, from 0 to 1: by a flush that lags, or by level 0. */
static double pressure(const petal_db *db)
{
    const pt_memtable *memtable = db->leader.memtable;
    const uint64_t level0 = level0_runs(db);
    const double by_level0 =
        level0 > PT_LEVEL0_SLOW ? (double)(level0 - PT_LEVEL0_SLOW) / (PT_LEVEL0_STOP - PT_LEVEL0_SLOW) : 0;
    if (!pt_counter_get(&db->flush_pending))
        return by_level0;
    const double by_flush = 2 * (double)pt_counter_get(&memtable->bytes) / (double)memtable->capacity - 1;
    return PT_MAX(by_flush, by_level0);
}

/* Many short sleeps, in place of one long stop. */
static void pace(petal_db *db, size_t batch_size)
{
    double level = pressure(db);
    if (level <= 0 || db->options.no_threads)
        return;
    level = PT_MIN(level, MOST_PRESSURE);
    db->leader.delay_owed += (uint64_t)((double)batch_size * NANOSECONDS_PER_BYTE * level / (1 - level));
    if (db->leader.delay_owed < SHORTEST_SLEEP)
        return;
    const bool by_level0 = level0_runs(db) > PT_LEVEL0_SLOW;
    const uint64_t start = pt_stopwatch();
    pt_thread_sleep(PT_MIN(db->leader.delay_owed, LONGEST_SLEEP));
    db->leader.delay_owed = 0;
    count_stall(db, by_level0, start);
}

/* Its writes are not yet in a table, so a later .sync write must still be able to sync it. */
static void set_wal_aside(petal_db *db)
{
    pt_mutex_lock(&db->old_wal_mutex);
    pt_wal_writer_close(&db->old_wal);
    db->old_wal = db->leader.wal;
    pt_mutex_unlock(&db->old_wal_mutex);
    db->leader.wal = (pt_wal_writer){0};
}

petal_status pt_db_await_flushes(petal_db *db, petal_error *error)
{
    pt_mutex_lock(&db->mutex);
    const petal_status status = pt_db_finish_flushes(db, error);
    pt_mutex_unlock(&db->mutex);
    return status;
}

static petal_status rotate(petal_db *db, petal_event_reason reason, petal_error *error)
{
    TRY(pt_db_await_flushes(db, error));
    pt_memtable *next = pt_memtable_new(db->settings.memtable_size);
    pt_view *view = next ? pt_view_new() : NULL;
    if (view) {
        pt_memtable_follow(next, db->leader.memtable);
        set_wal_aside(db);
        pt_mutex_lock(&db->mutex);
        db->rotations++;
        db->flush_reason = reason;
        db->flush_sequence = pt_db_sequence(db);
        db->flush_first_wal = db->table_set.next_number; /* The next WAL is made by the next write. */
        pt_db_publish(db, view, next, db->leader.memtable, pt_db_view(db)->version);
        pt_mutex_unlock(&db->mutex);
        db->leader.memtable = next;
    }
    pt_memtable_unref(next);
    return view ? PETAL_OK : pt_error_no_memory(error);
}

static petal_status flush_all(petal_db *db, const void *reason, petal_error *error)
{
    pt_mutex_lock(&db->mutex);
    const petal_status status = pt_db_flush_all(db, *(const petal_event_reason *)reason, error);
    pt_mutex_unlock(&db->mutex);
    return status;
}

/* What a failed WAL holds is unknown, so nothing may be appended until a durable manifest has put it behind
 * us. After a failed ingest it is the manifest that is unknown, and with it the next write's sequence. */
petal_status pt_db_retire_wals(petal_db *db, petal_event_reason reason, petal_error *error)
{
    TRY(pt_db_work_as_leader(db, flush_all, &reason, error));
    db->leader.synced_sequence = pt_db_sequence(db);
    db->leader.wals_are_sealed = false;
    db->wal_failed = db->wals_in_doubt = false;
    pt_db_keep_reserve(db);
    return PETAL_OK;
}

petal_status pt_db_rotate_if_used(petal_db *db, petal_event_reason reason, petal_error *error)
{
    if (db->wal_failed)
        TRY(pt_db_retire_wals(db, PETAL_REASON_WAL_FAILED, error));
    if (pt_memtable_is_empty(db->leader.memtable))
        return PETAL_OK;
    TRY(pt_db_shrink_level0(db, PT_LEVEL0_STOP, error));
    return rotate(db, reason, error);
}

petal_status pt_db_request_rotation(petal_db *db, petal_event_reason reason, petal_error *error)
{
    pt_writer writer = {.rotate = true, .rotate_reason = reason};
    return pt_db_commit(db, &writer, error);
}

petal_status pt_db_work_without_threads(petal_db *db, petal_error *error)
{
    pt_mutex_lock(&db->mutex);
    petal_status status = pt_db_finish_flushes(db, error);
    while (status == PETAL_OK)
        status = pt_db_run_compaction(db, PT_COMPACT_AS_DUE, NULL, error);
    pt_mutex_unlock(&db->mutex);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status replace_full_memtable(petal_db *db, const void *unused, petal_error *error)
{
    (void)unused;
    const bool by_level0 = level0_runs(db) >= PT_LEVEL0_STOP;
    const bool must_wait = by_level0 || pt_counter_get(&db->flush_pending);
    const uint64_t start = pt_stopwatch();
    const petal_status status = pt_db_rotate_if_used(db, PETAL_REASON_MEMTABLE_FULL, error);
    if (must_wait)
        count_stall(db, by_level0, start);
    TRY(status);
    return db->options.no_threads ? pt_db_work_without_threads(db, error) : PETAL_OK;
}

/* The reserve grows with the store, so it is looked at with each new WAL, and each time that doubles. */
static petal_status prepare_wal(petal_db *db, petal_error *error)
{
    const uint64_t limit = PT_MAX(2 * db->leader.wal.size, FIRST_WAL_LIMIT);
    if (!pt_wal_writer_is_open(&db->leader.wal)) {
        db->leader.wal_name_unsynced = true;
        const pt_file_id id = {PT_FILE_WAL, db->table_set.store_id, pt_next_file_number(&db->table_set)};
        TRY(pt_wal_writer_open(&db->leader.wal, &db->folder, id, error));
        db->leader.newest_wal = id.number;
        if (db->options.mapped)
            pt_wal_writer_map(&db->leader.wal);
    }
    pt_db_keep_reserve(db);
    db->leader.wal.limit = limit;
    return PETAL_OK;
}

petal_status pt_db_make_room_for_write(petal_db *db, size_t batch_size, uint64_t count, petal_error *error)
{
    pt_db_wake(db);
    if (count == 0)
        return PETAL_OK;
    pace(db, batch_size);
    if (pt_memtable_is_full(db->leader.memtable, batch_size, count))
        TRY(pt_db_work_as_leader(db, replace_full_memtable, NULL, error));
    TRY(pt_memtable_reserve(db->leader.memtable, batch_size, count, error));
    return db->leader.wal.size < db->leader.wal.limit ? PETAL_OK : prepare_wal(db, error);
}
