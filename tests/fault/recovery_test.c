/* Particular crashes and failures, each arranged on purpose, and exactly what the next open must make of
 * them. */
#include "base/runtime.h"
#include "support/gate.h"
#include "support/store.h"
#include "wal/wal.h"

#include <errno.h>
#include <stdio.h>

#define ONE_LOG PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 64 << 10)
#define THREADS PETAL_OPTIONS(.create = true, .memtable_size = 4096, .block_size = 256)
#define RECORDS 6

static petal_status try_put(petal_db *db, size_t key, bool sync, petal_error *error)
{
    return petal_put(db, PETAL_WRITE(.sync = sync), petal_str(store_key(key).text),
                     petal_str(store_value(key, 1).text), error);
}

/* A killed store whose log has a record for each of RECORDS keys. ends[i] is its size after i of them. */
typedef struct logged {
    store store;
    disk_path log;
    size_t ends[RECORDS + 1];
} logged;

static logged write_log(size_t synced_records)
{
    logged l = {.store = store_new(ONE_LOG), .ends = {PT_FILE_HEADER_SIZE}};
    for (size_t i = 0; i < RECORDS; i++) {
        EXPECT_OK(try_put(l.store.db, i, i < synced_records, &error));
        l.log = store_file(&l.store, ".wal", 0);
        l.ends[i + 1] = disk_get(l.store.disk, l.log.text).size;
    }
    store_kill(&l.store);
    return l;
}

static size_t records_before(const logged *l, size_t offset)
{
    size_t count = 0;
    while (count < RECORDS && l->ends[count + 1] <= offset)
        count++;
    return count;
}

static void expect_first_keys(petal_db *db, size_t count)
{
    store_expect_keys(db, 0, count, 1, 1);
    store_expect_keys(db, count, RECORDS, 1, 0);
}

START_TEST(a_log_cut_at_any_byte_keeps_its_whole_records_and_those_of_the_next_round)
{
    logged l = write_log(0);
    for (size_t size = 0; size <= l.ends[RECORDS]; size++) {
        test_context("cut at %zu", size);
        const size_t whole = records_before(&l, size);
        store s = {disk_after_kill(l.store.disk), NULL};
        disk_truncate(s.disk, l.log.text, size);
        store_open(&s, ONE_LOG);
        const petal_store_stats stats = store_stats(s.db);
        EXPECT(stats.recovered_writes == whole && !stats.closed_cleanly);
        EXPECT(size < PT_FILE_HEADER_SIZE || stats.dropped_log_bytes == size - l.ends[whole]);

        store_put_keys(s.db, 100, 103, 1, 2);
        store_kill(&s);
        const disk_path log = store_file(&s, ".wal", 0);
        disk_truncate(s.disk, log.text, disk_get(s.disk, log.text).size - 1 - size % 30);
        store_open(&s, ONE_LOG);
        expect_first_keys(s.db, whole);
        store_expect_keys(s.db, 100, 102, 1, 2);
        EXPECT(store_count_keys(s.db) == whole + 2);
        store_free(&s);
    }
    store_free(&l.store);
}
END_TEST

START_TEST(damage_to_a_synced_record_that_others_follow_is_corrupt_and_to_any_other_a_torn_tail)
{
    const size_t synced = 4;
    logged l = write_log(synced);
    for (size_t offset = 0; offset < l.ends[RECORDS]; offset++) {
        test_context("changed at %zu", offset);
        const size_t record = records_before(&l, offset);
        store s = {disk_after_kill(l.store.disk), NULL};
        disk_flip(s.disk, l.log.text, offset, 0x10);
        const uint64_t fingerprint = disk_fingerprint(s.disk);
        petal_error error = {0};
        const petal_status status = store_try_open(&s, ONE_LOG, &error);
        if (offset < PT_FILE_HEADER_SIZE) { /* Each record proves its own place, so nothing is lost. */
            EXPECT(status == PETAL_OK);
            expect_first_keys(s.db, RECORDS);
        } else if (record < synced) {
            char place[32];
            (void)snprintf(place, sizeof place, "offset %zu:", l.ends[record]);
            EXPECT(status == PETAL_CORRUPT && strstr(error.message, l.log.text) &&
                   strstr(error.message, place));
            EXPECT(disk_fingerprint(s.disk) == fingerprint);
        } else {
            EXPECT(status == PETAL_OK &&
                   store_stats(s.db).dropped_log_bytes == l.ends[RECORDS] - l.ends[record]);
            expect_first_keys(s.db, record);
        }
        store_free(&s);
    }
    store_free(&l.store);
}
END_TEST

/* Writes until a second log has begun, while the flush of the first waits at the gate. Returns
 * how many keys. */
