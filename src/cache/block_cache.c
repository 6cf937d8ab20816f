#include "cache/block_cache.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/counter.h"
#include "base/hash.h"
#include "filter/word_bloom.h"
#include "os/thread.h"

#define MAX_SHARDS 32
#define MIN_SHARD_BYTES ((uint64_t)2 << 20)
#define USUAL_BLOCK_BYTES 4096
#define SIZE_STEP 128 /* Sizes are rounded up, so that one block's memory usually fits the next. */
#define SLOTS_PER_CHAIN 4
#define SEARCHED_LINES 10 /* A search starts at the block's front, and needs about so many cache lines. */

static const uint8_t full_lives[] = {[PT_BLOCK_DATA] = 2, [PT_BLOCK_INDEX] = 8, [PT_BLOCK_FILTER_PAGE] = 4};

/* The hand moves in large odd steps. In steps of one it would empty the table behind it and leave it
 * crowded ahead, which makes probing slow. */
#define HAND_STEP UINT64_C(0x9e3779b97f4a7c15)

typedef struct slot {
    uint64_t hash;
    pt_block *block; /* NULL if the slot is free. */
} slot;

/* Recent misses, in two Bloom filters of one word a block. They alternate: when the newer has its share,
 * the older is cleared and becomes the newer. */
typedef struct doorkeeper {
    uint64_t *words[2];
    size_t word_count;
    size_t added;
} doorkeeper;

#define MISSES_PER_WORD 4

/* First misses are admitted while one in so many is asked for again within the next few. */
#define MISSES_PER_REUSE 6
#define LATEST_MISSES 16
#define MOST_REUSE 32 /* The limit of a shard's `reuse`, above and below 0. */

typedef struct shard {
    _Alignas(PT_CACHE_LINE) pt_mutex mutex; /* Guards all the rest. */
    slot *slots;                            /* Open addressing, at most half full. */
    size_t mask, count;
    pt_block **chains; /* They lie after the slots, in the same allocation. */
    uint64_t capacity;
    uint64_t hand;
    bool full;
    doorkeeper recent;
    uint32_t latest[LATEST_MISSES]; /* Parts of the hashes of the last first misses, each at its own place. */
    int reuse; /* Falls with each first miss, and rises when one of the latest is asked for again. */
    pt_cache_stats stats;
} shard;

struct pt_block_cache {
    size_t shard_count;
    uint64_t capacity;
    pt_counter reserved;
    uint64_t *doorkeeper_words;
    shard shards[];
};

pt_block *pt_block_new(pt_block_id id, uint32_t size)
{
    const uint32_t capacity = size < 8 * SIZE_STEP ? size : (size + SIZE_STEP - 1) / SIZE_STEP * SIZE_STEP;
    pt_block *block = pt_alloc(sizeof *block + capacity);
    if (block) {
        block->capacity = capacity;
        atomic_init(&block->refs, 1);
        block->size = size;
        block->id = id;
    }
    return block;
}

void pt_block_unref(pt_block *block)
{
    if (block && pt_refs_drop(&block->refs))
        pt_free(block);
}

/* What a block costs: itself, the allocator's header, and its share of the slots and chains. */
static uint64_t charge(const pt_block *block)
{
    return sizeof *block + block->capacity + 16 + 3 * sizeof(slot) + sizeof(pt_block *);
}

static uint64_t hash_of(pt_block_id id)
{
    return pt_mix(id.table << 40 ^ id.offset);
}

static shard *shard_of(pt_block_cache *cache, uint64_t hash)
{
    return &cache->shards[(hash >> 32) * cache->shard_count >> 32];
}

/* Whether the block missed recently. It has now, in any case. */
static bool missed_before(doorkeeper *recent, uint64_t hash)
{
    hash = pt_mix(hash);
    const size_t word = pt_word_index(hash, (uint32_t)recent->word_count);
    const uint64_t bits = pt_word_bits(hash);
    if ((recent->words[0][word] & bits) == bits || (recent->words[1][word] & bits) == bits)
        return true;
    recent->words[0][word] |= bits;
    if (++recent->added >= recent->word_count * MISSES_PER_WORD) {
        uint64_t *older = memset(recent->words[1], 0, recent->word_count * sizeof *older);
        recent->words[1] = recent->words[0];
        recent->words[0] = older;
        recent->added = 0;
    }
    return false;
}

