/* The store against a sorted array, under random use of every feature at once. See support/workload.h. */
#include "support/allocator.h"
#include "support/workload.h"

static const workload_mix everything = {.write = 200,
                                        .transaction = 40,
                                        .read = 150,
                                        .snapshot = 8,
                                        .walk = 30,
                                        .view = 3,
                                        .clock = 10,
                                        .background_work = 5,
                                        .reopen = 2};

static void run(workload_plan plan, uint64_t seed, size_t steps)
{
    workload *w = workload_new(plan, seed);
    workload_run(w, steps);
    workload_finish(w);
    workload_free(w);
    EXPECT(allocator_live_bytes() == 0);
}

START_TEST(every_feature_at_once_agrees_with_the_model)
{
    FOR_EACH_SEED(seed, 60)
    {
        run((workload_plan){.keys = (size_t)MODEL_MAX_KEYS >> seed % 4, .mix = everything}, seed, 2000);
    }
}
END_TEST

START_TEST(background_threads_change_no_answer)
{
    FOR_EACH_SEED(seed, 12)
    {
        run((workload_plan){.keys = (size_t)MODEL_MAX_KEYS >> seed % 3, .mix = everything, .threads = true},
            seed, 2000);
    }
}
END_TEST

START_TEST(ingests_large_values_and_zstd_agree_with_the_model)
{
    FOR_EACH_SEED(seed, 16)
    {
        run((workload_plan){.keys = (size_t)MODEL_MAX_KEYS >> seed % 3,
                            .mix = everything,
                            .threads = seed % 4 == 0,
                            .formats = true},
            seed, 1200);
    }
}
END_TEST

START_TEST(several_shared_handles_agree_with_the_model)
{
    FOR_EACH_SEED(seed, 24)
    {
        workload *w = workload_new((workload_plan){.keys = (size_t)MODEL_MAX_KEYS >> seed % 5,
                                                   .mix = everything,
                                                   .threads = seed % 4 == 3,
                                                   .shared = true,
                                                   .plain = seed % 3 == 0,
                                                   .formats = seed % 2 == 1},
                                   seed);
        w->stay_on_disk =
            w->plan.threads; /* Copying the disk would race with the threads' use of their page. */
        workload_run(w, 1500);
        workload_finish(w);
        workload_free(w);
        EXPECT(allocator_live_bytes() == 0);
    }
}
END_TEST

START_TEST(second_filters_and_the_summary_change_no_answer)
{
    bool second_filter_said_no = false;
    bool summary_said_no = false;
    FOR_EACH_SEED(seed, 8)
    {
        workload *w = workload_new((workload_plan){.keys = MODEL_MAX_KEYS,
                                                   .mix = everything,
                                                   .threads = seed % 4 == 3,
                                                   .plain = seed % 2 == 0,
                                                   .formats = seed % 3 == 1,
                                                   .warm = true},
                                   seed);
        while (w->steps < 3000) {
            workload_run(w, 50);
            const petal_read_counts reads =
                w->store.db ? store_stats(w->store.db).reads : (petal_read_counts){0};
            second_filter_said_no |= reads.second_filter_negatives > 0;
            summary_said_no |= reads.summary_negatives > 0;
        }
        workload_finish(w);
        workload_free(w);
        EXPECT(allocator_live_bytes() == 0);
    }
    EXPECT(test_setting("PETAL_SEED", 0) || (second_filter_said_no && summary_said_no));
}
END_TEST

static uint32_t count_levels(petal_db *db)
{
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    uint32_t levels = 0;
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        levels |= 1U << petal_stats_table(stats, i)->level;
    petal_stats_free(stats);
    return (uint32_t)__builtin_popcount(levels);
}

START_TEST(a_tree_of_several_levels_agrees_with_the_model)
{
    const workload_mix mix = {
        .write = 600, .read = 300, .snapshot = 10, .walk = 30, .clock = 1, .background_work = 1, .reopen = 2};
    FOR_EACH_SEED(seed, 6)
    {
        workload *w = workload_new(
            (workload_plan){.keys = MODEL_MAX_KEYS, .mix = mix, .plain = true, .bulky = true}, seed);
        do
            workload_run(w, 50);
        while (w->steps < 20000 && (!w->store.db || count_levels(w->store.db) < 4));
        EXPECT(w->steps < 20000);
        w->history.keys.plain = seed % 2;
        workload_run(w, 1200);
        workload_finish(w);
        workload_free(w);
    }
}
END_TEST

START_TEST(every_snapshot_of_few_keys_with_many_versions_agrees_with_the_model)
{
    const workload_mix mix = {.write = 200, .read = 60, .snapshot = 40, .clock = 5, .background_work = 4};
    FOR_EACH_SEED(seed, 18)
    {
        run((workload_plan){.keys = 1 + seed % 6, .mix = mix}, seed, 2000);
    }
}
END_TEST

START_TEST(iterators_that_change_direction_over_deleted_and_overwritten_keys_agree_with_the_model)
{
    const workload_mix mix = {.write = 100, .snapshot = 10, .walk = 150, .clock = 3, .background_work = 3};
    FOR_EACH_SEED(seed, 18)
    {
        run((workload_plan){.keys = 24, .mix = mix}, seed, 2000);
    }
}
END_TEST

START_TEST(an_expired_key_never_uncovers_an_older_value_whatever_the_clock_does)
{
    const workload_mix mix = {.write = 60,
                              .transaction = 15,
                              .read = 40,
                              .snapshot = 5,
                              .view = 4,
                              .clock = 30,
                              .background_work = 8,
                              .reopen = 5};
    FOR_EACH_SEED(seed, 18)
    {
        run((workload_plan){.keys = 32, .mix = mix}, seed, 1500);
    }
}
END_TEST

TEST_SUITE(several_shared_handles_agree_with_the_model, second_filters_and_the_summary_change_no_answer,
           every_feature_at_once_agrees_with_the_model, background_threads_change_no_answer,
           ingests_large_values_and_zstd_agree_with_the_model, a_tree_of_several_levels_agrees_with_the_model,
           every_snapshot_of_few_keys_with_many_versions_agrees_with_the_model,
           iterators_that_change_direction_over_deleted_and_overwritten_keys_agree_with_the_model,
           an_expired_key_never_uncovers_an_older_value_whatever_the_clock_does)
