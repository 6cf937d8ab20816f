/* The trace of one lookup. It takes the very steps that petal_get does, and writes each down. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"
#include "db/state/lookups.h"

struct petal_trace {
    bool found;
    uint64_t hash;
    petal_buffer value;
    size_t count;
    petal_step steps[];
};

/* A step for each memtable and run, saying which it is, and so far not reached. */
static petal_trace *trace_new(const pt_view *view, petal_slice key)
{
    const pt_version *version = view->version;
    petal_trace *trace =
        pt_alloc_zeroed(1, sizeof *trace + (PT_MEMTABLES + version->run_count) * sizeof(petal_step));
    if (!trace)
        return NULL;
    const petal_step blank = {.verdict = PETAL_STEP_NOT_REACHED, .filter = PETAL_FILTER_NONE};
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++) {
        trace->steps[trace->count] = blank;
        trace->steps[trace->count++].run = m;
    }
    for (size_t r = 0; r < version->run_count; r++) {
        petal_step *step = &trace->steps[trace->count++];
        bool inside = false;
        *step = blank;
        step->table = pt_run_find(&version->runs[r], key, &inside)->id.number;
        step->level = version->runs[r].level;
        step->run = (uint32_t)r;
    }
    return trace;
}

static void record_outcome(const pt_query *query, petal_step *step)
{
    step->verdict = query->verdict;
    step->sequence = query->sequence;
    step->expires_at = pt_time_to_seconds(query->expires_at);
    step->value_size = query->value_size;
}

static uint64_t bytes_read(const pt_table *table, unsigned slot)
{
    return pt_counter_get(&pt_counts_of(&table->counts, slot)[PT_BLOCK_BYTES]) +
           pt_counter_get(&table->counts.shared[PT_INDEX_BYTES]);
}

static petal_status record_run(pt_lookup *lookup, pt_query *query, const pt_run *run, petal_step *step,
                               petal_error *error)
{
    const pt_run_place place = pt_run_place_of(run, query->key);
    pt_table *table = place.table;
    const bool asks_filter = place.inside && !lookup->ignore_filters;
    if (asks_filter)
        TRY(pt_table_load_filter(table, error));
    const pt_filter *filter = asks_filter ? pt_table_filter(table) : NULL;
    if (filter) {
        step->filter = filter->kind;
        pt_filter_explain(filter, query->hash, &step->probe);
    }
    const pt_counter *counts = pt_counts_of(&table->counts, lookup->slot);
    const uint64_t reads_before = pt_counter_get(&counts[PT_BLOCK_READS]);
    const uint64_t hits_before = pt_counter_get(&counts[PT_CACHE_HITS]);
    const uint64_t bytes_before = bytes_read(table, lookup->slot);
    TRY(pt_lookup_ask_run(lookup, query, run, error));

    record_outcome(query, step);
    step->summary = query->summary;
    step->second_filter = query->second_filter;
    if (query->verdict < PETAL_STEP_MISS) /* It was not searched. */
        return PETAL_OK;
    step->block_offset = query->block.offset;
    step->block_size = query->block.size;
    step->block_reads = pt_counter_get(&counts[PT_BLOCK_READS]) - reads_before;
    step->cache_hits = pt_counter_get(&counts[PT_CACHE_HITS]) - hits_before;
    step->index_reads = query->leaf_reads;
    step->bytes_read = bytes_read(table, lookup->slot) - bytes_before;
    return PETAL_OK;
}

static petal_status record(pt_lookup *lookup, petal_slice key, petal_trace *trace, petal_error *error)
{
    const pt_view *view = lookup->view;
    pt_query query = {.key = key, .hash = pt_hash(key), .value = &trace->value};
    petal_step *step = trace->steps;
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m] && !pt_query_is_answered(&query); m++) {
        TRY(pt_lookup_ask_memtable(lookup, &query, view->memtables[m], error));
        record_outcome(&query, step++);
    }
    for (size_t r = 0; r < view->version->run_count && !pt_query_is_answered(&query); r++)
        TRY(record_run(lookup, &query, &view->version->runs[r], step++, error));
    pt_lookup_count_checks(lookup, query.passed);
    trace->hash = query.hash;
    trace->found = query.verdict == PETAL_STEP_FOUND;
    return PETAL_OK;
}

petal_status petal_trace_new(petal_db *db, const petal_read_options *options, petal_slice key,
                             petal_trace **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_read_options checked;
    TRY(pt_db_begin_read(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    TRY(pt_check_key(key, error));

    pt_lookup lookup;
    pt_lookup_begin(&db->state, &checked, &lookup);
    petal_trace *trace = trace_new(lookup.view, key);
    const petal_status status = trace ? record(&lookup, key, trace, error) : pt_error_no_memory(error);
    pt_lookup_end(&db->state, &lookup, 1, petal_trace_found(trace));
    if (status == PETAL_OK)
        *out = trace;
    else
        petal_trace_free(trace);
    return status;
}

bool petal_trace_found(const petal_trace *trace)
{
    return trace && trace->found;
}

petal_slice petal_trace_value(const petal_trace *trace)
{
    return petal_trace_found(trace) ? pt_slice(trace->value.data, trace->value.size) : pt_slice("", 0);
}

uint64_t petal_trace_hash(const petal_trace *trace)
{
    return trace ? trace->hash : 0;
}

const petal_step *petal_trace_step(const petal_trace *trace, size_t index)
{
    return trace && index < trace->count ? &trace->steps[index] : NULL;
}

void petal_trace_free(petal_trace *trace)
{
    if (trace)
        petal_buffer_free(&trace->value);
    pt_free(trace);
}
