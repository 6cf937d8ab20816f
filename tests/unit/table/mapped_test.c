/* The tables of a .mapped store: what is read, what is checked, and what happens where mapping fails. */
#include "base/slice.h"
#include "support/store.h"
#include "verify/verify.h"

#include <errno.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#define KEYS 5000
#define MAPPED(...) PETAL_OPTIONS(.no_threads = true, .mapped = true, .preload_filters = true, __VA_ARGS__)

/* One table, written without .mapped, and open with it. */
static store one_table(petal_compression compression, uint32_t block_size)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .compression = compression, .block_size = block_size));
    store_put_keys(s.db, 0, KEYS, 1, 1);
    store_close(&s);
    store_open(&s, MAPPED(.cache_size = compression == PETAL_COMPRESSION_NONE ? 0 : PETAL_NO_CACHE));
    return s;
}

static petal_status get(petal_db *db, size_t number, petal_error *error)
{
    return petal_get(db, NULL, petal_str(store_key(number).text), NULL, error);
}

/* Spoils the last byte of a key's value, in a table that is not compressed. */
static void spoil_value(const store *s, size_t number)
{
    const disk_path table = store_file(s, ".sst", 0);
    const petal_slice file = disk_get(s->disk, table.text);
    const store_text value = store_value(number, 1);
    const uint8_t *found = memmem(file.data, file.size, value.text, strlen(value.text));
    EXPECT(found);
    disk_flip(s->disk, table.text, (size_t)(found - (const uint8_t *)file.data) + strlen(value.text) - 1, 1);
}

