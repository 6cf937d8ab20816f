/* What every test program shares. A file ends with TEST_SUITE(its tests), and gets its main from here.
 *
 * These variables in the environment steer the random tests and the sweeps:
 *
 *   PETAL_LONG=N        N times as long
 *   PETAL_SHORT=N       an Nth as long, for sanitizers and emulators
 *   PETAL_SEED=N        replay that one seed
 *   PETAL_FIRST_SEED=N  start from that seed, not from 1, to cover new ground */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "base/compiler.h"

#include <check.h>
#include <petal/petal.h>

#include <stdlib.h>
#include <string.h>

void test_register(TCase *tests);

#define TEST_SUITE(...)                                                                                      \
    void test_register(TCase *tests)                                                                         \
    {                                                                                                        \
        const TTest *const all[] = {__VA_ARGS__, NULL};                                                      \
        for (size_t i = 0; all[i]; i++)                                                                      \
            tcase_add_test(tests, all[i]);                                                                   \
    }

/* Check's own assertions make a system call each time they pass. These cost nothing, so loops
 * may use them. */
#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            test_fail(__FILE__, __LINE__, "expected %s", #condition);                                        \
    } while (0)

/* The call may name `&error`, whose message a failure then shows. A public call that succeeds must leave
 * it untouched. */
#define EXPECT_STATUS(expected, call)                                                                        \
    do {                                                                                                     \
        petal_error error;                                                                                   \
        error.message[0] = '\0';                                                                             \
        const petal_status actual_status = (call);                                                           \
        if (actual_status != (expected))                                                                     \
            test_fail(__FILE__, __LINE__, "%s gave \"%s\", not \"%s\": %s", #call,                           \
                      petal_status_name(actual_status), petal_status_name(expected), error.message);         \
        if (actual_status == PETAL_OK && error.message[0] && test_is_public_call(#call))                     \
            test_fail(__FILE__, __LINE__, "%s succeeded, but left an error: %s", #call, error.message);      \
    } while (0)

#define EXPECT_OK(call) EXPECT_STATUS(PETAL_OK, call)

_Noreturn void test_fail(const char *file, int line, const char *format, ...) PT_PRINTF(3);

/* Whether this source text calls the public API, or the form of a public call that takes a VFS. */
bool test_is_public_call(const char *text);

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)

/* Says that a test, or a part of one, cannot run here. Unless something fails, the program then ends as
 * "skipped". Whoever supplies main supplies this. */
void test_skip(const char *reason);

#ifdef __linux__
#define TEST_ON_LINUX true
#else
#define TEST_ON_LINUX false
#endif

#ifdef _WIN32
#define TEST_ON_WINDOWS true
#else
#define TEST_ON_WINDOWS false
#endif

#define SKIP_UNLESS(condition, reason)                                                                       \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            test_skip(reason);                                                                               \
            return;                                                                                          \
        }                                                                                                    \
    } while (0)

/* Ends the test with a finished message. Whoever supplies main supplies this. */
_Noreturn void test_report(const char *message);

/* Says what this thread is doing, for a failure to show after the seed. */
void test_context(const char *format, ...) PT_PRINTF(1);
extern _Thread_local char test_context_text[512];

/* While this is set, the thread's allocations and file operations neither fail on request nor bring a fault
 * nearer. So a test can check the store in the middle of a sweep. */
extern _Thread_local bool test_spared;

/* `usual`, scaled by PETAL_LONG and PETAL_SHORT; at least 1. */
uint64_t test_rounds(uint64_t usual);

/* The step for a sweep that usually visits every case: 1, or under PETAL_SHORT an odd number near it. */
size_t test_stride(void);

/* Runs its body for test_rounds(usual) seeds, none of them 0. A failure there names its seed. */
#define FOR_EACH_SEED(seed, usual)                                                                           \
    for (uint64_t seed = test_next_seed(0, usual); seed; seed = test_next_seed(seed, usual))
uint64_t test_next_seed(uint64_t seed, uint64_t usual);

/* A repeatable random number below `limit`, which is not 0. Any state is a good seed. */
size_t test_below(uint64_t *random, size_t limit);

/* A number from the environment, or `fallback`. */
uint64_t test_setting(const char *name, uint64_t fallback);

/* A path for `name` in a folder of this test's own, which is removed afterwards. Good until the test ends. */
const char *test_path(const char *name);

#endif
