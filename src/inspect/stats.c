/* Statistics: a copy of the counters, and of what the current version's tables say about themselves. */
#include "inspect/stats.h"

#include "base/alloc.h"
#include "db/db.h"

_Static_assert(sizeof(petal_read_counts) == 20 * 8, "no hidden padding");
_Static_assert(sizeof(petal_store_stats) == (51 * 8) + sizeof(petal_read_counts), "no hidden padding");
_Static_assert(sizeof(petal_run_stats) == (12 * 8) + sizeof(petal_read_counts), "no hidden padding");
_Static_assert(sizeof(petal_table_stats) == (20 * 8) + (2 * sizeof(petal_slice)) + sizeof(petal_read_counts),
               "no hidden padding");

/* One allocation: this, the tables, the runs, and the tables' keys. */
struct petal_stats {
    petal_store_stats store;
    petal_run_stats *runs;
    uint8_t *free_key_space;
    petal_table_stats tables[];
};

petal_table_stats pt_describe_table(uint64_t number, uint64_t file_size, const pt_properties *properties)
{
    petal_table_stats table = {.number = number,
                               .run = PETAL_NO_RUN,
                               .smallest = properties->smallest,
                               .largest = properties->largest,
                               .smallest_sequence = properties->smallest_sequence,
                               .largest_sequence = properties->largest_sequence,
                               .entries = properties->entries,
                               .tombstones = properties->tombstones,
                               .range_deletes = properties->range_deletes,
                               .file_bytes = file_size,
                               .raw_bytes = properties->raw_bytes,
                               .filter = (petal_filter_kind)properties->filter_kind,
                               .predicted_rate = 1,
                               .large_values = properties->large_values,
                               .large_value_bytes = properties->large_value_bytes,
                               .ingest_sequence = properties->ingest_sequence,
                               .second_filter_bytes = pt_handle_payload_size(properties->second_filter),
                               .key_hash_bytes = pt_handle_payload_size(properties->key_hashes)};
    if (table.filter != PETAL_FILTER_NONE) {
        table.filter_bytes = pt_properties_filter_bytes(properties);
        table.filter_keys = properties->filter_keys;
        table.bits_per_key = pt_ratio(8 * table.filter_bytes, table.filter_keys);
        table.predicted_rate =
            pt_filter_predicted_rate(table.filter, table.filter_keys, properties->filter_bits);
    }
    return table;
}

static double observed_rate(const petal_read_counts *reads)
{
    return pt_ratio(reads->false_positives, reads->false_positives + reads->filter_negatives);
}

static petal_slice copy_key(petal_stats *stats, petal_slice key)
{
    const petal_slice copy = {stats->free_key_space, key.size};
    stats->free_key_space = pt_store_bytes(stats->free_key_space, key);
    return copy;
}

static petal_table_stats *add_table(petal_stats *stats, const pt_table *table)
{
    petal_store_stats *store = &stats->store;
    petal_table_stats *out = &stats->tables[store->tables++];
    *out = pt_describe_table(table->id.number, table->file_size, &table->properties);
    out->smallest = copy_key(stats, out->smallest);
    out->largest = copy_key(stats, out->largest);
    out->filter_loaded = pt_table_filter(table) != NULL;
    pt_counts_sum(&table->counts, &out->reads);
    out->observed_rate = observed_rate(&out->reads);

    store->entries += out->entries;
    store->tombstones += out->tombstones;
    store->table_bytes += out->file_bytes;
    store->filter_bytes += out->filter_bytes;
    store->second_filter_bytes += out->second_filter_bytes;
    store->filter_keys += out->filter_keys;
    return out;
}

static void add_run(petal_stats *stats, const pt_run *run)
{
    petal_run_stats *out = &stats->runs[stats->store.runs];
    *out = (petal_run_stats){.first_table = stats->store.tables, .tables = run->count, .level = run->level};
    for (size_t i = 0; i < run->count; i++) {
        petal_table_stats *table = add_table(stats, run->tables[i]);
        table->level = run->level;
        table->run = (uint32_t)stats->store.runs;
        out->entries += table->entries;
        out->tombstones += table->tombstones;
        out->table_bytes += table->file_bytes;
        out->raw_bytes += table->raw_bytes;
        out->filter_bytes += table->filter_bytes;
        out->filter_keys += table->filter_keys;
        out->predicted_rate += table->predicted_rate * (double)table->entries;
        pt_counts_sum(&run->tables[i]->counts, &out->reads);
    }
    out->predicted_rate /= (double)PT_MAX(out->entries, 1);
    out->bits_per_key = pt_ratio(8 * out->filter_bytes, out->filter_keys);
    out->observed_rate = observed_rate(&out->reads);
    stats->store.predicted_rate += out->predicted_rate;
    stats->store.runs++;
}

