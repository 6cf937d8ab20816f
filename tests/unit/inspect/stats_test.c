/* The statistics, held against what the simulated disk saw. */
#include "unit/inspect/starve.h"

#include <pthread.h>

#define KEYS ((size_t)2000)
#define HELD_BACK                                                                                            \
    PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true, .block_size = 256)

static uint64_t bytes_in(const store *s, const char *suffix)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < store_count_files(s, suffix); i++)
        bytes += disk_get(s->disk, store_file(s, suffix, i).text).size;
    return bytes;
}

/* The even keys in a deep run, and above it a table with every fourth key of the lower half. */
static store two_runs(void)
{
    store s = store_new(HELD_BACK);
    store_put_keys(s.db, 0, KEYS + 1, 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, (KEYS / 2) + 1, 4, 2);
    store_close(&s);
    return s;
}

static void look_up_all(petal_db *db, const petal_read_options *options)
{
    for (size_t key = 0; key < KEYS; key++)
        EXPECT_STATUS(key % 2 ? PETAL_NOT_FOUND : PETAL_OK,
                      petal_get(db, options, petal_str(store_key(key).text), NULL, &error));
}

START_TEST(writes_are_counted_to_the_byte)
{
    store s = store_new(HELD_BACK);
    store_put(s.db, "apple", "red");
    store_put(s.db, "plum", "");
    EXPECT_OK(petal_put(s.db, PETAL_WRITE(.sync = true), petal_str("fig"), petal_str("green"), &error));
    petal_store_stats now = store_stats(s.db);
    EXPECT(now.writes == 3 && now.commits == 3 && now.sequence == 3 && now.log_syncs == 1);
    EXPECT(now.user_bytes == strlen("appleredplumfiggreen") && now.memtable_entries == 3 && now.tables == 0);
    EXPECT(now.log_bytes == bytes_in(&s, ".wal") && now.memtable_memory > 0);

    EXPECT_OK(petal_flush(s.db, &error));
    store_put(s.db, "plum", NULL);
    EXPECT_OK(petal_flush(s.db, &error));
    now = store_stats(s.db);
    EXPECT(now.flushes == 2 && now.entries == 4 && now.tombstones == 1 && now.memtable_entries == 0);
    EXPECT(now.flush_bytes == bytes_in(&s, ".sst") && now.table_bytes == now.flush_bytes);

    EXPECT_OK(petal_compact(s.db, &error));
    now = store_stats(s.db);
    EXPECT(now.compactions == 1 && now.entries == 2 && now.tombstones == 0);
    EXPECT(now.compaction_bytes == bytes_in(&s, ".sst"));
    ck_assert_double_eq_tol(now.write_amplification * (double)now.user_bytes,
                            (double)(now.log_bytes + now.flush_bytes + now.compaction_bytes), 1e-6);
    store_free(&s);
}
END_TEST

static void expect_reads_as_the_disk_saw(const store *s, disk_counts start)
{
    const petal_read_counts reads = store_stats(s->db).reads;
    const disk_counts now = disk_count(s->disk);
    ck_assert_uint_eq(reads.block_reads + reads.index_reads + reads.filter_reads + reads.merge_reads,
                      now.reads - start.reads);
    ck_assert_uint_eq(reads.block_bytes + reads.index_bytes + reads.filter_bytes + reads.merge_bytes,
                      now.read_bytes - start.read_bytes);
}

START_TEST(each_counted_read_is_one_read_call)
{
    store s = two_runs();
    store_open(&s, HELD_BACK);
    disk_counts start = disk_count(s.disk);
    EXPECT(store_stats(s.db).filter_memory == 0);
    look_up_all(s.db, NULL);
    expect_reads_as_the_disk_saw(&s, start);
    EXPECT(store_stats(s.db).reads.cache_hits > 0 && store_stats(s.db).reads.filter_reads == 2);
    EXPECT(store_stats(s.db).filter_memory >= store_stats(s.db).filter_bytes);

    look_up_all(s.db, PETAL_READ(.ignore_filters = true, .skip_cache = true));
    EXPECT(store_count_keys(s.db) == (KEYS / 2) + 1);
    expect_reads_as_the_disk_saw(&s, start);

    /* The tables that were read go away, and their counts stay. Each has its file header checked first. */
    start.reads += 2;
    start.read_bytes += 2 * (uint64_t)PT_FILE_HEADER_SIZE;
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(store_stats(s.db).reads.merge_reads > 0);
    expect_reads_as_the_disk_saw(&s, start);
    store_free(&s);
}
END_TEST

START_TEST(after_a_preload_a_lookup_reads_only_data_blocks)
{
    store s = two_runs();
    store_open(&s, HELD_BACK);
    EXPECT_STATUS(PETAL_UNSUPPORTED, petal_preload(s.db, 4, &error));
    EXPECT_OK(petal_preload(s.db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error));
    const petal_read_counts before = store_stats(s.db).reads;
    look_up_all(s.db, PETAL_READ(.skip_cache = true));
    const petal_read_counts after = store_stats(s.db).reads;
    EXPECT(before.block_reads == 0 && after.block_reads == after.false_positives + after.true_positives);
    EXPECT(after.index_reads == before.index_reads && after.filter_reads == before.filter_reads);
    store_free(&s);
}
END_TEST

