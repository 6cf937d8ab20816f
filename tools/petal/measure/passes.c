/* The passes of a measurement: its keys through petal_get, and what that cost.
 *
 * Without a cache, one lookup's cost does not depend on another's, so the absent and the present keys get a
 * pass each, and the kernel can confirm both. With a cache, all keys go through one cache in the order of
 * their file.
 *
 * Invariant: no pass finds a data block that another has left in a cache. */
#include "measure/measurement_run.h"

#include "cli/progress.h"
#include "cli/store.h"
#include "measure/hash.h"

/* ---- One pass ---- */

typedef enum key_group { ABSENT_KEYS, PRESENT_KEYS, ALL_KEYS } key_group;

typedef struct lookups {
    const measurement *measured;
    petal_db *db;
    const petal_read_options *options;
    key_group group;
    bool traced; /* Trace the absent keys, which tells their share of the cost but spoils the timing. */
    pass cost;
    pass absent; /* Their share: the seconds always, and the rest if traced. */
    petal_buffer value;
} lookups;

static petal_status trace_key(lookups *work, petal_slice key, petal_error *error)
{
    petal_trace *trace = NULL;
    TRY(petal_trace_new(work->db, work->options, key, &trace, error));
    const petal_step *step = NULL;
    for (size_t i = 0; (step = petal_trace_step(trace, i)); i++) {
        work->absent.block_reads += step->block_reads;
        work->absent.index_reads += step->index_reads;
        work->absent.bytes_read += step->bytes_read;
        work->absent.cache_hits += step->cache_hits;
        work->absent.second_filter_negatives += step->second_filter == PETAL_ANSWER_NO;
        work->absent.memtable_hits += step->table == 0 && step->sequence != 0;
    }
    petal_trace_free(trace);
    return PETAL_OK;
}

