/* What a measurement found: the cost of the same keys with filters and without. measurement_run.h makes one.
 */
#ifndef COMMAND_MEASURE_MEASUREMENT_H
#define COMMAND_MEASURE_MEASUREMENT_H

#include "measure/filter_counts.h"
#include "measure/saving.h"

/* The kernel's own count of what this process has read: a check that is independent of the store's counters.
 * Linux keeps it in /proc/self/io. */
typedef struct kernel_counts {
    uint64_t read_calls;
    uint64_t device_bytes; /* Those that the page cache did not serve. */
    bool known;
} kernel_counts;

kernel_counts kernel_counts_now(void);
/* What has been added since `start`, less the reads that asking took. */
kernel_counts kernel_counts_since(kernel_counts start);

/* What one pass over some keys cost. */
typedef struct pass {
    uint64_t block_reads, index_reads, bytes_read, cache_hits;
    /* Of second filters and key hashes. They are among the index reads. */
    uint64_t filter_reads, filter_bytes;
    uint64_t second_filter_negatives, second_filter_memory, summary_memory;
    uint64_t memtable_hits;
    double seconds;
    kernel_counts kernel;
    uint64_t answers; /* A hash of them all. */
} pass;

typedef struct measurement {
    /* Set these and zero the rest. */
    const char *path;
    uint64_t cache_size; /* 0 for no data cache. */
    bool direct;

    petal_db *db; /* It caches no data blocks. */
    petal_snapshot *snapshot;
    petal_stats *stats;
    key_list absent, present;
    buffer order; /* For each key of a file, a byte: whether it is present. Empty for made-up keys. */
    uint64_t keys_offered; /* Those of the files, before sampling. */
    key_tally absent_tally, present_tally;
    pass overall_on, overall_off, absent_on, absent_off, present_on, present_off;
    tree_counts absent_counts, present_counts;
    uint64_t loading_reads, loading_bytes;
    uint64_t closed_reads; /* Those of handles that have been closed. */
} measurement;

static inline size_t measurement_lookups(const measurement *measured)
{
    return measured->absent.count + measured->present.count;
}

static inline bool measurement_is_present(const measurement *measured, size_t lookup)
{
    return lookup < measured->order.size && measured->order.data[lookup];
}

/* What the filters did with all the lookups. A present key, too, meets the filters of the runs above its own.
 */
filter_counts measurement_overall_counts(const measurement *measured);

uint64_t table_bytes_read(const petal_read_counts *reads);

/* After how many absent keys the saved reads and bytes have both paid for loading; 0 for never. */
uint64_t measurement_break_even(const measurement *measured);

#endif
