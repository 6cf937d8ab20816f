/* LMDB. Each put is a transaction, as each put is a commit elsewhere. A session keeps one read transaction
 * until it writes. There is no cache to size: the whole file is mapped. */
#include "engines/engine.h"

#include <errno.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAP_BYTES_PER_KEY 512

struct store {
    MDB_env *env;
    MDB_dbi table;
};

struct session {
    store db;
    MDB_txn *reader;
    bool reading; /* Else `reader` is reset, and holds no pages. */
    MDB_cursor *cursor;
};

/* True for success and false for `other`, which is an answer too. */
static bool answer(int status, int other)
{
    if (status != MDB_SUCCESS && status != other)
        die("lmdb: %s", mdb_strerror(status));
    return status == MDB_SUCCESS;
}

static void check(int status)
{
    answer(status, MDB_SUCCESS);
}

static MDB_val to_val(petal_slice bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

static petal_slice to_slice(MDB_val bytes)
{
    return (petal_slice){bytes.mv_data, bytes.mv_size};
}

static const char *version(void)
{
    static char text[48];
    snprintf(text, sizeof text, "%d.%d.%d", MDB_VERSION_MAJOR, MDB_VERSION_MINOR, MDB_VERSION_PATCH);
    return text;
}

static store *store_open(const char *path, const settings *wanted)
{
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        check(errno);
    store *self = allocate(1, sizeof *self);
    check(mdb_env_create(&self->env));
    check(mdb_env_set_mapsize(self->env, (wanted->most_keys * MAP_BYTES_PER_KEY / (1 << 30) + 1) << 30));
    check(mdb_env_open(self->env, path, MDB_NOTLS | (wanted->sync ? 0 : MDB_NOSYNC | MDB_WRITEMAP), 0600));
    MDB_txn *transaction = NULL;
    check(mdb_txn_begin(self->env, NULL, MDB_RDONLY, &transaction));
    check(mdb_dbi_open(transaction, NULL, 0, &self->table));
    check(mdb_txn_commit(transaction));
    return self;
}

static void store_wait_idle(store *self)
{
    (void)self; /* It has no background work. */
}

static void store_close(store *self)
{
    mdb_env_close(self->env);
    free(self);
}

static session *session_begin(store *owner)
{
    session *self = allocate(1, sizeof *self);
    self->db = *owner;
    check(mdb_txn_begin(owner->env, NULL, MDB_RDONLY, &self->reader));
    self->reading = true;
    return self;
}

static void session_end(session *self)
{
    if (self->cursor)
        mdb_cursor_close(self->cursor);
    mdb_txn_abort(self->reader);
    free(self);
}

static MDB_txn *reader(session *self)
{
    if (!self->reading)
        check(mdb_txn_renew(self->reader));
    self->reading = true;
    return self->reader;
}

static bool commit_put(session *self, MDB_val key, MDB_val value, unsigned flags)
{
    if (self->reading)
        mdb_txn_reset(self->reader);
    self->reading = false;
    MDB_txn *writer = NULL;
    check(mdb_txn_begin(self->db.env, NULL, 0, &writer));
    const bool wrote = answer(mdb_put(writer, self->db.table, &key, &value, flags), MDB_KEYEXIST);
    check(mdb_txn_commit(writer));
    return wrote;
}

static void session_put(session *self, petal_slice key, petal_slice value)
{
    commit_put(self, to_val(key), to_val(value), 0);
}

static bool session_put_if_absent(session *self, petal_slice key, petal_slice value)
{
    return commit_put(self, to_val(key), to_val(value), MDB_NOOVERWRITE);
}

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    MDB_val sought = to_val(key), found = {0};
    const int status = mdb_get(reader(self), self->db.table, &sought, &found);
    *value = to_slice(found);
    return answer(status, MDB_NOTFOUND);
}

static bool move(session *self, MDB_val key, MDB_cursor_op how, entry *out)
{
    MDB_val value = {0};
    const int status = mdb_cursor_get(self->cursor, &key, &value, how);
    *out = (entry){to_slice(key), to_slice(value)};
    return answer(status, MDB_NOTFOUND);
}

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->cursor)
        check(mdb_cursor_open(reader(self), self->db.table, &self->cursor));
    return move(self, to_val(key), key.size ? MDB_SET_RANGE : MDB_FIRST, out);
}

static bool session_next(session *self, entry *out)
{
    return move(self, (MDB_val){0}, MDB_NEXT, out);
}

const engine_calls engine = {
    .version = version,
    .writes_through_map = true,
    .open = store_open,
    .wait_idle = store_wait_idle,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_if_absent = session_put_if_absent,
    .get = session_get,
    .seek = session_seek,
    .next = session_next,
};
