/* LMDB, writing through its mapping. One read transaction is renewed for each get, so that it sees the
 * present. */
#include "engines.h"
#include "plan.h"

#include <lmdb.h>
#include <string.h>

#define MAP_SIZE ((size_t)8 << 30)

static MDB_env *environment;
static MDB_dbi table;
static MDB_txn *reader;

static bool found(int status)
{
    if (status != MDB_SUCCESS && status != MDB_NOTFOUND)
        die("lmdb: %s", mdb_strerror(status));
    return status == MDB_SUCCESS;
}

#define VAL(slice) (&(MDB_val){(slice).size, (void *)(slice).data})

static const char *version(void)
{
    return mdb_version(NULL, NULL, NULL);
}

static void open_store(const char *folder)
{
    found(mdb_env_create(&environment));
    found(mdb_env_set_mapsize(environment, MAP_SIZE));
    found(mdb_env_open(environment, folder, MDB_NOTLS | MDB_NOSYNC | MDB_WRITEMAP, 0600));
    found(mdb_txn_begin(environment, NULL, MDB_RDONLY, &reader));
    found(mdb_dbi_open(reader, NULL, 0, &table));
    mdb_txn_reset(reader);
}

static void put(petal_slice key, petal_slice value)
{
    MDB_txn *writer = NULL;
    found(mdb_txn_begin(environment, NULL, 0, &writer));
    found(mdb_put(writer, table, VAL(key), VAL(value), 0));
    found(mdb_txn_commit(writer));
}

static int64_t add(petal_slice key, int64_t delta)
{
    MDB_txn *writer = NULL;
    MDB_val old;
    int64_t sum = 0;
    found(mdb_txn_begin(environment, NULL, 0, &writer));
    if (found(mdb_get(writer, table, VAL(key), &old)))
        memcpy(&sum, old.mv_data, sizeof sum);
    sum += delta;
    found(mdb_put(writer, table, VAL(key), &(MDB_val){sizeof sum, &sum}, 0));
    found(mdb_txn_commit(writer));
    return sum;
}

static bool has(petal_slice key)
{
    found(mdb_txn_renew(reader));
    const bool is_there = found(mdb_get(reader, table, VAL(key), &(MDB_val){0}));
    mdb_txn_reset(reader);
    return is_there;
}

/* Keys that were put in order have left its pages full. So this only gets its writeback over with. */
static void compact(void)
{
    found(mdb_env_sync(environment, 1));
}

static void close_store(void)
{
    mdb_txn_abort(reader);
    mdb_env_close(environment);
}

const shared_engine lmdb_engine = {"LMDB", false, version, open_store, put, add, has, compact, close_store};
