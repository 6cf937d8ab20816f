/* The golden store of each release reads the same in every later build, on every processor. */
#include "base/slice.h"
#include "frozen.h"
#include "history.h"
#include "support/test.h"

#include <petal/inspect.h>

/* What the history leaves under a key. */
typedef struct fate {
    bool present;
    size_t era_index;
    uint64_t expires_at;
} fate;

static fate fate_of(unsigned number)
{
    fate last = {0};
    for (size_t i = 0; i < era_count; i++) {
        for (const step *s = history[i].steps; s->action != END; s++) {
            if (number < s->first || number >= s->end || (number - s->first) % s->stride != 0)
                continue;
            const bool expires = s->action == PUT_UNTIL_FAR_FUTURE;
            last = (fate){s->action == PUT || s->action == PUT_BATCH || expires, i, expires ? FAR_FUTURE : 0};
        }
    }
    return last;
}

static petal_db *open_store(const char *path, const petal_options *options)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, options, &db, &error));
    return db;
}

static void expect_gets(petal_db *db)
{
    petal_buffer value = {0};
    for (unsigned number = 0; number < KEY_COUNT; number++) {
        const fate wanted = fate_of(number);
        text room;
        uint64_t expires_at = 0;
        EXPECT_STATUS(
            wanted.present ? PETAL_OK : PETAL_NOT_FOUND,
            petal_get_with_expiry(db, NULL, history_key(&room, number), &value, &expires_at, &error));
        if (wanted.present) {
            const petal_slice stored = pt_slice(value.data, value.size);
            EXPECT(pt_slice_equal(stored, history_value(&room, number, wanted.era_index)));
            EXPECT(expires_at == wanted.expires_at);
        }
    }
    petal_buffer_free(&value);
}

static void expect_scan(petal_db *db, const petal_read_options *options, unsigned first, unsigned end)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, options, &iter, &error));
    petal_status status = petal_iter_first(iter, NULL);
    for (unsigned number = first; number < end; number++) {
        const fate wanted = fate_of(number);
        if (!wanted.present)
            continue;
        text room;
        EXPECT(status == PETAL_OK);
        EXPECT(pt_slice_equal(petal_iter_key(iter), history_key(&room, number)));
        EXPECT(pt_slice_equal(petal_iter_value(iter), history_value(&room, number, wanted.era_index)));
        status = petal_iter_next(iter, NULL);
    }
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
}

static void expect_every_key(petal_db *db)
{
    expect_gets(db);
    expect_scan(db, NULL, 0, KEY_COUNT);
    /* The first and last groups hold the two odd keys. */
    for (unsigned first = GROUP_SIZE; first + GROUP_SIZE < KEY_COUNT; first += GROUP_SIZE) {
        text room;
        const petal_slice prefix = {history_key(&room, first).data, PREFIX_SIZE};
        expect_scan(db, PETAL_READ(.prefix = prefix), first, first + GROUP_SIZE);
    }
}

static void check_read_only(const char *release, const char *path)
{
    frozen_copy(release, "golden", path);
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
    petal_db *db = open_store(path, PETAL_OPTIONS(.read_only = true));
    expect_every_key(db);

    petal_options stored = *PETAL_OPTIONS(.read_only = false);
    EXPECT_OK(petal_get_options(db, &stored, &error));
    EXPECT(stored.filter == PETAL_FILTER_BLOOM && stored.filter_bits_per_key == 16);
    EXPECT(stored.filter_budget == PETAL_BUDGET_SHARED && stored.compression == PETAL_COMPRESSION_LZ4);
    EXPECT(stored.memtable_size == 1 << 20 && stored.block_size == 4096 && stored.prefix_delimiter == '/');
    EXPECT_OK(petal_close(db, &error));
}

