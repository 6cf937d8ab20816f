/* Changing what the store is: first on disk, by a new manifest, and then for readers, by a new view. */
#include "db/db.h"
#include "db/directory/folder.h"
#include "os/small_file.h"
#include "tree/spare_manifest.h"

void pt_db_publish(petal_db *db, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                   pt_version *version)
{
    pt_view_fill(view, active, flushing, version);
    pt_view *old = pt_db_view(db);
    view->number = old ? old->number + 1 : 0;
    atomic_store(&db->readers.current, view);
    if (old) {
        old->next_retired = db->retired;
        db->retired = old;
    }
    pt_counter_set(&db->level0_count, version->level0_count);
    pt_counter_set(&db->flush_pending, flushing != NULL);
    pt_condition_wake(&db->changed);
}

/* The first manifest of an open gives it an id, so that is durable before any write. */
static petal_status extend_lineage(petal_db *db, pt_store_state *state, petal_error *error)
{
    state->lineage = db->lineage;
    return db->has_own_lineage ? PETAL_OK
                               : pt_lineage_extend(&db->folder, &state->lineage, pt_db_sequence(db), error);
}

static void adopt_lineage(petal_db *db, pt_lineage lineage)
{
    db->has_own_lineage = true;
    pt_mutex_lock(&db->mutex);
    db->lineage = lineage;
    pt_mutex_unlock(&db->mutex);
    /* This open will do without these, if it must. */
    pt_ignore(pt_lineage_keep_room(&db->folder, lineage, NULL));
    pt_ignore(pt_folder_keep_room(&db->folder, PT_SYNCED_NAME, PT_SYNCED_SIZE, NULL));
}

static petal_status prepare_manifest(petal_db *db, pt_store_state *state, const pt_version *version,
                                     petal_error *error)
{
    if (db->manifest_state != PT_MANIFEST_DURABLE)
        TRY(pt_spare_manifest_recover(&db->folder, error));
    TRY(extend_lineage(db, state, error));
    TRY(pt_manifest_prepare(&db->folder, state, version, error));
    return pt_spare_manifest_keep_room(&db->folder, error);
}

static petal_status prepare_spare_manifest(petal_db *db, pt_store_state *state, const pt_version *version,
                                           petal_error *error)
{
    /* To forget the earlier ids only makes a backup's update be refused. Without a manifest the disk stays
     * full. */
    const petal_status status = extend_lineage(db, state, error);
    if (status != PETAL_NO_SPACE)
        TRY(status);
    return pt_spare_manifest_prepare(&db->folder, state, version, error);
}

/* `first_wal` is 0 unless this is a flush. */
static petal_status write_manifest(petal_db *db, const pt_version *version, const pt_edit *edit,
                                   uint64_t first_wal, bool last, petal_error *error)
{
    pt_store_state state = {.store_id = db->table_set.store_id,
                            .settings = db->settings,
                            .next_number = db->table_set.next_number,
                            .first_wal = first_wal ? first_wal : db->first_wal,
                            .closed_cleanly = last,
                            .features = pt_store_features(db->features, version),
                            .synced_sequence = db->wals_reach,
                            .reserve_wal = db->reserve_wal};
    TRY(pt_store_check_lock(&db->lock, error));
    petal_status status = prepare_manifest(db, &state, version, error);
    /* The old manifest becomes the next spare, and would be too small for one that lists more tables. */
    const bool uses_spare = status == PETAL_NO_SPACE && PT_ARRAY_COUNT(&edit->added, pt_placement) <=
                                                            PT_ARRAY_COUNT(&edit->removed, pt_table *);
    if (uses_spare && prepare_spare_manifest(db, &state, version, NULL) == PETAL_OK)
        status = PETAL_OK;
    TRY(status);
    TRY(pt_store_check_lock(&db->lock, error)); /* Again, since the syncs took a while. */

    /* From here the new tables may be listed on disk, whatever we are told. */
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        PT_ARRAY(&edit->added, pt_placement)[i].table->disposable = false;
    status = (uses_spare ? pt_spare_manifest_commit : pt_manifest_commit)(&db->folder, error);
    db->manifest_state = status == PETAL_OK ? PT_MANIFEST_DURABLE : PT_MANIFEST_IN_DOUBT;
    TRY(status);
    db->first_wal = state.first_wal;
    db->features = state.features;
    db->table_set.has_obsolete_files = true;
    if (!db->has_own_lineage)
        adopt_lineage(db, state.lineage);
    return PETAL_OK;
}

