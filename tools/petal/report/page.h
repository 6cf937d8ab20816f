/* What the command's web pages share: their frame, their bars, and the flag that says where they go.
 *
 * Invariant: a page runs no script and fetches nothing, and its security policy tells the browser so. */
#ifndef COMMAND_REPORT_PAGE_H
#define COMMAND_REPORT_PAGE_H

#include "cli/arguments.h"
#include "report/html.h"

extern const flag output_flag;

/* Refuses an -o that would overwrite a store's file or the verb's `input`, which the message calls `what`. */
petal_status page_check_path(const arguments *args, const char *input, const char *what, petal_error *error);

/* Starts the page of a verb. `subject` is the user's text. It frees `heading`, which holds lines. */
void page_open(buffer *page, const char *verb_name, const char *subject, buffer *heading);
void page_close(buffer *page);

/* Two bars to one scale: without filters, and with them. */
void page_add_bars(buffer *page, const char *title, double off, double on, phrase off_text, phrase on_text);

/* `path` may be "-". */
petal_status page_write(const char *path, petal_slice page, petal_error *error);

#endif
