/* petal_refresh: what a follower then sees, and what that costs. The model test refreshes too. */
#include "repair/repair.h"
#include "support/allocator.h"
#include "support/store.h"

#include <errno.h>
#include <stdio.h>

#define READER(...) PETAL_OPTIONS(.read_only = true, __VA_ARGS__)
#define ROOMY(...) PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true, __VA_ARGS__)

static void expect_scan(petal_db *db, const petal_snapshot *snapshot, const char *value)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, PETAL_READ(.snapshot = snapshot), &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    const petal_slice found = petal_iter_value(iter);
    EXPECT(found.size == strlen(value) && memcmp(found.data, value, found.size) == 0);
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_iter_next(iter, &error));
    petal_iter_free(iter);
}

static void refresh_and_expect(petal_db *follower, const char *value)
{
    EXPECT_OK(petal_refresh(follower, &error));
    store_expect(follower, "key", value);
    expect_scan(follower, NULL, value);
}

static void finish(store *s, petal_db *follower)
{
    EXPECT_OK(petal_close(follower, &error));
    store_free(s);
    EXPECT(allocator_live_bytes() == 0);
}

START_TEST(a_follower_sees_the_newest_value_across_flushes_and_restarts)
{
    for (int mapped = 0; mapped < 2; mapped++) {
        store s = store_new(ROOMY(.mapped = mapped));
        petal_db *follower = store_open_at(&s, STORE_PATH, READER(.mapped = mapped));
        store_put(s.db, "key", "1");
        store_expect(follower, "key", NULL);
        refresh_and_expect(follower, "1");
        store_put(s.db, "key", "2");
        refresh_and_expect(follower, "2");
        store_put(s.db, "key", "3");
        EXPECT_OK(petal_flush(s.db, &error));
        refresh_and_expect(follower, "3"); /* Its old memtable still says 2. */
        store_put(s.db, "key", "4");
        EXPECT_OK(petal_flush(s.db, &error));
        store_put(s.db, "key", "5");
        refresh_and_expect(follower, "5");

        store_put(s.db, "key", "6");
        store_close(&s);
        refresh_and_expect(follower, "6");
        store_open(&s, ROOMY(.mapped = !mapped, .filter_bits_per_key = 17));
        store_put(s.db, "key", "7");
        refresh_and_expect(follower, "7");
        store_put(s.db, "key", "8");
        refresh_and_expect(follower, "8");
        petal_options options = *READER();
        EXPECT_OK(petal_get_options(follower, &options, &error));
        EXPECT(options.filter_bits_per_key == 17);

        EXPECT_OK(petal_refresh(s.db, &error));
        EXPECT_STATUS(PETAL_INVALID, petal_refresh(NULL, &error));
        finish(&s, follower);
    }
}
END_TEST

START_TEST(earlier_iterators_and_snapshots_keep_their_view)
{
    for (int flushed = 0; flushed < 2; flushed++) {
        store s = store_new(ROOMY());
        store_put(s.db, "key", "old");
        EXPECT_OK(flushed ? petal_flush(s.db, &error) : PETAL_OK);
        petal_db *follower = store_open_at(&s, STORE_PATH, READER(.cache_size = PETAL_NO_CACHE));
        petal_snapshot *snapshot = NULL;
        petal_iter *iter = NULL;
        EXPECT_OK(petal_snapshot_new(follower, &snapshot, &error));
        EXPECT_OK(petal_iter_new(follower, NULL, &iter, &error));

        store_put(s.db, "key", "new");
        refresh_and_expect(follower, "new");
        EXPECT_OK(petal_compact(s.db, &error));
        refresh_and_expect(follower, "new");

        petal_buffer value = {0};
        EXPECT_OK(petal_get(follower, PETAL_READ(.snapshot = snapshot), petal_str("key"), &value, &error));
        EXPECT(strcmp(value.data, "old") == 0);
        petal_buffer_free(&value);
        expect_scan(follower, snapshot, "old");
        petal_snapshot_free(snapshot);
        EXPECT_OK(petal_iter_last(iter, &error));
        EXPECT(memcmp(petal_iter_value(iter).data, "old", 3) == 0);
        petal_iter_free(iter);
        EXPECT(store_stats(follower).open_files == 1);
        finish(&s, follower);
    }
}
END_TEST

