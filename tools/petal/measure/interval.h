/* How sure a rate of false positives is. A key that is looked up again gets the same answer, so it is
 * evidence only once, however many reads it wastes. */
#ifndef COMMAND_MEASURE_INTERVAL_H
#define COMMAND_MEASURE_INTERVAL_H

#include <stdint.h>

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

#endif
