/* A Bloom filter on its own. Each request brings the filter's whole history, so nothing is kept between them.
 */
#include "engine/playground.h"

#include "cli/format.h"

#include <petal/bloom.h>
#include <stdlib.h>

#define MOST_CELLS 4096
#define STRANGERS 10000 /* Items that were never added, to measure the rate with. */
#define FIRST_CHANGE 4  /* The word at which the adds and removals start. */

static void json_picture(const page_request *asked, const petal_bloom *filter, const petal_bloom_info *info)
{
    json *out = asked->out;
    json_open_array(out, "cells");
    for (uint64_t i = 0; i < info->bits; i++)
        json_count(out, NULL, petal_bloom_cell(filter, 0, i, NULL));
    json_close(out);

    uint64_t positions[PETAL_BLOOM_MAX_PROBES];
    const uint32_t probes = petal_bloom_positions(filter, 0, word_data(asked, 3), positions);
    json_open_array(out, "positions");
    for (uint32_t i = 0; i < probes; i++)
        json_count(out, NULL, positions[i]);
    json_close(out);
    json_bool(out, "maybe", petal_bloom_may_contain(filter, word_data(asked, 3)));
}

static petal_status describe_filter(const page_request *asked, petal_bloom *filter, petal_error *error)
{
    for (size_t i = FIRST_CHANGE; i + 1 < asked->word_count; i += 2)
        TRY((word_is(asked, i, "add") ? petal_bloom_add : petal_bloom_remove)(filter, word_data(asked, i + 1),
                                                                              NULL, error));
    json *out = asked->out;
    json_open_array(out, "held"); /* Whether the item of each change tests "maybe" now. */
    for (size_t i = FIRST_CHANGE; i + 1 < asked->word_count; i += 2)
        json_bool(out, NULL, petal_bloom_may_contain(filter, word_data(asked, i + 1)));
    json_close(out);

    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    TRY(petal_bloom_get_info(filter, &info, error));
    json_picture(asked, filter, &info);
    uint64_t fooled = 0;
    for (int i = 0; i < STRANGERS; i++) {
        const phrase stranger = phrase_of("stranger-%d", i);
        if (petal_bloom_may_contain(filter, petal_str(stranger.text)) && fooled++ == 0)
            json_data(out, "impostor", petal_str(stranger.text));
    }
    json_count(out, "strangers", STRANGERS);
    json_count(out, "fooled", fooled);
    json_number(out, "fill", info.fill);
    json_number(out, "predicted_rate", info.current_rate);
    return PETAL_OK;
}

petal_status answer_bloom(const page_request *asked, petal_error *error)
{
    if (word_number(asked, 1) > MOST_CELLS)
        return fail_usage(error, "the playground draws filters of up to %d bits", MOST_CELLS);
    petal_bloom *filter = NULL;
    TRY(petal_bloom_new(
        PETAL_BLOOM(.kind = word_is(asked, 0, "counting") ? PETAL_BLOOM_COUNTING : PETAL_BLOOM_CLASSIC,
                    .bits = word_number(asked, 1), .probes = (uint32_t)word_number(asked, 2)),
        &filter, error));
    const petal_status status = describe_filter(asked, filter, error);
    petal_bloom_free(filter);
    return status;
}

petal_status answer_solve(const page_request *asked, petal_error *error)
{
    petal_bloom_formula formula = {word_number(asked, 0), word_number(asked, 1), word_number(asked, 2),
                                   strtod(asked->words[3], NULL)};
    TRY(petal_bloom_solve(&formula, error));
    json_count(asked->out, "items", formula.items);
    json_count(asked->out, "bits", formula.bits);
    json_count(asked->out, "probes", formula.probes);
    json_number(asked->out, "rate", formula.error_rate);
    return PETAL_OK;
}
