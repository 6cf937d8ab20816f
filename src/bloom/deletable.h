/* The deletable filter (Rothenberg, Macapuna, Verdi and Magalhaes, 2010) cuts a classic filter into regions,
 * and marks each one in which an item met a bit that was already set. Clearing a single bit of an item's is
 * enough to remove it.
 *
 * Invariant: in an unmarked region, each set bit belongs to exactly one item. */
#ifndef PT_BLOOM_DELETABLE_H
#define PT_BLOOM_DELETABLE_H

#include "bloom/stage.h"

/* Adding returns "was new", and removing "changed something". */
bool pt_deletable_add(petal_bloom *filter, uint64_t hash);
bool pt_deletable_remove(petal_bloom *filter, uint64_t hash);
void pt_deletable_merge(petal_bloom *filter, const petal_bloom *other);

#endif
