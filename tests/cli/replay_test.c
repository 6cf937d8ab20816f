/* replay: its figures, checked against the C API and strace; its advice; and what it takes of the machine. */
#include "cli/replay_trace.h"

#include <math.h>
#include <petal/inspect.h>
#include <sched.h>
#include <signal.h>

#define OPERATIONS 12000
#define SMALL_MEMTABLE "--memtable-size", "48KiB"
#define SMALL SMALL_MEMTABLE, "--cache", "64KiB"

static sample_trace write_usual_trace(void)
{
    return write_trace("trace.csv", CSV_HEADER, write_as_csv, 7, OPERATIONS);
}

static uint64_t lookup_reads(const char *pass)
{
    return count_in(pass, "block_reads") + count_in(pass, "index_reads") + count_in(pass, "filter_reads");
}

/* The text of a pass's object. */
static const char *pass_in(const char *json, const char *name)
{
    const char *start = strchr(strstr(json, text_of("\"%s\":", name)), '{');
    return text_of("%.*s", (int)strcspn(start, "}"), start);
}

static void expect_the_counts_of_the_api(const char *json, const char *name, petal_filter_kind filter)
{
    static const char zeros[200];
    petal_db *db = NULL;
    EXPECT_OK(petal_open(name,
                         PETAL_OPTIONS(.create = true, .no_threads = true, .filter = filter,
                                       .memtable_size = 48 << 10, .cache_size = 64 << 10,
                                       .compression = PETAL_COMPRESSION_NONE),
                         &db, &error));
    sample_trace trace = sample_trace_of(7, OPERATIONS / 2);
    petal_buffer value = {0};
    for (size_t i = 0; i < OPERATIONS; i++) {
        const sample_op op = sample_trace_next(&trace);
        if (op.kind == SAMPLE_GET)
            EXPECT_STATUS(op.size ? PETAL_OK : PETAL_NOT_FOUND,
                          petal_get(db, NULL, petal_str(op.key), &value, &error));
        else if (op.kind == SAMPLE_PUT)
            EXPECT_OK(petal_put(db, NULL, petal_str(op.key), slice_of(zeros, op.size), &error));
        else
            EXPECT_OK(petal_delete(db, NULL, petal_str(op.key), &error));
    }
    uint64_t live_bytes = 0;
    for (size_t i = 0; i < trace.keys; i++)
        live_bytes += trace.sizes[i] ? strlen("k01234567") + trace.sizes[i] : 0;
    petal_stats *stats = NULL;
    EXPECT_OK(petal_flush(db, &error));
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    const petal_store_stats *store = petal_stats_store(stats);
    const char *pass = pass_in(json, name);
    EXPECT(store->compactions > 0 && store->reads.block_reads > 100);
    EXPECT_COUNT(pass, "block_reads", store->reads.block_reads);
    EXPECT_COUNT(pass, "bytes_read", store->reads.block_bytes);
    EXPECT_COUNT(pass, "cache_hits", store->reads.cache_hits);
    EXPECT_COUNT(pass, "false_positives", store->reads.false_positives);
    EXPECT(count_in(pass, "filter_bytes") >= store->filter_bytes);
    /* A table's random identity may take a byte more or less. */
    EXPECT(fabs(json_number_at(pass, "write_amplification") - store->write_amplification) < 1e-3);
    EXPECT(fabs(json_number_at(pass, "space_amplification") -
                ((double)store->table_bytes / (double)live_bytes)) < 1e-3);
    petal_stats_free(stats);
    petal_buffer_free(&value);
    sample_trace_end(&trace);
    EXPECT_OK(petal_close(db, &error));
}

START_TEST(the_counts_are_those_of_the_same_calls_through_the_api)
{
    write_usual_trace();
    const char *json = REPLAY_JSON("trace.csv", SMALL, "--compression", "none");
    expect_the_counts_of_the_api(json, "filters_on", PETAL_FILTER_BLOOM);
    expect_the_counts_of_the_api(json, "filters_off", PETAL_FILTER_NONE);
    const double on = json_number_at(json, "filters_on.block_reads");
    const double off = json_number_at(json, "filters_off.block_reads");
    const char *alone = REPLAY_JSON("trace.csv", SMALL, "--compression", "none", "--no-baseline");
    ck_assert_str_eq(pass_in(alone, "filters_on"), pass_in(json, "filters_on"));
    EXPECT(strstr(alone, "\"saved\":null,\"filters_on") && strstr(alone, "\"filters_off\":null"));
    EXPECT(on < off / 2 && fabs(json_number_at(json, "saved") - (1 - (on / off))) < 1e-12);
}
END_TEST

