/* A table's filter lets a lookup skip the table without reading it. It is built once, from the hashes of the
 * table's keys, and is a Bloom or a ribbon filter.
 *
 * Invariant: a hash that was added always tests positive. */
#ifndef PT_FILTER_FILTER_H
#define PT_FILTER_FILTER_H

#include "base/error.h"

#include <petal/inspect.h>

#define PT_MIN_FILTER_BITS 1.0
#define PT_MAX_FILTER_BITS 24.0

/* A parsed filter. It borrows its bytes, and any number of threads may ask it. */
typedef struct pt_filter {
    petal_filter_kind kind;
    const uint8_t *bits;
    uint64_t seed;
} pt_filter;

/* The bytes that a filter of `count` hashes takes, all included. `kind` is Bloom or ribbon. */
size_t pt_filter_size(petal_filter_kind kind, uint64_t count, double bits_per_key);

/* Fills all pt_filter_size bytes of `out`. Hashes may repeat. */
PT_MUST_USE petal_status pt_filter_build(petal_filter_kind kind, double bits_per_key, uint64_t seed,
                                         const uint64_t *hashes, size_t count, uint8_t *out,
                                         petal_error *error);

/* Safe on any bytes, at any address; fastest if they start on a cache line. */
PT_MUST_USE petal_status pt_filter_parse(petal_slice bytes, pt_filter *out, petal_error *error);

/* Starts fetching the memory that pt_filter_may_contain will need. */
void pt_filter_prefetch(const pt_filter *filter, uint64_t hash);
bool pt_filter_may_contain(const pt_filter *filter, uint64_t hash);

/* The probes behind pt_filter_may_contain's answer. */
void pt_filter_explain(const pt_filter *filter, uint64_t hash, petal_filter_probe *out);

/* The false-positive rate to expect of the filter that pt_filter_build makes from these. */
double pt_filter_predicted_rate(petal_filter_kind kind, uint64_t count, double bits_per_key);

#endif
