/* bloom info: a filter's shape and how full it is. */
#include "bloom/common.h"
#include "bloom/filter_file.h"
#include "cli/output.h"

#include <inttypes.h>

static void print_figures(const petal_bloom_info *info)
{
    const bool counts = info->kind == PETAL_BLOOM_COUNTING;
    print("kind          %s", petal_bloom_kind_name(info->kind));
    if (info->region_bits)
        print(", in regions of %s", format_counted(info->region_bits, "bit").text);
    if (info->growth)
        print(", %s, growing %" PRIu32 " times", format_counted(info->stages, "stage").text, info->growth);
    print("\nmade for      %s at %s\n", format_counted(info->capacity, "item").text,
          format_odds(info->error_rate).text);
    print("size          %s: %s, %s bits per item\n", format_size(info->bytes).text,
          format_counted(info->bits, counts ? "counter" : "bit").text, format_bits_per_item(info).text);
    print("hashing       %s, seed %" PRIu64 "\n", format_counted(info->probes, "probe").text, info->seed);
    print("holds         %s %s\n", info->fill < 1 ? "about" : "perhaps far more than",
          format_counted(info->items, "item").text);
    print("fill          %s\n", format_percent(info->fill).text);
    if (counts || info->region_bits)
        print("stuck         %s of %s\n", format_percent(info->stuck).text, counts ? "counters" : "regions");
    print("current rate  %s", format_odds(info->current_rate).text);
    if (info->overfull)
        print_styled(STYLE_RED, ": overfull");
    print("\n");
}

static void print_stages(const petal_bloom *filter, uint32_t count)
{
    print("\n");
    print_styled(STYLE_BOLD, "%5s %13s %13s %10s %7s %7s  %s", "stage", "capacity", "items", "size", "probes",
                 "fill", "current rate");
    print("\n");
    for (uint32_t i = 0; i < count; i++) {
        const petal_bloom_info stage = info_of_stage(filter, i);
        print("%5" PRIu32 " %13s %13s %10s %7" PRIu32 " %7s  %s\n", i, format_count(stage.capacity).text,
              format_count(stage.items).text, format_size(stage.bytes).text, stage.probes,
              format_percent(stage.fill).text, format_odds(stage.current_rate).text);
    }
}

static void print_json(const petal_bloom *filter, const petal_bloom_info *info)
{
    json out = json_begin();
    json_info(&out, info);
    if (info->kind == PETAL_BLOOM_SCALABLE) {
        json_open_array(&out, "stages");
        for (uint32_t i = 0; i < info->stages; i++) {
            const petal_bloom_info stage = info_of_stage(filter, i);
            json_open_object(&out, NULL);
            json_info(&out, &stage);
            json_close(&out);
        }
        json_close(&out);
    }
    json_end(&out);
}

static petal_status describe(const arguments *args, petal_error *error)
{
    petal_bloom *filter = NULL;
    TRY(filter_file_read(args->operands[0], &filter, error));
    const petal_bloom_info info = info_of(filter);
    if (flag_given(args, &json_flag)) {
        print_json(filter, &info);
    } else {
        print_figures(&info);
        if (info.stages > 1)
            print_stages(filter, info.stages);
    }
    warn_if_overfull(args->operands[0], &info);
    petal_bloom_free(filter);
    return PETAL_OK;
}

const verb bloom_info_verb = {
    .name = "info",
    .operands = "FILTER",
    .summary = "Print a filter's shape, fill and current rate",
    .details = "The count of items is estimated from the bits that are set. A filter is overfull once its "
               "current rate is above the one that it was made for.",
    .json = "Its shape: kind, capacity, rate, bits, probes, bytes, bits_per_item, and region_bits or "
            "growth where they apply. Its state: seed, items, fill, stuck, current_rate and overfull. A "
            "scalable filter has the same for each of its stages.",
    .example = "petal bloom info words.bloom",
    .flags = FLAGS(&json_flag),
    .run = describe,
};
