/* Every figure as JSON. */
#include "cli/json.h"
#include "results.h"

static void write_figures(json *out, line shown)
{
    json_open_object(out, "figures");
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        const samples *figure = &shown.figures[engine];
        if (figure->count == 0)
            continue;
        json_open_object(out, engines[engine].name);
        json_number(out, "median", samples_spread(figure).median);
        json_open_array(out, "samples");
        for (size_t i = 0; i < figure->count; i++)
            json_number(out, NULL, figure->values[i]);
        json_close(out);
        json_close(out);
    }
    json_close(out);
}

/* Each other engine's figure over that of Petal with its defaults. */
static void write_comparisons(json *out, line shown)
{
    json_open_array(out, "comparisons");
    for (engine_id other = PETAL + 1; other < ENGINE_COUNT; other++) {
        engine_id peer = other;
        const spread ratio = compare(shown, PETAL, BIT(other), &peer);
        if (ratio.median > 0) {
            json_open_object(out, NULL);
            json_text(out, "peer", engines[peer].name);
            json_number(out, "ratio", ratio.median);
            json_number(out, "least", ratio.least);
            json_number(out, "most", ratio.most);
            json_close(out);
        }
    }
    json_close(out);
}

void write_json(FILE *file, const results *self)
{
    json out = json_begin();
    out.stream = file;
    json_text(&out, "machine", self->machine);
    json_count(&out, "keys", self->plan.keys);
    json_count(&out, "repeats", self->repeats);
    json_count(&out, "loads", self->loads);
    json_open_object(&out, "versions");
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (self->versions[engine][0])
            json_text(&out, engines[engine].name, self->versions[engine]);
    json_close(&out);
    json_open_array(&out, "rows");
    for (line shown = {0}; next_line(self, &shown);) {
        char text[TEXT_SIZE];
        json_open_object(&out, NULL);
        json_text(&out, "name", line_name(text, shown));
        json_text(&out, "title", line_title(text, shown));
        json_text(&out, "unit", shown.row->unit);
        write_figures(&out, shown);
        write_comparisons(&out, shown);
        json_close(&out);
    }
    json_end(&out);
}
