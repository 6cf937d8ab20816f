/* Adding, asking, removing and merging. */
#include "support/allocator.h"
#include "unit/bloom/items.h"

#include <pthread.h>

static bool remove_item(petal_bloom *filter, uint64_t number)
{
    bool removed = false;
    EXPECT_OK(petal_bloom_remove(filter, ITEM(number), &removed, &error));
    return removed;
}

START_TEST(many_at_once_is_the_same_as_one_by_one)
{
    enum { COUNT = 1001 };
    uint64_t numbers[COUNT];
    petal_slice items[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        numbers[i] = i % 3 ? i : i / 6; /* Some repeat, also within a batch. */
        items[i] = pt_slice(&numbers[i], i ? sizeof numbers[i] : 0);
    }
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        const petal_bloom_options *options =
            PETAL_BLOOM(.kind = kind, .capacity = 200, .error_rate = 0.05, .seed = 9);
        petal_bloom *single = make(options);
        petal_bloom *batched = make(options);
        bool answers[COUNT];
        EXPECT_OK(petal_bloom_add_many(batched, COUNT / 2, items, answers, &error));
        for (size_t i = 0; i < COUNT / 2; i++) {
            const bool was_there = petal_bloom_may_contain(single, items[i]);
            bool was_new = false;
            EXPECT_OK(petal_bloom_add(single, items[i], &was_new, &error));
            EXPECT(was_new == !was_there && was_new == answers[i]);
        }
        EXPECT(fingerprint(single) == fingerprint(batched));
        EXPECT_OK(petal_bloom_may_contain_many(batched, COUNT, items, answers, &error));
        for (size_t i = 0; i < COUNT; i++)
            EXPECT(answers[i] == petal_bloom_may_contain(single, items[i]));
        petal_bloom_free(single);
        petal_bloom_free(batched);
    }
}
END_TEST

START_TEST(positions_and_cells_explain_each_answer)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .capacity = 300, .error_rate = 0.1));
        add_range(filter, 0, 700);
        for (uint64_t i = 0; i < 3000; i++) {
            uint64_t positions[PETAL_BLOOM_MAX_PROBES];
            bool maybe = false;
            uint32_t probes = 0;
            for (uint32_t stage = 0; (probes = petal_bloom_positions(filter, stage, ITEM(i), positions));
                 stage++) {
                while (probes && petal_bloom_cell(filter, stage, positions[probes - 1], NULL))
                    probes--;
                maybe |= probes == 0;
            }
            EXPECT(maybe == petal_bloom_may_contain(filter, ITEM(i)));
        }
        petal_bloom_free(filter);
    }
}
END_TEST

/* Crowded filters, so that counters stick and regions collide. */
START_TEST(removing_items_never_hides_the_others)
{
    enum { ITEMS = 60 };
    FOR_EACH_SEED(seed, 60)
    {
        uint64_t random = seed;
        const petal_bloom_kind kind = seed % 2 ? PETAL_BLOOM_COUNTING : PETAL_BLOOM_DELETABLE;
        const uint64_t bits = 1 + test_below(&random, 1000);
        const uint32_t region_bits = seed % 2 ? 0 : (uint32_t)test_below(&random, 9);
        const petal_bloom_options *options =
            PETAL_BLOOM(.kind = kind, .bits = bits, .probes = 4, .region_bits = region_bits);
        petal_bloom *filter = make(options);
        petal_bloom *other = make(options);
        unsigned copies[ITEMS] = {0};
        for (int step = 0; step < 600; step++) {
            const size_t item = test_below(&random, ITEMS);
            if (copies[item] && test_below(&random, 3)) {
                remove_item(filter, item);
                copies[item]--;
            } else {
                petal_bloom_clear(other);
                add_range(step % 2 ? filter : other, item, item + 1);
                EXPECT_OK(petal_bloom_merge(filter, other, &error));
                copies[item]++;
            }
            for (size_t i = 0; i < ITEMS; i++)
                EXPECT(!copies[i] || petal_bloom_may_contain(filter, ITEM(i)));
        }
        petal_bloom_free(filter);
        petal_bloom_free(other);
    }
}
END_TEST

START_TEST(a_counting_filter_is_empty_again_once_all_is_removed)
{
    petal_bloom *filter = make(PETAL_BLOOM(.kind = PETAL_BLOOM_COUNTING, .capacity = 5000));
    const uint64_t empty = fingerprint(filter);
    add_range(filter, 0, 5000);
    for (uint64_t i = 0; i < 5000; i++)
        EXPECT(remove_item(filter, i));
    EXPECT(fingerprint(filter) == empty);
    petal_bloom_free(filter);
}
END_TEST

