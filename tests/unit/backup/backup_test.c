#include "db/directory/destroy.h"
#include "db/open.h"
#include "os/file.h"
#include "unit/repair/sample.h"

#include <errno.h>
#include <pthread.h>

START_TEST(a_backup_is_a_cleanly_closed_store_with_a_life_of_its_own)
{
    store s = sample_killed();
    store_open(&s, READ_ONLY);
    EXPECT_OK(petal_backup(s.db, "copy", &error));
    store_close(&s);
    EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    expect_sample(&s, "copy", NULL);
    EXPECT(disk_list(s.disk, "copy", ".wal", NULL, 0) == 0);

    EXPECT_OK(pt_db_open(disk_vfs(s.disk), "copy", NULL, &s.db, &error));
    EXPECT(s.db->state.recovery.was_closed_cleanly && pt_state_settings(&s.db->state).block_size == 128);
    store_put_keys(s.db, 0, SAMPLE_KEYS, 1, 7);
    EXPECT_OK(petal_compact(s.db, &error));
    store_expect_keys(s.db, 0, SAMPLE_KEYS, 1, 7);
    store_free(&s);
}
END_TEST

START_TEST(both_memtables_and_their_range_deletes_are_in_the_backup)
{
    store s = sample_new();
    EXPECT_OK(petal_delete_from(s.db, NULL, petal_str(store_key(26).text), &error));
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_CREATE});
    EXPECT_STATUS(PETAL_IO, petal_flush(s.db, &error));
    EXPECT_OK(petal_delete_range(s.db, NULL, petal_str(""), petal_str(store_key(4).text), &error));
    store_put_keys(s.db, 28, 29, 1, 5);
    EXPECT(s.db->state.readers.current->memtables[PT_FLUSHING]);

    EXPECT_OK(petal_backup(s.db, "copy", &error));
    petal_db *copy = open_at(&s, "copy");
    for (size_t key = 0; key < SAMPLE_KEYS; key++)
        store_expect_keys(copy, key, key + 1, 1,
                          key == 28              ? 5
                          : key < 4 || key >= 26 ? 0
                                                 : sample_version(key));
    petal_findings *findings = NULL;
    EXPECT_OK(pt_verify(disk_vfs(s.disk), "copy", NULL, &findings, &error));
    EXPECT(petal_findings_count(findings) == 0);
    petal_findings_free(findings);
    EXPECT_OK(petal_close(copy, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_destination_in_use_is_refused_and_left_alone)
{
    store s = sample_new();
    disk_make_folder(s.disk, "full");
    disk_put(s.disk, "full/notes.txt", petal_str("mine"));
    disk_make_folder(s.disk, "empty");
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_STATUS(PETAL_EXISTS, petal_backup(s.db, "full", &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_backup(s.db, STORE_PATH, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_backup(s.db, "full/notes.txt", &error));
    EXPECT_STATUS(PETAL_INVALID, petal_backup(s.db, "no/such/parent", &error));
    EXPECT_STATUS(PETAL_INVALID, petal_backup(s.db, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_backup(NULL, "empty", &error));
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_RENAME, .lands = true});
    EXPECT_STATUS(PETAL_IO, petal_backup(s.db, "empty", &error));
    EXPECT(disk_fingerprint(s.disk) == before);
    EXPECT_OK(petal_backup(s.db, "empty/", &error));
    store_free(&s);
}
END_TEST

START_TEST(a_copy_across_file_systems_refuses_damage)
{
    store s = sample_new();
    disk_fail(s.disk, (disk_fault){.error = EXDEV, .calls = DISK_LINK, .persist = true});
    EXPECT_OK(petal_backup(s.db, "good", &error));
    const disk_path table = store_file(&s, ".sst", BOTTOM_TABLE);
    disk_flip(s.disk, table.text, 100, 1);
    petal_error failure;
    EXPECT(petal_backup(s.db, "bad", &failure) == PETAL_CORRUPT && strstr(failure.message, table.text));
    EXPECT(!disk_exists(s.disk, "bad"));
    expect_sample(&s, "good", NULL);
    store_free(&s);
}
END_TEST

static uint64_t links_of_table(const char *path)
{
    pt_folder folder;
    pt_file_stat info;
    EXPECT_OK(pt_folder_open(&folder, pt_vfs_system(), path, false, &error));
    EXPECT_OK(pt_folder_stat(&folder, "000002.sst", &info, &error));
    pt_folder_close(&folder);
    return info.links;
}

START_TEST(a_clone_shares_its_tables_and_a_backup_shares_nothing)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true), &db, &error));
    store_put(db, "key", "value");
    EXPECT_OK(petal_flush(db, &error));
    EXPECT_OK(petal_backup(db, test_path("backup"), &error));
    EXPECT_OK(petal_clone(db, test_path("copy"), &error));
    EXPECT(links_of_table(test_path("backup")) == 1);
    EXPECT(links_of_table(test_path("copy")) == 2);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_verify(test_path("copy"), NULL, NULL, &error));
    EXPECT(remove(test_path("copy/MANIFEST")) == 0);
    EXPECT_OK(petal_repair(test_path("copy"), NULL, NULL, &error));
    EXPECT_OK(petal_open(test_path("copy"), NULL, &db, &error));
    store_expect(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

/* ---- Beside a writer. Batch n sets a counter to n, and key n % RING to version n. ---- */

#define RING 100

typedef struct writer {
    petal_db *db;
    _Atomic unsigned done;
    _Atomic bool stop;
} writer;

static void *keep_writing(void *argument)
{
    writer *self = argument;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (unsigned n = 1; !self->stop; n++) {
        petal_batch_clear(batch);
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str("counter"), pt_slice(&n, sizeof n), &error));
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(store_key(n % RING).text),
                                  petal_str(store_value(n % RING, n).text), &error));
        EXPECT_OK(petal_write(self->db, PETAL_WRITE(.sync = n % 7 == 0), batch, &error));
        self->done = n;
    }
    petal_batch_free(batch);
    return NULL;
}

