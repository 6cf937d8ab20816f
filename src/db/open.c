#include "db/open.h"

#include "base/alloc.h"
#include "db/db.h"
#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "db/options.h"
#include "db/state/install.h"
#include "db/state/recovery.h"
#include "os/clock.h"

#define SHARED_TIMEOUT (30 * PT_SECOND)

/* ---- Claiming the store ---- */

/* The manifest of the store that is there, or of the one that .create allows us to make. */
static petal_status find_store(pt_state *state, pt_manifest *manifest, petal_error *error)
{
    pt_manifest_deinit(manifest);
    const petal_status status = pt_store_read_manifest(&state->folder, manifest, error);
    if (status != PETAL_NOT_FOUND || !state->options.create)
        return status;
    const petal_status empty = pt_store_check_empty(&state->folder, PETAL_INVALID, error);
    /* What is in the way may be a store that another process has just made. */
    if (empty == PETAL_INVALID &&
        pt_manifest_read(&state->folder, PT_MANIFEST_NAME, manifest, NULL) == PETAL_OK)
        return PETAL_OK;
    manifest->state =
        (pt_store_state){.settings = pt_settings_default(), .next_number = 1, .closed_cleanly = true};
    return empty;
}

/* The manifest that this open writes will flag a new replica, before any WAL holds a position. */
static petal_status check_replica(const pt_state *state, pt_manifest *manifest, petal_error *error)
{
    if (manifest->replica.is_replica && !state->options.replica)
        return pt_error_set(error, PETAL_READ_ONLY,
                            "%s is a replica, which takes writes only from its log: open it with .read_only, "
                            "or make it a plain store with \"petal detach\"",
                            state->folder.path);
    manifest->replica.is_replica = state->options.replica;
    return PETAL_OK;
}

static uint64_t lock_timeout(const petal_options *options, uint64_t by_default)
{
    const uint64_t milliseconds = PT_MIN(options->lock_timeout_ms, UINT64_MAX / PT_MILLISECOND);
    return milliseconds ? milliseconds * PT_MILLISECOND : by_default;
}

static petal_status try_to_lock(pt_state *state, bool *is_first, petal_error *error)
{
    if (state->sharing)
        return pt_sharing_join(state->sharing, &state->locks, is_first, error);
    *is_first = true;
    const petal_status status = pt_store_lock(&state->folder, &state->locks, error);
    if (status != PETAL_OK)
        pt_store_unlock(&state->locks);
    return status;
}

/* On success a shared handle has the commit lock. `error` is not NULL. */
static petal_status lock_store(pt_state *state, bool *is_first, petal_error *error)
{
    const uint64_t timeout = lock_timeout(&state->options, 0);
    if (state->options.shared) {
        state->sharing = pt_sharing_new(&state->folder, lock_timeout(&state->options, SHARED_TIMEOUT));
        if (!state->sharing)
            return pt_error_no_memory(error);
    }
    const uint64_t start = pt_stopwatch();
    petal_status status = try_to_lock(state, is_first, error);
    for (uint64_t waited = 0; status == PETAL_BUSY && (waited = pt_stopwatch() - start) < timeout;) {
        /* Each refusal looks for the holder's process, which takes too long to be done often. */
        pt_thread_sleep(PT_MIN(PT_MIN(waited / 4 + PT_MILLISECOND, 100 * PT_MILLISECOND), timeout - waited));
        status = try_to_lock(state, is_first, error);
    }
    if (status == PETAL_BUSY && !state->sharing && !state->options.replica) {
        const petal_error cause = *error;
        return pt_error_set(error, status,
                            "%s; for several writers at once, open it with .shared in all of them",
                            cause.message);
    }
    if (status == PETAL_OK && state->sharing)
        state->common = &state->sharing->page->common;
    return status;
}

