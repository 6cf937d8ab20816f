/* The items that a verb works on: its operands, or the rows of a file or of stdin. */
#ifndef COMMAND_BLOOM_ITEM_SOURCE_H
#define COMMAND_BLOOM_ITEM_SOURCE_H

#include "input/key_file.h"

typedef struct item_source {
    const arguments *args;
    const char *path; /* NULL for the operands after the first. */
    bool passes_rows; /* The verb prints rows as they came, so a table's header is printed first. */
    bool shows_progress;
} item_source;

typedef petal_status item_visitor(const key_row *row, void *context, petal_error *error);

/* Stops at the first failure. */
petal_status item_source_visit(const item_source *source, item_visitor *visit, void *context,
                               petal_error *error);

/* Prints a row as it came. */
void print_row(const key_row *row);

#endif
