/* SQLite in WAL mode: one table without row ids, prepared statements, and its file mapped. */
#include "engines.h"
#include "folders.h"
#include "plan.h"

#include <sqlite3.h>

static sqlite3 *db;
static sqlite3_stmt *putting, *adding, *getting;

static int check(int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        die("sqlite: %s", sqlite3_errmsg(db));
    return status;
}

static void open_store(const char *folder)
{
    char path[PATH_MAX];
    check(sqlite3_open_v2(join_path(path, folder, "data.sqlite"), &db,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    check(sqlite3_busy_timeout(db, 30000));
    check(sqlite3_exec(db,
                       "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;"
                       "PRAGMA mmap_size = 2000000000;"
                       "CREATE TABLE IF NOT EXISTS t (k BLOB PRIMARY KEY, v) WITHOUT ROWID",
                       NULL, NULL, NULL));
    check(sqlite3_prepare_v2(db, "REPLACE INTO t VALUES (?, ?)", -1, &putting, NULL));
    check(sqlite3_prepare_v2(db,
                             "INSERT INTO t VALUES (?1, ?2) ON CONFLICT DO UPDATE SET v = v + ?2 RETURNING v",
                             -1, &adding, NULL));
    check(sqlite3_prepare_v2(db, "SELECT 1 FROM t WHERE k = ?", -1, &getting, NULL));
}

/* Gives the number in the first row, or 0 if there is none. */
static int64_t run(sqlite3_stmt *statement, petal_slice key)
{
    check(sqlite3_bind_blob64(statement, 1, key.data, key.size, SQLITE_STATIC));
    const int64_t result =
        check(sqlite3_step(statement)) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    check(sqlite3_reset(statement));
    return result;
}

static void put(petal_slice key, petal_slice value)
{
    check(sqlite3_bind_blob64(putting, 2, value.data, value.size, SQLITE_STATIC));
    run(putting, key);
}

static int64_t add(petal_slice key, int64_t delta)
{
    check(sqlite3_bind_int64(adding, 2, delta));
    return run(adding, key);
}

static bool has(petal_slice key)
{
    return run(getting, key) != 0;
}

static void compact(void)
{
    check(sqlite3_exec(db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL));
}

static void close_store(void)
{
    sqlite3_finalize(putting);
    sqlite3_finalize(adding);
    sqlite3_finalize(getting);
    check(sqlite3_close(db));
}

const shared_engine sqlite_engine = {"SQLite", false,   sqlite3_libversion, open_store, put, add,
                                     has,      compact, close_store};
