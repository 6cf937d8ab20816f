/* Disk space, memory and files: running out of them, giving them back, and staying within bounds. */
#include "support/allocator.h"
#include "support/store.h"
#include "support/ticks.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#define SMALL(...) PETAL_OPTIONS(.create = true, .memtable_size = 4096, .block_size = 256, __VA_ARGS__)

/* Puts keys from `first` until one fails, as it must, with `expected`. Returns that key. */
static size_t put_until_refused(petal_db *db, size_t first, petal_status expected)
{
    for (size_t key = first; key < first + 100000; key++) {
        petal_error error = {0};
        /* A second key, at the far end, makes the tables overlap. */
        petal_status status =
            petal_put(db, NULL, petal_str(store_key(key).text), petal_str(store_value(key, 1).text), &error);
        if (status == PETAL_OK && key % 8 == 0)
            status = petal_delete(db, NULL, petal_str(key % 16 ? "a" : "z"), &error);
        if (status != PETAL_OK && status != expected)
            FAIL("%s", error.message);
        if (status != PETAL_OK)
            return key;
    }
    FAIL("no write was refused");
}

static void expect_read_only_view(disk *d, size_t keys)
{
    const uint64_t changes = disk_count(d).changes;
    store view = {d, NULL};
    store_open(&view, PETAL_OPTIONS(.read_only = true));
    store_expect_keys(view.db, 0, keys, 1, 1);
    EXPECT_STATUS(PETAL_READ_ONLY, petal_delete(view.db, NULL, petal_str("key"), &error));
    store_close(&view);
    EXPECT(disk_count(d).changes == changes);
}

static void fill_and_free(uint64_t room, bool threads)
{
    test_context("%d bytes of room", (int)room);
    store s = store_new(SMALL(.no_threads = !threads));
    disk_set_capacity(s.disk, disk_count(s.disk).used_bytes + room);
    const size_t refused = put_until_refused(s.db, 0, PETAL_NO_SPACE);
    store_expect_keys(s.db, 0, refused, 1, 1);

    store killed = {disk_after_kill(s.disk), NULL};
    disk_set_capacity(killed.disk, 0);
    expect_read_only_view(killed.disk, refused);
    store_open(&killed, NULL);
    EXPECT_STATUS(PETAL_NO_SPACE, petal_put(killed.db, NULL, petal_str("key"), petal_str(""), &error));
    store_close(&killed);
    expect_read_only_view(killed.disk, refused);
    store_free(&killed);

    disk_set_capacity(s.disk, DISK_UNLIMITED);
    store_put_keys(s.db, refused, refused + 100, 1, 1);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    store_cut_power(&s, room);
    expect_read_only_view(s.disk, refused + 100);
    store_free(&s);
}

START_TEST(a_full_disk_refuses_writes_serves_reads_and_recovers_without_a_reopen)
{
    for (uint64_t room = 0; room < 30000; room += 101 * test_stride())
        fill_and_free(room, room % 5 == 0);
}
END_TEST

