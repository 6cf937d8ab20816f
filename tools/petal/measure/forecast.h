/* What filters will cost and waste once the store has been compacted with them.
 *
 * New filters come with a compaction, which leaves one run, with other tables and other seeds. So advice
 * cannot rest on today's runs, nor on which keys happen to pass today's filters.
 *
 * Invariant: a forecast depends only on the live keys, the lookups and the settings other than the filter's.
 * Following advice changes none of those, so it does not change the advice. */
#ifndef COMMAND_MEASURE_FORECAST_H
#define COMMAND_MEASURE_FORECAST_H

#include "measure/measurement.h"

typedef struct compacted_store {
    uint64_t keys;
    uint64_t filter_keys; /* The keys, and their prefixes if those are filtered. */
    double table_loads;   /* Its bytes over those of the smallest table that a compaction would cut. */
    /* The absent lookups that lie within the keys' range, and so will meet a filter; their distinct keys; and
     * how often each of those that repeat is looked up. */
    uint64_t asked, asked_keys;
    uint64_t *repeats;
    size_t repeats_count;
    double asked_share; /* Of all absent lookups. If none is asked it is 1, to size filters for those that may
                           come. */
} compacted_store;

/* It scans the store once. */
petal_status compacted_store_survey(const measurement *measured, const petal_options *settings,
                                    compacted_store *store, petal_error *error);
void compacted_store_deinit(compacted_store *store);

typedef struct forecast {
    uint64_t bytes; /* At most. */
    double rate;
    double waste; /* Block reads for each absent lookup. */
} forecast;

/* For the store as it would be with `keys` keys like today's. */
forecast forecast_filters(const compacted_store *store, petal_filter_kind kind, double bits, uint64_t keys);

/* The false positives of the measured lookups, and the range in which 95% of compactions leave them. */
estimate forecast_wasted_reads(const compacted_store *store, forecast expected);

#endif