static void expect_prefix(const store *s, unsigned at_least)
{
    petal_db *copy = open_at(s, "copy");
    petal_buffer value = {0};
    unsigned last = 0;
    EXPECT_OK(petal_get(copy, NULL, petal_str("counter"), &value, &error));
    memcpy(&last, value.data, sizeof last);
    EXPECT(last >= at_least);
    for (unsigned n = last; n > last - RING; n--)
        store_expect_keys(copy, n % RING, n % RING + 1, 1, n);
    petal_buffer_free(&value);
    EXPECT_OK(petal_close(copy, &error));
}

START_TEST(beside_a_writer_a_backup_is_a_prefix_and_verify_finds_no_damage)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 4096, .block_size = 256));
    writer busy = {.db = s.db};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, keep_writing, &busy) == 0);
    for (uint64_t round = 0, seen = RING; round < test_rounds(100); round++) {
        while (busy.done <= seen)
            pt_thread_yield();
        seen = busy.done;
        EXPECT_OK(petal_backup(s.db, "copy", &error));
        EXPECT_OK(verify(&s, NULL, &error));
        EXPECT_OK(pt_verify(disk_vfs(s.disk), "copy", NULL, NULL, &error));
        expect_prefix(&s, (unsigned)seen);
        EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), "copy", &error));
    }
    busy.stop = true;
    pthread_join(thread, NULL);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_backup_is_a_cleanly_closed_store_with_a_life_of_its_own,
           both_memtables_and_their_range_deletes_are_in_the_backup,
           a_destination_in_use_is_refused_and_left_alone, a_copy_across_file_systems_refuses_damage,
           a_clone_shares_its_tables_and_a_backup_shares_nothing,
           beside_a_writer_a_backup_is_a_prefix_and_verify_finds_no_damage)
