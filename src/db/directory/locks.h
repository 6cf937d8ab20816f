/* Who has a store open. Each lock is on a whole file, so it means the same on every system.
 *
 *   LOCK           Exclusive: a plain writer, or a destroy, a repair, or the update of a backup.
 *                  Shared: each shared handle. Those have more locks among themselves (sharing.h).
 *   SYNCED         The same again. People delete lock files, but not this one.
 *   LOCK.readers   Shared: each read-only handle, and verify. Exclusive: a destroy or a repair.
 *   LOCK.nodelete  Shared: verify, and a read-only handle that lacks descriptors for its tables. A writer
 *                  deletes files only after it has found this free.
 *
 * Invariant: deleting LOCK lets no second writer in. The first still checks after each sync, and before it
 * replaces the manifest, that LOCK is its own: earlier releases look at nothing else. */
#ifndef PT_DB_DIRECTORY_LOCKS_H
#define PT_DB_DIRECTORY_LOCKS_H

#include "os/file.h"

/* ---- For a writer ---- */

/* A zeroed one holds nothing. */
typedef struct pt_writer_locks {
    pt_file lock, second, readers;
    pt_lock_mode mode; /* Of the first two. */
    bool made_readers; /* Then it goes again, so that repairing a sound store changes nothing. */
} pt_writer_locks;

/* Unlock even after a failure. */
PT_MUST_USE petal_status pt_store_lock_as(const pt_folder *folder, pt_writer_locks *locks, pt_lock_mode mode,
                                          petal_error *error);
void pt_store_unlock(pt_writer_locks *locks);

PT_MUST_USE static inline petal_status pt_store_lock(const pt_folder *folder, pt_writer_locks *locks,
                                                     petal_error *error)
{
    return pt_store_lock_as(folder, locks, PT_LOCK_TRY_EXCLUSIVE, error);
}

/* Makes an exclusive lock a shared one. Another writer may get in between, which gives PETAL_BUSY. */
PT_MUST_USE petal_status pt_store_share_lock(pt_writer_locks *locks, petal_error *error);

/* For a store that had no SYNCED when it was locked. */
PT_MUST_USE petal_status pt_store_take_second_lock(pt_writer_locks *locks, petal_error *error);

/* PETAL_BUSY if there is a reader. Later ones wait. */
PT_MUST_USE petal_status pt_store_exclude_readers(pt_writer_locks *locks, petal_error *error);

/* PETAL_IO if the lock file has been deleted or replaced. Another writer may then have got in, or the whole
 * store may be gone, so this one must promise nothing and change nothing. */
PT_MUST_USE petal_status pt_store_check_lock(const pt_writer_locks *locks, petal_error *error);

/* PETAL_IO if a WAL that has just been synced is no longer where recovery would look for it. */
PT_MUST_USE petal_status pt_store_check_wal(const pt_file *wal, petal_error *error);

/* PETAL_BUSY if a reader is putting deletion off. If none is, any later one will read the manifest that is
 * there now, or a later one. */
PT_MUST_USE petal_status pt_store_check_may_delete(const pt_folder *folder, petal_error *error);

/* Makes the readers' two files unless they are there, so that no reader has to. */
PT_MUST_USE petal_status pt_store_make_reader_locks(const pt_folder *folder, petal_error *error);

/* ---- For a reader ---- */

/* A store of an earlier release lacks the files, so a reader makes them for as long as it stays. On read-only
 * media it goes without. A zeroed one holds nothing. */
typedef struct pt_reader_locks {
    pt_file readers, no_delete;
    bool made_files;
    bool defers_deletion;
} pt_reader_locks;

/* Waits for any destroy or repair to end, and keeps later ones out. Close it even after a failure. */
PT_MUST_USE petal_status pt_reader_locks_open(pt_reader_locks *locks, const pt_folder *folder,
                                              petal_error *error);
void pt_reader_locks_close(pt_reader_locks *locks);

PT_MUST_USE petal_status pt_reader_locks_defer_deletion(pt_reader_locks *locks, petal_error *error);
void pt_reader_locks_allow_deletion(pt_reader_locks *locks);

#endif
