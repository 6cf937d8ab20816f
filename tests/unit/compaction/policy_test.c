/* The shape that compaction gives a store. */
#include "compaction/plan.h"
#include "support/store.h"

#include <math.h>

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 32 << 10, __VA_ARGS__)

/* Puts the even keys that come `first` to `end` in a fixed shuffle of half a million. */
static void put_shuffled(petal_db *db, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const size_t number = 2 * (size_t)(i * UINT64_C(194867) % 500009);
        store_put_keys(db, number, number + 1, 1, 1);
    }
}

/* The bits per key of the newest table and of the oldest. */
static void bits_at_the_ends(petal_db *db, double *newest, double *oldest)
{
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    *newest = petal_stats_table(stats, 0)->bits_per_key;
    *oldest = petal_stats_table(stats, (size_t)petal_stats_store(stats)->tables - 1)->bits_per_key;
    petal_stats_free(stats);
}

/* Means over the moments of a load, after its first eighth. */
typedef struct load_means {
    double bits, least_bits, most_bits, predicted_rate;
} load_means;

static load_means watch_load(const petal_options *options, bool pauses)
{
    store s = store_new(options);
    load_means means = {.least_bits = 24};
    put_shuffled(s.db, 0, 16000);
    for (size_t end = 18000, moments = 56; end <= 128000; end += 2000) {
        put_shuffled(s.db, end - 2000, end);
        if (pauses)
            EXPECT_OK(petal_wait_idle(s.db, &error));
        const petal_store_stats stats = store_stats(s.db);
        means.bits += stats.bits_per_key / (double)moments;
        means.predicted_rate += stats.predicted_rate / (double)moments;
        means.least_bits = fmin(means.least_bits, stats.bits_per_key);
        means.most_bits = fmax(means.most_bits, stats.bits_per_key);
    }
    store_free(&s);
    return means;
}

#define LOAD(...) PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 512 << 10, __VA_ARGS__)

START_TEST(through_a_load_the_mean_swings_about_the_budget_and_averages_within_five_percent_of_it)
{
    const double budgets[] = {4, 10, 16.5};
    for (size_t b = 0; b < 3; b++) {
        const petal_filter_kind kind = b == 1 ? PETAL_FILTER_RIBBON : PETAL_FILTER_BLOOM;
        const load_means means = watch_load(LOAD(.filter = kind, .filter_bits_per_key = budgets[b]), true);
        test_context("budget %g: %g, from %g to %g", budgets[b], means.bits, means.least_bits,
                     means.most_bits);
        EXPECT(means.bits > 0.95 * budgets[b] && means.bits < 1.05 * budgets[b]);
        EXPECT(means.least_bits > budgets[b] - 0.41 && means.most_bits < 1.14 * budgets[b]);
    }
}
END_TEST

START_TEST(a_load_that_never_pauses_wastes_fewer_reads_under_a_shared_budget)
{
    const load_means shared = watch_load(LOAD(.filter_budget = PETAL_BUDGET_SHARED), false);
    const load_means uniform = watch_load(LOAD(.filter_budget = PETAL_BUDGET_UNIFORM), false);
    test_context("%g at %g bits; %g at %g", shared.predicted_rate, shared.bits, uniform.predicted_rate,
                 uniform.bits);
    EXPECT(shared.bits < 1.03 * uniform.bits && shared.predicted_rate < 0.65 * uniform.predicted_rate);
}
END_TEST

START_TEST(a_store_that_has_settled_into_one_run_has_its_full_bits)
{
    store s = store_new(LOAD(.cache_size = 0));
    size_t end = 0;
    for (; store_stats(s.db).compactions < 2; end += 100)
        put_shuffled(s.db, end, end + 100);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).runs == 1 && store_stats(s.db).bits_per_key < 9.7); /* Writes may go on. */
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(store_stats(s.db).bits_per_key >= 10);

    /* Now the flush that fills level 0 is the last. */
    for (const uint64_t before = store_stats(s.db).compactions; store_stats(s.db).compactions == before;
         end += 5000) {
        put_shuffled(s.db, end, end + 5000);
        EXPECT_OK(petal_flush(s.db, &error));
        EXPECT_OK(petal_wait_idle(s.db, &error));
    }
    EXPECT(store_stats(s.db).runs == 1 && store_stats(s.db).bits_per_key >= 10);
    store_free(&s);
}
END_TEST

static void count_rewrites(void *context, const petal_event *event)
{
    *(size_t *)context +=
        event->kind == PETAL_EVENT_COMPACTION && event->reason == PETAL_REASON_FILTER_BUDGET;
}

