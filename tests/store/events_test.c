/* What .on_event is told, and what an idle store's threads do. */
#include "db/db.h"
#include "db/scheduler/private.h"
#include "store/cost/cost.h"
#include "support/gate.h"
#include "support/ticks.h"

#include <errno.h>
#include <unistd.h>

#define REASONS (PETAL_REASON_FILTER_BUDGET + 1)

typedef struct listener {
    petal_db *_Atomic db;
    _Atomic uint64_t counts[PETAL_EVENT_FAILURE + 1][REASONS];
    _Atomic uint64_t bytes[PETAL_EVENT_FAILURE + 1];
    _Atomic uint64_t table_bytes; /* As the events' lists of tables add up. */
    _Atomic uint64_t abandoned;
} listener;

static void hear(void *context, const petal_event *event)
{
    listener *heard = context;
    EXPECT(strstr(event->message, petal_event_reason_name(event->reason)) && !strchr(event->message, '\n'));
    EXPECT((event->kind == PETAL_EVENT_FAILURE) == (event->error != NULL));
    if (!event->error && !event->abandoned) {
        for (size_t i = 0; i < event->input_count; i++)
            heard->table_bytes -= event->inputs[i].file_bytes;
        for (size_t i = 0; i < event->output_count; i++)
            heard->table_bytes += event->outputs[i].file_bytes;
    }
    petal_db *db = heard->db;
    if (db) {
        (void)store_stats(db); /* No lock is held. */
        EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(db, NULL, petal_str("absent"), NULL, &error));
        EXPECT_STATUS(PETAL_INVALID, petal_put(db, NULL, petal_str("k"), petal_str("v"), &error));
        EXPECT_STATUS(PETAL_INVALID, petal_flush(db, &error));
        EXPECT_STATUS(PETAL_INVALID, petal_wait_idle(db, &error));
        EXPECT_STATUS(PETAL_INVALID, petal_close(db, &error));
    }
    heard->bytes[event->kind] += event->bytes_written;
    heard->abandoned += event->abandoned;
    heard->counts[event->kind][event->reason]++;
}

#define LISTENING(heard, ...)                                                                                \
    PETAL_OPTIONS(.create = true, .on_event = hear, .event_context = (heard), __VA_ARGS__)

static uint64_t count_of(const listener *heard, petal_event_kind kind)
{
    uint64_t count = 0;
    for (size_t reason = 0; reason < REASONS; reason++)
        count += heard->counts[kind][reason];
    return count;
}

/* Threads decide when, so this waits for as long as it takes. */
#define AWAIT(condition)                                                                                     \
    while (!(condition))                                                                                     \
    pt_thread_yield()

START_TEST(the_events_add_up_to_the_statistics)
{
    for (int threads = 0; threads < 2; threads++) {
        listener heard = {.db = NULL};
        store s = store_new(LISTENING(&heard, .memtable_size = 8 << 10, .no_threads = !threads));
        heard.db = s.db;
        for (size_t i = 0; i < 6000; i++)
            EXPECT_OK(petal_put(s.db, NULL, KEY(i * 7919 % 6000), noise(20), &error));
        store_put_keys(s.db, 0, 3000, 1, 0);
        settle(s.db);
        EXPECT_OK(petal_compact(s.db, &error));
        const petal_store_stats stats = store_stats(s.db);
        EXPECT(count_of(&heard, PETAL_EVENT_FLUSH) >= stats.flushes &&
               heard.bytes[PETAL_EVENT_FLUSH] == stats.flush_bytes);
        EXPECT(count_of(&heard, PETAL_EVENT_COMPACTION) == stats.compactions + heard.abandoned &&
               heard.bytes[PETAL_EVENT_COMPACTION] == stats.compaction_bytes);
        EXPECT(count_of(&heard, PETAL_EVENT_STALL) == stats.stalls && heard.table_bytes == stats.table_bytes);
        EXPECT(heard.counts[PETAL_EVENT_FLUSH][PETAL_REASON_MEMTABLE_FULL] > 0 &&
               heard.counts[PETAL_EVENT_COMPACTION][PETAL_REASON_LEVEL0_FULL] > 0 &&
               heard.counts[PETAL_EVENT_COMPACTION][PETAL_REASON_REQUESTED] == 1);

        EXPECT_OK(petal_delete_prefix(s.db, NULL, petal_str("key"), &error));
        EXPECT_OK(petal_wait_idle(s.db, &error));
        EXPECT(heard.counts[PETAL_EVENT_FLUSH][PETAL_REASON_DEAD_DATA] > 0 &&
               heard.counts[PETAL_EVENT_COMPACTION][PETAL_REASON_RANGE_DELETED] > 0);
        EXPECT(heard.table_bytes == 0);

        heard.db = NULL;
        store_put(s.db, "a", "b");
        store_close(&s);
        EXPECT(heard.counts[PETAL_EVENT_FLUSH][PETAL_REASON_CLOSE] == 1);
        store_open(&s, NULL);
        store_put(s.db, "c", "d");
        store_kill(&s);
        store_open(&s, LISTENING(&heard, .cache_size = 0));
        EXPECT(heard.counts[PETAL_EVENT_FLUSH][PETAL_REASON_RECOVERY] == 1);
        store_free(&s);
    }
}
END_TEST

