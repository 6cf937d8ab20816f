/* The public calls that do background work now, and wait for it. */
#include "db/commit/full_disk.h"
#include "db/options.h"

/* petal_compact_range takes turns with the required compactions. They get a limited turn, since busy writers
 * can always make another one due. Its own turn is two steps, because a step may only split a table, and a
 * required compaction could join the pieces again before any had gone down. */
#define REQUIRED_JOBS_PER_TURN 8
#define RANGE_STEPS_PER_TURN 2

/* Returns once the flushes so far are done, and have cleaned up after themselves. */
static petal_status settle_flushes(petal_db *db, petal_error *error)
{
    TRY(pt_db_finish_flushes(db, error));
    for (const uint64_t flushed = db->flushed_rotations; db->flush.running && db->rotations == flushed;)
        pt_condition_wait(&db->changed, &db->mutex);
    return PETAL_OK;
}

static petal_status flush(petal_db *db, const void *unused, petal_error *error)
{
    (void)unused;
    TRY(pt_db_request_rotation(db, PETAL_REASON_REQUESTED, error));
    pt_mutex_lock(&db->mutex);
    const petal_status status = settle_flushes(db, error);
    pt_mutex_unlock(&db->mutex);
    return status;
}

petal_status petal_flush(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return pt_db_work_as_caller(db, flush, NULL, error);
}

static petal_status compact_everything(petal_db *db, const void *unused, petal_error *error)
{
    TRY(flush(db, unused, error));
    pt_mutex_lock(&db->mutex);
    const petal_status status = pt_db_run_compaction(db, PT_COMPACT_EVERYTHING, NULL, error);
    pt_mutex_unlock(&db->mutex);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status petal_compact(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return pt_db_work_as_caller(db, compact_everything, NULL, error);
}

/* Under `mutex`. PETAL_NOT_FOUND if the work ran out first. */
static petal_status take_turn(petal_db *db, pt_compaction_goal goal, const pt_compaction_range *range,
                              unsigned jobs, petal_error *error)
{
    for (; jobs > 0; jobs--)
        TRY(pt_db_run_compaction(db, goal, range, error));
    return PETAL_OK;
}

static petal_status compact_bounds(petal_db *db, const void *bounds, petal_error *error)
{
    TRY(flush(db, NULL, error));
    pt_mutex_lock(&db->mutex);
    const pt_compaction_range range = {*(const pt_bounds *)bounds, pt_db_view(db)->version->sequence,
                                       db->table_set.next_number};
    petal_status status = PETAL_OK;
    while (status == PETAL_OK) {
        status = take_turn(db, PT_COMPACT_AS_REQUIRED, NULL, REQUIRED_JOBS_PER_TURN, error);
        if (status == PETAL_OK || status == PETAL_NOT_FOUND)
            status = take_turn(db, PT_COMPACT_RANGE, &range, RANGE_STEPS_PER_TURN, error);
    }
    pt_mutex_unlock(&db->mutex);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status petal_compact_range(petal_db *db, const petal_read_options *bounds, petal_error *error)
{
    petal_read_options checked;
    TRY(pt_db_check_writable(db, error));
    TRY(pt_read_options_read(db, bounds, &checked, error));
    pt_buffer storage = {0};
    pt_bounds keys;
    petal_status status = pt_read_options_bounds(&checked, &storage, &keys, error);
    if (status == PETAL_OK && pt_bounds_end_after(&keys, keys.lower))
        status = pt_db_work_as_caller(db, compact_bounds, &keys, error);
    pt_buffer_deinit(&storage);
    return status;
}

/* Under `mutex`. PETAL_NOT_FOUND if there was nothing to do. */
static petal_status do_what_is_due(petal_db *db, petal_error *error)
{
    if (db->wal_failed) {
        pt_mutex_unlock(&db->mutex);
        const petal_status status = pt_db_request_rotation(db, PETAL_REASON_WAL_FAILED, error);
        pt_mutex_lock(&db->mutex);
        TRY(status);
    }
    TRY(settle_flushes(db, error));
    return pt_db_run_compaction(db, PT_COMPACT_AS_IF_PAUSED, NULL, error);
}

static petal_status do_all_that_is_due(petal_db *db, const void *unused, petal_error *error)
{
    (void)unused;
    petal_status status = PETAL_OK;
    pt_mutex_lock(&db->mutex);
    while (status == PETAL_OK)
        status = do_what_is_due(db, error);
    pt_mutex_unlock(&db->mutex);
    pt_db_delete_obsolete_files(db);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status petal_wait_idle(petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    TRY(pt_events_check_outside(&db->events, error));
    return db->options.read_only ? PETAL_OK : pt_db_work_as_caller(db, do_all_that_is_due, NULL, error);
}
