/* The hash by which keys are sampled and told apart, and repeatable random numbers. They are the same on
 * every machine, so the figures are too. It is not the filters' hash, so a sample does not favour them. */
#ifndef COMMAND_MEASURE_HASH_H
#define COMMAND_MEASURE_HASH_H

#include <petal/petal.h>

/* SplitMix64's step, which maps no two numbers to one. */
static inline uint64_t hash_mix(uint64_t bits)
{
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t key_hash(petal_slice key)
{
    uint64_t hash = hash_mix(key.size);
    for (size_t at = 0; at < key.size;) {
        uint64_t word = 0;
        for (unsigned shift = 0; shift < 64 && at < key.size; shift += 8)
            word |= (uint64_t)((const uint8_t *)key.data)[at++] << shift;
        hash = hash_mix(hash ^ word);
    }
    return hash;
}

/* From 0 to below 1. */
static inline double share_of_hash(uint64_t hash)
{
    return (double)(hash >> 11) * 0x1p-53;
}

/* Whether a sample of this share of the keys has the key. A smaller sample is part of every larger one. */
static inline bool key_is_sampled(petal_slice key, double share)
{
    return share >= 1 || share_of_hash(hash_mix(key_hash(key))) < share;
}

/* Any state is a good seed. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = (*state * UINT64_C(6364136223846793005)) + UINT64_C(1442695040888963407);
    return ((*state ^ (*state >> 29)) * UINT64_C(0x2545f4914f6cdd1d) >> 11) % limit;
}

#endif
