/* petal report: what stats, measure, explain and inspect show, as one page of HTML. */
#include "input/key_file.h"
#include "inspect/display_names.h"
#include "measure/measurement_output.h"
#include "measure/measurement_run.h"
#include "verbs.h"

static const flag explain_flag = {"explain", FLAG_DATA, "KEY", .help = "Draw this key's lookup too"};

static void open_page(buffer *page, const measurement *measured)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    const filter_trials trials = measurement_overall_counts(measured).trials;
    tile tiles[] = {
        {format_share(saving_of(measured->overall_on.block_reads, measured->overall_off.block_reads)),
         phrase_of("of %s block reads saved", measured->order.size ? "all" : "made-up absent keys'")},
        {format_share(ratio_of(trials.false_positives, filter_trials_count(trials))), {"false positives"}},
        {format_size(store->filter_bytes), {"of filters in memory"}},
        {format_count(store->entries), phrase_of("%s in %s", store->entries == 1 ? "entry" : "entries",
                                                 format_counted(store->tables, "SSTable").text)}};
    if (measured->present.count && measured->absent_off.block_reads)
        tiles[1] = (tile){
            format_share(saving_of(measured->absent_on.block_reads, measured->absent_off.block_reads)),
            phrase_of("saved on absent keys, which are %s of the lookups",
                      format_percent(share_of(measured->absent.count, measurement_lookups(measured))).text)};
    buffer heading = {0};
    measurement_heading(measured, &heading);
    page_open(page, "report", measured->path, &heading, tiles);
}

static phrase format_picoseconds(uint64_t picoseconds)
{
    return format_duration((double)picoseconds / 1e12);
}

static void add_reads_card(buffer *page, const measurement *measured)
{
    const pass *off = &measured->overall_off;
    const pass *on = &measured->overall_on;
    const double scale = 1e12 / (double)measurement_lookups(measured);
    show_card(
        page, "reads", false, "Reads with and without filters",
        "The same keys, looked up both ways. A block read is one read call, which the page cache may serve. "
        "Keys outside an SSTable's range need no filter, and count on neither side.");
    page_add_bars(page, "Block reads", format_count, off->block_reads, on->block_reads);
    page_add_bars(page, "Bytes read", format_size, off->bytes_read, on->bytes_read);
    page_add_bars(page, "Time per lookup", format_picoseconds, (uint64_t)(off->seconds * scale),
                  (uint64_t)(on->seconds * scale));
}

static petal_status build_page(buffer *page, const measurement *measured, const filter_study *study,
                               petal_slice key, petal_error *error)
{
    const bool has_runs = petal_stats_run(measured->stats, 0) != NULL;
    open_page(page, measured);
    if (measured->overall_off.block_reads)
        add_reads_card(page, measured);
    if (filter_trials_count(candidate_trials(&study->each[0])))
        add_chart_card(page, measured, study);
    if (has_runs)
        TRY(add_tree_cards(page, measured, key, error));
    measurement_show(page, measured);
    if (!has_runs)
        return PETAL_OK;
    TRY(add_bytes_card(page, measured, error));
    if (measured->overall_off.block_reads)
        filter_study_show(page, measured, study);
    show_card(page, "runs", true, "Sorted runs",
              "What each run did with the absent keys. One that is out of range needs no filter.");
    show_table(page, measurement_by_run(measured));
    show_card(page, "tables", true, "SSTables",
              "The same for each SSTable. A key that is out of range counts for the nearest one.");
    show_table(page, measurement_by_table(measured));
    return PETAL_OK;
}

static petal_status report(const arguments *args, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    if (!path)
        return fail_usage(error, "name the page to write, as in: petal report DB -o report.html");
    /* Even without --keys there is a first path to check -o against: none. */
    const char *keys_path = key_list_path_at(args, &keys_flag, 0);
    size_t checked = 0;
    do
        TRY(page_check_path(args, keys_path ? keys_path : "", "the file of keys", error));
    while (keys_path && (keys_path = key_list_path_at(args, &keys_flag, ++checked)));
    filter_study study;
    TRY(filter_study_init(&study, args, "2,4,6,8,10,12,14,16", "bloom,ribbon", error));

    measurement measured;
    buffer page = {0};
    petal_status status = measurement_run(&measured, args, error);
    if (status == PETAL_OK)
        status = filter_study_run(&study, &measured, error);
    if (status == PETAL_OK)
        status = build_page(&page, &measured, &study, flag_data(args, &explain_flag), error);
    if (status == PETAL_OK)
        status = page_write(&page, path, error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        status = measurement_print_json(&measured, &study, error);
    buffer_deinit(&page);
    filter_study_deinit(&study);
    return measurement_finish(&measured, status, error);
}

const verb report_verb = {
    .name = "report",
    .operands = "DB [FILE...]",
    .summary = "Draw the LSM tree and its filters at work, as a web page",
    .details = "Runs what `petal measure` runs, with a range of other filters, and writes one HTML file that "
               "needs no network. The page shows some of the store's keys, and no values.",
    .json = "As for measure. The page is written too.",
    .example = "petal report words.db -o report.html\n"
               "petal report words.db -o report.html --keys typos.txt --explain plumm",
    .flags = FLAGS(&output_flag, &explain_flag, MEASUREMENT_FLAGS, &what_if_bits_flag, &what_if_filter_flag,
                   SIZING_FLAGS, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = report,
};
