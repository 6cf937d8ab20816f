/* Range deletes cost what they are and what they hide, however large the store is and however many there
 * are. */
#include "compaction/job.h"
#include "db/open.h"
#include "repair/repair.h"
#include "store/cost/cost.h"
#include "support/allocator.h"

static void delete_between_keys(petal_db *db, size_t keys, size_t count, size_t flush_every)
{
    uint64_t random = 1;
    for (size_t i = 1; i <= count; i++) {
        const size_t key = 10 * test_below(&random, keys);
        EXPECT_OK(petal_delete_range(db, NULL, KEY(key + 1), KEY(key + 5), &error));
        if (i % flush_every == 0)
            settle(db);
    }
}

START_TEST(narrow_range_deletes_do_not_rewrite_a_large_store)
{
    store s = store_new(COST_OPTIONS(.memtable_size = 1 << 20));
    fill(s.db, 20000, 10, 500);
    const uint64_t before = table_bytes_written(s.db);
    delete_between_keys(s.db, 20000, 6000, 1500);
    EXPECT(table_bytes_written(s.db) - before < 6000 * 100);
    EXPECT(store_stats(s.db).range_deletes > 5900 && store_count_keys(s.db) == 20000);
    store_free(&s);
}
END_TEST

START_TEST(under_a_snapshot_each_range_delete_is_rewritten_a_few_times)
{
    store s = store_new(COST_OPTIONS(.cache_size = 0));
    fill(s.db, 1000, 10, 20);
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    delete_between_keys(s.db, 1000, 10000, 500);
    const uint64_t before = table_bytes_written(s.db);
    delete_between_keys(s.db, 1000, 50000, 500);
    /* Each takes 27 bytes. Rewriting them all at each flush would take 70 times that. */
    EXPECT(table_bytes_written(s.db) - before < 50000 * 27 * 8);
    EXPECT(store_stats(s.db).tables <= 10);

    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).tables == 1 && store_stats(s.db).index_memory < 1000);
    store_free(&s);
}
END_TEST

/* Key 10 * i is deleted by the ith range, and the tables of those are too small to be worth rewriting the
 * keys for. */
static store store_with_three_range_tables(size_t *deleted)
{
    store s = store_new(COST_OPTIONS(.manual_compaction = true));
    fill(s.db, 4000, 10, 1);
    *deleted = 0;
    for (size_t count = 2730; count > 20; count /= 8) {
        for (size_t i = 0; i < count; i++, ++*deleted)
            EXPECT_OK(petal_delete_range(s.db, NULL, KEY(10 * *deleted), KEY(10 * *deleted + 1), &error));
        EXPECT_OK(petal_flush(s.db, &error));
    }
    EXPECT(store_stats(s.db).tables == 4);
    return s;
}

START_TEST(several_range_tables_survive_a_power_cut_a_backup_and_the_loss_of_the_manifest)
{
    size_t deleted = 0;
    store s = store_with_three_range_tables(&deleted);
    EXPECT_OK(petal_delete_range(s.db, PETAL_WRITE(.sync = true), KEY(10 * deleted), KEY(10 * deleted + 1),
                                 &error));
    EXPECT_OK(petal_backup(s.db, "copy", &error));
    petal_db *copy = NULL;
    EXPECT_OK(pt_db_open(disk_vfs(s.disk), "copy", PETAL_OPTIONS(.read_only = true), &copy, &error));
    EXPECT(store_count_keys(copy) == 4000 - deleted - 1);
    EXPECT_OK(petal_close(copy, &error));

    store_cut_power(&s, 1);
    store_open(&s, COST_OPTIONS(.manual_compaction = true));
    EXPECT(store_count_keys(s.db) == 4000 - deleted - 1);
    store_close(&s);
    disk_remove(s.disk, STORE_PATH "/MANIFEST");
    EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
    store_open(&s, COST_OPTIONS(.manual_compaction = true));
    EXPECT(store_count_keys(s.db) == 4000 - deleted - 1);
    store_free(&s);
}
END_TEST

START_TEST(no_key_returns_when_one_of_several_range_tables_is_lost)
{
    for (size_t lost = 1; lost <= 3; lost++) {
        size_t deleted = 0;
        store s = store_with_three_range_tables(&deleted);
        store_close(&s);
        disk_flip(s.disk, store_file(&s, ".sst", lost).text, 100, 1);
        EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
        store_open(&s, COST_OPTIONS(.manual_compaction = true));
        store_expect_keys(s.db, 0, 10 * deleted, 10, 0);
        EXPECT(store_count_keys(s.db) == 4000 - deleted);
        store_free(&s);
    }
}
END_TEST

/* The worst case for an interval tree: they all cover the key, and the reader may see none or only a few. */
START_TEST(a_question_visits_a_logarithmic_number_of_groups)
{
    enum { COUNT = 100000 };
    pt_range_tombstone *all = calloc(COUNT, sizeof *all);
    pt_range_index index = {.count = 0};
    for (size_t i = 0; i < COUNT; i++) {
        all[i] =
            (pt_range_tombstone){.bounds = {petal_str("a"), petal_str("m"), true}, .sequence = 2 * i + 2};
        pt_range_index_add(&index, &all[i], false);
    }
    uint64_t random = 1;
    for (size_t round = 0; round < 2000; round++) {
        size_t visited = 0;
        const pt_entry entry = {.key = petal_str(round % 2 ? "b" : "x"),
                                .sequence = 2 * test_below(&random, COUNT) + 1};
        const uint64_t visible = entry.sequence + (round % 4 == 1 ? 0 : test_below(&random, 2 * COUNT));
        const pt_range_query query = pt_range_query_for(&entry, visible);
        EXPECT(pt_range_index_find_counting(&index, &query, NULL, &visited) ==
               (round % 2 && visible > entry.sequence));
        EXPECT(visited > 0 && visited <= 3 * 7 * 6);
    }
    pt_range_index_deinit(&index);
    free(all);
}
END_TEST

START_TEST(a_new_iterator_copies_none_of_the_memtables_range_deletes)
{
    store s = store_new(COST_OPTIONS(.cache_size = 0));
    fill(s.db, 1000, 10, 20);
    delete_between_keys(s.db, 1000, 50000, SIZE_MAX);
    EXPECT(store_stats(s.db).flushes == 1);
    allocator_take_peak_bytes();
    const uint64_t before = allocator_take_peak_bytes();
    EXPECT(store_count_keys(s.db) == 1000);
    EXPECT(allocator_take_peak_bytes() < before + (200 << 10));
    store_free(&s);
}
END_TEST

TEST_SUITE(narrow_range_deletes_do_not_rewrite_a_large_store,
           under_a_snapshot_each_range_delete_is_rewritten_a_few_times,
           several_range_tables_survive_a_power_cut_a_backup_and_the_loss_of_the_manifest,
           no_key_returns_when_one_of_several_range_tables_is_lost,
           a_question_visits_a_logarithmic_number_of_groups,
           a_new_iterator_copies_none_of_the_memtables_range_deletes)
