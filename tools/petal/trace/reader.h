/* What the readers of the formats share. Each has a function that reads one row and passes its operations to
 * reader_emit. That gives PETAL_NOT_FOUND past the last row, and for a bad one PETAL_INVALID with only the
 * cause. */
#ifndef COMMAND_TRACE_READER_H
#define COMMAND_TRACE_READER_H

#include "cli/format.h"
#include "input/json_lines.h"
#include "trace/trace.h"

/* The fields of the formats that have a column for each. */
typedef enum trace_field {
    FIELD_OP,
    FIELD_SIZE,  /* Of the value. */
    FIELD_VALUE, /* Only its length counts. */
    FIELD_KEY_SIZE,
    FIELD_REPEATS,
    FIELD_HITS,
    FIELD_TIME,
    FIELD_TTL,
    FIELD_UNCHOSEN_SIZE, /* "size" may be that of a request, so only --size makes it the value's. */
    TRACE_FIELDS
} trace_field;

typedef struct given_op {
    petal_slice name;
    op_kind kind;
} given_op;

typedef struct trace_reader {
    const arguments *args;
    trace_summary *summary;
    op_sink *take;
    void *context;
    buffer given_ops; /* Those of --ops. */
    uint64_t first_time, elapsed;
    trace_op held; /* One that the next may precede or complete. Its repeats are 0 if there is none. */
    buffer held_key, placed_key, placed_end;
    buffer key, end; /* For a format to decode into. */

    /* Of the current file. */
    text_source source;
    trace_format format;
    petal_status (*read_row)(struct trace_reader *self, petal_error *error);
    bool is_json, has_key_column, hex;
    bool has_field_maps; /* RocksDB's records have them since its trace version 0.2. */
    csv_table csv;
    size_t columns[TRACE_FIELDS]; /* SIZE_MAX for a field that the table does not have. */
    json_lines json;
    trace_field member_fields[MAX_OTHER_FIELDS];
} trace_reader;

/* `op.time` is the trace's own, 0 repeats are 1, and `family` is 0 where there are none. */
petal_status reader_emit(trace_reader *self, trace_op op, uint64_t family, petal_error *error);

/* Names with one meaning, in lower case, each between two spaces. A table of them ends with NULL names. */
typedef struct op_names {
    const char *names;
    int meaning;
} op_names;

/* In any case. `*meaning` is the table's, or the op_kind that --ops gives the name. */
petal_status reader_find_op(const trace_reader *self, const op_names *table, petal_slice name, int *meaning,
                            petal_error *error);

/* `what` names the number in a message. */
petal_status read_number(const char *what, petal_slice text, uint64_t most, uint64_t *number,
                         petal_error *error);
/* Digits, perhaps with a fraction, times 1,000. False for anything else. */
bool read_thousandths(petal_slice text, uint64_t *number);

/* columns.c. The first sets the delimiter if it says yes. The second finds and skips the header of a new
 * source, which may tell the format, and sets read_row. */
bool looks_like_twitter(petal_slice line, csv_dialect *dialect);
petal_status columns_start(trace_reader *self, petal_error *error);

bool looks_like_rocksdb(petal_slice line);
petal_status rocksdb_read_line(trace_reader *self, petal_error *error);
petal_status rocksdb_read_record(trace_reader *self, petal_error *error);

bool looks_like_redis(petal_slice line);
petal_status redis_read_line(trace_reader *self, petal_error *error);

#endif