START_TEST(the_same_trace_gives_the_same_output_and_its_course_adds_up)
{
    const sample_trace trace = write_usual_trace();
    const char *json = REPLAY_JSON("trace.csv", SMALL);
    EXPECT_OUTPUT(PETAL_FED(read_file("trace.csv").data, "replay", "-", SMALL, "--json", "--scratch", "."),
                  json);
    uint64_t parts = 0;
    uint64_t absent = 0;
    uint64_t on = 0;
    uint64_t off = 0;
    for (const char *part = json; (part = strstr(part + 1, "{\"operations\"")); parts++) {
        EXPECT_COUNT(part, "operations", OPERATIONS / 50);
        absent += count_in(part, "absent");
        on += count_in(part, "block_reads_on");
        off += count_in(part, "block_reads_off");
    }
    EXPECT(parts == 50 && absent == trace.absent);
    EXPECT_COUNT(json, "course.block_reads_off", 0); /* The first stretch fits in the memtable. */
    EXPECT_COUNT(json, "filters_on.block_reads", on);
    EXPECT_COUNT(json, "filters_off.block_reads", off);
    EXPECT_PRINTS(REPLAY("trace.csv", SMALL),
                  text_of("Filters saved %.1f%% of the workload's", 100 * json_number_at(json, "saved")));
    EXPECT(count_files("petal-replay-*") == 0);
}
END_TEST

/* A store reads a file's 32-byte header before it deletes the file, and does not count that. */
static uint64_t traced_reads(const char *log_path, const char *folder)
{
    FILE *log = fopen(log_path, "r");
    EXPECT(log);
    uint64_t count = 0;
    for (char line[4096]; fgets(line, sizeof line, log);)
        count += strstr(line, folder) && strstr(line, ".sst>") && !strstr(line, ", 32, 0)");
    EXPECT(fclose(log) == 0);
    return count;
}

START_TEST(strace_sees_the_reads_that_are_reported)
{
    SKIP_UNLESS(can_strace(), "strace is not installed, or may not trace here");
    write_usual_trace();
    /* LeakSanitizer is a tracer too, and a process can have only one. */
    const char *json = expect_json(
        PETAL_WITH((.program = "strace", .environment = "ASAN_OPTIONS=detect_leaks=0"), "-f", "--seccomp-bpf",
                   "-y", "-s", "0", "-o", "log", "-e", "trace=read,readv,pread64,preadv,preadv2,mmap",
                   PETAL_COMMAND, "replay", "trace.csv", SMALL, "--scratch", ".", "--json"),
        0);
    const char *on = pass_in(json, "filters_on");
    const char *off = pass_in(json, "filters_off");
    ck_assert_uint_eq(traced_reads("log", "/bloom-10/"), lookup_reads(on) + count_in(on, "compaction_reads"));
    ck_assert_uint_eq(traced_reads("log", "/none/"), lookup_reads(off) + count_in(off, "compaction_reads"));
    EXPECT_COUNT(json, "table_reads", traced_reads("log", "/"));
}
END_TEST

static const char *next_choice(const char *after)
{
    return strstr(after + 1, "{\"block_reads\"");
}

/* Replays with the flags that the text's advice gives, and with `cache` if they name none. */
static const char *follow_advice(const outcome *advice, const char *cache)
{
    char kind[16];
    char bits[16];
    char size[16];
    const char *flags = strstr(advice->out, "`--filter");
    EXPECT(flags);
    EXPECT(sscanf(flags, "`--filter %15s --bits %15[0-9.] --cache %15[^`]", kind, bits, size) ==
           (cache ? 2 : 3));
    return REPLAY_JSON("trace.csv", SMALL_MEMTABLE, "--filter", kind, "--bits", bits, "--cache",
                       cache ? cache : size);
}

