/* The trace of one lookup. The steps are recorded by the very code that petal_get runs. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"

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

static petal_status record(pt_lookup *lookup, petal_slice key, petal_trace *trace, petal_error *error)
{
    pt_query query;
    lookup->steps = trace->steps;
    pt_lookup_plan(lookup, &query, key);
    query.value = &trace->value;
    const petal_status status = pt_lookup_resolve(lookup, &query, error);
    trace->hash = query.hash;
    trace->found = status == PETAL_OK;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status petal_trace_new(petal_db *db, const petal_read_options *options, petal_slice key,
                             petal_trace **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_read_options checked;
    TRY(pt_db_check(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    TRY(pt_check_key(key, error));

    pt_lookup lookup;
    pt_db_begin_lookup(db, &checked, &lookup);
    petal_trace *trace = trace_new(lookup.view, key);
    const petal_status status = trace ? record(&lookup, key, trace, error) : pt_error_no_memory(error);
    pt_db_end_lookup(db, &lookup, 1, petal_trace_found(trace));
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
