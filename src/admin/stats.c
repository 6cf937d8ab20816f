/* Statistics: a copy of the counters, and of what the current version's tables say about themselves. */
#include "base/alloc.h"
#include "db/db.h"

struct petal_stats {
    petal_store_stats store;
    uint8_t *keys; /* What the tables' smallest and largest point into. */
    petal_table_stats tables[];
};

static double ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static petal_slice copy_key(uint8_t **space, petal_slice key)
{
    const petal_slice copy = {*space, key.size};
    *space = pt_store_bytes(*space, key);
    return copy;
}

static void describe_table(const pt_table *table, unsigned level, uint32_t run, uint8_t **keys,
                           petal_table_stats *out)
{
    const pt_properties *properties = &table->properties;
    const petal_filter_kind kind = (petal_filter_kind)properties->filter_kind;
    *out = (petal_table_stats){.number = table->label.number,
                               .level = level,
                               .run = run,
                               .smallest_sequence = properties->smallest_sequence,
                               .largest_sequence = properties->largest_sequence,
                               .entries = properties->entries,
                               .tombstones = properties->tombstones,
                               .range_deletes = properties->range_deletes,
                               .file_bytes = table->file_size,
                               .raw_bytes = properties->raw_bytes,
                               .filter = kind,
                               .filter_loaded = pt_table_filter(table) != NULL,
                               .predicted_rate = 1};
    out->smallest = copy_key(keys, properties->smallest);
    out->largest = copy_key(keys, properties->largest);
    if (pt_table_has_filter(table)) {
        out->filter_bytes = pt_properties_filter_bytes(properties);
        out->filter_keys = properties->filter_keys;
        out->bits_per_key = ratio(8 * out->filter_bytes, out->filter_keys);
        out->predicted_rate =
            pt_filter_predicted_rate(kind, properties->filter_keys, properties->filter_bits);
    }
    pt_counts_sum(&table->counts, &out->reads);
    out->observed_rate =
        ratio(out->reads.false_positives, out->reads.false_positives + out->reads.filter_negatives);
}

static void describe_tree(const pt_view *view, petal_stats *stats)
{
    const pt_version *version = view->version;
    petal_store_stats *store = &stats->store;
    uint8_t *keys = stats->keys;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        for (size_t i = 0; i < run->count; i++) {
            petal_table_stats *table = &stats->tables[store->tables++];
            describe_table(run->tables[i], run->level, (uint32_t)r, &keys, table);
            store->predicted_rate += table->predicted_rate * ratio(table->entries, run->entries);
        }
    }
    if (version->range_table)
        describe_table(version->range_table, 0, PETAL_NO_RUN, &keys, &stats->tables[store->tables++]);

    for (size_t i = 0; i < store->tables; i++) {
        store->entries += stats->tables[i].entries;
        store->tombstones += stats->tables[i].tombstones;
        store->table_bytes += stats->tables[i].file_bytes;
        store->filter_bytes += stats->tables[i].filter_bytes;
        store->filter_keys += stats->tables[i].filter_keys;
    }
    store->runs = version->run_count;
    store->bits_per_key = ratio(8 * store->filter_bytes, store->filter_keys);
    store->range_deletes = pt_ranges_count(&version->ranges);
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++) {
        store->memtable_entries += pt_counter_get(&view->memtables[m]->entries);
        store->range_deletes += pt_counter_get(&view->memtables[m]->range_deletes);
        store->memtable_memory += pt_counter_get(&view->memtables[m]->bytes);
    }
}

static void count_reads(petal_db *db, petal_store_stats *store)
{
    for (unsigned i = 0; i < PT_READER_SLOTS; i++) {
        const pt_reader_slot *slot = &db->readers.slots[i];
        store->lookups += pt_counter_get(&slot->lookups);
        store->found += pt_counter_get(&slot->found);
        store->memtable_hits += pt_counter_get(&slot->memtable_hits);
    }
    store->reads = pt_pool_counts(&db->pool);
    store->iterators = pt_counter_get(&db->iterators);

    const pt_cache_stats cache = pt_block_cache_stats(db->pool.blocks);
    store->cache_memory = cache.bytes;
    store->cache_evictions = cache.evictions;
    store->cache_rejections = cache.rejections;
    store->cache_capacity = pt_pool_cache_size(&db->options);
    store->filter_memory = pt_counter_get(&db->pool.filter_memory);
    store->index_memory = pt_counter_get(&db->pool.index_memory);
    store->open_files = pt_file_cache_count(&db->pool.files);
}

static void count_writes(petal_db *db, petal_store_stats *store)
{
    store->sequence = pt_db_sequence(db);
    store->writes = pt_counter_get(&db->leader.writes);
    store->user_bytes = pt_counter_get(&db->leader.user_bytes);
    store->commits = pt_counter_get(&db->leader.commits);
    store->log_syncs = pt_counter_get(&db->leader.log_syncs);
    store->log_bytes = pt_counter_get(&db->leader.log_bytes);
    store->stalls = pt_counter_get(&db->leader.stalls);
    store->stall_nanoseconds = pt_counter_get(&db->leader.stall_nanoseconds);

    pt_mutex_lock(&db->mutex);
    store->snapshots = db->snapshot_count;
    store->flushes = db->flush.done;
    store->flush_bytes = db->flush.bytes_written;
    store->compactions = db->compaction.done;
    store->compaction_bytes = db->compaction.bytes_written;
    store->background_failures = db->flush.failures + db->compaction.failures;
    pt_mutex_unlock(&db->mutex);

    store->write_amplification =
        ratio(store->log_bytes + store->flush_bytes + store->compaction_bytes, store->user_bytes);
    store->recovered_writes = db->recovered_writes;
    store->dropped_log_bytes = db->dropped_log_bytes;
    store->closed_cleanly = db->was_closed_cleanly;
}

static petal_stats *stats_new(const pt_version *version)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        key_bytes +=
            version->tables[i]->properties.smallest.size + version->tables[i]->properties.largest.size;
    const size_t size = sizeof(petal_stats) + pt_version_file_count(version) * sizeof(petal_table_stats);
    petal_stats *stats = pt_alloc_zeroed(1, size + key_bytes);
    if (stats)
        stats->keys = (uint8_t *)stats + size;
    return stats;
}

petal_status petal_stats_new(petal_db *db, petal_stats **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    TRY(pt_db_check(db, error));
    pt_view *view = pt_readers_ref_view(&db->readers);
    petal_stats *stats = stats_new(view->version);
    if (stats) {
        describe_tree(view, stats);
        count_reads(db, &stats->store);
        count_writes(db, &stats->store);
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

void petal_stats_free(petal_stats *stats)
{
    pt_free(stats);
}
