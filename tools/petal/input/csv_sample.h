/* The first rows of a CSV or TSV file, and what they say about its delimiter and its header. */
#ifndef COMMAND_INPUT_CSV_SAMPLE_H
#define COMMAND_INPUT_CSV_SAMPLE_H

#include "input/csv.h"

#define CSV_SAMPLE_ROWS 100

typedef struct csv_sample_row {
    petal_slice *cells; /* Copies, with their ends trimmed. */
    size_t count;
    size_t extent, filled; /* Cells up to the last that is not blank; and cells that are not blank. */
    uint64_t line;
    bool after_gap; /* An empty row lies above it. */
    bool spaced;    /* A space follows each delimiter. */
} csv_sample_row;

typedef struct csv_sample {
    csv_sample_row rows[CSV_SAMPLE_ROWS]; /* Neither empty nor unreadable. */
    size_t count;
    uint64_t first_bad_line; /* The first row that could not be split, or 0; */
    petal_error first_bad;   /* and why. */
} csv_sample;

/* Reads the rows from `first_line` on, out of a source that still holds its start. `rows` is zeroed, or an
 * earlier sample. */
petal_status csv_sample_take(csv_sample *rows, text_source *source, const csv_dialect *dialect,
                             uint64_t first_line, petal_error *error);
void csv_sample_deinit(csv_sample *rows);

/* The number of cells that most rows have; of two such, the earlier row's. */
size_t csv_sample_usual_count(const csv_sample *rows);

/* Changes the dialect's delimiter to the one that splits the rows most evenly, if another
 * does that better. */
petal_status csv_sample_guess_delimiter(text_source *source, csv_dialect *dialect, uint64_t first_line,
                                        petal_error *error);

/* Sets `index` to the header's place in a sample that is not empty. If that is ambiguous, it gives
 * PETAL_INVALID, with the reason and the flags that settle it. `known_name`, which may be NULL, is the name
 * of a column: a row that has it is the header. `has_header` is the user's word that there is one. */
petal_status csv_header_find(const csv_sample *rows, const char *known_name, bool has_header, size_t *index,
                             petal_error *error);

#endif
