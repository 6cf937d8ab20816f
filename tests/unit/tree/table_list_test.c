/* MANIFEST.tables. The crash, fault and model tests meet it too, since their memtables are tiny. */
#include "repair/repair.h"
#include "support/store.h"
#include "verify/verify.h"

#include "db/db.h"
#include "format/filename.h"

#include <errno.h>

#define LIST STORE_PATH "/" PT_TABLE_LIST_NAME
#define OPTIONS TINY_OPTIONS(.manual_compaction = true)
#define TABLES 12

static void add_tables(petal_db *db, size_t first, size_t end, unsigned version)
{
    for (size_t key = first; key < end; key++) {
        store_put_keys(db, key, key + 1, 1, version);
        EXPECT_OK(petal_flush(db, &error));
    }
}

static store store_with_list(void)
{
    store s = store_new(OPTIONS);
    add_tables(s.db, 0, TABLES, 1);
    EXPECT(disk_exists(s.disk, LIST));
    return s;
}

START_TEST(the_file_sheds_dead_entries_and_goes_when_the_list_is_short)
{
    store s = store_with_list();
    EXPECT_OK(petal_compact_range(s.db, NULL, &error));
    add_tables(s.db, 100, 100 + TABLES, 1);
    const size_t size = disk_get(s.disk, LIST).size;
    for (unsigned round = 0; round < 100; round++) {
        EXPECT_OK(petal_delete_range(s.db, NULL, petal_str("x"), petal_str("y"), &error));
        store_put(s.db, "x", "1");
        EXPECT_OK(petal_flush(s.db, &error));
        EXPECT_OK(petal_compact_range(s.db, PETAL_READ(.lower = petal_str("x")), &error));
        EXPECT(!disk_exists(s.disk, LIST) || disk_get(s.disk, LIST).size < 4 * size);
    }
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(!disk_exists(s.disk, LIST) && store_count_keys(s.db) == 2 * TABLES + 1);
    store_free(&s);
}
END_TEST

static void expect_refusal(store *s)
{
    petal_error error;
    EXPECT(store_try_open(s, OPTIONS, &error) == PETAL_CORRUPT && strstr(error.message, LIST ": "));
}

START_TEST(no_changed_byte_and_no_truncation_passes)
{
    store s = store_with_list();
    store_close(&s);
    for (size_t offset = disk_get(s.disk, LIST).size; offset-- > 0;) {
        test_context("offset %zu", offset);
        disk_flip(s.disk, LIST, offset, (uint8_t)(1U << offset % 8));
        expect_refusal(&s);
        disk_flip(s.disk, LIST, offset, (uint8_t)(1U << offset % 8));
    }
    for (size_t size = disk_get(s.disk, LIST).size; size-- > 0;) {
        disk_truncate(s.disk, LIST, size);
        expect_refusal(&s);
    }
    store_free(&s);
}
END_TEST

START_TEST(verify_names_a_damaged_or_missing_list_and_repair_keeps_every_key)
{
    for (int is_missing = 0; is_missing < 2; is_missing++) {
        store s = store_with_list();
        store_close(&s);
        if (is_missing)
            disk_remove(s.disk, LIST);
        else
            disk_flip(s.disk, LIST, disk_get(s.disk, LIST).size - 1, 1);
        expect_refusal(&s);
        petal_findings *findings = NULL;
        EXPECT_STATUS(PETAL_CORRUPT, pt_verify(disk_vfs(s.disk), STORE_PATH, NULL, &findings, &error));
        EXPECT(strcmp(petal_findings_get(findings, 0)->file, PT_TABLE_LIST_NAME) == 0);
        petal_findings_free(findings);
        EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
        EXPECT(!disk_exists(s.disk, LIST));
        store_open(&s, OPTIONS);
        store_expect_keys(s.db, 0, TABLES, 1, 1);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_list_that_another_folder_shares_is_not_written)
{
    store s = store_with_list();
    const pt_vfs *vfs = disk_vfs(s.disk);
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, vfs, STORE_PATH, false, &error));
    EXPECT(pt_folder_try_link(&folder, PT_TABLE_LIST_NAME, &folder, "other"));
    pt_folder_close(&folder);
    const size_t size = disk_get(s.disk, LIST).size;
    add_tables(s.db, 0, TABLES, 2);
    EXPECT(disk_get(s.disk, STORE_PATH "/other").size == size && disk_get(s.disk, LIST).size > size);
    store_free(&s);
}
END_TEST

