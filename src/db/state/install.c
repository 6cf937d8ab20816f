#include "db/state/install.h"

#include "db/directory/locks.h"
#include "db/state/obsolete_files.h"
#include "db/state/private.h"
#include "os/small_file.h"
#include "tree/spare_manifest.h"

/* A list of tables that is no larger, nor half a memtable, is rewritten by each commit. That saves a sync. */
#define SMALL_LIST_SIZE ((uint64_t)16 << 10)

/* ---- On disk ---- */

/* The first manifest of an open gives it an id, so that is durable before any write. */
static petal_status extend_lineage(pt_state *state, pt_store_state *next, petal_error *error)
{
    next->lineage = state->own->lineage;
    return state->common->has_lineage
               ? PETAL_OK
               : pt_lineage_extend(&state->folder, &next->lineage, pt_state_sequence(state), error);
}

static void adopt_lineage(pt_state *state, pt_lineage lineage)
{
    pt_mutex_lock(&state->own->mutex);
    state->own->lineage = lineage;
    pt_mutex_unlock(&state->own->mutex);
    state->common->has_lineage = true;
    /* This open will do without these, if it must. */
    pt_ignore(pt_lineage_keep_room(&state->folder, lineage, NULL));
    pt_ignore(pt_folder_keep_room(&state->folder, PT_SYNCED_NAME, PT_SYNCED_SIZE, NULL));
}

/* Of the manifest that has the name now. */
static bool may_have_list(const pt_state *state)
{
    if (state->common->manifest_state != PT_MANIFEST_IN_DOUBT)
        return state->own->list.size > 0;
    pt_manifest found;
    const bool may = pt_manifest_read(&state->folder, PT_MANIFEST_NAME, &found, NULL) != PETAL_OK ||
                     found.state.list.size > 0;
    pt_manifest_deinit(&found);
    return may;
}

static petal_status prepare_manifest(pt_state *state, pt_store_state *next, const pt_version *version,
                                     const pt_edit *edit, petal_error *error)
{
    if (state->common->manifest_state != PT_MANIFEST_DURABLE)
        TRY(pt_spare_manifest_recover(&state->folder, error));
    if (!may_have_list(state))
        TRY(pt_spare_manifest_take_list(&state->folder, error));
    /* Only a durable manifest says for sure what of the table list may be written. */
    if (state->common->manifest_state == PT_MANIFEST_DURABLE) {
        next->list = state->own->list;
        TRY(pt_table_list_advance(&state->folder, &next->list, version, edit,
                                  PT_MIN(SMALL_LIST_SIZE, next->settings.memtable_size / 2), error));
    }
    TRY(extend_lineage(state, next, error));
    TRY(pt_manifest_prepare(&state->folder, next, version, error));
    return pt_spare_manifest_keep_room(&state->folder, next, version, error);
}

static petal_status prepare_spare_manifest(pt_state *state, pt_store_state *next, const pt_version *version,
                                           petal_error *error)
{
    /* If the lineage has no room, the earlier ids are forgotten. That only makes a backup's update be
     * refused, while without a manifest the disk would stay full. */
    const petal_status status = extend_lineage(state, next, error);
    if (status != PETAL_NO_SPACE)
        TRY(status);
    next->list = (pt_table_list){0};
    return pt_spare_manifest_prepare(&state->folder, next, version, error);
}

