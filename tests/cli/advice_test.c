/* The advice of measure: follow it, and get what it promised and no further advice. */
#include "cli/workload.h"

#include <math.h>

static void write_absent(uint64_t seed, bool skewed)
{
    buffer text = {0};
    for (uint64_t rank = 0; rank < (skewed ? 2000 : 10000); rank++)
        for (uint64_t i = 0; i <= (skewed ? 1000 / (rank + 1) : 0); i++)
            add_key_line(&text, key_of_rank(seed, rank, rank % 10 == 9));
    save_lines("keys", &text);
}

static const char *advice_in(const char *json)
{
    const char *advice = strstr(json, "\"advice\":{");
    EXPECT(advice);
    return advice;
}

/* Everything but the command. */
static const char *promise_in(const char *json)
{
    return text_of("%.*s", (int)(strstr(json, "\"command\"") - advice_in(json)), advice_in(json));
}

static void run_the_advised_commands(const char *json)
{
    const char *start = strstr(json, "\"command\":\"");
    EXPECT(start);
    start += strlen("\"command\":\"");
    buffer line = {0};
    buffer_append(&line, slice_of(start, strcspn(start, "\"")));
    buffer_printf(&line, " &&");
    const char *words[16];
    size_t count = 0;
    for (char *word = strtok(line.data, " "); word; word = strtok(NULL, " ")) {
        words[count++] = strcmp(word, "&&") == 0 ? NULL : word;
        if (words[count - 1])
            continue;
        EXPECT(words[0] && strcmp(words[0], "petal") == 0);
        EXPECT_EXIT(run_command(&(run_options){0}, words + 1), 0);
        count = 0;
    }
    buffer_deinit(&line);
}

/* Returns whether the reads fell within the promised range. */
static bool follow_advice(const char *db, const char *goal, const char *kinds)
{
    const char *before = expect_json(PETAL("measure", db, "--keys", "keys", goal, kinds, "--json"), 0);
    run_the_advised_commands(before);
    const char *after = expect_json(PETAL("measure", db, "--keys", "keys", goal, kinds, "--json"), 0);
    ck_assert_str_eq(promise_in(after), promise_in(before));
    if (!strstr(after, "\"command\":null"))
        FAIL("there is more to do after %s: %s", goal, after);

    const double bytes = json_number_at(PETAL("stats", db, "--json")->out, "filter_bytes");
    const double promised_bytes = json_number_at(before, "advice.filter_bytes");
    EXPECT(bytes <= promised_bytes && bytes > 0.85 * promised_bytes);
    const double reads = json_number_at(after, "filters_on.block_reads");
    return reads >= json_number_at(before, "advice.wasted_reads_low") &&
           reads <= json_number_at(before, "advice.wasted_reads_high");
}

START_TEST(advice_gives_what_it_promised_and_is_then_stable)
{
    static const char *const settings[] = {"--bits=4", "--filter=none", "--memtable-size=64k",
                                           "--prefix-length=8", "--filter-budget=uniform"};
    static const char *const goals[][2] = {{"--bits=6,10,14", "--filter=bloom"},
                                           {"--target-reads=0.002", "--filter=bloom,ribbon"},
                                           {"--memory=12KiB", "--filter=bloom,ribbon"},
                                           {"--target-reads=0.05", "--filter=bloom"}};
    unsigned misses = 0;
    for (unsigned i = 0; i < 2 * COUNT_OF(settings); i++) {
        const char *db = text_of("db%u", i);
        load_in_runs(db, 2 + (i % 3), settings[i % COUNT_OF(settings)]);
        if (i % 3 == 0)
            EXPECT_EXIT(PETAL("delete", db, "--from", "key010000", "--to", "key030000", "--no-compaction"),
                        0);
        write_absent(i, i / 4 % 2 == 1);
        misses += !follow_advice(db, goals[i % COUNT_OF(goals)][0], goals[i % COUNT_OF(goals)][1]);
    }
    ck_assert_uint_le(misses, 2); /* One in twenty is to be expected. */
}
END_TEST

START_TEST(a_target_gets_the_fewest_bits_that_meet_it)
{
    load_in_runs("db", 1, "--bits=10");
    const char *json =
        expect_json(PETAL("measure", "db", "--absent", "100", "--target-reads", "0.001", "--json"), 0);
    const double bits = json_number_at(json, "advice.bits");
    EXPECT(json_number_at(json, "advice.waste") <= 0.001 && strstr(advice_in(json), "\"filter\":\"ribbon\""));
    const char *fewer = text_of("--bits=%g", bits - 0.1);
    EXPECT(strstr(expect_json(PETAL("measure", "db", "--absent", "100", "--target-reads", "0.001",
                                    "--filter=ribbon", fewer, "--json"),
                              0),
                  "\"meets_target\":false"));
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--target-reads", "1e-12"),
                  "no filter does better");
}
END_TEST

START_TEST(a_budget_is_spent_but_never_passed_at_the_stated_number_of_keys)
{
    load_in_runs("db", 1, "--bits=10");
    const char *json = expect_json(
        PETAL("measure", "db", "--absent", "100", "--memory", "1GB", "--at-keys", "1G", "--json"), 0);
    const double bytes = json_number_at(json, "advice.filter_bytes_at_keys");
    EXPECT(bytes <= 1e9 && bytes > 0.98e9);
    ck_assert_double_eq_tol(json_number_at(json, "advice.bits"), 8, 0.11);
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--bits", "10", "--at-keys", "1G"),
                  "now and 1.2 GiB at 1,000,000,000 keys");
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--memory", "100"), "does not fit in 100 B");
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--memory", "6k", "--target-reads", "0.001"),
                  "try more --memory");
    EXPECT_FAILURE(PETAL("measure", "db", "--memory", "0"), 2, "at least 1");
}
END_TEST

START_TEST(a_load_leaves_no_runs_that_would_flatter_the_filters)
{
    buffer text = {0};
    for (uint64_t rank = 0; rank < STORED_KEYS; rank++)
        add_key_line(&text, key_of_rank(0, rank, true));
    save_lines("rows", &text);
    EXPECT_EXIT(PETAL("load", "db", "rows", "--memtable-size", "32k"), 0);
    EXPECT(count_at(PETAL("stats", "db", "--json")->out, "runs") == 1);
    /* A few more rows do not pay for rewriting the store. */
    EXPECT_EXIT(PETAL_FED("key000001\nkey040001\n", "load", "db", "-"), 0);
    EXPECT(count_at(PETAL("stats", "db", "--json")->out, "runs") == 2);
    EXPECT_EXIT(PETAL("load", "raw", "rows", "--memtable-size", "32k", "--no-compaction"), 0);
    EXPECT(count_at(PETAL("stats", "raw", "--json")->out, "runs") > 2);
}
END_TEST

CLI_SUITE(advice_gives_what_it_promised_and_is_then_stable, a_target_gets_the_fewest_bits_that_meet_it,
          a_budget_is_spent_but_never_passed_at_the_stated_number_of_keys,
          a_load_leaves_no_runs_that_would_flatter_the_filters)
