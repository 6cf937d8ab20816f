/* Awkward keys for unit tests: from few different bytes, so that they share prefixes, differ only by a final
 * zero, and tie in their first 8 bytes. */
#ifndef TESTS_SUPPORT_KEYS_H
#define TESTS_SUPPORT_KEYS_H

#include "base/slice.h"

typedef struct awkward_key {
    uint8_t bytes[160];
    size_t size;
} awkward_key;

/* Most start with the same `common` bytes, of which there may be up to 140. */
awkward_key awkward_key_draw(uint64_t *random, size_t common);

/* Draws `count` keys that all have the common start, and sorts them. Some may be equal. */
void awkward_keys_draw_sorted(uint64_t *random, size_t common, awkward_key *keys, size_t count);

static inline petal_slice awkward_slice(const awkward_key *key)
{
    return pt_slice(key->bytes, key->size);
}

#endif
