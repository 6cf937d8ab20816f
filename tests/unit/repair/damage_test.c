/* Every way of damaging the sample in one place: verify must find it, and repair must rewrite it. */
#include "sample.h"

#include "table/frame_scanner.h"
#include "wal/wal.h"

#define SAMPLE_FILES (SAMPLE_TABLES + 2)

static disk_path sample_file(const store *s, size_t index)
{
    return index < SAMPLE_TABLES ? store_file(s, ".sst", index)
                                 : store_file(s, index == SAMPLE_TABLES ? "MANIFEST" : ".wal", 0);
}

static void expect_found_and_repaired(store *s, const disk_path *path, size_t offset)
{
    petal_findings *findings = NULL;
    const uint64_t before = disk_fingerprint(s->disk);
    EXPECT_STATUS(PETAL_CORRUPT, verify(s, &findings, &error));
    EXPECT(disk_fingerprint(s->disk) == before);
    const size_t count = count_findings(findings, PETAL_FINDING_DAMAGE, name_of(path));
    EXPECT(count > 0 && count == count_findings(findings, PETAL_FINDING_DAMAGE, NULL));
    const uint64_t named = petal_findings_get(findings, 0)->offset;
    EXPECT(named <= offset && (offset - named < 256 || strstr(path->text, "MANIFEST")));
    petal_findings_free(findings);

    const uint64_t damaged = pt_hash(disk_get(s->disk, path->text));
    EXPECT_OK(repair(s, &findings, &error));
    char aside[sizeof path->text + 16];
    (void)snprintf(aside, sizeof aside, STORE_PATH "/damaged/%s", name_of(path));
    EXPECT(pt_hash(disk_get(s->disk, aside)) == damaged);
    /* The sample has no leftovers, so a lost manifest must lose nothing. */
    expect_sample(s, STORE_PATH, strstr(path->text, "MANIFEST") ? NULL : findings);
    petal_findings_free(findings);
    store_free(s);
}

START_TEST(every_changed_byte_is_found_and_repaired)
{
    store whole = sample_killed();
    for (size_t file = 0; file < SAMPLE_FILES; file++) {
        const disk_path path = sample_file(&whole, file);
        for (size_t offset = 0; offset < disk_get(whole.disk, path.text).size; offset += test_stride()) {
            test_context("%s, byte %zu", path.text, offset);
            store s = copy_of(&whole);
            disk_flip(s.disk, path.text, offset, (uint8_t)(1U << offset % 8));
            expect_found_and_repaired(&s, &path, offset);
        }
    }
    store_free(&whole);
}
END_TEST

START_TEST(every_truncation_is_found_and_repaired)
{
    store whole = sample_killed();
    for (size_t file = 0; file <= SAMPLE_TABLES; file++) {
        const disk_path path = sample_file(&whole, file);
        for (size_t size = 0; size < disk_get(whole.disk, path.text).size; size += test_stride()) {
            test_context("%s, cut to %zu", path.text, size);
            store s = copy_of(&whole);
            disk_truncate(s.disk, path.text, size);
            expect_found_and_repaired(&s, &path, size);
        }
    }
    store_free(&whole);
}
END_TEST

