/* A device serves many reads at once far faster than one after another. So when a lookup in a batch has had
 * to wait for the device, the blocks that the next keys will need are all asked for together. The lookups
 * then go on as usual, and find them in the page cache or on their way there.
 *
 * Invariant: these are only hints. They change no answer, and each data block is still read, checked and
 * counted by the lookup that needs it. */
#ifndef PT_TREE_PREFETCH_H
#define PT_TREE_PREFETCH_H

#include "tree/lookup.h"

void pt_lookup_prefetch(const pt_lookup *lookup, const petal_slice *keys, size_t count);

#endif
