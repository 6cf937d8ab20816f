/* The scalable filter (Almeida, Baquero, Preguica and Hutchison, 2007) is a series of classic filters. When
 * the last is full it adds a larger one with a lower rate, such that all the rates sum to less than the one
 * asked.
 *
 * Invariant: a stage is closed by its count of set bits, not of items, so bad luck cannot take it past its
 * rate. */
#ifndef PT_BLOOM_SCALABLE_H
#define PT_BLOOM_SCALABLE_H

#include "bloom/stage.h"

PT_MUST_USE petal_status pt_scalable_add(petal_bloom *filter, uint64_t hash, bool *was_new,
                                         petal_error *error);
bool pt_scalable_may_contain(const petal_bloom *filter, uint64_t hash);
PT_MUST_USE petal_status pt_scalable_merge(petal_bloom *filter, const petal_bloom *other, petal_error *error);

#endif
