/* petal measure: a trial, and what other filters would have done with its keys. */
#include "input/key_file.h"
#include "measure/measure_verbs.h"
#include "measure/measurement_json.h"
#include "measure/measurement_text.h"
#include "measure/what_if.h"

static void print_below(grid rows)
{
    print("\n");
    grid_print(&rows);
}

static void print_findings(const trial *test, const petal_what_if *what_if)
{
    buffer lines = {0};
    findings_heading(test, &lines);
    print("%s", buffer_text(&lines));
    const bool has_runs = petal_stats_run(test->stats, 0) != NULL;
    if (has_runs && test->absent.count) {
        print_below(findings_absent(test));
        print_below(findings_by_run(test));
    }
    if (has_runs && test->present.count)
        print_below(findings_present(test));

    lines.size = 0;
    findings_remarks(test, &lines);
    print("\n%s", buffer_text(&lines));
    if (what_if_best(test, what_if)) {
        print_below(what_if_table(test, what_if));
        if (what_if_shares_bits(test, what_if))
            print(WHAT_IF_SHARES "\n");
    }
    if (what_if) {
        lines.size = 0;
        what_if_recommend(test, what_if, &lines);
        print("\n%s", buffer_text(&lines));
    }
    buffer_deinit(&lines);
}

static petal_status measure(const arguments *args, petal_error *error)
{
    choices list;
    TRY(choices_from_flags(args, NULL, NULL, &list, error));
    trial test;
    petal_what_if *what_if = NULL;
    petal_status status = trial_run(&test, args, error);
    if (status == PETAL_OK && list.count)
        status = what_if_run(&test, &list, &what_if, error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        status = trial_print_json(&test, what_if, error);
    else if (status == PETAL_OK)
        print_findings(&test, what_if);
    petal_what_if_free(what_if);
    return trial_finish(&test, status, error);
}

const verb measure_verb = {
    .name = "measure",
    .operands = "DB",
    .summary = "Measure the reads that filters save, and try other filters",
    .details = "Looks the same keys up with filters and without, and checks that the answers agree. A block "
               "read is one read call, which the page cache may serve; --direct goes to the device. Keys "
               "outside a table's range need no filter, and are never credited to one.\n"
               "--bits and --filter build real filters over the store's keys, in memory, and ask them about "
               "the same absent keys. The store is not changed.",
    .example = "petal measure words.db --keys typos.txt\n"
               "petal measure words.db --absent 100000 --bits 4,10,16 --filter bloom,ribbon",
    .flags = FLAGS(&keys_flag, &absent_flag, &what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag,
                   &direct_flag, &cache_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = measure,
};
