/* Systems whose calls do less than they say. This program defines those calls itself, in place of libc's. */
#include "os/clock.h"
#include "os/thread.h"
#include "support/store.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones. */

/* As under qemu-user, which accepts any advice and ignores it. */
int madvise(void *address, size_t size, int advice)
{
    (void)address, (void)size, (void)advice;
    return 0;
}

#ifndef __APPLE__
int pthread_condattr_setclock(pthread_condattr_t *attributes, clockid_t clock)
{
    (void)attributes, (void)clock;
    return EINVAL;
}
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

START_TEST(a_forked_child_is_refused_even_where_pages_are_not_wiped_on_fork)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
    store_put(db, "parent", "v");
    const pid_t child = fork();
    if (child == 0)
        _exit(petal_put(db, NULL, petal_str("child"), petal_str("v"), NULL) == PETAL_INVALID ? 0 : 1);
    int status = 0;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

/* Opens the store, forks a child that lives until `hold` is closed, and dies. */
static _Noreturn void die_and_leave_a_child(const char *path, const int hold[2])
{
    petal_db *db = NULL;
    char byte = 0;
    close(hold[1]);
    if (petal_open(path, PETAL_OPTIONS(.create = true, .no_threads = true), &db, NULL) != PETAL_OK)
        _exit(1);
    _exit(fork() == 0 ? (int)read(hold[0], &byte, 1) : 0);
}

START_TEST(the_refusal_says_that_a_forked_child_may_hold_the_lock_of_a_dead_writer)
{
    const char *path = test_path("db");
    int hold[2];
    EXPECT(pipe(hold) == 0);
    const pid_t writer = fork();
    if (writer == 0)
        die_and_leave_a_child(path, hold);
    int status = 0;
    EXPECT(writer > 0 && waitpid(writer, &status, 0) == writer && status == 0);
    petal_db *db = NULL;
    petal_error refusal;
    EXPECT(petal_open(path, NULL, &db, &refusal) == PETAL_BUSY && strstr(refusal.message, "forked"));
    close(hold[0]);
    close(hold[1]);
}
END_TEST

/* A deadline on the wrong clock lies decades in the past, and the store's threads would spin. */
START_TEST(a_timed_wait_lasts_even_if_conditions_cannot_use_the_monotonic_clock)
{
    pt_mutex mutex = PT_MUTEX_INIT(PT_RANK_LEAF);
    pt_condition condition;
    pt_condition_init(&condition);
    pt_mutex_lock(&mutex);
    size_t waits = 0;
    for (const uint64_t start = pt_stopwatch(); pt_stopwatch() - start < 20 * PT_MILLISECOND; waits++)
        pt_condition_wait_for(&condition, &mutex, 20 * PT_MILLISECOND);
    pt_mutex_unlock(&mutex);
    pt_condition_deinit(&condition);
    EXPECT(waits <= 3);
}
END_TEST

TEST_SUITE(a_forked_child_is_refused_even_where_pages_are_not_wiped_on_fork,
           the_refusal_says_that_a_forked_child_may_hold_the_lock_of_a_dead_writer,
           a_timed_wait_lasts_even_if_conditions_cannot_use_the_monotonic_clock)
