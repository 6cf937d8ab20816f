/* Bulk ingest: what it shows, where its tables go, and what it costs. */
#include "inspect/layout.h"
#include "support/allocator.h"
#include "support/gate.h"
#include "unit/ingest/ingesting.h"

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 16384, __VA_ARGS__)
#define HELD_BACK OPTIONS(.manual_compaction = true)

/* The levels of the tables that the ingest with this sequence wrote, as bits. */
static unsigned levels_of(petal_db *db, uint64_t sequence)
{
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    unsigned levels = 0;
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        if (petal_stats_table(stats, i)->ingest_sequence == sequence)
            levels |= 1U << petal_stats_table(stats, i)->level;
    petal_stats_free(stats);
    return levels;
}

static unsigned last_levels(petal_db *db)
{
    return levels_of(db, store_stats(db).sequence);
}

START_TEST(an_ingest_appears_at_once_wins_over_the_past_and_loses_to_the_future)
{
    store s = store_new(HELD_BACK);
    store_put_keys(s.db, 0, 3000, 2, 1);
    EXPECT_OK(petal_delete_range(s.db, NULL, KEY(100), KEY(200), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    petal_ingest *ingest = start_ingest(s.db, 50, 2050, 1, 3);

    /* These come before the commit, and so before the ingest. */
    store_put_keys(s.db, 40, 60, 1, 2);
    EXPECT_OK(petal_delete_range(s.db, NULL, KEY(2000), KEY(2100), &error));
    petal_snapshot *before = NULL;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &before, &error));
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    store_expect_keys(s.db, 100, 200, 1, 0);
    const size_t keys_before = store_count_keys(s.db);
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);

    store_put_keys(s.db, 70, 71, 1, 4);
    EXPECT_OK(petal_delete_range(s.db, NULL, KEY(71), KEY(80), &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_put(s.db, PETAL_WRITE(.if_absent = true), KEY(101), KEY(0), &error));
    for (int round = 0; round < 4; round++) {
        store_expect_keys(s.db, 40, 50, 1, 2);
        store_expect_keys(s.db, 50, 70, 1, 3);
        store_expect_keys(s.db, 70, 71, 1, 4);
        store_expect_keys(s.db, 71, 80, 1, 0);
        store_expect_keys(s.db, 80, 2050, 1, 3);
        store_expect_keys(s.db, 2050, 2100, 1, 0);
        EXPECT(store_count_keys(s.db) == 20 + 2010 - 9 + 450);
        EXPECT_OK(verify(&s, NULL, &error));
        if (round < 2) {
            EXPECT(count_from_first(iter) == keys_before);
            EXPECT_STATUS(PETAL_NOT_FOUND,
                          petal_get(s.db, PETAL_READ(.snapshot = before), KEY(61), NULL, &error));
            EXPECT_OK(petal_get(s.db, PETAL_READ(.snapshot = before), KEY(62), NULL, &error));
            EXPECT_OK(petal_compact(s.db, &error));
            continue;
        }
        petal_iter_free(round == 2 ? iter : NULL);
        petal_snapshot_free(round == 2 ? before : NULL);
        store_close(&s);
        store_open(&s, HELD_BACK);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_bad_put_is_refused_and_the_ingest_goes_on)
{
    store s = store_new(HELD_BACK);
    petal_ingest *ingest = NULL;
    petal_error why;
    EXPECT_OK(petal_ingest_new(s.db, PETAL_INGEST(), &ingest, &error));
    EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str(""), petal_str("the empty key"), &error));
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_put(ingest, NULL, petal_str(""), KEY(0), &error));
    for (size_t i = 1; i < 3000; i++) { /* So also where a table ends. */
        EXPECT_OK(ingest_keys(ingest, i, i + 1, 1, 1, &error));
        EXPECT(ingest_keys(ingest, i, i + 1, 1, 2, &why) == PETAL_INVALID && strstr(why.message, "repeats"));
        EXPECT(ingest_keys(ingest, i - 1, i, 1, 2, &why) == PETAL_INVALID && strstr(why.message, "before"));
    }
    const petal_slice z = petal_str("z");
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_put(ingest, PETAL_WRITE(.if_absent = true), z, z, &error));
    EXPECT_STATUS(PETAL_INVALID,
                  petal_ingest_put(ingest, NULL, pt_slice("z", PETAL_MAX_KEY_SIZE + 1), z, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_put(ingest, NULL, z, (petal_slice){NULL, 1}, &error));
    EXPECT_OK(petal_ingest_put(ingest, PETAL_WRITE(.expires_at = DISK_FIRST_TIME + 5), z, z, &error));
    EXPECT_STATUS(PETAL_BUSY, petal_close(s.db, &error));
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_put(ingest, NULL, petal_str("zz"), z, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);

    EXPECT(store_stats(s.db).tables > 1 && store_count_keys(s.db) == 3001);
    store_expect(s.db, "", "the empty key");
    store_expect_keys(s.db, 1, 3000, 1, 1);
    disk_set_time(s.disk, DISK_FIRST_TIME + 5);
    store_expect(s.db, "z", NULL);
    store_free(&s);
}
END_TEST