static petal_status claim_for_writing(pt_state *state, pt_manifest *manifest, bool *is_first,
                                      petal_error *error)
{
    /* Look before locking, so as to leave no lock file in a folder that is not ours; and again under the
     * lock. */
    TRY(find_store(state, manifest, error));
    TRY(check_replica(state, manifest, error));
    TRY(lock_store(state, is_first, error));
    TRY(find_store(state, manifest, error));
    TRY(check_replica(state, manifest, error));
    if (manifest->file.size == 0) {
        manifest->state.store_id = state->folder.vfs->random(state->folder.vfs);
        TRY(pt_folder_sync_parent(&state->folder, error));
    }
    if (state->options.direct_reads)
        TRY(pt_store_check_direct_reads(&state->folder, manifest->file.size > 0, error));
    return pt_settings_apply(&manifest->state.settings, &state->options, error);
}

/* Files may have been made after the manifest was written, and no number is ever used twice. */
static petal_status begin_tables(pt_state *state, const pt_manifest *manifest, petal_error *error)
{
    pt_table_set *table_set = &state->table_set;
    TRY(pt_table_set_init(table_set, &state->folder, manifest->state.store_id, &state->options, error));
    table_set->next_number = &state->common->next_number;
    table_set->pins = state->sharing ? &state->sharing->file : NULL;
    uint64_t next_number = PT_MAX(manifest->state.next_number, state->common->next_number);
    TRY(pt_pass_used_numbers(&state->folder, table_set->store_id, &next_number, &table_set->foreign_files,
                             error));
    pt_raise(table_set->next_number, next_number);
    return PETAL_OK;
}

/* ---- Recovery, by the first writer to open ---- */

/* What it holds until the state has adopted it. */
typedef struct recovery {
    pt_manifest manifest;
    pt_buffer wals;
    pt_version *version;
    pt_memtable *memtable;
    pt_replay replay;
} recovery;

static petal_status recover(pt_state *state, recovery *self, petal_error *error)
{
    const pt_manifest *manifest = &self->manifest;
    TRY(pt_wal_find_all(&state->folder, &self->wals, error));
    TRY(pt_manifest_open_version(manifest, &state->table_set, NULL, &self->version, error));
    /* Without WALs it stays empty until the open replaces it, and a full-size filter would be wasted on
     * it. */
    self->memtable = pt_memtable_new(self->wals.size ? manifest->state.settings.memtable_size : 0);
    if (!self->memtable)
        return pt_error_no_memory(error);
    self->replay = pt_replay_after(&state->folder, manifest, pt_synced_read(&state->folder), self->memtable);
    TRY(pt_replay_wals(&self->replay, &self->wals, error));
    if (state->options.preload_filters)
        TRY(pt_version_load_filters(self->version, error));

    pt_view *view = pt_view_new();
    if (!view)
        return pt_error_no_memory(error);
    pt_state_adopt(state, manifest, self->version, &self->replay, view);
    return PETAL_OK;
}

/* ---- Opening ---- */

static petal_status rotate(void *db, petal_event_reason reason, petal_error *error)
{
    return pt_commit_rotate(((petal_db *)db)->commit, reason, error);
}

static bool reclaim(void *db)
{
    return pt_commit_reclaim(((petal_db *)db)->commit);
}

static void rest(void *db)
{
    pt_commit_rest(((petal_db *)db)->commit);
}

static petal_status assemble_writer(petal_db *db, recovery *found, bool *is_first, petal_error *error)
{
    pt_state *state = &db->state;
    TRY(claim_for_writing(state, &found->manifest, is_first, error));
    TRY(begin_tables(state, &found->manifest, error));
    if (*is_first)
        TRY(recover(state, found, error));
    db->scheduler = pt_scheduler_new(state, &db->events, (pt_leader_calls){rotate, reclaim, rest, db});
    db->shared = state->sharing ? pt_shared_follower_new(state, db->scheduler) : NULL;
    db->commit = pt_commit_new(state, db->scheduler, db->shared, &db->events);
    return db->scheduler && db->commit && (db->shared || !state->sharing) ? PETAL_OK
                                                                          : pt_error_no_memory(error);
}

