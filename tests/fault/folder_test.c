/* What operators and other programs do to a store's folder: delete it, leave files in it, or mistake another
 * program's folder for it. */
#include "db/db.h"
#include "db/directory/destroy.h"
#include "db/open.h"
#include "repair/repair.h"
#include "support/store.h"
#include "verify/verify.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define LOCK_PATH STORE_PATH "/LOCK"

static void expect_refusal(petal_status expected, petal_status status, const petal_error *error,
                           const char *words)
{
    if (status != expected || !strstr(error->message, words))
        FAIL("expected \"%s\" with \"%s\", but got \"%s\": %s", petal_status_name(expected), words,
             petal_status_name(status), status == PETAL_OK ? "" : error->message);
}

#define EXPECT_REFUSAL(expected, words, call)                                                                \
    do {                                                                                                     \
        petal_error error = {0};                                                                             \
        expect_refusal(expected, call, &error, words);                                                       \
    } while (0)

static petal_status put_synced(petal_db *db, petal_error *error)
{
    return petal_put(db, PETAL_WRITE(.sync = true), petal_str("synced"), petal_str("v"), error);
}

/* ---- Files that are deleted under a writer ---- */

START_TEST(a_synced_write_fails_once_the_folder_is_deleted)
{
    SKIP_UNLESS(!TEST_ON_WINDOWS, "Windows need not let a folder go while its files are open");
    petal_db *db = NULL;
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true), &db, &error));
    EXPECT_OK(put_synced(db, &error));
    const char *const names[] = {"db/LOCK",          "db/MANIFEST", "db/000001.wal", "db/MANIFEST.spare",
                                 "db/LINEAGE",       "db/SYNCED",   "db/RESERVE",    "db/LOCK.readers",
                                 "db/LOCK.nodelete", "db"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        EXPECT(remove(test_path(names[i])) == 0);
    for (int attempt = 0; attempt < 3; attempt++)
        EXPECT_REFUSAL(PETAL_IO, "deleted or replaced", put_synced(db, &error));
    EXPECT_REFUSAL(PETAL_IO, "deleted or replaced", petal_close(db, &error));
}
END_TEST

START_TEST(a_synced_write_fails_once_its_log_is_deleted_and_the_store_then_recovers)
{
    store s = store_new(TINY_OPTIONS());
    store_put(s.db, "early", "v");
    disk_remove(s.disk, store_file(&s, ".wal", 0).text);
    EXPECT_REFUSAL(PETAL_IO, ".wal was deleted or replaced", put_synced(s.db, &error));
    EXPECT_OK(put_synced(s.db, &error));
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, TINY_OPTIONS());
    store_expect(s.db, "early", "v");
    store_expect(s.db, "synced", "v");
    store_free(&s);
}
END_TEST

START_TEST(deleting_the_lock_file_lets_no_second_writer_commit_beside_the_first)
{
    petal_db *first = NULL;
    petal_db *second = NULL;
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true), &first, &error));
    store_put(first, "early", "v");
    EXPECT(pt_vfs_system()->remove(pt_vfs_system(), PT_CURRENT_FOLDER, test_path("db/LOCK")) == 0);
    for (int attempt = 0; attempt < 2; attempt++) /* The first makes a new lock file. */
        EXPECT_REFUSAL(PETAL_BUSY, "open for writing", petal_open(test_path("db"), NULL, &second, &error));
    EXPECT_REFUSAL(PETAL_IO, "LOCK was deleted or replaced", put_synced(first, &error));
    EXPECT_STATUS(PETAL_IO, petal_close(first, &error));
    EXPECT_OK(petal_open(test_path("db"), NULL, &second, &error));
    store_expect(second, "early", "v");
    EXPECT_OK(petal_close(second, &error));
}
END_TEST

typedef struct intruder {
    store *s;
    uint64_t countdown;
} intruder;

static int delete_lock_and_open(void *context, disk_call call, const char *name)
{
    (void)call, (void)name;
    intruder *self = context;
    if (self->countdown && --self->countdown == 0) {
        disk_remove(self->s->disk, LOCK_PATH);
        petal_db *db = NULL;
        EXPECT_STATUS(PETAL_BUSY,
                      pt_db_open(disk_vfs(self->s->disk), STORE_PATH, TINY_OPTIONS(), &db, &error));
    }
    return 0;
}

