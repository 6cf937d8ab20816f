/* Opening a read-only handle and refreshing it are one step, catching up: see how far the WALs were synced,
 * size them, look at the manifest, and read the records that are new. The WALs come before the manifest.
 * However far the writer gets in between, those of them that the manifest still needs go on from where its
 * tables end.
 *
 * What has not changed is kept. A table that is still listed keeps its descriptor, filter and cached blocks,
 * and the memtable grows until the writer flushes, as the writer's own does.
 *
 * The first try takes no lock, so no crowd of readers can keep a writer from deleting. If a file is deleted
 * before the reader has opened it, the second try holds the lock.
 *
 * Invariant: a view is a prefix of the writer's history, in whole batches. A failure leaves it as it was. */
#include "db/follower/follower.h"

#include "base/alloc.h"
#include "db/directory/folder.h"
#include "db/follower/pins.h"
#include "wal/replay.h"

#include <stdlib.h>

/* A manifest ends in the checksum of all its fields, so this tells one from another. */
typedef struct manifest_digest {
    uint64_t size;
    uint8_t checksum[8];
} manifest_digest;

struct pt_follower {
    pt_mutex mutex; /* One refresh at a time. Guards the rest, and lets its holder use the current view. */
    pt_reader_lock lock;
    manifest_digest digest;
    pt_store_state state; /* Of that manifest. */
    pt_buffer wals;       /* Of pt_wal_file: as they were at the last success. */
    pt_replay replay;     /* Into the current view's memtable. */
};

/* What one try holds. */
typedef struct attempt {
    petal_db *db;
    pt_synced synced;
    pt_buffer wals;
    pt_manifest manifest;
    pt_version *version;
    pt_memtable *memtable;
    pt_view *view;
} attempt;

/* ---- The manifest and its tables ---- */

static petal_status manifest_is_unchanged(const petal_db *db, bool *unchanged, petal_error *error)
{
    const manifest_digest *known = &db->follower->digest;
    manifest_digest found = {0};
    petal_status status = pt_folder_file_size(&db->folder, PT_MANIFEST_NAME, &found.size, error);
    if (status == PETAL_OK && found.size == known->size)
        status = pt_folder_read(&db->folder, PT_MANIFEST_NAME, found.size - sizeof found.checksum,
                                found.checksum, sizeof found.checksum, error);
    *unchanged = status == PETAL_OK && memcmp(&found, known, sizeof found) == 0;
    return status == PETAL_NOT_FOUND || status == PETAL_CORRUPT ? PETAL_OK : status;
}

static petal_status store_is_gone(const petal_db *db, petal_error *error)
{
    return pt_error_set(error, PETAL_NOT_FOUND,
                        "the store that this handle opened at %s has been deleted or replaced; open it again",
                        db->folder.path);
}

static int by_number(const void *left, const void *right)
{
    const pt_table_metadata *a = left;
    const pt_table_metadata *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* The manifest's tables must be sorted. */
static const pt_table_metadata *find_listing(const pt_manifest *manifest, const pt_table *table)
{
    const pt_table_metadata wanted = {.number = table->id.number};
    const size_t count = PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata);
    return count ? bsearch(&wanted, manifest->tables.data, count, sizeof wanted, by_number) : NULL;
}

typedef struct comparison {
    const pt_manifest *manifest;
    bool differs;
} comparison;

/* A backup that was put in the store's place has its id, but may give a number to another table. The block
 * cache could not tell the two apart. */
static void compare_with_listing(void *context, const pt_registration *registration)
{
    comparison *result = context;
    const pt_table *table = PT_LIST_OWNER(registration, pt_table, registration);
    const pt_table_metadata *listing = find_listing(result->manifest, table);
    if (listing && (listing->file_size != table->file_size ||
                    !pt_slice_equal(listing->properties, pt_buffer_slice(&table->property_bytes))))
        result->differs = true;
}

static petal_status read_manifest(petal_db *db, pt_manifest *manifest, petal_error *error)
{
    const bool is_first = !pt_db_view(db);
    const petal_status status = pt_store_read_manifest(&db->folder, manifest, error);
    if (status == PETAL_NOT_FOUND && !is_first)
        return store_is_gone(db, error);
    TRY(status);
    if (manifest->tables.size)
        qsort(manifest->tables.data, PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata),
              sizeof(pt_table_metadata), by_number);
    if (is_first)
        db->table_set.store_id = manifest->state.store_id;
    comparison result = {manifest, manifest->state.store_id != db->table_set.store_id};
    pt_table_set_visit(&db->table_set, compare_with_listing, &result);
    return result.differs ? store_is_gone(db, error) : PETAL_OK;
}