static petal_status write_manifest(pt_state *state, const pt_version *version, const pt_settings *settings,
                                   const pt_edit *edit, const pt_flushed *flushed, petal_error *error)
{
    pt_state_private *own = state->own;
    pt_mutex_assert_held(&own->install_mutex);
    const uint64_t reserve_wal = state->common->reserve_wal; /* Before the number that must lie beyond it. */
    pt_store_state next = {.store_id = state->table_set.store_id,
                           .settings = *settings,
                           .next_number = state->common->next_number,
                           .first_wal = flushed ? flushed->first_wal : state->first_wal,
                           .closed_cleanly = flushed && flushed->closes,
                           .features = pt_store_features(own->features, version) |
                                       (reserve_wal ? PT_FEATURE_ZERO_TAILS : 0),
                           .synced_sequence = state->common->wals_reach,
                           .reserve_wal = reserve_wal};
    PT_ASSERT(state->first_wal <= next.first_wal && next.first_wal <= next.next_number);

    /* 1. A crash here leaves the old manifest, and tables that the next open deletes. */
    TRY(pt_store_check_lock(&state->locks, error));
    petal_status status = prepare_manifest(state, &next, version, edit, error);
    /* The old manifest becomes the next spare, and would be too small for one that lists more tables. */
    const bool uses_spare = status == PETAL_NO_SPACE && PT_ARRAY_COUNT(&edit->added, pt_placement) <=
                                                            PT_ARRAY_COUNT(&edit->removed, pt_table *);
    if (uses_spare && prepare_spare_manifest(state, &next, version, NULL) == PETAL_OK)
        status = PETAL_OK;
    TRY(status);
    TRY(pt_store_check_lock(&state->locks, error)); /* Again, since the syncs took a while. */

    /* 2. The commit point. From here the new tables may be listed on disk, even if the rename reports a
     *    failure. */
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        PT_ARRAY(&edit->added, pt_placement)[i].table->disposable = false;
    status = (uses_spare ? pt_spare_manifest_commit : pt_manifest_commit)(&state->folder, error);
    state->common->manifest_state = status == PETAL_OK ? PT_MANIFEST_DURABLE : PT_MANIFEST_IN_DOUBT;
    state->common->manifest_changes++;
    TRY(status);

    /* 3. Only now may the old tables and WALs go. */
    if (own->list.size > 0 && next.list.size == 0 && !uses_spare)
        pt_ignore(pt_folder_remove(&state->folder, PT_TABLE_LIST_NAME, NULL));
    own->list = next.list;
    state->first_wal = next.first_wal;
    own->features = next.features;
    state->table_set.has_obsolete_files = true;
    if (!state->common->has_lineage)
        adopt_lineage(state, next.lineage);
    return PETAL_OK;
}

/* After a failure: whether the new manifest took the old one's name all the same. Its tables stop being
 * disposable just before that is tried. If the disk cannot tell, the answer is no. */
static bool was_renamed(const pt_state *state, const pt_edit *edit)
{
    PT_ASSERT(edit->added.data);
    uint64_t size = 0;
    return !PT_ARRAY(&edit->added, const pt_placement)[0].table->disposable &&
           pt_folder_file_size(&state->folder, PT_NEW_MANIFEST_NAME, &size, NULL) == PETAL_NOT_FOUND;
}

/* ---- For readers ---- */

/* What is allocated beforehand, since nothing may fail once the manifest has been replaced. */
typedef struct next_view {
    pt_view *view;
    pt_version *version;
    /* A fresh active memtable, or NULL. An ingest needs one too, or a reader of the old view could see later
     * writes without the ingest. */
    pt_memtable *memtable;
    pt_settings settings;
    bool is_ingest;
} next_view;

static void publish(pt_state *state, next_view *next, bool is_flush)
{
    if (next->is_ingest) /* For other handles no later than for this one. */
        pt_raise(&state->common->sequence, next->version->sequence);
    if (next->memtable)
        pt_memtable_follow(next->memtable, state->memtable);
    pt_mutex_lock(&state->own->mutex);
    if (next->memtable)
        state->memtable = next->memtable;
    state->own->settings = next->settings;
    pt_memtable *const *memtables = pt_state_view(state)->memtables;
    pt_state_publish(state, next->view, next->memtable ? next->memtable : memtables[PT_ACTIVE],
                     is_flush ? NULL : memtables[PT_FLUSHING], next->version);
    /* Under the mutex, so a snapshot that lacks the ingest is known to every job that has it. */
    if (next->is_ingest)
        atomic_store_explicit(&state->sequence, next->version->sequence, memory_order_release);
    pt_mutex_unlock(&state->own->mutex);
    next->view = NULL;
}

