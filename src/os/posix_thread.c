/* Threads, conditions, the stopwatch and forks, in POSIX. */
#include "os/clock.h"
#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The deadlines of macOS are all on the clock that steps, but it can wait for a length of time. */
#if defined(__APPLE__) || defined(pthread_cond_timedwait_relative_np)
#define WAITS_FOR_A_LENGTH
#endif

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / PT_SECOND), (long)(nanoseconds % PT_SECOND)};
}

uint64_t pt_stopwatch(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * PT_SECOND + (uint64_t)time.tv_nsec;
}

void pt_condition_init(pt_condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef WAITS_FOR_A_LENGTH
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
    pt_mutex_assert_held(mutex);
#ifdef WAITS_FOR_A_LENGTH
    const struct timespec length = timespec_of(nanoseconds);
    pthread_cond_timedwait_relative_np(&condition->waiters, &mutex->system, &length);
#else
    struct timespec now = {0};
    clock_gettime(condition->monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME, &now);
    struct timespec deadline = timespec_of(nanoseconds + (uint64_t)now.tv_nsec);
    deadline.tv_sec += now.tv_sec;
    pthread_cond_timedwait(&condition->waiters, &mutex->system, &deadline);
#endif
}

void pt_condition_wake(pt_condition *condition)
{
    pthread_cond_broadcast(&condition->waiters);
}

petal_status pt_thread_start(pt_thread *thread, void *(*run)(void *), void *argument, petal_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&thread->id, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->started = failure == 0;
    return failure ? pt_error_os(error, failure, "starting a thread") : PETAL_OK;
}

void pt_thread_join(pt_thread *thread)
{
    if (thread->started)
        pthread_join(thread->id, NULL);
    thread->started = false;
}

void pt_thread_sleep(uint64_t nanoseconds)
{
    const struct timespec length = timespec_of(nanoseconds);
    nanosleep(&length, NULL);
}

void pt_thread_yield(void)
{
    sched_yield();
}

long pt_process_id(void)
{
    return (long)getpid();
}

void pt_fork_guard_init(pt_fork_guard *guard)
{
    *guard = (pt_fork_guard){.process = pt_process_id()};
#ifdef MADV_WIPEONFORK
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr): the system's own constant */
        return;
    /* An emulator such as qemu-user may accept any advice and ignore it. That shows in its accepting
     * nonsense. */
    if (madvise(page, 1, -1) == 0 || madvise(page, 1, MADV_WIPEONFORK) != 0) {
        munmap(page, 1);
        return;
    }
    *(uint8_t *)page = 1;
    guard->page = page;
#endif
}

void pt_fork_guard_deinit(pt_fork_guard *guard)
{
    if (guard->page)
        munmap((void *)guard->page, 1);
    guard->page = NULL;
}
