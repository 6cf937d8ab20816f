#include "bloom/common.h"

#include "cli/output.h"

#include <math.h>

#define MOST_BITS_PER_KEY 64 /* That anyone would mean. */

const flag bloom_items_flag = {"items", FLAG_COUNT, "N", .help = "How many different items it is to hold"};
const flag bloom_capacity_flag = {"capacity", FLAG_COUNT, "N", .help = "The same as --items"};
const flag bloom_rate_flag = {"rate", FLAG_RATE, "P",
                              .help = "The share of absent items that may test \"maybe\""};
const flag bloom_bits_flag = {"bits", FLAG_COUNT, "M",
                              .help = "The bits in the whole filter, or its counters"};
const flag bloom_bits_per_key_flag = {"bits-per-key", FLAG_NUMBER, "N",
                                      .help = "The bits for each item, in place of --bits"};
const flag bloom_size_flag = {"size", FLAG_SIZE, "SIZE", .help = "The filter's memory, in place of --bits"};
const flag bloom_probes_flag = {"probes", FLAG_COUNT, "K",
                                .help = "The bits that each item sets; by default the best number"};
const flag bloom_kind_flag = {"kind", FLAG_CHOICE, "classic|blocked|counting|deletable|scalable",
                              .help = "By default classic, or in dedupe scalable"};
const flag bloom_seed_flag = {"seed", FLAG_COUNT, "N",
                              .help = "Another seed makes other mistakes; by default 0"};
const flag bloom_region_flag = {"region-bits", FLAG_COUNT, "N",
                                .help = "Deletable: the bits in a region; by default 4"};
const flag bloom_growth_flag = {"growth", FLAG_COUNT, "N",
                                .help = "Scalable: each stage holds N times the last; by default 2"};
const flag bloom_force_flag = {"force", .help = "Go on if the filter is overfull, or its new file exists"};

/* In the options, zero would mean "default". */
static petal_status check_range(const arguments *args, const flag *const *flags, uint64_t limit,
                                petal_error *error)
{
    for (; *flags; flags++) {
        const uint64_t value = flag_count(args, *flags, 1);
        if (value == 0)
            return fail_usage(error, "--%s must be at least 1", (*flags)->name);
        if (value > limit)
            return fail_usage(error, "--%s is limited to %s", (*flags)->name, format_count(limit).text);
    }
    return PETAL_OK;
}

/* The most bits that fit in so many bytes, beside what else the kind keeps. */
static uint64_t bits_in(uint64_t bytes, const petal_bloom_options *options)
{
    if (options->kind == PETAL_BLOOM_COUNTING)
        return bytes * 2;
    if (options->kind == PETAL_BLOOM_BLOCKED && bytes >= 64)
        return bytes / 64 * 512;
    if (options->kind == PETAL_BLOOM_DELETABLE && bytes >= 2) {
        const uint64_t region_bits = options->region_bits ? options->region_bits : 4;
        return (bytes - ((bytes + region_bits) / (region_bits + 1))) * 8;
    }
    return bytes * 8;
}

petal_status options_from_flags(const arguments *args, petal_bloom_options *options, petal_error *error)
{
    TRY(flags_exclude(args, &bloom_items_flag, FLAGS(&bloom_capacity_flag), error));
    TRY(flags_exclude(args, &bloom_bits_flag, FLAGS(&bloom_size_flag, &bloom_bits_per_key_flag), error));
    TRY(flags_exclude(args, &bloom_size_flag, FLAGS(&bloom_bits_per_key_flag), error));
    TRY(check_range(args, FLAGS(&bloom_items_flag, &bloom_capacity_flag, &bloom_bits_flag, &bloom_size_flag),
                    UINT64_MAX / 8, error));
    TRY(check_range(args, FLAGS(&bloom_probes_flag, &bloom_region_flag, &bloom_growth_flag), UINT32_MAX,
                    error));
    *options = *PETAL_BLOOM(.kind = (petal_bloom_kind)flag_count(args, &bloom_kind_flag, PETAL_BLOOM_CLASSIC),
                            .capacity = flag_count(args, &bloom_items_flag,
                                                   flag_count(args, &bloom_capacity_flag, 0)),
                            .error_rate = flag_number(args, &bloom_rate_flag, 0),
                            .probes = (uint32_t)flag_count(args, &bloom_probes_flag, 0),
                            .seed = flag_count(args, &bloom_seed_flag, 0),
                            .region_bits = (uint32_t)flag_count(args, &bloom_region_flag, 0),
                            .growth = (uint32_t)flag_count(args, &bloom_growth_flag, 0));
    options->bits =
        flag_count(args, &bloom_bits_flag, bits_in(flag_count(args, &bloom_size_flag, 0), options));
    return PETAL_OK;
}

