#include "cli/encoding.h"
#include "inspect/display_names.h"
#include "measure/measurement_output.h"

#include <math.h>

/* ---- The table ---- */

static const char *budget_remark(const petal_what_if_result *result)
{
    return result->filter_budget == PETAL_BUDGET_UNIFORM ? " uniform" : "";
}

/* Two digits, rounded up, so that a figure which misses a target never seems to meet it. */
static phrase format_waste(double waste)
{
    if (waste < 1e-9)
        return phrase_of("%.0e", waste);
    const int decimals = (int)fmax(1 - floor(log10(waste)), 0);
    return phrase_of("%.*f", decimals, ceil(waste * pow(10, decimals)) / pow(10, decimals));
}

static void add_measured_cells(text_table *rows, const measurement *measured, uint64_t bytes, uint64_t reads,
                               filter_trials trials, double predicted)
{
    text_table_phrase(rows, format_size(bytes));
    text_table_count(rows, reads);
    text_table_phrase(rows, format_share(saving_of(reads, measured->overall_off.block_reads)));
    measurement_add_rate(rows, trials);
    text_table_text(rows, filter_trials_count(trials) ? format_rate(predicted).text : "-");
}

static text_table study_table(const measurement *measured, const filter_study *study)
{
    text_table rows = {.align = study->at_keys ? "<>>>>>>>>>" : "<>>>>>>>>"};
    buffer titles = {0};
    buffer_printf(&titles, "what if|bits|memory|block reads|saved|false pos.|95%% interval|predicted|waste");
    if (study->at_keys)
        buffer_printf(&titles, "|at %s", format_counted(study->at_keys, "key").text);
    text_table_header(&rows, buffer_text(&titles));
    buffer_deinit(&titles);

    const petal_store_stats *store = petal_stats_store(measured->stats);
    const filter_counts today = measurement_overall_counts(measured);
    text_table_text(&rows, "today");
    text_table_cell(&rows, "%.1f", store->bits_per_key);
    add_measured_cells(&rows, measured, store->filter_bytes, measured->overall_on.block_reads, today.trials,
                       filter_counts_predicted_rate(&today));
    for (int blanks = study->at_keys ? 2 : 1; blanks > 0; blanks--)
        text_table_text(&rows, "");

    for (const candidate *item = study->each; item < study->each + study->count; item++) {
        rows.look = item == study->best ? STYLE_GREEN : STYLE_PLAIN;
        text_table_cell(&rows, "%s%s", filter_name(item->absent->filter), budget_remark(item->absent));
        text_table_cell(&rows, "%g", item->absent->filter_bits_per_key);
        add_measured_cells(&rows, measured, item->absent->filter_bytes, item->overall_reads,
                           candidate_trials(item), candidate_predicted_rate(item));
        text_table_phrase(&rows, format_waste(item->compacted.waste));
        if (study->at_keys)
            text_table_phrase(&rows, format_size(item->planned_bytes));
    }
    return rows;
}

bool filter_study_shares_bits(const measurement *measured, const filter_study *study)
{
    bool shared = false;
    for (size_t i = 0; i < study->count; i++) {
        const petal_what_if_result *result = study->each[i].absent;
        shared |= result->filter_budget == PETAL_BUDGET_SHARED && !result->as_built;
    }
    return shared && petal_stats_store(measured->stats)->runs > 1;
}

static void add_legend(const measurement *measured, const filter_study *study, buffer *out)
{
    buffer_printf(out, "Waste is the block reads to expect per absent key once the store is compacted.\n");
    if (measurement_is_skewed(measured))
        buffer_printf(out, "A row's reads depend on which common keys happen to pass its filters.\n"
                           "Compaction changes which ones do, so the advice goes by waste alone.\n");
    if (filter_study_shares_bits(measured, study))
        buffer_printf(
            out, "Other settings give each run its ideal share of the bits, which today's may not have.\n");
}

/* ---- The advice ---- */

/* A path for a command line; "DB" stands in for one that a shell would need quoted. */
static void append_word(buffer *out, const char *path)
{
    buffer shown = {0};
    escape_append(&shown, petal_str(path));
    const bool plain =
        path[0] != '-' && !strpbrk(path, " \"'`$&|;<>()*?[]{}#~!") && strcmp(buffer_text(&shown), path) == 0;
    buffer_printf(out, "%s", plain ? path : "DB");
    buffer_deinit(&shown);
}

static bool is_current_setting(const filter_study *study, const petal_what_if_result *choice)
{
    const petal_options *now = &study->settings;
    return now->filter == choice->filter && now->filter_bits_per_key == choice->filter_bits_per_key &&
           now->filter_budget == choice->filter_budget;
}

