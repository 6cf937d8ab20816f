#include "measure/measurement_json.h"

#include "cli/json.h"
#include "inspect/display_names.h"
#include "measure/what_if.h"

#include <math.h>

static void json_count_if(json *out, const char *name, bool known, uint64_t count)
{
    if (known)
        json_count(out, name, count);
    else
        json_null(out, name);
}

static void json_pass(json *out, const char *name, const pass *cost)
{
    json_open_object(out, name);
    json_count(out, "block_reads", cost->block_reads);
    json_count(out, "bytes_read", cost->bytes_read);
    json_count(out, "index_reads", cost->index_reads);
    json_count(out, "cache_hits", cost->cache_hits);
    json_count(out, "memtable_hits", cost->memtable_hits);
    json_number(out, "seconds", cost->seconds);
    json_count_if(out, "kernel_read_calls", cost->kernel.known, cost->kernel.read_calls);
    json_count_if(out, "device_bytes", cost->kernel.known, cost->kernel.device_bytes);
    json_close(out);
}

static void json_rates(json *out, const measurement *measured, uint64_t false_positives, uint64_t negatives,
                       double predicted)
{
    const rate_estimate found = measurement_estimate(measured, false_positives, negatives);
    const bool asked = false_positives + negatives > 0;
    json_count(out, "filter_negatives", negatives);
    json_count(out, "false_positives", false_positives);
    json_number(out, "observed_rate", asked ? found.rate : NAN);
    json_number(out, "rate_low", asked ? found.low : NAN);
    json_number(out, "rate_high", asked ? found.high : NAN);
    json_number(out, "predicted_rate", asked ? predicted : NAN);
}

static void json_runs(json *out, const measurement *measured)
{
    json_open_array(out, "by_run");
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(measured->stats, i)); i++) {
        const filter_counts *counts = &measured->runs[i];
        json_open_object(out, NULL);
        json_text(out, "name", run_name(measured->stats, run).text);
        json_count(out, "level", run->level);
        json_count(out, "entries", run->entries);
        json_number(out, "bits_per_key", run->bits_per_key);
        json_count(out, "range_skips", counts->range_skips);
        json_count(out, "true_positives", counts->true_positives);
        json_count(out, "unfiltered", counts->unfiltered);
        json_rates(out, measured, counts->false_positives, counts->filter_negatives,
                   filter_counts_predicted_rate(counts));
        json_close(out);
    }
    json_close(out);
}

static void json_what_if(json *out, const measurement *measured, const petal_what_if *what_if)
{
    const petal_what_if_result *best = what_if_best(measured, what_if);
    json_open_array(out, "what_if");
    const petal_what_if_result *result = NULL;
    for (size_t i = 0; (result = petal_what_if_get(what_if, i)); i++) {
        json_open_object(out, NULL);
        json_text(out, "filter", filter_name(result->filter));
        json_number(out, "bits", result->filter_bits_per_key);
        json_text(out, "filter_budget", budget_name(result->filter_budget));
        json_count(out, "filter_bytes", result->filter_bytes);
        json_number(out, "bits_per_key", result->bits_per_key);
        json_count(out, "block_reads", result->false_positives + result->true_positives);
        json_number(out, "saved", what_if_saved(result));
        json_rates(out, measured, result->false_positives, result->filter_negatives, result->predicted_rate);
        json_bool(out, "recommended", result == best);
        json_close(out);
    }
    json_close(out);
}

petal_status measurement_print_json(const measurement *measured, const petal_what_if *what_if,
                                    petal_error *error)
{
    uint64_t table_reads = 0;
    TRY(measurement_count_reads(measured, &table_reads, error));
    const petal_store_stats *store = petal_stats_store(measured->stats);
    json out = {0};
    json_open_object(&out, NULL);
    json_count(&out, "lookups", measured->absent.count + measured->present.count);
    json_count(&out, "absent", measured->absent.count);
    json_count(&out, "present", measured->present.count);
    json_count(&out, "distinct_absent", measured->distinct_absent);
    json_count(&out, "runs", store->runs);
    json_number(&out, "bits_per_key", store->bits_per_key);
    json_count(&out, "memtable_entries", store->memtable_entries);
    json_count(&out, "cache_size", measured->cache_size);
    json_bool(&out, "direct", measured->direct);
    json_pass(&out, "filters_on", &measured->absent_on);
    json_pass(&out, "filters_off", &measured->absent_off);
    json_number(&out, "saved", measured->absent_off.block_reads ? measurement_saved(measured) : NAN);
    json_pass(&out, "present_filters_on", &measured->present_on);
    json_pass(&out, "present_filters_off", &measured->present_off);

    json_open_object(&out, "loading");
    json_count(&out, "reads", measured->loading_reads);
    json_count(&out, "bytes_read", measured->loading_bytes);
    json_count_if(&out, "break_even", measurement_break_even(measured) > 0, measurement_break_even(measured));
    json_close(&out);
    json_count(&out, "table_reads", table_reads);
    json_runs(&out, measured);
    json_what_if(&out, measured, what_if);
    json_close(&out);
    json_deinit(&out);
    return PETAL_OK;
}
