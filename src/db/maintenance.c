/* The public calls that do background work now, and wait for it. */
#include "db/db.h"
#include "db/options.h"
#include "db/state/install.h"

#include <petal/inspect.h>

static petal_status flush(void *context, petal_error *error)
{
    petal_db *db = context;
    /* Waiting for an earlier flush under the commit lock would hold the other handles up. */
    if (db->shared) {
        TRY(pt_db_catch_up(db, error));
        TRY(pt_scheduler_await_flushes(db->scheduler, false, error));
    }
    TRY(pt_commit_rotate(db->commit, PETAL_REASON_REQUESTED, error));
    TRY(pt_scheduler_await_flushes(db->scheduler, true, error));
    /* If another handle made the flush, this one may have seen it before it was durable. */
    return db->shared ? pt_state_ensure_durable(&db->state, error) : PETAL_OK;
}

petal_status petal_flush(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return pt_commit_retry_with_room(db->commit, flush, db, error);
}

typedef struct compaction {
    petal_db *db;
    const pt_bounds *bounds; /* NULL for every table. */
} compaction;

static petal_status compact(void *context, petal_error *error)
{
    const compaction *self = context;
    TRY(flush(self->db, error));
    return pt_scheduler_compact(self->db->scheduler, self->bounds, error);
}

petal_status petal_compact(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return pt_commit_retry_with_room(db->commit, compact, &(compaction){db, NULL}, error);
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
        status = pt_commit_retry_with_room(db->commit, compact, &(compaction){db, &keys}, error);
    pt_buffer_deinit(&storage);
    return status;
}

static petal_status rewrite_tables(void *context, petal_error *error)
{
    petal_db *db = context;
    TRY(flush(db, error));
    return pt_scheduler_rewrite_tables(db->scheduler, error);
}

petal_status petal_rewrite_tables(petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return pt_commit_retry_with_room(db->commit, rewrite_tables, db, error);
}

static petal_status run_until_idle(void *scheduler, petal_error *error)
{
    return pt_scheduler_run_until_idle(scheduler, error);
}

petal_status petal_wait_idle(petal_db *db, petal_error *error)
{
    TRY(pt_db_begin_read(db, error));
    TRY(pt_events_check_outside(&db->events, error));
    return db->commit ? pt_commit_retry_with_room(db->commit, run_until_idle, db->scheduler, error)
                      : PETAL_OK;
}