bool filter_study_command(const measurement *measured, const filter_study *study, buffer *out)
{
    const petal_what_if_result *best = study->best->absent;
    const petal_store_stats *store = petal_stats_store(measured->stats);
    /* The last table of a run may be small, and its filter a little worse. */
    const forecast *promised = &study->best->compacted;
    if (best->as_built && store->runs == 1 && store->entries == study->store.keys &&
        store->filter_bytes <= promised->bytes && store->predicted_rate <= promised->rate * 1.03)
        return false;
    if (!is_current_setting(study, best)) {
        buffer_printf(out, "petal config ");
        append_word(out, measured->path);
        buffer_printf(out, " filter=%s bits=%g", filter_name(best->filter), best->filter_bits_per_key);
        if (study->settings.filter_budget != best->filter_budget)
            buffer_printf(out, " filter-budget=%s", budget_name(best->filter_budget));
        buffer_printf(out, " && ");
    }
    buffer_printf(out, "petal compact ");
    append_word(out, measured->path);
    return true;
}

static void add_reason(const filter_study *study, buffer *out)
{
    const candidate *best = study->best;
    const phrase memory = format_size(study->memory);
    const phrase target = study->target == 0.01 ? phrase_of("1 read per 100 absent keys")
                                                : phrase_of("%g reads per absent key", study->target);
    if (!candidate_fits(study, best))
        buffer_printf(out, "It is the smallest here, but does not fit in %s.\n", memory.text);
    else if (candidate_meets_target(study, best))
        buffer_printf(out, "It is the least memory here that wastes at most %s.\n", target.text);
    else if (study->target == 0)
        buffer_printf(out, "It wastes the fewest reads here of those that fit in %s.\n", memory.text);
    else
        buffer_printf(out, "It is the best here, but wastes over %s; %s.\n", target.text,
                      study->memory          ? "try more --memory"
                      : study->sizes_filters ? "no filter does better"
                                             : "try more bits");
    if (best->absent->filter == PETAL_FILTER_RIBBON)
        buffer_printf(out, "Ribbon filters take more CPU time than Bloom filters to build and to ask.\n");
}

static void add_promise(const measurement *measured, const filter_study *study, buffer *out)
{
    const candidate *best = study->best;
    const estimate wasted = forecast_wasted_reads(&study->store, best->compacted);
    if (study->store.asked)
        buffer_printf(out, "Once compacted, these lookups should waste about %s (95%%: %s to %s)%s.\n",
                      format_counted((uint64_t)round(wasted.value), "read").text,
                      format_count((uint64_t)floor(wasted.low)).text,
                      format_count((uint64_t)ceil(wasted.high)).text,
                      measured->cache_size ? ", less cache hits" : "");
    else
        buffer_printf(
            out,
            "Once compacted, these lookups need no filter. It is sized for absent keys that may come.\n");
    const uint64_t runs = petal_stats_store(measured->stats)->runs;
    if (runs > 1)
        buffer_printf(out, "In %s like today's they would waste about %s; writes bring runs back.\n",
                      format_counted(runs, "run").text,
                      format_count((uint64_t)round(candidate_predicted_rate(best) *
                                                   (double)filter_trials_count(candidate_trials(best))))
                          .text);
}

static void add_advice(const measurement *measured, const filter_study *study, buffer *out)
{
    const candidate *best = study->best;
    if (!best) {
        buffer_printf(out, "No recommendation: none of these keys would meet a filter%s.\n",
                      filter_trials_count(candidate_trials(&study->each[0])) ? " once the store is compacted"
                                                                             : "");
        return;
    }
    buffer_printf(out, "Recommendation: %s%s at %g bits per key, %s", filter_name(best->absent->filter),
                  budget_remark(best->absent), best->absent->filter_bits_per_key,
                  format_size(best->compacted.bytes).text);
    if (study->at_keys)
        buffer_printf(out, " now and %s at %s", format_size(best->planned_bytes).text,
                      format_counted(study->at_keys, "key").text);
    buffer_printf(out, ".\n");
    add_reason(study, out);
    add_promise(measured, study, out);

    const bool is_current = is_current_setting(study, best->absent);
    if (is_current)
        buffer_printf(out, "That is the store's setting already.\n");
    buffer command = {0};
    if (filter_study_command(measured, study, &command))
        buffer_printf(out, "To %s: `%s`\n", is_current ? "compact" : "switch", buffer_text(&command));
    buffer_deinit(&command);
}

void filter_study_show(buffer *page, const measurement *measured, const filter_study *study)
{
    buffer lines = {0};
    show_card(page, "what-if", true, "Other filters",
              "Built in memory over the store's keys, and asked about the same keys.");
    if (measured->overall_off.block_reads) {
        show_table(page, study_table(measured, study));
        add_legend(measured, study, &lines);
        show_lines(page, &lines, STYLE_PLAIN);
    }
    add_advice(measured, study, &lines);
    show_lines(page, &lines, study->best ? STYLE_GREEN : STYLE_PLAIN);
}
