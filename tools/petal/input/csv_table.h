/* Keys and values out of CSV and TSV: which columns they are, and the checks on each row. */
#ifndef COMMAND_INPUT_CSV_TABLE_H
#define COMMAND_INPUT_CSV_TABLE_H

#include "input/csv.h"
#include "input/key_row.h"
#include "input/names.h"

typedef struct csv_table_options {
    csv_dialect dialect;
    bool guess_delimiter;
    bool has_header, no_header; /* Neither, to go by the first rows. */
    uint64_t header_line;       /* Or 0, to find it. */
    const char *key, *value;    /* A column's name or number, or NULL. The key may list several. */
    petal_slice key_separator;  /* For a key of several columns; by default a colon. */
    bool wants_values;
} csv_table_options;

#define CSV_TABLE_NO_VALUE SIZE_MAX
#define CSV_TABLE_OTHER_COLUMNS (SIZE_MAX - 1) /* The value is a JSON object of them. */

typedef struct csv_table {
    csv_dialect dialect;
    size_t width;
    size_t key_columns[MAX_KEY_PARTS], key_column_count, value_column; /* Columns count from 0. */
    bool key_by_default;
    buffer *names;        /* For each column: its name, or its number if it has none. */
    uint64_t header_line; /* Or 0. */
    buffer header;        /* Its text. */
    uint64_t sep_lines;   /* The line of a "sep=" at the start, or 0. */
    joined_key joined;    /* The last key of several columns. */

    /* Private. */
    buffer *json_names; /* Quoted, with a colon. */
    csv_row row;
    buffer object;
    petal_slice key_separator;
} csv_table;

/* Detects the delimiter, header and columns of a new source. Call csv_table_deinit also after a failure. */
petal_status csv_table_init(csv_table *reader, text_source *source, const csv_table_options *options,
                            petal_error *error);
void csv_table_deinit(csv_table *reader);

/* Takes a source from its first line to the first row of data. */
petal_status csv_table_skip_header(csv_table *reader, text_source *source, petal_error *error);

/* The column with this name, in any case, or with this number. `file` and `flag_name` are for the message. */
petal_status csv_table_find_column(const csv_table *reader, const char *file, const char *flag_name,
                                   const char *wanted, size_t *column, petal_error *error);

/* A cell of the row that was read last. One that the row left off its end is empty. */
static inline petal_slice csv_table_cell(const csv_table *reader, size_t column)
{
    return column < reader->row.count ? reader->row.cells[column] : slice_of("", 0);
}

/* Reads a row. For an empty one, the key's data is NULL. PETAL_INVALID gives only the cause. */
petal_status csv_table_read(csv_table *reader, text_source *source, petal_slice *key, petal_slice *value,
                            petal_error *error);

#endif
