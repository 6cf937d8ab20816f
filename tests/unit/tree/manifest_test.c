/* A manifest whose checksum is right and whose fields are impossible. No accident of a disk makes one, but a
 * bug or a later release could. Each is refused with its cause, and the store is left as it is. */
#include "support/store.h"

#include "entry/entry.h"
#include "format/file_header.h"
#include "format/tagged.h"

#include <stddef.h>

#define MANIFEST STORE_PATH "/MANIFEST"

/* The manifest of a store with one table, and that table's entry, as docs/formats.md gives them. */
typedef struct fields {
    petal_slice settings, table, properties;
    uint64_t next_number, first_wal, sequence, features;
    uint64_t number, level, file_size;
} fields;

static const pt_field store_fields[] = {{PT_REQUIRED_TAG(1), PT_FIELD_BYTES, offsetof(fields, settings)},
                                        {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(fields, next_number)},
                                        {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(fields, first_wal)},
                                        {PT_REQUIRED_TAG(4), PT_FIELD_NUMBER, offsetof(fields, sequence)},
                                        {PT_REQUIRED_TAG(6), PT_FIELD_BYTES, offsetof(fields, table)},
                                        {PT_REQUIRED_TAG(7), PT_FIELD_NUMBER, offsetof(fields, features)},
                                        {0}};

static const pt_field table_fields[] = {{PT_REQUIRED_TAG(1), PT_FIELD_NUMBER, offsetof(fields, number)},
                                        {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(fields, level)},
                                        {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(fields, file_size)},
                                        {PT_REQUIRED_TAG(4), PT_FIELD_BYTES, offsetof(fields, properties)},
                                        {0}};

/* One field gets `number`, or `bytes` if there are any. */
typedef struct forgery {
    size_t field;
    uint64_t number;
    const char *bytes;
    petal_status status;
    const char *cause;
} forgery;

static void forge(const store *s, const forgery *change)
{
    const petal_slice file = disk_get(s->disk, MANIFEST);
    pt_file_id id;
    EXPECT_OK(pt_file_header_decode(file, &id, &error));
    fields all = {0};
    const petal_slice old = pt_slice((const uint8_t *)file.data + PT_FILE_HEADER_SIZE,
                                     file.size - PT_FILE_HEADER_SIZE - sizeof(uint64_t));
    EXPECT_OK(pt_tagged_decode(old, store_fields, &all, &error));
    EXPECT_OK(pt_tagged_decode(all.table, table_fields, &all, &error));

    const petal_slice bytes = petal_str(change->bytes ? change->bytes : "");
    if (change->bytes)
        memcpy((char *)&all + change->field, &bytes, sizeof bytes);
    else
        memcpy((char *)&all + change->field, &change->number, sizeof change->number);

    pt_buffer table = {0};
    pt_tagged_encode(&table, table_fields, &all);
    if (change->field != offsetof(fields, table))
        all.table = pt_buffer_slice(&table);
    pt_buffer out = {0};
    pt_buffer_append(&out, pt_slice(file.data, PT_FILE_HEADER_SIZE));
    pt_tagged_encode(&out, store_fields, &all);
    const petal_slice encoded = pt_slice(out.data + PT_FILE_HEADER_SIZE, out.size - PT_FILE_HEADER_SIZE);
    pt_buffer_append_u64(&out, pt_hash_seeded(encoded, pt_checksum_seed(id, PT_FILE_HEADER_SIZE)));
    disk_put(s->disk, MANIFEST, pt_buffer_slice(&out));
    pt_buffer_deinit(&table);
    pt_buffer_deinit(&out);
}

static store closed_store_with_one_table(void)
{
    store s = store_new(TINY_OPTIONS());
    store_put_keys(s.db, 0, 5, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    store_close(&s);
    EXPECT(store_count_files(&s, ".sst") == 1);
    return s;
}

static void expect_refusal(store *s, petal_status status, const char *cause)
{
    const uint64_t before = disk_fingerprint(s->disk);
    for (int read_only = 0; read_only < 2; read_only++) {
        petal_error error;
        const petal_status actual = store_try_open(s, PETAL_OPTIONS(.read_only = read_only), &error);
        if (actual != status || !strstr(error.message, "MANIFEST") || !strstr(error.message, cause))
            FAIL("%s: %s", petal_status_name(actual), actual == PETAL_OK ? "" : error.message);
        EXPECT(disk_fingerprint(s->disk) == before);
    }
}

/* Without this, the refusals below could be the forger's own mistakes. */
START_TEST(a_possible_change_is_accepted)
{
    store s = closed_store_with_one_table();
    forge(&s, &(forgery){.field = offsetof(fields, level), .number = 2});
    store_open(&s, TINY_OPTIONS());
    store_expect_keys(s.db, 0, 5, 1, 1);
    store_free(&s);
}
END_TEST

START_TEST(each_impossible_field_is_refused)
{
    static const char counter[] = "a counter is out of range";
    static const char table[] = "impossible number, level or sequence";
    static const char cut_short[] = "\x03\x7f"; /* A field that claims 127 bytes, and has none. */
    static const forgery forgeries[] = {
        {offsetof(fields, next_number), 0, NULL, PETAL_CORRUPT, counter},
        {offsetof(fields, next_number), UINT64_MAX, NULL, PETAL_CORRUPT, counter},
        {offsetof(fields, first_wal), 1000, NULL, PETAL_CORRUPT, counter},
        {offsetof(fields, sequence), PT_MAX_SEQUENCE, NULL, PETAL_CORRUPT, counter},
        {offsetof(fields, sequence), 4, NULL, PETAL_CORRUPT, table},
        {offsetof(fields, number), 1000, NULL, PETAL_CORRUPT, table},
        {offsetof(fields, level), 1000, NULL, PETAL_CORRUPT, table},
        {offsetof(fields, features), UINT64_C(1) << 60, NULL, PETAL_UNSUPPORTED, "later"},
        {offsetof(fields, settings), 0, cut_short, PETAL_CORRUPT, "field"},
        {offsetof(fields, table), 0, cut_short, PETAL_CORRUPT, "field"},
        {offsetof(fields, properties), 0, cut_short, PETAL_CORRUPT, "field"}};
    for (size_t i = 0; i < sizeof forgeries / sizeof *forgeries; i++) {
        test_context("forgery %zu", i);
        store s = closed_store_with_one_table();
        forge(&s, &forgeries[i]);
        expect_refusal(&s, forgeries[i].status, forgeries[i].cause);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_table_is_not_taken_for_a_manifest)
{
    store s = closed_store_with_one_table();
    disk_put(s.disk, MANIFEST, disk_get(s.disk, store_file(&s, ".sst", 0).text));
    expect_refusal(&s, PETAL_CORRUPT, "not that of a manifest");
    store_free(&s);
}
END_TEST

TEST_SUITE(a_possible_change_is_accepted, each_impossible_field_is_refused,
           a_table_is_not_taken_for_a_manifest)
