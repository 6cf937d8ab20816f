/* The deletable filter (Rothenberg, Macapuna, Verdi and Magalhaes, 2010) cuts a classic filter into regions,
 * and flags each one in which an item met a bit that was already set. Clearing a single bit of an item's is
 * enough to remove it.
 *
 * Invariant: in a region that is not flagged, each set bit belongs to exactly one item. */
#ifndef PT_BLOOM_DELETABLE_H
#define PT_BLOOM_DELETABLE_H

#include "bloom/stage.h"

/* Adding returns "was new", and removing "changed something". */
bool pt_deletable_add(petal_bloom *filter, uint64_t hash);
bool pt_deletable_remove(petal_bloom *filter, uint64_t hash);
void pt_deletable_merge(petal_bloom *filter, const petal_bloom *other);

#endif
