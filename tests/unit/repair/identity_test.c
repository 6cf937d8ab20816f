/* A store and its backup go their own ways, and then a table of one lands in the other's folder. */
#include "unit/repair/sample.h"

#define KEYS 40

typedef struct siblings {
    store s; /* Closed. The other one is at "copy". */
    disk_path ours, theirs;
} siblings;

static void write_version(petal_db *db, unsigned version)
{
    store_put_keys(db, 0, KEYS, 1, version);
    EXPECT_OK(petal_close(db, &error));
}

/* Each has one table, of the same name, size, keys and sequences, but with other values. */
static siblings siblings_new(petal_filter_kind filter)
{
    const petal_options *options = PETAL_OPTIONS(.create = true, .no_threads = true, .block_size = 128,
                                                 .filter = filter, .compression = PETAL_COMPRESSION_NONE);
    siblings both = {.s = store_new(options)};
    EXPECT_OK(petal_backup(both.s.db, "copy", &error));
    write_version(both.s.db, 1);
    both.s.db = NULL;
    write_version(store_open_at(&both.s, "copy", options), 2);
    both.ours = store_file(&both.s, ".sst", 0);
    (void)snprintf(both.theirs.text, sizeof both.theirs.text, "copy/%s", name_of(&both.ours));
    EXPECT(disk_get(both.s.disk, both.ours.text).size == disk_get(both.s.disk, both.theirs.text).size);
    return both;
}

static void swap_in(const siblings *both)
{
    disk_put(both->s.disk, both->ours.text, disk_get(both->s.disk, both->theirs.text));
}

static void expect_no_read(const store *s, const petal_options *options)
{
    const petal_slice key = petal_str("key00000001");
    for (int first = 0; first < 4; first++) {
        petal_db *db = store_open_at(s, STORE_PATH, options);
        petal_iter *iter = NULL;
        petal_error error = {0};
        EXPECT(petal_iter_new(db, NULL, &iter, NULL) == PETAL_OK);
        const petal_status status = first == 0 ? petal_get(db, NULL, key, NULL, &error)
                                    : first == 1
                                        ? petal_get(db, PETAL_READ(.ignore_filters = true), key, NULL, &error)
                                    : first == 2 ? petal_iter_first(iter, &error)
                                                 : petal_backup(db, "third", &error);
        EXPECT(status == PETAL_CORRUPT && strstr(error.message, "not the table that the manifest means"));
        EXPECT(petal_get(db, NULL, key, NULL, NULL) == PETAL_CORRUPT);
        petal_iter_free(iter);
        EXPECT(petal_close(db, NULL) == PETAL_OK);
    }
}

static void expect_repair_to_drop_it(const store *s)
{
    petal_findings *findings = NULL;
    EXPECT_STATUS(PETAL_CORRUPT, verify(s, NULL, &error));
    EXPECT_OK(repair(s, &findings, &error));
    petal_db *db = open_at(s, STORE_PATH);
    EXPECT(store_count_keys(db) == 0);
    for (size_t key = 0; key < KEYS; key++)
        EXPECT(is_at_risk(findings, store_key(key).text));
    EXPECT_OK(petal_close(db, &error));
    petal_findings_free(findings);
}

START_TEST(a_table_from_a_sibling_is_damage_to_every_read_and_repair_takes_nothing_from_it)
{
    const petal_filter_kind filters[] = {PETAL_FILTER_DEFAULT, PETAL_FILTER_NONE};
    for (size_t i = 0; i < 2; i++) {
        siblings both = siblings_new(filters[i]);
        swap_in(&both);
        expect_no_read(&both.s, READ_ONLY);
        expect_no_read(&both.s, PETAL_OPTIONS(.read_only = true, .mapped = true));
        expect_repair_to_drop_it(&both.s);
        disk_free(both.s.disk);
    }
}
END_TEST

/* As a copy in place leaves it when it is cut short. Every checksum passes. */
START_TEST(verify_finds_a_block_from_a_sibling_inside_the_right_table)
{
    siblings both = siblings_new(PETAL_FILTER_DEFAULT);
    const petal_slice theirs = disk_get(both.s.disk, both.theirs.text);
    const uint8_t *their_bytes = theirs.data;
    const uint64_t end = PT_FILE_HEADER_SIZE + pt_frame_claimed_size(their_bytes + PT_FILE_HEADER_SIZE);
    for (size_t i = 0; i < end; i++)
        disk_flip(both.s.disk, both.ours.text, i,
                  their_bytes[i] ^ ((const uint8_t *)disk_get(both.s.disk, both.ours.text).data)[i]);
    expect_repair_to_drop_it(&both.s);
    disk_free(both.s.disk);
}
END_TEST

START_TEST(a_lookup_confirms_a_table_with_the_read_that_loads_its_filter)
{
    siblings both = siblings_new(PETAL_FILTER_DEFAULT);
    petal_db *db = open_at(&both.s, STORE_PATH);
    const disk_counts before = disk_count(both.s.disk);
    store_expect(db, "key00000001 and more", NULL);
    const petal_read_counts counted = store_stats(db).reads;
    EXPECT(disk_count(both.s.disk).reads == before.reads + 1 && counted.filter_reads == 1);
    EXPECT(disk_count(both.s.disk).read_bytes == before.read_bytes + counted.filter_bytes);
    EXPECT_OK(petal_close(db, &error));
    disk_free(both.s.disk);
}
END_TEST

TEST_SUITE(a_table_from_a_sibling_is_damage_to_every_read_and_repair_takes_nothing_from_it,
           verify_finds_a_block_from_a_sibling_inside_the_right_table,
           a_lookup_confirms_a_table_with_the_read_that_loads_its_filter)