static int count_calls_on_synced(void *calls, disk_call call, const char *name)
{
    (void)call;
    *(uint64_t *)calls += name && disk_name_ends_in(name, "SYNCED");
    return 0;
}

/* Beyond the one look at the file SYNCED that every refresh takes. */
static disk_counts cost_of_refresh(const store *s, petal_db *follower)
{
    uint64_t on_synced = 0;
    const disk_counts before = disk_count(s->disk);
    disk_watch(s->disk, count_calls_on_synced, &on_synced);
    EXPECT_OK(petal_refresh(follower, &error));
    disk_watch(s->disk, NULL, NULL);
    const disk_counts after = disk_count(s->disk);
    EXPECT(after.changes == before.changes && on_synced <= 4);
    return (disk_counts){.calls = after.calls - before.calls - on_synced,
                         .read_bytes = after.read_bytes - before.read_bytes -
                                       disk_get(s->disk, STORE_PATH "/SYNCED").size};
}

static void fill_tables(petal_db *db, size_t tables)
{
    for (size_t table = 0; table < tables; table++) {
        store_put_keys(db, 100 * table, 100 * table + 100, 1, 1);
        EXPECT_OK(petal_flush(db, &error));
    }
}

START_TEST(a_refresh_costs_what_was_written_since_the_last)
{
    for (size_t tables = 2; tables <= 20; tables *= 10) {
        store s = store_new(ROOMY());
        fill_tables(s.db, tables);
        store_put_keys(s.db, 10000, 10000 + 100 * tables, 1, 1);
        petal_db *follower = store_open_at(&s, STORE_PATH, READER());
        store_expect_keys(follower, 0, 100 * tables, 1, 1);

        disk_counts cost = cost_of_refresh(&s, follower);
        EXPECT(cost.calls <= 6 && cost.read_bytes <= 8);
        store_put(s.db, "later", "value");
        cost = cost_of_refresh(&s, follower);
        EXPECT(cost.calls <= 14 && cost.read_bytes < 100);

        EXPECT_OK(petal_flush(s.db, &error));
        cost = cost_of_refresh(&s, follower);
        EXPECT(cost.calls <= 16 && cost.read_bytes <= disk_get(s.disk, STORE_PATH "/MANIFEST").size);
        const uint64_t calls = disk_count(s.disk).calls;
        store_expect_keys(follower, 0, 100 * tables, 1, 1); /* From the filters and blocks that it had. */
        EXPECT(disk_count(s.disk).calls == calls);
        finish(&s, follower);
    }
}
END_TEST

START_TEST(the_zeros_of_a_mapped_wal_are_not_read_through)
{
    store s = store_new(ROOMY(.mapped = true));
    store_put(s.db, "key", "1");
    petal_db *follower = store_open_at(&s, STORE_PATH, READER());
    EXPECT(cost_of_refresh(&s, follower).read_bytes <= 32);

    /* The tail of zeros grows with the WAL. */
    store_put_keys(s.db, 0, 20000, 1, 1);
    EXPECT_OK(petal_refresh(follower, &error));
    uint64_t bytes = 0;
    for (size_t key = 0; key < 5000; key++) {
        store_put_keys(s.db, key, key + 1, 1, 2);
        bytes += cost_of_refresh(&s, follower).read_bytes;
        store_expect_keys(follower, key, key + 1, 1, 2);
    }
    EXPECT(bytes / 5000 <= 1024);
    finish(&s, follower);
}
END_TEST

