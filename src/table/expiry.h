/* When will a table be worth rewriting because of what has expired in it? A histogram of its expiring bytes
 * answers that in fixed memory: four buckets for each doubling of the time still to live. Its
 * times are in Unix seconds. */
#ifndef PT_TABLE_EXPIRY_H
#define PT_TABLE_EXPIRY_H

#include <stdint.h>

#define PT_EXPIRY_BUCKETS 256

/* Zero it and set `now`. */
typedef struct pt_expiry_histogram {
    uint64_t now;
    struct {
        uint64_t bytes, latest;
    } buckets[PT_EXPIRY_BUCKETS];
} pt_expiry_histogram;

void pt_expiry_add(pt_expiry_histogram *histogram, uint64_t expires_at, uint64_t bytes);

/* A time by which at least `bytes` have expired, or 0 if they never will. */
uint64_t pt_expiry_time_of(const pt_expiry_histogram *histogram, uint64_t bytes);

#endif
