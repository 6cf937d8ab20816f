/* Giving memory and disk space back. One rule covers old tables and WALs, the leavings of failed jobs and
 * those of a crash: list the folder, and delete what is ours and no longer needed.
 *
 * Invariant: a file is deleted only if no table in memory reads it, the last durable manifest does not need
 * it, and no reader, in any process, holds the folder's lock. Other readers hold descriptors instead. */
#include "db/commit/full_disk.h"
#include "db/directory/folder.h"

/* A lookup takes microseconds, so a short wait nearly always frees an old memtable now instead
 * of next time. */
#define WAITS_FOR_READERS 8
#define WAIT_NANOSECONDS (PT_MILLISECOND / 8)

/* True if some are still held. */
static bool free_retired_views(petal_db *db)
{
    pt_view *unread = NULL;
    pt_mutex_lock(&db->mutex);
    for (pt_view **link = &db->retired; *link;) {
        pt_view *view = *link;
        if (pt_readers_hold(&db->readers, view)) {
            link = &view->next_retired;
        } else {
            *link = view->next_retired;
            view->next_retired = unread;
            unread = view;
        }
    }
    const bool held = db->retired != NULL;
    pt_mutex_unlock(&db->mutex);

    while (unread) {
        pt_view *view = unread;
        unread = view->next_retired;
        pt_view_unref(view);
    }
    return held;
}

void pt_db_free_retired_views(petal_db *db)
{
    for (unsigned waits = 0; free_retired_views(db) && waits < WAITS_FOR_READERS; waits++)
        pt_thread_sleep(WAIT_NANOSECONDS);
}

static petal_status delete_unneeded_files(petal_db *db, pt_buffer *ids)
{
    /* 1. List first. A table joins the register before its file is made, so one that is listed here and is
     *    not in the register afterwards is dead, not unborn. */
    const uint64_t first_wal = db->first_wal;
    TRY(pt_list_files(&db->folder, db->table_set.store_id, ids, NULL));
    pt_table_set_exclude_live(&db->table_set, ids);
    /* 2. A failed commit says so before it lets go of its tables. */
    if (db->manifest_state != PT_MANIFEST_DURABLE)
        return PETAL_BUSY;
    TRY(pt_store_check_lock(&db->lock, NULL)); /* Otherwise the files may be another writer's. */
    /* 3. If no reader has the lock now, any that takes it will read a manifest that needs none of these. */
    TRY(pt_folder_lock(&db->folder, PT_LOCK_TRY_EXCLUSIVE, NULL));
    petal_status status = pt_folder_lock(&db->folder, PT_LOCK_RELEASE, NULL);

    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(ids, pt_file_id)[i];
        if (id.number < (id.kind == PT_FILE_TABLE ? db->table_set.next_number : first_wal) &&
            !pt_db_restore_reserve(db, id) && pt_store_delete_file(&db->folder, id, NULL) != PETAL_OK)
            status = PETAL_IO;
    }
    return status;
}

void pt_db_delete_obsolete_files(petal_db *db)
{
    pt_mutex_lock(&db->obsolete_files_mutex);
    pt_db_free_retired_views(db);
    if (atomic_exchange(&db->table_set.has_obsolete_files, false)) {
        pt_buffer ids = {0};
        if (delete_unneeded_files(db, &ids) != PETAL_OK)
            db->table_set.has_obsolete_files = true;
        pt_buffer_deinit(&ids);
    }
    pt_mutex_unlock(&db->obsolete_files_mutex);
}
