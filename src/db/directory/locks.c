#include "db/directory/locks.h"

#include "format/filename.h"

#include <errno.h>

#define ATTEMPTS 3

/* Opens READERS or NODELETE. If it is missing, or the system will never allow this, the file stays closed. */
static petal_status try_open(pt_file *file, const pt_folder *folder, const char *name, pt_open_mode mode,
                             petal_error *error)
{
    petal_error failure;
    const petal_status status = pt_file_open(file, folder, name, mode, &failure);
    return status == PETAL_OK || status == PETAL_NO_SPACE || failure.os_error == ENOENT ||
                   failure.os_error == EACCES || failure.os_error == EPERM || failure.os_error == EROFS
               ? PETAL_OK
               : pt_error_copy(error, &failure);
}

/* A holder may delete the file before it lets go. The next would then have a lock that nobody else can find,
 * so it checks the name under the lock, and closes a file that has lost it. */
static petal_status lock_if_named(pt_file *file, pt_lock_mode mode, petal_error *error)
{
    bool has_name = false;
    TRY(pt_file_lock(file, mode, error));
    TRY(pt_file_has_name(file, &has_name, error));
    if (!has_name)
        pt_file_close_unlocked(file);
    return PETAL_OK;
}

static petal_status keeps_being_replaced(const pt_folder *folder, petal_error *error)
{
    return pt_error_set(error, PETAL_BUSY, "%s is in use: its lock file keeps being replaced", folder->path);
}

/* ---- For a writer ---- */

/* A WAL that cannot be opened is left for recovery to report. */
static petal_status check_wals_are_free(const pt_folder *folder, petal_error *error)
{
    pt_buffer ids = {0};
    petal_status status = pt_list_files(folder, 0, &ids, error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&ids, pt_file_id)[i];
        pt_file wal = {0};
        if (id.kind == PT_FILE_WAL &&
            pt_file_open(&wal, folder, pt_file_name(id).text, PT_OPEN_READ, NULL) == PETAL_OK)
            status = pt_file_lock(&wal, PT_LOCK_TRY_SHARED, error);
        pt_file_close_unlocked(&wal);
    }
    pt_buffer_deinit(&ids);
    return status;
}

petal_status pt_store_lock(const pt_folder *folder, pt_file *lock, petal_error *error)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        petal_error failure;
        TRY(pt_file_open(lock, folder, PT_LOCK_NAME, PT_OPEN_LOCK, error));
        petal_status status = lock_if_named(lock, PT_LOCK_TRY_EXCLUSIVE, &failure);
        if (status == PETAL_OK && !pt_file_is_open(lock))
            continue;
        if (status == PETAL_OK)
            status = check_wals_are_free(folder, &failure);
        if (status == PETAL_BUSY)
            return pt_error_set(error, status, "%s for writing, or was forked by a writer", failure.message);
        return status == PETAL_OK ? PETAL_OK : pt_error_copy(error, &failure);
    }
    return keeps_being_replaced(folder, error);
}

/* Some file systems give an exclusive lock only to an open for writing. */
static petal_status try_exclusive(pt_file *file, const pt_folder *folder, const char *name,
                                  petal_error *error)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        TRY(try_open(file, folder, name, PT_OPEN_LOCK, error));
        if (!pt_file_is_open(file))
            TRY(try_open(file, folder, name, PT_OPEN_READ, error));
        if (!pt_file_is_open(file))
            return PETAL_OK;
        TRY(lock_if_named(file, PT_LOCK_TRY_EXCLUSIVE, error));
        if (pt_file_is_open(file))
            return PETAL_OK;
    }
    return keeps_being_replaced(folder, error);
}

petal_status pt_store_exclude_readers(const pt_folder *folder, pt_file *readers, petal_error *error)
{
    return try_exclusive(readers, folder, PT_READERS_NAME, error);
}

petal_status pt_store_check_may_delete(const pt_folder *folder, petal_error *error)
{
    pt_file file;
    const petal_status status = try_exclusive(&file, folder, PT_NO_DELETE_NAME, error);
    pt_file_close_unlocked(&file);
    return status;
}

