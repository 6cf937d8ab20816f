/* A row of a trace, split into the fields that some format has. Each format fills one in, and trace_file.c
 * makes an operation of it. A field's data is NULL if the row does not have it. */
#ifndef COMMAND_REPLAY_TRACE_ROW_H
#define COMMAND_REPLAY_TRACE_ROW_H

#include "cli/buffer.h"

typedef enum trace_field {
    FIELD_OP,
    FIELD_SIZE,  /* Of the value. */
    FIELD_VALUE, /* Only its length counts. */
    FIELD_KEY_SIZE,
    FIELD_REPEATS,
    FIELD_TTL,
    FIELD_UNCHOSEN_SIZE, /* "size" may be that of a request, so only --size makes it the value's. */
    TRACE_FIELDS
} trace_field;

typedef struct trace_row {
    petal_slice key; /* Its data is NULL for an empty row. */
    petal_slice fields[TRACE_FIELDS];
    bool in_other_family;
} trace_row;

#endif
