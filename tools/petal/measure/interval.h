/* How sure a count of false positives is. Each distinct key is one trial for each filter that it meets, but
 * it counts as often as it is looked up. So when a few keys make most lookups, the count rests on a few
 * trials. */
#ifndef COMMAND_MEASURE_INTERVAL_H
#define COMMAND_MEASURE_INTERVAL_H

#include <stdint.h>

/* What filters answered about keys that their tables do not have. */
typedef struct filter_trials {
    uint64_t false_positives, negatives; /* In lookups. */
    /* The sum, over the trials that were false positives, of the square of the key's lookups. */
    double squares;
    uint64_t most_repeats; /* The lookups of the commonest key among all the trials. */
} filter_trials;

void filter_trials_add(filter_trials *sum, filter_trials more);

typedef struct estimate {
    double value, low, high;
} estimate;

/* The rate of false positives, with an interval that holds the filters' true rate at least 95% of the time.
 */
estimate estimate_rate(filter_trials trials);

/* The same for a sum of rare events of different weights, given its mean and variance and the largest weight.
 */
estimate estimate_count(double mean, double variance, double heaviest);

#endif
