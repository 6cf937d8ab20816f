/* measure and demo: their figures, checked against strace. */
#include "cli/workload.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define WORD_LIST "/usr/share/dict/american-english-huge"

static void write_numbers(const char *path, int first, int end, int step)
{
    FILE *file = fopen(path, "w");
    for (int i = first; file && i < end; i += step)
        fprintf(file, "key%06d\n", i);
    EXPECT(file && fclose(file) == 0);
}

static void load_words(void)
{
    const char *path = WORD_LIST;
    if (!file_exists(path)) {
        fputs("The package wamerican-huge is not installed, so the words are made up.\n", stderr);
        write_numbers(path = "words", 0, 900000, 3);
    }
    EXPECT_EXIT(PETAL("load", "words.db", path, "--memtable-size", "1MiB"), 0);
}

/* The even numbers up to 20,000. */
static void load_evens(const char *filter)
{
    write_numbers("evens", 0, 20001, 2);
    EXPECT_EXIT(PETAL("load", "db", "evens", "--filter", filter), 0);
}

typedef struct reads {
    uint64_t calls, bytes;
} reads;

/* measure reads /proc/self/io before and after each pass, which cuts strace's log into stretches: 0 is the
 * loading and sampling, 1 the pass without filters, and 3 the pass with them. */
static void count_table_reads(const char *log_path, reads stretches[4], uint64_t *total)
{
    FILE *log = fopen(log_path, "r");
    EXPECT(log);
    char line[4096];
    for (size_t stretch = 0; fgets(line, sizeof line, log);) {
        stretch += strstr(line, "/io>") != NULL;
        *total += strstr(line, ".sst>") != NULL;
        if (strstr(line, ".sst>") && stretch < 4) {
            stretches[stretch].calls++;
            stretches[stretch].bytes += strtoull(strrchr(line, '=') + 1, NULL, 10);
        }
    }
    EXPECT(fclose(log) == 0);
}

static void expect_strace_agrees(void)
{
    /* LeakSanitizer is a tracer too, and a process can have only one. */
    const char *json = expect_json(
        PETAL_WITH((.program = "strace", .environment = "ASAN_OPTIONS=detect_leaks=0"), "-f", "-y", "-s", "0",
                   "-o", "log", "-e", "trace=read,readv,pread64,preadv,mmap", PETAL_COMMAND, "measure",
                   "words.db", "--json", "--absent", text_of("%llu", (unsigned long long)test_rounds(10000))),
        0);
    reads stretches[4] = {0};
    uint64_t total = 0;
    count_table_reads("log", stretches, &total);
    ck_assert_uint_eq(total, count_at(json, "table_reads"));
    SKIP_UNLESS(file_exists("/proc/self/io"), "without /proc/self/io the passes cannot be told apart");
    ck_assert_uint_eq(stretches[1].calls, count_at(json, "filters_off.block_reads"));
    ck_assert_uint_eq(stretches[1].bytes, count_at(json, "filters_off.bytes_read"));
    ck_assert_uint_eq(stretches[3].calls, count_at(json, "filters_on.block_reads"));
    ck_assert_uint_eq(stretches[3].bytes, count_at(json, "filters_on.bytes_read"));
    if (!strstr(json, "\"kernel_read_calls\":null"))
        ck_assert_uint_eq(stretches[1].calls, count_at(json, "filters_off.kernel_read_calls"));
}

START_TEST(filters_save_98_percent_of_the_reads_on_a_dictionary_and_strace_agrees)
{
    load_words();
    const unsigned long long lookups = test_rounds(100000);
    const char *json =
        expect_json(PETAL("measure", "words.db", "--absent", text_of("%llu", lookups), "--json"), 0);
    EXPECT(count_at(json, "absent") == lookups && count_at(json, "present") == 0);
    ck_assert_uint_ge(count_at(json, "filters_off.block_reads"), lookups * 99 / 100);
    ck_assert_uint_le(count_at(json, "filters_on.block_reads"),
                      count_at(json, "filters_off.block_reads") / 50);
    SKIP_UNLESS(can_strace(), "strace is not installed, or may not trace here");
    expect_strace_agrees();
}
END_TEST

