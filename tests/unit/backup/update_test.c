/* Bringing an earlier backup up to date. */
#include "repair/repair.h"
#include "support/allocator.h"
#include "unit/ingest/ingesting.h"
#include "unit/repair/old_store.h"

#include <errno.h>

#define COPY "copy"
#define KEYS 60
#define OPTIONS                                                                                              \
    PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true, .block_size = 128)

/* A hash of every key and value. */
static uint64_t contents_of(petal_db *db)
{
    petal_iter *iter = NULL;
    uint64_t hash = 0;
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    petal_status status = petal_iter_first(iter, NULL);
    for (; status == PETAL_OK; status = petal_iter_next(iter, NULL))
        hash = pt_hash_seeded(petal_iter_value(iter), pt_hash_seeded(petal_iter_key(iter), hash));
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
    return hash;
}

static uint64_t contents_of_copy(const store *s)
{
    EXPECT_OK(pt_verify(disk_vfs(s->disk), COPY, NULL, NULL, &error));
    petal_db *copy = open_at(s, COPY);
    const uint64_t hash = contents_of(copy);
    EXPECT_OK(petal_close(copy, &error));
    return hash;
}

static petal_backup_summary update(const store *s)
{
    petal_backup_summary summary;
    EXPECT_OK(petal_backup_update(s->db, COPY, &summary, &error));
    EXPECT(contents_of_copy(s) == contents_of(s->db));
    EXPECT(disk_list(s->disk, COPY, "", NULL, 0) == summary.added_tables + summary.kept_tables + 4 +
                                                        disk_exists(s->disk, COPY "/LINEAGE") +
                                                        3 * disk_exists(s->disk, COPY "/RESERVE"));
    return summary;
}

static void expect_refusal(const store *s, const char *words)
{
    petal_error error = {0};
    const uint64_t before = disk_fingerprint(s->disk);
    if (petal_backup_update(s->db, COPY, NULL, &error) != PETAL_EXISTS || !strstr(error.message, words))
        FAIL("expected \"%s\", not \"%s\"", words, error.message);
    EXPECT(disk_fingerprint(s->disk) == before);
}

static void put_and_flush(petal_db *db, size_t first, size_t end, unsigned version)
{
    store_put_keys(db, first, end, 1, version);
    EXPECT_OK(petal_flush(db, &error));
}

START_TEST(an_update_reads_and_copies_only_the_tables_that_the_backup_lacks)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, 5000, 1);
    const uint64_t large = update(&s).added_bytes;
    for (unsigned round = 1; round <= 3; round++) {
        put_and_flush(s.db, 0, 10, round + 1);
        const uint64_t before = disk_count(s.disk).read_bytes;
        petal_backup_summary summary;
        EXPECT_OK(petal_backup_update(s.db, COPY, &summary, &error));
        EXPECT(disk_count(s.disk).read_bytes - before < large / 10);
        EXPECT(summary.added_tables == 1 && summary.kept_tables == round && summary.removed_tables == 0);
    }
    EXPECT(update(&s).added_tables == 0);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(update(&s).removed_tables == 4);
    store_free(&s);
}
END_TEST

