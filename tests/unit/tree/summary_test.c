/* The summary of level 0: when it is made, for which tables it speaks, and what it counts. Run r has the keys
 * that leave r when divided by 16, so those that leave 15 are absent. */
#include "support/store.h"

#include <pthread.h>
#include <stdatomic.h>

#define END ((size_t)32000)
#define STEP 16
#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true, __VA_ARGS__)

static void flush_run(petal_db *db, size_t run)
{
    store_put_keys(db, run, END, STEP, 1);
    EXPECT_OK(petal_flush(db, &error));
}

/* The first overlaps nothing, so it stores no hashes. */
static store store_of_runs(size_t runs)
{
    store s = store_new(OPTIONS(.cache_size = 0));
    for (size_t run = 0; run < runs; run++)
        flush_run(s.db, run);
    return s;
}

static void ask_absent(petal_db *db, const petal_read_options *options)
{
    for (size_t round = 0; round < 3; round++)
        for (size_t key = STEP - 1; key < END - STEP; key += STEP)
            EXPECT(petal_get(db, options, petal_str(store_key(key).text), NULL, NULL) == PETAL_NOT_FOUND);
}

static void expect_runs(petal_db *db, size_t runs)
{
    for (size_t run = 0; run < runs; run++)
        store_expect_keys(db, run, END, STEP, 1);
}

/* A bit for each run, the newest first, for which the summary speaks. */
static unsigned covered_runs(petal_db *db, const petal_snapshot *snapshot)
{
    petal_trace *trace = NULL;
    EXPECT_OK(petal_trace_new(db, PETAL_READ(.snapshot = snapshot), petal_str(store_key(8 * STEP - 1).text),
                              &trace, &error));
    unsigned runs = 0;
    const petal_step *step = NULL;
    for (size_t i = 0; (step = petal_trace_step(trace, i)); i++)
        runs |= step->summary != PETAL_ANSWER_NONE ? 1U << step->run : 0;
    petal_trace_free(trace);
    return runs;
}

START_TEST(after_a_reopen_lookups_make_it_and_its_no_counts_for_each_table)
{
    store s = store_of_runs(5);
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.read_only = true));
    const uint64_t before = disk_count(s.disk).reads;
    EXPECT(covered_runs(s.db, NULL) == 0);
    ask_absent(s.db, NULL);
    EXPECT(covered_runs(s.db, NULL) == 0x0f);

    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(s.db, &stats, &error));
    const petal_store_stats *all = petal_stats_store(stats);
    for (size_t r = 0; r < 5; r++) {
        const petal_read_counts *reads = &petal_stats_run(stats, r)->reads;
        EXPECT(reads->range_skips + reads->filter_negatives + reads->false_positives == all->lookups);
        EXPECT(r < 4 ? reads->summary_negatives > all->lookups * 3 / 4 : reads->summary_negatives == 0);
    }
    EXPECT(all->summary_memory > 0 && all->summary_memory < all->cache_memory);
    EXPECT(disk_count(s.disk).reads - before ==
           all->reads.block_reads + all->reads.index_reads + all->reads.filter_reads);
    petal_stats_free(stats);
    expect_runs(s.db, 5);
    store_free(&s);
}
END_TEST

START_TEST(a_lookup_counts_once_for_each_run_that_it_reaches_in_any_call)
{
    store s = store_of_runs(5);
    ask_absent(s.db, NULL);
    for (size_t key = 8 * STEP; key < 40 * STEP; key++) {
        const store_text text = store_key(key);
        const petal_slice slice = petal_str(text.text);
        const uint64_t reached = key % STEP < 5 ? 5 - key % STEP : 5;
        const petal_read_counts before = store_stats(s.db).reads;
        petal_status result = PETAL_INVALID;
        EXPECT_OK(petal_get_many(s.db, NULL, 1, &slice, NULL, &result, &error));
        EXPECT(petal_get(s.db, NULL, slice, NULL, NULL) == result);
        EXPECT(petal_get(s.db, PETAL_READ(.keys_only = true), slice, NULL, NULL) == result);
        const petal_read_counts after = store_stats(s.db).reads;
        ck_assert_uint_eq(after.filter_negatives + after.false_positives + after.true_positives -
                              before.filter_negatives - before.false_positives - before.true_positives,
                          3 * reached);
    }
    store_free(&s);
}
END_TEST

