/* What this release cannot read: it must not take that for damage, and must not write it. */
#include "table/block.h"
#include "unit/repair/sample.h"

/* Rewrites the kind of the second entry in the table's first block, and seals the block again. */
static void set_second_kind(const store *s, const char *path, uint8_t kind)
{
    const petal_slice file = disk_get(s->disk, path);
    uint8_t *bytes = malloc(file.size);
    EXPECT(bytes);
    memcpy(bytes, file.data, file.size);
    pt_file_id id;
    EXPECT_OK(pt_file_header_decode(file, &id, &error));
    uint8_t *frame = bytes + PT_FILE_HEADER_SIZE;
    const size_t sealed = (size_t)pt_frame_claimed_size(frame) - sizeof(uint64_t);

    pt_block_cursor block;
    pt_block_cursor_init(&block);
    EXPECT_OK(
        pt_block_open(&block, pt_slice(frame + PT_FRAME_HEADER_SIZE, sealed - PT_FRAME_HEADER_SIZE), &error));
    EXPECT(pt_block_first(&block, NULL) == PETAL_OK && pt_block_next(&block, NULL) == PETAL_OK);
    uint8_t *tag = bytes + (block.record - bytes) + 3; /* After three sizes of one byte each. */
    *tag = (uint8_t)(*tag >> PT_KIND_BITS << PT_KIND_BITS | kind);
    pt_block_cursor_deinit(&block);

    pt_store_u64(frame + sealed,
                 pt_hash_seeded(pt_slice(frame, sealed), pt_checksum_seed(id, PT_FILE_HEADER_SIZE)));
    disk_put(s->disk, path, pt_slice(bytes, file.size));
    free(bytes);
}

START_TEST(an_entry_kind_from_a_later_release_is_unsupported_and_repair_changes_nothing)
{
    for (uint8_t kind = 4; kind <= 7; kind += 3) {
        store s = store_new(PETAL_OPTIONS(.create = true, .compression = PETAL_COMPRESSION_NONE));
        store_put_keys(s.db, 0, 5, 1, 1);
        store_close(&s);
        set_second_kind(&s, store_file(&s, ".sst", 0).text, kind);

        store_open(&s, READ_ONLY);
        for (size_t key = 1; key < 5; key++) /* The entry itself, and those that a search reaches past it. */
            EXPECT_STATUS(PETAL_UNSUPPORTED,
                          petal_get(s.db, NULL, petal_str(store_key(key).text), NULL, &error));
        store_close(&s);
        const uint64_t before = disk_fingerprint(s.disk);
        EXPECT_STATUS(PETAL_UNSUPPORTED, verify(&s, NULL, &error));
        EXPECT_STATUS(PETAL_UNSUPPORTED, repair(&s, NULL, &error));
        EXPECT(disk_fingerprint(s.disk) == before);

        disk_remove(s.disk, STORE_PATH "/MANIFEST");
        EXPECT_STATUS(PETAL_UNSUPPORTED, repair(&s, NULL, &error));
        EXPECT(!disk_exists(s.disk, STORE_PATH "/damaged"));
        store_free(&s);
    }
}
END_TEST

/* One table with the longest keys stands in for the thousands that it would take. */
START_TEST(a_manifest_too_large_to_be_read_is_not_written)
{
    enum { TABLES = 8200 };
    static char key[PETAL_MAX_KEY_SIZE];
    static pt_table *tables[TABLES];
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    EXPECT_OK(petal_put(s.db, NULL, pt_slice(key, sizeof key), petal_str("v"), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    for (size_t i = 0; i < TABLES; i++)
        tables[i] = s.db->state.readers.current->version->tables[0];
    pt_run run = {.tables = tables, .count = TABLES, .level = 1};
    const pt_version huge = {.runs = &run, .run_count = 1, .tables = tables, .table_count = TABLES};

    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_STATUS(PETAL_NO_SPACE,
                  pt_manifest_prepare(&s.db->state.folder,
                                      &(pt_store_state){.settings = pt_state_settings(&s.db->state)}, &huge,
                                      &error));
    EXPECT(disk_fingerprint(s.disk) == before);
    store_free(&s);
}
END_TEST

TEST_SUITE(an_entry_kind_from_a_later_release_is_unsupported_and_repair_changes_nothing,
           a_manifest_too_large_to_be_read_is_not_written)
