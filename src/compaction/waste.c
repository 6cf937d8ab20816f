#include "compaction/waste.h"

#include "compaction/levels.h"
#include "table/key_sample.h"

/* So many of a memtable's newest range tombstones are measured against its entries. */
#define MEASURED_RANGES 8

/* The table being measured, and where it stands. */
typedef struct subject {
    const pt_version *version;
    const pt_memtable *memtable;
    const pt_horizon *horizon;
    size_t run;
    pt_table *table;
} subject;

/* ---- Looking for newer entries ---- */

/* A damaged table says nothing here. Whoever needs its bytes will report it. */
static petal_status unless_damaged(petal_status status)
{
    return status == PETAL_CORRUPT ? PETAL_OK : status;
}

/* The table of a run that may have an entry for this key with a sequence past `after`, or NULL. */
static petal_status find_candidate(const pt_run *run, petal_slice key, uint64_t after, pt_table **out,
                                   petal_error *error)
{
    bool inside = false;
    pt_table *table = run->largest_sequence > after ? pt_run_find(run, key, &inside) : NULL;
    *out = NULL;
    if (!inside || table->properties.largest_sequence <= after)
        return PETAL_OK;
    TRY(unless_damaged(pt_table_load_filter(table, error)));
    const pt_filter *filter = pt_table_filter(table);
    if (!filter || pt_filter_may_contain(filter, pt_hash(key)))
        *out = table;
    return PETAL_OK;
}

static petal_status look_in(pt_table *table, pt_sampled_entry *sampled, petal_error *error)
{
    pt_table_reader reader;
    pt_search result = PT_SEARCH_MISS;
    pt_table_reader_init(&reader, table, PT_READ_COMPACTION, PT_NO_SLOT);
    const petal_status status = pt_table_get(&reader, sampled->entry.key, PT_MAX_SEQUENCE, &result, error);
    if (status == PETAL_OK && result == PT_SEARCH_HIT &&
        pt_table_reader_entry(&reader)->sequence > sampled->entry.sequence)
        sampled->superseded_at = pt_table_reader_entry(&reader)->sequence;
    pt_table_reader_deinit(&reader);
    return unless_damaged(status);
}

/* The nearest first, since that is the likeliest to be in the same stripe. What is found stays
 * true for good. */
static petal_status look_for_newer(const subject *self, pt_sampled_entry *sampled, petal_error *error)
{
    const uint64_t checked_through = self->table->sample->checked_through;
    if (!sampled->superseded_at && checked_through == 0 && self->table->properties.shadowed) {
        TRY(look_in(self->table, sampled, error));
        sampled->superseded_here = sampled->superseded_at != 0;
    }
    for (size_t r = self->run; r-- > 0 && !sampled->superseded_at;) {
        pt_table *newer = NULL;
        TRY(find_candidate(&self->version->runs[r], sampled->entry.key,
                           PT_MAX(checked_through, sampled->entry.sequence), &newer, error));
        if (newer)
            TRY(look_in(newer, sampled, error));
    }
    return PETAL_OK;
}

/* ---- Space ---- */

static petal_status count_as_hidden(const subject *self, const pt_entry *entry, uint64_t bytes,
                                    pt_waste *waste, petal_error *error)
{
    for (size_t r = self->run; r-- > 0;) {
        const pt_run *run = &self->version->runs[r];
        pt_table *newer = NULL;
        TRY(find_candidate(run, entry->key, entry->sequence, &newer, error));
        if (newer) {
            const size_t index =
                pt_version_first_index(self->version, r) + pt_run_first_reaching(run, entry->key);
            waste->hidden_by = waste->hidden_bytes ? PT_MIN(waste->hidden_by, index) : index;
            waste->hidden_bytes += bytes;
            break;
        }
    }
    return PETAL_OK;
}

static bool memtable_hides(const pt_memtable *memtable, const pt_entry *entry, uint64_t stripe)
{
    const pt_range_query query = pt_range_query_for(entry, stripe);
    pt_entry newer;
    return pt_range_index_find(&memtable->ranges, &query, NULL) ||
           (pt_memtable_may_contain(memtable, pt_hash(entry->key)) &&
            pt_memtable_get(memtable, entry->key, stripe, &newer) == PT_SEARCH_HIT);
}

static petal_status evaluate(const subject *self, const pt_sampled_entry *sampled, uint64_t bytes,
                             pt_waste *waste, petal_error *error)
{
    const pt_version *version = self->version;
    const pt_entry *entry = &sampled->entry;
    const size_t older = self->run + 1;
    const pt_drop_rules rules = {*self->horizon, version->ranges, version->runs + older,
                                 version->run_count - older};
    uint64_t stripe = 0;
    const pt_drop_decision decision = pt_drop_decide(&rules, entry, &stripe);
    const bool superseded = sampled->superseded_at && sampled->superseded_at <= stripe;
    const bool expired = decision == PT_KEEP_AS_TOMBSTONE && entry->kind != PT_DELETE;

    if (decision == PT_DROP || expired || (superseded && sampled->superseded_here))
        waste->dead_bytes += bytes;
    else if (superseded)
        return count_as_hidden(self, entry, bytes, waste, error);
    else if (entry->kind == PT_DELETE && entry->sequence <= pt_horizon_oldest(self->horizon))
        waste->tombstone_bytes += bytes;
    else if (self->memtable && memtable_hides(self->memtable, entry, stripe))
        waste->hidden_after_flush += bytes;
    return PETAL_OK;
}

