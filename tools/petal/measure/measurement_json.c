#include "measure/measurement_output.h"

#include "cli/json.h"
#include "inspect/display_names.h"

#include <math.h>

static void json_pass(json *out, const char *name, const pass *cost)
{
    json_open_object(out, name);
    json_count(out, "block_reads", cost->block_reads);
    json_count(out, "bytes_read", cost->bytes_read);
    json_count(out, "index_reads", cost->index_reads);
    json_count(out, "second_filter_negatives", cost->second_filter_negatives);
    json_count(out, "cache_hits", cost->cache_hits);
    json_count(out, "memtable_hits", cost->memtable_hits);
    json_number(out, "seconds", cost->seconds);
    json_count_if(out, "kernel_read_calls", cost->kernel.known, cost->kernel.read_calls);
    json_count_if(out, "device_bytes", cost->kernel.known, cost->kernel.device_bytes);
    json_close(out);
}

static void json_rates(json *out, filter_trials trials, double predicted)
{
    const estimate found = estimate_rate(trials);
    const bool asked = filter_trials_count(trials) > 0;
    json_count(out, "filter_negatives", trials.negatives);
    json_count(out, "false_positives", trials.false_positives);
    json_number(out, "observed_rate", asked ? found.value : NAN);
    json_number(out, "rate_low", asked ? found.low : NAN);
    json_number(out, "rate_high", asked ? found.high : NAN);
    json_number(out, "predicted_rate", asked ? predicted : NAN);
}

static void json_runs(json *out, const measurement *measured)
{
    json_open_array(out, "by_run");
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(measured->stats, i)); i++) {
        const filter_counts *counts = &measured->absent_counts.runs[i];
        json_open_object(out, NULL);
        json_text(out, "name", run_name(measured->stats, run).text);
        json_count(out, "level", run->level);
        json_count(out, "entries", run->entries);
        json_number(out, "bits_per_key", run->bits_per_key);
        json_count(out, "range_skips", counts->range_skips);
        json_count(out, "true_positives", counts->true_positives);
        json_count(out, "unfiltered", counts->unfiltered);
        json_rates(out, counts->trials, filter_counts_predicted_rate(counts));
        json_close(out);
    }
    json_close(out);
}

static void json_overall(json *out, const measurement *measured)
{
    const filter_counts counts = measurement_overall_counts(measured);
    json_open_object(out, "overall");
    json_pass(out, "filters_on", &measured->overall_on);
    json_pass(out, "filters_off", &measured->overall_off);
    json_number(out, "saved", saving_of(measured->overall_on.block_reads, measured->overall_off.block_reads));
    json_rates(out, counts.trials, filter_counts_predicted_rate(&counts));
    json_close(out);
}

static void json_choice(json *out, const petal_what_if_result *result)
{
    json_text(out, "filter", filter_name(result->filter));
    json_number(out, "bits", result->filter_bits_per_key);
    json_text(out, "filter_budget", budget_name(result->filter_budget));
}

static void json_forecast(json *out, const filter_study *study, const candidate *item)
{
    json_count(out, "filter_bytes", item->compacted.bytes);
    json_count_if(out, "filter_bytes_at_keys", study->at_keys > 0, item->planned_bytes);
    json_number(out, "waste", item->compacted.waste);
}

static void json_candidate(json *out, const measurement *measured, const filter_study *study,
                           const candidate *item)
{
    json_open_object(out, NULL);
    json_choice(out, item->absent);
    json_count(out, "filter_bytes", item->absent->filter_bytes);
    json_number(out, "bits_per_key", item->absent->bits_per_key);
    json_count(out, "block_reads", item->absent_reads);
    json_number(out, "saved", saving_of(item->absent_reads, measured->absent_off.block_reads));
    json_rates(out, what_if_trials(item->absent), item->absent->predicted_rate);
    json_bool(out, "recommended", item == study->best);
    json_bool(out, "as_built", item->absent->as_built);

    json_open_object(out, "overall");
    json_count(out, "block_reads", item->overall_reads);
    json_number(out, "saved", saving_of(item->overall_reads, measured->overall_off.block_reads));
    json_rates(out, candidate_trials(item), candidate_predicted_rate(item));
    json_close(out);
    json_open_object(out, "compacted");
    json_forecast(out, study, item);
    json_close(out);
    json_close(out);
}

static void json_advice(json *out, const measurement *measured, const filter_study *study)
{
    if (!study || !study->best) {
        json_null(out, "advice");
        return;
    }
    const candidate *best = study->best;
    const estimate wasted = forecast_wasted_reads(&study->store, best->compacted);
    json_open_object(out, "advice");
    json_choice(out, best->absent);
    json_forecast(out, study, best);
    json_count(out, "live_keys", study->store.keys);
    json_number(out, "wasted_reads", wasted.value);
    json_number(out, "wasted_reads_low", floor(wasted.low));
    json_number(out, "wasted_reads_high", ceil(wasted.high));
    json_bool(out, "meets_target", study->target == 0 || candidate_meets_target(study, best));
    json_bool(out, "fits_memory", candidate_fits(study, best));
    buffer command = {0};
    json_text(out, "command", filter_study_command(measured, study, &command) ? buffer_text(&command) : NULL);
    buffer_deinit(&command);
    json_close(out);
}

petal_status measurement_print_json(const measurement *measured, const filter_study *study,
                                    petal_error *error)
{
    uint64_t table_reads = measured->closed_reads;
    TRY(add_table_reads(measured->db, &table_reads, error));
    const petal_store_stats *store = petal_stats_store(measured->stats);
    json out = json_begin();
    json_count(&out, "lookups", measurement_lookups(measured));
    json_count(&out, "absent", measured->absent.count);
    json_count(&out, "present", measured->present.count);
    json_count(&out, "distinct_absent", measured->absent_tally.distinct);
    json_count(&out, "sampled_from", measured->keys_offered);
    json_count(&out, "runs", store->runs);
    json_number(&out, "bits_per_key", store->bits_per_key);
    json_count(&out, "memtable_entries", store->memtable_entries);
    json_count(&out, "cache_size", measured->cache_size);
    json_bool(&out, "direct", measured->direct);
    json_pass(&out, "filters_on", &measured->absent_on);
    json_pass(&out, "filters_off", &measured->absent_off);
    json_number(&out, "saved", saving_of(measured->absent_on.block_reads, measured->absent_off.block_reads));
    json_pass(&out, "present_filters_on", &measured->present_on);
    json_pass(&out, "present_filters_off", &measured->present_off);

    json_open_object(&out, "loading");
    json_count(&out, "reads", measured->loading_reads);
    json_count(&out, "bytes_read", measured->loading_bytes);
    json_count_if(&out, "break_even", measurement_break_even(measured) > 0, measurement_break_even(measured));
    json_close(&out);
    json_count(&out, "table_reads", table_reads);
    json_runs(&out, measured);
    json_overall(&out, measured);
    json_open_array(&out, "what_if");
    for (size_t i = 0; study && i < study->count; i++)
        json_candidate(&out, measured, study, &study->each[i]);
    json_close(&out);
    json_advice(&out, measured, study);
    json_end(&out);
    return PETAL_OK;
}
