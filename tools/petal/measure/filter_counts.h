/* What the store's own filters did with a group of keys: for each table, for each run, and in all. */
#ifndef COMMAND_MEASURE_FILTER_COUNTS_H
#define COMMAND_MEASURE_FILTER_COUNTS_H

#include "measure/interval.h"
#include "measure/key_list.h"

#include <petal/inspect.h>

typedef struct filter_counts {
    filter_trials trials;
    uint64_t range_skips;
    /* The table had the key. For an absent key it was deleted or expired: a read that no filter can save. */
    uint64_t true_positives;
    uint64_t unfiltered; /* The table has no filter. */
    double predicted_false_positives;
} filter_counts;

typedef struct tree_counts {
    filter_counts *tables, *runs, all;
    uint64_t
        most_repeats; /* The lookups of the commonest key that met a filter which lacks it, if it repeats. */
} tree_counts;

/* Takes the counts of the lookups between two sets of statistics, as if no key had repeated. */
void tree_counts_init(tree_counts *counts, const petal_stats *before, const petal_stats *after);
void tree_counts_deinit(tree_counts *counts);

/* Corrects them for the keys that did repeat, by tracing each of those once. */
petal_status tree_counts_weigh_repeats(tree_counts *counts, petal_db *db, const petal_read_options *options,
                                       const petal_stats *stats, const key_tally *keys, petal_error *error);

static inline uint64_t filter_trials_count(filter_trials trials)
{
    return trials.false_positives + trials.negatives;
}

static inline double filter_counts_predicted_rate(const filter_counts *counts)
{
    const uint64_t chances = filter_trials_count(counts->trials);
    return chances ? counts->predicted_false_positives / (double)chances : 0;
}

/* The tables that the lookups had to search. */
static inline uint64_t filter_counts_searches(const filter_counts *counts)
{
    return counts->trials.false_positives + counts->true_positives + counts->unfiltered;
}

#endif
