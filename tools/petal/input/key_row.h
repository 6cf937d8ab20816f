/* One row of an input file, whatever its format. */
#ifndef COMMAND_INPUT_KEY_ROW_H
#define COMMAND_INPUT_KEY_ROW_H

#include "cli/buffer.h"

/* Its slices are good until the next row is read. */
typedef struct key_row {
    petal_slice key, value;
    petal_slice text;    /* The whole row, without its line end. */
    uint64_t expires_at; /* Or 0. */
    uint64_t line;       /* Where it starts, from 1. */
} key_row;

#endif
