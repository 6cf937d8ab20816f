/* The log of a .mapped store: its tail of zeros, a full disk, and readers beside its writer. The model, crash
 * and kill tests run in this mode too. */
#include "repair/repair.h"
#include "support/store.h"
#include "tree/manifest.h"
#include "unit/inspect/layout_walk.h"
#include "verify/verify.h"
#include "wal/wal.h"

#include <errno.h>

#define MAPPED(...) PETAL_OPTIONS(.create = true, .no_threads = true, .mapped = true, __VA_ARGS__)

static store store_with_keys(size_t count)
{
    store s = store_new(MAPPED());
    store_put_keys(s.db, 0, count, 1, 1);
    return s;
}

static bool manifest_says_mapped(const store *s)
{
    pt_folder folder;
    pt_manifest manifest;
    EXPECT_OK(pt_folder_open(&folder, disk_vfs(s->disk), STORE_PATH, false, &error));
    EXPECT_OK(pt_manifest_read(&folder, PT_MANIFEST_NAME, &manifest, &error));
    const bool mapped = manifest.state.features & PT_FEATURE_ZERO_TAILS;
    pt_manifest_deinit(&manifest);
    pt_folder_close(&folder);
    return mapped;
}

static size_t count_findings(const store *s, petal_status expected)
{
    petal_findings *findings = NULL;
    EXPECT_STATUS(expected, pt_verify(disk_vfs(s->disk), STORE_PATH, NULL, &findings, &error));
    const size_t count = petal_findings_count(findings);
    petal_findings_free(findings);
    return count;
}

static walked walk_log(const store *s)
{
    walked seen;
    EXPECT_OK(walk_file(s->disk, store_file(s, ".wal", 0).text, &seen, &error));
    return seen;
}

START_TEST(puts_make_almost_no_system_calls)
{
    store s = store_with_keys(0);
    const uint64_t to_open = disk_count(s.disk).calls;
    store_put_keys(s.db, 0, 10000, 1, 1);
    const disk_counts counts = disk_count(s.disk);
    EXPECT(counts.stores == 9999 && counts.calls - counts.stores - to_open < 100);
    EXPECT(counts.mappings == 1);
    store_free(&s);
}
END_TEST

START_TEST(a_tail_of_zeros_is_no_torn_write)
{
    store s = store_with_keys(1000);
    const uint64_t log_bytes = store_stats(s.db).log_bytes;
    store_kill(&s);
    EXPECT(disk_get(s.disk, store_file(&s, ".wal", 0).text).size > log_bytes + 1000);

    const walked seen = walk_log(&s);
    EXPECT(seen.parts[PETAL_PART_RECORD] == 1000 && seen.parts[PETAL_PART_UNUSED] == 1);
    EXPECT(seen.unreadable_parts == 0 && count_findings(&s, PETAL_OK) == 0);
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
    EXPECT(disk_fingerprint(s.disk) == before);

    for (int writing = 0; writing <= 1; writing++) {
        store_open(&s, PETAL_OPTIONS(.read_only = !writing));
        EXPECT(store_stats(s.db).recovered_writes == 1000 && store_stats(s.db).dropped_log_bytes == 0);
        store_expect_keys(s.db, 0, 1000, 1, 1);
        store_close(&s);
    }
    store_free(&s);
}
END_TEST

START_TEST(a_torn_record_before_the_zeros_is_reported_without_them)
{
    store s = store_with_keys(999);
    const uint64_t start = store_stats(s.db).log_bytes;
    store_put_keys(s.db, 999, 1000, 1, 1);
    const uint64_t size = store_stats(s.db).log_bytes - start;
    store_kill(&s);
    disk_flip(s.disk, store_file(&s, ".wal", 0).text, (size_t)start + PT_WAL_HEADER_SIZE, 0x40);

    const walked seen = walk_log(&s);
    EXPECT(seen.parts[PETAL_PART_TORN_TAIL] == 1 && seen.parts[PETAL_PART_UNUSED] == 1);
    EXPECT(seen.unreadable_offset == start && seen.unreadable_size == size);
    EXPECT(count_findings(&s, PETAL_OK) == 1);
    store_open(&s, NULL);
    EXPECT(store_stats(s.db).dropped_log_bytes == size && store_count_keys(s.db) == 999);
    store_free(&s);
}
END_TEST

START_TEST(zeros_in_place_of_synced_records_are_damage_however_many)
{
    for (size_t zeros = 1; zeros < 2000; zeros += 1 + zeros / 16) {
        store s = store_with_keys(100);
        EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
        const size_t synced = (size_t)store_stats(s.db).log_bytes;
        store_put_keys(s.db, 100, 101, 1, 1); /* Only this record's mark tells of the sync. */
        store_kill(&s);
        const disk_path log = store_file(&s, ".wal", 0);
        for (size_t i = synced - zeros; i < synced; i++)
            disk_flip(s.disk, log.text, i, ((const uint8_t *)disk_get(s.disk, log.text).data)[i]);
        EXPECT_STATUS(PETAL_CORRUPT, store_try_open(&s, MAPPED(), &error));
        EXPECT(count_findings(&s, PETAL_CORRUPT) == 1);
        store_free(&s);
    }
}
END_TEST

typedef struct racer {
    petal_db *writer;
    size_t keys;
    bool busy;
} racer;

