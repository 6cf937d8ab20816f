/* The file RESERVE only holds space. On a full disk it is renamed to be the next WAL, and is written in
 * place, by this handle and by later ones. Once a flush has retired it, it gets its name back. So its space
 * is never let go, which another program could take. */
#include "db/commit/full_disk.h"
#include "entry/batch.h"
#include "os/small_file.h"

#define SHARE_OF_STORE 32
#define SHARE_FOR_RANGES 8
#define LEAST_SIZE (UINT64_C(4) << 10) /* Less, if the memtable is tiny. */
#define MOST_SIZE (UINT64_C(512) << 10)

static uint64_t wanted_size(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    const uint64_t bytes = 2 * db->leader.wal.size + pt_version_bytes(pt_db_view(db)->version);
    pt_mutex_unlock(&db->mutex);
    uint64_t size = PT_MIN(LEAST_SIZE, db->settings.memtable_size / 4);
    while (2 * size <= PT_MIN(bytes / SHARE_OF_STORE, MOST_SIZE))
        size *= 2;
    return size;
}

/* A failure is left for the write that meets it, if any does. */
void pt_db_keep_reserve(petal_db *db)
{
    pt_ignore(pt_folder_keep_room(&db->folder, PT_RESERVE_NAME, wanted_size(db), NULL));
}

static petal_status take_reserve(petal_db *db, const char *name, petal_error *error)
{
    uint64_t size = 0;
    TRY(pt_folder_find_room(&db->folder, PT_RESERVE_NAME, &size, error));
    /* Zeros first, or the WAL would begin with the file header of an earlier one. */
    pt_file file;
    TRY(pt_file_open(&file, &db->folder, PT_RESERVE_NAME, PT_OPEN_UPDATE, error));
    petal_status status = pt_file_write_zeros(&file, 0, size, error);
    if (status == PETAL_OK)
        status = pt_file_finish(&file, error);
    pt_file_close(&file);
    return status == PETAL_OK ? pt_folder_rename(&db->folder, PT_RESERVE_NAME, name, error) : status;
}

/* The WAL's size, once it has been made of the reserve unless it was already. */
static petal_status find_wal(petal_db *db, pt_file_id id, uint64_t *size, petal_error *error)
{
    const pt_name name = pt_file_name(id);
    petal_status status = pt_folder_file_size(&db->folder, name.text, size, error);
    if (status == PETAL_NOT_FOUND) {
        pt_mutex_lock(&db->obsolete_files_mutex);
        status = take_reserve(db, name.text, error);
        pt_mutex_unlock(&db->obsolete_files_mutex);
    }
    return status == PETAL_OK ? pt_folder_find_room(&db->folder, name.text, size, error) : status;
}

static petal_status open_wal(petal_db *db, petal_error *error)
{
    /* 1. The WALs so far must be whole on the device before one follows them that is. */
    db->wal_failed = true;
    TRY(pt_db_seal_wals(db, error));
    /* 2. The manifest names the WAL, and this open's lineage. A crash here leaves a name with no file. */
    pt_mutex_lock(&db->install_mutex);
    if (db->reserve_wal == 0 || db->reserve_wal < db->first_wal)
        db->reserve_wal = pt_next_file_number(&db->table_set);
    db->features |= PT_FEATURE_ZERO_TAILS;
    pt_mutex_unlock(&db->install_mutex);
    TRY(pt_db_install(db, &(pt_edit){0}, 0, error));
    /* 3. A crash here leaves a WAL of zeros, or of the records that it had. */
    const pt_file_id id = {PT_FILE_WAL, db->table_set.store_id, db->reserve_wal};
    pt_wal_writer *wal = &db->leader.wal;
    uint64_t capacity = 0;
    TRY(find_wal(db, id, &capacity, error));
    db->leader.wal_name_unsynced = true;
    db->leader.newest_wal = id.number;
    pt_wal_writer_close(wal);
    return pt_wal_writer_open_in_place(wal, &db->folder, id, wal->id.number == id.number ? wal->size : 0,
                                       capacity, error);
}

/* A manifest that is in doubt may have retired the WAL. */
static bool is_open(const petal_db *db)
{
    return db->leader.wal.capacity && db->leader.wals_are_sealed && db->manifest_state == PT_MANIFEST_DURABLE;
}

/* Scattered deletes may fill the WAL and free no table, so they leave room for a range delete that will. */
bool pt_db_reserve_takes(const petal_db *db, petal_slice batch)
{
    const pt_wal_writer *wal = &db->leader.wal;
    const size_t kept = pt_batch_has(batch, PT_DELETE_RANGE) ? 0 : (size_t)wal->capacity / SHARE_FOR_RANGES;
    return is_open(db) && pt_wal_fits_in_place(wal, batch.size + kept);
}

petal_status pt_db_open_reserve(petal_db *db, petal_slice batch, petal_error *error)
{
    if (!is_open(db))
        TRY(open_wal(db, error));
    if (pt_db_reserve_takes(db, batch))
        return PETAL_OK;
    return pt_error_set(
        error, PETAL_NO_SPACE,
        "the disk of %s is full, and the space that the store keeps back has no room for this "
        "delete%s",
        db->folder.path, pt_batch_has(batch, PT_DELETE_RANGE) ? "" : "; a range delete can still make room");
}

bool pt_db_restore_reserve(petal_db *db, pt_file_id id)
{
    return id.kind == PT_FILE_WAL && id.number == db->reserve_wal &&
           pt_folder_rename(&db->folder, pt_file_name(id).text, PT_RESERVE_NAME, NULL) == PETAL_OK;
}
