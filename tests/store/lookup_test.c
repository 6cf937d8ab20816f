/* What a lookup costs, counted at the disk and at the allocator. */
#include "support/allocator.h"
#include "support/store.h"

#include <errno.h>

#define KEYS 20000
#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)

/* The even keys, in three tables that each span them all. Odd keys then lie inside every table's range, where
 * only a filter can help. */
static store three_runs(const petal_options *options)
{
    store s = store_new(options);
    for (size_t run = 0; run < 3; run++) {
        store_put_keys(s.db, 2 * run, KEYS, 6, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.read_only = true, .cache_size = PETAL_NO_CACHE));
    EXPECT(store_stats(s.db).runs == 3);
    return s;
}

static uint64_t reads(const store *s)
{
    return disk_count(s->disk).reads;
}

static uint64_t counted_reads(const store *s)
{
    const petal_read_counts counts = store_stats(s->db).reads;
    return counts.block_reads + counts.index_reads + counts.filter_reads + counts.merge_reads;
}

START_TEST(a_no_touches_neither_index_nor_data_nor_the_allocator)
{
    for (petal_filter_kind kind = PETAL_FILTER_BLOOM; kind <= PETAL_FILTER_RIBBON; kind++) {
        store s = three_runs(OPTIONS(.filter = kind));
        const uint64_t at_open = reads(&s);
        EXPECT_OK(petal_preload(s.db, PETAL_PRELOAD_FILTERS, &error));
        EXPECT(reads(&s) == at_open + 3);

        const uint64_t calls = disk_count(s.disk).calls;
        const uint64_t allocations = allocator_calls();
        size_t ruled_out = 0;
        for (size_t i = 1; i < KEYS; i += 2) {
            const store_text key = store_key(i);
            if (!petal_may_contain(s.db, NULL, petal_str(key.text))) {
                EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(s.db, NULL, petal_str(key.text), NULL, &error));
                ruled_out++;
            }
        }
        EXPECT(ruled_out > KEYS / 2 * 96 / 100);
        EXPECT(disk_count(s.disk).calls == calls && allocator_calls() == allocations);
        EXPECT(store_stats(s.db).index_memory == 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(filters_save_nearly_every_read_and_the_counters_match_the_disk)
{
    store s = three_runs(OPTIONS());
    const uint64_t at_open = reads(&s);
    store_expect_keys(s.db, 1, KEYS, 2, 0);
    const petal_read_counts with = store_stats(s.db).reads;
    EXPECT(with.block_reads == with.false_positives && with.false_positives > 0);
    EXPECT(with.range_skips + with.filter_negatives + with.false_positives == 3 * KEYS / 2);

    for (size_t i = 1; i < KEYS; i += 2)
        EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(s.db, PETAL_READ(.ignore_filters = true),
                                                 petal_str(store_key(i).text), NULL, &error));
    const uint64_t without = store_stats(s.db).reads.block_reads - with.block_reads;
    EXPECT(without == 3 * KEYS / 2 - with.range_skips);
    EXPECT(with.block_reads * 50 < without);
    EXPECT(reads(&s) - at_open == counted_reads(&s));
    store_free(&s);
}
END_TEST

START_TEST(without_filters_every_run_costs_a_read)
{
    store s = three_runs(OPTIONS(.filter = PETAL_FILTER_NONE));
    store_expect_keys(s.db, 101, 301, 2, 0);
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.reads.block_reads == 300 && stats.reads.unfiltered == 300 && stats.filter_bytes == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_present_key_costs_two_small_reads_with_no_cache_at_all)
{
    store s = three_runs(OPTIONS(.filter_bits_per_key = 24));
    store_expect_keys(s.db, 0, 6, 2, 1);
    const disk_counts before = disk_count(s.disk);
    store_expect_keys(s.db, 6000, 6001, 1, 1);
    EXPECT(reads(&s) == before.reads + 2 && disk_count(s.disk).read_bytes < before.read_bytes + 2 * 4200);
    store_free(&s);
}
END_TEST

START_TEST(a_filter_that_is_not_loaded_means_maybe_and_is_not_read)
{
    store s = three_runs(OPTIONS());
    const uint64_t calls = disk_count(s.disk).calls;
    for (size_t i = 101; i < 301; i += 2)
        EXPECT(petal_may_contain(s.db, NULL, petal_str(store_key(i).text)));
    EXPECT(!petal_may_contain(s.db, NULL, petal_str("outside every table")));
    EXPECT(disk_count(s.disk).calls == calls);
    store_close(&s);

    store_open(&s, PETAL_OPTIONS(.preload_filters = true));
    size_t maybes = 0;
    for (size_t i = 0; i < 1000; i++)
        maybes += petal_may_contain(s.db, NULL, petal_str(store_key(i).text));
    EXPECT(maybes >= 500 && maybes < 540);
    store_free(&s);
}
END_TEST

START_TEST(get_many_answers_each_key_as_get_would)
{
    enum { COUNT = 100 };
    store s = three_runs(OPTIONS());
    store_text texts[COUNT];
    petal_slice keys[COUNT];
    petal_buffer values[COUNT] = {{0}};
    petal_status results[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        texts[i] = store_key(i * 7);
        keys[i] = petal_str(texts[i].text);
    }
    EXPECT_OK(petal_get_many(s.db, NULL, COUNT, keys, values, results, &error));
    for (size_t i = 0; i < COUNT; i++) {
        EXPECT(results[i] == (i % 2 ? PETAL_NOT_FOUND : PETAL_OK));
        EXPECT(i % 2 ? values[i].size == 0 : strcmp(values[i].data, store_value(i * 7, 1).text) == 0);
        petal_buffer_free(&values[i]);
    }

    /* After a failure, no unanswered key may pass for absent. */
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_READ, .persist = true});
    EXPECT_STATUS(PETAL_IO, petal_get_many(s.db, NULL, COUNT, keys, NULL, results, &error));
    EXPECT(results[0] == PETAL_IO && results[COUNT - 1] == PETAL_IO);
    store_free(&s);
}
END_TEST

