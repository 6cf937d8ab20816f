/* A list of range tombstones, as a table holds them. On disk each is
 *
 *   sequence (varint) | lower (length-prefixed) | upper (length-prefixed; empty for "no end") */
#ifndef PT_ENTRY_RANGE_TOMBSTONES_H
#define PT_ENTRY_RANGE_TOMBSTONES_H

#include "entry/range_index.h"

/* Zero it and add to it. It borrows the keys. Once it is sealed, any number of threads may ask its index. */
typedef struct pt_range_tombstones {
    pt_buffer array;
    pt_range_index index;
} pt_range_tombstones;

static inline size_t pt_range_tombstones_count(const pt_range_tombstones *ranges)
{
    return PT_ARRAY_COUNT(&ranges->array, pt_range_tombstone);
}

static inline const pt_range_tombstone *pt_range_tombstones_get(const pt_range_tombstones *ranges,
                                                                size_t index)
{
    return &PT_ARRAY(&ranges->array, const pt_range_tombstone)[index];
}

void pt_range_tombstones_add(pt_range_tombstones *ranges, const pt_range_tombstone *range);

/* Sorts them, oldest first, and builds the index. Nothing may be added afterwards. */
PT_MUST_USE petal_status pt_range_tombstones_seal(pt_range_tombstones *ranges, petal_error *error);
void pt_range_tombstones_deinit(pt_range_tombstones *ranges);

void pt_range_tombstones_encode(const pt_range_tombstones *ranges, pt_buffer *out);
/* Adds them to the list. */
PT_MUST_USE petal_status pt_range_tombstones_decode(petal_slice bytes, pt_range_tombstones *ranges,
                                                    petal_error *error);

#endif
