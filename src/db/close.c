/* Closing a store, which leaves a manifest and tables, and unless the disk is full no WAL. */
#include "base/alloc.h"
#include "db/commit/full_disk.h"
#include "db/db.h"
#include "db/directory/folder.h"
#include "db/follower/follower.h"

#include <inttypes.h>

void pt_db_free(petal_db *db)
{
    pt_db_stop_threads(db);
    pt_wal_writer_close(&db->leader.wal);
    pt_wal_writer_close(&db->old_wal);
    pt_file_close(&db->leader.synced_file);
    pt_buffer_deinit(&db->leader.group);
    while (db->retired) {
        pt_view *view = db->retired;
        db->retired = view->next_retired;
        pt_view_unref(view);
    }
    pt_view_unref(pt_db_view(db));
    pt_follower_close(db);
    pt_table_set_deinit(&db->table_set);

    pt_store_unlock(&db->lock);
    pt_folder_close(&db->folder);
    pt_descriptors_deinit(&db->descriptors);

    pt_condition_deinit(&db->queue.turn);
    pt_condition_deinit(&db->changed);
    pt_commit_turns_deinit(&db->commit_turns);
    pt_clock_deinit(&db->clock);
    pt_mutex *const mutexes[] = {&db->queue.mutex, &db->old_wal_mutex, &db->mutex, &db->install_mutex,
                                 &db->obsolete_files_mutex};
    for (size_t i = 0; i < sizeof mutexes / sizeof *mutexes; i++)
        pt_mutex_deinit(mutexes[i]);
    pt_fork_guard_deinit(&db->fork_guard);
    pt_free(db);
}

static petal_status finish_writing(petal_db *db, petal_error *error)
{
    /* A running merge is given up. But processes that each open, write and close would then never get one
     * done, so here level 0 is kept within bounds. */
    petal_error merge_failure;
    const petal_status merged = pt_db_shrink_level0(db, 2 * PT_LEVEL0_COMPACT, &merge_failure);
    pt_db_stop_threads(db);

    /* On a full disk the writes are as durable in the WALs. */
    petal_error flush_failure;
    const petal_status flushed = pt_db_retire_wals(db, PETAL_REASON_CLOSE, &flush_failure);
    if (flushed != PETAL_OK && (flushed != PETAL_NO_SPACE || pt_db_seal_wals(db, NULL) != PETAL_OK))
        return pt_error_copy(error, &flush_failure);
    return merged == PETAL_OK || merged == PETAL_NO_SPACE ? PETAL_OK : pt_error_copy(error, &merge_failure);
}

petal_status petal_close(petal_db *db, petal_error *error)
{
    if (!db)
        return PETAL_OK;
    /* A child's copy of the memory may be in any state, so that is left as it is. */
    if (pt_fork_guard_in_child(&db->fork_guard)) {
        pt_descriptors_close_in_child(&db->descriptors, db->clock.vfs);
        return PETAL_OK;
    }
    TRY(pt_events_check_outside(&db->events, error));
    pt_mutex_lock(&db->mutex);
    const size_t snapshots = db->snapshot_count;
    pt_mutex_unlock(&db->mutex);
    const uint64_t iterators = atomic_load(&db->iterators);
    if (iterators || snapshots)
        return pt_error_set(error, PETAL_BUSY,
                            "%s cannot be closed until its iterators (%" PRIu64
                            ") and snapshots (%zu, with those of transactions) are freed",
                            db->folder.path, iterators, snapshots);
    if (atomic_load(&db->open_ingests))
        return pt_error_set(error, PETAL_BUSY, "%s cannot be closed until its ingests are freed",
                            db->folder.path);

    const petal_status status = db->options.read_only ? PETAL_OK : finish_writing(db, error);
    pt_db_free(db);
    return status;
}
