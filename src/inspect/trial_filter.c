#include "inspect/trial_filter.h"

#include "base/alloc.h"
#include "compaction/filter_budget.h"
#include "db/options.h"
#include "filter/budget.h"

#include <math.h>

/* ---- A table's hashes ---- */

void pt_key_hashes_deinit(pt_key_hashes *keys)
{
    pt_buffer_deinit(&keys->hashes);
    pt_buffer_deinit(&keys->last_key);
}

/* Adds a key's hashes as the table builder does: the key's own, and its prefix's if that is new. */
static petal_status add_key(pt_key_hashes *keys, pt_prefix_rule rule, petal_slice key, petal_error *error)
{
    const bool first = keys->hashes.size == 0;
    const petal_slice last = pt_buffer_slice(&keys->last_key);
    if (!first && pt_slice_equal(key, last))
        return PETAL_OK;
    const uint64_t hash = pt_hash(key);
    PT_ARRAY_PUSH(&keys->hashes, uint64_t, &hash);
    petal_slice prefix;
    if (pt_prefix_of(rule, key, &prefix) && (first || !pt_slice_starts_with(last, prefix))) {
        const uint64_t prefix_hash = pt_prefix_hash(prefix);
        PT_ARRAY_PUSH(&keys->hashes, uint64_t, &prefix_hash);
    }
    TRY(pt_buffer_check(&keys->hashes, error));
    return pt_buffer_set(&keys->last_key, key, error);
}

petal_status pt_key_hashes_read(pt_key_hashes *keys, pt_table *table, pt_read_mode mode,
                                pt_key_visitor *visit, void *context, petal_error *error)
{
    pt_buffer_clear(&keys->hashes);
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, mode, PT_NO_SLOT);
    petal_status status = pt_table_seek(&reader, pt_slice("", 0), error);
    while (status == PETAL_OK) {
        const petal_slice key = pt_table_reader_entry(&reader)->key;
        if (visit)
            visit(context, key);
        status = add_key(keys, table->properties.prefix, key, error);
        if (status == PETAL_OK)
            status = pt_table_next(&reader, error);
    }
    pt_table_reader_deinit(&reader);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- A choice's bits ---- */

petal_status pt_trial_read_choice(petal_db *db, const petal_options *options, petal_what_if_result *choice,
                                  petal_error *error)
{
    petal_options whole;
    pt_settings settings = pt_state_settings(&db->state);
    TRY(pt_options_read(options, &whole, error));
    TRY(pt_settings_apply(&settings, &whole, error));
    *choice = (petal_what_if_result){.filter = (petal_filter_kind)settings.filter,
                                     .filter_budget = (petal_filter_budget)settings.budget,
                                     .filter_bits_per_key = settings.bits_per_key};
    return PETAL_OK;
}

/* A table does not record the settings of its day, and they may have changed since. Its filter
 * must fit them. */
bool pt_trial_is_as_built(petal_db *db, const pt_version *version, const petal_what_if_result *choice)
{
    const pt_settings settings = pt_state_settings(&db->state);
    if (choice->filter != (petal_filter_kind)settings.filter ||
        choice->filter_budget != (petal_filter_budget)settings.budget ||
        choice->filter_bits_per_key != settings.bits_per_key)
        return false;
    double keys = 0;
    double bits = 0;
    for (size_t r = 0; r < version->run_count; r++) {
        for (size_t i = 0; i < version->runs[r].count; i++) {
            const pt_properties *properties = &version->runs[r].tables[i]->properties;
            if ((petal_filter_kind)properties->filter_kind != choice->filter ||
                (choice->filter_budget == PETAL_BUDGET_UNIFORM &&
                 properties->filter_bits != settings.bits_per_key))
                return false;
            keys += (double)properties->filter_keys;
            bits += (double)properties->filter_keys * properties->filter_bits;
        }
    }
    return fabs(bits - (keys * settings.bits_per_key)) <=
           (PT_FILTER_BITS_SWING + 0.001) * keys * settings.bits_per_key;
}

double pt_trial_bits(const petal_what_if_result *choice, const pt_version *version, const uint64_t *run_keys,
                     size_t run, const pt_table *table)
{
    if (choice->as_built)
        return table->properties.filter_bits;
    if (choice->filter_budget == PETAL_BUDGET_SHARED)
        return pt_budget_bits(choice->filter, choice->filter_bits_per_key, run_keys, version->run_count, run);
    return choice->filter_bits_per_key;
}

