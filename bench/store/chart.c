/* The leading rows as an SVG: a panel of bars for each, on its own scale from zero. It paints its own
 * background, so it is readable on a page of either colour, and it follows the reader's choice of light or
 * dark. */
#include "results.h"

#include <math.h>

#define CHARTED_ENGINES (BIT(PETAL) | ALL_PEERS)

enum {
    COLUMNS = 2,
    MARGIN = 20,
    HEADING_HEIGHT = 76,
    PANEL_WIDTH = 420,
    PANEL_TITLE_HEIGHT = 30,
    LABEL_WIDTH = 62,
    LONGEST_BAR = 280,
    BAR_HEIGHT = 13,
    BAR_PITCH = 19,
};

static const char style[] =
    "<style>\n"
    "text { font: 12px system-ui, sans-serif; fill: #1f2328 }\n"
    ".heading { font-size: 16px; font-weight: 600 } .title { font-size: 13px; font-weight: 600 }\n"
    ".page { fill: #ffffff } .note { fill: #59636e; font-weight: 400 } .ours { font-weight: 600 }\n"
    ".petal { fill: #c2256e } .peer { fill: #9aa4af } .spread { stroke: #1f2328 }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  text { fill: #e6edf3 } .page { fill: #0d1117 } .note { fill: #9ea7b3 }\n"
    "  .petal { fill: #f778ba } .peer { fill: #5b6673 } .spread { stroke: #e6edf3 }\n"
    "}\n"
    "</style>\n";

static unsigned charted_engines(line shown)
{
    return shown.row->flags & LEADING ? engines_with_figures(shown) & CHARTED_ENGINES : 0;
}

static void draw_bar(FILE *out, engine_id engine, const samples *figure, double scale, int top)
{
    const spread all = samples_spread(figure);
    const double median = all.median, least = all.least * scale, most = all.most * scale;
    const char *emphasis = engine == PETAL ? "ours" : "note";
    char text[TEXT_SIZE];
    fprintf(out, "<text class='%s' y='%d'>%s</text>", emphasis, top + BAR_HEIGHT - 2, engines[engine].about);
    fprintf(out, "<rect class='%s' x='%d' y='%d' width='%.1f' height='%d' rx='1'/>",
            engine == PETAL ? "petal" : "peer", LABEL_WIDTH, top, fmax(median * scale, 1), BAR_HEIGHT);
    if (figure->count > 1)
        fprintf(out, "<path class='spread' d='M%.1f %.1fh%.1f'/>", LABEL_WIDTH + least,
                top + BAR_HEIGHT / 2.0, most - least);
    fprintf(out, "<text class='%s' x='%.1f' y='%d'>%s</text>\n", emphasis, LABEL_WIDTH + most + 6,
            top + BAR_HEIGHT - 2, format_figure(text, median));
}

static void draw_panel(FILE *out, line shown)
{
    const samples *figures = shown.figures;
    double longest = 1e-9;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (charted_engines(shown) & BIT(engine))
            longest = fmax(longest, samples_spread(&figures[engine]).most);

    char title[TEXT_SIZE];
    fprintf(out, "<text class='title'>%s<tspan class='note'>, %s</tspan></text>\n", line_title(title, shown),
            shown.row->unit);
    int top = 9;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        if (charted_engines(shown) & BIT(engine)) {
            draw_bar(out, engine, &figures[engine], LONGEST_BAR / longest, top);
            top += BAR_PITCH;
        }
    }
}

static void draw_heading(FILE *out, const results *self)
{
    fprintf(out, "<text class='heading' x='%d' y='30'>", MARGIN);
    write_versions(out, self, CHARTED_ENGINES);
    char text[TEXT_SIZE];
    fprintf(out, ": shorter is better</text>\n<text class='note' x='%d' y='49'>%s.%s</text>\n", MARGIN,
            describe_run(text, self), self->repeats > 1 ? " Lines span the repeats." : "");
}

void write_chart(FILE *out, const results *self)
{
    int panels = 0;
    for (line shown = {0}; next_line(self, &shown);)
        panels += charted_engines(shown) != 0;
    const int panel_height =
        PANEL_TITLE_HEIGHT + __builtin_popcount(self->engines & CHARTED_ENGINES) * BAR_PITCH + 6;
    const int width = 2 * MARGIN + COLUMNS * PANEL_WIDTH;
    const int height = HEADING_HEIGHT + (panels + COLUMNS - 1) / COLUMNS * panel_height;

    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' role='img'>\n"
            "<title>Petal beside its peers: a bar chart for each workload</title>\n"
            "%s<rect class='page' width='100%%' height='100%%' rx='6'/>\n",
            width, height, width, height, style);
    draw_heading(out, self);
    int panel = 0;
    for (line shown = {0}; next_line(self, &shown);) {
        if (!charted_engines(shown))
            continue;
        fprintf(out, "<g transform='translate(%d %d)'>\n", MARGIN + panel % COLUMNS * PANEL_WIDTH,
                HEADING_HEIGHT + 8 + panel / COLUMNS * panel_height);
        draw_panel(out, shown);
        fputs("</g>\n", out);
        panel++;
    }
    fputs("</svg>\n", out);
}
