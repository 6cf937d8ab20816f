/* Looking up many keys in one view. Their waits overlap: those for memory, since each key's filter pass
 * begins well before it ends, and those for the device, as tree/prefetch.h describes. */
#ifndef PT_TREE_LOOKUP_MANY_H
#define PT_TREE_LOOKUP_MANY_H

#include "tree/lookup.h"

/* Set the first group, and zero the rest. */
typedef struct pt_queries {
    size_t count;
    const petal_slice *keys;
    petal_buffer *values;  /* May be NULL. That of an absent key is emptied. */
    petal_status *results; /* PETAL_OK or PETAL_NOT_FOUND. */

    size_t answered, found;
    uint64_t first_expiry; /* Of the keys that were found, or 0. */
} pt_queries;

/* A failure leaves the keys from `answered` on without a result. */
PT_MUST_USE petal_status pt_lookup_many(pt_lookup *lookup, pt_queries *queries, petal_error *error);

#endif
