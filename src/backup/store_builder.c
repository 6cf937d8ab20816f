#include "backup/store_builder.h"

#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "os/small_file.h"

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
static petal_status claim_empty(pt_store_builder *builder, petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    bool absent = false;
    TRY(pt_store_check_empty(folder, PETAL_EXISTS, error));
    TRY(look_for(folder, PT_NEW_MANIFEST_NAME, &absent, error));
    if (!absent)
        return pt_error_set(error, PETAL_EXISTS, "%s is not empty: it holds " PT_NEW_MANIFEST_NAME,
                            folder->path);
    TRY(look_for(folder, PT_LOCK_NAME, &builder->made_lock, error));
    petal_status status = pt_store_lock(folder, &builder->locks, error);
    if (status == PETAL_OK)
        status = pt_store_check_empty(folder, PETAL_EXISTS, error);
    if (status == PETAL_BUSY || status == PETAL_EXISTS)
        builder->made_lock = false; /* Someone else was quicker, and it is theirs. */
    return status;
}

/* The folder was empty when the unfinished store was begun, so a table is that one's unless it names
 * another. */
static petal_status delete_unfinished_tables(const pt_folder *folder, uint64_t store_id, pt_buffer *ids,
                                             petal_error *error)
{
    TRY(pt_list_files(folder, store_id, ids, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        pt_file_id id = PT_ARRAY(ids, pt_file_id)[i];
        const pt_name name = pt_file_name(id);
        const bool is_table = id.kind == PT_FILE_TABLE; /* A power cut may have left any bytes in it. */
        const petal_status status = pt_file_header_read(folder, name.text, &id, error);
        if (status != PETAL_CORRUPT)
            TRY(status);
        if (is_table && id.store_id == store_id)
            TRY(pt_folder_remove(folder, name.text, error));
    }
    return PETAL_OK;
}

/* Under the lock. */
static petal_status clear_unfinished(const pt_store_builder *builder, uint64_t store_id, petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    bool absent = false;
    TRY(look_for(folder, PT_MANIFEST_NAME, &absent, error));
    if (!absent)
        return PETAL_OK; /* It has been finished after all. */
    pt_buffer ids = {0};
    const petal_status status = delete_unfinished_tables(folder, store_id, &ids, error);
    pt_buffer_deinit(&ids);
    TRY(status);
    TRY(pt_folder_remove(folder, PT_NEW_MANIFEST_NAME, error));
    TRY(pt_folder_remove(folder, PT_NEW_LINEAGE_NAME, error));
    TRY(pt_folder_remove(folder, PT_LINEAGE_NAME, error));
    TRY(pt_folder_sync(folder, error));
    return pt_folder_remove(folder, PT_FIRST_MANIFEST_NAME, error);
}

static petal_status claim_store(pt_store_builder *builder, const pt_folder *original, petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    pt_file_stat ours;
    pt_file_stat theirs;
    TRY(pt_folder_stat(original, NULL, &ours, error));
    TRY(pt_folder_stat(folder, NULL, &theirs, error));
    if (pt_same_file(&ours, &theirs))
        return pt_error_set(error, PETAL_EXISTS, "%s is the store itself", folder->path);
    pt_file_id id;
    TRY(pt_file_header_read(folder, PT_MANIFEST_NAME, &id, error));
    TRY(look_for(folder, PT_LOCK_NAME, &builder->made_lock, error));
    const petal_status status = pt_store_lock(folder, &builder->locks, error);
    builder->made_lock = builder->made_lock && status != PETAL_BUSY;
    return status;
}

static petal_status claim_folder(pt_store_builder *builder, const pt_folder *original, uint64_t store_id,
                                 bool may_replace, petal_error *error)
{
    bool no_manifest = true;
    if (may_replace)
        TRY(look_for(&builder->folder, PT_MANIFEST_NAME, &no_manifest, error));
    builder->replaces = !no_manifest;
    if (builder->replaces)
        return claim_store(builder, original, error);
    bool is_unused = true;
    TRY(look_for(&builder->folder, PT_FIRST_MANIFEST_NAME, &is_unused, error));
    if (!is_unused) {
        TRY(pt_store_lock(&builder->folder, &builder->locks, error));
        TRY(clear_unfinished(builder, store_id, error));
        pt_store_unlock(&builder->locks);
    }
    TRY(claim_empty(builder, error));
    TRY(pt_folder_take_access(&builder->folder, original, true, error));
    builder->made_first_manifest = true;
    TRY(pt_folder_write(&builder->folder, PT_FIRST_MANIFEST_NAME, (petal_slice){0}, error));
    TRY(pt_folder_sync(&builder->folder, error));
    return pt_folder_sync_parent(&builder->folder, error);
}

petal_status pt_store_builder_open(pt_store_builder *builder, const pt_folder *original, const char *path,
                                   uint64_t store_id, bool may_replace, petal_error *error)
{
    const pt_vfs *vfs = original->vfs;
    *builder = (pt_store_builder){0};
    petal_status status = pt_store_open_folder(&builder->folder, vfs, path, false, error);
    if (status == PETAL_NOT_FOUND) {
        const int failure = vfs->make_folder(vfs, PT_CURRENT_FOLDER, path);
        builder->made_folder = failure == 0 || failure == EINTR;
        status = pt_store_open_folder(&builder->folder, vfs, path, true, error);
    }
    if (status != PETAL_OK && builder->made_folder)
        vfs->remove_folder(vfs, PT_CURRENT_FOLDER, path);
    TRY(status);
    builder->folder.model = original->model;
    builder->folder.model_folder = original;
    TRY(claim_folder(builder, original, store_id, may_replace, error));
    return pt_table_set_init(&builder->table_set, &builder->folder, store_id,
                             PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), error);
}

