#include "replay/experiment.h"

#include <stdlib.h>

#define MOST_BITS 24
#define COARSE_STEP 4      /* The search tries 4, 8, 12... bits per key, and then halves its step twice. */
#define CACHE_STEPS 512    /* A cache is a round size, and leaves at most this share of the memory unused. */
#define SAMPLE_MARGIN 1.05 /* The whole trace's filters may be larger than a sample suggests. */

typedef struct comparison {
    experiment *result;
    const petal_options *settings;
    double bytes_per_bit; /* What one more bit per key adds to the filters' peak, as last seen. */
} comparison;

/* Runs a pass into the place after the last, which the caller may then count. */
static petal_status run_next(const comparison *self, const petal_options *options, petal_error *error)
{
    experiment *result = self->result;
    result->passes = reallocate(result->passes, result->count + 1, sizeof *result->passes);
    replay_pass *counted = &result->passes[result->count];
    TRY(replayer_run(&result->replayer, options, counted, error));
    /* Opening the copy of a store may read the system's clock, by which more of its keys have expired. */
    if (counted->answers != result->passes[0].answers && !result->replayer.onto)
        return fail_with(error, PETAL_CORRUPT,
                         "the store gave other answers with filters than without, which is a bug in Petal");
    return PETAL_OK;
}

static bool same_kind(const petal_options *a, const petal_options *b)
{
    return a->filter == b->filter && a->filter_budget == b->filter_budget;
}

static bool was_tried(const experiment *result, const petal_options *options)
{
    for (size_t i = 1; i < result->count; i++) {
        const petal_options *tried = &result->passes[i].options;
        if (same_kind(tried, options) && tried->filter_bits_per_key == options->filter_bits_per_key)
            return true;
    }
    return false;
}

/* ---- Dividing memory ---- */

static double filter_memory(const experiment *result, double counted_bytes)
{
    return result->work.share < 1 ? counted_bytes / result->work.share * SAMPLE_MARGIN : counted_bytes;
}

/* What the filters leave, rounded down. It is 0 if they leave too little to count, or do not fit. */
static uint64_t cache_beside(const experiment *result, double filter_bytes)
{
    uint64_t step = 1024;
    while (step <= result->memory / CACHE_STEPS / 2)
        step *= 2;
    const double left = (double)result->memory - filter_memory(result, filter_bytes);
    return left > 0 ? (uint64_t)(left / (double)step) * step : 0;
}

/* The filters' peak is known only after the pass. So guess it a little high, and if even that was too low,
 * run again with the cache that the real peak leaves. */
static petal_status try_within_memory(comparison *self, petal_options options, petal_error *error)
{
    experiment *result = self->result;
    const double bits = options.filter_bits_per_key;
    double peak = self->bytes_per_bit * bits * 1.02;
    for (;;) {
        const uint64_t cache_size = cache_beside(result, peak);
        if (filter_memory(result, peak) > (double)result->memory) {
            result->unfit_bits = result->unfit_bits > 0 ? fmin(result->unfit_bits, bits) : bits;
            return PETAL_OK;
        }
        options.cache_size = cache_size ? cache_size : PETAL_NO_CACHE;
        TRY(run_next(self, &options, error));
        peak = (double)result->passes[result->count].filter_bytes;
        self->bytes_per_bit = peak / bits;
        if (filter_memory(result, peak) + (double)cache_size <= (double)result->memory) {
            result->count++;
            return PETAL_OK;
        }
    }
}

static petal_status try_filters(comparison *self, petal_options options, double bits, petal_error *error)
{
    options.filter_bits_per_key = bits;
    if (bits < 1 || bits > MOST_BITS || was_tried(self->result, &options))
        return PETAL_OK;
    if (self->result->memory)
        return try_within_memory(self, options, error);
    TRY(run_next(self, &options, error));
    self->result->count++;
    return PETAL_OK;
}

static double bits_of(const replay_pass *counted)
{
    return counted->options.filter == PETAL_FILTER_NONE ? 0 : counted->options.filter_bits_per_key;
}

/* The pass with filters whose lookups read least, and of several such, the one with the fewest bits; or else
 * the first pass. Its filters are of this kind, or of any if that is NULL. A small cache loses index blocks
 * too, so those count. */
