/* When a second filter is loaded, what it spares, and when the cache takes its memory back. The stores have
 * the even keys, so the odd ones are absent and within every table's range. */
#include "support/store.h"

#define KEYS ((size_t)40000)
#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)

/* One run, just opened. */
static store settled_store(const petal_options *options)
{
    store s = store_new(options);
    store_put_keys(s.db, 0, 2 * KEYS, 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_close(&s);
    store_open(&s, options);
    return s;
}

/* The read calls for `count` new absent keys, at random after the stored keys below `end`. */
static uint64_t ask_absent(const store *s, const petal_read_options *options, size_t end, size_t count,
                           uint64_t *random)
{
    const uint64_t before = disk_count(s->disk).reads;
    for (size_t i = 0; i < count; i++) {
        store_text key = store_key(2 * test_below(random, end));
        const size_t size = strlen(key.text);
        memcpy(key.text + size, random, sizeof *random);
        EXPECT(petal_get(s->db, options, (petal_slice){key.text, size + sizeof *random}, NULL, NULL) ==
               PETAL_NOT_FOUND);
    }
    return disk_count(s->disk).reads - before;
}

static uint64_t ask_present(const store *s, size_t end, size_t count, uint64_t *random)
{
    const uint64_t before = disk_count(s->disk).reads;
    for (size_t i = 0; i < count; i++)
        EXPECT(petal_get(s->db, NULL, petal_str(store_key(2 * test_below(random, end)).text), NULL, NULL) ==
               PETAL_OK);
    return disk_count(s->disk).reads - before;
}

START_TEST(absent_keys_load_it_and_then_waste_a_fiftieth_of_the_reads)
{
    const petal_filter_kind kinds[] = {PETAL_FILTER_BLOOM, PETAL_FILTER_RIBBON};
    for (size_t i = 0; i < 4; i++) {
        store s = settled_store(OPTIONS(.filter = kinds[i % 2], .filter_bits_per_key = 4, .mapped = i >= 2));
        uint64_t random = i;
        ask_absent(&s, NULL, KEYS, 1000, &random);
        const petal_store_stats before = store_stats(s.db);
        ask_absent(&s, NULL, KEYS, 40000, &random);
        const petal_store_stats after = store_stats(s.db);
        const uint64_t wasted = after.reads.false_positives - before.reads.false_positives;
        const uint64_t spared = after.reads.second_filter_negatives - before.reads.second_filter_negatives;
        EXPECT(spared > 50 * wasted && wasted > 0);
        EXPECT(after.reads.range_skips + after.reads.filter_negatives + after.reads.false_positives == 41000);
        EXPECT(after.bits_per_key < 4.1 && after.filter_memory == after.filter_bytes);
        EXPECT(after.second_filter_memory >= after.second_filter_bytes &&
               after.second_filter_bytes >= KEYS * 10 / 8);
        EXPECT(after.second_filter_memory < after.cache_memory &&
               after.reads.filter_reads == 2 * after.tables);
        store_expect_keys(s.db, 0, 2 * KEYS, 2, 1);
        store_free(&s);
    }
}
END_TEST

START_TEST(its_reads_are_counted_and_the_same_lookups_give_the_same_counts)
{
    petal_read_counts counts[2];
    for (size_t i = 0; i < 2; i++) {
        store s = settled_store(OPTIONS(.cache_size = 96 << 10, .memtable_size = 64 << 10));
        uint64_t random = 1;
        const uint64_t bytes_before = disk_count(s.disk).read_bytes;
        uint64_t calls = 0;
        for (size_t round = 0; round < 4; round++)
            calls += ask_absent(&s, NULL, KEYS, 10000, &random) + ask_present(&s, KEYS, 1000, &random);
        counts[i] = store_stats(s.db).reads;
        EXPECT(calls == counts[i].block_reads + counts[i].index_reads + counts[i].filter_reads);
        EXPECT(disk_count(s.disk).read_bytes - bytes_before ==
               counts[i].block_bytes + counts[i].index_bytes + counts[i].filter_bytes);
        store_free(&s);
    }
    EXPECT(counts[0].second_filter_negatives > 0 && memcmp(&counts[0], &counts[1], sizeof counts[0]) == 0);
}
END_TEST

START_TEST(present_keys_and_reads_without_a_cache_leave_it_on_disk)
{
    for (size_t way = 0; way < 4; way++) {
        test_context("way %zu", way);
        store s = settled_store(OPTIONS(.cache_size = way == 3 ? PETAL_NO_CACHE : 0));
        uint64_t random = way;
        if (way == 0)
            ask_present(&s, KEYS, 20000, &random);
        else
            ask_absent(&s, PETAL_READ(.skip_cache = way == 1, .ignore_filters = way == 2), KEYS, 5000,
                       &random);
        const petal_store_stats stats = store_stats(s.db);
        EXPECT(stats.reads.block_reads > 20 && stats.reads.filter_reads <= stats.tables);
        EXPECT(stats.second_filter_memory == 0 && stats.reads.second_filter_negatives == 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_table_with_no_filter_or_a_large_one_has_none)
{
    const petal_options *const choices[] = {OPTIONS(.filter = PETAL_FILTER_NONE),
                                            OPTIONS(.filter_bits_per_key = 16),
                                            OPTIONS(.filter_bits_per_key = 15)};
    for (size_t i = 0; i < 3; i++) {
        store s = settled_store(choices[i]);
        EXPECT((store_stats(s.db).second_filter_bytes > 0) == (i == 2));
        store_free(&s);
    }
}
END_TEST

START_TEST(a_workload_that_turns_to_present_keys_gets_its_cache_back_and_can_turn_again)
{
    const uint64_t cache = 128 << 10;
    const size_t hot = 2200; /* Their blocks fill most of it. */
    store s =
        settled_store(OPTIONS(.cache_size = cache, .memtable_size = 64 << 10, .filter_bits_per_key = 6));
    uint64_t random = 1;
    for (size_t turn = 0; turn < 2; turn++) {
        test_context("turn %zu", turn);
        ask_absent(&s, NULL, KEYS, 20000, &random);
        EXPECT(ask_absent(&s, NULL, KEYS, 20000, &random) < 100);
        const petal_store_stats lent = store_stats(s.db);
        EXPECT(lent.second_filter_memory > cache / 3 && lent.cache_memory <= cache);

        EXPECT(ask_present(&s, hot, 5000, &random) > 20);
        EXPECT(ask_present(&s, hot, 5000, &random) == 0);
        ask_present(&s, KEYS, 20000, &random);
        EXPECT(store_stats(s.db).second_filter_memory == 0);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_few_absent_keys_do_not_drive_out_blocks_that_are_in_use)
{
    store s = settled_store(OPTIONS(.cache_size = 128 << 10));
    uint64_t random = 1;
    const size_t hot = 3000; /* Their blocks leave no room for the filter. */
    ask_present(&s, hot, 5000, &random);
    uint64_t reads_again = 0;
    for (size_t round = 0; round < 3000; round++) {
        ask_absent(&s, NULL, KEYS, 1, &random);
        reads_again += ask_present(&s, hot, 10, &random);
    }
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.reads.false_positives > 10 && stats.second_filter_memory == 0 && reads_again < 5);
    store_free(&s);
}
END_TEST

START_TEST(where_they_do_not_all_fit_the_hottest_tables_gain_and_even_lookups_lose_nothing)
{
    const petal_options *options = OPTIONS(.cache_size = 32 << 10, .memtable_size = 16 << 10,
                                           .block_size = 1024, .filter_bits_per_key = 6);
    store s = settled_store(options);
    EXPECT(store_stats(s.db).second_filter_bytes > 3 * options->cache_size / 2);
    uint64_t random = 1;
    for (size_t end = KEYS; end >= KEYS / 8; end /= 8) {
        test_context("the first %zu keys", end);
        ask_absent(&s, NULL, end, 30000, &random);
        const uint64_t reads = ask_absent(&s, NULL, end, 30000, &random);
        const uint64_t plain = ask_absent(&s, PETAL_READ(.skip_cache = true), end, 30000, &random);
        EXPECT(reads * (end == KEYS ? 1 : 20) <= plain &&
               store_stats(s.db).cache_memory <= options->cache_size);
    }
    store_free(&s);
}
END_TEST

START_TEST(one_that_is_damaged_fails_no_lookup_and_is_read_only_once)
{
    store s = settled_store(OPTIONS(.filter_bits_per_key = 2, .cache_size = 96 << 10));
    const disk_path path = store_file(&s, ".sst", 0);
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.tables == 1);
    disk_flip(s.disk, path.text,
              (size_t)(stats.table_bytes - stats.filter_bytes - stats.second_filter_bytes / 2), 1);
    uint64_t random = 1;
    ask_absent(&s, NULL, KEYS, 20000, &random);
    store_expect_keys(s.db, 0, 2 * KEYS, 14, 1);
    const petal_read_counts reads = store_stats(s.db).reads;
    EXPECT(reads.second_filter_negatives == 0 && reads.filter_reads == 2);
    EXPECT_STATUS(PETAL_CORRUPT, petal_preload_key(s.db, petal_str(store_key(1).text), &error));
    store_free(&s);
}
END_TEST

START_TEST(a_trace_shows_its_answer_after_the_first_filters)
{
    store s = settled_store(OPTIONS(.filter_bits_per_key = 2));
    EXPECT_OK(petal_preload_key(s.db, petal_str(store_key(1).text), &error));
    uint64_t answers[3] = {0};
    for (size_t key = 0; key < 1000; key++) {
        petal_trace *trace = NULL;
        EXPECT_OK(petal_trace_new(s.db, NULL, petal_str(store_key(key).text), &trace, &error));
        const petal_step *step = petal_trace_step(trace, 1);
        EXPECT((step->second_filter != PETAL_ANSWER_NONE) == (step->probe.passed == step->probe.probes));
        EXPECT((step->second_filter == PETAL_ANSWER_MAYBE) == (step->block_size > 0));
        answers[step->second_filter]++;
        petal_trace_free(trace);
    }
    EXPECT(answers[PETAL_ANSWER_NO] > 100 && answers[PETAL_ANSWER_MAYBE] >= 500);
    EXPECT(answers[PETAL_ANSWER_NO] == store_stats(s.db).reads.second_filter_negatives);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_few_absent_keys_do_not_drive_out_blocks_that_are_in_use,
           absent_keys_load_it_and_then_waste_a_fiftieth_of_the_reads,
           its_reads_are_counted_and_the_same_lookups_give_the_same_counts,
           present_keys_and_reads_without_a_cache_leave_it_on_disk,
           a_table_with_no_filter_or_a_large_one_has_none,
           a_workload_that_turns_to_present_keys_gets_its_cache_back_and_can_turn_again,
           where_they_do_not_all_fit_the_hottest_tables_gain_and_even_lookups_lose_nothing,
           one_that_is_damaged_fails_no_lookup_and_is_read_only_once,
           a_trace_shows_its_answer_after_the_first_filters)