petal_status pt_version_apply(pt_version **version, const pt_edit *edit, petal_error *error)
{
    pt_version *next = NULL;
    TRY(pt_version_new(*version, edit, &next, error));
    pt_version_unref(*version);
    *version = next;
    return PETAL_OK;
}

petal_status pt_prepare_closed_manifest(const pt_table_set *table_set, const pt_settings *settings,
                                        const pt_version *version, pt_lineage lineage, petal_error *error)
{
    const pt_store_state state = {.store_id = table_set->store_id,
                                  .settings = *settings,
                                  .next_number = *table_set->next_number,
                                  .first_wal = *table_set->next_number,
                                  .closed_cleanly = true,
                                  .lineage = lineage};
    return pt_manifest_prepare(table_set->folder, &state, version, error);
}

void pt_keep_table_files(const pt_table_set *table_set, const pt_version *version)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        if (version->tables[i]->table_set == table_set)
            version->tables[i]->disposable = false;
}

static petal_status commit_first_manifest(const pt_folder *folder, petal_error *error)
{
    TRY(pt_folder_rename(folder, PT_NEW_MANIFEST_NAME, PT_FIRST_MANIFEST_NAME, error));
    TRY(pt_folder_sync(folder, error));
    TRY(pt_folder_rename(folder, PT_FIRST_MANIFEST_NAME, PT_MANIFEST_NAME, error));
    return pt_folder_sync(folder, error);
}

petal_status pt_store_builder_commit(pt_store_builder *builder, const pt_settings *settings,
                                     const pt_version *version, pt_lineage lineage, petal_error *error)
{
    PT_ASSERT(!builder->whole && pt_file_is_open(&builder->locks.lock));
    petal_status status = pt_prepare_closed_manifest(&builder->table_set, settings, version, lineage, error);
    if (status == PETAL_OK)
        status = pt_store_check_lock(&builder->locks, error);
    /* If replacing a manifest fails, either may stand, so the tables of both must stay. */
    const bool may_be_listed = status == PETAL_OK && builder->replaces;
    if (status == PETAL_OK)
        status = (builder->replaces ? pt_manifest_commit : commit_first_manifest)(&builder->folder, error);
    builder->whole = status == PETAL_OK;
    if (builder->whole || may_be_listed)
        pt_keep_table_files(&builder->table_set, version);
    /* Before the tables go. The first failure is the one to report. */
    if (!builder->whole && !builder->replaces)
        pt_ignore(pt_folder_rename(&builder->folder, PT_MANIFEST_NAME, PT_FIRST_MANIFEST_NAME, NULL));
    if (!builder->whole)
        pt_ignore(pt_folder_remove(&builder->folder, PT_NEW_MANIFEST_NAME, NULL));
    return status;
}

static petal_status delete_unlisted(const pt_store_builder *builder, pt_manifest *manifest, pt_buffer *ids,
                                    petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    /* Whoever wrote the manifest may have died before it was durable. */
    TRY(pt_folder_sync(folder, error));
    TRY(pt_manifest_read(folder, PT_MANIFEST_NAME, manifest, error));
    const petal_status allowed = pt_store_check_may_delete(folder, error);
    if (allowed != PETAL_OK)
        return allowed == PETAL_BUSY ? PETAL_OK : allowed;

    TRY(pt_list_files(folder, builder->table_set.store_id, ids, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(ids, pt_file_id)[i];
        const uint64_t limit =
            id.kind == PT_FILE_WAL ? manifest->state.first_wal : *builder->table_set.next_number;
        if (id.number < limit && !pt_manifest_lists(manifest, id))
            TRY(pt_store_delete_file(folder, id, error));
    }
    return PETAL_OK;
}

petal_status pt_store_builder_delete_unlisted(const pt_store_builder *builder, petal_error *error)
{
    pt_manifest manifest = {0};
    pt_buffer ids = {0};
    const petal_status status = delete_unlisted(builder, &manifest, &ids, error);
    pt_buffer_deinit(&ids);
    pt_manifest_deinit(&manifest);
    return status;
}

void pt_store_builder_close(pt_store_builder *builder)
{
    const pt_folder *folder = &builder->folder;
    const uint64_t store_id = builder->table_set.store_id;
    pt_table_set_deinit(&builder->table_set);
    if (builder->whole)
        pt_ignore(pt_store_make_reader_locks(folder, NULL)); /* A reader can make them too. */
    /* A failure here leaves the folder flagged as unfinished. */
    if (!builder->whole && builder->made_first_manifest)
        pt_ignore(clear_unfinished(builder, store_id, NULL));
    if (!builder->whole && builder->made_lock)
        pt_ignore(pt_folder_remove(folder, PT_LOCK_NAME, NULL)); /* An empty folder may hold one. */
    pt_store_unlock(&builder->locks);
    if (!builder->whole && builder->made_folder && folder->path)
        folder->vfs->remove_folder(folder->vfs, PT_CURRENT_FOLDER, folder->path);
    pt_folder_close(&builder->folder);
}