START_TEST(each_sort_of_key_is_counted_apart)
{
    load_evens("bloom");
    EXPECT_EXIT(PETAL("delete", "db", "key000010", "--no-compaction"), 0);
    write_numbers("keys", 0, 21000, 1);
    const char *json = expect_json(PETAL("measure", "db", "--keys", "keys", "--json"), 0);
    EXPECT(count_at(json, "lookups") == 21000 && count_at(json, "present") == 10000);
    EXPECT(count_at(json, "present_filters_on.block_reads") == 10000);

    /* 10,000 lie between the stored keys, one is deleted, and 999 are out of range and cost nothing. */
    const char *deep = strstr(json, "\"entries\":10001");
    EXPECT(deep && count_at(deep, "range_skips") == 999 &&
           count_at(json, "filters_off.block_reads") == 10001);
    EXPECT(count_at(deep, "false_positives") + count_at(deep, "filter_negatives") == 10000);
    EXPECT(count_at(json, "filters_on.block_reads") == count_at(deep, "false_positives") + 1);
    const double rate = json_number_at(deep, "observed_rate");
    EXPECT(json_number_at(deep, "rate_low") < rate && rate < json_number_at(deep, "rate_high"));
    ck_assert_double_eq_tol(rate, json_number_at(deep, "predicted_rate"), 0.003);
    ck_assert_double_eq_tol(json_number_at(deep, "rate_high") - json_number_at(deep, "rate_low"),
                            2 * 1.96 * sqrt(rate * (1 - rate) / 10000), 0.0001);

    const outcome *run = EXPECT_PRINTS(PETAL("measure", "db", "--keys", "keys"),
                                       "21,000 lookups: 11,000 absent, 10,000 present.\n");
    EXPECT_PRINTS(run, "Deleted or expired: 1 absent key");
    EXPECT_PRINTS(run, "repaid after");
}
END_TEST

START_TEST(no_pass_warms_the_cache_for_another)
{
    load_evens("none");
    const char *json =
        expect_json(PETAL("measure", "db", "--absent", "2000", "--cache", "8MiB", "--json"), 0);
    EXPECT(count_at(json, "filters_on.block_reads") == count_at(json, "filters_off.block_reads"));
    EXPECT(count_at(json, "filters_on.block_reads") + count_at(json, "filters_on.cache_hits") == 2000);
    EXPECT(count_at(json, "filters_on.block_reads") > 0 && count_at(json, "filters_on.cache_hits") > 1000);
    EXPECT(count_at(PETAL("measure", "db", "--absent", "2000", "--json")->out, "filters_on.block_reads") ==
           2000);

    const outcome *direct = PETAL("measure", "db", "--absent", "200", "--direct", "--json");
    if (direct->status == 0)
        EXPECT(count_at(direct->out, "filters_off.block_reads") == 200);
    else
        EXPECT_FAILURE(direct, 2, "no direct reads");
}
END_TEST

START_TEST(the_recommended_command_gives_the_promised_saving)
{
    load_evens("none");
    const petal_slice manifest = read_file("db/MANIFEST");
    const outcome *run =
        PETAL("measure", "db", "--absent", "20000", "--bits", "16,4,10", "--filter", "ribbon,bloom");
    EXPECT_PRINTS(run, "No SSTable has a filter");
    EXPECT_PRINTS(run, "Recommendation: bloom at 10 bits per key");
    EXPECT_PRINTS(run, "`petal config db filter=bloom bits=10 && petal compact db`");
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--bits", "8,10", "--filter", "bloom,ribbon"),
                  "Recommendation: ribbon at 8 bits");
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--bits", "2,4"), "try more bits");
    const char *json = expect_json(PETAL("measure", "db", "--absent", "20000", "--bits", "10", "--json"), 0);
    EXPECT(slice_equal(manifest, read_file("db/MANIFEST")));

    EXPECT_EXIT(PETAL("config", "db", "filter=bloom", "bits=10"), 0);
    EXPECT_EXIT(PETAL("compact", "db"), 0);
    ck_assert_double_eq_tol(
        json_number_at(PETAL("measure", "db", "--absent", "20000", "--json")->out, "saved"),
        json_number_at(json, "what_if.saved"), 0.003);
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "100", "--bits", "10"), "the store's setting already");
}
END_TEST

START_TEST(a_recommendation_is_for_the_compacted_store_and_says_what_todays_runs_waste)
{
    for (int first = 0; first < 3; first++) {
        write_numbers("keys", first, 30000, 4);
        EXPECT_EXIT(PETAL("load", "db", "keys", "--no-compaction"), 0);
    }
    const outcome *run = EXPECT_PRINTS(PETAL("measure", "db", "--absent", "1000", "--bits", "10,14"),
                                       "Recommendation: bloom at 10 bits");
    EXPECT_PRINTS(run, "should waste about 10 reads");
    EXPECT_PRINTS(run, "In 3 runs like today's they would waste about 2");
    EXPECT_PRINTS(run, "`petal compact db`");
}
END_TEST

