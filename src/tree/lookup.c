#include "tree/lookup.h"

#include "table/large_value.h"
#include "table/second_filter.h"

/* A search in the page cache takes a few microseconds, and a read from a fast SSD some tens. */
#define DEVICE_NANOSECONDS 20000

/* ---- What a search has found ---- */

/* What a key's newest visible entry means. Range deletes are asked only here, so they cost an absent key
 * nothing. */
static petal_step_verdict verdict_on(pt_lookup *lookup, const pt_entry *entry)
{
    if (entry->kind == PT_DELETE)
        return PETAL_STEP_DELETED;
    const pt_range_query covering = pt_range_query_for(entry, lookup->visible);
    if (pt_view_find_range(lookup->view, &covering, NULL))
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
                             petal_error *error)
{
    if (result != PT_SEARCH_HIT) {
        query->verdict = result == PT_SEARCH_MISS ? PETAL_STEP_MISS : PETAL_STEP_TOO_NEW;
        return PETAL_OK;
    }
    query->verdict = verdict_on(lookup, entry);
    query->sequence = entry->sequence;
    query->expires_at = entry->expires_at;
    query->value_size = entry->value.size;
    return query->verdict == PETAL_STEP_FOUND && query->value
               ? export_value(lookup, entry, query->value, error)
               : PETAL_OK;
}

/* ---- Memtables ---- */

petal_status pt_lookup_ask_memtable(pt_lookup *lookup, pt_query *query, const pt_memtable *memtable,
                                    petal_error *error)
{
    query->verdict = pt_memtable_has_keys(memtable) ? PETAL_STEP_FILTER_NO : PETAL_STEP_EMPTY;
    if (pt_memtable_rules_out(memtable, query->hash))
        return PETAL_OK;
    pt_entry entry;
    const pt_search result = pt_memtable_get(memtable, query->key, lookup->visible, &entry);
    lookup->memtable_hits += result == PT_SEARCH_HIT;
    return conclude(lookup, query, result, &entry, error);
}

petal_status pt_lookup_ask_memtables(pt_lookup *lookup, pt_query *query, petal_error *error)
{
    pt_memtable *const *memtables = lookup->view->memtables;
    for (unsigned m = 0; m < PT_MEMTABLES && memtables[m] && !pt_query_is_answered(query); m++)
        TRY(pt_lookup_ask_memtable(lookup, query, memtables[m], error));
    return PETAL_OK;
}

/* ---- Tables ---- */

static petal_status search_table(pt_lookup *lookup, pt_query *query, pt_table *table, bool filtered,
                                 petal_error *error)
{
    const pt_counter *block_reads = &pt_counts_of(&table->counts, lookup->slot)[PT_BLOCK_READS];
    const uint64_t reads_before = pt_counter_get(block_reads);
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, read_mode(lookup), lookup->slot);
    pt_search result = PT_SEARCH_MISS;
    const pt_vfs *vfs = lookup->watch_waits ? table->table_set->folder->vfs : NULL;
    const uint64_t start = vfs ? vfs->stopwatch(vfs) : 0;
    petal_status status = pt_table_get(&reader, query->key, lookup->visible, &result, error);
    if (vfs && vfs->stopwatch(vfs) - start > DEVICE_NANOSECONDS)
        lookup->waited = true;
    if (status == PETAL_OK) {
        const pt_count positive = result == PT_SEARCH_MISS ? PT_FALSE_POSITIVES : PT_TRUE_POSITIVES;
        pt_counts_add(&table->counts, lookup->slot, filtered ? positive : PT_UNFILTERED, 1);
        status = conclude(lookup, query, result, pt_table_reader_entry(&reader), error);
    }
    query->block = reader.data_handle;
    query->leaf_reads = reader.leaf_reads;
    pt_table_reader_deinit(&reader);
    if (status == PETAL_OK && result == PT_SEARCH_MISS && filtered && pt_lookup_may_load_filters(lookup))
        pt_second_filter_note_false_positive(table, query->hash, pt_counter_get(block_reads) > reads_before);
    return status;
}

