#include "measure/measurement_run.h"

#include "cli/progress.h"
#include "cli/store.h"
#include "inspect/display_names.h"
#include "measure/absent_keys.h"

#include <math.h>

#define DEFAULT_ABSENT 100000
#define MAX_ABSENT 100000000
/* With .skip_cache it holds the index leaves, and nothing else. */
#define UNBOUNDED_CACHE (UINT64_C(1) << 40)

const flag keys_flag = {"keys", FLAG_PATH, "FILE", .repeats = true,
                        .help = "Look up the keys of this file and of any that follow, or of stdin with -"};
const flag absent_flag = {"absent", FLAG_COUNT, "N",
                          .help = "Look up N absent keys that resemble the stored ones (100,000 by default)"};
const flag direct_flag = {"direct", FLAG_SWITCH,
                          .help = "Read past the page cache, and count the device's bytes"};
const flag cache_flag = {"cache", FLAG_SIZE, "SIZE",
                         .help = "Give each pass a fresh block cache of this size"};

/* ---- Opening ---- */

/* What the store needs before any key is read. A pass with a cache has a second handle, and the cache fills
 * no further than the store is large. */
static double store_memory(const measurement *measured)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    const double handle = (double)store->filter_bytes + (double)store->memtable_memory;
    return measured->cache_size
               ? (2 * handle) + fmin((double)measured->cache_size, (double)stats_raw_bytes(measured->stats))
               : handle;
}

static petal_status open_store(measurement *measured, petal_error *error)
{
    TRY(store_open(
        measured->path,
        PETAL_OPTIONS(.read_only = true, .cache_size = UNBOUNDED_CACHE, .direct_reads = measured->direct),
        &measured->db, error));
    TRY(petal_stats_new(measured->db, &measured->stats, error));
    return check_memory_fits(store_memory(measured),
                             measured->cache_size ? "the filters and the cache" : "the store's filters",
                             measured->cache_size ? "give a smaller --cache" : "raise it", error);
}

/* The snapshot holds the clock still, so that no key expires between two passes. */
static petal_status load_store(measurement *measured, petal_error *error)
{
    petal_stats_free(measured->stats);
    measured->stats = NULL;
    TRY(petal_snapshot_new(measured->db, &measured->snapshot, error));
    TRY(petal_preload(measured->db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, error));
    TRY(petal_stats_new(measured->db, &measured->stats, error));
    measured->loading_reads = table_read_calls(&petal_stats_store(measured->stats)->reads);
    measured->loading_bytes = table_bytes_read(&petal_stats_store(measured->stats)->reads);
    return PETAL_OK;
}

/* ---- Running ---- */

/* Judged by the keys that bound the tables, which are known without a read. */
static double usual_key_size(const petal_stats *stats)
{
    double bytes = 0;
    size_t count = 0;
    for (const petal_table_stats *table = NULL; (table = petal_stats_table(stats, count)); count++)
        bytes += (double)(table->smallest.size + table->largest.size) / 2;
    return count ? bytes / (double)count : 0;
}

petal_status measurement_run_on_absent(measurement *measured, size_t count, petal_error *error)
{
    TRY(open_store(measured, error));
    const double key_bytes = (double)count * (usual_key_size(measured->stats) + 2);
    TRY(check_memory_fits(store_memory(measured) + key_list_memory((double)count, key_bytes),
                          format_counted(count, "absent key").text, "give a smaller --absent", error));
    TRY(load_store(measured, error));
    TRY(absent_keys_make(measured->db, measured->snapshot, count, &measured->absent, error));
    measured->keys_offered = count;
    measured->absent_tally = (key_tally){.distinct = count};
    return passes_run(measured, error);
}

static petal_status sort_out_keys(measurement *measured, const key_list *keys, petal_error *error)
{
    const petal_read_options *options = PETAL_READ(.snapshot = measured->snapshot, .skip_cache = true);
    progress bar = progress_start("Finding absent keys", keys->count);
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < keys->count && (status == PETAL_OK || status == PETAL_NOT_FOUND); i++) {
        status = petal_get(measured->db, options, key_list_get(keys, i), NULL, error);
        key_list_add(status == PETAL_OK ? &measured->present : &measured->absent, key_list_get(keys, i));
        buffer_append_byte(&measured->order, (char)(status == PETAL_OK));
        progress_update(&bar, i);
    }
    progress_finish(&bar);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status read_keys(measurement *measured, const arguments *args, petal_error *error)
{
    key_list keys = {0};
    petal_status status =
        key_list_read(&keys, args, &keys_flag, store_memory(measured), &measured->keys_offered, error);
    if (status == PETAL_OK)
        status = load_store(measured, error);
    if (status == PETAL_OK)
        status = sort_out_keys(measured, &keys, error);
    key_list_deinit(&keys);
    return status;
}

static petal_status run_on_keys(measurement *measured, const arguments *args, petal_error *error)
{
    TRY(open_store(measured, error));
    TRY(read_keys(measured, args, error));
    ticker_start("Counting the keys that repeat");
    measured->absent_tally = key_list_tally(&measured->absent);
    measured->present_tally = key_list_tally(&measured->present);
    (void)ticker_stop(PETAL_OK);
    TRY(passes_run(measured, error));
    const petal_read_options *options = PETAL_READ(.snapshot = measured->snapshot, .skip_cache = true);
    TRY(tree_counts_weigh_repeats(&measured->absent_counts, measured->db, options, measured->stats,
                                  &measured->absent_tally, error));
    return tree_counts_weigh_repeats(&measured->present_counts, measured->db, options, measured->stats,
                                     &measured->present_tally, error);
}

petal_status measurement_run(measurement *measured, const arguments *args, petal_error *error)
{
    *measured = (measurement){.path = args->operands[0],
                              .cache_size = flag_count(args, &cache_flag, 0),
                              .direct = flag_given(args, &direct_flag)};
    TRY(flags_exclude(args, &keys_flag, FLAGS(&absent_flag), error));
    TRY(key_list_check_flags(args, &keys_flag, error));
    if (measured->cache_size && flag_given(args, &key_sample_flag))
        return fail_usage(error,
                          "--sample and --cache do not go together, since a cache's hits depend on every "
                          "lookup; give one of them, or measure the first part of the file");
    if (flag_given(args, &keys_flag))
        return run_on_keys(measured, args, error);
    const uint64_t count = flag_count(args, &absent_flag, DEFAULT_ABSENT);
    if (count == 0 || count > MAX_ABSENT)
        return fail_usage(error, "--absent takes from 1 to %s keys", format_count(MAX_ABSENT).text);
    return measurement_run_on_absent(measured, (size_t)count, error);
}

petal_status measurement_finish(measurement *measured, petal_status status, petal_error *error)
{
    key_list_deinit(&measured->absent);
    key_list_deinit(&measured->present);
    buffer_deinit(&measured->order);
    key_tally_deinit(&measured->absent_tally);
    key_tally_deinit(&measured->present_tally);
    tree_counts_deinit(&measured->absent_counts);
    tree_counts_deinit(&measured->present_counts);
    petal_snapshot_free(measured->snapshot);
    petal_stats_free(measured->stats);
    return store_close(measured->db, status, error);
}
