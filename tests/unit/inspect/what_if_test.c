/* What-if filters, held against stores that were really built with those filters. */
#include "unit/inspect/starve.h"

#define KEYS ((size_t)6000)
#define UNIFORM(...) PETAL_OPTIONS(.filter_budget = PETAL_BUDGET_UNIFORM, __VA_ARGS__)

static store_text texts[KEYS];
static petal_slice keys[KEYS];

/* Out of order, and some of them twice or beyond the last stored key. */
static void draw_keys(void)
{
    uint64_t random = 1;
    for (size_t i = 0; i < KEYS; i++) {
        texts[i] = store_key(test_below(&random, KEYS + 500));
        keys[i] = petal_str(texts[i].text);
    }
}

/* Three runs with overwrites, tombstones and versions that a snapshot kept, and a memtable. The same calls
 * give the same table numbers, and so the same seeds, whatever the filter. */
static store build(const petal_options *choice, uint32_t prefix_length)
{
    petal_options options = *choice;
    options.create = options.no_threads = options.manual_compaction = true;
    options.prefix_length = prefix_length;
    store s = store_new(&options);
    store_put_keys(s.db, 0, KEYS, 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 1000, 4000, 7, 2);
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    store_put_keys(s.db, 1000, 4000, 21, 0);
    EXPECT_OK(petal_flush(s.db, &error));
    petal_snapshot_free(snapshot);
    store_put_keys(s.db, 3000, 5000, 11, 3);
    EXPECT_OK(petal_flush(s.db, &error));
    store_put_keys(s.db, 0, KEYS, 100, 4);
    return s;
}

static void expect_like_a_real_store(const petal_what_if_result *result, const petal_options *choice,
                                     uint32_t prefix_length)
{
    store real = build(choice, prefix_length);
    for (size_t i = 0; i < KEYS; i++)
        EXPECT(petal_get(real.db, PETAL_READ(.skip_cache = true), keys[i], NULL, NULL) <= PETAL_NOT_FOUND);
    const petal_store_stats stats = store_stats(real.db);
    ck_assert_uint_eq(result->filter_bytes, stats.filter_bytes);
    ck_assert_uint_eq(result->filter_keys, stats.filter_keys);
    ck_assert_uint_eq(result->filter_negatives, stats.reads.filter_negatives);
    ck_assert_uint_eq(result->false_positives + result->true_positives,
                      stats.reads.false_positives + stats.reads.true_positives + stats.reads.unfiltered);
    if (result->filter != PETAL_FILTER_NONE)
        ck_assert_uint_eq(result->false_positives, stats.reads.false_positives);
    ck_assert_double_eq_tol(result->observed_rate, result->predicted_rate,
                            0.001 + (result->predicted_rate / 3));
    store_free(&real);
}

START_TEST(each_choice_counts_as_a_store_built_with_it_does)
{
    const petal_options *const choices[] = {
        UNIFORM(.filter_bits_per_key = 2), UNIFORM(.filter_bits_per_key = 9.6),
        UNIFORM(.filter_bits_per_key = 24),
        UNIFORM(.filter = PETAL_FILTER_RIBBON, .filter_bits_per_key = 4.5),
        UNIFORM(.filter = PETAL_FILTER_NONE)};
    const size_t count = sizeof choices / sizeof choices[0];
    draw_keys();
    for (uint32_t prefix_length = 0; prefix_length <= 10; prefix_length += 10) {
        store s = build(PETAL_OPTIONS(.filter = PETAL_FILTER_BLOOM), prefix_length);
        petal_what_if *what_if = NULL;
        const uint64_t changes = disk_count(s.disk).changes;
        EXPECT_OK(petal_what_if_new(s.db, count, choices, KEYS, keys, &what_if, &error));
        EXPECT(disk_count(s.disk).changes == changes);
        petal_options after = *PETAL_OPTIONS(.create = false);
        EXPECT_OK(petal_get_options(s.db, &after, &error));
        EXPECT(after.filter == PETAL_FILTER_BLOOM && after.filter_bits_per_key == 10);
        store_free(&s);

        for (size_t i = 0; i < count; i++) {
            test_context("choice %zu, prefixes of %u", i, prefix_length);
            expect_like_a_real_store(petal_what_if_get(what_if, i), choices[i], prefix_length);
        }
        EXPECT(!petal_what_if_get(what_if, count));
        petal_what_if_free(what_if);
    }
}
END_TEST

