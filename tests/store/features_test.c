/* What the special writes and reads cost, and that their space comes back. The model test checks their
 * answers. */
#include "base/slice.h"
#include "support/store.h"

#include <stdio.h>

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 64 << 10, __VA_ARGS__)
#define KEY(number) petal_str(store_key(number).text)

static store filled(size_t keys)
{
    store s = store_new(OPTIONS(.cache_size = 0));
    store_put_keys(s.db, 0, keys, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    return s;
}

START_TEST(inserting_a_new_key_reads_almost_nothing_and_an_old_one_is_refused)
{
    store s = store_new(OPTIONS(.cache_size = PETAL_NO_CACHE));
    store_put_keys(s.db, 0, 20000, 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    for (size_t i = 1; i < 1000; i += 2)
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.if_absent = true), KEY(i), petal_str(store_value(i, 1).text),
                            &error));
    EXPECT(store_stats(s.db).reads.block_reads < 15);

    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_delete(batch, NULL, KEY(0), &error));
    EXPECT_OK(
        petal_batch_put(batch, PETAL_WRITE(.if_absent = true), KEY(5000), petal_str("usurper"), &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_write(s.db, NULL, batch, &error));
    petal_batch_free(batch);
    store_expect_keys(s.db, 0, 1000, 1, 1);
    store_expect_keys(s.db, 5000, 5001, 1, 1);
    store_free(&s);
}
END_TEST

static size_t count_prefix(petal_db *db, const char *prefix, bool ignore_filters)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(
        db, PETAL_READ(.prefix = petal_str(prefix), .ignore_filters = ignore_filters, .skip_cache = true),
        &iter, &error));
    size_t count = 0;
    petal_status status = petal_iter_first(iter, NULL);
    for (; status == PETAL_OK; status = petal_iter_next(iter, NULL))
        count++;
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
    return count;
}

/* The block reads of scanning for each of the odd users, who have no keys. */
static uint64_t reads_for_empty_prefixes(petal_db *db, bool ignore_filters)
{
    const uint64_t before = store_stats(db).reads.block_reads;
    for (unsigned user = 1; user < 4000; user += 2) {
        char prefix[16];
        snprintf(prefix, sizeof prefix, "u%04u:", user);
        EXPECT(count_prefix(db, prefix, ignore_filters) == 0);
    }
    return store_stats(db).reads.block_reads - before;
}

START_TEST(prefix_filters_save_the_reads_of_empty_scans_and_change_no_answer)
{
    const petal_options *const rules[] = {OPTIONS(.prefix_length = 6), OPTIONS(.prefix_delimiter = ':')};
    for (size_t r = 0; r < 2; r++) {
        store s = store_new(rules[r]);
        for (unsigned i = 0; i < 10000; i++) {
            char key[32];
            snprintf(key, sizeof key, "u%04u:%u", i * 7 % 2000 * 2, i / 2000);
            store_put(s.db, key, "value");
        }
        store_close(&s);
        store_open(&s,
                   OPTIONS(.prefix_length = 2)); /* The tables keep the rule that they were written under. */
        const uint64_t without = reads_for_empty_prefixes(s.db, true);
        EXPECT(without >= 2000 && reads_for_empty_prefixes(s.db, false) * 100 <= without * 3);
        EXPECT(count_prefix(s.db, "u0042:", false) == 5 && count_prefix(s.db, "u0042:3", false) == 1);
        EXPECT(count_prefix(s.db, "u004", false) == 25 && count_prefix(s.db, "", false) == 10000);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_range_delete_is_one_record_and_whole_tables_go_unread)
{
    store s = filled(100000);
    const petal_store_stats before = store_stats(s.db);
    EXPECT_OK(petal_delete_range(s.db, NULL, KEY(10000), KEY(90000), &error));
    EXPECT(store_stats(s.db).log_bytes - before.log_bytes < 100);

    /* Nor does an iterator wade through them. */
    EXPECT(store_count_keys(s.db) == 20000);
    EXPECT(store_stats(s.db).reads.block_bytes < before.table_bytes / 2);

    EXPECT_OK(petal_wait_idle(s.db, &error));
    const petal_store_stats after = store_stats(s.db);
    EXPECT(after.table_bytes < before.table_bytes / 4);
    EXPECT(after.reads.merge_bytes - before.reads.merge_bytes < before.table_bytes / 4);
    EXPECT(disk_count(s.disk).used_bytes < before.table_bytes / 4);
    store_expect_keys(s.db, 9990, 10000, 1, 1);
    store_expect_keys(s.db, 10000, 90000, 97, 0);
    store_expect_keys(s.db, 90000, 90010, 1, 1);
    store_free(&s);
}
END_TEST

/* Of 20,000 keys, the first and the last hundred, and one in a thousand of the rest. */
static bool survives(size_t key)
{
    return key < 100 || key >= 19900 || key % 1000 == 0;
}

static void expect_survivors(petal_db *db, bool backwards)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, PETAL_READ(.skip_cache = true), &iter, &error));
    petal_status status = (backwards ? petal_iter_last : petal_iter_first)(iter, NULL);
    for (size_t i = 0; i < 20000; i++) {
        const size_t key = backwards ? 19999 - i : i;
        if (!survives(key))
            continue;
        EXPECT(status == PETAL_OK && pt_slice_equal(petal_iter_key(iter), KEY(key)));
        status = (backwards ? petal_iter_prev : petal_iter_next)(iter, NULL);
    }
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
}