START_TEST(an_ingest_that_is_empty_abandoned_or_refused_leaves_nothing)
{
    store s = store_new(HELD_BACK);
    const uint64_t before = disk_fingerprint(s.disk);
    ingest_and_commit(s.db, 0, 0, 1, 1);
    petal_ingest *ingest = start_ingest(s.db, 0, 5000, 1, 1);
    EXPECT(store_count_files(&s, ".sst") > 1);
    petal_ingest_free(ingest);
    petal_ingest_free(NULL);
    EXPECT(disk_fingerprint(s.disk) == before && store_stats(s.db).sequence == 0);

    petal_db *reader = open_at(&s, STORE_PATH);
    EXPECT_STATUS(PETAL_READ_ONLY, petal_ingest_new(reader, NULL, &ingest, &error));
    EXPECT_STATUS(PETAL_UNSUPPORTED, petal_ingest_new(s.db, PETAL_INGEST(.reserved = {1}), &ingest, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_ingest_commit(ingest, &error));
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

START_TEST(two_ingests_take_effect_in_the_order_of_their_commits)
{
    store s = store_new(HELD_BACK);
    petal_ingest *first = start_ingest(s.db, 0, 2000, 1, 1);
    ingest_and_commit(s.db, 1000, 3000, 1, 2);
    EXPECT_OK(petal_ingest_commit(first, &error));
    petal_ingest_free(first);
    store_expect_keys(s.db, 0, 2000, 1, 1);
    store_expect_keys(s.db, 2000, 3000, 1, 2);
    store_free(&s);
}
END_TEST

START_TEST(each_byte_is_written_once_and_memory_stays_bounded)
{
    uint64_t peaks[2];
    for (size_t i = 0; i < 2; i++) {
        store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .cache_size = PETAL_NO_CACHE,
                                          .memtable_size = 256 << 10, .compression = PETAL_COMPRESSION_NONE));
        const size_t keys = i ? 100000 : 10000;
        (void)allocator_take_peak_bytes();
        ingest_and_commit(s.db, 0, keys, 1, 1);
        peaks[i] = allocator_take_peak_bytes();
        EXPECT_OK(petal_wait_idle(s.db, &error));
        const petal_store_stats stats = store_stats(s.db);
        EXPECT(stats.ingests == 1 && stats.writes == keys && stats.sequence == 1 && stats.runs == 1);
        EXPECT(stats.ingest_bytes == stats.table_bytes && stats.write_amplification < 1.5);
        EXPECT(stats.log_bytes == 0 && stats.flush_bytes == 0 && stats.compaction_bytes == 0);
        EXPECT(stats.write_amplification > 0.5 && last_levels(s.db) == 1U << PT_LAST_LEVEL);
        store_free(&s);
    }
    ck_assert_uint_lt(peaks[1], peaks[0] + peaks[0] / 4);
}
END_TEST

START_TEST(each_table_goes_just_above_what_it_overlaps)
{
    store s = store_new(HELD_BACK);
    store_put_keys(s.db, 0, 10, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 9990, 10000, 1, 1);
    ingest_and_commit(s.db, 5, 10000, 1, 2);
    EXPECT(last_levels(s.db) == (1U << (PT_LAST_LEVEL - 1) | 1U << PT_LAST_LEVEL | 1U));
    store_expect_keys(s.db, 5, 10000, 3, 2);
    store_free(&s);
}
END_TEST

