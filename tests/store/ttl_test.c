/* Expiry as a duration, to the millisecond, and dates that were meant as durations. */
#include "base/hash.h"
#include "base/slice.h"
#include "support/store.h"

#include <time.h>

#define START (1000 * DISK_FIRST_TIME + 700)
#define KEY petal_str("key")
#define ONE petal_str("1")

typedef enum way { PUT, PUT_IF_ABSENT, LARGE_PUT, ADD, TXN_PUT, TXN_ADD, INGEST, WAYS } way;

static petal_status write_in_txn(petal_db *db, way how, const petal_write_options *options,
                                 petal_error *error)
{
    petal_txn *txn = NULL;
    EXPECT(petal_txn_new(db, NULL, &txn, NULL) == PETAL_OK);
    petal_status status = how == TXN_PUT ? petal_txn_put(txn, options, KEY, ONE, error)
                                         : petal_txn_add(txn, options, KEY, 1, NULL, error);
    if (status == PETAL_OK)
        status = petal_txn_commit(txn, NULL, error);
    petal_txn_free(txn);
    return status;
}

static petal_status write_by_ingest(petal_db *db, const petal_write_options *options, petal_error *error)
{
    petal_ingest *ingest = NULL;
    EXPECT(petal_ingest_new(db, NULL, &ingest, NULL) == PETAL_OK);
    petal_status status = petal_ingest_put(ingest, options, KEY, ONE, error);
    if (status == PETAL_OK)
        status = petal_ingest_commit(ingest, error);
    petal_ingest_free(ingest);
    return status;
}

static petal_status write_key(petal_db *db, way how, petal_write_options options, petal_error *error)
{
    static const char large[PETAL_LARGE_VALUE_SIZE];
    options.if_absent = how == PUT_IF_ABSENT;
    if (how <= LARGE_PUT)
        return petal_put(db, &options, KEY, how == LARGE_PUT ? (petal_slice){large, sizeof large} : ONE,
                         error);
    if (how == ADD)
        return petal_add(db, &options, KEY, 1, NULL, error);
    return how == INGEST ? write_by_ingest(db, &options, error) : write_in_txn(db, how, &options, error);
}

/* The same by a lookup and by an iterator. */
static uint64_t reported_expiry(petal_db *db)
{
    uint64_t expires_at = 0;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_get_with_expiry(db, NULL, KEY, NULL, &expires_at, &error));
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    EXPECT(petal_iter_expiry(iter) == expires_at);
    petal_iter_free(iter);
    return expires_at;
}

START_TEST(a_time_to_live_is_kept_to_the_millisecond_in_the_memtable_the_wal_and_tables)
{
    for (way how = 0; how < WAYS; how++) {
        for (int place = 0; place < 3; place++) {
            test_context("way %d, place %d", how, place);
            store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
            disk_set_time_ms(s.disk, START);
            EXPECT_OK(write_key(s.db, how, *PETAL_WRITE(.ttl_ms = 1001), &error));
            if (place == 2)
                EXPECT_OK(petal_compact(s.db, &error));
            if (place > 0) {
                store_kill(&s);
                store_open(&s, PETAL_OPTIONS(.read_only = true));
            }
            disk_set_time_ms(s.disk, START + 1000);
            EXPECT(reported_expiry(s.db) == DISK_FIRST_TIME + 2);
            disk_set_time_ms(s.disk, START + 1001);
            store_expect(s.db, "key", NULL);
            EXPECT(store_count_keys(s.db) == 0);
            store_free(&s);
        }
    }
}
END_TEST

START_TEST(later_adds_keep_the_milliseconds_of_the_first)
{
    store s = store_new(TINY_OPTIONS());
    disk_set_time_ms(s.disk, START);
    EXPECT_OK(write_key(s.db, ADD, *PETAL_WRITE(.ttl_ms = 50), &error));
    EXPECT_OK(write_key(s.db, TXN_ADD, *PETAL_WRITE(.ttl_ms = 5000), &error));
    EXPECT_OK(write_key(s.db, ADD, *PETAL_WRITE(.ttl_ms = 5000), &error));
    disk_set_time_ms(s.disk, START + 49);
    store_expect(s.db, "key", "3");
    disk_set_time_ms(s.disk, START + 50);
    store_expect(s.db, "key", NULL);
    store_free(&s);
}
END_TEST

