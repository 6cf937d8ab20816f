/* Mutexes and conditions. With assertions on, the rules for them are checked at each use.
 *
 * Invariant: a thread takes a mutex only if it holds none of the same or a later rank. So no two deadlock. */
#ifndef PT_OS_MUTEX_H
#define PT_OS_MUTEX_H

#include "base/error.h"
#include "os/primitives.h"

/* In nanoseconds, as waits and sleeps take them. */
#define PT_MILLISECOND UINT64_C(1000000)
#define PT_SECOND (1000 * PT_MILLISECOND)

typedef enum pt_mutex_rank {
    PT_RANK_FOLLOWER,
    PT_RANK_FOLDER, /* Installing an edit, or deleting obsolete files. */
    PT_RANK_FILE,   /* Loading a part of a table, or syncing the flushing memtable's WAL. */
    PT_RANK_FILE_CACHE,
    /* No I/O happens under the rest. */
    PT_RANK_SCHEDULER,
    PT_RANK_STATE,
    PT_RANK_LEAF
} pt_mutex_rank;

/* Initialise it with PT_MUTEX_INIT, which cannot fail. */
typedef struct pt_mutex {
    pt_system_mutex system;
#ifdef PT_ASSERTIONS
    pt_mutex_rank rank;
#endif
} pt_mutex;

#ifdef PT_ASSERTIONS
typedef struct pt_held_mutexes {
    const pt_mutex *by_rank[PT_RANK_LEAF + 1];
} pt_held_mutexes;

extern _Thread_local pt_held_mutexes pt_held;

#define PT_MUTEX_INIT(rank) ((pt_mutex){PT_SYSTEM_MUTEX_INIT, rank})
void pt_mutex_lock(pt_mutex *mutex);
void pt_mutex_unlock(pt_mutex *mutex);
void pt_mutex_assert_held(const pt_mutex *mutex);
void pt_mutex_assert_none_from(pt_mutex_rank rank);
#else
#define PT_MUTEX_INIT(rank) ((pt_mutex){PT_SYSTEM_MUTEX_INIT})
#define pt_mutex_lock(mutex) pt_system_mutex_lock(&(mutex)->system)
#define pt_mutex_unlock(mutex) pt_system_mutex_unlock(&(mutex)->system)
#define pt_mutex_assert_held(mutex) ((void)(mutex))
#define pt_mutex_assert_none_from(rank) ((void)0)
#endif

static inline void pt_mutex_deinit(pt_mutex *mutex)
{
    pt_system_mutex_deinit(&mutex->system);
}

typedef struct pt_condition {
    pt_system_condition waiters;
    bool monotonic; /* Whether its deadlines are on the monotonic clock, which not every system offers. */
} pt_condition;

void pt_condition_init(pt_condition *condition);
void pt_condition_deinit(pt_condition *condition);
void pt_condition_wait(pt_condition *condition, pt_mutex *mutex);
void pt_condition_wait_for(pt_condition *condition, pt_mutex *mutex, uint64_t nanoseconds);
void pt_condition_wake(pt_condition *condition); /* All who wait. */

#endif
