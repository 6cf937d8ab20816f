#include "tree/spare_manifest.h"

#include "os/small_file.h"

petal_status pt_spare_manifest_keep_room(const pt_folder *folder, const pt_store_state *state,
                                         const pt_version *version, petal_error *error)
{
    uint64_t size = 0;
    if (state->list.size > 0)
        size = pt_table_list_bytes(version);
    else
        TRY(pt_folder_file_size(folder, PT_NEW_MANIFEST_NAME, &size, error));
    return pt_folder_keep_room(folder, PT_SPARE_MANIFEST_NAME, size, error);
}

petal_status pt_spare_manifest_take_list(const pt_folder *folder, petal_error *error)
{
    pt_file_stat info;
    if (pt_folder_stat(folder, PT_TABLE_LIST_NAME, &info, NULL) != PETAL_OK)
        return PETAL_OK;
    uint64_t spare = 0;
    uint64_t list = 0;
    pt_ignore(pt_folder_find_room(folder, PT_SPARE_MANIFEST_NAME, &spare, NULL));
    pt_ignore(pt_folder_find_room(folder, PT_TABLE_LIST_NAME, &list, NULL));
    TRY(pt_folder_sync(folder, error));
    return list > spare ? pt_folder_rename(folder, PT_TABLE_LIST_NAME, PT_SPARE_MANIFEST_NAME, error)
                        : pt_folder_remove(folder, PT_TABLE_LIST_NAME, error);
}

petal_status pt_spare_manifest_recover(const pt_folder *folder, petal_error *error)
{
    pt_file_stat info;
    if (pt_folder_stat(folder, PT_SPARE_MANIFEST_NAME, &info, NULL) != PETAL_NOT_FOUND ||
        pt_folder_stat(folder, PT_NEW_MANIFEST_NAME, &info, NULL) != PETAL_OK || info.links != 1)
        return PETAL_OK;
    TRY(pt_folder_sync(folder, error));
    return pt_folder_rename(folder, PT_NEW_MANIFEST_NAME, PT_SPARE_MANIFEST_NAME, error);
}

petal_status pt_spare_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                       const pt_version *version, petal_error *error)
{
    uint64_t size = 0;
    TRY(pt_folder_remove(folder, PT_NEW_MANIFEST_NAME, error));
    TRY(pt_folder_find_room(folder, PT_SPARE_MANIFEST_NAME, &size, error));
    pt_buffer bytes = {0};
    petal_status status = pt_manifest_encode(state, version, size, &bytes, error);
    if (status == PETAL_OK)
        status = pt_folder_overwrite(folder, PT_SPARE_MANIFEST_NAME, 0, pt_buffer_slice(&bytes), error);
    pt_buffer_deinit(&bytes);
    TRY(status);
    return pt_folder_sync(folder, error);
}

petal_status pt_spare_manifest_commit(const pt_folder *folder, petal_error *error)
{
    /* 1. A second name keeps the old manifest's space. Without it, that space is free for the next one. */
    pt_file_stat old;
    const bool is_kept = pt_folder_stat(folder, PT_MANIFEST_NAME, &old, NULL) == PETAL_OK && old.links == 1 &&
                         pt_folder_try_link(folder, PT_MANIFEST_NAME, folder, PT_NEW_MANIFEST_NAME);
    /* 2. The commit point. A crash after it leaves the old manifest under that name, to be recovered. */
    TRY(pt_folder_rename(folder, PT_SPARE_MANIFEST_NAME, PT_MANIFEST_NAME, error));
    TRY(pt_folder_sync(folder, error));
    if (is_kept)
        pt_ignore(pt_folder_rename(folder, PT_NEW_MANIFEST_NAME, PT_SPARE_MANIFEST_NAME, NULL));
    return PETAL_OK;
}
