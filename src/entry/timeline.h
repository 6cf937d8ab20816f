/* The time by which one reader evaluates expiry. It is `now` for most entries. But if the system's clock has
 * stepped back, entries written before that keep the later time that the store had already read, so that what
 * has expired stays expired. Those times form a staircase that descends to `now`:
 *
 *   time  900 |------+
 *         500 |      +--------+
 *   now   100 |               +----------
 *             +------+--------+---------- sequence
 *                   17       42
 *
 * Invariant: from each step to the next, the sequence rises and the time falls. All are later than `now`. */
#ifndef PT_ENTRY_TIMELINE_H
#define PT_ENTRY_TIMELINE_H

#include "entry/entry.h"

#define PT_TIME_STEPS 16

/* The clock showed `time` when the writes up to `sequence` had been made. */
typedef struct pt_time_step {
    uint64_t sequence, time;
} pt_time_step;

/* With only `now` set, it evaluates every entry alike. */
typedef struct pt_timeline {
    uint64_t now; /* As in entry/expiry_time.h. */
    size_t step_count;
    pt_time_step steps[PT_TIME_STEPS];
} pt_timeline;

/* The time for the entry with this sequence. No older entry has an earlier time. */
static inline uint64_t pt_timeline_at(const pt_timeline *timeline, uint64_t sequence)
{
    for (size_t i = 0; i < timeline->step_count; i++)
        if (sequence <= timeline->steps[i].sequence)
            return timeline->steps[i].time;
    return timeline->now;
}

static inline bool pt_entry_expired(const pt_entry *entry, const pt_timeline *timeline)
{
    return entry->kind == PT_PUT_EXPIRING && entry->expires_at <= pt_timeline_at(timeline, entry->sequence);
}

#endif
