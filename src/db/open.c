/* Opening a store: the manifest gives the tables, and the WALs give the writes since.
 *
 * A writer then flushes those writes and starts afresh, so nothing is ever appended to an old WAL. Until that
 * manifest is durable the open has changed no data, so a crash during recovery is just another crash. On a
 * full disk the flush is put off: see db/commit/full_disk.h.
 * A read-only handle opens in follower.c. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "db/follower/follower.h"
#include "db/options.h"

static petal_db *db_new(const pt_vfs *vfs, const petal_options *options)
{
    petal_db *db = pt_alloc_aligned(_Alignof(petal_db), sizeof *db);
    if (!db)
        return NULL;
    memset(db, 0, sizeof *db);
    pt_fork_guard_init(&db->fork_guard);
    db->options = *options;
    db->events.callback = options->on_event;
    db->events.context = options->event_context;
    pt_clock_init(&db->clock, vfs);
    db->queue.mutex = db->old_wal_mutex = db->mutex = db->install_mutex = db->obsolete_files_mutex =
        PT_MUTEX_INIT;
    pt_condition_init(&db->queue.turn);
    pt_condition_init(&db->changed);
    pt_commit_turns_init(&db->commit_turns);
    pt_list_init(&db->snapshots);
    return db;
}

/* The manifest of the store that is there, or of the one that .create allows us to make. */
static petal_status find_store(petal_db *db, pt_manifest *manifest, petal_error *error)
{
    pt_manifest_deinit(manifest);
    const petal_status status = pt_store_read_manifest(&db->folder, manifest, error);
    if (status != PETAL_NOT_FOUND || !db->options.create)
        return status;
    const petal_status empty = pt_store_check_empty(&db->folder, PETAL_INVALID, error);
    /* What is in the way may be a store that another process has just made. */
    if (empty == PETAL_INVALID && pt_manifest_read(&db->folder, PT_MANIFEST_NAME, manifest, NULL) == PETAL_OK)
        return PETAL_OK;
    manifest->state =
        (pt_store_state){.settings = pt_settings_default(), .next_number = 1, .closed_cleanly = true};
    return empty;
}

/* The manifest that this open writes will flag a new replica, before any WAL holds a position. */
static petal_status check_replica(const petal_db *db, pt_manifest *manifest, petal_error *error)
{
    if (manifest->replica.is_replica && !db->options.replica)
        return pt_error_set(error, PETAL_READ_ONLY,
                            "%s is a replica, which takes writes only from its log: open it with .read_only, "
                            "or make it a plain store with \"petal detach\"",
                            db->folder.path);
    manifest->replica.is_replica = db->options.replica;
    return PETAL_OK;
}

static petal_status claim_for_writing(petal_db *db, pt_manifest *manifest, pt_buffer *wals,
                                      petal_error *error)
{
    /* Look before locking, so as to leave no lock file in a folder that is not ours; and again under the
     * lock. */
    TRY(find_store(db, manifest, error));
    TRY(check_replica(db, manifest, error));
    TRY(pt_store_lock(&db->folder, &db->lock, error));
    TRY(find_store(db, manifest, error));
    TRY(check_replica(db, manifest, error));
    if (manifest->file.size == 0) {
        manifest->state.store_id = db->folder.vfs->random(db->folder.vfs);
        TRY(pt_folder_sync_parent(&db->folder, error));
    }
    TRY(pt_settings_apply(&manifest->state.settings, &db->options, error));
    return pt_wal_find_all(&db->folder, wals, error);
}

static petal_status apply_record(void *context, const pt_wal_record *record, uint64_t count,
                                 petal_error *error)
{
    pt_memtable *memtable = context;
    if (!memtable)
        return PETAL_OK;
    TRY(pt_memtable_reserve(memtable, record->batch.size, count, error));
    pt_memtable_add(memtable, record->batch, count, record->sequence);
    return PETAL_OK;
}

pt_replay pt_replay_after(const pt_folder *folder, const pt_manifest *manifest, pt_synced synced,
                          pt_memtable *memtable)
{
    return (pt_replay){.folder = folder,
                       .store_id = manifest->state.store_id,
                       .first_wal = manifest->state.first_wal,
                       .mapped = manifest->state.features & PT_FEATURE_ZERO_TAILS,
                       .closed = manifest->state.closed_cleanly,
                       .synced = pt_store_synced(&manifest->state, synced),
                       .apply = apply_record,
                       .context = memtable,
                       .sequence = manifest->sequence};
}

void pt_db_note_recovery(petal_db *db, const pt_manifest *manifest, const pt_replay *replay)
{
    const pt_memtable *memtable = replay->context;
    db->was_closed_cleanly = manifest->state.closed_cleanly;
    db->recovered_writes = replay->sequence - manifest->sequence - pt_counter_get(&memtable->position_count);
    db->dropped_log_bytes = replay->found_bytes - replay->used_bytes;
    db->dropped_writes = replay->dropped_writes;
}

/* Publishes the first view: the manifest's tables, and an empty memtable for what the WALs hold. Without WALs
 * that stays empty until the open replaces it, and zeroing a full-size filter for it would be wasted. */