START_TEST(a_table_whose_number_the_backup_has_used_is_copied_once_under_another)
{
    store s = store_new(OPTIONS);
    store_put(s.db, "balance", "100");
    (void)update(&s);
    disk_path theirs;
    EXPECT(disk_list(s.disk, COPY, ".sst", &theirs, 1) == 1);
    petal_db *reader = open_at(&s, COPY);

    store_put(s.db, "balance", "250");
    EXPECT_OK(petal_flush(s.db, &error));
    const disk_path ours = store_file(&s, ".sst", 0);
    EXPECT(strcmp(name_of(&ours), name_of(&theirs)) == 0);
    EXPECT(update(&s).added_tables == 1 && !disk_exists(s.disk, theirs.text));
    EXPECT(update(&s).kept_tables == 1);

    store_expect(reader, "balance", "100");
    EXPECT_OK(petal_refresh(reader, &error));
    store_expect(reader, "balance", "250");
    EXPECT_OK(petal_close(reader, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_backup_follows_its_store_through_any_history)
{
    FOR_EACH_SEED(seed, 12)
    {
        uint64_t random = seed;
        store s = store_new(TINY_OPTIONS());
        for (unsigned step = 1; step < 60; step++) {
            const size_t first = test_below(&random, KEYS);
            const size_t end = first + 1 + test_below(&random, 20);
            const size_t kind = test_below(&random, 10);
            if (kind < 5)
                store_put_keys(s.db, first, end, 1, kind ? step : 0);
            if (kind == 5)
                EXPECT_OK(petal_delete_range(s.db, NULL, petal_str(store_key(first).text),
                                             petal_str(store_key(end).text), &error));
            if (kind == 6)
                EXPECT_OK(step % 2 ? petal_compact(s.db, &error) : petal_flush(s.db, &error));
            if (kind > 6)
                (void)update(&s);
        }
        store_free(&s);
    }
}
END_TEST

START_TEST(an_update_replaces_a_table_of_the_backup_that_is_missing_or_wrong)
{
    store s = store_new(OPTIONS);
    for (unsigned version = 1; version <= 3; version++)
        put_and_flush(s.db, 0, KEYS / version, version);
    (void)update(&s);
    disk_path paths[3];
    EXPECT(disk_list(s.disk, COPY, ".sst", paths, 3) == 3);
    disk_remove(s.disk, paths[0].text);
    disk_remove(s.disk, paths[2].text);
    disk_put(s.disk, paths[2].text, disk_get(s.disk, paths[1].text));
    EXPECT_OK(petal_backup_update(s.db, COPY, NULL, &error));
    EXPECT(contents_of_copy(&s) == contents_of(s.db));
    store_free(&s);
}
END_TEST

START_TEST(an_update_of_a_clone_replaces_the_tables_that_it_shares)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, KEYS, 1);
    const uint64_t contents = contents_of(s.db);
    EXPECT_OK(petal_clone(s.db, COPY, &error));
    EXPECT(update(&s).added_tables == 1 && update(&s).kept_tables == 1);
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, 100, 1);
    EXPECT(contents_of_copy(&s) == contents);
    store_free(&s);
}
END_TEST

/* ---- Refusals ---- */

START_TEST(a_backup_that_has_been_written_to_is_refused_but_one_that_was_only_opened_is_not)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, KEYS, 1);
    (void)update(&s);
    petal_db *copy = store_open_at(&s, COPY, OPTIONS);
    EXPECT_STATUS(PETAL_BUSY, petal_backup_update(s.db, COPY, NULL, &error));
    EXPECT_OK(petal_compact(copy, &error));
    EXPECT_OK(petal_close(copy, &error));
    store_put_keys(s.db, 0, KEYS, 1, 2);
    (void)update(&s);

    copy = store_open_at(&s, COPY, OPTIONS);
    store_put_keys(copy, 0, 1, 1, 7);
    put_and_flush(s.db, 0, KEYS, 3);
    store killed = copy_of(&s); /* Here the write is only in the backup's log. */
    store_open(&killed, OPTIONS);
    expect_refusal(&killed, "has been written to");
    store_free(&killed);
    EXPECT_OK(petal_close(copy, &error));
    EXPECT_OK(petal_close(store_open_at(&s, COPY, OPTIONS), &error));
    disk_remove(s.disk, COPY "/LOCK");
    expect_refusal(&s, "has been written to");
    store_free(&s);
}
END_TEST

START_TEST(a_folder_of_another_store_or_of_other_files_is_refused)
{
    store s = store_new(OPTIONS);
    EXPECT_OK(petal_close(store_open_at(&s, COPY, OPTIONS), &error));
    expect_refusal(&s, "another store");
    disk_remove(s.disk, COPY "/MANIFEST");
    disk_put(s.disk, COPY "/notes", petal_str("mine"));
    expect_refusal(&s, "new or empty folder");
    store_free(&s);
}
END_TEST

START_TEST(a_store_restored_from_an_older_backup_does_not_overwrite_a_newer_one)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, KEYS, 1);
    EXPECT_OK(petal_backup(s.db, "older", &error));
    store_put_keys(s.db, 0, 10, 1, 2);
    (void)update(&s);
    store_close(&s);

    s.db = store_open_at(&s, "older", OPTIONS);
    expect_refusal(&s, "writes that the store does not have");
    store_put_keys(s.db, 0, 10, 1, 3); /* The same keys under the same sequences. */
    expect_refusal(&s, "writes that the store does not have");
    store_put_keys(s.db, 5, KEYS, 1, 4);
    expect_refusal(&s, "writes that the store does not have");
    store_free(&s);
}
END_TEST

