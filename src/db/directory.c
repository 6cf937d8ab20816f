#include "db/directory.h"

#include <stdio.h>

static petal_status no_store(const char *path, petal_error *error)
{
    return pt_error_set(error, PETAL_NOT_FOUND, "there is no store at %s", path);
}

petal_status pt_store_open_folder(pt_folder *folder, const pt_vfs *vfs, const char *path, bool create,
                                  petal_error *error)
{
    if (!path || !*path)
        return pt_error_set(error, PETAL_INVALID, "the store's path is %s", path ? "empty" : "NULL");
    const petal_status status = pt_folder_open(folder, vfs, path, create, error);
    return status == PETAL_NOT_FOUND ? no_store(path, error) : status;
}

static petal_status look_for_orphans(const pt_folder *folder, pt_buffer *ids, petal_error *error)
{
    TRY(pt_list_files(folder, 0, ids, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        pt_file_id id;
        const petal_status status =
            pt_file_header_read(folder, pt_file_name(PT_ARRAY(ids, pt_file_id)[i]).text, &id, error);
        if (status == PETAL_OK)
            return pt_error_set(error, PETAL_CORRUPT,
                                "%s/" PT_MANIFEST_NAME ": missing, though the store's other files are there",
                                folder->path);
        if (status != PETAL_CORRUPT && status != PETAL_NOT_FOUND)
            return status;
    }
    return no_store(folder->path, error);
}

petal_status pt_store_read_manifest(const pt_folder *folder, pt_manifest *manifest, petal_error *error)
{
    petal_status status = pt_manifest_read(folder, PT_MANIFEST_NAME, manifest, error);
    if (status != PETAL_NOT_FOUND)
        return status;
    pt_buffer ids = {0};
    status = look_for_orphans(folder, &ids, error);
    pt_buffer_deinit(&ids);
    /* Those files may be of a store that another process has made since we first looked. */
    if (status == PETAL_CORRUPT && pt_manifest_read(folder, PT_MANIFEST_NAME, manifest, NULL) == PETAL_OK)
        return PETAL_OK;
    return status;
}

typedef struct foreign_file {
    char name[128];
} foreign_file;

static void note_foreign_file(void *context, const char *name)
{
    foreign_file *found = context;
    if (strcmp(name, PT_LOCK_NAME) != 0 && strcmp(name, PT_NEW_MANIFEST_NAME) != 0 &&
        strcmp(name, "lost+found") != 0)
        (void)snprintf(found->name, sizeof found->name, "%s", name);
}

petal_status pt_store_check_empty(const pt_folder *folder, petal_status refusal, petal_error *error)
{
    foreign_file found = {""};
    TRY(pt_folder_list(folder, note_foreign_file, &found, error));
    if (found.name[0])
        return pt_error_set(error, refusal, "a store is made only in a new or empty folder, and %s holds %s",
                            folder->path, found.name);
    return PETAL_OK;
}

petal_status pt_store_lock(const pt_folder *folder, pt_file *lock, petal_error *error)
{
    TRY(pt_file_open(lock, folder, PT_LOCK_NAME, PT_OPEN_LOCK, error));
    return pt_file_lock(lock, PT_LOCK_TRY_EXCLUSIVE, error);
}

void pt_store_unlock(pt_file *lock)
{
    if (lock->folder)
        pt_ignore(pt_file_lock(lock, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    pt_file_close(lock);
}

petal_status pt_store_delete_file(const pt_folder *folder, pt_file_id id, petal_error *error)
{
    bool ours = false;
    const petal_status status = pt_file_header_is_ours(folder, id, &ours, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    return ours ? pt_folder_remove(folder, pt_file_name(id).text, error) : PETAL_OK;
}
