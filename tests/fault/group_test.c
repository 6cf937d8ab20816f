/* Power cuts while many threads commit in groups, and in the middle of a batch too large for one write. */
#include "support/list.h"
#include "support/store.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

#define WRITERS 4
#define KEYS_EACH 150

/* A disk after a power cut, and how many of each writer's keys it must have. */
typedef struct cut {
    disk *disk;
    size_t durable[WRITERS];
} cut;

typedef struct scene {
    store store;
    bool flaky;
    pthread_mutex_t mutex; /* Guards the rest. */
    uint64_t random;
    size_t started;
    size_t acknowledged[WRITERS], durable[WRITERS];
    LIST(cut) cuts;
} scene;

static int cut_power(void *context, disk_call call, const char *name)
{
    (void)name;
    scene *s = context;
    const bool sync = call & (DISK_SYNC | DISK_SYNC_FOLDER);
    pthread_mutex_lock(&s->mutex);
    if (sync && test_below(&s->random, 4) == 0) {
        cut *next = LIST_ADD(&s->cuts);
        next->disk = disk_after_power_cut(s->store.disk, test_below(&s->random, 2) * s->random);
        memcpy(next->durable, s->durable, sizeof s->durable);
    }
    const bool fails = s->flaky && (call & DISK_CHANGES) && test_below(&s->random, 30) == 0;
    pthread_mutex_unlock(&s->mutex);
    if (sync)
        sched_yield(); /* A real sync takes time, in which other writers queue up. */
    return fails ? EIO : 0;
}

/* Writes its keys in order. A synced write vouches for all that any writer had finished before it began. */
static void *write_keys(void *argument)
{
    scene *s = argument;
    pthread_mutex_lock(&s->mutex);
    const size_t me = s->started++;
    while (s->acknowledged[me] < KEYS_EACH) {
        size_t finished[WRITERS];
        memcpy(finished, s->acknowledged, sizeof finished);
        const size_t key = me * KEYS_EACH + finished[me]++;
        const bool sync = test_below(&s->random, WRITERS) <= me;
        pthread_mutex_unlock(&s->mutex);
        const petal_status status =
            petal_put(s->store.db, PETAL_WRITE(.sync = sync), petal_str(store_key(key).text),
                      petal_str(store_value(key, 1).text), NULL);
        pthread_mutex_lock(&s->mutex);
        EXPECT(status == PETAL_OK || (s->flaky && status == PETAL_IO));
        s->acknowledged[me] += status == PETAL_OK;
        for (size_t i = 0; i < WRITERS && sync && status == PETAL_OK; i++)
            s->durable[i] = finished[i] > s->durable[i] ? finished[i] : s->durable[i];
    }
    pthread_mutex_unlock(&s->mutex);
    return NULL;
}

static void expect_a_prefix_of_each_writer(const cut *c)
{
    store recovered = {c->disk, NULL};
    store_open(&recovered, PETAL_OPTIONS(.read_only = true));
    size_t total = 0;
    for (size_t first = 0; first < WRITERS * KEYS_EACH; first += KEYS_EACH) {
        size_t count = 0;
        while (count < KEYS_EACH && petal_get(recovered.db, NULL, petal_str(store_key(first + count).text),
                                              NULL, NULL) == PETAL_OK)
            count++;
        if (count < c->durable[first / KEYS_EACH])
            FAIL("%zu keys were durable, and %zu are left", c->durable[first / KEYS_EACH], count);
        total += count;
    }
    EXPECT(store_count_keys(recovered.db) == total);
    store_free(&recovered);
}

START_TEST(a_sync_that_writers_share_covers_them_all)
{
    FOR_EACH_SEED(seed, 20)
    {
        scene s = {.store = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 4096)),
                   .flaky = seed % 2,
                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                   .random = seed};
        disk_watch(s.store.disk, cut_power, &s);
        pthread_t threads[WRITERS];
        for (size_t i = 0; i < WRITERS; i++)
            EXPECT(pthread_create(&threads[i], NULL, write_keys, &s) == 0);
        for (size_t i = 0; i < WRITERS; i++)
            EXPECT(pthread_join(threads[i], NULL) == 0);
        (void)petal_close(s.store.db, NULL); /* The disk may still fail. */
        disk_free(s.store.disk);
        EXPECT(s.cuts.count > 0);
        for (size_t i = 0; i < s.cuts.count; i++)
            expect_a_prefix_of_each_writer(&s.cuts.items[i]);
        free(s.cuts.items);
    }
}
END_TEST

#define LARGE_KEYS 40000

static int expect_all_or_nothing(void *d, disk_call call, const char *name)
{
    for (uint64_t seed = 0; seed < 3 && (call & DISK_CHANGES) && disk_name_ends_in(name, ".wal"); seed++) {
        store s = {seed ? disk_after_power_cut(d, disk_count(d).calls * 3 + seed) : disk_after_kill(d), NULL};
        store_open(&s, PETAL_OPTIONS(.read_only = true));
        EXPECT(store_count_keys(s.db) % LARGE_KEYS == 0);
        store_free(&s);
    }
    return 0;
}

START_TEST(a_batch_larger_than_the_memtable_is_all_or_nothing)
{
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (size_t key = 0; key < LARGE_KEYS; key++)
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(store_key(key).text),
                                  petal_str(store_value(key, 1).text), &error));
    EXPECT(petal_batch_size(batch) > 1 << 20);

    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 64 << 10));
    disk_watch(s.disk, expect_all_or_nothing, s.disk);
    disk_fail(s.disk, (disk_fault){.error = ENOSPC, .calls = DISK_APPEND, .skip = 1, .lands = true});
    EXPECT_STATUS(PETAL_NO_SPACE, petal_write(s.db, NULL, batch, &error));
    EXPECT(store_count_keys(s.db) == 0);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), batch, &error));
    disk_watch(s.disk, NULL, NULL);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, NULL);
    store_expect_keys(s.db, 0, LARGE_KEYS, 1, 1);
    store_free(&s);
    petal_batch_free(batch);
}
END_TEST

TEST_SUITE(a_sync_that_writers_share_covers_them_all, a_batch_larger_than_the_memtable_is_all_or_nothing)