START_TEST(a_restored_store_that_has_written_other_keys_does_not_overwrite_a_newer_backup)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, KEYS, 1);
    EXPECT_OK(petal_backup(s.db, "older", &error));
    store_put_keys(s.db, 100, 110, 1, 2);
    (void)update(&s);
    store_close(&s);

    s.db = store_open_at(&s, "older", OPTIONS);
    store_put_keys(s.db, 200, 220, 1, 3);
    expect_refusal(&s, "writes that the store does not have");
    EXPECT_OK(petal_flush(s.db, &error));
    expect_refusal(&s, "writes that the store does not have");
    EXPECT_OK(petal_compact(s.db, &error));
    expect_refusal(&s, "writes that the store does not have");
    store_free(&s);
}
END_TEST

START_TEST(a_store_that_has_deleted_the_last_keys_of_its_backup_still_updates_it)
{
    for (size_t overwritten = 0; overwritten <= 2; overwritten++) {
        store s = store_new(OPTIONS);
        ingest_and_commit(s.db, 0, 3, 1, 1);
        store_put_keys(s.db, 0, overwritten, 1, 2);
        store_put_keys(s.db, 100, 110, 1, 2);
        (void)update(&s);
        petal_db *copy = store_open_at(&s, COPY, OPTIONS);
        EXPECT_OK(petal_compact(copy, &error));
        EXPECT_OK(petal_close(copy, &error));

        EXPECT_OK(petal_delete_range(s.db, NULL, KEY(50), KEY(200), &error));
        EXPECT_OK(petal_flush(s.db, &error));
        (void)update(&s);
        store_free(&s);
    }
}
END_TEST

/* ---- Earlier releases ---- */

static store old_store_and_backup(void)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true,
                                      .compression = PETAL_COMPRESSION_NONE));
    put_and_flush(s.db, 0, KEYS, 1);
    put_and_flush(s.db, 0, 10, 2);
    (void)update(&s);
    store_close(&s);
    make_old(&s, STORE_PATH);
    make_old(&s, COPY);
    store_open(&s, OPTIONS);
    return s;
}

START_TEST(tables_without_an_identity_are_compared_by_content)
{
    store s = old_store_and_backup();
    store_put_keys(s.db, 0, 5, 1, 0);
    EXPECT(update(&s).kept_tables == 2);

    /* The name, size and properties of the backup's first table are still right. */
    disk_path theirs;
    (void)disk_list(s.disk, COPY, ".sst", &theirs, 1);
    disk_flip(s.disk, theirs.text, 100, 1);
    EXPECT(update(&s).kept_tables == 1);
    store_free(&s);
}
END_TEST

START_TEST(a_backup_without_a_lineage_is_updated_only_while_the_store_has_all_of_its_tables)
{
    store s = old_store_and_backup();
    store_put_keys(s.db, 0, KEYS, 1, 3);
    EXPECT_OK(petal_compact(s.db, &error));
    expect_refusal(&s, "earlier release");
    store_free(&s);

    s = old_store_and_backup();
    store_put_keys(s.db, 0, KEYS, 1, 3);
    petal_db *copy = store_open_at(&s, COPY, OPTIONS);
    store_put(copy, "only here", "v");
    EXPECT_OK(petal_close(copy, &error));
    expect_refusal(&s, "has been written to");
    make_old(&s, COPY);
    expect_refusal(&s, "earlier release");
    store_free(&s);
}
END_TEST

