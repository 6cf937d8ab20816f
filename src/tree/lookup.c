#include "tree/lookup.h"

#include "table/large_value.h"

/* A search in the page cache takes a few microseconds, and a read from a fast SSD some tens. */
#define DEVICE_NANOSECONDS 20000

static size_t planned_runs(const pt_view *view)
{
    return PT_MIN(view->version->run_count, PT_PLANNED_RUNS);
}

static inline void plan_run(pt_planned_run *plan, pt_run_place place, uint64_t hash)
{
    const pt_filter *filter = place.inside ? pt_table_filter(place.table) : NULL;
    plan->place = place;
    plan->filter = filter;
    if (filter)
        plan->remixed_hash = pt_filter_prefetch(filter, hash);
}

void pt_lookup_plan(const pt_lookup *lookup, pt_query *query, petal_slice key)
{
    const pt_view *view = lookup->view;
    const uint64_t hash = pt_hash(key);
    query->key = key;
    query->hash = hash;
    query->expires_at = 0;
    /* The oldest run first: its filter is the largest, and the least likely to be in the CPU's cache. */
    const pt_run *runs = view->version->runs;
    for (size_t r = planned_runs(view); r > 0;) {
        const pt_run_key seen = pt_run_key_of(&runs[r - 1], key);
        do {
            r--;
            plan_run(&query->runs[r], pt_run_place_of(&runs[r], key, seen), hash);
        } while (r > 0 && runs[r - 1].shares_prefix);
    }
    for (unsigned m = 0; m < PT_MEMTABLES; m++)
        if (pt_memtable_has_keys(view->memtables[m]))
            __builtin_prefetch((const void *)pt_memtable_filter_word(view->memtables[m], hash));
}

static bool ends_lookup(petal_step_verdict verdict)
{
    return verdict >= PETAL_STEP_FOUND;
}

/* What a key's newest visible entry means. Range deletes are asked only here, so they cost an absent key
 * nothing. */
static petal_step_verdict judge(pt_lookup *lookup, const pt_entry *entry)
{
    const pt_view *view = lookup->view;
    if (entry->kind == PT_DELETE)
        return PETAL_STEP_DELETED;
    const pt_range_query covering = pt_range_query_for(entry, lookup->visible);
    if (pt_view_find_range(view, &covering, NULL))
        return PETAL_STEP_RANGE_DELETED;
    if (entry->kind == PT_PUT_EXPIRING && pt_lazy_time_expired(&lookup->time, entry, lookup->visible))
        return PETAL_STEP_EXPIRED;
    return PETAL_STEP_FOUND;
}

static pt_read_mode read_mode(const pt_lookup *lookup)
{
    return lookup->skip_cache ? PT_READ_UNCACHED : PT_READ_CACHED;
}

static petal_status export_value(const pt_lookup *lookup, const pt_entry *entry, petal_buffer *out,
                                 petal_error *error)
{
    if (lookup->keys_only || !entry->large)
        return pt_buffer_export(out, lookup->keys_only ? pt_slice("", 0) : entry->value, error);
    pt_block *block = NULL;
    petal_status status = pt_large_value_read(entry->large, read_mode(lookup), lookup->slot, &block, error);
    if (status == PETAL_OK)
        status = pt_buffer_export(out, pt_block_bytes(block), error);
    pt_block_unref(block);
    return status;
}

/* Turns a search's result into a verdict, and hands a live value over. */
static petal_status conclude(pt_lookup *lookup, pt_query *query, pt_search result, const pt_entry *entry,
                             petal_step *step, petal_step_verdict *verdict, petal_error *error)
{
    if (result != PT_SEARCH_HIT) {
        *verdict = result == PT_SEARCH_MISS ? PETAL_STEP_MISS : PETAL_STEP_TOO_NEW;
        return PETAL_OK;
    }
    *verdict = judge(lookup, entry);
    if (step) {
        step->sequence = entry->sequence;
        step->expires_at = pt_time_to_seconds(entry->expires_at);
        step->value_size = entry->value.size;
    }
    if (*verdict != PETAL_STEP_FOUND)
        return PETAL_OK;
    query->expires_at = entry->expires_at;
    return query->value ? export_value(lookup, entry, query->value, error) : PETAL_OK;
}