static petal_status load_tables(petal_db *db, const pt_manifest *manifest, bool has_wals, petal_error *error)
{
    pt_version *version = NULL;
    TRY(pt_manifest_open_version(manifest, &db->table_set, &version, error));
    pt_memtable *memtable = pt_memtable_new(has_wals ? db->settings.memtable_size : 0);
    pt_view *view = memtable ? pt_view_new() : NULL;
    if (view) {
        pt_mutex_lock(&db->mutex);
        pt_db_publish(db, view, memtable, NULL, version);
        pt_mutex_unlock(&db->mutex);
        db->leader.memtable = memtable;
    }
    pt_memtable_unref(memtable);
    pt_version_unref(version);
    return view ? PETAL_OK : pt_error_no_memory(error);
}

static petal_status replay_wals(petal_db *db, const pt_manifest *manifest, const pt_buffer *wals,
                                petal_error *error)
{
    pt_replay replay =
        pt_replay_after(&db->folder, manifest, pt_synced_read(&db->folder), db->leader.memtable);
    TRY(pt_replay_wals(&replay, wals, error));
    pt_db_note_recovery(db, manifest, &replay);
    pt_clock_set_log_time(&db->clock, pt_view_replica_state(pt_db_view(db), replay.sequence).position.time);
    db->wals_reach = replay.synced.sequence; /* The file SYNCED will not speak for this open's manifests. */
    db->wal_failed = true;
    db->leader.synced_sequence = manifest->sequence;
    db->leader.wal =
        (pt_wal_writer){.id.number = replay.resume_wal ? replay.resume_wal : manifest->state.first_wal,
                        .size = replay.resume_offset};
    atomic_store(&db->sequence, replay.sequence);
    return PETAL_OK;
}

/* Files may have been made after the manifest was written, and no number is ever used twice. */
static petal_status pass_used_numbers(petal_db *db, petal_error *error)
{
    pt_table_set *table_set = &db->table_set;
    uint64_t next_number = table_set->next_number;
    TRY(pt_pass_used_numbers(&db->folder, table_set->store_id, &next_number, &table_set->foreign_files,
                             error));
    table_set->next_number = next_number;
    return PETAL_OK;
}

static petal_status start_writing(petal_db *db, bool is_new, petal_error *error)
{
    db->manifest_state = PT_MANIFEST_INHERITED;
    TRY(pass_used_numbers(db, error));
    const petal_status status = pt_db_retire_wals(db, PETAL_REASON_RECOVERY, error);
    if (status != PETAL_NO_SPACE || is_new)
        TRY(status);
    return db->options.no_threads ? PETAL_OK : pt_db_start_threads(db, error);
}

static petal_status load(petal_db *db, const char *path, pt_manifest *manifest, pt_buffer *wals,
                         petal_error *error)
{
    TRY(pt_store_open_folder(&db->folder, db->clock.vfs, path, db->options.create, error));
    db->folder.descriptors = &db->descriptors;
    pt_descriptors_add(&db->descriptors, db->folder.vfs, db->folder.descriptor);
    if (db->options.read_only) {
        TRY(pt_follower_open(db, error));
        return db->options.direct_reads ? pt_store_check_direct_reads(&db->folder, true, error) : PETAL_OK;
    }
    TRY(claim_for_writing(db, manifest, wals, error));
    if (db->options.direct_reads)
        TRY(pt_store_check_direct_reads(&db->folder, manifest->file.size > 0, error));
    db->settings = manifest->state.settings;
    db->first_wal = manifest->state.first_wal;
    db->features = manifest->state.features | (db->options.mapped ? PT_FEATURE_ZERO_TAILS : 0);
    db->lineage = manifest->state.lineage;
    db->reserve_wal = manifest->state.reserve_wal;
    TRY(pt_table_set_init(&db->table_set, &db->folder, manifest->state.store_id, &db->options, error));
    db->table_set.next_number = manifest->state.next_number;

    TRY(load_tables(db, manifest, wals->size > 0, error));
    TRY(replay_wals(db, manifest, wals, error));
    if (db->options.preload_filters)
        TRY(pt_version_load_filters(pt_db_view(db)->version, error));
    return start_writing(db, manifest->file.size == 0, error);
}

petal_status pt_db_open(const pt_vfs *vfs, const char *path, const petal_options *options, petal_db **out,
                        petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_options checked;
    TRY(pt_options_read(options, &checked, error));
    petal_db *db = db_new(vfs, &checked);
    if (!db)
        return pt_error_no_memory(error);

    pt_manifest manifest = {0};
    pt_buffer wals = {0};
    petal_error own = {0};
    const petal_status status = load(db, path, &manifest, &wals, &own);
    pt_buffer_deinit(&wals);
    pt_manifest_deinit(&manifest);
    if (status == PETAL_OK && db->dropped_writes)
        pt_events_report_dropped_writes(&db->events, db->dropped_writes);
    if (status == PETAL_OK)
        *out = db;
    else
        pt_db_free(db);
    return pt_error_report(error, status, &own);
}

petal_status petal_open(const char *path, const petal_options *options, petal_db **out, petal_error *error)
{
    return pt_db_open(pt_vfs_posix(), path, options, out, error);
}
