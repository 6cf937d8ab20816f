/* Large values are read only when they are wanted, and damage to one loses only its key. */
#include "base/hash.h"
#include "inspect/layout.h"
#include "unit/repair/sample.h"

#include <errno.h>

#define OPTIONS(...)                                                                                         \
    PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true,                             \
                  .cache_size = PETAL_NO_CACHE, __VA_ARGS__)
#define SIZE ((size_t)64 << 10)
#define FAR_FUTURE (2 * DISK_FIRST_TIME)

/* Noise, which does not compress. Good until the next call. */
static petal_slice value_of(size_t number, size_t size)
{
    static uint64_t words[SIZE / 8];
    uint64_t random = number;
    for (size_t i = 0; i < (size + 7) / 8; i++)
        words[i] = pt_random(&random);
    return pt_slice(words, size);
}

#define KEY(number) petal_str(store_key(number).text)

static void put(petal_db *db, size_t number, size_t size)
{
    EXPECT_OK(petal_put(db, PETAL_WRITE(.expires_at = number % 2 * FAR_FUTURE), KEY(number),
                        value_of(number, size), &error));
}

static store filled(size_t count)
{
    store s = store_new(OPTIONS(.block_size = 4096));
    for (size_t i = 0; i < count; i++)
        put(s.db, i, SIZE);
    EXPECT_OK(petal_flush(s.db, &error));
    return s;
}

static void expect_value(petal_db *db, size_t number, size_t size)
{
    petal_buffer value = {0};
    EXPECT_OK(petal_get(db, NULL, KEY(number), &value, &error));
    EXPECT(pt_slice_equal(pt_slice(value.data, value.size), value_of(number, size)));
    petal_buffer_free(&value);
}

/* Lists the keys forwards and then backwards, and returns the bytes that it read. */
static uint64_t list_keys(const store *s, size_t count)
{
    const uint64_t before = disk_count(s->disk).read_bytes;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s->db, PETAL_READ(.keys_only = true), &iter, &error));
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t number = i < count ? i : 2 * count - 1 - i;
        EXPECT_OK(i == 0       ? petal_iter_first(iter, &error)
                  : i < count  ? petal_iter_next(iter, &error)
                  : i == count ? petal_iter_last(iter, &error)
                               : petal_iter_prev(iter, &error));
        EXPECT(pt_slice_equal(petal_iter_key(iter), KEY(number)) && petal_iter_value(iter).size == 0);
        EXPECT(petal_iter_expiry(iter) == number % 2 * FAR_FUTURE);
    }
    petal_iter_free(iter);
    return disk_count(s->disk).read_bytes - before;
}

START_TEST(listing_keys_reads_a_thousandth_of_the_store)
{
    store s = filled(400);
    ck_assert_uint_lt(list_keys(&s, 400) / 2, store_stats(s.db).table_bytes / 1000);
    store_free(&s);
}
END_TEST

START_TEST(reading_ahead_stops_at_a_large_value)
{
    const size_t count = 6000;
    store s = store_new(OPTIONS(.compression = PETAL_COMPRESSION_NONE));
    for (size_t i = 0; i < count; i++)
        put(s.db, i, i % 500 == 250 ? SIZE : 100);
    EXPECT_OK(petal_flush(s.db, &error));
    const petal_store_stats before = store_stats(s.db);
    const uint64_t other_bytes = before.table_bytes - count / 500 * SIZE;
    ck_assert_uint_lt(list_keys(&s, count) / 2, other_bytes + other_bytes / 20);
    ck_assert_uint_lt(store_stats(s.db).reads.block_reads / 2,
                      other_bytes / 4096 / 2); /* It did read ahead. */
    store_free(&s);
}
END_TEST

