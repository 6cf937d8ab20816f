#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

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
    const struct timespec length = {(time_t)(nanoseconds / PT_SECOND), (long)(nanoseconds % PT_SECOND)};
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
    guard->page = page;
    *guard->page = 1;
#endif
}

void pt_fork_guard_deinit(pt_fork_guard *guard)
{
    if (guard->page)
        munmap((void *)guard->page, 1);
    guard->page = NULL;
}
