/* The layouts of a store's files: whole, and with every kind of damage at every byte. */
#include "support/list.h"
#include "unit/inspect/layout_walk.h"
#include "unit/inspect/starve.h"

#include <errno.h>

#define MANIFEST STORE_PATH "/MANIFEST"
#define FILES (SAMPLE_TABLES + 2)

static disk_path file_of(const store *s, size_t index)
{
    return index < SAMPLE_TABLES    ? store_file(s, ".sst", index)
           : index == SAMPLE_TABLES ? store_file(s, ".wal", store_count_files(s, ".wal") - 1)
                                    : (disk_path){MANIFEST};
}

static walked walk(const store *s, const char *path)
{
    walked seen;
    EXPECT_OK(walk_file(s->disk, path, &seen, &error));
    return seen;
}

/* Opens a file, and goes to its first part of one kind. */
static petal_layout *open_at_part(const store *s, const char *path, petal_part_kind kind,
                                  const petal_part **part)
{
    petal_layout *layout = NULL;
    EXPECT_OK(pt_layout_open(disk_vfs(s->disk), path, &layout, &error));
    do
        EXPECT_OK(petal_layout_next_part(layout, part, &error));
    while ((*part)->kind != kind);
    return layout;
}

static const petal_entry *expect_entry(petal_layout *layout, petal_entry_kind kind, const char *key,
                                       const char *value)
{
    const petal_entry *entry = NULL;
    EXPECT_OK(petal_layout_next_entry(layout, &entry, &error));
    EXPECT(entry->kind == kind && pt_slice_equal(entry->key, petal_str(key)));
    EXPECT(pt_slice_equal(entry->value, petal_str(value)));
    return entry;
}

START_TEST(tables_and_the_manifest_agree_with_the_open_store)
{
    store s = sample_new();
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(s.db, &stats, &error));
    const petal_part *part = NULL;
    petal_layout *manifest = open_at_part(&s, MANIFEST, PETAL_PART_MANIFEST, &part);
    EXPECT(part->manifest->settings->block_size == 128 && !part->manifest->closed_cleanly);
    EXPECT(part->manifest->sequence == petal_stats_store(stats)->sequence - 3);
    EXPECT(!petal_layout_table(manifest, SAMPLE_TABLES));

    for (size_t i = 0; i < SAMPLE_TABLES; i++) {
        const petal_table_stats *table = petal_stats_table(stats, i);
        const petal_table_stats *listed = petal_layout_table(manifest, i);
        EXPECT(listed->number == table->number && listed->level == table->level);
        EXPECT(listed->filter_bytes == table->filter_bytes &&
               pt_slice_equal(listed->largest, table->largest));

        const walked seen = walk(&s, file_of(&s, i == 0   ? UPPER_TABLE
                                                 : i == 1 ? BOTTOM_TABLE
                                                          : RANGE_TABLE)
                                         .text);
        EXPECT(seen.end == table->file_bytes && seen.unreadable_parts == 0);
        EXPECT(seen.entries[PETAL_ENTRY_PUT] == table->entries - table->tombstones);
        EXPECT(seen.entries[PETAL_ENTRY_DELETE] == table->tombstones);
        EXPECT(seen.entries[PETAL_ENTRY_DELETE_RANGE] == table->range_deletes);
        EXPECT(seen.entries[PETAL_ENTRY_INDEX] ==
               seen.parts[PETAL_PART_DATA] + seen.parts[PETAL_PART_INDEX_LEAF]);
        EXPECT(seen.parts[PETAL_PART_FILTER] == (table->filter_bytes > 0) &&
               seen.parts[PETAL_PART_FOOTER] == 1);
    }
    petal_layout_close(manifest);
    petal_stats_free(stats);
    store_free(&s);
}
END_TEST