__attribute__((noinline)) static petal_status search_memtable(pt_lookup *lookup, pt_query *query,
                                                              const pt_memtable *memtable, petal_step *step,
                                                              petal_step_verdict *verdict, petal_error *error)
{
    pt_entry entry;
    const pt_search result = pt_memtable_get(memtable, query->key, lookup->visible, &entry);
    lookup->memtable_hits += result == PT_SEARCH_HIT;
    return conclude(lookup, query, result, &entry, step, verdict, error);
}

static uint64_t bytes_read(const pt_table *table, unsigned slot)
{
    return pt_counter_get(&table->counts.by_slot[slot][PT_BLOCK_BYTES]) +
           pt_counter_get(&table->counts.shared[PT_INDEX_BYTES]);
}

/* Out of line, like the one above, so that a "no" does not pay for its stack frame. */
__attribute__((noinline)) static petal_status search_table(pt_lookup *lookup, pt_query *query,
                                                           pt_table *table, bool filtered, petal_step *step,
                                                           petal_step_verdict *verdict, petal_error *error)
{
    const pt_counter *counts = table->counts.by_slot[lookup->slot];
    const uint64_t reads_before = pt_counter_get(&counts[PT_BLOCK_READS]);
    const uint64_t hits_before = pt_counter_get(&counts[PT_CACHE_HITS]);
    const uint64_t bytes_before = step ? bytes_read(table, lookup->slot) : 0;

    pt_table_reader reader;
    pt_table_reader_init(&reader, table, read_mode(lookup), lookup->slot);
    pt_search result = PT_SEARCH_MISS;
    const pt_vfs *vfs = lookup->watch_waits ? table->table_set->folder->vfs : NULL;
    const uint64_t start = vfs ? vfs->stopwatch(vfs) : 0;
    petal_status status = pt_table_get(&reader, query->key, lookup->visible, &result, error);
    if (vfs && vfs->stopwatch(vfs) - start > DEVICE_NANOSECONDS)
        lookup->waited = true;
    if (status == PETAL_OK) {
        pt_counts_add(&table->counts, lookup->slot,
                      !filtered                  ? PT_UNFILTERED
                      : result == PT_SEARCH_MISS ? PT_FALSE_POSITIVES
                                                 : PT_TRUE_POSITIVES,
                      1);
        status = conclude(lookup, query, result, pt_table_reader_entry(&reader), step, verdict, error);
    }
    if (step) {
        step->block_offset = reader.data_handle.offset;
        step->block_size = reader.data_handle.size;
        step->block_reads = pt_counter_get(&counts[PT_BLOCK_READS]) - reads_before;
        step->cache_hits = pt_counter_get(&counts[PT_CACHE_HITS]) - hits_before;
        step->index_reads = reader.leaf_reads;
        step->bytes_read = bytes_read(table, lookup->slot) - bytes_before;
    }
    pt_table_reader_deinit(&reader);
    return status;
}

static inline petal_status ask_memtable(pt_lookup *lookup, pt_query *query, const pt_memtable *memtable,
                                        petal_step *step, petal_step_verdict *verdict, petal_error *error)
{
    if (!pt_memtable_has_keys(memtable))
        *verdict = PETAL_STEP_EMPTY;
    else if (!pt_memtable_may_contain(memtable, query->hash))
        *verdict = PETAL_STEP_FILTER_NO;
    else
        return search_memtable(lookup, query, memtable, step, verdict, error);
    return PETAL_OK;
}

