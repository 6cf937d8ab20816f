/* What-if filters: what other filters (trial_filter.h) would answer about some keys.
 *
 * A lookup goes through the runs for one key. This goes through them once for all keys: it reads a table's
 * hashes, builds each choice's filter, and asks it about the keys in that table's range. The keys are sorted,
 * so the same pass over the table tells which of them it really holds. A key that repeats is asked once, and
 * counted as often as it occurs. */
#include "base/alloc.h"
#include "db/options.h"
#include "inspect/stats.h"
#include "inspect/trial_filter.h"

#include <stdlib.h>

_Static_assert(sizeof(petal_what_if_result) == 13 * 8, "no hidden padding");

struct petal_what_if {
    size_t count;
    petal_what_if_result results[]; /* For each set of keys, one for each choice. */
};

typedef enum query_state {
    QUERY_OPEN,
    QUERY_HELD,    /* By the table in hand. */
    QUERY_ANSWERED /* By a memtable or an earlier run, so no later filter is asked. */
} query_state;

typedef struct query {
    petal_slice key;
    uint64_t hash;
    size_t lookups;
    uint32_t set;
    query_state state;
} query;

typedef struct study {
    petal_what_if *what_if;
    size_t choice_count, set_count;
    const pt_version *version;
    uint64_t *run_keys;
    query *queries;
    size_t query_count;
    size_t begin, end; /* The queries within the range of the table in hand, */
    size_t next;       /* and the first of them that its keys have not passed yet. */
    pt_key_hashes keys;
    pt_buffer filter;
} study;

/* ---- The queries ---- */

static int query_order(const void *left, const void *right)
{
    const query *one = left;
    const query *other = right;
    const int order = pt_slice_compare(one->key, other->key);
    return order ? order : (one->set > other->set) - (one->set < other->set);
}

static petal_status make_queries(study *work, const pt_view *view, const petal_key_set *sets,
                                 petal_error *error)
{
    size_t count = 0;
    for (uint32_t set = 0; set < work->set_count; set++) {
        for (size_t i = 0; i < sets[set].count; i++) {
            TRY(pt_check_key(sets[set].keys[i], error));
            work->queries[count++] = (query){.key = sets[set].keys[i], .set = set};
        }
    }
    qsort(work->queries, count, sizeof(query), query_order);
    for (size_t i = 0; i < count; i++) {
        const query item = work->queries[i];
        if (work->query_count == 0 || query_order(&work->queries[work->query_count - 1], &item) != 0) {
            const uint64_t hash = pt_hash(item.key);
            const bool answered = pt_view_memtables_have(view, item.key, hash, PT_MAX_SEQUENCE);
            work->queries[work->query_count++] =
                (query){item.key, hash, 0, item.set, answered ? QUERY_ANSWERED : QUERY_OPEN};
        }
        work->queries[work->query_count - 1].lookups++;
    }
    return PETAL_OK;
}

/* ---- One table ---- */

static void note_held(void *context, petal_slice key)
{
    study *work = context;
    for (; work->next < work->end && pt_slice_compare(work->queries[work->next].key, key) <= 0; work->next++)
        if (work->queries[work->next].state == QUERY_OPEN &&
            pt_slice_equal(work->queries[work->next].key, key))
            work->queries[work->next].state = QUERY_HELD;
}

static petal_what_if_result *result_of(const study *work, size_t set, size_t choice)
{
    return &work->what_if->results[(set * work->choice_count) + choice];
}

/* With no filter, every answer is "maybe". Until the end, predicted_rate adds up false positives. */
static void ask(const study *work, const pt_filter *filter, double rate, size_t choice)
{
    for (size_t i = work->begin; i < work->end; i++) {
        const query *item = &work->queries[i];
        petal_what_if_result *result = result_of(work, item->set, choice);
        if (item->state == QUERY_HELD)
            result->true_positives += item->lookups;
        if (item->state != QUERY_OPEN)
            continue;
        if (filter && !pt_filter_may_contain(filter, item->hash)) {
            result->filter_negatives += item->lookups;
            result->distinct_negatives++;
        } else {
            result->false_positives += item->lookups;
            result->distinct_false_positives++;
        }
        result->predicted_rate += rate * (double)item->lookups;
    }
}

