#include "bloom/filter.h"

#include "base/alloc.h"
#include "base/options_abi.h"
#include "bloom/counting.h"
#include "bloom/deletable.h"
#include "bloom/plan.h"
#include "bloom/scalable.h"

#include <inttypes.h>

void petal_bloom_options_init(petal_bloom_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

static petal_status allocate(petal_bloom *filter, petal_error *error)
{
    const petal_bloom_options *options = &filter->options;
    if (options->kind == PETAL_BLOOM_BLOCKED)
        filter->blocked = pt_blocked_shape(options->bits / PT_LINE_BITS, options->probes);
    if (options->kind == PETAL_BLOOM_DELETABLE)
        TRY(pt_bits_new(pt_region_count(options), &filter->collided, error));
    pt_stage *first = NULL;
    return pt_stage_insert(filter, options->bits, options->probes, 0, &first, error);
}

petal_status pt_bloom_make(const petal_bloom_options *options, petal_bloom **out, petal_error *error)
{
    petal_bloom *filter = pt_alloc_zeroed(1, sizeof *filter);
    if (!filter)
        return pt_error_no_memory(error);
    filter->options = *options;
    const petal_status status = allocate(filter, error);
    if (status == PETAL_OK)
        *out = filter;
    else
        petal_bloom_free(filter);
    return status;
}

petal_status petal_bloom_new(const petal_bloom_options *options, petal_bloom **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_bloom_options planned;
    TRY(pt_plan_filter(options, &planned, error));
    return pt_bloom_make(&planned, out, error);
}

void petal_bloom_free(petal_bloom *filter)
{
    if (!filter)
        return;
    for (uint32_t i = 0; i < filter->stage_count; i++)
        pt_free(filter->stages[i].cells);
    pt_free(filter->stages);
    pt_free(filter->collided);
    pt_free(filter);
}

void petal_bloom_clear(petal_bloom *filter)
{
    if (!filter)
        return;
    while (filter->stage_count > 1)
        pt_free(filter->stages[--filter->stage_count].cells);
    pt_stage *first = filter->stages;
    memset(first->cells, 0, (size_t)pt_bytes_for(pt_cell_bits(filter->options.kind, first->bits)));
    first->set_bits = 0;
    if (filter->collided)
        memset(filter->collided, 0, (size_t)pt_bytes_for(pt_region_count(&filter->options)));
}

static petal_status check_same(const char *what, uint64_t ours, uint64_t theirs, petal_error *error)
{
    if (ours == theirs)
        return PETAL_OK;
    return pt_error_set(error, PETAL_INVALID,
                        "cannot merge filters that differ in %s: %" PRIu64 " and %" PRIu64, what, ours,
                        theirs);
}

static petal_status check_same_shape(const petal_bloom_options *ours, const petal_bloom_options *theirs,
                                     petal_error *error)
{
    if (ours->kind != theirs->kind)
        return pt_error_set(error, PETAL_INVALID, "cannot merge filters that differ in kind: %s and %s",
                            petal_bloom_kind_name(ours->kind), petal_bloom_kind_name(theirs->kind));
    TRY(check_same("seed", ours->seed, theirs->seed, error));
    TRY(check_same("bits", ours->bits, theirs->bits, error));
    TRY(check_same("probes", ours->probes, theirs->probes, error));
    TRY(check_same("region bits", ours->region_bits, theirs->region_bits, error));
    if (ours->kind == PETAL_BLOOM_SCALABLE)
        TRY(check_same("first capacity", ours->capacity, theirs->capacity, error));
    return check_same("growth", ours->growth, theirs->growth, error);
}

petal_status petal_bloom_merge(petal_bloom *filter, const petal_bloom *other, petal_error *error)
{
    if (!filter || !other)
        return pt_error_null(error, filter ? "other" : "filter");
    TRY(check_same_shape(&filter->options, &other->options, error));
    switch (filter->options.kind) {
    case PETAL_BLOOM_CLASSIC:
    case PETAL_BLOOM_BLOCKED:
        pt_bits_merge(filter->stages->cells, other->stages->cells, filter->options.bits);
        break;
    case PETAL_BLOOM_COUNTING:
        pt_counting_merge(filter->stages, other->stages);
        break;
    case PETAL_BLOOM_DELETABLE:
        pt_deletable_merge(filter, other);
        break;
    case PETAL_BLOOM_SCALABLE:
        return pt_scalable_merge(filter, other, error);
    }
    return PETAL_OK;
}
