#include "db/state/obsolete_files.h"

#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "db/state/private.h"

/* A lookup takes microseconds, so a short wait nearly always frees an old memtable now instead
 * of next time. */
#define WAITS_FOR_READERS 8
#define WAIT_NANOSECONDS (PT_MILLISECOND / 8)

/* True if some are still held. */
static bool free_retired_views(pt_state *state)
{
    pt_view *unread = NULL;
    pt_mutex_lock(&state->own->mutex);
    for (pt_view **link = &state->own->retired; *link;) {
        pt_view *view = *link;
        if (pt_readers_hold(&state->readers, view)) {
            link = &view->next_retired;
        } else {
            *link = view->next_retired;
            view->next_retired = unread;
            unread = view;
        }
    }
    const bool held = state->own->retired != NULL;
    pt_mutex_unlock(&state->own->mutex);

    while (unread) {
        pt_view *view = unread;
        unread = view->next_retired;
        pt_view_unref(view);
    }
    return held;
}

void pt_state_free_retired_views(pt_state *state)
{
    for (unsigned waits = 0; free_retired_views(state) && waits < WAITS_FOR_READERS; waits++)
        pt_thread_sleep(WAIT_NANOSECONDS);
}

static bool is_in_current_view(pt_state *state, pt_file_id id)
{
    bool found = false;
    pt_mutex_lock(&state->own->mutex);
    const pt_version *version = pt_state_view(state)->version;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        found = found || pt_file_id_compare(&version->tables[i]->id, &id) == 0;
    pt_mutex_unlock(&state->own->mutex);
    return found;
}

/* True if the file was made of the reserve, and is that again. */
static bool restore_reserve(const pt_state *state, pt_file_id id)
{
    pt_mutex_assert_held(&state->own->obsolete_files_mutex);
    return id.kind == PT_FILE_WAL && id.number == state->common->reserve_wal &&
           pt_folder_rename(&state->folder, pt_file_name(id).text, PT_RESERVE_NAME, NULL) == PETAL_OK;
}

/* Removes from `ids` the tables that other handles have pinned. True if there were any. */
static bool exclude_pinned(const pt_sharing *sharing, pt_buffer *ids)
{
    pt_file_id *all = PT_ARRAY(ids, pt_file_id);
    const size_t count = PT_ARRAY_COUNT(ids, pt_file_id);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].kind != PT_FILE_TABLE ||
            pt_file_lock_byte(&sharing->file, all[i].number, PT_BYTE_TEST, NULL) == PETAL_OK)
            all[kept++] = all[i];
    ids->size = kept * sizeof *all;
    return kept < count;
}

/* `changes` is the count of the manifest's changes that a shared handle has caught up with. */
static petal_status delete_unneeded_files(pt_state *state, uint64_t changes, pt_buffer *ids)
{
    /* 1. List first. A table joins the register before its file is made, so one that is listed here and is
     *    not in the register afterwards is obsolete, and not one that a job is still writing. */
    const uint64_t first_wal = state->first_wal;
    TRY(pt_list_files(&state->folder, state->table_set.store_id, ids, NULL));
    pt_table_set_exclude_live(&state->table_set, ids);
    /* Those who have pinned a table may die, and say nothing. So the answer is to ask again later. */
    petal_status status = state->sharing && exclude_pinned(state->sharing, ids) ? PETAL_BUSY : PETAL_OK;
    /* The manifest must have stood still meanwhile. A handle that pins one of these now will see that it came
     * too late; and a table whose maker has gone cannot have been listed. */
    if (state->sharing &&
        (pt_sharing_is_taken(state->sharing, PT_MANIFEST_LOCK) || state->common->manifest_changes != changes))
        return PETAL_BUSY;
    /* 2. A failed install puts the manifest in doubt before its tables leave the register. */
    if (state->common->manifest_state != PT_MANIFEST_DURABLE)
        return PETAL_BUSY;
    TRY(pt_store_check_lock(&state->locks, NULL)); /* Otherwise the files may be another writer's. */
    /* 3. A reader that comes later will read a manifest that needs none of these. */
    TRY(pt_store_check_may_delete(&state->folder, NULL));

    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(ids, pt_file_id)[i];
        PT_ASSERT(id.kind != PT_FILE_TABLE || !is_in_current_view(state, id));
        if (id.number < (id.kind == PT_FILE_TABLE ? *state->table_set.next_number : first_wal) &&
            !restore_reserve(state, id) && pt_store_delete_file(&state->folder, id, NULL) != PETAL_OK)
            status = PETAL_IO;
    }
    return status;
}

void pt_state_delete_obsolete_files(pt_state *state)
{
    const uint64_t changes = state->common->manifest_changes;
    const bool is_current = !state->sharing || pt_sharing_catch_up(state->sharing, NULL) == PETAL_OK;
    pt_mutex_lock(&state->own->obsolete_files_mutex);
    pt_state_free_retired_views(state);
    if (is_current && atomic_exchange(&state->table_set.has_obsolete_files, false)) {
        pt_buffer ids = {0};
        if (delete_unneeded_files(state, changes, &ids) != PETAL_OK)
            state->table_set.has_obsolete_files = true;
        pt_buffer_deinit(&ids);
    }
    pt_mutex_unlock(&state->own->obsolete_files_mutex);
}

bool pt_state_has_leftovers(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const bool any =
        state->own->retired || state->table_set.has_obsolete_files ||
        pt_counter_get(&state->table_set.table_count) > pt_version_file_count(pt_state_view(state)->version);
    pt_mutex_unlock(&state->own->mutex);
    return any;
}