START_TEST(a_scan_reads_ahead_in_both_directions_and_evicts_nothing)
{
    store s = store_new(OPTIONS(.cache_size = 256 << 10, .block_size = 512));
    store_put_keys(s.db, 0, 5 * KEYS, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    store_expect_keys(s.db, 500, 600, 1, 1);
    const uint64_t blocks = store_stats(s.db).table_bytes / 512;

    uint64_t before = store_stats(s.db).reads.block_reads;
    EXPECT(store_count_keys(s.db) == 5 * KEYS);
    EXPECT(store_stats(s.db).reads.block_reads - before < blocks / 20);
    EXPECT(store_stats(s.db).cache_memory <= 256 << 10);

    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.skip_cache = true), &iter, &error));
    before = store_stats(s.db).reads.block_reads;
    size_t count = 0;
    for (petal_status status = petal_iter_last(iter, NULL); status == PETAL_OK;
         status = petal_iter_prev(iter, NULL))
        count++;
    petal_iter_free(iter);
    EXPECT(count == 5 * KEYS && store_stats(s.db).reads.block_reads - before < blocks / 20);

    before = store_stats(s.db).reads.block_reads;
    store_expect_keys(s.db, 500, 600, 1, 1);
    EXPECT(store_stats(s.db).reads.block_reads == before);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_no_touches_neither_index_nor_data_nor_the_allocator,
           filters_save_nearly_every_read_and_the_counters_match_the_disk,
           without_filters_every_run_costs_a_read, a_present_key_costs_two_small_reads_with_no_cache_at_all,
           a_filter_that_is_not_loaded_means_maybe_and_is_not_read, get_many_answers_each_key_as_get_would,
           a_scan_reads_ahead_in_both_directions_and_evicts_nothing)
