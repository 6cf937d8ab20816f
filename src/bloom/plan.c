/* Sizes come from searching a model of the rate, not from the textbook formula. That formula gives the rate
 * of a huge filter with average luck; a filter of ten items that is sized by it misses its rate
 * half the time. */
#include "bloom/plan.h"

#include "base/bytes.h"
#include "base/options_abi.h"
#include "filter/blocked.h"
#include "filter/maths.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_RATE 0.01
#define DEFAULT_REGION_BITS 4
#define DEFAULT_GROWTH 2
#define BAD_LUCK 4 /* Standard deviations. */

/* Each stage's rate over the last one's. At 0.8 a stage costs half a bit per item more than the last. */
#define TIGHTENING 0.8

_Static_assert(sizeof(petal_bloom_kind) == 4, "enums are 32 bits");
_Static_assert(sizeof(petal_bloom_options) == (5 * 8) + (4 * 4), "no hidden padding");

/* ---- The model ---- */

static uint32_t max_probes(petal_bloom_kind kind)
{
    return kind == PETAL_BLOOM_BLOCKED ? PETAL_MAX_PROBES : PETAL_BLOOM_MAX_PROBES;
}

static uint64_t whole_lines(const petal_bloom_options *shape)
{
    return (shape->bits + PT_LINE_BITS - 1) / PT_LINE_BITS;
}

double pt_collision_rate(petal_bloom_kind kind, uint64_t bits, uint64_t items)
{
    if (kind == PETAL_BLOOM_BLOCKED) /* In one line, 32 bits tell items apart. */
        return ldexp((double)items * PT_LINE_BITS / (double)bits, -32);
    /* A series that starts a step before or after another's shares all positions but one, and so on. */
    return ldexp(3 * (double)items, -64);
}

/* The rate at capacity of a filter that was unlucky with its items. */
static double unlucky_rate(const petal_bloom_options *shape, uint32_t probes)
{
    if (shape->kind == PETAL_BLOOM_BLOCKED) {
        const pt_spread rate = pt_blocked_rate(whole_lines(shape), shape->capacity, probes);
        return rate.mean + (BAD_LUCK * rate.deviation) +
               pt_collision_rate(shape->kind, whole_lines(shape) * PT_LINE_BITS, shape->capacity);
    }
    const double bits = (double)shape->bits;
    const double throws = (double)shape->capacity * probes;
    const pt_spread fill = pt_fill(bits, throws);
    const double rate = pow(fmin(fill.mean + (BAD_LUCK * fill.deviation), fmin(throws / bits, 1)), probes);
    /* A scalable filter must grow even when collisions outweigh a stage's small share of the rate. */
    return shape->kind == PETAL_BLOOM_SCALABLE
               ? rate
               : rate + pt_collision_rate(shape->kind, shape->bits, shape->capacity);
}

/* The probes that were asked for, or else the best number, which is the textbook's or a few less. */
static uint32_t choose_probes(const petal_bloom_options *shape)
{
    if (shape->probes)
        return shape->probes;
    const double textbook = ceil((double)shape->bits / (double)shape->capacity * PT_LN_2);
    uint32_t probes = (uint32_t)fmin(textbook, max_probes(shape->kind));
    for (double rate = unlucky_rate(shape, probes); probes > 1; probes--) {
        const double with_fewer = unlucky_rate(shape, probes - 1);
        if (with_fewer > rate)
            break;
        rate = with_fewer;
    }
    return probes;
}

static double rate_of(const petal_bloom_options *shape)
{
    return unlucky_rate(shape, choose_probes(shape));
}

/* ---- Searching it ---- */

/* Sets `*field`, which is in `shape`, as near to `bad` as still meets the rate. False if not even `good`
 * does. */
static bool search(const petal_bloom_options *shape, uint64_t *field, uint64_t good, uint64_t bad)
{
    *field = good;
    if (rate_of(shape) > shape->error_rate)
        return false;
    while (PT_MAX(good, bad) - PT_MIN(good, bad) > 1) {
        *field = (good + bad) / 2;
        if (rate_of(shape) <= shape->error_rate)
            good = *field;
        else
            bad = *field;
    }
    *field = good;
    return true;
}

static void round_bits(petal_bloom_options *shape)
{
    if (shape->kind == PETAL_BLOOM_BLOCKED)
        shape->bits = whole_lines(shape) * PT_LINE_BITS;
}

/* Fills in whichever of one stage's bits, capacity, rate and probes are zero. */
static petal_status solve(petal_bloom_options *shape, petal_error *error)
{
    if (!shape->bits) {
        if (!search(shape, &shape->bits, PETAL_BLOOM_MAX_BITS, 0))
            return pt_error_set(error, PETAL_INVALID,
                                "no %s filter within the limit of 2^48 bits holds %" PRIu64
                                " items at a rate of %g",
                                petal_bloom_kind_name(shape->kind), shape->capacity, shape->error_rate);
        round_bits(shape);
    } else if (shape->error_rate == 0) {
        if (!shape->capacity)
            shape->capacity = (uint64_t)fmax((double)shape->bits * PT_LN_2 / shape->probes, 1);
        shape->error_rate = fmin(fmax(rate_of(shape), PETAL_BLOOM_MIN_RATE), 1);
    } else if (shape->capacity ? rate_of(shape) > shape->error_rate * PT_RATE_ROUNDING
                               : !search(shape, &shape->capacity, 1, PETAL_BLOOM_MAX_BITS + 1)) {
        return pt_error_set(error, PETAL_INVALID,
                            "%" PRIu64 " bits are too few for a capacity of %" PRIu64
                            " at a rate of %g: they give %.3g",
                            shape->bits, shape->capacity, shape->error_rate, rate_of(shape));
    }
    shape->probes = choose_probes(shape);
    return PETAL_OK;
}

