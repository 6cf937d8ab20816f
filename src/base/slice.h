/* Slices borrow bytes. They are ordered as by memcmp, a prefix before what extends it. */
#ifndef PT_BASE_SLICE_H
#define PT_BASE_SLICE_H

#include "base/bytes.h"

static inline petal_slice pt_slice(const void *data, size_t size)
{
    return (petal_slice){data, size};
}

/* Eight bytes as a number that sorts as they do. */
static inline uint64_t pt_load_sortable(const uint8_t *bytes)
{
    return pt_swap_64(pt_load_u64(bytes));
}

/* Keys are short, so comparing words in line beats calling memcmp. */
static inline int pt_slice_compare(petal_slice a, petal_slice b)
{
    const uint8_t *x = a.data;
    const uint8_t *y = b.data;
    const size_t size = PT_MIN(a.size, b.size);
    size_t i = 0;
    for (; i + 8 <= size; i += 8)
        if (pt_load_u64(x + i) != pt_load_u64(y + i))
            return pt_load_sortable(x + i) < pt_load_sortable(y + i) ? -1 : 1;
    for (; i < size; i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return (a.size > b.size) - (a.size < b.size);
}

static inline bool pt_slice_equal(petal_slice a, petal_slice b)
{
    return a.size == b.size && pt_slice_compare(a, b) == 0;
}

static inline bool pt_slice_starts_with(petal_slice bytes, petal_slice prefix)
{
    return bytes.size >= prefix.size && pt_slice_equal(pt_slice(bytes.data, prefix.size), prefix);
}

/* How many bytes at the start are the same. */
static inline size_t pt_slice_shared(petal_slice a, petal_slice b)
{
    const uint8_t *x = a.data;
    const uint8_t *y = b.data;
    const size_t size = PT_MIN(a.size, b.size);
    size_t i = 0;
    for (; i + 8 <= size; i += 8) {
        const uint64_t difference = pt_load_u64(x + i) ^ pt_load_u64(y + i);
        if (difference)
            return i + pt_trailing_zeros(difference) / 8;
    }
    while (i < size && x[i] == y[i])
        i++;
    return i;
}

/* A key's head: the eight bytes after `skip`, padded with zeros, as a number. Among keys that share their
 * first `skip` bytes, a smaller head means a smaller key; equal heads decide nothing. */
static inline uint64_t pt_slice_head(petal_slice key, size_t skip)
{
    const uint8_t *bytes = key.data;
    if (key.size >= skip + 8)
        return pt_load_sortable(bytes + skip);
    if (key.size <= skip)
        return 0;
    if (key.size >= 8)
        return pt_load_sortable(bytes + key.size - 8) << (8 * (skip + 8 - key.size));
    uint64_t head = 0;
    for (size_t i = skip; i < key.size; i++)
        head |= (uint64_t)bytes[i] << (56 - 8 * (i - skip));
    return head;
}

#endif
