/* A trace, or some of it, read to its end and ready to be replayed. So a bad row is found before any store is
 * made, and the disk space that the stores need is known. */
#ifndef COMMAND_REPLAY_WORKLOAD_H
#define COMMAND_REPLAY_WORKLOAD_H

#include "replay/spool.h"

typedef struct op_counts {
    uint64_t gets, puts, deletes, seeks;
} op_counts;

static inline uint64_t op_counts_total(op_counts counts)
{
    return counts.gets + counts.puts + counts.deletes + counts.seeks;
}

void op_counts_add(op_counts *counts, const trace_op *op);

/* Set the share in a zeroed one. */
typedef struct workload {
    double share; /* Of the keys; 1 for all. */
    op_counts counts;
    spool ops;
    double writes, put_bytes; /* At most, since some gets write or not. The bytes are of keys and values. */
    uint32_t largest_value;
    uint64_t duration;

    /* What workload_find_history finds. */
    spool existing;        /* A put for each key whose first operation is a get that hit. */
    uint64_t keys;         /* Distinct, among the gets, puts and deletes. */
    uint64_t unknown_gets; /* Those that nothing earlier in the trace decides. */
    uint64_t stored_keys;  /* Those that hold a value at some time; */
    double stored_bytes;   /* and their size, each with its first value. */
} workload;

void workload_deinit(workload *work);

/* Keeps the operation if its key is in the sample. */
petal_status workload_add(workload *work, const trace_op *op, petal_error *error);
petal_status workload_find_history(workload *work, petal_error *error);

/* Rather more than the most that one store takes on disk while the workload is replayed into it. */
double workload_disk_bytes(const workload *work, uint64_t memtable_size);

#endif