START_TEST(gets_and_scans_read_only_the_top_index_and_are_still_counted)
{
    for (petal_compression kind = PETAL_COMPRESSION_LZ4; kind <= PETAL_COMPRESSION_NONE; kind++) {
        store s = one_table(kind, 0);
        store_expect_keys(s.db, 0, 1, 1, 1);
        const uint64_t reads = disk_count(s.disk).reads;
        store_expect_keys(s.db, 1, KEYS, 1, 1);
        EXPECT(store_stats(s.db).reads.block_reads == KEYS);
        EXPECT(store_count_keys(s.db) == KEYS);
        EXPECT(disk_count(s.disk).reads == reads && disk_count(s.disk).mappings == 1);
        EXPECT(store_stats(s.db).reads.cache_hits == 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_long_scan_asks_for_each_part_of_the_file_once_and_a_short_one_for_none)
{
    store s = store_new(MAPPED(.create = true, .compression = PETAL_COMPRESSION_NONE));
    store_put_keys(s.db, 0, 30000, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    const uint64_t parts = store_stats(s.db).table_bytes / (128 << 10);
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    for (size_t i = 0; i < 100; i++)
        EXPECT_OK(petal_iter_next(iter, &error));
    EXPECT(parts > 5 && disk_count(s.disk).prefetches == 0);

    while (petal_iter_next(iter, NULL) == PETAL_OK)
        continue;
    const uint64_t forwards = disk_count(s.disk).prefetches;
    EXPECT_OK(petal_iter_last(iter, &error));
    while (petal_iter_prev(iter, NULL) == PETAL_OK)
        continue;
    const uint64_t backwards = disk_count(s.disk).prefetches - forwards;
    EXPECT(forwards >= parts && forwards <= parts + 1 && backwards + 1 >= parts && backwards <= parts + 1);
    petal_iter_free(iter);
    store_free(&s);
}
END_TEST

START_TEST(tables_are_the_same_in_both_modes)
{
    uint64_t fingerprints[2];
    for (int mapped = 0; mapped <= 1; mapped++) {
        store s = store_new(TINY_OPTIONS(.mapped = mapped));
        store_put_keys(s.db, 0, 500, 1, 1);
        store_close(&s);
        disk_remove(s.disk, STORE_PATH "/MANIFEST"); /* It says whether logs may end in zeros. */
        fingerprints[mapped] = disk_fingerprint(s.disk);
        store_free(&s);
    }
    EXPECT(fingerprints[0] == fingerprints[1]);
}
END_TEST

START_TEST(damage_is_found_at_first_touch_whatever_its_neighbours_passed)
{
    static const uint32_t block_sizes[] = {64, 500, 900, 1000, 1100, 4096};
    for (size_t i = 0; i < sizeof block_sizes / sizeof *block_sizes; i++) {
        for (size_t key = 100; key < KEYS; key += 1111) {
            store s = one_table(PETAL_COMPRESSION_NONE, block_sizes[i]);
            spoil_value(&s, key);
            for (size_t other = key - 100; other < key + 100; other++)
                (void)get(s.db, other, NULL);
            petal_error failure;
            EXPECT(get(s.db, key, &failure) == PETAL_CORRUPT);
            EXPECT(strstr(failure.message, ".sst: data block at offset") &&
                   strstr(failure.message, "checksum"));
            store_free(&s);
        }
    }
}
END_TEST

START_TEST(a_block_is_checked_once_per_open_but_always_by_compaction_and_verify)
{
    store s = one_table(PETAL_COMPRESSION_NONE, 0);
    store_expect_keys(s.db, 0, KEYS, 1, 1);
    spoil_value(&s, 1234);
    EXPECT_OK(get(s.db, 1234, &error)); /* This is the cost that the header declares. */
    EXPECT_STATUS(PETAL_CORRUPT, pt_verify(disk_vfs(s.disk), STORE_PATH, MAPPED(), NULL, &error));
    store_put_keys(s.db, 0, KEYS, KEYS - 1, 2);
    EXPECT_STATUS(PETAL_CORRUPT, petal_compact(s.db, &error));
    store_kill(&s);
    store_open(&s, MAPPED());
    EXPECT_STATUS(PETAL_CORRUPT, get(s.db, 1234, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_compressed_block_is_checked_each_time_it_is_unpacked)
{
    store s = one_table(PETAL_COMPRESSION_LZ4, 0);
    store_expect_keys(s.db, 0, KEYS, 1, 1);
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, 500, 1);
    EXPECT_STATUS(PETAL_CORRUPT, get(s.db, 0, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_table_that_cannot_be_mapped_is_read)
{
    store s = one_table(PETAL_COMPRESSION_NONE, 0);
    disk_fail(s.disk, (disk_fault){.error = ENOMEM, .calls = DISK_MAP, .persist = true});
    store_expect_keys(s.db, 0, KEYS, 1, 1);
    EXPECT(store_count_keys(s.db) == KEYS);
    EXPECT(disk_failures(s.disk) == 1 && disk_count(s.disk).mappings == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_table_that_is_gone_is_unmapped)
{
    store s = one_table(PETAL_COMPRESSION_NONE, 0);
    store_expect_keys(s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_delete_from(s.db, NULL, petal_str(""), &error));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(disk_count(s.disk).mappings == 0 && store_stats(s.db).index_memory == 0);
    store_free(&s);
}
END_TEST

START_TEST(direct_reads_cannot_be_mapped)
{
    petal_db *db = NULL;
    EXPECT_STATUS(PETAL_INVALID,
                  petal_open(test_path("db"), MAPPED(.create = true, .direct_reads = true), &db, &error));
}
END_TEST

/* ---- On the real system ---- */

static petal_db *real_store(const char *path)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, MAPPED(.create = true, .compression = PETAL_COMPRESSION_NONE), &db, &error));
    store_put_keys(db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_flush(db, &error));
    return db;
}

START_TEST(a_table_that_was_cut_short_is_an_error_and_no_signal)
{
    const char *path = test_path("db");
    petal_db *db = real_store(path);
    EXPECT(truncate(test_path("db/000002.sst"), 5000) == 0); /* After the open, but before it is mapped. */
    EXPECT_STATUS(PETAL_CORRUPT, get(db, KEYS - 1, &error));
    EXPECT_OK(petal_close(db, &error));
    EXPECT_STATUS(PETAL_CORRUPT, petal_open(path, MAPPED(), &db, &error));
}
END_TEST

/* A sanitizer's own mappings would fail too. */
#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): clang's own name */
#endif
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !__has_feature(address_sanitizer) &&  \
    !__has_feature(thread_sanitizer)
#define CAN_LIMIT_ADDRESS_SPACE true
#else
#define CAN_LIMIT_ADDRESS_SPACE false
#endif

START_TEST(a_process_with_no_address_space_left_reads_and_writes_instead)
{
#ifdef _WIN32
    test_skip("Windows has no limit on address space");
#else
    SKIP_UNLESS(CAN_LIMIT_ADDRESS_SPACE, "a sanitizer needs address space of its own");
    petal_db *db = real_store(test_path("db"));
    store_put_keys(db, 0, 1, 1, 1);
    void *volatile heap = malloc(100 << 10); /* Leaves the heap some room to go on with. */
    free(heap);
    struct rlimit usual;
    EXPECT(getrlimit(RLIMIT_AS, &usual) == 0);
    const struct rlimit limit = {2 << 20, usual.rlim_max};
    EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
    store_put_keys(db, 0, 20, 1, 2);
    store_expect_keys(db, 20, 200, 1, 1);
    EXPECT(setrlimit(RLIMIT_AS, &usual) == 0);
    store_expect_keys(db, 0, 20, 1, 2);
    EXPECT_OK(petal_close(db, &error));
#endif
}
END_TEST

TEST_SUITE(a_long_scan_asks_for_each_part_of_the_file_once_and_a_short_one_for_none,
           gets_and_scans_read_only_the_top_index_and_are_still_counted, tables_are_the_same_in_both_modes,
           damage_is_found_at_first_touch_whatever_its_neighbours_passed,
           a_block_is_checked_once_per_open_but_always_by_compaction_and_verify,
           a_compressed_block_is_checked_each_time_it_is_unpacked, a_table_that_cannot_be_mapped_is_read,
           a_table_that_is_gone_is_unmapped, direct_reads_cannot_be_mapped,
           a_table_that_was_cut_short_is_an_error_and_no_signal,
           a_process_with_no_address_space_left_reads_and_writes_instead)
