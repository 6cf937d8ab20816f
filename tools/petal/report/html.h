/* Writing the report's HTML. Markup goes in by buffer_printf, and only the command's own words and figures
 * may go with it. Anything that a user has typed or stored goes through one of these, and so stays text. */
#ifndef COMMAND_REPORT_HTML_H
#define COMMAND_REPORT_HTML_H

#include "cli/text_table.h"

/* For an element's content, or an attribute in double quotes. `text` must be printable UTF-8. */
void html_text(buffer *page, const char *text);
void html_key(buffer *page, petal_slice key);

/* A paragraph for each line, with `code` in backquotes. It frees the lines. */
void html_lines(buffer *page, buffer *lines);

/* It frees the table. */
void html_table(buffer *page, text_table rows);

/* A card has a title, a sentence on how to read it, and half of a wide page or all of it. */
void html_open_card(buffer *page, const char *id, bool wide, const char *title, const char *caption);
void html_close_card(buffer *page);

void html_style(buffer *page);

#endif
