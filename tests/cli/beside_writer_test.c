/* Verbs that read a store while a writer deletes the tables that they opened. */
#include "cli/harness.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 32

static size_t count_open_tables(pid_t child)
{
    size_t count = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        char link[64];
        char target[1024] = "";
        (void)snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)child, descriptor);
        count += readlink(link, target, sizeof target - 1) > 0 && strstr(target, ".sst");
    }
    return count;
}

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    EXPECT(waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0);
    return info.si_pid != 0;
}

/* Stops a verb once it has opened the store's tables, and compacts them away. Without /proc, or if the verb
 * is too quick, the compaction merely comes after it. */
static const outcome *run_across_a_compaction(const char *const *words)
{
    EXPECT_EXIT(PETAL_FED("a\t1\nz\t1\n", "load", "db", "-"), 0);
    EXPECT_EXIT(PETAL("put", "db", "m", "2"), 0);
    const process child = process_start(&(run_options){0}, words);
    while (count_open_tables(child.id) < 2 && !has_ended(child.id))
        continue;
    (void)kill(child.id, SIGSTOP);
    const outcome *compaction = PETAL("compact", "db");
    (void)kill(child.id, SIGCONT);
    EXPECT_EXIT(compaction, 0);
    return process_finish(&child);
}

START_TEST(measure_reads_the_tables_that_it_opened)
{
    const outcome *run =
        run_across_a_compaction(WORDS("measure", "db", "--absent", "50000", "--bits", "4", "--json"));
    EXPECT(json_number_at(EXPECT_EXIT(run, 0)->out, "runs") == 2);
}
END_TEST

START_TEST(a_report_is_finished_though_its_tables_have_been_replaced)
{
    EXPECT_PRINTS(run_across_a_compaction(WORDS("report", "db", "--absent", "50000", "-o", "-")),
                  "Inside an SSTable");
}
END_TEST

CLI_SUITE(measure_reads_the_tables_that_it_opened, a_report_is_finished_though_its_tables_have_been_replaced)
