/* An ingest of several tables under crashes, failures and damage. It is all there or not at all, and the
 * writes on either side of it are safe. The random workloads of tests/fault/ mix small ingests with
 * everything else. */
#include "support/allocator.h"
#include "support/list.h"
#include "unit/ingest/ingesting.h"

#include <errno.h>
#include <inttypes.h>

#define OPTIONS TINY_OPTIONS(.manual_compaction = true)
#define OLD_KEYS 12
#define KEYS 60
#define LATER_KEY 5

/* Version 1 of some keys, half in a table and half in the log. */
static store store_before(void)
{
    store s = store_new(OPTIONS);
    store_put_keys(s.db, 0, OLD_KEYS, 2, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    store_put_keys(s.db, 1, OLD_KEYS, 2, 1);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    return s;
}

static petal_status try_ingest(petal_db *db, petal_error *error)
{
    petal_ingest *ingest = NULL;
    petal_status status = petal_ingest_new(db, NULL, &ingest, error);
    if (status == PETAL_OK)
        status = ingest_keys(ingest, 0, KEYS, 1, 2, error);
    /* After a failed put, it must not commit the rest. */
    if (ingest && status != PETAL_OK)
        EXPECT(petal_ingest_commit(ingest, NULL) == status);
    if (status == PETAL_OK)
        status = petal_ingest_commit(ingest, error);
    petal_ingest_free(ingest);
    return status;
}

static void write_later_key(petal_db *db)
{
    EXPECT_OK(petal_put(db, PETAL_WRITE(.sync = true), KEY(LATER_KEY),
                        petal_str(store_value(LATER_KEY, 3).text), &error));
}

/* Checks every key but the later one, and says whether the ingest is there. */
static bool has_ingest(petal_db *db)
{
    const bool has = store_count_keys(db) == KEYS;
    store_expect_keys(db, 0, LATER_KEY, 1, has ? 2 : 1);
    store_expect_keys(db, LATER_KEY + 1, OLD_KEYS, 1, has ? 2 : 1);
    store_expect_keys(db, OLD_KEYS, KEYS, 1, has ? 2 : 0);
    return has;
}

/* A power cut can fill an unsynced file with noise. The store leaves such a file alone, as it would
 * anyone's. */
static size_t count_own_tables(const store *s)
{
    size_t count = 0;
    for (size_t i = 0; i < store_count_files(s, ".sst"); i++) {
        const disk_path path = store_file(s, ".sst", i);
        pt_file_id id;
        count += pt_file_header_decode(disk_get(s->disk, path.text), &id, NULL) == PETAL_OK &&
                 strcmp(pt_file_name(id).text, name_of(&path)) == 0;
    }
    return count;
}

/* Takes the disk. */
static bool recovers_with_ingest(disk *d, bool has_later_key)
{
    store s = {d, NULL};
    EXPECT_OK(verify(&s, NULL, &error));
    store_open(&s, OPTIONS);
    const bool has = has_ingest(s.db);
    EXPECT(count_own_tables(&s) == store_stats(s.db).tables);
    if (!has_later_key) {
        write_later_key(s.db);
        store_cut_power(&s, DISK_LOSE_ALL);
        store_open(&s, OPTIONS);
        EXPECT(has_ingest(s.db) == has);
    }
    store_expect_keys(s.db, LATER_KEY, LATER_KEY + 1, 1, 3);
    store_free(&s);
    return has;
}

typedef struct crashes {
    disk *source;
    LIST(disk *) left;
} crashes;

static int crash_here(void *context, disk_call call, const char *name)
{
    crashes *all = context;
    (void)name;
    for (uint64_t way = 0; call & DISK_CHANGES && way < 4; way++) {
        disk *left = way == 3 ? disk_after_kill(all->source)
                              : disk_after_power_cut(all->source, way * all->left.count);
        *LIST_ADD(&all->left) = left;
    }
    return 0;
}

START_TEST(a_crash_at_any_point_leaves_all_of_it_or_none)
{
    store s = store_before();
    crashes all = {.source = s.disk};
    disk_watch(s.disk, crash_here, &all);
    EXPECT_OK(try_ingest(s.db, &error));
    const size_t before_return = all.left.count;
    write_later_key(s.db);
    disk_watch(s.disk, NULL, NULL);
    EXPECT(store_stats(s.db).tables > 4 &&
           recovers_with_ingest(disk_after_power_cut(s.disk, DISK_LOSE_ALL), true));

    size_t without = 0;
    for (size_t i = 0; i < all.left.count; i++) {
        test_context("crash %zu", i);
        const bool has = recovers_with_ingest(all.left.items[i], false);
        EXPECT(has || i < before_return);
        without += !has;
    }
    EXPECT(without > 40 && before_return < all.left.count);
    free((void *)all.left.items);
    store_free(&s);
}
END_TEST

/* Returns whether the ingest got as far as the fault. */
static bool fail_once(disk_fault fault)
{
    store s = store_before();
    test_context("error %d at call %" PRIu64, fault.error, fault.skip);
    disk_fail(s.disk, fault);
    allocator_fail_at(fault.error ? 0 : fault.skip + 1, fault.persist);
    petal_error why = {0};
    const petal_status status = try_ingest(s.db, &why);
    const bool reached = disk_failures(s.disk) + allocator_failures() > 0;
    disk_fail(s.disk, (disk_fault){0});
    allocator_fail_at(0, false);
    EXPECT(status == why.status &&
           (status == PETAL_OK || status == (fault.error ? PETAL_IO : PETAL_NO_MEMORY)));

    /* Reading back gives the outcome, and the next write makes it final. */
    const bool has = has_ingest(s.db);
    EXPECT(has || status != PETAL_OK);
    if (!fault.persist)
        EXPECT(recovers_with_ingest(disk_after_kill(s.disk), false) == has);
    write_later_key(s.db);
    EXPECT(recovers_with_ingest(disk_after_kill(s.disk), true) == has);
    EXPECT(recovers_with_ingest(disk_after_power_cut(s.disk, fault.skip), true) == has);
    EXPECT_OK(try_ingest(s.db, &error));
    EXPECT(has_ingest(s.db));
    store_free(&s);
    EXPECT(allocator_live_bytes() == 0);
    return reached;
}

START_TEST(any_failure_leaves_all_of_it_or_none_and_a_store_that_works)
{
    for (unsigned kind = 0; kind < 6; kind++) {
        disk_fault fault = {.error = kind < 4 ? EIO : 0, .persist = kind & 1, .lands = kind & 2};
        while (fail_once(fault))
            fault.skip += test_stride();
        EXPECT(fault.skip > 30);
    }
}
END_TEST

START_TEST(a_full_disk_gets_its_space_back)
{
    store s = store_before();
    const uint64_t used = disk_count(s.disk).used_bytes;
    disk_set_capacity(s.disk, used + 2000);
    EXPECT_STATUS(PETAL_NO_SPACE, try_ingest(s.db, &error));
    EXPECT(disk_count(s.disk).used_bytes == used && !has_ingest(s.db));
    write_later_key(s.db);
    disk_set_capacity(s.disk, DISK_UNLIMITED);
    store_free(&s);
}
END_TEST

START_TEST(repair_without_a_manifest_goes_by_the_stamp_and_ignores_tables_with_none)
{
    store s = store_before();
    EXPECT_OK(try_ingest(s.db, &error));
    write_later_key(s.db);
    petal_ingest *unfinished = start_ingest(s.db, 0, 2 * KEYS, 1, 4);
    store crashed = copy_of(&s);
    petal_ingest_free(unfinished);
    store_free(&s);

    /* Finding a stamp does not depend on the footer. */
    const disk_path stamped = store_file(&crashed, ".sst", 1);
    disk_flip(crashed.disk, stamped.text, disk_get(crashed.disk, stamped.text).size - 1, 1);
    disk_remove(crashed.disk, STORE_PATH "/MANIFEST");
    petal_findings *findings = NULL;
    EXPECT_OK(repair(&crashed, &findings, &error));
    EXPECT(count_findings(findings, PETAL_FINDING_NOTE, NULL) > 1);
    petal_findings_free(findings);
    EXPECT(recovers_with_ingest(crashed.disk, true));
}
END_TEST

START_TEST(repair_keeps_what_it_can_of_an_ingested_table_in_its_place)
{
    store whole = store_before();
    EXPECT_OK(try_ingest(whole.db, &error));
    write_later_key(whole.db);
    store_close(&whole);
    const disk_path table = store_file(&whole, ".sst", 1);
    for (size_t offset = 0; offset < disk_get(whole.disk, table.text).size; offset += 11 * test_stride()) {
        test_context("offset %zu", offset);
        store s = copy_of(&whole);
        disk_flip(s.disk, table.text, offset, 0x20);
        petal_findings *findings = NULL;
        EXPECT_STATUS(PETAL_CORRUPT, verify(&s, NULL, &error));
        EXPECT_OK(repair(&s, &findings, &error));
        EXPECT_OK(verify(&s, NULL, &error));
        store_open(&s, READ_ONLY);
        size_t safe = 0;
        for (size_t key = 0; key < KEYS; key++) {
            if (!is_at_risk(findings, store_key(key).text)) {
                store_expect_keys(s.db, key, key + 1, 1, key == LATER_KEY ? 3 : 2);
                safe++;
            }
        }
        EXPECT(safe >= KEYS - 6);
        petal_findings_free(findings);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

TEST_SUITE(a_crash_at_any_point_leaves_all_of_it_or_none,
           any_failure_leaves_all_of_it_or_none_and_a_store_that_works, a_full_disk_gets_its_space_back,
           repair_without_a_manifest_goes_by_the_stamp_and_ignores_tables_with_none,
           repair_keeps_what_it_can_of_an_ingested_table_in_its_place)
