/* Splits lines into cells, as RFC 4180 has it, with any delimiter. A cell that starts with a quote runs to
 * its closing quote, over delimiters and line ends, and "" within it is one quote. Elsewhere a
 * quote is text. */
#ifndef COMMAND_INPUT_CSV_H
#define COMMAND_INPUT_CSV_H

#include "input/text_source.h"

#define CSV_MAX_CELLS 16384 /* As many as a spreadsheet has. */

typedef struct csv_dialect {
    char delimiter;
    bool no_quotes;   /* Every quote is text. */
    bool space_after; /* A space follows each delimiter, and is no part of the cell. */
} csv_dialect;

/* A zeroed row is ready for use. Its cells are good until the source moves. */
typedef struct csv_row {
    petal_slice *cells;
    size_t count, capacity;
    buffer unquoted;
} csv_row;

void csv_row_deinit(csv_row *row);

/* Reads the next row. PETAL_NOT_FOUND past the last. After PETAL_INVALID, the next call goes on with the line
 * below the bad row's first, so that a stray quote costs one line and not all up to the next quote. */
petal_status csv_read(text_source *source, const csv_dialect *dialect, csv_row *row, petal_error *error);

/* How many cells there are up to the last that is not blank. An empty row has none. */
size_t csv_row_extent(const csv_row *row);

#endif
