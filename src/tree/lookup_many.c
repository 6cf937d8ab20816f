#include "tree/lookup_many.h"

#include "tree/prefetch.h"

#define KEYS_AT_ONCE 32

/* Once it has had to wait for the device, it keeps the blocks of up to this many keys on their way. */
#define KEYS_PREFETCHED 128

/* A key whose filters are on their way. */
typedef struct pending {
    uint64_t hash;
    pt_places places;
} pending;

/* One short loop for each step, so that the CPU works on several keys at a time. */
static void begin(const pt_lookup *lookup, const petal_slice *keys, size_t count, pending *next)
{
    for (size_t i = 0; i < count; i++)
        next[i].hash = pt_hash(keys[i]);
    for (size_t i = 0; i < count; i++)
        pt_filter_pass_prefetch(lookup->view, lookup->summary, keys[i], next[i].hash, &next[i].places);
}

/* Out of line, so that a "no" does not pay for a query. */
PT_NO_INLINE static petal_status search(pt_lookup *lookup, pt_queries *queries, uint64_t hash,
                                        pt_pass_progress passed, petal_error *error)
{
    const size_t i = queries->answered;
    pt_query query = {.key = queries->keys[i],
                      .hash = hash,
                      .value = queries->values ? &queries->values[i] : NULL,
                      .passed = passed};
    TRY(pt_lookup_key(lookup, &query, error));
    queries->found++;
    queries->first_expiry = pt_first_expiry(queries->first_expiry, query.expires_at);
    return PETAL_OK;
}

static inline petal_status answer(pt_lookup *lookup, pt_queries *queries, const pending *key,
                                  petal_error *error)
{
    pt_pass_progress passed = {0};
    return pt_lookup_pass(lookup, queries->keys[queries->answered], key->hash, &key->places, &passed)
               ? PETAL_NOT_FOUND
               : search(lookup, queries, key->hash, passed, error);
}

petal_status pt_lookup_many(pt_lookup *lookup, pt_queries *queries, petal_error *error)
{
    const size_t count = queries->count;
    const petal_slice *keys = queries->keys;
    pending next[KEYS_AT_ONCE];
    for (size_t i = 0, prefetched = 0; i < count; queries->answered = ++i) {
        if (lookup->waited && prefetched < i + KEYS_PREFETCHED / 2) {
            const size_t first = PT_MAX(prefetched, i);
            prefetched = PT_MIN(count, i + KEYS_PREFETCHED);
            pt_lookup_prefetch(lookup, keys + first, prefetched - first);
        }
        lookup->waited = false;
        if (i % KEYS_AT_ONCE == 0)
            begin(lookup, keys + i, PT_MIN(count - i, KEYS_AT_ONCE), next);
        const petal_status status = answer(lookup, queries, &next[i % KEYS_AT_ONCE], error);
        if (status != PETAL_OK && queries->values)
            pt_buffer_export_nothing(&queries->values[i]);
        if (status != PETAL_OK && status != PETAL_NOT_FOUND)
            return status;
        queries->results[i] = status;
    }
    return PETAL_OK;
}
