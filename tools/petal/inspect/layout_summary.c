#include "inspect/layout_summary.h"

#include "inspect/display_names.h"

const part_display *part_display_of(petal_part_kind kind)
{
    static const part_display displays[PART_KINDS] = {
        [PETAL_PART_LABEL] = {"file header", "file headers", "label", 'H', STYLE_DIM},
        [PETAL_PART_DATA] = {"data block", "data blocks", "data", 'D', STYLE_BLUE},
        [PETAL_PART_INDEX_LEAF] = {"index leaf", "index leaves", "index_leaf", 'i', STYLE_YELLOW},
        [PETAL_PART_TOP_INDEX] = {"top index", "top indexes", "top_index", 'T', STYLE_YELLOW},
        [PETAL_PART_FILTER] = {"filter", "filters", "filter", 'F', STYLE_GREEN},
        [PETAL_PART_RANGE_DELETES] = {"range deletes", "range deletes", "range_deletes", 'R', STYLE_MAGENTA},
        [PETAL_PART_PROPERTIES] = {"properties", "properties", "properties", 'P', STYLE_CYAN},
        [PETAL_PART_FOOTER] = {"footer", "footers", "footer", 'E', STYLE_DIM},
        [PETAL_PART_RECORD] = {"record", "records", "record", 'r', STYLE_BLUE},
        [PETAL_PART_MANIFEST] = {"manifest", "manifests", "manifest", 'M', STYLE_CYAN},
        [PETAL_PART_TORN_TAIL] = {"torn tail", "torn tails", "torn_tail", '~', STYLE_YELLOW},
        [PETAL_PART_DAMAGE] = {"DAMAGE", "DAMAGE", "damage", 'X', STYLE_RED},
        [PETAL_PART_UNKNOWN] = {"unknown block", "unknown blocks", "unknown", '?', STYLE_DIM},
        [PETAL_PART_UNUSED] = {"unused zeros", "unused zeros", "unused", '.', STYLE_DIM},
        [PETAL_PART_LARGE_VALUE] = {"large value", "large values", "large_value", 'V', STYLE_CYAN},
        [PETAL_PART_SECOND_FILTER] = {"second filter", "second filters", "second_filter", 'S', STYLE_GREEN},
        [PETAL_PART_KEY_HASHES] = {"key hashes", "key hashes", "key_hashes", 'K', STYLE_GREEN}};
    return &displays[(unsigned)kind < PART_KINDS ? kind : PETAL_PART_UNKNOWN];
}

static void finish_cell(layout_summary *summary)
{
    size_t most = 0;
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        if (summary->cell_bytes[kind] > summary->cell_bytes[most])
            most = kind;
    summary->map[summary->cells_done++] =
        summary->cell_bytes[PETAL_PART_DAMAGE] ? PETAL_PART_DAMAGE : (petal_part_kind)most;
    memset(summary->cell_bytes, 0, sizeof summary->cell_bytes);
}

void layout_summary_add(layout_summary *summary, const petal_part *part)
{
    const petal_part_kind kind = (unsigned)part->kind < PART_KINDS ? part->kind : PETAL_PART_UNKNOWN;
    part_total *total = &summary->totals[kind];
    if (total->count++ == 0)
        total->first_offset = part->offset;
    total->bytes += part->size;
    total->raw_bytes += part->raw_size;
    total->entries += part->entries;

    /* In units of a byte over MAP_CELLS, so that every cell ends on a whole number. */
    const uint64_t end = (part->offset + part->size) * MAP_CELLS;
    for (uint64_t at = part->offset * MAP_CELLS; at < end && summary->cells_done < MAP_CELLS;) {
        const uint64_t cell_end = (summary->cells_done + 1) * summary->file.size;
        const uint64_t stop = end < cell_end ? end : cell_end;
        summary->cell_bytes[kind] += stop - at;
        if (stop == cell_end)
            finish_cell(summary);
        at = stop;
    }
}

petal_status visit_parts(const char *path, petal_file_info *file, part_visitor *visit, void *context,
                         petal_error *error)
{
    petal_layout *layout = NULL;
    petal_status status = petal_layout_open(path, &layout, error);
    if (status != PETAL_OK) /* A missing file is bad input, not an absent key. */
        return status == PETAL_NOT_FOUND ? PETAL_INVALID : status;
    if (file)
        *file = *petal_layout_file(layout);
    const petal_part *part = NULL;
    while (status == PETAL_OK && (status = petal_layout_next_part(layout, &part, error)) == PETAL_OK)
        status = visit(context, layout, part, error);
    petal_layout_close(layout);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status add_part(void *summary, petal_layout *layout, const petal_part *part, petal_error *error)
{
    (void)layout;
    (void)error;
    layout_summary_add(summary, part);
    return PETAL_OK;
}

petal_status layout_summary_read(layout_summary *summary, const char *path, petal_error *error)
{
    *summary = (layout_summary){0};
    return visit_parts(path, &summary->file, add_part, summary, error);
}

text_table layout_summary_totals(const layout_summary *summary)
{
    text_table rows = {.align = "<<>>>>>>"};
    text_table_header(&rows, "|part|count|first at|bytes|share|contents|entries");
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        const part_total *total = &summary->totals[kind];
        const part_display *look = part_display_of((petal_part_kind)kind);
        if (total->count == 0)
            continue;
        rows.look = look->look;
        text_table_cell(&rows, "%c", look->letter);
        rows.look = kind == PETAL_PART_DAMAGE ? STYLE_RED : STYLE_PLAIN;
        text_table_text(&rows, total->count > 1 ? look->plural : look->name);
        text_table_count(&rows, total->count);
        text_table_count(&rows, total->first_offset);
        text_table_count(&rows, total->bytes);
        text_table_phrase(&rows, format_percent(share_of(total->bytes, summary->file.size)));
        text_table_text(&rows, total->raw_bytes ? format_count(total->raw_bytes).text : "");
        text_table_text(&rows, total->entries ? format_count(total->entries).text : "");
    }
    return rows;
}

void layout_summary_print_map(const layout_summary *summary)
{
    print("[");
    for (size_t cell = 0; cell < summary->cells_done; cell++)
        print_styled(part_display_of(summary->map[cell])->look, "%c",
                     part_display_of(summary->map[cell])->letter);
    print("]\n");
}
