/* What one `petal replay` found: all its passes, and which of them it recommends.
 *
 * Invariant: every figure is that of a real pass. So replaying with the recommended settings gives exactly
 * the figures of the recommendation. */
#ifndef COMMAND_REPLAY_EXPERIMENT_H
#define COMMAND_REPLAY_EXPERIMENT_H

#include "measure/saving.h"
#include "measure/what_if.h"
#include "replay/replayer.h"

#include <math.h>

#define SAVING_TOLERANCE 0.01  /* A recommendation gives up this much of the best saving for fewer bits. */
#define SAMPLE_TOLERANCE 0.05  /* A sample's saving is withheld if a check finds it further off. */
#define LEAST_BLOCK_READS 1000 /* Fewer, without filters, carry no advice and check no sample. */

/* The first and the chosen pass, scaled up if they are of a sample. */
typedef struct outcome {
    uint64_t reads_on, reads_off, filter_bytes, runs;
    double saved;
} outcome;

typedef struct experiment {
    trace_summary trace;
    op_counts trace_counts;
    workload work;     /* What was replayed, which may be a sample. Its spools are gone. */
    replayer replayer; /* Likewise, for its counts. */
    bool chose_budget; /* --filter-budget was given. */
    uint64_t memory;   /* To divide between filters and cache, or 0. */

    /* The first pass has no filters, and the others are in order of kind, budget and bits. But with
     * --no-baseline there is one pass only, which stands for both. */
    bool no_baseline;
    replay_pass *passes; /* Free it with free. */
    size_t count;
    size_t chosen;     /* The one that the report is about. */
    bool recommends;   /* It was chosen among several, on their figures. */
    double unfit_bits; /* The fewest bits per key whose filters did not fit in `memory`, or 0. */

    outcome usual_tree; /* If --onto has one run: from as many as random writes leave. Else its runs are 0. */
    /* A sample is checked on the trace's first operations, which may be all. */
    uint64_t part_operations;
    outcome part_sampled, part_in_full;
    bool is_withheld;
} experiment;

extern const flag onto_flag, runs_flag, replay_cache_flag, memory_flag, replay_sample_flag, check_sample_flag,
    no_baseline_flag, no_eviction_flag;

/* plan.c: reads the flags and the trace, checks the disk, and runs the passes. */
petal_status experiment_run(experiment *result, const arguments *args, petal_error *error);

/* comparison.c: fills in the passes and the choice. With a memory to divide, each pass gets as its cache all
 * that its filters leave, and a choice that names no bits per key starts a search for the best. */
petal_status comparison_run(experiment *result, const petal_options *settings, const filter_choices *choices,
                            petal_error *error);

static inline const replay_pass *filters_off(const experiment *result)
{
    return &result->passes[0];
}

static inline const replay_pass *filters_on(const experiment *result)
{
    return &result->passes[result->chosen];
}

static inline uint64_t scaled_up(uint64_t count, double share)
{
    return share < 1 ? (uint64_t)round((double)count / share) : count;
}

/* Of the block reads without filters. NaN if there was no pass without them, or the saving is withheld. */
static inline double experiment_saving(const experiment *result, uint64_t reads, uint64_t reads_off)
{
    return saving_of(reads, result->no_baseline || result->is_withheld ? 0 : reads_off);
}

static inline double pass_saving(const experiment *result, const replay_pass *counted)
{
    return experiment_saving(result, pass_block_reads(counted), pass_block_reads(filters_off(result)));
}

static inline outcome outcome_of(const replay_pass *on, const replay_pass *off, double share)
{
    return (outcome){scaled_up(pass_block_reads(on), share), scaled_up(pass_block_reads(off), share),
                     scaled_up(on->filter_bytes, share), on->runs_at_start,
                     saving_of(pass_block_reads(on), pass_block_reads(off))};
}

static inline bool has_choices(const experiment *result)
{
    return result->memory || result->count > 2;
}

#endif
