/* --if-value, which makes a put or a delete a compare-and-swap. */
#ifndef COMMAND_STORE_CONDITION_H
#define COMMAND_STORE_CONDITION_H

#include "store/destination.h"

extern const flag if_value_flag;

/* Writes a batch that changes `key`. With --if-value it gives PETAL_CONFLICT instead, and says why, unless
 * the key has the flag's value. */
petal_status write_if_value(destination *to, petal_batch *batch, petal_slice key, petal_error *error);

#endif
