/* A table of text whose columns are as wide as their cells need:
 *
 *     grid table = {.align = "<>"};
 *     grid_header(&table, "run|entries");
 *     grid_cell(&table, "L%u", level);
 *     grid_count(&table, entries);
 *     grid_print(&table);
 *
 * Cells fill the rows from left to right. They must be safe to print: a key goes through format_key. */
#ifndef COMMAND_CLI_TEXT_TABLE_H
#define COMMAND_CLI_TEXT_TABLE_H

#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/output.h"

typedef struct grid {
    const char *align; /* For each column, '<' or '>'. */
    int indent;
    style look;   /* Of the cells that are added next. */
    buffer cells; /* For each: its style (a byte), its text, and a zero. */
} grid;

void grid_header(grid *table, const char *titles); /* With '|' between them. */
void grid_cell(grid *table, const char *format, ...) PRINTF_LIKE(2);
void grid_text(grid *table, const char *text);
void grid_phrase(grid *table, phrase text);
void grid_count(grid *table, uint64_t count);

/* Steps through the cells, from NULL and back to NULL. */
const char *grid_next(const grid *table, const char *cell);

static inline style grid_style_of(const char *cell)
{
    return (style)cell[-1];
}

/* Prints it, and frees it. */
void grid_print(grid *table);

#endif
