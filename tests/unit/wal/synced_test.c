/* Telling a damaged WAL from a torn one, where no later record can say which it is. */
#include "unit/repair/sample.h"

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)
#define FLUSHED 5
#define WRITES 10
#define SYNCED_PATH STORE_PATH "/SYNCED"

/* An open store with FLUSHED keys in a table, and WRITES more in its log. */
typedef struct logged {
    store s;
    disk_path log;
    size_t starts[WRITES]; /* Of each record's key. */
} logged;

static logged write_log(bool sync, bool mapped)
{
    logged l = {.s = store_new(OPTIONS(.mapped = mapped))};
    store_put_keys(l.s.db, WRITES, WRITES + FLUSHED, 1, 1);
    EXPECT_OK(petal_flush(l.s.db, &error));
    for (size_t i = 0; i < WRITES; i++) {
        const store_text key = store_key(i);
        EXPECT_OK(petal_put(l.s.db, PETAL_WRITE(.sync = sync), petal_str(key.text),
                            petal_str(store_value(i, 1).text), &error));
        l.log = store_file(&l.s, ".wal", 0);
        const petal_slice bytes = disk_get(l.s.disk, l.log.text);
        const char *found = memmem(bytes.data, bytes.size, key.text, strlen(key.text));
        EXPECT(found);
        l.starts[i] = (size_t)(found - (const char *)bytes.data);
    }
    return l;
}

static void zero_from(const logged *l, size_t offset)
{
    for (; offset < disk_get(l->s.disk, l->log.text).size; offset++) {
        const uint8_t byte = ((const uint8_t *)disk_get(l->s.disk, l->log.text).data)[offset];
        if (byte)
            disk_flip(l->s.disk, l->log.text, offset, byte);
    }
}

static bool has_finding(const petal_findings *findings, petal_finding_kind kind, const char *words)
{
    for (size_t i = 0; i < petal_findings_count(findings); i++)
        if (petal_findings_get(findings, i)->kind == kind &&
            strstr(petal_findings_get(findings, i)->message, words))
            return true;
    return false;
}

static void expect_damage(const logged *l, const petal_options *options)
{
    const uint64_t before = disk_fingerprint(l->s.disk);
    store other = {l->s.disk, NULL};
    petal_error failure = {0};
    EXPECT(store_try_open(&other, options, &failure) == PETAL_CORRUPT &&
           strstr(failure.message, l->log.text));
    petal_findings *findings = NULL;
    EXPECT_STATUS(PETAL_CORRUPT, verify(&l->s, &findings, &error));
    EXPECT(count_findings(findings, PETAL_FINDING_DAMAGE, name_of(&l->log)) > 0);
    petal_findings_free(findings);
    EXPECT(disk_fingerprint(l->s.disk) == before);
}

typedef enum harm { REMOVED, EMPTIED, ZEROED, CUT_SHORT, END_ZEROED, HARMS } harm;

START_TEST(synced_writes_that_are_gone_are_damage_and_repair_counts_them)
{
    for (unsigned way = 0; way < 2 * HARMS; way++) {
        test_context("way %u", way);
        logged l = write_log(true, way >= HARMS);
        store_kill(&l.s);
        const harm kind = way % HARMS;
        const size_t kept = kind >= CUT_SHORT ? 7 : 0;
        if (kind == REMOVED)
            disk_remove(l.s.disk, l.log.text);
        else if (kind == EMPTIED || kind == CUT_SHORT)
            disk_truncate(l.s.disk, l.log.text, kept ? l.starts[kept] : 0);
        else
            zero_from(&l, kept ? l.starts[kept] : 0);
        expect_damage(&l, OPTIONS());
        expect_damage(&l, READ_ONLY);

        petal_findings *findings = NULL;
        EXPECT_OK(repair(&l.s, &findings, &error));
        EXPECT(
            has_finding(findings, PETAL_FINDING_AT_RISK, kept ? "3 writes are lost" : "10 writes are lost"));
        petal_findings_free(findings);
        store_cut_power(&l.s, DISK_LOSE_ALL);
        EXPECT_OK(verify(&l.s, NULL, &error));
        store_open(&l.s, OPTIONS());
        store_expect_keys(l.s.db, 0, kept, 1, 1);
        EXPECT(store_count_keys(l.s.db) == FLUSHED + kept);
        store_free(&l.s);
    }
}
END_TEST

START_TEST(a_refresh_notices_that_synced_writes_are_gone)
{
    logged l = write_log(true, false);
    petal_db *follower = open_at(&l.s, STORE_PATH);
    const size_t size = disk_get(l.s.disk, l.log.text).size;
    EXPECT_OK(petal_delete(l.s.db, PETAL_WRITE(.sync = true), petal_str(store_key(0).text), &error));
    disk_truncate(l.s.disk, l.log.text, size);
    EXPECT_STATUS(PETAL_CORRUPT, petal_refresh(follower, &error));
    EXPECT_OK(petal_close(follower, &error));
    store_free(&l.s);
}
END_TEST