static void check_recovery_new_writes_and_compaction(const char *release, const char *path)
{
    frozen_copy(release, "golden", path);
    petal_db *db = open_store(path, NULL);
    expect_every_key(db);

    /* These must outrank everything old, and so need the right sequence number. */
    text room;
    const petal_slice old_key = history_key(&room, 1213);
    EXPECT(fate_of(1213).present && fate_of(1213).era_index == era_count - 1);
    EXPECT_OK(petal_delete(db, NULL, old_key, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_get(db, NULL, old_key, NULL, &error));
    text value_room;
    EXPECT_OK(petal_put(db, NULL, old_key, history_value(&value_room, 1213, era_count - 1), &error));

    EXPECT_OK(petal_compact(db, &error));
    EXPECT_OK(petal_close(db, &error));
    db = open_store(path, NULL);
    expect_every_key(db);
    EXPECT_OK(petal_close(db, &error));
}

static uint64_t second_filter_bytes(petal_db *db)
{
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    const uint64_t bytes = petal_stats_store(stats)->second_filter_bytes;
    petal_stats_free(stats);
    return bytes;
}

static void check_second_filters(const char *release, const char *path)
{
    frozen_copy(release, "golden", path);
    petal_db *db = open_store(path, PETAL_OPTIONS(.read_only = true));
    const bool predates_them = !strcmp(release, COMPAT_FOLDER) || strstr(release, "releases/1.1.");
    EXPECT((second_filter_bytes(db) == 0) == predates_them);
    EXPECT_OK(petal_close(db, &error));
    db = open_store(path, PETAL_OPTIONS(.filter_bits_per_key = 4));
    EXPECT_OK(petal_compact(db, &error));
    EXPECT(second_filter_bytes(db) > 0);
    expect_every_key(db);
    EXPECT_OK(petal_close(db, &error));
}

static void for_each_release(void (*check)(const char *release, const char *path))
{
    check(COMPAT_FOLDER, test_path("golden")); /* Release 1.0's files lie at the top. */
    frozen_for_each("releases", check);
}

START_TEST(every_key_is_right_when_opened_read_only)
{
    for_each_release(check_read_only);
}
END_TEST

START_TEST(every_key_is_right_after_recovery_new_writes_and_compaction)
{
    for_each_release(check_recovery_new_writes_and_compaction);
}
END_TEST

START_TEST(its_tables_gain_second_filters_as_they_are_rewritten)
{
    for_each_release(check_second_filters);
}
END_TEST

/* Otherwise the tests above would prove less than they seem to. */
START_TEST(the_golden_store_uses_every_feature)
{
    const char *path = test_path("golden");
    frozen_copy(COMPAT_FOLDER, "golden", path);
    petal_db *db = open_store(path, PETAL_OPTIONS(.read_only = true));
    expect_every_key(db);
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));

    unsigned levels = 0, filters = 0, prefix_filters = 0, compressed = 0, plain = 0;
    for (size_t i = 0; petal_stats_table(stats, i); i++) {
        const petal_table_stats *table = petal_stats_table(stats, i);
        if (table->run == PETAL_NO_RUN)
            continue;
        levels |= 1U << table->level;
        filters |= 1U << table->filter;
        prefix_filters |= table->reads.prefix_skips > 0 ? 1U << table->filter : 0;
        compressed += table->file_bytes < table->raw_bytes;
        plain += table->filter == PETAL_FILTER_RIBBON && table->file_bytes > table->raw_bytes;
    }
    const unsigned both_kinds = 1U << PETAL_FILTER_BLOOM | 1U << PETAL_FILTER_RIBBON;
    ck_assert_int_ge(__builtin_popcount(levels), 3);
    ck_assert_uint_eq(filters, both_kinds | 1U << PETAL_FILTER_NONE);
    ck_assert_uint_eq(prefix_filters, both_kinds);
    EXPECT(compressed > 0 && plain > 0);

    const petal_store_stats *totals = petal_stats_store(stats);
    EXPECT(totals->tombstones > 0 && totals->range_deletes >= 4 && totals->reads.filter_negatives > 0);
    EXPECT(totals->recovered_writes > 0 && totals->dropped_log_bytes == 0 && !totals->closed_cleanly);
    petal_stats_free(stats);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

TEST_SUITE(its_tables_gain_second_filters_as_they_are_rewritten, every_key_is_right_when_opened_read_only,
           every_key_is_right_after_recovery_new_writes_and_compaction, the_golden_store_uses_every_feature)
