/* One table's file: where its bytes go, and what its filter looks like. */
#include "inspect/display_names.h"
#include "inspect/layout_summary.h"
#include "measure/measurement_output.h"
#include "system/system.h"

#include <errno.h>

#define ROW_BITS 64
#define BITS_SHOWN 1024

typedef struct sample {
    layout_summary summary;
    petal_filter_layout filter; /* Without its bits. */
    uint8_t bits[BITS_SHOWN / 8];
    size_t bit_count;
} sample;

static petal_status take_part(void *context, petal_layout *layout, const petal_part *part, petal_error *error)
{
    (void)layout;
    (void)error;
    sample *table = context;
    layout_summary_add(&table->summary, part);
    if (part->filter) {
        const petal_slice bits = part->filter->bits;
        table->filter = *part->filter;
        table->filter.bits.data = NULL;
        table->bit_count = 8 * (bits.size < sizeof table->bits ? bits.size : sizeof table->bits);
        memcpy(table->bits, bits.data, table->bit_count / 8);
    }
    return PETAL_OK;
}

static void add_shares(buffer *page, const layout_summary *summary)
{
    buffer legend = {0};
    buffer_printf(page, "<div class=\"bytes\">");
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        const part_display *look = part_display_of((petal_part_kind)kind);
        const uint64_t bytes = summary->totals[kind].bytes;
        if (bytes == 0)
            continue;
        buffer_printf(page, "<i class=\"%s\" style=\"flex:%.3f\" title=\"%s\"></i>", look->word,
                      100 * share_of(bytes, summary->file.size), look->name);
        buffer_printf(&legend, "<span><i class=\"%s\">&#9632;</i> %s %s</span>\n", look->word,
                      summary->totals[kind].count > 1 ? look->plural : look->name, format_size(bytes).text);
    }
    buffer_printf(page, "</div>\n<div class=\"legend\">%s</div>\n", buffer_text(&legend));
    buffer_deinit(&legend);
}

static void add_bits(buffer *page, const sample *table)
{
    buffer_printf(
        page, "<p>The first %s of its filter's %s bits. Of them all, %s are set.</p>\n",
        format_count(table->bit_count).text, format_count(8 * (uint64_t)table->filter.bits.size).text,
        format_percent(share_of(table->filter.set_bits, 8 * (uint64_t)table->filter.bits.size)).text);
    buffer_printf(
        page, "<svg class=\"bits\" viewBox=\"0 0 %d %zu\" role=\"img\" aria-label=\"The bits\"><path d=\"",
        ROW_BITS, table->bit_count / ROW_BITS);
    for (size_t bit = 0; bit < table->bit_count; bit++)
        if (table->bits[bit / 8] >> (bit % 8) & 1)
            buffer_printf(page, "M%zu.1 %zu.1h.8v.8h-.8z", bit % ROW_BITS, bit / ROW_BITS);
    buffer_printf(page, "\"/></svg>\n");
}

static bool comes_before(const petal_table_stats *one, const petal_table_stats *other)
{
    return one->file_bytes != other->file_bytes ? one->file_bytes > other->file_bytes
                                                : one->number > other->number;
}

/* The largest table that comes after `previous`, by size and then by number; or NULL. */
static const petal_table_stats *next_largest(const petal_stats *stats, const petal_table_stats *previous)
{
    const petal_table_stats *best = NULL;
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(stats, i)); i++)
        if ((!previous || comes_before(previous, table)) && (!best || comes_before(table, best)))
            best = table;
    return best;
}

/* PETAL_NOT_FOUND if a writer has deleted the file since the store was opened. */
static petal_status read_sample(const measurement *measured, uint64_t number, sample *table,
                                petal_error *error)
{
    *table = (sample){0};
    buffer path = {0};
    buffer_printf(&path, "%s/%s", measured->path, table_name(number).text);
    const petal_status status =
        visit_parts(buffer_text(&path), &table->summary.file, take_part, table, error);
    const bool gone = !system_exists(buffer_text(&path)) && errno == ENOENT;
    buffer_deinit(&path);
    return gone ? PETAL_NOT_FOUND : status;
}

petal_status add_bytes_card(buffer *page, const measurement *measured, petal_error *error)
{
    sample table;
    const petal_table_stats *first = next_largest(measured->stats, NULL);
    const petal_table_stats *largest = first;
    petal_status status = PETAL_NOT_FOUND;
    while (largest && (status = read_sample(measured, largest->number, &table, error)) == PETAL_NOT_FOUND)
        largest = next_largest(measured->stats, largest);
    if (!largest) {
        show_card(page, "bytes", false, "Inside an SSTable",
                  "A writer replaced all the tables while this report was being made.");
        return PETAL_OK;
    }
    TRY(status);

    show_card(page, "bytes", false, "Inside an SSTable",
              phrase_of("The largest%s, %s: %s in %s.", largest == first ? "" : " that a writer has left",
                        table_name(largest->number).text, format_counted(largest->entries, "entry").text,
                        format_size(largest->file_bytes).text)
                  .text);
    add_shares(page, &table.summary);
    if (table.bit_count)
        add_bits(page, &table);
    return PETAL_OK;
}
