/* No cliffs. Each seed composes a workload from the choices below, and runs it at two sizes, ten times apart.
 * At the larger size the store has one more level, so an operation may cost a little more, but not ten times
 * as much. */
#include "base/bytes.h"
#include "store/cost/cost.h"

#include <stdio.h>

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

typedef struct shape {
    size_t key_padding, values, order, deletes, delete_percent, snapshots, reads;
} shape;

typedef struct run {
    shape shape;
    store store;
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

static void put(run *r, size_t i)
{
    const bool large = r->shape.values == RARE_LARGE_VALUES && test_below(&r->random, 100) == 0;
    const size_t size = large ? 20000 : r->shape.values == MEDIUM_VALUES ? 200 : 8;
    const bool expires = r->shape.deletes == EXPIRY && test_below(&r->random, 100) < r->shape.delete_percent;
    const uint64_t expires_at =
        expires ? disk_time(r->store.disk) + 1 + test_below(&r->random, r->size / 4) : 0;
    const petal_slice key = key_of(r, 0, key_for_put(r, i));
    EXPECT_OK(petal_put(r->store.db, PETAL_WRITE(.expires_at = expires_at), key, noise(size), &error));
    r->asked += key.size + size;
}

static void pop(run *r, bool last)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(r->store.db, NULL, &iter, &error));
    if ((last ? petal_iter_last : petal_iter_first)(iter, NULL) == PETAL_OK)
        EXPECT_OK(petal_delete(r->store.db, NULL, petal_iter_key(iter), &error));
    petal_iter_free(iter);
    r->asked += BLOCK_VISIT;
}

static void delete_some(run *r, size_t i)
{
    petal_db *db = r->store.db;
    const size_t number = written_key(r, i);
    const petal_slice key = key_of(r, 0, number);
    r->asked += 2 * key.size;
    if (r->shape.deletes == POINTS)
        EXPECT_OK(petal_delete(db, NULL, key, &error));
    else if (r->shape.deletes == NARROW_RANGES || (r->shape.deletes == WIDE_RANGES && i % 200 == 0))
        EXPECT_OK(petal_delete_range(
            db, NULL, key, key_of(r, 1, number + (r->shape.deletes == WIDE_RANGES ? r->size / 10 : 2)),
            &error));
    else if (r->shape.deletes == PREFIXES)
        EXPECT_OK(petal_delete_prefix(db, NULL, (petal_slice){key.data, key.size - i % 2}, &error));
    else if (r->shape.deletes == TRIM_HEAD)
        EXPECT_OK(petal_delete_range(db, NULL, petal_str(""), key_of(r, 1, i / 2), &error));
    else if (r->shape.deletes == POP_FIRST || r->shape.deletes == POP_LAST)
        pop(r, r->shape.deletes == POP_LAST);
}

static void read_some(run *r, size_t i)
{
    const petal_slice key = key_of(r, 0, written_key(r, i));
    r->asked += BLOCK_VISIT;
    if (r->shape.reads == GETS) {
        const petal_status status =
            petal_get(r->store.db, PETAL_READ(.snapshot = r->snapshots[i % 8 / 4]), key, NULL, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
        return;
    }
    const bool backward = r->shape.reads == BACKWARDS;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(r->store.db, NULL, &iter, &error));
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

static void expect_work_to_end(petal_db *db)
{
    settle(db);
    const uint64_t compactions = store_stats(db).compactions;
    EXPECT_OK(petal_wait_idle(db, &error));
    EXPECT(store_stats(db).compactions == compactions);
}

/* Returns the work for each of the caller's bytes. */
static double run_shape(const shape *chosen, size_t size, uint64_t seed)
{
    run r = {*chosen, store_new(COST_OPTIONS(.memtable_size = MEMTABLE_SIZE, .block_size = 256)),
             size,    seed,
             0,       {NULL},
             {""}};
    for (size_t i = 0; i < size; i++) {
        disk_set_time(r.store.disk, DISK_FIRST_TIME + i);
        move_snapshots(&r, i);
        put(&r, i);
        if (test_below(&r.random, 100) < chosen->delete_percent)
            delete_some(&r, i);
        if (i % 4 == 0)
            read_some(&r, i);
        if (i % 400 == 399)
            EXPECT_OK(petal_wait_idle(r.store.db, &error));
    }
    expect_work_to_end(r.store.db);
    petal_snapshot_free(r.snapshots[0]);
    petal_snapshot_free(r.snapshots[1]);
    expect_work_to_end(r.store.db);

    const petal_store_stats stats = store_stats(r.store.db);
    const uint64_t idle = disk_count(r.store.disk).used_bytes;
    EXPECT_OK(petal_compact(r.store.db, &error));
    const uint64_t least = disk_count(r.store.disk).used_bytes;
    if (idle > MOST_IDLE_SPACE * least + MEMTABLE_SIZE / 4)
        FAIL("%zu operations leave %d bytes when idle, and %d when compacted", size, (int)idle, (int)least);
    store_free(&r.store);
    const uint64_t work = stats.log_bytes + stats.flush_bytes + stats.compaction_bytes +
                          stats.reads.merge_bytes + BLOCK_VISIT * blocks_visited(&stats) +
                          SKIPPED_ENTRY * stats.skipped_entries;
    return (double)work / (double)r.asked;
}

START_TEST(work_and_idle_space_follow_the_workload_whatever_its_shape)
{
    FOR_EACH_SEED(seed, DELETE_KINDS)
    {
        const shape s = shape_of(seed);
        test_context("padding %zu, values %zu, order %zu, deletes %zu at %zu%%, snapshots %zu, reads %zu",
                     s.key_padding, s.values, s.order, s.deletes, s.delete_percent, s.snapshots, s.reads);
        const double small = run_shape(&s, OPERATIONS, seed);
        const double large = run_shape(&s, 10 * OPERATIONS, seed);
        if (large > MOST_GROWTH * small + FREE_WORK || large > MOST_WORK)
            FAIL("the work for each byte grows from %.1f to %.1f", small, large);
    }
}
END_TEST

TEST_SUITE(work_and_idle_space_follow_the_workload_whatever_its_shape)
