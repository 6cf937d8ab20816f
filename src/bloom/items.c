/* The calls that take items: each hashes them, and hands the hashes to the filter's kind. */
#include "base/bytes.h"
#include "bloom/classic.h"
#include "bloom/counting.h"
#include "bloom/deletable.h"
#include "bloom/scalable.h"

#define BATCH 32 /* Items whose memory is fetched together. */

static bool is_bad(petal_slice item)
{
    return PT_UNLIKELY(!item.data) && item.size;
}

static petal_status check_items(const petal_bloom *filter, size_t count, const petal_slice *items,
                                petal_error *error)
{
    if (!filter || (count && !items))
        return pt_error_null(error, filter ? "items" : "filter");
    for (size_t i = 0; i < count; i++)
        if (is_bad(items[i]))
            return pt_error_set(error, PETAL_INVALID, "an item has a size but no data");
    return PETAL_OK;
}

static uint64_t hash_of(const petal_bloom *filter, petal_slice item)
{
    return filter->options.seed ? pt_hash_seeded(item, filter->options.seed) : pt_hash(item);
}

static inline bool may_contain(const petal_bloom *filter, uint64_t hash)
{
    if (filter->options.kind == PETAL_BLOOM_BLOCKED)
        return pt_blocked_may_contain(&filter->blocked, filter->stages->cells, hash);
    if (filter->options.kind == PETAL_BLOOM_COUNTING)
        return pt_counting_may_contain(filter->stages, hash);
    if (filter->options.kind == PETAL_BLOOM_SCALABLE)
        return pt_scalable_may_contain(filter, hash);
    return pt_classic_may_contain(filter->stages, hash);
}

static inline petal_status add(petal_bloom *filter, uint64_t hash, bool *was_new, petal_error *error)
{
    const pt_stage *stage = filter->stages;
    bool is_new = false;
    switch (filter->options.kind) {
    case PETAL_BLOOM_CLASSIC:
        is_new = pt_classic_add(stage, hash) > 0;
        break;
    case PETAL_BLOOM_BLOCKED:
        is_new = was_new && !may_contain(filter, hash);
        pt_blocked_set(stage->cells + pt_blocked_offset(&filter->blocked, hash), (uint32_t)hash,
                       stage->probes);
        break;
    case PETAL_BLOOM_COUNTING:
        is_new = pt_counting_add(stage, hash);
        break;
    case PETAL_BLOOM_DELETABLE:
        is_new = pt_deletable_add(filter, hash);
        break;
    case PETAL_BLOOM_SCALABLE:
        TRY(pt_scalable_add(filter, hash, &is_new, error));
        break;
    }
    PT_ASSERT(may_contain(filter, hash));
    if (was_new)
        *was_new = is_new;
    return PETAL_OK;
}

petal_status petal_bloom_add(petal_bloom *filter, petal_slice item, bool *was_new, petal_error *error)
{
    if (was_new)
        *was_new = false;
    TRY(check_items(filter, 1, &item, error));
    return add(filter, hash_of(filter, item), was_new, error);
}

bool petal_bloom_may_contain(const petal_bloom *filter, petal_slice item)
{
    return !filter || is_bad(item) || may_contain(filter, hash_of(filter, item));
}

petal_status petal_bloom_remove(petal_bloom *filter, petal_slice item, bool *removed, petal_error *error)
{
    if (removed)
        *removed = false;
    TRY(check_items(filter, 1, &item, error));
    const petal_bloom_kind kind = filter->options.kind;
    if (kind != PETAL_BLOOM_COUNTING && kind != PETAL_BLOOM_DELETABLE)
        return pt_error_set(error, PETAL_INVALID,
                            "a %s filter cannot remove items: make a counting or deletable one",
                            petal_bloom_kind_name(kind));
    const uint64_t hash = hash_of(filter, item);
    const bool changed = kind == PETAL_BLOOM_COUNTING ? pt_counting_remove(filter->stages, hash)
                                                      : pt_deletable_remove(filter, hash);
    if (removed)
        *removed = changed;
    return PETAL_OK;
}

/* Hashes a batch, and starts fetching the cells of each item's first `probes` probes in the last stage. */
static void prepare(const petal_bloom *filter, size_t count, const petal_slice *items, uint32_t probes,
                    uint64_t *hashes)
{
    const pt_stage *stage = &filter->stages[filter->stage_count - 1];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(filter, items[i]);
        uint64_t hash = pt_stage_hash(stage, hashes[i]);
        if (filter->options.kind == PETAL_BLOOM_BLOCKED) {
            PT_PREFETCH(stage->cells + pt_blocked_offset(&filter->blocked, hash));
            continue;
        }
        for (uint32_t probe = 0; probe < PT_MIN(probes, stage->probes); probe++)
            PT_PREFETCH(stage->cells +
                        (pt_cell_bits(filter->options.kind, pt_next_position(stage, &hash)) / 8));
    }
}

petal_status petal_bloom_add_many(petal_bloom *filter, size_t count, const petal_slice *items, bool *was_new,
                                  petal_error *error)
{
    TRY(check_items(filter, count, items, error));
    for (size_t first = 0; first < count; first += BATCH) {
        uint64_t hashes[BATCH];
        const size_t size = PT_MIN(count - first, BATCH);
        prepare(filter, size, items + first, PETAL_BLOOM_MAX_PROBES, hashes);
        for (size_t i = 0; i < size; i++)
            TRY(add(filter, hashes[i], was_new ? &was_new[first + i] : NULL, error));
    }
    return PETAL_OK;
}

petal_status petal_bloom_may_contain_many(const petal_bloom *filter, size_t count, const petal_slice *items,
                                          bool *results, petal_error *error)
{
    if (count && !results)
        return pt_error_null(error, "results");
    TRY(check_items(filter, count, items, error));
    for (size_t first = 0; first < count; first += BATCH) {
        uint64_t hashes[BATCH];
        const size_t size = PT_MIN(count - first, BATCH);
        prepare(filter, size, items + first, PT_PROBES_PER_BRANCH, hashes);
        for (size_t i = 0; i < size; i++)
            results[first + i] = may_contain(filter, hashes[i]);
    }
    return PETAL_OK;
}

uint32_t petal_bloom_positions(const petal_bloom *filter, uint32_t stage, petal_slice item,
                               uint64_t positions[PETAL_BLOOM_MAX_PROBES])
{
    if (!filter || stage >= filter->stage_count || is_bad(item) || !positions)
        return 0;
    const pt_stage *probed = &filter->stages[stage];
    uint64_t hash = pt_stage_hash(probed, hash_of(filter, item));
    for (uint32_t probe = 0; probe < probed->probes; probe++) {
        if (filter->options.kind == PETAL_BLOOM_BLOCKED)
            positions[probe] = ((uint64_t)pt_blocked_offset(&filter->blocked, hash) * 8) +
                               pt_blocked_position((uint32_t)hash, probe);
        else
            positions[probe] = pt_next_position(probed, &hash);
    }
    return probed->probes;
}
