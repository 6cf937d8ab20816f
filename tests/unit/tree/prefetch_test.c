/* On a slow device, petal_get_many asks for its blocks together, and reads just what it would have read. */
#include "support/store.h"

#include <errno.h>

#define KEYS 30000
#define BATCH 300
#define RUNS 3

/* Key N is in run N % 4, or absent if there is no such run. */
static store three_runs(const petal_options *options)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .manual_compaction = true, .block_size = 256));
    for (size_t run = 0; run < RUNS; run++) {
        store_put_keys(s.db, run, KEYS, RUNS + 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    store_close(&s);
    store_open(&s, options);
    return s;
}

static size_t key_at(size_t index)
{
    return index * 7919 % KEYS;
}

static void get_batch(petal_db *db, const petal_read_options *options)
{
    store_text names[BATCH];
    petal_slice keys[BATCH];
    petal_buffer values[BATCH] = {0};
    petal_status results[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        names[i] = store_key(key_at(i));
        keys[i] = petal_str(names[i].text);
    }
    EXPECT_OK(petal_get_many(db, options, BATCH, keys, values, results, &error));
    for (size_t i = 0; i < BATCH; i++) {
        EXPECT(results[i] == (key_at(i) % (RUNS + 1) < RUNS ? PETAL_OK : PETAL_NOT_FOUND));
        EXPECT(results[i] != PETAL_OK || strcmp(values[i].data, store_value(key_at(i), 1).text) == 0);
        petal_buffer_free(&values[i]);
    }
}

typedef struct cost {
    petal_read_counts counted;
    uint64_t reads, read_bytes, prefetches, prefetched_reads;
} cost;

static cost cost_of_batch(const petal_options *options, const petal_read_options *read, bool slow)
{
    store s = three_runs(options);
    disk_set_slow(s.disk, slow);
    const disk_counts before = disk_count(s.disk);
    get_batch(s.db, read);
    const disk_counts after = disk_count(s.disk);
    const cost result = {store_stats(s.db).reads, after.reads - before.reads,
                         after.read_bytes - before.read_bytes, after.prefetches, after.prefetched_reads};
    store_free(&s);
    return result;
}

START_TEST(nearly_every_read_of_a_slow_batch_was_asked_for_beforehand)
{
    for (int unfiltered = 0; unfiltered <= 1; unfiltered++) {
        const cost slow =
            cost_of_batch(PETAL_OPTIONS(.read_only = true), PETAL_READ(.ignore_filters = unfiltered), true);
        EXPECT(slow.counted.block_reads > 200 && slow.prefetched_reads >= slow.reads - 25);
        EXPECT(unfiltered || slow.prefetches < slow.reads + BATCH / 2);
    }
}
END_TEST

START_TEST(hints_change_no_count_and_the_counts_are_the_disks)
{
    const cost fast = cost_of_batch(PETAL_OPTIONS(.read_only = true), NULL, false);
    const cost slow = cost_of_batch(PETAL_OPTIONS(.read_only = true), NULL, true);
    EXPECT(fast.prefetches == 0 && memcmp(&fast.counted, &slow.counted, sizeof fast.counted) == 0);
    EXPECT(slow.reads == slow.counted.block_reads + slow.counted.index_reads + slow.counted.filter_reads);
    EXPECT(slow.read_bytes ==
           slow.counted.block_bytes + slow.counted.index_bytes + slow.counted.filter_bytes);
}
END_TEST

START_TEST(a_mapped_store_asks_too_and_direct_reads_do_not)
{
    const cost mapped = cost_of_batch(PETAL_OPTIONS(.read_only = true, .mapped = true), NULL, true);
    EXPECT(mapped.prefetches >= mapped.counted.block_reads - 10 && mapped.reads < 20);
    EXPECT(cost_of_batch(PETAL_OPTIONS(.read_only = true, .direct_reads = true), NULL, true).prefetches == 0);
}
END_TEST

START_TEST(nothing_is_asked_for_that_is_cached_or_in_a_memtable)
{
    store s = three_runs(PETAL_OPTIONS(.manual_compaction = true));
    get_batch(s.db, NULL);
    disk_set_slow(s.disk, true);
    get_batch(s.db, NULL);
    EXPECT(disk_count(s.disk).prefetches == 0);

    for (size_t i = 1; i < BATCH; i++)
        store_put_keys(s.db, key_at(i), key_at(i) + 1, 1, key_at(i) % (RUNS + 1) < RUNS);
    get_batch(s.db, PETAL_READ(.skip_cache = true));
    EXPECT(disk_count(s.disk).prefetches == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_read_that_fails_while_hinting_is_tried_again_by_its_lookup)
{
    store s = three_runs(PETAL_OPTIONS(.read_only = true, .preload_filters = true));
    disk_set_slow(s.disk, true);
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_READ, .skip = 12});
    get_batch(s.db, NULL);
    EXPECT(disk_failures(s.disk) == 1);
    store_free(&s);
}
END_TEST

TEST_SUITE(nearly_every_read_of_a_slow_batch_was_asked_for_beforehand,
           hints_change_no_count_and_the_counts_are_the_disks,
           a_mapped_store_asks_too_and_direct_reads_do_not,
           nothing_is_asked_for_that_is_cached_or_in_a_memtable,
           a_read_that_fails_while_hinting_is_tried_again_by_its_lookup)