/* Fetches the block's header together with the lines that the caller will need, from byte `first` on. */
static inline pt_block *find(const shard *part, uint64_t hash, pt_block_id id, size_t first, size_t lines)
{
    pt_mutex_assert_held(&part->mutex);
    if (!part->slots)
        return NULL;
    for (size_t i = (size_t)hash & part->mask; part->slots[i].block; i = (i + 1) & part->mask) {
        pt_block *block = part->slots[i].block;
        if (part->slots[i].hash != hash)
            continue;
        for (size_t line = 0; line < lines; line++)
            PT_PREFETCH(block->bytes + first + line * PT_CACHE_LINE);
        if (block->id.table == id.table && block->id.offset == id.offset)
            return block;
    }
    return NULL;
}

static pt_block **chain_of(const shard *part, uint64_t table)
{
    return &part->chains[pt_mix(table) & (part->mask / SLOTS_PER_CHAIN)];
}

static void place(shard *part, slot entry)
{
    pt_mutex_assert_held(&part->mutex);
    size_t i = (size_t)entry.hash & part->mask;
    while (part->slots[i].block)
        i = (i + 1) & part->mask;
    part->slots[i] = entry;

    pt_block *block = entry.block;
    block->link_here = chain_of(part, block->id.table);
    block->next = *block->link_here;
    if (block->next)
        block->next->link_here = &block->next;
    *block->link_here = block;
}

static bool make_slot(shard *part)
{
    slot *old = part->slots;
    const size_t old_size = old ? part->mask + 1 : 0;
    if (2 * part->count < old_size)
        return true;
    const size_t size = PT_MAX(2 * old_size, 16);
    slot *slots =
        pt_alloc_zeroed(size / SLOTS_PER_CHAIN, SLOTS_PER_CHAIN * sizeof(slot) + sizeof(pt_block *));
    if (!slots)
        return false;
    part->slots = slots;
    part->chains = (pt_block **)(void *)(slots + size);
    part->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].block)
            place(part, old[i]);
    pt_free(old);
    return true;
}

/* Empties a slot, and moves up the blocks that had to step past it. The caller gets the
 * cache's reference. */
static pt_block *remove_at(shard *part, size_t hole)
{
    pt_mutex_assert_held(&part->mutex);
    pt_block *removed = part->slots[hole].block;
    *removed->link_here = removed->next;
    if (removed->next)
        removed->next->link_here = removed->link_here;
    part->stats.bytes -= charge(removed);
    part->stats.filter_page_bytes -= removed->kind == PT_BLOCK_FILTER_PAGE ? charge(removed) : 0;
    part->count--;
    for (size_t i = (hole + 1) & part->mask; part->slots[i].block; i = (i + 1) & part->mask) {
        const size_t from_home = (i - (size_t)part->slots[i].hash) & part->mask;
        if (from_home >= ((i - hole) & part->mask)) {
            part->slots[hole] = part->slots[i];
            hole = i;
        }
    }
    part->slots[hole].block = NULL;
    return removed;
}

static pt_block *evict_one(shard *part)
{
    pt_mutex_assert_held(&part->mutex);
    for (;;) {
        part->hand += HAND_STEP;
        const size_t i = (size_t)part->hand & part->mask;
        pt_block *block = part->slots[i].block;
        if (block && block->lives-- == 0) {
            part->stats.evictions++;
            return remove_at(part, i);
        }
    }
}

/* Evicts until the block fits, and returns it with a reference for the cache; or better, a copy of it in an
 * evicted block's memory. Allocators keep a heap for each thread, so freeing in one and allocating in another
 * would in time leave a cache's worth of holes in each. */
static pt_block *make_room_for(shard *part, pt_block *block)
{
    pt_block *kept = block;
    while (part->stats.bytes + charge(kept) > part->capacity) {
        pt_block *evicted = evict_one(part);
        const bool fits =
            evicted->capacity >= block->size && evicted->capacity <= block->capacity + SIZE_STEP;
        if (kept == block && fits && charge(evicted) <= part->capacity && pt_refs_is_sole(&evicted->refs)) {
            kept = evicted;
            kept->id = block->id;
            kept->size = block->size;
            pt_store_bytes(kept->bytes, pt_block_bytes(block));
        } else {
            pt_block_unref(evicted);
        }
    }
    if (kept == block)
        pt_refs_take(&block->refs);
    return kept;
}

