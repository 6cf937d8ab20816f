/* The experiment behind `measure`, `report` and `demo`: the same keys through petal_get, with filters and
 * without.
 *
 *   1. Load every filter and index. That is the loading cost, and afterwards a lookup reads only data blocks.
 *   2. Make absent keys; or look a file's keys up once, to tell the absent from the present.
 *   3. Look up both groups of keys with filters and without, and check that the answers agree.
 *
 * Invariant: no pass finds a data block that another has left in the store's cache. */
#ifndef COMMAND_MEASURE_MEASUREMENT_H
#define COMMAND_MEASURE_MEASUREMENT_H

#include "measure/kernel_counts.h"
#include "measure/key_list.h"

#include <petal/inspect.h>

extern const flag keys_flag, absent_flag, direct_flag, cache_flag;

/* What one pass over some keys cost. */
typedef struct pass {
    uint64_t block_reads, index_reads, bytes_read, cache_hits;
    uint64_t memtable_hits;
    double seconds;
    kernel_counts kernel;
    uint64_t answers; /* A hash of them all. */
} pass;

/* What one table's filter did with the absent keys; or the filters of a run, or of all runs. */
typedef struct filter_counts {
    uint64_t range_skips, filter_negatives, false_positives;
    uint64_t
        true_positives;  /* The table had the key, but deleted or expired: a read that no filter can save. */
    uint64_t unfiltered; /* The table has no filter. */
    double predicted_false_positives;
} filter_counts;

typedef struct measurement {
    /* Set these and zero the rest. */
    const char *path;
    uint64_t cache_size; /* 0 for no data cache. */
    bool direct;

    petal_db *db;
    petal_snapshot *snapshot;
    petal_stats *stats;
    key_list absent, present;
    size_t distinct_absent;
    pass absent_on, absent_off, present_on, present_off;
    filter_counts *tables, *runs, all_runs;
    uint64_t loading_reads, loading_bytes;
    uint64_t closed_reads; /* Those of handles that have been closed. */
} measurement;

/* Each does the whole experiment and leaves the store open: on absent keys, or as the flags above say. */
petal_status measurement_run_on_absent(measurement *measured, size_t count, petal_error *error);
petal_status measurement_run(measurement *measured, const arguments *args, petal_error *error);

/* Frees a measurement and closes its store. `status` is the outcome of the work so far. */
petal_status measurement_finish(measurement *measured, petal_status status, petal_error *error);

/* Every read of a table since the measurement began, whatever it was for. */
petal_status measurement_count_reads(const measurement *measured, uint64_t *reads, petal_error *error);

/* The share of the absent keys' block reads that filters saved. */
double measurement_saved(const measurement *measured);

/* After how many absent keys the saved reads and bytes have both paid for loading; 0 for never. */
uint64_t measurement_break_even(const measurement *measured);

/* A rate of false positives and its 95% interval. */
typedef struct rate_estimate {
    double rate, low, high;
} rate_estimate;

rate_estimate measurement_estimate(const measurement *measured, uint64_t false_positives, uint64_t negatives);

static inline double filter_counts_predicted_rate(const filter_counts *counts)
{
    const uint64_t chances = counts->false_positives + counts->filter_negatives;
    return chances ? counts->predicted_false_positives / (double)chances : 0;
}

#endif