static void *put_many(void *db)
{
    store_put_keys(db, 1000, 1400, 1, 1);
    return NULL;
}

START_TEST(a_failure_and_a_stall_are_told)
{
    listener heard = {.db = NULL};
    store s = store_new(LISTENING(&heard, .memtable_size = 4 << 10));
    store_put(s.db, "a", "b");
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_CREATE, .suffix = ".sst"});
    pt_ignore(petal_flush(s.db, NULL)); /* Either this call or the store's thread meets the fault. */
    EXPECT_OK(petal_flush(s.db, &error));
    EXPECT(heard.counts[PETAL_EVENT_FAILURE][PETAL_REASON_REQUESTED] == 1 &&
           store_stats(s.db).background_failures == 1);

    gate g;
    pthread_t writer;
    gate_shut(&g, s.disk, DISK_SYNC, ".sst");
    EXPECT(pthread_create(&writer, NULL, put_many, s.db) == 0);
    gate_await(&g);
    AWAIT(store_stats(s.db).memtable_memory > 7 << 10);
    usleep(50000);
    gate_open(&g);
    pthread_join(writer, NULL);
    EXPECT(heard.counts[PETAL_EVENT_STALL][PETAL_REASON_MEMTABLE_FULL] > 0);
    store_free(&s);
}
END_TEST

/* Holds up the first table that is made, which is the compaction's, and lets the flushes after it pass. */
typedef struct brake {
    _Atomic bool engaged, released;
} brake;

static int hold_first_table(void *context, disk_call call, const char *name)
{
    brake *b = context;
    if (call == DISK_CREATE && disk_name_ends_in(name, ".sst") && !atomic_exchange(&b->engaged, true))
        AWAIT(b->released);
    return 0;
}