START_TEST(nothing_is_appended_after_a_failed_sync)
{
    store s = store_with_list();
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_SYNC, .suffix = PT_TABLE_LIST_NAME});
    store_put_keys(s.db, 0, 1, 1, 2);
    EXPECT_STATUS(PETAL_IO, petal_flush(s.db, &error));
    add_tables(s.db, 1, 2, 2);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, OPTIONS);
    store_expect_keys(s.db, 0, 2, 1, 2);
    store_free(&s);
}
END_TEST

#define FULL_TABLES 40
#define FULL_OPTIONS                                                                                         \
    PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 4096, .manual_compaction = true)

static store store_to_fill(void)
{
    static const char value[20000];
    store s = store_new(FULL_OPTIONS);
    for (size_t key = 0; key < FULL_TABLES; key++) {
        EXPECT_OK(petal_put(s.db, NULL, petal_str(store_key(key).text), (petal_slice){value, sizeof value},
                            &error));
        EXPECT_OK(petal_flush(s.db, &error));
    }
    EXPECT(disk_exists(s.disk, LIST));
    return s;
}

static petal_status delete_table(const store *s, size_t key, petal_error *error)
{
    return petal_delete_range(s->db, NULL, petal_str(store_key(key).text), petal_str(store_key(key + 1).text),
                              error);
}

/* The put that follows a delete drops its table. */
static void expect_tables_to_go(const store *s, size_t key)
{
    EXPECT_OK(delete_table(s, key, &error));
    EXPECT_STATUS(PETAL_NO_SPACE, petal_put(s->db, NULL, petal_str("x"), petal_str("1"), &error));
    EXPECT(store_count_files(s, ".sst") == FULL_TABLES - key - 1);
}

static void free_full_store(store *s)
{
    disk_watch(s->disk, NULL, NULL);
    disk_set_capacity(s->disk, DISK_UNLIMITED);
    store_free(s);
}

START_TEST(a_disk_that_stays_full_drops_table_after_table)
{
    store s = store_to_fill();
    disk_watch(s.disk, disk_keep_full, s.disk);
    for (size_t key = 0; key < 6; key++) {
        test_context("key %zu", key);
        expect_tables_to_go(&s, key);
        if (key % 2 == 0) {
            store_kill(&s);
            disk_watch(s.disk, disk_keep_full, s.disk);
            store_open(&s, FULL_OPTIONS);
        }
    }
    EXPECT(store_count_keys(s.db) == FULL_TABLES - 6);
    free_full_store(&s);
}
END_TEST

START_TEST(it_does_so_after_a_manifest_was_in_doubt)
{
    for (uint64_t skip = 0; skip < 4; skip++) {
        test_context("sync %d fails", (int)skip);
        store s = store_to_fill();
        disk_watch(s.disk, disk_keep_full, s.disk);
        disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_SYNC_FOLDER, .skip = skip});
        const petal_status status = delete_table(&s, 0, NULL);
        EXPECT(disk_failures(s.disk) == 1 || status == PETAL_OK);
        disk_fail(s.disk, (disk_fault){0});
        if (s.db->state.common->wal_health != PT_WAL_IN_DOUBT) /* Only a flush ends that. */
            expect_tables_to_go(&s, 0);
        free_full_store(&s);
    }
}
END_TEST

START_TEST(a_fragment_of_a_list_does_not_displace_the_old_manifest_as_the_spare)
{
    store s = store_to_fill();
    disk_watch(s.disk, disk_keep_full, s.disk);
    expect_tables_to_go(&s, 0);
    store_kill(&s);
    /* What is left if the process dies just after a commit on a full disk. */
    disk_set_capacity(s.disk, DISK_UNLIMITED);
    static const char zeros[8192];
    const size_t size = disk_get(s.disk, STORE_PATH "/" PT_SPARE_MANIFEST_NAME).size;
    EXPECT(size <= sizeof zeros);
    disk_remove(s.disk, STORE_PATH "/" PT_SPARE_MANIFEST_NAME);
    disk_put(s.disk, STORE_PATH "/" PT_NEW_MANIFEST_NAME, (petal_slice){zeros, size});
    disk_put(s.disk, LIST, (petal_slice){zeros, 500});
    disk_watch(s.disk, disk_keep_full, s.disk);
    store_open(&s, FULL_OPTIONS);
    expect_tables_to_go(&s, 1);
    free_full_store(&s);
}
END_TEST

TEST_SUITE(the_file_sheds_dead_entries_and_goes_when_the_list_is_short,
           no_changed_byte_and_no_truncation_passes,
           verify_names_a_damaged_or_missing_list_and_repair_keeps_every_key,
           a_list_that_another_folder_shares_is_not_written, nothing_is_appended_after_a_failed_sync,
           a_disk_that_stays_full_drops_table_after_table, it_does_so_after_a_manifest_was_in_doubt,
           a_fragment_of_a_list_does_not_displace_the_old_manifest_as_the_spare)