/* Leaves tables that the manifest does not list, and writes that only a log has. */
static store killed_after_a_merge(disk_fault fault)
{
    store s = store_new(TINY_OPTIONS(.manual_compaction = true));
    store_put_keys(s.db, 0, 300, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    store view = {s.disk, NULL};
    /* It cannot pin its tables, so nothing is deleted while it is open. */
    store_open(&view, PETAL_OPTIONS(.read_only = true, .max_open_files = 1));
    disk_fail(s.disk, fault);
    EXPECT_STATUS(fault.error ? PETAL_IO : PETAL_OK, petal_compact(s.db, &error));
    store_put_keys(s.db, 300, 305, 1, 1);
    const store killed = {disk_after_kill(s.disk), NULL};
    store_close(&view);
    store_free(&s);
    return killed;
}

static int expect_merged_keys_after_power_cut(void *d, disk_call call, const char *name)
{
    if (call == DISK_REMOVE && disk_name_ends_in(name, ".sst")) {
        store cut = {disk_after_power_cut(d, disk_count(d).calls), NULL};
        expect_read_only_view(cut.disk, 300);
        store_free(&cut);
    }
    return 0;
}

START_TEST(a_disk_that_is_full_of_what_a_crash_left_does_not_stop_the_open)
{
    const disk_fault faults[] = {
        {0}, {.error = EIO, .calls = DISK_RENAME}, {.error = EIO, .calls = DISK_SYNC_FOLDER, .skip = 1}};
    for (size_t way = 0; way < sizeof faults / sizeof *faults; way++) {
        store whole = killed_after_a_merge(faults[way]);
        for (uint64_t room = 0; room<4000; room += test_stride()> 1 ? 1250 : 250) {
            test_context("way %zu, %d bytes of room", way, (int)room);
            store s = {disk_after_kill(whole.disk), NULL};
            disk_set_capacity(s.disk, disk_count(s.disk).used_bytes + room);
            disk_watch(s.disk, expect_merged_keys_after_power_cut, s.disk);
            store_open(&s, TINY_OPTIONS(.manual_compaction = true));
            store_cut_power(&s, room);
            expect_read_only_view(s.disk, 305);
            store_free(&s);
        }
        store_free(&whole);
    }
}
END_TEST

START_TEST(a_manifest_that_keeps_failing_does_not_fill_the_disk_with_tables)
{
    for (int compacting = 0; compacting < 2; compacting++) {
        store s = store_new(SMALL(.no_threads = true, .manual_compaction = true));
        store_put_keys(s.db, 0, 200, 1, 1);
        EXPECT_OK(compacting ? petal_flush(s.db, &error) : PETAL_OK);
        disk_fail(s.disk, (disk_fault){.error = EPERM, .calls = DISK_RENAME, .persist = true});
        size_t after_first = 0;
        for (int attempt = 0; attempt < 20; attempt++) {
            EXPECT_STATUS(PETAL_IO, petal_compact(s.db, &error));
            after_first = attempt ? after_first : store_count_files(&s, ".sst");
            EXPECT(store_count_files(&s, ".sst") == after_first);
        }
        disk_fail(s.disk, (disk_fault){0});
        EXPECT_OK(petal_compact(s.db, &error));
        EXPECT(store_count_files(&s, ".sst") == store_stats(s.db).tables);
        store_expect_keys(s.db, 0, 200, 1, 1);
        store_free(&s);
    }
}
END_TEST

START_TEST(read_only_media_opens_read_only_logs_and_all)
{
    store s = store_new(TINY_OPTIONS());
    store_put_keys(s.db, 0, 100, 1, 1);
    store_kill(&s);
    disk_remove(s.disk, STORE_PATH "/LOCK");
    disk_set_read_only(s.disk, true);
    EXPECT_STATUS(PETAL_READ_ONLY, store_try_open(&s, NULL, &error));
    expect_read_only_view(s.disk, 100);
    store_free(&s);
}
END_TEST

/* Lets flushes pass and fails every merge, since only a merge reads a table. */
static int fail_merges(void *attempts, disk_call call, const char *name)
{
    if (call != DISK_READ || !disk_name_ends_in(name, ".sst"))
        return 0;
    return ++*(_Atomic uint64_t *)attempts % 8 ? 0 : EIO; /* After it has begun its output. */
}

START_TEST(a_compaction_that_keeps_failing_backs_off_leaves_nothing_and_tells_writers)
{
    for (int threads = 0; threads < 2; threads++) {
        _Atomic uint64_t reads = 0;
        store s = store_new(SMALL(.no_threads = !threads));
        disk_watch(s.disk, fail_merges, &reads);
        const size_t refused = put_until_refused(s.db, 0, PETAL_IO);
        EXPECT_STATUS(PETAL_IO, petal_wait_idle(s.db, &error));

        /* The thread goes on trying, but less and less often. */
        const uint64_t failures = store_stats(s.db).background_failures;
        for (int tick = 0; threads && tick < 100; tick++)
            store_tick(&s);
        const uint64_t tries = store_stats(s.db).background_failures - failures;
        EXPECT(failures > 0 && (threads ? tries >= 6 && tries < 20 : tries == 0));

        /* One merge and one flush may be under way. */
        EXPECT(store_count_files(&s, ".sst") <= store_stats(s.db).tables + (threads ? 3 : 0));
        disk_watch(s.disk, NULL, NULL);
        store_put_keys(s.db, refused, refused + 500, 1, 1);
        EXPECT_OK(petal_wait_idle(s.db, &error));
        store_expect_keys(s.db, 0, refused + 500, 1, 1);
        store_free(&s);
    }
}
END_TEST

START_TEST(no_deleted_key_returns_however_often_the_store_shrinks_and_regrows)
{
    const size_t keys = 2000;
    store s = store_new(SMALL(.no_threads = true));
    for (unsigned round = 1; round <= 8; round++) {
        const size_t kept = round % 10;
        store_put_keys(s.db, 0, keys, 1, round);
        for (size_t first = 0; first < 10; first++)
            if (first != kept)
                store_put_keys(s.db, first, keys, 10, 0);
        store_put_keys(s.db, keys, keys + 300 * round, 1, round); /* Growth elsewhere moves the levels. */
        EXPECT_OK((round % 2 ? petal_compact : petal_wait_idle)(s.db, &error));
        if (round % 3 == 0) {
            store_kill(&s);
            store_open(&s, SMALL(.no_threads = true));
        }
        for (size_t first = 0; first < 10; first++)
            store_expect_keys(s.db, first, keys, 10, first == kept ? round : 0);
        EXPECT(store_count_keys(s.db) == keys / 10 + 300 * round);
    }
    store_free(&s);
}
END_TEST

typedef enum removal { BY_DELETES, BY_RANGE, BY_EXPIRY, REMOVALS } removal;

static store store_of_dead_keys(removal way, bool threads, uint64_t *full_bytes)
{
    const size_t keys = 5000;
    store s = store_new(SMALL(.no_threads = !threads));
    for (size_t key = 0; key < keys; key++)
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = way == BY_EXPIRY ? DISK_FIRST_TIME + 60 : 0),
                            petal_str(store_key(key * 7 % keys).text), petal_str(store_value(key, 1).text),
                            &error));
    EXPECT_OK(petal_wait_idle(s.db, &error));
    *full_bytes = disk_count(s.disk).used_bytes;
    if (way == BY_DELETES)
        store_put_keys(s.db, 0, keys, 1, 0);
    else if (way == BY_RANGE)
        EXPECT_OK(petal_delete_prefix(s.db, NULL, petal_str("key"), &error));
    else
        disk_set_time(s.disk, DISK_FIRST_TIME + 60);
    return s;
}