START_TEST(an_iterator_jumps_a_deleted_range_in_both_directions_but_not_the_keys_put_back)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true));
    store_put_keys(s.db, 0, 20000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_delete_range(s.db, NULL, KEY(100), KEY(19900), &error));
    store_put_keys(s.db, 1000, 19900, 1000, 2);
    for (int round = 0; round < 4; round++) {
        const petal_store_stats before = store_stats(s.db);
        expect_survivors(s.db, round % 2);
        EXPECT(store_stats(s.db).reads.block_bytes - before.reads.block_bytes < before.table_bytes / 5);
        EXPECT_OK(round == 1 ? petal_flush(s.db, &error) : PETAL_OK);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_snapshot_keeps_what_a_range_delete_hides_until_it_is_freed)
{
    store s = filled(5000);
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    EXPECT_OK(petal_delete_from(s.db, NULL, petal_str(""), &error));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_count_keys(s.db) == 0);
    EXPECT_OK(petal_get(s.db, PETAL_READ(.snapshot = snapshot), KEY(4999), NULL, &error));

    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).range_deletes == 0 && store_count_files(&s, ".sst") == 0);
    store_free(&s);
}
END_TEST

START_TEST(many_small_range_deletes_do_not_pile_up)
{
    store s = filled(200000);
    for (size_t i = 0; i < 12000; i++)
        EXPECT_OK(petal_delete_range(s.db, NULL, KEY(16 * i), KEY(16 * i + 1), &error));
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).range_deletes < 4096 && store_count_keys(s.db) == 188000);
    store_free(&s);
}
END_TEST

START_TEST(expired_space_comes_back_by_itself_and_uncovers_nothing)
{
    static const char bulk[200] = "some bytes";
    store s = store_new(OPTIONS(.compression = PETAL_COMPRESSION_NONE));
    store_put_keys(s.db, 0, 5000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    for (size_t i = 0; i < 5000; i++) {
        /* One key that outlives the rest by a century must not hold their space up. */
        const uint64_t life = i == 77 ? 3000000000 : 100 + i % 50;
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = DISK_FIRST_TIME + life), KEY(i),
                            (petal_slice){bulk, sizeof bulk}, &error));
    }
    EXPECT_OK(petal_wait_idle(s.db, &error));
    uint64_t expires_at = 0;
    EXPECT_OK(petal_get_with_expiry(s.db, NULL, KEY(3), NULL, &expires_at, &error));
    EXPECT(expires_at == DISK_FIRST_TIME + 103 && disk_count(s.disk).used_bytes > 1000000);

    disk_set_time(s.disk, DISK_FIRST_TIME + 102);
    EXPECT(store_count_keys(s.db) == 4700);
    disk_set_time(s.disk, DISK_FIRST_TIME);
    EXPECT(store_count_keys(s.db) == 4700);
    disk_set_time(s.disk, DISK_FIRST_TIME + 150);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_count_keys(s.db) == 1 && store_stats(s.db).entries == 1 && store_data_bytes(&s) < 2000);
    store_free(&s);
}
END_TEST

static uint64_t estimate(petal_db *db, const petal_read_options *options)
{
    uint64_t bytes = 0;
    EXPECT_OK(petal_estimate_size(db, options, &bytes, &error));
    return bytes;
}

START_TEST(a_range_is_sized_without_reading_its_data)
{
    store s = filled(100000);
    const uint64_t all = store_stats(s.db).table_bytes;
    EXPECT(estimate(s.db, NULL) == all);
    const uint64_t tenth = estimate(s.db, PETAL_READ(.lower = KEY(33333), .upper = KEY(43333)));
    EXPECT(tenth > all * 9 / 100 && tenth < all * 11 / 100);
    EXPECT(estimate(s.db, PETAL_READ(.prefix = petal_str("nobody"))) == 0);
    EXPECT(estimate(s.db, PETAL_READ(.lower = KEY(9), .upper = KEY(1))) == 0);
    EXPECT(store_stats(s.db).reads.block_reads == 0);
    store_free(&s);

    s = store_new(PETAL_OPTIONS(.create = true));
    store_put_keys(s.db, 0, 100000, 1, 1);
    const uint64_t half = estimate(s.db, PETAL_READ(.lower = KEY(50000)));
    EXPECT(half > store_stats(s.db).user_bytes * 4 / 10 && half < store_stats(s.db).user_bytes * 6 / 10);
    store_free(&s);
}
END_TEST

TEST_SUITE(inserting_a_new_key_reads_almost_nothing_and_an_old_one_is_refused,
           prefix_filters_save_the_reads_of_empty_scans_and_change_no_answer,
           a_range_delete_is_one_record_and_whole_tables_go_unread,
           an_iterator_jumps_a_deleted_range_in_both_directions_but_not_the_keys_put_back,
           a_snapshot_keeps_what_a_range_delete_hides_until_it_is_freed,
           many_small_range_deletes_do_not_pile_up, expired_space_comes_back_by_itself_and_uncovers_nothing,
           a_range_is_sized_without_reading_its_data)
