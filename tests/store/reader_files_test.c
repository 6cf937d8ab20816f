/* Which files a read-only handle holds, and whom it keeps out. */
#include "db/directory/destroy.h"
#include "support/store.h"

#include <errno.h>
#include <unistd.h>

#define KEYS 200
#define READER(...) PETAL_OPTIONS(.read_only = true, .cache_size = PETAL_NO_CACHE, __VA_ARGS__)

static void rewrite(petal_db *db, unsigned version)
{
    store_put_keys(db, 0, KEYS, 1, version);
    EXPECT_OK(petal_compact(db, &error));
}

static store filled_store(void)
{
    store s = store_new(TINY_OPTIONS());
    rewrite(s.db, 1);
    EXPECT(store_stats(s.db).tables > 2);
    return s;
}

static bool has_obsolete_tables(const store *s)
{
    return store_count_files(s, ".sst") > store_stats(s->db).tables;
}

START_TEST(overlapping_readers_hold_only_the_space_of_their_own_views)
{
    store s = filled_store();
    const uint64_t one_copy = disk_count(s.disk).used_bytes;
    petal_db *older = store_open_at(&s, STORE_PATH, READER());
    for (unsigned version = 1; version < 20; version++) {
        rewrite(s.db, version + 1);
        petal_db *newer = store_open_at(&s, STORE_PATH, READER());
        EXPECT(!has_obsolete_tables(&s) && disk_count(s.disk).used_bytes < 3 * one_copy);
        store_expect_keys(older, 0, KEYS, 1, version);
        EXPECT_OK(petal_close(older, &error));
        older = newer;
    }
    EXPECT_OK(petal_close(older, &error));
    store_free(&s);
}
END_TEST

