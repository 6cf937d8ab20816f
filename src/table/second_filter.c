#include "table/second_filter.h"

#define BITS_PER_KEY 10
#define PAGE_BYTES 4096 /* The usual block's size, so that each can reuse the other's memory. */

/* A device delivers so many pages in the time that it takes to begin a read. */
#define PAGES_PER_READ 16

/* A block in use takes two misses to come back. At four times that, a load that turns out badly adds a
 * quarter to the reads that led to it. */
#define READS_PER_DISPLACED_BLOCK 8

/* A present key pays for the second filter and gains nothing. So it is asked only this many times for each
 * false positive of the first, and never further ahead than the limit. */
#define ASKS_PER_FALSE_POSITIVE 256
#define MOST_ASKS_LEFT 1024

petal_status pt_second_filter_encode(const pt_table *table, const uint64_t *hashes, size_t count,
                                     pt_buffer *out, petal_error *error)
{
    const size_t size = pt_filter_size(PETAL_FILTER_BLOOM, count, BITS_PER_KEY);
    pt_buffer_clear(out);
    if (!pt_buffer_reserve(out, size))
        return pt_error_no_memory(error);
    out->size = size;
    return pt_filter_build(PETAL_FILTER_BLOOM, BITS_PER_KEY, pt_mix(~pt_table_filter_seed(table)), hashes,
                           count, out->data, error);
}

/* ---- Asking ---- */

/* The page that holds a byte of the filter. It is named by an offset within the frame, as no other block
 * is. */
static pt_block_id page_at(const pt_table *table, size_t offset)
{
    return (pt_block_id){table->id.number,
                         table->properties.second_filter.offset + offset / PAGE_BYTES * PAGE_BYTES};
}

static bool has_shape(const pt_table *table)
{
    return atomic_load_explicit(&table->second_filter.has_shape, memory_order_acquire);
}

/* Sets `*page` unless the filter has never been loaded. */
static petal_filter_answer test(const pt_table *table, uint64_t hash, pt_block_id *page)
{
    if (!has_shape(table))
        return PETAL_ANSWER_NONE;
    const pt_filter *shape = &table->second_filter.shape;
    hash = pt_mix(hash ^ shape->seed);
    const size_t offset = pt_blocked_offset(&shape->bloom, hash);
    *page = page_at(table, offset);
    uint8_t line[PT_LINE_BYTES];
    if (!pt_block_cache_peek(table->table_set->blocks, *page, offset % PAGE_BYTES, line, sizeof line))
        return PETAL_ANSWER_NONE;
    return pt_blocked_test(&shape->bloom, line, hash) ? PETAL_ANSWER_MAYBE : PETAL_ANSWER_NO;
}

petal_filter_answer pt_second_filter_peek(const pt_table *table, uint64_t hash)
{
    pt_block_id page;
    return pt_counter_get(&table->second_filter.asks_left) ? test(table, hash, &page) : PETAL_ANSWER_NONE;
}

static void allow_more_asks(pt_second_filter_state *state)
{
    const uint64_t left = pt_counter_get(&state->asks_left);
    if (left < MOST_ASKS_LEFT)
        pt_counter_set(&state->asks_left, left + ASKS_PER_FALSE_POSITIVE);
}

petal_filter_answer pt_second_filter_ask(pt_table *table, uint64_t hash)
{
    pt_second_filter_state *state = &table->second_filter;
    const uint64_t left = pt_counter_get(&state->asks_left);
    if (left == 0)
        return PETAL_ANSWER_NONE;
    pt_block_id page;
    const petal_filter_answer answer = test(table, hash, &page);
    if (answer == PETAL_ANSWER_NO) {
        pt_block_cache_touch(table->table_set->blocks, page);
        allow_more_asks(state);
    } else {
        pt_counter_set(&state->asks_left, left - 1);
    }
    return answer;
}

/* ---- Loading ---- */

static petal_status cache_pages(pt_table *table, petal_slice bytes, petal_error *error)
{
    pt_second_filter_state *state = &table->second_filter;
    pt_filter filter;
    TRY(pt_table_blame(table, pt_filter_parse(bytes, &filter, error), PT_FRAME_SECOND_FILTER,
                       table->properties.second_filter.offset, error));
    if (filter.kind != PETAL_FILTER_BLOOM)
        return PETAL_OK; /* No other kind can be cut into pages. */
    const size_t size = (size_t)filter.bloom.lines * PT_LINE_BYTES;
    for (size_t offset = 0; offset < size; offset += PAGE_BYTES) {
        pt_block *page = pt_block_new(page_at(table, offset), (uint32_t)PT_MIN(size - offset, PAGE_BYTES));
        if (!page)
            break;
        memcpy(page->bytes, filter.bits + offset, page->size);
        pt_table_cache_block(table, page, PT_BLOCK_FILTER_PAGE);
        pt_block_unref(page);
    }

    filter.bits = NULL;
    pt_mutex_lock(&table->load_mutex);
    if (!has_shape(table)) {
        state->shape = filter;
        atomic_store_explicit(&state->has_shape, true, memory_order_release);
    }
    pt_mutex_unlock(&table->load_mutex);
    pt_counter_set(&state->asks_left, MOST_ASKS_LEFT);
    return PETAL_OK;
}

