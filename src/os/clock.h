/* A store's time, for expiry, and a stopwatch.
 *
 * Invariant: a pt_clock never goes back, even if the system's does. A key that one reader saw expired, or
 * that a compaction dropped, is therefore expired for every later reader. */
#ifndef PT_OS_CLOCK_H
#define PT_OS_CLOCK_H

#include "os/vfs.h"

#include <stdatomic.h>

typedef struct pt_clock {
    const pt_vfs *vfs;
    _Atomic uint64_t latest;
} pt_clock;

/* Unix time in seconds, and at least 1. */
uint64_t pt_clock_now(pt_clock *clock);

/* Nanoseconds since some fixed moment. */
uint64_t pt_stopwatch(void);

#endif