START_TEST(a_synced_file_that_is_torn_or_missing_is_ignored)
{
    logged l = write_log(true, false);
    const size_t size = disk_get(l.s.disk, SYNCED_PATH).size;
    for (size_t offset = 0; offset <= 2 * size; offset++) {
        store s = copy_of(&l.s);
        if (offset < size)
            disk_flip(s.disk, SYNCED_PATH, offset, 0x10);
        else if (offset < 2 * size)
            disk_truncate(s.disk, SYNCED_PATH, offset - size);
        else
            disk_remove(s.disk, SYNCED_PATH);
        EXPECT_OK(verify(&s, NULL, &error));
        store_open(&s, OPTIONS());
        store_expect_keys(s.db, 0, WRITES + FLUSHED, 1, 1);
        store_free(&s);
    }
    store_free(&l.s);
}
END_TEST

START_TEST(a_synced_file_from_a_later_time_does_not_condemn_a_restored_store)
{
    logged l = write_log(true, false);
    EXPECT_OK(petal_backup(l.s.db, "copy", &error));
    for (int logs = 0; logs < 3; logs++) {
        EXPECT_OK(petal_flush(l.s.db, &error));
        EXPECT_OK(petal_put(l.s.db, PETAL_WRITE(.sync = true), petal_str("later"), petal_str(""), &error));
    }
    disk_put(l.s.disk, "copy/SYNCED", disk_get(l.s.disk, SYNCED_PATH));
    EXPECT_OK(pt_verify(disk_vfs(l.s.disk), "copy", NULL, NULL, &error));
    EXPECT_OK(petal_close(store_open_at(&l.s, "copy", OPTIONS()), &error));
    store_free(&l.s);
}
END_TEST

START_TEST(a_log_that_a_restored_store_finds_in_its_folder_is_not_taken_for_its_own)
{
    logged l = write_log(true, false);
    EXPECT_OK(petal_flush(l.s.db, &error));
    EXPECT_OK(petal_backup(l.s.db, "copy", &error));
    store_put(l.s.db, "later", "v");
    l.log = store_file(&l.s, ".wal", 0);
    store_kill(&l.s);
    disk_put(l.s.disk, STORE_PATH "/MANIFEST", disk_get(l.s.disk, "copy/MANIFEST"));
    expect_damage(&l, OPTIONS());
    expect_damage(&l, READ_ONLY);

    store repaired = copy_of(&l.s);
    EXPECT_OK(repair(&repaired, NULL, &error));
    store_open(&repaired, OPTIONS());
    store_expect(repaired.db, "later", "v");
    store_free(&repaired);

    disk_remove(l.s.disk, l.log.text);
    store_open(&l.s, OPTIONS());
    EXPECT(store_count_keys(l.s.db) == FLUSHED + WRITES);
    store_free(&l.s);
}
END_TEST

START_TEST(a_synced_write_costs_one_more_call_and_an_unsynced_write_none)
{
    logged l = write_log(true, false);
    for (int sync = 0; sync < 2; sync++) {
        const disk_counts before = disk_count(l.s.disk);
        EXPECT_OK(petal_put(l.s.db, PETAL_WRITE(.sync = sync), petal_str("key"), petal_str(""), &error));
        const disk_counts after = disk_count(l.s.disk);
        EXPECT(after.changes - before.changes == (sync ? 3 : 1) &&
               after.syncs - before.syncs == (sync ? 1 : 0));
    }
    store_free(&l.s);
}
END_TEST

/* ---- Writes that were not synced ---- */

START_TEST(a_gap_under_a_live_writer_is_damage)
{
    for (int mapped = 0; mapped < 2; mapped++) {
        logged l = write_log(false, mapped);
        disk_flip(l.s.disk, l.log.text, l.starts[4], 1);
        expect_damage(&l, READ_ONLY);
        EXPECT_OK(petal_backup(l.s.db, "copy", &error)); /* The writer's memtable is whole. */
        petal_db *copy = open_at(&l.s, "copy");
        store_expect_keys(copy, 0, WRITES, 1, 1);
        EXPECT_OK(petal_close(copy, &error));
        store_free(&l.s);
    }
}
END_TEST

static void count_dropped(void *count, const petal_event *event)
{
    if (event->kind == PETAL_EVENT_DROPPED_WRITES)
        *(uint64_t *)count += event->dropped_writes;
}

START_TEST(whole_writes_after_a_torn_one_are_counted_in_a_finding_and_an_event)
{
    logged l = write_log(false, false);
    store_kill(&l.s);
    disk_flip(l.s.disk, l.log.text, l.starts[4], 1);
    petal_findings *findings = NULL;
    EXPECT_OK(verify(&l.s, &findings, &error));
    EXPECT(has_finding(findings, PETAL_FINDING_NOTE, "5 whole writes"));
    petal_findings_free(findings);

    uint64_t dropped = 0;
    for (int opens = 0; opens < 2; opens++) {
        store_open(&l.s, OPTIONS(.on_event = count_dropped, .event_context = &dropped));
        EXPECT(dropped == 5 && store_count_keys(l.s.db) == FLUSHED + 4);
        store_close(&l.s);
    }
    store_free(&l.s);
}
END_TEST

TEST_SUITE(a_log_that_a_restored_store_finds_in_its_folder_is_not_taken_for_its_own,
           synced_writes_that_are_gone_are_damage_and_repair_counts_them,
           a_refresh_notices_that_synced_writes_are_gone, a_synced_file_that_is_torn_or_missing_is_ignored,
           a_synced_file_from_a_later_time_does_not_condemn_a_restored_store,
           a_synced_write_costs_one_more_call_and_an_unsynced_write_none, a_gap_under_a_live_writer_is_damage,
           whole_writes_after_a_torn_one_are_counted_in_a_finding_and_an_event)
