/* What every test program shares. A file ends with TEST_SUITE(its tests), and gets its main from here.
 *
 * PETAL_LONG=N in the environment makes the random tests N times as long, and PETAL_SEED=N replays one seed.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <petal/petal.h>

void test_register(TCase *tests);

#define TEST_SUITE(...)                                                                                      \
    void test_register(TCase *tests)                                                                         \
    {                                                                                                        \
        const TTest *const all[] = {__VA_ARGS__, NULL};                                                      \
        for (size_t i = 0; all[i]; i++)                                                                      \
            tcase_add_test(tests, all[i]);                                                                   \
    }

/* Check's own assertions make a system call each time they pass. These cost nothing, so loops may use them.
 */
#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            test_fail(__FILE__, __LINE__, "expected %s", #condition);                                        \
    } while (0)

/* The call may name `&error`, whose message a failure then shows. */
#define EXPECT_STATUS(expected, call)                                                                        \
    do {                                                                                                     \
        petal_error error;                                                                                   \
        error.message[0] = '\0';                                                                             \
        const petal_status actual_status = (call);                                                           \
        if (actual_status != (expected))                                                                     \
            test_fail(__FILE__, __LINE__, "%s gave \"%s\", not \"%s\": %s", #call,                           \
                      petal_status_name(actual_status), petal_status_name(expected), error.message);         \
    } while (0)

#define EXPECT_OK(call) EXPECT_STATUS(PETAL_OK, call)

_Noreturn void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A number from the environment, or `fallback`. */
uint64_t test_setting(const char *name, uint64_t fallback);

/* A path for `name` in a folder of this test's own, which is removed afterwards. Good until the test ends. */
const char *test_path(const char *name);

#endif
