/* bloom show: draws a filter's bits, and where an item's probes fall. */
#include "bloom/common.h"
#include "bloom/filter_file.h"
#include "cli/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define ROW_CELLS 30
#define GROUP_CELLS 10
#define MAX_DRAWN 4096 /* Of a larger stage, only the rows that an item probes are drawn. */

/* One stage, and one item's probes in it or none. */
typedef struct picture {
    const petal_bloom *filter;
    uint32_t stage;
    uint64_t bits;
    uint32_t probes;
    uint64_t positions[PETAL_BLOOM_MAX_PROBES]; /* In rising order. */
} picture;

static int compare_positions(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static picture picture_of(const petal_bloom *filter, uint32_t stage, const petal_slice *item)
{
    picture view = {.filter = filter, .stage = stage, .bits = info_of_stage(filter, stage).bits};
    if (item)
        view.probes = petal_bloom_positions(filter, stage, *item, view.positions);
    qsort(view.positions, view.probes, sizeof view.positions[0], compare_positions);
    return view;
}

static uint32_t cell_at(const picture *view, uint64_t position)
{
    return petal_bloom_cell(view->filter, view->stage, position, NULL);
}

/* What stands under a cell. */
static char mark_at(const picture *view, uint64_t position)
{
    if (bsearch(&position, view->positions, view->probes, sizeof position, compare_positions))
        return '^';
    bool stuck = false;
    petal_bloom_cell(view->filter, view->stage, position, &stuck);
    return stuck ? '~' : ' ';
}

static const char *gap_before(uint64_t position)
{
    return position % GROUP_CELLS ? " " : "  ";
}

static void draw_row(const picture *view, uint64_t first)
{
    const int width = snprintf(NULL, 0, "%" PRIu64, view->bits) + 2;
    const uint64_t end = first + ROW_CELLS < view->bits ? first + ROW_CELLS : view->bits;
    uint64_t marks_end = first;
    print_styled(STYLE_DIM, "%*" PRIu64 ":", width, first);
    for (uint64_t position = first; position < end; position++) {
        const uint32_t value = cell_at(view, position);
        const char mark = mark_at(view, position);
        const style probed = value ? STYLE_GREEN : STYLE_RED;
        const style plain = value ? STYLE_BOLD : STYLE_DIM;
        print_styled(mark == '^' ? probed : plain, "%s%" PRIX32, gap_before(position), value);
        if (mark != ' ')
            marks_end = position + 1;
    }
    print("\n");
    if (marks_end == first)
        return;
    print("%*s", width + 1, "");
    for (uint64_t position = first; position < marks_end; position++)
        print("%s%c", gap_before(position), mark_at(view, position));
    print("\n");
}

static void draw_stage(const picture *view)
{
    if (view->bits <= MAX_DRAWN) {
        for (uint64_t first = 0; first < view->bits; first += ROW_CELLS)
            draw_row(view, first);
        return;
    }
    for (uint32_t i = 0; i < view->probes; i++)
        if (i == 0 || view->positions[i] / ROW_CELLS != view->positions[i - 1] / ROW_CELLS)
            draw_row(view, view->positions[i] / ROW_CELLS * ROW_CELLS);
    if (view->probes == 0)
        print("  %s are too many to draw. Name an item, to see the rows that it probes.\n",
              format_counted(view->bits, "bit").text);
}

static void describe_probes(const picture *view)
{
    uint32_t clear = 0;
    print("  probes");
    for (uint32_t i = 0; i < view->probes; i++) {
        print("%s %" PRIu64, i ? "," : "", view->positions[i]);
        clear += cell_at(view, view->positions[i]) == 0;
    }
    if (clear)
        print(": %" PRIu32 " of %" PRIu32 " clear\n", clear, view->probes);
    else
        print(": all set\n");
}

static void draw(const petal_bloom *filter, uint32_t stages, const petal_slice *item)
{
    print("\n");
    if (item) {
        const bool maybe = petal_bloom_may_contain(filter, *item);
        print_data(*item);
        print(": ");
        print_styled(maybe ? STYLE_GREEN : STYLE_RED, "%s", maybe ? "maybe" : "no");
        print("\n");
    }
    for (uint32_t stage = 0; stage < stages; stage++) {
        const picture view = picture_of(filter, stage, item);
        if (stages > 1)
            print("stage %" PRIu32 "\n", stage);
        draw_stage(&view);
        if (item)
            describe_probes(&view);
    }
}

static void draw_all(const petal_bloom *filter, const petal_slice *items, size_t count)
{
    const petal_bloom_info info = info_of(filter);
    print("%s, %s, %s, %s set%s\n", petal_bloom_kind_name(info.kind),
          format_counted(info.bits, info.kind == PETAL_BLOOM_COUNTING ? "counter" : "bit").text,
          format_counted(info.probes, "probe").text, format_percent(info.fill).text,
          info.stuck > 0 ? "; ~ marks what is stuck" : "");
    if (count == 0)
        draw(filter, info.stages, NULL);
    for (size_t i = 0; i < count; i++)
        draw(filter, info.stages, &items[i]);
}

/* ---- JSON ---- */

static void json_cells(json *out, const picture *view)
{
    char digits[MAX_DRAWN + 1] = "";
    for (uint64_t position = 0; view->bits <= MAX_DRAWN && position < view->bits; position++)
        digits[position] = "0123456789ABCDEF"[cell_at(view, position)];
    json_text(out, NULL, *digits ? digits : NULL);
}

static void json_item(json *out, const petal_bloom *filter, uint32_t stages, petal_slice item)
{
    json_open_object(out, NULL);
    json_data(out, "item", item);
    json_bool(out, "maybe", petal_bloom_may_contain(filter, item));
    json_open_array(out, "probes");
    for (uint32_t stage = 0; stage < stages; stage++) {
        const picture view = picture_of(filter, stage, &item);
        for (uint32_t i = 0; i < view.probes; i++) {
            json_open_object(out, NULL);
            json_count(out, "stage", stage);
            json_count(out, "position", view.positions[i]);
            json_count(out, "value", cell_at(&view, view.positions[i]));
            json_close(out);
        }
    }
    json_close(out);
    json_close(out);
}

static void print_json(const petal_bloom *filter, const petal_slice *items, size_t count)
{
    const petal_bloom_info info = info_of(filter);
    json out = json_begin();
    json_shape(&out, &info);
    json_open_array(&out, "cells");
    for (uint32_t stage = 0; stage < info.stages; stage++) {
        const picture view = picture_of(filter, stage, NULL);
        json_cells(&out, &view);
    }
    json_close(&out);
    json_open_array(&out, "answers");
    for (size_t i = 0; i < count; i++)
        json_item(&out, filter, info.stages, items[i]);
    json_end(&out);
}

static petal_status show(const arguments *args, petal_error *error)
{
    const size_t count = args->operand_count - 1;
    petal_slice *items = allocate(count + 1, sizeof *items);
    petal_bloom *filter = NULL;
    petal_status status = filter_file_read(args->operands[0], &filter, error);
    for (size_t i = 0; i < count && status == PETAL_OK; i++)
        status = operand_data(args, i + 1, &items[i], error);
    if (status == PETAL_OK)
        (flag_given(args, &json_flag) ? print_json : draw_all)(filter, items, count);
    petal_bloom_free(filter);
    free(items);
    return status;
}

const verb bloom_show_verb = {
    .name = "show",
    .operands = "FILTER [ITEM...]",
    .summary = "Draw a small filter's bits, and an item's probes",
    .details = "Each row starts with the number of its first bit. ^ marks an item's probes, and ~ what "
               "removal can no longer clear. Counters are hexadecimal digits. Of a filter with more than "
               "4,096 bits, it draws only the rows that an item probes.",
    .json = "A shape, as for bloom info, and cells. Each item of answers has item, maybe and probes, and "
            "each of those has stage, position and value.",
    .example = "petal bloom show fruit.bloom apple cherry",
    .flags = FLAGS(&hex_flag, &json_flag),
    .run = show,
};