/* Whether it has one, and that would leave the cache a quarter for the index and the data. */
static bool fits(const pt_table *table)
{
    const uint64_t size = table->properties.second_filter.size;
    return size > 0 && size <= pt_block_cache_capacity(table->table_set->blocks) / 4 * 3;
}

petal_status pt_second_filter_load(pt_table *table, petal_error *error)
{
    if (!fits(table))
        return PETAL_OK;
    pt_buffer storage = {0};
    petal_slice bytes;
    petal_status status = pt_table_read_filter_frame(table, table->properties.second_filter,
                                                     PT_FRAME_SECOND_FILTER, &storage, &bytes, error);
    if (status == PETAL_OK)
        status = cache_pages(table, bytes, error);
    pt_buffer_deinit(&storage); /* Its memory will hold the next pages, and spare them page faults. */
    return status;
}

/* The wasted reads after which a load is considered. Each load doubles them, up to about two for each page,
 * in case the cache keeps evicting the filter. */
static uint64_t price_in_reads(uint64_t pages, uint64_t loads)
{
    return (1 + pages / PAGES_PER_READ) << PT_MIN(loads, 5);
}

/* Goes by what the cache has done while the table wasted these reads. */
static bool is_worth_loading(pt_second_filter_state *state, pt_block_cache *cache, uint64_t pages,
                             uint64_t wasted)
{
    const pt_cache_stats now = pt_block_cache_stats(cache);
    const uint64_t capacity = pt_block_cache_capacity(cache);
    const uint64_t cache_pages = capacity / PAGE_BYTES;
    /* As many events as there would be if each block of the cache had as many as a page would have spared. */
    const double par = (double)wasted / (double)pages * (double)cache_pages;
    if ((double)(now.evictions - pt_counter_get(&state->evictions_before)) > par)
        return false; /* A page would be evicted before it had spared a read. */
    if (now.bytes + pages * PAGE_BYTES <= capacity ||
        (double)(now.data_hits - pt_counter_get(&state->hits_before)) <= par)
        return true;
    /* The blocks that it displaces may be in use, to be read again. Only trying will tell. */
    pt_counter_add(&state->deferred_reads, wasted);
    return pt_counter_get(&state->deferred_reads) >= READS_PER_DISPLACED_BLOCK * pages;
}

static void begin_period(pt_second_filter_state *state, pt_block_cache *cache)
{
    const pt_cache_stats now = pt_block_cache_stats(cache);
    pt_counter_set(&state->evictions_before, now.evictions);
    pt_counter_set(&state->hits_before, now.data_hits);
}

static void consider_loading(pt_table *table, uint64_t pages, uint64_t wasted)
{
    pt_second_filter_state *state = &table->second_filter;
    pt_block_cache *cache = table->table_set->blocks;
    if (is_worth_loading(state, cache, pages, wasted)) {
        pt_counter_add(&state->loads, 1);
        pt_counter_set(&state->deferred_reads, 0);
        /* A failure is not the lookup's, which has its answer. Damage is for petal_verify to report. */
        if (pt_second_filter_load(table, NULL) == PETAL_CORRUPT)
            state->is_damaged = true;
    }
    begin_period(state, cache);
}

void pt_second_filter_note_false_positive(pt_table *table, uint64_t hash, bool cost_a_read)
{
    pt_second_filter_state *state = &table->second_filter;
    if (has_shape(table))
        allow_more_asks(state);
    pt_block_id page;
    if (!cost_a_read || state->is_damaged || !fits(table) || test(table, hash, &page) != PETAL_ANSWER_NONE)
        return; /* A load would not have helped. */

    if (!atomic_exchange(&state->has_wasted_a_read, true)) {
        begin_period(state, table->table_set->blocks);
        return;
    }
    const uint64_t pages = (table->properties.second_filter.size + PAGE_BYTES - 1) / PAGE_BYTES;
    uint64_t wasted = atomic_fetch_add_explicit(&state->wasted_reads, 1, memory_order_relaxed) + 1;
    /* The one thread that takes the count away decides. */
    if (wasted >= price_in_reads(pages, pt_counter_get(&state->loads)) &&
        atomic_compare_exchange_strong(&state->wasted_reads, &wasted, 0))
        consider_loading(table, pages, wasted);
}
