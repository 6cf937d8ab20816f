/* bloom dedupe: passes each line of a stream the first time only. */
#include "bloom/common.h"
#include "bloom/filter_file.h"
#include "bloom/item_source.h"
#include "cli/output.h"

#define DEFAULT_CAPACITY 10000000
#define DEFAULT_RATE 1e-6

static const flag filter_flag = {"filter", FLAG_PATH, "FILTER",
                                 .help = "Remember lines in this filter, from one run to the next"};

typedef struct deduping {
    item_source source;
    petal_bloom *filter;
    petal_bloom_info info;
    uint64_t lines, passed;
    uint64_t next_look; /* The lines passed at which to see whether the filter is overfull. */
} deduping;

/* A stream may never end, so the check cannot wait until it does. */
static petal_status watch_fill(deduping *state, petal_error *error)
{
    const petal_bloom_info *info = &state->info;
    state->info = info_of(state->filter);
    const uint64_t room = info->capacity > info->items ? info->capacity - info->items : 0;
    state->next_look = info->overfull ? UINT64_MAX : state->passed + room + (info->capacity / 50) + 1;
    return refuse_if_overfull(state->source.args, "the filter", info, error);
}

/* Adding a repeat would count it again in a counting filter, and make it stuck in a deletable one. */
static petal_status add_new_items(const deduping *state, const item_batch *batch, bool *is_new,
                                  petal_error *error)
{
    if (state->info.kind != PETAL_BLOOM_COUNTING && state->info.kind != PETAL_BLOOM_DELETABLE)
        return petal_bloom_add_many(state->filter, batch->count, batch->items, is_new, error);
    for (size_t i = 0; i < batch->count; i++) {
        is_new[i] = !petal_bloom_may_contain(state->filter, batch->items[i]);
        if (is_new[i])
            TRY(petal_bloom_add(state->filter, batch->items[i], NULL, error));
    }
    return PETAL_OK;
}

static petal_status pass_new_rows(const item_batch *batch, void *context, petal_error *error)
{
    deduping *state = context;
    bool is_new[BATCH_ITEMS];
    TRY(add_new_items(state, batch, is_new, error));
    for (size_t i = 0; i < batch->count; i++, state->lines++) {
        state->passed += is_new[i];
        if (is_new[i])
            print_row(batch->rows[i]);
    }
    if (state->passed >= state->next_look)
        TRY(watch_fill(state, error));
    return output_check(error);
}

static petal_status pass_lines(petal_bloom *filter, void *context, petal_error *error)
{
    deduping *state = context;
    state->filter = filter;
    TRY(watch_fill(state, error));
    TRY(item_source_visit(&state->source, pass_new_rows, state, error));
    TRY(watch_fill(state, error));
    warn_if_overfull("the filter", &state->info);
    return output_flush(error); /* No line is remembered as passed unless it has been. */
}

static petal_status pass_through_new_filter(deduping *state, petal_error *error)
{
    petal_bloom_options options;
    TRY(options_from_flags(state->source.args, &options, error));
    if (!options.capacity && !options.bits)
        options.capacity = DEFAULT_CAPACITY;
    TRY(fit_bits_to_items(state->source.args, &options, error));
    if (!options.bits && !options.probes && !flag_given(state->source.args, &bloom_kind_flag))
        options.kind = PETAL_BLOOM_SCALABLE;
    if (options.error_rate == 0 && !(options.bits && (options.capacity || options.probes)))
        options.error_rate = DEFAULT_RATE;
    petal_bloom *filter = NULL;
    TRY(petal_bloom_new(&options, &filter, error));
    const petal_status status = pass_lines(filter, state, error);
    petal_bloom_free(filter);
    return status;
}

static void report(const deduping *state)
{
    const petal_bloom_info *info = &state->info;
    /* The rate only grew, so its last value is the highest. An almost empty filter would give
     * an absurd one. */
    const double rate = info->current_rate > 1e-9 ? info->current_rate : 1e-9;
    if (flag_given(state->source.args, &json_flag)) {
        json out = json_begin();
        out.stream = stderr;
        json_count(&out, "lines", state->lines);
        json_count(&out, "passed", state->passed);
        json_count(&out, "dropped", state->lines - state->passed);
        json_number(&out, "current_rate", info->current_rate);
        json_count(&out, "bytes", info->bytes);
        json_bool(&out, "overfull", info->overfull);
        json_end(&out);
        return;
    }
    note("%s: %s passed, %s dropped, in %s. The rate of new lines wrongly dropped was at most %s.",
         format_counted(state->lines, "line").text, format_count(state->passed).text,
         format_count(state->lines - state->passed).text, format_size(info->bytes).text,
         format_odds(rate).text);
}

/* Each operand, or else standard input. */
static const char *operand_path_at(const arguments *args, size_t index)
{
    return args->operand_count == 0 && index == 0 ? "-"
           : index < args->operand_count          ? args->operands[index]
                                                  : NULL;
}

static petal_status dedupe(const arguments *args, petal_error *error)
{
    deduping state = {.source = {.args = args, .path_at = operand_path_at, .passes_rows = true}};
    TRY(flags_exclude(args, &filter_flag, FLAGS(SHAPE_FLAGS), error));
    const char *path = flag_text(args, &filter_flag, NULL);
    TRY(path ? filter_file_update(path, pass_lines, &state, error) : pass_through_new_filter(&state, error));
    report(&state);
    return PETAL_OK;
}

const verb bloom_dedupe_verb = {
    .name = "dedupe",
    .operands = "[FILE...]",
    .summary = "Pass each line of a stream the first time only",
    .details =
        "A repeat never passes, but a new line is wrongly dropped at the filter's rate, by default 1 in a "
        "million. The filter grows to keep that rate, from 38 MiB for 10 million different lines. One "
        "whose --kind or size is given stops the command once it is overfull. The "
        "figures go to standard error at the end, also with --json.\n"
        "Empty lines are left out, and lines end in a newline. In CSV, TSV and JSON Lines, a row is a "
        "repeat if its --key is. With --filter, the filter is saved when the input ends.",
    .json = "lines, passed, dropped, current_rate, bytes and overfull.",
    .example =
        "petal bloom dedupe < urls.txt\npetal bloom dedupe events.jsonl --key id --items 500M --rate 0.01%",
    .flags = FLAGS(SHAPE_FLAGS, &filter_flag, &bloom_force_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = dedupe,
};
