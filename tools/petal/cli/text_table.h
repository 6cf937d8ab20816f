/* A table of text whose columns are as wide as their cells need:
 *
 *     text_table table = {.align = "<>"};
 *     text_table_header(&table, "run|entries");
 *     text_table_cell(&table, "L%u", level);
 *     text_table_count(&table, entries);
 *     text_table_print(&table);
 *
 * Cells fill the rows from left to right. They must be safe to print: a key goes through format_key. */
#ifndef COMMAND_CLI_TEXT_TABLE_H
#define COMMAND_CLI_TEXT_TABLE_H

#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/output.h"

typedef struct text_table {
    const char *align; /* For each column, '<' or '>'. */
    int indent;
    style look;   /* Of the cells that are added next. */
    buffer cells; /* For each: its style (a byte), its text, and a zero. */
} text_table;

void text_table_header(text_table *table, const char *titles); /* With '|' between them. */
void text_table_cell(text_table *table, const char *format, ...) PRINTF_LIKE(2);
void text_table_text(text_table *table, const char *text);
void text_table_phrase(text_table *table, phrase text);
void text_table_count(text_table *table, uint64_t count);

/* Steps through the cells, from NULL and back to NULL. */
const char *text_table_next(const text_table *table, const char *cell);

static inline style text_table_style_of(const char *cell)
{
    return (style)cell[-1];
}

/* Prints it, and frees it. */
void text_table_print(text_table *table);

#endif
