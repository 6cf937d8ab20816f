#include "support/test.h"

#include "base/hash.h"
#include "db/directory/destroy.h"
#include "db/open.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

_Thread_local char test_context_text[512];
_Thread_local bool test_spared;
static _Atomic uint64_t current_seed; /* Relaxed: it is only shown. */

void test_fail(const char *file, int line, const char *format, ...)
{
    char cause[1200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!test_context_text[0])
        test_context("%s", ""); /* A thread that the test started knows the seed too. */
    char message[2048];
    (void)snprintf(message, sizeof message, "%s:%d: %s%s%s", file, line, cause,
                   test_context_text[0] ? "\n  " : "", test_context_text);
    test_report(message);
}

void test_context(const char *format, ...)
{
    const uint64_t seed = atomic_load_explicit(&current_seed, memory_order_relaxed);
    const int used =
        seed ? snprintf(test_context_text, sizeof test_context_text, "PETAL_SEED=%" PRIu64 " ", seed) : 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(test_context_text + used, sizeof test_context_text - (size_t)used, format, arguments);
    va_end(arguments);
}

uint64_t test_setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 0) : fallback;
}

static uint64_t at_least_one(uint64_t number)
{
    return number ? number : 1;
}

uint64_t test_rounds(uint64_t usual)
{
    return at_least_one(usual * test_setting("PETAL_LONG", 1) / at_least_one(test_setting("PETAL_SHORT", 1)));
}

size_t test_stride(void)
{
    return (size_t)test_setting("PETAL_SHORT", 1) | 1;
}

uint64_t test_next_seed(uint64_t seed, uint64_t usual)
{
    const uint64_t only = test_setting("PETAL_SEED", 0);
    const uint64_t first = only ? only : at_least_one(test_setting("PETAL_FIRST_SEED", 1));
    uint64_t next = seed ? seed + 1 : first;
    if (next - first >= (only ? 1 : test_rounds(usual)))
        next = 0;
    atomic_store_explicit(&current_seed, next, memory_order_relaxed);
    test_context("%s", "");
    return next;
}

size_t test_below(uint64_t *random, size_t limit)
{
    return (size_t)(pt_random(random) % limit);
}

bool test_is_public_call(const char *text)
{
    static const char *const starts[] = {"petal_",     "store_try_open(", "pt_db_open(", "pt_store_destroy(",
                                         "pt_verify(", "pt_repair(",      "verify(",     "repair("};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
