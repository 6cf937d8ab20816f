#include "filter/ribbon.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/hash.h"

#include <math.h>

#define WIDTH 128
/* No key starts in the last rows, so without these the others would be too crowded in a small filter. */
#define END_ROWS 32
#define MOST_SEEDS 4
#define ROWS_PER_SAMPLE 32
#define PREFETCH_AHEAD 8
#define COLUMNS_PER_BRANCH 4

/* 128 bits, one for each row from some first row on. */
typedef struct band {
    uint64_t low, high;
} band;

/* ---- Shapes ---- */

pt_ribbon pt_ribbon_shape(uint32_t groups, uint64_t words)
{
    return (pt_ribbon){.groups = groups,
                       .narrow_groups = groups - (uint32_t)(words % groups),
                       .columns = (uint32_t)(words / groups)};
}

pt_ribbon pt_ribbon_plan(uint64_t keys, double bits_per_key)
{
    /* Where keys crowd, their equations imply those of absent keys too. The paper's (4 + r/4)/128 spare rows
     * per key keep that much rarer than 2^-r. */
    const double rows_per_key = 1 + ((4 + (bits_per_key / 4)) / WIDTH);
    const double rows = ceil((double)keys * rows_per_key) + END_ROWS;
    const double groups = fmax(ceil(rows / PT_RIBBON_GROUP_ROWS), PT_RIBBON_SPAN);
    /* A small filter has many rows for its keys. It overspends sooner than lose over a tenth
     * of its columns. */
    const double words = fmax((double)keys * bits_per_key / 64, groups * 0.9 * bits_per_key / rows_per_key);
    return pt_ribbon_shape((uint32_t)groups, (uint64_t)ceil(words));
}

static uint32_t columns_of(const pt_ribbon *shape, uint64_t group)
{
    return shape->columns + (group >= shape->narrow_groups);
}

double pt_ribbon_rate(const pt_ribbon *shape)
{
    const uint32_t first_groups = shape->groups - (PT_RIBBON_SPAN - 1);
    const double narrow_share = (double)PT_MIN(shape->narrow_groups, first_groups) / first_groups;
    return ldexp(narrow_share + ((1 - narrow_share) / 2), -(int)shape->columns);
}

/* ---- Building ---- */

/* The rows that a hash picks. The first is always among them. */
static inline band picks_of(uint64_t hash)
{
    return (band){pt_mix(hash) | 1, pt_mix(~hash)};
}

/* Gaussian elimination, a key at a time. Each row keeps at most one equation, which starts at that row. A new
 * equation that finds its place taken is XORed with the one there, and so starts further on. Returns the free
 * place that it reaches, or NULL if the others imply it, as they do for a repeated key. */
static inline band *eliminate(band *equations, uint64_t row, band *picks)
{
    while (equations[row].low) {
        picks->low ^= equations[row].low;
        picks->high ^= equations[row].high;
        if (!picks->low) {
            if (!picks->high)
                return NULL;
            *picks = (band){picks->high, 0};
            row += 64;
        }
        const unsigned skip = pt_trailing_zeros(picks->low);
        picks->low = (picks->low >> skip) | (picks->high << 1 << (63 - skip));
        picks->high >>= skip;
        row += skip;
    }
    return &equations[row];
}

static void add_equations(const pt_ribbon *shape, uint64_t seed, const uint64_t *hashes, size_t count,
                          band *equations)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            const band *soon =
                &equations[pt_ribbon_first_row(shape, pt_mix(hashes[i + PREFETCH_AHEAD] ^ seed))];
            PT_PREFETCH_TO_WRITE(soon);
            PT_PREFETCH_TO_WRITE(soon + (PT_CACHE_LINE / sizeof(band)));
        }
        const uint64_t hash = pt_mix(hashes[i] ^ seed);
        band picks = picks_of(hash);
        band *place = eliminate(equations, pt_ribbon_first_row(shape, hash), &picks);
        if (place)
            *place = picks;
    }
}

/* Now and then so many keys fall on one stretch of rows that they imply every equation there, and any absent
 * key that falls there too is a "maybe". Whether such stretches would add over a quarter to the rate. */
static bool is_crowded(const pt_ribbon *shape, band *equations)
{
    const uint64_t samples = pt_ribbon_first_row(shape, UINT64_MAX) / ROWS_PER_SAMPLE + 1;
    uint64_t implied = 0;
    for (uint64_t i = 0; i < samples; i++) {
        band picks = picks_of(pt_mix(i + 1));
        implied += !eliminate(equations, i * ROWS_PER_SAMPLE, &picks);
    }
    return (double)implied > (double)samples * pt_ribbon_rate(shape) / 4;
}

