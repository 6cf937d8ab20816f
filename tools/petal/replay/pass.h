/* A pass runs a workload once, in order, through a store of its own, and counts what that cost.
 *
 * Invariant: a pass starts no threads and reads no clock, so the same workload and options give the same
 * counts. */
#ifndef COMMAND_REPLAY_PASS_H
#define COMMAND_REPLAY_PASS_H

#include "replay/workload.h"

#include <petal/inspect.h>

#define COURSE_PARTS 50

/* A stretch of the trace. The stretches have equal numbers of operations, as near as may be. */
typedef struct course_part {
    uint64_t operations, gets, absent, block_reads;
} course_part;

typedef struct replay_pass {
    petal_options options; /* For the whole trace. On a sample, the pass scaled them down. */

    uint64_t absent, present;
    uint64_t answers;                    /* A hash of what every get and seek found. */
    uint64_t lost_hits, answered_misses; /* Gets whose answer is not the one that the trace recorded. */
    petal_read_counts reads;             /* From the first operation to the end of the last flush. */
    uint64_t memtable_hits;
    uint64_t filter_bytes, most_entries;           /* At their peaks. */
    uint64_t second_filter_memory, summary_memory; /* Likewise. They are part of the cache. */
    uint64_t flushes;                              /* Before the last operation ended. */
    uint64_t tables_at_start;
    uint64_t user_bytes, written_bytes; /* The latter to the WAL, by flushes and by compactions. */
    uint64_t runs, table_bytes;         /* At the end. */
    course_part course[COURSE_PARTS];
} replay_pass;

/* The read calls that gets and seeks made. */
static inline uint64_t pass_lookup_reads(const replay_pass *counted)
{
    return counted->reads.block_reads + counted->reads.index_reads + counted->reads.filter_reads;
}

/* Every read of an SSTable. */
static inline uint64_t all_table_reads(const petal_read_counts *reads)
{
    return reads->block_reads + reads->index_reads + reads->filter_reads + reads->merge_reads;
}

/* The bytes of the values. They are random, so that they do not compress. */
typedef struct value_source {
    buffer bytes;
    size_t next;
} value_source;

void value_source_init(value_source *values, size_t largest);
petal_slice value_source_take(value_source *values, size_t size);

/* Fills in all of `counted` but its options, which it reads. `label` is for the progress bar. */
petal_status pass_run(petal_db *db, workload *work, value_source *values, const char *label,
                      replay_pass *counted, petal_error *error);

#endif
