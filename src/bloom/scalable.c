#include "bloom/scalable.h"

#include "bloom/classic.h"
#include "bloom/plan.h"

bool pt_scalable_may_contain(const petal_bloom *filter, uint64_t hash)
{
    /* The later stages hold most of the items. */
    for (uint32_t i = filter->stage_count; i-- > 0;)
        if (pt_classic_may_contain(&filter->stages[i], pt_stage_hash(&filter->stages[i], hash)))
            return true;
    return false;
}

static petal_status grow(petal_bloom *filter, uint32_t level, pt_stage **out, petal_error *error)
{
    petal_bloom_options next;
    TRY(pt_plan_stage(&filter->options, level, &next, error));
    return pt_stage_insert(filter, next.bits, next.probes, level, out, error);
}

petal_status pt_scalable_add(petal_bloom *filter, uint64_t hash, bool *was_new, petal_error *error)
{
    *was_new = !pt_scalable_may_contain(filter, hash);
    if (!*was_new)
        return PETAL_OK;
    pt_stage *last = &filter->stages[filter->stage_count - 1];
    if (last->set_bits > 0 && last->set_bits + last->probes > last->set_limit) {
        const petal_status status = grow(filter, last->level + 1, &last, error);
        if (status != PETAL_OK)
            return pt_error_wrap(error, status, "growing the filter");
    }
    PT_ASSERT(last->set_bits == 0 || last->set_bits + last->probes <= last->set_limit);
    last->set_bits += pt_classic_add(last, pt_stage_hash(last, hash));
    return PETAL_OK;
}

/* A stage of the same level and shape as `other` that can take its bits and keep its rate, or NULL. */
static pt_stage *find_room(const petal_bloom *filter, const pt_stage *other)
{
    for (uint32_t i = 0; i < filter->stage_count; i++) {
        pt_stage *stage = &filter->stages[i];
        if (stage->level != other->level || stage->bits != other->bits || stage->probes != other->probes)
            continue;
        const uint64_t set_bits = pt_bits_count_union(stage->cells, other->cells, stage->bits);
        if (set_bits <= stage->set_limit || set_bits == stage->set_bits)
            return stage;
    }
    return NULL;
}

/* Laying two full stages over each other would multiply their rate many times. Side by side,
 * it only doubles. */
petal_status pt_scalable_merge(petal_bloom *filter, const petal_bloom *other, petal_error *error)
{
    for (uint32_t i = 0; filter != other && i < other->stage_count; i++) {
        const pt_stage *source = &other->stages[i];
        pt_stage *target = find_room(filter, source);
        if (!target)
            TRY(pt_stage_insert(filter, source->bits, source->probes, source->level, &target, error));
        pt_bits_merge(target->cells, source->cells, target->bits);
        target->set_bits = pt_bits_count(target->cells, target->bits);
    }
    return PETAL_OK;
}
