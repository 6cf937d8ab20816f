/* What one `petal replay` found: all its passes, and which of them it recommends.
 *
 * Invariant: every figure is that of a real pass. So replaying with the recommended settings gives exactly
 * the figures of the recommendation. */
#ifndef COMMAND_REPLAY_EXPERIMENT_H
#define COMMAND_REPLAY_EXPERIMENT_H

#include "replay/pass.h"

/* A recommendation gives up this much of the best saving for fewer bits. */
#define SAVING_TOLERANCE 0.01

typedef struct experiment {
    trace_summary trace;
    double share; /* These four are those of the workload that was replayed, which may be a sample. */
    op_counts counts;
    key_history history;
    double put_bytes;
    const char *onto;  /* Or NULL. */
    bool rewritten;    /* Its copy was compacted first. */
    bool chose_budget; /* --filter-budget was given. */
    uint64_t memory;   /* To divide between filters and cache, or 0. */

    /* The first pass has no filters, and the others are in order of kind, budget and bits. But with
     * --no-baseline there is one pass only, which stands for both. */
    bool no_baseline;
    replay_pass *passes;
    size_t count;
    size_t chosen;     /* The one that the report is about. */
    bool recommends;   /* It was chosen among several, on their figures. */
    double unfit_bits; /* The fewest bits per key whose filters did not fit in `memory`, or 0. */

    uint64_t stored_first, live_bytes, table_reads; /* As in a replayer. */
    bool answers_differ; /* Only under --onto, whose keys may expire between two passes. */

    /* With --check-sample: the first and the chosen pass again, over the whole trace. */
    bool checked;
    replay_pass full_off, full_on;
} experiment;

void experiment_deinit(experiment *result);

static inline const replay_pass *filters_off(const experiment *result)
{
    return &result->passes[0];
}

static inline const replay_pass *filters_on(const experiment *result)
{
    return &result->passes[result->chosen];
}

static inline uint64_t cache_bytes(const petal_options *options)
{
    return options->cache_size == PETAL_NO_CACHE ? 0 : options->cache_size;
}

/* A sample's count, scaled up to the whole trace. */
uint64_t scaled_up(uint64_t count, double share);

static inline uint64_t for_whole_trace(const experiment *result, uint64_t count)
{
    return scaled_up(count, result->share);
}

/* Whether there is a pass with filters to set against one that read something without them. */
static inline bool has_saving(const experiment *result)
{
    return result->chosen > 0 && filters_off(result)->reads.block_reads > 0;
}

static inline bool has_choices(const experiment *result)
{
    return result->memory || result->count > 2;
}

static inline bool fits_in_memtable(const experiment *result)
{
    return result->counts.puts > 0 && filters_off(result)->flushes == 0;
}

/* The absent gets that would be present if their keys had existed before the trace began. */
static inline uint64_t gets_that_could_change(const experiment *result)
{
    return result->onto ? 0 : result->history.unknown_gets;
}

/* Each is NaN where there is nothing to divide by. */
double ratio_of(uint64_t part, uint64_t whole);
double saving_of(uint64_t reads_on, uint64_t reads_off);

/* Of the block reads without filters. NaN if there was no pass without them. */
double pass_saving(const replay_pass *on, const replay_pass *off);

static inline double write_amplification(const replay_pass *counted)
{
    return ratio_of(counted->written_bytes, counted->user_bytes);
}

/* One of `parts` equal stretches of a pass. `parts` divides COURSE_PARTS. */
course_part course_stretch(const replay_pass *counted, size_t parts, size_t index);
/* As many as leave some operations in each. */
size_t course_parts_to_draw(const experiment *result);

#endif
