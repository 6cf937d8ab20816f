/* The public lookups, and snapshots. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"
#include "tree/prefetch.h"

/* petal_get_many plans this many keys before it resolves any, so that their cache misses overlap. */
#define KEYS_AT_ONCE 16

/* Once it has had to wait for the device, it keeps the blocks of up to this many keys on their way. */
#define KEYS_PREFETCHED 128

/* The view before the sequence. The other way round, a compaction in between could drop a version that this
 * sequence needs. This way the view may merely lack writes that began after the call did. */
static inline void begin_in_view(petal_db *db, const petal_read_options *options, const pt_view *view,
                                 unsigned slot, pt_lookup *lookup)
{
    const petal_snapshot *snapshot = options->snapshot;
    *lookup = (pt_lookup){.view = snapshot && snapshot->view ? snapshot->view : view,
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
    begin_in_view(db, options, view, slot, lookup);
}

void pt_db_begin_leader_lookup(petal_db *db, pt_lookup *lookup)
{
    begin_in_view(db, &(petal_read_options){0}, pt_readers_claim_for_leader(&db->readers), PT_LEADER_SLOT,
                  lookup);
}

void pt_db_end_lookup(petal_db *db, const pt_lookup *lookup, uint64_t keys, uint64_t found)
{
    pt_reader_slot *slot = &db->readers.slots[lookup->slot];
    pt_counter_bump(&slot->lookups, keys);
    pt_counter_bump(&slot->found, found);
    pt_counter_bump(&slot->memtable_hits, lookup->memtable_hits);
    const uint64_t probes = pt_counter_get(&slot->extra_probes);
    pt_counter_set(&slot->extra_probes, probes + lookup->extra_probes);
    pt_readers_release(&db->readers, lookup->slot);
    if (!lookup->memory_only)
        pt_db_note_waste(db, probes, probes + lookup->extra_probes);
}

/* The key may lie in the buffer, from an earlier call, so its bytes are left alone until the
 * lookup is over. */
static inline petal_status answer(pt_lookup *lookup, pt_query *query, petal_buffer *value, petal_error *error)
{
    query->value = value;
    const petal_status status = pt_lookup_resolve(lookup, query, error);
    if (status != PETAL_OK && value) {
        value->size = 0;
        if (value->data)
            *(char *)value->data = '\0';
    }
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
    pt_query query;
    pt_db_begin_lookup(db, &checked, &lookup);
    pt_lookup_plan(&lookup, &query, key);
    const petal_status status = answer(&lookup, &query, value, error);
    pt_db_end_lookup(db, &lookup, 1, status == PETAL_OK);
    if (expires_at)
        *expires_at = query.expires_at;
    return status;
}

petal_status petal_get(petal_db *db, const petal_read_options *options, petal_slice key, petal_buffer *value,
                       petal_error *error)
{
    return pt_db_get(db, options, key, value, NULL, error);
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

/* Counts the keys that it has answered in `*done`. */
static petal_status get_many(petal_db *db, const petal_read_options *options, size_t count,
                             const petal_slice *keys, petal_buffer *values, petal_status *results,
                             size_t *done, petal_error *error)
{
    petal_read_options checked;
    TRY(pt_db_check(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    if (count && !keys)
        return pt_error_null(error, "keys");
    for (size_t i = 0; i < count; i++)
        TRY(pt_check_key(keys[i], error));

    pt_lookup lookup;
    pt_query queries[KEYS_AT_ONCE];
    petal_status status = PETAL_OK;
    size_t found = 0;
    size_t i = 0;
    pt_db_begin_lookup(db, &checked, &lookup);
    lookup.watch_waits = count > 2 && !db->options.direct_reads; /* Those pass the page cache by. */
    for (size_t planned = 0, prefetched = 0; i < count; i++) {
        if (lookup.waited && prefetched < i + KEYS_PREFETCHED / 2) {
            const size_t first = PT_MAX(prefetched, i);
            prefetched = PT_MIN(count, i + KEYS_PREFETCHED);
            pt_lookup_prefetch(&lookup, keys + first, prefetched - first);
        }
        lookup.waited = false;
        for (; planned < PT_MIN(count, i + KEYS_AT_ONCE); planned++)
            pt_lookup_plan(&lookup, &queries[planned % KEYS_AT_ONCE], keys[planned]);
        results[i] = answer(&lookup, &queries[i % KEYS_AT_ONCE], values ? &values[i] : NULL, error);
        if (results[i] != PETAL_OK && results[i] != PETAL_NOT_FOUND) {
            status = results[i];
            break;
        }
        found += results[i] == PETAL_OK;
    }
    pt_db_end_lookup(db, &lookup, i, found);
    *done = i;
    return status;
}

petal_status petal_get_many(petal_db *db, const petal_read_options *options, size_t count,
                            const petal_slice *keys, petal_buffer *values, petal_status *results,
                            petal_error *error)
{
    if (count && !results)
        return pt_error_null(error, "results");
    size_t done = 0;
    const petal_status status = get_many(db, options, count, keys, values, results, &done, error);
    for (; done < count; done++)
        results[done] = status;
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
    pt_query query;
    begin_in_view(db, &checked, view, slot, &lookup);
    lookup.memory_only = true;
    pt_lookup_plan(&lookup, &query, key);
    const bool maybe = answer(&lookup, &query, NULL, NULL) != PETAL_NOT_FOUND;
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
