/* Space comes back by bytes, not by entries, and background jobs touch only the tables that gain. */
#include "base/slice.h"
#include "store/cost/cost.h"

typedef enum removal { BY_DELETE, BY_OVERWRITE, BY_RANGE, BY_EXPIRY, REMOVALS } removal;

#define SMALL_KEYS 20000
#define LARGE_STEP 2000
#define SPACE_OPTIONS COST_OPTIONS(.memtable_size = 1 << 20)

static store store_with_large_values(removal way, size_t large_size)
{
    store s = store_new(SPACE_OPTIONS);
    for (size_t key = 1; key < 10 * SMALL_KEYS; key += LARGE_STEP)
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = way == BY_EXPIRY ? DISK_FIRST_TIME + 9 : 0),
                            KEY(key), noise(large_size), &error));
    fill(s.db, SMALL_KEYS, 10, 20);
    return s;
}

static void remove_large_values(store *s, removal way)
{
    for (size_t key = 1; key < 10 * SMALL_KEYS && way != BY_EXPIRY; key += LARGE_STEP)
        EXPECT_OK(way == BY_DELETE      ? petal_delete(s->db, NULL, KEY(key), &error)
                  : way == BY_OVERWRITE ? petal_put(s->db, NULL, KEY(key), noise(8), &error)
                                        : petal_delete_range(s->db, NULL, KEY(key), KEY(key + 1), &error));
    disk_set_time(s->disk, DISK_FIRST_TIME + 9);
}

static void expect_near_compacted_size(store *s)
{
    const uint64_t idle = disk_count(s->disk).used_bytes;
    EXPECT_OK(petal_compact(s->db, &error));
    const uint64_t least = disk_count(s->disk).used_bytes;
    if (idle > least + least / 2)
        FAIL("%d bytes when idle, and %d when compacted", (int)idle, (int)least);
}

START_TEST(the_space_of_a_few_large_values_comes_back_also_across_a_reopen)
{
    const size_t sizes[] = {12000, 100000};
    for (size_t variant = 0; variant < REMOVALS * 4; variant++) {
        const removal way = (removal)(variant / 4);
        test_context("removal %d, variant %zu", way, variant % 4);
        store s = store_with_large_values(way, sizes[variant % 2]);
        remove_large_values(&s, way);
        if (variant & 2) {
            store_close(&s);
            store_open(&s, SPACE_OPTIONS);
        }
        EXPECT_OK(petal_wait_idle(s.db, &error)); /* It flushes the memtable too, since that pays. */
        expect_near_compacted_size(&s);
        store_free(&s);
    }
}
END_TEST

START_TEST(what_a_snapshot_needs_is_not_rewritten_until_it_ends)
{
    for (removal way = 0; way < REMOVALS; way++) {
        test_context("removal %d", way);
        store s = store_with_large_values(way, 50000);
        petal_snapshot *snapshot = NULL;
        EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
        const uint64_t before = table_bytes_written(s.db);
        remove_large_values(&s, way);
        settle(s.db);
        EXPECT(table_bytes_written(s.db) - before < 10000);
        if (way % 2) /* Then the old values and what hides them share a table. */
            EXPECT_OK(petal_compact(s.db, &error));
        petal_snapshot_free(snapshot);
        EXPECT_OK(petal_wait_idle(s.db, &error));
        expect_near_compacted_size(&s);
        store_free(&s);
    }
}
END_TEST

static void note_largest_job(void *largest, const petal_event *event)
{
    if (event->kind == PETAL_EVENT_COMPACTION && event->reason != PETAL_REASON_REQUESTED &&
        event->bytes_read > *(uint64_t *)largest)
        *(uint64_t *)largest = event->bytes_read;
}

static void look_up_absent_keys(petal_db *db, size_t keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_STATUS(PETAL_NOT_FOUND,
                      petal_get(db, NULL, KEY(i * 7919 % (keys - 1) * 10 + 1), NULL, &error));
    EXPECT_OK(petal_wait_idle(db, &error));
}

START_TEST(lookups_past_two_stray_keys_rewrite_next_to_nothing)
{
    const size_t keys = 40000;
    store s = store_new(COST_OPTIONS(.memtable_size = 64 << 10));
    fill(s.db, keys, 10, 10);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, 10 * keys, 10 * (keys - 1), 2);
    settle(s.db);
    const petal_store_stats before = store_stats(s.db);
    look_up_absent_keys(s.db, keys, 150000); /* Enough to pay for rewriting the whole store. */
    const petal_store_stats after = store_stats(s.db);
    EXPECT(after.compaction_bytes - before.compaction_bytes < before.table_bytes / 100);

    /* And yet the cause is gone: each lookup now asks one filter. */
    look_up_absent_keys(s.db, keys, 1000);
    EXPECT(store_stats(s.db).reads.filter_negatives - after.reads.filter_negatives <= 1000);
    store_free(&s);
}
END_TEST