START_TEST(a_transaction_conflicts_from_the_millisecond_at_which_what_it_read_expires)
{
    for (int by_iterator = 0; by_iterator < 2; by_iterator++) {
        for (uint64_t wait = 49; wait <= 50; wait++) {
            store s = store_new(TINY_OPTIONS());
            petal_txn *txn = NULL;
            petal_iter *iter = NULL;
            disk_set_time_ms(s.disk, START);
            EXPECT_OK(write_key(s.db, PUT, *PETAL_WRITE(.ttl_ms = 50), &error));
            EXPECT_OK(petal_txn_new(s.db, NULL, &txn, &error));
            EXPECT_OK(petal_txn_iter_new(txn, NULL, &iter, &error));
            EXPECT_OK(by_iterator ? petal_iter_first(iter, &error)
                                  : petal_txn_get(txn, NULL, KEY, NULL, &error));
            EXPECT_OK(petal_txn_put(txn, NULL, ONE, ONE, &error));
            disk_set_time_ms(s.disk, START + wait);
            EXPECT_STATUS(wait == 50 ? PETAL_CONFLICT : PETAL_OK, petal_txn_commit(txn, NULL, &error));
            petal_iter_free(iter);
            petal_txn_free(txn);
            store_free(&s);
        }
    }
}
END_TEST

static uint64_t real_time_ms(void)
{
    struct timespec now;
    EXPECT(clock_gettime(CLOCK_REALTIME, &now) == 0);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static unsigned version_of(const petal_batch *batch, petal_batch **decoded)
{
    petal_buffer bytes = {0};
    EXPECT_OK(petal_batch_encode(batch, &bytes, &error));
    petal_batch_free(*decoded);
    EXPECT_OK(petal_batch_decode((petal_slice){bytes.data, bytes.size}, decoded, &error));
    const unsigned version = ((const uint8_t *)bytes.data)[4];
    petal_buffer_free(&bytes);
    return version;
}

START_TEST(in_a_batch_it_starts_at_the_call_and_needs_the_next_encoding)
{
    for (int is_add = 0; is_add < 2; is_add++) {
        petal_batch *batch = NULL;
        petal_batch *decoded = NULL;
        EXPECT_OK(petal_batch_new(&batch, &error));
        EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.expires_at = UINT32_MAX), ONE, ONE, &error));
        EXPECT(version_of(batch, &decoded) == 1);
        const uint64_t before = real_time_ms();
        const petal_write_options *options = PETAL_WRITE(.ttl_ms = 10001 - before % 1000);
        EXPECT_OK(is_add ? petal_batch_add(batch, options, KEY, 1, &error)
                         : petal_batch_put(batch, options, KEY, ONE, &error));
        const uint64_t after = real_time_ms();
        EXPECT(version_of(batch, &decoded) == 2 || after - before >= 999);

        store s = store_new(TINY_OPTIONS());
        disk_set_time_ms(s.disk, before + options->ttl_ms - 1);
        EXPECT_OK(petal_write(s.db, NULL, decoded, &error));
        store_expect(s.db, "key", "1");
        size_t position = 0;
        petal_operation operation;
        for (int i = 0; i < 2; i++)
            EXPECT_OK(petal_batch_next(decoded, &position, &operation, &error));
        uint64_t expires_at = 0;
        EXPECT_OK(petal_get_with_expiry(s.db, NULL, KEY, NULL, &expires_at, &error));
        EXPECT(operation.expires_at == expires_at && expires_at >= before / 1000 + 11);
        disk_set_time_ms(s.disk, after + options->ttl_ms);
        store_expect(s.db, "key", NULL);
        store_free(&s);
        petal_batch_free(batch);
        petal_batch_free(decoded);
    }
}
END_TEST

