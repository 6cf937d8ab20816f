/* Commands beside each other, and beside a program that has the store open. */
#include "cli/harness.h"

#include <poll.h>

#define AT_ONCE 4

START_TEST(of_a_hundred_puts_run_four_at_a_time_all_are_stored)
{
    for (int first = 0; first < 100; first += AT_ONCE) {
        process running[2 * AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++) {
            running[i] =
                process_start(&(run_options){0}, WORDS("put", "db", text_of("key%d", first + i), "v"));
            running[AT_ONCE + i] = process_start(&(run_options){0}, WORDS("add", "db", "count", "1"));
        }
        for (int i = 0; i < 2 * AT_ONCE; i++)
            EXPECT_EXIT(process_finish(&running[i]), 0);
    }
    EXPECT_OUTPUT(PETAL("scan", "db", "--prefix", "key", "--count"), "100\n");
    EXPECT_OUTPUT(PETAL("get", "db", "count"), "100\n");
    EXPECT_EXIT(PETAL("verify", "db"), 0);
}
END_TEST

static bool has(petal_db *db, const char *key)
{
    return petal_get(db, NULL, petal_str(key), NULL, NULL) == PETAL_OK;
}

START_TEST(every_verb_that_writes_joins_a_store_that_is_open_shared)
{
    petal_db *db = NULL;
    EXPECT_OK(
        petal_open("db", PETAL_OPTIONS(.create = true, .shared = true, .no_threads = true), &db, &error));
    EXPECT_OK(petal_put(db, NULL, petal_str("own"), petal_str("v"), &error));
    EXPECT_EXIT(PETAL("put", "db", "put", "v"), 0);
    EXPECT_EXIT(PETAL("delete", "db", "own"), 0);
    EXPECT_EXIT(PETAL_FED("loaded\n", "load", "db", "-"), 0);
    EXPECT(has(db, "put") && has(db, "loaded") && !has(db, "own"));
    EXPECT(count_files("db/*.sst") == 0); /* The program's memtable is not flushed for each command. */

    EXPECT_PRINTS(PETAL("flush", "db"), "Flushed 4 writes");
    EXPECT_EXIT(PETAL_FED("sorted\n", "load", "db", "-", "--sorted"), 0);
    EXPECT_PRINTS(PETAL("config", "db", "bits=14"), "bits=14");
    EXPECT_PRINTS(PETAL("compact", "db"), "after   1 SSTable, 3 entries");
    petal_options *options = PETAL_OPTIONS(.create = false);
    EXPECT_OK(petal_get_options(db, options, &error));
    EXPECT(has(db, "sorted") && options->filter_bits_per_key == 14);
    EXPECT_FAILURE(PETAL("repair", "db", "--wait", "0"), 5, "in use");
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

START_TEST(a_command_waits_for_a_plain_writer)
{
    const char *const *const commands[] = {WORDS("put", "db", "k", "v"), WORDS("repair", "db"),
                                           WORDS("destroy", "db")};
    for (size_t i = 0; i < 3; i++) {
        petal_db *db = NULL;
        EXPECT_OK(petal_open("db", PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
        EXPECT_FAILURE(PETAL("put", "db", "k", "v", "--wait", "30ms"), 5, "try again");
        const process waiting = process_start(&(run_options){0}, commands[i]);
        poll(NULL, 0, 200);
        EXPECT_OK(petal_close(db, &error));
        EXPECT_EXIT(process_finish(&waiting), 0);
    }
    EXPECT(!file_exists("db"));
}
END_TEST

START_TEST(stats_does_not_pass_its_own_zeros_off_as_the_running_stores)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
    EXPECT_OK(petal_put(db, NULL, petal_str("k"), petal_str("v"), &error));
    EXPECT_OK(petal_flush(db, &error));
    EXPECT(has(db, "k"));
    const outcome *run = PETAL("stats", "db", "--json");
    for (const char *const *name =
             WORDS("lookups", "writes", "flushes", "block_reads", "observed_rate", "cache_memory");
         *name; name++) {
        EXPECT_PRINTS(run, text_of("\"%s\":null", *name));
        EXPECT(!strstr(run->out, text_of("\"%s\":0", *name)));
    }
    EXPECT(json_number_at(run->out, "sequence") == 1 && json_number_at(run->out, "tables") == 1);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

CLI_SUITE(of_a_hundred_puts_run_four_at_a_time_all_are_stored,
          every_verb_that_writes_joins_a_store_that_is_open_shared, a_command_waits_for_a_plain_writer,
          stats_does_not_pass_its_own_zeros_off_as_the_running_stores)
