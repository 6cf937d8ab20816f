/* Work that pays runs while writes never pause, and an idle store gives back what it holds. */
#include "compaction/levels.h"
#include "os/thread.h"
#include "store/cost/cost.h"
#include "support/allocator.h"
#include "support/gate.h"
#include "support/ticks.h"

#include <dirent.h>
#include <errno.h>

#define MEMTABLE_SIZE ((size_t)1 << 20)
#define THREADED(...) PETAL_OPTIONS(.create = true, .memtable_size = MEMTABLE_SIZE, __VA_ARGS__)
#define HEAVY_BEAT (MEMTABLE_SIZE / 100)

/* A write in every tick. Gives the store, to stand in a condition. */
static store *beat(store *s, size_t size)
{
    EXPECT_OK(petal_put(s->db, NULL, petal_str("!beat"), noise(size), &error));
    return s;
}

START_TEST(deleted_space_comes_back_beside_a_heartbeat)
{
    for (int variant = 0; variant < 4; variant++) {
        test_context("variant %d", variant);
        store s = store_new(THREADED());
        fill(s.db, 100, 1, 50000);
        const uint64_t full = store_stats(s.db).table_bytes;
        if (variant & 1)
            EXPECT_OK(petal_delete_prefix(s.db, NULL, petal_str("key"), &error));
        else
            store_put_keys(s.db, 0, 100, 1, 0);
        EXPECT_WITHIN_TICKS(&s, 10, store_data_bytes(beat(&s, variant & 2 ? HEAVY_BEAT : 8)) < full / 10);
        store_free(&s);
    }
}
END_TEST

static size_t runs_after_reads(store *s, bool seeks)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s->db, NULL, &iter, &error));
    for (size_t i = 0; i < 8000; i++)
        if (seeks)
            EXPECT_OK(petal_iter_seek(iter, KEY(i), &error));
        else
            EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(s->db, NULL, KEY(i % 800 * 10 + 9), NULL, &error));
    petal_iter_free(iter);
    return (size_t)store_stats(s->db).runs;
}

START_TEST(lookups_and_seeks_pay_for_merges_beside_a_heartbeat)
{
    for (int variant = 0; variant < 4; variant++) {
        test_context("variant %d", variant);
        store s = store_new(THREADED());
        for (size_t run = 0; run < 3; run++) {
            store_put_keys(s.db, run, 8010, 10, 1);
            EXPECT_OK(petal_flush(s.db, &error));
        }
        EXPECT(store_stats(s.db).runs == 3);
        EXPECT_WITHIN_TICKS(&s, 10,
                            runs_after_reads(beat(&s, variant & 2 ? HEAVY_BEAT : 8), variant & 1) == 1);
        store_free(&s);
    }
}
END_TEST

/* A compaction's inputs and outputs are on the disk together. */
static void note_largest_compaction(void *largest, const petal_event *event)
{
    if (event->kind == PETAL_EVENT_COMPACTION &&
        event->bytes_read + event->bytes_written > *(uint64_t *)largest)
        *(uint64_t *)largest = event->bytes_read + event->bytes_written;
}

/* In its proportions, this is 22 MB under the default memtable. */
START_TEST(a_store_that_is_overwritten_steadily_stays_within_three_times_its_size)
{
    const size_t keys = MEMTABLE_SIZE * 2 / 3 / 1000;
    uint64_t largest = 0;
    store s = store_new(COST_OPTIONS(.memtable_size = MEMTABLE_SIZE, .on_event = note_largest_compaction,
                                     .event_context = &largest));
    fill(s.db, keys, 1, 1000);
    const uint64_t size = store_stats(s.db).table_bytes;
    uint64_t random = 1;
    for (size_t i = 0; i < 150 * keys; i++) {
        EXPECT_OK(petal_put(s.db, NULL, KEY(test_below(&random, keys)), noise(1000), &error));
        EXPECT(i % 50 || store_stats(s.db).table_bytes < 3 * size);
    }
    EXPECT(largest > size && largest < 3 * size);
    EXPECT(table_bytes_written(s.db) < 2 * store_stats(s.db).user_bytes);
    store_free(&s);
}
END_TEST

