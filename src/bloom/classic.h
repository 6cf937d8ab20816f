/* The classic Bloom filter: each probe sets or tests one bit anywhere in the array. */
#ifndef PT_BLOOM_CLASSIC_H
#define PT_BLOOM_CLASSIC_H

#include "bloom/stage.h"

uint32_t pt_classic_add(const pt_stage *stage, uint64_t hash); /* Returns how many bits it changed. */
bool pt_classic_may_contain(const pt_stage *stage, uint64_t hash);

#endif
