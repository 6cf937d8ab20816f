/* Reclaiming space when there is none to work in. It runs in the leader's place, so no write comes meanwhile.
 */
#include "db/commit/full_disk.h"

#include "db/directory/file_numbers.h"

/* One turn ends once it has freed this many memtables' worth, which is room for both flushes. */
#define MEMTABLES_PER_TURN 2

/* ---- The WALs ---- */

static petal_status cut_wal(petal_db *db, pt_file_id id, uint64_t size, petal_error *error)
{
    const bool is_near = pt_file_number_is_near(id.number, db->table_set.next_number);
    const petal_status proof = pt_file_prove_ours(&db->folder, id, is_near, error);
    if (proof != PETAL_OK)
        return proof == PETAL_NOT_FOUND ? PETAL_OK : proof;
    pt_file file;
    TRY(pt_file_open(&file, &db->folder, pt_file_name(id).text, PT_OPEN_UPDATE, error));
    const petal_status status = pt_file_truncate(&file, size, error);
    pt_file_close(&file);
    return status;
}

/* What follows the last write is torn, or was dropped by recovery. The reserve's WAL keeps its space. */
static petal_status cut_wals(petal_db *db, pt_buffer *wals, petal_error *error)
{
    const pt_wal_writer *last = &db->leader.wal;
    TRY(pt_wal_find_all(&db->folder, wals, error));
    for (size_t i = 0; last->id.number && i < PT_ARRAY_COUNT(wals, pt_wal_file); i++) {
        const pt_wal_file wal = PT_ARRAY(wals, const pt_wal_file)[i];
        const uint64_t end = wal.number == last->id.number ? last->size : 0;
        if (wal.number >= last->id.number && wal.number != db->reserve_wal && wal.size > end)
            TRY(cut_wal(db, (pt_file_id){PT_FILE_WAL, db->table_set.store_id, wal.number}, end, error));
    }
    return PETAL_OK;
}

static petal_status seal_failed_wals(petal_db *db, petal_error *error)
{
    pt_wal_writer_close(&db->leader.wal);
    pt_buffer wals = {0};
    petal_status status = cut_wals(db, &wals, error);
    pt_buffer_deinit(&wals);
    TRY(status);
    status = pt_wal_sync_all(&db->folder, db->first_wal, error);
    db->wals_in_doubt = status != PETAL_OK && status != PETAL_NO_MEMORY;
    db->leader.wals_are_sealed = status == PETAL_OK;
    return status;
}

petal_status pt_db_seal_wals(petal_db *db, petal_error *error)
{
    if (db->wals_in_doubt)
        return pt_error_set(error, PETAL_NO_SPACE, "the disk of %s is full, and its WAL could not be synced",
                            db->folder.path);
    /* Through the descriptors that wrote them, which are sure to hear of a failure. */
    TRY(pt_db_sync_wals(db, error));
    if (db->wal_failed && !db->leader.wals_are_sealed)
        TRY(seal_failed_wals(db, error));
    db->leader.synced_sequence = pt_db_sequence(db);
    pt_mutex_lock(&db->install_mutex);
    db->wals_reach = pt_db_sequence(db);
    pt_mutex_unlock(&db->install_mutex);
    return PETAL_OK;
}

/* ---- Reclaiming ---- */

bool pt_db_reclaim_tables(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    const uint64_t before = pt_version_bytes(pt_db_view(db)->version);
    bool any = false;
    for (db->leader.reclaim_tried = 0;
         db->leader.reclaim_tried != UINT64_MAX &&
         pt_version_bytes(pt_db_view(db)->version) + MEMTABLES_PER_TURN * db->settings.memtable_size >
             before;) {
        const uint64_t tried = db->leader.reclaim_tried;
        if (pt_db_run_compaction(db, PT_COMPACT_TO_RECLAIM, NULL, NULL) == PETAL_OK) {
            any = true;
            db->leader.reclaim_tried = tried;
        } else if (db->leader.reclaim_tried == tried) {
            break;
        }
    }
    pt_mutex_unlock(&db->mutex);
    return any;
}

/* Under `mutex`. */
static bool reclaim_flush(petal_db *db)
{
    while (db->flush.running)
        pt_condition_wait(&db->changed, &db->mutex);
    return db->flushed_rotations < db->rotations && pt_db_run_flush(db, true, NULL) == PETAL_OK;
}

/* A crash may have left obsolete files. Syncing the folder makes their manifest durable, and takes no room.
 */
static bool reclaim_inherited_files(petal_db *db)
{
    pt_mutex_lock(&db->install_mutex);
    const bool settled =
        db->manifest_state == PT_MANIFEST_INHERITED && pt_folder_sync(&db->folder, NULL) == PETAL_OK;
    if (settled) {
        db->manifest_state = PT_MANIFEST_DURABLE;
        db->table_set.has_obsolete_files = true;
    }
    pt_mutex_unlock(&db->install_mutex);
    pt_db_delete_obsolete_files(db);
    return settled;
}

/* True if it may have made room. Each step can say so only a limited number of times. */
static bool reclaim(petal_db *db)
{
    bool any = reclaim_inherited_files(db);
    const bool may_be_torn = db->wal_failed && !db->leader.wals_are_sealed;
    if (pt_db_seal_wals(db, NULL) != PETAL_OK)
        return any;
    any = pt_db_reclaim_tables(db) || any;
    pt_mutex_lock(&db->mutex);
    any = reclaim_flush(db) || any;
    pt_mutex_unlock(&db->mutex);
    return any || may_be_torn;
}

static petal_status lead(petal_db *db, void *reclaimed, petal_error *error)
{
    (void)error;
    *(bool *)reclaimed = reclaim(db);
    return PETAL_OK;
}

bool pt_db_request_reclaim(petal_db *db)
{
    bool reclaimed = false;
    pt_ignore(
        pt_db_commit(db, &(pt_writer){.alone = lead, .context = &reclaimed}, NULL)); /* It cannot fail. */
    return reclaimed;
}

static petal_status work_with(bool (*make_room)(petal_db *db), petal_db *db, pt_work *work,
                              const void *context, petal_error *error)
{
    petal_error own = {0};
    petal_status status = work(db, context, &own);
    while (status == PETAL_NO_SPACE && make_room(db))
        status = work(db, context, &own);
    return pt_error_report(error, status, &own);
}

petal_status pt_db_work_as_leader(petal_db *db, pt_work *work, const void *context, petal_error *error)
{
    return work_with(reclaim, db, work, context, error);
}

petal_status pt_db_work_as_caller(petal_db *db, pt_work *work, const void *context, petal_error *error)
{
    return work_with(pt_db_request_reclaim, db, work, context, error);
}
