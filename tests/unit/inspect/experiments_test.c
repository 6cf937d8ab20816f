/* The calls that a simulation needs: another clock, and other settings on the same tree. */
#include "support/store.h"

#define KEYS ((size_t)24000)
#define RUNS 12
#define START UINT64_C(2000000000000)

START_TEST(keys_expire_by_the_time_that_is_set_and_compaction_drops_them)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    EXPECT_OK(petal_set_time(s.db, START, &error));
    EXPECT_OK(petal_put(s.db, PETAL_WRITE(.ttl_ms = 1500), petal_str("short"), petal_str("1"), &error));
    EXPECT_OK(petal_put(s.db, PETAL_WRITE(.ttl_ms = 9000), petal_str("long"), petal_str("2"), &error));
    disk_set_time(s.disk, 2 * START);
    EXPECT_OK(petal_set_time(s.db, START + 1499, &error));
    store_expect(s.db, "short", "1");
    EXPECT_OK(petal_set_time(s.db, START + 1500, &error));
    store_expect(s.db, "short", NULL);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(store_stats(s.db).entries == 1);
    EXPECT_OK(petal_set_time(s.db, 0, &error));
    store_expect(s.db, "long", NULL);

    store_close(&s);
    store_open(&s, NULL);
    EXPECT_STATUS(PETAL_INVALID, petal_set_time(s.db, START, &error));
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.no_threads = true, .shared = true));
    EXPECT_STATUS(PETAL_INVALID, petal_set_time(s.db, START, &error));
    store_free(&s);
}
END_TEST

START_TEST(rewriting_gives_every_table_the_settings_and_keeps_the_runs)
{
    static const double bits[] = {4, 16, 10};
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true));
    store_put_keys(s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    for (unsigned run = 1; run < RUNS; run++) {
        store_put_keys(s.db, 0, KEYS, 20, run % 2 ? run : 0);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    for (size_t i = 0; i < sizeof bits / sizeof *bits; i++) {
        store_close(&s);
        store_open(
            &s, PETAL_OPTIONS(.no_threads = true, .manual_compaction = true, .filter_bits_per_key = bits[i]));
        EXPECT_OK(petal_rewrite_tables(s.db, &error));
        const petal_store_stats stats = store_stats(s.db);
        test_context("%g bits gave %g, in %d runs", bits[i], stats.bits_per_key, (int)stats.runs);
        EXPECT(stats.runs == RUNS && stats.compactions == stats.tables);
        EXPECT(stats.bits_per_key > bits[i] * 0.95 && stats.bits_per_key < bits[i] * 1.12);
        store_expect_keys(s.db, 0, KEYS, 20, RUNS - 1);
        store_expect_keys(s.db, 1, KEYS, 20, 1);
    }
    store_free(&s);
}
END_TEST

TEST_SUITE(keys_expire_by_the_time_that_is_set_and_compaction_drops_them,
           rewriting_gives_every_table_the_settings_and_keeps_the_runs)
