/* Expiry under a system clock that jumps ahead and is put right. */
#include "entry/timeline.h"
#include "support/store.h"

#define NOW DISK_FIRST_TIME
#define DAY UINT64_C(86400)

static void put_until(petal_db *db, const char *key, uint64_t expires_at)
{
    EXPECT_OK(petal_put(db, PETAL_WRITE(.expires_at = expires_at), petal_str(key), petal_str("v"), &error));
}

/* A store whose key "old" was seen to expire while the clock was a day ahead. The clock is right again. */
static store after_a_spike(void)
{
    store s = store_new(TINY_OPTIONS());
    put_until(s.db, "old", NOW + 60);
    disk_set_time(s.disk, NOW + DAY);
    store_expect(s.db, "old", NULL);
    disk_set_time(s.disk, NOW);
    return s;
}

START_TEST(a_lease_taken_after_a_spike_is_granted_once)
{
    store s = after_a_spike();
    const petal_write_options *once = PETAL_WRITE(.if_absent = true, .expires_at = NOW + 600);
    EXPECT_OK(petal_put(s.db, once, petal_str("lease"), petal_str("v"), &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_put(s.db, once, petal_str("lease"), petal_str("v"), &error));
    store_expect(s.db, "old", NULL);
    disk_set_time(s.disk, NOW + 600);
    EXPECT_OK(petal_put(s.db, once, petal_str("lease"), petal_str("v"), &error));
    store_free(&s);
}
END_TEST

START_TEST(scans_snapshots_backups_and_compaction_agree_after_a_spike)
{
    store s = after_a_spike();
    put_until(s.db, "new", NOW + 600);
    EXPECT(store_count_keys(s.db) == 1);

    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    EXPECT_OK(petal_backup(s.db, "copy", &error));
    disk_set_time(s.disk, NOW + 600);
    store_expect(s.db, "new", NULL);
    EXPECT_OK(petal_compact(s.db, &error));
    const petal_read_options *then = PETAL_READ(.snapshot = snapshot);
    EXPECT_OK(petal_get(s.db, then, petal_str("new"), NULL, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(s.db, then, petal_str("old"), NULL, &error));
    EXPECT(store_stats(s.db).entries == 1);
    petal_snapshot_free(snapshot);

    disk_set_time(s.disk, NOW);
    petal_db *copy = store_open_at(&s, "copy", PETAL_OPTIONS(.read_only = true));
    store_expect(copy, "new", "v");
    store_expect(copy, "old", NULL);
    EXPECT_OK(petal_close(copy, &error));
    store_free(&s);
}
END_TEST

/* The table is due by the spike's time but not by its own entries' time, so a rewrite would drop nothing. */
START_TEST(a_spike_does_not_make_compaction_rewrite_live_entries)
{
    store s = after_a_spike();
    for (size_t i = 0; i < 10; i++)
        put_until(s.db, store_key(i).text, NOW + 600);
    EXPECT_OK(petal_flush(s.db, &error));
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_count_keys(s.db) == 10 && store_stats(s.db).compactions == 0);
    disk_set_time(s.disk, NOW + 600);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).entries == 0);
    store_free(&s);
}
END_TEST

START_TEST(more_steps_back_than_the_clock_remembers_bring_no_key_back)
{
    store s = store_new(TINY_OPTIONS());
    const size_t steps = (size_t)4 * PT_TIME_STEPS;
    for (size_t i = 0; i < steps; i++) {
        const uint64_t time = NOW + DAY - i * i;
        disk_set_time(s.disk, time);
        put_until(s.db, store_key(i).text, time);
        put_until(s.db, "newest", time + 1);
        for (size_t j = 0; j <= i; j++)
            store_expect(s.db, store_key(j).text, NULL);
        store_expect(s.db, "newest", "v");
        EXPECT(store_count_keys(s.db) == 1);
    }
    store_free(&s);
}
END_TEST

/* The second scan finds only tombstones, and cannot tell that they were values when the first began. */
static void scan_around_a_flush(uint64_t later_time)
{
    enum { KEYS = 200, EXPIRING = 150 };
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    store_put_keys(s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, KEYS - EXPIRING, 1, 0);
    for (size_t i = KEYS - EXPIRING; i < KEYS; i++)
        put_until(s.db, store_key(i).text, NOW + 60);
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));

    disk_set_time(s.disk, NOW + 60);
    EXPECT_OK(petal_flush(s.db, &error));
    disk_set_time(s.disk, later_time);
    EXPECT(store_count_keys(s.db) == 0);

    size_t count = 0;
    for (petal_status status = petal_iter_first(iter, NULL); status == PETAL_OK;
         status = petal_iter_next(iter, NULL))
        count++;
    EXPECT(count == EXPIRING);
    petal_iter_free(iter);
    store_free(&s);
}

START_TEST(an_iterator_keeps_the_keys_that_expire_and_are_compacted_while_it_is_open)
{
    scan_around_a_flush(NOW + 60);
}
END_TEST

START_TEST(an_iterator_keeps_its_keys_if_the_clock_was_ahead_only_during_a_flush)
{
    scan_around_a_flush(NOW);
}
END_TEST

TEST_SUITE(a_lease_taken_after_a_spike_is_granted_once,
           scans_snapshots_backups_and_compaction_agree_after_a_spike,
           a_spike_does_not_make_compaction_rewrite_live_entries,
           more_steps_back_than_the_clock_remembers_bring_no_key_back,
           an_iterator_keeps_its_keys_if_the_clock_was_ahead_only_during_a_flush,
           an_iterator_keeps_the_keys_that_expire_and_are_compacted_while_it_is_open)
