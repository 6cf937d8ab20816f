/* The public lookups, and snapshots. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"

/* The CPU overlaps the waits for so many runs' filters by itself. */
#define MOST_RUNS_WITHOUT_PREFETCH 3

/* The view that a read must use, given the one in its slot. */
static inline const pt_view *view_for(const petal_read_options *options, const pt_view *current)
{
    return options->snapshot && options->snapshot->view ? options->snapshot->view : current;
}

/* The summary lives in the cache's budget, so a read that passes the cache by does without. */
static inline const pt_summary *summary_for(const petal_read_options *options, const pt_view *view)
{
    return options->ignore_filters || options->skip_cache ? NULL : pt_summary_get(&view->version->summary);
}

/* The view before the sequence. The other way round, a compaction in between could drop a version that this
 * sequence needs. This way the view may merely lack writes that began after the call did. */
static inline void begin_in_view(petal_db *db, const petal_read_options *options, const pt_view *view,
                                 unsigned slot, pt_lookup *lookup)
{
    const petal_snapshot *snapshot = options->snapshot;
    *lookup = (pt_lookup){.view = view,
                          .summary = summary_for(options, view),
                          .visible = snapshot ? snapshot->sequence : pt_db_sequence(db),
                          .time = {.fixed = snapshot ? &snapshot->time : NULL, .clock = &db->clock},
                          .slot = slot,
                          .ignore_filters = options->ignore_filters,
                          .skip_cache = options->skip_cache,
                          .keys_only = options->keys_only};
}

void pt_db_begin_lookup(petal_db *db, const petal_read_options *options, pt_lookup *lookup)
{
    pt_view *view = NULL;
    const unsigned slot = pt_readers_claim(&db->readers, &view);
    begin_in_view(db, options, view_for(options, view), slot, lookup);
}

void pt_db_begin_leader_lookup(petal_db *db, pt_lookup *lookup)
{
    begin_in_view(db, &(petal_read_options){0}, pt_readers_claim_for_leader(&db->readers), PT_LEADER_SLOT,
                  lookup);
}

/* Filter checks beyond a key's first pay for a summary of level 0, and later for merging runs. */
__attribute__((noinline)) static void spend_checks(petal_db *db, const pt_view *view, bool may_summarise,
                                                   uint64_t before, uint64_t after)
{
    pt_version *version = view->version;
    const uint64_t checks = (after / PT_WASTE_PER_WAKE - before / PT_WASTE_PER_WAKE) * PT_WASTE_PER_WAKE;
    if (may_summarise)
        pt_summary_note_checks(&version->summary, version->runs, version->run_count, checks);
    pt_db_note_waste(db, before, after);
}

/* Adds to a slot's extra filter checks. Whether they have passed a multiple of PT_WASTE_PER_WAKE. */
static inline bool count_checks(pt_reader_slot *slot, uint64_t checks, uint64_t *before)
{
    *before = pt_counter_get(&slot->extra_checks);
    pt_counter_set(&slot->extra_checks, *before + checks);
    return *before / PT_WASTE_PER_WAKE != (*before + checks) / PT_WASTE_PER_WAKE;
}

void pt_db_end_lookup(petal_db *db, const pt_lookup *lookup, uint64_t keys, uint64_t found)
{
    pt_reader_slot *slot = &db->readers.slots[lookup->slot];
    pt_counter_bump(&slot->lookups, keys);
    pt_counter_bump(&slot->found, found);
    pt_counter_bump(&slot->memtable_hits, lookup->memtable_hits);
    uint64_t before = 0;
    if (count_checks(slot, lookup->extra_checks, &before) && !lookup->memory_only)
        spend_checks(db, lookup->view, pt_lookup_may_load_filters(lookup), before,
                     before + lookup->extra_checks);
    pt_readers_release(&db->readers, lookup->slot);
}

/* The rest of a get, which gives its slot back. The key may lie in the buffer, from an earlier call, so that
 * is left alone until the lookup is over. */
static petal_status finish_get(petal_db *db, const pt_lookup *lookup, const pt_query *query,
                               petal_status status)
{
    pt_db_end_lookup(db, lookup, 1, status == PETAL_OK);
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
    pt_lookup lookup;
    pt_query query = {.key = key, .hash = pt_hash(key), .value = value};
    pt_db_begin_lookup(db, &checked, &lookup);
    const petal_status status = finish_get(db, &lookup, &query, pt_lookup_with_pass(&lookup, &query, error));
    if (expires_at)
        *expires_at = status == PETAL_OK ? query.expires_at : 0;
    return status;
}

