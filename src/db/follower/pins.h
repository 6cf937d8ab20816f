/* How a read-only handle keeps its tables readable while a writer deletes their names.
 *
 * It pins them: it holds a descriptor of each, so the writer may delete whatever it likes, and only the space
 * of this reader's tables stays in use. If there are too many tables for that, it puts all deletion off
 * instead.
 *
 * Invariant: deletion is put off, or every table of every published view is pinned. */
#ifndef PT_DB_FOLLOWER_PINS_H
#define PT_DB_FOLLOWER_PINS_H

#include "db/directory/locks.h"
#include "tree/version.h"

/* PETAL_BUSY if there are not enough descriptors. */
PT_MUST_USE petal_status pt_pin_tables(const pt_version *version, petal_error *error);

/* Whether all its tables are pinned. */
bool pt_pins_cover(const pt_version *version);

/* Allows deletion again if every table in memory can be pinned. Otherwise, if `current` is from a manifest
 * that was the folder's while deletion was put off, gives its descriptors back to the file cache. */
void pt_pins_try_allow_deletion(pt_reader_locks *locks, pt_table_set *table_set, const pt_version *current,
                                bool is_up_to_date);

#endif
