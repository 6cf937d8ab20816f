#include "db/state/reserve.h"

#include "db/state/install.h"
#include "db/state/obsolete_files.h"
#include "db/state/private.h"
#include "os/small_file.h"

#define SHARE_OF_STORE 32
#define LEAST_SIZE (UINT64_C(4) << 10) /* Less, if the memtable is tiny. */
#define MOST_SIZE (UINT64_C(512) << 10)

void pt_reserve_keep(pt_state *state, uint64_t wal_size)
{
    PT_ASSERT(pt_state_is_leader(state));
    const uint64_t bytes = 2 * wal_size + pt_state_table_bytes(state);
    uint64_t size = PT_MIN(LEAST_SIZE, pt_state_settings(state).memtable_size / 4);
    while (2 * size <= PT_MIN(bytes / SHARE_OF_STORE, MOST_SIZE))
        size *= 2;
    /* A failure is left for the write that meets it, if any does. */
    pt_ignore(pt_folder_keep_room(&state->folder, PT_RESERVE_NAME, size, NULL));
}

static petal_status rename_reserve(const pt_folder *folder, const char *name, petal_error *error)
{
    uint64_t size = 0;
    TRY(pt_folder_find_room(folder, PT_RESERVE_NAME, &size, error));
    /* Zeros first, or the WAL would begin with the file header of an earlier one. */
    pt_file file;
    TRY(pt_file_open(&file, folder, PT_RESERVE_NAME, PT_OPEN_UPDATE, error));
    petal_status status = pt_file_write_zeros(&file, 0, size, error);
    if (status == PETAL_OK)
        status = pt_file_finish(&file, error);
    pt_file_close(&file);
    return status == PETAL_OK ? pt_folder_rename(folder, PT_RESERVE_NAME, name, error) : status;
}

petal_status pt_reserve_make_wal(pt_state *state, pt_file_id *id, uint64_t *capacity, petal_error *error)
{
    pt_state_private *own = state->own;
    PT_ASSERT(pt_state_is_leader(state) && state->common->wals_reach == pt_state_sequence(state));
    /* 1. The manifest names the WAL, and this open's lineage. A crash here leaves a name with no file. */
    if (state->common->reserve_wal == 0 || state->common->reserve_wal < state->first_wal)
        state->common->reserve_wal = pt_next_file_number(&state->table_set);
    TRY(pt_state_install(state, &(pt_edit){0}, NULL, error));

    /* 2. A crash here leaves a WAL of zeros, or of the records that it had. */
    *id = (pt_file_id){PT_FILE_WAL, state->table_set.store_id, state->common->reserve_wal};
    const pt_name name = pt_file_name(*id);
    petal_status status = pt_folder_file_size(&state->folder, name.text, capacity, error);
    if (status == PETAL_NOT_FOUND) {
        pt_mutex_lock(&own->obsolete_files_mutex);
        status = rename_reserve(&state->folder, name.text, error);
        pt_mutex_unlock(&own->obsolete_files_mutex);
    }
    return status == PETAL_OK ? pt_folder_find_room(&state->folder, name.text, capacity, error) : status;
}

bool pt_reserve_is_usable(const pt_state *state)
{
    return state->common->manifest_state == PT_MANIFEST_DURABLE;
}

void pt_reserve_note_sealed(pt_state *state)
{
    PT_ASSERT(pt_state_is_leader(state));
    state->common->wals_reach = pt_state_sequence(state);
}

bool pt_reserve_reclaim_inherited_files(pt_state *state)
{
    pt_state_private *own = state->own;
    if (pt_state_lock(state, PT_MANIFEST_LOCK, true, NULL) != PETAL_OK)
        return false;
    pt_mutex_lock(&own->install_mutex);
    const bool synced = state->common->manifest_state == PT_MANIFEST_INHERITED &&
                        pt_folder_sync(&state->folder, NULL) == PETAL_OK;
    if (synced) {
        state->common->manifest_state = PT_MANIFEST_DURABLE;
        state->table_set.has_obsolete_files = true;
    }
    pt_mutex_unlock(&own->install_mutex);
    pt_state_unlock(state, PT_MANIFEST_LOCK);
    pt_state_delete_obsolete_files(state);
    return synced;
}
