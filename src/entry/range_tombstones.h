/* Range deletes. One hides every entry within its bounds that has a smaller sequence, wherever that entry
 * lies. So they need no place among the keys: a reader that has found an entry asks the whole set.
 *
 * The set is an array sorted by lower bound, read as a balanced tree: the middle of each stretch is its root,
 * and knows how far and how new that stretch reaches. */
#ifndef PT_ENTRY_RANGE_TOMBSTONES_H
#define PT_ENTRY_RANGE_TOMBSTONES_H

#include "entry/bounds.h"
#include "entry/entry.h"

typedef struct pt_range_tombstone {
    pt_bounds bounds;
    uint64_t sequence;
    const pt_bounds *furthest; /* Of its stretch, the bounds that end last. */
    uint64_t newest;           /* Of its stretch, the largest sequence. */
} pt_range_tombstone;

/* Zero it, add ranges, seal it, and then any number of threads may ask it. It borrows the keys. */
typedef struct pt_range_tombstones {
    pt_buffer array;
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

/* From an entry of kind PT_DELETE_RANGE. */
static inline pt_range_tombstone pt_range_tombstone_of(const pt_entry *entry)
{
    return (pt_range_tombstone){.bounds = {entry->key, entry->value, entry->value.size > 0},
                                .sequence = entry->sequence};
}

void pt_range_tombstones_add(pt_range_tombstones *ranges, const pt_range_tombstone *range);
void pt_range_tombstones_add_all(pt_range_tombstones *ranges, const pt_range_tombstones *others);
PT_MUST_USE petal_status pt_range_tombstones_seal(pt_range_tombstones *ranges, petal_error *error);
void pt_range_tombstones_deinit(pt_range_tombstones *ranges);

/* A range that hides `entry` from a reader at sequence `visible`, or NULL. */
const pt_range_tombstone *pt_range_tombstones_find(const pt_range_tombstones *ranges, const pt_entry *entry,
                                                   uint64_t visible);

/* For each range:  sequence (varint) | lower (length-prefixed) | upper (length-prefixed; empty for "no end")
 */
void pt_range_tombstones_encode(const pt_range_tombstones *ranges, pt_buffer *out);
/* Adds them to the set, unsealed. */
PT_MUST_USE petal_status pt_range_tombstones_decode(petal_slice bytes, pt_range_tombstones *ranges,
                                                    petal_error *error);

#endif
