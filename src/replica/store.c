#include "replica/store.h"

petal_status pt_store_has_keys(petal_db *db, bool *has_keys, petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(db, PETAL_READ(.keys_only = true), &iter, error));
    const petal_status status = petal_iter_first(iter, error);
    petal_iter_free(iter);
    *has_keys = status == PETAL_OK;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status pt_store_look(const char *path, const pt_connection *connection, pt_store_info *info,
                           petal_error *error)
{
    *info = (pt_store_info){0};
    petal_db *db = NULL;
    TRY(petal_open(path, PETAL_OPTIONS(.read_only = true, .cache_size = PETAL_NO_CACHE), &db, error));
    petal_status status = petal_get_log_position(db, &info->position, error);
    if (status == PETAL_NOT_FOUND || (status == PETAL_OK && !info->position.log_id))
        status = pt_store_has_keys(db, &info->has_keys, error);
    petal_close(db, NULL);
    if (status == PETAL_OK && info->position.log_id && info->position.log_id != connection->log_id)
        return pt_fail(
            error, PETAL_EXISTS,
            "%s follows another log, or log %s was deleted and made again; use a new folder, or keep "
            "its keys with petal detach",
            path, connection->name);
    return status;
}
