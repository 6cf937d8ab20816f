#include "table/summary_filter.h"

#include "base/alloc.h"
#include "os/pages.h"

#define PREFETCH_AHEAD 16

petal_status pt_short_hashes_encode(const uint64_t *hashes, size_t count, pt_buffer *out, petal_error *error)
{
    pt_buffer_clear(out);
    if (!pt_buffer_reserve(out, count * sizeof(uint32_t)))
        return pt_error_no_memory(error);
    for (size_t i = 0; i < count; i++, out->size += sizeof(uint32_t))
        pt_store_u32(out->data + out->size, pt_short_hash(hashes[i]));
    return PETAL_OK;
}

static size_t size_for(uint32_t word_count)
{
    return sizeof(pt_summary_filter) + word_count * sizeof(uint64_t);
}

pt_summary_filter *pt_summary_filter_new(pt_block_cache *cache, uint32_t word_count)
{
    if (!pt_block_cache_reserve(cache, size_for(word_count)))
        return NULL;
    pt_summary_filter *filter = pt_alloc_zeroed(1, size_for(word_count));
    if (!filter) {
        pt_block_cache_release(cache, size_for(word_count));
        return NULL;
    }
    atomic_init(&filter->refs, 1);
    filter->word_count = word_count;
    filter->cache = cache;
    return filter;
}

pt_summary_filter *pt_summary_filter_ref(pt_summary_filter *filter)
{
    pt_refs_take(&filter->refs);
    return filter;
}

void pt_summary_filter_unref(pt_summary_filter *filter)
{
    if (!filter || !pt_refs_drop(&filter->refs))
        return;
    const size_t size = size_for(filter->word_count);
    pt_block_cache_release(filter->cache, size);
    pt_pages_release(filter, size);
    pt_free(filter);
}

void pt_summary_filter_add(pt_summary_filter *filter, petal_slice key_hashes)
{
    const size_t count = pt_short_hashes_count(key_hashes);
    for (size_t i = 0; i < count; i++) {
        const uint32_t soon = pt_short_hashes_get(key_hashes, PT_MIN(i + PREFETCH_AHEAD, count - 1));
        PT_PREFETCH_TO_WRITE((const void *)&filter->words[pt_summary_filter_index(filter, soon)]);
        const uint32_t hash = pt_short_hashes_get(key_hashes, i);
        _Atomic uint64_t *word = &filter->words[pt_summary_filter_index(filter, hash)];
        atomic_store_explicit(word,
                              atomic_load_explicit(word, memory_order_relaxed) | pt_summary_filter_bits(hash),
                              memory_order_relaxed);
    }
    filter->keys += count;
}
