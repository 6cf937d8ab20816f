/* petal report: what stats, measure, explain and inspect show, as one page of HTML. */
#include "input/key_file.h"
#include "inspect/display_names.h"
#include "measure/filter_study_text.h"
#include "measure/measurement_json.h"
#include "measure/measurement_run.h"
#include "measure/measurement_text.h"
#include "report/cards.h"
#include "report/page.h"
#include "report/report_verbs.h"

static const flag explain_flag = {"explain", FLAG_DATA, "KEY", .help = "Draw this key's lookup too"};

static void add_tiles(buffer *page, const measurement *measured)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    const filter_trials trials = measurement_overall_counts(measured).trials;
    buffer_printf(page, "<div class=\"tiles\">\n<div><b>%s</b>of %s block reads saved</div>\n",
                  format_saved(measured->overall_on.block_reads, measured->overall_off.block_reads).text,
                  measured->order.size ? "all" : "absent keys'");
    if (measured->present.count && measured->absent_off.block_reads)
        buffer_printf(page, "<div><b>%s</b>saved on absent keys, which are %s of the lookups</div>\n",
                      format_saved(measured->absent_on.block_reads, measured->absent_off.block_reads).text,
                      format_percent(share_of(measured->absent.count, measurement_lookups(measured))).text);
    else
        buffer_printf(page, "<div><b>%s</b>false positives</div>\n",
                      filter_trials_count(trials) ? format_percent(estimate_rate(trials).value).text : "-");
    buffer_printf(page, "<div><b>%s</b>of filters in memory</div>\n", format_size(store->filter_bytes).text);
    buffer_printf(page, "<div><b>%s</b>%s in %s</div>\n</div>\n", format_count(store->entries).text,
                  store->entries == 1 ? "entry" : "entries", format_counted(store->tables, "SSTable").text);
}

static void add_reads_card(buffer *page, const measurement *measured)
{
    const pass *off = &measured->overall_off;
    const pass *on = &measured->overall_on;
    const double lookups = (double)measurement_lookups(measured);
    html_open_card(page, "reads", false, "Reads with and without filters",
                   phrase_of("The same %s, looked up both ways.",
                             format_counted(measurement_lookups(measured),
                                            measured->present.count ? "key" : "absent key")
                                 .text)
                       .text);
    page_add_bars(page, "Block reads", (double)off->block_reads, (double)on->block_reads,
                  format_count(off->block_reads), format_count(on->block_reads));
    page_add_bars(page, "Bytes read", (double)off->bytes_read, (double)on->bytes_read,
                  format_size(off->bytes_read), format_size(on->bytes_read));
    page_add_bars(page, "Time per lookup", off->seconds, on->seconds, format_duration(off->seconds / lookups),
                  format_duration(on->seconds / lookups));
    buffer_printf(page, "<p class=\"caption\">A block read is one read call, which the page cache may serve. "
                        "Keys outside an SSTable's range need no filter, and count on neither side.</p>\n");
    html_close_card(page);
}

static void add_figures_card(buffer *page, const measurement *measured)
{
    html_open_card(page, "figures", false, "The measurement", "Both passes gave the same answers.");
    text_table tables[3];
    const size_t count = measurement_cost_tables(measured, tables);
    for (size_t i = 0; i < count; i++)
        html_table(page, tables[i]);
    buffer lines = {0};
    measurement_notes(measured, &lines);
    html_lines(page, &lines);
    html_close_card(page);
}

static void add_what_if_card(buffer *page, const measurement *measured, const filter_study *study)
{
    html_open_card(page, "what-if", true, "Other filters",
                   "Built in memory over the store's keys, and asked about the same keys.");
    buffer lines = {0};
    filter_study_advice(measured, study, &lines);
    html_lines(page, &lines);
    html_table(page, filter_study_table(measured, study));
    filter_study_legend(measured, study, &lines);
    buffer_printf(page, "<div class=\"caption\">\n");
    html_lines(page, &lines);
    buffer_printf(page, "</div>\n");
    html_close_card(page);
}

static void add_table_cards(buffer *page, const measurement *measured)
{
    html_open_card(page, "runs", true, "Sorted runs",
                   "What each run did with the absent keys. One that is out of range needs no filter.");
    html_table(page, measurement_by_run(measured));
    html_close_card(page);

    html_open_card(page, "tables", true, "SSTables",
                   "The same for each SSTable. A key that is out of range counts for the nearest one.");
    html_table(page, measurement_by_table(measured));
    html_close_card(page);
}

static petal_status build_page(buffer *page, const measurement *measured, const filter_study *study,
                               petal_slice key, petal_error *error)
{
    const bool has_runs = petal_stats_run(measured->stats, 0) != NULL;
    buffer heading = {0};
    measurement_heading(measured, &heading);
    page_open(page, "report", measured->path, &heading);
    add_tiles(page, measured);
    buffer_printf(page, "<main>\n");
    if (measured->overall_off.block_reads)
        add_reads_card(page, measured);
    if (filter_trials_count(candidate_trials(&study->each[0])))
        add_chart_card(page, measured, study);
    if (has_runs)
        TRY(add_tree_cards(page, measured, key, error));
    add_figures_card(page, measured);
    if (has_runs)
        TRY(add_bytes_card(page, measured, error));
    if (measured->overall_off.block_reads)
        add_what_if_card(page, measured, study);
    if (has_runs)
        add_table_cards(page, measured);
    buffer_printf(page, "</main>\n");
    page_close(page);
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
        status = page_write(path, buffer_slice(&page), error);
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
               "needs no network. The page shows some of the store's keys, and no values. With --json it "
               "also prints what `petal measure` would.",
    .example = "petal report words.db -o report.html\n"
               "petal report words.db -o report.html --keys typos.txt --explain plumm",
    .flags = FLAGS(&output_flag, &explain_flag, MEASUREMENT_FLAGS, &what_if_bits_flag, &what_if_filter_flag,
                   SIZING_FLAGS, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = report,
};
