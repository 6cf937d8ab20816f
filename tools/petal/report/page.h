/* Results as a web page, or on the terminal. A function whose name starts with show_ prints if `page` is
 * NULL.
 *
 * Markup goes in by buffer_printf, and only the command's own words and figures may go with it. Anything that
 * a user has typed or stored goes through html_text or html_key, and so stays text.
 *
 * Invariant: a page runs no script and fetches nothing, and its security policy tells the browser so. */
#ifndef COMMAND_REPORT_PAGE_H
#define COMMAND_REPORT_PAGE_H

#include "cli/arguments.h"
#include "cli/text_table.h"

extern const flag output_flag;

/* For an element's content, or an attribute in double quotes. `text` must be printable UTF-8. */
void html_text(buffer *page, const char *text);
void html_key(buffer *page, petal_slice key);

/* A card has a title, a sentence on how to read it, and half of a wide page or all of it. It lasts until the
 * next. The terminal has none. */
void show_card(buffer *page, const char *id, bool wide, const char *title, const char *caption);
/* Each frees what it shows. Lines have `code` in backquotes, and `look` is that of the first. */
void show_lines(buffer *page, buffer *lines, style look);
void show_table(buffer *page, text_table rows);

/* Refuses an -o that would overwrite a store's file or the verb's `input`, which the message calls `what`. */
petal_status page_check_path(const arguments *args, const char *input, const char *what, petal_error *error);

typedef struct tile {
    phrase figure, words;
} tile;

/* Starts the page of a verb. `subject` is the user's text. It frees `heading`, which holds lines. */
void page_open(buffer *page, const char *verb_name, const char *subject, buffer *heading,
               const tile tiles[4]);
/* Ends the page, and writes it to `path`, which may be "-". */
petal_status page_write(buffer *page, const char *path, petal_error *error);

/* Two bars to one scale: without filters, and with them. */
void page_add_bars(buffer *page, const char *title, phrase (*format)(uint64_t), uint64_t off, uint64_t on);
void page_add_bar(buffer *page, const char *label, bool is_marked, double share, phrase figure);

#endif
