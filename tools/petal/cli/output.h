/* Results go to stdout and notes to stderr. A terminal gets colour and escaped keys; a pipe gets exact bytes.
 *
 * No print is checked by itself. A failure sticks, main reports it, and a long loop asks output_check. */
#ifndef COMMAND_CLI_OUTPUT_H
#define COMMAND_CLI_OUTPUT_H

#include "cli/fail.h"

void output_init(void);
void output_set_hex(bool hex); /* main calls it for a verb that was given --hex. */
bool output_is_hex(void);
void output_set_tuples(bool tuples); /* And this for --tuple. */
bool output_has_tuples(void);
bool output_is_terminal(void);
size_t output_width(void); /* The terminal's columns, or 80. */

/* The command's own words. A user's bytes go through one of the next two. */
void print(const char *format, ...) PRINTF_LIKE(1);
/* A key, value or item: hex with --hex, else escaped on a terminal and exact in a pipe. */
void print_data(petal_slice bytes);
/* A path or a message: the same, but never hex. */
void print_text(petal_slice bytes);
void print_exact(petal_slice bytes);

typedef enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_BLUE,
    STYLE_MAGENTA,
    STYLE_CYAN
} style;

/* The code that starts a style, which STYLE_PLAIN ends. It is "" in a pipe, and under NO_COLOR. */
const char *style_code(style look);
void print_styled(style look, const char *format, ...) PRINTF_LIKE(2);

/* Fail once stdout has: a full disk, or a closed pipe, for which main exits in silence. */
petal_status output_check(petal_error *error);
petal_status output_flush(petal_error *error);

/* One line on stderr, after all that was printed. It adds the newline, and escapes any control bytes. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* For progress.c: text on a terminal's last line, which the next print or note wipes, as does "". */
void output_status_line(const char *text);

#endif