START_TEST(after_a_flush_only_the_new_table_is_read_and_after_a_merge_its_memory_is_back)
{
    store s = store_of_runs(3);
    for (size_t runs = 3; runs < 15; runs++) {
        test_context("%zu runs", runs);
        const uint64_t before = store_stats(s.db).reads.filter_reads;
        EXPECT_OK(petal_preload_key(s.db, petal_str("a key below them all"), &error));
        const uint64_t reads = store_stats(s.db).reads.filter_reads - before;
        EXPECT(covered_runs(s.db, NULL) == (1U << (runs - 1)) - 1);
        EXPECT(reads == (runs == 3 || runs == 10 ? runs - 1 : 1)); /* It is made anew when it is full. */
        flush_run(s.db, runs);
        EXPECT(covered_runs(s.db, NULL) == 0);
        store_expect_keys(s.db, runs, END, 8 * STEP, 1);
    }
    ask_absent(s.db, NULL);
    expect_runs(s.db, 15);
    EXPECT(store_stats(s.db).summary_memory > 0);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(store_stats(s.db).summary_memory == 0);
    store_free(&s);
}
END_TEST

START_TEST(tables_that_move_down_unchanged_give_its_memory_back)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 32 << 10,
                                      .filter_budget = PETAL_BUDGET_UNIFORM));
    store_put_keys(s.db, 0, 8 * END, STEP / 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    /* These overlap the last level, and so store hashes, but nothing in the level above it. */
    const petal_store_stats before = store_stats(s.db);
    petal_store_stats now = before;
    uint64_t memory_before = 0;
    for (size_t key = 1; now.compactions == before.compactions; key += 200) {
        EXPECT_OK(petal_preload_key(s.db, petal_str("a key below them all"), &error));
        memory_before = store_stats(s.db).summary_memory;
        store_put_keys(s.db, key, key + 200, 2, 1);
        now = store_stats(s.db);
    }
    EXPECT(now.compaction_bytes == before.compaction_bytes && memory_before > 0 && now.summary_memory == 0);
    store_free(&s);
}
END_TEST

START_TEST(it_does_not_speak_for_an_ingest_a_memtable_or_a_range_tombstone)
{
    store s = store_of_runs(3);
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(s.db, NULL, &ingest, &error));
    for (size_t key = 3; key < END; key += STEP)
        EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str(store_key(key).text),
                                   petal_str(store_value(key, 1).text), &error));
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
    EXPECT_OK(petal_delete_from(s.db, NULL, petal_str(store_key(END / 2).text), &error));
    flush_run(s.db, 4);
    store_put_keys(s.db, 5, END, STEP, 1);
    ask_absent(s.db, NULL);
    EXPECT(covered_runs(s.db, NULL) == 0x0d);
    for (size_t run = 0; run < 6; run++) {
        store_expect_keys(s.db, run, END / 2, STEP, 1);
        store_expect_keys(s.db, END / 2 + run, END, STEP, run >= 4);
    }
    store_free(&s);
}
END_TEST