/* Each read of the log gets half of what it asks for, and first the writer adds more synced records. */
static int write_meanwhile(void *context, disk_call call, const char *name)
{
    racer *self = context;
    if (call != DISK_READ || !disk_name_ends_in(name, ".wal") || self->busy)
        return 0;
    self->busy = true;
    for (size_t end = self->keys + 40; self->keys < end; self->keys++)
        EXPECT_OK(petal_put(self->writer, PETAL_WRITE(.sync = true), petal_str(store_key(self->keys).text),
                            petal_str(store_value(self->keys, 1).text), &error));
    self->busy = false;
    return DISK_SHORT;
}

START_TEST(a_tail_that_fills_while_it_is_read_is_no_damage)
{
    /* With some of these, one read ends in zeros, and the writer has passed that place before the next. */
    for (size_t keys = 100; keys < 1100; keys += 40) {
        store s = store_with_keys(keys);
        racer writer = {.writer = s.db, .keys = keys};
        disk_watch(s.disk, write_meanwhile, &writer);
        petal_db *reader = store_open_at(&s, STORE_PATH, PETAL_OPTIONS(.read_only = true));
        const size_t seen = store_count_keys(reader);
        EXPECT(seen >= keys);
        store_expect_keys(reader, 0, seen, 1, 1);
        EXPECT_OK(petal_close(reader, &error));
        (void)count_findings(&s, PETAL_OK);
        disk_watch(s.disk, NULL, NULL);
        store_free(&s);
    }
}
END_TEST

START_TEST(the_manifest_is_marked_for_good_before_a_log_is_mapped)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    EXPECT(!manifest_says_mapped(&s));
    store_close(&s);
    store_open(&s, MAPPED());
    EXPECT(manifest_says_mapped(&s));
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.no_threads = true));
    EXPECT(manifest_says_mapped(&s));
    store_free(&s);
}
END_TEST

/* Values end in zeros, so a record whose end was never written would pass for a whole one. */
static petal_status put_padded(petal_db *db, size_t number, size_t size)
{
    static const uint8_t value[3 << 20] = {1};
    return petal_put(db, NULL, petal_str(store_key(number).text), pt_slice(value, size), NULL);
}

START_TEST(a_full_disk_is_an_error_and_recovery_agrees_with_it)
{
    static const size_t sizes[] = {300, 300, 20000, 300};
    for (uint64_t room = 1; room < 100000; room += 1 + room / 8) {
        store s = store_with_keys(1);
        disk_set_capacity(s.disk, disk_count(s.disk).used_bytes + room);
        size_t keys = 1;
        petal_status status = PETAL_OK;
        while ((status = put_padded(s.db, keys, sizes[keys % 4])) == PETAL_OK)
            keys++;
        EXPECT(status == PETAL_NO_SPACE && store_count_keys(s.db) == keys);

        store crashed = {disk_after_kill(s.disk), NULL};
        store_open(&crashed, NULL);
        EXPECT(store_count_keys(crashed.db) == keys);
        store_free(&crashed);
        disk_set_capacity(s.disk, DISK_UNLIMITED);
        EXPECT_OK(put_padded(s.db, keys, 300));
        store_free(&s);
    }
}
END_TEST

START_TEST(a_page_that_cannot_be_made_ready_is_an_error)
{
    store s = store_with_keys(1);
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_POPULATE});
    EXPECT_STATUS(PETAL_IO, put_padded(s.db, 1, 10));
    EXPECT(disk_count(s.disk).stores == 0);
    EXPECT_OK(put_padded(s.db, 1, 10));
    store_free(&s);
}
END_TEST

START_TEST(records_of_every_size_survive_whenever_mapping_starts_to_fail)
{
    static const size_t sizes[] = {0, 500, 8100, 8200, 10, 70000, 40, 3 << 20, 7000, 7000};
    for (uint64_t mappings = 0; mappings < 8; mappings++) {
        store s = store_new(MAPPED());
        disk_fail(s.disk,
                  (disk_fault){.error = ENOMEM, .calls = DISK_MAP, .skip = mappings, .persist = true});
        for (size_t i = 0; i < 40; i++)
            EXPECT_OK(put_padded(s.db, i, sizes[i % 10]));
        EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
        EXPECT(disk_failures(s.disk) <= 1 && (mappings > 2 || disk_failures(s.disk) == 1));
        store_cut_power(&s, DISK_LOSE_ALL);
        store_open(&s, PETAL_OPTIONS(.read_only = true));
        EXPECT(store_count_keys(s.db) == 40 && store_stats(s.db).dropped_log_bytes == 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_power_cut_can_lose_stores_into_zeros_that_had_been_synced)
{
    store s = store_with_keys(1000);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    const size_t size = disk_get(s.disk, store_file(&s, ".wal", 0).text).size;
    store_put_keys(s.db, 1000, 1010, 1, 1);
    store_cut_power(&s, DISK_LOSE_ALL);
    EXPECT(disk_get(s.disk, store_file(&s, ".wal", 0).text).size == size);
    store_open(&s, NULL);
    EXPECT(store_count_keys(s.db) == 1000);
    store_free(&s);
}
END_TEST

TEST_SUITE(puts_make_almost_no_system_calls, a_tail_of_zeros_is_no_torn_write,
           a_torn_record_before_the_zeros_is_reported_without_them,
           zeros_in_place_of_synced_records_are_damage_however_many,
           a_tail_that_fills_while_it_is_read_is_no_damage,
           the_manifest_is_marked_for_good_before_a_log_is_mapped,
           a_full_disk_is_an_error_and_recovery_agrees_with_it, a_page_that_cannot_be_made_ready_is_an_error,
           records_of_every_size_survive_whenever_mapping_starts_to_fail,
           a_power_cut_can_lose_stores_into_zeros_that_had_been_synced)
