/* --mapped, and the verbs that look at a store whose writer has mapped its WAL. */
#include "cli/harness.h"

START_TEST(no_verb_takes_the_zeros_of_a_mapped_wal_for_harm)
{
    SKIP_UNLESS(TEST_ON_LINUX, "only Linux maps the WAL");
    EXPECT_EXIT(PETAL_FED("apple\npear\nplum\n", "load", "db", "-", "--mapped"), 0);
    petal_db *writer = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.mapped = true, .no_threads = true), &writer, &error));
    EXPECT_OK(petal_delete(writer, NULL, petal_str("fig"), &error));
    EXPECT_OK(petal_delete(writer, NULL, petal_str("pear"), &error));

    const outcome *parts = EXPECT_PRINTS(PETAL("inspect", file_like("db/*.wal", 0)), "unused zeros");
    EXPECT(!strstr(parts->out, "torn"));
    EXPECT(!strstr(EXPECT_EXIT(PETAL("verify", "db"), 0)->out, "torn"));
    EXPECT_OUTPUT(PETAL("scan", "db", "--keys-only", "--mapped"), "apple\nplum\n");
    EXPECT_OUTPUT(PETAL("dump", "db", "--format", "lines", "--mapped"), "apple\nplum\n");
    EXPECT_EXIT(PETAL("get", "db", "plum", "--mapped"), 0);
    EXPECT_FAILURE(PETAL("get", "db", "pear", "--mapped"), 1, "absent");
    EXPECT_OK(petal_close(writer, &error));
}
END_TEST

CLI_SUITE(no_verb_takes_the_zeros_of_a_mapped_wal_for_harm)
