/* What each call sees of other shared handles, and what that costs. The model test mixes them all. */
#include "store/shared/pair.h"

#include <errno.h>

#define ROOMY PETAL_OPTIONS(.create = true, .shared = true, .no_threads = true)

START_TEST(conditions_and_counters_are_judged_by_what_any_handle_has_written)
{
    pair p = pair_new(ROOMY);
    const petal_slice key = petal_str("lease");
    const petal_write_options *if_absent = PETAL_WRITE(.if_absent = true);
    EXPECT_OK(petal_put(p.a, if_absent, key, key, &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_put(p.b, if_absent, key, key, &error));
    store_put(p.a, "lease", NULL);
    petal_status result = PETAL_IO;
    EXPECT_OK(petal_put_many(p.b, if_absent, 1, &key, NULL, &result, &error));
    EXPECT(result == PETAL_OK && petal_may_contain(p.a, NULL, key));
    for (int64_t expected = 1; expected < 100; expected++) {
        int64_t sum = 0;
        EXPECT_OK(petal_add(expected % 3 ? p.a : p.b, NULL, petal_str("n"), 1, &sum, &error));
        EXPECT(sum == expected);
    }
    pair_free(&p);
}
END_TEST

START_TEST(a_read_costs_no_call_until_another_handle_writes_and_then_one)
{
    pair p = pair_new(ROOMY);
    for (int warm = 0; warm < 2; warm++) {
        store_put(p.a, "k", "v");
        store_expect(p.b, "k", "v");
    }
    uint64_t calls = disk_count(p.store.disk).calls;
    store_expect_keys(p.b, 0, 1000, 1, 0);
    EXPECT(disk_count(p.store.disk).calls == calls && !petal_may_contain(p.b, NULL, petal_str("absent")));

    store_put_keys(p.a, 0, 100, 1, 1);
    EXPECT(disk_count(p.store.disk).calls == calls + 300); /* Lock, append, unlock. */
    calls = disk_count(p.store.disk).calls;
    EXPECT(petal_may_contain(p.b, NULL, petal_str(store_key(5).text)) &&
           disk_count(p.store.disk).calls == calls);
    store_expect_keys(p.b, 0, 100, 1, 1);
    EXPECT(disk_count(p.store.disk).calls == calls + 1);
    pair_free(&p);
}
END_TEST

START_TEST(a_handle_that_is_far_behind_skips_what_has_been_flushed)
{
    pair p = pair_new(SHARED_OPTIONS());
    store_put_keys(p.a, 0, 3000, 1, 1);
    const uint64_t before = disk_count(p.store.disk).read_bytes;
    store_expect_keys(p.b, 2999, 3000, 1, 1);
    EXPECT(disk_count(p.store.disk).read_bytes - before < store_stats(p.a).log_bytes / 10);
    pair_free(&p);
}
END_TEST

START_TEST(a_sync_covers_what_other_handles_wrote_to_this_wal_and_the_last)
{
    for (size_t count = 1; count < 60; count++) {
        pair p = pair_new(SHARED_OPTIONS());
        disk_fail(p.store.disk, (disk_fault){.error = EIO, .suffix = ".sst", .persist = true});
        size_t written = 0;
        while (written < count && petal_put(p.a, NULL, petal_str(store_key(written).text),
                                            petal_str(store_value(written, 1).text), NULL) == PETAL_OK)
            written++;
        EXPECT_OK(petal_write(p.b, PETAL_WRITE(.sync = true), NULL, &error));
        store cut = {disk_after_power_cut(p.store.disk, DISK_LOSE_ALL), NULL};
        store_open(&cut, TINY_OPTIONS());
        store_expect_keys(cut.db, 0, written, 1, 1);
        store_free(&cut);
        disk_fail(p.store.disk, (disk_fault){0});
        pair_free(&p);
    }
}
END_TEST

static int fail_tables_and_closes_of_wals(void *context, disk_call call, const char *name)
{
    const bool *closes_fail = context;
    const bool is_close = call == DISK_CLOSE && disk_name_ends_in(name, ".wal");
    return disk_name_ends_in(name, ".sst") || (is_close && *closes_fail) ? EIO : 0;
}

START_TEST(a_sync_does_not_vouch_for_a_wal_whose_close_has_reported_a_loss)
{
    pair p = pair_new(SHARED_OPTIONS());
    bool closes_fail = false;
    disk_watch(p.store.disk, fail_tables_and_closes_of_wals, &closes_fail);
    store_put_keys(p.a, 0, 1, 1, 1);
    size_t written = 1;
    for (; store_count_files(&p.store, ".wal") < 2; written++)
        store_put_keys(p.b, written, written + 1, 1, 1);
    closes_fail = true;
    EXPECT_STATUS(PETAL_IO, petal_write(p.a, PETAL_WRITE(.sync = true), NULL, &error));
    disk_watch(p.store.disk, NULL, NULL);
    EXPECT_OK(petal_write(p.b, PETAL_WRITE(.sync = true), NULL, &error));
    store cut = {disk_after_power_cut(p.store.disk, DISK_LOSE_ALL), NULL};
    store_open(&cut, TINY_OPTIONS());
    store_expect_keys(cut.db, 0, written, 1, 1);
    store_free(&cut);
    pair_free(&p);
}
END_TEST

START_TEST(one_handles_failure_on_the_wal_retires_it_for_all)
{
    for (int syncs = 0; syncs < 2; syncs++) {
        pair p = pair_new(ROOMY);
        store_put(p.b, "first", "1");
        disk_fail(p.store.disk, (disk_fault){.error = EIO,
                                             .calls = syncs ? DISK_SYNC : DISK_APPEND,
                                             .suffix = ".wal",
                                             .lands = !syncs});
        EXPECT_STATUS(PETAL_IO,
                      petal_put(p.a, PETAL_WRITE(.sync = true), petal_str("k"), petal_str("v"), &error));
        EXPECT_OK(petal_put(p.b, PETAL_WRITE(.sync = true), petal_str("last"), petal_str("2"), &error));
        store cut = {disk_after_power_cut(p.store.disk, DISK_LOSE_ALL), NULL};
        store_open(&cut, TINY_OPTIONS());
        store_expect(cut.db, "first", "1");
        store_expect(cut.db, "last", "2");
        store_free(&cut);
        pair_free(&p);
    }
}
END_TEST

START_TEST(damage_to_another_handles_record_is_no_answer)
{
    pair p = pair_new(ROOMY);
    store_put(p.a, "k", "old");
    store_expect(p.b, "k", "old");
    store_put(p.a, "k", "new");
    const disk_path wal = store_file(&p.store, ".wal", 0);
    const size_t last = disk_get(p.store.disk, wal.text).size - 1;
    disk_flip(p.store.disk, wal.text, last, 1);
    petal_error failure;
    EXPECT(petal_get(p.b, NULL, petal_str("k"), NULL, &failure) == PETAL_CORRUPT);
    expect_message(&failure, PETAL_CORRUPT, ".wal: record at offset");
    EXPECT_STATUS(PETAL_CORRUPT, petal_put(p.b, NULL, petal_str("k"), petal_str("v"), &error));
    EXPECT_OK(petal_flush(p.a, &error));
    store_expect(p.b, "k", "new");
    pair_free(&p);
}
END_TEST

/* The transaction reads key 5, or scans keys 0 to 9. The other handle then writes, and leaves no trace of it.
 */
static petal_status commit_across_a_compaction(bool scans, size_t key, unsigned version)
{
    pair p = pair_new(SHARED_OPTIONS());
    store_put_keys(p.a, 1, 20, 2, 1);
    petal_txn *txn = NULL;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_txn_new(p.a, NULL, &txn, &error));
    EXPECT_OK(petal_txn_get(txn, NULL, petal_str(store_key(5).text), NULL, &error));
    EXPECT_OK(petal_txn_iter_new(txn, PETAL_READ(.upper = petal_str(store_key(10).text)), &iter, &error));
    for (petal_status status = scans ? petal_iter_first(iter, NULL) : PETAL_NOT_FOUND; status == PETAL_OK;)
        status = petal_iter_next(iter, NULL);
    petal_iter_free(iter);
    EXPECT_OK(petal_txn_put(txn, NULL, petal_str("z"), petal_str("z"), &error));

    store_put_keys(p.b, key, key + 1, 1, version);
    store_put_keys(p.b, 100, 400, 1, 1);
    EXPECT_OK(petal_compact(p.b, &error));
    EXPECT(store_stats(p.b).tombstones == 0);
    const petal_status status = petal_txn_commit(txn, NULL, NULL);
    petal_txn_free(txn);
    store_expect(p.b, "z", status == PETAL_OK ? "z" : NULL);
    pair_free(&p);
    return status;
}

