/* Arrays of bits, padded with zeros to whole cache lines. */
#ifndef PT_BLOOM_BITS_H
#define PT_BLOOM_BITS_H

#include "base/error.h"

static inline bool pt_bit(const uint8_t *bits, uint64_t position)
{
    return (bits[position / 8] >> (position % 8)) & 1;
}

static inline void pt_set_bit(uint8_t *bits, uint64_t position)
{
    bits[position / 8] |= (uint8_t)(1U << (position % 8));
}

static inline uint64_t pt_bytes_for(uint64_t bits)
{
    return (bits + 7) / 8;
}

PT_MUST_USE petal_status pt_bits_new(uint64_t count, uint8_t **out, petal_error *error);
uint64_t pt_bits_count(const uint8_t *bits, uint64_t count);
uint64_t pt_bits_count_union(const uint8_t *bits, const uint8_t *other, uint64_t count);
void pt_bits_merge(uint8_t *bits, const uint8_t *other, uint64_t count);

#endif