START_TEST(a_date_that_was_meant_as_a_duration_is_refused_and_so_are_both_at_once)
{
    store s = store_new(TINY_OPTIONS());
    petal_error refusal;
    for (way how = 0; how < WAYS; how++) {
        EXPECT(write_key(s.db, how, *PETAL_WRITE(.expires_at = 30), &refusal) == PETAL_INVALID);
        EXPECT(strstr(refusal.message, ".ttl_ms"));
        EXPECT_STATUS(PETAL_INVALID, write_key(s.db, how, *PETAL_WRITE(.expires_at = 999999999), &error));
        EXPECT_STATUS(PETAL_INVALID,
                      write_key(s.db, how, *PETAL_WRITE(.expires_at = UINT32_MAX, .ttl_ms = 1), &error));
    }
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_batch_put(batch, PETAL_WRITE(.expires_at = 30), KEY, ONE, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_batch_add(batch, PETAL_WRITE(.expires_at = 30), KEY, 1, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_write(s.db, PETAL_WRITE(.ttl_ms = 1), batch, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_delete(s.db, PETAL_WRITE(.ttl_ms = 1), KEY, &error));
    EXPECT(petal_batch_count(batch) == 0 && store_stats(s.db).writes == 0);
    petal_batch_free(batch);

    EXPECT_OK(write_key(s.db, PUT, *PETAL_WRITE(.expires_at = 1000000000), &error));
    disk_set_time(s.disk, 10); /* A machine with no battery for its clock. */
    EXPECT_OK(write_key(s.db, PUT, *PETAL_WRITE(.expires_at = 30), &error));
    store_expect(s.db, "key", "1");
    store_free(&s);
}
END_TEST

START_TEST(an_encoded_batch_with_such_a_date_still_applies)
{
    uint8_t bytes[22] = "PTLB\1\0\2\36\3key\1v";
    pt_store_u64(bytes + 14, pt_hash(pt_slice(bytes, 14)));
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_decode(pt_slice(bytes, sizeof bytes), &batch, &error));
    store s = store_new(TINY_OPTIONS());
    store_put(s.db, "key", "old");
    EXPECT_OK(petal_write(s.db, NULL, batch, &error));
    store_kill(&s);
    store_open(&s, TINY_OPTIONS());
    store_expect(s.db, "key", NULL);
    petal_batch_free(batch);
    store_free(&s);
}
END_TEST

START_TEST(far_dates_come_back_as_they_were_given_and_long_durations_do_not_wrap)
{
    const uint64_t dates[] = {(UINT64_C(1) << 36) - 1,      UINT64_C(1) << 36, 1000 * DISK_FIRST_TIME,
                              1000000000 * DISK_FIRST_TIME, INT64_MAX,         UINT64_MAX};
    store s = store_new(TINY_OPTIONS());
    for (size_t i = 0; i < sizeof dates / sizeof *dates; i++) {
        EXPECT_OK(write_key(s.db, PUT, *PETAL_WRITE(.expires_at = dates[i]), &error));
        EXPECT(reported_expiry(s.db) == dates[i]);
        EXPECT_OK(petal_flush(s.db, &error));
        EXPECT(reported_expiry(s.db) == dates[i]);
    }
    EXPECT_OK(write_key(s.db, PUT, *PETAL_WRITE(.ttl_ms = UINT64_MAX), &error));
    EXPECT(reported_expiry(s.db) == DISK_FIRST_TIME + UINT64_MAX / 1000 + 1);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_time_to_live_is_kept_to_the_millisecond_in_the_memtable_the_wal_and_tables,
           later_adds_keep_the_milliseconds_of_the_first,
           a_transaction_conflicts_from_the_millisecond_at_which_what_it_read_expires,
           in_a_batch_it_starts_at_the_call_and_needs_the_next_encoding,
           a_date_that_was_meant_as_a_duration_is_refused_and_so_are_both_at_once,
           an_encoded_batch_with_such_a_date_still_applies,
           far_dates_come_back_as_they_were_given_and_long_durations_do_not_wrap)
