#include "measure/filter_counts.h"

#include "cli/progress.h"

#include <stdlib.h>

static void add_table_counts(filter_counts *counts, const petal_table_stats *table,
                             const petal_read_counts *before)
{
    const uint64_t negatives = table->reads.filter_negatives - before->filter_negatives;
    const uint64_t false_positives = table->reads.false_positives - before->false_positives;
    filter_trials_add(&counts->trials,
                      (filter_trials){false_positives, negatives, (double)false_positives, 1});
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
        /* Each of the key's lookups has put 1 into the squares already. */
        const double lookups = (double)item.count;
        const filter_trials more = {.squares = passed ? (lookups * lookups) - lookups : 0,
                                    .most_repeats = item.count};
        filter_trials_add(&counts->tables[find_table(stats, step->run, item.key)].trials, more);
        filter_trials_add(&counts->runs[step->run].trials, more);
        filter_trials_add(&counts->all.trials, more);
    }
}

petal_status tree_counts_weigh_repeats(tree_counts *counts, petal_db *db, const petal_read_options *options,
                                       const petal_stats *stats, const key_tally *keys, petal_error *error)
{
    progress bar = progress_start("Weighing the keys that repeat", keys->repeated_count);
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
