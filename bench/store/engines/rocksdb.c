/* RocksDB, tuned for point lookups. The HAVE_ macros pick the faster calls of later releases. */
#include "engines/engine.h"
#include "worker/gauges.h"

#include <rocksdb/c.h>
#include <stdlib.h>

/* RocksDB sizes a ribbon filter by the Bloom filter that it matches. This one takes 10 bits of memory. */
#define RIBBON_BLOOM_EQUIVALENT_BITS 15.1

struct store {
    rocksdb_t *db;
    rocksdb_column_family_handle_t *family;
    bool sync;
};

struct session {
    rocksdb_t *db;
    rocksdb_column_family_handle_t *family;
    rocksdb_readoptions_t *read;
    rocksdb_writeoptions_t *write;
    rocksdb_iterator_t *iter;
    rocksdb_pinnableslice_t *pinned;
    char value[256];
};

static void check(const char *error)
{
    if (error)
        die("rocksdb: %s", error);
}

static const char *version(void)
{
    return ROCKSDB_RELEASE;
}

/* Filters and indexes stay in memory beside the cache, which is RocksDB's default and its fastest way. */
static void set_table_options(rocksdb_options_t *options, const settings *wanted)
{
#ifdef HAVE_CACHE_CREATE_HYPER_CLOCK
    rocksdb_cache_t *cache = rocksdb_cache_create_hyper_clock(wanted->cache_size, 4096);
#else
    rocksdb_cache_t *cache = rocksdb_cache_create_lru(wanted->cache_size);
#endif
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(table, cache);
    rocksdb_block_based_options_set_filter_policy(
        table, wanted->ribbon ? rocksdb_filterpolicy_create_ribbon_hybrid(RIBBON_BLOOM_EQUIVALENT_BITS, -1)
                              : rocksdb_filterpolicy_create_bloom_full(BITS_PER_KEY));
    rocksdb_block_based_options_set_data_block_index_type(
        table, rocksdb_block_based_table_data_block_index_type_binary_search_and_hash);
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_block_based_options_destroy(table);
    rocksdb_cache_destroy(cache);
}

static store *store_open(const char *path, const settings *wanted)
{
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(options, 1);
    rocksdb_options_set_write_buffer_size(options, wanted->memtable_size);
    rocksdb_options_set_compression(options, rocksdb_lz4_compression);
    rocksdb_options_set_level_compaction_dynamic_level_bytes(options, 1);
    rocksdb_options_set_memtable_whole_key_filtering(options, 1);
    rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.02); /* As OptimizeForPointLookup. */
    set_table_options(options, wanted);

    /* By column family, since the batched multi-get needs a handle. */
    store *self = allocate(1, sizeof *self);
    self->sync = wanted->sync;
    char *error = NULL;
    self->db = rocksdb_open_column_families(options, path, 1, (const char *[]){"default"},
                                            (const rocksdb_options_t *[]){options}, &self->family, &error);
    check(error);
    rocksdb_options_destroy(options);
    return self;
}

static bool has_work(const store *self)
{
    static const char *const properties[] = {"rocksdb.num-immutable-mem-table", "rocksdb.num-running-flushes",
                                             "rocksdb.compaction-pending", "rocksdb.num-running-compactions"};
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        uint64_t count = 0;
        if (rocksdb_property_int(self->db, properties[i], &count) != 0)
            die("rocksdb: no property %s", properties[i]);
        if (count)
            return true;
    }
    return false;
}

static void store_wait_idle(store *self)
{
    while (has_work(self))
        sleep_seconds(0.01);
}

static void store_close(store *self)
{
    /* Petal's close flushes too, so neither replays a log when its open is timed. */
    char *error = NULL;
    rocksdb_flushoptions_t *flush = rocksdb_flushoptions_create();
    rocksdb_flush(self->db, flush, &error);
    check(error);
    rocksdb_flushoptions_destroy(flush);
    rocksdb_column_family_handle_destroy(self->family);
    rocksdb_close(self->db);
    free(self);
}

static session *session_begin(store *owner)
{
    rocksdb_set_perf_level(rocksdb_disable); /* This thread's counters. */
    session *self = allocate(1, sizeof *self);
    self->db = owner->db;
    self->family = owner->family;
    self->read = rocksdb_readoptions_create();
    self->write = rocksdb_writeoptions_create();
    rocksdb_writeoptions_set_sync(self->write, owner->sync);
    return self;
}

