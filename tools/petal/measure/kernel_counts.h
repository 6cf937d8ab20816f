/* The kernel's own count of what this process has read: a check that is independent of the store's counters.
 * Linux keeps it in /proc/self/io. */
#ifndef COMMAND_MEASURE_KERNEL_COUNTS_H
#define COMMAND_MEASURE_KERNEL_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct kernel_counts {
    uint64_t read_calls;
    uint64_t device_bytes; /* Those that the page cache did not serve. */
    bool known;
} kernel_counts;

kernel_counts kernel_counts_now(void);

/* What has been added since `start`, less the reads that asking took. */
kernel_counts kernel_counts_since(kernel_counts start);

#endif