START_TEST(a_record_that_is_half_written_is_read_once_it_is_whole)
{
    store s = store_new(ROOMY());
    store_put(s.db, "key", "1");
    store_put(s.db, "key", "2");
    store_kill(&s);
    const disk_path log = store_file(&s, ".wal", 0);
    uint8_t bytes[256];
    const size_t size = disk_get(s.disk, log.text).size;
    EXPECT(size <= sizeof bytes);
    memcpy(bytes, disk_get(s.disk, log.text).data, size);

    disk_truncate(s.disk, log.text, 0);
    petal_db *follower = store_open_at(&s, STORE_PATH, READER());
    for (size_t written = 1; written < size; written++) {
        disk_put(s.disk, log.text, (petal_slice){bytes, written});
        EXPECT_OK(petal_refresh(follower, &error));
        EXPECT(store_stats(follower).sequence < 2 && cost_of_refresh(&s, follower).read_bytes <= 8);
    }
    store_expect(follower, "key", "1");
    disk_put(s.disk, log.text, (petal_slice){bytes, size});
    refresh_and_expect(follower, "2");
    finish(&s, follower);
}
END_TEST

START_TEST(a_follower_agrees_with_the_writer_about_a_write_that_failed)
{
    for (int whole = 0; whole < 2; whole++) {
        store s = store_new(ROOMY());
        petal_db *follower = store_open_at(&s, STORE_PATH, READER());
        store_put(s.db, "key", "before");
        disk_fail(s.disk, (disk_fault){.error = EIO,
                                       .calls = whole ? DISK_SYNC : DISK_APPEND,
                                       .suffix = ".wal",
                                       .lands = true});
        EXPECT_STATUS(PETAL_IO, petal_put(s.db, PETAL_WRITE(.sync = true), petal_str("key"),
                                          petal_str("failed"), &error));
        const char *outcome = whole ? "failed" : "before";
        store_expect(s.db, "key", outcome);
        refresh_and_expect(follower, outcome);
        store_put(s.db, "key", "next");
        refresh_and_expect(follower, "next");
        finish(&s, follower);
    }
}
END_TEST

/* Puts the files of one folder in the place of another's, as a program that ignores marks could. */
static void replace_files(disk *d, const char *from, const char *folder)
{
    disk_path paths[32];
    for (size_t i = disk_list(d, folder, "", paths, 32); i-- > 0;)
        disk_remove(d, paths[i].text);
    for (size_t i = from ? disk_list(d, from, "", paths, 32) : 0; i-- > 0;) {
        disk_path target;
        (void)snprintf(target.text, sizeof target.text, "%s%s", folder, strchr(paths[i].text, '/'));
        disk_put(d, target.text, disk_get(d, paths[i].text));
    }
}

START_TEST(a_store_that_was_deleted_or_replaced_is_reported_and_the_view_stays)
{
    enum { DELETED, ANOTHER_STORE, DIVERGED_BACKUP };
    for (int way = DELETED; way <= DIVERGED_BACKUP; way++) {
        test_context("way %d", way);
        store s = store_new(ROOMY());
        EXPECT_OK(way == DIVERGED_BACKUP ? petal_backup(s.db, "other", &error) : PETAL_OK);
        store_close(&s);
        petal_db *other = store_open_at(&s, "other", ROOMY());
        store_open(&s, ROOMY());
        for (int table = 0; table < 8; table++) {
            store_put(s.db, "key", "ours");
            store_put(other, "key", "not ours");
            EXPECT_OK(petal_flush(s.db, &error));
            EXPECT_OK(petal_flush(other, &error));
        }
        EXPECT_OK(petal_close(other, &error));
        store_close(&s);

        petal_db *follower = store_open_at(&s, STORE_PATH, READER());
        replace_files(s.disk, way == DELETED ? NULL : "other", STORE_PATH);
        petal_error failure;
        EXPECT(petal_refresh(follower, &failure) == PETAL_NOT_FOUND &&
               strstr(failure.message, "deleted or replaced"));
        store_expect(follower, "key", "ours");
        finish(&s, follower);
    }
}
END_TEST

