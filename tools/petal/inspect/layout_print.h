/* What `inspect` says about each part of a file: as text, and as JSON. */
#ifndef COMMAND_INSPECT_LAYOUT_PRINT_H
#define COMMAND_INSPECT_LAYOUT_PRINT_H

#include "cli/json.h"
#include "inspect/layout_summary.h"

typedef struct inspect_request {
    const char *path;
    bool blocks, index, entries, all_bits; /* What was asked for beyond the summary. */
    layout_summary summary;
} inspect_request;

/* Each goes through the file again, once `summary` has been filled. */
petal_status layout_print(const inspect_request *request, petal_error *error);
petal_status layout_print_json(const inspect_request *request, petal_error *error);

/* One entry, as an element of an open array. */
void layout_json_entry(json *out, const petal_entry *entry);

static inline bool wants_entries_of(const inspect_request *request, const petal_part *part)
{
    return part->kind == PETAL_PART_INDEX_LEAF || part->kind == PETAL_PART_TOP_INDEX ? request->index
                                                                                     : request->entries;
}

#endif
