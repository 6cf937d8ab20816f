/* No cliffs. Each seed composes a workload from the choices below, and runs it at two sizes, ten times apart.
 * At the larger size the store has one more level, so an operation may cost a little more, but not ten times
 * as much. Each shape runs in each of several settings. */
#include "base/bytes.h"
#include "base/slice.h"
#include "store/cost/cost.h"
#include "support/ticks.h"

#include <stdio.h>
#include <stdlib.h>

#define OPERATIONS 1200
#define MEMTABLE_SIZE (16 << 10)

/* The bounds. Work is in bytes: those written, those read for compaction, and these for each thing that a
 * read touches. */
#define BLOCK_VISIT 64
#define SKIPPED_ENTRY 8
#define MOST_GROWTH 3.5 /* Of the work for each byte that the caller wrote or read. */
#define FREE_WORK 4     /* So much is never held against the larger run. */
#define MOST_WORK 60
#define MOST_IDLE_SPACE 2 /* Times the compacted size, plus a quarter of a memtable. */

enum { TINY_VALUES, MEDIUM_VALUES, RARE_LARGE_VALUES, VALUE_KINDS };
enum { ASCENDING, DESCENDING, UNIFORM, SKEWED, ONE_HOT_KEY, ORDERS };
enum {
    NO_DELETES,
    POINTS,
    NARROW_RANGES,
    WIDE_RANGES,
    PREFIXES,
    EXPIRY,
    POP_FIRST,
    POP_LAST,
    TRIM_HEAD,
    DELETE_KINDS
};
enum { NO_SNAPSHOT, HELD_SNAPSHOT, ROLLING_SNAPSHOTS, SNAPSHOT_KINDS };
enum { GETS, FORWARDS, BACKWARDS, READ_KINDS };

typedef enum setting { ALONE, BESIDE_HEARTBEAT, IN_TRANSACTIONS, THROUGH_INGESTS, ON_SHARED_HANDLES } setting;

#define HANDLES 3
#define TRANSACTIONS 4 /* In a run of any size. */
#define KEYS_PER_INGEST 16
/* It sets the size of a table, beside which theirs should be tiny. */
#define INGESTS_MEMTABLE_SIZE (4 << 20)
#define LAST_HEARTBEATS 20

typedef struct shape {
    size_t key_padding, values, order, deletes, delete_percent, snapshots, reads;
} shape;

typedef struct run {
    shape shape;
    setting setting;
    store store;
    petal_db *handles[HANDLES]; /* The first is the store's, and does the reads. */
    size_t handle_count;
    petal_db *writer; /* One of those. */
    petal_txn *txn;
    size_t pending[KEYS_PER_INGEST], pending_count; /* The keys of the next ingest. */
    size_t size;
    uint64_t random;
    uint64_t asked; /* The caller's own bytes. */
    petal_snapshot *snapshots[2];
    char keys[2][320];
} run;

static shape shape_of(uint64_t seed)
{
    const size_t paddings[] = {0, 0, 40, 280};
    const size_t percents[] = {10, 50, 95};
    shape s = {.deletes = seed % DELETE_KINDS};
    s.key_padding = paddings[test_below(&seed, 4)];
    s.values = test_below(&seed, VALUE_KINDS);
    s.order = test_below(&seed, ORDERS);
    s.delete_percent = percents[test_below(&seed, 3)];
    s.snapshots = test_below(&seed, SNAPSHOT_KINDS);
    s.reads = test_below(&seed, READ_KINDS);
    return s;
}

static petal_slice key_of(run *r, int which, size_t number)
{
    memset(r->keys[which], 'k', r->shape.key_padding);
    (void)snprintf(r->keys[which] + r->shape.key_padding, 32, "%08zu", number);
    return petal_str(r->keys[which]);
}

static size_t key_for_put(run *r, size_t i)
{
    switch (r->shape.order) {
    case ASCENDING:
        return i;
    case DESCENDING:
        return r->size - 1 - i;
    case SKEWED:
        return test_below(&r->random, 1 + test_below(&r->random, 1 + test_below(&r->random, r->size)));
    case ONE_HOT_KEY:
        return i % 8 ? r->size / 2 : test_below(&r->random, r->size);
    default:
        return test_below(&r->random, r->size);
    }
}

