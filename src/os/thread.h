/* Threads, and telling a forked child from its parent. */
#ifndef PT_OS_THREAD_H
#define PT_OS_THREAD_H

#include "os/mutex.h"

typedef struct pt_thread {
    pt_system_thread id;
    void *(*run)(void *); /* These two, where the system cannot call such a function itself. */
    void *argument;
    bool started;
} pt_thread;

/* The thread has every signal blocked, so the host's handlers never run on it. */
PT_MUST_USE petal_status pt_thread_start(pt_thread *thread, void *(*run)(void *), void *argument,
                                         petal_error *error);
void pt_thread_join(pt_thread *thread); /* Accepts one that never started. */
void pt_thread_sleep(uint64_t nanoseconds);
void pt_thread_yield(void);

/* Not zero, and different for all live threads. */
static inline uintptr_t pt_thread_self(void)
{
    return pt_system_thread_self();
}

/* Where the system can wipe a page in a forked child, asking costs one load; elsewhere it calls getpid. */
typedef struct pt_fork_guard {
    const volatile uint8_t *page;
    long process;
} pt_fork_guard;

void pt_fork_guard_init(pt_fork_guard *guard);
void pt_fork_guard_deinit(pt_fork_guard *guard);
long pt_process_id(void);

static inline bool pt_fork_guard_in_child(const pt_fork_guard *guard)
{
    return guard->page ? *guard->page == 0 : guard->process != pt_process_id();
}

#endif