START_TEST(lookups_wake_an_idle_store_and_the_job_that_they_pay_for_gives_way_to_writers)
{
    listener heard = {.db = NULL};
    brake b = {false, false};
    store s = store_new(LISTENING(&heard, .memtable_size = 1 << 20));
    fill(s.db, 2000, 10, 10);
    store_put_keys(s.db, 0, 20000, 19990, 2);
    settle(s.db);
    disk_watch(s.disk, hold_first_table, &b);
    store_await_sleep(&s);
    /* Time passes, but only the lookups wake the thread. */
    for (int rounds = 0; !b.engaged; rounds++) {
        EXPECT(rounds < 100000);
        store_expect_keys(s.db, 1, 19990, 10, 0);
        disk_advance_stopwatch(s.disk, PT_TICK);
    }
    for (size_t i = 0; i < PT_LEVEL0_COMPACT; i++) {
        store_put_keys(s.db, 0, 20000, 19990, 3);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    b.released = true;
    AWAIT(heard.counts[PETAL_EVENT_COMPACTION][PETAL_REASON_LEVEL0_FULL] == 1);
    EXPECT(heard.abandoned == 1 && store_stats(s.db).background_failures == 0);
    store_expect_keys(s.db, 0, 20000, 19990, 3);
    store_free(&s);
}
END_TEST

/* Stands for writers that are faster than compaction: level 0 is full again whenever a job ends. */
typedef struct flood {
    petal_db *db; /* NULL until it starts. */
    unsigned jobs;
} flood;

enum { FLOODED_JOBS = 100 };

static void *fill_level0(void *db)
{
    for (size_t runs = ((petal_db *)db)->state.level0_count; runs < PT_LEVEL0_COMPACT; runs++) {
        store_put_keys(db, 5000, 5002, 1, 1);
        EXPECT_OK(petal_flush(db, &error));
    }
    return NULL;
}

static void flood_after_compaction(void *context, const petal_event *event)
{
    flood *f = context;
    if (event->kind != PETAL_EVENT_COMPACTION || !f->db || ++f->jobs >= FLOODED_JOBS)
        return;
    pthread_t writer;
    EXPECT(pthread_create(&writer, NULL, fill_level0, f->db) == 0);
    pthread_join(writer, NULL);
}

START_TEST(compacting_a_range_ends_though_writers_keep_level_0_full)
{
    flood f = {NULL, 0};
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .on_event = flood_after_compaction,
                                      .event_context = &f));
    store_put_keys(s.db, 0, 1000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, 1000, 2, 0);
    f.db = s.db;
    EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.upper = KEY(1000)), &error));
    EXPECT(f.jobs > 0 && f.jobs < FLOODED_JOBS);
    f.db = NULL;
    store_expect_keys(s.db, 0, 1000, 2, 0);
    store_expect_keys(s.db, 1, 1000, 2, 1);
    store_free(&s);
}
END_TEST

START_TEST(idle_stores_sleep_until_a_write_a_snapshots_end_or_an_expiry_gives_them_work)
{
    enum { BY_WRITE, BY_SNAPSHOT, BY_EXPIRY, STORES };
    store stores[STORES];
    petal_snapshot *snapshot = NULL;
    for (size_t i = 0; i < STORES; i++) {
        stores[i] = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 64 << 10));
        store_put_keys(stores[i].db, 0, 100, 1, 1);
        EXPECT_OK(petal_flush(stores[i].db, &error));
    }
    EXPECT_OK(petal_snapshot_new(stores[BY_SNAPSHOT].db, &snapshot, &error));
    store_put_keys(stores[BY_SNAPSHOT].db, 0, 100, 1, 0);
    EXPECT_OK(petal_flush(stores[BY_SNAPSHOT].db, &error));
    for (size_t key = 0; key < 100; key++)
        EXPECT_OK(petal_put(stores[BY_EXPIRY].db, PETAL_WRITE(.expires_at = DISK_FIRST_TIME + 2), KEY(key),
                            noise(40), &error));
    EXPECT_OK(petal_compact(stores[BY_EXPIRY].db, &error));
    for (size_t i = 0; i < STORES; i++) {
        store_await_sleep(&stores[i]);
        const uint64_t last_tick = stores[i].db->scheduler->schedule.last_tick;
        EXPECT(store_tick(&stores[i]) && store_tick(&stores[i]));
        EXPECT(stores[i].db->scheduler->schedule.last_tick == last_tick &&
               store_count_files(&stores[i], ".sst") > 0);
    }

    EXPECT_OK(petal_delete_prefix(stores[BY_WRITE].db, NULL, petal_str("key"), &error));
    petal_snapshot_free(snapshot);
    disk_set_time(stores[BY_EXPIRY].disk, DISK_FIRST_TIME + 2);
    for (size_t i = 0; i < STORES; i++) {
        /* Only the stopwatch moves, so the thread must wake by itself. */
        while (store_count_files(&stores[i], ".sst") > 0) {
            disk_advance_stopwatch(stores[i].disk, PT_TICK);
            pt_thread_yield();
        }
        store_free(&stores[i]);
    }
}
END_TEST

TEST_SUITE(the_events_add_up_to_the_statistics, a_failure_and_a_stall_are_told,
           lookups_wake_an_idle_store_and_the_job_that_they_pay_for_gives_way_to_writers,
           compacting_a_range_ends_though_writers_keep_level_0_full,
           idle_stores_sleep_until_a_write_a_snapshots_end_or_an_expiry_gives_them_work)
