/* petal_close. open.h says what it leaves. */
#include "compaction/levels.h"
#include "db/db.h"
#include "db/open.h"
#include "db/state/obsolete_files.h"

#include <inttypes.h>

static petal_status flush_last_writes(petal_db *db, petal_error *error)
{
    petal_error failure;
    const petal_status status = pt_commit_retire_wals(db->commit, PETAL_REASON_CLOSE, &failure);
    /* On a full disk the writes are as durable in the WALs. */
    if (status == PETAL_OK || (status == PETAL_NO_SPACE && pt_commit_seal_wals(db->commit, NULL) == PETAL_OK))
        return PETAL_OK;
    return pt_error_copy(error, &failure);
}

/* A sync needs no lock, so a process that has stopped does not make this fail. */
static petal_status sync_for_others(pt_state *state, petal_error *error)
{
    TRY(pt_state_sync_all_wals(state, error));
    return pt_store_check_lock(&state->locks, error);
}

static petal_status leave_others(petal_db *db, petal_error *error)
{
    pt_state *state = &db->state;
    pt_sharing *sharing = state->sharing;
    petal_error failure = {0};
    /* Beforehand, where they hold nobody up. */
    pt_state_delete_obsolete_files(state);
    const bool is_synced = !pt_sharing_is_alone(sharing) && sync_for_others(state, NULL) == PETAL_OK;
    petal_status status = pt_sharing_lock(sharing, PT_COMMIT_LOCK, 0, &failure);
    const bool has_lock = status == PETAL_OK;
    if (has_lock && pt_sharing_is_alone(sharing))
        status = flush_last_writes(db, &failure);
    else if (state->common->wal_health != PT_WAL_IN_DOUBT)
        status = is_synced ? PETAL_OK : sync_for_others(state, &failure);
    else if (has_lock)
        status = pt_commit_retire_wals(db->commit, PETAL_REASON_WAL_FAILED, &failure);
    pt_sharing_leave(sharing, &state->locks);
    if (has_lock)
        pt_sharing_unlock(sharing, PT_COMMIT_LOCK);
    if (status == PETAL_BUSY) /* That would say that the handle is still open. */
        status = failure.status = PETAL_IO;
    return pt_error_report(error, status, &failure);
}

static petal_status bound_level0(petal_db *db, petal_error *error)
{
    const pt_settings settings = pt_state_settings(&db->state);
    pt_view *view = pt_state_ref_view(&db->state);
    const size_t limit = pt_level0_limit_at_close(view->version, &settings);
    pt_view_unref(view);
    return pt_scheduler_shrink_level0(db->scheduler, limit, error);
}

static petal_status finish_writing(petal_db *db, petal_error *error)
{
    petal_error merge_failure;
    const petal_status merged =
        !db->shared || pt_sharing_is_alone(db->state.sharing) ? bound_level0(db, &merge_failure) : PETAL_OK;
    pt_scheduler_stop(db->scheduler);
    TRY((db->shared ? leave_others : flush_last_writes)(db, error));
    return merged == PETAL_OK || merged == PETAL_NO_SPACE || merged == PETAL_BUSY
               ? PETAL_OK
               : pt_error_copy(error, &merge_failure);
}

petal_status petal_close(petal_db *db, petal_error *error)
{
    if (!db)
        return PETAL_OK;
    /* A child's copy of the memory may be in any state, so that is left as it is. */
    if (pt_fork_guard_in_child(&db->fork_guard)) {
        pt_descriptors_close_in_child(&db->state.descriptors, db->state.folder.vfs);
        return PETAL_OK;
    }
    TRY(pt_events_check_outside(&db->events, error));
    const uint64_t snapshots = atomic_load(&db->snapshots);
    const uint64_t iterators = atomic_load(&db->iterators);
    if (iterators || snapshots)
        return pt_error_set(error, PETAL_BUSY,
                            "%s cannot be closed until its iterators (%" PRIu64 ") and snapshots (%" PRIu64
                            ", with those of transactions) are freed",
                            db->state.folder.path, iterators, snapshots);
    if (atomic_load(&db->open_ingests))
        return pt_error_set(error, PETAL_BUSY, "%s cannot be closed until its ingests are freed",
                            db->state.folder.path);

    const petal_status status = db->state.options.read_only ? PETAL_OK : finish_writing(db, error);
    pt_db_free(db);
    return status;
}
