#include "support/test.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_PATHS 64
#define PATH_SIZE 512

static char run_folder[PATH_SIZE / 2];
static char test_folder[PATH_SIZE / 2 + 16];
static char paths[MAX_PATHS][PATH_SIZE];
static size_t path_count;

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ck_abort_msg("%s:%d: %s", file, line, message);
    abort();
}

uint64_t test_setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 0) : fallback;
}

const char *test_path(const char *name)
{
    EXPECT(path_count < MAX_PATHS);
    EXPECT(snprintf(paths[path_count], PATH_SIZE, "%s/%s", test_folder, name) < PATH_SIZE);
    return paths[path_count++];
}

static void make_test_folder(void)
{
    (void)snprintf(test_folder, sizeof test_folder, "%s/XXXXXX", run_folder);
    EXPECT(mkdtemp(test_folder));
    path_count = 0;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *temporary = getenv("TMPDIR");
    (void)snprintf(run_folder, sizeof run_folder, "%s/petal-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(run_folder)) {
        perror(run_folder);
        return EXIT_FAILURE;
    }

    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests,
                      300.0 * (double)test_setting("PETAL_LONG", 1)); /* Only a hang takes this long. */
    tcase_add_checked_fixture(tests, make_test_folder, NULL);
    test_register(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0 && srunner_ntests_run(runner) > 0;
    srunner_free(runner);
    nftw(run_folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
