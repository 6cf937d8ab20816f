/* Who may open a store beside shared handles, and what the first and the last of those do. */
#include "db/directory/destroy.h"
#include "store/shared/pair.h"

#include <errno.h>

START_TEST(a_plain_writer_and_shared_ones_exclude_each_other)
{
    store s = store_new(SHARED_OPTIONS());
    expect_no_open(s.disk, TINY_OPTIONS(), PETAL_BUSY, ".shared");
    expect_no_open(s.disk, TINY_OPTIONS(.lock_timeout_ms = 5), PETAL_BUSY, ".shared");
    EXPECT_STATUS(PETAL_BUSY, pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    store_close(&s);
    store_open(&s, TINY_OPTIONS());
    expect_no_open(s.disk, SHARED_OPTIONS(), PETAL_BUSY, "for writing");
    store_close(&s);
    EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT(!disk_exists(s.disk, STORE_PATH));
    store_free(&s);
}
END_TEST

typedef struct closer {
    store *store;
    unsigned tries;
} closer;

static int close_after_some_tries(void *context, disk_call call, const char *name)
{
    closer *self = context;
    if (call == DISK_CREATE && strcmp(name, "LOCK") == 0 && ++self->tries == 6)
        store_close(self->store);
    return 0;
}

START_TEST(with_a_timeout_an_open_waits_for_the_other_kind)
{
    for (int shared = 0; shared < 2; shared++) {
        store s = store_new(TINY_OPTIONS(.shared = !shared));
        store_put(s.db, "k", "v");
        closer other = {&s, 0};
        disk_watch(s.disk, close_after_some_tries, &other);
        petal_db *db =
            store_open_at(&s, STORE_PATH, TINY_OPTIONS(.shared = shared, .lock_timeout_ms = UINT64_MAX));
        EXPECT(!s.db);
        s.db = db;
        store_expect(db, "k", "v");
        store_free(&s);
    }
}
END_TEST

START_TEST(what_cannot_work_is_refused_by_name)
{
    store s = store_new(TINY_OPTIONS());
    store_close(&s);
    expect_no_open(s.disk, SHARED_OPTIONS(.replica = true), PETAL_INVALID, ".replica");
    expect_no_open(s.disk, PETAL_OPTIONS(.shared = true, .read_only = true), PETAL_INVALID, ".read_only");
    disk_fail(s.disk, (disk_fault){.error = ENOLCK, .calls = DISK_LOCK, .persist = true});
    expect_no_open(s.disk, SHARED_OPTIONS(), PETAL_UNSUPPORTED, ".shared needs a file system with locks");
    disk_fail(s.disk, (disk_fault){.error = EINVAL, .calls = DISK_LOCK, .suffix = "SHARED", .persist = true});
    expect_no_open(s.disk, SHARED_OPTIONS(), PETAL_UNSUPPORTED, "locking db/SHARED");
    disk_fail(s.disk, (disk_fault){.error = ENODEV, .calls = DISK_MAP});
    expect_no_open(s.disk, SHARED_OPTIONS(), PETAL_UNSUPPORTED, "mapping db/SHARED");
    store_open(&s, TINY_OPTIONS(.replica = true));
    store_close(&s);
    expect_no_open(s.disk, SHARED_OPTIONS(), PETAL_READ_ONLY, "is a replica");
    store_free(&s);
}
END_TEST

START_TEST(no_deleted_file_lets_in_a_writer_that_the_others_do_not_exclude)
{
    static const char *const names[] = {
        "db/LOCK", "db/LOCK.commit", "db/LOCK.flush", "db/LOCK.compaction", "db/LOCK.manifest", "db/SHARED"};
    for (unsigned deleted = 2; deleted < 1U << 6; deleted++) {
        test_context("deleted %#x", deleted);
        store s = store_new(SHARED_OPTIONS());
        for (unsigned i = 0; i < 6; i++)
            if (deleted >> i & 1)
                disk_remove(s.disk, names[i]);
        expect_no_open(s.disk, SHARED_OPTIONS(.lock_timeout_ms = 1), PETAL_BUSY, "is in use");
        expect_no_open(s.disk, TINY_OPTIONS(), PETAL_BUSY, "is in use");
        (void)petal_close(s.db, NULL);
        s.db = store_open_at(&s, STORE_PATH, SHARED_OPTIONS());
        store_free(&s);
    }
}
END_TEST

START_TEST(only_the_last_to_close_flushes_and_each_close_makes_its_writes_durable)
{
    pair p = pair_new(SHARED_OPTIONS());
    store_put(p.b, "b", "1");
    EXPECT(store_stats(p.a).other_writers);
    EXPECT_OK(petal_close(p.b, &error));
    EXPECT(!store_stats(p.a).other_writers && store_count_files(&p.store, ".sst") == 0);

    store cut = {disk_after_power_cut(p.store.disk, DISK_LOSE_ALL), NULL};
    store_open(&cut, SHARED_OPTIONS());
    EXPECT(!store_stats(cut.db).closed_cleanly);
    store_expect(cut.db, "b", "1");
    store_free(&cut);

    store_close(&p.store);
    EXPECT(store_count_files(&p.store, ".sst") == 1 && store_count_files(&p.store, ".wal") == 0);
    store_open(&p.store, TINY_OPTIONS());
    EXPECT(store_stats(p.store.db).closed_cleanly);
    store_free(&p.store);
}
END_TEST

START_TEST(a_page_that_outlived_its_handles_is_not_believed)
{
    store s = store_new(SHARED_OPTIONS());
    store_put_keys(s.db, 0, 100, 1, 1);
    uint64_t random = 1;
    for (unsigned version = 2; version < 30; version++) {
        store_kill(&s);
        uint8_t noise[512];
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (uint8_t)test_below(&random, 256);
        disk_put(s.disk, "db/SHARED",
                 (petal_slice){noise, version % 4 ? sizeof noise : test_below(&random, 512)});
        store_open(&s, SHARED_OPTIONS());
        store_expect_keys(s.db, 0, 100, 1, version - 1);
        store_put_keys(s.db, 0, 100, 1, version);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_change_of_settings_reaches_every_handle_and_lasts)
{
    pair p = pair_new(PETAL_OPTIONS(.create = true, .shared = true, .no_threads = true));
    petal_db *changer =
        store_open_at(&p.store, STORE_PATH, PETAL_OPTIONS(.shared = true, .filter = PETAL_FILTER_NONE));
    EXPECT_OK(petal_close(changer, &error));
    store_put(p.a, "k", "v");
    EXPECT_OK(petal_flush(p.a, &error));
    EXPECT(store_stats(p.a).tables == 1 && store_stats(p.a).filter_bytes == 0);
    petal_options *options = PETAL_OPTIONS(.create = false);
    EXPECT_OK(petal_get_options(p.b, options, &error));
    EXPECT(options->filter == PETAL_FILTER_NONE && options->shared && options->lock_timeout_ms == 30000);
    pair_free(&p);
}
END_TEST

START_TEST(handles_that_overlap_are_one_open_to_a_backup)
{
    pair p = pair_new(SHARED_OPTIONS());
    for (unsigned version = 1; version < 6; version++) {
        store_put_keys(version % 2 ? p.a : p.b, 0, 50, 1, version);
        EXPECT_OK(petal_backup_update(version % 2 ? p.b : p.a, "copy", NULL, &error));
        petal_db *copy = store_open_at(&p.store, "copy", PETAL_OPTIONS(.read_only = true));
        store_expect_keys(copy, 0, 50, 1, version);
        EXPECT_OK(petal_close(copy, &error));
    }
    pair_free(&p);
}
END_TEST

TEST_SUITE(a_plain_writer_and_shared_ones_exclude_each_other, with_a_timeout_an_open_waits_for_the_other_kind,
           what_cannot_work_is_refused_by_name,
           no_deleted_file_lets_in_a_writer_that_the_others_do_not_exclude,
           only_the_last_to_close_flushes_and_each_close_makes_its_writes_durable,
           a_page_that_outlived_its_handles_is_not_believed,
           a_change_of_settings_reaches_every_handle_and_lasts, handles_that_overlap_are_one_open_to_a_backup)
