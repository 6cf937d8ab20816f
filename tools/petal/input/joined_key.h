/* A key that is made of several columns or fields, with a separator between them. */
#ifndef COMMAND_INPUT_JOINED_KEY_H
#define COMMAND_INPUT_JOINED_KEY_H

#include "cli/buffer.h"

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
