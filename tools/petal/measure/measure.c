/* petal measure: the reads that filters save, and what other filters would do with the same keys. */
#include "input/key_file.h"
#include "measure/measurement_output.h"
#include "measure/measurement_run.h"
#include "verbs.h"

static void print_measurement(const measurement *measured, const filter_study *study)
{
    buffer lines = {0};
    measurement_heading(measured, &lines);
    measurement_headline(measured, &lines);
    show_lines(NULL, &lines, STYLE_PLAIN);
    measurement_show(NULL, measured);
    if (study->count)
        filter_study_show(NULL, measured, study);
}

static petal_status measure(const arguments *args, petal_error *error)
{
    filter_study study;
    TRY(filter_study_init(&study, args, NULL, NULL, error));
    measurement measured;
    petal_status status = measurement_run(&measured, args, error);
    if (status == PETAL_OK)
        status = filter_study_run(&study, &measured, error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        status = measurement_print_json(&measured, &study, error);
    else if (status == PETAL_OK)
        print_measurement(&measured, &study);
    filter_study_deinit(&study);
    return measurement_finish(&measured, status, error);
}

const verb measure_verb = {
    .name = "measure",
    .operands = "DB [FILE...]",
    .summary = "Measure the reads that filters save, and try other filters",
    .details = "Looks the same keys up with filters and without, and checks that the answers agree. A block "
               "read is one read call, which the page cache may serve; --direct goes to the device. Keys "
               "outside an SSTable's range need no filter, and are never credited to one. Each FILE is one "
               "more file for --keys.\n"
               "--bits and --filter build real filters over the store's keys, in memory, and ask them about "
               "the same keys. --target-reads and --memory work out the bits instead. The advice is for the "
               "store as it will be once compacted with the new filters. The store is not changed.",
    .json = "lookups, absent, present, distinct_absent, sampled_from, runs, bits_per_key, "
            "memtable_entries, cache_size, direct, saved (of the absent keys' reads), and table_reads "
            "(every read of an SSTable that the command made).\n"
            "filters_on and filters_off, the passes over the absent keys: block_reads, bytes_read, "
            "index_reads, second_filter_negatives, cache_hits, memtable_hits, seconds, kernel_read_calls "
            "and device_bytes. present_filters_on and present_filters_off are the same for the present "
            "keys. overall has filters_on, filters_off and saved for all lookups. Where all keys share a "
            "cache, only it has the kernel's counts.\n"
            "loading: reads, bytes_read and break_even, which the text calls \"repaid after\".\n"
            "Each item of by_run: name, level, entries, bits_per_key, range_skips, true_positives and "
            "unfiltered.\n"
            "Each item of what_if: filter, bits, filter_budget, filter_bytes, bits_per_key, recommended, "
            "as_built (these are today's filters), block_reads and saved for the absent keys, its own "
            "overall for all lookups, and compacted, with filter_bytes, filter_bytes_at_keys and waste.\n"
            "The items of by_run and what_if, and each overall, also have filter_negatives, "
            "false_positives, observed_rate, rate_low, rate_high and predicted_rate.\n"
            "advice, or null: filter, bits, filter_budget, the members of compacted, live_keys, "
            "wasted_reads, wasted_reads_low, wasted_reads_high, meets_target, fits_memory, and command, "
            "which is null if there is nothing to do.",
    .example = "petal measure words.db --keys typos.txt\n"
               "petal measure words.db --absent 100000 --bits 4,10,16 --filter bloom,ribbon\n"
               "petal measure words.db --keys gets.txt.gz --sample 10% --target-reads 0.001 --at-keys 1G",
    .flags = FLAGS(MEASUREMENT_FLAGS, &what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag,
                   SIZING_FLAGS, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = measure,
};
