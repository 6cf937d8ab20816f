/* How sure a rate of false positives is. A key that is looked up again gets the same answer, so it is
 * evidence only once, however many reads it wastes. */
#include "measure/filter_counts.h"

#include <math.h>

#define Z 1.959964     /* 95% of a normal distribution lies within so many standard deviations. */
#define MANY_EVENTS 10 /* With fewer, Wilson's interval misses too often. */

void filter_trials_add(filter_trials *sum, filter_trials more)
{
    sum->false_positives += more.false_positives;
    sum->negatives += more.negatives;
    sum->distinct_false_positives += more.distinct_false_positives;
    sum->distinct_negatives += more.distinct_negatives;
}

static estimate wilson_interval(double events, double trials)
{
    const double centre = (events + (Z * Z / 2)) / (trials + (Z * Z));
    const double reach = Z * sqrt((events * (1 - (events / trials))) + (Z * Z / 4)) / (trials + (Z * Z));
    return (estimate){events / trials, centre - reach, centre + reach};
}

/* A bound on the mean of a Poisson count, by Byar's approximation. */
static double poisson_bound(double events, double z)
{
    return events > 0 ? events * pow(1 - (1 / (9 * events)) + (z / (3 * sqrt(events))), 3) : 0;
}

static estimate poisson_interval(double events, double trials)
{
    return (estimate){events / trials, poisson_bound(events, -Z) / trials,
                      poisson_bound(events + 1, Z) / trials};
}

estimate estimate_rate(filter_trials trials)
{
    const double events = (double)trials.distinct_false_positives;
    const double count = events + (double)trials.distinct_negatives;
    if (count == 0)
        return (estimate){0, 0, 1};
    const estimate distinct =
        events >= MANY_EVENTS ? wilson_interval(events, count) : poisson_interval(events, count);
    const double share = (double)trials.false_positives / (double)(trials.false_positives + trials.negatives);
    return (estimate){share, fmin(distinct.low, share), fmin(fmax(distinct.high, share), 1)};
}

int number_order(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}
