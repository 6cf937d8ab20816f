#include "table/read_counts.h"

void pt_counts_sum(const pt_counts *counts, petal_read_counts *total)
{
    uint64_t *const sums[PT_ALL_COUNTS] = {
        [PT_RANGE_SKIPS] = &total->range_skips,
        [PT_FILTER_NEGATIVES] = &total->filter_negatives,
        [PT_FALSE_POSITIVES] = &total->false_positives,
        [PT_TRUE_POSITIVES] = &total->true_positives,
        [PT_UNFILTERED] = &total->unfiltered,
        [PT_CACHE_HITS] = &total->cache_hits,
        [PT_BLOCK_READS] = &total->block_reads,
        [PT_BLOCK_BYTES] = &total->block_bytes,
        [PT_PREFIX_SKIPS] = &total->prefix_skips,
        [PT_INDEX_READS] = &total->index_reads,
        [PT_INDEX_BYTES] = &total->index_bytes,
        [PT_FILTER_READS] = &total->filter_reads,
        [PT_FILTER_BYTES] = &total->filter_bytes,
        [PT_COMPACTION_READS] = &total->merge_reads,
        [PT_COMPACTION_BYTES] = &total->merge_bytes,
        [PT_VALUE_READS] = &total->value_reads,
        [PT_VALUE_BYTES] = &total->value_bytes,
        [PT_SUMMARY_NEGATIVES] = &total->summary_negatives,
        [PT_SECOND_FILTER_NEGATIVES] = &total->second_filter_negatives,
    };
    const uint64_t before = total->summary_negatives + total->second_filter_negatives;
    for (unsigned what = 0; what < PT_ALL_COUNTS; what++)
        *sums[what] += pt_counter_get(&counts->shared[what]);
    for (unsigned slot = 0; slot < PT_READER_SLOTS; slot++)
        for (unsigned what = 0; what < PT_SLOT_COUNTS; what++)
            *sums[what] += pt_counter_get(&counts->by_slot[slot][what]);
    total->filter_negatives += total->summary_negatives + total->second_filter_negatives - before;
}
