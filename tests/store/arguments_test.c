/* Limits, bad arguments, options from other releases, and what a store remembers. */
#include "support/store.h"

#include <math.h>

static void expect_refused(const petal_options *options, petal_status status, const char *words)
{
    store s = {disk_new(1), NULL};
    petal_error error;
    EXPECT(store_try_open(&s, options, &error) == status && error.status == status);
    EXPECT(strstr(error.message, words) && disk_count(s.disk).changes == 0);
    store_free(&s);
}

START_TEST(a_bad_option_is_named_and_makes_nothing)
{
    expect_refused(NULL, PETAL_NOT_FOUND, "no store at db");
    expect_refused(PETAL_OPTIONS(.create = true, .read_only = true), PETAL_INVALID, "not both");
    expect_refused(PETAL_OPTIONS(.create = true, .memtable_size = 10), PETAL_INVALID, "memtable_size is 10");
    expect_refused(PETAL_OPTIONS(.create = true, .block_size = 1 << 21), PETAL_INVALID, "to 1048576");
    expect_refused(PETAL_OPTIONS(.create = true, .filter_bits_per_key = -1), PETAL_INVALID, "from 1 to 24");
    expect_refused(PETAL_OPTIONS(.create = true, .filter_bits_per_key = NAN), PETAL_INVALID, "from 1 to 24");
    expect_refused(PETAL_OPTIONS(.create = true, .prefix_length = 2, .prefix_delimiter = ':'), PETAL_INVALID,
                   "not both");
    expect_refused(PETAL_OPTIONS(.create = true, .filter = (petal_filter_kind)9), PETAL_UNSUPPORTED,
                   "filter is 9");
    expect_refused(&(petal_options){.create = true}, PETAL_INVALID, "struct_size is 0");
}
END_TEST

START_TEST(options_of_an_older_or_a_later_release_work_unless_they_ask_for_the_unknown)
{
    struct {
        petal_options known;
        uint64_t later;
    } grown;
    petal_options_init(&grown.known, sizeof grown);
    grown.known.create = true;
    grown.later = 1;
    expect_refused(&grown.known, PETAL_UNSUPPORTED, "later release");
    expect_refused(PETAL_OPTIONS(.create = true, .reserved = {1}), PETAL_UNSUPPORTED, "later release");
    grown.later = 0;
    store s = store_new(&grown.known);

    /* As C++ and bindings make them. */
    petal_write_options write;
    petal_read_options read;
    petal_write_options_init(memset(&write, 0xff, sizeof write), sizeof write);
    petal_read_options_init(memset(&read, 0xff, sizeof read), sizeof read);
    EXPECT_OK(petal_put(s.db, &write, petal_str("k"), petal_str("v"), &error));
    EXPECT_OK(petal_get(s.db, &read, petal_str("k"), NULL, &error));
    read.reserved_pointer = &read;
    EXPECT_STATUS(PETAL_UNSUPPORTED, petal_get(s.db, &read, petal_str("k"), NULL, &error));

    /* What lies past an older struct's end is not ours to read or to write. */
    petal_write_options older = {.struct_size = offsetof(petal_write_options, sync), .if_absent = true};
    for (int i = 0; i < 2; i++)
        EXPECT_OK(petal_put(s.db, &older, petal_str("k"), petal_str("v"), &error));
    petal_options out = {.struct_size = offsetof(petal_options, filter), .block_size = 7};
    EXPECT_OK(petal_get_options(s.db, &out, &error));
    EXPECT(out.memtable_size == 32 << 20 && out.filter_bits_per_key == 10 && out.block_size == 7);
    store_free(&s);
}
END_TEST

static petal_options options_of(petal_db *db)
{
    petal_options options;
    petal_options_init(&options, sizeof options);
    EXPECT_OK(petal_get_options(db, &options, &error));
    return options;
}

START_TEST(a_store_keeps_its_settings_until_a_writer_changes_them)
{
    store s =
        store_new(PETAL_OPTIONS(.create = true, .filter = PETAL_FILTER_RIBBON, .filter_bits_per_key = 7.5,
                                .compression = PETAL_COMPRESSION_NONE, .prefix_delimiter = PETAL_ZERO_BYTE));
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.read_only = true, .filter = PETAL_FILTER_NONE));
    EXPECT(options_of(s.db).filter == PETAL_FILTER_RIBBON);
    EXPECT_STATUS(PETAL_READ_ONLY, petal_delete(s.db, NULL, petal_str("k"), &error));
    store_close(&s);

    store_open(&s, PETAL_OPTIONS(.prefix_length = 3));
    store_close(&s);
    store_open(&s, NULL);
    const petal_options kept = options_of(s.db);
    EXPECT(kept.filter == PETAL_FILTER_RIBBON && kept.filter_bits_per_key == 7.5 &&
           kept.compression == PETAL_COMPRESSION_NONE);
    EXPECT(kept.prefix_length == 3 && kept.prefix_delimiter == 0 && kept.cache_size == 64 << 20);
    store_close(&s);
    store_open(&s, &kept); /* What it reports, it accepts. */
    store_free(&s);
}
END_TEST

