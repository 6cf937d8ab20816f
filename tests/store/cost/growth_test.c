/* Shapes whose cost must follow their size. Most run at two sizes, ten times apart. */
#include "base/slice.h"
#include "store/cost/cost.h"

/* For ten times the work, of n log n. A quadratic cost gives nearly 100. */
#define MOST_GROWTH 20

static void expect_gentle_growth(uint64_t (*cost)(size_t count, int variant), size_t count, int variants)
{
    for (int variant = 0; variant < variants; variant++) {
        const uint64_t small = cost(count, variant);
        const uint64_t large = cost(10 * count, variant);
        if (small == 0 || large > MOST_GROWTH * small)
            FAIL("variant %d grows from %.0f to %.0f", variant, (double)small, (double)large);
    }
}

static void ingest(petal_db *db, size_t first, size_t end, size_t value_size)
{
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(db, NULL, &ingest, &error));
    for (size_t key = first; key < end; key++)
        EXPECT_OK(petal_ingest_put(ingest, NULL, KEY(key), noise(value_size), &error));
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
}

static uint64_t bytes_for_ingests(size_t count, int descends)
{
    store s = store_new(COST_OPTIONS());
    for (size_t i = 0; i < count; i++) {
        const size_t first = 10 * (descends ? count - i : i);
        ingest(s.db, first, first + 10, 100);
    }
    EXPECT(store_count_keys(s.db) == 10 * count && store_stats(s.db).tables < 40);
    const uint64_t bytes = disk_count(s.disk).written_bytes;
    store_free(&s);
    return bytes;
}

START_TEST(small_ordered_ingests_are_not_all_rewritten_each_time)
{
    expect_gentle_growth(bytes_for_ingests, 100, 2);
}
END_TEST

static uint64_t bytes_for_flushes(size_t count, int is_shared)
{
    const petal_options *options = COST_OPTIONS(.manual_compaction = true, .shared = is_shared);
    store s = store_new(options);
    petal_db *other = is_shared ? store_open_at(&s, STORE_PATH, options) : s.db;
    for (size_t i = 0; i < count; i++) {
        store_put_keys(i % 2 ? other : s.db, i, i + 1, 1, 1);
        EXPECT_OK(petal_flush(i % 2 ? other : s.db, &error));
    }
    const uint64_t bytes = disk_count(s.disk).written_bytes;
    if (is_shared)
        EXPECT_OK(petal_close(other, &error));
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, options);
    EXPECT(store_stats(s.db).tables == count);
    store_expect_keys(s.db, 0, count, 1, 1);
    store_free(&s);
    return bytes;
}

START_TEST(a_flush_does_not_write_the_list_of_all_tables)
{
    expect_gentle_growth(bytes_for_flushes, 60, 2);
}
END_TEST

enum { FROM_THE_BACK = 1, BY_RANGE = 2, OF_ITS_OWN_PUTS = 4, POP_VARIANTS = 8 };

static uint64_t steps_for_pops(size_t count, int variant)
{
    store s = store_new(COST_OPTIONS());
    if (!(variant & OF_ITS_OWN_PUTS))
        store_put_keys(s.db, 0, count + 1, 1, 1);
    petal_txn *txn = NULL;
    EXPECT_OK(petal_txn_new(s.db, NULL, &txn, &error));
    for (size_t key = 0; key <= count && (variant & OF_ITS_OWN_PUTS); key++)
        EXPECT_OK(petal_txn_put(txn, NULL, KEY(key), noise(8), &error));
    for (size_t i = 0; i < count; i++) {
        const size_t key = variant & FROM_THE_BACK ? count - i : i;
        petal_iter *iter = NULL;
        EXPECT_OK(petal_txn_iter_new(txn, NULL, &iter, &error));
        EXPECT_OK((variant & FROM_THE_BACK ? petal_iter_last : petal_iter_first)(iter, &error));
        EXPECT(pt_slice_equal(petal_iter_key(iter), KEY(key)));
        EXPECT_OK(variant & BY_RANGE ? petal_txn_delete_range(txn, NULL, KEY(key), KEY(key + 1), &error)
                                     : petal_txn_delete(txn, NULL, KEY(key), &error));
        petal_iter_free(iter);
    }
    EXPECT_OK(petal_txn_commit(txn, NULL, &error));
    petal_txn_free(txn);
    const uint64_t steps = store_stats(s.db).skipped_entries;
    EXPECT(store_count_keys(s.db) == 1);
    store_free(&s);
    return steps;
}

START_TEST(a_transaction_pops_from_either_end_without_slowing)
{
    expect_gentle_growth(steps_for_pops, 200, POP_VARIANTS);
}
END_TEST

START_TEST(an_old_snapshot_steps_over_nothing_in_newer_tables)
{
    for (int variant = 0; variant < 4; variant++) {
        test_context("variant %d", variant);
        store s = store_new(COST_OPTIONS());
        store_put_keys(s.db, 5000, 5001, 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
        petal_snapshot *snapshot = NULL;
        petal_txn *txn = NULL;
        EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
        EXPECT_OK(petal_txn_new(s.db, NULL, &txn, &error));
        ingest(s.db, 0, 10000, 8);
        store_put_keys(s.db, 0, 10000, 3, 2); /* And in a newer memtable. */

        petal_iter *iter = NULL;
        EXPECT_OK(variant & 1 ? petal_txn_iter_new(txn, NULL, &iter, &error)
                              : petal_iter_new(s.db, PETAL_READ(.snapshot = snapshot), &iter, &error));
        EXPECT_OK((variant & 2 ? petal_iter_last : petal_iter_first)(iter, &error));
        EXPECT(pt_slice_equal(petal_iter_value(iter), petal_str(store_value(5000, 1).text)));
        EXPECT_STATUS(PETAL_NOT_FOUND, (variant & 2 ? petal_iter_prev : petal_iter_next)(iter, &error));
        petal_iter_free(iter);
        EXPECT(store_stats(s.db).skipped_entries == 0);
        petal_txn_free(txn);
        petal_snapshot_free(snapshot);
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(small_ordered_ingests_are_not_all_rewritten_each_time,
           a_flush_does_not_write_the_list_of_all_tables, a_transaction_pops_from_either_end_without_slowing,
           an_old_snapshot_steps_over_nothing_in_newer_tables)
