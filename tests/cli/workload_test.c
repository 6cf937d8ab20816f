/* measure on workloads as they really are: mostly present, cached, skewed and large. */
#include "cli/workload.h"

#include <math.h>
#include <petal/inspect.h>
#include <stdio.h>
#include <unistd.h>

/* In random order, and the lower a rank the more often. */
static void write_mixed(uint64_t lookups, uint64_t absent_in_1000)
{
    buffer text = {0};
    uint64_t random = 1;
    for (uint64_t i = 0; i < lookups; i++) {
        const uint64_t rank = test_below(&random, 1 + test_below(&random, STORED_KEYS));
        add_key_line(&text, key_of_rank(1, rank, (i * 617) % 1000 >= absent_in_1000));
    }
    save_lines("keys", &text);
}

START_TEST(the_headline_is_the_whole_workloads_saving)
{
    load_in_runs("db", 1, "--bits=10");
    write_mixed(10000, 43);
    const char *json = expect_json(PETAL("measure", "db", "--keys", "keys", "--json"), 0);
    EXPECT(count_at(json, "absent") == 430 && count_at(json, "overall.filters_off.block_reads") == 10000);
    EXPECT(count_at(json, "overall.filters_on.block_reads") ==
           9570 + count_at(json, "filters_on.block_reads"));
    EXPECT(json_number_at(json, "saved") > 0.95);
    ck_assert_double_eq_tol(json_number_at(json, "overall.saved"), 0.043 * json_number_at(json, "saved"),
                            1e-6);

    const char *text =
        EXPECT_PRINTS(PETAL("measure", "db", "--keys", "keys"), "Absent keys are 4.3% of the lookups")->out;
    EXPECT(strncmp(strchr(text, '%'), "% of the whole workload's", 25) == 0 && strchr(text, '%')[-3] == '4');
    const char *page = EXPECT_EXIT(PETAL("report", "db", "--keys", "keys", "-o", "-"), 0)->out;
    EXPECT(strstr(page, "<div class=\"tiles\">\n<div><b>4."));
}
END_TEST

/* The same lookups by a program of its own. */
static petal_read_counts reads_through_one_cache(uint64_t cache_size)
{
    petal_db *db = NULL;
    petal_stats *stats = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.read_only = true, .cache_size = cache_size), &db, &error));
    EXPECT_OK(petal_preload(db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error));
    petal_buffer value = {0};
    for (const char *line = read_file("keys").data; *line; line = strchr(line, '\n') + 1)
        EXPECT(petal_get(db, NULL, slice_of(line, strcspn(line, "\n")), &value, NULL) <= PETAL_NOT_FOUND);
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    const petal_read_counts reads = petal_stats_store(stats)->reads;
    petal_stats_free(stats);
    petal_buffer_free(&value);
    EXPECT_OK(petal_close(db, &error));
    return reads;
}

START_TEST(all_keys_share_one_cache_and_todays_row_equals_the_measurement)
{
    load_in_runs("db", 3, "--bits=4");
    write_mixed(4000, 500);
    for (uint64_t kib = 0; kib <= 64; kib += 32) {
        const char *cache = text_of("--cache=%lluk", (unsigned long long)kib);
        const char *json =
            expect_json(PETAL("measure", "db", "--keys", "keys", cache, "--bits", "4,16", "--json"), 0);
        const uint64_t overall = count_at(json, "overall.filters_on.block_reads");
        if (kib) {
            const petal_read_counts real = reads_through_one_cache(kib << 10);
            EXPECT(overall == real.block_reads && real.cache_hits > 0);
            EXPECT(count_at(json, "overall.filters_on.cache_hits") == real.cache_hits);
            EXPECT(count_at(json, "overall.filters_on.second_filter_negatives") ==
                       real.second_filter_negatives &&
                   real.second_filter_negatives > 0);
            EXPECT(count_at(json, "filters_on.block_reads") + count_at(json, "filters_on.cache_hits") +
                       count_at(json, "filters_on.second_filter_negatives") ==
                   count_at(json, "what_if.false_positives"));
        }
        EXPECT(overall ==
               count_at(json, "filters_on.block_reads") + count_at(json, "present_filters_on.block_reads"));
        EXPECT(count_at(json, "what_if.block_reads") == count_at(json, "filters_on.block_reads"));
        EXPECT(count_at(json, "what_if.overall.block_reads") == overall);
        EXPECT(json_number_at(json, "what_if.overall.rate_high") ==
               json_number_at(json, "overall.rate_high"));
        EXPECT(count_at(strstr(json, "\"bits\":16"), "overall.block_reads") < overall);
    }
}
END_TEST

