/* Log time: replicas agree whatever their clocks say, and whenever they read, compact or crash. */
#include "store/apply/script.h"

#define ENTRIES 600

/* Goes on from a backup, on a new disk with the same clock. */
static void restore_from_backup(store *s, const petal_options *options)
{
    const uint64_t index = position_of(s->db).index;
    EXPECT_OK(petal_backup(s->db, "copy", &error));
    store restored = {disk_new(index), NULL};
    disk_set_time(restored.disk, disk_time(s->disk));
    disk_make_folder(restored.disk, STORE_PATH);
    disk_path files[64];
    const size_t count = disk_list(s->disk, "copy", "", files, 64);
    EXPECT(count <= 64);
    for (size_t i = 0; i < count; i++) {
        disk_path path;
        (void)snprintf(path.text, sizeof path.text, STORE_PATH "%s", strchr(files[i].text, '/'));
        disk_put(restored.disk, path.text, disk_get(s->disk, files[i].text));
    }
    store_free(s);
    *s = restored;
    store_open(s, options);
    EXPECT(position_of(s->db).index == index);
}

static void disturb(store *s, const petal_options *options, uint64_t *random)
{
    const size_t choice = test_below(random, 8);
    if (choice == 0) {
        EXPECT_OK(petal_flush(s->db, &error));
    } else if (choice == 1) {
        EXPECT_OK(petal_compact(s->db, &error));
    } else if (choice == 2) {
        EXPECT_OK(petal_wait_idle(s->db, &error));
    } else if (choice == 3) {
        restore_from_backup(s, options);
    } else if (choice == 4) {
        store_close(s);
    } else if (choice == 5) {
        store_kill(s);
    } else { /* A compaction that leaves the memtable alone, just before the power cut takes that. */
        const petal_status status = pt_scheduler_compact(s->db->scheduler, NULL, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
        store_cut_power(s, test_below(random, 3));
    }
    if (!s->db)
        store_open(s, options);
}

/* Every outcome is checked against the model, and so against every other replica's. */
static void follow(const script *log, uint64_t clock, const petal_options *options, uint64_t random)
{
    store s = {disk_new(random), NULL};
    disk_set_time(s.disk, clock);
    store_open(&s, options);
    while (position_of(s.db).index < log->length) {
        petal_snapshot *snapshot = NULL;
        if (test_below(&random, 3) == 0)
            EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
        script_run_to(log, s.db, position_of(s.db).index + 1 + test_below(&random, 60));
        script_check(log, s.db, clock);
        petal_snapshot_free(snapshot);
        disturb(&s, options, &random);
        script_check(log, s.db, clock);
    }
    store_close(&s);
    disk_set_time(s.disk, START - DAY); /* Nothing that is live by log time has been discarded. */
    store_open(&s, READER_OPTIONS);
    script_check(log, s.db, START - DAY);
    store_free(&s);
}

START_TEST(replicas_with_different_clocks_and_schedules_agree)
{
    FOR_EACH_SEED(seed, 16)
    {
        script log = script_new(seed, ENTRIES);
        follow(&log, START + DAY, REPLICA_OPTIONS, seed);
        follow(&log, START - DAY,
               PETAL_OPTIONS(.create = true, .replica = true, .no_threads = true, .mapped = true), ~seed);
        follow(&log, START + ENTRIES / 4,
               PETAL_OPTIONS(.create = true, .replica = true, .memtable_size = 4096), seed << 8);
        script_free(&log);
    }
}
END_TEST

START_TEST(the_random_log_has_every_outcome)
{
    script log = script_new(1, ENTRIES);
    size_t counts[PETAL_CONFLICT + 1] = {0};
    for (size_t i = 1; i <= ENTRIES; i++)
        counts[log.states[i].outcome]++;
    EXPECT(counts[PETAL_OK] > 200 && counts[PETAL_EXISTS] > 20 && counts[PETAL_CONFLICT] > 20 &&
           counts[PETAL_INVALID] > 0);
    script_free(&log);
}
END_TEST

START_TEST(a_read_goes_by_the_later_clock_and_a_condition_by_the_log)
{
    store s = store_new(REPLICA_OPTIONS);
    EXPECT(take_lease(s.db, START, "ann", START + 10) == PETAL_OK);
    disk_set_time(s.disk, START + DAY);
    store_expect(s.db, "lease", NULL);
    EXPECT(take_lease(s.db, START + 9, "bo", START + 20) == PETAL_EXISTS);

    disk_set_time(s.disk, START - DAY);
    EXPECT(take_lease(s.db, START + 10, "bo", START + 20) == PETAL_OK);
    store_expect(s.db, "lease", "bo");
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    EXPECT(apply_next(s.db, START + 20, NULL) == PETAL_OK);
    store_expect(s.db, "lease", NULL);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_get(s.db, PETAL_READ(.snapshot = snapshot), petal_str("lease"), NULL, &error));
    petal_snapshot_free(snapshot);

    EXPECT(take_lease(s.db, START, "cy", 0) == PETAL_OK); /* The log time does not step back. */
    expect_position(s.db, 5, START + 20);
    store_free(&s);
}
END_TEST

