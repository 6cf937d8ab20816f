/* Making the state, publishing its current view, and rotating its memtable. */
#include "base/alloc.h"
#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "db/state/private.h"
#include "wal/replay.h"

static void spare_descriptors(void *context)
{
    pt_table_set *table_set = context;
    if (table_set->folder)
        pt_file_cache_close_idle(&table_set->files);
}

petal_status pt_state_init(pt_state *state, const pt_vfs *vfs, const char *path, const petal_options *options,
                           petal_error *error)
{
    pt_state_private *own = state->own = pt_alloc_lines(sizeof *own);
    if (!own)
        return pt_error_no_memory(error);
    own->mutex = PT_MUTEX_INIT(PT_RANK_STATE);
    own->install_mutex = own->obsolete_files_mutex = PT_MUTEX_INIT(PT_RANK_FOLDER);
    own->wal_mutex = PT_MUTEX_INIT(PT_RANK_FILE);
    state->readers.spare_mutex = PT_MUTEX_INIT(PT_RANK_LEAF);
    pt_list_init(&own->snapshots);
    state->common = &own->common;
    state->options = *options;
    pt_clock_init(&state->clock, vfs);

    TRY(pt_store_open_folder(&state->folder, vfs, path, options->create, error));
    state->folder.descriptors = &state->descriptors;
    state->folder.spare_descriptors = spare_descriptors;
    state->folder.spare_context = &state->table_set;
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

    if (state->sharing)
        pt_sharing_leave(state->sharing, &state->locks);
    pt_store_unlock(&state->locks);
    pt_sharing_free(state->sharing);
    pt_folder_close(&state->folder);
    pt_descriptors_deinit(&state->descriptors);
    pt_clock_deinit(&state->clock);
    pt_mutex_deinit(&own->mutex);
    pt_mutex_deinit(&own->install_mutex);
    pt_mutex_deinit(&own->obsolete_files_mutex);
    pt_mutex_deinit(&own->wal_mutex);
    pt_mutex_deinit(&state->readers.spare_mutex);
    pt_free(own);
}

static double fullness(const pt_memtable *memtable)
{
    return (double)pt_memtable_written_bytes(memtable) / (double)PT_MAX(memtable->capacity, 1);
}

double pt_state_memtables_written(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const double written =
        state->own->earlier_memtables + fullness(pt_state_view(state)->memtables[PT_ACTIVE]);
    pt_mutex_unlock(&state->own->mutex);
    return written;
}

void pt_state_publish(pt_state *state, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                      pt_version *version)
{
    pt_view_fill(view, active, flushing, version);
    pt_view *old = pt_state_view(state);
    view->number = old ? old->number + 1 : 0;
    atomic_store(&state->readers.current, view);
    if (old && old->memtables[PT_ACTIVE] != active)
        state->own->earlier_memtables += fullness(old->memtables[PT_ACTIVE]);
    if (old) {
        old->next_retired = state->own->retired;
        state->own->retired = old;
    }
    pt_counter_set(&state->level0_count, version->level0_count);
    pt_counter_set(&state->flush_pending, flushing ? pt_counter_get(&flushing->largest_sequence) : 0);
}

/* The common state changes with the view, so that no thread of this handle sees the one without the other. */
static void announce_rotation(pt_state *state, petal_event_reason reason)
{
    pt_mutex_assert_held(&state->own->mutex);
    pt_common_state *common = state->common;
    common->manifest_changes++; /* The last flush may have been seen here before its maker said so. */
    common->rotation_reason = reason;
    common->rotation_first_wal = common->next_number; /* The next write makes the next WAL. */
    common->rotation_sequence = pt_state_sequence(state);
}

/* `wal` is NULL if the rotation is another handle's. */
static petal_status rotate(pt_state *state, pt_wal_writer *wal, petal_event_reason reason, petal_error *error)
{
    pt_state_private *own = state->own;
    PT_ASSERT(!pt_counter_get(&state->flush_pending) && !pt_memtable_is_empty(state->memtable));
    pt_memtable *next = pt_memtable_new(pt_state_settings(state).memtable_size);
    pt_view *view = next ? pt_view_new() : NULL;
    if (view && wal) {
        pt_mutex_lock(&own->wal_mutex);
        pt_state_close_wal(state, &own->flushing_wal);
        own->flushing_wal = *wal;
        pt_mutex_unlock(&own->wal_mutex);
        *wal = (pt_wal_writer){0};
    }
    if (view) {
        pt_memtable_follow(next, state->memtable);
        pt_mutex_lock(&own->mutex);
        if (wal)
            announce_rotation(state, reason);
        pt_state_publish(state, view, next, state->memtable, pt_state_view(state)->version);
        state->memtable = next;
        pt_mutex_unlock(&own->mutex);
    }
    pt_memtable_unref(next);
    return view ? PETAL_OK : pt_error_no_memory(error);
}

