/* A spool keeps operations on disk, to be read back any number of times. It lets a trace be parsed once, even
 * from a pipe, and replayed in many passes with no memory that grows. Each record is
 *
 *   value size (u32) | repeats (u32) | key size (u16) | kind (u8) | answer (u8) | key
 *
 * in this machine's byte order, as no other process ever sees it.
 *
 * Invariant: the file has no name, so it is gone when the process ends, however it ends. */
#ifndef COMMAND_REPLAY_SPOOL_H
#define COMMAND_REPLAY_SPOOL_H

#include "replay/trace_op.h"

/* Set `folder` in a zeroed spool to make an empty one. */
typedef struct spool {
    const char *folder;
    uint64_t records;

    /* Private. */
    int descriptor; /* 0 until the first write. */
    buffer bytes;
    size_t next; /* In `bytes`, while it is being read. */
    bool reading;
} spool;

void spool_deinit(spool *ops);

/* All appends come before the first rewind. */
petal_status spool_append(spool *ops, const trace_op *op, petal_error *error);
petal_status spool_rewind(spool *ops, petal_error *error);

typedef struct op_batch {
    trace_op ops[32]; /* Their keys are good until the next batch is read. */
    size_t count;
} op_batch;

/* Reads at least one operation. PETAL_NOT_FOUND past the last. */
petal_status spool_read(spool *ops, op_batch *batch, petal_error *error);

#endif
