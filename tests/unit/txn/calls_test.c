/* A transaction's calls: its lifetime, its limits, its size and what it costs. */
#include "support/allocator.h"
#include "support/store.h"
#include "txn/txn.h"
#include "unit/txn/words.h"

START_TEST(a_transaction_that_is_freed_writes_nothing_and_one_that_is_over_refuses_calls)
{
    store s = store_new(TINY_OPTIONS());
    petal_txn *txn = txn_of(s.db, "put a 1");
    store_expect(s.db, "a", NULL);
    EXPECT_STATUS(PETAL_BUSY, petal_close(s.db, &error));
    petal_txn_free(txn);
    store_expect(s.db, "a", NULL);

    txn = txn_of(s.db, "put a kept");
    petal_iter *iter = NULL;
    EXPECT_OK(petal_txn_iter_new(txn, NULL, &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    EXPECT_OK(petal_txn_commit(txn, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_txn_commit(txn, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, run_words(txn, "get a", &error));
    EXPECT_STATUS(PETAL_INVALID, run_words(txn, "delete a", &error));
    EXPECT_STATUS(PETAL_INVALID, run_words(txn, "scan a b", &error));
    petal_txn_free(txn);
    EXPECT(pt_slice_equal(petal_iter_value(iter), petal_str("kept")));
    EXPECT_STATUS(PETAL_INVALID, petal_iter_next(iter, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_iter_last(iter, &error));
    petal_iter_free(iter);

    txn = txn_of(s.db, "put b 1");
    EXPECT_OK(petal_txn_commit(txn, NULL, &error));
    store_free(&s);
    petal_txn_free(txn); /* Once it is over, it may outlive the store. */
}
END_TEST

START_TEST(bad_arguments_are_refused_and_spoil_nothing)
{
    store s = store_new(TINY_OPTIONS());
    const petal_slice key = petal_str("k");
    petal_txn *txn = NULL;
    EXPECT_STATUS(PETAL_INVALID, petal_txn_new(NULL, NULL, &txn, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_txn_new(s.db, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_UNSUPPORTED, petal_txn_new(s.db, PETAL_TXN(.reserved = {1}), &txn, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_txn_commit(NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_transact(s.db, NULL, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_transact(NULL, NULL, run_words, "", &error));
    EXPECT_STATUS(PETAL_UNSUPPORTED,
                  petal_put(s.db, PETAL_WRITE(.reserved_pointer = &txn), key, key, &error));
    petal_txn_free(NULL);

    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    txn = txn_of(s.db, "put k text");
    EXPECT_STATUS(PETAL_INVALID, petal_txn_get(txn, PETAL_READ(.snapshot = snapshot), key, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_txn_put(txn, NULL, pt_slice(NULL, 1), key, &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_txn_put(txn, PETAL_WRITE(.if_absent = true), key, key, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_txn_delete_prefix(txn, NULL, petal_str(""), &error));
    EXPECT_STATUS(PETAL_INVALID, run_words(txn, "delete-range z a", &error));
    EXPECT_STATUS(PETAL_INVALID, run_words(txn, "add k 1", &error));
    expect_commit(txn, PETAL_OK);
    store_expect(s.db, "k", "text");
    petal_snapshot_free(snapshot);

    txn = txn_of(s.db, "put k other");
    EXPECT_STATUS(PETAL_INVALID, petal_txn_commit(txn, PETAL_WRITE(.expires_at = 1), &error));
    petal_txn_free(txn);
    store_expect(s.db, "k", "text");
    store_free(&s);
}
END_TEST

START_TEST(read_only_transactions_and_handles_refuse_writes)
{
    store s = store_new(TINY_OPTIONS());
    store_put(s.db, "a", "1");
    petal_db *reader = store_open_at(&s, STORE_PATH, PETAL_OPTIONS(.read_only = true));
    petal_txn *txns[2] = {NULL, txn_of(reader, "")};
    EXPECT_OK(petal_txn_new(s.db, PETAL_TXN(.read_only = true), &txns[0], &error));
    store_put(s.db, "a", NULL);
    EXPECT_OK(petal_refresh(reader, &error));
    for (size_t i = 0; i < 2; i++) {
        EXPECT_OK(petal_txn_get(txns[i], NULL, petal_str("a"), NULL, &error));
        EXPECT_STATUS(PETAL_READ_ONLY, run_words(txns[i], "put b 1", &error));
        EXPECT_STATUS(PETAL_READ_ONLY, run_words(txns[i], "delete-range a b", &error));
        expect_commit(txns[i], PETAL_OK);
    }
    EXPECT_STATUS(PETAL_READ_ONLY, petal_add(reader, NULL, petal_str("a"), 1, NULL, &error));
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_transaction_past_the_batch_limit_writes_nothing)
{
    store s = store_new(TINY_OPTIONS());
    petal_txn *txn = txn_of(s.db, "put a 1");
    if (test_setting("PETAL_LONG", 0)) {
        void *zeros = calloc(1, PETAL_MAX_VALUE_SIZE);
        for (size_t i = 1; i <= 4; i++)
            EXPECT_STATUS(
                i < 4 ? PETAL_OK : PETAL_INVALID,
                petal_txn_put(txn, NULL, petal_str("b"), pt_slice(zeros, PETAL_MAX_VALUE_SIZE), &error));
        free(zeros);
    } else {
        /* Each add counts for more than its bytes, so this stands in for a gibibyte of writes. */
        txn->batch.add_count = PETAL_MAX_BATCH_SIZE / PT_ADD_GROWTH;
        EXPECT_STATUS(PETAL_INVALID, run_words(txn, "put b 1", &error));
        txn->batch.add_count = 0;
    }
    expect_commit(txn, PETAL_INVALID);
    EXPECT(store_count_keys(s.db) == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_large_transaction_reads_its_own_writes_while_it_rewrites_what_it_scans)
{
    enum { COUNT = 20000 };
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 1 << 18));
    store_put_keys(s.db, 0, COUNT, 2, 1);
    petal_txn *txn = txn_of(s.db, "");
    petal_buffer value = {0};
    for (size_t i = 1; i < COUNT; i += 2) {
        EXPECT_OK(petal_txn_put(txn, NULL, petal_str(store_key(i).text), petal_str(store_value(i, 1).text),
                                &error));
        EXPECT_OK(petal_txn_get(txn, NULL, petal_str(store_key(i / 2).text), &value, &error));
        EXPECT(strcmp(value.data, store_value(i / 2, 1).text) == 0);
    }
    petal_iter *iter = NULL;
    size_t left = COUNT;
    EXPECT_OK(petal_txn_iter_new(txn, PETAL_READ(.prefix = petal_str("key")), &iter, &error));
    for (petal_status at = petal_iter_last(iter, NULL); at == PETAL_OK; at = petal_iter_prev(iter, NULL)) {
        EXPECT(pt_slice_equal(petal_iter_key(iter), petal_str(store_key(--left).text)));
        EXPECT_OK(left % 3 ? petal_txn_put(txn, NULL, petal_iter_key(iter), petal_iter_value(iter), &error)
                           : petal_txn_delete(txn, NULL, petal_iter_key(iter), &error));
    }
    EXPECT(left == 0);
    petal_iter_free(iter);
    store_put(s.db, "other", "1");
    expect_commit(txn, PETAL_OK);
    for (size_t first = 0; first < 3; first++)
        store_expect_keys(s.db, first, COUNT, 3, first > 0);
    petal_buffer_free(&value);
    store_free(&s);
}
END_TEST

START_TEST(keys_only_leaves_out_a_transactions_own_values_too)
{
    store s = store_new(TINY_OPTIONS());
    store_put(s.db, "a", "stored");
    petal_txn *txn = txn_of(s.db, "put b own");
    const petal_read_options *options = PETAL_READ(.keys_only = true);
    petal_iter *iter = NULL;
    petal_buffer value = {0};
    EXPECT_OK(petal_txn_iter_new(txn, options, &iter, &error));
    for (const char *key = "ab"; *key; key++) {
        EXPECT_OK(petal_iter_seek(iter, pt_slice(key, 1), &error));
        EXPECT_OK(petal_txn_get(txn, options, petal_iter_key(iter), &value, &error));
        EXPECT(pt_slice_equal(petal_iter_key(iter), pt_slice(key, 1)));
        EXPECT(petal_iter_value(iter).size == 0 && value.size == 0);
    }
    petal_buffer_free(&value);
    petal_iter_free(iter);
    expect_commit(txn, PETAL_OK);
    store_expect(s.db, "b", "own");
    store_free(&s);
}
END_TEST

START_TEST(an_iterator_seeks_past_its_transactions_range_delete)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .cache_size = PETAL_NO_CACHE));
    store_put_keys(s.db, 0, 20000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    petal_txn *txn = txn_of(s.db, "");
    EXPECT_OK(petal_txn_delete_prefix(txn, NULL, petal_str("key"), &error));
    const uint64_t before = disk_count(s.disk).read_bytes;
    EXPECT_OK(run_words(txn, "scan a z; scan-back a z", &error));
    EXPECT(disk_count(s.disk).read_bytes - before < 20000);
    expect_commit(txn, PETAL_OK);
    EXPECT(store_count_keys(s.db) == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_small_transaction_takes_three_allocations_and_one_write)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    store_put_keys(s.db, 0, 5000, 1, 1);
    const uint64_t allocations = allocator_calls();
    const uint64_t calls = disk_count(s.disk).calls;
    for (size_t i = 0; i < 100; i++)
        EXPECT_OK(petal_transact(s.db, NULL, run_words, "get a; get b; put a 1; put b 2", &error));
    EXPECT(allocator_calls() - allocations < 3 * 100 + 30); /* The memtable takes a few. */
    EXPECT(disk_count(s.disk).calls - calls == 100);
    store_free(&s);
}
END_TEST

static petal_status give_up(petal_txn *txn, void *context, petal_error *error)
{
    (void)txn, (void)context, (void)error;
    return PETAL_BUSY;
}

START_TEST(a_commit_that_writes_nothing_leaves_no_earlier_outcome_in_its_result)
{
    store s = store_new(TINY_OPTIONS());
    petal_write_result result = {0};
    const petal_write_options *options = PETAL_WRITE(.result = &result);
    EXPECT_OK(petal_add(s.db, options, petal_str("n"), 1, NULL, &error));
    EXPECT_STATUS(PETAL_BUSY, petal_transact(s.db, options, give_up, NULL, &error));
    EXPECT(result.sum_count == 0);

    EXPECT_OK(petal_add(s.db, options, petal_str("n"), 1, NULL, &error));
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.read_only = true));
    petal_txn *txn = txn_of(s.db, "get n");
    EXPECT_OK(petal_txn_commit(txn, options, &error));
    EXPECT(result.sum_count == 0 && result.failed_index == PETAL_NO_INDEX);
    petal_txn_free(txn);
    petal_write_result_free(&result);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_commit_that_writes_nothing_leaves_no_earlier_outcome_in_its_result,
           keys_only_leaves_out_a_transactions_own_values_too,
           a_transaction_that_is_freed_writes_nothing_and_one_that_is_over_refuses_calls,
           bad_arguments_are_refused_and_spoil_nothing, read_only_transactions_and_handles_refuse_writes,
           a_transaction_past_the_batch_limit_writes_nothing,
           a_large_transaction_reads_its_own_writes_while_it_rewrites_what_it_scans,
           an_iterator_seeks_past_its_transactions_range_delete,
           a_small_transaction_takes_three_allocations_and_one_write)