petal_status pt_state_rotate(pt_state *state, pt_wal_writer *wal, petal_event_reason reason,
                             petal_error *error)
{
    PT_ASSERT(pt_state_is_leader(state));
    return rotate(state, wal, reason, error);
}

petal_status pt_state_follow_rotation(pt_state *state, petal_error *error)
{
    return rotate(state, NULL, PETAL_REASON_MEMTABLE_FULL, error);
}

void pt_state_close_wal(pt_state *state, pt_wal_writer *wal)
{
    if (state->sharing && pt_file_close_written(&wal->file, NULL) != PETAL_OK)
        state->common->wal_health = PT_WAL_IN_DOUBT;
    pt_wal_writer_close(wal);
}

void pt_state_close_flushing_wal(pt_state *state)
{
    pt_mutex_lock(&state->own->wal_mutex);
    if (state->own->flushing_wal.id.number < state->first_wal) /* There may have been another rotation. */
        pt_state_close_wal(state, &state->own->flushing_wal);
    pt_mutex_unlock(&state->own->wal_mutex);
}

/* Another handle's manifest may have retired a WAL, and not be durable yet. */
petal_status pt_state_sync_all_wals(pt_state *state, petal_error *error)
{
    const petal_status status = pt_wal_sync_all(&state->folder, state->sharing ? 0 : state->first_wal, error);
    if (status == PETAL_IO || status == PETAL_NO_SPACE) /* A writer's own sync may not hear of it again. */
        state->common->wal_health = PT_WAL_IN_DOUBT;
    return status;
}

petal_status pt_state_sync_flushing_wal(pt_state *state, petal_error *error)
{
    pt_wal_writer *wal = &state->own->flushing_wal;
    petal_status status = PETAL_OK;
    pt_mutex_lock(&state->own->wal_mutex);
    if (pt_wal_writer_is_open(wal)) {
        status = pt_file_sync(&wal->file, error);
        petal_error gone;
        /* A flush that has just finished may rightly have deleted it, and so may one that we have not heard
         * of. */
        if (status == PETAL_OK && pt_store_check_wal(&wal->file, &gone) != PETAL_OK &&
            wal->id.number >= state->first_wal && !state->sharing)
            status = pt_error_copy(error, &gone);
        pt_wal_writer_close(wal);
    }
    pt_mutex_unlock(&state->own->wal_mutex);
    return status;
}

pt_settings pt_state_settings(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const pt_settings settings = state->own->settings;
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
    PT_ASSERT(state->common->has_lineage);
    pt_mutex_lock(&state->own->mutex);
    const uint64_t id = state->own->lineage.id;
    pt_mutex_unlock(&state->own->mutex);
    return id;
}

petal_status pt_state_lock(pt_state *state, pt_shared_lock lock, bool waits, petal_error *error)
{
    pt_sharing *sharing = state->sharing;
    if (!sharing)
        return PETAL_OK;
    TRY(waits ? pt_sharing_lock(sharing, lock, 0, error) : pt_sharing_try_lock(sharing, lock, error));
    const petal_status status = pt_sharing_catch_up(state->sharing, error);
    if (status != PETAL_OK)
        pt_sharing_unlock(sharing, lock);
    return status;
}

void pt_state_unlock(pt_state *state, pt_shared_lock lock)
{
    if (state->sharing)
        pt_sharing_unlock(state->sharing, lock);
}

pt_moment pt_state_moment(pt_state *state)
{
    pt_mutex_lock(&state->own->mutex);
    const uint64_t sequence = pt_state_sequence(state);
    const pt_moment moment = {pt_view_ref(pt_state_view(state)), sequence, state->own->settings,
                              pt_lineage_at(state->own->lineage, sequence)};
    pt_mutex_unlock(&state->own->mutex);
    return moment;
}
