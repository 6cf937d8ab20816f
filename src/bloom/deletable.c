#include "bloom/deletable.h"

#include "base/bytes.h"
#include "bloom/classic.h"

static uint64_t region_of(const petal_bloom *filter, uint64_t position)
{
    return position / filter->options.region_bits;
}

bool pt_deletable_add(petal_bloom *filter, uint64_t hash)
{
    /* Flag first and set afterwards, so that an item does not collide with itself. */
    const pt_stage *stage = filter->stages;
    uint64_t series = hash;
    for (uint32_t probe = 0; probe < stage->probes; probe++) {
        const uint64_t position = pt_next_position(stage, &series);
        const uint64_t region = region_of(filter, position);
        filter->collided[region / 8] |= (uint8_t)(pt_bit(stage->cells, position) << (region % 8));
    }
    return pt_classic_add(stage, hash) > 0;
}

bool pt_deletable_remove(petal_bloom *filter, uint64_t hash)
{
    const pt_stage *stage = filter->stages;
    if (!pt_classic_may_contain(stage, hash))
        return false;
    bool cleared = false;
    for (uint32_t probe = 0; probe < stage->probes; probe++) {
        const uint64_t position = pt_next_position(stage, &hash);
        if (!pt_bit(filter->collided, region_of(filter, position))) {
            stage->cells[position / 8] &= (uint8_t) ~(1U << (position % 8));
            cleared = true;
        }
    }
    return cleared;
}

void pt_deletable_merge(petal_bloom *filter, const petal_bloom *other)
{
    const pt_stage *stage = filter->stages;
    for (uint64_t first = 0; first < stage->bits; first += 64) {
        uint64_t both =
            pt_load_u64(stage->cells + (first / 8)) & pt_load_u64(other->stages->cells + (first / 8));
        for (; both; both &= both - 1)
            pt_set_bit(filter->collided, region_of(filter, first + pt_trailing_zeros(both)));
    }
    pt_bits_merge(filter->collided, other->collided, pt_region_count(&filter->options));
    pt_bits_merge(stage->cells, other->stages->cells, stage->bits);
}
