/* The hash by which a replay samples keys and tells them apart. It is the same on every machine, so a sample
 * is too. It is not the filters' hash, so a sample does not favour them. */
#ifndef COMMAND_REPLAY_KEY_HASH_H
#define COMMAND_REPLAY_KEY_HASH_H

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
    const uint8_t *bytes = key.data;
    uint64_t hash = hash_mix(key.size);
    uint64_t word = 0;
    for (size_t i = 0; i < key.size; i++) {
        word = word << 8 | bytes[i];
        if (i % 8 == 7)
            hash = hash_mix(hash ^ word);
    }
    return hash_mix(hash ^ word);
}

/* Whether a sample of this share of the keys has the key. A smaller sample is part of every larger one. */
static inline bool key_is_sampled(petal_slice key, double share)
{
    return share >= 1 || (double)(hash_mix(key_hash(key)) >> 11) < share * 0x1p53;
}

#endif
