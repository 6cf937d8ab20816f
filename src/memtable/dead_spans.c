#include "memtable/dead_spans.h"

#include "base/alloc.h"
#include "os/thread.h"

/* Past either limit, the oldest spans are forgotten. */
#define MOST_SPANS 1024
#define MOST_KEY_BYTES ((size_t)256 << 10)

struct pt_dead_spans {
    pt_refs refs;
    pt_mutex mutex;  /* Guards the rest. No other lock is taken under it. */
    pt_buffer spans; /* Of pt_dead_span *, in key order. No two overlap. */
    size_t key_bytes;
};

static size_t key_bytes_of(const pt_bounds *bounds)
{
    return bounds->lower.size + bounds->upper.size;
}

static pt_dead_span *span_new(pt_bounds bounds, uint64_t sequence, pt_dead_since since)
{
    pt_dead_span *span = pt_alloc(sizeof *span + key_bytes_of(&bounds));
    if (!span)
        return NULL;
    pt_store_bytes(pt_store_bytes(span->keys, bounds.lower), bounds.upper);
    bounds.lower.data = span->keys;
    bounds.upper.data = span->keys + bounds.lower.size;
    span->range = (pt_range_tombstone){.bounds = bounds, .sequence = sequence};
    span->since = since;
    atomic_init(&span->refs, 1);
    return span;
}

void pt_dead_span_unref(pt_dead_span *span)
{
    if (span && pt_refs_drop(&span->refs))
        pt_free(span);
}

static size_t count_of(const pt_dead_spans *cache)
{
    return PT_ARRAY_COUNT(&cache->spans, pt_dead_span *);
}

static pt_dead_span **spans_of(const pt_dead_spans *cache)
{
    return PT_ARRAY(&cache->spans, pt_dead_span *);
}

pt_dead_spans *pt_dead_spans_new(void)
{
    pt_dead_spans *cache = pt_alloc_zeroed(1, sizeof *cache);
    if (cache) {
        atomic_init(&cache->refs, 1);
        cache->mutex = PT_MUTEX_INIT(PT_RANK_LEAF);
    }
    return cache;
}

pt_dead_spans *pt_dead_spans_ref(pt_dead_spans *cache)
{
    pt_refs_take(&cache->refs);
    return cache;
}

void pt_dead_spans_unref(pt_dead_spans *cache)
{
    if (!cache || !pt_refs_drop(&cache->refs))
        return;
    for (size_t i = 0; i < count_of(cache); i++)
        pt_dead_span_unref(spans_of(cache)[i]);
    pt_buffer_deinit(&cache->spans);
    pt_mutex_deinit(&cache->mutex);
    pt_free(cache);
}

static size_t first_ending_after(const pt_dead_spans *cache, petal_slice key)
{
    pt_mutex_assert_held(&cache->mutex);
    size_t low = 0;
    for (size_t high = count_of(cache); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (pt_bounds_end_after(&spans_of(cache)[middle]->range.bounds, key))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Puts `count` spans in the place of those from `begin` to before `end`. There must be room. */
static void splice(pt_dead_spans *cache, size_t begin, size_t end, pt_dead_span *const *added, size_t count)
{
    pt_mutex_assert_held(&cache->mutex);
    pt_dead_span **spans = spans_of(cache);
    for (size_t i = begin; i < end; i++) {
        cache->key_bytes -= key_bytes_of(&spans[i]->range.bounds);
        pt_dead_span_unref(spans[i]);
    }
    const size_t rest = count_of(cache) - end;
    memmove(spans + begin + count, spans + end, rest * sizeof *spans);
    for (size_t i = 0; i < count; i++) {
        spans[begin + i] = added[i];
        cache->key_bytes += key_bytes_of(&added[i]->range.bounds);
    }
    cache->spans.size = (begin + count + rest) * sizeof *spans;
}

static void forget_oldest(pt_dead_spans *cache)
{
    size_t oldest = 0;
    for (size_t i = 1; i < count_of(cache); i++)
        if (spans_of(cache)[i]->range.sequence < spans_of(cache)[oldest]->range.sequence)
            oldest = i;
    splice(cache, oldest, oldest + 1, NULL, 0);
}

static void add(pt_dead_spans *cache, const pt_range_tombstone *range, pt_dead_since since)
{
    const pt_bounds *bounds = &range->bounds;
    const size_t begin = first_ending_after(cache, bounds->lower);
    size_t end = begin;
    for (; end < count_of(cache) && pt_bounds_end_after(bounds, spans_of(cache)[end]->range.bounds.lower);
         end++)
        if (spans_of(cache)[end]->range.sequence > range->sequence)
            return;
    if (!pt_buffer_reserve(&cache->spans, 2 * sizeof(pt_dead_span *)))
        return;

    /* The parts of older spans that stick out on either side are still worth knowing. */
    const pt_dead_span *first = begin < end ? spans_of(cache)[begin] : NULL;
    const pt_dead_span *last = begin < end ? spans_of(cache)[end - 1] : NULL;
    pt_dead_span *parts[3] = {NULL, span_new(*bounds, range->sequence, since), NULL};
    if (first && pt_slice_compare(first->range.bounds.lower, bounds->lower) < 0)
        parts[0] = span_new((pt_bounds){first->range.bounds.lower, bounds->lower, true},
                            first->range.sequence, first->since);
    if (last && bounds->has_upper && pt_bounds_end_after(&last->range.bounds, bounds->upper))
        parts[2] =
            span_new((pt_bounds){bounds->upper, last->range.bounds.upper, last->range.bounds.has_upper},
                     last->range.sequence, last->since);
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        if (parts[i])
            parts[count++] = parts[i];
    splice(cache, begin, end, parts, count);
    for (size_t i = PT_MAX(begin, 1); PT_ASSERTING && i < PT_MIN(begin + count + 1, count_of(cache)); i++)
        PT_ASSERT(!pt_bounds_end_after(&spans_of(cache)[i - 1]->range.bounds,
                                       spans_of(cache)[i]->range.bounds.lower));
    while (count_of(cache) > MOST_SPANS || cache->key_bytes > MOST_KEY_BYTES)
        forget_oldest(cache);
}

void pt_dead_spans_add(pt_dead_spans *cache, const pt_range_tombstone *range, pt_dead_since since)
{
    if (!pt_bounds_end_after(&range->bounds, range->bounds.lower))
        return;
    pt_mutex_lock(&cache->mutex);
    add(cache, range, since);
    pt_mutex_unlock(&cache->mutex);
}

pt_dead_span *pt_dead_spans_find(pt_dead_spans *cache, petal_slice key, uint64_t visible,
                                 pt_dead_since reader)
{
    pt_mutex_lock(&cache->mutex);
    const size_t index = first_ending_after(cache, key);
    pt_dead_span *span = index < count_of(cache) ? spans_of(cache)[index] : NULL;
    const bool holds = span && pt_bounds_contain(&span->range.bounds, key) &&
                       span->range.sequence <= visible + 1 && span->since.time <= reader.time &&
                       span->since.view_number <= reader.view_number;
    if (holds)
        pt_refs_take(&span->refs);
    pt_mutex_unlock(&cache->mutex);
    return holds ? span : NULL;
}
