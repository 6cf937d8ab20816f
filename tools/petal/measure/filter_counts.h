/* What the store's own filters did with a group of keys: for each table, for each run, and in all. */
#ifndef COMMAND_MEASURE_FILTER_COUNTS_H
#define COMMAND_MEASURE_FILTER_COUNTS_H

#include "measure/key_list.h"

#include <petal/inspect.h>

/* What filters answered about keys that their tables do not have. */
typedef struct filter_trials {
    uint64_t false_positives, negatives; /* In lookups. */
    uint64_t distinct_false_positives,
        distinct_negatives; /* With each key once for each filter that it met. */
} filter_trials;

void filter_trials_add(filter_trials *sum, filter_trials more);

typedef struct estimate {
    double value, low, high;
} estimate;

/* The share of the lookups that were false positives. Its interval is that of the distinct keys, which holds
 * the filters' true rate 95% of the time, widened to take in the share where common keys were lucky or
 * unlucky. */
estimate estimate_rate(filter_trials trials);

/* For qsort, on doubles. */
int number_order(const void *left, const void *right);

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
