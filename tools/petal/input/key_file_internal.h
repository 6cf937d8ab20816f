/* The inside of a key_file: key_file.c reads it, and key_file_summary.c says what was read. */
#ifndef COMMAND_INPUT_KEY_FILE_INTERNAL_H
#define COMMAND_INPUT_KEY_FILE_INTERNAL_H

#include "input/csv_table.h"
#include "input/file_format.h"
#include "input/json_lines.h"

/* What is stored as typed, but may not be what its author thinks that it is. */
typedef enum row_warning {
    WARN_NOT_UTF8,
    WARN_EDGE_SPACE,
    WARN_TAB,
    WARN_LOOKALIKE,
    WARN_MANY_LINES,
    WARN_SHORT_ROW,
    WARN_SEPARATOR,
    WARN_COMMENT,
    WARNING_KINDS
} row_warning;

typedef struct row_count {
    uint64_t count, first_line;
} row_count;

typedef struct reading_counts {
    uint64_t rows, empty_rows;
    uint64_t bad_lines; /* Between two stray quotes, one bad row may be many. */
    row_count bad_rows, warnings[WARNING_KINDS];
    petal_error first_bad;
} reading_counts;

struct key_file {
    text_source source;
    file_format format;
    bool skip_bad, hex, wants_values;
    size_t max_row_bytes; /* Or 0. */
    csv_table csv;        /* For CSV and TSV. */
    json_lines json;      /* For JSON Lines. */
    buffer decoded_key, decoded_value;
    reading_counts counts;
};

static inline bool is_delimited(file_format format)
{
    return format == FORMAT_CSV || format == FORMAT_TSV;
}

#endif