START_TEST(a_filter_shows_the_bits_that_a_lookup_probes)
{
    store s = sample_new();
    petal_trace *trace = NULL;
    EXPECT_OK(petal_trace_new(s.db, NULL, petal_str(store_key(7).text), &trace, &error));
    const petal_step *step = petal_trace_step(trace, 2);
    const petal_part *part = NULL;
    petal_layout *layout = open_at_part(&s, file_of(&s, BOTTOM_TABLE).text, PETAL_PART_FILTER, &part);
    const uint8_t *bits = part->filter->bits.data;
    EXPECT(petal_layout_file(layout)->number == step->table && part->filter->probes == step->probe.probes);
    EXPECT(memcmp(bits + (64 * step->probe.line), step->probe.bits, 64) == 0);
    uint64_t set = 0;
    for (size_t bit = 0; bit < 8 * part->filter->bits.size; bit++)
        set += bits[bit / 8] >> (bit % 8) & 1;
    EXPECT(set > 0 && set == part->filter->set_bits);
    petal_layout_close(layout);
    petal_trace_free(trace);
    store_free(&s);
}
END_TEST

START_TEST(a_record_holds_its_batch)
{
    store s = store_new(SAMPLE_OPTIONS);
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.expires_at = 2 * DISK_FIRST_TIME), petal_str("a"),
                              petal_str("1"), &error));
    EXPECT_OK(petal_batch_delete(batch, NULL, petal_str("b"), &error));
    EXPECT_OK(petal_batch_delete_range(batch, NULL, petal_str("c"), petal_str("d"), &error));
    EXPECT_OK(petal_batch_delete_from(batch, NULL, petal_str("e"), &error));
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), batch, &error));
    petal_batch_free(batch);
    store_put(s.db, "f", "2");

    const petal_part *part = NULL;
    petal_layout *layout = open_at_part(&s, store_file(&s, ".wal", 0).text, PETAL_PART_RECORD, &part);
    EXPECT(part->entries == 4 && part->sequence == 1 && part->synced_sequence == 0);
    EXPECT(expect_entry(layout, PETAL_ENTRY_PUT, "a", "1")->expires_at == 2 * DISK_FIRST_TIME);
    expect_entry(layout, PETAL_ENTRY_DELETE, "b", "");
    expect_entry(layout, PETAL_ENTRY_DELETE_RANGE, "c", "d");
    EXPECT(expect_entry(layout, PETAL_ENTRY_DELETE_RANGE, "e", "")->sequence == 4);
    EXPECT_OK(petal_layout_next_part(layout, &part, &error));
    EXPECT(part->entries == 1 && part->sequence == 5 && part->synced_sequence == 4);
    petal_layout_close(layout);
    store_free(&s);
}
END_TEST

/* Calls `harm` for each byte of each file, with the file whole again and a copy of its bytes. */
static void for_each_byte(void (*harm)(const store *s, const char *path, petal_slice whole, size_t offset))
{
    store s = sample_killed();
    for (size_t i = 0; i < FILES; i++) {
        const disk_path path = file_of(&s, i);
        const size_t size = disk_get(s.disk, path.text).size;
        void *whole = list_duplicate(disk_get(s.disk, path.text).data, size);
        for (size_t offset = 0; offset < size; offset += test_stride()) {
            test_context("%s, offset %zu", path.text, offset);
            harm(&s, path.text, pt_slice(whole, size), offset);
            disk_put(s.disk, path.text, pt_slice(whole, size));
        }
        free(whole);
    }
    store_free(&s);
}

static uint64_t count_parts(const walked *seen)
{
    uint64_t count = 0;
    for (size_t kind = 0; kind <= PETAL_PART_KEY_HASHES; kind++)
        count += seen->parts[kind];
    return count;
}

static void flip(const store *s, const char *path, petal_slice whole, size_t offset)
{
    (void)whole;
    const walked before = walk(s, path);
    disk_flip(s->disk, path, offset, (uint8_t)(1U << (offset % 8)));
    const walked seen = walk(s, path);
    EXPECT(seen.unreadable_parts == 1 && offset - seen.unreadable_offset < seen.unreadable_size);
    /* Without its file header, nothing of a manifest can be checked. */
    EXPECT(count_parts(&seen) == count_parts(&before) ||
           (strcmp(path, MANIFEST) == 0 && offset < PT_FILE_HEADER_SIZE));
}

START_TEST(a_changed_byte_costs_only_its_own_part)
{
    for_each_byte(flip);
}
END_TEST

