/* A filter's figures. All come from its cells, so they stay true through repeated items,
 * removals and merges. */
#include "base/bytes.h"
#include "base/options_abi.h"
#include "bloom/plan.h"
#include "bloom/stage.h"

#include <math.h>

_Static_assert(sizeof(petal_bloom_info) == (10 * 8) + (5 * 4) + 4, "no hidden padding");

void petal_bloom_info_init(petal_bloom_info *info, size_t size)
{
    pt_options_abi_init(info, size);
}

static petal_bloom_info describe(const petal_bloom_options *options, uint64_t bits, uint32_t probes)
{
    return (petal_bloom_info){
        .capacity = options->capacity,
        .error_rate = options->error_rate,
        .bits = bits,
        .seed = options->seed,
        .kind = options->kind,
        .probes = probes,
        .region_bits = options->region_bits,
        .growth = options->growth,
        .bytes = pt_bytes_for(pt_cell_bits(options->kind, bits)) + pt_bytes_for(pt_region_count(options)),
        .stages = 1,
    };
}

/* Counts a counting filter's nonzero counters, sixteen at a time, and its stuck ones. */
static uint64_t count_counters(const pt_stage *stage, uint64_t *stuck)
{
    const uint64_t low_bits = UINT64_C(0x1111111111111111);
    uint64_t set = 0;
    for (uint64_t first = 0; first < stage->bits; first += 16) {
        const uint64_t word = pt_load_u64(stage->cells + (first / 2));
        set += pt_count_ones((word | word >> 1 | word >> 2 | word >> 3) & low_bits);
        *stuck += pt_count_ones(word & word >> 1 & word >> 2 & word >> 3 & low_bits);
    }
    return set;
}

/* A blocked filter is many small ones, and its rate is the mean of theirs. */
static double blocked_rate(const petal_bloom *filter)
{
    uint64_t lines_with[PT_LINE_BITS + 1] = {0};
    for (uint64_t line = 0; line < filter->blocked.lines; line++)
        lines_with[pt_bits_count(filter->stages->cells + (line * PT_LINE_BYTES), PT_LINE_BITS)]++;
    double sum = 0;
    for (int set = 1; set <= PT_LINE_BITS; set++)
        sum += (double)lines_with[set] * pow((double)set / PT_LINE_BITS, filter->blocked.probes);
    return sum / (double)filter->blocked.lines;
}

/* Each item leaves a given bit clear with the same chance, so the share of clear bits tells how many came
 * (Swamidass and Baldi, 2007). */
static uint64_t estimate_items(const petal_bloom_info *info, uint64_t set)
{
    if (set == 0 || info->bits == 1)
        return set;
    const double bits = (double)info->bits;
    const double clear_share = fmax((double)(info->bits - set), 0.5) / bits;
    const double log_missed =
        info->kind == PETAL_BLOOM_BLOCKED
            ? log1p(expm1(info->probes * log1p(-1.0 / PT_LINE_BITS)) * PT_LINE_BITS / bits)
            : info->probes * log1p(-1 / bits);
    return (uint64_t)fmax(round(log(clear_share) / log_missed), 1);
}

static petal_bloom_info measure_stage(const petal_bloom *filter, const pt_stage *stage)
{
    const petal_bloom_options *options = &filter->options;
    petal_bloom_info info = describe(options, stage->bits, stage->probes);
    if (info.kind == PETAL_BLOOM_SCALABLE) {
        info.capacity = pt_stage_capacity(options, stage->level);
        info.error_rate = pt_stage_rate(options, stage->level);
    }
    uint64_t stuck = 0;
    const uint64_t set = info.kind == PETAL_BLOOM_COUNTING ? count_counters(stage, &stuck)
                                                           : pt_bits_count(stage->cells, stage->bits);
    info.fill = (double)set / (double)stage->bits;
    info.stuck = filter->collided ? (double)pt_bits_count(filter->collided, pt_region_count(options)) /
                                        (double)pt_region_count(options)
                                  : (double)stuck / (double)stage->bits;
    info.items = estimate_items(&info, set);
    const double rate =
        info.kind == PETAL_BLOOM_BLOCKED ? blocked_rate(filter) : pow(info.fill, stage->probes);
    info.current_rate = fmin(rate + pt_collision_rate(info.kind, info.bits, info.items), 1);
    return info;
}

static petal_status hand_over(petal_bloom_info *ours, petal_bloom_info *info, petal_error *error)
{
    if (!info)
        return pt_error_null(error, "info");
    ours->overfull = ours->current_rate > ours->error_rate * PT_RATE_ROUNDING;
    return pt_options_abi_export(ours, sizeof *ours, info, error);
}

petal_status petal_bloom_get_stage_info(const petal_bloom *filter, uint32_t stage, petal_bloom_info *info,
                                        petal_error *error)
{
    if (!filter)
        return pt_error_null(error, "filter");
    if (stage >= filter->stage_count)
        return PETAL_NOT_FOUND;
    petal_bloom_info ours = measure_stage(filter, &filter->stages[stage]);
    return hand_over(&ours, info, error);
}

petal_status petal_bloom_get_info(const petal_bloom *filter, petal_bloom_info *info, petal_error *error)
{
    if (!filter)
        return pt_error_null(error, "filter");
    petal_bloom_info total = measure_stage(filter, filter->stages);
    total.error_rate = filter->options.error_rate;
    for (; total.stages < filter->stage_count; total.stages++) {
        const petal_bloom_info stage = measure_stage(filter, &filter->stages[total.stages]);
        total.capacity += stage.capacity;
        total.bits += stage.bits;
        total.bytes += stage.bytes;
        total.items += stage.items;
        total.probes = stage.probes;
        total.fill += (stage.fill - total.fill) * (double)stage.bits / (double)total.bits;
        total.current_rate += (1 - total.current_rate) * stage.current_rate;
    }
    return hand_over(&total, info, error);
}

petal_status petal_bloom_plan(const petal_bloom_options *options, petal_bloom_info *info, petal_error *error)
{
    petal_bloom_options planned;
    TRY(pt_plan_filter(options, &planned, error));
    petal_bloom_info ours = describe(&planned, planned.bits, planned.probes);
    return hand_over(&ours, info, error);
}

uint32_t petal_bloom_cell(const petal_bloom *filter, uint32_t stage, uint64_t position, bool *stuck)
{
    if (stuck)
        *stuck = false;
    if (!filter || stage >= filter->stage_count || position >= filter->stages[stage].bits)
        return 0;
    const uint8_t *cells = filter->stages[stage].cells;
    const uint32_t value =
        filter->options.kind == PETAL_BLOOM_COUNTING ? pt_counter(cells, position) : pt_bit(cells, position);
    if (stuck)
        *stuck = filter->collided ? pt_bit(filter->collided, position / filter->options.region_bits)
                                  : value == PT_STUCK_COUNTER;
    return value;
}
