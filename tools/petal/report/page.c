#include "report/page.h"

#include "cli/encoding.h"
#include "inspect/display_names.h"
#include "report/style_sheet.h"
#include "system/system.h"

#include <errno.h>
#include <petal/inspect.h>
#include <stdio.h>

const flag output_flag = {"output", FLAG_PATH, "FILE", .help = "Write the page here, or to stdout with -",
                          .letter = 'o'};

/* ---- Text and tables ---- */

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

void show_card(buffer *page, const char *id, bool wide, const char *title, const char *caption)
{
    if (page)
        buffer_printf(page, "%s<section id=\"%s\"%s>\n<h2>%s</h2>\n<p class=\"caption\">%s</p>\n",
                      strstr(buffer_text(page), "<section") ? "</section>\n" : "", id,
                      wide ? " class=\"wide\"" : "", title, caption);
}

/* On the terminal, an empty line sets each table and each block of lines apart. */
static void start_block(void)
{
    static bool is_first = true;
    print("%s", is_first ? "" : "\n");
    is_first = false;
}

void show_lines(buffer *page, buffer *lines, style look)
{
    const char *text = buffer_text(lines);
    const size_t first = strcspn(text, "\n");
    if (!page && *text) {
        start_block();
        print_styled(look, "%.*s", (int)first, text);
        print("%s", text + first);
    }
    bool in_code = false;
    for (size_t i = 0; page && text[i]; i++) {
        if (i == 0 || text[i - 1] == '\n')
            buffer_printf(page, "<p%s>",
                          i > 0 || look == STYLE_PLAIN ? ""
                          : look == STYLE_GREEN        ? " class=\"good\""
                                                       : " class=\"lead\"");
        in_code ^= text[i] == '`';
        if (text[i] == '`' || text[i] == '\n')
            buffer_printf(page, "%s", text[i] == '\n' ? "</p>\n" : in_code ? "<code>" : "</code>");
        else
            add_character(page, text[i]);
    }
    buffer_deinit(lines);
}

/* A table with more columns than this does not fit a phone, where each of its rows becomes a block of cells
 * under their own titles. */
#define NARROW_COLUMNS 4

void show_table(buffer *page, text_table rows)
{
    if (!page) {
        start_block();
        text_table_print(&rows);
        return;
    }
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

/* ---- The page ---- */

static bool is_same_file(const char *one, const char *other)
{
    file_info a;
    file_info b;
    return system_stat(one, &a) && system_stat(other, &b) && a.device == b.device && a.inode == b.inode;
}

petal_status page_check_path(const arguments *args, const char *input, const char *what, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    if (!path)
        return PETAL_OK;
    if (strcmp(path, "-") == 0)
        return flag_given(args, &json_flag)
                   ? fail_usage(error, "--json and -o - both want stdout; name a file")
                   : PETAL_OK;
    if (is_same_file(path, input))
        return fail_usage(error, "%s is %s; give -o another name", path, what);
    petal_layout *layout = NULL;
    const bool is_ours = petal_layout_open(path, &layout, NULL) == PETAL_OK;
    petal_layout_close(layout);
    return is_ours ? fail_usage(error, "%s is a file of a store; give -o another name", path) : PETAL_OK;
}

void page_open(buffer *page, const char *verb_name, const char *subject, buffer *heading, const tile tiles[4])
{
    buffer name = {0};
    escape_append(&name, petal_str(subject));
    buffer_printf(page,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'\">\n<title>Petal %s: ",
                  verb_name);
    html_text(page, buffer_text(&name));
    buffer_printf(page, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header><h1><span>Petal</span> ",
                  style_sheet);
    html_text(page, buffer_text(&name));
    buffer_printf(page, "</h1>\n");
    buffer_deinit(&name);
    show_lines(page, heading, STYLE_PLAIN);
    buffer_printf(page, "</header>\n<div class=\"tiles\">\n");
    for (size_t i = 0; i < 4; i++)
        buffer_printf(page, "<div><b>%s</b>%s</div>\n", tiles[i].figure.text, tiles[i].words.text);
    buffer_printf(page, "</div>\n<main>\n");
}

void page_add_bar(buffer *page, const char *label, bool is_marked, double share, phrase figure)
{
    buffer_printf(page, "<div class=\"bar%s\"><span>%s</span><i style=\"--share:%.4f\"></i><b>%s</b></div>\n",
                  is_marked ? " on" : "", label, share, figure.text);
}

void page_add_bars(buffer *page, const char *title, phrase (*format)(uint64_t), uint64_t off, uint64_t on)
{
    buffer_printf(page, "<div class=\"pair\"><h3>%s</h3>\n", title);
    page_add_bar(page, "filters off", false, share_of(off, off > on ? off : on), format(off));
    page_add_bar(page, "filters on", true, share_of(on, off > on ? off : on), format(on));
    buffer_printf(page, "</div>\n");
}

petal_status page_write(buffer *page, const char *path, petal_error *error)
{
    buffer_printf(page, "</section>\n</main>\n<footer>Made by Petal %s.</footer>\n</body>\n</html>\n",
                  petal_version());
    if (strcmp(path, "-") == 0) {
        print_exact(buffer_slice(page));
        return PETAL_OK;
    }
    FILE *file = system_create(path);
    if (!file)
        return fail_os(error, errno, "cannot create %s", path);
    const int write_error = fwrite(page->data, 1, page->size, file) == page->size ? 0 : errno;
    if (fclose(file) != 0 || write_error)
        return fail_os(error, write_error ? write_error : errno, "cannot write %s", path);
    note("wrote %s (%s); open it in a browser", path, format_size(page->size).text);
    return PETAL_OK;
}