petal_status pt_store_make_reader_locks(const pt_folder *folder, petal_error *error)
{
    static const char *const names[] = {PT_READERS_NAME, PT_NO_DELETE_NAME};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        pt_file file;
        TRY(pt_file_open(&file, folder, names[i], PT_OPEN_LOCK, error));
        pt_file_close(&file);
    }
    return PETAL_OK;
}

static petal_status check_name(const pt_file *file, const char *consequence, petal_error *error)
{
    bool has_name = false;
    TRY(pt_file_has_name(file, &has_name, error));
    return has_name
               ? PETAL_OK
               : pt_error_set(error, PETAL_IO, "%s/%s was deleted or replaced while the store was open, %s",
                              file->folder->path, file->name.text, consequence);
}

petal_status pt_store_check_lock(const pt_file *lock, petal_error *error)
{
    return check_name(lock, "perhaps with its folder, so this handle can make no write durable", error);
}

petal_status pt_store_check_wal(const pt_file *wal, petal_error *error)
{
    return check_name(wal, "so the writes in it are not durable", error);
}

/* ---- For a reader ---- */

/* Sets `*made` if it had to make the file. It makes none in a folder without a manifest, which may not be
 * ours. */
static petal_status open_for_reader(pt_file *file, const pt_folder *folder, const char *name, bool *made,
                                    petal_error *error)
{
    uint64_t size = 0;
    TRY(try_open(file, folder, name, PT_OPEN_READ, error));
    if (pt_file_is_open(file) || pt_folder_file_size(folder, PT_MANIFEST_NAME, &size, NULL) != PETAL_OK)
        return PETAL_OK;
    TRY(try_open(file, folder, name, PT_OPEN_LOCK, error));
    *made = pt_file_is_open(file);
    return PETAL_OK;
}

/* NODELETE is opened now, since a reader needs it just when it has run out of descriptors. */
petal_status pt_reader_locks_open(pt_reader_locks *locks, const pt_folder *folder, petal_error *error)
{
    *locks = (pt_reader_locks){0};
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        TRY(open_for_reader(&locks->readers, folder, PT_READERS_NAME, &locks->made_files, error));
        const bool goes_without = !pt_file_is_open(&locks->readers);
        if (!goes_without)
            TRY(lock_if_named(&locks->readers, PT_LOCK_SHARED, error));
        if (goes_without || pt_file_is_open(&locks->readers))
            return open_for_reader(&locks->no_delete, folder, PT_NO_DELETE_NAME, &(bool){false}, error);
    }
    return keeps_being_replaced(folder, error);
}

void pt_reader_locks_close(pt_reader_locks *locks)
{
    const pt_folder *folder = locks->readers.folder;
    pt_file_close_unlocked(&locks->no_delete);
    /* Files that are left, for another reader's sake or by a failure, do no harm. */
    if (locks->made_files && folder &&
        lock_if_named(&locks->readers, PT_LOCK_TRY_EXCLUSIVE, NULL) == PETAL_OK &&
        pt_file_is_open(&locks->readers) && pt_folder_remove(folder, PT_NO_DELETE_NAME, NULL) == PETAL_OK)
        pt_ignore(pt_folder_remove(folder, PT_READERS_NAME, NULL));
    pt_file_close_unlocked(&locks->readers);
}

petal_status pt_reader_locks_defer_deletion(pt_reader_locks *locks, petal_error *error)
{
    if (pt_file_is_open(&locks->no_delete))
        TRY(pt_file_lock(&locks->no_delete, PT_LOCK_SHARED, error));
    locks->defers_deletion = true;
    return PETAL_OK;
}

void pt_reader_locks_allow_deletion(pt_reader_locks *locks)
{
    if (pt_file_is_open(&locks->no_delete))
        pt_ignore(pt_file_lock(&locks->no_delete, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    locks->defers_deletion = false;
}