START_TEST(the_recommended_filter_is_the_cheapest_near_the_best)
{
    write_usual_trace();
    /* With a cache, second filters would make up for much of what 2 bits lack. */
    const char *json = REPLAY_JSON("trace.csv", SMALL_MEMTABLE, "--cache", "0", "--bits", "20,2,12,2",
                                   "--filter", "ribbon,none,bloom");
    double best = 0;
    size_t rows = 0;
    for (const char *row = strstr(json, "what_if"); (row = next_choice(row)); rows++)
        best = fmax(best, json_number_at(row, "saved"));
    ck_assert_uint_eq(rows, 6);
    EXPECT(json_number_at(json, "saved") >= best - 0.01 &&
           json_number_at(json, "what_if.saved") < best - 0.1);
    EXPECT_COUNT(json, "recommendation.bits", 12);
    EXPECT(strstr(json, "\"recommendation\":{\"filter\":\"bloom\""));
    const char *again =
        follow_advice(REPLAY("trace.csv", SMALL_MEMTABLE, "--cache", "0", "--bits", "2,12"), "0");
    EXPECT(strncmp(again, json, (size_t)(strstr(json, "table_reads") - json)) == 0);
}
END_TEST

START_TEST(the_best_split_keeps_to_the_memory_and_gives_the_promised_reads)
{
    write_usual_trace();
    const char *json = REPLAY_JSON("trace.csv", SMALL_MEMTABLE, "--memory", "40KiB");
    const char *chosen = pass_in(json, "filters_on");
    size_t rows = 0;
    for (const char *row = strstr(json, "what_if"); (row = next_choice(row)); rows++) {
        const uint64_t used = count_in(row, "filter_bytes") + count_in(row, "cache_size");
        EXPECT(used <= 40 << 10 && used > 36 << 10);
        EXPECT(lookup_reads(row) >= lookup_reads(chosen));
    }
    EXPECT(rows >= 8 && lookup_reads(chosen) < lookup_reads(pass_in(json, "filters_off")));
    EXPECT_COUNT(json, "filters_off.cache_size", 40 << 10);
    const char *bits = text_of("%g", json_number_at(json, "recommendation.bits"));
    const outcome *advice = REPLAY("trace.csv", SMALL_MEMTABLE, "--memory", "40KiB", "--bits", bits);
    const char *again = follow_advice(advice, NULL);
    EXPECT_PRINTS(advice, text_of(".cache_size = %.0f`", json_number_at(again, "filters_on.cache_size")));
    again = REPLAY_JSON("trace.csv", SMALL_MEMTABLE, "--bits", bits, "--cache",
                        text_of("%.0f", json_number_at(json, "recommendation.cache_size")));
    ck_assert_str_eq(pass_in(again, "filters_on"), chosen);
}
END_TEST

START_TEST(a_near_tie_is_called_one_and_a_clear_win_is_not)
{
    write_usual_trace();
    const outcome *run = REPLAY("trace.csv", SMALL_MEMTABLE, "--memory", "40KiB", "--bits", "4,8,12,16,20");
    EXPECT_PRINTS(run, "All from 12 to 20 bits are within 2%");
    EXPECT_PRINTS(run, "These figures are for a memtable of ");
    run = REPLAY("trace.csv", SMALL_MEMTABLE, "--memory", "40KiB", "--bits", "4,16");
    EXPECT(strstr(run->out, "Recommendation: bloom") && !strstr(run->out, "All from"));
}
END_TEST

static void load_numbered(const char *store, int first, int end, int step)
{
    FILE *file = fopen("rows.csv", "w");
    EXPECT(file && fputs("key,value\n", file) >= 0);
    for (int i = first; i < end; i += step)
        fprintf(file, "key%06d,%x%x\n", i, (unsigned)i * 2654435761U, (unsigned)i * 40503U);
    EXPECT(fclose(file) == 0);
    EXPECT_EXIT(PETAL("load", store, "rows.csv", "--no-compaction"), 0);
}

/* Gets of keys below `end`, in steps of `step`, picked at random. */
static void write_gets(int count, size_t end, size_t step)
{
    uint64_t random = 3;
    FILE *file = fopen("gets.csv", "w");
    EXPECT(file && fputs("op,key\n", file) >= 0);
    for (int i = 0; i < count; i++)
        fprintf(file, "get,key%06zu\n", test_below(&random, end / step) * step);
    EXPECT(fclose(file) == 0);
}