START_TEST(a_backup_of_an_earlier_release_s_store_is_known_again_if_that_was_unchanged_until_the_upgrade)
{
    for (int way = 0; way < 3; way++) {
        store s = store_new(OPTIONS);
        put_and_flush(s.db, 0, KEYS, 1);
        store_close(&s);
        forget_lineage(&s, STORE_PATH);
        store_open(&s, READ_ONLY);
        (void)update(&s);
        store_close(&s);
        if (way > 0) /* The earlier release made the backup too. */
            forget_lineage(&s, COPY);
        if (way == 2) { /* And then went on writing. */
            store_open(&s, OPTIONS);
            store_put(s.db, "later", "v");
            store_close(&s);
            forget_lineage(&s, STORE_PATH);
        }
        store_open(&s, OPTIONS);
        store_put_keys(s.db, 0, KEYS, 1, 2);
        EXPECT_OK(petal_compact(s.db, &error));
        if (way == 2)
            expect_refusal(&s, "earlier release");
        else
            (void)update(&s);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_table_without_an_identity_is_told_from_another_by_its_properties)
{
    store s = store_new(OPTIONS);
    store_put(s.db, "balance", "100");
    EXPECT_OK(petal_backup(s.db, COPY, &error));
    store_put(s.db, "balance", "250");
    store_close(&s);
    make_old(&s, STORE_PATH);
    make_old(&s, COPY);
    disk_path theirs;
    (void)disk_list(s.disk, COPY, ".sst", &theirs, 1);
    disk_put(s.disk, store_file(&s, ".sst", 0).text, disk_get(s.disk, theirs.text));
    store_open(&s, READ_ONLY);
    EXPECT_STATUS(PETAL_CORRUPT, petal_get(s.db, NULL, petal_str("balance"), NULL, &error));
    EXPECT_STATUS(PETAL_CORRUPT, verify(&s, NULL, &error));
    store_free(&s);
}
END_TEST

/* ---- Crashes and failures ---- */

typedef struct scene {
    store s;
    bool is_clone;
    uint64_t old_contents, new_contents;
    uint64_t random, points, new_points;
} scene;

/* The update will keep a table unless it is a clone's; renumber one, copy one, flush the memtable, and delete
 * what it replaces. */
static scene scene_new(bool is_clone)
{
    scene self = {.s = store_new(OPTIONS), .is_clone = is_clone, .random = 1};
    petal_db *db = self.s.db;
    put_and_flush(db, 0, KEYS, 1);
    store_put_keys(db, 0, 20, 1, 2);
    EXPECT_OK((is_clone ? petal_clone : petal_backup)(db, COPY, &error));
    self.old_contents = contents_of(db);
    store_close(&self.s); /* So that the update has a lineage to copy. */
    store_open(&self.s, OPTIONS);
    db = self.s.db;
    put_and_flush(db, 10, 30, 3);
    EXPECT_OK(
        petal_delete_range(db, NULL, petal_str(store_key(40).text), petal_str(store_key(50).text), &error));
    put_and_flush(db, 5, 15, 4);
    store_put_keys(db, 25, 35, 1, 5);
    EXPECT_OK(petal_write(db, PETAL_WRITE(.sync = true), NULL, &error));
    self.new_contents = contents_of(db);
    return self;
}

/* Takes the disk. Its backup is the old one or the new one, and the next update finishes the job. */
static void check_crash(scene *self, disk *left)
{
    store s = {left, NULL};
    const uint64_t contents = contents_of_copy(&s);
    EXPECT(contents == self->old_contents || contents == self->new_contents);
    self->points++;
    self->new_points += contents == self->new_contents;
    store_open(&s, READ_ONLY);
    petal_backup_summary summary;
    EXPECT_OK(petal_backup_update(s.db, COPY, &summary, &error));
    EXPECT(contents_of_copy(&s) == self->new_contents && (summary.kept_tables > 0 || self->is_clone));
    store_free(&s);
}

static int watch(void *context, disk_call call, const char *name)
{
    scene *self = context;
    if (call & DISK_CHANGES) {
        test_context("before the %s of %s", disk_call_name(call), name);
        check_crash(self, disk_after_kill(self->s.disk));
        check_crash(self, disk_after_power_cut(self->s.disk, DISK_LOSE_ALL));
        for (uint64_t cut = test_rounds(6); cut > 0; cut--)
            check_crash(self, disk_after_power_cut(self->s.disk, pt_random(&self->random)));
    }
    return 0;
}

START_TEST(a_crash_at_any_point_leaves_the_old_backup_or_the_new_one)
{
    for (int is_clone = 0; is_clone < 2; is_clone++) {
        scene self = scene_new(is_clone);
        disk_watch(self.s.disk, watch, &self);
        EXPECT_OK(petal_backup_update(self.s.db, COPY, NULL, &error));
        EXPECT(self.new_points > 0 && self.new_points < self.points);
        self.old_contents = self.new_contents;
        check_crash(&self, disk_after_power_cut(self.s.disk, DISK_LOSE_ALL));
        disk_watch(self.s.disk, NULL, NULL);
        store_free(&self.s);
    }
}
END_TEST

/* `fault` is for the disk, or with no error, for the allocator. Returns whether it was reached. */
static bool update_with_fault(bool is_clone, disk_fault fault)
{
    scene self = scene_new(is_clone);
    test_context("error %d after %d", fault.error, (int)fault.skip);
    disk_fail(self.s.disk, fault);
    allocator_fail_at(fault.error ? 0 : fault.skip + 1, fault.persist);
    petal_error failure = {0};
    const petal_status status = petal_backup_update(self.s.db, COPY, NULL, &failure);
    const bool reached = allocator_failures() || disk_failures(self.s.disk);
    allocator_fail_at(0, false);
    disk_fail(self.s.disk, (disk_fault){0});

    EXPECT(failure.status == status);
    EXPECT(status == PETAL_OK || status == (fault.error ? pt_status_of_errno(fault.error) : PETAL_NO_MEMORY));
    if (status == PETAL_OK)
        self.old_contents = self.new_contents;
    check_crash(&self, disk_after_kill(self.s.disk));
    check_crash(&self, disk_after_power_cut(self.s.disk, fault.skip));
    (void)update(&self.s);
    store_free(&self.s);
    return reached;
}

START_TEST(a_failure_at_any_point_leaves_the_old_backup_or_the_new_one)
{
    const disk_fault faults[] = {{0},
                                 {.persist = true},
                                 {.error = EIO},
                                 {.error = EIO, .lands = true},
                                 {.error = ENOSPC, .persist = true}};
    const uint64_t live = allocator_live_bytes();
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        disk_fault fault = faults[i];
        while (update_with_fault(i % 2, fault))
            fault.skip += test_stride();
        EXPECT(fault.skip > 20);
    }
    EXPECT(allocator_live_bytes() == live);
}
END_TEST

