/* An iterator's move costs little, however many dead entries lie in its way. */
#include "base/slice.h"
#include "store/cost/cost.h"

#define VERSIONS 20000

/* Steps onto and past the hot key in both directions, and returns the entries skipped. */
static uint64_t pass_hot_key(petal_db *db, const petal_snapshot *snapshot, unsigned version)
{
    const uint64_t before = store_stats(db).skipped_entries;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, PETAL_READ(.snapshot = snapshot), &iter, &error));
    for (int backward = 0; backward < 2; backward++) {
        EXPECT_OK(backward ? petal_iter_seek_before(iter, KEY(52), &error)
                           : petal_iter_seek(iter, KEY(49), &error));
        for (size_t step = 0; step < 3; step++) {
            const size_t key = backward ? 51 - step : 49 + step;
            EXPECT(pt_slice_equal(petal_iter_key(iter), KEY(key)));
            EXPECT(pt_slice_equal(petal_iter_value(iter),
                                  petal_str(store_value(key, key == 50 ? version : 1).text)));
            EXPECT_OK((backward ? petal_iter_prev : petal_iter_next)(iter, &error));
        }
    }
    petal_iter_free(iter);
    return store_stats(db).skipped_entries - before;
}

START_TEST(a_key_with_many_versions_is_passed_by_seeks_and_reads_alone_cause_no_work)
{
    store s = store_new(COST_OPTIONS(.cache_size = 0));
    store_put_keys(s.db, 0, 100, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    petal_snapshot *snapshots[2] = {NULL, NULL};
    for (unsigned version = 2; version <= VERSIONS; version++) {
        if (version == 2 || version == VERSIONS / 2 + 1)
            EXPECT_OK(petal_snapshot_new(s.db, &snapshots[version > 2], &error));
        store_put_keys(s.db, 50, 51, 1, version);
    }
    const uint64_t written = table_bytes_written(s.db);
    for (int round = 0; round < 200; round++) {
        EXPECT(pass_hot_key(s.db, NULL, VERSIONS) < 40);
        EXPECT(pass_hot_key(s.db, snapshots[0], 1) < 40);
        EXPECT(pass_hot_key(s.db, snapshots[1], VERSIONS / 2) < 40);
        EXPECT_OK(petal_wait_idle(s.db, &error));
    }
    EXPECT(table_bytes_written(s.db) == written);
    petal_snapshot_free(snapshots[0]);
    petal_snapshot_free(snapshots[1]);
    store_free(&s);
}
END_TEST

START_TEST(versions_that_snapshots_keep_in_a_table_are_passed_in_few_blocks)
{
    enum { SNAPSHOTS = 4000 };
    static petal_snapshot *snapshots[SNAPSHOTS];
    for (size_t keys = 51; keys <= 100; keys += 49) { /* The hot key is the table's last, and then is not. */
        store s = store_new(COST_OPTIONS(.block_size = 128));
        store_put_keys(s.db, 0, keys, 1, 1);
        for (unsigned i = 0; i < SNAPSHOTS; i++) {
            store_put_keys(s.db, 50, 51, 1, i + 1);
            EXPECT_OK(petal_snapshot_new(s.db, &snapshots[i], &error));
        }
        EXPECT_OK(petal_compact(s.db, &error));
        petal_buffer value = {0};
        for (unsigned i = 0; i < SNAPSHOTS; i += i < 20 || i > SNAPSHOTS - 60 ? 1 : 37) {
            const petal_store_stats before = store_stats(s.db);
            EXPECT_OK(petal_get(s.db, PETAL_READ(.snapshot = snapshots[i]), KEY(50), &value, &error));
            EXPECT(strcmp(value.data, store_value(50, i + 1).text) == 0);
            EXPECT(keys == 51 || pass_hot_key(s.db, snapshots[i], i + 1) < 40);
            const petal_store_stats after = store_stats(s.db);
            EXPECT(blocks_visited(&after) - blocks_visited(&before) <
                   250); /* They fill 1,000, and are passed four times. */
        }
        petal_buffer_free(&value);
        for (size_t i = 0; i < SNAPSHOTS; i++)
            petal_snapshot_free(snapshots[i]);
        store_free(&s);
    }
}
END_TEST

typedef enum discipline {
    POP_FIRST,
    POP_LAST,
    STACK,
    URGENT,
    BY_RANGE,
    BY_EXPIRY,
    MANY_QUEUES,
    DISCIPLINES
} discipline;

#define MIDDLE 5000000
#define QUEUE_SPACE 1000000

typedef struct queue {
    store store;
    discipline discipline;
    size_t pushed;
} queue;

static void push(queue *q, size_t round)
{
    const size_t n = q->pushed++;
    size_t key = q->discipline == POP_LAST ? MIDDLE - n : MIDDLE + n;
    if (q->discipline == URGENT && round % 10 == 9)
        key = MIDDLE - n;
    if (q->discipline == MANY_QUEUES)
        key = n % 8 * QUEUE_SPACE + n;
    const uint64_t expires_at = q->discipline == BY_EXPIRY ? DISK_FIRST_TIME + n + 1 : 0;
    EXPECT_OK(petal_put(q->store.db, PETAL_WRITE(.expires_at = expires_at), KEY(key), noise(40), &error));
}

static void pop(queue *q, size_t round)
{
    petal_db *db = q->store.db;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    if (q->discipline == POP_LAST || q->discipline == STACK)
        EXPECT_OK(petal_iter_last(iter, &error));
    else
        EXPECT_OK(
            petal_iter_seek(iter, KEY(q->discipline == MANY_QUEUES ? round % 8 * QUEUE_SPACE : 0), &error));
    if (q->discipline == POP_FIRST || q->discipline == BY_RANGE || q->discipline == BY_EXPIRY)
        EXPECT(pt_slice_equal(petal_iter_key(iter), KEY(MIDDLE + round)));
    if (q->discipline == BY_EXPIRY)
        disk_set_time(q->store.disk, DISK_FIRST_TIME + round + 1);
    else if (q->discipline == BY_RANGE)
        EXPECT_OK(petal_delete_prefix(db, NULL, petal_iter_key(iter), &error));
    else
        EXPECT_OK(petal_delete(db, NULL, petal_iter_key(iter), &error));
    petal_iter_free(iter);
}

/* Returns the entries that each pop skipped in the second half. */
static uint64_t run_queue(queue *q, size_t rounds)
{
    EXPECT(rounds / 2 > 0);
    uint64_t halfway = 0;
    for (size_t round = 0; round < rounds; round++) {
        halfway = round == rounds / 2 ? store_stats(q->store.db).skipped_entries : halfway;
        for (int twice = 0; twice < (q->discipline == STACK ? 2 * (round % 2 == 0) : 1); twice++)
            push(q, round);
        pop(q, round);
    }
    return (store_stats(q->store.db).skipped_entries - halfway) / (rounds / 2);
}

START_TEST(a_queue_needs_no_flushes_and_its_pops_do_not_slow_with_history)
{
    for (int variant = 0; variant < DISCIPLINES * 4; variant++) {
        const bool held = variant & 1;
        const bool small_memtable = variant & 2;
        test_context("discipline %d, snapshot %d, small memtable %d", variant / 4, held, small_memtable);
        queue q = {store_new(COST_OPTIONS(.memtable_size = small_memtable ? 128 << 10 : 0)),
                   (discipline)(variant / 4), 0};
        for (size_t i = 0; i < 200; i++)
            push(&q, 0);
        petal_snapshot *snapshot = NULL;
        if (held)
            EXPECT_OK(petal_snapshot_new(q.store.db, &snapshot, &error));
        const size_t rounds = 6000;
        const uint64_t skipped = run_queue(&q, rounds);
        const uint64_t flushes = store_stats(q.store.db).flushes;
        if (skipped > 80 || flushes > (small_memtable ? 4 * rounds / 1000 : 0))
            FAIL("%d entries skipped a pop, and %d flushes", (int)skipped, (int)flushes);
        EXPECT(store_count_keys(q.store.db) == 200);
        petal_snapshot_free(snapshot);
        store_free(&q.store);
    }
}
END_TEST

START_TEST(a_queue_that_pauses_after_each_pop_is_seldom_flushed)
{
    queue q = {store_new(COST_OPTIONS(.cache_size = 0)), POP_FIRST, 0};
    for (size_t i = 0; i < 1000; i++)
        push(&q, 0);
    for (size_t round = 0; round < 3000; round++) {
        push(&q, round);
        pop(&q, round);
        EXPECT_OK(petal_wait_idle(q.store.db, &error));
    }
    EXPECT(store_stats(q.store.db).flushes <= 12);
    store_free(&q.store);
}
END_TEST

#define KEYS 300

/* From `key`, a few moves in random directions. `ends` says when each key stops being live. */
static void expect_walk(petal_iter *iter, const uint64_t *ends, uint64_t now, size_t key, uint64_t *random)
{
    for (int move = 0; move < 4 && key < KEYS; move++) {
        const bool backward = test_below(random, 2);
        const petal_status status =
            move ? (backward ? petal_iter_prev : petal_iter_next)(iter, NULL)
                 : (backward ? petal_iter_seek_before : petal_iter_seek)(iter, KEY(key), NULL);
        key = backward ? key - 1 : key + (move > 0);
        while (key < KEYS && ends[key] <= now)
            key = backward ? key - 1 : key + 1;
        EXPECT(key < KEYS ? status == PETAL_OK && pt_slice_equal(petal_iter_key(iter), KEY(key))
                          : status == PETAL_NOT_FOUND);
    }
}

/* A few keys with long dead stretches between them, changing all the time, under readers of several ages. */
START_TEST(remembered_dead_spans_never_hide_a_live_key)
{
    enum { READERS = 3 };
    FOR_EACH_SEED(seed, 12)
    {
        uint64_t random = seed;
        store s = store_new(COST_OPTIONS(.memtable_size = UINT64_C(4096) << seed % 8, .block_size = 128));
        uint64_t ends[READERS][KEYS] = {{0}}; /* When each key stops being live. */
        uint64_t times[READERS] = {0};
        petal_snapshot *snapshots[READERS] = {NULL}; /* The first is the present. */
        for (int step = 0; step < 3000; step++) {
            const size_t key = test_below(&random, KEYS);
            const size_t choice = test_below(&random, 100);
            times[0] = disk_time(s.disk);
            if (choice < 6) {
                const uint64_t expires_at = choice < 2 ? times[0] + 1 + test_below(&random, 3) : 0;
                EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = expires_at), KEY(key), noise(1), &error));
                ends[0][key] = expires_at ? expires_at : UINT64_MAX;
            } else if (choice < 50) {
                for (size_t i = key; i < PT_MIN(KEYS, key + (choice < 9 ? 60 : 1)); i++) {
                    store_put_keys(s.db, i, i + 1, 1, 0);
                    ends[0][i] = 0;
                }
            } else if (choice < 52) {
                const size_t reader = 1 + choice % 2;
                petal_snapshot_free(snapshots[reader]);
                EXPECT_OK(petal_snapshot_new(s.db, &snapshots[reader], &error));
                memcpy(ends[reader], ends[0], sizeof ends[0]);
                times[reader] = times[0];
            } else if (choice < 54) {
                disk_set_time(s.disk, times[0] + 1);
            } else {
                const size_t reader = snapshots[choice % READERS] ? choice % READERS : 0;
                petal_iter *iter = NULL;
                EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.snapshot = snapshots[reader]), &iter, &error));
                expect_walk(iter, ends[reader], times[reader], key, &random);
                petal_iter_free(iter);
            }
        }
        petal_snapshot_free(snapshots[1]);
        petal_snapshot_free(snapshots[2]);
        store_free(&s);
    }
}
END_TEST