static uint32_t *latest_place(shard *part, uint64_t hash)
{
    return &part->latest[hash % LATEST_MISSES];
}

static void note_reuse(shard *part, uint64_t hash)
{
    if (*latest_place(part, hash) != (uint32_t)hash)
        return;
    *latest_place(part, hash) = 0;
    part->reuse = PT_MIN(part->reuse + MISSES_PER_REUSE, MOST_REUSE);
}

/* For a data block that has missed a full shard. */
static bool admits(shard *part, uint64_t hash)
{
    pt_mutex_assert_held(&part->mutex);
    if (missed_before(&part->recent, hash))
        return true;
    *latest_place(part, hash) = (uint32_t)hash;
    part->reuse = PT_MAX(part->reuse - 1, -MOST_REUSE);
    return part->reuse > 0;
}

pt_block *pt_block_cache_get(pt_block_cache *cache, pt_block_id id, bool is_index, bool *wanted)
{
    *wanted = false;
    if (cache->shard_count == 0)
        return NULL;
    const uint64_t hash = hash_of(id);
    shard *part = shard_of(cache, hash);
    pt_mutex_lock(&part->mutex);
    pt_block *block = find(part, hash, id, 0, SEARCHED_LINES);
    note_reuse(part, hash);
    if (block) {
        block->lives = full_lives[block->kind];
        part->stats.data_hits += block->kind == PT_BLOCK_DATA;
        pt_refs_take(&block->refs);
    } else {
        *wanted = is_index || !part->full || admits(part, hash);
        part->stats.rejections += !*wanted;
    }
    pt_mutex_unlock(&part->mutex);
    return block;
}

bool pt_block_cache_peek(pt_block_cache *cache, pt_block_id id, size_t offset, void *out, size_t size)
{
    if (cache->shard_count == 0)
        return false;
    const uint64_t hash = hash_of(id);
    shard *part = shard_of(cache, hash);
    pt_mutex_lock(&part->mutex);
    const pt_block *block = find(part, hash, id, offset, size ? 2 : 0);
    const bool found = block && offset + size <= block->size;
    if (found && size)
        memcpy(out, block->bytes + offset, size);
    pt_mutex_unlock(&part->mutex);
    return found;
}

void pt_block_cache_touch(pt_block_cache *cache, pt_block_id id)
{
    const uint64_t hash = hash_of(id);
    shard *part = shard_of(cache, hash);
    pt_mutex_lock(&part->mutex);
    pt_block *block = find(part, hash, id, 0, 0);
    if (block)
        block->lives = full_lives[block->kind];
    pt_mutex_unlock(&part->mutex);
}

void pt_block_cache_insert(pt_block_cache *cache, pt_block *block, pt_block_kind kind)
{
    if (cache->shard_count == 0)
        return;
    const uint64_t hash = hash_of(block->id);
    shard *part = shard_of(cache, hash);
    const uint64_t cost = charge(block);
    pt_mutex_lock(&part->mutex);
    if (cost <= part->capacity / 2 && !find(part, hash, block->id, 0, 0) && make_slot(part)) {
        block = make_room_for(part, block);
        block->kind = (uint8_t)kind;
        block->lives = full_lives[kind] - 1;
        place(part, (slot){hash, block});
        part->count++;
        part->stats.bytes += charge(block);
        PT_ASSERT(part->stats.bytes <= part->capacity && 2 * part->count <= part->mask + 1);
        part->stats.filter_page_bytes += kind == PT_BLOCK_FILTER_PAGE ? charge(block) : 0;
        part->full = part->stats.bytes + 2 * cost > part->capacity;
    }
    pt_mutex_unlock(&part->mutex);
}

/* Gives each shard its share of what is not reserved. */
static void resize_shards(pt_block_cache *cache)
{
    for (size_t s = 0; s < cache->shard_count; s++) {
        shard *part = &cache->shards[s];
        pt_mutex_lock(&part->mutex);
        part->capacity = (cache->capacity - pt_counter_get(&cache->reserved)) / cache->shard_count;
        while (part->stats.bytes > part->capacity)
            pt_block_unref(evict_one(part));
        part->full = part->stats.bytes + 2 * USUAL_BLOCK_BYTES > part->capacity;
        pt_mutex_unlock(&part->mutex);
    }
}