START_TEST(where_every_key_is_present_all_the_memory_goes_to_the_cache)
{
    load_numbered("db", 0, 20000, 1);
    write_gets(5000, 20000, 1);
    const outcome *run =
        EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "db", "--memory", "48KiB", "--bits", "12,24"),
                      "Recommendation: no filters, and a cache of 48.0 KiB");
    EXPECT_PRINTS(run, "Filters of 24 bits per key or more do not fit");
    EXPECT_COUNT(REPLAY_JSON("gets.csv", "--onto", "db", "--filter", "none"), "filters_on.filter_bytes", 0);
}
END_TEST

START_TEST(onto_starts_from_a_copy_and_leaves_the_store_alone)
{
    load_numbered("db", 0, 20000, 4);
    load_numbered("db", 2, 20000, 4);
    petal_db *writer = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.no_threads = true), &writer, &error));
    EXPECT_OK(petal_put(writer, NULL, petal_str("in the log"), petal_str(""), &error));
    const char *before = PETAL("dump", "db")->out;
    const size_t files = count_files("db/*");
    write_text("writes.csv",
               "op,key\nget,in the log\nget,key000002\ndelete,key000002\nget,key000002\nput,new\n");
    const char *json = REPLAY_JSON("writes.csv", "--onto", "db");
    EXPECT_COUNT(json, "present", 2);
    EXPECT_COUNT(json, "absent", 1);
    write_text("hits", "0,key000004,9,50,1,get,0\n0,lost,4,50,1,get,0\n");
    EXPECT_COUNT(REPLAY_JSON("hits", "--onto", "db"), "stored_first", 1);
    EXPECT(count_files("db/*") == files && strcmp(PETAL("dump", "db")->out, before) == 0);
    EXPECT_OK(petal_close(writer, &error));

    /* The tree is the store's own: without filters, an absent key costs a read in both runs. */
    write_gets(2000, 20000, 1);
    json = REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0");
    EXPECT_COUNT(json, "gets_that_could_change", 0);
    EXPECT(count_in(json, "filters_off.block_reads") >
           (2 * count_in(json, "absent")) + count_in(json, "present"));
    EXPECT(count_in(json, "filters_on.block_reads") < count_in(json, "present") + 100);
    json = REPLAY_JSON("gets.csv", "--onto", "db", "--sample", "50%");
    EXPECT(fabs((json_number_at(json, "present") / json_number_at(json, "gets")) - 0.5) < 0.1);
}
END_TEST

START_TEST(a_store_that_follows_the_advice_makes_the_promised_reads)
{
    load_numbered("db", 0, 40000, 8);
    load_numbered("db", 4, 40000, 8);
    write_gets(8000, 40000, 1);
    const char *promised =
        REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0", "--bits", "1,5", "--filter", "ribbon");
    EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "db", "--cache", "0", "--bits", "1,5", "--filter", "ribbon"),
                  "`petal config DB filter=ribbon bits=5 && petal compact DB --in-place`");
    EXPECT_EXIT(PETAL("config", "db", "filter=ribbon", "bits=5"), 0);
    EXPECT_EXIT(PETAL("compact", "db", "--in-place"), 0);
    /* The store's tables may get other numbers than the copy's, and so make other false positives. */
    const char *found = REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0");
    EXPECT(fabs(json_number_at(found, "saved") - json_number_at(promised, "saved")) < 0.01);
    EXPECT_COUNT(found, "filters_on.filter_bytes", count_in(promised, "recommendation.filter_bytes"));
}
END_TEST

START_TEST(other_filters_are_tried_on_the_tree_that_the_store_has)
{
    for (int run = 0; run < 12; run++)
        load_numbered("db", 2 * run, 24000, 24);
    write_gets(3000, 24000, 1);
    const char *own = REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0");
    EXPECT(count_in(own, "runs_at_start") == 12 && json_number_at(own, "saved") > 0.9 &&
           !strstr(own, "usual_tree"));
    static const char *const others[][2] = {
        {"--bits", "10"}, {"--filter", "ribbon"}, {"--block-size", "2KiB"}, {"--sample", "50%"}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const char *json =
            REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0", others[i][0], others[i][1]);
        EXPECT(count_in(json, "runs_at_start") == 12 &&
               fabs(json_number_at(json, "saved") - json_number_at(own, "saved")) < 0.02);
    }
    EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "db", "--bits", "10"),
                  "block reads, from a store of 12 sorted runs.");
}
END_TEST

