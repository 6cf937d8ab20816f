#include "os/mutex.h"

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
    pt_system_mutex_lock(&mutex->system);
    pt_held.by_rank[mutex->rank] = mutex;
}

void pt_mutex_unlock(pt_mutex *mutex)
{
    pt_mutex_assert_held(mutex);
    pt_held.by_rank[mutex->rank] = NULL;
    pt_system_mutex_unlock(&mutex->system);
}
#endif
