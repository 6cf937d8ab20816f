/* A trace, or a sample of its keys, read to its end and ready to be replayed. So a bad row is found before
 * any store is made, and the disk space that the stores need is known. */
#ifndef COMMAND_REPLAY_WORKLOAD_H
#define COMMAND_REPLAY_WORKLOAD_H

#include "cli/arguments.h"
#include "replay/key_history.h"

typedef struct op_counts {
    uint64_t gets, puts, deletes, seeks;
} op_counts;

static inline uint64_t op_counts_total(op_counts counts)
{
    return counts.gets + counts.puts + counts.deletes + counts.seeks;
}

typedef struct workload {
    double share; /* Of the keys; 1 for all. */
    op_counts counts;
    spool ops;
    spool existing; /* A put for each key that existed before the trace began. */
    key_history history;
    double put_bytes; /* Of all puts' keys and values. */
    uint32_t largest_value;
} workload;

/* What is true of the files, whatever sample is taken. */
typedef struct trace_summary {
    trace_format format;
    op_counts counts;
    trace_caveats caveats;
} trace_summary;

workload workload_of(double share, const char *scratch_parent);
void workload_deinit(workload *work);

/* Reads the verb's operands, one after another, into each of `count` empty workloads. */
petal_status workloads_read(const arguments *args, workload *works, size_t count, trace_summary *summary,
                            petal_error *error);

/* Rather more than the most that one store takes on disk while the workload is replayed into it. */
double workload_disk_bytes(const workload *work, uint64_t memtable_size);

#endif
