/* Makes keys that a store does not hold, but that look like its own and fall between them. Random bytes would
 * mostly lie outside the tables' ranges, where no filter is needed, and so measure nothing.
 *
 * Each is a stored key with its last character changed, or with a few more of the same sort added. The same
 * store always gives the same keys. */
#ifndef COMMAND_MEASURE_ABSENT_KEYS_H
#define COMMAND_MEASURE_ABSENT_KEYS_H

#include "measure/key_list.h"

/* Adds `count` different keys to an empty list. It scans the store once. */
petal_status absent_keys_make(petal_db *db, const petal_snapshot *snapshot, size_t count, key_list *keys,
                              petal_error *error);

#endif
