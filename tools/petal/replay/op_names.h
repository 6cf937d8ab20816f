/* What each format calls its operations, and the names that --ops adds. Names match in any case. */
#ifndef COMMAND_REPLAY_OP_NAMES_H
#define COMMAND_REPLAY_OP_NAMES_H

#include "replay/trace_op.h"

typedef struct op_name {
    petal_slice name;
    op_kind kind;
} op_name;

typedef struct op_names {
    op_name *given; /* They borrow the flag's text, and come before the format's own. */
    size_t given_count;
} op_names;

/* `list` is as in "28=get,2a=put", or NULL. Call op_names_deinit also after a failure. */
petal_status op_names_init(op_names *names, const char *list, petal_error *error);
void op_names_deinit(op_names *names);

/* PETAL_INVALID gives only the cause. */
petal_status op_names_find(const op_names *names, trace_format format, petal_slice name, op_kind *kind,
                           petal_error *error);

#endif
