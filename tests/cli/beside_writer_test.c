/* Verbs that read a store while a writer deletes the tables that they opened. */
#include "cli/harness.h"

/* Starts a verb that reads keys from stdin, and compacts the store once it has opened it. */
static const outcome *run_across_a_compaction(const char *const *words)
{
    EXPECT_EXIT(PETAL("put", "db", "a", "1"), 0);
    EXPECT_EXIT(PETAL("put", "db", "z", "2"), 0);
    const char *old_table = file_like("db/*.sst", 0);
    const process child = process_start(&(run_options){0}, words);
    /* More than a pipe holds, so the verb is reading by the time that this is over. */
    const petal_slice line = petal_str(text_of("m%01000d\n", 0));
    for (int i = 0; i < 300; i++)
        process_feed(&child, line);
    EXPECT_EXIT(PETAL("compact", "db"), 0);
#ifdef __linux__
    EXPECT(!file_exists(old_table));
#endif
    process_feed(&child, petal_str("a\n"));
    return process_finish(&child);
}

START_TEST(measure_reads_the_tables_that_it_opened)
{
    const outcome *run = run_across_a_compaction(WORDS("measure", "db", "--keys", "-", "--bits", "4", "--json"));
    EXPECT(json_number_at(EXPECT_EXIT(run, 0)->out, "runs") == 2);
}
END_TEST

START_TEST(a_report_says_when_its_tables_have_been_replaced)
{
    const outcome *run = run_across_a_compaction(WORDS("report", "db", "--keys", "-", "-o", "-"));
    EXPECT_PRINTS(run, "Inside an SSTable");
#ifdef __linux__
    EXPECT_PRINTS(run, "A writer replaced all the tables");
#endif
}
END_TEST

CLI_SUITE(measure_reads_the_tables_that_it_opened, a_report_says_when_its_tables_have_been_replaced)
