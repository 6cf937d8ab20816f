/* Neither Debian nor conda-forge has Check for Windows. This is as much of its interface as the tests use. */
#ifndef TESTS_SUPPORT_WINDOWS_CHECK_H
#define TESTS_SUPPORT_WINDOWS_CHECK_H

#include <math.h>
#include <stdint.h>

typedef struct TTest {
    const char *name;
    void (*run)(void);
} TTest;

typedef struct TCase TCase;
void tcase_add_test(TCase *tests, const TTest *test);

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size); /* As in glibc. */

#define START_TEST(name)                                                                                     \
    static void name##_body(void);                                                                           \
    static const TTest name[] = {{#name, name##_body}};                                                      \
    static void name##_body(void)
#define END_TEST

#define ck_assert_uint(a, relation, b)                                                                       \
    do {                                                                                                     \
        const uintmax_t left = (uintmax_t)(a), right = (uintmax_t)(b);                                       \
        if (!(left relation right))                                                                          \
            FAIL("expected %s, not %ju and %ju", #a " " #relation " " #b, left, right);                      \
    } while (0)
#define ck_assert_uint_eq(a, b) ck_assert_uint(a, ==, b)
#define ck_assert_uint_ge(a, b) ck_assert_uint(a, >=, b)
#define ck_assert_uint_gt(a, b) ck_assert_uint(a, >, b)
#define ck_assert_uint_le(a, b) ck_assert_uint(a, <=, b)
#define ck_assert_uint_lt(a, b) ck_assert_uint(a, <, b)
#define ck_assert_int_ge(a, b) EXPECT((a) >= (b))
#define ck_assert_str_eq(a, b) EXPECT(strcmp(a, b) == 0)
#define ck_assert_mem_eq(a, b, size) EXPECT(memcmp(a, b, size) == 0)
#define ck_assert_double_eq_tol(a, b, tolerance) EXPECT(fabs((double)(a) - (double)(b)) < (tolerance))
#define ck_assert_msg(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))

#endif
