#include "os/mutex.h"

#include <time.h>

#ifdef PT_ASSERTIONS
_Thread_local pt_held_mutexes pt_held;

void pt_mutex_assert_held(const pt_mutex *mutex)
{
    PT_ASSERT(pt_held.by_rank[mutex->rank] == mutex);
}

void pt_mutex_assert_none_from(pt_mutex_rank rank)
{
    for (unsigned later = rank; later <= PT_RANK_LEAF; later++)
        PT_ASSERT(!pt_held.by_rank[later]);
}

void pt_mutex_lock(pt_mutex *mutex)
{
    pt_mutex_assert_none_from(mutex->rank);
    pthread_mutex_lock(&mutex->system);
    pt_held.by_rank[mutex->rank] = mutex;
}

void pt_mutex_unlock(pt_mutex *mutex)
{
    pt_mutex_assert_held(mutex);
    pt_held.by_rank[mutex->rank] = NULL;
    pthread_mutex_unlock(&mutex->system);
}
#endif

void pt_condition_init(pt_condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifdef __APPLE__
    condition->monotonic = false;
#else
    condition->monotonic = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0;
#endif
    pthread_cond_init(&condition->waiters, &attributes);
    pthread_condattr_destroy(&attributes);
}

void pt_condition_deinit(pt_condition *condition)
{
    pthread_cond_destroy(&condition->waiters);
}

void pt_condition_wait(pt_condition *condition, pt_mutex *mutex)
{
    pt_mutex_assert_held(mutex);
    pthread_cond_wait(&condition->waiters, &mutex->system);
}

void pt_condition_wait_for(pt_condition *condition, pt_mutex *mutex, uint64_t nanoseconds)
{
    struct timespec now = {0};
    clock_gettime(condition->monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME, &now);
    nanoseconds += (uint64_t)now.tv_nsec;
    const struct timespec deadline = {now.tv_sec + (time_t)(nanoseconds / PT_SECOND),
                                      (long)(nanoseconds % PT_SECOND)};
    pt_mutex_assert_held(mutex);
    pthread_cond_timedwait(&condition->waiters, &mutex->system, &deadline);
}

void pt_condition_wake(pt_condition *condition)
{
    pthread_cond_broadcast(&condition->waiters);
}