START_TEST(a_store_of_one_run_also_gets_the_figure_for_a_tree_as_writes_leave_it)
{
    load_numbered("db", 0, 20000, 2);
    write_gets(3000, 20000, 1);
    const char *json = REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0");
    EXPECT(count_in(json, "runs_at_start") == 1 && fabs(json_number_at(json, "saved") - 0.5) < 0.03);
    /* An absent key is looked for in all three, and a present one in two on average. */
    EXPECT(count_in(json, "usual_tree.runs_at_start") == 3 &&
           fabs(json_number_at(json, "usual_tree.saved") - 0.8) < 0.03);
    const char *dealt = REPLAY_JSON("gets.csv", "--onto", "db", "--cache", "0", "--runs", "3");
    EXPECT_COUNT(dealt, "filters_off.block_reads", count_in(json, "usual_tree.block_reads_off"));
    EXPECT_COUNT(dealt, "present", count_in(json, "present"));
    EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "db", "--cache", "0"),
                  "1 sorted run.\nFrom 3 runs, as random writes leave a store");
    EXPECT_FAILURE(REPLAY("gets.csv", "--runs", "3"), 2, "goes with --onto");
    EXPECT_FAILURE(REPLAY("gets.csv", "--onto", "db", "--runs", "21"), 2, "from 1 to 20");
}
END_TEST

START_TEST(a_few_block_reads_carry_no_advice)
{
    load_numbered("db", 0, 600, 1);
    write_gets(5000, 600, 1);
    const outcome *run = EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "db", "--memory", "1MiB"),
                                       "No recommendation: that takes 1,000 block reads");
    EXPECT(!strstr(run->out, "filter=none"));
    EXPECT(strstr(REPLAY_JSON("gets.csv", "--onto", "db", "--bits", "2,10"), "\"recommendation\":null"));

    /* With many reads that are the same either way, a tie is no reason to go without filters. */
    load_numbered("large", 0, 250000, 1);
    write_gets(20000, 250000, 1);
    EXPECT_PRINTS(REPLAY("gets.csv", "--onto", "large", "--memory", "64MiB", "--bits", "10"),
                  "Recommendation: bloom");
}
END_TEST

START_TEST(the_advice_comes_in_rocksdbs_terms_too)
{
    write_usual_trace();
    const outcome *run =
        REPLAY("trace.csv", SMALL_MEMTABLE, "--cache", "0", "--bits", "1,14", "--filter-budget", "uniform");
    EXPECT_PRINTS(run, "In RocksDB: `NewBloomFilterPolicy(14)`\n");
    run = REPLAY("trace.csv", SMALL_MEMTABLE, "--cache", "0", "--bits", "1,10", "--filter", "ribbon");
    EXPECT_PRINTS(EXPECT_PRINTS(run, "ribbon at 10 bits"), "In RocksDB: `NewRibbonFilterPolicy(14.");
    /* Second filters make up for so few bits here, and RocksDB has none. */
    const char *json = REPLAY_JSON("trace.csv", SMALL, "--bits", "4,5");
    EXPECT(json_number_at(json, "recommendation.rocksdb_bits") >
           json_number_at(json, "recommendation.bits") + 2);
}
END_TEST

/* Runs of 32 neighbouring keys are written together, and read together. */
static void write_block_trace(int extents)
{
    uint64_t random = 9;
    FILE *file = fopen("blocks.csv", "w");
    EXPECT(file && fputs("op,key\n", file) >= 0);
    for (int i = 0; i < extents; i++) {
        const size_t start = test_below(&random, 800) * 32;
        for (size_t block = start; block < start + (i % 2 ? 32 : 1); block++)
            fprintf(file, "put,%07zu\n", block);
        for (size_t block = test_below(&random, 800) * 32, end = block + 32; block < end; block++)
            fprintf(file, "get,%07zu\n", block);
    }
    EXPECT(fclose(file) == 0);
}

