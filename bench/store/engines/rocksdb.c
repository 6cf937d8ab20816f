/* RocksDB, with the settings of rocksdb_options.c. The HAVE_ macros pick the faster calls of later releases.
 */
#include "engines/rocksdb_options.h"
#include "folders.h"
#include "worker/gauges.h"

#include <stdlib.h>
#include <string.h>

struct store {
    rocksdb_t *db;
    rocksdb_optimistictransactiondb_t *optimistic; /* If there is one, `db` is its base. */
    rocksdb_column_family_handle_t *family;
    rocksdb_options_t *options;
    const char *path;
    settings wanted;
};

struct session {
    rocksdb_t *db;
    const store *owner;
    rocksdb_readoptions_t *read;
    rocksdb_writeoptions_t *write;
    rocksdb_iterator_t *iter;
    rocksdb_transaction_t *transaction; /* Reused, which saves its allocation. */
    rocksdb_optimistictransaction_options_t *transaction_options;
    rocksdb_pinnableslice_t *pinned[KEYS_PER_CALL];
    size_t pinned_count;
    char value[LARGE_VALUE_SIZE];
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

/* By column family, since the batched multi-get needs a handle. */
static store *store_open(const char *path, const settings *wanted)
{
    store *self = allocate_or_stop(1, sizeof *self);
    *self = (store){.options = tuned_options(wanted), .path = path, .wanted = *wanted};
    const char *names[] = {"default"};
    const rocksdb_options_t *options[] = {self->options};
    char *error = NULL;
    if (wanted->transactions)
        self->optimistic = rocksdb_optimistictransactiondb_open_column_families(
            self->options, path, 1, names, options, &self->family, &error);
    else
        self->db =
            rocksdb_open_column_families(self->options, path, 1, names, options, &self->family, &error);
    check(error);
    if (self->optimistic)
        self->db = rocksdb_optimistictransactiondb_get_base_db(self->optimistic);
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
    while (!self->wanted.frozen && has_work(self))
        sleep_seconds(0.01);
}

static void store_flush(store *self)
{
    char *error = NULL;
    rocksdb_flushoptions_t *flush = rocksdb_flushoptions_create();
    rocksdb_flush(self->db, flush, &error);
    check(error);
    rocksdb_flushoptions_destroy(flush);
}

static void store_compact(store *self)
{
    rocksdb_compact_range(self->db, NULL, 0, NULL, 0);
}

static uint64_t store_sorted_runs(store *self)
{
    const rocksdb_livefiles_t *files = rocksdb_livefiles(self->db);
    unsigned level_0_files = 0, deeper_levels = 0;
    for (int i = 0; i < rocksdb_livefiles_count(files); i++) {
        const int level = rocksdb_livefiles_level(files, i);
        level_0_files += level == 0;
        deeper_levels |= level == 0 ? 0 : BIT(level);
    }
    rocksdb_livefiles_destroy(files);
    return level_0_files + (unsigned)__builtin_popcount(deeper_levels);
}

static double number_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    if (!found)
        die("rocksdb: its tables' properties have no \"%s\"", label);
    return strtod(found + strlen(label), NULL);
}

static double store_bits_per_key(store *self)
{
    char *text = rocksdb_property_value(self->db, "rocksdb.aggregated-table-properties");
    const double bits = 8 * number_after(text, "filter block size=") / number_after(text, "# entries=");
    rocksdb_free(text);
    return bits;
}