static void session_end(session *self)
{
    if (self->pinned)
        rocksdb_pinnableslice_destroy(self->pinned);
    if (self->iter)
        rocksdb_iter_destroy(self->iter);
    rocksdb_readoptions_destroy(self->read);
    rocksdb_writeoptions_destroy(self->write);
    free(self);
}

static void session_put(session *self, petal_slice key, petal_slice value)
{
    char *error = NULL;
    rocksdb_put(self->db, self->write, key.data, key.size, value.data, value.size, &error);
    check(error);
}

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    char *error = NULL;
#ifdef HAVE_GET_INTO_BUFFER
    /* A pinned get that allocates no handle. */
    unsigned char found = 0;
    rocksdb_get_into_buffer(self->db, self->read, key.data, key.size, self->value, sizeof self->value,
                            &value->size, &found, &error);
    value->data = self->value;
#else
    if (self->pinned)
        rocksdb_pinnableslice_destroy(self->pinned);
    self->pinned = rocksdb_get_pinned(self->db, self->read, key.data, key.size, &error);
    const bool found = self->pinned != NULL;
    if (found)
        value->data = rocksdb_pinnableslice_value(self->pinned, &value->size);
#endif
    check(error);
    return found;
}

static size_t session_get_many(session *self, const petal_slice *keys)
{
    rocksdb_pinnableslice_t *values[KEYS_PER_CALL];
    char *errors[KEYS_PER_CALL];
#ifdef HAVE_BATCHED_MULTI_GET_CF_SLICE
    rocksdb_slice_t slices[KEYS_PER_CALL];
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        slices[i] = (rocksdb_slice_t){keys[i].data, keys[i].size};
    rocksdb_batched_multi_get_cf_slice(self->db, self->read, self->family, KEYS_PER_CALL, slices, values,
                                       errors, false);
#else
    const char *data[KEYS_PER_CALL];
    size_t sizes[KEYS_PER_CALL];
    for (size_t i = 0; i < KEYS_PER_CALL; i++) {
        data[i] = keys[i].data;
        sizes[i] = keys[i].size;
    }
    rocksdb_batched_multi_get_cf(self->db, self->read, self->family, KEYS_PER_CALL, data, sizes, values,
                                 errors, false);
#endif
    size_t present = 0;
    for (size_t i = 0; i < KEYS_PER_CALL; i++) {
        check(errors[i]);
        if (values[i]) {
            present++;
            rocksdb_pinnableslice_destroy(values[i]);
        }
    }
    return present;
}

static bool moved(const session *self, entry *out)
{
    if (!rocksdb_iter_valid(self->iter)) {
        char *error = NULL;
        rocksdb_iter_get_error(self->iter, &error);
        check(error);
        return false;
    }
#ifdef HAVE_ITER_KEY_SLICE
    const rocksdb_slice_t key = rocksdb_iter_key_slice(self->iter);
    const rocksdb_slice_t value = rocksdb_iter_value_slice(self->iter);
    *out = (entry){{key.data, key.size}, {value.data, value.size}};
#else
    out->key.data = rocksdb_iter_key(self->iter, &out->key.size);
    out->value.data = rocksdb_iter_value(self->iter, &out->value.size);
#endif
    return true;
}

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->iter) {
        /* A scan of the whole store is faster when it reads ahead and leaves the cache alone. */
        const bool whole_scan = key.size == 0;
        rocksdb_readoptions_set_fill_cache(self->read, !whole_scan);
        rocksdb_readoptions_set_readahead_size(self->read, whole_scan ? 256 << 10 : 0);
        self->iter = rocksdb_create_iterator(self->db, self->read);
    }
    rocksdb_iter_seek(self->iter, key.data, key.size);
    return moved(self, out);
}

static bool session_next(session *self, entry *out)
{
    rocksdb_iter_next(self->iter);
    return moved(self, out);
}

const engine_calls engine = {
    .version = version,
    .open = store_open,
    .wait_idle = store_wait_idle,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .get = session_get,
    .get_many = session_get_many,
    .seek = session_seek,
    .next = session_next,
};