/* Goes on in the slot's view, with default options, and with the summary that the caller found there. */
__attribute__((noinline)) static petal_status get_in_slot(petal_db *db, unsigned slot,
                                                          const pt_summary *summary, bool has_passed,
                                                          pt_query *query, petal_error *error)
{
    pt_lookup lookup;
    begin_in_view(db, &(petal_read_options){0}, pt_readers_view_in(&db->readers, slot), slot, &lookup);
    lookup.summary = summary;
    return finish_get(db, &lookup, query,
                      (has_passed ? pt_lookup_key : pt_lookup_with_pass)(&lookup, query, error));
}

/* pt_db_get, cut down for the commonest case: default options, and a key that the filters rule out. */
petal_status petal_get(petal_db *db, const petal_read_options *options, petal_slice key, petal_buffer *value,
                       petal_error *error)
{
    if (!db || pt_fork_guard_in_child(&db->fork_guard) || !pt_read_options_are_default(options) ||
        !key.data || key.size > PETAL_MAX_KEY_SIZE)
        return pt_db_get(db, options, key, value, NULL, error);

    const uint64_t hash = pt_hash(key);
    pt_view *view = NULL;
    const unsigned slot = pt_readers_claim(&db->readers, &view);
    const pt_summary *summary = pt_summary_get(&view->version->summary);
    pt_pass_progress passed = {0};
    size_t run_count = 0;
    pt_runs_to_ask(view, summary, &run_count);
    const bool passes = run_count <= MOST_RUNS_WITHOUT_PREFETCH;
    if (!passes || !pt_filter_pass(view, summary, slot, key, hash, NULL, &passed))
        return get_in_slot(db, slot, summary, passes,
                           &(pt_query){.key = key, .hash = hash, .value = value, .passed = passed}, error);

    uint64_t before = 0;
    pt_counter_bump(&db->readers.slots[slot].lookups, 1);
    if (passed.checks > 1 && count_checks(&db->readers.slots[slot], passed.checks - 1, &before))
        spend_checks(db, view, true, before, before + passed.checks - 1);
    pt_readers_release(&db->readers, slot);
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

petal_status pt_db_lookup_many(petal_db *db, pt_lookup *lookup, pt_queries *queries, petal_error *error)
{
    lookup->watch_waits = queries->count > 2 && !db->options.direct_reads; /* Those pass the page cache by. */
    const petal_status status = pt_lookup_many(lookup, queries, error);
    pt_db_end_lookup(db, lookup, queries->answered, queries->found);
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
    pt_lookup lookup;
    pt_db_begin_lookup(db, &checked, &lookup);
    return pt_db_lookup_many(db, &lookup, queries, error);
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
        pt_check_key(key, NULL) != PETAL_OK)
        return true;
    pt_view *view = NULL;
    const unsigned slot = pt_readers_try_claim(&db->readers, &view);
    if (slot == PT_NO_SLOT)
        return true; /* Waiting for one could be waiting for the disk. */
    pt_lookup lookup;
    begin_in_view(db, &checked, view_for(&checked, view), slot, &lookup);
    lookup.memory_only = true;
    const bool maybe =
        pt_lookup_with_pass(&lookup, &(pt_query){.key = key, .hash = pt_hash(key)}, NULL) != PETAL_NOT_FOUND;
    pt_db_end_lookup(db, &lookup, 1, 0);
    return maybe;
}

petal_status petal_snapshot_new(petal_db *db, petal_snapshot **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_check(db, error));
    petal_snapshot *snapshot = pt_alloc(sizeof *snapshot);
    if (!snapshot)
        return pt_error_no_memory(error);
    /* Under the mutex, so that every job either knows of it or has nothing that it cannot see. */
    pt_mutex_lock(&db->mutex);
    *snapshot = (petal_snapshot){.db = db, .sequence = pt_db_sequence(db)};
    snapshot->time = pt_clock_read(&db->clock, snapshot->sequence);
    snapshot->view = db->follower ? pt_view_ref(pt_db_view(db)) : NULL;
    pt_list_append(&db->snapshots, &snapshot->link);
    db->snapshot_count++;
    pt_mutex_unlock(&db->mutex);
    *out = snapshot;
    return PETAL_OK;
}

void petal_snapshot_free(petal_snapshot *snapshot)
{
    if (!snapshot || pt_db_check(snapshot->db, NULL) != PETAL_OK)
        return;
    petal_db *db = snapshot->db;
    pt_view_unref(snapshot->view); /* While the snapshot still keeps the handle from closing. */
    pt_mutex_lock(&db->mutex);
    pt_list_remove(&snapshot->link);
    db->snapshot_count--;
    pt_db_wake_locked(db);       /* What it kept alive may now be worth removing. */
    pt_mutex_unlock(&db->mutex); /* From here the handle may be closed. */
    pt_free(snapshot);
}
