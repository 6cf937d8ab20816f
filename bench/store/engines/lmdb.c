/* LMDB. Each put is a transaction, as each put is a commit elsewhere. A session keeps one read transaction
 * until it writes. There is no cache to size: the whole file is mapped. */
#include "engines/engine.h"
#include "folders.h"
#include "worker/page_cache.h"

#include <errno.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAP_BYTES_PER_BYTE 5
#define APPENDS_PER_TRANSACTION 100000

struct store {
    MDB_env *env;
    MDB_dbi table;
    const char *path;
    settings wanted;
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

static unsigned open_flags(const settings *wanted)
{
    if (wanted->frozen) /* Read-ahead only wastes the device on a store that is larger than memory. */
        return MDB_RDONLY | (wanted->preloaded ? MDB_NORDAHEAD : 0);
    return wanted->sync ? 0 : MDB_NOSYNC | MDB_WRITEMAP;
}

static void open_environment(store *self)
{
    if (mkdir(self->path, 0700) != 0 && errno != EEXIST)
        check(errno);
    check(mdb_env_create(&self->env));
    check(
        mdb_env_set_mapsize(self->env, (self->wanted.most_bytes * MAP_BYTES_PER_BYTE / (1 << 30) + 2) << 30));
    check(mdb_env_open(self->env, self->path, MDB_NOTLS | open_flags(&self->wanted), 0600));
    MDB_txn *transaction = NULL;
    check(mdb_txn_begin(self->env, NULL, MDB_RDONLY, &transaction));
    check(mdb_dbi_open(transaction, NULL, 0, &self->table));
    check(mdb_txn_commit(transaction));
}

static size_t bytes_in_use(const store *self)
{
    MDB_envinfo facts;
    MDB_stat tree;
    check(mdb_env_info(self->env, &facts));
    check(mdb_env_stat(self->env, &tree));
    return (facts.me_last_pgno + 1) * tree.ms_psize;
}

/* MDB_WRITEMAP makes the file as long as the map. It is cut back, so that its size is the store's. */
static void close_environment(store *self)
{
    const size_t size = bytes_in_use(self);
    mdb_env_close(self->env);
    char file[PATH_MAX];
    if (!self->wanted.frozen && truncate(join_path(file, self->path, "data.mdb"), (off_t)size) != 0)
        check(errno);
}

static store *store_open(const char *path, const settings *wanted)
{
    store *self = allocate_or_stop(1, sizeof *self);
    *self = (store){.path = path, .wanted = *wanted};
    open_environment(self);
    return self;
}

/* It has no memtable and no background work. */
static void store_do_nothing(store *self)
{
    (void)self;
}

/* The first write to a mapped page after an open or a sync is a page fault, which costs several puts. */
static void store_warm_for_writes(store *self)
{
    dirty_mapped_pages(self->path, "data.mdb", bytes_in_use(self));
}

static void store_ingest(store *self, entry_source *next, void *context)
{
    for (bool more = true; more;) {
        MDB_txn *writer = NULL;
        MDB_cursor *cursor = NULL;
        check(mdb_txn_begin(self->env, NULL, 0, &writer));
        check(mdb_cursor_open(writer, self->table, &cursor));
        for (size_t i = 0; i < APPENDS_PER_TRANSACTION; i++) {
            entry given;
            more = next(context, &given);
            if (!more)
                break;
            MDB_val key = to_val(given.key), value = to_val(given.value);
            check(mdb_cursor_put(cursor, &key, &value, MDB_APPEND));
        }
        check(mdb_txn_commit(writer));
    }
    check(mdb_env_sync(self->env, 1));
}

static bool move(MDB_cursor *cursor, MDB_val key, MDB_cursor_op how, entry *out)
{
    MDB_val value = {0};
    const int status = mdb_cursor_get(cursor, &key, &value, how);
    *out = (entry){to_slice(key), to_slice(value)};
    return answer(status, MDB_NOTFOUND);
}

static bool next_of_cursor(void *cursor, entry *out)
{
    return move(cursor, (MDB_val){0}, MDB_NEXT, out);
}

/* A dump and a load in key order, which leaves every page full. `mdb_copy -c` would only drop free pages. */
static void store_compact(store *self)
{
    char path[PATH_MAX];
    store copy = {.path = join_path(path, self->path, "../lmdb-copy"), .wanted = self->wanted};
    open_environment(&copy);
    MDB_txn *transaction = NULL;
    MDB_cursor *cursor = NULL;
    check(mdb_txn_begin(self->env, NULL, MDB_RDONLY, &transaction));
    check(mdb_cursor_open(transaction, self->table, &cursor));
    store_ingest(&copy, next_of_cursor, cursor);
    mdb_cursor_close(cursor);
    mdb_txn_abort(transaction);
    close_environment(&copy);
    close_environment(self);

    char from[PATH_MAX], to[PATH_MAX];
    if (rename(join_path(from, path, "data.mdb"), join_path(to, self->path, "data.mdb")) != 0)
        check(errno);
    remove_folder(path);
    open_environment(self);
}

static void store_close(store *self)
{
    close_environment(self);
    free(self);
}

static session *session_begin(store *owner)
{
    session *self = allocate_or_stop(1, sizeof *self);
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

static MDB_txn *begin_writing(session *self)
{
    if (self->reading)
        mdb_txn_reset(self->reader);
    self->reading = false;
    MDB_txn *writer = NULL;
    check(mdb_txn_begin(self->db.env, NULL, 0, &writer));
    return writer;
}

static bool commit_put(session *self, MDB_val key, MDB_val value, unsigned flags)
{
    MDB_txn *writer = begin_writing(self);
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

static void session_put_many_if_absent(session *self, const petal_slice *keys, const petal_slice *values,
                                       bool *wrote)
{
    MDB_txn *writer = begin_writing(self);
    for (size_t i = 0; i < PUTS_PER_CALL; i++) {
        MDB_val key = to_val(keys[i]), value = to_val(values[i]);
        wrote[i] = answer(mdb_put(writer, self->db.table, &key, &value, MDB_NOOVERWRITE), MDB_KEYEXIST);
    }
    check(mdb_txn_commit(writer));
}

/* Writers take turns, so none conflicts. */
static void session_transact(session *self, const petal_slice keys[2], value_update *update, void *context)
{
    MDB_txn *writer = begin_writing(self);
    for (size_t i = 0; i < 2; i++) {
        MDB_val key = to_val(keys[i]), value = {0};
        check(mdb_get(writer, self->db.table, &key, &value));
        value = to_val(update(context, keys[i], to_slice(value)));
        check(mdb_put(writer, self->db.table, &key, &value, 0));
    }
    check(mdb_txn_commit(writer));
}

static bool session_get(session *self, petal_slice key, petal_slice *value)
{
    MDB_val sought = to_val(key), found = {0};
    const int status = mdb_get(reader(self), self->db.table, &sought, &found);
    *value = to_slice(found);
    return answer(status, MDB_NOTFOUND);
}

static bool session_seek(session *self, petal_slice key, entry *out)
{
    if (!self->cursor)
        check(mdb_cursor_open(reader(self), self->db.table, &self->cursor));
    return move(self->cursor, to_val(key), key.size ? MDB_SET_RANGE : MDB_FIRST, out);
}

static bool session_next(session *self, entry *out)
{
    return next_of_cursor(self->cursor, out);
}

static void session_drop_cursor(session *self)
{
    mdb_cursor_close(self->cursor);
    self->cursor = NULL;
}

const engine_calls engine = {
    .version = version,
    .reads_through_map = true,
    .writes_through_map = true,
    .open = store_open,
    .flush = store_do_nothing,
    .wait_idle = store_do_nothing,
    .compact = store_compact,
    .warm_for_writes = store_warm_for_writes,
    .ingest = store_ingest,
    .close = store_close,
    .begin = session_begin,
    .end = session_end,
    .put = session_put,
    .put_many_if_absent = session_put_many_if_absent,
    .put_if_absent = session_put_if_absent,
    .transact = session_transact,
    .get = session_get,
    .seek = session_seek,
    .next = session_next,
    .drop_cursor = session_drop_cursor,
};
