#include "db/state/shared_manifest.h"

#include "db/directory/folder.h"
#include "db/state/private.h"
#include "db/state/recovery.h"

/* What is held until the view is published. */
typedef struct adoption {
    pt_manifest manifest;
    pt_version *version;
    pt_view *old, *view;
    pt_progress progress;
    uint64_t rotation; /* The last one, as of that manifest. */
    /* If the view's memtables are to be replaced: by these, which go up to `sequence`. */
    pt_memtable *memtables[PT_MEMTABLES];
    uint64_t sequence;
    pt_buffer wals;
} adoption;

static petal_status was_replaced(const pt_state *state, petal_error *error)
{
    return pt_error_set(error, PETAL_IO,
                        "the store at %s was deleted or replaced while this handle had it open",
                        state->folder.path);
}

static petal_status read_version(pt_state *state, adoption *self, petal_error *error)
{
    pt_manifest_deinit(&self->manifest);
    const petal_status status = pt_store_read_manifest(&state->folder, &self->manifest, error);
    if (status == PETAL_NOT_FOUND ||
        (status == PETAL_OK && self->manifest.state.store_id != state->table_set.store_id))
        return was_replaced(state, error);
    TRY(status);
    pt_version *earlier = self->version;
    TRY(pt_manifest_open_version(&self->manifest, &state->table_set, earlier, &self->version, error));
    pt_version_unref(earlier);
    return PETAL_OK;
}

/* A table may be deleted between the reading of the manifest and its pin, but only if the manifest has
 * changed. Each try keeps the tables of the one before, so a later one is quick. */
static petal_status pin_current_version(pt_state *state, adoption *self, petal_error *error)
{
    petal_error failure = {0};
    petal_status status = PETAL_OK;
    do {
        self->progress.manifest_changes = state->common->manifest_changes;
        status = read_version(state, self, &failure);
        self->rotation = state->common->rotation_sequence;
    } while ((status == PETAL_OK || status == PETAL_CORRUPT) &&
             self->progress.manifest_changes != state->common->manifest_changes);
    return pt_error_report(error, status, &failure);
}

/* Whether the manifest's tables end where one of the view's memtables begins. */
static bool keeps_active(const pt_view *view, uint64_t sequence)
{
    const pt_memtable *flushing = view ? view->memtables[PT_FLUSHING] : NULL;
    return view && (sequence == view->version->sequence ||
                    (flushing && sequence == pt_counter_get(&flushing->largest_sequence)));
}

static petal_status begin_memtable(adoption *self, petal_error *error)
{
    self->memtables[PT_FLUSHING] = self->memtables[PT_ACTIVE];
    self->memtables[PT_ACTIVE] = pt_memtable_new(self->manifest.state.settings.memtable_size);
    return self->memtables[PT_ACTIVE] ? PETAL_OK : pt_error_no_memory(error);
}

/* They start empty. But on a full disk, the tables may lack what later writes hide (reserve.h), and no reader
 * may see the one without the other. */
static petal_status replace_memtables(pt_state *state, adoption *self, petal_error *error)
{
    const pt_manifest *manifest = &self->manifest;
    TRY(begin_memtable(self, error));
    if (self->sequence == manifest->sequence)
        return PETAL_OK;
    TRY(pt_wal_find_all(&state->folder, &self->wals, error));
    pt_replay replay = pt_replay_after(&state->folder, manifest, (pt_synced){0}, self->memtables[PT_ACTIVE]);
    replay.synced.sequence = 0;
    if (manifest->sequence < self->rotation && self->rotation < self->sequence) {
        replay.limit = self->rotation;
        TRY(pt_replay_wals(&replay, &self->wals, error));
        TRY(begin_memtable(self, error));
        replay.context = self->memtables[PT_ACTIVE];
    }
    replay.limit = self->sequence;
    TRY(pt_replay_wals(&replay, &self->wals, error));
    self->progress.wal = replay.resume_wal;
    self->progress.offset = replay.resume_offset;
    return PETAL_OK;
}

/* The leader may have rotated since `old` was the view, but then the manifest cannot have flushed more. */
static void publish(pt_state *state, adoption *self)
{
    const pt_store_state *saved = &self->manifest.state;
    pt_mutex_lock(&state->own->mutex);
    state->own->settings = saved->settings;
    state->own->lineage = saved->lineage;
    state->own->features = saved->features;
    state->own->list = saved->list;
    state->first_wal = saved->first_wal;
    pt_memtable *flushing = self->memtables[PT_FLUSHING];
    if (self->memtables[PT_ACTIVE]) {
        atomic_store(&state->sequence, self->sequence); /* The sequence first: see pt_state_adopt. */
        state->memtable = self->memtables[PT_ACTIVE];
    } else if (self->version->sequence == pt_state_view(state)->version->sequence) {
        flushing = pt_state_view(state)->memtables[PT_FLUSHING];
    }
    pt_state_publish(state, self->view, state->memtable, flushing, self->version);
    pt_mutex_unlock(&state->own->mutex);
    self->view = NULL;
    state->table_set.has_obsolete_files = true;
    pt_state_close_flushing_wal(state);
}

static petal_status adopt(pt_state *state, adoption *self, bool may_skip, petal_error *error)
{
    pt_mutex_lock(&state->own->mutex);
    self->version = pt_state_view(state) ? pt_version_ref(pt_state_view(state)->version) : NULL;
    pt_mutex_unlock(&state->own->mutex);
    TRY(pin_current_version(state, self, error));
    if (state->options.preload_filters)
        TRY(pt_version_load_filters(self->version, error));

    self->old = state->readers.current ? pt_state_ref_view(state) : NULL;
    self->sequence = PT_MAX(self->manifest.sequence, self->manifest.state.synced_sequence);
    const bool skips =
        !keeps_active(self->old, self->manifest.sequence) || self->sequence > pt_state_sequence(state);
    if (skips && self->sequence < pt_state_sequence(state))
        return was_replaced(state, error);
    if (skips && !may_skip)
        return pt_error_set(error, PETAL_IO, "%s: a failed flush or ingest has left the manifest in doubt",
                            state->folder.path);
    if (skips)
        TRY(replace_memtables(state, self, error));
    self->view = pt_view_new();
    if (!self->view)
        return pt_error_no_memory(error);
    publish(state, self);
    return PETAL_OK;
}

petal_status pt_state_follow_manifest(pt_state *state, bool may_skip, pt_progress *progress,
                                      petal_error *error)
{
    adoption self = {.progress = *progress};
    pt_mutex_lock(&state->own->install_mutex);
    const petal_status status = adopt(state, &self, may_skip, error);
    pt_mutex_unlock(&state->own->install_mutex);
    if (status == PETAL_OK)
        *progress = self.progress;
    for (unsigned m = 0; m < PT_MEMTABLES; m++)
        pt_memtable_unref(self.memtables[m]);
    pt_buffer_deinit(&self.wals);
    pt_view_unref(self.view);
    pt_view_unref(self.old);
    pt_version_unref(self.version);
    pt_manifest_deinit(&self.manifest);
    return status;
}
