#include "compaction/picker.h"

/* Adds what one range delete hides, in the tables that have not yet been measured against it. */
static petal_status measure_range(const pt_version *version, const pt_range_tombstone *range,
                                  petal_error *error)
{
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_within(&version->runs[r], &range->bounds);
        for (size_t i = span.begin; i < span.end; i++) {
            pt_table *table = version->runs[r].tables[i];
            if (range->sequence <= table->coverage.sequence ||
                range->sequence <=
                    PT_MAX(table->properties.smallest_sequence, table->properties.ranges_applied))
                continue;
            uint64_t bytes = 0;
            TRY(pt_table_estimate_size(table, &range->bounds, &bytes, error));
            table->coverage.ranges++;
            table->coverage.covered_bytes += bytes;
        }
    }
    return PETAL_OK;
}

/* Ranges that overlap, or that a failure makes us measure again, count twice. That only brings a rewrite
 * forward. */
petal_status pt_measure_range_coverage(const pt_version *version, const pt_horizon *horizon,
                                       petal_error *error)
{
    const uint64_t through = PT_MIN(pt_horizon_oldest(horizon), version->sequence);
    for (size_t i = 0; i < version->ranges.count; i++)
        for (const pt_range_tombstone *range = pt_range_index_newest(version->ranges.items[i]); range;
             range = range->older)
            if (range->sequence <= through)
                TRY(measure_range(version, range, error));
    for (size_t i = 0; i < version->table_count; i++)
        version->tables[i]->coverage.sequence = PT_MAX(version->tables[i]->coverage.sequence, through);
    return PETAL_OK;
}