START_TEST(whenever_the_lock_file_is_deleted_a_second_writer_is_refused)
{
    uint64_t nth = 1;
    for (bool interrupted = true; interrupted; nth++) {
        test_context("before call %d", (int)nth);
        store s = store_new(TINY_OPTIONS());
        intruder other = {&s, nth};
        disk_watch(s.disk, delete_lock_and_open, &other);
        store_put(s.db, "first", "v");
        pt_ignore(petal_compact(s.db, NULL)); /* It fails once the lock is lost, and so does the close. */
        disk_watch(s.disk, NULL, NULL);
        interrupted = other.countdown == 0;
        pt_ignore(petal_close(s.db, NULL));
        s.db = NULL;
        store_open(&s, TINY_OPTIONS());
        store_expect(s.db, "first", "v");
        store_free(&s);
    }
    EXPECT(nth > 50);
}
END_TEST

/* As a cleaner of temporary files would. */
static int delete_new_manifest(void *context, disk_call call, const char *name)
{
    (void)name;
    if (call == DISK_SYNC_FOLDER && disk_exists(context, STORE_PATH "/MANIFEST.tmp"))
        disk_remove(context, STORE_PATH "/MANIFEST.tmp");
    return 0;
}

START_TEST(a_job_whose_new_manifest_vanishes_fails_and_loses_nothing)
{
    store s = store_new(TINY_OPTIONS());
    store_put(s.db, "flushed", "v");
    EXPECT_OK(petal_flush(s.db, &error));
    disk_watch(s.disk, delete_new_manifest, s.disk);
    EXPECT_REFUSAL(PETAL_IO, "MANIFEST.tmp", petal_compact(s.db, &error));
    EXPECT_OK(put_synced(s.db, &error));
    for (int attempt = 0; attempt < 2; attempt++) {
        EXPECT_REFUSAL(PETAL_IO, "MANIFEST.tmp", petal_flush(s.db, &error));
        store_put(s.db, "later", "v");
    }
    disk_watch(s.disk, NULL, NULL);
    store_close(&s);
    disk_watch(s.disk, delete_new_manifest, s.disk);
    EXPECT_REFUSAL(PETAL_IO, "MANIFEST.tmp", store_try_open(&s, TINY_OPTIONS(), &error));
    disk_watch(s.disk, NULL, NULL);
    store_open(&s, TINY_OPTIONS());
    store_expect(s.db, "synced", "v");
    store_free(&s);
}
END_TEST

START_TEST(an_ingest_whose_new_manifest_vanishes_reports_a_failure_of_the_disk)
{
    store s = store_new(TINY_OPTIONS());
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(s.db, NULL, &ingest, &error));
    EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str("key"), petal_str("v"), &error));
    disk_watch(s.disk, delete_new_manifest, s.disk);
    EXPECT_REFUSAL(PETAL_IO, "MANIFEST.tmp", petal_ingest_commit(ingest, &error));
    disk_watch(s.disk, NULL, NULL);
    petal_ingest_free(ingest);
    store_expect(s.db, "key", NULL);
    store_free(&s);
}
END_TEST

/* The other writer may be release 1.0, which looks only at the lock file. */
START_TEST(a_writer_that_has_lost_its_lock_changes_no_manifest_and_deletes_no_file)
{
    store s = store_new(TINY_OPTIONS(.manual_compaction = true));
    store_put_keys(s.db, 0, 50, 1, 1);
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    EXPECT_OK(petal_compact(s.db, &error));
    store_put(s.db, "unflushed", "v");
    disk_remove(s.disk, LOCK_PATH);
    disk_put(s.disk, LOCK_PATH, petal_str(""));

    const uint64_t before = disk_fingerprint(s.disk);
    petal_iter_free(iter); /* Its tables are now obsolete. */
    EXPECT_STATUS(PETAL_IO, petal_flush(s.db, &error));
    EXPECT_STATUS(PETAL_IO, petal_compact(s.db, &error));
    EXPECT_STATUS(PETAL_IO, petal_close(s.db, &error));
    EXPECT(disk_fingerprint(s.disk) == before);
    disk_free(s.disk);
}
END_TEST

/* As a destroy or a failed backup does, between this writer's opening of the file and its locking. */
static int unlink_lock_once(void *context, disk_call call, const char *name)
{
    if (call == DISK_LOCK && strcmp(name, "LOCK") == 0) {
        disk_remove(context, LOCK_PATH);
        disk_watch(context, NULL, NULL);
    }
    return 0;
}