/* One file from SstFileWriter, which the ingest links and does not copy. */
static void store_ingest(store *self, entry_source *next, void *context)
{
    char path[PATH_MAX], *error = NULL;
    rocksdb_envoptions_t *environment = rocksdb_envoptions_create();
    rocksdb_sstfilewriter_t *writer = rocksdb_sstfilewriter_create(environment, self->options);
    rocksdb_sstfilewriter_open(writer, join_path(path, self->path, "../sorted.sst"), &error);
    for (entry given; !error && next(context, &given);)
        rocksdb_sstfilewriter_put(writer, given.key.data, given.key.size, given.value.data, given.value.size,
                                  &error);
    check(error);
    rocksdb_sstfilewriter_finish(writer, &error);
    check(error);
    rocksdb_sstfilewriter_destroy(writer);
    rocksdb_envoptions_destroy(environment);

    rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
    rocksdb_ingestexternalfileoptions_set_move_files(options, 1);
    rocksdb_ingest_external_file(self->db, (const char *[]){path}, 1, options, &error);
    check(error);
    rocksdb_ingestexternalfileoptions_destroy(options);
}

static void store_close(store *self)
{
    rocksdb_column_family_handle_destroy(self->family);
    if (self->optimistic) {
        rocksdb_optimistictransactiondb_close_base_db(self->db);
        rocksdb_optimistictransactiondb_close(self->optimistic);
    } else {
        rocksdb_close(self->db);
    }
    rocksdb_options_destroy(self->options);
    free(self);
}

static session *session_begin(store *owner)
{
    rocksdb_set_perf_level(rocksdb_disable); /* This thread's counters. */
    session *self = allocate_or_stop(1, sizeof *self);
    self->db = owner->db;
    self->owner = owner;
    self->read = rocksdb_readoptions_create();
    self->write = rocksdb_writeoptions_create();
    self->transaction_options = rocksdb_optimistictransaction_options_create();
    rocksdb_readoptions_set_fill_cache(self->read, !owner->wanted.uncached);
    rocksdb_writeoptions_set_sync(self->write, owner->wanted.sync);
    return self;
}

static void unpin(session *self)
{
    while (self->pinned_count > 0)
        rocksdb_pinnableslice_destroy(self->pinned[--self->pinned_count]);
}

/* Keeps a value until the next unpin, and gives false if there is none. */
static bool pin(session *self, rocksdb_pinnableslice_t *found, petal_slice *value)
{
    if (!found)
        return false;
    self->pinned[self->pinned_count++] = found;
    value->data = rocksdb_pinnableslice_value(found, &value->size);
    return true;
}

