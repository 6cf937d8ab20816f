#include "db/directory/locks.h"

#include "format/file_header.h"

#include <errno.h>

#define ATTEMPTS 3

/* Closing alone would not unlock it, if a forked child shares the descriptor. */
static void unlock_and_close(pt_file *file)
{
    if (pt_file_is_open(file))
        pt_ignore(pt_file_lock(file, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    pt_file_close(file);
}

/* Opens a file to lock it. If it is missing, or the system will never allow this, the file stays closed. */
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
        unlock_and_close(file);
    return PETAL_OK;
}

static petal_status keeps_being_replaced(const pt_folder *folder, petal_error *error)
{
    return pt_error_set(error, PETAL_BUSY, "%s is in use: its lock file keeps being replaced", folder->path);
}

/* ---- For a writer ---- */

typedef enum file_need { MUST_OPEN, MAY_STAY_CLOSED } file_need;

/* Some file systems give an exclusive lock only to an open for writing. */
static petal_status try_lock(pt_file *file, const pt_folder *folder, const char *name, file_need need,
                             pt_lock_mode mode, petal_error *error)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        TRY((need == MUST_OPEN ? pt_file_open : try_open)(file, folder, name, PT_OPEN_LOCK, error));
        if (!pt_file_is_open(file))
            TRY(try_open(file, folder, name, PT_OPEN_READ, error));
        if (!pt_file_is_open(file))
            return PETAL_OK;
        TRY(lock_if_named(file, mode, error));
        if (pt_file_is_open(file))
            return PETAL_OK;
    }
    return keeps_being_replaced(folder, error);
}

petal_status pt_store_take_second_lock(pt_writer_locks *locks, petal_error *error)
{
    PT_ASSERT(pt_file_is_open(&locks->lock));
    const pt_folder *folder = locks->lock.folder;
    uint64_t size = 0;
    if (pt_file_is_open(&locks->second))
        return PETAL_OK;
    const petal_status status = pt_folder_file_size(folder, PT_SYNCED_NAME, &size, error);
    if (status != PETAL_OK)
        return status == PETAL_NOT_FOUND ? PETAL_OK : status;
    return try_lock(&locks->second, folder, PT_SYNCED_NAME, MAY_STAY_CLOSED, locks->mode, error);
}

petal_status pt_store_lock_as(const pt_folder *folder, pt_writer_locks *locks, pt_lock_mode mode,
                              petal_error *error)
{
    petal_error failure;
    locks->mode = mode;
    petal_status status = try_lock(&locks->lock, folder, PT_LOCK_NAME, MUST_OPEN, mode, &failure);
    if (status == PETAL_OK)
        status = pt_store_take_second_lock(locks, &failure);
    if (status == PETAL_BUSY && pt_file_is_open(&locks->lock))
        return pt_error_set(error, status, "%s for writing, or was forked by a writer", failure.message);
    return pt_error_report(error, status, &failure);
}

petal_status pt_store_share_lock(pt_writer_locks *locks, petal_error *error)
{
    locks->mode = PT_LOCK_TRY_SHARED;
    TRY(pt_file_lock(&locks->lock, locks->mode, error));
    return pt_file_is_open(&locks->second) ? pt_file_lock(&locks->second, locks->mode, error) : PETAL_OK;
}

petal_status pt_store_exclude_readers(pt_writer_locks *locks, petal_error *error)
{
    PT_ASSERT(pt_file_is_open(&locks->lock));
    uint64_t size = 0;
    const bool is_missing =
        pt_folder_file_size(locks->lock.folder, PT_READERS_NAME, &size, NULL) == PETAL_NOT_FOUND;
    TRY(try_lock(&locks->readers, locks->lock.folder, PT_READERS_NAME, MAY_STAY_CLOSED, PT_LOCK_TRY_EXCLUSIVE,
                 error));
    locks->made_readers = is_missing && pt_file_is_open(&locks->readers);
    return PETAL_OK;
}

void pt_store_unlock(pt_writer_locks *locks)
{
    bool has_name = false;
    if (locks->made_readers && pt_file_has_name(&locks->readers, &has_name, NULL) == PETAL_OK && has_name)
        pt_ignore(pt_folder_remove(locks->readers.folder, PT_READERS_NAME, NULL)); /* It does no harm. */
    unlock_and_close(&locks->readers);
    unlock_and_close(&locks->second);
    unlock_and_close(&locks->lock);
}

petal_status pt_store_check_may_delete(const pt_folder *folder, petal_error *error)
{
    pt_file file;
    const petal_status status =
        try_lock(&file, folder, PT_NO_DELETE_NAME, MAY_STAY_CLOSED, PT_LOCK_TRY_EXCLUSIVE, error);
    unlock_and_close(&file);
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

petal_status pt_store_check_lock(const pt_writer_locks *locks, petal_error *error)
{
    PT_ASSERT(pt_file_is_open(&locks->lock));
    return check_name(&locks->lock, "perhaps with its folder, so this handle can make no write durable",
                      error);
}

petal_status pt_store_check_wal(const pt_file *wal, petal_error *error)
{
    return check_name(wal, "so the writes in it are not durable", error);
}

/* ---- For a reader ---- */

/* Sets `*made` if it had to make the file, which it does only beside a store's manifest. */
static petal_status open_for_reader(pt_file *file, const pt_folder *folder, const char *name, bool *made,
                                    petal_error *error)
{
    pt_file_id id;
    TRY(try_open(file, folder, name, PT_OPEN_READ, error));
    if (pt_file_is_open(file) || pt_file_header_read(folder, PT_MANIFEST_NAME, &id, NULL) != PETAL_OK)
        return PETAL_OK;
    TRY(try_open(file, folder, name, PT_OPEN_LOCK, error));
    *made = pt_file_is_open(file);
    return PETAL_OK;
}

/* The second file is opened now, since a reader needs it just when it has run out of descriptors. */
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

/* The files stay if another reader has them, or if a writer of this release has come, as SYNCED shows. */
static void remove_made_files(pt_file *readers)
{
    const pt_folder *folder = readers->folder;
    uint64_t size = 0;
    if (lock_if_named(readers, PT_LOCK_TRY_EXCLUSIVE, NULL) == PETAL_OK && pt_file_is_open(readers) &&
        pt_folder_file_size(folder, PT_SYNCED_NAME, &size, NULL) == PETAL_NOT_FOUND &&
        pt_folder_remove(folder, PT_NO_DELETE_NAME, NULL) == PETAL_OK)
        pt_ignore(pt_folder_remove(folder, PT_READERS_NAME, NULL)); /* It does no harm. */
}

void pt_reader_locks_close(pt_reader_locks *locks)
{
    unlock_and_close(&locks->no_delete);
    if (locks->made_files && pt_file_is_open(&locks->readers))
        remove_made_files(&locks->readers);
    unlock_and_close(&locks->readers);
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
