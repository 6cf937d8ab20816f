/* What-if filters: the real filter code, over the real tables' keys, with other settings.
 *
 * A lookup goes through the runs for one key. This goes through them once for all keys: it reads a table's
 * hashes, builds each choice's filter, and asks it about the keys in that table's range. The keys are sorted,
 * so the same skip the table tells which of them it really holds.
 *
 * Invariant: a choice equal to what a table was built with gives that table's filter, bit for bit. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"
#include "filter/budget.h"
#include "inspect/stats.h"

#include <stdlib.h>

_Static_assert(sizeof(petal_what_if_result) == 10 * 8, "no hidden padding");

struct petal_what_if {
    size_t count;
    petal_what_if_result results[];
};

typedef enum query_state {
    QUERY_OPEN,
    QUERY_HELD,   /* By the table in hand. */
    QUERY_SETTLED /* By a memtable or an earlier run, so no later filter is asked. */
} query_state;

typedef struct query {
    petal_slice key;
    uint64_t hash;
    query_state state;
} query;

typedef struct study {
    petal_what_if *what_if;
    const pt_version *version;
    uint64_t *run_keys;
    query *queries;
    size_t query_count;
    size_t begin, end; /* The queries within the range of the table in hand. */
    pt_buffer hashes, last_key, filter;
} study;

static int query_order(const void *left, const void *right)
{
    return pt_slice_compare(((const query *)left)->key, ((const query *)right)->key);
}

static bool in_memtable(const pt_view *view, petal_slice key)
{
    pt_entry entry;
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        if (pt_memtable_has_keys(view->memtables[m]) &&
            pt_memtable_get(view->memtables[m], key, PT_MAX_SEQUENCE, &entry) == PT_SEARCH_HIT)
            return true;
    return false;
}

/* Adds a key's hashes as the table builder does: the key's own, and its prefix's if that is new. */
static petal_status add_key(study *work, pt_prefix_rule rule, petal_slice key, petal_error *error)
{
    const bool first = work->hashes.size == 0;
    const petal_slice last = pt_buffer_slice(&work->last_key);
    if (!first && pt_slice_equal(key, last))
        return PETAL_OK;
    const uint64_t hash = pt_hash(key);
    PT_ARRAY_PUSH(&work->hashes, uint64_t, &hash);
    petal_slice prefix;
    if (pt_prefix_of(rule, key, &prefix) && (first || !pt_slice_starts_with(last, prefix))) {
        const uint64_t prefix_hash = pt_prefix_hash(prefix);
        PT_ARRAY_PUSH(&work->hashes, uint64_t, &prefix_hash);
    }
    TRY(pt_buffer_check(&work->hashes, error));
    return pt_buffer_set(&work->last_key, key, error);
}

static petal_status read_keys(study *work, pt_table_reader *reader, petal_error *error)
{
    pt_buffer_clear(&work->hashes);
    size_t next = work->begin;
    petal_status status = pt_table_seek(reader, pt_slice("", 0), error);
    for (; status == PETAL_OK; status = pt_table_next(reader, error)) {
        const petal_slice key = pt_table_reader_entry(reader)->key;
        TRY(add_key(work, reader->table->properties.prefix, key, error));
        for (; next < work->end && pt_slice_compare(work->queries[next].key, key) <= 0; next++)
            if (work->queries[next].state == QUERY_OPEN && pt_slice_equal(work->queries[next].key, key))
                work->queries[next].state = QUERY_HELD;
    }
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* With no filter, every answer is "maybe". Until the end, predicted_rate adds up false positives. */
static void ask(const study *work, const pt_filter *filter, double rate, petal_what_if_result *result)
{
    for (size_t i = work->begin; i < work->end; i++) {
        const query *item = &work->queries[i];
        if (item->state == QUERY_SETTLED)
            continue;
        if (filter && !pt_filter_may_contain(filter, item->hash))
            result->filter_negatives++;
        else if (item->state == QUERY_HELD)
            result->true_positives++;
        else
            result->false_positives++;
        result->predicted_rate += item->state == QUERY_OPEN ? rate : 0;
    }
}

static petal_status try_choice(study *work, size_t run, const pt_table *table, petal_what_if_result *result,
                               petal_error *error)
{
    const petal_filter_kind kind = result->filter;
    if (kind == PETAL_FILTER_NONE) {
        ask(work, NULL, 1, result);
        return PETAL_OK;
    }
    double bits = result->filter_bits_per_key;
    if (result->filter_budget == PETAL_BUDGET_SHARED)
        bits = pt_budget_bits(kind, bits, work->run_keys, work->version->run_count, run);
    const size_t count = PT_ARRAY_COUNT(&work->hashes, uint64_t);
    const size_t size = pt_filter_size(kind, count, bits);
    if (!pt_buffer_reserve(&work->filter, size))
        return pt_error_no_memory(error);

    pt_filter filter;
    TRY(pt_filter_build(kind, bits, pt_table_filter_seed(table), PT_ARRAY(&work->hashes, uint64_t), count,
                        work->filter.data, error));
    TRY(pt_filter_parse(pt_slice(work->filter.data, size), &filter, error));
    ask(work, &filter, pt_filter_predicted_rate(kind, count, bits), result);
    result->filter_bytes += size;
    result->filter_keys += count;
    return PETAL_OK;
}

/* A run's tables come in key order, so the queries' range only ever moves up. */
static petal_status study_table(study *work, size_t run, pt_table *table, petal_error *error)
{
    work->begin = work->end;
    for (; work->end < work->query_count; work->end++) {
        const petal_slice key = work->queries[work->end].key;
        if (pt_slice_compare(key, table->properties.largest) > 0)
            break;
        work->begin += pt_slice_compare(key, table->properties.smallest) < 0;
    }

    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_UNCACHED, PT_NO_SLOT);
    const petal_status status = read_keys(work, &reader, error);
    pt_table_reader_deinit(&reader);
    TRY(status);

    for (size_t i = 0; i < work->what_if->count; i++)
        TRY(try_choice(work, run, table, &work->what_if->results[i], error));
    for (size_t i = work->begin; i < work->end; i++)
        if (work->queries[i].state == QUERY_HELD)
            work->queries[i].state = QUERY_SETTLED;
    return PETAL_OK;
}

