/* The clock, and what the kernel says about this process. No engine is asked about itself. */
#ifndef BENCH_STORE_GAUGES_H
#define BENCH_STORE_GAUGES_H

#include <stdint.h>

uint64_t now_ns(void);
void sleep_seconds(double seconds);

/* So far, by all threads. */
uint64_t kernel_thread_read_calls(void); /* Of the calling thread alone. */
uint64_t kernel_bytes_read(void);        /* By read calls, from the page cache or the device. */
uint64_t kernel_bytes_written(void);
uint64_t kernel_device_bytes(void); /* Fetched from the device, for read calls and for page faults. */

void wait_until_other_threads_sleep(void);

/* The peak of resident memory, less mapped files: those are page cache, which an engine that calls read()
 * is not charged for either. The kernel keeps no such peak, so a thread samples it, with read calls. */
void memory_watch_start(void);
uint64_t memory_watch_stop(void);

/* Latencies, in buckets less than 2% wide. */
#define HISTOGRAM_STEPS 64

typedef struct histogram {
    uint64_t counts[60 * HISTOGRAM_STEPS];
    uint64_t count, total_ns, worst_ns;
} histogram;

void histogram_add(histogram *self, uint64_t ns);
double histogram_percentile(const histogram *self, double percent);

#endif