/* A new store is whole once it has a manifest. An old one must open on a full disk too. */
static petal_status start_afresh(petal_db *db, bool is_new, petal_error *error)
{
    if (is_new)
        TRY(pt_store_make_reader_locks(&db->state.folder, error));
    const petal_status status = pt_commit_retire_wals(db->commit, PETAL_REASON_RECOVERY, error);
    if (status != PETAL_NO_SPACE || is_new)
        TRY(status);
    TRY(pt_store_take_second_lock(&db->state.locks, error));
    if (!is_new)
        pt_ignore(pt_store_make_reader_locks(&db->state.folder, NULL)); /* A reader can make them too. */
    return PETAL_OK;
}

/* It reads the WALs outside the commit lock, so that the others go on meanwhile. */
static petal_status catch_up_with_others(petal_db *db, petal_error *error)
{
    TRY(pt_shared_follower_catch_up(db->shared, error));
    return pt_state_apply_settings(&db->state, error);
}

static petal_status open_writer(petal_db *db, petal_error *error)
{
    pt_state *state = &db->state;
    recovery found = {0};
    bool is_first = false;
    petal_status status = assemble_writer(db, &found, &is_first, error);
    const bool is_new = found.manifest.file.size == 0;
    /* Before the flush, so that this can free the old memtable and tables. */
    pt_memtable_unref(found.memtable);
    pt_version_unref(found.version);
    pt_buffer_deinit(&found.wals);
    pt_manifest_deinit(&found.manifest);
    if (status == PETAL_OK && is_first)
        status = start_afresh(db, is_new, error);
    if (state->sharing && pt_sharing_holds(state->sharing, PT_COMMIT_LOCK)) {
        status = status == PETAL_OK ? pt_sharing_stay(state->sharing, error) : status;
        if (status != PETAL_OK)
            pt_sharing_leave(state->sharing, &state->locks);
        pt_sharing_unlock(state->sharing, PT_COMMIT_LOCK);
    }
    TRY(status);
    if (db->shared)
        TRY(catch_up_with_others(db, error));
    return state->options.no_threads ? PETAL_OK : pt_scheduler_start_threads(db->scheduler, error);
}

static petal_status open_reader(petal_db *db, petal_error *error)
{
    TRY(pt_follower_open(&db->state, &db->follower, error));
    return db->state.options.direct_reads ? pt_store_check_direct_reads(&db->state.folder, true, error)
                                          : PETAL_OK;
}

void pt_db_free(petal_db *db)
{
    pt_scheduler_free(db->scheduler);
    pt_commit_free(db->commit);
    pt_shared_follower_free(db->shared);
    pt_follower_close(db->follower);
    pt_state_deinit(&db->state);
    pt_commit_turns_deinit(&db->commit_turns);
    pt_fork_guard_deinit(&db->fork_guard);
    pt_free(db);
}

petal_status pt_db_open(const pt_vfs *vfs, const char *path, const petal_options *options, petal_db **out,
                        petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_options checked;
    TRY(pt_options_read(options, &checked, error));
    petal_db *db = pt_alloc_aligned(_Alignof(petal_db), sizeof *db);
    if (!db)
        return pt_error_no_memory(error);
    memset(db, 0, sizeof *db);
    pt_fork_guard_init(&db->fork_guard);
    static const uint8_t zero = 0;
    db->is_plain = db->fork_guard.page && !checked.shared ? db->fork_guard.page : &zero;
    pt_commit_turns_init(&db->commit_turns);
    db->events.callback = checked.on_event;
    db->events.context = checked.event_context;

    petal_error own = {0};
    petal_status status = pt_state_init(&db->state, vfs, path, &checked, &own);
    if (status == PETAL_OK)
        status = checked.read_only ? open_reader(db, &own) : open_writer(db, &own);
    if (status == PETAL_OK && db->state.recovery.dropped_writes)
        pt_events_report_dropped_writes(&db->events, db->state.recovery.dropped_writes);
    if (status == PETAL_OK)
        *out = db;
    else
        pt_db_free(db);
    return pt_error_report(error, status, &own);
}

petal_status petal_open(const char *path, const petal_options *options, petal_db **out, petal_error *error)
{
    return pt_db_open(pt_vfs_system(), path, options, out, error);
}
