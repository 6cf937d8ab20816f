#include "report/html.h"

#include "inspect/display_names.h"

static void add_character(buffer *page, char character)
{
    if (strchr("&<>\"'", character))
        buffer_printf(page, "&#%d;", character);
    else
        buffer_append_byte(page, character);
}

void html_text(buffer *page, const char *text)
{
    for (; *text; text++)
        add_character(page, *text);
}

void html_key(buffer *page, petal_slice key)
{
    buffer_printf(page, "<bdi class=\"key\">");
    html_text(page, format_key(key).text);
    buffer_printf(page, "</bdi>");
}

void html_lines(buffer *page, buffer *lines)
{
    bool in_code = false;
    for (size_t i = 0; i < lines->size; i++) {
        if (i == 0 || lines->data[i - 1] == '\n')
            buffer_printf(page, "<p>");
        if (lines->data[i] == '`') {
            in_code = !in_code;
            buffer_printf(page, "<%scode>", in_code ? "" : "/");
        } else if (lines->data[i] == '\n') {
            buffer_printf(page, "</p>\n");
        } else {
            add_character(page, lines->data[i]);
        }
    }
    buffer_deinit(lines);
}

/* A table with more columns than this does not fit a phone, where each of its rows becomes a block of cells
 * under their own titles. */
#define NARROW_COLUMNS 4

void html_table(buffer *page, text_table rows)
{
    const size_t columns = strlen(rows.align);
    size_t place = 0;
    buffer_printf(page, "<div class=\"scroll\" tabindex=\"0\"><table%s>\n",
                  columns > NARROW_COLUMNS ? " class=\"many\"" : "");
    const char *title = NULL;
    for (const char *cell = text_table_next(&rows, NULL); cell;
         cell = text_table_next(&rows, cell), place++) {
        const size_t column = place % columns;
        const char *tag = place < columns ? "th" : "td";
        buffer_printf(page, "%s<%s class=\"%s%s\"", column == 0 ? "<tr>" : "", tag,
                      rows.align[column] == '>' ? "right" : "left",
                      text_table_style_of(cell) == STYLE_GREEN ? " good" : "");
        title = text_table_next(&rows, column == 0 ? NULL : title);
        if (columns > NARROW_COLUMNS && place >= columns) {
            buffer_printf(page, " data-title=\"");
            html_text(page, title);
            buffer_printf(page, "\"");
        }
        buffer_printf(page, ">");
        html_text(page, cell);
        buffer_printf(page, "</%s>%s", tag, column + 1 == columns ? "</tr>\n" : "");
    }
    buffer_printf(page, "</table></div>\n");
    buffer_deinit(&rows.cells);
}

void html_open_card(buffer *page, const char *id, bool wide, const char *title, const char *caption)
{
    buffer_printf(page, "<section id=\"%s\"%s>\n<h2>%s</h2>\n<p class=\"caption\">%s</p>\n", id,
                  wide ? " class=\"wide\"" : "", title, caption);
}

void html_close_card(buffer *page)
{
    buffer_printf(page, "</section>\n");
}
