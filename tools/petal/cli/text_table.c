#include "cli/text_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define GAP 2

static void add_cell(text_table *table, style look, petal_slice text)
{
    buffer_append_byte(&table->cells, (char)look);
    buffer_append(&table->cells, text);
    buffer_append_byte(&table->cells, '\0');
}

void text_table_header(text_table *table, const char *titles)
{
    for (size_t column = 0; table->align[column]; column++) {
        const size_t length = strcspn(titles, "|");
        add_cell(table, STYLE_BOLD, slice_of(titles, length));
        titles += length + (titles[length] == '|');
    }
}

void text_table_cell(text_table *table, const char *format, ...)
{
    char text[512];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    text_table_text(table, text);
}

void text_table_text(text_table *table, const char *text)
{
    add_cell(table, table->look, petal_str(text));
}

void text_table_phrase(text_table *table, phrase text)
{
    text_table_text(table, text.text);
}

void text_table_count(text_table *table, uint64_t count)
{
    text_table_phrase(table, format_count(count));
}

const char *text_table_next(const text_table *table, const char *cell)
{
    const size_t start = cell ? (size_t)(cell - table->cells.data) + strlen(cell) + 1 : 0;
    return start < table->cells.size ? table->cells.data + start + 1 : NULL;
}

/* In characters, not bytes. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void text_table_print(text_table *table)
{
    const size_t columns = strlen(table->align);
    int *widths = allocate(columns, sizeof *widths);
    size_t column = 0;
    for (const char *cell = text_table_next(table, NULL); cell; cell = text_table_next(table, cell)) {
        if (width_of(cell) > widths[column])
            widths[column] = width_of(cell);
        column = column + 1 < columns ? column + 1 : 0;
    }

    int owed = table->indent; /* Spaces go out only before text, so that no line ends in any. */
    column = 0;
    for (const char *cell = text_table_next(table, NULL); cell; cell = text_table_next(table, cell)) {
        const int slack = widths[column] - width_of(cell);
        const int before = table->align[column] == '>' ? slack : 0;
        owed += before;
        if (*cell) {
            print("%*s", owed, "");
            print_styled(text_table_style_of(cell), "%s", cell);
            owed = 0;
        }
        owed += slack - before + GAP;
        if (++column == columns) {
            print("\n");
            column = 0;
            owed = table->indent;
        }
    }
    free(widths);
    buffer_deinit(&table->cells);
}
