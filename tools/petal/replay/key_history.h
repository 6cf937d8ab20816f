/* What a trace says about the time before it began. A get of a key that the trace has not yet written or
 * deleted depends on that time: if the format shows a hit, the key existed, and otherwise nobody knows.
 *
 * Finding such gets takes a set of the keys so far. It is a table of fixed size, of 62-bit hashes. Once that
 * is full, the operations on further keys are dealt by hash among spools, and each of those is then treated
 * in the same way, as in a hybrid hash join.
 *
 * Invariant: all operations on one key are seen together and in order. */
#ifndef COMMAND_REPLAY_KEY_HISTORY_H
#define COMMAND_REPLAY_KEY_HISTORY_H

#include "replay/spool.h"

typedef struct key_history {
    uint64_t keys;         /* Distinct, among the gets, puts and deletes. */
    uint64_t unknown_gets; /* Those that nothing earlier in the trace decides. */
    uint64_t stored_keys;  /* Those that hold a value at some time; */
    double stored_bytes;   /* and their size, each with its first value. */
} key_history;

/* Appends to `existing` a put for each key whose first operation is a get that hit. */
petal_status key_history_find(spool *ops, spool *existing, key_history *history, petal_error *error);

#endif
