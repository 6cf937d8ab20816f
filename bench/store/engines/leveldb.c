/* LevelDB, with Bloom filters and Snappy. It maps its tables and, by default, checks no checksum
 * on a read. */
#include "engines/engine.h"
#include "worker/gauges.h"

#include <leveldb/c.h>
#include <stdio.h>
#include <stdlib.h>

struct store {
    leveldb_t *db;
    leveldb_cache_t *cache;
    leveldb_filterpolicy_t *filter;
    bool sync;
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
    store *self = allocate(1, sizeof *self);
    self->cache = leveldb_cache_create_lru(wanted->cache_size);
    self->filter = leveldb_filterpolicy_create_bloom(BITS_PER_KEY);
    self->sync = wanted->sync;

    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, 1);
    leveldb_options_set_write_buffer_size(options, wanted->memtable_size);
    leveldb_options_set_max_file_size(options, wanted->memtable_size); /* Fewer files to sync and to open. */
    leveldb_options_set_compression(options, leveldb_snappy_compression);
    leveldb_options_set_cache(options, self->cache);
    leveldb_options_set_filter_policy(options, self->filter);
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

static void store_close(store *self)
{
    /* A range with no keys: this flushes the memtable, so that no log is replayed when the open is timed. */
    leveldb_compact_range(self->db, "", 0, "", 0);
    leveldb_close(self->db);
    leveldb_cache_destroy(self->cache);
    leveldb_filterpolicy_destroy(self->filter);
    free(self);
}

static session *session_begin(store *owner)
{
    session *self = allocate(1, sizeof *self);
    self->db = owner->db;
    self->read = leveldb_readoptions_create();
    self->write = leveldb_writeoptions_create();
    leveldb_writeoptions_set_sync(self->write, owner->sync);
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

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->iter) {
        leveldb_readoptions_set_fill_cache(self->read,
                                           key.size != 0); /* Not for a scan of the whole store. */
        self->iter = leveldb_create_iterator(self->db, self->read);
    }
    leveldb_iter_seek(self->iter, key.data, key.size);
    return moved(self, out);
}

static bool session_next(session *self, entry *out)
{
    leveldb_iter_next(self->iter);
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
    .seek = session_seek,
    .next = session_next,
};