/* The filter comes before the index, always. */
static inline petal_status ask_table(pt_lookup *lookup, pt_query *query, pt_table *table, petal_step *step,
                                     petal_step_verdict *verdict, petal_error *error)
{
    const pt_filter *filter = lookup->ignore_filters ? NULL : pt_table_filter(table);
    if (!filter && !lookup->ignore_filters && !lookup->memory_only) {
        TRY(pt_table_load_filter(table, error));
        filter = pt_table_filter(table);
    }
    if (step && filter) {
        step->filter = filter->kind;
        pt_filter_explain(filter, query->hash, &step->probe);
    }
    if (filter && !pt_filter_may_contain(filter, query->hash)) {
        pt_counter_bump(&table->counts.by_slot[lookup->slot][PT_FILTER_NEGATIVES], 1);
        *verdict = PETAL_STEP_FILTER_NO;
    } else if (lookup->memory_only) {
        *verdict = PETAL_STEP_FOUND;
    } else {
        return search_table(lookup, query, table, filter != NULL, step, verdict, error);
    }
    return PETAL_OK;
}

/* Goes through the memtables, and then the runs from `first_run` on. `probes` is how many tables have been
 * asked already. */
__attribute__((noinline)) static petal_status
search_tree(pt_lookup *lookup, pt_query *query, size_t first_run, uint64_t probes, petal_error *error)
{
    const pt_view *view = lookup->view;
    petal_step *step = lookup->steps;
    petal_step_verdict verdict = PETAL_STEP_EMPTY;

    for (unsigned m = 0; first_run == 0 && m < PT_MEMTABLES && view->memtables[m] && !ends_lookup(verdict);
         m++) {
        TRY(ask_memtable(lookup, query, view->memtables[m], step, &verdict, error));
        if (step)
            step++->verdict = verdict;
    }

    const size_t run_count = lookup->memtables_only ? 0 : view->version->run_count;
    for (size_t r = first_run; r < run_count && !ends_lookup(verdict); r++) {
        bool inside = r < PT_PLANNED_RUNS && query->runs[r].place.inside;
        pt_table *table = r < PT_PLANNED_RUNS ? query->runs[r].place.table
                                              : pt_run_find(&view->version->runs[r], query->key, &inside);
        if (inside) {
            TRY(ask_table(lookup, query, table, step, &verdict, error));
            probes++;
        } else {
            pt_counter_bump(&table->counts.by_slot[lookup->slot][PT_RANGE_SKIPS], 1);
            verdict = PETAL_STEP_OUT_OF_RANGE;
        }
        if (step)
            step++->verdict = verdict;
    }
    lookup->extra_probes += probes - (probes > 0);
    return verdict == PETAL_STEP_FOUND ? PETAL_OK : PETAL_NOT_FOUND;
}

static inline bool memtables_may_contain(const pt_view *view, uint64_t hash)
{
    for (unsigned m = 0; m < PT_MEMTABLES; m++)
        if (pt_memtable_has_keys(view->memtables[m]) && pt_memtable_may_contain(view->memtables[m], hash))
            return true;
    return false;
}

/* This is all that most absent keys need: a short loop that goes on for as long as the answer is "no". At
 * anything else, search_tree takes over. */
petal_status pt_lookup_resolve(pt_lookup *lookup, pt_query *query, petal_error *error)
{
    const pt_view *view = lookup->view;
    if (lookup->steps || lookup->ignore_filters || lookup->memtables_only ||
        memtables_may_contain(view, query->hash))
        return search_tree(lookup, query, 0, 0, error);

    const unsigned slot = lookup->slot;
    const size_t planned = planned_runs(view);
    uint64_t probes = 0;
    size_t r = 0;
    for (; r < planned; r++) {
        const pt_planned_run *plan = &query->runs[r];
        pt_counter *counts = plan->place.table->counts.by_slot[slot];
        if (plan->filter && !pt_filter_test_remixed(plan->filter, plan->remixed_hash)) {
            pt_counter_bump(&counts[PT_FILTER_NEGATIVES], 1);
            probes++;
        } else if (!plan->place.inside) {
            pt_counter_bump(&counts[PT_RANGE_SKIPS], 1);
        } else {
            break;
        }
    }
    if (r < view->version->run_count)
        return search_tree(lookup, query, r, probes, error);
    lookup->extra_probes += probes - (probes > 0);
    return PETAL_NOT_FOUND;
}