static size_t fill_two_logs(store *s, gate *g)
{
    gate_shut(g, s->disk, DISK_CREATE, ".sst");
    size_t count = 0;
    while (store_count_files(s, ".wal") < 2)
        EXPECT_OK(try_put(s->db, count++, false, &error));
    gate_await(g);
    return count;
}

START_TEST(a_synced_write_also_saves_the_log_before_its_own)
{
    gate g;
    store s = store_new(THREADS);
    const size_t count = fill_two_logs(&s, &g);
    EXPECT_OK(try_put(s.db, count, true, &error));
    store cut = {disk_after_power_cut(s.disk, DISK_LOSE_ALL), NULL};
    gate_open(&g);
    store_open(&cut, NULL);
    store_expect_keys(cut.db, 0, count + 1, 1, 1);
    store_free(&cut);
    store_free(&s);
}
END_TEST

START_TEST(a_whole_log_after_a_torn_one_is_not_replayed)
{
    gate g;
    store s = store_new(THREADS);
    const size_t count = fill_two_logs(&s, &g);
    store torn = {disk_after_kill(s.disk), NULL};
    gate_open(&g);
    const disk_path first = store_file(&torn, ".wal", 0);
    disk_truncate(torn.disk, first.text, disk_get(torn.disk, first.text).size - 1);
    store_open(&torn, NULL);
    store_expect_keys(torn.db, 0, count - 2, 1, 1);
    EXPECT(store_count_keys(torn.db) == count - 2);
    store_free(&torn);
    store_free(&s);
}
END_TEST

START_TEST(after_dying_with_a_backlog_of_flushes_writes_make_progress)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 4096, .manual_compaction = true));
    store_put_keys(s.db, 0, 6000, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    EXPECT(store_stats(s.db).runs > 40); /* Far more than writers wait for. */
    gate g;
    const size_t count = fill_two_logs(&s, &g);
    store killed = {disk_after_kill(s.disk), NULL};
    gate_open(&g);
    store_free(&s);

    store_open(&killed, PETAL_OPTIONS(.memtable_size = 1024)); /* The logs hold several of these memtables. */
    EXPECT(store_stats(killed.db).recovered_writes == count);
    store_put_keys(killed.db, 6000, 7000, 1, 1);
    store_expect_keys(killed.db, 0, 7000, 1, 1);
    store_free(&killed);
}
END_TEST

/* Fails the test if a name is ever made twice, or a file is deleted while deletes are barred. */
typedef struct auditor {
    bool made[1000];
    bool keep_listed;
    uint64_t newest_listed;
} auditor;

static int verifier(void *context, disk_call call, const char *name)
{
    auditor *a = context;
    pt_file_id id = {0};
    if (!pt_file_name_parse(name, &id))
        return 0;
    EXPECT(id.number < sizeof a->made);
    if (call == DISK_CREATE && a->made[id.number])
        FAIL("the number of %s was used before", name);
    if (call == DISK_REMOVE && a->keep_listed && id.number <= a->newest_listed)
        FAIL("%s was deleted, though no manifest without it is known to be durable", name);
    a->made[id.number] |= call == DISK_CREATE;
    if (call == DISK_CREATE && !a->keep_listed)
        a->newest_listed = id.number;
    return 0;
}

static void expect_keys_after_any_power_cut(disk *d, size_t count)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        store cut = {disk_after_power_cut(d, seed), NULL};
        store_open(&cut, TINY_OPTIONS());
        store_expect_keys(cut.db, 0, count, 1, 1);
        store_free(&cut);
    }
}

