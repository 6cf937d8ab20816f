#include "db/open.h"

#include "base/alloc.h"
#include "compaction/levels.h"
#include "db/db.h"
#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "db/directory/locks.h"
#include "db/options.h"
#include "db/state/recovery.h"

#include <inttypes.h>

/* ---- A writer's recovery ---- */

/* What it holds until the state has adopted it. */
typedef struct recovery {
    pt_manifest manifest;
    pt_buffer wals;
    pt_version *version;
    pt_memtable *memtable;
    pt_replay replay;
} recovery;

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

static petal_status claim_for_writing(pt_state *state, pt_manifest *manifest, pt_buffer *wals,
                                      petal_error *error)
{
    /* Look before locking, so as to leave no lock file in a folder that is not ours; and again under the
     * lock. */
    TRY(find_store(state, manifest, error));
    TRY(check_replica(state, manifest, error));
    TRY(pt_store_lock(&state->folder, &state->locks, error));
    TRY(find_store(state, manifest, error));
    TRY(check_replica(state, manifest, error));
    if (manifest->file.size == 0) {
        manifest->state.store_id = state->folder.vfs->random(state->folder.vfs);
        TRY(pt_folder_sync_parent(&state->folder, error));
    }
    TRY(pt_settings_apply(&manifest->state.settings, &state->options, error));
    return pt_wal_find_all(&state->folder, wals, error);
}

static petal_status recover(pt_state *state, recovery *self, petal_error *error)
{
    const pt_manifest *manifest = &self->manifest;
    pt_table_set *table_set = &state->table_set;
    TRY(pt_table_set_init(table_set, &state->folder, manifest->state.store_id, &state->options, error));
    TRY(pt_manifest_open_version(manifest, table_set, &self->version, error));
    /* Without WALs it stays empty until the open replaces it, and a full-size filter would be wasted on
     * it. */
    self->memtable = pt_memtable_new(self->wals.size ? manifest->state.settings.memtable_size : 0);
    if (!self->memtable)
        return pt_error_no_memory(error);
    self->replay = pt_replay_after(&state->folder, manifest, pt_synced_read(&state->folder), self->memtable);
    TRY(pt_replay_wals(&self->replay, &self->wals, error));
    if (state->options.preload_filters)
        TRY(pt_version_load_filters(self->version, error));

    /* Files may have been made after the manifest was written, and no number is ever used twice. */
    uint64_t next_number = manifest->state.next_number;
    TRY(pt_pass_used_numbers(&state->folder, table_set->store_id, &next_number, &table_set->foreign_files,
                             error));
    table_set->next_number = next_number;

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

static petal_status assemble_writer(petal_db *db, recovery *found, petal_error *error)
{
    pt_state *state = &db->state;
    TRY(claim_for_writing(state, &found->manifest, &found->wals, error));
    if (state->options.direct_reads)
        TRY(pt_store_check_direct_reads(&state->folder, found->manifest.file.size > 0, error));
    TRY(recover(state, found, error));
    db->scheduler = pt_scheduler_new(state, &db->events, (pt_leader_calls){rotate, reclaim, db});
    db->commit = pt_commit_new(state, db->scheduler, &db->events, &found->replay, found->manifest.sequence);
    return db->scheduler && db->commit ? PETAL_OK : pt_error_no_memory(error);
}

static petal_status open_writer(petal_db *db, petal_error *error)
{
    recovery found = {0};
    petal_status status = assemble_writer(db, &found, error);
    const bool is_new = found.manifest.file.size == 0;
    /* Before the flush, so that this can free the old memtable and tables. */
    pt_memtable_unref(found.memtable);
    pt_version_unref(found.version);
    pt_buffer_deinit(&found.wals);
    pt_manifest_deinit(&found.manifest);
    TRY(status);

    /* A new store is whole once it has a manifest. An old one must open on a full disk too. */
    if (is_new)
        TRY(pt_store_make_reader_locks(&db->state.folder, error));
    status = pt_commit_retire_wals(db->commit, PETAL_REASON_RECOVERY, error);
    if (status != PETAL_NO_SPACE || is_new)
        TRY(status);
    TRY(pt_store_take_second_lock(&db->state.locks, error));
    if (!is_new)
        pt_ignore(pt_store_make_reader_locks(&db->state.folder, NULL)); /* A reader can make them too. */
    return db->state.options.no_threads ? PETAL_OK : pt_scheduler_start_threads(db->scheduler, error);
}

static petal_status open_reader(petal_db *db, petal_error *error)
{
    TRY(pt_follower_open(&db->state, &db->follower, error));
    return db->state.options.direct_reads ? pt_store_check_direct_reads(&db->state.folder, true, error)
                                          : PETAL_OK;
}

/* Accepts a store that is only half open. */
static void db_free(petal_db *db)
{
    pt_scheduler_free(db->scheduler);
    pt_commit_free(db->commit);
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
        db_free(db);
    return pt_error_report(error, status, &own);
}

petal_status petal_open(const char *path, const petal_options *options, petal_db **out, petal_error *error)
{
    return pt_db_open(pt_vfs_posix(), path, options, out, error);
}

/* ---- Closing ---- */

static petal_status finish_writing(petal_db *db, petal_error *error)
{
    /* A running merge is given up. But processes that each open, write and close would then never get one
     * done, so here level 0 is kept within bounds. */
    petal_error merge_failure;
    const petal_status merged =
        pt_scheduler_shrink_level0(db->scheduler, 2 * PT_LEVEL0_COMPACT, &merge_failure);
    pt_scheduler_stop(db->scheduler);

    /* On a full disk the writes are as durable in the WALs. */
    petal_error flush_failure;
    const petal_status flushed = pt_commit_retire_wals(db->commit, PETAL_REASON_CLOSE, &flush_failure);
    if (flushed != PETAL_OK &&
        (flushed != PETAL_NO_SPACE || pt_commit_seal_wals(db->commit, NULL) != PETAL_OK))
        return pt_error_copy(error, &flush_failure);
    return merged == PETAL_OK || merged == PETAL_NO_SPACE ? PETAL_OK : pt_error_copy(error, &merge_failure);
}

petal_status petal_close(petal_db *db, petal_error *error)
{
    if (!db)
        return PETAL_OK;
    /* A child's copy of the memory may be in any state, so that is left as it is. */
    if (pt_fork_guard_in_child(&db->fork_guard)) {
        pt_descriptors_close_in_child(&db->state.descriptors, db->state.vfs);
        return PETAL_OK;
    }
    TRY(pt_events_check_outside(&db->events, error));
    const uint64_t snapshots = atomic_load(&db->snapshots);
    const uint64_t iterators = atomic_load(&db->iterators);
    if (iterators || snapshots)
        return pt_error_set(error, PETAL_BUSY,
                            "%s cannot be closed until its iterators (%" PRIu64 ") and snapshots (%" PRIu64
                            ", with those of transactions) are freed",
                            db->state.folder.path, iterators, snapshots);
    if (atomic_load(&db->open_ingests))
        return pt_error_set(error, PETAL_BUSY, "%s cannot be closed until its ingests are freed",
                            db->state.folder.path);

    const petal_status status = db->state.options.read_only ? PETAL_OK : finish_writing(db, error);
    db_free(db);
    return status;
}