petal_status fit_bits_to_items(const arguments *args, petal_bloom_options *options, petal_error *error)
{
    const uint64_t whole = flag_count(args, &bloom_bits_flag, UINT64_MAX);
    if (whole <= MOST_BITS_PER_KEY && whole < options->capacity)
        note("Warning: --bits is the size of the whole filter, so %s would share %s. For so many bits each, "
             "give "
             "--bits-per-key %s.",
             format_counted(options->capacity, "item").text, format_counted(whole, "bit").text,
             format_count(whole).text);
    if (!flag_given(args, &bloom_bits_per_key_flag))
        return PETAL_OK;
    if (!options->capacity)
        return fail_usage(error, "--bits-per-key needs the number of items too, as in --items 1M");
    const double bits = ceil(flag_number(args, &bloom_bits_per_key_flag, 0) * (double)options->capacity);
    if (bits < 1 || bits > (double)(UINT64_MAX / 8))
        return fail_usage(error, "--bits-per-key: %s is out of range; 10 gives a rate of about 1%%",
                          format_quoted(petal_str(flag_text(args, &bloom_bits_per_key_flag, ""))).text);
    options->bits = (uint64_t)bits;
    return PETAL_OK;
}

petal_bloom_info info_of(const petal_bloom *filter)
{
    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    petal_bloom_get_info(filter, &info, NULL); /* It fails only on a bad argument. */
    return info;
}

petal_bloom_info info_of_stage(const petal_bloom *filter, uint32_t stage)
{
    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    petal_bloom_get_stage_info(filter, stage, &info, NULL);
    return info;
}

phrase format_odds(double rate)
{
    if (rate <= 0 || rate > 0.2)
        return format_percent(rate);
    if (rate < 1e-9)
        return phrase_of("1 in %.2g", 1 / rate);
    const phrase odds = phrase_of("1 in %s", format_count((uint64_t)round(1 / rate)).text);
    return rate < 1e-6 ? odds : phrase_of("%s (%s)", format_percent(rate).text, odds.text);
}

static double bits_per_item(const petal_bloom_info *info)
{
    return (double)info->bytes * 8 / (double)info->capacity;
}

phrase format_bits_per_item(const petal_bloom_info *info)
{
    return phrase_of("%.2f", bits_per_item(info));
}

void print_brief_info(const char *path, const petal_bloom_info *info)
{
    print_text(petal_str(path));
    print(": %s, %s, for %s at %s\n", petal_bloom_kind_name(info->kind), format_size(info->bytes).text,
          format_counted(info->capacity, "item").text, format_odds(info->error_rate).text);
}

void json_shape(json *out, const petal_bloom_info *info)
{
    json_text(out, "kind", petal_bloom_kind_name(info->kind));
    json_count(out, "capacity", info->capacity);
    json_number(out, "rate", info->error_rate);
    json_count(out, "bits", info->bits);
    json_count(out, "probes", info->probes);
    json_count(out, "bytes", info->bytes);
    json_number(out, "bits_per_item", bits_per_item(info));
    if (info->region_bits)
        json_count(out, "region_bits", info->region_bits);
    if (info->growth)
        json_count(out, "growth", info->growth);
}

void json_info(json *out, const petal_bloom_info *info)
{
    json_shape(out, info);
    json_count(out, "seed", info->seed);
    json_count(out, "items", info->items);
    json_number(out, "fill", info->fill);
    json_number(out, "stuck", info->stuck);
    json_number(out, "current_rate", info->current_rate);
    json_bool(out, "overfull", info->overfull);
}

void warn_if_overfull(const char *path, const petal_bloom_info *info)
{
    if (info->overfull)
        note("Warning: %s is overfull: its rate is %s, not %s. Make a larger filter%s, and add the items "
             "again.",
             path, format_percent(info->current_rate).text, format_percent(info->error_rate).text,
             info->kind == PETAL_BLOOM_SCALABLE ? "" : " or a scalable one");
}

petal_status refuse_if_overfull(const arguments *args, const char *name, const petal_bloom_info *info,
                                petal_error *error)
{
    if (!info->overfull || flag_given(args, &bloom_force_flag))
        return PETAL_OK;
    return fail_usage(error,
                      "%s would be overfull, with a rate of %s, not %s; make a larger filter%s, or give "
                      "--force",
                      name, format_percent(info->current_rate).text, format_percent(info->error_rate).text,
                      info->kind == PETAL_BLOOM_SCALABLE ? "" : " or a scalable one");
}
