/* A spool keeps operations in a scratch file, to be read back any number of times. It lets a trace be parsed
 * once, even from a pipe, and replayed in many passes with no memory that grows. */
#ifndef COMMAND_REPLAY_SPOOL_H
#define COMMAND_REPLAY_SPOOL_H

#include "trace/trace.h"

#include <stdio.h>

/* A zeroed spool is empty. */
typedef struct spool {
    uint64_t records;

    /* Private. */
    FILE *file;
    buffer bytes;  /* Records that are still to be written. A visit reads into its spare room. */
    uint64_t time; /* Of the last record that was appended. */
} spool;

void spool_deinit(spool *ops);

/* All appends come before the first visit. */
petal_status spool_append(spool *ops, const trace_op *op, petal_error *error);
/* `label` is for the progress bar. */
petal_status spool_visit(spool *ops, const char *label, op_sink *visit, void *context, petal_error *error);

#endif
