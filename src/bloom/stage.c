#include "bloom/stage.h"

#include "base/alloc.h"
#include "bloom/plan.h"

#include <math.h>

petal_status pt_stage_insert(petal_bloom *filter, uint64_t bits, uint32_t probes, uint32_t level,
                             pt_stage **out, petal_error *error)
{
    if (filter->stage_count == PT_MAX_STAGES)
        return pt_error_set(error, PETAL_INVALID, "a filter is limited to %d stages", PT_MAX_STAGES);
    pt_stage *stages = pt_realloc(filter->stages, (filter->stage_count + 1) * sizeof *stages);
    if (!stages)
        return pt_error_no_memory(error);
    filter->stages = stages;

    pt_stage stage = {.bits = bits, .probes = probes, .level = level};
    if (filter->options.kind == PETAL_BLOOM_SCALABLE)
        stage.set_limit =
            (uint64_t)((double)bits * pow(pt_stage_rate(&filter->options, level), 1.0 / probes));
    TRY(pt_bits_new(pt_cell_bits(filter->options.kind, bits), &stage.cells, error));

    uint32_t place = filter->stage_count++;
    for (; place > 0 && stages[place - 1].level > level; place--)
        stages[place] = stages[place - 1];
    stages[place] = stage;
    *out = &stages[place];
    return PETAL_OK;
}
