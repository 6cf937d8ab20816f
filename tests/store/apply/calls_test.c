/* petal_apply, petal_get_log_position and petal_detach, and what a replica refuses. */
#include "db/apply.h"
#include "db/directory/destroy.h"
#include "entry/log_position.h"
#include "store/apply/applying.h"
#include "support/allocator.h"

#include <errno.h>

START_TEST(the_position_survives_every_kind_of_ending)
{
    store s = store_new(REPLICA_OPTIONS);
    EXPECT(position_of(s.db).log_id == 0);
    store_kill(&s);
    store_open(&s, READER_OPTIONS);
    EXPECT(position_of(s.db).log_id == 0); /* But it is a replica already. */
    store_close(&s);

    store_open(&s, REPLICA_OPTIONS);
    apply_keys(s.db, START, 0, 100, 0);
    store_close(&s);
    store_open(&s, REPLICA_OPTIONS);
    expect_position(s.db, 100, START);
    apply_keys(s.db, START + 1, 100, 102, 0);
    store_kill(&s);
    store_open(&s, REPLICA_OPTIONS);
    expect_position(s.db, 102, START + 1);
    EXPECT(store_stats(s.db).recovered_writes == 2);

    const petal_log_position far = position_at(UINT64_MAX, START + 2);
    EXPECT_OK(petal_apply(s.db, PETAL_WRITE(.sync = true), &far, NULL, NULL, &error));
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, REPLICA_OPTIONS);
    expect_position(s.db, UINT64_MAX, START + 2);
    store_expect_keys(s.db, 0, 102, 1, 1);
    EXPECT(store_count_keys(s.db) == 102);
    store_free(&s);
}
END_TEST

static void expect_outcome(petal_db *db, petal_batch *batch, petal_status status, size_t index,
                           const char *key)
{
    const petal_log_position next = position_at(position_of(db).index + 1, START);
    petal_write_result result = {0};
    petal_error outcome;
    EXPECT_OK(petal_apply(db, PETAL_WRITE(.result = &result), &next, batch, &outcome, &error));
    EXPECT(outcome.status == status && outcome.message[0] && result.sum_count == 0);
    EXPECT(result.failed_index == index && strcmp(result.failed_key.data, key) == 0);
    expect_position(db, next.index, START);
    store_expect(db, "first", NULL);
    petal_write_result_free(&result);
    petal_batch_free(batch);
}

START_TEST(a_batch_that_fails_moves_the_position_and_writes_nothing)
{
    store s = store_new(REPLICA_OPTIONS);
    EXPECT(take_lease(s.db, START, "ann", 0) == PETAL_OK);

    petal_batch *batch = batch_of_put(NULL, "first", "1");
    EXPECT_OK(
        petal_batch_put(batch, PETAL_WRITE(.if_absent = true), petal_str("lease"), petal_str("bo"), &error));
    expect_outcome(s.db, batch, PETAL_EXISTS, 1, "lease");

    batch = batch_of_put(NULL, "first", "1");
    EXPECT_OK(petal_batch_expect(batch, petal_str("lease"), petal_str("bo"), &error));
    expect_outcome(s.db, batch, PETAL_CONFLICT, 1, "lease");

    batch = batch_of_put(NULL, "first", "9223372036854775807");
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("other"), 1, &error));
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("first"), 1, &error));
    expect_outcome(s.db, batch, PETAL_INVALID, 2, "first");

    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.writes == 1 && stats.user_bytes == 8 && stats.memtable_entries == 1);
    EXPECT(stats.replica && stats.position.index == 4);
    store_kill(&s);
    store_open(&s, REPLICA_OPTIONS);
    expect_position(s.db, 4, START);
    EXPECT(store_count_keys(s.db) == 1);
    store_free(&s);
}
END_TEST

START_TEST(a_failed_sync_gives_the_outcome_of_the_record_that_it_applied)
{
    store s = store_new(REPLICA_OPTIONS);
    petal_batch *batch = batch_of_put(PETAL_WRITE(.sync = true), "count", "40");
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("count"), 2, &error));
    const petal_log_position first = position_at(0, START);
    petal_write_result result = {0};
    petal_error outcome = {.status = PETAL_BUSY};

    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_APPEND, .suffix = ".wal"});
    EXPECT_STATUS(PETAL_IO,
                  petal_apply(s.db, PETAL_WRITE(.result = &result), &first, batch, &outcome, &error));
    EXPECT(position_of(s.db).log_id == 0 && outcome.status == PETAL_BUSY && result.sum_count == 0);

    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_SYNC, .suffix = ".wal"});
    EXPECT_STATUS(PETAL_IO,
                  petal_apply(s.db, PETAL_WRITE(.result = &result), &first, batch, &outcome, &error));
    expect_position(s.db, 0, START);
    EXPECT(outcome.status == PETAL_OK && result.sum_count == 1 && result.sums[0] == 42);
    EXPECT_STATUS(PETAL_INVALID, petal_apply(s.db, NULL, &first, batch, NULL, &error));
    store_expect(s.db, "count", "42");
    petal_write_result_free(&result);
    petal_batch_free(batch);
    store_free(&s);
}
END_TEST