START_TEST(the_tables_of_one_ingest_are_one_run_of_level_0)
{
    store s = store_new(HELD_BACK);
    store_put_keys(s.db, 0, 20000, 1000, 1);
    ingest_and_commit(s.db, 0, 19000, 1, 2);
    for (int round = 0; round < 2; round++) {
        EXPECT(last_levels(s.db) == 1 && store_stats(s.db).tables > 8 && store_stats(s.db).runs == 2);
        store_expect_keys(s.db, 0, 19000, 50, 2);
        store_close(&s);
        store_open(&s, HELD_BACK);
    }
    store_close(&s);

    /* However many there are, compaction keeps up with them. */
    store_open(&s, OPTIONS(.filter_bits_per_key = 14));
    for (unsigned version = 3; version < 40; version++) {
        ingest_and_commit(s.db, version, 19000, 9, version);
        EXPECT(s.db->state.readers.current->version->level0_count <= PT_LEVEL0_STOP);
        store_expect_keys(s.db, version, 19000, 900, version);
    }
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_count_keys(s.db) == 19001 && store_stats(s.db).runs < PT_LEVEL0_COMPACT + PT_LEVELS);
    EXPECT_OK(verify(&s, NULL, &error));
    store_free(&s);
}
END_TEST

static void *compact(void *db)
{
    EXPECT_OK(petal_compact(db, &error));
    return NULL;
}

START_TEST(a_running_compaction_keeps_the_gap_between_its_inputs)
{
    store s = store_new(HELD_BACK);
    for (size_t first = 0; first <= 1000; first += 1000) {
        store_put_keys(s.db, first, first + 10, 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    gate reads;
    pthread_t compactor;
    gate_shut(&reads, s.disk, DISK_READ, ".sst");
    EXPECT(pthread_create(&compactor, NULL, compact, s.db) == 0);
    gate_await(&reads);
    ingest_and_commit(s.db, 100, 200, 1, 2);
    gate_open(&reads);
    EXPECT(pthread_join(compactor, NULL) == 0);
    EXPECT(last_levels(s.db) == 1U << (PT_LAST_LEVEL - 1) && store_count_keys(s.db) == 120);
    store_free(&s);
}
END_TEST

static void *commit(void *ingest)
{
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    return NULL;
}

START_TEST(writers_do_not_wait_while_its_tables_are_written)
{
    store s = store_new(HELD_BACK);
    petal_ingest *ingest = start_ingest(s.db, 0, 100, 1, 2);
    gate syncs;
    pthread_t committer;
    gate_shut(&syncs, s.disk, DISK_SYNC, ".sst");
    EXPECT(pthread_create(&committer, NULL, commit, ingest) == 0);
    gate_await(&syncs);
    store_put_keys(s.db, 90, 110, 1, 1);
    gate_open(&syncs);
    EXPECT(pthread_join(committer, NULL) == 0);
    petal_ingest_free(ingest);
    store_expect_keys(s.db, 0, 100, 1, 2);
    store_expect_keys(s.db, 100, 110, 1, 1);
    store_free(&s);
}
END_TEST

/* ---- Beside other threads ---- */

#define RACED_KEYS 40

typedef struct race {
    petal_db *db;
    _Atomic bool over;
} race;

static unsigned version_at(const petal_iter *iter, size_t key, unsigned from)
{
    for (unsigned version = from;; version++) {
        EXPECT(version < from + 10000);
        if (pt_slice_equal(petal_iter_value(iter), petal_str(store_value(key, version).text)))
            return version;
    }
}

/* The writer ingests version N of all keys, and then puts version N of one more. */
static void *watch_versions(void *context)
{
    race *r = context;
    for (unsigned seen = 1, turn = 0; !r->over; turn++) {
        petal_snapshot *snapshot = NULL;
        petal_iter *iter = NULL;
        if (turn % 2)
            EXPECT_OK(petal_snapshot_new(r->db, &snapshot, &error));
        EXPECT_OK(petal_iter_new(r->db, PETAL_READ(.snapshot = snapshot), &iter, &error));
        EXPECT_OK(petal_iter_first(iter, &error));
        seen = version_at(iter, 0, seen);
        for (size_t key = 1; key <= RACED_KEYS; key++) {
            EXPECT_OK(petal_iter_next(iter, &error));
            EXPECT(key < RACED_KEYS ? version_at(iter, key, seen) == seen
                                    : version_at(iter, key, seen - 1) <= seen);
        }
        petal_iter_free(iter);
        petal_snapshot_free(snapshot);
    }
    return NULL;
}

START_TEST(readers_see_each_ingest_whole_and_in_its_place)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 1024, .block_size = 64));
    store_put_keys(s.db, 0, RACED_KEYS + 1, 1, 1);
    race r = {s.db, false};
    pthread_t watcher;
    EXPECT(pthread_create(&watcher, NULL, watch_versions, &r) == 0);
    for (unsigned version = 2; version < 2 + test_rounds(200); version++) {
        ingest_and_commit(s.db, 0, RACED_KEYS, 1, version);
        store_put_keys(s.db, RACED_KEYS, RACED_KEYS + 1, 1, version);
    }
    r.over = true;
    EXPECT(pthread_join(watcher, NULL) == 0);
    EXPECT(store_stats(s.db).background_failures == 0);
    store_free(&s);
}
END_TEST

