/* A span of keys: lower <= key < upper. */
#ifndef PT_ENTRY_BOUNDS_H
#define PT_ENTRY_BOUNDS_H

#include "base/buffer.h"

/* A zeroed one holds every key. */
typedef struct pt_bounds {
    petal_slice lower, upper;
    bool has_upper;
} pt_bounds;

static inline bool pt_bounds_end_after(const pt_bounds *bounds, petal_slice key)
{
    return !bounds->has_upper || pt_slice_compare(key, bounds->upper) < 0;
}

static inline bool pt_bounds_contain(const pt_bounds *bounds, petal_slice key)
{
    return pt_slice_compare(bounds->lower, key) <= 0 && pt_bounds_end_after(bounds, key);
}

/* The first key after this one, which is the same with a zero byte added. The buffer must have been set, and
 * then it has one byte to spare. */
static inline petal_slice pt_key_successor(pt_buffer *key)
{
    key->data[key->size] = 0;
    return pt_slice(key->data, key->size + 1);
}

/* Narrows `bounds` to what `other` holds too. */
void pt_bounds_intersect(pt_bounds *bounds, const pt_bounds *other);

/* Stretches `bounds` until it holds `other` too. */
void pt_bounds_widen(pt_bounds *bounds, const pt_bounds *other);

/* The keys that start with `prefix`. The result borrows the prefix, and keeps its upper
 * bound in `storage`. */
PT_MUST_USE petal_status pt_bounds_of_prefix(petal_slice prefix, pt_buffer *storage, pt_bounds *bounds,
                                             petal_error *error);

#endif
