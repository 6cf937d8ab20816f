/* --if-value, which makes a put or a delete a compare-and-swap. */
#ifndef COMMAND_STORE_CONDITION_H
#define COMMAND_STORE_CONDITION_H

#include "cli/arguments.h"

extern const flag if_value_flag;

/* Puts `*value` under the key, or deletes the key if that is NULL. It gives PETAL_CONFLICT instead, and says
 * why, unless the key has the flag's value. */
petal_status write_if_value(const arguments *args, petal_db *db, const petal_write_options *options,
                            petal_slice key, const petal_slice *value, petal_error *error);

#endif
