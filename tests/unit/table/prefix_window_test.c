/* Iterators whose bounds span a few prefixes, and bounds that are set again. */
#include "base/slice.h"
#include "support/allocator.h"
#include "support/store.h"

#define OPTIONS(...)                                                                                         \
    PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true,                             \
                  .cache_size = PETAL_NO_CACHE, __VA_ARGS__)

/* A time series: id (2 bytes) | minute (2) | second (1). The prefix is the id and the minute. */
#define IDS 300
#define MINUTES_APART 200
#define BUSY_MINUTES 20

typedef struct event_key {
    uint8_t bytes[5];
} event_key;

static petal_slice event(event_key *key, unsigned id, unsigned minute, size_t size)
{
    *key = (event_key){{(uint8_t)(id >> 8), (uint8_t)id, (uint8_t)(minute >> 8), (uint8_t)minute, 30}};
    return pt_slice(key->bytes, size);
}

static store time_series(void)
{
    store s = store_new(OPTIONS(.prefix_length = 4));
    event_key key;
    for (unsigned id = 0; id < IDS; id++)
        for (unsigned i = 0; i < BUSY_MINUTES; i++)
            EXPECT_OK(
                petal_put(s.db, NULL, event(&key, id, i * MINUTES_APART, 5), petal_str("an event"), &error));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_preload(s.db, PETAL_PRELOAD_FILTERS, &error));
    return s;
}

static uint64_t reads_for_empty_windows(const store *s, unsigned minutes, bool ignore_filters)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s->db, PETAL_READ(.ignore_filters = ignore_filters), &iter, &error));
    const uint64_t before = disk_count(s->disk).reads;
    for (unsigned i = 0; i < IDS * (BUSY_MINUTES - 1); i++) {
        const unsigned id = i * 97 % IDS;
        const unsigned first = i / IDS * MINUTES_APART + 10;
        event_key lower;
        event_key upper;
        EXPECT_OK(petal_iter_set_bounds(
            iter,
            PETAL_READ(.lower = event(&lower, id, first, 4), .upper = event(&upper, id, first + minutes, 4)),
            &error));
        EXPECT_STATUS(PETAL_NOT_FOUND,
                      i % 2 ? petal_iter_first(iter, &error) : petal_iter_last(iter, &error));
    }
    petal_iter_free(iter);
    return disk_count(s->disk).reads - before;
}

START_TEST(empty_windows_of_16_prefixes_take_a_fifth_of_the_reads)
{
    store s = time_series();
    const uint64_t without = reads_for_empty_windows(&s, 16, true);
    ck_assert_uint_ge(without, IDS * (BUSY_MINUTES - 1));
    ck_assert_uint_lt(reads_for_empty_windows(&s, 16, false), without / 5);
    store_free(&s);
}
END_TEST

START_TEST(the_filter_is_asked_about_64_prefixes_and_no_more)
{
    store s = time_series();
    (void)reads_for_empty_windows(&s, PETAL_MAX_WINDOW_PREFIXES + 1, false);
    EXPECT(store_stats(s.db).reads.prefix_skips == 0);
    (void)reads_for_empty_windows(&s, PETAL_MAX_WINDOW_PREFIXES, false);
    ck_assert_uint_gt(store_stats(s.db).reads.prefix_skips, IDS * BUSY_MINUTES / 3);
    store_free(&s);
}
END_TEST

/* Keys of up to four bytes from around the carries, so that many are shorter than a prefix. */
static petal_slice carry_key(uint8_t *room, uint64_t *random)
{
    static const uint8_t bytes[] = {0, 0, 1, 2, ':', 0xfe, 0xff, 0xff};
    const size_t size = test_below(random, 5);
    for (size_t i = 0; i < size; i++)
        room[i] = bytes[test_below(random, sizeof bytes)];
    return pt_slice(room, size);
}

static size_t count_within(petal_iter *iter, const petal_read_options *bounds)
{
    size_t count = 0;
    EXPECT_OK(petal_iter_set_bounds(iter, bounds, &error));
    for (petal_status at = petal_iter_first(iter, NULL); at == PETAL_OK; at = petal_iter_next(iter, NULL))
        count++;
    return count;
}

