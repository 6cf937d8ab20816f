/* Every figure as JSON. A row's name has "_compacted" added for the store that was compacted by hand. */
#include "results.h"

#include <inttypes.h>

static void write_figures(FILE *out, line shown)
{
    const char *comma = "";
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        const samples *figure = &shown.figures[engine];
        if (figure->count == 0)
            continue;
        fprintf(out, "%s\n      \"%s\": {\"median\": %.6g, \"samples\": [", comma, engines[engine].name,
                samples_spread(figure).median);
        for (size_t i = 0; i < figure->count; i++)
            fprintf(out, "%s%.6g", i ? ", " : "", figure->values[i]);
        fputs("]}", out);
        comma = ",";
    }
}

/* Each other engine's figure over that of Petal with its defaults. */
static void write_comparisons(FILE *out, line shown)
{
    const char *comma = "";
    for (engine_id other = PETAL + 1; other < ENGINE_COUNT; other++) {
        engine_id peer = other;
        const spread ratio = compare(shown, PETAL, BIT(other), &peer);
        if (ratio.median > 0) {
            fprintf(out, "%s{\"peer\": \"%s\", \"ratio\": %.4g, \"least\": %.4g, \"most\": %.4g}", comma,
                    engines[peer].name, ratio.median, ratio.least, ratio.most);
            comma = ", ";
        }
    }
}

static void write_line(FILE *out, line shown)
{
    char title[TEXT_SIZE];
    fprintf(out, "\n    {\"name\": \"%s%s\", \"title\": \"%s\", \"unit\": \"%s\", \"figures\": {",
            shown.row->name, shown.state == COMPACTED ? "_compacted" : "", line_title(title, shown),
            shown.row->unit);
    write_figures(out, shown);
    fputs("},\n     \"comparisons\": [", out);
    write_comparisons(out, shown);
    fputs("]}", out);
}

void write_json(FILE *out, const results *self)
{
    fprintf(out,
            "{\n  \"machine\": \"%s\",\n  \"keys\": %" PRIu64
            ",\n  \"repeats\": %u,\n  \"loads\": %u,\n  \"versions\": {",
            self->machine, self->plan.keys, self->repeats, self->loads);
    const char *comma = "";
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        if (self->versions[engine][0]) {
            fprintf(out, "%s\"%s\": \"%s\"", comma, engines[engine].name, self->versions[engine]);
            comma = ", ";
        }
    }
    fputs("},\n  \"rows\": [", out);
    comma = "";
    for (line shown = {0}; next_line(self, &shown); comma = ",") {
        fputs(comma, out);
        write_line(out, shown);
    }
    fputs("\n  ]\n}\n", out);
}