START_TEST(after_a_failed_sync_of_manifest_or_folder_nothing_is_deleted_and_no_number_reused)
{
    for (unsigned way = 0; way < 2 * 2 * 4; way++) {
        test_context("way %u", way);
        auditor a = {0};
        store s = store_new(TINY_OPTIONS(.manual_compaction = true));
        disk_watch(s.disk, verifier, &a);
        store_put_keys(s.db, 0, 100, 1, 1);
        const bool compacting = way & 1;
        EXPECT_OK(compacting ? petal_flush(s.db, &error) : try_put(s.db, 0, true, &error));

        disk_fault faults[] = {{.calls = DISK_SYNC, .suffix = "MANIFEST.tmp"},
                               {.calls = DISK_RENAME},
                               {.calls = DISK_SYNC_FOLDER},
                               {.calls = DISK_SYNC_FOLDER, .skip = 1}};
        disk_fault *fault = &faults[way / 4];
        fault->error = EIO;
        fault->persist = true;
        fault->lands = way & 2;
        disk_fail(s.disk, *fault);
        a.keep_listed = true;
        for (int attempt = 0; attempt < 3; attempt++) {
            EXPECT_STATUS(PETAL_IO, (compacting ? petal_compact : petal_flush)(s.db, &error));
            store_expect_keys(s.db, 0, 100, 1, 1);
            expect_keys_after_any_power_cut(s.disk, 100);
        }

        disk_fail(s.disk, (disk_fault){0});
        a.keep_listed = false;
        EXPECT_OK(petal_compact(s.db, &error));
        EXPECT(store_count_files(&s, ".sst") == store_stats(s.db).tables &&
               store_count_files(&s, ".wal") == 0);
        expect_keys_after_any_power_cut(s.disk, 100);
        store_close(&s);
        store_open(&s, TINY_OPTIONS());
        store_put_keys(s.db, 0, 100, 1, 2);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_delayed_write_error_from_close_reaches_the_caller_and_loses_nothing)
{
    static const char *const suffixes[] = {".sst", "MANIFEST.tmp"};
    for (size_t way = 0; way < 4; way++) {
        store s = store_new(ONE_LOG);
        store_put_keys(s.db, 0, RECORDS, 1, 1);
        /* A store gets round a lack of space, unless it must write a table. */
        const int cause = way == 0 ? PT_EDQUOT : EIO;
        disk_fail(
            s.disk,
            (disk_fault){.error = cause, .calls = DISK_CLOSE, .suffix = suffixes[way % 2], .persist = true});
        petal_error failure = {0};
        if (way < 2) {
            EXPECT(petal_flush(s.db, &failure) == pt_status_of_errno(cause));
        } else {
            EXPECT(petal_close(s.db, &failure) == pt_status_of_errno(cause));
            s.db = NULL;
        }
        EXPECT(failure.os_error == cause && strstr(failure.message, suffixes[way % 2]));
        store_kill(&s);
        store_open(&s, NULL);
        expect_first_keys(s.db, RECORDS);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_log_whose_sync_failed_is_never_trusted_again)
{
    for (int threads = 0; threads < 2; threads++) {
        store s = store_new(threads ? THREADS : ONE_LOG);
        store_put_keys(s.db, 0, RECORDS, 1, 1);
        disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_SYNC, .suffix = ".wal"});
        EXPECT_STATUS(PETAL_IO, petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
        EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
        expect_keys_after_any_power_cut(s.disk, RECORDS);
        store_free(&s);
    }
}
END_TEST

START_TEST(sync_on_a_write_that_has_nothing_to_do_still_saves_the_earlier_ones)
{
    const petal_slice key = petal_str("key");
    for (int in_a_batch = 0; in_a_batch < 2; in_a_batch++) {
        store s = store_new(ONE_LOG);
        store_put_keys(s.db, 0, RECORDS, 1, 1);
        petal_batch *batch = NULL;
        EXPECT_OK(petal_batch_new(&batch, &error));
        EXPECT_OK(petal_batch_delete_range(batch, PETAL_WRITE(.sync = true), key, key, &error));
        EXPECT_OK(in_a_batch ? petal_write(s.db, NULL, batch, &error)
                             : petal_delete_range(s.db, PETAL_WRITE(.sync = true), key, key, &error));
        petal_batch_free(batch);
        expect_keys_after_any_power_cut(s.disk, RECORDS);
        store_free(&s);
    }
}
END_TEST

START_TEST(what_reading_back_says_of_a_failed_write_is_what_recovery_says)
{
    for (unsigned way = 0; way < 4; way++) {
        store s = store_new(ONE_LOG);
        disk_fail(s.disk,
                  (disk_fault){.error = EIO, .calls = way & 1 ? DISK_SYNC : DISK_APPEND, .lands = way & 2});
        EXPECT_STATUS(PETAL_IO, try_put(s.db, 0, true, &error));
        const size_t keys = store_count_keys(s.db);
        store_kill(&s);
        store_open(&s, NULL);
        expect_first_keys(s.db, keys);
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(a_log_cut_at_any_byte_keeps_its_whole_records_and_those_of_the_next_round,
           damage_to_a_synced_record_that_others_follow_is_corrupt_and_to_any_other_a_torn_tail,
           a_synced_write_also_saves_the_log_before_its_own, a_whole_log_after_a_torn_one_is_not_replayed,
           after_dying_with_a_backlog_of_flushes_writes_make_progress,
           after_a_failed_sync_of_manifest_or_folder_nothing_is_deleted_and_no_number_reused,
           a_delayed_write_error_from_close_reaches_the_caller_and_loses_nothing,
           a_log_whose_sync_failed_is_never_trusted_again,
           sync_on_a_write_that_has_nothing_to_do_still_saves_the_earlier_ones,
           what_reading_back_says_of_a_failed_write_is_what_recovery_says)
