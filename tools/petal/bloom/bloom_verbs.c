#include "bloom/bloom_verbs.h"

#include "bloom/common.h"

static const verb_group making_verbs = {
    "Making a filter", VERBS(&bloom_calc_verb, &bloom_new_verb, &bloom_export_verb, &bloom_merge_verb)};
static const verb_group using_verbs = {
    "Using it", VERBS(&bloom_add_verb, &bloom_check_verb, &bloom_remove_verb, &bloom_dedupe_verb)};
static const verb_group looking_verbs = {"Looking inside", VERBS(&bloom_info_verb, &bloom_show_verb)};

const verb bloom_verb = {
    .name = "bloom",
    .summary = "Size, make and use Bloom filters, with no store",
    .details = "A filter remembers a set of items in a few bits each. It answers \"no\", which is certain, "
               "or \"maybe\", which it also says to a small share of absent items: its rate.",
    .example = "petal bloom new fruit.bloom --items 1000 --rate 1%\npetal bloom add fruit.bloom apple "
               "banana\npetal bloom check fruit.bloom apple cherry",
    .groups = GROUPS(&making_verbs, &using_verbs, &looking_verbs),
};