START_TEST(a_counter_sticks_at_15_and_leaves_its_neighbour_alone)
{
    petal_bloom *filter = make(PETAL_BLOOM(.kind = PETAL_BLOOM_COUNTING, .bits = 2, .probes = 1));
    uint64_t positions[PETAL_BLOOM_MAX_PROBES];
    EXPECT(petal_bloom_positions(filter, 0, ITEM(1), positions) == 1);
    for (uint32_t copies = 1; copies <= 40; copies++) {
        add_range(filter, 1, 2);
        bool stuck = false;
        EXPECT(petal_bloom_cell(filter, 0, positions[0], &stuck) == PT_MIN(copies, 15) &&
               stuck == (copies >= 15));
    }
    EXPECT_OK(petal_bloom_merge(filter, filter, &error));
    for (int i = 0; i < 100; i++)
        EXPECT(!remove_item(filter, 1) && petal_bloom_may_contain(filter, ITEM(1)));
    EXPECT(petal_bloom_cell(filter, 0, 1 - positions[0], NULL) == 0 && info_of(filter).stuck == 0.5);
    petal_bloom_free(filter);
}
END_TEST

START_TEST(removing_a_surely_absent_item_changes_nothing)
{
    for (petal_bloom_kind kind = PETAL_BLOOM_COUNTING; kind <= PETAL_BLOOM_DELETABLE; kind++) {
        petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .bits = 100, .probes = 5));
        add_range(filter, 0, 20);
        const uint64_t before = fingerprint(filter);
        for (uint64_t i = 20; i < 2000; i++)
            EXPECT(petal_bloom_may_contain(filter, ITEM(i)) || !remove_item(filter, i));
        EXPECT(fingerprint(filter) == before);
        petal_bloom_free(filter);
    }
}
END_TEST

START_TEST(a_deletable_filter_removes_nine_in_ten_and_says_which)
{
    petal_bloom *filter = make(PETAL_BLOOM(.kind = PETAL_BLOOM_DELETABLE, .capacity = 10000));
    add_range(filter, 0, 10000);
    uint64_t removals = 0;
    for (uint64_t i = 0; i < 10000; i++) {
        const bool removed = remove_item(filter, i);
        EXPECT(removed != petal_bloom_may_contain(filter, ITEM(i)));
        removals += removed;
    }
    EXPECT(removals > 8800 && removals < 9300);
    petal_bloom_free(filter);
}
END_TEST

START_TEST(a_union_is_the_filter_of_both_sets)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        const petal_bloom_options *options = PETAL_BLOOM(.kind = kind, .capacity = 3000);
        petal_bloom *filters[] = {make(options), make(options), make(options)};
        add_range(filters[0], 0, 1500);
        add_range(filters[1], 1000, 2500);
        EXPECT_OK(petal_bloom_merge(filters[0], filters[1], &error));
        EXPECT(count_maybes(filters[0], 0, 2500) == 2500);
        add_range(filters[2], 0, 1500);
        add_range(filters[2], 1000, 2500);
        EXPECT(fingerprint(filters[0]) == fingerprint(filters[2]));
        for (size_t i = 0; i < 3; i++)
            petal_bloom_free(filters[i]);
    }
}
END_TEST

START_TEST(grown_scalable_filters_merge_at_the_sum_of_their_rates)
{
    const petal_bloom_options *options = PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 100);
    petal_bloom *small = make(options);
    petal_bloom *large = make(options);
    add_range(small, 0, 3000);
    add_range(large, 3000, 20000);
    const double sum = info_of(small).current_rate + info_of(large).current_rate;
    EXPECT_OK(petal_bloom_merge(small, large, &error));
    EXPECT(count_maybes(small, 0, 20000) == 20000 && info_of(small).current_rate <= sum);
    const uint64_t merged = fingerprint(small);
    EXPECT_OK(petal_bloom_merge(small, large, &error));
    EXPECT_OK(petal_bloom_merge(small, small, &error));
    EXPECT(fingerprint(small) == merged);
    add_range(small, 20000, 60000);
    EXPECT(count_maybes(small, 0, 60000) == 60000 && info_of(small).current_rate < 0.02);
    petal_bloom_free(small);
    petal_bloom_free(large);
}
END_TEST

