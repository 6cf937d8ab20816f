/* The figures as a table, which is also Markdown, and as JSON. */
#include "results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define TITLE_WIDTH 48
#define FIGURE_WIDTH 16
#define RATIO_WIDTH 14
#define TARGET_WIDTH 29

const char *format_figure(char out[TEXT_SIZE], double value)
{
    const int magnitude = value > 0 ? (int)floor(log10(value)) : 2;
    const double step = pow(10, magnitude - 2);
    char plain[64];
    snprintf(plain, sizeof plain, "%.*f", magnitude < 2 ? 2 - magnitude : 0, round(value / step) * step);

    const size_t whole = strcspn(plain, ".");
    char *next = out;
    for (size_t i = 0; plain[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *next++ = ',';
        *next++ = plain[i];
    }
    *next = '\0';
    return out;
}

const char *describe_run(char out[TEXT_SIZE], const results *self)
{
    char keys[TEXT_SIZE];
    snprintf(out, TEXT_SIZE, "%.20s keys; median of %u; %.200s", format_figure(keys, (double)self->plan.keys),
             self->repeats, self->machine);
    return out;
}

static void write_figure(FILE *out, const samples *figure)
{
    char median[TEXT_SIZE] = "", spread[16] = "";
    if (figure->count > 0)
        format_figure(median, samples_median(figure));
    if (figure->count > 1 && samples_median(figure) > 0) {
        const double range = figure->values[figure->count - 1] - figure->values[0];
        snprintf(spread, sizeof spread, "+-%.0f%%", 50 * range / samples_median(figure));
    }
    fprintf(out, " %*s %-6s |", FIGURE_WIDTH - 7, median, spread);
}

static void write_verdict(FILE *out, target goal, verdict found)
{
    char ratio[32] = "", wanted[64] = "";
    if (found.peer != PETAL && isfinite(found.ratio))
        snprintf(ratio, sizeof ratio, "%5.2f %s", found.ratio, engines[found.peer].about);
    const char *outcome = !found.judged ? "not judged" : found.met ? "met" : "MISSED";
    if (goal.bound > 0)
        snprintf(wanted, sizeof wanted, "%s %.3g: %s", goal.peers ? "at least" : "Petal at most", goal.bound,
                 outcome);
    fprintf(out, " %-*s | %-*s |\n", RATIO_WIDTH, ratio, TARGET_WIDTH, wanted);
}

/* A second target has a line of its own. */
static void write_row(FILE *out, const results *self, size_t index)
{
    const row *shown = &rows[index];
    for (size_t i = 0; i < MAX_TARGETS && (i == 0 || shown->targets[i].bound > 0); i++) {
        char title[TEXT_SIZE] = "";
        if (i == 0)
            snprintf(title, sizeof title, "%s, %s", shown->title, shown->unit);
        fprintf(out, "| %-*s |", TITLE_WIDTH, title);
        for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
            if (self->engines & BIT(engine))
                write_figure(out, i == 0 ? &self->figures[index][engine] : &(samples){0});
        write_verdict(out, shown->targets[i], row_verdict(self, index, shown->targets[i]));
    }
}

static void write_rule(FILE *out, int width, char end)
{
    for (int i = 0; i <= width; i++)
        fputc('-', out);
    fprintf(out, "%c|", end);
}

static void write_heading(FILE *out, const results *self)
{
    fprintf(out, "| %-*s |", TITLE_WIDTH, "less is better");
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        char name[2 * TEXT_SIZE];
        snprintf(name, sizeof name, "%s %s", engines[engine].about, self->versions[engine]);
        if (self->engines & BIT(engine))
            fprintf(out, " %*s |", FIGURE_WIDTH, name);
    }
    fprintf(out, " %-*s | %-*s |\n|", RATIO_WIDTH, "peer / Petal", TARGET_WIDTH, "target");
    write_rule(out, TITLE_WIDTH, '-');
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (self->engines & BIT(engine))
            write_rule(out, FIGURE_WIDTH, ':');
    write_rule(out, RATIO_WIDTH, '-');
    write_rule(out, TARGET_WIDTH, '-');
    fputc('\n', out);
}

void write_table(FILE *out, const results *self)
{
    char text[TEXT_SIZE];
    fprintf(out, "\n%s\n\n", describe_run(text, self));
    write_heading(out, self);
    for (size_t index = 0; index < row_count; index++)
        if (row_has_figures(self, index))
            write_row(out, self, index);
    fputs("\n+- is half the range of the repeats. A ratio is against the best of the peers that its target "
          "names,\n"
          "or of all peers; above 1, Petal is ahead. A target is not judged unless all its peers ran.\n",
          out);
}

static void write_json_figures(FILE *out, const samples figures[ENGINE_COUNT])
{
    const char *comma = "";
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        const samples *figure = &figures[engine];
        if (figure->count == 0)
            continue;
        fprintf(out, "%s\n      \"%s\": {\"median\": %.6g, \"samples\": [", comma, engines[engine].name,
                samples_median(figure));
        for (size_t i = 0; i < figure->count; i++)
            fprintf(out, "%s%.6g", i ? ", " : "", figure->values[i]);
        fputs("]}", out);
        comma = ",";
    }
}

static void write_json_verdict(FILE *out, target goal, verdict found)
{
    if (found.peer != PETAL && isfinite(found.ratio))
        fprintf(out, "{\"peer\": \"%s\", \"ratio\": %.4g", engines[found.peer].name, found.ratio);
    else
        fputs("{\"peer\": null, \"ratio\": null", out);
    if (goal.bound > 0)
        fprintf(out, ", \"%s\": %.4g", goal.peers ? "least_ratio" : "most", goal.bound);
    fprintf(out, ", \"met\": %s}", !found.judged ? "null" : found.met ? "true" : "false");
}

static void write_json_row(FILE *out, const results *self, size_t index)
{
    const row *shown = &rows[index];
    fprintf(out, "\n    {\"name\": \"%s\", \"title\": \"%s\", \"unit\": \"%s\", \"figures\": {", shown->name,
            shown->title, shown->unit);
    write_json_figures(out, self->figures[index]);
    fputs("},\n     \"comparisons\": [", out);
    for (size_t i = 0; i < MAX_TARGETS && (i == 0 || shown->targets[i].bound > 0); i++) {
        fputs(i ? ", " : "", out);
        write_json_verdict(out, shown->targets[i], row_verdict(self, index, shown->targets[i]));
    }
    fputs("]}", out);
}

void write_json(FILE *out, const results *self)
{
    fprintf(out, "{\n  \"machine\": \"%s\",\n  \"keys\": %" PRIu64 ",\n  \"repeats\": %u,\n  \"versions\": {",
            self->machine, self->plan.keys, self->repeats);
    const char *comma = "";
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        if (self->versions[engine][0]) {
            fprintf(out, "%s\"%s\": \"%s\"", comma, engines[engine].name, self->versions[engine]);
            comma = ", ";
        }
    }
    fputs("},\n  \"rows\": [", out);
    comma = "";
    for (size_t index = 0; index < row_count; index++) {
        if (row_has_figures(self, index)) {
            fputs(comma, out);
            write_json_row(out, self, index);
            comma = ",";
        }
    }
    fputs("\n  ]\n}\n", out);
}