/* measure reads /proc/self/io before and after each pass, which cuts strace's log into stretches. */
START_TEST(strace_agrees_with_every_pass_through_a_cache)
{
    SKIP_UNLESS(can_strace(), "strace is not installed, or may not trace here");
    SKIP_UNLESS(file_exists("/proc/self/io"), "without /proc/self/io the passes cannot be told apart");
    load_in_runs("db", 2, "--bits=4");
    write_mixed(600, 500);
    const char *json = expect_json(
        PETAL_WITH((.program = "strace", .environment = "ASAN_OPTIONS=detect_leaks=0"), "-f", "-y", "-s", "0",
                   "-o", "log", "-e", "trace=read,readv,pread64,preadv,preadv2,mmap", PETAL_COMMAND,
                   "measure", "db", "--keys", "keys", "--cache=16k", "--bits=8", "--json"),
        0);
    enum { FILTERS_OFF = 1, FILTERS_ON = 5, STRETCHES = 16 };
    uint64_t calls[STRETCHES] = {0};
    uint64_t bytes[STRETCHES] = {0};
    uint64_t total = 0;
    FILE *log = fopen("log", "r");
    char line[4096];
    for (size_t stretch = 0; log && fgets(line, sizeof line, log);) {
        stretch += strstr(line, "/io>") != NULL;
        if (!strstr(line, ".sst>"))
            continue;
        EXPECT(stretch < STRETCHES);
        total++;
        calls[stretch]++;
        bytes[stretch] += strtoull(strrchr(line, '=') + 1, NULL, 10);
    }
    EXPECT(log && fclose(log) == 0);
    ck_assert_uint_eq(total, count_at(json, "table_reads"));
    ck_assert_uint_eq(calls[FILTERS_OFF], count_at(json, "overall.filters_off.block_reads") +
                                              count_at(json, "overall.filters_off.index_reads"));
    ck_assert_uint_eq(calls[FILTERS_ON], count_at(json, "overall.filters_on.block_reads") +
                                             count_at(json, "overall.filters_on.index_reads"));
    ck_assert_uint_eq(bytes[FILTERS_OFF], count_at(json, "overall.filters_off.bytes_read"));
    ck_assert_uint_eq(bytes[FILTERS_ON], count_at(json, "overall.filters_on.bytes_read"));
}
END_TEST

/* How often the key of a rank is looked up: by Zipf's law; a handful of warm keys; or one key for most. */
static uint64_t repeats_of(unsigned shape, uint64_t rank)
{
    if (shape == 0)
        return 1 + (1500 / (rank + 1));
    return shape == 1 ? (rank < 15 ? 40 : 1) : (rank == 0 ? 5000 : 1 + (rank < 200));
}

START_TEST(intervals_hold_the_true_rate_on_skewed_lookups)
{
    load_in_runs("db", 1, "--bits=6");
    const uint64_t seeds = test_rounds(40) < 20 ? 20 : test_rounds(40);
    for (unsigned shape = 0; shape < 3; shape++) {
        unsigned intervals = 0;
        unsigned misses = 0;
        unsigned narrow = 0;
        for (uint64_t seed = 0; seed < seeds; seed++) {
            buffer text = {0};
            for (uint64_t rank = 0; rank < 2000; rank++)
                for (uint64_t i = repeats_of(shape, rank); i > 0; i--)
                    add_key_line(&text, key_of_rank(seed, rank, false));
            save_lines("keys", &text);
            const char *json =
                EXPECT_EXIT(PETAL("measure", "db", "--keys", "keys", "--bits", "3,5,7,8,9,10,11", "--json"),
                            0)
                    ->out;
            /* The store's own run, and then each other filter. */
            for (const char *row = strstr(json, "\"by_run\""); row < strstr(json, "\"advice\"");
                 row = strstr(row + 1, "{\"filter\":")) {
                const double truth = json_number_at(row, "predicted_rate");
                misses += truth < json_number_at(row, "rate_low") || truth > json_number_at(row, "rate_high");
                narrow += json_number_at(row, "rate_high") - json_number_at(row, "rate_low") < 2 * truth;
                intervals++;
            }
        }
        ck_assert_uint_le(misses, intervals / 16); /* 5%, and a little for chance. */
        ck_assert_uint_ge(narrow, intervals / 2);  /* From 0 to 100% would hold too, and say nothing. */
    }
}
END_TEST

