#include "filter/maths.h"

#include "filter/blocked.h"

#include <math.h>

#define FULL_LINE_THROWS 10000 /* By now a line has no clear bit left. */
#define NEGLIGIBLE 1e-7

double pt_textbook_rate(double bits, double keys, uint32_t probes)
{
    return pow(-expm1(-(double)probes * keys / bits), probes);
}

pt_spread pt_fill(double bits, double throws)
{
    if (throws <= 0)
        return (pt_spread){0, 0};
    if (bits <= 2)
        return (pt_spread){1 - pow(1 - (1 / bits), throws), 0};
    const double set = -expm1(throws * log1p(-1 / bits));
    const double clear = 1 - set;
    /* Two bits are both clear a little less often than if they were independent. */
    const double covariance = clear * clear * expm1(throws * log1p(-1 / ((bits - 1) * (bits - 1))));
    const double variance = ((set * clear) + ((bits - 1) * covariance)) / bits;
    return (pt_spread){set, sqrt(fmax(variance, 0))};
}

/* The mean of fill^power, to second order in the fill's deviation. */
static double mean_power(pt_spread fill, double power)
{
    if (fill.mean <= 0)
        return 0;
    const double relative = fill.deviation / fill.mean;
    return fmin(1, exp(power * (log(fill.mean) + ((power - 1) / 2 * relative * relative))));
}

/* Sums over the loads that a line may have, each weighted by how likely it is. */
typedef struct line_sums {
    double weight, rate, squared_rate;
} line_sums;

/* Returns what the load added to the rate. */
static double add_load(line_sums *sums, uint64_t load, double weight, uint32_t probes)
{
    const pt_spread fill = pt_fill(PT_LINE_BITS, (double)load * probes);
    const double rate = weight * mean_power(fill, probes);
    sums->weight += weight;
    sums->rate += rate;
    sums->squared_rate += weight * mean_power(fill, 2.0 * probes);
    return rate;
}

pt_spread pt_blocked_rate(uint64_t lines, uint64_t keys, uint32_t probes)
{
    const uint64_t usual = keys / lines;
    if (usual > FULL_LINE_THROWS / probes)
        return (pt_spread){1, 0};

    /* Loads are binomial. Walk up, then down, from the usual one, taking each weight from its neighbour's. */
    const double other_lines = (double)(lines - 1);
    line_sums sums = {0};
    add_load(&sums, usual, 1, probes);
    double weight = 1;
    for (uint64_t load = usual + 1; lines > 1 && load <= keys; load++) {
        weight *= (double)(keys - load + 1) / ((double)load * other_lines);
        if (add_load(&sums, load, weight, probes) <= NEGLIGIBLE * sums.rate)
            break;
    }
    weight = 1;
    for (uint64_t load = usual; lines > 1 && load > 0 && weight > NEGLIGIBLE; load--) {
        weight *= (double)load * other_lines / (double)(keys - load + 1);
        add_load(&sums, load - 1, weight, probes);
    }

    const double mean = sums.rate / sums.weight;
    const double line_variance = fmax((sums.squared_rate / sums.weight) - (mean * mean), 0);
    return (pt_spread){mean, sqrt(line_variance / (double)lines)};
}