static petal_status get_key(lookups *work, petal_slice key, petal_error *error)
{
    const petal_status status = petal_get(work->db, work->options, key, &work->value, error);
    work->cost.answers =
        hash_mix(work->cost.answers ^
                 (status == PETAL_OK ? key_hash(slice_of(work->value.data, work->value.size)) : 0));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status look_up(lookups *work, petal_error *error)
{
    const measurement *measured = work->measured;
    const size_t counts[] = {measured->absent.count, measured->present.count, measurement_lookups(measured)};
    const size_t count = counts[work->group];
    progress bar = progress_start(
        work->options->ignore_filters ? "Looking up without filters" : "Looking up with filters", count);
    const kernel_counts kernel = kernel_counts_now();
    double since = seconds_now();
    petal_status status = PETAL_OK;
    size_t next[] = {0, 0}; /* Among the absent keys, and among the present. */
    for (size_t i = 0; i < count && status == PETAL_OK;) {
        /* One stretch of keys of the same sort, so that the clock is read only where the sort changes. */
        const bool present =
            work->group == ALL_KEYS ? measurement_is_present(measured, i) : work->group == PRESENT_KEYS;
        do {
            const petal_slice key =
                key_list_get(present ? &measured->present : &measured->absent, next[present]++);
            status = work->traced && !present ? trace_key(work, key, error) : get_key(work, key, error);
            progress_update(&bar, i++);
        } while (i < count && status == PETAL_OK &&
                 (work->group != ALL_KEYS || measurement_is_present(measured, i) == present));
        const double now = seconds_now();
        work->cost.seconds += now - since;
        work->absent.seconds += present ? 0 : now - since;
        since = now;
    }
    work->cost.kernel = kernel_counts_since(kernel);
    progress_finish(&bar);
    petal_buffer_free(&work->value);
    return status;
}

static void count_cost(const petal_store_stats *before, const petal_store_stats *after, pass *cost)
{
    cost->block_reads = after->reads.block_reads - before->reads.block_reads;
    cost->filter_reads = after->reads.filter_reads - before->reads.filter_reads;
    cost->filter_bytes = after->reads.filter_bytes - before->reads.filter_bytes;
    cost->index_reads = after->reads.index_reads - before->reads.index_reads + cost->filter_reads;
    cost->second_filter_negatives =
        after->reads.second_filter_negatives - before->reads.second_filter_negatives;
    cost->second_filter_memory = after->second_filter_memory;
    cost->summary_memory = after->summary_memory;
    cost->bytes_read = table_bytes_read(&after->reads) - table_bytes_read(&before->reads);
    cost->cache_hits = after->reads.cache_hits - before->reads.cache_hits;
    cost->memtable_hits = after->memtable_hits - before->memtable_hits;
}

/* `counts` may be NULL. */
static petal_status run_pass(lookups *work, tree_counts *counts, petal_error *error)
{
    petal_stats *before = NULL;
    petal_stats *after = NULL;
    petal_status status = petal_stats_new(work->db, &before, error);
    if (status == PETAL_OK)
        status = look_up(work, error);
    if (status == PETAL_OK)
        status = petal_stats_new(work->db, &after, error);
    if (status == PETAL_OK) {
        count_cost(petal_stats_store(before), petal_stats_store(after), &work->cost);
        /* Filters that a pass loads are there for the absent keys. */
        work->absent.index_reads += work->cost.filter_reads;
        work->absent.bytes_read += work->cost.filter_bytes;
        if (counts)
            tree_counts_init(counts, before, after);
    }
    petal_stats_free(before);
    petal_stats_free(after);
    return status;
}

/* ---- Without a cache ---- */

static petal_status run_uncached(const measurement *measured, key_group group, bool filters, pass *cost,
                                 tree_counts *counts, petal_error *error)
{
    lookups work = {
        .measured = measured,
        .db = measured->db,
        .options = PETAL_READ(.snapshot = measured->snapshot, .ignore_filters = !filters, .skip_cache = true),
        .group = group};
    TRY(run_pass(&work, counts, error));
    *cost = work.cost;
    return PETAL_OK;
}

static pass sum_of(const pass *one, const pass *other)
{
    return (pass){.block_reads = one->block_reads + other->block_reads,
                  .index_reads = one->index_reads + other->index_reads,
                  .bytes_read = one->bytes_read + other->bytes_read,
                  .memtable_hits = one->memtable_hits + other->memtable_hits,
                  .seconds = one->seconds + other->seconds,
                  .kernel = {one->kernel.read_calls + other->kernel.read_calls,
                             one->kernel.device_bytes + other->kernel.device_bytes,
                             one->kernel.known && other->kernel.known},
                  .answers = one->answers + (3 * other->answers)};
}

static petal_status run_without_cache(measurement *measured, petal_error *error)
{
    TRY(run_uncached(measured, ABSENT_KEYS, false, &measured->absent_off, NULL, error));
    TRY(run_uncached(measured, ABSENT_KEYS, true, &measured->absent_on, &measured->absent_counts, error));
    TRY(run_uncached(measured, PRESENT_KEYS, false, &measured->present_off, NULL, error));
    TRY(run_uncached(measured, PRESENT_KEYS, true, &measured->present_on, &measured->present_counts, error));
    measured->overall_off = sum_of(&measured->absent_off, &measured->present_off);
    measured->overall_on = sum_of(&measured->absent_on, &measured->present_on);
    if (measured->overall_on.answers == measured->overall_off.answers)
        return PETAL_OK;
    return fail_with(error, PETAL_CORRUPT,
                     "%s answers differently with filters and without; run petal verify", measured->path);
}

/* ---- With a cache ---- */

static petal_status store_changed(const measurement *measured, petal_error *error)
{
    return fail_with(error, PETAL_BUSY,
                     "%s changed between two passes; leave out --cache, or measure a clone", measured->path);
}

static petal_status check_same_store(const measurement *measured, petal_db *db, petal_error *error)
{
    const petal_store_stats *first = petal_stats_store(measured->stats);
    petal_store_stats now;
    TRY(store_totals(db, &now, error));
    const bool same =
        now.sequence == first->sequence && now.runs == first->runs && now.table_bytes == first->table_bytes;
    return same ? PETAL_OK : store_changed(measured, error);
}

static petal_status run_on_handle(measurement *measured, lookups *work, const petal_options *choice,
                                  petal_error *error)
{
    TRY(check_same_store(measured, work->db, error));
    if (choice) {
        ticker_start("Building other filters");
        TRY(ticker_stop(petal_try_filters(work->db, choice, error)));
    }
    TRY(petal_preload(work->db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, error));
    TRY(run_pass(work, NULL, error));
    return add_table_reads(work->db, &measured->closed_reads, error);
}

/* A cache is emptied by opening the store again, which shows the same tables only if no one has written.
 * `choice` may be NULL. */
static petal_status run_cached(measurement *measured, lookups *work, const petal_options *choice,
                               petal_error *error)
{
    work->measured = measured;
    work->group = ALL_KEYS;
    TRY(store_open(measured->path,
                   PETAL_OPTIONS(.read_only = true, .cache_size = measured->cache_size,
                                 .direct_reads = measured->direct),
                   &work->db, error));
    return store_close(work->db, run_on_handle(measured, work, choice, error), error);
}

/* The cache is deterministic, so a second pass, traced, tells which reads of the first the absent keys made.
 */
static petal_status run_and_divide(measurement *measured, bool filters, pass *overall, pass *absent,
                                   pass *present, petal_error *error)
{
    lookups timed = {.options = PETAL_READ(.ignore_filters = !filters)};
    TRY(run_cached(measured, &timed, NULL, error));
    *overall = timed.cost;
    if (!measured->absent.count || !measured->present.count) {
        *(measured->absent.count ? absent : present) = *overall;
        return PETAL_OK;
    }
    lookups traced = {.options = timed.options, .traced = true};
    TRY(run_cached(measured, &traced, NULL, error));
    if (traced.cost.bytes_read != overall->bytes_read)
        return store_changed(measured, error);
    *absent = traced.absent;
    absent->seconds = timed.absent.seconds;
    *present =
        (pass){.block_reads = overall->block_reads - absent->block_reads,
               .index_reads = overall->index_reads - absent->index_reads,
               .bytes_read = overall->bytes_read - absent->bytes_read,
               .cache_hits = overall->cache_hits - absent->cache_hits,
               .second_filter_negatives = overall->second_filter_negatives - absent->second_filter_negatives,
               .memtable_hits = overall->memtable_hits - absent->memtable_hits,
               .seconds = overall->seconds - absent->seconds};
    return PETAL_OK;
}

static petal_status run_with_cache(measurement *measured, petal_error *error)
{
    TRY(run_and_divide(measured, false, &measured->overall_off, &measured->absent_off, &measured->present_off,
                       error));
    TRY(run_and_divide(measured, true, &measured->overall_on, &measured->absent_on, &measured->present_on,
                       error));
    /* Each handle had its own clock, so a key may have expired. */
    if (measured->overall_on.answers != measured->overall_off.answers)
        return store_changed(measured, error);
    /* What the first filters answer does not depend on the cache. */
    pass unused;
    TRY(run_uncached(measured, ABSENT_KEYS, true, &unused, &measured->absent_counts, error));
    return run_uncached(measured, PRESENT_KEYS, true, &unused, &measured->present_counts, error);
}

petal_status passes_run(measurement *measured, petal_error *error)
{
    return measured->cache_size ? run_with_cache(measured, error) : run_without_cache(measured, error);
}

petal_status passes_try_filters(measurement *measured, const petal_options *choice, pass *overall,
                                pass *absent, petal_error *error)
{
    lookups work = {.options = PETAL_READ(.ignore_filters = false), .traced = true};
    TRY(run_cached(measured, &work, choice, error));
    *overall = work.cost;
    *absent = work.absent;
    return PETAL_OK;
}