START_TEST(no_table_is_rewritten_for_its_filter_while_the_setting_stays)
{
    const double budgets[] = {2, 4, 10, 24};
    for (size_t i = 0; i < 8; i++) {
        test_context("%g bits, %s", budgets[i / 2], i % 2 ? "flushed" : "not flushed");
        size_t rewrites = 0;
        store s = store_new(OPTIONS(.filter_bits_per_key = budgets[i / 2], .on_event = count_rewrites,
                                    .event_context = &rewrites));
        for (size_t end = 0; end < 12000; end += 300) {
            put_shuffled(s.db, end, end + 300);
            if (i % 2)
                EXPECT_OK(petal_flush(s.db, &error));
            EXPECT_OK(petal_wait_idle(s.db, &error));
        }
        EXPECT(store_stats(s.db).compactions > 2 && rewrites == 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_change_of_one_bit_either_way_is_met_whatever_level_0_holds)
{
    for (size_t i = 0; i < 2; i++) {
        store s = store_new(LOAD(.cache_size = 0));
        put_shuffled(s.db, 0, 100000);
        EXPECT_OK(petal_compact(s.db, &error));
        put_shuffled(s.db, 100000, 101000);
        EXPECT_OK(petal_flush(s.db, &error));
        store_close(&s);
        const double budget = i ? 11 : 9;
        store_open(&s, LOAD(.filter_bits_per_key = budget));
        EXPECT_OK(petal_wait_idle(s.db, &error));
        test_context("%g bits for %g", store_stats(s.db).bits_per_key, budget);
        EXPECT(fabs(store_stats(s.db).bits_per_key - budget) < 0.05 * budget);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_young_store_merges_level_0_sooner_whatever_its_filters)
{
    for (petal_filter_kind kind = PETAL_FILTER_BLOOM; kind <= PETAL_FILTER_NONE; kind++) {
        store s = store_new(OPTIONS(.filter = kind));
        uint64_t flushes_at[4];
        for (size_t merges = 0, end = 0; merges < 4; merges++) {
            for (; store_stats(s.db).compactions == merges; end += 50)
                put_shuffled(s.db, end, end + 50);
            flushes_at[merges] = store_stats(s.db).flushes;
        }
        EXPECT(flushes_at[0] == PT_LEVEL0_COMPACT_YOUNG &&
               flushes_at[3] - flushes_at[2] == PT_LEVEL0_COMPACT);
        store_free(&s);
    }
}
END_TEST

START_TEST(keys_in_order_get_the_plain_budget_and_their_tables_are_never_rewritten)
{
    store s = store_new(LOAD(.cache_size = 0));
    store_put_keys(s.db, 0, 100000, 1, 1);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.compactions > 0 && stats.compaction_bytes == 0 && fabs(stats.bits_per_key - 10) < 0.2);
    store_free(&s);
}
END_TEST

START_TEST(a_shared_budget_favours_small_runs_and_wastes_fewer_reads_than_a_uniform_one)
{
    uint64_t wasted[2];
    for (size_t uniform = 0; uniform < 2; uniform++) {
        store s =
            store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .cache_size = PETAL_NO_CACHE,
                                    .filter_budget = uniform ? PETAL_BUDGET_UNIFORM : PETAL_BUDGET_SHARED));
        put_shuffled(s.db, 0, 100000);
        EXPECT_OK(petal_compact(s.db, &error));
        for (size_t run = 0; run < 3; run++) {
            put_shuffled(s.db, 100000 + 1000 * run, 101000 + 1000 * run);
            EXPECT_OK(petal_flush(s.db, &error));
        }
        double newest = 0;
        double oldest = 0;
        bits_at_the_ends(s.db, &newest, &oldest);
        EXPECT(oldest < 10.1 && (uniform ? newest < 10.6 : newest > 16));
        store_expect_keys(s.db, 1, 1000000, 10, 0);
        wasted[uniform] = store_stats(s.db).reads.false_positives;
        store_free(&s);
    }
    EXPECT(wasted[0] * 3 < wasted[1]);
}
END_TEST

START_TEST(a_new_budget_is_met_once_idle_and_kinds_of_filter_mix)
{
    store s = store_new(OPTIONS(.cache_size = 0));
    put_shuffled(s.db, 0, 30000);
    store_close(&s);
    store_open(&s, OPTIONS(.filter = PETAL_FILTER_RIBBON, .filter_bits_per_key = 14));
    EXPECT_OK(petal_wait_idle(s.db, &error));
    const double mean = store_stats(s.db).bits_per_key;
    EXPECT(mean > 14 * 0.95 && mean < 14 * 1.05 && store_count_keys(s.db) == 30000);
    store_free(&s);
}
END_TEST

