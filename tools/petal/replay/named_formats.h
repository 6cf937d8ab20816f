/* The formats whose fields go by name: the columns of CSV and TSV, which is also how Meta writes its traces,
 * and the fields of JSON Lines. */
#ifndef COMMAND_REPLAY_NAMED_FORMATS_H
#define COMMAND_REPLAY_NAMED_FORMATS_H

#include "cli/arguments.h"
#include "input/csv_table.h"
#include "input/json_lines.h"
#include "replay/trace_op.h"
#include "replay/trace_row.h"

extern const flag op_flag, size_flag;

/* ---- CSV and TSV ---- */

typedef struct trace_table {
    csv_table csv;
    size_t columns[TRACE_FIELDS]; /* SIZE_MAX for a field that it does not have. */
} trace_table;

/* Finds the header of a new source. If `format` is TRACE_GENERIC and `may_be_meta`, the header decides
 * between the two. Call trace_table_deinit also after a failure. */
petal_status trace_table_init(trace_table *table, text_source *source, const arguments *args,
                              bool may_be_meta, trace_format *format, petal_error *error);
void trace_table_deinit(trace_table *table);

/* Fills a zeroed row from the source's next one. PETAL_INVALID gives only the cause. */
petal_status trace_table_read(trace_table *table, text_source *source, trace_row *row, petal_error *error);

/* ---- JSON Lines ---- */

#define KEY_PLACE TRACE_FIELDS

typedef struct wanted_member {
    petal_slice name;
    size_t place; /* A trace_field, or KEY_PLACE. */
} wanted_member;

typedef struct trace_objects {
    json_lines keys;
    json_field op, size; /* As --op and --size name them, which may be nested. */
    wanted_member wanted[16];
    size_t wanted_count;
    buffer unquoted[KEY_PLACE + 1], name;
    trace_row *row; /* The one being filled. */
} trace_objects;

void trace_objects_init(trace_objects *objects, const arguments *args);
void trace_objects_deinit(trace_objects *objects);

/* Fills a zeroed row from a line that is not blank. PETAL_INVALID gives only the cause. */
petal_status trace_objects_split(trace_objects *objects, petal_slice line, trace_row *row,
                                 petal_error *error);

#endif