START_TEST(a_store_with_nothing_to_measure_says_why)
{
    EXPECT_EXIT(PETAL("put", "db", "apple", "red", "--no-close"), 0);
    const outcome *run =
        EXPECT_PRINTS(PETAL("measure", "db", "--absent", "10", "--bits", "8"), "no SSTables");
    EXPECT_PRINTS(run, "Still in the WAL");
    EXPECT_PRINTS(run, "No recommendation");
    EXPECT(strstr(expect_json(PETAL("measure", "db", "--absent", "10", "--bits", "8", "--json"), 0),
                  "\"saved\":null"));
    EXPECT_EXIT(PETAL("flush", "db"), 0);
    EXPECT_PRINTS(PETAL("measure", "db", "--absent", "10"), "all lie outside the SSTables' ranges");
    EXPECT_PRINTS(PETAL_FED("apple\n", "measure", "db", "--keys", "-"), "Every key was present");
    EXPECT_PRINTS(PETAL_FED("fig\nfig\n", "measure", "db", "--keys", "-"), "only 1 distinct absent key");
}
END_TEST

START_TEST(mistakes_are_refused_by_name)
{
    EXPECT_FAILURE(PETAL("measure", "db"), 2, "no store");
    load_evens("bloom");
    EXPECT_FAILURE(PETAL("measure", "db", "--key", "evens"), 2, "--keys FILE");
    EXPECT_FAILURE(PETAL("demo", "--key", "evens"), 2, "--keys FILE");
    EXPECT_FAILURE(PETAL("measure", "db", "--keys", "evens", "--absent", "5"), 2, "--absent");
    EXPECT_FAILURE(PETAL("measure", "db", "--absent", "0"), 2, "from 1 to");
    EXPECT_FAILURE(PETAL("measure", "db", "--bits", "4,25"), 2, "1 to 24");
    EXPECT_FAILURE(PETAL("measure", "db", "--filter", "cuckoo"), 2, "bloom|ribbon");
    EXPECT_FAILURE(PETAL_FED("\n", "measure", "db", "--keys", "-"), 2, "holds no keys");
}
END_TEST

START_TEST(the_demo_fits_a_screen_and_leaves_nothing)
{
    EXPECT(mkdir("scratch", 0700) == 0);
    const outcome *run =
        EXPECT_PRINTS(PETAL_WITH((.environment = "TMPDIR=scratch"), "demo"), "200,000 keys in 4 SSTables");
    EXPECT_PRINTS(run, "read avoided");
    EXPECT(strtod(strrchr(run->out, '%') - strlen("99.9"), NULL) > 98);
    size_t lines = 0;
    for (const char *line = run->out; *line; line = strchr(line, '\n') + 1, lines++)
        ck_assert_uint_le(strcspn(line, "\n"), 80);
    EXPECT(lines <= 32 && remove("scratch") == 0);
}
END_TEST

START_TEST(the_demo_and_measure_read_keys_as_load_does)
{
    write_text("staff.csv",
               "\xef\xbb\xbfStaff\r\n\r\nid;Email\r\n1;ann@x\r\n2;\033[2Jbob@x\r\n3;cy@x\r\n4;ann@x");
    const outcome *run = PETAL_WITH((.terminal = true), "demo", "--keys", "staff.csv", "--key", "email");
    EXPECT(!strstr(EXPECT_PRINTS(run, "stored 3 keys")->out, "\033[2J"));
    expect_json(PETAL_FED("one\n", "demo", "--keys", "-", "--json"), 0);
    EXPECT_EXIT(PETAL("put", "db", "cy@x", ""), 0);
    EXPECT_PRINTS(PETAL("measure", "db", "--keys", "staff.csv", "--key", "email"), "3 absent, 1 present");
}
END_TEST

CLI_SUITE(filters_save_98_percent_of_the_reads_on_a_dictionary_and_strace_agrees,
          each_sort_of_key_is_counted_apart, no_pass_warms_the_cache_for_another,
          the_recommended_command_gives_the_promised_saving,
          a_recommendation_is_for_the_compacted_store_and_says_what_todays_runs_waste,
          a_store_with_nothing_to_measure_says_why, mistakes_are_refused_by_name,
          the_demo_fits_a_screen_and_leaves_nothing, the_demo_and_measure_read_keys_as_load_does)
