/* The cheapest Bloom filter: an array of 64-bit words, and four bits of one word for each hash. It needs no
 * building, so it serves where hashes come one by one: the memtable, and the cache's record of misses. */
#ifndef PT_FILTER_WORD_BLOOM_H
#define PT_FILTER_WORD_BLOOM_H

#include <stddef.h>
#include <stdint.h>

static inline size_t pt_word_index(uint64_t hash, uint32_t word_count)
{
    return (size_t)((hash >> 32) * word_count >> 32);
}

static inline uint64_t pt_word_bits(uint64_t hash)
{
    const uint64_t one = 1;
    return one << (hash & 63) | one << (hash >> 6 & 63) | one << (hash >> 12 & 63) | one << (hash >> 18 & 63);
}

#endif
