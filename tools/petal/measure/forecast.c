#include "measure/forecast.h"

#include "cli/store.h"
#include "inspect/display_names.h"
#include "measure/hash.h"

#include <math.h>
#include <stdlib.h>

/* Bounds from which to count the tables generously: no compaction cuts them smaller than the memtable or
 * this, */
#define LARGE_TABLE_BYTES (64 << 20)
#define ENTRY_OVERHEAD 16 /* and no entry takes more than this beside its key and value. */

typedef struct key_survey {
    const petal_options *settings;
    buffer first, last;
    uint64_t keys, prefixes;
    double bytes;
} key_survey;

/* The size of the key's prefix, or 0 if it has none. */
static size_t prefix_size(const petal_options *settings, petal_slice key)
{
    if (settings->prefix_delimiter) {
        const char *end =
            key.size ? memchr(key.data, (int)(settings->prefix_delimiter & 0xff), key.size) : NULL;
        return end ? (size_t)(end - (const char *)key.data) + 1 : 0;
    }
    return key.size >= settings->prefix_length ? settings->prefix_length : 0;
}

static petal_status survey_entry(void *context, const petal_iter *iter, petal_error *error)
{
    (void)error;
    key_survey *survey = context;
    const petal_slice key = petal_iter_key(iter);
    const petal_slice prefix = slice_of(key.data, prefix_size(survey->settings, key));
    survey->prefixes += !slice_starts_with(buffer_slice(&survey->last), prefix);
    survey->bytes += (double)key.size + (double)petal_iter_value(iter).size + ENTRY_OVERHEAD;
    if (survey->keys++ == 0)
        buffer_set(&survey->first, key);
    buffer_set(&survey->last, key);
    return PETAL_OK;
}

static bool is_in_range(const key_survey *survey, petal_slice key)
{
    return slice_compare(key, buffer_slice(&survey->first)) > 0 &&
           slice_compare(key, buffer_slice(&survey->last)) < 0;
}

static void count_asked(const measurement *measured, const key_survey *survey, compacted_store *store)
{
    for (size_t i = 0; i < measured->absent.count; i++)
        store->asked += is_in_range(survey, key_list_get(&measured->absent, i));
    store->asked_keys = store->asked;
    store->repeats = allocate(measured->absent_tally.repeated_count + 1, sizeof *store->repeats);
    for (size_t i = 0; i < measured->absent_tally.repeated_count; i++) {
        const counted_key item = measured->absent_tally.repeated[i];
        if (!is_in_range(survey, item.key))
            continue;
        store->repeats[store->repeats_count++] = item.count;
        store->asked_keys -= item.count - 1;
    }
    store->asked_share = store->asked ? share_of(store->asked, measured->absent.count) : 1;
}

petal_status compacted_store_survey(const measurement *measured, const petal_options *settings,
                                    compacted_store *store, petal_error *error)
{
    key_survey survey = {.settings = settings};
    const petal_status status = store_scan(
        measured->db, PETAL_READ(.snapshot = measured->snapshot, .skip_cache = true),
        "Counting the live keys", petal_stats_store(measured->stats)->entries, survey_entry, &survey, error);
    *store = (compacted_store){.keys = survey.keys,
                               .filter_keys = survey.keys + survey.prefixes,
                               .table_loads =
                                   survey.bytes / fmin((double)settings->memtable_size, LARGE_TABLE_BYTES)};
    count_asked(measured, &survey, store);
    buffer_deinit(&survey.first);
    buffer_deinit(&survey.last);
    return status;
}

void compacted_store_deinit(compacted_store *store)
{
    free(store->repeats);
}

forecast forecast_filters(const compacted_store *store, petal_filter_kind kind, double bits, uint64_t keys)
{
    const double growth = share_of(keys, store->keys);
    const double hashes = (double)store->filter_keys * growth;
    const double tables = 1 + floor(store->table_loads * growth);
    /* A filter for all the keys gives the bytes per key. Each further table adds at most the smallest filter,
     * in rounding and trailer. The rate is the worse of a large table's and a small one's. */
    const double bytes = (double)petal_filter_bytes(kind, bits, (uint64_t)fmin(ceil(hashes), 0x1p63)) +
                         ((tables - 1) * (double)petal_filter_bytes(kind, bits, 1));
    const double rate =
        fmax(petal_filter_rate(kind, bits, store->filter_keys),
             petal_filter_rate(kind, bits, store->filter_keys / (1 + (uint64_t)store->table_loads)));
    return (forecast){(uint64_t)fmin(ceil(bytes), 0x1p63), rate, rate * store->asked_share};
}

/* ---- The luck of a compaction ---- */

#define LEAST_DRAWS 200
#define MOST_DRAWS 4000
#define STEPS_TO_SPEND 5e6
#define TAIL 0.02 /* A little under 2.5%, for the error of the draws themselves. */

/* Lets each key pass at the rate, by jumping from one that does to the next. */
static double draw_wasted_reads(const compacted_store *store, double rate, uint64_t *random)
{
    const uint64_t scale = UINT64_C(1) << 52;
    const double log_of_no = log1p(-rate);
    double reads = 0;
    for (uint64_t key = 0;; key++) {
        const double jump = log((double)(random_below(random, scale) + 1) / (double)scale) / log_of_no;
        if (!(jump < (double)(store->asked_keys - key)))
            return reads;
        key += (uint64_t)jump;
        reads += key < store->repeats_count ? (double)store->repeats[key] : 1;
    }
}

/* No formula fits every skew, so the range comes from drawing many compactions' luck, always with the same
 * seed. */
estimate forecast_wasted_reads(const compacted_store *store, forecast expected)
{
    const double steps = 1 + (expected.rate * (double)store->asked_keys);
    const size_t count = (size_t)fmax(fmin(STEPS_TO_SPEND / steps, MOST_DRAWS), LEAST_DRAWS);
    double *draws = allocate(count, sizeof *draws);
    uint64_t random = 0;
    for (size_t i = 0; i < count; i++)
        draws[i] = draw_wasted_reads(store, expected.rate, &random);
    qsort(draws, count, sizeof *draws, number_order);
    const size_t tail = (size_t)(TAIL * (double)count);
    const estimate reads = {expected.rate * (double)store->asked, draws[tail], draws[count - 1 - tail]};
    free(draws);
    return reads;
}
