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

/* Compilers make this one load. */
static inline uint64_t little_endian_word(const uint8_t *bytes)
{
    return (uint64_t)bytes[0] | (uint64_t)bytes[1] << 8 | (uint64_t)bytes[2] << 16 |
           (uint64_t)bytes[3] << 24 | (uint64_t)bytes[4] << 32 | (uint64_t)bytes[5] << 40 |
           (uint64_t)bytes[6] << 48 | (uint64_t)bytes[7] << 56;
}

static inline uint64_t key_hash(petal_slice key)
{
    const uint8_t *bytes = key.data;
    uint64_t hash = hash_mix(key.size);
    size_t left = key.size;
    for (; left > 8; left -= 8, bytes += 8)
        hash = hash_mix(hash ^ little_endian_word(bytes));
    uint8_t last[8] = {0};
    for (size_t i = 0; key.size < 8 && i < left; i++)
        last[i] = bytes[i];
    /* The last word of a longer key may overlap the one before it. */
    return hash_mix(hash ^ little_endian_word(key.size < 8 ? last : bytes + left - 8));
}

/* Whether a sample of this share of the keys has the key. A smaller sample is part of every larger one. */
static inline bool key_is_sampled(petal_slice key, double share)
{
    return share >= 1 || (double)(hash_mix(key_hash(key)) >> 11) < share * 0x1p53;
}

#endif