static bool memtable_overlaps(const pt_memtable *memtable, const pt_properties *properties)
{
    const pt_range_query query = {
        {properties->smallest, properties->largest, true}, true, 0, PT_MAX_SEQUENCE};
    const pt_node *before = NULL;
    const pt_node *first =
        pt_index_find(&memtable->index, pt_place_of(properties->smallest, UINT64_MAX), &before);
    return (first && pt_slice_compare(pt_node_key(first), properties->largest) <= 0) ||
           pt_range_index_find(&memtable->ranges, &query, NULL);
}

static bool may_have_dead_entries(const subject *self)
{
    const pt_properties *properties = &self->table->properties;
    for (size_t i = 0; i < self->version->ranges.count; i++)
        if (pt_range_table_may_hide(pt_version_range_table(self->version, i), self->table))
            return true;
    return (self->memtable && memtable_overlaps(self->memtable, properties)) || properties->tombstones ||
           properties->shadowed || properties->expiring ||
           pt_overlap_bytes(self->version, self->table, 0, self->run);
}

static petal_status measure_space(const subject *self, pt_waste *waste, petal_error *error)
{
    pt_table *table = self->table;
    const pt_range_index *const unflushed = self->memtable ? &self->memtable->ranges : NULL;
    if (unflushed && pt_table_is_wholly_hidden(table, (pt_range_indexes){&unflushed, 1},
                                               pt_horizon_oldest(self->horizon))) {
        waste->hidden_after_flush = pt_table_data_bytes(table);
        return PETAL_OK;
    }
    if (!may_have_dead_entries(self))
        return PETAL_OK;
    TRY(pt_table_load_sample(table, error));
    for (size_t i = 0; i < table->sample->count; i++) {
        pt_sampled_entry *sampled = &table->sample->entries[i];
        TRY(look_for_newer(self, sampled, error));
        TRY(evaluate(self, sampled, sampled->shares * (pt_table_data_bytes(table) / PT_SAMPLE_SIZE + 1),
                     waste, error));
    }
    table->sample->checked_through = self->version->sequence;
    return PETAL_OK;
}

/* A range table can go only once all the tables that it may hide have been rewritten. They share its memory
 * by their size. */
static void share_out_range_table(const pt_version *version, const pt_table *range_table, pt_waste *waste)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < version->table_count; i++)
        bytes += pt_range_table_may_hide(range_table, version->tables[i])
                     ? pt_table_data_bytes(version->tables[i])
                     : 0;
    const uint64_t memory = range_table->file_size + pt_table_range_index_bytes(range_table);
    for (size_t i = 0; i < version->table_count; i++)
        if (pt_range_table_may_hide(range_table, version->tables[i]))
            waste[i].range_bytes +=
                (uint64_t)((double)memory * (double)pt_table_data_bytes(version->tables[i]) / (double)bytes);
}

/* ---- Time ---- */

static void measure_reads(const subject *self, pt_waste *waste)
{
    const pt_table *table = self->table;
    if (table->properties.largest_sequence <= pt_horizon_oldest(self->horizon))
        waste->skipped_tombstones = pt_counter_get(&table->skipped_tombstones);
    if (pt_overlap_bytes(self->version, table, self->run + 1, SIZE_MAX) == 0)
        return; /* Whoever asks this table asks no older one. */
    petal_read_counts counts = {0};
    pt_counts_sum(&table->counts, &counts);
    /* The summary's "no" counts whatever the table's range. The other lookups show how many lie within it. */
    const uint64_t asked =
        counts.filter_negatives - counts.summary_negatives + counts.false_positives + counts.unfiltered;
    const double share_within = (double)asked / (double)PT_MAX(asked + counts.range_skips, 1);
    waste->checks = asked + (uint64_t)((double)counts.summary_negatives * share_within);
    waste->seeks = pt_counter_get(&table->seeks);
}

petal_status pt_measure_waste(const pt_version *version, const pt_memtable *memtable,
                              const pt_horizon *horizon, pt_waste *waste, petal_error *error)
{
    memset(waste, 0, version->table_count * sizeof *waste);
    for (size_t r = 0; r < version->run_count; r++) {
        for (size_t i = 0; i < version->runs[r].count; i++) {
            const subject self = {version, memtable, horizon, r, version->runs[r].tables[i]};
            pt_waste *own = &waste[pt_version_first_index(version, r) + i];
            TRY(measure_space(&self, own, error));
            measure_reads(&self, own);
        }
    }
    for (size_t i = 0; i < version->ranges.count; i++)
        if (pt_version_range_table(version, i)->properties.largest_sequence <= pt_horizon_oldest(horizon))
            share_out_range_table(version, pt_version_range_table(version, i), waste);
    return PETAL_OK;
}

uint64_t pt_memtable_dead_bytes(const pt_memtable *memtable, const pt_horizon *horizon)
{
    const uint64_t bytes = pt_memtable_written_bytes(memtable);
    /* Take it that each tombstone hides an entry of the usual size. */
    uint64_t dead =
        pt_counter_get(&memtable->tombstones) * (bytes / (pt_counter_get(&memtable->entries) + 1));
    if (pt_counter_get(&memtable->last_expiry) <= horizon->time.now)
        dead += pt_counter_get(&memtable->expiring_bytes);
    const pt_range_tombstone *range = pt_range_index_newest(&memtable->ranges);
    for (unsigned i = 0; range && i < MEASURED_RANGES; i++, range = range->older)
        dead += pt_index_estimate_size(&memtable->index, &range->bounds);
    return PT_MIN(dead, bytes);
}
