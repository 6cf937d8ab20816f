/* How a read-only handle keeps its tables readable while a writer deletes their names.
 *
 * It pins them: it holds a descriptor of each, so the writer may delete whatever it likes, and only the space
 * of this reader's tables stays in use. If there are too many tables for that, it holds the folder's shared
 * lock instead, under which a writer deletes nothing. Either way it marks the folder. Writers ignore the
 * mark, but destroy and repair do not.
 *
 * Invariant: the lock is held, or every table of every published view is pinned. */
#ifndef PT_DB_FOLLOWER_PINS_H
#define PT_DB_FOLLOWER_PINS_H

#include "tree/version.h"

/* A zeroed one holds nothing. */
typedef struct pt_reader_lock {
    pt_table_set *table_set;
    bool marked; /* Where the system has no marks, the lock is held for good. */
    bool held;
} pt_reader_lock;

/* Waits for any destroy or repair to end, and keeps later ones out. Deinit it even after a failure. */
PT_MUST_USE petal_status pt_reader_lock_init(pt_reader_lock *lock, pt_table_set *table_set,
                                             petal_error *error);
void pt_reader_lock_deinit(pt_reader_lock *lock);

PT_MUST_USE petal_status pt_reader_lock_take(pt_reader_lock *lock, petal_error *error);

/* PETAL_BUSY if there are not enough descriptors. */
PT_MUST_USE petal_status pt_pin_tables(const pt_version *version, petal_error *error);

/* Releases the lock if every table in memory can be pinned. Otherwise, if `current` is from a manifest that
 * was the folder's while the lock was held, gives its descriptors back to the file cache. */
void pt_reader_lock_try_release(pt_reader_lock *lock, const pt_version *current, bool is_up_to_date);

#endif
