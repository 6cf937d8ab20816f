#include "measure/interval.h"

#include <math.h>

#define Z 1.959964     /* 95% of a normal distribution lies within so many standard deviations. */
#define MANY_EVENTS 10 /* With fewer, Wilson's interval misses too often. */

void filter_trials_add(filter_trials *sum, filter_trials more)
{
    sum->false_positives += more.false_positives;
    sum->negatives += more.negatives;
    sum->squares += more.squares;
    sum->most_repeats = sum->most_repeats > more.most_repeats ? sum->most_repeats : more.most_repeats;
}

/* The point of a gamma distribution that corresponds to `z` in the normal one, by Wilson and Hilferty's cube.
 */
static double gamma_quantile(double mean, double variance, double z)
{
    if (mean <= 0)
        return 0;
    const double spread = variance / (9 * mean * mean);
    return mean * pow(fmax(1 - spread + (z * sqrt(spread)), 0), 3);
}

/* Fay and Feuer's gamma interval. Its upper end allows for one more event of the largest weight, since the
 * commonest key usually does not pass, and then leaves no trace in the count. */
estimate estimate_count(double mean, double variance, double heaviest)
{
    return (estimate){mean, gamma_quantile(mean, variance, -Z),
                      gamma_quantile(mean + heaviest, variance + (heaviest * heaviest), Z)};
}

static estimate wilson_interval(double rate, double trials)
{
    const double centre = ((rate * trials) + (Z * Z / 2)) / (trials + (Z * Z));
    const double reach = Z * sqrt((rate * (1 - rate) * trials) + (Z * Z / 4)) / (trials + (Z * Z));
    return (estimate){rate, centre - reach, fmin(centre + reach, 1)};
}

estimate estimate_rate(filter_trials trials)
{
    const double events = (double)trials.false_positives;
    const double lookups = events + (double)trials.negatives;
    if (lookups == 0)
        return (estimate){0, 0, 1};
    if (trials.most_repeats <= 1 && events >= MANY_EVENTS)
        return wilson_interval(events / lookups, lookups);
    const estimate count = estimate_count(events, trials.squares, fmax((double)trials.most_repeats, 1));
    return (estimate){events / lookups, count.low / lookups, fmin(count.high / lookups, 1)};
}
