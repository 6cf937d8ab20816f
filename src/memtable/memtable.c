/* Writing to a memtable, and its memory. */
#include "memtable/memtable.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "entry/batch.h"
#include "entry/log_position.h"
#include "os/pages.h"

#define MIN_CHUNK ((size_t)1 << 10)
#define SMALL_CHUNKS ((size_t)1 << 20) /* After this many bytes of them, large ones follow. */
#define MAX_CHUNK ((size_t)32 << 20)

/* One slot for a recent node for each this many bytes of capacity. */
#define BYTES_PER_RECENT_SLOT 4096
#define LEAST_RECENT_SLOTS 8

/* What a write may take beyond its bytes in the batch: a node, its alignment, an expiry and index. */
#define WRITE_OVERHEAD (sizeof(pt_node) + 7 + 8 + PT_INDEX_BYTES_PER_NODE)

_Static_assert(sizeof(pt_range_tombstone) + 7 <= WRITE_OVERHEAD,
               "a range tombstone fits in what is reserved");

struct pt_position_node {
    const pt_position_node *older;
    uint64_t sequence;
    petal_log_position position;
};

_Static_assert(sizeof(pt_position_node) + 7 <= PT_LOG_POSITION_SIZE + WRITE_OVERHEAD,
               "a log position fits in what is reserved");

struct pt_chunk {
    pt_chunk *older;
    size_t size;
    _Alignas(8) uint8_t bytes[];
};

static size_t room_for(size_t batch_size, uint64_t count)
{
    return batch_size + (size_t)count * WRITE_OVERHEAD;
}

static void use_up_to(pt_memtable *memtable, const uint8_t *end)
{
    memtable->front += ((size_t)(end - memtable->front) + 7) / 8 * 8;
    PT_ASSERT(end <= memtable->back); /* pt_memtable_reserve has made room. */
}

static pt_node *copy_entry(pt_memtable *memtable, const pt_entry *entry)
{
    pt_node *node = (pt_node *)(void *)memtable->front;
    atomic_init(&node->next, NULL);
    node->tag = pt_entry_tag(entry);
    node->key_size = (uint32_t)entry->key.size;
    node->value_size = (uint32_t)entry->value.size;
    uint8_t *end = pt_store_bytes(pt_store_bytes(node->bytes, entry->key), entry->value);
    if (entry->kind == PT_PUT_EXPIRING) {
        pt_store_u64(end, entry->expires_at);
        end += sizeof entry->expires_at;
        pt_counter_bump(&memtable->expiring_bytes, (size_t)(end - memtable->front));
        pt_counter_set(&memtable->last_expiry,
                       PT_MAX(pt_counter_get(&memtable->last_expiry), entry->expires_at));
    }
    use_up_to(memtable, end);
    return node;
}

pt_memtable *pt_memtable_new(uint64_t capacity)
{
    pt_memtable *memtable = pt_alloc_lines(sizeof *memtable);
    if (!memtable)
        return NULL;
    atomic_init(&memtable->refs, 1);
    memtable->capacity = capacity;
    /* An entry takes at least 45 bytes, so the filter has at least 5 bits for each, and usually 15. */
    memtable->filter_words = (uint32_t)(capacity / 512 + 1);
    memtable->filter = pt_alloc_zeroed(memtable->filter_words, sizeof *memtable->filter);
    size_t slots = LEAST_RECENT_SLOTS;
    while (slots < capacity / BYTES_PER_RECENT_SLOT)
        slots *= 2;
    memtable->recent = pt_alloc_zeroed(slots, sizeof *memtable->recent);
    memtable->recent_mask = slots - 1;
    memtable->dead_spans = pt_dead_spans_new();
    if (!memtable->filter || !memtable->recent || !memtable->dead_spans ||
        pt_memtable_reserve(memtable, 0, 1, NULL) != PETAL_OK) {
        pt_memtable_unref(memtable);
        return NULL;
    }
    /* A slot counts as 64 bits on any machine, like the index's pointers. */
    memtable->empty_bytes = (memtable->filter_words + slots) * sizeof(uint64_t);
    pt_counter_bump(&memtable->bytes, memtable->empty_bytes);
    memtable->index.start = copy_entry(memtable, &(pt_entry){0});
    return memtable;
}

pt_memtable *pt_memtable_ref(pt_memtable *memtable)
{
    if (memtable)
        pt_refs_take(&memtable->refs);
    return memtable;
}

void pt_memtable_unref(pt_memtable *memtable)
{
    if (!memtable || !pt_refs_drop(&memtable->refs))
        return;
    pt_range_index_deinit(&memtable->ranges); /* It leads through the chunks. */
    while (memtable->chunks) {
        pt_chunk *chunk = memtable->chunks;
        memtable->chunks = chunk->older;
        pt_pages_release(chunk->bytes, chunk->size);
        pt_free(chunk);
    }
    pt_index_deinit(&memtable->index);
    pt_dead_spans_unref(memtable->dead_spans);
    pt_free((void *)memtable->recent);
    pt_free((void *)memtable->filter);
    pt_free(memtable);
}

void pt_memtable_follow(pt_memtable *memtable, const pt_memtable *previous)
{
    pt_dead_spans_unref(memtable->dead_spans);
    memtable->dead_spans = pt_dead_spans_ref(previous->dead_spans);
}

