/* The pictures on the page of a replay. */
#include "replay/replay_output.h"

/* A plot's edges within its picture. */
#define LEFT 56.0
#define RIGHT 444.0
#define TOP 10.0
#define BOTTOM 190.0
#define GRID_LINES 4
#define COLUMN_GAP 0.08 /* On each side, as a share of its place. */

void draw_reads(const experiment *result, buffer *page)
{
    const petal_read_counts *off = &filters_off(result)->end.reads;
    const petal_read_counts *on = &filters_on(result)->end.reads;
    show_card(page, "reads", false, "Reads with and without filters",
              "The same operations, run both ways through the real engine. A block read is one read call, "
              "which the page cache may serve.");
    page_add_bars(page, "Block reads", format_count, off->block_reads, on->block_reads);
    page_add_bars(page, "Bytes read", format_size, off->block_bytes, on->block_bytes);
    page_add_bars(page, "Blocks from the cache", format_count, off->cache_hits, on->cache_hits);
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
    show_card(page, "course", false, "Block reads over the trace",
              "The grey that shows above each column is what filters saved.");
    open_plot(page, "Block reads in each stretch of the trace, with filters and without.", 0, step,
              short_count);
    add_columns(page, false, filters_off(result), parts, step * GRID_LINES);
    add_columns(page, true, filters_on(result), parts, step * GRID_LINES);
    close_plot(page, "textbook", "filters off", "bloom", "filters on");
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
                      format_share(shares[i]).text);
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
    show_card(page, "saving", false, "The saving over the trace",
              "Filters save reads for absent keys, and for keys in older runs.");
    open_plot(page,
              "The share of block reads saved, and of gets that were absent, in each stretch of the trace.",
              low, (1 - low) / GRID_LINES, short_percent);
    add_line(page, "ribbon", absent, parts, low);
    add_line(page, "bloom", saved, parts, low);
    close_plot(page, "bloom", "block reads saved", "ribbon", "gets absent");
}

void draw_course(const experiment *result, buffer *page)
{
    add_course_card(page, result);
    add_saving_card(page, result);
}

/* ---- The choices ---- */

void draw_choices(const experiment *result, buffer *page)
{
    uint64_t (*reads_of)(const replay_pass *) = result->memory ? pass_lookup_reads : pass_block_reads;
    show_card(page, "what-if", true,
              result->memory
                  ? phrase_of("Dividing %s between filters and cache", format_size(result->memory).text).text
                  : "Other filters",
              phrase_of("Each row is a replay of its own. The bars are %s.",
                        result->memory ? "the reads of blocks, indexes and filters" : "block reads")
                  .text);
    double most = 1;
    for (size_t i = 0; i < result->count; i++)
        most = fmax(most, (double)reads_of(&result->passes[i]));
    buffer_printf(page, "<div class=\"pair choices\">\n");
    for (const replay_pass *each = result->passes; each < result->passes + result->count; each++)
        page_add_bar(page,
                     phrase_of(each > result->passes ? "%s %g" : "%s",
                               format_filter_kind(&each->options).text, each->options.filter_bits_per_key)
                         .text,
                     result->recommends && each == filters_on(result), (double)reads_of(each) / most,
                     format_count(reads_of(each)));
    buffer_printf(page, "</div>\n");
}
