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
    store *self = allocate(1, sizeof *self);
    self->wanted = *wanted;
    const petal_options *options =
        PETAL_OPTIONS(.create = true, .memtable_size = wanted->memtable_size,
                      .cache_size = wanted->cache_size,
                      .filter = wanted->ribbon ? PETAL_FILTER_RIBBON : PETAL_FILTER_BLOOM,
                      .filter_bits_per_key = BITS_PER_KEY);
    petal_error error;
    check(petal_open(path, options, &self->db, &error), &error);
    return self;
}

static void store_wait_idle(store *self)
{
    petal_error error;
    check(petal_wait_idle(self->db, &error), &error);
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
    session *self = allocate(1, sizeof *self);
    self->db = owner->db;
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

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    const petal_status status = petal_get(self->db, NULL, key, self->values, &self->error);
    *value = (petal_slice){self->values[0].data, self->values[0].size};
    return answer(status, PETAL_NOT_FOUND, &self->error);
}

static size_t session_get_many(session *self, const petal_slice *keys)
{
    petal_status results[KEYS_PER_CALL];
    check(petal_get_many(self->db, NULL, KEYS_PER_CALL, keys, self->values, results, &self->error),
          &self->error);
    size_t present = 0;
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        present += results[i] != PETAL_NOT_FOUND;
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
        check(petal_iter_new(self->db, NULL, &self->iter, &self->error), &self->error);
    return moved(self, petal_iter_seek(self->iter, key, &self->error), out);
}

static bool session_next(session *self, entry *out)
{
    return moved(self, petal_iter_next(self->iter, &self->error), out);
}

const engine_calls engine = {
    .version = petal_version,
    .open = store_open,
    .wait_idle = store_wait_idle,
    .promised_memory = store_promised_memory,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_if_absent = session_put_if_absent,
    .get = session_get,
    .get_many = session_get_many,
    .seek = session_seek,
    .next = session_next,
};
