/* Reference counts. Taking one needs no ordering, since the taker already holds another. Dropping one
 * releases that holder's work, and the last holder acquires it all before it frees. */
#ifndef PT_BASE_REFS_H
#define PT_BASE_REFS_H

#include "base/assert.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic uint32_t pt_refs;

static inline void pt_refs_take(pt_refs *refs)
{
    const uint32_t before = atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
    PT_ASSERT(before > 0);
}

/* True for the last holder. */
static inline bool pt_refs_drop(pt_refs *refs)
{
    const uint32_t before = atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel);
    PT_ASSERT(before > 0);
    return before == 1;
}

/* Whether the caller holds the only one, and so may change the thing. */
static inline bool pt_refs_is_sole(pt_refs *refs)
{
    return atomic_load_explicit(refs, memory_order_acquire) == 1;
}

#endif
