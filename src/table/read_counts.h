/* Exact counts of what reads did with a table, at almost no cost to them.
 *
 * A lookup holds one of the store's reader slots, and has that slot's cache line here to itself. So it counts
 * with plain additions, and threads never fight over a line. Rare events, and iterators, share one set. */
#ifndef PT_TABLE_READ_COUNTS_H
#define PT_TABLE_READ_COUNTS_H

#include "base/counter.h"

#include <petal/inspect.h>

#define PT_LOOKUP_SLOTS 64             /* For which lookups compete. */
#define PT_LEADER_SLOT PT_LOOKUP_SLOTS /* For the leader of the commit queue, to evaluate conditions. */
#define PT_READER_SLOTS (PT_LOOKUP_SLOTS + 1)
#define PT_NO_SLOT PT_READER_SLOTS

/* As in petal_read_counts. Each count of reads is followed by that of their bytes. */
typedef enum pt_count {
    PT_RANGE_SKIPS,
    PT_FILTER_NEGATIVES,
    PT_FALSE_POSITIVES,
    PT_TRUE_POSITIVES,
    PT_SUMMARY_NEGATIVES, /* This and the second filter's are added to the filter negatives by the sum. */
    PT_CACHE_HITS,
    PT_BLOCK_READS,
    PT_BLOCK_BYTES,
    PT_SLOT_COUNTS, /* The rest are rare. */
    PT_PREFIX_SKIPS = PT_SLOT_COUNTS,
    PT_UNFILTERED,
    PT_SECOND_FILTER_NEGATIVES,
    PT_INDEX_READS,
    PT_INDEX_BYTES,
    PT_FILTER_READS,
    PT_FILTER_BYTES,
    PT_COMPACTION_READS,
    PT_COMPACTION_BYTES,
    PT_VALUE_READS,
    PT_VALUE_BYTES,
    PT_ALL_COUNTS
} pt_count;

typedef struct pt_counts {
    _Alignas(64) pt_counter by_slot[PT_READER_SLOTS][PT_SLOT_COUNTS];
    pt_counter shared[PT_ALL_COUNTS];
} pt_counts;

/* The first PT_SLOT_COUNTS, as that slot adds to them. */
static inline const pt_counter *pt_counts_of(const pt_counts *counts, unsigned slot)
{
    return slot == PT_NO_SLOT ? counts->shared : counts->by_slot[slot];
}

static inline void pt_counts_add(pt_counts *counts, unsigned slot, pt_count what, uint64_t amount)
{
    if (slot != PT_NO_SLOT && what < PT_SLOT_COUNTS)
        pt_counter_bump(&counts->by_slot[slot][what], amount);
    else
        pt_counter_add(&counts->shared[what], amount);
}

/* Adds them all to `total`. */
void pt_counts_sum(const pt_counts *counts, petal_read_counts *total);

#endif
