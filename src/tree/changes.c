#include "tree/changes.h"

#include "base/hash.h"

static bool has_newer(const pt_memtable *memtable, uint64_t since)
{
    return memtable && pt_counter_get(&memtable->largest_sequence) > since;
}

static bool version_range_deleted(const pt_version *version, const pt_range_query *query)
{
    return version->sequence > query->after && pt_range_indexes_find(version->ranges, query, NULL);
}

/* ---- One key ---- */

static bool memtable_key_changed(const pt_memtable *memtable, const pt_range_query *query, uint64_t hash)
{
    pt_entry entry;
    if (pt_memtable_may_contain(memtable, hash) &&
        pt_memtable_get(memtable, query->keys.lower, PT_MAX_SEQUENCE, &entry) == PT_SEARCH_HIT &&
        entry.sequence > query->after)
        return true;
    return pt_range_index_find(&memtable->ranges, query, NULL);
}

petal_status pt_run_key_changed(const pt_run *run, petal_slice key, uint64_t hash, uint64_t since,
                                bool *changed, petal_error *error)
{
    bool inside = false;
    pt_table *table = pt_run_find(run, key, &inside);
    *changed = false;
    if (!inside || table->properties.largest_sequence <= since)
        return PETAL_OK;
    TRY(pt_table_load_filter(table, error));
    const pt_filter *filter = pt_table_filter(table);
    if (filter && !pt_filter_may_contain(filter, hash))
        return PETAL_OK;

    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_CACHED, PT_NO_SLOT);
    pt_search result = PT_SEARCH_MISS;
    const petal_status status = pt_table_get(&reader, key, PT_MAX_SEQUENCE, &result, error);
    *changed =
        status == PETAL_OK && result == PT_SEARCH_HIT && pt_table_reader_entry(&reader)->sequence > since;
    pt_table_reader_deinit(&reader);
    return status;
}

petal_status pt_view_key_changed(const pt_view *view, petal_slice key, uint64_t since, bool *changed,
                                 petal_error *error)
{
    const pt_range_query query =
        pt_range_query_for(&(pt_entry){.key = key, .sequence = since}, PT_MAX_SEQUENCE);
    const uint64_t hash = pt_hash(key);
    const pt_version *version = view->version;
    *changed = version_range_deleted(version, &query);
    for (unsigned m = 0; m < PT_MEMTABLES && !*changed; m++)
        *changed =
            has_newer(view->memtables[m], since) && memtable_key_changed(view->memtables[m], &query, hash);
    for (size_t r = 0; r < version->run_count && !*changed; r++)
        if (version->runs[r].largest_sequence > since)
            TRY(pt_run_key_changed(&version->runs[r], key, hash, since, changed, error));
    return PETAL_OK;
}

/* ---- A span of keys ---- */

/* Takes the cursor, which is NULL if memory was short. The older entries in the span may be many, such as the
 * tombstones at the head of a queue, so it jumps over them where it can, as if a range tombstone hid them. */
static petal_status cursor_span_changed(pt_cursor *cursor, const pt_bounds *span, uint64_t since,
                                        bool *changed, petal_error *error)
{
    if (!cursor)
        return pt_error_no_memory(error);
    pt_range_skip older = {.range = {.bounds = *span, .sequence = since + 1}};
    petal_status status = cursor->calls->seek(cursor, span->lower, error);
    for (uint64_t steps = 1; status == PETAL_OK && pt_bounds_end_after(span, cursor->entry->key); steps++) {
        if (cursor->entry->sequence > since) {
            *changed = true;
            break;
        }
        older.credit += PT_STEPS_PER_SEEK;
        status = steps % PT_STEPS_PER_SEEK ? cursor->calls->next(cursor, error)
                                           : cursor->calls->skip_range(cursor, &older, error);
    }
    pt_cursor_free(cursor);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static pt_range_query query_for_span(const pt_bounds *span, uint64_t since)
{
    return (pt_range_query){.keys = *span, .after = since, .visible = PT_MAX_SEQUENCE};
}

petal_status pt_memtable_span_changed(pt_memtable *memtable, const pt_bounds *span, uint64_t since,
                                      bool *changed, petal_error *error)
{
    *changed = false;
    if (!has_newer(memtable, since))
        return PETAL_OK;
    const pt_range_query query = query_for_span(span, since);
    *changed = pt_range_index_find(&memtable->ranges, &query, NULL);
    return *changed ? PETAL_OK
                    : cursor_span_changed(pt_memtable_cursor_new(memtable), span, since, changed, error);
}

static petal_status run_span_changed(const pt_run *run, const pt_bounds *span, uint64_t since, bool *changed,
                                     petal_error *error)
{
    const pt_span tables = pt_run_within(run, span);
    for (size_t i = tables.begin; i < tables.end && !*changed; i++)
        if (run->tables[i]->properties.largest_sequence > since)
            TRY(cursor_span_changed(pt_run_cursor_new(run, (pt_span){i, i + 1}, PT_READ_CACHED, NULL), span,
                                    since, changed, error));
    return PETAL_OK;
}

petal_status pt_view_span_changed(const pt_view *view, const pt_bounds *span, uint64_t since, bool *changed,
                                  petal_error *error)
{
    const pt_range_query query = query_for_span(span, since);
    const pt_version *version = view->version;
    *changed = version_range_deleted(version, &query);
    for (unsigned m = 0; m < PT_MEMTABLES && !*changed; m++)
        TRY(pt_memtable_span_changed(view->memtables[m], span, since, changed, error));
    for (size_t r = 0; r < version->run_count && !*changed; r++)
        if (version->runs[r].largest_sequence > since)
            TRY(run_span_changed(&version->runs[r], span, since, changed, error));
    return PETAL_OK;
}