bool pt_memtable_is_full(const pt_memtable *memtable, size_t batch_size, uint64_t count)
{
    return !pt_memtable_is_empty(memtable) &&
           pt_counter_get(&memtable->bytes) + room_for(batch_size, count) > memtable->capacity;
}

petal_status pt_memtable_reserve(pt_memtable *memtable, size_t batch_size, uint64_t count, petal_error *error)
{
    if (count > (SIZE_MAX / 2 - batch_size) / WRITE_OVERHEAD)
        return pt_error_no_memory(error);
    const size_t needed = room_for(batch_size, count);
    const size_t left = memtable->chunks ? (size_t)(memtable->back - memtable->front) : 0;
    if (needed <= left)
        return PETAL_OK;

    /* Chunks grow with use, so that a store that is hardly written to stays small. */
    const uint64_t used = memtable->chunks ? pt_memtable_written_bytes(memtable) : 0;
    const uint64_t rest =
        memtable->capacity - PT_MIN(memtable->capacity, pt_counter_get(&memtable->bytes) + left);
    const size_t usual = (size_t)PT_MIN(rest, used < SMALL_CHUNKS ? used : MAX_CHUNK);
    const size_t size = PT_MAX(needed, PT_MAX(usual, MIN_CHUNK));
    pt_chunk *chunk = pt_alloc(sizeof *chunk + size);
    if (!chunk)
        return pt_error_no_memory(error);
    pt_pages_prefer_huge(chunk->bytes, size);
    chunk->size = size;
    chunk->older = memtable->chunks;
    memtable->chunks = chunk;
    memtable->front = chunk->bytes;
    memtable->back = chunk->bytes + size;
    pt_counter_bump(&memtable->bytes, left);
    return PETAL_OK;
}

static void add_range(pt_memtable *memtable, const pt_entry *entry)
{
    pt_range_tombstone *range = (pt_range_tombstone *)(void *)memtable->front;
    uint8_t *lower = (uint8_t *)(range + 1);
    uint8_t *upper = pt_store_bytes(lower, entry->key);
    use_up_to(memtable, pt_store_bytes(upper, entry->value));
    *range = pt_range_tombstone_of(entry);
    range->bounds.lower.data = lower;
    range->bounds.upper.data = upper;
    pt_range_index_add(&memtable->ranges, range, false);
    pt_counter_bump(&memtable->range_deletes, 1);
    pt_counter_bump(&memtable->bytes, PT_RANGE_INDEX_BYTES);
}

static void add_position(pt_memtable *memtable, const pt_entry *entry)
{
    pt_position_node *node = (pt_position_node *)(void *)memtable->front;
    use_up_to(memtable, (const uint8_t *)(node + 1));
    *node = (pt_position_node){atomic_load_explicit(&memtable->positions, memory_order_relaxed),
                               entry->sequence, pt_log_position_decode(entry)};
    atomic_store_explicit(&memtable->positions, node, memory_order_release);
    pt_counter_bump(&memtable->position_count, 1);
}

const petal_log_position *pt_memtable_position(const pt_memtable *memtable, uint64_t visible)
{
    const pt_position_node *node = atomic_load_explicit(&memtable->positions, memory_order_acquire);
    while (node && node->sequence > visible)
        node = node->older;
    return node ? &node->position : NULL;
}

static void add_key(pt_memtable *memtable, const pt_entry *entry)
{
    const uint64_t hash = pt_hash(entry->key);
    _Atomic uint64_t *word = pt_memtable_filter_word(memtable, hash);
    PT_PREFETCH_TO_WRITE((const void *)word);
    pt_node *node = copy_entry(memtable, entry);
    pt_index_insert(&memtable->index, node);
    pt_link_set(&memtable->recent[entry->sequence & memtable->recent_mask], node);

    const uint64_t bits = atomic_load_explicit(word, memory_order_relaxed) | pt_word_bits(hash);
    atomic_store_explicit(word, bits, memory_order_relaxed);
    if (!pt_memtable_has_keys(memtable))
        atomic_store_explicit(&memtable->has_keys, true, memory_order_relaxed);
    PT_ASSERT(pt_memtable_may_contain(memtable, hash));
    pt_counter_bump(&memtable->entries, 1);
    pt_counter_bump(&memtable->tombstones, entry->kind == PT_DELETE);
}

uint64_t pt_memtable_add(pt_memtable *memtable, petal_slice batch, uint64_t count, uint64_t sequence)
{
    PT_ASSERT(sequence > pt_counter_get(&memtable->largest_sequence));
    const uint8_t *start = memtable->front;
    const uint64_t index_bytes = memtable->index.bytes;
    uint64_t user_bytes = 0;
    pt_reader reader = pt_reader_over(batch);
    pt_entry entry = {.sequence = sequence};
    for (; pt_batch_next(&reader, &entry) && entry.kind != PT_LOG_POSITION; entry.sequence++) {
        if (entry.kind == PT_DELETE_RANGE)
            add_range(memtable, &entry);
        else
            add_key(memtable, &entry);
        user_bytes += entry.key.size + entry.value.size;
    }
    if (entry.kind == PT_LOG_POSITION) /* It is always last. */
        add_position(memtable, &entry);
    pt_counter_bump(&memtable->bytes,
                    (size_t)(memtable->front - start) + memtable->index.bytes - index_bytes);
    pt_counter_set(&memtable->largest_sequence, sequence + count - 1);
    return user_bytes;
}