START_TEST(damage_that_a_condition_meets_is_no_outcome)
{
    store s = store_new(REPLICA_OPTIONS);
    EXPECT(take_lease(s.db, START, "ann", 0) == PETAL_OK);
    store_close(&s);
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, PT_FILE_HEADER_SIZE + 20, 1);
    store_open(&s, REPLICA_OPTIONS);
    petal_batch *batch = batch_of_put(PETAL_WRITE(.if_absent = true), "lease", "bo");
    const petal_log_position next = position_at(2, START + DAY);
    petal_error outcome = {.status = PETAL_BUSY};
    EXPECT_STATUS(PETAL_CORRUPT, petal_apply(s.db, NULL, &next, batch, &outcome, &error));
    EXPECT(outcome.status == PETAL_BUSY);
    expect_position(s.db, 1, START);
    petal_batch_free(batch);
    store_free(&s);
}
END_TEST

START_TEST(bad_arguments_change_nothing)
{
    store s = store_new(TINY_OPTIONS(.replica = false));
    const petal_log_position next = position_at(8, START);
    EXPECT_STATUS(PETAL_INVALID, petal_apply(s.db, NULL, &next, NULL, NULL, &error));
    expect_plain(s.db);
    store_close(&s);

    store_open(&s, REPLICA_OPTIONS);
    EXPECT_OK(
        petal_apply(s.db, NULL, &(petal_log_position){LOG_ID, 7, START, ~UINT64_C(7)}, NULL, NULL, &error));
    const petal_log_position bad[] = {
        {LOG_ID, 7, START + 1, 0}, {LOG_ID, 6, START + 1, 0}, {1, 8, START + 1, 0}, {0, 8, START + 1, 0}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        EXPECT_STATUS(PETAL_INVALID, petal_apply(s.db, NULL, &bad[i], NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_apply(NULL, NULL, &next, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_apply(s.db, NULL, NULL, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_apply(s.db, PETAL_WRITE(.expires_at = 1), &next, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_get_log_position(s.db, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_get_log_position(NULL, &(petal_log_position){0}, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_detach(NULL, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_detach(test_path("nothing"), &error));
    expect_position(s.db, 7, START);

    petal_db *reader = store_open_at(&s, STORE_PATH, PETAL_OPTIONS(.read_only = true, .replica = true));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_apply(reader, NULL, &next, NULL, NULL, &error));
    EXPECT_OK(petal_close(reader, &error));
    EXPECT(strcmp(petal_status_name(PETAL_TIMED_OUT), "timed out") == 0);
    store_free(&s);
}
END_TEST

/* Otherwise a sender could move the position of every replica. */
START_TEST(an_encoded_batch_cannot_hold_a_position)
{
    uint8_t bytes[64] = {'P', 'T', 'L', 'B', 1, 0};
    const petal_log_position position = position_at(1, START);
    uint8_t *end = pt_log_position_encode(bytes + 6, &position);
    const size_t size = (size_t)(end - bytes);
    pt_store_u64(end, pt_hash(pt_slice(bytes, size)));
    petal_batch *batch = NULL;
    petal_error why;
    EXPECT(petal_batch_decode(pt_slice(bytes, size + 8), &batch, &why) == PETAL_CORRUPT);
    EXPECT(strstr(why.message, "malformed operation at offset 6"));
}
END_TEST

START_TEST(a_large_batch_is_one_entry_and_keeps_no_memory)
{
    store s = store_new(TINY_OPTIONS(.replica = true, .cache_size = PETAL_NO_CACHE));
    const uint64_t before = allocator_live_bytes();
    petal_batch *batch = batch_of_put(PETAL_WRITE(.if_absent = true), "first", "1");
    for (size_t i = 0; i < 100000; i++)
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(store_key(i).text),
                                  petal_str(store_value(i, 1).text), &error));
    EXPECT(petal_batch_size(batch) > (size_t)2 << 20);
    EXPECT(apply_next(s.db, START, batch) == PETAL_OK);
    petal_db *reader = store_open_at(&s, STORE_PATH, READER_OPTIONS);
    expect_position(reader, 1, START);
    EXPECT(store_stats(reader).recovered_writes == 100001);
    EXPECT_OK(petal_close(reader, &error));
    EXPECT_OK(petal_flush(s.db, &error));
    EXPECT(allocator_live_bytes() < before + (1 << 20));
    store_free(&s);
}
END_TEST

START_TEST(a_replica_takes_no_other_write)
{
    store s = store_new(REPLICA_OPTIONS);
    apply_keys(s.db, START, 0, 3, 0);
    const petal_slice key = petal_str("key");
    EXPECT_STATUS(PETAL_READ_ONLY, petal_put(s.db, NULL, key, key, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_add(s.db, NULL, key, 1, NULL, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_delete(s.db, NULL, key, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_delete_from(s.db, NULL, key, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_delete_prefix(s.db, NULL, key, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_write(s.db, NULL, NULL, &error));
    petal_ingest *ingest = NULL;
    EXPECT_STATUS(PETAL_READ_ONLY, petal_ingest_new(s.db, NULL, &ingest, &error));
    petal_txn *txn = NULL;
    EXPECT_OK(petal_txn_new(s.db, NULL, &txn, &error));
    EXPECT_OK(petal_txn_get(txn, NULL, petal_str(store_key(0).text), NULL, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_txn_put(txn, NULL, key, key, &error));
    EXPECT_OK(petal_txn_commit(txn, NULL, &error));
    petal_txn_free(txn);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_compact_range(s.db, NULL, &error));
    store_kill(&s);

    const uint64_t before = disk_fingerprint(s.disk);
    petal_error refusal;
    EXPECT(store_try_open(&s, PETAL_OPTIONS(.create = true), &refusal) == PETAL_READ_ONLY);
    EXPECT(strstr(refusal.message, ".read_only") && strstr(refusal.message, "petal detach"));
    EXPECT(disk_fingerprint(s.disk) == before);
    EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT(!disk_exists(s.disk, STORE_PATH));
    store_free(&s);
}
END_TEST

START_TEST(a_plain_store_becomes_a_replica_and_a_plain_store_again)
{
    store s = store_new(TINY_OPTIONS(.replica = false));
    store_put_keys(s.db, 0, 50, 1, 1);
    store_kill(&s);
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_OK(pt_db_detach(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT(disk_fingerprint(s.disk) == before);

    store_open(&s, REPLICA_OPTIONS);
    apply_keys(s.db, START, 50, 53, 0);
    EXPECT_STATUS(PETAL_BUSY, pt_db_detach(disk_vfs(s.disk), STORE_PATH, &error));
    store_kill(&s);
    petal_db *reader = store_open_at(&s, STORE_PATH, READER_OPTIONS);
    expect_position(reader, 3, START);
    EXPECT_OK(pt_db_detach(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT_OK(petal_refresh(reader, &error));
    expect_plain(reader);
    EXPECT_OK(petal_close(reader, &error));

    store_open(&s, NULL);
    expect_plain(s.db);
    store_put_keys(s.db, 53, 54, 1, 1);
    store_expect_keys(s.db, 0, 54, 1, 1);
    store_close(&s);
    store_open(&s, REPLICA_OPTIONS);
    EXPECT(position_of(s.db).log_id == 0);
    store_free(&s);
}
END_TEST

START_TEST(entries_that_write_nothing_fill_neither_memory_nor_the_disk)
{
    store s =
        store_new(PETAL_OPTIONS(.create = true, .replica = true, .no_threads = true, .memtable_size = 16384));
    const uint64_t before = allocator_live_bytes();
    for (unsigned i = 0; i < 5000; i++)
        EXPECT(apply_next(s.db, START, NULL) == PETAL_OK);
    EXPECT(allocator_live_bytes() < before + 32768 && disk_count(s.disk).used_bytes < 32768);
    EXPECT(store_count_files(&s, ".sst") == 0);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, REPLICA_OPTIONS);
    EXPECT(position_of(s.db).index > 4500);
    store_free(&s);
}
END_TEST

TEST_SUITE(the_position_survives_every_kind_of_ending,
           a_batch_that_fails_moves_the_position_and_writes_nothing,
           a_failed_sync_gives_the_outcome_of_the_record_that_it_applied,
           damage_that_a_condition_meets_is_no_outcome, bad_arguments_change_nothing,
           an_encoded_batch_cannot_hold_a_position, a_large_batch_is_one_entry_and_keeps_no_memory,
           a_replica_takes_no_other_write, a_plain_store_becomes_a_replica_and_a_plain_store_again,
           entries_that_write_nothing_fill_neither_memory_nor_the_disk)
