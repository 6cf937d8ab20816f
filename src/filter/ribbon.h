/* The homogeneous ribbon filter (Dillinger and Walzer, 2021) is a matrix of bits, with a few more rows than
 * keys. A hash picks 128 neighbouring rows and a random half of those, and says "maybe" if in every column
 * the picked bits XOR to zero. Building solves those equations for the keys. Any other hash passes each
 * column half the time, so r columns give a rate of 2^-r, for little more than r bits per key.
 *
 * Rows are stored in groups of 64, each group as one 64-bit word per column. The later groups may have one
 * column more than the earlier, which gives fractional sizes. Hashes must be well mixed.
 *
 * Invariant: every equation is "... = 0", so none can contradict the others, and building never fails. */
#ifndef PT_FILTER_RIBBON_H
#define PT_FILTER_RIBBON_H

#include "base/error.h"
#include "filter/fastrange.h"

#include <petal/inspect.h>

#define PT_RIBBON_GROUP_ROWS 64
#define PT_RIBBON_SPAN 3 /* The groups that 128 rows may touch, and so the fewest that a filter has. */
#define PT_RIBBON_MAX_COLUMNS 32

typedef struct pt_ribbon {
    uint32_t groups;
    uint32_t narrow_groups; /* The first so many have `columns` columns, and the rest one more. */
    uint32_t columns;
} pt_ribbon;

/* The shape for `keys` keys in about `bits_per_key` bits each. */
pt_ribbon pt_ribbon_plan(uint64_t keys, double bits_per_key);

/* The shape that spreads `words` words over `groups` groups. */
pt_ribbon pt_ribbon_shape(uint32_t groups, uint64_t words);

/* Where a group starts, in bytes. The group past the last gives the filter's size. */
static inline size_t pt_ribbon_offset(const pt_ribbon *shape, uint64_t group)
{
    const uint64_t wide_groups = group > shape->narrow_groups ? group - shape->narrow_groups : 0;
    return (size_t)((group * shape->columns) + wide_groups) * sizeof(uint64_t);
}

static inline uint64_t pt_ribbon_first_row(const pt_ribbon *shape, uint64_t hash)
{
    return pt_fastrange(hash, (uint64_t)(shape->groups - (PT_RIBBON_SPAN - 1)) * PT_RIBBON_GROUP_ROWS);
}

/* Builds the filter of pt_mix(hashes[i] ^ seed). It replaces an unlucky seed. */
PT_MUST_USE petal_status pt_ribbon_build(const pt_ribbon *shape, uint64_t *seed, const uint64_t *hashes,
                                         size_t count, uint8_t *bits, petal_error *error);

bool pt_ribbon_may_contain(const pt_ribbon *shape, const uint8_t *bits, uint64_t hash);
void pt_ribbon_explain(const pt_ribbon *shape, const uint8_t *bits, uint64_t hash, petal_filter_probe *out);
double pt_ribbon_rate(const pt_ribbon *shape);

#endif
