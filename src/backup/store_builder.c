#include "backup/store_builder.h"

#include "db/directory.h"

#include <errno.h>

static petal_status look_for(const pt_folder *folder, const char *name, bool *absent, petal_error *error)
{
    uint64_t size = 0;
    const petal_status status = pt_folder_file_size(folder, name, &size, error);
    *absent = status == PETAL_NOT_FOUND;
    return *absent ? PETAL_OK : status;
}

/* Looks before locking, so as to leave no lock file in a folder that is not ours; and again
 * under the lock. */
static petal_status claim(pt_fresh *fresh, petal_error *error)
{
    const pt_folder *folder = &fresh->folder;
    bool absent = false;
    TRY(pt_store_check_empty(folder, PETAL_EXISTS, error));
    TRY(look_for(folder, PT_NEW_MANIFEST_NAME, &absent, error));
    if (!absent)
        return pt_error_set(error, PETAL_EXISTS, "%s is not empty: it holds " PT_NEW_MANIFEST_NAME,
                            folder->path);
    TRY(look_for(folder, PT_LOCK_NAME, &fresh->made_lock, error));
    petal_status status = pt_store_lock(folder, &fresh->lock, error);
    if (status == PETAL_OK)
        status = pt_store_check_empty(folder, PETAL_EXISTS, error);
    if (status == PETAL_BUSY || status == PETAL_EXISTS)
        fresh->made_lock = false; /* Someone else was quicker, and it is theirs. */
    return status;
}

petal_status pt_fresh_open(pt_fresh *fresh, const pt_system *system, const char *path, uint64_t store_id,
                           petal_error *error)
{
    *fresh = (pt_fresh){0};
    petal_status status = pt_store_open_folder(&fresh->folder, system, path, false, error);
    if (status == PETAL_NOT_FOUND) {
        const int failure = system->make_folder(system, PT_CURRENT_FOLDER, path);
        fresh->made_folder = failure == 0 || failure == EINTR;
        status = pt_store_open_folder(&fresh->folder, system, path, true, error);
    }
    if (status != PETAL_OK && fresh->made_folder)
        system->remove_folder(system, PT_CURRENT_FOLDER, path);
    TRY(status);
    TRY(claim(fresh, error));
    TRY(pt_folder_sync_parent(&fresh->folder, error));
    return pt_pool_init(&fresh->pool, &fresh->folder, store_id, PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE),
                        error);
}

petal_status pt_fresh_apply(pt_version **version, const pt_edit *edit, petal_error *error)
{
    pt_version *next = NULL;
    TRY(pt_version_new(*version, edit, &next, error));
    pt_version_unref(*version);
    *version = next;
    return PETAL_OK;
}

petal_status pt_fresh_prepare_manifest(const pt_pool *pool, const pt_settings *settings,
                                       const pt_version *version, petal_error *error)
{
    const pt_store_state state = {.store_id = pool->store_id,
                                  .settings = *settings,
                                  .next_number = pool->next_number,
                                  .first_log = pool->next_number,
                                  .closed_cleanly = true};
    return pt_manifest_prepare(pool->folder, &state, version, error);
}

void pt_fresh_keep_tables(const pt_pool *pool, const pt_version *version)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        if (version->tables[i]->pool == pool)
            version->tables[i]->disposable = false;
}

petal_status pt_fresh_commit(pt_fresh *fresh, const pt_settings *settings, const pt_version *version,
                             petal_error *error)
{
    petal_status status = pt_fresh_prepare_manifest(&fresh->pool, settings, version, error);
    if (status == PETAL_OK)
        status = pt_manifest_commit(&fresh->folder, error);
    fresh->whole = status == PETAL_OK;
    if (fresh->whole) {
        pt_fresh_keep_tables(&fresh->pool, version);
    } else {
        /* Before the tables go. The first failure is the one to report. */
        pt_ignore(pt_folder_remove(&fresh->folder, PT_MANIFEST_NAME, NULL));
        pt_ignore(pt_folder_remove(&fresh->folder, PT_NEW_MANIFEST_NAME, NULL));
    }
    return status;
}

void pt_fresh_close(pt_fresh *fresh)
{
    const pt_folder *folder = &fresh->folder;
    pt_pool_deinit(&fresh->pool);
    if (!fresh->whole && fresh->made_lock)
        pt_ignore(pt_folder_remove(folder, PT_LOCK_NAME, NULL)); /* An empty folder may hold one. */
    pt_store_unlock(&fresh->lock);
    if (!fresh->whole && fresh->made_folder && folder->path)
        folder->system->remove_folder(folder->system, PT_CURRENT_FOLDER, folder->path);
    pt_folder_close(&fresh->folder);
}