START_TEST(present_keys_meet_other_filters_too)
{
    load_in_runs("db", 3, "--bits=10");
    write_mixed(4000, 0);
    const char *json = expect_json(PETAL("measure", "db", "--keys", "keys", "--bits", "2,10", "--json"), 0);
    EXPECT(count_at(json, "absent") == 0 && json_number_at(json, "overall.saved") > 0.4);
    EXPECT(count_at(json, "what_if.overall.false_positives") > 500);
    EXPECT(count_at(json, "what_if.overall.block_reads") ==
           4000 + count_at(json, "what_if.overall.false_positives"));
    const outcome *run = EXPECT_PRINTS(PETAL("measure", "db", "--keys", "keys", "--bits", "2,10"),
                                       "Recommendation: bloom at 10");
    EXPECT(!strstr(run->out, "would meet a filter"));
}
END_TEST

START_TEST(a_sample_of_the_lines_tells_the_same_story)
{
    load_in_runs("db", 1, "--bits=10");
    write_mixed(20000, 300);
    const char *json = expect_json(
        PETAL("measure", "db", "--keys", "keys", "keys", "--keys", "keys", "--sample", "5%", "--json"), 0);
    EXPECT(count_at(json, "sampled_from") == 60000);
    ck_assert_double_eq_tol(json_number_at(json, "lookups"), 3000, 200);
    ck_assert_double_eq_tol(json_number_at(json, "overall.saved"), 0.297, 0.03);
    EXPECT_PRINTS(PETAL("measure", "db", "--keys", "keys", "--sample", "5%"), "drawn at random from 20,000");
    EXPECT_FAILURE(PETAL("measure", "db", "--keys", "keys", "--sample", "5%", "--cache", "1m"), 2,
                   "every lookup");
    EXPECT_FAILURE(PETAL("measure", "db", "--keys", "keys", "--sample", "1e-12"), 2, "a larger --sample");
    EXPECT_FAILURE(PETAL("measure", "db", "--sample", "5%"), 2, "--keys FILE");
    EXPECT_FAILURE(PETAL("measure", "db", "keys"), 2, "put --keys before it");
    EXPECT_FAILURE(PETAL("report", "db", "--keys", "keys", "rows", "-o", "rows"), 2, "the file of keys");
}
END_TEST

START_TEST(a_request_too_large_for_memory_is_refused_before_it_starts)
{
    EXPECT_EXIT(PETAL("put", "db", text_of("%060000d", 1), ""), 0);
    EXPECT_FAILURE(PETAL("measure", "db", "--absent", "100M"), 2, "of memory, and the limit is");

    /* Only its first 8 MB are keys. The rest is a hole, which would be refused as one endless line. */
    buffer text = {0};
    for (int i = 0; i < 80000; i++)
        buffer_printf(&text, "%099d\n", i);
    save_lines("keys", &text);
    if (truncate("keys", (off_t)1 << 41) == 0)
        EXPECT_FAILURE(PETAL("measure", "db", "--keys", "keys"), 2, "as in --sample 1%");
}
END_TEST

CLI_SUITE(the_headline_is_the_whole_workloads_saving,
          all_keys_share_one_cache_and_todays_row_equals_the_measurement,
          strace_agrees_with_every_pass_through_a_cache, intervals_hold_the_true_rate_on_skewed_lookups,
          present_keys_meet_other_filters_too, a_sample_of_the_lines_tells_the_same_story,
          a_request_too_large_for_memory_is_refused_before_it_starts)