START_TEST(a_window_never_hides_a_key)
{
    static const uint32_t delimiters[] = {':', 0xff, PETAL_ZERO_BYTE};
    uint64_t skips = 0;
    FOR_EACH_SEED(seed, 40)
    {
        uint64_t random = seed;
        uint8_t room[3][4];
        store s = {disk_new(seed), NULL};
        for (uint32_t table = 0; table < 6; table++) { /* Each under a rule of its own. */
            store_open(&s, table < 3 ? OPTIONS(.prefix_length = table + 1)
                                     : OPTIONS(.prefix_delimiter = delimiters[table - 3]));
            for (size_t i = 0; i < 6; i++)
                EXPECT_OK(petal_put(s.db, NULL, carry_key(room[0], &random), petal_str(""), &error));
            store_close(&s);
        }
        store_open(&s, PETAL_OPTIONS(.read_only = true));
        petal_iter *filtered = NULL;
        petal_iter *plain = NULL;
        EXPECT_OK(petal_iter_new(s.db, NULL, &filtered, &error));
        EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.ignore_filters = true), &plain, &error));
        for (size_t i = 0; i < 2000; i++) {
            petal_read_options bounds = *PETAL_READ(.lower = carry_key(room[0], &random));
            if (i % 8)
                bounds.upper = carry_key(room[1], &random);
            if (i % 5 == 0)
                bounds.prefix = carry_key(room[2], &random);
            EXPECT(count_within(filtered, &bounds) == count_within(plain, &bounds));
        }
        petal_iter_free(filtered);
        petal_iter_free(plain);
        skips += store_stats(s.db).reads.prefix_skips;
        store_free(&s);
    }
    EXPECT(skips > 100);
}
END_TEST

START_TEST(new_bounds_keep_the_view_and_allocate_nothing)
{
    store s = store_new(OPTIONS(.prefix_delimiter = '/'));
    store_put(s.db, "a/1", "in one table");
    EXPECT_OK(petal_flush(s.db, &error));
    store_put(s.db, "b/1", "in another");
    EXPECT_OK(petal_flush(s.db, &error));
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.prefix = petal_str("a/")), &iter, &error));
    store_put(s.db, "b/2", "too late");
    EXPECT_OK(petal_iter_first(iter, &error));

    /* The bounds may be the iterator's own key. */
    EXPECT_OK(petal_iter_set_bounds(iter, PETAL_READ(.lower = petal_iter_key(iter)), &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_iter_next(iter, &error));
    EXPECT(count_within(iter, NULL) == 2 && count_within(iter, PETAL_READ(.prefix = petal_str("b/"))) == 1);
    EXPECT(count_within(iter, PETAL_READ(.prefix = petal_str("c/"))) == 0);
    const uint64_t before = allocator_calls();
    EXPECT(count_within(iter, PETAL_READ(.prefix = petal_str("a/"))) == 1 && allocator_calls() == before);
    petal_iter_free(iter);
    store_free(&s);
}
END_TEST

START_TEST(a_failure_to_set_bounds_changes_nothing)
{
    store s = store_new(OPTIONS(.prefix_length = 2));
    for (size_t first = 0; first < 30; first += 10) {
        store_put_keys(s.db, first, first + 10, 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    petal_status status = PETAL_NO_MEMORY;
    uint64_t nth = 1;
    for (; status == PETAL_NO_MEMORY; nth++) {
        petal_iter *iter = NULL;
        EXPECT_OK(petal_iter_new(s.db, PETAL_READ(.upper = petal_str(store_key(2).text)), &iter, &error));
        EXPECT_OK(petal_iter_first(iter, &error));
        EXPECT_STATUS(PETAL_INVALID, petal_iter_set_bounds(iter, PETAL_READ(.lower = {NULL, 3}), &error));
        allocator_fail_at(nth, true);
        status = petal_iter_set_bounds(iter, PETAL_READ(.prefix = petal_str("key")), NULL);
        allocator_fail_at(0, false);
        if (status != PETAL_OK) {
            EXPECT_OK(petal_iter_next(iter, &error));
            EXPECT_STATUS(PETAL_NOT_FOUND, petal_iter_next(iter, &error));
        }
        EXPECT(count_within(iter, NULL) == 30);
        petal_iter_free(iter);
    }
    EXPECT(status == PETAL_OK && nth > 4);
    EXPECT_STATUS(PETAL_INVALID, petal_iter_set_bounds(NULL, NULL, &error));
    store_free(&s);
}
END_TEST

TEST_SUITE(empty_windows_of_16_prefixes_take_a_fifth_of_the_reads,
           the_filter_is_asked_about_64_prefixes_and_no_more, a_window_never_hides_a_key,
           new_bounds_keep_the_view_and_allocate_nothing, a_failure_to_set_bounds_changes_nothing)
