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
    .example = "petal measure words.db --keys typos.txt\n"
               "petal measure words.db --absent 100000 --bits 4,10,16 --filter bloom,ribbon\n"
               "petal measure words.db --keys gets.txt.gz --sample 10% --target-reads 0.001 --at-keys 1G",
    .flags = FLAGS(MEASUREMENT_FLAGS, &what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag,
                   SIZING_FLAGS, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = measure,
};
