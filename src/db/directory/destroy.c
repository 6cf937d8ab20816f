#include "db/directory/destroy.h"

#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "db/directory/locks.h"

/* The file header is enough to tell the store's files by, so a store with a damaged manifest can be destroyed
 * too. Its series of numbers is then worked out from the files. */
static petal_status identify(const pt_folder *folder, uint64_t *store_id, uint64_t *next_number,
                             petal_error *error)
{
    pt_manifest manifest;
    petal_status status = pt_store_read_manifest(folder, &manifest, error);
    pt_file_id id = {.store_id = manifest.state.store_id};
    *next_number = status == PETAL_OK ? manifest.state.next_number : 1;
    const bool has_file = manifest.file.data != NULL;
    pt_manifest_deinit(&manifest);
    if (has_file && (status == PETAL_CORRUPT || status == PETAL_UNSUPPORTED))
        status = pt_file_header_read(folder, PT_MANIFEST_NAME, &id, error);
    *store_id = id.store_id;
    return status;
}

static petal_status delete_kind(const pt_folder *folder, const pt_buffer *ids, pt_file_kind kind,
                                uint64_t next_number, petal_error *error)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(ids, const pt_file_id)[i];
        if (id.kind == kind && id.number < next_number)
            TRY(pt_store_delete_file(folder, id, error));
    }
    return PETAL_OK;
}

static petal_status delete_files(const pt_folder *folder, pt_writer_locks *locks, pt_buffer *ids,
                                 petal_error *error)
{
    uint64_t store_id = 0;
    uint64_t next_number = 0;
    TRY(identify(folder, &store_id, &next_number, error));
    TRY(pt_store_lock(folder, locks, error));
    TRY(pt_store_exclude_readers(locks, error));
    TRY(pt_pass_used_numbers(folder, store_id, &next_number, ids, error));
    pt_buffer_clear(ids);
    TRY(pt_list_files(folder, store_id, ids, error));
    /* A store without its tables does not open, but one without its WALs could pass for whole. */
    TRY(delete_kind(folder, ids, PT_FILE_TABLE, next_number, error));
    TRY(pt_folder_sync(folder, error));
    TRY(delete_kind(folder, ids, PT_FILE_WAL, next_number, error));
    static const char *const others[] = {PT_NEW_MANIFEST_NAME, PT_SPARE_MANIFEST_NAME, PT_LINEAGE_NAME,
                                         PT_NEW_LINEAGE_NAME,  PT_SYNCED_NAME,         PT_RESERVE_NAME,
                                         PT_TABLE_LIST_NAME,   PT_SHARED_NAME,         PT_SHARED_LOCK_NAMES};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        TRY(pt_folder_remove(folder, others[i], error));
    /* The manifest goes last, so that a destroy that was interrupted can be run again. */
    TRY(pt_folder_sync(folder, error));
    TRY(pt_folder_remove(folder, PT_MANIFEST_NAME, error));
    TRY(pt_folder_remove(folder, PT_NO_DELETE_NAME, error));
    TRY(pt_folder_remove(folder, PT_READERS_NAME, error));
    return pt_folder_remove(folder, PT_LOCK_NAME, error);
}

petal_status pt_store_destroy(const pt_vfs *vfs, const char *path, petal_error *error)
{
    pt_folder folder;
    TRY(pt_store_open_folder(&folder, vfs, path, false, error));
    pt_writer_locks locks = {0};
    pt_buffer ids = {0};
    petal_error own = {0};
    const petal_status status = delete_files(&folder, &locks, &ids, &own);
    pt_buffer_deinit(&ids);
    pt_store_unlock(&locks);
    pt_folder_close(&folder);
    if (status == PETAL_OK)
        vfs->remove_folder(vfs, PT_CURRENT_FOLDER, path); /* Fails, rightly, if anything else is there. */
    return pt_error_report(error, status, &own);
}

petal_status petal_destroy(const char *path, petal_error *error)
{
    return pt_store_destroy(pt_vfs_system(), path, error);
}