START_TEST(only_the_value_that_is_shown_is_read)
{
    store s = filled(8);
    for (size_t i = 0; i < 8; i++)
        put(s.db, i, SIZE - 1);
    EXPECT_OK(petal_flush(s.db, &error));

    petal_buffer value = {0};
    petal_status result = PETAL_IO;
    const store_text text = store_key(3);
    const petal_slice key = petal_str(text.text);
    EXPECT_OK(petal_get(s.db, NULL, key, NULL, &error));
    EXPECT_OK(petal_get_many(s.db, NULL, 1, &key, NULL, &result, &error));
    EXPECT_OK(petal_get(s.db, PETAL_READ(.keys_only = true), key, &value, &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_put(s.db, PETAL_WRITE(.if_absent = true), key, key, &error));
    EXPECT(result == PETAL_OK && value.size == 0 && store_stats(s.db).reads.block_bytes < SIZE / 10);
    petal_buffer_free(&value);

    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    EXPECT_OK(petal_iter_seek(iter, key, &error));
    EXPECT(pt_slice_equal(petal_iter_value(iter), value_of(3, SIZE - 1)));
    EXPECT_OK(petal_iter_prev(iter, &error));
    EXPECT(pt_slice_equal(petal_iter_value(iter), value_of(2, SIZE - 1)));
    petal_iter_free(iter);
    const petal_read_counts reads = store_stats(s.db).reads;
    EXPECT(reads.value_reads == 2 && reads.value_bytes < reads.block_bytes && reads.block_bytes < 3 * SIZE);

    /* Nor does a compaction read the values that it drops. */
    EXPECT_OK(petal_compact(s.db, &error));
    ck_assert_uint_lt(store_stats(s.db).reads.merge_bytes, 9 * SIZE);
    expect_value(s.db, 7, SIZE - 1);
    store_free(&s);
}
END_TEST

START_TEST(the_threshold_decides_whether_a_table_needs_the_feature)
{
    for (size_t is_large = 0; is_large < 2; is_large++) {
        store s = store_new(OPTIONS(.block_size = 64));
        put(s.db, 1, PETAL_LARGE_VALUE_SIZE - 1 + is_large);
        EXPECT_OK(petal_flush(s.db, &error));
        const pt_properties *properties = &s.db->state.readers.current->version->tables[0]->properties;
        EXPECT(properties->features == is_large * PT_FEATURE_LARGE_VALUES &&
               properties->large_values == is_large);
        EXPECT(properties->raw_bytes > PETAL_LARGE_VALUE_SIZE);
        expect_value(s.db, 1, PETAL_LARGE_VALUE_SIZE - 1 + is_large);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_size_estimate_is_good_to_one_value)
{
    store s = filled(100);
    for (size_t first = 0; first < 90; first += 7) {
        uint64_t bytes = 0;
        EXPECT_OK(petal_estimate_size(s.db, PETAL_READ(.lower = KEY(first), .upper = KEY(first + 10)), &bytes,
                                      &error));
        EXPECT(bytes > 9 * SIZE && bytes < 11 * SIZE);
    }
    EXPECT(store_stats(s.db).reads.value_reads == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_failure_to_read_a_value_comes_from_the_move)
{
    store s = filled(3);
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_READ});
    EXPECT_STATUS(PETAL_IO, petal_iter_next(iter, &error));
    EXPECT(petal_iter_key(iter).size == 0 && petal_iter_value(iter).size == 0);
    EXPECT_STATUS(PETAL_IO, petal_iter_next(iter, &error));
    EXPECT_OK(petal_iter_last(iter, &error));
    EXPECT(pt_slice_equal(petal_iter_value(iter), value_of(2, SIZE)));
    petal_iter_free(iter);
    store_free(&s);
}
END_TEST

/* ---- Damage ---- */

#define KEYS 12

/* Closed. An older table has a small value for every key, and for one more between each two. */
static store layered(disk_path *newer)
{
    store s = store_new(OPTIONS(.block_size = 64));
    store_put_keys(s.db, 0, 2 * KEYS, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    for (size_t i = 0; i < KEYS; i++)
        put(s.db, 2 * i, SIZE);
    store_close(&s);
    *newer = store_file(&s, ".sst", 1);
    return s;
}

/* Checks the layout of that table, and finds the frame of each value. */
static void find_values(const store *s, const disk_path *table, pt_handle *places)
{
    petal_layout *layout = NULL;
    const petal_part *part = NULL;
    const petal_entry *entry = NULL;
    size_t frames = 0;
    size_t entries = 0;
    EXPECT_OK(pt_layout_open(disk_vfs(s->disk), table->text, &layout, &error));
    while (petal_layout_next_part(layout, &part, NULL) == PETAL_OK) {
        if (part->kind == PETAL_PART_LARGE_VALUE) {
            EXPECT(frames < KEYS && part->raw_size == SIZE);
            places[frames++] = (pt_handle){part->offset, part->size};
        }
        for (; part->kind == PETAL_PART_DATA && petal_layout_next_entry(layout, &entry, NULL) == PETAL_OK;
             entries++)
            EXPECT(entries < frames && entry->block_offset == places[entries].offset &&
                   pt_slice_equal(entry->value, value_of(2 * entries, SIZE)));
        if (part->kind == PETAL_PART_PROPERTIES)
            EXPECT(petal_layout_table(layout, 0)->large_values == KEYS);
    }
    petal_layout_close(layout);
    EXPECT(frames == KEYS && entries == KEYS);
}

static void expect_only_one_key_lost(store *s, size_t lost)
{
    EXPECT_OK(verify(s, NULL, &error));
    store_open(s, READ_ONLY);
    store_expect_keys(s->db, 1, 2 * KEYS, 2, 1);
    for (size_t i = 0; i < 2 * KEYS; i += 2) {
        if (i == lost)
            store_expect_keys(s->db, i, i + 1, 1, 0);
        else
            expect_value(s->db, i, SIZE);
    }
}

/* How many findings name keys at risk. Each must name this key alone. */
static size_t findings_that_name(const petal_findings *findings, petal_slice key)
{
    size_t count = 0;
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *finding = petal_findings_get(findings, i);
        if (finding->kind == PETAL_FINDING_AT_RISK && finding->smallest.data) {
            EXPECT(pt_slice_equal(finding->smallest, key) && pt_slice_equal(finding->largest, key));
            count++;
        }
    }
    return count;
}

START_TEST(a_damaged_value_loses_only_its_key_and_uncovers_nothing)
{
    disk_path table;
    pt_handle places[KEYS];
    store whole = layered(&table);
    find_values(&whole, &table, places);
    for (size_t i = 0; i < 2 * KEYS; i += test_stride()) {
        const size_t lost = i / 2 * 2;
        const bool keeps_manifest = i % 2;
        const pt_handle place = places[i / 2];
        const uint64_t spots[] = {0, 1, 3, 7, place.size / 2, place.size - 1};
        store s = copy_of(&whole);
        disk_flip(s.disk, table.text, (size_t)(place.offset + spots[i / 2 % 6]), 0x10);

        petal_buffer value = {0};
        petal_error why;
        store_open(&s, READ_ONLY);
        EXPECT(petal_get(s.db, NULL, KEY(lost), &value, &why) == PETAL_CORRUPT);
        EXPECT(strstr(why.message, name_of(&table)) && strstr(why.message, "large value at offset"));
        EXPECT(petal_get(s.db, NULL, KEY(lost), NULL, NULL) == PETAL_OK);
        petal_buffer_free(&value);
        store_close(&s);
        EXPECT_STATUS(PETAL_CORRUPT, verify(&s, NULL, &error));

        petal_findings *findings = NULL;
        if (!keeps_manifest)
            disk_remove(s.disk, STORE_PATH "/MANIFEST");
        EXPECT_OK(repair(&s, &findings, &error));
        EXPECT(findings_that_name(findings, KEY(lost)) == 1);
        for (size_t key = 0; keeps_manifest && key < 2 * KEYS; key++)
            EXPECT(is_at_risk(findings, store_key(key).text) == (key == lost));
        petal_findings_free(findings);
        expect_only_one_key_lost(&s, lost);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

START_TEST(damage_anywhere_else_is_found_and_its_keys_are_reported)
{
    disk_path table;
    pt_handle places[KEYS];
    store whole = layered(&table);
    find_values(&whole, &table, places);
    const size_t size = disk_get(whole.disk, table.text).size;
    for (size_t offset = 0, next = 0; offset < size; offset += 23 * test_stride()) {
        for (; next < KEYS && offset >= places[next].offset; next++)
            offset += (size_t)places[next].size;
        store s = copy_of(&whole);
        disk_flip(s.disk, table.text, PT_MIN(offset, size - 1), 4);
        petal_findings *findings = NULL;
        EXPECT_STATUS(PETAL_CORRUPT, verify(&s, NULL, &error));
        EXPECT_OK(repair(&s, &findings, &error));
        store_open(&s, READ_ONLY);
        for (size_t key = 0; key < 2 * KEYS; key += 2)
            if (!is_at_risk(findings, store_key(key).text))
                expect_value(s.db, key, SIZE);
        petal_findings_free(findings);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

TEST_SUITE(listing_keys_reads_a_thousandth_of_the_store, reading_ahead_stops_at_a_large_value,
           only_the_value_that_is_shown_is_read, the_threshold_decides_whether_a_table_needs_the_feature,
           a_size_estimate_is_good_to_one_value, a_failure_to_read_a_value_comes_from_the_move,
           a_damaged_value_loses_only_its_key_and_uncovers_nothing,
           damage_anywhere_else_is_found_and_its_keys_are_reported)