static petal_status try_choice(study *work, size_t run, const pt_table *table, size_t choice,
                               petal_error *error)
{
    const petal_filter_kind kind = result_of(work, 0, choice)->filter;
    if (kind == PETAL_FILTER_NONE) {
        ask(work, NULL, 1, choice);
        return PETAL_OK;
    }
    const double bits = pt_trial_bits(result_of(work, 0, choice), work->version, work->run_keys, run, table);
    const size_t count = PT_ARRAY_COUNT(&work->keys.hashes, uint64_t);
    const size_t size = pt_filter_size(kind, count, bits);
    if (!pt_buffer_reserve(&work->filter, size))
        return pt_error_no_memory(error);

    pt_filter filter;
    TRY(pt_filter_build(kind, bits, pt_table_filter_seed(table), PT_ARRAY(&work->keys.hashes, uint64_t),
                        count, work->filter.data, error));
    TRY(pt_filter_parse(pt_slice(work->filter.data, size), &filter, error));
    ask(work, &filter, pt_filter_predicted_rate(kind, count, bits), choice);
    for (size_t set = 0; set < work->set_count; set++) {
        result_of(work, set, choice)->filter_bytes += size;
        result_of(work, set, choice)->filter_keys += count;
    }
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
    work->next = work->begin;
    TRY(pt_key_hashes_read(&work->keys, table, PT_READ_UNCACHED, note_held, work, error));

    for (size_t choice = 0; choice < work->choice_count; choice++)
        TRY(try_choice(work, run, table, choice, error));
    for (size_t i = work->begin; i < work->end; i++)
        if (work->queries[i].state == QUERY_HELD)
            work->queries[i].state = QUERY_ANSWERED;
    return PETAL_OK;
}

/* ---- The whole tree ---- */

/* What a caller asked for. */
typedef struct request {
    const petal_options *const *choices;
    size_t choice_count;
    const petal_key_set *sets;
    size_t set_count;
    bool keeps_built_bits; /* The store's own setting gives each table the bits that it has. */
} request;

static petal_status study_view(study *work, petal_db *db, const pt_view *view, const request *asked,
                               petal_error *error)
{
    const pt_version *version = work->version;
    for (size_t i = 0; i < work->what_if->count; i++) {
        petal_what_if_result *result = &work->what_if->results[i];
        TRY(pt_trial_read_choice(db, asked->choices[i % asked->choice_count], result, error));
        result->as_built = asked->keeps_built_bits && pt_trial_is_as_built(db, version, result);
    }
    TRY(make_queries(work, view, asked->sets, error));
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

static petal_status study_store(petal_db *db, petal_what_if *what_if, const request *asked, size_t key_count,
                                petal_error *error)
{
    pt_view *view = pt_state_ref_view(&db->state);
    study work = {.what_if = what_if,
                  .choice_count = asked->choice_count,
                  .set_count = asked->set_count,
                  .version = view->version,
                  .run_keys = pt_trial_run_keys(view->version),
                  .queries = pt_alloc_zeroed(PT_MAX(key_count, 1), sizeof(query))};
    const petal_status status =
        work.run_keys && work.queries ? study_view(&work, db, view, asked, error) : pt_error_no_memory(error);
    pt_key_hashes_deinit(&work.keys);
    pt_buffer_deinit(&work.filter);
    pt_free(work.queries);
    pt_free(work.run_keys);
    pt_view_unref(view);
    return status;
}

static petal_status count_keys(const request *asked, size_t *key_count, petal_error *error)
{
    if (asked->choice_count && !asked->choices)
        return pt_error_null(error, "choices");
    if (!asked->sets || asked->set_count == 0 || asked->set_count > PETAL_MAX_KEY_SETS)
        return pt_error_set(error, PETAL_INVALID, "there must be from 1 to %d sets of keys",
                            PETAL_MAX_KEY_SETS);
    for (size_t i = 0; i < asked->set_count; i++) {
        if (asked->sets[i].count && !asked->sets[i].keys)
            return pt_error_null(error, "keys");
        if (asked->sets[i].count > SIZE_MAX - *key_count)
            return pt_error_no_memory(error);
        *key_count += asked->sets[i].count;
    }
    return PETAL_OK;
}

static petal_status answer(petal_db *db, const request *asked, petal_what_if **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_begin_read(db, error));
    size_t key_count = 0;
    TRY(count_keys(asked, &key_count, error));
    /* The room of one more result holds the count. */
    const size_t count = asked->choice_count * asked->set_count;
    petal_what_if *what_if = asked->choice_count < SIZE_MAX / PETAL_MAX_KEY_SETS
                                 ? pt_alloc_zeroed(count + 1, sizeof(petal_what_if_result))
                                 : NULL;
    if (!what_if)
        return pt_error_no_memory(error);
    what_if->count = count;

    const petal_status status = study_store(db, what_if, asked, key_count, error);
    if (status == PETAL_OK)
        *out = what_if;
    else
        petal_what_if_free(what_if);
    return status;
}

petal_status petal_what_if_new(petal_db *db, size_t choice_count, const petal_options *const *choices,
                               size_t key_count, const petal_slice *keys, petal_what_if **out,
                               petal_error *error)
{
    const petal_key_set set = {keys, key_count};
    return answer(db, &(request){choices, choice_count, &set, 1, false}, out, error);
}

petal_status petal_what_if_compare(petal_db *db, size_t choice_count, const petal_options *const *choices,
                                   size_t set_count, const petal_key_set *sets, petal_what_if **out,
                                   petal_error *error)
{
    return answer(db, &(request){choices, choice_count, sets, set_count, true}, out, error);
}

const petal_what_if_result *petal_what_if_get(const petal_what_if *what_if, size_t index)
{
    return what_if && index < what_if->count ? &what_if->results[index] : NULL;
}

void petal_what_if_free(petal_what_if *what_if)
{
    pt_free(what_if);
}