START_TEST(the_longest_and_the_emptiest_keys_and_values_survive)
{
    static char bytes[3 << 20];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i * i >> 7);
    const petal_slice longest = {bytes, PETAL_MAX_KEY_SIZE};
    const petal_slice nothing = {NULL, 0};
    store s = store_new(TINY_OPTIONS());
    EXPECT_OK(petal_put(s.db, NULL, nothing, nothing, &error));
    EXPECT_OK(petal_put(s.db, NULL, longest, (petal_slice){bytes, sizeof bytes}, &error));
    store_kill(&s);
    store_open(&s, NULL);

    petal_buffer value = {0};
    EXPECT_OK(petal_get(s.db, NULL, longest, &value, &error));
    EXPECT(value.size == sizeof bytes && memcmp(value.data, bytes, sizeof bytes) == 0);
    EXPECT_OK(petal_get(s.db, NULL, petal_str(""), &value, &error));
    EXPECT(value.size == 0 && *(const char *)value.data == '\0');
    EXPECT(store_count_keys(s.db) == 2);
    petal_buffer_free(&value);
    store_free(&s);
}
END_TEST

START_TEST(past_a_limit_nothing_is_logged_and_the_limit_is_named)
{
    store s = store_new(TINY_OPTIONS());
    const uint64_t changes = disk_count(s.disk).changes;
    const petal_slice a = petal_str("a");
    petal_error failure;
    EXPECT(petal_put(s.db, NULL, (petal_slice){"", PETAL_MAX_KEY_SIZE + 1}, a, &failure) == PETAL_INVALID &&
           strstr(failure.message, "65535"));
    EXPECT(petal_put(s.db, NULL, a, (petal_slice){"", PETAL_MAX_VALUE_SIZE + 1}, &failure) == PETAL_INVALID &&
           strstr(failure.message, "268435456"));
    EXPECT(petal_delete_range(s.db, NULL, a, (petal_slice){NULL, 0}, &failure) == PETAL_INVALID &&
           strstr(failure.message, "petal_delete_from"));
    EXPECT_STATUS(PETAL_INVALID, petal_put(s.db, NULL, (petal_slice){NULL, 1}, a, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_delete_prefix(s.db, NULL, petal_str(""), &error));
    EXPECT_STATUS(PETAL_INVALID, petal_delete(s.db, PETAL_WRITE(.if_absent = true), a, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_write(s.db, PETAL_WRITE(.expires_at = 1), NULL, &error));
    EXPECT_OK(petal_delete_range(s.db, NULL, a, a, &error));
    EXPECT(disk_count(s.disk).changes == changes);
    store_free(&s);
}
END_TEST

START_TEST(null_handles_are_errors_and_not_crashes)
{
    const petal_slice a = petal_str("a");
    petal_db *db = NULL;
    petal_iter *iter = NULL;
    petal_snapshot *snapshot = NULL;
    uint64_t bytes = 0;
    const petal_status statuses[] = {petal_open(NULL, NULL, &db, NULL),
                                     petal_open("x", NULL, NULL, NULL),
                                     petal_destroy("", NULL),
                                     petal_put(NULL, NULL, a, a, NULL),
                                     petal_get(NULL, NULL, a, NULL, NULL),
                                     petal_get_many(NULL, NULL, 1, &a, NULL, NULL, NULL),
                                     petal_write(NULL, NULL, NULL, NULL),
                                     petal_batch_new(NULL, NULL),
                                     petal_batch_put(NULL, NULL, a, a, NULL),
                                     petal_iter_new(NULL, NULL, &iter, NULL),
                                     petal_iter_next(NULL, NULL),
                                     petal_iter_seek(NULL, a, NULL),
                                     petal_snapshot_new(NULL, &snapshot, NULL),
                                     petal_flush(NULL, NULL),
                                     petal_compact(NULL, NULL),
                                     petal_wait_idle(NULL, NULL),
                                     petal_estimate_size(NULL, NULL, &bytes, NULL),
                                     petal_get_options(NULL, NULL, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        EXPECT(statuses[i] == PETAL_INVALID);
    EXPECT(petal_may_contain(NULL, NULL, a) && petal_iter_key(NULL).size == 0 &&
           petal_close(NULL, NULL) == PETAL_OK);
    petal_iter_free(NULL);
    petal_batch_free(NULL);
    petal_snapshot_free(NULL);
    petal_buffer_free(NULL);
}
END_TEST

START_TEST(close_is_busy_while_an_iterator_or_snapshot_lives_and_the_handle_stays_usable)
{
    store s = store_new(TINY_OPTIONS());
    store other = store_new(TINY_OPTIONS());
    store_put(s.db, "k", "old");
    petal_snapshot *snapshot = NULL;
    petal_iter *iter = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    EXPECT_STATUS(PETAL_BUSY, petal_close(s.db, &error));
    EXPECT_STATUS(PETAL_INVALID,
                  petal_get(other.db, PETAL_READ(.snapshot = snapshot), petal_str("k"), NULL, &error));
    store_put(s.db, "k", "new");

    EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.snapshot = snapshot), &iter, &error));
    petal_snapshot_free(snapshot);
    EXPECT_STATUS(PETAL_BUSY, petal_close(s.db, &error));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_iter_next(iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    EXPECT(memcmp(petal_iter_value(iter).data, "old", 3) == 0);
    petal_iter_free(iter);
    store_free(&other);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_bad_option_is_named_and_makes_nothing,
           options_of_an_older_or_a_later_release_work_unless_they_ask_for_the_unknown,
           a_store_keeps_its_settings_until_a_writer_changes_them,
           the_longest_and_the_emptiest_keys_and_values_survive,
           past_a_limit_nothing_is_logged_and_the_limit_is_named, null_handles_are_errors_and_not_crashes,
           close_is_busy_while_an_iterator_or_snapshot_lives_and_the_handle_stays_usable)