static petal_status rule_out(const pt_lookup *lookup, pt_query *query, pt_table *table, pt_count count)
{
    pt_counts_add(&table->counts, lookup->slot, count, 1);
    query->verdict = count == PT_RANGE_SKIPS ? PETAL_STEP_OUT_OF_RANGE : PETAL_STEP_FILTER_NO;
    return PETAL_OK;
}

/* The filters come before the index, always. */
static petal_status ask_table(pt_lookup *lookup, pt_query *query, pt_table *table, petal_error *error)
{
    if (!pt_table_filter(table) && !lookup->ignore_filters && !lookup->memory_only)
        TRY(pt_table_load_filter(table, error));
    const pt_filter *filter = lookup->ignore_filters ? NULL : pt_table_filter(table);
    if (filter && !pt_filter_may_contain(filter, query->hash))
        return rule_out(lookup, query, table, PT_FILTER_NEGATIVES);
    if (lookup->memory_only) {
        query->verdict = PETAL_STEP_FOUND;
        return PETAL_OK;
    }
    if (filter && !lookup->skip_cache) {
        query->second_filter = pt_second_filter_ask(table, query->hash);
        if (query->second_filter == PETAL_ANSWER_NO)
            return rule_out(lookup, query, table, PT_SECOND_FILTER_NEGATIVES);
    }
    return search_table(lookup, query, table, filter != NULL, error);
}

static petal_filter_answer ask_summary(const pt_summary *summary, pt_query *query, const pt_run *run)
{
    if (!summary || query->summarised == summary->table_count ||
        summary->tables[query->summarised] != run->tables[0])
        return PETAL_ANSWER_NONE;
    query->summarised++;
    return pt_summary_filter_may_contain(summary->filter, query->hash) ? PETAL_ANSWER_MAYBE : PETAL_ANSWER_NO;
}

petal_status pt_lookup_ask_run(pt_lookup *lookup, pt_query *query, const pt_run *run, petal_error *error)
{
    query->second_filter = PETAL_ANSWER_NONE;
    query->summary = ask_summary(lookup->summary, query, run);
    if (query->summary == PETAL_ANSWER_NONE && query->passed.runs > 0) {
        query->passed.runs--;
        return PETAL_OK;
    }
    const pt_run_place place = query->summary == PETAL_ANSWER_NO ? (pt_run_place){run->tables[0], true}
                                                                 : pt_run_place_of(run, query->key);
    if (!place.inside)
        return rule_out(lookup, query, place.table, PT_RANGE_SKIPS);
    query->passed.checks++;
    return query->summary == PETAL_ANSWER_NO ? rule_out(lookup, query, place.table, PT_SUMMARY_NEGATIVES)
                                             : ask_table(lookup, query, place.table, error);
}

/* ---- The whole tree ---- */

petal_status pt_lookup_key(pt_lookup *lookup, pt_query *query, petal_error *error)
{
    const pt_version *version = lookup->view->version;
    TRY(pt_lookup_ask_memtables(lookup, query, error));
    for (size_t r = 0; r < version->run_count && !pt_query_is_answered(query); r++)
        TRY(pt_lookup_ask_run(lookup, query, &version->runs[r], error));
    pt_lookup_count_checks(lookup, query->passed);
    return query->verdict == PETAL_STEP_FOUND ? PETAL_OK : PETAL_NOT_FOUND;
}

petal_status pt_lookup_with_pass(pt_lookup *lookup, pt_query *query, petal_error *error)
{
    pt_places places;
    pt_filter_pass_prefetch(lookup->view, lookup->summary, query->key, query->hash, &places);
    return pt_lookup_pass(lookup, query->key, query->hash, &places, &query->passed)
               ? PETAL_NOT_FOUND
               : pt_lookup_key(lookup, query, error);
}