/* The snapshot remembers that the clock was ahead, and a compaction must not learn that from it. */
START_TEST(a_clock_that_was_once_ahead_discards_nothing)
{
    store s = store_new(REPLICA_OPTIONS);
    EXPECT(take_lease(s.db, START, "ann", START + 10) == PETAL_OK);
    disk_set_time(s.disk, START + DAY);
    store_expect(s.db, "lease", NULL);
    disk_set_time(s.disk, START);
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    EXPECT_OK(petal_compact(s.db, &error));
    petal_snapshot_free(snapshot);
    EXPECT(take_lease(s.db, START + 9, "bo", 0) == PETAL_EXISTS);
    store_free(&s);
}
END_TEST

START_TEST(a_quiet_replica_reclaims_space_when_the_log_time_says_so_and_not_before)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .replica = true, .no_threads = true,
                                      .memtable_size = 65536, .compression = PETAL_COMPRESSION_NONE));
    apply_keys(s.db, START, 0, 300, START + 10);
    EXPECT_OK(petal_compact(s.db, &error));
    disk_set_time(s.disk, START + DAY);
    EXPECT(apply_next(s.db, START + 9, NULL) == PETAL_OK);
    const uint64_t changes = disk_count(s.disk).changes;
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(disk_count(s.disk).changes == changes && store_stats(s.db).entries == 300);

    disk_set_time(s.disk, START - DAY);
    EXPECT(apply_next(s.db, START + 10, NULL) == PETAL_OK);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).entries == 0);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, READER_OPTIONS);
    expect_position(s.db, 302, START + 10);
    store_free(&s);
}
END_TEST

START_TEST(a_read_only_handle_follows_the_position_and_the_log_time)
{
    FOR_EACH_SEED(seed, 8)
    {
        script log = script_new(seed, ENTRIES);
        store s = store_new(TINY_OPTIONS(.mapped = seed % 2));
        disk_set_time(s.disk, START - DAY);
        petal_db *reader = store_open_at(&s, STORE_PATH, READER_OPTIONS);
        expect_plain(reader);
        store_close(&s);
        store_open(&s, TINY_OPTIONS(.replica = true, .mapped = seed % 2));
        for (uint64_t random = seed, index = 0; index < ENTRIES; index = position_of(s.db).index) {
            EXPECT_OK(petal_refresh(reader, &error));
            EXPECT(position_of(reader).index == index);
            script_run_to(&log, s.db, index + 1 + test_below(&random, 8));
            EXPECT(position_of(reader).index == index);
            script_check(&log, reader, START - DAY);
        }
        EXPECT_OK(petal_close(reader, &error));
        store_free(&s);
        script_free(&log);
    }
}
END_TEST

TEST_SUITE(replicas_with_different_clocks_and_schedules_agree, the_random_log_has_every_outcome,
           a_read_goes_by_the_later_clock_and_a_condition_by_the_log,
           a_clock_that_was_once_ahead_discards_nothing,
           a_quiet_replica_reclaims_space_when_the_log_time_says_so_and_not_before,
           a_read_only_handle_follows_the_position_and_the_log_time)
