/* The first rows of a table, and what they say about its delimiter. */
#ifndef COMMAND_INPUT_CSV_SAMPLE_H
#define COMMAND_INPUT_CSV_SAMPLE_H

#include "input/csv.h"

#define SAMPLE_ROWS 100

typedef struct sample_row {
    petal_slice *cells; /* Copies, with their ends trimmed. */
    size_t count;
    size_t extent, filled; /* Cells up to the last that is not blank; and cells that are not blank. */
    uint64_t line;
    bool after_gap; /* An empty row lies above it. */
    bool spaced;    /* A space follows each delimiter. */
} sample_row;

typedef struct sample {
    sample_row rows[SAMPLE_ROWS]; /* Neither empty nor unreadable. */
    size_t count;
    uint64_t first_bad_line; /* The first row that could not be split, or 0; */
    petal_error first_bad;   /* and why. */
} sample;

/* Reads the rows from `first_line` on, out of a source that still holds its start. `rows` is zeroed, or an
 * earlier sample. */
petal_status sample_take(sample *rows, text_source *source, const csv_dialect *dialect, uint64_t first_line,
                         petal_error *error);
void sample_deinit(sample *rows);

/* The number of cells that most rows have; of two such, the earlier row's. */
size_t sample_usual_count(const sample *rows);

/* Changes the dialect's delimiter to the one that splits the rows most evenly, if another
 * does that better. */
petal_status sample_guess_delimiter(text_source *source, csv_dialect *dialect, uint64_t first_line,
                                    petal_error *error);

#endif
