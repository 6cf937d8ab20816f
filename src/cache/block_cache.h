/* The block cache keeps decoded blocks, whose checksums have passed, in shards that each have a lock.
 *
 * Eviction is CLOCK: a hit gives a block lives, and a hand that goes round takes them away. A full shard
 * admits a data block only on its second recent miss, which a small Bloom filter remembers, so scans and
 * one-time reads evict next to nothing. But that reads each block twice. So while blocks that miss are often
 * wanted again at once, as when gets follow the order of the keys, the first miss will do. Index blocks and
 * the pages of second filters are always admitted, and get more lives.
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

typedef enum pt_block_kind { PT_BLOCK_DATA, PT_BLOCK_INDEX, PT_BLOCK_FILTER_PAGE } pt_block_kind;

typedef struct pt_block {
    struct pt_block *next, **link_here; /* Its chain, while it is cached. Under its shard's lock. */
    pt_refs refs;
    uint32_t size;
    pt_block_id id;
    uint32_t capacity;
    uint8_t lives, kind; /* Under its shard's lock. */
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
    uint64_t bytes;
    uint64_t filter_page_bytes, reserved_bytes; /* Both are among `bytes`. */
    uint64_t data_hits, evictions, rejections;
    uint64_t forget_steps; /* Blocks and slots that pt_block_cache_forget has looked at. */
} pt_cache_stats;

/* A capacity of 0 keeps nothing. NULL if memory is short. */
pt_block_cache *pt_block_cache_new(uint64_t capacity);
void pt_block_cache_free(pt_block_cache *cache);

/* The block, for the caller to unref. Or NULL, and `*wanted` says whether to insert it once it is read. */
pt_block *pt_block_cache_get(pt_block_cache *cache, pt_block_id id, bool is_index, bool *wanted);

/* Copies `size` bytes of a block, from `offset` on, if it is there. This is neither a hit nor a miss. */
bool pt_block_cache_peek(pt_block_cache *cache, pt_block_id id, size_t offset, void *out, size_t size);

static inline bool pt_block_cache_has(pt_block_cache *cache, pt_block_id id)
{
    return pt_block_cache_peek(cache, id, 0, NULL, 0);
}

/* Counts as a hit on a block, without handing it out. */
void pt_block_cache_touch(pt_block_cache *cache, pt_block_id id);

/* Keeps the block, or a copy. If memory is short, the block is simply not kept. */
void pt_block_cache_insert(pt_block_cache *cache, pt_block *block, pt_block_kind kind);

/* Takes bytes out of the capacity, for memory that lies elsewhere, and evicts what no longer fits. False if
 * half would then be reserved. */
bool pt_block_cache_reserve(pt_block_cache *cache, uint64_t bytes);
void pt_block_cache_release(pt_block_cache *cache, uint64_t bytes);

uint64_t pt_block_cache_capacity(const pt_block_cache *cache);

/* Drops the blocks of a table that is gone. */
void pt_block_cache_forget(pt_block_cache *cache, uint64_t table);

pt_cache_stats pt_block_cache_stats(pt_block_cache *cache);

#endif
