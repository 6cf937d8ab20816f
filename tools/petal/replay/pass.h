/* A pass runs a workload once, in order, through a store of its own, and counts what that cost.
 *
 * Invariant: a pass starts no threads, and its clock is the trace's. So the same workload and options give
 * the same counts. */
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
    uint64_t further_puts;               /* Those that a get's answer called for, as the trace says. */
    uint64_t answers;                    /* A hash of what every get and seek found. */
    uint64_t lost_hits, answered_misses; /* Gets for which the store's answer was not the recorded one. */
    uint64_t runs_at_start;
    uint64_t flushes; /* Before the last operation ended. */
    uint64_t filter_bytes, most_entries, second_filter_memory, summary_memory; /* At their peaks. */
    petal_store_stats end; /* Its reads are those from the first operation to the end of the last flush. */
    course_part sums[COURSE_PARTS + 1]; /* Of all the stretches before each. */
} replay_pass;

/* The read calls that gets and seeks made. */
static inline uint64_t pass_lookup_reads(const replay_pass *counted)
{
    return counted->end.reads.block_reads + counted->end.reads.index_reads + counted->end.reads.filter_reads;
}

static inline uint64_t pass_block_reads(const replay_pass *counted)
{
    return counted->end.reads.block_reads;
}

/* One of `parts` equal stretches. `parts` divides COURSE_PARTS. */
course_part course_stretch(const replay_pass *counted, size_t parts, size_t index);

/* What stays the same in every pass over one workload. */
typedef struct player {
    workload *work;
    uint64_t start_time; /* In Unix milliseconds. */
    bool evicts;         /* A get has the answer that the trace recorded, and the store is made to agree. */
    buffer random;       /* The values' bytes, which do not compress. Free it with buffer_deinit. */
    size_t next_random;
} player;

petal_slice player_take_value(player *self, size_t size);

/* Fills in all of `counted` but its options, which it reads. `label` is for the progress bar. */
petal_status pass_run(player *self, petal_db *db, const char *label, replay_pass *counted,
                      petal_error *error);

#endif