/* ---- Stages ---- */

uint64_t pt_stage_capacity(const petal_bloom_options *options, uint32_t level)
{
    uint64_t capacity = options->capacity;
    for (; level > 0 && capacity <= PETAL_BLOOM_MAX_BITS; level--)
        capacity *= options->growth;
    return capacity;
}

double pt_stage_rate(const petal_bloom_options *options, uint32_t level)
{
    return options->error_rate * (1 - TIGHTENING) * pow(TIGHTENING, level);
}

petal_status pt_plan_stage(const petal_bloom_options *options, uint32_t level, petal_bloom_options *out,
                           petal_error *error)
{
    *out = (petal_bloom_options){.kind = PETAL_BLOOM_SCALABLE,
                                 .capacity = pt_stage_capacity(options, level),
                                 .error_rate = pt_stage_rate(options, level)};
    return solve(out, error);
}

static petal_status solve_first_stage(petal_bloom_options *options, petal_error *error)
{
    const double overall_rate = options->error_rate;
    options->error_rate = pt_stage_rate(options, 0);
    const petal_status status = solve(options, error);
    if (status != PETAL_OK)
        return pt_error_wrap(error, status, "the first stage, which gets a fifth of the rate");
    options->error_rate = overall_rate > 0 ? overall_rate : options->error_rate / (1 - TIGHTENING);
    if (options->error_rate >= 1)
        return pt_error_set(
            error, PETAL_INVALID,
            "a scalable filter's first stage needs a rate under 0.2: give it more bits or probes");
    return PETAL_OK;
}

/* ---- Options ---- */

static petal_status check_limits(const petal_bloom_options *options, petal_error *error)
{
    if (!petal_bloom_kind_name(options->kind))
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "filter kind %u needs a later release than Petal " PETAL_VERSION,
                            (unsigned)options->kind);
    if (options->capacity > PETAL_BLOOM_MAX_BITS || options->bits > PETAL_BLOOM_MAX_BITS)
        return pt_error_set(error, PETAL_INVALID, "a filter's capacity and bits are limited to 2^48");
    if (options->probes > max_probes(options->kind))
        return pt_error_set(error, PETAL_INVALID,
                            "a %s filter makes at most %" PRIu32 " probes, not %" PRIu32,
                            petal_bloom_kind_name(options->kind), max_probes(options->kind), options->probes);
    if (options->region_bits && options->kind != PETAL_BLOOM_DELETABLE)
        return pt_error_set(error, PETAL_INVALID, "only a deletable filter has regions");
    if (options->growth && options->kind != PETAL_BLOOM_SCALABLE)
        return pt_error_set(error, PETAL_INVALID, "only a scalable filter has a growth");
    if (options->growth == 1 || options->growth > PT_MAX_GROWTH)
        return pt_error_set(error, PETAL_INVALID, "the growth must be from 2 to %d, not %" PRIu32,
                            PT_MAX_GROWTH, options->growth);
    return PETAL_OK;
}

petal_status pt_plan_check_complete(const petal_bloom_options *options, petal_error *error)
{
    TRY(check_limits(options, error));
    const bool has_rate = options->error_rate >= PETAL_BLOOM_MIN_RATE && options->error_rate <= 1;
    if (!has_rate || !options->capacity || !options->bits || !options->probes ||
        (options->kind == PETAL_BLOOM_BLOCKED && options->bits % PT_LINE_BITS) ||
        (options->kind == PETAL_BLOOM_DELETABLE && !options->region_bits) ||
        (options->kind == PETAL_BLOOM_SCALABLE && !options->growth))
        return pt_error_set(error, PETAL_INVALID, "no %s filter has this shape",
                            petal_bloom_kind_name(options->kind));
    return PETAL_OK;
}

petal_status pt_plan_filter(const petal_bloom_options *given, petal_bloom_options *out, petal_error *error)
{
    TRY(pt_options_abi_import(given, out, sizeof *out, sizeof *out, error));
    TRY(check_limits(out, error));
    if (out->error_rate != 0 && !(out->error_rate >= PETAL_BLOOM_MIN_RATE && out->error_rate < 1))
        return pt_error_set(error, PETAL_INVALID, "the error rate must be at least %g and below 1, not %g",
                            PETAL_BLOOM_MIN_RATE, out->error_rate);
    if (!out->capacity && !out->bits)
        return pt_error_set(error, PETAL_INVALID, "a filter needs a capacity, or a number of bits, above 0");

    const bool rate_follows = out->bits && (out->capacity || out->probes);
    if (out->error_rate == 0 && !rate_follows)
        out->error_rate = DEFAULT_RATE;
    if (out->kind == PETAL_BLOOM_DELETABLE && !out->region_bits)
        out->region_bits = DEFAULT_REGION_BITS;
    if (out->kind == PETAL_BLOOM_SCALABLE && !out->growth)
        out->growth = DEFAULT_GROWTH;
    round_bits(out);
    return out->kind == PETAL_BLOOM_SCALABLE ? solve_first_stage(out, error) : solve(out, error);
}

const char *petal_bloom_kind_name(petal_bloom_kind kind)
{
    static const char *const names[] = {"classic", "blocked", "counting", "deletable", "scalable"};
    return (size_t)kind < sizeof names / sizeof names[0] ? names[kind] : NULL;
}