START_TEST(a_compaction_holds_no_memtable_past_its_flush)
{
    store s = store_new(THREADED(.manual_compaction = true));
    for (size_t run = 0; run < PT_LEVEL0_COMPACT - 1; run++) {
        store_put_keys(s.db, run, 1000, 10, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    store_close(&s);
    store_open(&s, THREADED());
    store_await_sleep(&s);
    const uint64_t before = allocator_live_bytes();

    /* The next flush makes a compaction due. That begins beside a memtable with keys, and is held up. */
    gate g;
    gate_shut(&g, s.disk, DISK_READ, ".sst");
    for (size_t key = 0; key < 25; key++)
        EXPECT_OK(petal_put(s.db, NULL, KEY(key * 10 + 9), noise(50000), &error));
    gate_await(&g);
    for (size_t key = 25; key < 35; key++)
        EXPECT_OK(petal_put(s.db, NULL, KEY(key * 10 + 9), noise(50000), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    const uint64_t held = allocator_live_bytes();
    gate_open(&g);
    EXPECT(held < before + MEMTABLE_SIZE / 2);
    store_free(&s);
}
END_TEST

static size_t count_threads(void)
{
    size_t count = 0;
    DIR *threads = opendir("/proc/self/task");
    EXPECT(threads != NULL);
    while (readdir(threads))
        count++;
    closedir(threads);
    return count;
}

START_TEST(an_idle_writer_keeps_one_thread_and_three_descriptors)
{
    SKIP_UNLESS(TEST_ON_LINUX, "it counts threads in /proc");
    store first = store_new(THREADED()); /* A sanitizer starts a thread of its own beside the first. */
    const size_t threads = count_threads();
    for (int mapped = 0; mapped < 2; mapped++) {
        store s = store_new(THREADED(.mapped = mapped));
        for (unsigned version = 1; version <= 3; version++) {
            test_context("mapped %d, version %u", mapped, version);
            for (size_t key = 0; key < 30; key++)
                EXPECT_OK(petal_put(s.db, NULL, KEY(100 * version + key), noise(50000), &error));
            store_put_keys(s.db, 0, 10, 1, version);
            EXPECT_OK(petal_flush(s.db, &error));
            EXPECT_OK(petal_put(s.db, PETAL_WRITE(.sync = version == 2), KEY(99), noise(8), &error));
            store_expect_keys(s.db, 0, 10, 1, version);
            store_await_sleep(&s);
            EXPECT(disk_count(s.disk).open_files <= 3);
            while (count_threads() > threads + 1) /* The other is on its way out. */
                pt_thread_yield();

            EXPECT(store_count_keys(s.db) == 11 + 30 * version); /* Reads alone open tables too. */
            EXPECT_WITHIN_TICKS(&s, 10, disk_count(s.disk).open_files <= 3);
        }
        store_cut_power(&s, DISK_LOSE_ALL);
        store_open(&s, THREADED());
        EXPECT(store_count_keys(s.db) == 101); /* The WAL was synced before it was closed. */
        store_free(&s);
    }
    store_free(&first);
}
END_TEST

typedef struct descriptor_limit {
    disk *disk;
    uint64_t most;
} descriptor_limit;

static int refuse_past_limit(void *context, disk_call call, const char *name)
{
    (void)name;
    const descriptor_limit *limit = context;
    const bool opens = call & (DISK_OPEN | DISK_CREATE | DISK_LIST);
    return opens && disk_count(limit->disk).open_files >= limit->most ? EMFILE : 0;
}

START_TEST(an_open_that_lacks_a_descriptor_takes_a_cached_one)
{
    store s = store_new(COST_OPTIONS(.manual_compaction = true, .cache_size = PETAL_NO_CACHE));
    descriptor_limit limit = {s.disk, 12};
    disk_watch(s.disk, refuse_past_limit, &limit);
    for (size_t key = 0; key < 40; key++) {
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.sync = true), KEY(key), petal_str(store_value(key, 1).text),
                            &error));
        store_expect_keys(s.db, 0, key + 1, 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
        store_expect_keys(s.db, 0, key + 1, 1, 1);
    }
    EXPECT(disk_count(s.disk).most_open_files == limit.most);
    store_free(&s);
}
END_TEST

TEST_SUITE(deleted_space_comes_back_beside_a_heartbeat, lookups_and_seeks_pay_for_merges_beside_a_heartbeat,
           a_store_that_is_overwritten_steadily_stays_within_three_times_its_size,
           a_compaction_holds_no_memtable_past_its_flush,
           an_idle_writer_keeps_one_thread_and_three_descriptors,
           an_open_that_lacks_a_descriptor_takes_a_cached_one)
