/* Making the state, publishing its current view, and rotating its memtable. */
#include "base/alloc.h"
#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "db/state/private.h"

petal_status pt_state_init(pt_state *state, const pt_vfs *vfs, const char *path, const petal_options *options,
                           petal_error *error)
{
    pt_state_private *own = state->own = pt_alloc_lines(sizeof *own);
    if (!own)
        return pt_error_no_memory(error);
    own->mutex = PT_MUTEX_INIT(PT_RANK_STATE);
    own->install_mutex = own->obsolete_files_mutex = PT_MUTEX_INIT(PT_RANK_FOLDER);
    own->wal_mutex = PT_MUTEX_INIT(PT_RANK_FILE);
    pt_list_init(&own->snapshots);
    state->options = *options;
    state->vfs = vfs;
    pt_clock_init(&state->clock, vfs);

    TRY(pt_store_open_folder(&state->folder, vfs, path, options->create, error));
    state->folder.descriptors = &state->descriptors;
    pt_descriptors_add(&state->descriptors, vfs, state->folder.descriptor);
    return PETAL_OK;
}

void pt_state_deinit(pt_state *state)
{
    pt_state_private *own = state->own;
    if (!own)
        return;
    PT_ASSERT(own->snapshot_count == 0);
    pt_wal_writer_close(&own->flushing_wal);
    while (own->retired) {
        pt_view *view = own->retired;
        own->retired = view->next_retired;
        pt_view_unref(view);
    }
    pt_view_unref(state->readers.current);
    pt_table_set_deinit(&state->table_set);

    pt_store_unlock(&state->locks);
    pt_folder_close(&state->folder);
    pt_descriptors_deinit(&state->descriptors);
    pt_clock_deinit(&state->clock);
    pt_mutex_deinit(&own->mutex);
    pt_mutex_deinit(&own->install_mutex);
    pt_mutex_deinit(&own->obsolete_files_mutex);
    pt_mutex_deinit(&own->wal_mutex);
    pt_free(own);
}

void pt_state_publish(pt_state *state, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                      pt_version *version)
{
    pt_view_fill(view, active, flushing, version);
    pt_view *old = pt_state_view(state);
    view->number = old ? old->number + 1 : 0;
    atomic_store(&state->readers.current, view);
    if (old) {
        old->next_retired = state->own->retired;
        state->own->retired = old;
    }
    pt_counter_set(&state->level0_count, version->level0_count);
    pt_counter_set(&state->flush_pending, flushing != NULL);
}

petal_status pt_state_rotate(pt_state *state, pt_wal_writer *wal, petal_error *error)
{
    pt_state_private *own = state->own;
    PT_ASSERT(pt_state_is_leader(state) && !pt_counter_get(&state->flush_pending));
    pt_memtable *next = pt_memtable_new(state->settings.memtable_size);
    pt_view *view = next ? pt_view_new() : NULL;
    if (view) {
        pt_mutex_lock(&own->wal_mutex);
        PT_ASSERT(!pt_wal_writer_is_open(&own->flushing_wal));
        own->flushing_wal = *wal;
        pt_mutex_unlock(&own->wal_mutex);
        *wal = (pt_wal_writer){0};

        pt_memtable_follow(next, state->memtable);
        pt_mutex_lock(&own->mutex);
        pt_state_publish(state, view, next, state->memtable, pt_state_view(state)->version);
        pt_mutex_unlock(&own->mutex);
        state->memtable = next;
    }
    pt_memtable_unref(next);
    return view ? PETAL_OK : pt_error_no_memory(error);
}

petal_status pt_state_sync_flushing_wal(pt_state *state, petal_error *error)
{
    pt_wal_writer *wal = &state->own->flushing_wal;
    petal_status status = PETAL_OK;
    pt_mutex_lock(&state->own->wal_mutex);
    if (pt_wal_writer_is_open(wal)) {
        status = pt_file_sync(&wal->file, error);
        petal_error gone;
        /* A flush that has just finished may rightly have deleted it. */
        if (status == PETAL_OK && pt_store_check_wal(&wal->file, &gone) != PETAL_OK &&
            wal->id.number >= state->first_wal)
            status = pt_error_copy(error, &gone);
        pt_wal_writer_close(wal);
    }
    pt_mutex_unlock(&state->own->wal_mutex);
    return status;
}

pt_settings pt_state_settings(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const pt_settings settings = state->settings;
    pt_mutex_unlock(&state->own->mutex);
    return settings;
}

uint64_t pt_state_table_bytes(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const uint64_t bytes = pt_version_bytes(pt_state_view(state)->version);
    pt_mutex_unlock(&state->own->mutex);
    return bytes;
}

uint64_t pt_state_open_id(pt_state *state)
{
    PT_ASSERT(state->own->has_own_lineage); /* So it no longer changes, and needs no lock. */
    return state->own->lineage.id;
}

pt_moment pt_state_moment(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const uint64_t sequence = pt_state_sequence(state);
    const pt_moment moment = {pt_view_ref(pt_state_view(state)), sequence, state->settings,
                              pt_lineage_at(state->own->lineage, sequence)};
    pt_mutex_unlock(&state->own->mutex);
    return moment;
}
