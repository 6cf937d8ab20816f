/* A table's filter lets a lookup skip the table without reading it. It is built once, from the hashes of the
 * table's keys, and is a Bloom or a ribbon filter.
 *
 *   Bloom:   lines (64 bytes each) | seed (u64) | probes (u32) | 1 (u8)
 *   ribbon:  words (8 bytes each)  | seed (u64) | groups (u32) | 2 (u8)
 *
 * Each filter remixes a key's hash with its own seed, so a key that fools one is no likelier to fool the
 * next.
 *
 * Invariant: a hash that was added always tests positive. */
#ifndef PT_FILTER_FILTER_H
#define PT_FILTER_FILTER_H

#include "base/error.h"
#include "base/hash.h"
#include "filter/blocked.h"
#include "filter/ribbon.h"

#include <petal/inspect.h>

#define PT_MIN_FILTER_BITS 1.0
#define PT_MAX_FILTER_BITS 24.0

/* A parsed filter. It borrows its bytes, and any number of threads may ask it. */
typedef struct pt_filter {
    petal_filter_kind kind;
    const uint8_t *bits;
    uint64_t seed;
    union {
        pt_blocked bloom;
        pt_ribbon ribbon;
    };
} pt_filter;

/* The bytes that a filter of `count` hashes takes, all included. `kind` is Bloom or ribbon.
 * `bits_per_key` is memory spent, and is held to the limits above; a small filter is rounded up. */
size_t pt_filter_size(petal_filter_kind kind, uint64_t count, double bits_per_key);

/* Fills all pt_filter_size bytes of `out`. Hashes may repeat. */
PT_MUST_USE petal_status pt_filter_build(petal_filter_kind kind, double bits_per_key, uint64_t seed,
                                         const uint64_t *hashes, size_t count, uint8_t *out,
                                         petal_error *error);

/* Safe on any bytes, at any address; fastest if they start on a cache line. */
PT_MUST_USE petal_status pt_filter_parse(petal_slice bytes, pt_filter *out, petal_error *error);

/* Starts fetching the memory that testing a hash will need. A compiler that does not inline this may take it
 * for a call with no effect, and drop it. */
PT_ALWAYS_INLINE static inline void pt_filter_prefetch(const pt_filter *filter, uint64_t hash)
{
    hash = pt_mix(hash ^ filter->seed);
    if (filter->kind == PETAL_FILTER_BLOOM) {
        PT_PREFETCH(filter->bits + pt_blocked_offset(&filter->bloom, hash));
        return;
    }
    const uint64_t group = pt_ribbon_first_row(&filter->ribbon, hash) / PT_RIBBON_GROUP_ROWS;
    for (uint64_t i = 0; i < PT_RIBBON_SPAN; i++)
        PT_PREFETCH(filter->bits + pt_ribbon_offset(&filter->ribbon, group + i));
}

static inline bool pt_filter_may_contain(const pt_filter *filter, uint64_t hash)
{
    hash = pt_mix(hash ^ filter->seed);
    return filter->kind == PETAL_FILTER_BLOOM ? pt_blocked_may_contain(&filter->bloom, filter->bits, hash)
                                              : pt_ribbon_may_contain(&filter->ribbon, filter->bits, hash);
}

/* The probes behind pt_filter_may_contain's answer. */
void pt_filter_explain(const pt_filter *filter, uint64_t hash, petal_filter_probe *out);

/* The false-positive rate to expect of the filter that pt_filter_build makes from these. */
double pt_filter_predicted_rate(petal_filter_kind kind, uint64_t count, double bits_per_key);

#endif
