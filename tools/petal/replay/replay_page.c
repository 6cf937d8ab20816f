#include "replay/replay_page.h"

#include "replay/replay_text.h"
#include "report/page.h"

#include <math.h>

/* A plot's edges within its picture. */
#define LEFT 56.0
#define RIGHT 444.0
#define TOP 10.0
#define BOTTOM 190.0
#define GRID_LINES 4
#define COLUMN_GAP 0.08 /* On each side, as a share of its place. */

static void add_tiles(buffer *page, const experiment *result)
{
    const replay_pass *on = filters_on(result);
    buffer_printf(page, "<div class=\"tiles\">\n<div><b>%s</b>of block reads saved</div>\n",
                  format_saving(pass_saving(on, filters_off(result))).text);
    buffer_printf(page, "<div><b>%s</b>of gets absent</div>\n",
                  format_saving(ratio_of(on->absent, result->counts.gets)).text);
    buffer_printf(page, "<div><b>%s</b>of filters in memory</div>\n", format_size(on->filter_bytes).text);
    buffer_printf(page, "<div><b>%s</b>write amplification</div>\n</div>\n",
                  format_ratio(write_amplification(on)).text);
}

static void add_reads_card(buffer *page, const experiment *result)
{
    const petal_read_counts *off = &filters_off(result)->reads;
    const petal_read_counts *on = &filters_on(result)->reads;
    html_open_card(page, "reads", false, "Reads with and without filters",
                   "The whole workload, run both ways through the real engine.");
    page_add_bars(page, "Block reads", (double)off->block_reads, (double)on->block_reads,
                  format_count(off->block_reads), format_count(on->block_reads));
    page_add_bars(page, "Bytes read", (double)off->block_bytes, (double)on->block_bytes,
                  format_size(off->block_bytes), format_size(on->block_bytes));
    page_add_bars(page, "Blocks from the cache", (double)off->cache_hits, (double)on->cache_hits,
                  format_count(off->cache_hits), format_count(on->cache_hits));
    buffer_printf(
        page, "<p class=\"caption\">A block read is one read call, which the page cache may serve.</p>\n");
    html_close_card(page);
}

static void add_figures_card(buffer *page, const experiment *result)
{
    buffer lines = {0};
    replay_headline(result, &lines);
    html_open_card(page, "figures", false, "The figures",
                   "Every figure is counted, in a replay of the whole workload.");
    html_lines(page, &lines);
    html_table(page, replay_figures(result));
    html_close_card(page);
}

/* ---- The course of the trace ---- */

static double x_of(double share_of_trace)
{
    return LEFT + ((RIGHT - LEFT) * share_of_trace);
}

static double y_of(double share_of_height)
{
    return BOTTOM - ((BOTTOM - TOP) * share_of_height);
}

static phrase short_count(double count)
{
    return count >= 1e9   ? phrase_of("%gG", count / 1e9)
           : count >= 1e6 ? phrase_of("%gM", count / 1e6)
           : count >= 1e3 ? phrase_of("%gk", count / 1e3)
                          : phrase_of("%g", count);
}

static phrase short_percent(double share)
{
    return phrase_of("%g%%", 100 * share);
}

/* The vertical axis runs from `low`, in GRID_LINES steps. */
static void open_plot(buffer *page, const char *description, double low, double step, phrase (*label)(double))
{
    buffer_printf(page, "<svg viewBox=\"0 0 464 234\" role=\"img\" aria-label=\"%s\">\n", description);
    for (int line = 0; line <= GRID_LINES; line++) {
        const double share = (double)line / GRID_LINES;
        buffer_printf(
            page,
            "<path class=\"rule\" d=\"M%g %gH%g\"/><text x=\"%g\" y=\"%g\" text-anchor=\"end\">%s</text>"
            "<text x=\"%g\" y=\"%g\" text-anchor=\"middle\">%s</text>\n",
            LEFT, y_of(share), RIGHT, LEFT - 6, y_of(share) + 4, label(low + (line * step)).text, x_of(share),
            BOTTOM + 20, short_percent(share).text);
    }
    buffer_printf(page, "<text x=\"%g\" y=\"%g\" text-anchor=\"middle\">of the trace's operations</text>\n",
                  x_of(0.5), BOTTOM + 39);
}

