/* One row of an input file, whatever its format, and its key. */
#ifndef COMMAND_INPUT_KEY_ROW_H
#define COMMAND_INPUT_KEY_ROW_H

#include "cli/buffer.h"
#include "system/system.h"

/* Its slices are good until the next row is read. */
typedef struct key_row {
    petal_slice key, value;
    petal_slice text;    /* The whole row, without its line end. */
    uint64_t expires_at; /* Or 0. */
    uint64_t line;       /* Where it starts, from 1. */
} key_row;

/* A key that is made of several columns or fields, with a separator between them. */
typedef struct joined_key {
    buffer bytes;
    /* A part before the last holds the separator, so other parts could give the same key: "a:b" and "c" join
     * as "a" and "b:c" do. */
    bool is_ambiguous;
} joined_key;

/* Adds part `index` of `count`. Part 0 starts a new key. A separator whose data is NULL means a colon. */
static inline void joined_key_add(joined_key *key, petal_slice separator, petal_slice part, size_t index,
                                  size_t count)
{
    separator = separator.data ? separator : slice_of(":", 1);
    if (index == 0) {
        key->bytes.size = 0;
        key->is_ambiguous = false;
    }
    buffer_append(&key->bytes, part);
    if (index + 1 == count)
        return;
    buffer_append(&key->bytes, separator);
    key->is_ambiguous |= separator.size > 0 && memmem(part.data, part.size, separator.data, separator.size);
}

#endif