/* ---- Other users of the files ---- */

START_TEST(backups_followers_and_layouts_know_the_sequence)
{
    store s = store_new(HELD_BACK);
    store_put_keys(s.db, 0, 20, 1, 1);
    petal_db *follower = open_at(&s, STORE_PATH);
    petal_ingest *ingest = start_ingest(s.db, 10, 3000, 1, 2);
    EXPECT_OK(petal_backup(s.db, "early", &error));
    EXPECT_OK(verify(&s, NULL, &error));
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
    store_put_keys(s.db, 15, 16, 1, 3);
    EXPECT_OK(petal_backup(s.db, "late", &error));
    EXPECT(store_count_keys(follower) == 20);

    /* The second ingest changes the manifest, and no log. */
    for (unsigned version = 4; version < 7; version++) {
        EXPECT_OK(petal_refresh(follower, &error));
        store_expect_keys(follower, 15, 16, 1, 3);
        store_expect_keys(follower, 16, 3000, 100, version == 4 ? 2 : version - 1);
        ingest_and_commit(s.db, 16, 3000, 100, version);
    }
    EXPECT_OK(petal_close(follower, &error));
    for (int late = 0; late < 2; late++) {
        EXPECT_OK(pt_verify(disk_vfs(s.disk), late ? "late" : "early", NULL, NULL, &error));
        petal_db *copy = open_at(&s, late ? "late" : "early");
        EXPECT(store_count_keys(copy) == (late ? 3000 : 20));
        store_expect_keys(copy, 10, 15, 1, late ? 2 : 1);
        EXPECT_OK(petal_close(copy, &error));
    }

    petal_layout *layout = NULL;
    const petal_part *part = NULL;
    const petal_entry *entry = NULL;
    EXPECT_OK(pt_layout_open(disk_vfs(s.disk), store_file(&s, ".sst", 0).text, &layout, &error));
    do
        EXPECT_OK(petal_layout_next_part(layout, &part, &error));
    while (part->kind != PETAL_PART_DATA);
    EXPECT_OK(petal_layout_next_entry(layout, &entry, &error));
    EXPECT(entry->sequence == 21);
    petal_layout_close(layout);
    store_free(&s);
}
END_TEST

TEST_SUITE(an_ingest_appears_at_once_wins_over_the_past_and_loses_to_the_future,
           a_bad_put_is_refused_and_the_ingest_goes_on,
           an_ingest_that_is_empty_abandoned_or_refused_leaves_nothing,
           two_ingests_take_effect_in_the_order_of_their_commits,
           each_byte_is_written_once_and_memory_stays_bounded, each_table_goes_just_above_what_it_overlaps,
           the_tables_of_one_ingest_are_one_run_of_level_0,
           a_running_compaction_keeps_the_gap_between_its_inputs,
           writers_do_not_wait_while_its_tables_are_written, readers_see_each_ingest_whole_and_in_its_place,
           backups_followers_and_layouts_know_the_sequence)
