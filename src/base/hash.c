#include "base/hash.h"

#include "base/compiler.h"

/* Compiled in from the system's header: hashing a short key takes less time than a call between libraries. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

_Static_assert(XXH_VERSION_NUMBER >= 800, "XXH3's values are stable from xxHash 0.8.0");

PT_NO_INLINE static uint64_t hash_long(petal_slice bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

/* Both give the same. Apart, a short key does not pay for the registers that a long one needs. */
uint64_t pt_hash(petal_slice bytes)
{
    return bytes.size <= 16 ? XXH3_64bits(bytes.data, bytes.size) : hash_long(bytes);
}

uint64_t pt_hash_seeded(petal_slice bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
