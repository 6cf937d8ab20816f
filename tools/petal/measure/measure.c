/* petal measure: the reads that filters save, and what other filters would do with the same keys. */
#include "input/key_file.h"
#include "measure/measure_verbs.h"
#include "measure/measurement_json.h"
#include "measure/measurement_text.h"
#include "measure/what_if.h"

static void print_below(text_table rows)
{
    print("\n");
    text_table_print(&rows);
}

static void print_measurement(const measurement *measured, const petal_what_if *what_if)
{
    buffer lines = {0};
    measurement_heading(measured, &lines);
    print("%s", buffer_text(&lines));
    const bool has_runs = petal_stats_run(measured->stats, 0) != NULL;
    if (has_runs && measured->absent.count) {
        print_below(measurement_absent_table(measured));
        print_below(measurement_by_run(measured));
    }
    if (has_runs && measured->present.count)
        print_below(measurement_present_table(measured));

    lines.size = 0;
    measurement_notes(measured, &lines);
    print("\n%s", buffer_text(&lines));
    if (what_if_best(measured, what_if)) {
        print_below(what_if_table(measured, what_if));
        if (what_if_shares_bits(measured, what_if))
            print(WHAT_IF_SHARES "\n");
    }
    if (what_if) {
        lines.size = 0;
        what_if_recommend(measured, what_if, &lines);
        print("\n%s", buffer_text(&lines));
    }
    buffer_deinit(&lines);
}

static petal_status measure(const arguments *args, petal_error *error)
{
    filter_choices list;
    TRY(filter_choices_from_flags(args, NULL, NULL, &list, error));
    measurement measured;
    petal_what_if *what_if = NULL;
    petal_status status = measurement_run(&measured, args, error);
    if (status == PETAL_OK && list.count)
        status = what_if_run(&measured, &list, &what_if, error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        status = measurement_print_json(&measured, what_if, error);
    else if (status == PETAL_OK)
        print_measurement(&measured, what_if);
    petal_what_if_free(what_if);
    return measurement_finish(&measured, status, error);
}

const verb measure_verb = {
    .name = "measure",
    .operands = "DB",
    .summary = "Measure the reads that filters save, and try other filters",
    .details = "Looks the same keys up with filters and without, and checks that the answers agree. A block "
               "read is one read call, which the page cache may serve; --direct goes to the device. Keys "
               "outside an SSTable's range need no filter, and are never credited to one.\n"
               "--bits and --filter build real filters over the store's keys, in memory, and ask them about "
               "the same absent keys. The store is not changed.",
    .example = "petal measure words.db --keys typos.txt\n"
               "petal measure words.db --absent 100000 --bits 4,10,16 --filter bloom,ribbon",
    .flags = FLAGS(&keys_flag, &absent_flag, &what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag,
                   &direct_flag, &cache_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = measure,
};
