/* The main of every test program on Windows. The tests run in one process, so the first failure ends it. Each
 * gets a folder of its own, in the current one; whoever starts the program removes those. */
#include "support/allocator.h"
#include "support/test.h"

#include <direct.h>
#include <process.h>
#include <stdio.h>

#define MAX_PATHS 64
#define PATH_SIZE 512
#define EXIT_SKIPPED 77

struct TCase {
    const char *only; /* The name of the one test to run, or NULL. */
    size_t count;
};

static const char *test_name = "";
static char test_folder[64];
static char paths[MAX_PATHS][PATH_SIZE];
static size_t path_count;
static bool has_skipped;

void test_report(const char *message)
{
    fprintf(stderr, "%s: %s\n", test_name, message);
    (void)fflush(stderr);
    _Exit(EXIT_FAILURE);
}

void test_skip(const char *reason)
{
    fprintf(stderr, "Skipped: %s.\n", reason);
    has_skipped = true;
}

const char *test_path(const char *name)
{
    EXPECT(path_count < MAX_PATHS);
    EXPECT(snprintf(paths[path_count], PATH_SIZE, "%s/%s", test_folder, name) < PATH_SIZE);
    return paths[path_count++];
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    const char *at = bytes;
    for (; size >= wanted_size && memcmp(at, wanted, wanted_size) != 0; size--)
        at++;
    return size >= wanted_size ? (void *)at : NULL;
}

void tcase_add_test(TCase *tests, const TTest *test)
{
    if (tests->only && strcmp(tests->only, test->name) != 0)
        return;
    test_name = test->name;
    tests->count++;
    for (unsigned number = 0; number == 0 || _mkdir(test_folder) != 0; number++) {
        EXPECT(number < 100000);
        (void)snprintf(test_folder, sizeof test_folder, "scratch-%d-%zu-%u", _getpid(), tests->count, number);
    }
    path_count = 0;
    test_context_text[0] = '\0';
    test_spared = false;
    allocator_fail_at(0, false);
    (void)allocator_take_peak_bytes();
    test->run();
}

int main(int argc, char **argv)
{
    TCase tests = {.only = argc > 1 ? argv[1] : NULL};
    test_register(&tests);
    return tests.count == 0 ? EXIT_FAILURE : has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