static void close_plot(buffer *page, const char *first_class, const char *first, const char *second_class,
                       const char *second)
{
    buffer_printf(page,
                  "</svg>\n<div class=\"legend\"><span><i class=\"%s\">&#9632;</i> %s</span>"
                  "<span><i class=\"%s\">&#9632;</i> %s</span></div>\n",
                  first_class, first, second_class, second);
}

/* The least of 1, 2, 5, 10, 20... whose GRID_LINES steps reach `most`. */
static double round_step(double most)
{
    const double power = pow(10, floor(log10(fmax(most / GRID_LINES, 1))));
    const double needed = most / GRID_LINES / power;
    return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static void add_columns(buffer *page, bool with_filters, const replay_pass *counted, size_t parts, double top)
{
    const double width = (RIGHT - LEFT) / (double)parts;
    buffer_printf(page, "<g class=\"%s\" style=\"fill:var(--%s)\">\n", with_filters ? "on" : "off",
                  with_filters ? "petal" : "off");
    for (size_t i = 0; i < parts; i++) {
        const uint64_t reads = course_stretch(counted, parts, i).block_reads;
        const double y = y_of((double)reads / top);
        buffer_printf(page,
                      "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%s</title></rect>\n",
                      LEFT + (width * ((double)i + COLUMN_GAP)), y, width * (1 - (2 * COLUMN_GAP)),
                      BOTTOM - y, format_counted(reads, "block read").text);
    }
    buffer_printf(page, "</g>\n");
}

static void add_course_card(buffer *page, const experiment *result)
{
    const size_t parts = course_parts_to_draw(result);
    double most = 0;
    for (size_t i = 0; i < parts; i++)
        most = fmax(most, fmax((double)course_stretch(filters_off(result), parts, i).block_reads,
                               (double)course_stretch(filters_on(result), parts, i).block_reads));
    const double step = round_step(most);
    html_open_card(page, "course", false, "Block reads over the trace",
                   "The grey that shows above each column is what filters saved.");
    open_plot(page, "Block reads in each stretch of the trace, with filters and without.", 0, step,
              short_count);
    add_columns(page, false, filters_off(result), parts, step * GRID_LINES);
    add_columns(page, true, filters_on(result), parts, step * GRID_LINES);
    close_plot(page, "textbook", "filters off", "bloom", "filters on");
    html_close_card(page);
}

/* A stretch that has no figure leaves a gap in the line. */
static void add_line(buffer *page, const char *class_name, const double *shares, size_t parts, double low)
{
    buffer path = {0};
    buffer_printf(page, "<g class=\"%s\">", class_name);
    for (size_t i = 0; i < parts; i++) {
        if (isnan(shares[i]))
            continue;
        const double x = x_of(((double)i + 0.5) / (double)parts);
        const double y = y_of(fmax((shares[i] - low) / (1 - low), 0));
        buffer_printf(&path, "%c%.1f %.1f", i == 0 || isnan(shares[i - 1]) ? 'M' : 'L', x, y);
        buffer_printf(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.2\"><title>%s</title></circle>\n", x, y,
                      format_saving(shares[i]).text);
    }
    buffer_printf(page, "<path class=\"range\" stroke-linejoin=\"round\" d=\"%s\"/></g>\n",
                  buffer_text(&path));
    buffer_deinit(&path);
}

static void add_saving_card(buffer *page, const experiment *result)
{
    /* A share of few reads jumps about, so its stretches are twice as long as the columns'. */
    const size_t columns = course_parts_to_draw(result);
    const size_t parts = columns == COURSE_PARTS ? columns / 2 : columns;
    double saved[COURSE_PARTS];
    double absent[COURSE_PARTS];
    double low = 0; /* Filters that take memory from the cache can cost reads. */
    for (size_t i = 0; i < parts; i++) {
        const course_part on = course_stretch(filters_on(result), parts, i);
        saved[i] = saving_of(on.block_reads, course_stretch(filters_off(result), parts, i).block_reads);
        absent[i] = ratio_of(on.absent, on.gets);
        low = saved[i] < -0.01 ? -1 : low;
    }
    html_open_card(page, "saving", false, "The saving over the trace",
                   "Filters save reads for absent keys, and for keys in older runs.");
    open_plot(page,
              "The share of block reads saved, and of gets that were absent, in each stretch of the trace.",
              low, (1 - low) / GRID_LINES, short_percent);
    add_line(page, "ribbon", absent, parts, low);
    add_line(page, "bloom", saved, parts, low);
    close_plot(page, "bloom", "block reads saved", "ribbon", "gets absent");
    html_close_card(page);
}

/* ---- The choices ---- */

static uint64_t reads_compared(const experiment *result, size_t index)
{
    const replay_pass *counted = &result->passes[index];
    return result->memory ? pass_lookup_reads(counted) : counted->reads.block_reads;
}

static void add_choice_bars(buffer *page, const experiment *result)
{
    double most = 1;
    for (size_t i = 0; i < result->count; i++)
        most = fmax(most, (double)reads_compared(result, i));
    buffer_printf(page, "<div class=\"pair choices\">\n");
    for (size_t i = 0; i < result->count; i++) {
        const petal_options *options = &result->passes[i].options;
        buffer_printf(
            page, "<div class=\"bar%s\"><span>%s %s</span><i style=\"--share:%.4f\"></i><b>%s</b></div>\n",
            result->recommends && i == result->chosen ? " on" : "", format_filter_kind(options).text,
            i ? phrase_of("%g", options->filter_bits_per_key).text : "",
            (double)reads_compared(result, i) / most, format_count(reads_compared(result, i)).text);
    }
    buffer_printf(page, "</div>\n");
}

static void add_choices_card(buffer *page, const experiment *result)
{
    if (result->memory)
        html_open_card(
            page, "what-if", true,
            phrase_of("Dividing %s between filters and cache", format_size(result->memory).text).text,
            "Each row is a replay of its own. The bars are the reads of blocks, indexes and filters.");
    else
        html_open_card(page, "what-if", true, "Other filters",
                       "Each row is a replay of its own. The bars are block reads.");
    buffer lines = {0};
    replay_advice(result, &lines);
    html_lines(page, &lines);
    add_choice_bars(page, result);
    html_table(page, replay_choices(result));
    html_close_card(page);
}

static void add_notes_card(buffer *page, const experiment *result)
{
    buffer lines = {0};
    replay_notes(result, &lines);
    if (lines.size == 0)
        return;
    html_open_card(page, "notes", true, "What the trace cannot tell", "Read the figures with these in mind.");
    html_lines(page, &lines);
    html_close_card(page);
}

void replay_page(const experiment *result, const char *title, buffer *page)
{
    buffer heading = {0};
    replay_heading(result, &heading);
    page_open(page, "replay", title, &heading);
    add_tiles(page, result);
    buffer_printf(page, "<main>\n");
    const bool compares = has_saving(result);
    if (compares)
        add_reads_card(page, result);
    add_figures_card(page, result);
    if (compares) {
        add_course_card(page, result);
        add_saving_card(page, result);
    }
    if (has_choices(result))
        add_choices_card(page, result);
    if (result->checked) {
        html_open_card(page, "sample", true, "The sample against a full replay",
                       "The sample's counts are scaled up to the whole trace.");
        html_table(page, replay_sample_error(result));
        html_close_card(page);
    }
    add_notes_card(page, result);
    buffer_printf(page, "</main>\n");
    page_close(page);
}
