#include "os/clock.h"

#include <time.h>

uint64_t pt_clock_now(pt_clock *clock)
{
    const uint64_t now = clock->vfs->now(clock->vfs);
    uint64_t latest = atomic_load(&clock->latest);
    while (now > latest)
        if (atomic_compare_exchange_weak(&clock->latest, &latest, now))
            return now;
    return latest ? latest : 1;
}

uint64_t pt_stopwatch(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}
