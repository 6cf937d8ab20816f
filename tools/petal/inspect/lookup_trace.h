/* Traces one lookup, with filters and without, and prints its steps. */
#ifndef COMMAND_INSPECT_LOOKUP_TRACE_H
#define COMMAND_INSPECT_LOOKUP_TRACE_H

#include "cli/buffer.h"
#include "cli/format.h"

#include <petal/inspect.h>

typedef struct lookup_trace {
    petal_trace *trace;
    uint64_t block_reads;
    uint64_t block_reads_without_filters; /* From a second real lookup. */
    petal_trace *warm;                    /* NULL, or a third, with all its filters in the cache. */
} lookup_trace;

/* Neither lookup uses the data cache. Call lookup_trace_deinit also after a failure. */
petal_status lookup_trace_init(lookup_trace *lookup, petal_db *db, const petal_snapshot *snapshot,
                               petal_slice key, petal_error *error);

/* Adds the lookup of a store that has loaded its second filters and the summary of level 0. */
petal_status lookup_trace_add_warm(lookup_trace *lookup, petal_db *db, petal_slice key, petal_error *error);
void lookup_trace_deinit(lookup_trace *lookup);

typedef enum trace_detail {
    TRACE_BRIEF,
    TRACE_PROBES, /* Each probed bit. */
    TRACE_LINES   /* And a picture of the filter's line. */
} trace_detail;

void lookup_trace_print(const lookup_trace *lookup, const char *indent, trace_detail detail);

/* "absent: 1 block read; 2 without filters" */
phrase lookup_trace_summary(const lookup_trace *lookup);

phrase step_outcome(const petal_step *step);      /* "not there: a false positive" */
const char *step_verdict(const petal_step *step); /* One word, for programs. */

static inline bool step_searched(const petal_step *step)
{
    return step->verdict >= PETAL_STEP_MISS && step->verdict != PETAL_STEP_NOT_REACHED;
}

/* Its miss is then no false positive. A memtable always has a filter. */
static inline bool step_had_no_filter(const petal_step *step)
{
    return step->table && step->filter == PETAL_FILTER_NONE;
}

static inline bool probe_bit(const petal_filter_probe *probe, unsigned position)
{
    return probe->bits[position / 8] >> (position % 8) & 1;
}

#endif
