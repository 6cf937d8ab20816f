/* The textbook formula, p = (1 - e^(-kn/m))^k, solved for whichever terms are missing. */
#include "base/error.h"
#include "filter/maths.h"

#include <petal/bloom.h>

#include <inttypes.h>
#include <math.h>

#define MAX_PROBES 1100 /* At the best size, more would give a rate too small for a double. */
#define MAX_TERM 0x1p63

_Static_assert(sizeof(petal_bloom_formula) == 4 * 8, "no hidden padding");

/* m/n, from the probes, the rate or both. */
static double bits_per_item(double probes, double rate)
{
    if (rate == 0)
        return probes / PT_LN_2;
    if (probes == 0 && rate <= 0.5)
        return -log(rate) / (PT_LN_2 * PT_LN_2);
    probes = fmax(probes, 1); /* Above a half, the best number would be less than one probe. */
    return -probes / log1p(-pow(rate, 1 / probes));
}

static petal_status solve_size(petal_bloom_formula *terms, petal_error *error)
{
    const double ratio = bits_per_item((double)terms->probes, terms->error_rate);
    const double size =
        terms->items ? fmax(ceil((double)terms->items * ratio), 1) : floor((double)terms->bits / ratio);
    if (size >= MAX_TERM)
        return pt_error_set(error, PETAL_INVALID, "the answer is past the limit of 2^63");
    if (size < 1)
        return pt_error_set(error, PETAL_INVALID,
                            "%" PRIu64 " bits are too few for one item, which needs %.3g", terms->bits,
                            ratio);
    *(terms->items ? &terms->bits : &terms->items) = (uint64_t)size;
    return PETAL_OK;
}

static double rate_with(const petal_bloom_formula *terms, uint64_t probes)
{
    return pt_textbook_rate((double)terms->bits, (double)terms->items, (uint32_t)probes);
}

static uint64_t best_probes(const petal_bloom_formula *terms)
{
    const double ideal = (double)terms->bits / (double)terms->items * PT_LN_2;
    const uint64_t below = (uint64_t)fmin(fmax(ideal, 1), MAX_PROBES - 1);
    return rate_with(terms, below + 1) < rate_with(terms, below) ? below + 1 : below;
}

static petal_status solve_fewest_probes(petal_bloom_formula *terms, petal_error *error)
{
    const uint64_t best = best_probes(terms);
    for (terms->probes = 1; terms->probes <= best; terms->probes++)
        if (rate_with(terms, terms->probes) <= terms->error_rate)
            return PETAL_OK;
    return pt_error_set(error, PETAL_INVALID,
                        "%" PRIu64 " items in %" PRIu64
                        " bits cannot have a rate of %g: the lowest is %.4g, with %" PRIu64 " probes",
                        terms->items, terms->bits, terms->error_rate, rate_with(terms, best), best);
}

static petal_status solve(petal_bloom_formula *terms, petal_error *error)
{
    if (!(terms->error_rate >= 0 && terms->error_rate < 1))
        return pt_error_set(error, PETAL_INVALID, "the error rate must be above 0 and below 1, not %g",
                            terms->error_rate);
    if (terms->probes > MAX_PROBES)
        return pt_error_set(error, PETAL_INVALID, "the probes are limited to %d", MAX_PROBES);
    const int given = (terms->items > 0) + (terms->bits > 0) + (terms->probes > 0) + (terms->error_rate > 0);
    if (given < 2 || given > 3 || (!terms->items && !terms->bits))
        return pt_error_set(
            error, PETAL_INVALID,
            "give two or three of items, bits, probes and rate, with items or bits among them");

    if (!terms->items || !terms->bits)
        TRY(solve_size(terms, error));
    else if (terms->error_rate > 0)
        return solve_fewest_probes(terms, error);
    if (!terms->probes)
        terms->probes = best_probes(terms);
    if (terms->error_rate == 0)
        terms->error_rate = rate_with(terms, terms->probes);
    return PETAL_OK;
}

petal_status petal_bloom_solve(petal_bloom_formula *formula, petal_error *error)
{
    if (!formula)
        return pt_error_null(error, "formula");
    petal_bloom_formula terms = *formula;
    TRY(solve(&terms, error));
    *formula = terms;
    return PETAL_OK;
}