START_TEST(when_everything_is_deleted_and_writes_stop_the_space_comes_back)
{
    store stores[REMOVALS];
    uint64_t full_bytes[REMOVALS];
    for (removal way = 0; way < REMOVALS; way++) {
        test_context("removal %d, waiting", way);
        store s = store_of_dead_keys(way, false, &full_bytes[way]);
        EXPECT_OK(petal_wait_idle(s.db, &error));
        EXPECT(disk_count(s.disk).used_bytes < full_bytes[way] / 10 && store_count_keys(s.db) == 0);
        store_free(&s);
        stores[way] = store_of_dead_keys(way, true, &full_bytes[way]);
    }
    /* With threads it takes no call at all, only time. */
    for (removal way = 0; way < REMOVALS; way++) {
        test_context("removal %d, left alone", way);
        EXPECT_WITHIN_TICKS(&stores[way], 10, disk_count(stores[way].disk).used_bytes < full_bytes[way] / 10);
        store_free(&stores[way]);
    }
}
END_TEST

START_TEST(with_data_fifty_times_the_cache_memory_stays_within_its_sum)
{
    const uint64_t cache = 256 << 10;
    const uint64_t memtable = 256 << 10;
    const size_t keys = 60000;
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = memtable,
                                      .cache_size = cache, .compression = PETAL_COMPRESSION_NONE));
    const char value[220] = "";
    for (size_t key = 0; key < keys; key++)
        EXPECT_OK(petal_put(s.db, NULL, petal_str(store_key(key * 7919 % keys).text),
                            (petal_slice){value, sizeof value}, &error));
    const uint64_t peak_writing = allocator_take_peak_bytes();
    for (size_t key = 0; key < keys; key++)
        EXPECT_OK(petal_get(s.db, NULL, petal_str(store_key(key / 2 * 7919 % keys).text), NULL, &error));

    const petal_store_stats stats = store_stats(s.db);
    const uint64_t resident = stats.filter_memory + stats.index_memory;
    EXPECT(stats.table_bytes > 50 * cache && stats.cache_evictions > 0 && stats.cache_memory <= cache);
    EXPECT(resident < stats.table_bytes / 50);
    EXPECT(allocator_take_peak_bytes() < 2 * memtable + cache + resident);
    EXPECT(peak_writing < 2 * memtable + cache + resident + (2 << 20)); /* A merge's buffers. */
    store_free(&s);
}
END_TEST