bool pt_block_cache_reserve(pt_block_cache *cache, uint64_t bytes)
{
    uint64_t reserved = pt_counter_get(&cache->reserved);
    do {
        if (reserved + bytes >= cache->capacity / 2)
            return false;
    } while (!atomic_compare_exchange_weak(&cache->reserved, &reserved, reserved + bytes));
    resize_shards(cache);
    return true;
}

void pt_block_cache_release(pt_block_cache *cache, uint64_t bytes)
{
    pt_counter_add(&cache->reserved, -bytes);
    resize_shards(cache);
}

uint64_t pt_block_cache_capacity(const pt_block_cache *cache)
{
    return cache->capacity;
}

/* The slot of a block that is in the shard. */
static size_t slot_of(shard *part, const pt_block *block)
{
    for (size_t i = (size_t)hash_of(block->id) & part->mask;; i = (i + 1) & part->mask) {
        part->stats.forget_steps++;
        if (part->slots[i].block == block)
            return i;
    }
}

void pt_block_cache_forget(pt_block_cache *cache, uint64_t table)
{
    for (size_t s = 0; s < cache->shard_count; s++) {
        shard *part = &cache->shards[s];
        pt_mutex_lock(&part->mutex);
        for (pt_block *next = part->count ? *chain_of(part, table) : NULL; next;) {
            const pt_block *block = next;
            next = block->next;
            part->stats.forget_steps++;
            if (block->id.table == table) {
                pt_block_unref(remove_at(part, slot_of(part, block)));
                part->full = false;
            }
        }
        pt_mutex_unlock(&part->mutex);
    }
}

pt_cache_stats pt_block_cache_stats(pt_block_cache *cache)
{
    const uint64_t reserved = pt_counter_get(&cache->reserved);
    pt_cache_stats total = {.bytes = reserved, .reserved_bytes = reserved};
    for (size_t s = 0; s < cache->shard_count; s++) {
        shard *part = &cache->shards[s];
        pt_mutex_lock(&part->mutex);
        total.bytes += part->stats.bytes;
        total.filter_page_bytes += part->stats.filter_page_bytes;
        total.data_hits += part->stats.data_hits;
        total.evictions += part->stats.evictions;
        total.rejections += part->stats.rejections;
        total.forget_steps += part->stats.forget_steps;
        pt_mutex_unlock(&part->mutex);
    }
    return total;
}

pt_block_cache *pt_block_cache_new(uint64_t capacity)
{
    const size_t shard_count =
        capacity ? (size_t)PT_MAX(1, PT_MIN(capacity / MIN_SHARD_BYTES, MAX_SHARDS)) : 0;
    const uint64_t shard_bytes = shard_count ? capacity / shard_count : 0;
    /* Between them, the two filters remember about as many misses as the shard holds blocks. */
    const size_t words = (size_t)PT_MIN(shard_bytes / USUAL_BLOCK_BYTES / MISSES_PER_WORD / 2 + 1, 1 << 14);

    pt_block_cache *cache = pt_alloc_lines(sizeof *cache + shard_count * sizeof(shard));
    if (!cache)
        return NULL;
    cache->doorkeeper_words = pt_alloc_zeroed(2 * words * shard_count, sizeof(uint64_t));
    if (!cache->doorkeeper_words) {
        pt_free(cache);
        return NULL;
    }
    cache->shard_count = shard_count;
    cache->capacity = capacity;
    for (size_t s = 0; s < shard_count; s++) {
        uint64_t *first = cache->doorkeeper_words + 2 * words * s;
        cache->shards[s].mutex = PT_MUTEX_INIT(PT_RANK_LEAF);
        cache->shards[s].capacity = shard_bytes;
        cache->shards[s].recent = (doorkeeper){{first, first + words}, words, 0};
    }
    return cache;
}

void pt_block_cache_free(pt_block_cache *cache)
{
    if (!cache)
        return;
    for (size_t s = 0; s < cache->shard_count; s++) {
        shard *part = &cache->shards[s];
        for (size_t i = 0; part->slots && i <= part->mask; i++)
            pt_block_unref(part->slots[i].block);
        pt_free(part->slots);
        pt_mutex_deinit(&part->mutex);
    }
    pt_free(cache->doorkeeper_words);
    pt_free(cache);
}
