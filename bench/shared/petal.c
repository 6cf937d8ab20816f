/* Petal with its defaults, with and without .shared. */
#include "engines.h"
#include "plan.h"

static petal_db *db;
static petal_error error;

static bool found(petal_status status)
{
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        die("petal: %s", error.message);
    return status == PETAL_OK;
}

static void open_shared(const char *folder)
{
    found(petal_open(folder, PETAL_OPTIONS(.create = true, .shared = true), &db, &error));
}

static void open_plain(const char *folder)
{
    found(petal_open(folder, PETAL_OPTIONS(.create = true), &db, &error));
}

static void put(petal_slice key, petal_slice value)
{
    found(petal_put(db, NULL, key, value, &error));
}

static int64_t add(petal_slice key, int64_t delta)
{
    int64_t sum = 0;
    found(petal_add(db, NULL, key, delta, &sum, &error));
    return sum;
}

static bool has(petal_slice key)
{
    return found(petal_get(db, NULL, key, NULL, &error));
}

static void compact(void)
{
    found(petal_compact(db, &error));
}

static void close_store(void)
{
    found(petal_close(db, &error));
}

const shared_engine petal_shared_engine = {
    "Petal, shared", false, petal_version, open_shared, put, add, has, compact, close_store};
const shared_engine petal_plain_engine = {
    "Petal, plain", true, petal_version, open_plain, put, add, has, compact, close_store};