static size_t written_key(run *r, size_t i)
{
    return key_for_put(r, test_below(&r->random, i + 1));
}

/* Through the ingest or the transaction, if there is one. */
static void put_key(run *r, size_t number, petal_ingest *ingest)
{
    const bool large = r->shape.values == RARE_LARGE_VALUES && test_below(&r->random, 100) == 0;
    const petal_slice value = noise(large ? 20000 : r->shape.values == MEDIUM_VALUES ? 200 : 8);
    const bool expires = r->shape.deletes == EXPIRY && test_below(&r->random, 100) < r->shape.delete_percent;
    const petal_write_options *options =
        PETAL_WRITE(.expires_at =
                        expires ? disk_time(r->store.disk) + 1 + test_below(&r->random, r->size / 4) : 0);
    const petal_slice key = key_of(r, 0, number);
    EXPECT_OK(ingest   ? petal_ingest_put(ingest, options, key, value, &error)
              : r->txn ? petal_txn_put(r->txn, options, key, value, &error)
                       : petal_put(r->writer, options, key, value, &error));
    r->asked += key.size + value.size;
}

static int by_number(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static void ingest_pending(run *r)
{
    petal_ingest *ingest = NULL;
    qsort(r->pending, r->pending_count, sizeof *r->pending, by_number);
    EXPECT_OK(petal_ingest_new(r->writer, NULL, &ingest, &error));
    for (size_t i = 0; i < r->pending_count; i++)
        if (i == 0 || r->pending[i] != r->pending[i - 1])
            put_key(r, r->pending[i], ingest);
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
    r->pending_count = 0;
}

static void put(run *r, size_t i)
{
    if (r->setting != THROUGH_INGESTS) {
        put_key(r, key_for_put(r, i), NULL);
        return;
    }
    r->pending[r->pending_count++] = key_for_put(r, i);
    if (r->pending_count == KEYS_PER_INGEST)
        ingest_pending(r);
}

static petal_iter *new_iter(const run *r, petal_db *db)
{
    petal_iter *iter = NULL;
    EXPECT_OK(r->txn ? petal_txn_iter_new(r->txn, NULL, &iter, &error)
                     : petal_iter_new(db, NULL, &iter, &error));
    return iter;
}

static void delete_key(const run *r, petal_slice key)
{
    EXPECT_OK(r->txn ? petal_txn_delete(r->txn, NULL, key, &error)
                     : petal_delete(r->writer, NULL, key, &error));
}

static void delete_range(const run *r, petal_slice lower, petal_slice upper)
{
    EXPECT_OK(r->txn ? petal_txn_delete_range(r->txn, NULL, lower, upper, &error)
                     : petal_delete_range(r->writer, NULL, lower, upper, &error));
}

static void delete_prefix(const run *r, petal_slice prefix)
{
    EXPECT_OK(r->txn ? petal_txn_delete_prefix(r->txn, NULL, prefix, &error)
                     : petal_delete_prefix(r->writer, NULL, prefix, &error));
}

static void pop(run *r, bool last)
{
    petal_iter *iter = new_iter(r, r->writer);
    if ((last ? petal_iter_last : petal_iter_first)(iter, NULL) == PETAL_OK)
        delete_key(r, petal_iter_key(iter));
    petal_iter_free(iter);
    r->asked += BLOCK_VISIT;
}

static void delete_some(run *r, size_t i)
{
    const size_t number = written_key(r, i);
    const petal_slice key = key_of(r, 0, number);
    r->asked += 2 * key.size;
    if (r->shape.deletes == POINTS)
        delete_key(r, key);
    else if (r->shape.deletes == NARROW_RANGES || (r->shape.deletes == WIDE_RANGES && i % 200 == 0))
        delete_range(r, key, key_of(r, 1, number + (r->shape.deletes == WIDE_RANGES ? r->size / 10 : 2)));
    else if (r->shape.deletes == PREFIXES)
        delete_prefix(r, (petal_slice){key.data, key.size - i % 2});
    else if (r->shape.deletes == TRIM_HEAD)
        delete_range(r, petal_str(""), key_of(r, 1, i / 2));
    else if (r->shape.deletes == POP_FIRST || r->shape.deletes == POP_LAST)
        pop(r, r->shape.deletes == POP_LAST);
}

static void read_some(run *r, size_t i)
{
    const petal_slice key = key_of(r, 0, written_key(r, i));
    r->asked += BLOCK_VISIT;
    if (r->shape.reads == GETS) {
        const petal_snapshot *snapshot = r->snapshots[i % 8 / 4];
        const petal_status status =
            r->txn && !snapshot ? petal_txn_get(r->txn, NULL, key, NULL, NULL)
                                : petal_get(r->store.db, PETAL_READ(.snapshot = snapshot), key, NULL, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
        return;
    }
    const bool backward = r->shape.reads == BACKWARDS;
    petal_iter *iter = new_iter(r, r->store.db);
    petal_status status = (backward ? petal_iter_seek_before : petal_iter_seek)(iter, key, NULL);
    for (int step = 0; step < 4 && status == PETAL_OK; step++)
        status = (backward ? petal_iter_prev : petal_iter_next)(iter, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
}

static void move_snapshots(run *r, size_t i)
{
    if (r->shape.snapshots == HELD_SNAPSHOT ? i != r->size / 5 : r->shape.snapshots == NO_SNAPSHOT || i % 300)
        return;
    petal_snapshot **oldest = &r->snapshots[i / 300 % 2];
    petal_snapshot_free(*oldest);
    EXPECT_OK(petal_snapshot_new(r->store.db, oldest, &error));
}

static void commit(run *r)
{
    if (r->txn)
        EXPECT_OK(petal_txn_commit(r->txn, NULL, &error));
    petal_txn_free(r->txn);
    r->txn = NULL;
}

/* Beside a heartbeat the store has threads, is asked for nothing, and has a write in every tick. */
static void let_store_work(const run *r)
{
    if (r->setting == BESIDE_HEARTBEAT) {
        EXPECT_OK(petal_put(r->store.db, NULL, petal_str("!"), petal_str(""), &error));
        store_tick(&r->store);
        return;
    }
    for (size_t i = 0; i < r->handle_count; i++)
        EXPECT_OK(petal_wait_idle(r->handles[i], &error));
}

static void expect_work_to_end(const run *r)
{
    if (r->setting == BESIDE_HEARTBEAT) {
        for (int i = 0; i < LAST_HEARTBEATS; i++)
            let_store_work(r);
    } else {
        EXPECT_OK(petal_flush(r->store.db, &error));
        let_store_work(r);
        if (r->setting == ON_SHARED_HANDLES) /* Each holds its old tables until it has caught up. */
            let_store_work(r);
    }
    const uint64_t compactions = store_stats(r->store.db).compactions;
    let_store_work(r);
    EXPECT(store_stats(r->store.db).compactions == compactions);
}

static void do_operations(run *r)
{
    for (size_t i = 0; i < r->size; i++) {
        if (i % (r->size / TRANSACTIONS) == 0)
            commit(r);
        if (!r->txn) /* It would conflict if what it had read expired. */
            disk_set_time(r->store.disk, DISK_FIRST_TIME + i);
        if (!r->txn && r->setting == IN_TRANSACTIONS)
            EXPECT_OK(petal_txn_new(r->store.db, NULL, &r->txn, &error));
        r->writer = r->handles[i % r->handle_count];
        move_snapshots(r, i);
        put(r, i);
        if (test_below(&r->random, 100) < r->shape.delete_percent)
            delete_some(r, i);
        if (i % 4 == 0)
            read_some(r, i);
        if ((i + 1) % (r->setting == BESIDE_HEARTBEAT ? 20 : 400) == 0)
            let_store_work(r);
    }
    commit(r);
}

static void expect_deleted_space_back(const run *r, uint64_t bytes)
{
    EXPECT_OK(petal_delete_prefix(r->store.db, NULL, petal_str(r->shape.key_padding ? "k" : "0"), &error));
    expect_work_to_end(r);
    EXPECT(store_stats(r->store.db).table_bytes < bytes / 10 + MEMTABLE_SIZE / 4);
}

static uint64_t work_of(petal_db *db)
{
    const petal_store_stats stats = store_stats(db);
    return stats.log_bytes + stats.flush_bytes + stats.ingest_bytes + stats.compaction_bytes +
           stats.reads.merge_bytes + BLOCK_VISIT * blocks_visited(&stats) +
           SKIPPED_ENTRY * stats.skipped_entries;
}

/* Returns the work for each of the caller's bytes. */
static double run_shape(const shape *chosen, setting where, size_t size, uint64_t seed)
{
    const petal_options *options =
        PETAL_OPTIONS(.create = true, .no_threads = where != BESIDE_HEARTBEAT,
                      .shared = where == ON_SHARED_HANDLES,
                      .memtable_size = where == THROUGH_INGESTS ? INGESTS_MEMTABLE_SIZE : MEMTABLE_SIZE,
                      .block_size = 256);
    run r = {.shape = *chosen, .setting = where, .store = store_new(options), .size = size, .random = seed};
    r.handles[r.handle_count++] = r.store.db;
    while (where == ON_SHARED_HANDLES && r.handle_count < HANDLES)
        r.handles[r.handle_count++] = store_open_at(&r.store, STORE_PATH, options);
    do_operations(&r);
    expect_work_to_end(&r);
    petal_snapshot_free(r.snapshots[0]);
    petal_snapshot_free(r.snapshots[1]);
    expect_work_to_end(&r);

    uint64_t work = 0;
    for (size_t i = 0; i < r.handle_count; i++)
        work += work_of(r.handles[i]);
    const uint64_t idle = disk_count(r.store.disk).used_bytes;
    while (r.handle_count > 1)
        EXPECT_OK(petal_close(r.handles[--r.handle_count], &error));
    EXPECT_OK(petal_compact(r.store.db, &error));
    const uint64_t least = disk_count(r.store.disk).used_bytes;
    if (idle > MOST_IDLE_SPACE * least + MEMTABLE_SIZE / 4)
        FAIL("%zu operations leave %d bytes when idle, and %d when compacted", size, (int)idle, (int)least);
    expect_deleted_space_back(&r, least);
    store_free(&r.store);
    return (double)work / (double)r.asked;
}

static void run_shapes(setting where)
{
    FOR_EACH_SEED(seed, DELETE_KINDS)
    {
        const shape s = shape_of(seed);
        test_context("padding %zu, values %zu, order %zu, deletes %zu at %zu%%, snapshots %zu, reads %zu",
                     s.key_padding, s.values, s.order, s.deletes, s.delete_percent, s.snapshots, s.reads);
        const double small = run_shape(&s, where, OPERATIONS, seed);
        const double large = run_shape(&s, where, 10 * OPERATIONS, seed);
        if (large > MOST_GROWTH * small + FREE_WORK || large > MOST_WORK)
            FAIL("the work for each byte grows from %.1f to %.1f", small, large);
    }
}

START_TEST(work_and_idle_space_follow_the_workload_whatever_its_shape)
{
    run_shapes(ALONE);
}
END_TEST

START_TEST(so_they_do_beside_a_heartbeat)
{
    run_shapes(BESIDE_HEARTBEAT);
}
END_TEST

START_TEST(so_they_do_in_transactions)
{
    run_shapes(IN_TRANSACTIONS);
}
END_TEST

START_TEST(so_they_do_through_ingests)
{
    run_shapes(THROUGH_INGESTS);
}
END_TEST

START_TEST(so_they_do_on_shared_handles)
{
    run_shapes(ON_SHARED_HANDLES);
}
END_TEST

TEST_SUITE(work_and_idle_space_follow_the_workload_whatever_its_shape, so_they_do_beside_a_heartbeat,
           so_they_do_in_transactions, so_they_do_through_ingests, so_they_do_on_shared_handles)
