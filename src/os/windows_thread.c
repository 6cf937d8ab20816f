/* Threads, conditions and the stopwatch on Windows, which has no signals to block and no fork. */
#include "os/clock.h"
#include "os/thread.h"
#include "os/windows_system.h"

#include <process.h>

#define HIGH_RESOLUTION_TIMER 0x2 /* Older headers lack it. */

_Static_assert(sizeof(SRWLOCK) == sizeof(pt_system_mutex) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(pt_system_condition),
               "os/primitives.h leaves room for them");

void pt_system_mutex_lock(pt_system_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void pt_system_mutex_unlock(pt_system_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void pt_condition_init(pt_condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)&condition->waiters);
}

void pt_condition_deinit(pt_condition *condition)
{
    (void)condition;
}

/* Rounds up, and stays below INFINITE. */
static DWORD milliseconds_of(uint64_t nanoseconds)
{
    return nanoseconds / PT_MILLISECOND < INT32_MAX
               ? (DWORD)((nanoseconds + PT_MILLISECOND - 1) / PT_MILLISECOND)
               : INT32_MAX;
}

static void wait_at_most(pt_condition *condition, pt_mutex *mutex, DWORD milliseconds)
{
    pt_mutex_assert_held(mutex);
    SleepConditionVariableSRW((CONDITION_VARIABLE *)&condition->waiters, (SRWLOCK *)&mutex->system,
                              milliseconds, 0);
}

void pt_condition_wait(pt_condition *condition, pt_mutex *mutex)
{
    wait_at_most(condition, mutex, INFINITE);
}

void pt_condition_wait_for(pt_condition *condition, pt_mutex *mutex, uint64_t nanoseconds)
{
    wait_at_most(condition, mutex, milliseconds_of(nanoseconds));
}

void pt_condition_wake(pt_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)&condition->waiters);
}

static unsigned __stdcall run_thread(void *context)
{
    const pt_thread *thread = context;
    thread->run(thread->argument);
    return 0;
}

petal_status pt_thread_start(pt_thread *thread, void *(*run)(void *), void *argument, petal_error *error)
{
    *thread = (pt_thread){.run = run, .argument = argument};
    thread->id = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    thread->started = thread->id != NULL;
    return thread->started ? PETAL_OK : pt_error_os(error, errno, "starting a thread");
}

void pt_thread_join(pt_thread *thread)
{
    if (thread->started) {
        WaitForSingleObject(thread->id, INFINITE);
        CloseHandle(thread->id);
    }
    thread->started = false;
}

/* Sleep takes at least a tick of 16 ms, for which a handle that polls a lock would leave it idle. */
void pt_thread_sleep(uint64_t nanoseconds)
{
    const LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(nanoseconds / 100 + 1)};
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(milliseconds_of(nanoseconds));
    if (timer)
        CloseHandle(timer);
}

void pt_thread_yield(void)
{
    SwitchToThread();
}

uintptr_t pt_system_thread_self(void)
{
    return GetCurrentThreadId();
}

long pt_process_id(void)
{
    return (long)GetCurrentProcessId();
}

void pt_fork_guard_init(pt_fork_guard *guard)
{
    static const uint8_t never_wiped = 1;
    *guard = (pt_fork_guard){.page = &never_wiped};
}

void pt_fork_guard_deinit(pt_fork_guard *guard)
{
    (void)guard;
}

uint64_t pt_stopwatch(void)
{
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    const uint64_t count = (uint64_t)ticks.QuadPart, rate = (uint64_t)frequency.QuadPart;
    return count / rate * PT_SECOND + count % rate * PT_SECOND / rate;
}