static void cut(const store *s, const char *path, petal_slice whole, size_t offset)
{
    disk_put(s->disk, path, pt_slice(whole.data, offset));
    const walked seen = walk(s, path);
    if (disk_name_ends_in(path, ".wal"))
        EXPECT(seen.parts[PETAL_PART_DAMAGE] == 0 && seen.parts[PETAL_PART_TORN_TAIL] <= 1);
    else
        EXPECT(seen.parts[PETAL_PART_DAMAGE] == 1 && seen.unreadable_offset + seen.unreadable_size == offset);
}

START_TEST(a_file_cut_short_is_damaged_unless_it_is_a_log)
{
    for_each_byte(cut);
}
END_TEST

/* Zeros a stretch, drops one, or adds one. */
static void mangle(const store *s, const char *path, petal_slice whole, size_t offset)
{
    static const uint8_t zeros[150];
    const uint8_t *bytes = whole.data;
    const size_t stretch = PT_MIN(sizeof zeros, whole.size - offset);
    pt_buffer file = {0};
    pt_buffer_append(&file, pt_slice(bytes, offset));
    if (offset % 3 != 0)
        pt_buffer_append(&file, pt_slice(zeros, stretch));
    const size_t resume = offset % 3 == 2 ? offset : offset + stretch;
    pt_buffer_append(&file, pt_slice(bytes + resume, whole.size - resume));
    disk_put(s->disk, path, pt_buffer_slice(&file));
    const walked seen = walk(s, path);
    EXPECT(seen.unreadable_parts > 0 || disk_name_ends_in(path, ".wal") ||
           pt_slice_equal(pt_buffer_slice(&file), whole));
    pt_buffer_deinit(&file);
}

START_TEST(the_parts_cover_a_mangled_file_too)
{
    for_each_byte(mangle);
}
END_TEST

START_TEST(a_file_is_known_by_its_bytes_under_any_name)
{
    store s = sample_killed();
    for (size_t i = 0; i < FILES; i++) {
        const disk_path path = file_of(&s, i);
        disk_put(s.disk, "copy", disk_get(s.disk, path.text));
        const walked original = walk(&s, path.text);
        const walked copy = walk(&s, "copy");
        EXPECT(memcmp(&original, &copy, sizeof copy) == 0);
    }
    petal_layout *layout = NULL;
    disk_put(s.disk, "notes.txt", petal_str("These are notes, and longer than a file header."));
    EXPECT_STATUS(PETAL_INVALID, pt_layout_open(disk_vfs(s.disk), "notes.txt", &layout, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, pt_layout_open(disk_vfs(s.disk), "db/000099.sst", &layout, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_layout_open(NULL, &layout, &error));
    EXPECT(!layout && disk_count(s.disk).changes == 0);
    store_free(&s);
}
END_TEST

START_TEST(a_failed_read_is_an_error_and_not_damage)
{
    store s = sample_killed();
    for (size_t i = 0; i < FILES; i++) {
        const disk_path path = file_of(&s, i);
        for (uint64_t skip = 0, failures = 1; failures; skip++) {
            walked seen;
            disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_READ, .skip = skip});
            const petal_status status = walk_file(s.disk, path.text, &seen, NULL);
            failures = disk_failures(s.disk);
            EXPECT(status == (failures ? PETAL_IO : PETAL_OK) && seen.unreadable_parts == 0);
        }
    }
    store_free(&s);
}
END_TEST

static petal_status walk_all_files(const store *s, petal_error *error)
{
    for (size_t i = 0; i < FILES; i++) {
        walked seen;
        TRY(walk_file(s->disk, file_of(s, i).text, &seen, error));
        EXPECT(seen.unreadable_parts == 0);
    }
    return PETAL_OK;
}

START_TEST(a_failed_allocation_leaks_nothing)
{
    expect_starving_is_harmless(walk_all_files);
}
END_TEST

TEST_SUITE(tables_and_the_manifest_agree_with_the_open_store, a_filter_shows_the_bits_that_a_lookup_probes,
           a_record_holds_its_batch, a_changed_byte_costs_only_its_own_part,
           a_file_cut_short_is_damaged_unless_it_is_a_log, the_parts_cover_a_mangled_file_too,
           a_file_is_known_by_its_bytes_under_any_name, a_failed_read_is_an_error_and_not_damage,
           a_failed_allocation_leaks_nothing)
