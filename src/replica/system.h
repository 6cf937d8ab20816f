/* Time, waiting and random numbers. No outcome of a write depends on this machine's clock: it only says how
 * long to wait. */
#ifndef PT_REPLICA_SYSTEM_H
#define PT_REPLICA_SYSTEM_H

#include "replica/fail.h"

#include <pthread.h>
#include <time.h>

#define PT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PT_MAX(a, b) ((a) > (b) ? (a) : (b))

#define PT_NANOSECONDS_PER_MS 1000000
#define PT_NANOSECONDS_PER_SECOND 1000000000

/* On a clock that is never set. */
uint64_t pt_now_ms(void);
void pt_sleep_ms(uint64_t milliseconds);

/* It cannot tell which thread holds it. */
#define PT_ASSERT_LOCKED(mutex) PT_ASSERT(pthread_mutex_trylock(mutex) != 0)

typedef struct pt_wakeup {
    pthread_cond_t condition;
    clockid_t clock; /* The monotonic one, on systems that offer it here. */
} pt_wakeup;

void pt_wakeup_init(pt_wakeup *wakeup);

/* Waits for a signal, or for a tenth of a second. */
void pt_wakeup_wait_briefly(pt_wakeup *wakeup, pthread_mutex_t *mutex);

/* Never 0. */
PT_MUST_USE petal_status pt_random_id(uint64_t *id, petal_error *error);

#endif
