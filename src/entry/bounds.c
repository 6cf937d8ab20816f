#include "entry/bounds.h"

void pt_bounds_intersect(pt_bounds *bounds, const pt_bounds *other)
{
    if (pt_slice_compare(other->lower, bounds->lower) > 0)
        bounds->lower = other->lower;
    if (other->has_upper && pt_bounds_end_after(bounds, other->upper)) {
        bounds->upper = other->upper;
        bounds->has_upper = true;
    }
}

void pt_bounds_widen(pt_bounds *bounds, const pt_bounds *other)
{
    if (pt_slice_compare(other->lower, bounds->lower) < 0)
        bounds->lower = other->lower;
    if (bounds->has_upper && pt_bounds_end_after(other, bounds->upper)) {
        bounds->upper = other->upper;
        bounds->has_upper = other->has_upper;
    }
}

petal_status pt_bounds_of_prefix(petal_slice prefix, pt_buffer *storage, pt_bounds *bounds,
                                 petal_error *error)
{
    /* The first key past "ab" and all that extends it is "ac"; past "a\xff" it is "b"; past
     * "\xff" is none. */
    *bounds = (pt_bounds){.lower = prefix};
    while (prefix.size && ((const uint8_t *)prefix.data)[prefix.size - 1] == 0xff)
        prefix.size--;
    if (prefix.size == 0)
        return PETAL_OK;
    TRY(pt_buffer_set(storage, prefix, error));
    storage->data[prefix.size - 1]++;
    bounds->upper = pt_buffer_slice(storage);
    bounds->has_upper = true;
    return PETAL_OK;
}
