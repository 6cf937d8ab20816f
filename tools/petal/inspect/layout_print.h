/* What `inspect` says about each part of a file: as text, and as JSON. */
#ifndef COMMAND_INSPECT_LAYOUT_PRINT_H
#define COMMAND_INSPECT_LAYOUT_PRINT_H

#include "inspect/layout_summary.h"

typedef struct inspection {
    const char *path;
    bool blocks, index, entries, all_bits; /* What was asked for beyond the summary. */
    survey seen;
} inspection;

/* Each goes through the file again, once `seen` has been filled. */
petal_status parts_print(const inspection *view, petal_error *error);
petal_status parts_print_json(const inspection *view, petal_error *error);

static inline bool wants_entries_of(const inspection *view, const petal_part *part)
{
    return part->kind == PETAL_PART_INDEX_LEAF || part->kind == PETAL_PART_TOP_INDEX ? view->index
                                                                                     : view->entries;
}

static inline const char *file_kind_name(petal_file_kind kind)
{
    return kind == PETAL_FILE_TABLE ? "table" : kind == PETAL_FILE_LOG ? "log" : "manifest";
}

#endif