/* Where a reader's lock does not reach, as over NFS, a repair can run under a follower. */
START_TEST(a_follower_follows_a_repair_that_drops_writes)
{
    store s = store_new(ROOMY());
    store_put(s.db, "key", "1");
    EXPECT_OK(petal_flush(s.db, &error));
    store_put(s.db, "key", "2");
    store_kill(&s);
    petal_db *follower = store_open_at(&s, STORE_PATH, READER());
    store_expect(follower, "key", "2");
    EXPECT_STATUS(PETAL_BUSY, pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));

    disk_make_folder(s.disk, "aside");
    replace_files(s.disk, STORE_PATH, "aside");
    disk_path log;
    EXPECT(disk_list(s.disk, "aside", ".wal", &log, 1) == 1);
    disk_remove(s.disk, log.text);
    disk_remove(s.disk, "aside/MANIFEST");
    EXPECT_OK(pt_repair(disk_vfs(s.disk), "aside", NULL, NULL, &error));
    replace_files(s.disk, "aside", STORE_PATH);
    refresh_and_expect(follower, "1");
    store_open(&s, ROOMY());
    store_put(s.db, "key", "3");
    refresh_and_expect(follower, "3");
    finish(&s, follower);
}
END_TEST

/* True if the fault was met. */
static bool refresh_under_fault(uint64_t nth, bool allocation, bool flushed)
{
    store s = store_new(ROOMY(.memtable_size = 16384));
    fill_tables(s.db, 1);
    store_put_keys(s.db, 0, 10, 1, 1);
    petal_db *follower = store_open_at(&s, STORE_PATH, READER(.preload_filters = true));
    store_put_keys(s.db, 0, 50, 1, 2);
    EXPECT_OK(flushed ? petal_compact(s.db, &error) : PETAL_OK);
    store_put_keys(s.db, 50, 100, 1, 2);

    allocator_fail_at(allocation ? nth : 0, true);
    disk_fail(s.disk, (disk_fault){.error = allocation ? 0 : EIO, .skip = nth - 1, .persist = true});
    petal_error failure = {0};
    const petal_status status = petal_refresh(follower, &failure);
    const bool met = allocator_failures() + disk_failures(s.disk) > 0;
    allocator_fail_at(0, false);
    disk_fail(s.disk, (disk_fault){0});

    EXPECT(failure.status == status &&
           (status == PETAL_OK || status == (allocation ? PETAL_NO_MEMORY : PETAL_IO)));
    store_expect_keys(follower, 0, 100, 1, status == PETAL_OK ? 2 : 1);
    EXPECT_OK(petal_refresh(follower, &error));
    store_expect_keys(follower, 0, 100, 1, 2);
    finish(&s, follower);
    return met;
}

START_TEST(a_refresh_that_fails_changes_nothing_and_the_next_catches_up)
{
    for (int way = 0; way < 4; way++) {
        uint64_t nth = 0;
        do
            test_context("way %d, fault %d", way, (int)++nth);
        while (refresh_under_fault(nth, way & 1, way & 2));
        EXPECT(nth > 2);
    }
}
END_TEST

TEST_SUITE(a_follower_sees_the_newest_value_across_flushes_and_restarts,
           earlier_iterators_and_snapshots_keep_their_view, a_refresh_costs_what_was_written_since_the_last,
           the_zeros_of_a_mapped_wal_are_not_read_through,
           a_record_that_is_half_written_is_read_once_it_is_whole,
           a_follower_agrees_with_the_writer_about_a_write_that_failed,
           a_store_that_was_deleted_or_replaced_is_reported_and_the_view_stays,
           a_follower_follows_a_repair_that_drops_writes,
           a_refresh_that_fails_changes_nothing_and_the_next_catches_up)
