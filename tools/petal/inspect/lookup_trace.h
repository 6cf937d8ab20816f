/* The story of one lookup: its trace, put into words. */
#ifndef COMMAND_INSPECT_LOOKUP_TRACE_H
#define COMMAND_INSPECT_LOOKUP_TRACE_H

#include "cli/buffer.h"
#include "cli/format.h"

#include <petal/inspect.h>

typedef struct story {
    petal_trace *trace;
    uint64_t block_reads;
    uint64_t block_reads_without_filters; /* From a second real lookup. */
} story;

/* Neither lookup uses the data cache. Call story_deinit also after a failure. */
petal_status story_init(story *lookup, petal_db *db, const petal_snapshot *snapshot, petal_slice key,
                        petal_error *error);
void story_deinit(story *lookup);

typedef enum story_detail {
    STORY_BRIEF,
    STORY_PROBES, /* Each probed bit. */
    STORY_LINES   /* And a picture of the filter's line. */
} story_detail;

void story_print(const story *lookup, const char *indent, story_detail detail);

/* "absent: 1 block read; 2 without filters" */
phrase story_ending(const story *lookup);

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
