/* Space comes back among shared handles as it does with one. */
#include "store/shared/pair.h"
#include "support/ticks.h"

#include "db/db.h"

/* Lets time pass for each handle, until nothing but the store's own tables takes space. */
static void expect_only_live_tables(pair *p, petal_db *active)
{
    const petal_store_stats stats = store_stats(active);
    for (int ticks = 0; store_data_bytes(&p->store) > stats.table_bytes + 8192; ticks++) {
        EXPECT(ticks < 10000);
        store_begin_tick(&(store){p->store.disk, p->a});
        store_begin_tick(&(store){p->store.disk, p->b});
        pt_thread_sleep(PT_MILLISECOND);
    }
}

START_TEST(an_idle_handle_keeps_no_old_table_and_no_old_wal)
{
    /* With one descriptor too, where a read-only handle would have to put all deletion off. */
    for (uint32_t descriptors = 0; descriptors < 2; descriptors++) {
        pair p =
            pair_new(PETAL_OPTIONS(.create = true, .shared = true, .memtable_size = 1 << 20,
                                   .compression = PETAL_COMPRESSION_NONE, .max_open_files = descriptors));
        store_put_keys(p.a, 0, 30000, 1, 1);
        store_put_keys(p.b, 0, 3000, 1, 2);
        store_put_keys(p.a, 0, 10, 1, 3);
        store_expect_keys(p.b, 3000, 30000, 100, 1);

        EXPECT_OK(petal_delete_from(p.a, NULL, petal_str(store_key(10).text), &error));
        EXPECT_OK(petal_compact(p.a, &error));
        expect_only_live_tables(&p, p.a);
        const uint64_t calls = disk_count(p.store.disk).reads;
        store_expect(p.b, "absent", NULL);
        EXPECT(disk_count(p.store.disk).reads == calls);
        pair_free(&p);
    }
}
END_TEST

START_TEST(a_snapshot_keeps_its_own_tables_and_no_others)
{
    pair p = pair_new(SHARED_OPTIONS(.max_open_files = 1));
    store_put_keys(p.a, 0, 500, 1, 1);
    EXPECT_OK(petal_compact(p.a, &error));
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(p.b, &snapshot, &error));
    const size_t kept = store_count_files(&p.store, ".sst");
    for (unsigned version = 2; version < 8; version++) {
        store_put_keys(p.a, 0, 500, 1, version);
        EXPECT_OK(petal_compact(p.a, &error));
        store_expect_keys(p.b, 0, 500, 50, version);
    }
    EXPECT_OK(petal_wait_idle(p.b, &error));
    EXPECT(store_count_files(&p.store, ".sst") == kept + store_stats(p.a).tables);
    petal_buffer value = {0};
    for (size_t i = 0; i < 500; i++) {
        EXPECT_OK(
            petal_get(p.b, PETAL_READ(.snapshot = snapshot), petal_str(store_key(i).text), &value, &error));
        EXPECT(strcmp(value.data, store_value(i, 1).text) == 0);
    }
    petal_buffer_free(&value);
    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_wait_idle(p.b, &error));
    EXPECT(store_count_files(&p.store, ".sst") == store_stats(p.a).tables);
    pair_free(&p);
}
END_TEST

START_TEST(on_a_full_disk_handles_open_take_turns_at_deleting_and_get_their_space_back)
{
    pair p = pair_new(PETAL_OPTIONS(.create = true, .shared = true, .no_threads = true,
                                    .memtable_size = 64 << 10, .compression = PETAL_COMPRESSION_NONE));
    store_put_keys(p.a, 0, 20000, 1, 1);
    EXPECT_OK(petal_wait_idle(p.b, &error));
    EXPECT_OK(petal_wait_idle(p.a, &error));
    disk_set_capacity(p.store.disk, disk_count(p.store.disk).used_bytes);
    EXPECT_STATUS(PETAL_NO_SPACE, petal_put(p.b, NULL, petal_str("k"), petal_str("v"), &error));
    for (size_t i = 0; i < 20; i++)
        store_put_keys(i % 3 ? p.a : p.b, i, i + 1, 1, 0);

    store cut = {disk_after_power_cut(p.store.disk, DISK_LOSE_ALL), NULL};
    disk_set_capacity(cut.disk, 0);
    store_open(&cut, PETAL_OPTIONS(.shared = true, .no_threads = true));
    petal_db *second = store_open_at(&cut, STORE_PATH, PETAL_OPTIONS(.shared = true, .no_threads = true));
    store_put_keys(second, 20, 21, 1, 0);
    store_expect_keys(cut.db, 0, 21, 1, 0);
    EXPECT_OK(petal_close(second, &error));
    store_free(&cut);

    EXPECT_OK(petal_delete_from(p.b, NULL, petal_str(store_key(100).text), &error));
    /* Without threads, a handle lets go of old tables only within a call. */
    for (int turn = 0; turn < 4; turn++)
        (void)petal_wait_idle(turn % 2 ? p.a : p.b, NULL);
    store_put_keys(p.a, 30000, 35000, 1, 1);
    store_expect_keys(p.b, 20, 100, 1, 1);
    EXPECT(store_count_keys(p.b) == 5080);
    pair_free(&p);
}
END_TEST

TEST_SUITE(an_idle_handle_keeps_no_old_table_and_no_old_wal, a_snapshot_keeps_its_own_tables_and_no_others,
           on_a_full_disk_handles_open_take_turns_at_deleting_and_get_their_space_back)
