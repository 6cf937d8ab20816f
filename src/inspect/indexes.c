/* Calls that use the tables' indexes and filters, and no data. */
#include "db/db.h"
#include "db/options.h"
#include "table/second_filter.h"

static petal_status preload(const pt_version *version, uint32_t parts, petal_error *error)
{
    if (parts & PETAL_PRELOAD_FILTERS)
        TRY(pt_version_load_filters(version, error));
    for (size_t i = 0; (parts & PETAL_PRELOAD_INDEXES) && i < version->table_count; i++)
        TRY(pt_table_load_index(version->tables[i], error));
    return PETAL_OK;
}

petal_status petal_preload(petal_db *db, uint32_t parts, petal_error *error)
{
    TRY(pt_db_begin_read(db, error));
    if (parts & ~(PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES))
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "preloading that part needs a later release than Petal " PETAL_VERSION);
    pt_view *view = pt_state_ref_view(&db->state);
    const petal_status status = preload(view->version, parts, error);
    pt_view_unref(view);
    return status;
}

static petal_status preload_key(pt_version *version, petal_slice key, petal_error *error)
{
    pt_summary_note_checks(&version->summary, version->runs, version->run_count, UINT32_MAX);
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run_place place = pt_run_place_of(&version->runs[r], key);
        if (place.inside)
            TRY(pt_second_filter_load(place.table, error));
    }
    return PETAL_OK;
}

petal_status petal_preload_key(petal_db *db, petal_slice key, petal_error *error)
{
    TRY(pt_db_begin_read(db, error));
    TRY(pt_check_key(key, error));
    pt_view *view = pt_state_ref_view(&db->state);
    const petal_status status = preload_key(view->version, key, error);
    pt_view_unref(view);
    return status;
}

static petal_status estimate(const pt_view *view, const pt_bounds *bounds, uint64_t *total,
                             petal_error *error)
{
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        *total += pt_index_estimate_size(&view->memtables[m]->index, bounds);
    for (size_t r = 0; r < view->version->run_count; r++) {
        const pt_run *run = &view->version->runs[r];
        const pt_span span = pt_run_within(run, bounds);
        for (size_t i = span.begin; i < span.end; i++) {
            uint64_t bytes = 0;
            TRY(pt_table_estimate_size(run->tables[i], bounds, &bytes, error));
            *total += bytes;
        }
    }
    return PETAL_OK;
}

petal_status petal_estimate_size(petal_db *db, const petal_read_options *options, uint64_t *bytes,
                                 petal_error *error)
{
    if (!bytes)
        return pt_error_null(error, "bytes");
    *bytes = 0;
    petal_read_options checked;
    TRY(pt_db_begin_read(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    pt_buffer storage = {0};
    pt_bounds bounds;
    petal_status status = pt_read_options_bounds(&checked, &storage, &bounds, error);
    if (status == PETAL_OK) {
        pt_view *view = pt_state_ref_view(&db->state);
        status = estimate(view, &bounds, bytes, error);
        pt_view_unref(view);
    }
    pt_buffer_deinit(&storage);
    return status;
}