START_TEST(filters_of_different_shapes_do_not_merge)
{
    const petal_bloom_kind kind = PETAL_BLOOM_DELETABLE;
    const struct {
        const char *difference;
        const petal_bloom_options *options;
    } cases[] = {
        {"kind", PETAL_BLOOM(.bits = 100, .probes = 3)},
        {"bits", PETAL_BLOOM(.kind = kind, .bits = 101, .probes = 3)},
        {"probes", PETAL_BLOOM(.kind = kind, .bits = 100, .probes = 4)},
        {"seed", PETAL_BLOOM(.kind = kind, .bits = 100, .probes = 3, .seed = 1)},
        {"region", PETAL_BLOOM(.kind = kind, .bits = 100, .probes = 3, .region_bits = 5)},
    };
    petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .bits = 100, .probes = 3));
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        petal_bloom *other = make(cases[i].options);
        add_range(other, 0, 10);
        petal_error error;
        EXPECT(petal_bloom_merge(filter, other, &error) == PETAL_INVALID);
        EXPECT(strstr(error.message, cases[i].difference) && info_of(filter).fill == 0);
        petal_bloom_free(other);
    }
    petal_bloom_free(filter);
}
END_TEST

START_TEST(a_scalable_filter_that_cannot_grow_loses_nothing)
{
    petal_bloom *filter = make(PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 10));
    uint64_t count = 0;
    for (uint64_t nth = 1; nth <= 2; nth++) {
        allocator_fail_at(nth, true);
        while (petal_bloom_add(filter, ITEM(count), NULL, NULL) == PETAL_OK)
            count++;
        allocator_fail_at(0, false);
        EXPECT(count_maybes(filter, 0, count + 1) == count && info_of(filter).stages == 1);
    }
    add_range(filter, count, 1000);
    EXPECT(count_maybes(filter, 0, 1000) == 1000);
    petal_bloom_free(filter);
}
END_TEST

START_TEST(bad_arguments_are_refused_and_never_mean_absent)
{
    petal_bloom *filter = make(PETAL_BLOOM(.capacity = 10));
    const petal_slice bad = {NULL, 5};
    EXPECT(petal_bloom_may_contain(NULL, ITEM(1)) && petal_bloom_may_contain(filter, bad));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_new(PETAL_BLOOM(.capacity = 10), NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_add(NULL, ITEM(1), NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_add(filter, bad, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_add_many(filter, 1, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID,
                  petal_bloom_may_contain_many(filter, 1, &(petal_slice){"a", 1}, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_remove(filter, ITEM(1), NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_merge(filter, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_get_info(filter, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_to_bytes(filter, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_bloom_solve(NULL, &error));
    EXPECT_OK(petal_bloom_add_many(filter, 0, NULL, NULL, &error));
    EXPECT_OK(petal_bloom_add(filter, pt_slice(NULL, 0), NULL, &error));
    EXPECT(petal_bloom_may_contain(filter, petal_str("")) &&
           petal_bloom_cell(filter, 0, UINT64_MAX, NULL) == 0);
    petal_bloom_clear(NULL);
    petal_bloom_free(NULL);
    petal_bloom_free(filter);
}
END_TEST

static void *read_filter(void *filter)
{
    EXPECT(count_maybes(filter, 0, 5000) == 5000 && info_of(filter).items > 0 && fingerprint(filter));
    return NULL;
}

START_TEST(many_threads_may_ask_at_once)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .capacity = 2000));
        add_range(filter, 0, 5000);
        pthread_t threads[4];
        for (size_t i = 0; i < 4; i++)
            EXPECT(pthread_create(&threads[i], NULL, read_filter, filter) == 0);
        for (size_t i = 0; i < 4; i++)
            EXPECT(pthread_join(threads[i], NULL) == 0);
        petal_bloom_free(filter);
    }
}
END_TEST

TEST_SUITE(many_at_once_is_the_same_as_one_by_one, positions_and_cells_explain_each_answer,
           removing_items_never_hides_the_others, a_counting_filter_is_empty_again_once_all_is_removed,
           a_counter_sticks_at_15_and_leaves_its_neighbour_alone,
           removing_a_surely_absent_item_changes_nothing,
           a_deletable_filter_removes_nine_in_ten_and_says_which, a_union_is_the_filter_of_both_sets,
           grown_scalable_filters_merge_at_the_sum_of_their_rates, filters_of_different_shapes_do_not_merge,
           a_scalable_filter_that_cannot_grow_loses_nothing, bad_arguments_are_refused_and_never_mean_absent,
           many_threads_may_ask_at_once)
