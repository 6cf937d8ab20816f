#include "db/directory/folder.h"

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
    folder->model = (pt_name){PT_MANIFEST_NAME};
    return status == PETAL_NOT_FOUND ? no_store(path, error) : status;
}

/* What a folder holds that is not a store's. */
typedef struct contents {
    char foreign_name[128];
    bool current, numbered_manifest, rocksdb_files, lmdb_data;
} contents;

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_harmless(const char *name)
{
    static const char *const names[] = {PT_LOCK_NAME,
                                        PT_READERS_NAME,
                                        PT_NO_DELETE_NAME,
                                        PT_NEW_MANIFEST_NAME,
                                        PT_SPARE_MANIFEST_NAME,
                                        PT_SHARED_NAME,
                                        PT_SHARED_LOCK_NAMES,
                                        "lost+found",
                                        ".DS_Store",
                                        ".localized",
                                        ".fseventsd",
                                        ".Spotlight-V100",
                                        ".Trashes",
                                        ".directory",
                                        "Thumbs.db",
                                        "desktop.ini",
                                        ".gitkeep",
                                        ".keep",
                                        ".gitignore",
                                        ".hgkeep",
                                        ".placeholder",
                                        "CACHEDIR.TAG",
                                        ".snapshot",
                                        ".zfs"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return starts_with(name, "._") || starts_with(name, ".nfs");
}

static void note_name(void *context, const char *name)
{
    contents *found = context;
    if (!is_harmless(name))
        (void)snprintf(found->foreign_name, sizeof found->foreign_name, "%s", name);
    found->current |= strcmp(name, "CURRENT") == 0;
    found->numbered_manifest |= starts_with(name, "MANIFEST-");
    found->rocksdb_files |= strcmp(name, "IDENTITY") == 0 || starts_with(name, "OPTIONS-");
    found->lmdb_data |= strcmp(name, "data.mdb") == 0;
}

/* Gives `status` with a message if the folder is another engine's, and otherwise PETAL_OK. */
static petal_status refuse_other_engine(const pt_folder *folder, const contents *found, petal_status status,
                                        petal_error *error)
{
    const bool leveldb_family = found->current && found->numbered_manifest;
    if (!leveldb_family && !found->lmdb_data)
        return PETAL_OK;
    return pt_error_set(error, status,
                        "%s holds %s database, not a Petal store; the manual's \"Moving from another "
                        "store\" shows how to copy its data",
                        folder->path,
                        !leveldb_family        ? "an LMDB"
                        : found->rocksdb_files ? "a RocksDB"
                                               : "a LevelDB");
}

petal_status pt_store_not_found(const pt_folder *folder, petal_error *error)
{
    contents found = {0};
    TRY(pt_folder_list(folder, note_name, &found, error));
    TRY(refuse_other_engine(folder, &found, PETAL_NOT_FOUND, error));
    return no_store(folder->path, error);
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
    return pt_store_not_found(folder, error);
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

petal_status pt_store_check_empty(const pt_folder *folder, petal_status refusal, petal_error *error)
{
    contents found = {0};
    TRY(pt_folder_list(folder, note_name, &found, error));
    TRY(refuse_other_engine(folder, &found, refusal, error));
    if (found.foreign_name[0])
        return pt_error_set(error, refusal, "a store is made only in a new or empty folder, and %s holds %s",
                            folder->path, found.foreign_name);
    return PETAL_OK;
}

petal_status pt_store_check_direct_reads(const pt_folder *folder, bool has_manifest, petal_error *error)
{
    pt_file file;
    uint8_t byte = 0;
    TRY(pt_file_open(&file, folder, has_manifest ? PT_MANIFEST_NAME : PT_LOCK_NAME, PT_OPEN_DIRECT, error));
    const petal_status status = pt_file_read(&file, 0, &byte, 1, error);
    pt_file_close(&file);
    return status == PETAL_CORRUPT ? PETAL_OK : status; /* The lock file is empty. */
}

petal_status pt_store_delete_file(const pt_folder *folder, pt_file_id id, petal_error *error)
{
    bool ours = false;
    const petal_status status = pt_file_header_is_ours(folder, id, &ours, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    return ours ? pt_folder_remove(folder, pt_file_name(id).text, error) : PETAL_OK;
}
