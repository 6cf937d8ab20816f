/* The system's own mutex, condition and thread, which os/mutex.h and os/thread.h wrap. */
#ifndef PT_OS_PRIMITIVES_H
#define PT_OS_PRIMITIVES_H

#include <stdint.h>

#ifdef _WIN32

/* SRWLOCK, CONDITION_VARIABLE and HANDLE are each one pointer. The engine is spared <windows.h>. */
typedef void *pt_system_mutex, *pt_system_condition, *pt_system_thread;

#define PT_SYSTEM_MUTEX_INIT NULL
#define pt_system_mutex_deinit(mutex) ((void)(mutex))
void pt_system_mutex_lock(pt_system_mutex *mutex);
void pt_system_mutex_unlock(pt_system_mutex *mutex);
uintptr_t pt_system_thread_self(void);

#define PT_PATH_SEPARATORS "/\\"

#else
#include <pthread.h>

typedef pthread_mutex_t pt_system_mutex;
typedef pthread_cond_t pt_system_condition;
typedef pthread_t pt_system_thread;

#define PT_SYSTEM_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define pt_system_mutex_deinit(mutex) ((void)pthread_mutex_destroy(mutex))
#define pt_system_mutex_lock(mutex) ((void)pthread_mutex_lock(mutex))
#define pt_system_mutex_unlock(mutex) ((void)pthread_mutex_unlock(mutex))
#define pt_system_thread_self() ((uintptr_t)pthread_self())

#define PT_PATH_SEPARATORS "/"

#endif

#endif