START_TEST(nor_do_those_of_a_transaction)
{
    FOR_EACH_SEED(seed, 12)
    {
        uint64_t random = seed;
        store s = store_new(COST_OPTIONS());
        uint64_t ends[KEYS] = {0};
        store_put_keys(s.db, 0, KEYS, 1 + seed % 3, 1);
        for (size_t key = 0; key < KEYS; key += 1 + seed % 3)
            ends[key] = UINT64_MAX;
        petal_txn *txn = NULL;
        petal_iter *iter = NULL;
        EXPECT_OK(petal_txn_new(s.db, NULL, &txn, &error));
        EXPECT_OK(petal_txn_iter_new(txn, NULL, &iter, &error));
        for (int step = 0; step < 3000; step++) {
            const size_t key = test_below(&random, KEYS);
            const size_t choice = test_below(&random, 100);
            if (choice < 6) {
                EXPECT_OK(petal_txn_put(txn, NULL, KEY(key), noise(1), &error));
                ends[key] = UINT64_MAX;
            } else if (choice < 50) {
                for (size_t i = key; i < PT_MIN(KEYS, key + (choice < 8 ? 60 : 1)); i++) {
                    EXPECT_OK(choice % 2 ? petal_txn_delete(txn, NULL, KEY(i), &error)
                                         : petal_txn_delete_range(txn, NULL, KEY(i), KEY(i + 1), &error));
                    ends[i] = 0;
                }
            } else {
                expect_walk(iter, ends, 0, key, &random);
            }
            if (test_below(&random, seed % 2 ? 2 : 200) == 0) { /* An old one must see the writes too. */
                petal_iter_free(iter);
                EXPECT_OK(petal_txn_iter_new(txn, NULL, &iter, &error));
            }
        }
        petal_iter_free(iter);
        petal_txn_free(txn);
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(a_key_with_many_versions_is_passed_by_seeks_and_reads_alone_cause_no_work,
           versions_that_snapshots_keep_in_a_table_are_passed_in_few_blocks,
           a_queue_needs_no_flushes_and_its_pops_do_not_slow_with_history,
           a_queue_that_pauses_after_each_pop_is_seldom_flushed, remembered_dead_spans_never_hide_a_live_key,
           nor_do_those_of_a_transaction)
