/* Figures and names as people read them. Each function returns its text by value, so that a call can stand
 * among printf's arguments:
 *
 *     print("%s in %s\n", format_counted(rows, "row").text, format_size(bytes).text); */
#ifndef COMMAND_CLI_FORMAT_H
#define COMMAND_CLI_FORMAT_H

#include "system/compiler.h"

#include <petal/petal.h>

typedef struct phrase {
    char text[96];
} phrase;

PRINTF_LIKE(1) phrase phrase_of(const char *format, ...);

phrase format_count(uint64_t count);                     /* 39,120 */
phrase format_counted(uint64_t count, const char *noun); /* 1 row; 2,000 rows; 3 entries */
phrase format_size(uint64_t bytes);                      /* 212 B; 478 KiB; 86.1 MiB */
phrase format_exact_size(uint64_t size);                 /* 6912KiB: as a flag takes it, and never rounded */
phrase format_percent(double rate);        /* 99.5%; 0.96%; 0.0067%; never rounded to 0 or 100 */
phrase format_duration(double seconds);    /* 310 ns; 9.8 us; 1.2 s; 3 min 20 s; 2 d 4 h */
phrase format_time(uint64_t unix_seconds); /* 2030-01-31T12:00:00Z */

/* A user's bytes for a message or a table's cell: escaped, and cut short with "..." after about 60 bytes. */
phrase format_brief(petal_slice bytes);
phrase format_quoted(petal_slice bytes); /* The same, in double quotes. */

/* From now on those two show "<hidden>" in place of any bytes for which `is_secret` is true. */
void format_hide(bool (*is_secret)(petal_slice bytes));

#endif
