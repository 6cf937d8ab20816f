#include "inspect/layout_summary.h"

#include "inspect/display_names.h"

const part_look *part_look_of(petal_part_kind kind)
{
    static const part_look looks[PART_KINDS] = {
        [PETAL_PART_LABEL] = {"label", "labels", "label", 'L', STYLE_DIM},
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
        [PETAL_PART_UNKNOWN] = {"unknown block", "unknown blocks", "unknown", '?', STYLE_DIM}};
    return &looks[(unsigned)kind < PART_KINDS ? kind : PETAL_PART_UNKNOWN];
}

static void finish_cell(survey *seen)
{
    size_t most = 0;
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        if (seen->cell_bytes[kind] > seen->cell_bytes[most])
            most = kind;
    seen->map[seen->cells_done++] =
        seen->cell_bytes[PETAL_PART_DAMAGE] ? PETAL_PART_DAMAGE : (petal_part_kind)most;
    memset(seen->cell_bytes, 0, sizeof seen->cell_bytes);
}

void survey_add(survey *seen, const petal_part *part)
{
    const petal_part_kind kind = (unsigned)part->kind < PART_KINDS ? part->kind : PETAL_PART_UNKNOWN;
    part_total *total = &seen->totals[kind];
    if (total->count++ == 0)
        total->first_offset = part->offset;
    total->bytes += part->size;
    total->raw_bytes += part->raw_size;
    total->entries += part->entries;

    /* In units of a byte over MAP_CELLS, so that every cell ends on a whole number. */
    const uint64_t end = (part->offset + part->size) * MAP_CELLS;
    for (uint64_t at = part->offset * MAP_CELLS; at < end && seen->cells_done < MAP_CELLS;) {
        const uint64_t cell_end = (seen->cells_done + 1) * seen->file.size;
        const uint64_t stop = end < cell_end ? end : cell_end;
        seen->cell_bytes[kind] += stop - at;
        if (stop == cell_end)
            finish_cell(seen);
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

static petal_status add_part(void *seen, petal_layout *layout, const petal_part *part, petal_error *error)
{
    (void)layout;
    (void)error;
    survey_add(seen, part);
    return PETAL_OK;
}

petal_status survey_file(survey *seen, const char *path, petal_error *error)
{
    *seen = (survey){0};
    return visit_parts(path, &seen->file, add_part, seen, error);
}

grid survey_totals(const survey *seen)
{
    grid rows = {.align = "<<>>>>>>"};
    grid_header(&rows, "|part|count|first at|bytes|share|contents|entries");
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        const part_total *total = &seen->totals[kind];
        const part_look *look = part_look_of((petal_part_kind)kind);
        if (total->count == 0)
            continue;
        rows.look = look->look;
        grid_cell(&rows, "%c", look->letter);
        rows.look = kind == PETAL_PART_DAMAGE ? STYLE_RED : STYLE_PLAIN;
        grid_text(&rows, total->count > 1 ? look->plural : look->name);
        grid_count(&rows, total->count);
        grid_count(&rows, total->first_offset);
        grid_count(&rows, total->bytes);
        grid_phrase(&rows, format_percent(share_of(total->bytes, seen->file.size)));
        grid_text(&rows, total->raw_bytes ? format_count(total->raw_bytes).text : "");
        grid_text(&rows, total->entries ? format_count(total->entries).text : "");
    }
    return rows;
}

void survey_print_map(const survey *seen)
{
    print("[");
    for (size_t cell = 0; cell < seen->cells_done; cell++)
        print_styled(part_look_of(seen->map[cell])->look, "%c", part_look_of(seen->map[cell])->letter);
    print("]\n");
}