static size_t fewest_reads(const experiment *result, const petal_options *kind)
{
    size_t best = 0;
    for (size_t i = 1; i < result->count; i++) {
        const replay_pass *counted = &result->passes[i];
        const uint64_t reads = pass_lookup_reads(counted);
        const uint64_t fewest = best ? pass_lookup_reads(&result->passes[best]) : UINT64_MAX;
        if ((!kind || same_kind(&counted->options, kind)) &&
            (reads < fewest || (reads == fewest && bits_of(counted) < bits_of(&result->passes[best]))))
            best = i;
    }
    return best;
}

static petal_status search_bits(comparison *self, const petal_options *kind, petal_error *error)
{
    for (int bits = COARSE_STEP; bits <= MOST_BITS; bits += COARSE_STEP)
        TRY(try_filters(self, *kind, bits, error));
    for (int step = COARSE_STEP / 2; step > 0; step /= 2) {
        const double best = bits_of(&self->result->passes[fewest_reads(self->result, kind)]);
        TRY(try_filters(self, *kind, best - step, error));
        TRY(try_filters(self, *kind, best + step, error));
    }
    return PETAL_OK;
}

/* ---- Choosing ---- */

/* Of the passes with filters whose saving is close to the best, the one with the fewest bits. At equal bits
 * Bloom comes first, and wins, being faster. */
static size_t cheapest_near_best(const experiment *result)
{
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 1; i < result->count; i++)
        if (pass_block_reads(&result->passes[i]) < fewest)
            fewest = pass_block_reads(&result->passes[i]);
    const double tolerated = SAVING_TOLERANCE * (double)pass_block_reads(filters_off(result));
    size_t best = 0;
    for (size_t i = 1; i < result->count; i++)
        if ((double)(pass_block_reads(&result->passes[i]) - fewest) <= tolerated &&
            (best == 0 || bits_of(&result->passes[i]) < bits_of(&result->passes[best])))
            best = i;
    return best;
}

static int pass_order(const void *left, const void *right)
{
    const petal_options *a = &((const replay_pass *)left)->options;
    const petal_options *b = &((const replay_pass *)right)->options;
    if (a->filter != b->filter)
        return a->filter < b->filter ? -1 : 1;
    if (a->filter_budget != b->filter_budget)
        return a->filter_budget < b->filter_budget ? -1 : 1;
    return (a->filter_bits_per_key > b->filter_bits_per_key) -
           (a->filter_bits_per_key < b->filter_bits_per_key);
}

static petal_options options_of_choice(const petal_options *settings, const petal_options *choice)
{
    petal_options options = *settings;
    options.filter = choice->filter ? choice->filter : options.filter;
    options.filter_budget = choice->filter_budget ? choice->filter_budget : options.filter_budget;
    if (choice->filter_bits_per_key > 0)
        options.filter_bits_per_key = choice->filter_bits_per_key;
    return options;
}

static petal_status try_choice(comparison *self, const petal_options *choice, petal_error *error)
{
    const petal_options options = options_of_choice(self->settings, choice);
    /* Where little is read, there is nothing to search for. */
    if (self->result->memory && choice->filter_bits_per_key == 0 &&
        pass_block_reads(filters_off(self->result)) >= LEAST_BLOCK_READS)
        return search_bits(self, &options, error);
    return try_filters(self, options, options.filter_bits_per_key, error);
}

petal_status comparison_run(experiment *result, const petal_options *settings, const filter_choices *choices,
                            petal_error *error)
{
    comparison self = {result, settings, 0};
    petal_options first = *settings;
    first.filter = PETAL_FILTER_NONE;
    if (result->no_baseline)
        first = options_of_choice(settings, &choices->each[0]);
    TRY(run_next(&self, &first, error));
    result->count = 1;
    if (result->no_baseline)
        return PETAL_OK;
    self.bytes_per_bit = (double)filters_off(result)->most_entries / 8;
    for (size_t i = 0; i < choices->count; i++)
        TRY(try_choice(&self, &choices->each[i], error));

    qsort(result->passes + 1, result->count - 1, sizeof *result->passes, pass_order);
    result->recommends = has_choices(result) && pass_block_reads(filters_off(result)) >= LEAST_BLOCK_READS;
    result->chosen =
        result->memory && result->recommends ? fewest_reads(result, NULL) : cheapest_near_best(result);
    /* To go without filters is a grave step, so it must win by more than chance: two standard deviations. */
    const double off = (double)pass_lookup_reads(filters_off(result));
    if (result->memory && result->recommends &&
        (double)pass_lookup_reads(filters_on(result)) > off + (2 * sqrt(2 * off)))
        result->chosen = 0;
    return PETAL_OK;
}
