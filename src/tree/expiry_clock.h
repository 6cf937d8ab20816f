/* An open store's clock, which decides what has expired. Every reading of the time goes through it.
 *
 * Invariant: an entry is evaluated by the latest time that the handle has read since that entry was written.
 * So a key that one reader saw expired, or that a compaction dropped, is expired for every later reader, even
 * if the system's clock steps back. And a clock that was ahead for a while does no harm to later writes.
 *
 * On a replica this is the clock of reads alone, and it never shows less than the log time.
 *
 * Memory is bounded: once the clock has stepped back PT_TIME_STEPS times without catching up, the two closest
 * of the old readings become one, with the later time. */
#ifndef PT_TREE_EXPIRY_CLOCK_H
#define PT_TREE_EXPIRY_CLOCK_H

#include "entry/timeline.h"
#include "os/thread.h"
#include "os/vfs.h"

#include <stdatomic.h>

typedef struct pt_clock {
    const pt_vfs *vfs;
    /* The latest time of all, and the last one read. Stored under the mutex, which is all
     * that orders them. */
    _Atomic uint64_t latest, last;
    _Atomic uint64_t log_time; /* Relaxed: the store's sequence orders it. */
    _Atomic uint64_t set_time; /* By petal_set_time, or 0. Relaxed: it stands for itself alone. */

    pt_mutex mutex; /* Guards the rest. No other lock is taken under it. */
    size_t count;
    pt_time_step readings[PT_TIME_STEPS + 1]; /* A staircase, as in a timeline, with room to add one. */
} pt_clock;

void pt_clock_init(pt_clock *clock, const pt_vfs *vfs);
void pt_clock_deinit(pt_clock *clock);

/* The time of day, from which a time to live counts. */
static inline uint64_t pt_clock_now(const pt_clock *clock)
{
    const uint64_t set_time = atomic_load_explicit(&clock->set_time, memory_order_relaxed);
    return set_time ? set_time : clock->vfs->now(clock->vfs);
}

/* Call it before releasing the sequence at which a replica has this log time. */
static inline void pt_clock_set_log_time(pt_clock *clock, uint64_t seconds)
{
    atomic_store_explicit(&clock->log_time, pt_time_from_seconds(seconds), memory_order_relaxed);
}

/* Reads the time, for a snapshot, an iterator or a job. `sequence` is the store's, as the caller has already
 * read it, and the result is good for entries up to there. */
pt_timeline pt_clock_read(pt_clock *clock, uint64_t sequence);

/* A point lookup's use of the clock. It reads the time only if it finds an entry that can expire, and
 * normally takes the mutex only if that entry has. Set one of the two pointers, and zero the rest. */
typedef struct pt_lazy_time {
    const pt_timeline *fixed; /* A snapshot's. If it is set, `clock` is not used. */
    pt_clock *clock;
    uint64_t now, latest;
} pt_lazy_time;

/* Whether an entry of kind PT_PUT_EXPIRING has expired for a reader at sequence `visible`. */
bool pt_lazy_time_expired(pt_lazy_time *time, const pt_entry *entry, uint64_t visible);

#endif