/* `kept` has room for a table for each listing. */
static petal_status list_tables(petal_db *db, const pt_manifest *manifest, pt_table **kept, pt_edit *edit,
                                petal_error *error)
{
    const pt_table_metadata *listings = PT_ARRAY(&manifest->tables, const pt_table_metadata);
    const pt_view *old = pt_db_view(db);
    for (size_t i = 0; old && i < pt_version_file_count(old->version); i++) {
        const pt_table_metadata *listing = find_listing(manifest, old->version->tables[i]);
        if (listing)
            kept[listing - listings] = old->version->tables[i];
    }
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++) {
        pt_table *opened = NULL;
        if (!kept[i])
            TRY(pt_manifest_open_table(&listings[i], &db->table_set, &opened, error));
        const petal_status status =
            pt_edit_add(edit, opened ? opened : kept[i], (unsigned)listings[i].level, error);
        pt_table_unref(opened);
        TRY(status);
    }
    return PETAL_OK;
}

static petal_status open_version(attempt *self, petal_error *error)
{
    petal_db *db = self->db;
    const bool must_pin = !db->follower->lock.held;
    const size_t count = PT_ARRAY_COUNT(&self->manifest.tables, pt_table_metadata);
    if (must_pin && count > db->table_set.files.limit)
        return PETAL_BUSY;

    pt_table **kept = pt_alloc_zeroed(count + 1, sizeof(pt_table *));
    pt_edit edit = {.sequence = self->manifest.sequence, .replica = self->manifest.replica};
    petal_status status =
        kept ? list_tables(db, &self->manifest, kept, &edit, error) : pt_error_no_memory(error);
    if (status == PETAL_OK)
        status = pt_version_new(NULL, &edit, &self->version, error);
    pt_edit_deinit(&edit);
    pt_free(kept);
    TRY(status);

    if (must_pin)
        TRY(pt_pin_tables(self->version, error));
    return db->options.preload_filters ? pt_version_load_filters(self->version, error) : PETAL_OK;
}

/* ---- The WALs ---- */

static petal_status read_new_records(attempt *self, const pt_store_state *state, petal_error *error)
{
    pt_follower *follower = self->db->follower;
    follower->replay.closed = state->closed_cleanly;
    follower->replay.synced = pt_store_synced(state, self->synced);
    return pt_replay_new_records(&follower->replay, &follower->wals, &self->wals, error);
}

/* Fills the memtable that goes with the new manifest. That is the current one, unless there has
 * been a flush. */
static petal_status fill_memtable(attempt *self, pt_replay *replay, petal_error *error)
{
    petal_db *db = self->db;
    const pt_manifest *manifest = &self->manifest;
    const pt_view *old = pt_db_view(db);
    if (old && old->version->sequence == manifest->sequence &&
        db->follower->replay.first_wal == manifest->state.first_wal &&
        db->follower->replay.mapped == ((manifest->state.features & PT_FEATURE_ZERO_TAILS) != 0)) {
        self->memtable = pt_memtable_ref(old->memtables[PT_ACTIVE]);
        TRY(read_new_records(self, &manifest->state, error));
        *replay = db->follower->replay;
        return PETAL_OK;
    }
    self->memtable = pt_memtable_new(manifest->state.settings.memtable_size);
    if (!self->memtable)
        return pt_error_no_memory(error);
    *replay = pt_replay_after(&db->folder, manifest, self->synced, self->memtable);
    return pt_replay_wals(replay, &self->wals, error);
}

/* ---- Catching up ---- */

static void follow_log_time(petal_db *db, const pt_version *version, const pt_replay *replay)
{
    const pt_memtable *memtable = replay->context;
    pt_clock_set_log_time(&db->clock,
                          pt_replica_state_after(version->replica, memtable, replay->sequence).position.time);
}

static void publish(attempt *self, const pt_replay *replay)
{
    petal_db *db = self->db;
    const pt_manifest *manifest = &self->manifest;
    if (!pt_db_view(db))
        pt_db_note_recovery(db, manifest, replay);
    follow_log_time(db, self->version, replay);
    db->table_set.next_number = PT_MAX(db->table_set.next_number, manifest->state.next_number);

    /* Lookups take the view and then the sequence, and the new tables may lack the versions that an earlier
     * sequence needs. So the sequence rises before the view changes. It falls only after the view has
     * changed, and only if writes were lost: someone may have put older files in the store's place. */
    pt_mutex_lock(&db->mutex);
    db->settings = manifest->state.settings;
    db->lineage = manifest->state.lineage;
    db->first_wal = manifest->state.first_wal;
    atomic_store(&db->sequence, PT_MAX(pt_db_sequence(db), replay->sequence));
    pt_db_publish(db, self->view, self->memtable, NULL, self->version);
    atomic_store(&db->sequence, replay->sequence);
    pt_mutex_unlock(&db->mutex);
    self->view = NULL;

    pt_follower *follower = db->follower;
    follower->replay = *replay;
    follower->state = manifest->state;
    follower->digest.size = manifest->file.size;
    memcpy(follower->digest.checksum,
           manifest->file.data + manifest->file.size - sizeof follower->digest.checksum,
           sizeof follower->digest.checksum);
}

