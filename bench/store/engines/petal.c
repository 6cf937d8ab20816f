/* Petal, with its defaults. */
#include "engines/engine.h"

#include <petal/inspect.h>
#include <stdlib.h>

struct store {
    petal_db *db;
    settings wanted;
};

struct session {
    petal_db *db;
    petal_read_options read;
    petal_write_options write;
    petal_iter *iter;
    petal_buffer values[KEYS_PER_CALL];
    petal_error error;
};

/* True for PETAL_OK and false for `other`, which is an answer too. */
static bool answer(petal_status status, petal_status other, const petal_error *error)
{
    if (status != PETAL_OK && status != other)
        die("petal: %s", error->message);
    return status == PETAL_OK;
}

static void check(petal_status status, const petal_error *error)
{
    answer(status, PETAL_OK, error);
}

static store *store_open(const char *path, const settings *wanted)
{
    store *self = allocate_or_stop(1, sizeof *self);
    self->wanted = *wanted;
    petal_options *options =
        PETAL_OPTIONS(.create = true, .memtable_size = wanted->memtable_size,
                      .cache_size = wanted->cache_size,
                      .filter = wanted->ribbon ? PETAL_FILTER_RIBBON : PETAL_FILTER_BLOOM,
                      .filter_bits_per_key = wanted->bits_per_key, .prefix_length = wanted->prefix_length,
                      .manual_compaction = wanted->frozen);
    if (wanted->compression == COMPRESS_NONE)
        options->compression = PETAL_COMPRESSION_NONE;
    if (wanted->compression == COMPRESS_ZSTD)
        options->compression = PETAL_COMPRESSION_ZSTD;
    options->mapped = wanted->mapped;
    petal_error error;
    check(petal_open(path, options, &self->db, &error), &error);
    if (wanted->preloaded)
        check(petal_preload(self->db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error), &error);
    return self;
}

static void store_flush(store *self)
{
    petal_error error;
    check(petal_flush(self->db, &error), &error);
}

static void store_wait_idle(store *self)
{
    petal_error error;
    check(petal_wait_idle(self->db, &error), &error);
}

static void store_compact(store *self)
{
    petal_error error;
    check(petal_compact(self->db, &error), &error);
}

static petal_store_stats totals_of(const store *self)
{
    petal_error error;
    petal_stats *stats = NULL;
    check(petal_stats_new(self->db, &stats, &error), &error);
    const petal_store_stats totals = *petal_stats_store(stats);
    petal_stats_free(stats);
    return totals;
}

static uint64_t store_sorted_runs(store *self)
{
    return totals_of(self).runs;
}

static double store_bits_per_key(store *self)
{
    return totals_of(self).bits_per_key;
}

static uint64_t store_log_syncs(store *self)
{
    return totals_of(self).log_syncs;
}

static void store_ingest(store *self, entry_source *next, void *context)
{
    petal_error error;
    petal_ingest *ingest = NULL;
    check(petal_ingest_new(self->db, NULL, &ingest, &error), &error);
    for (entry given; next(context, &given);)
        check(petal_ingest_put(ingest, NULL, given.key, given.value, &error), &error);
    check(petal_ingest_commit(ingest, &error), &error);
    petal_ingest_free(ingest);
}

/* Two memtables, the cache, the resident filters and top indexes, and the two tables that a flush and a merge
 * may be building, each of which holds its keys' hashes and then its filter. */
static uint64_t store_promised_memory(store *self)
{
    petal_error error;
    petal_stats *stats = NULL;
    check(petal_stats_new(self->db, &stats, &error), &error);
    uint64_t builder = 0;
    for (size_t i = 0; petal_stats_table(stats, i); i++) {
        const petal_table_stats *table = petal_stats_table(stats, i);
        const uint64_t needed = table->filter_keys * sizeof(uint64_t) + table->filter_bytes;
        builder = needed > builder ? needed : builder;
    }
    const petal_store_stats *totals = petal_stats_store(stats);
    const uint64_t sum = 2 * self->wanted.memtable_size + totals->cache_capacity + totals->filter_memory +
                         totals->index_memory + 2 * builder;
    petal_stats_free(stats);
    return sum;
}

static void store_close(store *self)
{
    petal_error error;
    check(petal_close(self->db, &error), &error);
    free(self);
}

static session *session_begin(store *owner)
{
    session *self = allocate_or_stop(1, sizeof *self);
    self->db = owner->db;
    self->read =
        *PETAL_READ(.skip_cache = owner->wanted.uncached, .ignore_filters = owner->wanted.ignore_filters);
    self->write = *PETAL_WRITE(.sync = owner->wanted.sync);
    return self;
}

static void session_end(session *self)
{
    petal_iter_free(self->iter);
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        petal_buffer_free(&self->values[i]);
    free(self);
}

static void session_put(session *self, petal_slice key, petal_slice value)
{
    check(petal_put(self->db, &self->write, key, value, &self->error), &self->error);
}

static bool session_put_if_absent(session *self, petal_slice key, petal_slice value)
{
    const petal_write_options *options = PETAL_WRITE(.sync = self->write.sync, .if_absent = true);
    return answer(petal_put(self->db, options, key, value, &self->error), PETAL_EXISTS, &self->error);
}

