/* The memtable is the sorted write buffer. One thread writes to it; any number read, without locks. It has a
 * small Bloom filter of its own, one word a key, so that an absent key costs no search.
 *
 * Invariant: once pt_memtable_reserve has passed, adding that batch cannot fail. So a batch that is in the
 * WAL is always in the memtable too.
 *
 * A reader first acquires the store's sequence, which the writer releases after adding a batch. That orders
 * everything here, so the filter and the counts are relaxed. */
#ifndef PT_MEMTABLE_MEMTABLE_H
#define PT_MEMTABLE_MEMTABLE_H

#include "base/refs.h"
#include "entry/cursor.h"
#include "entry/range_tombstones.h"
#include "filter/word_bloom.h"
#include "memtable/dead_spans.h"
#include "memtable/index.h"

typedef struct pt_chunk pt_chunk;
typedef struct pt_position_node pt_position_node;

typedef struct pt_memtable {
    /* Fixed, or seldom written: what an absent key touches. */
    _Atomic uint64_t *filter;
    uint32_t filter_words;
    _Atomic bool has_keys;
    uint64_t capacity;
    pt_refs refs;
    pt_dead_spans *dead_spans; /* Shared with the memtables before and after it. */
    /* The latest nodes, each at its sequence modulo the size. A range tombstone leaves its slot as it was. */
    pt_link *recent;
    size_t recent_mask;

    _Alignas(64) pt_index index;
    pt_range_index ranges;
    pt_counter entries, tombstones, range_deletes;
    pt_counter bytes; /* Memory in use. */
    uint64_t empty_bytes;
    pt_counter expiring_bytes, last_expiry;
    pt_counter largest_sequence;
    /* A replica's log positions, newest first. A node is whole before a release store puts it here. */
    _Atomic(const pt_position_node *) positions;
    pt_counter position_count;

    /* The writer's. The newest chunk is free from `front` to `back`. */
    pt_chunk *chunks;
    uint8_t *front, *back;
} pt_memtable;

/* NULL if memory is short. */
pt_memtable *pt_memtable_new(uint64_t capacity);
pt_memtable *pt_memtable_ref(pt_memtable *memtable); /* Both accept NULL. */
void pt_memtable_unref(pt_memtable *memtable);

/* For a new memtable that goes on with the history of `previous`: shares what is known about that history. */
void pt_memtable_follow(pt_memtable *memtable, const pt_memtable *previous);

static inline bool pt_memtable_is_empty(const pt_memtable *memtable)
{
    return pt_counter_get(&memtable->largest_sequence) == 0;
}

/* Its bytes without those that an empty one has. */
static inline uint64_t pt_memtable_written_bytes(const pt_memtable *memtable)
{
    return pt_counter_get(&memtable->bytes) - memtable->empty_bytes;
}

/* Whether this batch should go to a fresh memtable instead. An empty one takes any batch. */
bool pt_memtable_is_full(const pt_memtable *memtable, size_t batch_size, uint64_t count);

PT_MUST_USE petal_status pt_memtable_reserve(pt_memtable *memtable, size_t batch_size, uint64_t count,
                                             petal_error *error);

/* Adds a well-formed batch of `count` writes, numbering them from `sequence`. Returns the bytes of their keys
 * and values. */
uint64_t pt_memtable_add(pt_memtable *memtable, petal_slice batch, uint64_t count, uint64_t sequence);

static inline _Atomic uint64_t *pt_memtable_filter_word(const pt_memtable *memtable, uint64_t hash)
{
    return &memtable->filter[pt_word_index(hash, memtable->filter_words)];
}

static inline bool pt_memtable_has_keys(const pt_memtable *memtable)
{
    return memtable && atomic_load_explicit(&memtable->has_keys, memory_order_relaxed);
}

static inline bool pt_memtable_may_contain(const pt_memtable *memtable, uint64_t hash)
{
    const uint64_t bits = pt_word_bits(hash);
    return (atomic_load_explicit(pt_memtable_filter_word(memtable, hash), memory_order_relaxed) & bits) ==
           bits;
}

/* The key's newest entry with a sequence up to `visible`. It lives as long as the memtable. */
pt_search pt_memtable_get(const pt_memtable *memtable, petal_slice key, uint64_t visible, pt_entry *entry);

/* Adds its range tombstones up to `visible` to a list. */
void pt_memtable_add_ranges(const pt_memtable *memtable, uint64_t visible, pt_range_tombstones *ranges);

/* Its last log position with a sequence up to `visible`, or NULL. It lives as long as the memtable. */
const petal_log_position *pt_memtable_position(const pt_memtable *memtable, uint64_t visible);

/* It borrows the memtable. NULL if memory is short. */
pt_cursor *pt_memtable_cursor_new(pt_memtable *memtable);

#endif