/* Back substitution, from the last row up. `solved` holds each column's bits from the current row on. */
static void solve(const pt_ribbon *shape, const band *equations, uint8_t *bits)
{
    band solved[PT_RIBBON_MAX_COLUMNS] = {{0}};
    for (uint64_t group = shape->groups; group-- > 0;) {
        const uint32_t columns = columns_of(shape, group);
        for (uint64_t row = (group + 1) * PT_RIBBON_GROUP_ROWS; row-- > group * PT_RIBBON_GROUP_ROWS;) {
            const band picks = equations[row];
            /* A row with no equation is free, and must be random: all zeros would say "maybe" to anything. */
            uint64_t free_bits = picks.low ? 0 : pt_mix(~row);
            for (uint32_t column = 0; column < columns; column++, free_bits >>= 1) {
                const band later = {solved[column].low << 1,
                                    (solved[column].high << 1) | (solved[column].low >> 63)};
                const uint64_t picked = (later.low & picks.low) ^ (later.high & picks.high) ^ (free_bits & 1);
                solved[column] = (band){later.low | pt_parity(picked), later.high};
            }
        }
        uint8_t *words = bits + pt_ribbon_offset(shape, group);
        for (size_t column = 0; column < columns; column++)
            pt_store_u64(words + (column * sizeof(uint64_t)), solved[column].low);
    }
}

petal_status pt_ribbon_build(const pt_ribbon *shape, uint64_t *seed, const uint64_t *hashes, size_t count,
                             uint8_t *bits, petal_error *error)
{
    const size_t group_size = PT_RIBBON_GROUP_ROWS * sizeof(band);
    band *equations = pt_alloc_zeroed(shape->groups, group_size);
    if (!equations)
        return pt_error_no_memory(error);
    add_equations(shape, *seed, hashes, count, equations);
    for (unsigned seeds = 1; seeds < MOST_SEEDS && is_crowded(shape, equations); seeds++) {
        *seed = pt_mix(*seed + 1);
        memset(equations, 0, shape->groups * group_size);
        add_equations(shape, *seed, hashes, count, equations);
    }
    solve(shape, equations, bits);
    pt_free(equations);
    return PETAL_OK;
}

/* ---- Asking ---- */

/* A hash's picks, cut to fit the three groups that they fall in. */
typedef struct query {
    const uint8_t *words[PT_RIBBON_SPAN];
    uint64_t masks[PT_RIBBON_SPAN];
    uint32_t columns;
} query;

static inline query query_of(const pt_ribbon *shape, const uint8_t *bits, uint64_t hash)
{
    const uint64_t row = pt_ribbon_first_row(shape, hash);
    const uint64_t group = row / PT_RIBBON_GROUP_ROWS;
    const uint64_t shift = row % PT_RIBBON_GROUP_ROWS;
    const band picks = picks_of(hash);
    return (query){
        .words = {bits + pt_ribbon_offset(shape, group), bits + pt_ribbon_offset(shape, group + 1),
                  bits + pt_ribbon_offset(shape, group + 2)},
        .masks = {picks.low << shift, (picks.low >> 1 >> (63 - shift)) | (picks.high << shift),
                  picks.high >> 1 >> (63 - shift)},
        .columns = columns_of(shape, group),
    };
}

static inline bool column_is_odd(const query *asked, size_t column)
{
    uint64_t picked = 0;
    for (size_t i = 0; i < PT_RIBBON_SPAN; i++)
        picked ^= pt_load_u64(asked->words[i] + (column * sizeof(uint64_t))) & asked->masks[i];
    return pt_parity(picked);
}

bool pt_ribbon_may_contain(const pt_ribbon *shape, const uint8_t *bits, uint64_t hash)
{
    const query asked = query_of(shape, bits, hash);
    /* One column is a coin toss, which the CPU cannot predict. Four together nearly always say no. */
    bool odd = false;
    size_t column = 0;
    for (; column + COLUMNS_PER_BRANCH <= asked.columns; column += COLUMNS_PER_BRANCH) {
        for (size_t i = 0; i < COLUMNS_PER_BRANCH; i++)
            odd |= column_is_odd(&asked, column + i);
        if (odd)
            return false;
    }
    for (; column < asked.columns; column++)
        odd |= column_is_odd(&asked, column);
    return !odd;
}

void pt_ribbon_explain(const pt_ribbon *shape, const uint8_t *bits, uint64_t hash, petal_filter_probe *out)
{
    const query asked = query_of(shape, bits, hash);
    *out = (petal_filter_probe){.line = pt_ribbon_first_row(shape, hash),
                                .lines = (uint64_t)shape->groups * PT_RIBBON_GROUP_ROWS,
                                .probes = asked.columns};
    while (out->passed < out->probes && !column_is_odd(&asked, out->passed))
        out->passed++;
}
