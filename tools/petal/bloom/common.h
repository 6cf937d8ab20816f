/* What the verbs of "petal bloom" share: the flags that size a filter, and the words that describe one. */
#ifndef COMMAND_BLOOM_COMMON_H
#define COMMAND_BLOOM_COMMON_H

#include "cli/arguments.h"
#include "cli/format.h"
#include "cli/json.h"
#include "verbs.h"

#include <petal/bloom.h>

extern const flag bloom_items_flag, bloom_capacity_flag, bloom_rate_flag, bloom_bits_flag, bloom_size_flag,
    bloom_bits_per_key_flag, bloom_probes_flag, bloom_kind_flag, bloom_seed_flag, bloom_region_flag,
    bloom_growth_flag, bloom_force_flag;
#define SIZE_FLAGS                                                                                           \
    &bloom_items_flag, &bloom_capacity_flag, &bloom_rate_flag, &bloom_bits_flag, &bloom_size_flag,           \
        &bloom_bits_per_key_flag, &bloom_probes_flag
#define SHAPE_FLAGS &bloom_kind_flag, SIZE_FLAGS, &bloom_seed_flag, &bloom_region_flag, &bloom_growth_flag

/* What those flags ask for. One that was not given leaves its field zero. */
petal_status options_from_flags(const arguments *args, petal_bloom_options *options, petal_error *error);

/* Call it once the capacity is settled. It turns --bits-per-key into the whole filter's bits, and points to
 * that flag where --bits looks like a mistake for it. */
petal_status fit_bits_to_items(const arguments *args, petal_bloom_options *options, petal_error *error);

petal_bloom_info info_of(const petal_bloom *filter);
petal_bloom_info info_of_stage(const petal_bloom *filter, uint32_t stage);

phrase format_odds(double rate); /* 1% (1 in 100) */
phrase format_bits_per_item(const petal_bloom_info *info);

/* One line, such as "words.bloom: classic, 1.14 MiB, for 1,000,000 items at 1% (1 in 100)". */
void print_brief_info(const char *path, const petal_bloom_info *info);
/* Members of an open object: the shape alone, or that and the present state. */
void json_shape(json *out, const petal_bloom_info *info);
void json_info(json *out, const petal_bloom_info *info);

void warn_if_overfull(const char *path, const petal_bloom_info *info);
/* Before a filter is saved. It passes with --force. */
petal_status refuse_if_overfull(const arguments *args, const char *name, const petal_bloom_info *info,
                                petal_error *error);

#endif