START_TEST(no_background_job_takes_more_than_a_fraction_of_the_store)
{
    const size_t keys = 40000;
    uint64_t largest = 0;
    store s = store_new(
        COST_OPTIONS(.memtable_size = 32 << 10, .on_event = note_largest_job, .event_context = &largest));
    for (size_t i = 0; i < keys; i++)
        EXPECT_OK(petal_put(s.db, NULL, KEY(i * 7919 % keys * 10), noise(20), &error));
    settle(s.db);
    EXPECT(store_stats(s.db).runs > 1);
    for (int round = 0; round < 12 && store_stats(s.db).runs > 1; round++)
        look_up_absent_keys(s.db, keys, 100000);
    EXPECT(store_stats(s.db).predicted_rate < 0.02 && largest < store_stats(s.db).table_bytes * 2 / 5);
    store_free(&s);
}
END_TEST

START_TEST(compacting_a_range_cleans_it_and_leaves_the_rest_alone)
{
    for (int manual = 0; manual < 2; manual++) {
        store s = store_new(COST_OPTIONS(.memtable_size = 64 << 10, .manual_compaction = manual));
        store_put_keys(s.db, 0, 60000, 1, 1);
        EXPECT_OK(petal_compact(s.db, &error));
        store_put_keys(s.db, 0, 60000, 100, 0);
        const petal_store_stats before = store_stats(s.db);
        EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.lower = KEY(30000), .upper = KEY(31000)), &error));
        EXPECT(store_stats(s.db).compaction_bytes - before.compaction_bytes < before.table_bytes / 4);
        for (size_t key = 30000; key < 31000; key += 100) {
            petal_trace *trace = NULL;
            EXPECT_OK(petal_trace_new(s.db, NULL, KEY(key), &trace, &error));
            for (size_t i = 0; petal_trace_step(trace, i); i++)
                EXPECT(petal_trace_step(trace, i)->verdict < PETAL_STEP_FOUND); /* Not even a tombstone. */
            petal_trace_free(trace);
        }
        EXPECT(store_stats(s.db).tombstones > 400 && store_count_keys(s.db) == 59400);

        const uint64_t compactions = store_stats(s.db).compactions;
        EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.prefix = petal_str("nothing")), &error));
        EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.lower = KEY(9), .upper = KEY(5)), &error));
        EXPECT(store_stats(s.db).compactions == compactions);
        EXPECT_OK(petal_compact_range(s.db, NULL, &error));
        EXPECT(store_stats(s.db).runs == 1 && store_stats(s.db).entries == 59400);
        store_free(&s);
    }
}
END_TEST

typedef struct peak {
    disk *disk;
    uint64_t bytes;
} peak;

static int note_peak(void *context, disk_call call, const char *name)
{
    (void)call;
    (void)name;
    peak *self = context;
    self->bytes = PT_MAX(self->bytes, disk_count(self->disk).used_bytes);
    return 0;
}

START_TEST(compacting_a_range_over_a_large_level_0_needs_little_room)
{
    const size_t keys = 6000;
    for (int variant = 0; variant < 4; variant++) {
        test_context("variant %d", variant);
        store s = store_new(COST_OPTIONS(.memtable_size = 100 << 10, .manual_compaction = true));
        for (size_t i = 0; i < keys; i++)
            EXPECT_OK(petal_put(s.db, NULL, KEY(variant & 1 ? i * 7919 % keys : i), noise(1000), &error));
        EXPECT_OK(petal_flush(s.db, &error));
        const uint64_t size = disk_count(s.disk).used_bytes;
        peak most = {s.disk, 0};
        disk_watch(s.disk, note_peak, &most);
        EXPECT_OK(petal_compact_range(
            s.db, variant & 2 ? PETAL_READ(.lower = KEY(keys / 2), .upper = KEY(keys / 2 + 1)) : NULL,
            &error));
        EXPECT(most.bytes < size + size * 2 / 5 && store_count_keys(s.db) == keys);
        EXPECT((variant & 2) || store_stats(s.db).runs == 1);
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(the_space_of_a_few_large_values_comes_back_also_across_a_reopen,
           what_a_snapshot_needs_is_not_rewritten_until_it_ends,
           lookups_past_two_stray_keys_rewrite_next_to_nothing,
           no_background_job_takes_more_than_a_fraction_of_the_store,
           compacting_a_range_cleans_it_and_leaves_the_rest_alone,
           compacting_a_range_over_a_large_level_0_needs_little_room)
