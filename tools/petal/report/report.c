/* petal report: what stats, measure, explain and inspect show, as one page of HTML. */
#include "input/key_file.h"
#include "inspect/display_names.h"
#include "measure/measurement_json.h"
#include "measure/measurement_text.h"
#include "measure/what_if.h"
#include "report/cards.h"
#include "report/page.h"
#include "report/report_verbs.h"

static const flag explain_flag = {"explain", FLAG_DATA, "KEY", .help = "Draw this key's lookup too"};

static void add_tiles(buffer *page, const measurement *measured)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    const filter_counts *all = &measured->all_runs;
    const uint64_t chances = all->false_positives + all->filter_negatives;
    buffer_printf(page, "<div class=\"tiles\">\n<div><b>%s</b>of block reads saved</div>\n",
                  measured->absent_off.block_reads ? format_percent(measurement_saved(measured)).text
                                                   : "&ndash;");
    buffer_printf(page, "<div><b>%s</b>false positives</div>\n",
                  chances ? format_percent(share_of(all->false_positives, chances)).text : "&ndash;");
    buffer_printf(page, "<div><b>%s</b>of filters in memory</div>\n", format_size(store->filter_bytes).text);
    buffer_printf(page, "<div><b>%s</b>%s in %s</div>\n</div>\n", format_count(store->entries).text,
                  store->entries == 1 ? "entry" : "entries", format_counted(store->tables, "SSTable").text);
}

static void add_reads_card(buffer *page, const measurement *measured)
{
    const pass *off = &measured->absent_off;
    const pass *on = &measured->absent_on;
    const double lookups = (double)measured->absent.count;
    html_open_card(page, "reads", false, "Reads with and without filters",
                   phrase_of("The same %s, looked up both ways.",
                             format_counted(measured->absent.count, "absent key").text)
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
    if (measured->absent.count)
        html_table(page, measurement_absent_table(measured));
    if (measured->present.count)
        html_table(page, measurement_present_table(measured));
    buffer lines = {0};
    measurement_notes(measured, &lines);
    html_lines(page, &lines);
    html_close_card(page);
}

static void add_what_if_card(buffer *page, const measurement *measured, const petal_what_if *what_if)
{
    html_open_card(page, "what-if", true, "Other filters",
                   "Built in memory over the store's keys, and asked about the same absent keys.");
    buffer lines = {0};
    what_if_recommend(measured, what_if, &lines);
    html_lines(page, &lines);
    html_table(page, what_if_table(measured, what_if));
    if (what_if_shares_bits(measured, what_if))
        buffer_printf(page, "<p class=\"caption\">" WHAT_IF_SHARES "</p>\n");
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

static petal_status build_page(buffer *page, const measurement *measured, const petal_what_if *what_if,
                               petal_slice key, petal_error *error)
{
    const bool has_runs = petal_stats_run(measured->stats, 0) != NULL;
    buffer heading = {0};
    measurement_heading(measured, &heading);
    page_open(page, "report", measured->path, &heading);
    add_tiles(page, measured);
    buffer_printf(page, "<main>\n");
    if (what_if_best(measured, what_if)) {
        add_reads_card(page, measured);
        add_chart_card(page, measured, what_if);
    }
    if (has_runs)
        TRY(add_tree_cards(page, measured, key, error));
    add_figures_card(page, measured);
    if (has_runs)
        TRY(add_bytes_card(page, measured, error));
    if (what_if_best(measured, what_if))
        add_what_if_card(page, measured, what_if);
    if (has_runs)
        add_table_cards(page, measured);
    buffer_printf(page, "</main>\n");
    page_close(page);
    return PETAL_OK;
}

static petal_status report(const arguments *args, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    filter_choices list;
    if (!path)
        return fail_usage(error, "name the page to write, as in: petal report DB -o report.html");
    TRY(page_check_path(args, flag_text(args, &keys_flag, ""), "the file of keys", error));
    TRY(filter_choices_from_flags(args, "2,4,6,8,10,12,14,16", "bloom,ribbon", &list, error));

    measurement measured;
    petal_what_if *what_if = NULL;
    buffer page = {0};
    petal_status status = measurement_run(&measured, args, error);
    if (status == PETAL_OK)
        status = what_if_run(&measured, &list, &what_if, error);
    if (status == PETAL_OK)
        status = build_page(&page, &measured, what_if, flag_data(args, &explain_flag), error);
    if (status == PETAL_OK)
        status = page_write(path, buffer_slice(&page), error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        status = measurement_print_json(&measured, what_if, error);
    buffer_deinit(&page);
    petal_what_if_free(what_if);
    return measurement_finish(&measured, status, error);
}

const verb report_verb = {
    .name = "report",
    .operands = "DB",
    .summary = "Draw the LSM tree and its filters at work, as a web page",
    .details = "Runs what `petal measure` runs, with a range of other filters, and writes one HTML file that "
               "needs no network. The page shows some of the store's keys, and no values. With --json it "
               "also prints what `petal measure` would.",
    .example = "petal report words.db -o report.html\n"
               "petal report words.db -o report.html --keys typos.txt --explain plumm",
    .flags = FLAGS(&output_flag, &explain_flag, &keys_flag, &absent_flag, &what_if_bits_flag,
                   &what_if_filter_flag, &direct_flag, &cache_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = report,
};