START_TEST(a_writer_never_settles_for_a_lock_file_that_has_just_been_unlinked)
{
    store s = {disk_new(1), NULL};
    disk_watch(s.disk, unlink_lock_once, s.disk);
    store_open(&s, TINY_OPTIONS());
    EXPECT(disk_exists(s.disk, LOCK_PATH));
    EXPECT_OK(put_synced(s.db, &error));
    store_free(&s);
}
END_TEST

/* ---- Files that are not the store's ---- */

START_TEST(files_that_desktops_and_version_control_leave_do_not_stop_a_create_or_a_backup)
{
    const char *const names[] = {".DS_Store", ".gitkeep", "Thumbs.db", "._LOCK"};
    store s = {disk_new(1), NULL};
    disk_make_folder(s.disk, STORE_PATH);
    disk_make_folder(s.disk, "copy");
    disk_put(s.disk, "copy/.DS_Store", petal_str("x"));
    disk_path path;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        (void)snprintf(path.text, sizeof path.text, STORE_PATH "/%s", names[i]);
        disk_put(s.disk, path.text, petal_str("x"));
    }
    disk_put(s.disk, STORE_PATH "/.bashrc", petal_str("x"));
    EXPECT_REFUSAL(PETAL_INVALID, ".bashrc", store_try_open(&s, TINY_OPTIONS(), &error));
    disk_remove(s.disk, STORE_PATH "/.bashrc");
    store_open(&s, TINY_OPTIONS());
    EXPECT_OK(petal_backup(s.db, "copy", &error));
    store_free(&s);
}
END_TEST

START_TEST(a_blank_file_with_a_number_that_the_store_never_gave_out_is_left_alone)
{
    static const char zeros[100];
    const struct {
        const char *path;
        petal_slice bytes;
    } foreign[] = {{STORE_PATH "/20240102.wal", {"", 0}},
                   {STORE_PATH "/20240103.wal", {zeros, sizeof zeros}},
                   {STORE_PATH "/202401.sst", {zeros, sizeof zeros}},
                   {STORE_PATH "/20240104.sst", {"someone else's", 14}}};
    const size_t count = sizeof foreign / sizeof *foreign;
    store s = store_new(TINY_OPTIONS());
    store_close(&s);
    for (size_t i = 0; i < count; i++)
        disk_put(s.disk, foreign[i].path, foreign[i].bytes);
    disk_put(s.disk, STORE_PATH "/000009.sst", petal_str("")); /* A crash can leave this one. */

    for (unsigned version = 1; version <= 2; version++) {
        store_open(&s, TINY_OPTIONS());
        EXPECT(store_stats(s.db).dropped_log_bytes == 0);
        EXPECT(version == 2 || !disk_exists(s.disk, STORE_PATH "/000009.sst"));
        store_put_keys(s.db, 0, 100, 1, version);
        store_close(&s);
        disk_flip(s.disk, STORE_PATH "/MANIFEST", 40, 1);
        EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
    }
    EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    for (size_t i = 0; i < count; i++)
        EXPECT(disk_exists(s.disk, foreign[i].path) &&
               pt_slice_equal(disk_get(s.disk, foreign[i].path), foreign[i].bytes));
    disk_free(s.disk);
}
END_TEST

START_TEST(a_store_whose_numbers_reach_a_foreign_file_steps_over_it)
{
    store s = store_new(TINY_OPTIONS());
    store_close(&s);
    const char *const paths[] = {STORE_PATH "/001100.wal", STORE_PATH "/001100.sst"};
    for (size_t i = 0; i < 2; i++)
        disk_put(s.disk, paths[i], petal_str("someone else's"));
    store_open(&s, TINY_OPTIONS());
    while (*s.db->state.table_set.next_number <= 1100) {
        store_put(s.db, "key", "v");
        EXPECT_OK(petal_flush(s.db, &error));
    }
    EXPECT(disk_exists(s.disk, paths[0]) && disk_exists(s.disk, paths[1]));
    store_free(&s);
}
END_TEST

