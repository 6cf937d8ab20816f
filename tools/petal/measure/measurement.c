#include "measure/measurement.h"

#include "cli/progress.h"
#include "cli/store.h"
#include "inspect/display_names.h"
#include "measure/absent_keys.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_ABSENT 100000
#define MAX_ABSENT 100000000
/* With .skip_cache it holds the index leaves, and nothing else. */
#define UNBOUNDED_CACHE (UINT64_C(1) << 40)

const flag keys_flag = {"keys", FLAG_PATH, "FILE",
                        .help = "Look up the keys of this file, or of stdin with -"};
const flag absent_flag = {"absent", FLAG_COUNT, "N",
                          .help = "Look up N absent keys that resemble the stored ones (100,000 by default)"};
const flag direct_flag = {"direct", FLAG_SWITCH,
                          .help = "Read past the page cache, and count the device's bytes"};
const flag cache_flag = {"cache", FLAG_SIZE, "SIZE",
                         .help = "Give each pass a fresh block cache of this size"};

static uint64_t reads_of(const petal_read_counts *reads)
{
    return reads->block_reads + reads->index_reads + reads->filter_reads;
}

static uint64_t bytes_of(const petal_read_counts *reads)
{
    return reads->block_bytes + reads->index_bytes + reads->filter_bytes;
}

petal_status measurement_count_reads(const measurement *measured, uint64_t *reads, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(measured->db, &stats, error));
    *reads = measured->closed_reads + reads_of(&petal_stats_store(stats)->reads);
    petal_stats_free(stats);
    return PETAL_OK;
}

static petal_status close_store(measurement *measured, petal_status status, petal_error *error)
{
    petal_db *db = measured->db;
    petal_snapshot_free(measured->snapshot);
    petal_stats_free(measured->stats);
    measured->db = NULL;
    measured->snapshot = NULL;
    measured->stats = NULL;
    return store_close(db, status, error);
}

/* The snapshot holds the clock still, so that no key expires between two passes. */
static petal_status open_store(measurement *measured, petal_error *error)
{
    const uint64_t cache_size = measured->cache_size ? measured->cache_size : UNBOUNDED_CACHE;
    TRY(store_open(
        measured->path,
        PETAL_OPTIONS(.read_only = true, .cache_size = cache_size, .direct_reads = measured->direct),
        &measured->db, error));
    TRY(petal_snapshot_new(measured->db, &measured->snapshot, error));
    TRY(petal_preload(measured->db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, error));
    TRY(petal_stats_new(measured->db, &measured->stats, error));
    measured->loading_reads = reads_of(&petal_stats_store(measured->stats)->reads);
    measured->loading_bytes = bytes_of(&petal_stats_store(measured->stats)->reads);
    return PETAL_OK;
}

static petal_status store_changed(const measurement *measured, petal_error *error)
{
    return fail_with(error, PETAL_BUSY,
                     "%s changed between two passes; leave out --cache, or measure a backup", measured->path);
}

/* A cache is emptied by opening the store again, which shows the same tables only if no one has written. */
static petal_status reopen_store(measurement *measured, petal_error *error)
{
    const petal_store_stats before = *petal_stats_store(measured->stats);
    TRY(measurement_count_reads(measured, &measured->closed_reads, error));
    TRY(close_store(measured, PETAL_OK, error));
    TRY(open_store(measured, error));
    const petal_store_stats *after = petal_stats_store(measured->stats);
    const bool same = after->sequence == before.sequence && after->runs == before.runs &&
                      after->table_bytes == before.table_bytes;
    return same ? PETAL_OK : store_changed(measured, error);
}

static uint64_t fold_answer(uint64_t hash, petal_status status, const petal_buffer *value)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash * odd) + (uint64_t)status + (value->size << 8);
    for (size_t at = 0; at < value->size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)value->data + at,
               value->size - at < sizeof word ? value->size - at : sizeof word);
        hash = (hash ^ (hash >> 32) ^ word) * odd;
    }
    return hash;
}

