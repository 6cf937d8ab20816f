/* A Bloom filter over the keys of several tables, which takes them in one table at a time. Its memory is
 * reserved from the block cache. tree/summary.h says what it is for.
 *
 * A table's own filter cannot be merged with another. So a table that is to join one of these stores its
 * keys' hashes, in the order of the keys:
 *
 *   key hashes:  the top half of a key's or a prefix's hash (u32), ...
 *
 * Invariant: bits are only ever set. So lookups may ask while a table is added, and relaxed access will do:
 * whoever says that a table is in the filter does so by a release store. */
#ifndef PT_TABLE_SUMMARY_FILTER_H
#define PT_TABLE_SUMMARY_FILTER_H

#include "base/buffer.h"
#include "cache/block_cache.h"
#include "filter/word_bloom.h"

/* A larger table stores none. One lookup would have to wait too long for them to be added. */
#define PT_MOST_KEY_HASHES ((size_t)1 << 22)

static inline uint32_t pt_short_hash(uint64_t hash)
{
    return (uint32_t)(hash >> 32);
}

/* Replaces the contents of `out`. */
PT_MUST_USE petal_status pt_short_hashes_encode(const uint64_t *hashes, size_t count, pt_buffer *out,
                                                petal_error *error);

static inline size_t pt_short_hashes_count(petal_slice key_hashes)
{
    return key_hashes.size / sizeof(uint32_t);
}

static inline uint32_t pt_short_hashes_get(petal_slice key_hashes, size_t index)
{
    return pt_load_u32((const uint8_t *)key_hashes.data + index * sizeof(uint32_t));
}

typedef struct pt_summary_filter {
    uint32_t word_count;
    pt_refs refs;
    pt_block_cache *cache;
    uint64_t keys; /* Added so far. */
    _Atomic uint64_t words[];
} pt_summary_filter;

/* NULL if memory is short, or the cache cannot spare it. */
pt_summary_filter *pt_summary_filter_new(pt_block_cache *cache, uint32_t word_count);
pt_summary_filter *pt_summary_filter_ref(pt_summary_filter *filter);
void pt_summary_filter_unref(pt_summary_filter *filter); /* Accepts NULL. */

/* For one thread at a time. */
void pt_summary_filter_add(pt_summary_filter *filter, petal_slice key_hashes);

/* The short hash's high bits pick the word. Multiplying carries its low bits up, to pick the word's bits. */
static inline size_t pt_summary_filter_index(const pt_summary_filter *filter, uint32_t short_hash)
{
    return pt_word_index((uint64_t)short_hash << 32, filter->word_count);
}

static inline uint64_t pt_summary_filter_bits(uint32_t short_hash)
{
    return pt_word_bits(short_hash * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

static inline const _Atomic uint64_t *pt_summary_filter_word(const pt_summary_filter *filter, uint64_t hash)
{
    return &filter->words[pt_summary_filter_index(filter, pt_short_hash(hash))];
}

static inline bool pt_summary_filter_may_contain(const pt_summary_filter *filter, uint64_t hash)
{
    const uint64_t bits = pt_summary_filter_bits(pt_short_hash(hash));
    return (atomic_load_explicit(pt_summary_filter_word(filter, hash), memory_order_relaxed) & bits) == bits;
}

#endif
