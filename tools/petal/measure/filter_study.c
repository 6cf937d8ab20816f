#include "measure/filter_study.h"

#include "cli/progress.h"
#include "measure/measurement_run.h"

#include <stdlib.h>

#define DEFAULT_TARGET 0.01
#define LEAST_TENTHS 10 /* Of a bit per key. */
#define MOST_TENTHS 240

const flag target_reads_flag = {"target-reads", FLAG_RATE, "R",
                                .help =
                                    "Find the smallest filter that wastes at most R reads per absent key"};
const flag filter_memory_flag = {"memory", FLAG_SIZE, "SIZE",
                                 .help = "Find the best filter that fits in SIZE"};
const flag at_keys_flag = {"at-keys", FLAG_COUNT, "N",
                           .help = "Plan the memory for a store that has grown to N keys"};

petal_status filter_study_init(filter_study *study, const arguments *args, const char *bits,
                               const char *filters, petal_error *error)
{
    const bool has_memory = flag_given(args, &filter_memory_flag);
    *study = (filter_study){.target = flag_number(args, &target_reads_flag, has_memory ? 0 : DEFAULT_TARGET),
                            .memory = flag_count(args, &filter_memory_flag, 0),
                            .at_keys = flag_count(args, &at_keys_flag, 0)};
    bool has_goal = false;
    for (const flag *const *which = FLAGS(SIZING_FLAGS); *which; which++) {
        if (*which != &target_reads_flag && flag_count(args, *which, 1) == 0)
            return fail_usage(error, "--%s must be at least 1", (*which)->name);
        has_goal |= flag_given(args, *which);
    }
    study->sizes_filters = has_goal && !flag_given(args, &what_if_bits_flag);
    return filter_choices_from_flags(args, bits, study->sizes_filters ? "bloom,ribbon" : filters,
                                     &study->choices, error);
}

void filter_study_deinit(filter_study *study)
{
    petal_what_if_free(study->what_if);
    compacted_store_deinit(&study->store);
}

/* ---- Sizing ---- */

static void make_forecast(const filter_study *study, petal_filter_kind kind, double bits, candidate *item)
{
    const compacted_store *store = &study->store;
    item->compacted = forecast_filters(store, kind, bits, store->keys);
    item->planned_bytes =
        forecast_filters(store, kind, bits, study->at_keys ? study->at_keys : store->keys).bytes;
}

/* The fewest bits that meet the target, or else the most that fit. */
static double size_filter(const filter_study *study, petal_filter_kind kind)
{
    int best = LEAST_TENTHS;
    for (int tenths = LEAST_TENTHS; tenths <= MOST_TENTHS; tenths++) {
        candidate item;
        make_forecast(study, kind, tenths / 10.0, &item);
        if (!candidate_fits(study, &item))
            break;
        best = tenths;
        if (candidate_meets_target(study, &item))
            break;
    }
    return best / 10.0;
}

static bool is_same_series(const petal_options *one, const petal_options *other)
{
    return one->filter == other->filter && one->filter_budget == other->filter_budget;
}

/* Puts the sized filter into each series of choices, in order of bits. A choice without bits stood in for it.
 */
static void add_sized_choices(filter_study *study)
{
    const filter_choices listed = study->choices;
    filter_choices *out = &study->choices;
    out->count = 0;
    for (size_t i = 0; i < listed.count;) {
        petal_options sized = listed.each[i];
        sized.filter_bits_per_key = size_filter(study, sized.filter);
        bool placed = false;
        for (; i < listed.count && is_same_series(&listed.each[i], &sized); i++) {
            const double bits = listed.each[i].filter_bits_per_key;
            if (!placed && bits >= sized.filter_bits_per_key && out->count < MAX_CHOICES) {
                out->each[out->count++] = sized;
                placed = true;
            }
            if (bits > 0 && bits != sized.filter_bits_per_key && out->count < MAX_CHOICES)
                out->each[out->count++] = listed.each[i];
        }
        if (!placed && out->count < MAX_CHOICES)
            out->each[out->count++] = sized;
    }
}

/* ---- Trying ---- */

