#include "tree/expiry_clock.h"

void pt_clock_init(pt_clock *clock, const pt_vfs *vfs)
{
    *clock = (pt_clock){.vfs = vfs, .mutex = PT_MUTEX_INIT(PT_RANK_LEAF)};
}

void pt_clock_deinit(pt_clock *clock)
{
    pt_mutex_deinit(&clock->mutex);
}

/* The one place that says what time it is. The result is at least 1. */
static uint64_t current_time(const pt_clock *clock)
{
    const uint64_t now = pt_clock_now(clock);
    const uint64_t log_time = atomic_load_explicit(&clock->log_time, memory_order_relaxed);
    return PT_MAX(now, PT_MAX(log_time, 1));
}

/* The merged reading has the later time, since the earlier one could bring an expired key back. The newest
 * reading is left alone, so new writes are never evaluated by an old time. */
static void merge_closest_readings(pt_clock *clock)
{
    pt_mutex_assert_held(&clock->mutex);
    pt_time_step *readings = clock->readings;
    size_t closest = 0;
    for (size_t i = 1; i + 2 < clock->count; i++)
        if (readings[i].time - readings[i + 1].time < readings[closest].time - readings[closest + 1].time)
            closest = i;
    readings[closest + 1].time = readings[closest].time;
    clock->count--;
    memmove(readings + closest, readings + closest + 1, (clock->count - closest) * sizeof *readings);
}

/* Threads may bring their readings out of order, so a new one can belong anywhere in the staircase. */
static void add_reading(pt_clock *clock, pt_time_step reading)
{
    pt_mutex_assert_held(&clock->mutex);
    pt_time_step *readings = clock->readings;
    size_t first = 0;
    for (; first < clock->count && readings[first].time >= reading.time; first++)
        if (readings[first].sequence >= reading.sequence)
            return; /* It says nothing new. */
    if (first > 0 && readings[first - 1].time == reading.time)
        first--;
    size_t end = first; /* It replaces those from `first` to before `end`. */
    while (end < clock->count && readings[end].sequence <= reading.sequence)
        end++;
    memmove(readings + first + 1, readings + end, (clock->count - end) * sizeof *readings);
    readings[first] = reading;
    clock->count = clock->count + 1 - (end - first);
    if (clock->count > PT_TIME_STEPS)
        merge_closest_readings(clock);
}

static pt_timeline record(pt_clock *clock, uint64_t sequence, uint64_t now)
{
    pt_timeline timeline = {.now = now};
    pt_mutex_lock(&clock->mutex);
    add_reading(clock, (pt_time_step){sequence, now});
    for (size_t i = 1; PT_ASSERTING && i < clock->count; i++)
        PT_ASSERT(clock->readings[i - 1].sequence < clock->readings[i].sequence &&
                  clock->readings[i - 1].time > clock->readings[i].time);
    PT_ASSERT(clock->readings[0].time >= PT_MAX(clock->latest, now)); /* What has expired stays expired. */
    atomic_store(&clock->latest, clock->readings[0].time);
    atomic_store(&clock->last, now);
    for (size_t i = 0; i < clock->count && clock->readings[i].time > now; i++)
        timeline.steps[timeline.step_count++] = clock->readings[i];
    pt_mutex_unlock(&clock->mutex);
    return timeline;
}

pt_timeline pt_clock_read(pt_clock *clock, uint64_t sequence)
{
    return record(clock, sequence, current_time(clock));
}

bool pt_lazy_time_expired(pt_lazy_time *time, const pt_entry *entry, uint64_t visible)
{
    if (time->fixed)
        return pt_entry_expired(entry, time->fixed);
    if (time->now == 0) {
        time->now = current_time(time->clock);
        if (time->now != atomic_load(&time->clock->last))
            (void)record(time->clock, visible, time->now);
        time->latest = atomic_load(&time->clock->latest);
    }
    if (entry->expires_at > time->latest)
        return false;
    const pt_timeline timeline = record(time->clock, visible, time->now);
    return pt_entry_expired(entry, &timeline);
}