/* `view` is empty, and is taken on success. `successor` is NULL unless the active memtable was flushed. */
static petal_status install(petal_db *db, const pt_edit *edit, uint64_t first_wal, pt_view *view,
                            pt_memtable *successor, pt_version **version, petal_error *error)
{
    pt_mutex_lock(&db->mutex);
    const pt_version *base = pt_db_view(db)->version; /* Only an install replaces it. */
    const bool last = successor && db->flush_reason == PETAL_REASON_CLOSE;
    pt_mutex_unlock(&db->mutex);

    TRY(pt_version_new(base, edit, version, error));
    TRY(write_manifest(db, *version, edit, first_wal, last, error));

    if (successor) {
        pt_memtable_follow(successor, db->leader.memtable);
        db->leader.memtable = successor;
    }
    pt_mutex_lock(&db->mutex);
    pt_memtable *const *memtables = pt_db_view(db)->memtables;
    db->flushed_rotations += first_wal && !successor;
    pt_db_publish(db, view, successor ? successor : memtables[PT_ACTIVE],
                  first_wal ? NULL : memtables[PT_FLUSHING], *version);
    db->compaction_due = true;
    pt_mutex_unlock(&db->mutex);
    return PETAL_OK;
}

petal_status pt_db_install(petal_db *db, const pt_edit *edit, uint64_t first_wal, petal_error *error)
{
    const bool needs_memtable = first_wal && !pt_counter_get(&db->flush_pending);
    pt_memtable *successor =
        needs_memtable ? pt_memtable_new(db->closing ? 0 : db->settings.memtable_size) : NULL;
    pt_view *view = successor || !needs_memtable ? pt_view_new() : NULL;
    pt_version *version = NULL;
    pt_mutex_lock(&db->install_mutex);
    const petal_status status =
        view ? install(db, edit, first_wal, view, successor, &version, error) : pt_error_no_memory(error);
    pt_mutex_unlock(&db->install_mutex);
    pt_version_unref(version);
    pt_memtable_unref(successor);
    if (status != PETAL_OK)
        pt_view_unref(view);
    return status;
}

/* The new view gets a memtable of its own. Otherwise a reader of the old view could see later writes without
 * the ingest. The sequence moves under the mutex, so a snapshot that lacks the ingest is known to every job
 * that has it. */
static void publish_ingest(petal_db *db, pt_view *view, pt_memtable *memtable, pt_version *version)
{
    pt_memtable_follow(memtable, db->leader.memtable);
    pt_mutex_lock(&db->mutex);
    pt_db_publish(db, view, memtable, NULL, version);
    atomic_store_explicit(&db->sequence, version->sequence, memory_order_release);
    db->compaction_due = true;
    pt_mutex_unlock(&db->mutex);
    db->leader.memtable = memtable;
}

/* After a failure: whether the new manifest took the old one's name all the same. Its tables stop being
 * disposable just before that is tried. If the disk cannot tell, the answer is no. */
static bool was_renamed(const petal_db *db, const pt_edit *edit)
{
    uint64_t size = 0;
    return !PT_ARRAY(&edit->added, const pt_placement)[0].table->disposable &&
           pt_folder_file_size(&db->folder, PT_NEW_MANIFEST_NAME, &size, NULL) == PETAL_NOT_FOUND;
}

petal_status pt_db_install_ingest(petal_db *db, const pt_edit *edit, petal_error *error)
{
    pt_memtable *memtable = pt_memtable_new(db->settings.memtable_size);
    pt_view *view = pt_view_new();
    pt_version *version = NULL;

    pt_mutex_lock(&db->install_mutex);
    pt_mutex_lock(&db->mutex);
    const pt_version *base = pt_db_view(db)->version;
    pt_mutex_unlock(&db->mutex);
    petal_status status =
        memtable && view ? pt_version_new(base, edit, &version, error) : pt_error_no_memory(error);
    if (status == PETAL_OK)
        status = write_manifest(db, version, edit, 0, false, error);
    const bool renamed = version && (status == PETAL_OK || was_renamed(db, edit));
    if (renamed)
        publish_ingest(db, view, memtable, version);
    if (status == PETAL_OK)
        db->leader.synced_sequence = edit->sequence;
    else if (db->manifest_state == PT_MANIFEST_IN_DOUBT)
        db->wal_failed = db->wals_in_doubt = true;
    pt_mutex_unlock(&db->install_mutex);

    if (!renamed)
        pt_view_unref(view);
    pt_version_unref(version);
    pt_memtable_unref(memtable);
    return status;
}

petal_status pt_db_settle_manifest(petal_db *db, petal_error *error)
{
    TRY(pt_store_check_lock(&db->lock, error));
    if (db->manifest_state == PT_MANIFEST_DURABLE)
        return PETAL_OK;
    TRY(pt_db_install(db, &(pt_edit){0}, 0, error));
    pt_db_delete_obsolete_files(db);
    return PETAL_OK;
}