static void session_put_many_if_absent(session *self, const petal_slice *keys, const petal_slice *values,
                                       bool *wrote)
{
    petal_status results[PUTS_PER_CALL];
    check(petal_put_many(self->db, PETAL_WRITE(.if_absent = true), PUTS_PER_CALL, keys, values, results,
                         &self->error),
          &self->error);
    for (size_t i = 0; i < PUTS_PER_CALL; i++)
        wrote[i] = results[i] == PETAL_OK;
}

static int64_t session_add(session *self, petal_slice key, int64_t delta)
{
    int64_t sum = 0;
    check(petal_add(self->db, &self->write, key, delta, &sum, &self->error), &self->error);
    return sum;
}

typedef struct pair_update {
    const petal_slice *keys;
    petal_buffer *old;
    value_update *update;
    void *context;
} pair_update;

static petal_status update_pair(petal_txn *txn, void *context, petal_error *error)
{
    const pair_update *pair = context;
    for (size_t i = 0; i < 2; i++) {
        check(petal_txn_get(txn, NULL, pair->keys[i], pair->old, error), error);
        const petal_slice old = {pair->old->data, pair->old->size};
        check(petal_txn_put(txn, NULL, pair->keys[i], pair->update(pair->context, pair->keys[i], old), error),
              error);
    }
    return PETAL_OK;
}

static void session_transact(session *self, const petal_slice keys[2], value_update *update, void *context)
{
    pair_update pair = {keys, self->values, update, context};
    check(petal_transact(self->db, &self->write, update_pair, &pair, &self->error), &self->error);
}

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    const petal_status status = petal_get(self->db, &self->read, key, self->values, &self->error);
    *value = (petal_slice){self->values[0].data, self->values[0].size};
    return answer(status, PETAL_NOT_FOUND, &self->error);
}

static size_t session_get_many(session *self, const petal_slice *keys, petal_slice *values)
{
    petal_status results[KEYS_PER_CALL];
    check(petal_get_many(self->db, &self->read, KEYS_PER_CALL, keys, self->values, results, &self->error),
          &self->error);
    size_t present = 0;
    for (size_t i = 0; i < KEYS_PER_CALL; i++) {
        if (results[i] != PETAL_NOT_FOUND) {
            present++;
            values[i] = (petal_slice){self->values[i].data, self->values[i].size};
        }
    }
    return present;
}

static bool moved(session *self, petal_status status, entry *out)
{
    *out = (entry){petal_iter_key(self->iter), petal_iter_value(self->iter)};
    return answer(status, PETAL_NOT_FOUND, &self->error);
}

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->iter)
        check(petal_iter_new(self->db, &self->read, &self->iter, &self->error), &self->error);
    return moved(self, petal_iter_seek(self->iter, key, &self->error), out);
}

static bool session_next(session *self, entry *out)
{
    return moved(self, petal_iter_next(self->iter, &self->error), out);
}

static void session_drop_cursor(session *self)
{
    petal_iter_free(self->iter);
    self->iter = NULL;
}

/* Makes the session's cursor, and gives false if it finds no entry. */
static bool open_cursor(session *self, const petal_read_options *options)
{
    check(petal_iter_new(self->db, options, &self->iter, &self->error), &self->error);
    return answer(petal_iter_first(self->iter, &self->error), PETAL_NOT_FOUND, &self->error);
}

static void session_list_keys(session *self, void (*visit)(void *context, petal_slice key), void *context)
{
    petal_read_options options = self->read;
    options.keys_only = true;
    for (bool valid = open_cursor(self, &options); valid;
         valid = answer(petal_iter_next(self->iter, &self->error), PETAL_NOT_FOUND, &self->error))
        visit(context, petal_iter_key(self->iter));
    session_drop_cursor(self);
}

static bool session_range_is_empty(session *self, petal_slice lower, petal_slice upper)
{
    petal_read_options options = self->read;
    options.lower = lower;
    options.upper = upper;
    const bool found = open_cursor(self, &options);
    session_drop_cursor(self);
    return !found;
}

const engine_calls engine = {
    .version = petal_version,
    .has_filters = true,
    .open = store_open,
    .flush = store_flush,
    .wait_idle = store_wait_idle,
    .compact = store_compact,
    .sorted_runs = store_sorted_runs,
    .bits_per_key = store_bits_per_key,
    .log_syncs = store_log_syncs,
    .promised_memory = store_promised_memory,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_many_if_absent = session_put_many_if_absent,
    .put_if_absent = session_put_if_absent,
    .get = session_get,
    .get_many = session_get_many,
    .seek = session_seek,
    .next = session_next,
    .drop_cursor = session_drop_cursor,
    .list_keys = session_list_keys,
    .range_is_empty = session_range_is_empty,
#ifdef PT_HAVE_ZSTD
    .has_zstd = true,
#endif
    .has_mapped_mode = true,
    .ingest = store_ingest,
    .add = session_add,
    .transact = session_transact,
};