static void describe_tree(const pt_view *view, petal_stats *stats)
{
    const pt_version *version = view->version;
    petal_store_stats *store = &stats->store;
    for (size_t r = 0; r < version->run_count; r++)
        add_run(stats, &version->runs[r]);
    for (size_t t = 0; t < version->ranges.count; t++) {
        const pt_table *table = pt_version_range_table(version, t);
        add_table(stats, table);
        for (size_t i = 0; i < pt_range_tombstones_count(&table->ranges); i++)
            store->range_deletes +=
                pt_version_may_be_hidden(version, pt_range_tombstones_get(&table->ranges, i));
    }

    store->bits_per_key = pt_ratio(8 * store->filter_bytes, store->filter_keys);

    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++) {
        store->memtable_entries += pt_counter_get(&view->memtables[m]->entries);
        store->range_deletes += pt_counter_get(&view->memtables[m]->range_deletes);
        store->memtable_memory += pt_counter_get(&view->memtables[m]->bytes);
    }
}

static void describe_replica(const pt_view *view, petal_store_stats *store)
{
    const pt_replica_state state = pt_view_replica_state(view, store->sequence);
    store->replica = state.is_replica;
    store->position = state.position;
}

static void count_reads(petal_db *db, petal_store_stats *store)
{
    for (unsigned i = 0; i <= PT_NO_SLOT; i++) {
        const pt_reader_slot *slot = &db->state.readers.slots[i];
        store->lookups += pt_counter_get(&slot->lookups);
        store->found += pt_counter_get(&slot->found);
        store->memtable_hits += pt_counter_get(&slot->memtable_hits);
    }
    store->reads = pt_table_set_counts(&db->state.table_set);
    store->skipped_entries = pt_counter_get(&db->state.readers.skipped_entries);
    store->iterators = pt_counter_get(&db->iterators);

    const pt_cache_stats cache = pt_block_cache_stats(db->state.table_set.blocks);
    store->cache_memory = cache.bytes;
    store->second_filter_memory = cache.filter_page_bytes;
    store->summary_memory = cache.reserved_bytes;
    store->cache_evictions = cache.evictions;
    store->cache_rejections = cache.rejections;
    store->cache_capacity = pt_block_cache_size(&db->state.options);
    store->filter_memory = pt_counter_get(&db->state.table_set.filter_memory);
    store->index_memory = pt_counter_get(&db->state.table_set.index_memory);
    store->open_files = pt_file_cache_count(&db->state.table_set.files);
}

static void count_writes(petal_db *db, petal_store_stats *store)
{
    store->sequence = pt_state_sequence(&db->state);
    store->snapshots = pt_counter_get(&db->snapshots);
    if (db->commit) {
        pt_commit_add_stats(db->commit, store);
        pt_scheduler_add_stats(db->scheduler, store);
    }
    store->write_amplification =
        pt_ratio(store->log_bytes + store->flush_bytes + store->ingest_bytes + store->compaction_bytes,
                 store->user_bytes);
    store->recovered_writes = db->state.recovery.recovered_writes;
    store->dropped_log_bytes = db->state.recovery.dropped_wal_bytes;
    store->other_writers = db->shared && !pt_sharing_is_alone(db->state.sharing);
    store->closed_cleanly = db->state.recovery.was_closed_cleanly;
}

static petal_stats *stats_new(const pt_version *version)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        key_bytes +=
            version->tables[i]->properties.smallest.size + version->tables[i]->properties.largest.size;
    const size_t size = sizeof(petal_stats) + pt_version_file_count(version) * sizeof(petal_table_stats);
    petal_stats *stats =
        pt_alloc_zeroed(1, size + (version->run_count * sizeof(petal_run_stats)) + key_bytes);
    if (stats) {
        stats->runs = (petal_run_stats *)(void *)((uint8_t *)stats + size);
        stats->free_key_space = (uint8_t *)(stats->runs + version->run_count);
    }
    return stats;
}

petal_status petal_stats_new(petal_db *db, petal_stats **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_begin_read(db, error));
    pt_view *view = pt_state_ref_view(&db->state);
    petal_stats *stats = stats_new(view->version);
    if (stats) {
        describe_tree(view, stats);
        count_reads(db, &stats->store);
        count_writes(db, &stats->store);
        describe_replica(view, &stats->store);
    }
    pt_view_unref(view);
    *out = stats;
    return stats ? PETAL_OK : pt_error_no_memory(error);
}

const petal_store_stats *petal_stats_store(const petal_stats *stats)
{
    return stats ? &stats->store : NULL;
}

const petal_table_stats *petal_stats_table(const petal_stats *stats, size_t index)
{
    return stats && index < stats->store.tables ? &stats->tables[index] : NULL;
}

const petal_run_stats *petal_stats_run(const petal_stats *stats, size_t index)
{
    return stats && index < stats->store.runs ? &stats->runs[index] : NULL;
}

void petal_stats_free(petal_stats *stats)
{
    pt_free(stats);
}