static petal_status look_up(const measurement *measured, const key_list *keys, bool filters, pass *cost,
                            petal_error *error)
{
    const petal_read_options *options = PETAL_READ(.snapshot = measured->snapshot, .ignore_filters = !filters,
                                                   .skip_cache = !measured->cache_size);
    petal_buffer value = {0};
    petal_status status = PETAL_OK;
    progress bar =
        progress_start(filters ? "Looking up with filters" : "Looking up without filters", keys->count);
    const kernel_counts kernel = kernel_counts_now();
    const double start = seconds_now();
    for (size_t i = 0; i < keys->count && (status == PETAL_OK || status == PETAL_NOT_FOUND); i++) {
        status = petal_get(measured->db, options, key_list_get(keys, i), &value, error);
        cost->answers = fold_answer(cost->answers, status, &value);
        progress_update(&bar, i);
    }
    cost->seconds = seconds_now() - start;
    cost->kernel = kernel_counts_since(kernel);
    progress_finish(&bar);
    petal_buffer_free(&value);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static void count_cost(const petal_store_stats *before, const petal_store_stats *after, pass *cost)
{
    cost->block_reads = after->reads.block_reads - before->reads.block_reads;
    cost->index_reads = after->reads.index_reads - before->reads.index_reads;
    cost->bytes_read = bytes_of(&after->reads) - bytes_of(&before->reads);
    cost->cache_hits = after->reads.cache_hits - before->reads.cache_hits;
    cost->memtable_hits = after->memtable_hits - before->memtable_hits;
}

static void add_table_counts(filter_counts *counts, const petal_table_stats *table,
                             const petal_read_counts *before)
{
    const uint64_t negatives = table->reads.filter_negatives - before->filter_negatives;
    const uint64_t false_positives = table->reads.false_positives - before->false_positives;
    counts->range_skips += table->reads.range_skips - before->range_skips;
    counts->filter_negatives += negatives;
    counts->false_positives += false_positives;
    counts->true_positives += table->reads.true_positives - before->true_positives;
    counts->unfiltered += table->reads.unfiltered - before->unfiltered;
    counts->predicted_false_positives += table->predicted_rate * (double)(negatives + false_positives);
}

static void count_by_run(measurement *measured, const petal_stats *before, const petal_stats *after)
{
    measured->runs = allocate((size_t)petal_stats_store(after)->runs + 1, sizeof *measured->runs);
    measured->tables = allocate((size_t)petal_stats_store(after)->tables + 1, sizeof *measured->tables);
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(after, i)) && table->run != PETAL_NO_RUN; i++) {
        add_table_counts(&measured->tables[i], table, &petal_stats_table(before, i)->reads);
        add_table_counts(&measured->runs[table->run], table, &petal_stats_table(before, i)->reads);
        add_table_counts(&measured->all_runs, table, &petal_stats_table(before, i)->reads);
    }
}

static petal_status run_pass(measurement *measured, const key_list *keys, bool filters, pass *cost,
                             petal_error *error)
{
    if (measured->cache_size && keys->count)
        TRY(reopen_store(measured, error));
    petal_stats *before = NULL;
    petal_stats *after = NULL;
    petal_status status = petal_stats_new(measured->db, &before, error);
    if (status == PETAL_OK)
        status = look_up(measured, keys, filters, cost, error);
    if (status == PETAL_OK)
        status = petal_stats_new(measured->db, &after, error);
    if (status == PETAL_OK) {
        count_cost(petal_stats_store(before), petal_stats_store(after), cost);
        if (cost == &measured->absent_on)
            count_by_run(measured, before, after);
    }
    petal_stats_free(before);
    petal_stats_free(after);
    return status;
}

static petal_status run_passes(measurement *measured, petal_error *error)
{
    TRY(run_pass(measured, &measured->absent, false, &measured->absent_off, error));
    TRY(run_pass(measured, &measured->absent, true, &measured->absent_on, error));
    TRY(run_pass(measured, &measured->present, false, &measured->present_off, error));
    TRY(run_pass(measured, &measured->present, true, &measured->present_on, error));
    if (measured->absent_on.answers == measured->absent_off.answers &&
        measured->present_on.answers == measured->present_off.answers)
        return PETAL_OK;
    if (measured->cache_size) /* Each handle had its own clock, so a key may have expired. */
        return store_changed(measured, error);
    return fail_with(error, PETAL_CORRUPT,
                     "%s answers differently with filters and without; run petal verify", measured->path);
}

