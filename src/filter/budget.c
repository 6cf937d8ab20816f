/* An absent key wastes the sum of the runs' false-positive rates, and a bit per key costs less in a small run
 * than in a large one. The sum is least when each run's rate is in proportion to its keys (Monkey: Dayan,
 * Athanassoulis and Idreos, 2017). A rate falls as e^(-slope * bits), so a run with a share w of the keys
 * gets base - ln(w) / slope bits, and only `base` remains to be found. */
#include "filter/budget.h"

#include "filter/filter.h"
#include "filter/maths.h"

#include <math.h>

#define BLOOM_SLOPE (PT_LN_2 * PT_LN_2)
#define RIBBON_SLOPE (PT_LN_2 / 1.05)
#define LOWEST_BASE (-100.0) /* Here even one key in 2^64 is down to the least bits. */
#define HALVINGS 50

static double within_limits(double bits)
{
    return fmin(fmax(bits, PT_MIN_FILTER_BITS), PT_MAX_FILTER_BITS);
}

static double bits_for_share(double base, double slope, double share)
{
    return share > 0 ? within_limits(base - (log(share) / slope)) : PT_MAX_FILTER_BITS;
}

double pt_budget_bits(petal_filter_kind kind, double mean_bits, const uint64_t *run_keys, size_t run_count,
                      size_t index)
{
    double total = 0;
    for (size_t i = 0; i < run_count; i++)
        total += (double)run_keys[i];
    if (index >= run_count || (double)run_keys[index] >= total)
        return within_limits(mean_bits);

    /* The limits spoil the closed form, but the mean still grows with the base, so bisect. What a limit takes
     * from one run thereby goes to the others. */
    const double slope = kind == PETAL_FILTER_RIBBON ? RIBBON_SLOPE : BLOOM_SLOPE;
    double low = LOWEST_BASE;
    double high = PT_MAX_FILTER_BITS;
    for (int step = 0; step < HALVINGS; step++) {
        const double base = (low + high) / 2;
        double mean = 0;
        for (size_t i = 0; i < run_count; i++) {
            const double share = (double)run_keys[i] / total;
            mean += share * bits_for_share(base, slope, share);
        }
        if (mean < mean_bits)
            low = base;
        else
            high = base;
    }
    return bits_for_share(low, slope, (double)run_keys[index] / total);
}