static petal_status study_view(study *work, const pt_view *view, const petal_slice *keys, petal_error *error)
{
    const pt_version *version = work->version;
    for (size_t i = 0; i < work->query_count; i++) {
        TRY(pt_check_key(keys[i], error));
        work->queries[i] =
            (query){keys[i], pt_hash(keys[i]), in_memtable(view, keys[i]) ? QUERY_SETTLED : QUERY_OPEN};
    }
    qsort(work->queries, work->query_count, sizeof(query), query_order);

    for (size_t r = 0; r < version->run_count; r++)
        work->run_keys[r] = version->runs[r].filter_keys;
    for (size_t r = 0; r < version->run_count; r++) {
        work->end = 0;
        for (size_t i = 0; i < version->runs[r].count; i++)
            TRY(study_table(work, r, version->runs[r].tables[i], error));
    }

    for (size_t i = 0; i < work->what_if->count; i++) {
        petal_what_if_result *result = &work->what_if->results[i];
        const uint64_t chances = result->false_positives + result->filter_negatives;
        result->bits_per_key = pt_ratio(8 * result->filter_bytes, result->filter_keys);
        result->observed_rate = pt_ratio(result->false_positives, chances);
        result->predicted_rate /= (double)PT_MAX(chances, 1);
    }
    return PETAL_OK;
}

static petal_status study_store(petal_db *db, petal_what_if *what_if, size_t key_count,
                                const petal_slice *keys, petal_error *error)
{
    pt_view *view = pt_readers_ref_view(&db->readers);
    study work = {.what_if = what_if,
                  .version = view->version,
                  .run_keys = pt_alloc_zeroed(view->version->run_count + 1, sizeof(uint64_t)),
                  .queries = pt_alloc_zeroed(PT_MAX(key_count, 1), sizeof(query)),
                  .query_count = key_count};
    const petal_status status =
        work.run_keys && work.queries ? study_view(&work, view, keys, error) : pt_error_no_memory(error);
    pt_buffer_deinit(&work.hashes);
    pt_buffer_deinit(&work.last_key);
    pt_buffer_deinit(&work.filter);
    pt_free(work.queries);
    pt_free(work.run_keys);
    pt_view_unref(view);
    return status;
}

static petal_status read_choices(petal_db *db, const petal_options *const *choices, petal_what_if *what_if,
                                 petal_error *error)
{
    for (size_t i = 0; i < what_if->count; i++) {
        petal_options options;
        pt_settings settings = pt_db_settings(db);
        TRY(pt_options_read(choices[i], &options, error));
        TRY(pt_settings_apply(&settings, &options, error));
        what_if->results[i] = (petal_what_if_result){.filter = (petal_filter_kind)settings.filter,
                                                     .filter_budget = (petal_filter_budget)settings.budget,
                                                     .filter_bits_per_key = settings.bits_per_key};
    }
    return PETAL_OK;
}

petal_status petal_what_if_new(petal_db *db, size_t choice_count, const petal_options *const *choices,
                               size_t key_count, const petal_slice *keys, petal_what_if **out,
                               petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_check(db, error));
    if (choice_count && !choices)
        return pt_error_null(error, "choices");
    if (key_count && !keys)
        return pt_error_null(error, "keys");
    /* The room of one more result holds the count. */
    petal_what_if *what_if =
        choice_count < SIZE_MAX ? pt_alloc_zeroed(choice_count + 1, sizeof(petal_what_if_result)) : NULL;
    if (!what_if)
        return pt_error_no_memory(error);
    what_if->count = choice_count;

    petal_status status = read_choices(db, choices, what_if, error);
    if (status == PETAL_OK)
        status = study_store(db, what_if, key_count, keys, error);
    if (status == PETAL_OK)
        *out = what_if;
    else
        petal_what_if_free(what_if);
    return status;
}

const petal_what_if_result *petal_what_if_get(const petal_what_if *what_if, size_t index)
{
    return what_if && index < what_if->count ? &what_if->results[index] : NULL;
}

void petal_what_if_free(petal_what_if *what_if)
{
    pt_free(what_if);
}
