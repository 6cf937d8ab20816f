/* Closing a store, which leaves a manifest and tables and no log; and destroying one. */
#include "base/alloc.h"
#include "compaction/picker.h"
#include "db/db.h"
#include "db/directory.h"
#include "db/follower.h"

#include <inttypes.h>

void pt_db_free(petal_db *db)
{
    pt_db_stop_threads(db);
    pt_log_writer_close(&db->leader.log);
    pt_log_writer_close(&db->old_log);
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

    pt_condition_deinit(&db->queue.turn);
    pt_condition_deinit(&db->changed);
    pt_clock_deinit(&db->clock);
    pt_mutex *const mutexes[] = {&db->queue.mutex, &db->old_log_mutex, &db->mutex, &db->install_mutex,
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
    pt_mutex_lock(&db->mutex);
    const petal_status merged = pt_db_shrink_level0(db, 2 * PT_LEVEL0_COMPACT, error);
    pt_mutex_unlock(&db->mutex);
    pt_db_stop_threads(db);

    TRY(pt_db_rotate(db, error));
    pt_mutex_lock(&db->mutex);
    db->flush_is_last = true;
    const petal_status flushed = pt_db_finish_flushes(db, error);
    pt_mutex_unlock(&db->mutex);
    return flushed != PETAL_OK ? flushed : merged;
}

petal_status petal_close(petal_db *db, petal_error *error)
{
    if (!db)
        return PETAL_OK;
    TRY(pt_db_check(db, error));
    pt_mutex_lock(&db->mutex);
    const size_t snapshots = db->snapshot_count;
    pt_mutex_unlock(&db->mutex);
    const uint64_t iterators = atomic_load(&db->iterators);
    if (iterators || snapshots)
        return pt_error_set(error, PETAL_BUSY,
                            "%s cannot be closed until its iterators (%" PRIu64
                            ") and snapshots (%zu) are freed",
                            db->folder.path, iterators, snapshots);

    const petal_status status = db->options.read_only ? PETAL_OK : finish_writing(db, error);
    pt_db_free(db);
    return status;
}

/* The file header is enough to tell the store's files by, so a store with a damaged manifest can
 * be destroyed too. */
static petal_status read_store_id(const pt_folder *folder, uint64_t *store_id, petal_error *error)
{
    pt_file_id id = {0};
    petal_status status = pt_file_header_read(folder, PT_MANIFEST_NAME, &id, error);
    if (status == PETAL_NOT_FOUND) {
        pt_manifest manifest;
        status = pt_store_read_manifest(folder, &manifest, error); /* For its message. */
        id.store_id = manifest.state.store_id;
        pt_manifest_deinit(&manifest);
    }
    *store_id = id.store_id;
    return status;
}

static petal_status delete_files(const pt_folder *folder, pt_file *lock, pt_buffer *ids, petal_error *error)
{
    uint64_t store_id = 0;
    TRY(read_store_id(folder, &store_id, error));
    TRY(pt_store_lock(folder, lock, error));
    TRY(pt_folder_lock(folder, PT_LOCK_TRY_ALONE, error));
    TRY(pt_list_files(folder, store_id, ids, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++)
        TRY(pt_store_delete_file(folder, PT_ARRAY(ids, pt_file_id)[i], error));
    TRY(pt_folder_remove(folder, PT_NEW_MANIFEST_NAME, error));
    /* The manifest goes last, so that a destroy that was interrupted can be run again. */
    TRY(pt_folder_sync(folder, error));
    TRY(pt_folder_remove(folder, PT_MANIFEST_NAME, error));
    return pt_folder_remove(folder, PT_LOCK_NAME, error);
}

petal_status pt_db_destroy(const pt_vfs *vfs, const char *path, petal_error *error)
{
    pt_folder folder;
    TRY(pt_store_open_folder(&folder, vfs, path, false, error));
    pt_file lock = {0};
    pt_buffer ids = {0};
    const petal_status status = delete_files(&folder, &lock, &ids, error);
    pt_buffer_deinit(&ids);
    pt_store_unlock(&lock);
    pt_ignore(pt_folder_lock(&folder, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    pt_folder_close(&folder);
    if (status == PETAL_OK)
        vfs->remove_folder(vfs, PT_CURRENT_FOLDER, path); /* Fails, rightly, if anything else is there. */
    return status;
}

petal_status petal_destroy(const char *path, petal_error *error)
{
    return pt_db_destroy(pt_vfs_posix(), path, error);
}
