/* One pass over a file's layout, added up by kind of part, with a map of where each kind lies. */
#ifndef COMMAND_INSPECT_LAYOUT_SUMMARY_H
#define COMMAND_INSPECT_LAYOUT_SUMMARY_H

#include "cli/text_table.h"

#include <petal/inspect.h>

#define PART_KINDS (PETAL_PART_KEY_HASHES + 1)
#define MAP_CELLS 72

typedef struct part_display {
    const char *name, *plural; /* For people. */
    const char *word;          /* For programs. */
    char letter;               /* On the map. */
    style look;
} part_display;

const part_display *part_display_of(petal_part_kind kind);

typedef struct part_total {
    uint64_t count, bytes, raw_bytes, entries;
    uint64_t first_offset;
} part_total;

typedef struct layout_summary {
    petal_file_info file;
    part_total totals[PART_KINDS];
    /* Each cell is an equal stretch of the file, and shows the kind with the most bytes there; or damage, if
     * it has any. */
    petal_part_kind map[MAP_CELLS];
    uint64_t cell_bytes[PART_KINDS]; /* Of the cell that is being filled. */
    size_t cells_done;
} layout_summary;

/* Parts must come in their order. */
void layout_summary_add(layout_summary *summary, const petal_part *part);

/* Calls `visit` for each part of a file. `file` may be NULL; if not, it is filled before the first call. */
typedef petal_status part_visitor(void *context, petal_layout *layout, const petal_part *part,
                                  petal_error *error);
petal_status visit_parts(const char *path, petal_file_info *file, part_visitor *visit, void *context,
                         petal_error *error);

petal_status layout_summary_read(layout_summary *summary, const char *path, petal_error *error);

text_table layout_summary_totals(const layout_summary *summary);
void layout_summary_print_map(const layout_summary *summary);

#endif