START_TEST(a_sample_that_misleads_is_withheld_and_one_that_holds_is_called_an_estimate)
{
    write_block_trace(3000);
#define SAMPLE_OF_BLOCKS                                                                                     \
    "blocks.csv", "--memtable-size", "512KiB", "--cache", "512KiB", "--bits", "6,10", "--sample", "5%"
    const char *json = REPLAY_JSON(SAMPLE_OF_BLOCKS, "-o", "page.html");
    EXPECT(fabs(json_number_at(json, "checked_sample.saved") - json_number_at(json, "full_replay.saved")) >
           0.05);
    EXPECT(strstr(json, "\"saved\":null,\"filters_on") && strstr(json, "\"recommendation\":null") &&
           strstr(json, "\"withheld\":true"));
    EXPECT(strstr(read_file("page.html").data, "<b>-</b>of block reads saved: withheld"));
    const outcome *run = EXPECT_PRINTS(REPLAY(SAMPLE_OF_BLOCKS), "The saving is withheld");
    EXPECT(!strstr(run->out, "Filters saved") && !strstr(run->out, "tenth of the trace"));

    write_usual_trace();
    run = EXPECT_PRINTS(REPLAY("trace.csv", SMALL_MEMTABLE, "--cache", "0", "--sample", "50%"),
                        "Filters saved an estimated");
    EXPECT_PRINTS(run, "On the whole trace, a full replay saved");
}
END_TEST

START_TEST(a_long_trace_checks_its_sample_on_its_start)
{
    load_numbered("db", 0, 2000, 2);
    FILE *file = fopen("long.csv", "w");
    EXPECT(file && fputs("key,op,op_count\n", file) >= 0);
    for (int i = 0; i < 1500; i++)
        fprintf(file, "beyond%d,GET,1000\n", i);
    EXPECT(fclose(file) == 0);
    const char *json = REPLAY_JSON("long.csv", "--onto", "db", "--sample", "1%");
    EXPECT_COUNT(json, "checked_operations", 1000000);
    EXPECT_COUNT(json, "sample.trace.gets", 1500000);
}
END_TEST

START_TEST(a_sample_comes_near_the_full_replay_and_shows_its_error)
{
    const sample_trace trace = write_trace("trace.csv", CSV_HEADER, write_as_csv, 5, 100000);
    const char *json = REPLAY_JSON("trace.csv", "--memtable-size", "768KiB", "--cache", "768KiB", "--sample",
                                   "25%", "--check-sample");
    const char *full = REPLAY_JSON("trace.csv", "--memtable-size", "768KiB", "--cache", "768KiB");
    EXPECT_COUNT(json, "sample.trace.gets", trace.gets);
    EXPECT_COUNT(json, "full_replay.block_reads_on", count_in(full, "filters_on.block_reads"));
    EXPECT_COUNT(json, "full_replay.block_reads_off", count_in(full, "filters_off.block_reads"));
    EXPECT_COUNT(json, "estimate.block_reads_off", 4 * count_in(json, "filters_off.block_reads"));
    EXPECT(fabs((json_number_at(json, "keys") / json_number_at(full, "keys")) - 0.25) < 0.01);
    EXPECT(fabs(json_number_at(json, "saved") - json_number_at(full, "saved")) < 0.05);
    EXPECT(fabs((json_number_at(json, "estimate.block_reads_off") /
                 json_number_at(full, "filters_off.block_reads")) -
                1) < 0.2);
}
END_TEST

START_TEST(a_trace_that_fits_in_the_memtable_says_so_and_names_a_size_that_works)
{
    write_usual_trace();
    const outcome *run = EXPECT_PRINTS(REPLAY("trace.csv", "--bits", "4,8"), "fit in the memtable");
    EXPECT_PRINTS(run, "No recommendation");
    EXPECT_PRINTS(run, "--memtable-size 16KiB");
    EXPECT(strstr(REPLAY_JSON("trace.csv", "--memory", "1MiB"), "\"saved\":null"));
    EXPECT(strstr(REPLAY_JSON("trace.csv", "--memtable-size", "16KiB"), "\"fits_in_memtable\":false"));
}
END_TEST