START_TEST(the_folder_of_another_kind_of_store_is_named_for_what_it_is)
{
    const struct {
        const char *kind, *paths[3];
    } others[] = {{"LevelDB", {"db/CURRENT", "db/MANIFEST-000002", "db/000005.sst"}},
                  {"RocksDB", {"db/CURRENT", "db/MANIFEST-000005", "db/OPTIONS-000007"}},
                  {"LMDB", {"db/data.mdb", "db/lock.mdb", "db/notes"}}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        store s = {disk_new(1), NULL};
        disk_make_folder(s.disk, STORE_PATH);
        for (size_t j = 0; j < 3; j++)
            disk_put(s.disk, others[i].paths[j], petal_str("someone else's"));
        const pt_vfs *vfs = disk_vfs(s.disk);
        const char *kind = others[i].kind;
        const uint64_t before = disk_fingerprint(s.disk);
        EXPECT_REFUSAL(PETAL_NOT_FOUND, kind, store_try_open(&s, NULL, &error));
        EXPECT_REFUSAL(PETAL_INVALID, kind, store_try_open(&s, TINY_OPTIONS(), &error));
        EXPECT_REFUSAL(PETAL_NOT_FOUND, kind, pt_verify(vfs, STORE_PATH, NULL, NULL, &error));
        EXPECT_REFUSAL(PETAL_NOT_FOUND, kind, pt_repair(vfs, STORE_PATH, NULL, NULL, &error));
        EXPECT_REFUSAL(PETAL_NOT_FOUND, kind, pt_store_destroy(vfs, STORE_PATH, &error));
        EXPECT(disk_fingerprint(s.disk) == before);
        disk_free(s.disk);
    }
}
END_TEST

/* ---- What the file system cannot do ---- */

static bool refuse_at_open;
static _Atomic int direct_file = -1;

/* Some file systems refuse O_DIRECT itself, and others the reads that follow. */
static int open_without_direct_reads(const pt_vfs *self, int folder, const char *name, pt_open_mode mode,
                                     int *file)
{
    const bool is_direct = mode == PT_OPEN_DIRECT;
    const int failure =
        is_direct && refuse_at_open
            ? EINVAL
            : pt_vfs_system()->open(self, folder, name, is_direct ? PT_OPEN_READ : mode, file);
    if (!failure && (is_direct || *file == direct_file))
        direct_file = is_direct ? *file : -1;
    return failure;
}

static int read_without_direct_reads(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size,
                                     size_t *done)
{
    return file == direct_file ? EINVAL : pt_vfs_system()->read(self, file, offset, bytes, size, done);
}

START_TEST(an_open_refuses_direct_reads_where_the_file_system_has_none)
{
    pt_vfs vfs = *pt_vfs_system();
    vfs.open = open_without_direct_reads;
    vfs.read = read_without_direct_reads;
    const char *path = test_path("db");
    petal_db *db = NULL;
    for (int i = 0; i < 2; i++) {
        refuse_at_open = i;
        EXPECT_REFUSAL(
            PETAL_UNSUPPORTED, "direct_reads",
            pt_db_open(&vfs, path, PETAL_OPTIONS(.create = true, .direct_reads = true), &db, &error));
        EXPECT_OK(pt_db_open(&vfs, path, PETAL_OPTIONS(.create = true), &db, &error));
        EXPECT_OK(petal_close(db, &error));
        EXPECT_REFUSAL(
            PETAL_UNSUPPORTED, "direct_reads",
            pt_db_open(&vfs, path, PETAL_OPTIONS(.read_only = true, .direct_reads = true), &db, &error));
    }
}
END_TEST

TEST_SUITE(whenever_the_lock_file_is_deleted_a_second_writer_is_refused,
           a_job_whose_new_manifest_vanishes_fails_and_loses_nothing,
           an_ingest_whose_new_manifest_vanishes_reports_a_failure_of_the_disk,
           a_synced_write_fails_once_the_folder_is_deleted,
           a_synced_write_fails_once_its_log_is_deleted_and_the_store_then_recovers,
           deleting_the_lock_file_lets_no_second_writer_commit_beside_the_first,
           a_writer_that_has_lost_its_lock_changes_no_manifest_and_deletes_no_file,
           a_writer_never_settles_for_a_lock_file_that_has_just_been_unlinked,
           files_that_desktops_and_version_control_leave_do_not_stop_a_create_or_a_backup,
           a_blank_file_with_a_number_that_the_store_never_gave_out_is_left_alone,
           a_store_whose_numbers_reach_a_foreign_file_steps_over_it,
           the_folder_of_another_kind_of_store_is_named_for_what_it_is,
           an_open_refuses_direct_reads_where_the_file_system_has_none)