START_TEST(a_torn_log_is_a_note_and_repair_leaves_it)
{
    store whole = sample_killed();
    const disk_path path = store_file(&whole, ".wal", 0);
    const size_t size = disk_get(whole.disk, path.text).size;
    /* The sample's three records have one size. Now nothing says that the last was synced. */
    disk_remove(whole.disk, STORE_PATH "/SYNCED");
    for (size_t offset = size - (size - PT_FILE_HEADER_SIZE) / 3 + 1; offset < size; offset++) {
        store s = copy_of(&whole);
        if (offset % 2)
            disk_truncate(s.disk, path.text, offset);
        else
            disk_flip(s.disk, path.text, offset, 1);
        const uint64_t before = disk_fingerprint(s.disk);
        petal_findings *findings = NULL;
        EXPECT_OK(verify(&s, &findings, &error));
        EXPECT(petal_findings_count(findings) == 1 &&
               count_findings(findings, PETAL_FINDING_NOTE, name_of(&path)));
        petal_findings_free(findings);
        EXPECT_OK(repair(&s, NULL, &error));
        EXPECT(disk_fingerprint(s.disk) == before);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

/* ---- Frame by frame ---- */

typedef struct frame_list {
    pt_file_id id;
    pt_extent pieces[64];
    size_t count;
} frame_list;

static frame_list frames_of(const store *s, const disk_path *path)
{
    frame_list list = {0};
    pt_folder folder;
    pt_frame_scanner walk;
    EXPECT_OK(pt_folder_open(&folder, disk_vfs(s->disk), STORE_PATH, false, &error));
    EXPECT_OK(pt_file_header_read(&folder, name_of(path), &list.id, &error));
    EXPECT_OK(pt_frame_scanner_open(&walk, &folder, list.id, &error));
    while (pt_frame_scanner_next(&walk, &list.pieces[list.count], NULL) == PETAL_OK) {
        list.count += list.pieces[list.count].kind == PT_EXTENT_FRAME;
        EXPECT(list.count < 64);
    }
    pt_frame_scanner_close(&walk);
    pt_folder_close(&folder);
    return list;
}

START_TEST(only_a_lost_data_block_puts_keys_at_risk_and_only_its_own)
{
    store whole = sample_killed();
    const disk_path path = store_file(&whole, ".sst", BOTTOM_TABLE);
    const frame_list list = frames_of(&whole, &path);
    EXPECT(list.count > 8);
    for (size_t i = 0; i < list.count; i++) {
        store s = copy_of(&whole);
        disk_flip(s.disk, path.text, (size_t)list.pieces[i].place.offset + 2, 0x10);
        petal_findings *findings = NULL;
        EXPECT_OK(repair(&s, &findings, &error));
        size_t at_risk = 0;
        for (size_t key = 0; key < SAMPLE_KEYS; key++)
            at_risk += is_at_risk(findings, store_key(key).text);
        EXPECT(list.pieces[i].frame.kind == PT_FRAME_DATA ? at_risk > 0 && at_risk <= 8 : at_risk == 0);
        petal_findings_free(findings);
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

START_TEST(verify_goes_on_past_damage_and_names_all_of_it)
{
    store s = sample_killed();
    uint64_t expected[64];
    size_t count = 0;
    for (size_t table = BOTTOM_TABLE; table <= UPPER_TABLE; table++) {
        const disk_path path = store_file(&s, ".sst", table);
        const frame_list list = frames_of(&s, &path);
        for (size_t i = 0; i < list.count; i += 2) {
            expected[count] = list.pieces[i].place.offset;
            disk_flip(s.disk, path.text, (size_t)expected[count++] + i, 0x40);
        }
    }
    petal_findings *findings = NULL;
    EXPECT_STATUS(PETAL_CORRUPT, verify(&s, &findings, &error));
    ck_assert_uint_eq(petal_findings_count(findings), count);
    for (size_t i = 0; i < count; i++) {
        bool named = false;
        for (size_t j = 0; j < count; j++)
            named = named || petal_findings_get(findings, j)->offset == expected[i];
        EXPECT(named);
    }
    petal_findings_free(findings);
    EXPECT_OK(repair(&s, &findings, &error));
    expect_sample(&s, STORE_PATH, findings);
    petal_findings_free(findings);
    store_free(&s);
}
END_TEST

/* Changes a byte and makes the checksum fit, as a bug or bad memory would have before the write. */
static void forge(const store *s, const disk_path *path, pt_file_id id, pt_handle frame, size_t at,
                  uint8_t bits)
{
    uint8_t bytes[4096];
    const petal_slice file = disk_get(s->disk, path->text);
    EXPECT(file.size <= sizeof bytes);
    memcpy(bytes, file.data, file.size);
    bytes[frame.offset + at] ^= bits;
    const petal_slice covered = pt_slice(bytes + frame.offset, (size_t)frame.size - 8);
    pt_store_u64(bytes + frame.offset + covered.size,
                 pt_hash_seeded(covered, pt_checksum_seed(id, frame.offset)));
    disk_put(s->disk, path->text, pt_slice(bytes, file.size));
}

/* Whatever a scan finds, a lookup finds too, and so does a scan by its prefix. */
static void expect_consistent(const store *s)
{
    petal_db *db = open_at(s, STORE_PATH);
    petal_iter *iter = NULL;
    petal_buffer value = {0};
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    petal_status status = petal_iter_first(iter, NULL);
    for (; status == PETAL_OK; status = petal_iter_next(iter, NULL)) {
        petal_iter *narrow = NULL;
        EXPECT_OK(petal_preload_key(db, petal_iter_key(iter), &error));
        EXPECT_OK(petal_get(db, NULL, petal_iter_key(iter), &value, &error));
        EXPECT(pt_slice_equal(pt_slice(value.data, value.size), petal_iter_value(iter)));
        EXPECT_OK(petal_iter_new(db, PETAL_READ(.prefix = petal_iter_key(iter)), &narrow, &error));
        EXPECT_OK(petal_iter_first(narrow, &error));
        petal_iter_free(narrow);
    }
    EXPECT(status == PETAL_NOT_FOUND);
    petal_buffer_free(&value);
    petal_iter_free(iter);
    EXPECT_OK(petal_close(db, &error));
}

START_TEST(wrong_bytes_under_a_right_checksum_are_found_or_harmless)
{
    store whole = store_new(TINY_OPTIONS(.compression = PETAL_COMPRESSION_NONE, .prefix_length = 10));
    store_put_keys(whole.db, 0, 40, 3, 1);
    EXPECT_OK(petal_compact(whole.db, &error));
    store_close(&whole);
    const disk_path path = store_file(&whole, ".sst", 0);
    const frame_list list = frames_of(&whole, &path);
    size_t found[PT_FRAME_KINDS] = {0};
    for (size_t i = 0; i < list.count; i++) {
        for (size_t at = 0; at < list.pieces[i].place.size - 8; at += test_stride()) {
            test_context("frame %zu, byte %zu", i, at);
            store s = copy_of(&whole);
            forge(&s, &path, list.id, list.pieces[i].place, at, at % 3 ? (uint8_t)(1U << at % 8) : 0xff);
            const petal_status status = verify(&s, NULL, NULL);
            found[list.pieces[i].frame.kind] += status == PETAL_CORRUPT;
            if (status != PETAL_UNSUPPORTED) {
                EXPECT_OK(repair(&s, NULL, &error));
                EXPECT_OK(verify(&s, NULL, &error));
                expect_consistent(&s);
            }
            store_free(&s);
        }
    }
    for (size_t kind = PT_FRAME_DATA; test_stride() == 1 && kind <= PT_FRAME_PROPERTIES; kind++)
        EXPECT(found[kind] > 0 || kind == PT_FRAME_RANGES);
    store_free(&whole);
}
END_TEST

/* Three runs of 40 keys. The middle one, like the newest, has a second filter and key hashes. */
static store store_with_summary(void)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .filter_bits_per_key = 2));
    for (size_t run = 0; run < 3; run++) {
        store_put_keys(s.db, run, 120, 3, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    store_close(&s);
    return s;
}

static void expect_damage(const store *s, const char *words)
{
    petal_findings *findings = NULL;
    EXPECT_STATUS(PETAL_CORRUPT, verify(s, &findings, &error));
    EXPECT(strstr(petal_findings_get(findings, 0)->message, words));
    petal_findings_free(findings);
}

static void expect_no_key_hidden(const store *s)
{
    petal_db *db = open_at(s, STORE_PATH);
    const petal_status status = petal_preload_key(db, petal_str(store_key(60).text), NULL);
    EXPECT(status == PETAL_OK || status == PETAL_CORRUPT);
    store_expect_keys(db, 0, 120, 1, 1);
    EXPECT_OK(petal_close(db, &error));
}

START_TEST(damage_to_a_second_filter_or_to_key_hashes_hides_no_key_and_is_found_and_mended)
{
    store whole = store_with_summary();
    const disk_path path = store_file(&whole, ".sst", 1);
    const frame_list list = frames_of(&whole, &path);
    size_t frames = 0;
    for (size_t i = 0; i < list.count; i++) {
        const pt_frame_kind kind = list.pieces[i].frame.kind;
        const pt_handle place = list.pieces[i].place;
        frames += kind >= PT_FRAME_SECOND_FILTER;
        for (size_t at = 0; kind >= PT_FRAME_SECOND_FILTER && at < place.size; at += test_stride()) {
            test_context("%s, byte %zu", pt_frame_kind_name(kind), at);
            store s = copy_of(&whole);
            disk_flip(s.disk, path.text, (size_t)place.offset + at, 0xff);
            expect_no_key_hidden(&s);
            expect_damage(&s, pt_frame_kind_name(kind));
            petal_findings *findings = NULL;
            EXPECT_OK(repair(&s, &findings, &error));
            EXPECT(count_findings(findings, PETAL_FINDING_AT_RISK, NULL) == 0);
            petal_findings_free(findings);
            EXPECT_OK(verify(&s, NULL, &error));
            expect_no_key_hidden(&s);
            const disk_path mended = store_file(&s, ".sst", 2);
            EXPECT(!disk_exists(s.disk, path.text) && frames_of(&s, &mended).count == list.count);
            store_free(&s);
        }
    }
    EXPECT(frames == 2);
    store_free(&whole);
}
END_TEST

START_TEST(verify_tests_every_key_against_the_second_filter_and_the_key_hashes)
{
    store whole = store_with_summary();
    const disk_path path = store_file(&whole, ".sst", 1);
    const frame_list list = frames_of(&whole, &path);
    for (size_t i = 0; i < list.count; i++) {
        const pt_frame_kind kind = list.pieces[i].frame.kind;
        if (kind < PT_FRAME_SECOND_FILTER)
            continue;
        store s = copy_of(&whole);
        forge(&s, &path, list.id, list.pieces[i].place, PT_FRAME_HEADER_SIZE + 1, 0xff);
        expect_damage(&s,
                      kind == PT_FRAME_KEY_HASHES ? "key hashes: they leave out" : "second filter: it hides");
        store_free(&s);
    }
    store_free(&whole);
}
END_TEST

TEST_SUITE(verify_tests_every_key_against_the_second_filter_and_the_key_hashes,
           damage_to_a_second_filter_or_to_key_hashes_hides_no_key_and_is_found_and_mended,
           every_changed_byte_is_found_and_repaired, every_truncation_is_found_and_repaired,
           a_torn_log_is_a_note_and_repair_leaves_it,
           only_a_lost_data_block_puts_keys_at_risk_and_only_its_own,
           verify_goes_on_past_damage_and_names_all_of_it,
           wrong_bytes_under_a_right_checksum_are_found_or_harmless)
