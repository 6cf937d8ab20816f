/* The main of every test program: it runs each test in a process and a folder of its own. */
#include "support/test.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_PATHS 64
#define PATH_SIZE 512
#define EXIT_SKIPPED 77

static char run_folder[PATH_SIZE / 2];
static char test_folder[PATH_SIZE / 2 + 16];
/* Tests run in processes of their own, so a file tells of a skip. */
static char skip_file[PATH_SIZE / 2 + 16];
static char paths[MAX_PATHS][PATH_SIZE];
static size_t path_count;

void test_report(const char *message)
{
    ck_abort_msg("%s", message);
    abort();
}

void test_skip(const char *reason)
{
    fprintf(stderr, "Skipped: %s.\n", reason);
    FILE *file = fopen(skip_file, "w");
    EXPECT(file && fclose(file) == 0);
}

/* So that a crash, too, names its seed. */
static void show_context(int signal_number)
{
    if (write(STDERR_FILENO, test_context_text, strlen(test_context_text)) > 0)
        (void)!write(STDERR_FILENO, "\n", 1);
    (void)raise(signal_number);
}

static void show_context_on(int signal_number)
{
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return; /* A sanitizer has it. */
    action.sa_handler = show_context;
    action.sa_flags = (int)SA_RESETHAND;
    sigaction(signal_number, &action, NULL);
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

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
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

    (void)snprintf(skip_file, sizeof skip_file, "%s/skipped", run_folder);
    show_context_on(SIGSEGV);
    show_context_on(SIGABRT);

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
    const bool has_skipped = access(skip_file, F_OK) == 0;
    srunner_free(runner);
    nftw(run_folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    return !passed ? EXIT_FAILURE : has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
