#include "measure/filter_counts.h"

#include "cli/progress.h"

#include <stdlib.h>

static void add_table_counts(filter_counts *counts, const petal_table_stats *table,
                             const petal_read_counts *before)
{
    const uint64_t negatives = table->reads.filter_negatives - before->filter_negatives;
    const uint64_t false_positives = table->reads.false_positives - before->false_positives;
    filter_trials_add(&counts->trials,
                      (filter_trials){false_positives, negatives, false_positives, negatives});
    counts->range_skips += table->reads.range_skips - before->range_skips;
    counts->true_positives += table->reads.true_positives - before->true_positives;
    counts->unfiltered += table->reads.unfiltered - before->unfiltered;
    counts->predicted_false_positives += table->predicted_rate * (double)(negatives + false_positives);
}

void tree_counts_init(tree_counts *counts, const petal_stats *before, const petal_stats *after)
{
    const petal_store_stats *store = petal_stats_store(after);
    *counts = (tree_counts){.tables = allocate((size_t)store->tables + 1, sizeof(filter_counts)),
                            .runs = allocate((size_t)store->runs + 1, sizeof(filter_counts))};
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(after, i)) && table->run != PETAL_NO_RUN; i++) {
        add_table_counts(&counts->tables[i], table, &petal_stats_table(before, i)->reads);
        add_table_counts(&counts->runs[table->run], table, &petal_stats_table(before, i)->reads);
        add_table_counts(&counts->all, table, &petal_stats_table(before, i)->reads);
    }
}

void tree_counts_deinit(tree_counts *counts)
{
    free(counts->tables);
    free(counts->runs);
    *counts = (tree_counts){0};
}

/* The index of the table in a run whose range has the key. */
static size_t find_table(const petal_stats *stats, size_t run, petal_slice key)
{
    size_t low = (size_t)petal_stats_run(stats, run)->first_table;
    size_t high = low + (size_t)petal_stats_run(stats, run)->tables - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (slice_compare(petal_stats_table(stats, middle)->largest, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void weigh_trace(tree_counts *counts, const petal_stats *stats, const petal_trace *trace,
                        counted_key item)
{
    const petal_step *step = NULL;
    for (size_t i = 0; (step = petal_trace_step(trace, i)); i++) {
        const bool passed = step->verdict == PETAL_STEP_MISS;
        if (!step->table || step->filter == PETAL_FILTER_NONE ||
            !(passed || step->verdict == PETAL_STEP_FILTER_NO))
            continue;
        filter_counts *const sums[] = {&counts->tables[find_table(stats, step->run, item.key)],
                                       &counts->runs[step->run], &counts->all};
        for (size_t s = 0; s < COUNT_OF(sums); s++)
            *(passed ? &sums[s]->trials.distinct_false_positives : &sums[s]->trials.distinct_negatives) -=
                item.count - 1;
        counts->most_repeats = item.count > counts->most_repeats ? item.count : counts->most_repeats;
    }
}

petal_status tree_counts_weigh_repeats(tree_counts *counts, petal_db *db, const petal_read_options *options,
                                       const petal_stats *stats, const key_tally *keys, petal_error *error)
{
    progress bar = progress_start("Weighing repeats", keys->repeated_count);
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < keys->repeated_count && status == PETAL_OK; i++) {
        petal_trace *trace = NULL;
        status = petal_trace_new(db, options, keys->repeated[i].key, &trace, error);
        weigh_trace(counts, stats, trace, keys->repeated[i]);
        petal_trace_free(trace);
        progress_update(&bar, i);
    }
    progress_finish(&bar);
    return status;
}
