/* The block cache keeps decoded blocks, whose checksums have passed, in shards that each have a lock.
 *
 * Eviction is CLOCK: a hit gives a block lives, and a hand that goes round takes them away. A full shard
 * admits a data block only on its second recent miss, which a small Bloom filter remembers, so scans and
 * one-time reads evict nothing. Index blocks are always admitted, and get more lives.
 *
 * Each shard also hashes its blocks into chains by their table alone, so that dropping a table visits little
 * more than its own blocks. A hit never touches a chain.
 *
 * Invariant: a block lives while anyone holds it, in the cache or not. */
#ifndef PT_CACHE_BLOCK_CACHE_H
#define PT_CACHE_BLOCK_CACHE_H

#include "base/refs.h"

#include <petal/petal.h>

typedef struct pt_block_id {
    uint64_t table, offset;
} pt_block_id;

typedef struct pt_block {
    struct pt_block *next, **link_here; /* Its chain, while it is cached. Under its shard's lock. */
    pt_refs refs;
    uint32_t size;
    pt_block_id id;
    uint32_t capacity;
    uint8_t lives, full_lives; /* Under its shard's lock. */
    _Alignas(8) uint8_t bytes[];
} pt_block;

/* With one holder and `size` bytes to fill. NULL if memory is short. */
pt_block *pt_block_new(pt_block_id id, uint32_t size);
void pt_block_unref(pt_block *block); /* Accepts NULL. */

static inline petal_slice pt_block_bytes(const pt_block *block)
{
    return (petal_slice){block->bytes, block->size};
}

typedef struct pt_block_cache pt_block_cache;

typedef struct pt_cache_stats {
    uint64_t bytes, evictions, rejections;
    uint64_t forget_steps; /* Blocks and slots that pt_block_cache_forget has looked at. */
} pt_cache_stats;

/* A capacity of 0 keeps nothing. NULL if memory is short. */
pt_block_cache *pt_block_cache_new(uint64_t capacity);
void pt_block_cache_free(pt_block_cache *cache);

/* The block, for the caller to unref. Or NULL, and `*wanted` says whether to insert it once it is read. */
pt_block *pt_block_cache_get(pt_block_cache *cache, pt_block_id id, bool is_index, bool *wanted);

/* Only looks: this counts as neither a hit nor a miss. */
bool pt_block_cache_has(pt_block_cache *cache, pt_block_id id);

/* Keeps the block, or a copy. If memory is short, the block is simply not kept. */
void pt_block_cache_insert(pt_block_cache *cache, pt_block *block, bool is_index);

/* Drops the blocks of a table that is gone. */
void pt_block_cache_forget(pt_block_cache *cache, uint64_t table);

pt_cache_stats pt_block_cache_stats(pt_block_cache *cache);

#endif
