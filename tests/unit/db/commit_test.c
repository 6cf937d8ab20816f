/* How writes reach the log: one call each, or one for many. */
#include "db/db.h"
#include "support/gate.h"
#include "support/store.h"

#define FOLLOWERS 6

START_TEST(a_commit_is_one_write_and_a_synced_one_adds_one_sync)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    EXPECT_OK(
        petal_put(s.db, PETAL_WRITE(.sync = true), petal_str("first"), petal_str("makes the log"), &error));
    const disk_counts before = disk_count(s.disk);
    store_put_keys(s.db, 0, 100, 1, 1);
    EXPECT(disk_count(s.disk).calls == before.calls + 100);
    for (int times = 0; times < 2; times++)
        EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    /* Four more calls look whether the log and the lock file still have their names, and one notes how far
     * the log is synced. */
    EXPECT(disk_count(s.disk).calls == before.calls + 101 + 4 + 1 &&
           disk_count(s.disk).syncs == before.syncs + 1);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, NULL);
    store_expect_keys(s.db, 0, 100, 1, 1);
    store_free(&s);
}
END_TEST

typedef struct caller {
    pthread_t thread;
    petal_db *db;
    const char *key;
    petal_status status;
} caller;

static void *insert(void *argument)
{
    caller *self = argument;
    self->status = petal_put(self->db, PETAL_WRITE(.sync = true, .if_absent = true), petal_str(self->key),
                             petal_str("v"), NULL);
    return NULL;
}

START_TEST(writers_that_wait_together_share_a_record_and_a_sync_and_only_one_gets_each_key)
{
    /* The first is held up in its sync. Then "a" clashes with it, and the second "c" with its own group. */
    const char *const keys[1 + FOLLOWERS] = {"a", "b", "a", "c", "d", "e", "c"};
    caller callers[1 + FOLLOWERS];
    gate held;
    store s = store_new(PETAL_OPTIONS(.create = true));
    gate_shut(&held, s.disk, DISK_SYNC, ".wal");
    for (size_t i = 0; i <= FOLLOWERS; i++) {
        callers[i] = (caller){.db = s.db, .key = keys[i]};
        EXPECT(pthread_create(&callers[i].thread, NULL, insert, &callers[i]) == 0);
        gate_await_writers(&held, s.db, i + 1);
    }
    gate_open(&held);
    for (size_t i = 0; i <= FOLLOWERS; i++) {
        pthread_join(callers[i].thread, NULL);
        EXPECT(callers[i].status == (i == 2 || i == 6 ? PETAL_EXISTS : PETAL_OK));
    }
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.writes == 5 && stats.commits == 2 && stats.log_syncs == 2);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_commit_is_one_write_and_a_synced_one_adds_one_sync,
           writers_that_wait_together_share_a_record_and_a_sync_and_only_one_gets_each_key)