START_TEST(each_table_counts_what_lookups_did_with_it)
{
    store s = two_runs();
    store_open(&s, HELD_BACK);
    look_up_all(s.db, NULL);
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(s.db, &stats, &error));
    store_free(&s); /* They outlive it. */

    const petal_store_stats *all = petal_stats_store(stats);
    EXPECT(all->lookups == KEYS && all->found == KEYS / 2 && all->runs == 2 && all->closed_cleanly);
    EXPECT(!petal_stats_table(stats, 2) && !petal_stats_run(stats, 2));

    const size_t newer = (KEYS / 8) + 1;
    const petal_table_stats *upper = petal_stats_table(stats, 0);
    EXPECT(upper->level == 0 && upper->run == 0 && upper->entries == newer && upper->filter_loaded);
    EXPECT(pt_slice_equal(upper->largest, petal_str(store_key(KEYS / 2).text)));
    EXPECT(upper->reads.range_skips == (KEYS / 2) - 1 && upper->reads.true_positives == newer);
    EXPECT(upper->reads.filter_negatives + upper->reads.false_positives == (KEYS / 2) + 1 - newer);

    const petal_table_stats *lower = petal_stats_table(stats, 1);
    EXPECT(lower->reads.range_skips == 0 && lower->reads.true_positives == (KEYS / 2) - newer);
    EXPECT(lower->reads.filter_negatives + lower->reads.false_positives == KEYS / 2);
    ck_assert_double_eq_tol(lower->observed_rate * (double)KEYS / 2, (double)lower->reads.false_positives,
                            1e-9);
    ck_assert_double_eq_tol(lower->predicted_rate, 0.01, 0.003);
    ck_assert_double_eq_tol(all->predicted_rate, upper->predicted_rate + lower->predicted_rate, 1e-12);
    EXPECT(memcmp(&petal_stats_run(stats, 1)->reads, &lower->reads, sizeof lower->reads) == 0);
    petal_stats_free(stats);
}
END_TEST

static void *read_and_watch(void *db)
{
    look_up_all(db, PETAL_READ(.skip_cache = true));
    EXPECT(store_stats(db).lookups >= KEYS);
    look_up_all(db, PETAL_READ(.skip_cache = true));
    return NULL;
}

START_TEST(threads_lose_no_count)
{
    enum { THREADS = PT_READER_SLOTS + 4 }; /* So that some must share a slot. */
    store s = two_runs();
    store_open(&s, HELD_BACK);
    read_and_watch(s.db);
    const petal_store_stats one = store_stats(s.db);
    store_close(&s);

    store_open(&s, HELD_BACK);
    const disk_counts start = disk_count(s.disk);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, read_and_watch, s.db) == 0);
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);

    const petal_store_stats all = store_stats(s.db);
    EXPECT(all.lookups == THREADS * one.lookups && all.found == THREADS * one.found);
    EXPECT(all.reads.range_skips == THREADS * one.reads.range_skips);
    EXPECT(all.reads.filter_negatives == THREADS * one.reads.filter_negatives);
    EXPECT(all.reads.false_positives == THREADS * one.reads.false_positives);
    EXPECT(all.reads.true_positives == THREADS * one.reads.true_positives);
    EXPECT(all.reads.block_bytes == THREADS * one.reads.block_bytes);
    expect_reads_as_the_disk_saw(&s, start);
    store_free(&s);
}
END_TEST

START_TEST(an_open_says_what_it_recovered)
{
    store s = sample_killed();
    const disk_path log = store_file(&s, ".wal", store_count_files(&s, ".wal") - 1);
    const size_t record = (disk_get(s.disk, log.text).size - PT_FILE_HEADER_SIZE) / 3;
    disk_remove(s.disk, STORE_PATH "/SYNCED"); /* As if the power had failed during the last sync. */
    disk_truncate(s.disk, log.text, PT_FILE_HEADER_SIZE + (2 * record) + 5);
    store_open(&s, READ_ONLY);
    const petal_store_stats now = store_stats(s.db);
    EXPECT(!now.closed_cleanly && now.recovered_writes == 2 && now.dropped_log_bytes == 5);
    EXPECT(now.tables == SAMPLE_TABLES && now.runs == 2 && now.range_deletes == 1);
    store_free(&s);
}
END_TEST

static petal_status take_json(const store *s, petal_error *error)
{
    petal_buffer json = {0};
    petal_status status = petal_preload(s->db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, error);
    if (status == PETAL_OK)
        status = petal_stats_json(s->db, &json, error);
    if (status == PETAL_OK)
        EXPECT(strstr(json.data, "{\"tables\":3,") == json.data && strstr(json.data, "\"run\":null") &&
               strcmp((const char *)json.data + json.size - 4, "}}]}") == 0);
    petal_buffer_free(&json);
    return status;
}

START_TEST(a_failed_allocation_leaks_nothing)
{
    expect_starving_is_harmless(take_json);
}
END_TEST

TEST_SUITE(writes_are_counted_to_the_byte, each_counted_read_is_one_read_call,
           after_a_preload_a_lookup_reads_only_data_blocks, each_table_counts_what_lookups_did_with_it,
           threads_lose_no_count, an_open_says_what_it_recovered, a_failed_allocation_leaks_nothing)