START_TEST(a_backup_from_before_a_repair_that_lost_keys_is_kept)
{
    store s = store_new(OPTIONS);
    put_and_flush(s.db, 0, KEYS, 1);
    put_and_flush(s.db, KEYS, 2 * KEYS, 1);
    (void)update(&s);
    store_close(&s);
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, 50, 1);
    EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
    store_open(&s, OPTIONS);
    put_and_flush(s.db, 0, 1, 2);
    store_close(&s);
    store_open(&s, OPTIONS);
    EXPECT(store_count_keys(s.db) < 2 * KEYS);
    expect_refusal(&s, "repair");
    store_close(&s);
    store_open(&s, READ_ONLY);
    expect_refusal(&s, "repair");

    /* A backup made after the repair, by either kind of handle, is updated as usual. */
    EXPECT_OK(petal_backup_update(s.db, "later", NULL, &error));
    store_close(&s);
    store_open(&s, OPTIONS);
    put_and_flush(s.db, 0, 1, 3);
    EXPECT_OK(petal_backup_update(s.db, "later", NULL, &error));
    store_free(&s);
}
END_TEST

TEST_SUITE(a_backup_from_before_a_repair_that_lost_keys_is_kept,
           an_update_reads_and_copies_only_the_tables_that_the_backup_lacks,
           a_table_whose_number_the_backup_has_used_is_copied_once_under_another,
           a_backup_follows_its_store_through_any_history,
           an_update_replaces_a_table_of_the_backup_that_is_missing_or_wrong,
           a_backup_that_has_been_written_to_is_refused_but_one_that_was_only_opened_is_not,
           a_folder_of_another_store_or_of_other_files_is_refused,
           a_store_restored_from_an_older_backup_does_not_overwrite_a_newer_one,
           a_restored_store_that_has_written_other_keys_does_not_overwrite_a_newer_backup,
           a_store_that_has_deleted_the_last_keys_of_its_backup_still_updates_it,
           tables_without_an_identity_are_compared_by_content,
           a_backup_without_a_lineage_is_updated_only_while_the_store_has_all_of_its_tables,
           a_backup_of_an_earlier_release_s_store_is_known_again_if_that_was_unchanged_until_the_upgrade,
           an_update_of_a_clone_replaces_the_tables_that_it_shares,
           a_table_without_an_identity_is_told_from_another_by_its_properties,
           a_crash_at_any_point_leaves_the_old_backup_or_the_new_one,
           a_failure_at_any_point_leaves_the_old_backup_or_the_new_one)