START_TEST(reads_without_a_cache_or_filters_and_those_that_must_not_block_do_not_make_it)
{
    store s = store_of_runs(5);
    ask_absent(s.db, PETAL_READ(.skip_cache = true));
    ask_absent(s.db, PETAL_READ(.ignore_filters = true));
    for (size_t key = 0; key < END; key++)
        (void)petal_may_contain(s.db, NULL, petal_str(store_key(key).text));
    EXPECT(store_stats(s.db).summary_memory == 0);
    ask_absent(s.db, NULL);
    const uint64_t before = store_stats(s.db).reads.summary_negatives;
    ask_absent(s.db, PETAL_READ(.skip_cache = true));
    EXPECT(before > 0 && store_stats(s.db).reads.summary_negatives == before);

    const uint64_t too_small[] = {PETAL_NO_CACHE, 64 << 10};
    for (size_t i = 0; i < 2; i++) {
        store_close(&s);
        store_open(&s, OPTIONS(.cache_size = too_small[i]));
        ask_absent(s.db, NULL);
        EXPECT(store_stats(s.db).summary_memory == 0);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_snapshot_of_a_read_only_handle_keeps_the_summary_of_its_own_tables)
{
    store s = store_of_runs(4);
    petal_db *reader = store_open_at(&s, STORE_PATH, PETAL_OPTIONS(.read_only = true));
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(reader, &snapshot, &error));
    for (size_t run = 4; run < 14; run++)
        flush_run(s.db, run);
    ask_absent(reader, PETAL_READ(.snapshot = snapshot));
    EXPECT_OK(petal_refresh(reader, &error));
    ask_absent(reader, NULL);
    EXPECT(covered_runs(reader, snapshot) == 0x07 && covered_runs(reader, NULL) == 0x1fff);
    expect_runs(reader, 14);
    for (size_t key = 0; key < END; key++)
        EXPECT(petal_get(reader, PETAL_READ(.snapshot = snapshot), petal_str(store_key(key).text), NULL,
                         NULL) == (key % STEP < 4 ? PETAL_OK : PETAL_NOT_FOUND));
    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

typedef struct race {
    petal_db *db;
    _Atomic size_t written; /* Of the shuffled keys. */
    _Atomic uint64_t seeds;
} race;

#define RACE_KEYS ((size_t)30011)

static store_text shuffled_key(size_t index)
{
    return store_key(index * 7919 % RACE_KEYS * 2);
}

static void *read_beside_writer(void *argument)
{
    race *shared = argument;
    uint64_t random = shared->seeds++;
    for (size_t written = 0; (written = shared->written) < RACE_KEYS;) {
        const size_t index = test_below(&random, written);
        if (petal_get(shared->db, NULL, petal_str(shuffled_key(index).text), NULL, NULL) != PETAL_OK ||
            petal_get(shared->db, NULL, petal_str(store_key(2 * index + 1).text), NULL, NULL) !=
                PETAL_NOT_FOUND)
            return shared;
    }
    return NULL;
}

START_TEST(readers_beside_a_steady_writer_make_and_share_it_and_miss_no_key)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 128 << 10, .cache_size = 512 << 10,
                                      .filter_bits_per_key = 4));
    race shared = {s.db, 1, 1};
    store_put(s.db, shuffled_key(0).text, "");
    pthread_t readers[3];
    for (size_t i = 0; i < 3; i++)
        EXPECT(pthread_create(&readers[i], NULL, read_beside_writer, &shared) == 0);
    for (size_t i = 1; i < RACE_KEYS; shared.written = ++i) {
        store_put(s.db, shuffled_key(i).text, "");
        if (i % 2000 == 0)
            ask_absent(s.db, NULL);
    }
    for (size_t i = 0; i < 3; i++) {
        void *failed = NULL;
        EXPECT(pthread_join(readers[i], &failed) == 0 && !failed);
    }
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.reads.summary_negatives > 0 && stats.reads.second_filter_negatives > 0);
    EXPECT(stats.cache_memory <= stats.cache_capacity);
    store_free(&s);
}
END_TEST

TEST_SUITE(tables_that_move_down_unchanged_give_its_memory_back,
           after_a_reopen_lookups_make_it_and_its_no_counts_for_each_table,
           a_lookup_counts_once_for_each_run_that_it_reaches_in_any_call,
           after_a_flush_only_the_new_table_is_read_and_after_a_merge_its_memory_is_back,
           it_does_not_speak_for_an_ingest_a_memtable_or_a_range_tombstone,
           reads_without_a_cache_or_filters_and_those_that_must_not_block_do_not_make_it,
           a_snapshot_of_a_read_only_handle_keeps_the_summary_of_its_own_tables,
           readers_beside_a_steady_writer_make_and_share_it_and_miss_no_key)
