/* Turning a hash into an index. */
#ifndef PT_FILTER_FASTRANGE_H
#define PT_FILTER_FASTRANGE_H

#include "base/compiler.h"

/* A number below `count`: the hash, taken as a fraction of 2^64, times `count`. It is as even as the
 * remainder of a division, several times as fast, and rests on the hash's high bits. */
static inline uint64_t pt_fastrange(uint64_t hash, uint64_t count)
{
    return pt_multiply_high(hash, count);
}

#endif