static petal_status advance(attempt *self, petal_error *error)
{
    petal_db *db = self->db;
    bool unchanged = false;
    self->synced = pt_synced_read(&db->folder);
    TRY(pt_wal_find_again(&db->folder, &db->follower->wals, &self->wals, error));
    if (pt_db_view(db))
        TRY(manifest_is_unchanged(db, &unchanged, error));
    if (unchanged) {
        TRY(read_new_records(self, &db->follower->state, error));
        follow_log_time(db, pt_db_view(db)->version, &db->follower->replay);
        atomic_store(&db->sequence, db->follower->replay.sequence);
        return PETAL_OK;
    }

    pt_replay replay = {0};
    TRY(read_manifest(db, &self->manifest, error));
    TRY(open_version(self, error));
    self->view = pt_view_new();
    if (!self->view)
        return pt_error_no_memory(error);
    TRY(fill_memtable(self, &replay, error));
    publish(self, &replay);
    return PETAL_OK;
}

static petal_status try_to_catch_up(petal_db *db, petal_error *error)
{
    attempt self = {.db = db};
    const petal_status status = advance(&self, error);
    if (status == PETAL_OK) {
        const pt_buffer earlier = db->follower->wals;
        db->follower->wals = self.wals;
        self.wals = earlier;
    }
    pt_view_unref(self.view);
    pt_memtable_unref(self.memtable);
    pt_version_unref(self.version);
    pt_manifest_deinit(&self.manifest);
    pt_buffer_deinit(&self.wals);
    return status;
}

/* A later open may have gone on with the reserve's WAL since the manifest was read. A backup must not credit
 * its writes to this one. After a failure the keys are still right. */
static void catch_up_with_lineage(petal_db *db)
{
    bool unchanged = false;
    while (db->follower->state.reserve_wal && manifest_is_unchanged(db, &unchanged, NULL) == PETAL_OK &&
           !unchanged && try_to_catch_up(db, NULL) == PETAL_OK)
        continue;
}

static petal_status catch_up(petal_db *db, petal_error *error)
{
    pt_reader_lock *lock = &db->follower->lock;
    petal_error failure = {0};
    petal_status status = try_to_catch_up(db, &failure);
    /* A file that has just been deleted looks like damage, and too many tables give PETAL_BUSY. */
    if (!lock->held && (status == PETAL_CORRUPT || status == PETAL_NOT_FOUND || status == PETAL_BUSY)) {
        status = pt_reader_lock_take(lock, &failure);
        if (status == PETAL_OK)
            status = try_to_catch_up(db, &failure);
    }
    /* So does a full disk's manifest that counts on writes which came after the WALs were sized. */
    if (status == PETAL_CORRUPT)
        status = try_to_catch_up(db, &failure);
    if (status == PETAL_OK)
        catch_up_with_lineage(db);
    pt_db_free_retired_views(db);
    if (pt_db_view(db))
        pt_reader_lock_try_release(lock, pt_db_view(db)->version, status == PETAL_OK);
    return status == PETAL_OK ? PETAL_OK : pt_error_copy(error, &failure);
}

petal_status pt_follower_open(petal_db *db, petal_error *error)
{
    db->follower = pt_alloc_zeroed(1, sizeof *db->follower);
    if (!db->follower)
        return pt_error_no_memory(error);
    db->follower->mutex = PT_MUTEX_INIT;
    TRY(pt_table_set_init(&db->table_set, &db->folder, 0, &db->options, error));
    TRY(pt_reader_lock_init(&db->follower->lock, &db->table_set, error));
    return catch_up(db, error);
}

void pt_follower_close(petal_db *db)
{
    if (!db->follower)
        return;
    pt_reader_lock_deinit(&db->follower->lock);
    pt_buffer_deinit(&db->follower->wals);
    pt_mutex_deinit(&db->follower->mutex);
    pt_free(db->follower);
    db->follower = NULL;
}

petal_status petal_refresh(petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (!db->follower)
        return PETAL_OK; /* A writer is always up to date. */
    pt_mutex_lock(&db->follower->mutex);
    const petal_status status = catch_up(db, error);
    pt_mutex_unlock(&db->follower->mutex);
    return status;
}