uint64_t *pt_trial_run_keys(const pt_version *version)
{
    uint64_t *run_keys = pt_alloc_zeroed(version->run_count + 1, sizeof *run_keys);
    for (size_t r = 0; run_keys && r < version->run_count; r++)
        run_keys[r] = version->runs[r].filter_keys;
    return run_keys;
}

/* ---- Putting other filters to work ---- */

static petal_status install_filter(pt_table *table, petal_filter_kind kind, double bits,
                                   const pt_key_hashes *keys, petal_error *error)
{
    /* A table accounts for its filter's memory, and gives it back, by the size of the one in its file. */
    const size_t stored_size = (size_t)pt_properties_filter_bytes(&table->properties);
    const size_t count = PT_ARRAY_COUNT(&keys->hashes, uint64_t);
    const size_t size = pt_filter_size(kind, count, bits);
    uint8_t *memory = pt_alloc_aligned(PT_CACHE_LINE, PT_MAX(size, stored_size));
    if (!memory)
        return pt_error_no_memory(error);
    petal_status status = pt_filter_build(kind, bits, pt_table_filter_seed(table),
                                          PT_ARRAY(&keys->hashes, uint64_t), count, memory, error);
    pt_mutex_lock(&table->load_mutex);
    if (status == PETAL_OK && pt_table_filter(table))
        status = pt_error_set(
            error, PETAL_INVALID,
            "this handle has loaded a filter already; try other filters before any lookup or preload");
    if (status == PETAL_OK)
        status = pt_table_take_filter(table, memory, 0, size, error);
    else
        pt_free(memory);
    if (status == PETAL_OK)
        pt_counter_add(&table->table_set->filter_memory, (uint64_t)stored_size - size);
    pt_mutex_unlock(&table->load_mutex);
    return status;
}

/* It reads as a compaction does, so that the block cache stays as it was. */
static petal_status install_filters(const pt_version *version, const petal_what_if_result *choice,
                                    const uint64_t *run_keys, pt_key_hashes *keys, petal_error *error)
{
    for (size_t r = 0; r < version->run_count; r++) {
        for (size_t i = 0; i < version->runs[r].count; i++) {
            pt_table *table = version->runs[r].tables[i];
            TRY(pt_key_hashes_read(keys, table, PT_READ_COMPACTION, NULL, NULL, error));
            TRY(install_filter(table, choice->filter, pt_trial_bits(choice, version, run_keys, r, table),
                               keys, error));
        }
    }
    return PETAL_OK;
}

petal_status petal_try_filters(petal_db *db, const petal_options *options, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (!db->state.options.read_only)
        return pt_error_set(error, PETAL_INVALID, "other filters can be tried only on a read-only handle");
    petal_what_if_result choice;
    TRY(pt_trial_read_choice(db, options, &choice, error));
    if (choice.filter == PETAL_FILTER_NONE)
        return pt_error_set(error, PETAL_INVALID,
                            "there is no filter to try; to look up without one, use .ignore_filters");

    pt_view *view = pt_state_ref_view(&db->state);
    choice.as_built = pt_trial_is_as_built(db, view->version, &choice);
    uint64_t *run_keys = pt_trial_run_keys(view->version);
    pt_key_hashes keys = {0};
    const petal_status status = run_keys ? install_filters(view->version, &choice, run_keys, &keys, error)
                                         : pt_error_no_memory(error);
    pt_key_hashes_deinit(&keys);
    pt_free(run_keys);
    pt_view_unref(view);
    return status;
}

/* ---- Filters that are only planned ---- */

/* No table holds more, and at 24 bits each the bytes fit 32 bits. */
#define MOST_PLANNED_KEYS UINT64_C(500000000)

static petal_filter_kind known_kind(petal_filter_kind kind)
{
    return kind == PETAL_FILTER_RIBBON || kind == PETAL_FILTER_NONE ? kind : PETAL_FILTER_BLOOM;
}

uint64_t petal_filter_bytes(petal_filter_kind kind, double bits_per_key, uint64_t keys)
{
    if (kind == PETAL_FILTER_NONE)
        return 0;
    const uint64_t planned = PT_MIN(keys, MOST_PLANNED_KEYS);
    const double bytes = (double)pt_filter_size(known_kind(kind), planned, bits_per_key);
    return (uint64_t)fmin(keys > planned ? bytes * (double)keys / (double)planned : bytes, 0x1p63);
}

double petal_filter_rate(petal_filter_kind kind, double bits_per_key, uint64_t keys)
{
    return pt_filter_predicted_rate(known_kind(kind), PT_MIN(keys, MOST_PLANNED_KEYS), bits_per_key);
}