START_TEST(a_run_of_many_tables_is_asked_table_by_table)
{
    store s = store_new(TINY_OPTIONS(.filter_budget = PETAL_BUDGET_UNIFORM, .filter_bits_per_key = 3));
    store_put_keys(s.db, 0, KEYS, 4, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    draw_keys();
    petal_what_if *what_if = NULL;
    const petal_options *as_it_is = NULL;
    EXPECT_OK(petal_what_if_new(s.db, 1, &as_it_is, KEYS, keys, &what_if, &error));
    for (size_t i = 0; i < KEYS; i++)
        EXPECT(petal_get(s.db, PETAL_READ(.skip_cache = true), keys[i], NULL, NULL) <= PETAL_NOT_FOUND);
    const petal_store_stats stats = store_stats(s.db);
    const petal_what_if_result *result = petal_what_if_get(what_if, 0);
    EXPECT(stats.runs == 1 && stats.tables > 2 && result->filter_bits_per_key == 3);
    EXPECT(result->filter_negatives == stats.reads.filter_negatives);
    EXPECT(result->false_positives == stats.reads.false_positives);
    EXPECT(result->true_positives == stats.reads.true_positives);
    petal_what_if_free(what_if);
    store_free(&s);
}
END_TEST

START_TEST(a_shared_budget_wastes_fewer_reads_in_the_same_memory)
{
    const petal_options *const choices[] = {PETAL_OPTIONS(.filter_bits_per_key = 5),
                                            UNIFORM(.filter_bits_per_key = 5)};
    store s = build(PETAL_OPTIONS(.filter_bits_per_key = 10), 0);
    draw_keys();
    petal_what_if *what_if = NULL;
    EXPECT_OK(petal_what_if_new(s.db, 2, choices, KEYS, keys, &what_if, &error));
    const petal_what_if_result *shared = petal_what_if_get(what_if, 0);
    const petal_what_if_result *uniform = petal_what_if_get(what_if, 1);
    ck_assert_double_eq_tol(shared->bits_per_key, uniform->bits_per_key, 0.25);
    ck_assert_uint_lt(shared->false_positives, uniform->false_positives);
    petal_what_if_free(what_if);
    store_free(&s);
}
END_TEST

START_TEST(sets_are_counted_apart_and_the_stores_own_setting_counts_as_real_lookups_do)
{
    const petal_options *const choices[] = {NULL, UNIFORM(.filter = PETAL_FILTER_NONE)};
    store s = build(PETAL_OPTIONS(.filter_bits_per_key = 4), 0);
    draw_keys();
    const store_text text = store_key(1);
    const petal_slice thrice[] = {petal_str(text.text), petal_str(text.text), petal_str(text.text)};
    const petal_key_set sets[] = {{keys, KEYS}, {thrice, 3}};
    petal_what_if *what_if = NULL;
    EXPECT_OK(petal_what_if_compare(s.db, 2, choices, 2, sets, &what_if, &error));
    EXPECT(petal_what_if_get(what_if, 0)->as_built && !petal_what_if_get(what_if, 1)->as_built);
    expect_like_a_real_store(petal_what_if_get(what_if, 0), PETAL_OPTIONS(.filter_bits_per_key = 4), 0);
    const petal_what_if_result *repeated = petal_what_if_get(what_if, 3);
    EXPECT(repeated->false_positives == 3 && repeated->distinct_false_positives == 1 &&
           repeated->distinct_negatives == 0);
    EXPECT(!petal_what_if_get(what_if, 4));
    petal_what_if_free(what_if);
    EXPECT_STATUS(PETAL_INVALID, petal_what_if_compare(s.db, 2, choices, 0, sets, &what_if, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_handle_that_tries_other_filters_answers_as_the_what_if_says)
{
    const petal_options *const choices[] = {
        PETAL_OPTIONS(.filter = PETAL_FILTER_RIBBON, .filter_bits_per_key = 3),
        PETAL_OPTIONS(.filter = PETAL_FILTER_BLOOM, .filter_bits_per_key = 20)};
    draw_keys();
    for (size_t i = 0; i < 4; i++) {
        store s = build(PETAL_OPTIONS(.filter = i < 2 ? PETAL_FILTER_BLOOM : PETAL_FILTER_NONE), 0);
        EXPECT_STATUS(PETAL_INVALID, petal_try_filters(s.db, choices[i % 2], &error));
        store_close(&s);
        store_open(&s, READ_ONLY);
        EXPECT_OK(petal_try_filters(s.db, choices[i % 2], &error));
        for (size_t k = 0; k < KEYS; k++)
            EXPECT(petal_get(s.db, NULL, keys[k], NULL, NULL) <= PETAL_NOT_FOUND);
        const petal_read_counts reads = store_stats(s.db).reads;
        petal_what_if *what_if = NULL;
        EXPECT_OK(petal_what_if_new(s.db, 1, &choices[i % 2], KEYS, keys, &what_if, &error));
        ck_assert_uint_eq(reads.false_positives, petal_what_if_get(what_if, 0)->false_positives);
        ck_assert_uint_eq(reads.true_positives, petal_what_if_get(what_if, 0)->true_positives);
        petal_what_if_free(what_if);
        EXPECT_STATUS(PETAL_INVALID, petal_try_filters(s.db, choices[i % 2], &error));
        store_free(&s);
    }
}
END_TEST

START_TEST(a_planned_filter_has_the_size_and_rate_of_a_real_one)
{
    for (petal_filter_kind kind = PETAL_FILTER_BLOOM; kind <= PETAL_FILTER_RIBBON; kind++) {
        store s = store_new(
            PETAL_OPTIONS(.create = true, .no_threads = true, .filter = kind, .filter_bits_per_key = 7.5));
        store_put_keys(s.db, 0, KEYS, 1, 1);
        EXPECT_OK(petal_compact(s.db, &error));
        ck_assert_uint_eq(store_stats(s.db).filter_bytes, petal_filter_bytes(kind, 7.5, KEYS));
        ck_assert_double_eq_tol(store_stats(s.db).predicted_rate, petal_filter_rate(kind, 7.5, KEYS), 1e-12);
        ck_assert_double_eq_tol((double)petal_filter_bytes(kind, 8, UINT64_C(1000000000000)), 1e12, 1e8);
        EXPECT(petal_filter_bytes(kind, -1, 0) > 0 && petal_filter_rate(kind, 1e9, 0) < 1e-6);
        store_free(&s);
    }
    EXPECT(petal_filter_bytes(PETAL_FILTER_NONE, 10, KEYS) == 0 &&
           petal_filter_rate(PETAL_FILTER_NONE, 10, KEYS) == 1);
}
END_TEST

START_TEST(damage_and_bad_arguments_give_no_result)
{
    store s = sample_killed();
    disk_flip(s.disk, store_file(&s, ".sst", BOTTOM_TABLE).text, PT_FILE_HEADER_SIZE + 20, 1);
    store_open(&s, READ_ONLY);
    const petal_options *too_many = PETAL_OPTIONS(.filter_bits_per_key = 25);
    const petal_options *fine = NULL;
    const petal_slice too_long = {texts, PETAL_MAX_KEY_SIZE + 1};
    petal_what_if *what_if = NULL;
    EXPECT_STATUS(PETAL_INVALID, petal_what_if_new(s.db, 1, &too_many, 0, NULL, &what_if, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_what_if_new(s.db, 1, NULL, 0, NULL, &what_if, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_what_if_new(s.db, 1, &fine, 1, NULL, &what_if, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_what_if_new(s.db, 1, &fine, 1, &too_long, &what_if, &error));
    EXPECT_STATUS(PETAL_CORRUPT, petal_what_if_new(s.db, 1, &fine, 0, NULL, &what_if, &error));
    EXPECT(!what_if && !petal_what_if_get(NULL, 0));
    store_free(&s);
}
END_TEST

static petal_status try_two_filters(const store *s, petal_error *error)
{
    const petal_options *const choices[] = {NULL, PETAL_OPTIONS(.filter = PETAL_FILTER_RIBBON)};
    const store_text text = store_key(7);
    const petal_slice key = petal_str(text.text);
    petal_what_if *what_if = NULL;
    TRY(petal_what_if_new(s->db, 2, choices, 1, &key, &what_if, error));
    EXPECT(petal_what_if_get(what_if, 1)->true_positives == 1);
    EXPECT(petal_what_if_get(what_if, 1)->filter_keys == petal_what_if_get(what_if, 0)->filter_keys);
    petal_what_if_free(what_if);
    return PETAL_OK;
}

START_TEST(a_failed_allocation_leaks_nothing)
{
    expect_starving_is_harmless(try_two_filters);
}
END_TEST

TEST_SUITE(sets_are_counted_apart_and_the_stores_own_setting_counts_as_real_lookups_do,
           a_handle_that_tries_other_filters_answers_as_the_what_if_says,
           a_planned_filter_has_the_size_and_rate_of_a_real_one,
           each_choice_counts_as_a_store_built_with_it_does, a_run_of_many_tables_is_asked_table_by_table,
           a_shared_budget_wastes_fewer_reads_in_the_same_memory, damage_and_bad_arguments_give_no_result,
           a_failed_allocation_leaks_nothing)
