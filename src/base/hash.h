/* Hashes and checksums, all XXH3. Their values are in files, so none of them may ever change. */
#ifndef PT_BASE_HASH_H
#define PT_BASE_HASH_H

#include <petal/petal.h>

/* The one hash of a key, which every filter starts from. */
uint64_t pt_hash(petal_slice bytes);

/* Also the checksum: the seed ties bytes to their place, so that good bytes in a wrong place fail too. */
uint64_t pt_hash_seeded(petal_slice bytes, uint64_t seed);

/* Scrambles a number, one to one, so that each output bit depends on every input bit (SplitMix64's
 * finaliser). */
static inline uint64_t pt_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

/* The next of a repeatable series of random numbers. Any state is a good seed. */
static inline uint64_t pt_random(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return pt_mix(*state);
}

#endif
