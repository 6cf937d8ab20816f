#include "replica/system.h"

#include <sys/random.h>
#include <unistd.h>

uint64_t pt_now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / PT_NANOSECONDS_PER_MS;
}

void pt_sleep_ms(uint64_t milliseconds)
{
    struct timespec left = {(time_t)(milliseconds / 1000),
                            (long)(milliseconds % 1000) * PT_NANOSECONDS_PER_MS};
    while (nanosleep(&left, &left) != 0) {
    }
}

void pt_wakeup_init(pt_wakeup *wakeup)
{
    *wakeup = (pt_wakeup){PTHREAD_COND_INITIALIZER, CLOCK_REALTIME};
#ifndef __APPLE__
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0)
        return;
    if (pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
        pthread_cond_init(&wakeup->condition, &attributes) == 0)
        wakeup->clock = CLOCK_MONOTONIC;
    pthread_condattr_destroy(&attributes);
#endif
}

void pt_wakeup_wait_briefly(pt_wakeup *wakeup, pthread_mutex_t *mutex)
{
    struct timespec until = {0};
    clock_gettime(wakeup->clock, &until);
    until.tv_nsec += PT_NANOSECONDS_PER_SECOND / 10;
    until.tv_sec += until.tv_nsec / PT_NANOSECONDS_PER_SECOND;
    until.tv_nsec %= PT_NANOSECONDS_PER_SECOND;
    /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): callers loop. */
    pthread_cond_timedwait(&wakeup->condition, mutex, &until);
}

petal_status pt_random_id(uint64_t *id, petal_error *error)
{
    for (*id = 0; *id == 0;)
        if (getentropy(id, sizeof *id) != 0)
            return pt_fail_os(error, "getting random bytes");
    return PETAL_OK;
}