START_TEST(runs_are_merged_in_a_pause_only_once_lookups_have_paid_for_it)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    put_shuffled(s.db, 0, 100000);
    EXPECT_OK(petal_compact(s.db, &error));
    for (size_t run = 0; run < 3; run++) {
        put_shuffled(s.db, 100000 + 1000 * run, 101000 + 1000 * run);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    const struct {
        size_t lookups, runs;
    } steps[] = {{100, 4}, {40000, 2}, {40000, 2}, {200000, 1}};
    for (size_t i = 0; i < 4; i++) {
        store_expect_keys(s.db, 100001, 100001 + 2 * steps[i].lookups, 2, 0);
        EXPECT_OK(petal_wait_idle(s.db, &error));
        EXPECT(store_stats(s.db).runs == steps[i].runs);
    }
    store_free(&s);
}
END_TEST

START_TEST(the_last_level_holds_most_of_the_data)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 8 << 10));
    put_shuffled(s.db, 0, 60000);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    uint64_t bytes[PT_LEVELS] = {0};
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(s.db, &stats, &error));
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        bytes[petal_stats_table(stats, i)->level] += petal_stats_table(stats, i)->file_bytes;
    const petal_store_stats *store_totals = petal_stats_store(stats);
    EXPECT(bytes[5] > 0 && bytes[3] == 0 && bytes[PT_LAST_LEVEL] > store_totals->table_bytes * 8 / 10 &&
           store_totals->tables < 60);
    petal_stats_free(stats);
    store_free(&s);
}
END_TEST

START_TEST(keys_that_arrive_in_order_are_hardly_rewritten)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 256 << 10));
    store_put_keys(s.db, 0, 150000, 1, 1);
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.compactions > 0 && stats.compaction_bytes < stats.flush_bytes);
    store_free(&s);
}
END_TEST

static void seek_first(petal_db *db, const petal_snapshot *snapshot, unsigned times)
{
    for (unsigned i = 0; i < times; i++) {
        petal_iter *iter = NULL;
        EXPECT_OK(petal_iter_new(db, PETAL_READ(.snapshot = snapshot), &iter, &error));
        EXPECT_OK(petal_iter_first(iter, &error));
        petal_iter_free(iter);
    }
}

START_TEST(tombstones_that_iterators_keep_stepping_over_are_cleared_away)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true));
    store_put_keys(s.db, 0, 50000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, 1000, 1, 0); /* As at the head of a queue. Too few to be dense. */
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).memtable_entries == 1000);

    /* Iterators remember what they have crossed, so they give no reason for a flush. */
    seek_first(s.db, NULL, 60);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).memtable_entries == 1000 && store_stats(s.db).skipped_entries < 2000 + 60 * 32);

    /* But under an older snapshot than the last of them, they must step over the tombstones each time. */
    EXPECT_OK(petal_flush(s.db, &error));
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    store_put_keys(s.db, 50000, 50001, 1, 0);
    seek_first(s.db, NULL, 1);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).tombstones == 1000);
    seek_first(s.db, snapshot, 200);
    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).tombstones == 0 && store_stats(s.db).entries == 49000);
    store_free(&s);
}
END_TEST

START_TEST(manual_compaction_leaves_tables_alone_until_asked)
{
    store s = store_new(TINY_OPTIONS(.manual_compaction = true));
    put_shuffled(s.db, 0, 1200);
    EXPECT_OK(petal_wait_idle(s.db, &error));
    EXPECT(store_stats(s.db).runs > 2 * PT_LEVEL0_STOP);
    put_shuffled(s.db, 1200, 1201);
    store_expect_keys(s.db, 0, 1, 1, 1); /* In the oldest run of them all. */
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(store_stats(s.db).runs == 1 && store_count_keys(s.db) == 1201);
    store_free(&s);
}
END_TEST

TEST_SUITE(no_table_is_rewritten_for_its_filter_while_the_setting_stays,
           a_change_of_one_bit_either_way_is_met_whatever_level_0_holds,
           a_young_store_merges_level_0_sooner_whatever_its_filters,
           through_a_load_the_mean_swings_about_the_budget_and_averages_within_five_percent_of_it,
           a_load_that_never_pauses_wastes_fewer_reads_under_a_shared_budget,
           a_store_that_has_settled_into_one_run_has_its_full_bits,
           keys_in_order_get_the_plain_budget_and_their_tables_are_never_rewritten,
           a_shared_budget_favours_small_runs_and_wastes_fewer_reads_than_a_uniform_one,
           a_new_budget_is_met_once_idle_and_kinds_of_filter_mix,
           runs_are_merged_in_a_pause_only_once_lookups_have_paid_for_it,
           the_last_level_holds_most_of_the_data, keys_that_arrive_in_order_are_hardly_rewritten,
           tombstones_that_iterators_keep_stepping_over_are_cleared_away,
           manual_compaction_leaves_tables_alone_until_asked)