START_TEST(a_transaction_that_outlasts_compactions_conflicts_only_if_what_it_read_has_changed)
{
    EXPECT(commit_across_a_compaction(false, 5, 0) == PETAL_CONFLICT);
    EXPECT(commit_across_a_compaction(false, 5, 2) == PETAL_CONFLICT);
    EXPECT(commit_across_a_compaction(false, 7, 0) == PETAL_OK);
    EXPECT(commit_across_a_compaction(true, 7, 0) == PETAL_CONFLICT);
    EXPECT(commit_across_a_compaction(true, 8, 1) == PETAL_CONFLICT);
    EXPECT(commit_across_a_compaction(true, 11, 0) == PETAL_OK);
}
END_TEST

START_TEST(an_ingests_tables_outlast_the_cleaning_of_other_handles)
{
    pair p = pair_new(SHARED_OPTIONS());
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(p.a, NULL, &ingest, &error));
    for (size_t i = 0; i < 2000; i++) {
        EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str(store_key(i).text),
                                   petal_str(store_value(i, 2).text), &error));
        if (i % 10 == 0)
            store_put_keys(p.b, i, i + 1, 1, 1);
    }
    EXPECT_OK(petal_compact(p.b, &error));
    EXPECT(store_count_files(&p.store, ".sst") > store_stats(p.b).tables);
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
    store_expect_keys(p.b, 0, 2000, 1, 2);
    pair_free(&p);
}
END_TEST

TEST_SUITE(conditions_and_counters_are_judged_by_what_any_handle_has_written,
           a_read_costs_no_call_until_another_handle_writes_and_then_one,
           a_handle_that_is_far_behind_skips_what_has_been_flushed,
           a_sync_covers_what_other_handles_wrote_to_this_wal_and_the_last,
           a_sync_does_not_vouch_for_a_wal_whose_close_has_reported_a_loss,
           one_handles_failure_on_the_wal_retires_it_for_all, damage_to_another_handles_record_is_no_answer,
           a_transaction_that_outlasts_compactions_conflicts_only_if_what_it_read_has_changed,
           an_ingests_tables_outlast_the_cleaning_of_other_handles)