static void session_end(session *self)
{
    unpin(self);
    if (self->iter)
        rocksdb_iter_destroy(self->iter);
    if (self->transaction)
        rocksdb_transaction_destroy(self->transaction);
    rocksdb_optimistictransaction_options_destroy(self->transaction_options);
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

/* False after a conflict. It takes no snapshot, which is the faster way: each key is validated from the
 * moment of its read. */
static bool try_transaction(session *self, const petal_slice keys[2], value_update *update, void *context)
{
    char *error = NULL;
    self->transaction = rocksdb_optimistictransaction_begin(self->owner->optimistic, self->write,
                                                            self->transaction_options, self->transaction);
    for (size_t i = 0; i < 2; i++) {
        size_t size = 0;
        char *old = rocksdb_transaction_get_for_update(self->transaction, self->read, keys[i].data,
                                                       keys[i].size, &size, 1, &error);
        check(error);
        const petal_slice value = update(context, keys[i], (petal_slice){old, size});
        rocksdb_free(old);
        rocksdb_transaction_put(self->transaction, keys[i].data, keys[i].size, value.data, value.size,
                                &error);
        check(error);
    }
    rocksdb_transaction_commit(self->transaction, &error);
    if (!error)
        return true;
    if (!strstr(error, "Resource busy") && !strstr(error, "Try again"))
        check(error);
    rocksdb_free(error);
    return false;
}

static void session_transact(session *self, const petal_slice keys[2], value_update *update, void *context)
{
    while (!try_transaction(self, keys, update, context))
        continue;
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
    unpin(self);
    const bool found = pin(self, rocksdb_get_pinned(self->db, self->read, key.data, key.size, &error), value);
#endif
    check(error);
    return found;
}

/* Of up to PUTS_PER_CALL keys. */
static void multi_get(const session *self, size_t count, const petal_slice *keys,
                      rocksdb_pinnableslice_t **found)
{
    rocksdb_column_family_handle_t *family = self->owner->family;
    char *errors[PUTS_PER_CALL];
#ifdef HAVE_BATCHED_MULTI_GET_CF_SLICE
    rocksdb_slice_t slices[PUTS_PER_CALL];
    for (size_t i = 0; i < count; i++)
        slices[i] = (rocksdb_slice_t){keys[i].data, keys[i].size};
    rocksdb_batched_multi_get_cf_slice(self->db, self->read, family, count, slices, found, errors, false);
#else
    const char *data[PUTS_PER_CALL];
    size_t sizes[PUTS_PER_CALL];
    for (size_t i = 0; i < count; i++) {
        data[i] = keys[i].data;
        sizes[i] = keys[i].size;
    }
    rocksdb_batched_multi_get_cf(self->db, self->read, family, count, data, sizes, found, errors, false);
#endif
    for (size_t i = 0; i < count; i++)
        check(errors[i]);
}

static size_t session_get_many(session *self, const petal_slice *keys, petal_slice *values)
{
    unpin(self);
    rocksdb_pinnableslice_t *found[KEYS_PER_CALL];
    multi_get(self, KEYS_PER_CALL, keys, found);
    size_t present = 0;
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        present += pin(self, found[i], &values[i]);
    return present;
}

/* A multi-get, and then one batch. Unlike Petal's call and LMDB's, this would not be safe beside another
 * writer. */
static void session_put_many_if_absent(session *self, const petal_slice *keys, const petal_slice *values,
                                       bool *wrote)
{
    rocksdb_pinnableslice_t *found[PUTS_PER_CALL];
    multi_get(self, PUTS_PER_CALL, keys, found);
    rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
    for (size_t i = 0; i < PUTS_PER_CALL; i++) {
        wrote[i] = !found[i];
        if (wrote[i])
            rocksdb_writebatch_put(batch, keys[i].data, keys[i].size, values[i].data, values[i].size);
        else
            rocksdb_pinnableslice_destroy(found[i]);
    }
    char *error = NULL;
    rocksdb_write(self->db, self->write, batch, &error);
    check(error);
    rocksdb_writebatch_destroy(batch);
}

static bool on_entry(const session *self)
{
    if (rocksdb_iter_valid(self->iter))
        return true;
    char *error = NULL;
    rocksdb_iter_get_error(self->iter, &error);
    check(error);
    return false;
}

static bool moved(const session *self, entry *out)
{
    if (!on_entry(self))
        return false;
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

static void session_drop_cursor(session *self)
{
    rocksdb_iter_destroy(self->iter);
    self->iter = NULL;
}

static void session_list_keys(session *self, void (*visit)(void *context, petal_slice key), void *context)
{
#ifdef HAVE_READOPTIONS_SET_ALLOW_UNPREPARED_VALUE
    rocksdb_readoptions_set_allow_unprepared_value(self->read, 1); /* Leaves the blob files unread. */
#endif
    self->iter = rocksdb_create_iterator(self->db, self->read);
    for (rocksdb_iter_seek_to_first(self->iter); on_entry(self); rocksdb_iter_next(self->iter)) {
        petal_slice key;
        key.data = rocksdb_iter_key(self->iter, &key.size);
        visit(context, key);
    }
    session_drop_cursor(self);
}

const engine_calls engine = {
    .version = version,
    .has_filters = true,
    .has_zstd = true,
    .has_mapped_mode = true,
    .open = store_open,
    .flush = store_flush,
    .wait_idle = store_wait_idle,
    .compact = store_compact,
    .sorted_runs = store_sorted_runs,
    .bits_per_key = store_bits_per_key,
    .ingest = store_ingest,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_many_if_absent = session_put_many_if_absent,
    .transact = session_transact,
    .get = session_get,
    .get_many = session_get_many,
    .seek = session_seek,
    .next = session_next,
    .drop_cursor = session_drop_cursor,
    .list_keys = session_list_keys,
};