static petal_status ask_filters(filter_study *study, const measurement *measured, petal_error *error)
{
    const petal_options *choices[MAX_CHOICES];
    for (size_t i = 0; i < study->choices.count; i++) {
        petal_options *choice = &study->choices.each[i];
        /* Asked about bits, a store without filters should not answer that they change nothing. */
        if (choice->filter == PETAL_FILTER_DEFAULT && study->settings.filter == PETAL_FILTER_NONE)
            choice->filter = PETAL_FILTER_BLOOM;
        choices[i] = choice;
    }
    petal_slice *absent = key_list_slices(&measured->absent);
    petal_slice *present = key_list_slices(&measured->present);
    const petal_key_set sets[] = {{absent, measured->absent.count}, {present, measured->present.count}};
    ticker_start("Building other filters");
    const petal_status status = ticker_stop(petal_what_if_compare(
        measured->db, study->choices.count, choices, COUNT_OF(sets), sets, &study->what_if, error));
    free(absent);
    free(present);
    return status;
}

/* Without a cache, each table that is searched costs one read. Any others, as for large values, stay as
 * measured. */
static uint64_t reads_with(const petal_what_if_result *result, const pass *measured,
                           const tree_counts *counts)
{
    return measured->block_reads + result->false_positives + result->true_positives -
           filter_counts_searches(&counts->all);
}

static petal_status count_reads(measurement *measured, const petal_options *choice, candidate *item,
                                petal_error *error)
{
    if (!measured->cache_size) {
        item->absent_reads = reads_with(item->absent, &measured->absent_on, &measured->absent_counts);
        item->overall_reads =
            item->absent_reads + reads_with(item->present, &measured->present_on, &measured->present_counts);
        return PETAL_OK;
    }
    pass overall;
    pass absent;
    TRY(passes_try_filters(measured, choice, &overall, &absent, error));
    item->absent_reads = absent.block_reads;
    item->overall_reads = overall.block_reads;
    return PETAL_OK;
}

/* ---- Choosing ---- */

/* Of two that meet the target, the smaller wins, and at equal size Bloom, which is faster. */
static bool is_better(const filter_study *study, const candidate *one, const candidate *other)
{
    if (!candidate_fits(study, one) || !candidate_fits(study, other))
        return one->planned_bytes < other->planned_bytes;
    const petal_what_if_result *mine = one->absent;
    const petal_what_if_result *theirs = other->absent;
    const bool both_meet = candidate_meets_target(study, one) && candidate_meets_target(study, other);
    if (!both_meet && one->compacted.rate != other->compacted.rate)
        return one->compacted.rate < other->compacted.rate;
    if (mine->filter_bits_per_key != theirs->filter_bits_per_key)
        return mine->filter_bits_per_key < theirs->filter_bits_per_key;
    if (mine->filter != theirs->filter)
        return mine->filter == PETAL_FILTER_BLOOM;
    return mine->filter_budget == study->settings.filter_budget; /* In one run, the budgets are the same. */
}

petal_status filter_study_run(filter_study *study, measurement *measured, petal_error *error)
{
    if (study->choices.count == 0)
        return PETAL_OK;
    study->settings = *PETAL_OPTIONS(.read_only = true);
    TRY(petal_get_options(measured->db, &study->settings, error));
    TRY(compacted_store_survey(measured, &study->settings, &study->store, error));
    if (study->sizes_filters)
        add_sized_choices(study);
    TRY(ask_filters(study, measured, error));

    const bool can_advise =
        petal_stats_store(measured->stats)->runs > 0 && (study->store.asked || measured->present.count);
    const size_t count = study->choices.count;
    for (size_t i = 0; i < count; i++) {
        candidate *item = &study->each[study->count++];
        item->absent = petal_what_if_get(study->what_if, i);
        item->present = petal_what_if_get(study->what_if, count + i);
        TRY(count_reads(measured, &study->choices.each[i], item, error));
        make_forecast(study, item->absent->filter, item->absent->filter_bits_per_key, item);
        if (can_advise && (!study->best || is_better(study, item, study->best)))
            study->best = item;
    }
    return PETAL_OK;
}

/* ---- Figures ---- */

filter_trials what_if_trials(const petal_what_if_result *result)
{
    return (filter_trials){result->false_positives, result->filter_negatives,
                           result->distinct_false_positives, result->distinct_negatives};
}

filter_trials candidate_trials(const candidate *item)
{
    filter_trials sum = what_if_trials(item->absent);
    filter_trials_add(&sum, what_if_trials(item->present));
    return sum;
}

double candidate_predicted_rate(const candidate *item)
{
    const double absent = (double)filter_trials_count(what_if_trials(item->absent));
    const double present = (double)filter_trials_count(what_if_trials(item->present));
    const double expected =
        (absent * item->absent->predicted_rate) + (present * item->present->predicted_rate);
    return expected > 0 ? expected / (absent + present) : 0;
}