petal_status measurement_run_on_absent(measurement *measured, size_t count, petal_error *error)
{
    TRY(open_store(measured, error));
    TRY(absent_keys_make(measured->db, measured->snapshot, count, &measured->absent, error));
    measured->distinct_absent = count;
    return run_passes(measured, error);
}

static petal_status run_on_keys(measurement *measured, const key_list *keys, petal_error *error)
{
    TRY(open_store(measured, error));
    const petal_read_options *options = PETAL_READ(.snapshot = measured->snapshot, .skip_cache = true);
    progress bar = progress_start("Telling absent keys from present", keys->count);
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < keys->count && (status == PETAL_OK || status == PETAL_NOT_FOUND); i++) {
        status = petal_get(measured->db, options, key_list_get(keys, i), NULL, error);
        key_list_add(status == PETAL_OK ? &measured->present : &measured->absent, key_list_get(keys, i));
        progress_update(&bar, i);
    }
    progress_finish(&bar);
    TRY(status == PETAL_NOT_FOUND ? PETAL_OK : status);
    free(key_list_distinct(&measured->absent, &measured->distinct_absent));
    return run_passes(measured, error);
}

petal_status measurement_run(measurement *measured, const arguments *args, petal_error *error)
{
    *measured = (measurement){.path = args->operands[0],
                              .cache_size = flag_count(args, &cache_flag, 0),
                              .direct = flag_given(args, &direct_flag)};
    TRY(flags_exclude(args, &keys_flag, &absent_flag, error));
    TRY(key_list_check_flags(args, &keys_flag, error));
    if (!flag_given(args, &keys_flag)) {
        const uint64_t count = flag_count(args, &absent_flag, DEFAULT_ABSENT);
        if (count == 0 || count > MAX_ABSENT)
            return fail_usage(error, "--absent takes from 1 to %s keys", format_count(MAX_ABSENT).text);
        return measurement_run_on_absent(measured, (size_t)count, error);
    }
    key_list keys = {0};
    petal_status status = key_list_read(&keys, args, flag_text(args, &keys_flag, NULL), error);
    if (status == PETAL_OK)
        status = run_on_keys(measured, &keys, error);
    key_list_deinit(&keys);
    return status;
}

petal_status measurement_finish(measurement *measured, petal_status status, petal_error *error)
{
    key_list_deinit(&measured->absent);
    key_list_deinit(&measured->present);
    free(measured->tables);
    free(measured->runs);
    measured->tables = measured->runs = NULL;
    return close_store(measured, status, error);
}

double measurement_saved(const measurement *measured)
{
    const uint64_t without = measured->absent_off.block_reads;
    return without ? 1 - share_of(measured->absent_on.block_reads, without) : 0;
}

uint64_t measurement_break_even(const measurement *measured)
{
    const pass *on = &measured->absent_on;
    const pass *off = &measured->absent_off;
    if (on->block_reads >= off->block_reads || on->bytes_read >= off->bytes_read)
        return 0;
    const double passes = fmax(share_of(measured->loading_reads, off->block_reads - on->block_reads),
                               share_of(measured->loading_bytes, off->bytes_read - on->bytes_read));
    return (uint64_t)ceil(passes * (double)measured->absent.count);
}

/* Wilson's interval, which unlike "rate plus or minus two standard errors" holds for few events, or none. A
 * key that is asked again gets the same answer, so only distinct keys count as evidence. */
rate_estimate measurement_estimate(const measurement *measured, uint64_t false_positives, uint64_t negatives)
{
    const double z = 1.959964;
    const double rate = share_of(false_positives, false_positives + negatives);
    const double n =
        (double)(false_positives + negatives) * share_of(measured->distinct_absent, measured->absent.count);
    const double centre = ((rate * n) + (z * z / 2)) / (n + (z * z));
    const double reach = z * sqrt((rate * (1 - rate) * n) + (z * z / 4)) / (n + (z * z));
    return (rate_estimate){rate, false_positives ? centre - reach : 0, negatives ? centre + reach : 1};
}