static petal_status install(pt_state *state, const pt_edit *edit, const pt_flushed *flushed, next_view *next,
                            petal_error *error)
{
    pt_mutex_lock(&state->own->mutex);
    const pt_version *base = pt_state_view(state)->version; /* It changes only under install_mutex. */
    pt_mutex_unlock(&state->own->mutex);
    TRY(pt_version_new(base, edit, &next->version, error));
    PT_ASSERT(next->version->sequence >= base->sequence);

    petal_status status = write_manifest(state, next->version, &next->settings, edit, flushed, error);
    if (status == PETAL_NOT_FOUND) /* A file has vanished. To callers, that status is an answer. */
        status = pt_error_wrap(error, PETAL_IO, "replacing the manifest");
    if (status == PETAL_OK || (next->is_ingest && was_renamed(state, edit)))
        publish(state, next, flushed != NULL);
    /* The manifest on disk may or may not have taken a sequence, so no WAL record can be numbered. And shared
     * handles will go by that manifest, which may have retired the WAL. */
    if (status != PETAL_OK && (next->is_ingest || (next->memtable && state->sharing)) &&
        state->common->manifest_state == PT_MANIFEST_IN_DOUBT)
        state->common->wal_health = PT_WAL_IN_DOUBT;
    return status;
}

/* Under the manifest lock. */
static petal_status prepare_and_install(pt_state *state, const pt_edit *edit, const pt_flushed *flushed,
                                        bool applies_options, petal_error *error)
{
    pt_settings settings = pt_state_settings(state);
    if (applies_options)
        TRY(pt_settings_apply(&settings, &state->options, error));
    next_view next = {
        .view = pt_view_new(), .settings = settings, .is_ingest = edit->sequence > pt_state_sequence(state)};
    const bool needs_memtable = next.is_ingest || (flushed && !pt_counter_get(&state->flush_pending));
    PT_ASSERT(!needs_memtable || pt_state_is_leader(state));
    PT_ASSERT(!next.is_ingest ||
              (pt_memtable_is_empty(state->memtable) && !pt_counter_get(&state->flush_pending)));
    if (needs_memtable)
        next.memtable = pt_memtable_new(flushed && flushed->closes ? 0 : settings.memtable_size);

    pt_mutex_lock(&state->own->install_mutex);
    const petal_status status = next.view && (next.memtable || !needs_memtable)
                                    ? install(state, edit, flushed, &next, error)
                                    : pt_error_no_memory(error);
    pt_mutex_unlock(&state->own->install_mutex);
    if (status == PETAL_OK && flushed)
        pt_state_close_flushing_wal(state);
    pt_view_unref(next.view);
    pt_version_unref(next.version);
    pt_memtable_unref(next.memtable);
    return status;
}

static petal_status lock_and_install(pt_state *state, const pt_edit *edit, const pt_flushed *flushed,
                                     bool applies_options, petal_error *error)
{
    TRY(pt_state_lock(state, PT_MANIFEST_LOCK, true, error));
    const petal_status status = prepare_and_install(state, edit, flushed, applies_options, error);
    pt_state_unlock(state, PT_MANIFEST_LOCK);
    return status;
}

petal_status pt_state_install(pt_state *state, const pt_edit *edit, const pt_flushed *flushed,
                              petal_error *error)
{
    return lock_and_install(state, edit, flushed, false, error);
}

petal_status pt_state_apply_settings(pt_state *state, petal_error *error)
{
    const pt_settings saved = pt_state_settings(state);
    pt_settings wanted = saved;
    TRY(pt_settings_apply(&wanted, &state->options, error));
    return pt_settings_equal(&saved, &wanted) ? PETAL_OK
                                              : lock_and_install(state, &(pt_edit){0}, NULL, true, error);
}

petal_status pt_state_ensure_durable(pt_state *state, petal_error *error)
{
    TRY(pt_store_check_lock(&state->locks, error));
    /* Another handle's install may be under way, or cut short. */
    TRY(pt_state_lock(state, PT_MANIFEST_LOCK, true, error));
    const bool is_durable = state->common->manifest_state == PT_MANIFEST_DURABLE;
    const petal_status status = is_durable ? PETAL_OK : pt_state_install(state, &(pt_edit){0}, NULL, error);
    pt_state_unlock(state, PT_MANIFEST_LOCK);
    if (!is_durable && status == PETAL_OK)
        pt_state_delete_obsolete_files(state);
    return status;
}
