/* The public lookups, and snapshots. */
#include "db/read.h"

#include "base/alloc.h"
#include "db/options.h"
#include "db/state/lookups.h"

/* The CPU overlaps the waits for so many runs' filters by itself. */
#define MOST_RUNS_WITHOUT_PREFETCH 3

/* The rest of a get, which gives its slot back. The key may lie in the buffer, from an earlier call, so that
 * is left alone until the lookup is over. */
static petal_status finish_get(petal_db *db, const pt_lookup *lookup, const pt_query *query,
                               petal_status status)
{
    pt_lookup_end(&db->state, lookup, 1, status == PETAL_OK);
    if (status != PETAL_OK)
        pt_buffer_export_nothing(query->value);
    return status;
}

petal_status pt_db_get(petal_db *db, const petal_read_options *options, petal_slice key, petal_buffer *value,
                       uint64_t *expires_at, petal_error *error)
{
    petal_read_options checked;
    TRY(pt_db_check(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    TRY(pt_check_key(key, error));
    if (!checked.snapshot)
        TRY(pt_db_catch_up(db, error));
    pt_lookup lookup;
    pt_query query = {.key = key, .hash = pt_hash(key), .value = value};
    pt_lookup_begin(&db->state, &checked, &lookup);
    const petal_status status = finish_get(db, &lookup, &query, pt_lookup_with_pass(&lookup, &query, error));
    if (expires_at)
        *expires_at = status == PETAL_OK ? query.expires_at : 0;
    return status;
}

/* Goes on in the slot's view, with default options, and with the summary that the caller found there. */
PT_NO_INLINE static petal_status get_in_slot(petal_db *db, unsigned slot, const pt_summary *summary,
                                             bool has_passed, pt_query *query, petal_error *error)
{
    pt_lookup lookup;
    pt_lookup_begin_in_slot(&db->state, &(petal_read_options){0},
                            pt_readers_view_in(&db->state.readers, slot), slot, &lookup);
    lookup.summary = summary;
    return finish_get(db, &lookup, query,
                      (has_passed ? pt_lookup_key : pt_lookup_with_pass)(&lookup, query, error));
}

/* pt_db_get, cut down for the commonest case: default options, and a key that the filters rule out. */
petal_status petal_get(petal_db *db, const petal_read_options *options, petal_slice key, petal_buffer *value,
                       petal_error *error)
{
    if (!db || (!*db->is_plain && (pt_fork_guard_in_child(&db->fork_guard) || pt_db_lags(db))) ||
        !pt_read_options_are_default(options) || !key.data || key.size > PETAL_MAX_KEY_SIZE)
        return pt_db_get(db, options, key, value, NULL, error);

    const uint64_t hash = pt_hash(key);
    pt_view *view = NULL;
    const unsigned slot = pt_readers_claim(&db->state.readers, &view);
    if (slot == PT_NO_SLOT)
        return pt_db_get(db, options, key, value, NULL, error);
    const pt_summary *summary = pt_summary_get(&view->version->summary);
    pt_pass_progress passed = {0};
    size_t run_count = 0;
    pt_runs_to_ask(view, summary, &run_count);
    const bool passes = run_count <= MOST_RUNS_WITHOUT_PREFETCH;
    if (!passes || !pt_filter_pass(view, summary, slot, key, hash, NULL, &passed))
        return get_in_slot(db, slot, summary, passes,
                           &(pt_query){.key = key, .hash = hash, .value = value, .passed = passed}, error);

    uint64_t before = 0;
    pt_counter_bump(&db->state.readers.slots[slot].lookups, 1);
    if (passed.checks > 1 && pt_lookup_add_checks(&db->state.readers.slots[slot], passed.checks - 1, &before))
        pt_lookup_spend_checks(&db->state, view, true, before, before + passed.checks - 1);
    pt_readers_release(&db->state.readers, slot);
    pt_buffer_export_nothing(value);
    return PETAL_NOT_FOUND;
}

petal_status petal_get_with_expiry(petal_db *db, const petal_read_options *options, petal_slice key,
                                   petal_buffer *value, uint64_t *expires_at, petal_error *error)
{
    uint64_t time = 0;
    const petal_status status = pt_db_get(db, options, key, value, &time, error);
    if (expires_at)
        *expires_at = pt_time_to_seconds(time);
    return status;
}

static petal_status get_many(petal_db *db, const petal_read_options *options, pt_queries *queries,
                             petal_error *error)
{
    petal_read_options checked;
    TRY(pt_db_check(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    if (queries->count && !queries->keys)
        return pt_error_null(error, "keys");
    for (size_t i = 0; i < queries->count; i++)
        TRY(pt_check_key(queries->keys[i], error));
    if (!checked.snapshot)
        TRY(pt_db_catch_up(db, error));
    pt_lookup lookup;
    pt_lookup_begin(&db->state, &checked, &lookup);
    return pt_lookup_answer_all(&db->state, &lookup, queries, error);
}

petal_status petal_get_many(petal_db *db, const petal_read_options *options, size_t count,
                            const petal_slice *keys, petal_buffer *values, petal_status *results,
                            petal_error *error)
{
    if (count && !results)
        return pt_error_null(error, "results");
    pt_queries queries = {.count = count, .keys = keys, .values = values, .results = results};
    const petal_status status = get_many(db, options, &queries, error);
    for (size_t i = queries.answered; i < count; i++)
        results[i] = status;
    return status;
}

bool petal_may_contain(petal_db *db, const petal_read_options *options, petal_slice key)
{
    petal_read_options checked;
    if (pt_db_check(db, NULL) != PETAL_OK || pt_read_options_read(db, options, &checked, NULL) != PETAL_OK ||
        pt_check_key(key, NULL) != PETAL_OK || (!checked.snapshot && pt_db_lags(db)))
        return true;
    pt_view *view = NULL;
    const unsigned slot = pt_readers_try_claim(&db->state.readers, &view);
    if (slot == PT_NO_SLOT)
        return true; /* Giving a reference back could close files. */
    pt_lookup lookup;
    pt_lookup_begin_in_slot(&db->state, &checked, view, slot, &lookup);
    lookup.memory_only = true;
    const bool maybe =
        pt_lookup_with_pass(&lookup, &(pt_query){.key = key, .hash = pt_hash(key)}, NULL) != PETAL_NOT_FOUND;
    pt_lookup_end(&db->state, &lookup, 1, 0);
    return maybe;
}

petal_status petal_refresh(petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (db->shared)
        return pt_shared_follower_catch_up(db->shared, error);
    return db->follower ? pt_follower_refresh(db->follower, error)
                        : PETAL_OK; /* A plain writer is always up to date. */
}

petal_status petal_snapshot_new(petal_db *db, petal_snapshot **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_begin_read(db, error));
    petal_snapshot *snapshot = pt_alloc(sizeof *snapshot);
    if (!snapshot)
        return pt_error_no_memory(error);
    snapshot->db = db;
    pt_counter_add(&db->snapshots, 1);
    pt_snapshots_add(&db->state, snapshot);
    *out = snapshot;
    return PETAL_OK;
}

void petal_snapshot_free(petal_snapshot *snapshot)
{
    if (!snapshot || pt_db_check(snapshot->db, NULL) != PETAL_OK)
        return;
    petal_db *db = snapshot->db;
    pt_snapshots_remove(&db->state, snapshot);
    if (db->scheduler)
        pt_scheduler_note_change(db->scheduler); /* What it kept alive may now be worth removing. */

    /* From here the handle may be closed. */
    atomic_fetch_sub_explicit(&db->snapshots, 1, memory_order_release);
    pt_free(snapshot);
}
