/* Change each byte of each file of a small store, and cut each file at each length. Every read must then give
 * the right answer or PETAL_CORRUPT, also after a compaction has had the chance to copy the damage. */
#include "support/allocator.h"
#include "support/workload.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_FILES 32

/* A store that was killed with several tables, range deletes among them, and a log. */
typedef struct victim {
    workload *workload;
    disk *disk;
    uint64_t random;
    uint64_t cases, caught;
} victim;

static victim victim_new(uint64_t seed)
{
    workload *w = workload_new(
        (workload_plan){.keys = 40, .mix = {.write = 30, .snapshot = 1, .background_work = 1, .reopen = 1}},
        seed);
    w->keep_history = true;
    workload_run(w, 80);
    for (;; workload_run(w, 1)) {
        const petal_store_stats stats = w->store.db ? store_stats(w->store.db) : (petal_store_stats){0};
        if (stats.runs >= 2 && stats.range_deletes && stats.memtable_entries >= 3 && stats.table_bytes < 5000)
            return (victim){.workload = w, .disk = disk_after_kill(w->store.disk), .random = seed};
    }
}

/* Damage must be reported with its file, and never as anything else. */
static bool caught(petal_status status, const petal_error *error, const char *path)
{
    if (status != PETAL_OK && (status != PETAL_CORRUPT || !strstr(error->message, path)))
        FAIL("%s: %s", status == MODEL_WRONG ? "wrong" : petal_status_name(status), error->message);
    return status != PETAL_OK;
}

/* Goes on after a failure, since the other keys must be right too. */
static bool read_everything(const model_reader *reader, const char *path, uint64_t *random)
{
    petal_error error = {0};
    bool any = false;
    for (size_t i = 0; i < reader->keys->count; i++)
        any |= caught(model_check_key(reader, NULL, model_slice(&reader->keys->sorted[i]), &error), &error,
                      path);
    for (size_t i = 0; i < 6; i++)
        any |= caught(model_check_any_read(reader, random, &error), &error, path);
    return any;
}

/* Takes the disk. */
static void check_damaged(victim *v, disk *damaged, const char *path)
{
    const workload *w = v->workload;
    const uint64_t fingerprint = disk_fingerprint(damaged);
    store s = {damaged, NULL};
    petal_error error = {0};
    bool noticed = caught(store_try_open(&s, PETAL_OPTIONS(.no_threads = true, .cache_size = 16384), &error),
                          &error, path);
    model_reader reader = w->live;
    reader.db = s.db;
    if (noticed) {
        EXPECT(disk_fingerprint(damaged) == fingerprint);
    } else if (disk_name_ends_in(path, ".wal")) {
        /* Past the last sync mark, damage looks like a torn tail. recovery_test.c says exactly
         * where that is. */
        history_span span = w->history.span;
        span.current = 0;
        if (history_match(&w->history, span, &reader, &error) != PETAL_OK)
            FAIL("%s", error.message);
    }
    if (s.db) {
        noticed |= read_everything(&reader, path, &v->random);
        noticed |= caught(petal_compact(s.db, &error), &error, path);
        noticed |= read_everything(&reader, path, &v->random);
    }
    v->cases++;
    v->caught += noticed;
    store_free(&s);
}

static void sweep(bool cut)
{
    uint64_t cases = 0;
    FOR_EACH_SEED(seed, 3)
    {
        victim v = victim_new(seed);
        disk_path paths[MAX_FILES];
        const size_t count = disk_list(v.disk, STORE_PATH, "", paths, MAX_FILES);
        EXPECT(count <= MAX_FILES);
        for (const disk_path *path = paths; path < paths + count; path++) {
            /* The files that hold space are mostly zeros, which nothing reads. */
            const size_t size = disk_get(v.disk, path->text).size;
            const bool is_padded = store_is_bookkeeping(path->text);
            for (size_t offset = 0; offset < size;
                 offset += (is_padded && offset >= 128 ? 37 : 1) * test_stride()) {
                test_context("%s %s at %zu", path->text, cut ? "cut" : "changed", offset);
                disk *damaged = disk_after_kill(v.disk);
                if (cut)
                    disk_truncate(damaged, path->text, offset);
                else
                    disk_flip(damaged, path->text, offset, (uint8_t)(1 + test_below(&v.random, 255)));
                check_damaged(&v, damaged, path->text);
            }
        }
        EXPECT(v.caught > v.cases / 3);
        cases += v.cases;
        disk_free(v.disk);
        workload_free(v.workload);
        EXPECT(allocator_live_bytes() == 0);
    }
    printf("%" PRIu64 " %s\n", cases, cut ? "truncations" : "changed bytes");
}

