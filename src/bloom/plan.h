/* From what the caller asks for to a filter's shape. These are pure functions. */
#ifndef PT_BLOOM_PLAN_H
#define PT_BLOOM_PLAN_H

#include "base/error.h"

#include <petal/bloom.h>

#define PT_MAX_GROWTH 16
#define PT_RATE_ROUNDING (1 + 1e-9) /* A rate within this factor of another is no worse. */

/* Checks a caller's options, and fills in every field that was left "default". */
PT_MUST_USE petal_status pt_plan_filter(const petal_bloom_options *given, petal_bloom_options *out,
                                        petal_error *error);

/* Whether options that came from outside, as bytes, are complete and within the limits. */
PT_MUST_USE petal_status pt_plan_check_complete(const petal_bloom_options *options, petal_error *error);

/* What a scalable filter asks of its stage at `level`. The capacity stops growing once it is
 * past any limit. */
uint64_t pt_stage_capacity(const petal_bloom_options *options, uint32_t level);
double pt_stage_rate(const petal_bloom_options *options, uint32_t level);

/* The bits and probes that meet those. */
PT_MUST_USE petal_status pt_plan_stage(const petal_bloom_options *options, uint32_t level,
                                       petal_bloom_options *out, petal_error *error);

/* The rate that no number of bits lowers: an absent item whose hash collides with that of an added one. */
double pt_collision_rate(petal_bloom_kind kind, uint64_t bits, uint64_t items);

#endif
