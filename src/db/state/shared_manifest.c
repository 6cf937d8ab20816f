#include "db/state/shared_manifest.h"

#include "db/directory/folder.h"
#include "db/state/private.h"

/* What is held until the view is published. */
typedef struct adoption {
    pt_manifest manifest;
    pt_version *version;
    pt_view *old, *view;
    pt_memtable *memtable;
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
static petal_status pin_current_version(pt_state *state, adoption *self, uint64_t *changes,
                                        petal_error *error)
{
    petal_error failure = {0};
    petal_status status = PETAL_OK;
    do {
        *changes = state->common->manifest_changes;
        status = read_version(state, self, &failure);
    } while ((status == PETAL_OK || status == PETAL_CORRUPT) && *changes != state->common->manifest_changes);
    return pt_error_report(error, status, &failure);
}

/* Whether the manifest's tables end where one of the view's memtables begins. */
static bool keeps_active(const pt_view *view, uint64_t sequence)
{
    const pt_memtable *flushing = view ? view->memtables[PT_FLUSHING] : NULL;
    return view && (sequence == view->version->sequence ||
                    (flushing && sequence == pt_counter_get(&flushing->largest_sequence)));
}

/* The leader may have rotated since `old` was the view, but then the manifest cannot have flushed more. */
static void publish(pt_state *state, adoption *self)
{
    const pt_store_state *saved = &self->manifest.state;
    pt_mutex_lock(&state->own->mutex);
    state->own->settings = saved->settings;
    state->own->lineage = saved->lineage;
    state->own->features = saved->features;
    state->first_wal = saved->first_wal;
    if (self->memtable) {
        /* The sequence first: see pt_state_adopt. */
        atomic_store(&state->sequence, self->version->sequence);
        state->memtable = self->memtable;
    }
    const pt_view *current = pt_state_view(state);
    const bool is_flushed = !current || self->version->sequence > current->version->sequence;
    pt_state_publish(state, self->view, state->memtable, is_flushed ? NULL : current->memtables[PT_FLUSHING],
                     self->version);
    pt_mutex_unlock(&state->own->mutex);
    self->view = NULL;
    state->table_set.has_obsolete_files = true;
    if (is_flushed)
        pt_state_close_flushing_wal(state);
}

static petal_status adopt(pt_state *state, adoption *self, bool may_skip, uint64_t *changes,
                          petal_error *error)
{
    pt_mutex_lock(&state->own->mutex);
    self->version = pt_state_view(state) ? pt_version_ref(pt_state_view(state)->version) : NULL;
    pt_mutex_unlock(&state->own->mutex);
    TRY(pin_current_version(state, self, changes, error));
    if (state->options.preload_filters)
        TRY(pt_version_load_filters(self->version, error));

    self->old = state->readers.current ? pt_state_ref_view(state) : NULL;
    const bool skips = !keeps_active(self->old, self->version->sequence);
    if (skips && self->version->sequence < pt_state_sequence(state))
        return was_replaced(state, error);
    if (skips && !may_skip)
        return pt_error_set(error, PETAL_IO, "%s: a failed flush or ingest has left the manifest in doubt",
                            state->folder.path);
    self->view = pt_view_new();
    self->memtable = skips ? pt_memtable_new(self->manifest.state.settings.memtable_size) : NULL;
    if (!self->view || (skips && !self->memtable))
        return pt_error_no_memory(error);
    publish(state, self);
    return PETAL_OK;
}

petal_status pt_state_follow_manifest(pt_state *state, bool may_skip, uint64_t *changes, petal_error *error)
{
    adoption self = {0};
    uint64_t seen = 0;
    pt_mutex_lock(&state->own->install_mutex);
    const petal_status status = adopt(state, &self, may_skip, &seen, error);
    pt_mutex_unlock(&state->own->install_mutex);
    if (status == PETAL_OK)
        *changes = seen;
    pt_memtable_unref(self.memtable);
    pt_view_unref(self.view);
    pt_view_unref(self.old);
    pt_version_unref(self.version);
    pt_manifest_deinit(&self.manifest);
    return status;
}