START_TEST(any_changed_byte_gives_the_right_answer_or_corrupt)
{
    sweep(false);
}
END_TEST

START_TEST(any_truncation_gives_the_right_answer_or_corrupt)
{
    sweep(true);
}
END_TEST

static store closed_store_of_tables(void)
{
    store s = store_new(TINY_OPTIONS(.manual_compaction = true));
    store_put_keys(s.db, 0, 100, 1, 1);
    store_close(&s);
    EXPECT(store_count_files(&s, ".sst") >= 3);
    return s;
}

static void expect_open_to_name(store *s, const char *path)
{
    const uint64_t fingerprint = disk_fingerprint(s->disk);
    for (int read_only = 0; read_only < 2; read_only++) {
        petal_error error = {0};
        EXPECT(caught(store_try_open(s, PETAL_OPTIONS(.read_only = read_only), &error), &error, path));
    }
    EXPECT(disk_fingerprint(s->disk) == fingerprint);
}

START_TEST(a_table_that_is_missing_or_has_the_wrong_size_fails_the_open_by_name)
{
    store whole = closed_store_of_tables();
    for (size_t i = 0; i < 3 * store_count_files(&whole, ".sst"); i++) {
        store s = {disk_after_kill(whole.disk), NULL};
        const disk_path table = store_file(&s, ".sst", i / 3);
        const petal_slice bytes = disk_get(s.disk, table.text);
        uint8_t longer[4096] = {0};
        EXPECT(bytes.size < sizeof longer);
        memcpy(longer, bytes.data, bytes.size);
        if (i % 3 == 0)
            disk_remove(s.disk, table.text);
        else
            disk_put(s.disk, table.text, (petal_slice){longer, i % 3 == 1 ? bytes.size - 1 : bytes.size + 1});
        expect_open_to_name(&s, table.text);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

START_TEST(damage_that_stops_compaction_reaches_writers_and_loses_none_of_their_writes)
{
    store s = closed_store_of_tables();
    const disk_path path = store_file(&s, ".sst", 0);
    /* An overlap in level 0, so that the damaged table must be read and cannot just be moved down. */
    store_open(&s, TINY_OPTIONS(.manual_compaction = true));
    store_put_keys(s.db, 0, 100, 99, 2);
    store_close(&s);
    disk_flip(s.disk, path.text, 50, 1);
    store_open(&s, NULL);
    for (size_t key = 1000, refusals = 0; refusals < 100; key++) {
        petal_error error = {0};
        EXPECT(key < 100000);
        const petal_status status = petal_put(s.db, NULL, petal_str(store_key(key).text),
                                              petal_str(store_value(key, 1).text), &error);
        refusals += caught(status, &error, path.text);
        store_expect_keys(s.db, key, key + 1, 1, status == PETAL_OK);
    }
    store_expect_keys(s.db, 1000, 1010, 1, 1); /* Writes were taken until level 0 was full. */
    EXPECT(store_stats(s.db).background_failures < 50);
    EXPECT_STATUS(PETAL_CORRUPT, petal_close(s.db, &error));
    s.db = NULL;
    EXPECT(store_count_files(&s, ".wal") == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_store_that_lost_its_manifest_is_not_taken_for_a_new_one)
{
    store s = closed_store_of_tables();
    disk_remove(s.disk, STORE_PATH "/MANIFEST");
    const uint64_t fingerprint = disk_fingerprint(s.disk);
    EXPECT_STATUS(PETAL_CORRUPT, store_try_open(&s, TINY_OPTIONS(), &error));
    EXPECT(disk_fingerprint(s.disk) == fingerprint);
    store_free(&s);
}
END_TEST

START_TEST(a_whole_table_of_the_same_size_from_another_store_is_damage)
{
    store stores[2];
    for (unsigned i = 0; i < 2; i++) {
        stores[i] = (store){disk_new(i), NULL};
        store_open(&stores[i], TINY_OPTIONS(.compression = PETAL_COMPRESSION_NONE));
        store_put_keys(stores[i].db, 0, 1, 1, 1 + i);
        store_close(&stores[i]);
    }
    const disk_path table = store_file(&stores[0], ".sst", 0);
    disk_put(stores[0].disk, table.text, disk_get(stores[1].disk, table.text));
    petal_error error = {0};
    if (!caught(store_try_open(&stores[0], NULL, &error), &error, table.text))
        EXPECT(caught(petal_get(stores[0].db, NULL, petal_str(store_key(0).text), NULL, &error), &error,
                      table.text));
    store_free(&stores[0]);
    store_free(&stores[1]);
}
END_TEST

START_TEST(damage_that_only_an_optional_compaction_meets_does_not_reach_writers)
{
    const petal_options *options = PETAL_OPTIONS(.create = true, .no_threads = true,
                                                 .memtable_size = 256 << 10, .cache_size = PETAL_NO_CACHE);
    store s = store_new(options);
    store_put_keys(s.db, 0, 20000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, 100, 1);
    /* Most of that table is now dead, which makes it worth rewriting. Its first block must be read for that.
     */
    EXPECT_OK(petal_delete_range(s.db, NULL, petal_str(store_key(500).text), petal_str(store_key(20000).text),
                                 &error));
    store_put_keys(s.db, 100000, 120000, 1, 1);
    EXPECT(store_stats(s.db).background_failures > 0);
    store_expect_keys(s.db, 100000, 120000, 7, 1);
    EXPECT_STATUS(PETAL_CORRUPT, petal_wait_idle(s.db, &error)); /* Who asks for the work is told. */
    store_free(&s);
}
END_TEST

START_TEST(an_optional_compaction_that_meets_damage_makes_way_for_a_lesser_one)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 256 << 10,
                                      .cache_size = PETAL_NO_CACHE));
    for (size_t first = 0; first <= 10000; first += 10000) {
        store_put_keys(s.db, first, first + 2000, 1, 1);
        EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.lower = petal_str(store_key(first).text)), &error));
    }
    const disk_path damaged = store_file(&s, ".sst", 0);
    const disk_path sound = store_file(&s, ".sst", 1);
    disk_flip(s.disk, damaged.text, 100, 1);
    /* Both are now worth rewriting, and the damaged one more so. */
    EXPECT_OK(petal_delete_range(s.db, NULL, petal_str(store_key(200).text), petal_str(store_key(11500).text),
                                 &error));
    store_put_keys(s.db, 100000, 110000, 1, 1);
    EXPECT(store_stats(s.db).background_failures == 1);
    EXPECT(disk_exists(s.disk, damaged.text) && !disk_exists(s.disk, sound.text));
    store_expect_keys(s.db, 11500, 12000, 1, 1);
    store_free(&s);
}
END_TEST

TEST_SUITE(an_optional_compaction_that_meets_damage_makes_way_for_a_lesser_one,
           damage_that_only_an_optional_compaction_meets_does_not_reach_writers,
           any_changed_byte_gives_the_right_answer_or_corrupt,
           any_truncation_gives_the_right_answer_or_corrupt,
           a_table_that_is_missing_or_has_the_wrong_size_fails_the_open_by_name,
           damage_that_stops_compaction_reaches_writers_and_loses_none_of_their_writes,
           a_store_that_lost_its_manifest_is_not_taken_for_a_new_one,
           a_whole_table_of_the_same_size_from_another_store_is_damage)