/* Every key gets one get. Every thousandth is deleted before that, far earlier. */
static const outcome *replay_distinct_keys(unsigned keys)
{
    FILE *file = fopen("many.csv", "w");
    EXPECT(file && fputs("op,key\n", file) >= 0);
    for (unsigned i = 0; i < keys; i++) {
        fprintf(file, "get,%u\n", i);
        if (i % 1000 == 0)
            fprintf(file, "delete,%u\n", i + (keys / 2));
    }
    EXPECT(fclose(file) == 0);
    const outcome *run = EXPECT_EXIT(REPLAY("many.csv", "--filter", "none", "--json"), 0);
    EXPECT_COUNT(run->out, "keys", keys + (keys / 2000));
    EXPECT_COUNT(run->out, "gets_that_could_change", keys - (keys / 2000));
    return run;
}

START_TEST(memory_does_not_grow_with_the_trace_and_the_keys_are_still_counted_exactly)
{
    const uint64_t small = replay_distinct_keys(20000)->peak_memory;
    const uint64_t large = replay_distinct_keys(700000)->peak_memory;
    /* Sanitizers keep freed memory for a while, and have their own for each byte. */
    if (test_rounds(100) >= 100)
        ck_assert_uint_lt(large, small + (3 << 20));
}
END_TEST

START_TEST(an_interrupted_replay_removes_its_stores)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    write_text("endless.csv", "key,op,size,op_count,key_size\nk,SET,100,4000000000,1\n");
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        signal(signals[i], SIG_DFL); /* Whoever runs the tests may ignore it. */
        const process child = process_start(&(run_options){.environment = "TMPDIR=."},
                                            WORDS("replay", "endless.csv", "--memtable-size", "4KiB"));
        while (count_files("petal-replay-*/none/*.sst") == 0)
            sched_yield();
        EXPECT(kill(child.id, signals[i]) == 0);
        const outcome *run = EXPECT_EXIT(process_finish(&child), 128 + signals[i]);
        EXPECT(count_files("petal-replay-*") == 0 && !*run->err);
    }
}
END_TEST

START_TEST(a_replay_that_would_fill_the_disk_does_not_start)
{
    FILE *file = fopen("huge.csv", "w");
    EXPECT(file && fputs(CSV_HEADER, file) >= 0);
    for (int i = 0; i < 200000; i++)
        fprintf(file, "put,%d,256MiB\n", i);
    EXPECT(fclose(file) == 0);
    /* The limit keeps the disk safe if the check should ever fail. */
    const outcome *run = PETAL_WITH((.file_size_limit = 16 << 20), "replay", "huge.csv", "--scratch", ".");
    EXPECT_FAILURE(run, 3, "TiB of disk space, and . has");
    write_usual_trace();
    EXPECT_FAILURE(PETAL_WITH((.file_size_limit = 4096), "replay", "trace.csv", "--scratch", "."), 3,
                   "--scratch");
    EXPECT_EXIT(PETAL_WITH((.file_size_limit = 300000), "replay", "trace.csv", "--scratch", "."), 3);
    EXPECT(count_files("petal-replay-*") == 0);
}
END_TEST

CLI_SUITE(other_filters_are_tried_on_the_tree_that_the_store_has,
          a_store_of_one_run_also_gets_the_figure_for_a_tree_as_writes_leave_it,
          a_few_block_reads_carry_no_advice, the_advice_comes_in_rocksdbs_terms_too,
          a_sample_that_misleads_is_withheld_and_one_that_holds_is_called_an_estimate,
          a_long_trace_checks_its_sample_on_its_start, the_counts_are_those_of_the_same_calls_through_the_api,
          the_same_trace_gives_the_same_output_and_its_course_adds_up,
          strace_sees_the_reads_that_are_reported, the_recommended_filter_is_the_cheapest_near_the_best,
          the_best_split_keeps_to_the_memory_and_gives_the_promised_reads,
          a_near_tie_is_called_one_and_a_clear_win_is_not,
          where_every_key_is_present_all_the_memory_goes_to_the_cache,
          onto_starts_from_a_copy_and_leaves_the_store_alone,
          a_store_that_follows_the_advice_makes_the_promised_reads,
          a_sample_comes_near_the_full_replay_and_shows_its_error,
          a_trace_that_fits_in_the_memtable_says_so_and_names_a_size_that_works,
          memory_does_not_grow_with_the_trace_and_the_keys_are_still_counted_exactly,
          an_interrupted_replay_removes_its_stores, a_replay_that_would_fill_the_disk_does_not_start)