START_TEST(past_max_open_files_a_reader_holds_the_lock_until_its_tables_fit)
{
    store s = filled_store();
    petal_db *reader = store_open_at(&s, STORE_PATH, READER(.max_open_files = 2));
    rewrite(s.db, 2);
    store_expect_keys(reader, 0, KEYS, 1, 1);
    EXPECT(has_obsolete_tables(&s) && store_stats(reader).open_files <= 2);

    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(reader, &snapshot, &error));
    store_put_keys(s.db, 1, KEYS, 1, 0);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_refresh(reader, &error));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(
        petal_get(reader, PETAL_READ(.snapshot = snapshot), petal_str(store_key(99).text), NULL, &error));

    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_refresh(reader, &error));
    rewrite(s.db, 3);
    EXPECT(!has_obsolete_tables(&s) && store_count_keys(reader) == 1);

    EXPECT_OK(petal_refresh(reader, &error)); /* It has outgrown the limit again. */
    rewrite(s.db, 4);
    store_expect_keys(reader, 0, KEYS, 1, 3);
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_reader_that_runs_out_of_descriptors_holds_the_lock)
{
    store s = filled_store();
    disk_fail(s.disk, (disk_fault){.error = EMFILE, .calls = DISK_OPEN, .suffix = ".sst", .persist = true});
    petal_db *reader = store_open_at(&s, STORE_PATH, READER());
    EXPECT(disk_failures(s.disk) > 0);
    disk_fail(s.disk, (disk_fault){0});
    rewrite(s.db, 2);
    store_expect_keys(reader, 0, KEYS, 1, 1);
    store_close(&s);
    EXPECT_STATUS(PETAL_BUSY, pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

/* As an earlier release left it. */
static store store_without_lock_files(void)
{
    store s = filled_store();
    store_close(&s);
    disk_remove(s.disk, STORE_PATH "/LOCK.readers");
    disk_remove(s.disk, STORE_PATH "/LOCK.nodelete");
    disk_remove(s.disk, STORE_PATH "/SYNCED");
    return s;
}

START_TEST(a_reader_makes_missing_lock_files_for_as_long_as_it_stays)
{
    store s = store_without_lock_files();
    const uint64_t before = disk_fingerprint(s.disk);
    petal_db *reader = store_open_at(&s, STORE_PATH, READER());
    EXPECT_STATUS(PETAL_BUSY, pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT_OK(petal_close(reader, &error));
    EXPECT(disk_fingerprint(s.disk) == before);

    reader = store_open_at(&s, STORE_PATH, READER(.max_open_files = 2));
    store_open(&s, TINY_OPTIONS());
    rewrite(s.db, 2);
    store_expect_keys(reader, 0, KEYS, 1, 1);
    EXPECT_OK(petal_close(reader, &error));
    /* The writer counts on them now, for readers who could not make them. */
    EXPECT(disk_exists(s.disk, STORE_PATH "/LOCK.readers") &&
           disk_exists(s.disk, STORE_PATH "/LOCK.nodelete"));
    store_free(&s);
}
END_TEST

START_TEST(a_reader_changes_nothing_in_a_folder_whose_manifest_is_another_program_s)
{
    store s = store_without_lock_files();
    disk_put(s.disk, STORE_PATH "/MANIFEST", petal_str("lib/Module.pm\nMakefile.PL\nMANIFEST\nREADME\n"));
    disk_put(s.disk, STORE_PATH "/LOCK.nodelete", petal_str("theirs"));
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT(store_try_open(&s, READER(), NULL) != PETAL_OK && disk_fingerprint(s.disk) == before);
    store_free(&s);
}
END_TEST

START_TEST(a_reader_that_may_not_make_the_lock_files_goes_without)
{
    const int refusals[] = {EROFS, EACCES, ENOSPC};
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        store s = store_without_lock_files();
        disk_fail(s.disk, (disk_fault){.error = refusals[i], .calls = DISK_CREATE, .persist = true});
        petal_db *reader = store_open_at(&s, STORE_PATH, READER(.max_open_files = 2));
        EXPECT(disk_failures(s.disk) > 0);
        store_expect_keys(reader, 0, KEYS, 1, 1);
        EXPECT_OK(petal_close(reader, &error));
        store_free(&s);
    }
}
END_TEST

typedef struct interruption {
    petal_db *writer;
    uint64_t countdown;
} interruption;

static int rewrite_before_one_call(void *context, disk_call call, const char *name)
{
    (void)call;
    (void)name;
    interruption *self = context;
    if (self->countdown && --self->countdown == 0)
        rewrite(self->writer, 2);
    return 0;
}

START_TEST(a_writer_may_delete_everything_at_any_point_of_an_open_or_a_refresh)
{
    for (int refreshing = 0; refreshing < 2; refreshing++) {
        size_t put_off = 0;
        uint64_t nth = 1;
        for (bool interrupted = true; interrupted; nth++) {
            test_context("refreshing %d, before call %d", refreshing, (int)nth);
            store s = store_new(TINY_OPTIONS());
            petal_db *reader = refreshing ? store_open_at(&s, STORE_PATH, READER()) : NULL;
            rewrite(s.db, 1);
            store_put(s.db, "in the log", "yes");
            interruption plan = {s.db, nth};
            disk_watch(s.disk, rewrite_before_one_call, &plan);
            if (refreshing)
                EXPECT_OK(petal_refresh(reader, &error));
            else
                reader = store_open_at(&s, STORE_PATH, READER());
            disk_watch(s.disk, NULL, NULL);
            interrupted = plan.countdown == 0;
            put_off += has_obsolete_tables(&s);

            const bool saw_rewrite = store_stats(reader).sequence > KEYS + 1;
            rewrite(s.db, 3);
            EXPECT(!has_obsolete_tables(&s));
            store_expect_keys(reader, 0, KEYS, 1, saw_rewrite ? 2 : 1);
            store_expect(reader, "in the log", "yes");
            EXPECT_OK(petal_close(reader, &error));
            store_free(&s);
        }
        EXPECT(nth > 20 && put_off == 0);
    }
}
END_TEST

START_TEST(a_backup_copies_the_tables_whose_names_are_gone)
{
    store s = filled_store();
    store_put(s.db, "in the log", "yes");
    petal_db *reader = store_open_at(&s, STORE_PATH, READER());
    rewrite(s.db, 2);
    EXPECT(!has_obsolete_tables(&s));
    EXPECT_OK(petal_backup(reader, "copy", &error));
    petal_db *copy = store_open_at(&s, "copy", READER());
    store_expect_keys(copy, 0, KEYS, 1, 1);
    store_expect(copy, "in the log", "yes");
    EXPECT_OK(petal_close(copy, &error));
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

/* A writer needs these: LOCK to open, and LOCK.nodelete to delete. */
static bool can_lock(const char *path)
{
    const pt_vfs *vfs = pt_vfs_system();
    int file = -1;
    EXPECT(vfs->open(vfs, PT_CURRENT_FOLDER, path, PT_OPEN_READ, &file) == 0);
    const bool locked = vfs->lock(vfs, file, PT_LOCK_TRY_EXCLUSIVE) == 0;
    vfs->close(vfs, file);
    return locked;
}

START_TEST(on_a_real_disk_readers_stop_destroy_and_repair_but_no_writer)
{
    const char *path = test_path("db");
    petal_db *writer = NULL;
    petal_db *readers[2];
    EXPECT_OK(petal_open(path, TINY_OPTIONS(), &writer, &error));
    rewrite(writer, 1);
    EXPECT_OK(petal_close(writer, &error));
    for (size_t i = 0; i < 2; i++)
        EXPECT_OK(petal_open(path, READER(), &readers[i], &error));
    for (size_t i = 0; i < 2; i++) {
        EXPECT_STATUS(PETAL_BUSY, petal_destroy(path, &error));
        EXPECT_STATUS(PETAL_BUSY, petal_repair(path, NULL, NULL, &error));
        EXPECT_OK(petal_verify(path, NULL, NULL, &error));
        EXPECT(can_lock(test_path("db/LOCK")));
        EXPECT(can_lock(test_path("db/LOCK.nodelete")));
        EXPECT_OK(petal_close(readers[i], &error));
    }
    EXPECT_OK(petal_destroy(path, &error));
}
END_TEST

TEST_SUITE(a_reader_changes_nothing_in_a_folder_whose_manifest_is_another_program_s,
           overlapping_readers_hold_only_the_space_of_their_own_views,
           past_max_open_files_a_reader_holds_the_lock_until_its_tables_fit,
           a_reader_that_runs_out_of_descriptors_holds_the_lock,
           a_reader_makes_missing_lock_files_for_as_long_as_it_stays,
           a_reader_that_may_not_make_the_lock_files_goes_without,
           a_writer_may_delete_everything_at_any_point_of_an_open_or_a_refresh,
           a_backup_copies_the_tables_whose_names_are_gone,
           on_a_real_disk_readers_stop_destroy_and_repair_but_no_writer)
