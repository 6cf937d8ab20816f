/* Keys and values out of CSV and TSV: which columns they are, and the checks on each row. */
#ifndef COMMAND_INPUT_CSV_TABLE_H
#define COMMAND_INPUT_CSV_TABLE_H

#include "input/csv.h"

typedef struct csv_table_options {
    csv_dialect dialect;
    bool guess_delimiter;
    bool no_header;
    uint64_t header_line;    /* Or 0, to find it. */
    const char *key, *value; /* A column's name or number, or NULL. */
    bool wants_values;
} csv_table_options;

#define CSV_TABLE_NO_VALUE SIZE_MAX
#define CSV_TABLE_OTHER_COLUMNS (SIZE_MAX - 1) /* The value is a JSON object of them. */

typedef struct csv_table {
    csv_dialect dialect;
    size_t width;
    size_t key_column, value_column; /* From 0. */
    bool key_by_default;
    buffer *names;        /* For each column: its name, or its number if it has none. */
    uint64_t header_line; /* Or 0. */
    buffer header;        /* Its text. */
    uint64_t sep_lines;   /* 1 if the file starts with "sep=". */

    /* Private. */
    buffer *json_names; /* Quoted, with a colon. */
    csv_row row;
    buffer object;
} csv_table;

/* Detects the delimiter, header and columns of a new source. Call csv_table_deinit also after a failure. */
petal_status csv_table_init(csv_table *reader, text_source *source, const csv_table_options *options,
                            petal_error *error);
void csv_table_deinit(csv_table *reader);

/* Takes a source from its first line to the first row of data. */
petal_status csv_table_skip_header(csv_table *reader, text_source *source, petal_error *error);

/* Reads a row. For an empty one, the key's data is NULL. PETAL_INVALID gives only the cause. */
petal_status csv_table_read(csv_table *reader, text_source *source, petal_slice *key, petal_slice *value,
                            petal_error *error);

#endif