START_TEST(thousands_of_open_put_close_cycles_leave_few_files_and_a_quick_open)
{
    const size_t cycles = 3000 / test_stride();
    for (int threads = 0; threads < 2; threads++) {
        store s = {disk_new(1), NULL};
        for (size_t cycle = 0; cycle < cycles; cycle++) {
            test_context("cycle %zu, threads %d", cycle, threads);
            const uint64_t calls = disk_count(s.disk).calls;
            store_open(&s, PETAL_OPTIONS(.create = true, .no_threads = !threads));
            EXPECT(threads || disk_count(s.disk).calls - calls < 200);
            EXPECT(store_stats(s.db).runs <= 8); /* Whether or not a thread had time to merge. */
            store_put_keys(s.db, cycle, cycle + 1, 1, 1);
            store_close(&s);
            const size_t tables = store_count_files(&s, ".sst");
            test_context("cycle %zu, threads %d, %zu tables", cycle, threads, tables);
            EXPECT(tables <= 16);
            EXPECT(store_count_files(&s, "") == tables + 8 && store_count_files(&s, ".wal") == 0);
        }
        EXPECT(disk_get(s.disk, STORE_PATH "/MANIFEST").size < 4096);
        expect_read_only_view(s.disk, cycles);
        store_free(&s);
    }
}
END_TEST

START_TEST(open_files_stay_within_their_limit)
{
    store s = store_new(TINY_OPTIONS(.max_open_files = 4, .cache_size = PETAL_NO_CACHE));
    store_put_keys(s.db, 0, 3000, 1, 1);
    store_expect_keys(s.db, 0, 3000, 1, 1);
    EXPECT(store_count_keys(s.db) == 3000 && store_stats(s.db).tables > 20);
    EXPECT(disk_count(s.disk).most_open_files <=
           4 + 6); /* The folder, the lock, two logs and two new files. */

    /* If the host has used up the descriptors, the store gives some of its own back. */
    disk_fail(s.disk, (disk_fault){.error = EMFILE, .calls = DISK_OPEN});
    store_expect_keys(s.db, 0, 3000, 100, 1);
    EXPECT(disk_failures(s.disk) == 1);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_full_disk_refuses_writes_serves_reads_and_recovers_without_a_reopen,
           a_disk_that_is_full_of_what_a_crash_left_does_not_stop_the_open,
           a_manifest_that_keeps_failing_does_not_fill_the_disk_with_tables,
           read_only_media_opens_read_only_logs_and_all,
           a_compaction_that_keeps_failing_backs_off_leaves_nothing_and_tells_writers,
           no_deleted_key_returns_however_often_the_store_shrinks_and_regrows,
           when_everything_is_deleted_and_writes_stop_the_space_comes_back,
           with_data_fifty_times_the_cache_memory_stays_within_its_sum,
           thousands_of_open_put_close_cycles_leave_few_files_and_a_quick_open,
           open_files_stay_within_their_limit)
