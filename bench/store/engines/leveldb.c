/* LevelDB, with Bloom filters and Snappy. It maps its tables and, by default, checks no checksum
 * on a read. */
#include "engines/engine.h"
#include "engines/leveldb_hold.h"
#include "worker/gauges.h"

#include <leveldb/c.h>
#include <stdio.h>
#include <stdlib.h>

struct store {
    leveldb_t *db;
    leveldb_cache_t *cache;
    leveldb_filterpolicy_t *filter;
    settings wanted;
};

struct session {
    leveldb_t *db;
    leveldb_readoptions_t *read;
    leveldb_writeoptions_t *write;
    leveldb_iterator_t *iter;
    char *value;
};

static void check(const char *error)
{
    if (error)
        die("leveldb: %s", error);
}

static const char *version(void)
{
    static char text[32];
    snprintf(text, sizeof text, "%d.%d", leveldb_major_version(), leveldb_minor_version());
    return text;
}

static store *store_open(const char *path, const settings *wanted)
{
    store *self = allocate_or_stop(1, sizeof *self);
    self->cache = leveldb_cache_create_lru(wanted->cache_size);
    self->filter = leveldb_filterpolicy_create_bloom((int)wanted->bits_per_key);
    self->wanted = *wanted;
    if (wanted->frozen)
        hold_compactions(path);

    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, 1);
    leveldb_options_set_write_buffer_size(options, wanted->memtable_size);
    leveldb_options_set_max_file_size(options, wanted->memtable_size); /* Fewer files to sync and to open. */
    leveldb_options_set_compression(options, leveldb_snappy_compression);
    leveldb_options_set_cache(options, self->cache);
    leveldb_options_set_filter_policy(options, wanted->ignore_filters ? NULL : self->filter);
    char *error = NULL;
    self->db = leveldb_open(options, path, &error);
    check(error);
    leveldb_options_destroy(options);
    return self;
}

/* No call tells, so ask the kernel whether the compaction thread is asleep. */
static void store_wait_idle(store *self)
{
    (void)self;
    wait_until_other_threads_sleep();
}

static void store_flush(store *self)
{
    leveldb_compact_range(self->db, "", 0, "", 0); /* A range with no keys: this only flushes. */
}

static void store_compact(store *self)
{
    leveldb_compact_range(self->db, NULL, 0, NULL, 0);
}

static uint64_t store_sorted_runs(store *self)
{
    uint64_t runs = 0;
    for (int level = 0;; level++) {
        char name[64];
        snprintf(name, sizeof name, "leveldb.num-files-at-level%d", level);
        char *text = leveldb_property_value(self->db, name);
        if (!text)
            return runs;
        const uint64_t files = strtoull(text, NULL, 10);
        leveldb_free(text);
        runs += level == 0 ? files : files > 0;
    }
}

static void store_close(store *self)
{
    if (self->wanted.frozen)
        release_compactions();
    leveldb_close(self->db);
    leveldb_cache_destroy(self->cache);
    leveldb_filterpolicy_destroy(self->filter);
    free(self);
}

static session *session_begin(store *owner)
{
    session *self = allocate_or_stop(1, sizeof *self);
    self->db = owner->db;
    self->read = leveldb_readoptions_create();
    self->write = leveldb_writeoptions_create();
    leveldb_readoptions_set_fill_cache(self->read, !owner->wanted.uncached);
    leveldb_writeoptions_set_sync(self->write, owner->wanted.sync);
    return self;
}

static void session_end(session *self)
{
    if (self->iter)
        leveldb_iter_destroy(self->iter);
    leveldb_free(self->value);
    leveldb_readoptions_destroy(self->read);
    leveldb_writeoptions_destroy(self->write);
    free(self);
}

static void session_put(session *self, petal_slice key, petal_slice value)
{
    char *error = NULL;
    leveldb_put(self->db, self->write, key.data, key.size, value.data, value.size, &error);
    check(error);
}

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    char *error = NULL;
    leveldb_free(self->value);
    self->value = leveldb_get(self->db, self->read, key.data, key.size, &value->size, &error);
    check(error);
    value->data = self->value;
    return self->value != NULL;
}

/* Gets, and then one batch. Unlike Petal's call and LMDB's, this would not be safe beside another writer. */
static void session_put_many_if_absent(session *self, const petal_slice *keys, const petal_slice *values,
                                       bool *wrote)
{
    leveldb_writebatch_t *batch = leveldb_writebatch_create();
    for (size_t i = 0; i < PUTS_PER_CALL; i++) {
        petal_slice old;
        wrote[i] = !session_get(self, keys[i], &old);
        if (wrote[i])
            leveldb_writebatch_put(batch, keys[i].data, keys[i].size, values[i].data, values[i].size);
    }
    char *error = NULL;
    leveldb_write(self->db, self->write, batch, &error);
    check(error);
    leveldb_writebatch_destroy(batch);
}

static bool moved(const session *self, entry *out)
{
    if (!leveldb_iter_valid(self->iter)) {
        char *error = NULL;
        leveldb_iter_get_error(self->iter, &error);
        check(error);
        return false;
    }
    out->key.data = leveldb_iter_key(self->iter, &out->key.size);
    out->value.data = leveldb_iter_value(self->iter, &out->value.size);
    return true;
}

static void open_cursor(session *self, bool whole_scan)
{
    leveldb_readoptions_t *options = leveldb_readoptions_create();
    leveldb_readoptions_set_fill_cache(options, !whole_scan);
    self->iter = leveldb_create_iterator(self->db, options);
    leveldb_readoptions_destroy(options);
}

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->iter)
        open_cursor(self, key.size == 0);
    leveldb_iter_seek(self->iter, key.data, key.size);
    return moved(self, out);
}

static bool session_next(session *self, entry *out)
{
    leveldb_iter_next(self->iter);
    return moved(self, out);
}

static void session_drop_cursor(session *self)
{
    leveldb_iter_destroy(self->iter);
    self->iter = NULL;
}

const engine_calls engine = {
    .version = version,
    .reads_through_map = true,
    .has_filters = true,
    .open = store_open,
    .flush = store_flush,
    .wait_idle = store_wait_idle,
    .compact = store_compact,
    .sorted_runs = store_sorted_runs,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_many_if_absent = session_put_many_if_absent,
    .get = session_get,
    .seek = session_seek,
    .next = session_next,
    .drop_cursor = session_drop_cursor,
};
