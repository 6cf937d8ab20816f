/* Turning a hash into an index. */
#ifndef PT_FILTER_FASTRANGE_H
#define PT_FILTER_FASTRANGE_H

#include <stdint.h>

/* A number below `count`: the hash, taken as a fraction of 2^64, times `count`. It is as even as the
 * remainder of a division, several times as fast, and rests on the hash's high bits. */
static inline uint64_t pt_fastrange(uint64_t hash, uint64_t count)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)(((__uint128_t)hash * count) >> 64);
#else
    const uint64_t low =
        (hash >> 32) * (uint32_t)count + (((uint64_t)(uint32_t)hash * (uint32_t)count) >> 32);
    const uint64_t middle = (uint32_t)hash * (count >> 32) + (uint32_t)low;
    return (hash >> 32) * (count >> 32) + (low >> 32) + (middle >> 32);
#endif
}

#endif
