/* Opening a read-only handle and refreshing it are one step, catching up: see how far the WALs were synced,
 * size them, look at the manifest, and read the records that are new. The WALs come before the manifest.
 * However far the writer gets in between, those of them that the manifest still needs go on from where its
 * tables end.
 *
 * What has not changed is kept. A table that is still listed keeps its descriptor, filter and cached blocks,
 * and the memtable grows until the writer flushes, as the writer's own does.
 *
 * The first try does not put deletion off, so no crowd of readers can keep a writer from deleting. If a file
 * is deleted before the reader has opened it, the second try does.
 *
 * Invariant: a view is a prefix of the writer's history, in whole batches. A failure leaves it as it was. */
#include "db/follower/follower.h"

#include "base/alloc.h"
#include "db/directory/folder.h"
#include "db/follower/pins.h"
#include "db/state/expiry.h"
#include "db/state/obsolete_files.h"
#include "db/state/recovery.h"

#include <stdlib.h>

/* A manifest ends in the checksum of all its fields, so this tells one from another. */
typedef struct manifest_digest {
    uint64_t size;
    uint8_t checksum[8];
} manifest_digest;

struct pt_follower {
    pt_state *state;
    pt_mutex mutex;      /* One refresh at a time. Guards the rest. */
    const pt_view *view; /* The current one, or NULL. Only the follower replaces it. */
    pt_reader_locks locks;
    manifest_digest digest;
    pt_store_state manifest; /* What that manifest says. */
    pt_buffer wals;          /* Of pt_wal_file: as they were at the last success. */
    pt_replay replay;        /* Into the current view's memtable. */
};

/* What one try holds. */
typedef struct attempt {
    pt_follower *follower;
    pt_synced synced;
    pt_buffer wals;
    pt_manifest manifest;
    pt_version *version;
    pt_memtable *memtable;
    pt_view *view;
} attempt;

/* ---- The manifest and its tables ---- */

static petal_status manifest_is_unchanged(const pt_follower *follower, bool *unchanged, petal_error *error)
{
    const manifest_digest *known = &follower->digest;
    manifest_digest found = {0};
    petal_status status = pt_folder_file_size(&follower->state->folder, PT_MANIFEST_NAME, &found.size, error);
    if (status == PETAL_OK && found.size == known->size)
        status =
            pt_folder_read(&follower->state->folder, PT_MANIFEST_NAME, found.size - sizeof found.checksum,
                           found.checksum, sizeof found.checksum, error);
    *unchanged = status == PETAL_OK && memcmp(&found, known, sizeof found) == 0;
    return status == PETAL_NOT_FOUND || status == PETAL_CORRUPT ? PETAL_OK : status;
}

static petal_status store_is_gone(const pt_follower *follower, petal_error *error)
{
    return pt_error_set(error, PETAL_NOT_FOUND,
                        "the store that this handle opened at %s has been deleted or replaced; open it again",
                        follower->state->folder.path);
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

static petal_status read_manifest(pt_follower *follower, pt_manifest *manifest, petal_error *error)
{
    const bool is_first = !follower->view;
    const petal_status status = pt_store_read_manifest(&follower->state->folder, manifest, error);
    if (status == PETAL_NOT_FOUND && !is_first)
        return store_is_gone(follower, error);
    TRY(status);
    if (manifest->tables.size)
        qsort(manifest->tables.data, PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata),
              sizeof(pt_table_metadata), by_number);
    if (is_first)
        follower->state->table_set.store_id = manifest->state.store_id;
    comparison result = {manifest, manifest->state.store_id != follower->state->table_set.store_id};
    pt_table_set_visit(&follower->state->table_set, compare_with_listing, &result);
    return result.differs ? store_is_gone(follower, error) : PETAL_OK;
}

static petal_status open_version(attempt *self, petal_error *error)
{
    pt_follower *follower = self->follower;
    const bool must_pin = !follower->locks.defers_deletion;
    const size_t count = PT_ARRAY_COUNT(&self->manifest.tables, pt_table_metadata);
    if (must_pin && count > follower->state->table_set.files.limit)
        return PETAL_BUSY;

    TRY(pt_manifest_open_version(&self->manifest, &follower->state->table_set,
                                 follower->view ? follower->view->version : NULL, &self->version, error));
    if (must_pin)
        TRY(pt_pin_tables(self->version, error));
    return follower->state->options.preload_filters ? pt_version_load_filters(self->version, error)
                                                    : PETAL_OK;
}

/* ---- The WALs ---- */

static petal_status read_new_records(attempt *self, const pt_store_state *state, petal_error *error)
{
    pt_follower *follower = self->follower;
    follower->replay.closed = state->closed_cleanly;
    follower->replay.synced = pt_store_synced(state, self->synced);
    return pt_replay_new_records(&follower->replay, &follower->wals, &self->wals, error);
}

/* Fills the memtable that goes with the new manifest. That is the current one, unless there has
 * been a flush. */
static petal_status fill_memtable(attempt *self, pt_replay *replay, petal_error *error)
{
    pt_follower *follower = self->follower;
    const pt_manifest *manifest = &self->manifest;
    const pt_view *old = follower->view;
    if (old && old->version->sequence == manifest->sequence &&
        follower->replay.first_wal == manifest->state.first_wal &&
        follower->replay.mapped == ((manifest->state.features & PT_FEATURE_ZERO_TAILS) != 0)) {
        self->memtable = pt_memtable_ref(old->memtables[PT_ACTIVE]);
        TRY(read_new_records(self, &manifest->state, error));
        *replay = follower->replay;
        return PETAL_OK;
    }
    self->memtable = pt_memtable_new(manifest->state.settings.memtable_size);
    if (!self->memtable)
        return pt_error_no_memory(error);
    *replay = pt_replay_after(&follower->state->folder, manifest, self->synced, self->memtable);
    return pt_replay_wals(replay, &self->wals, error);
}

/* ---- Catching up ---- */

static void publish(attempt *self, const pt_replay *replay)
{
    pt_follower *follower = self->follower;
    const pt_manifest *manifest = &self->manifest;
    pt_state_adopt(follower->state, manifest, self->version, replay, self->view);
    follower->view = self->view;
    self->view = NULL;
    follower->replay = *replay;
    follower->manifest = manifest->state;
    follower->digest.size = manifest->file.size;
    memcpy(follower->digest.checksum,
           manifest->file.data + manifest->file.size - sizeof follower->digest.checksum,
           sizeof follower->digest.checksum);
}

static petal_status advance(attempt *self, petal_error *error)
{
    pt_follower *follower = self->follower;
    bool unchanged = false;
    self->synced = pt_synced_read(&follower->state->folder);
    TRY(pt_wal_find_again(&follower->state->folder, &follower->wals, &self->wals, error));
    if (follower->view)
        TRY(manifest_is_unchanged(follower, &unchanged, error));
    if (unchanged) {
        TRY(read_new_records(self, &follower->manifest, error));
        pt_state_adopt_records(follower->state, follower->view->version, &follower->replay);
        return PETAL_OK;
    }

    pt_replay replay = {0};
    TRY(read_manifest(follower, &self->manifest, error));
    TRY(open_version(self, error));
    self->view = pt_view_new();
    if (!self->view)
        return pt_error_no_memory(error);
    TRY(fill_memtable(self, &replay, error));
    publish(self, &replay);
    return PETAL_OK;
}

static petal_status try_to_catch_up(pt_follower *follower, petal_error *error)
{
    attempt self = {.follower = follower};
    const petal_status status = advance(&self, error);
    if (status == PETAL_OK) {
        const pt_buffer earlier = follower->wals;
        follower->wals = self.wals;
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
static void catch_up_with_lineage(pt_follower *follower)
{
    bool unchanged = false;
    while (follower->manifest.reserve_wal && manifest_is_unchanged(follower, &unchanged, NULL) == PETAL_OK &&
           !unchanged && try_to_catch_up(follower, NULL) == PETAL_OK)
        continue;
}

static petal_status catch_up(pt_follower *follower, petal_error *error)
{
    pt_mutex_assert_held(&follower->mutex);
    pt_reader_locks *locks = &follower->locks;
    petal_error failure = {0};
    petal_status status = try_to_catch_up(follower, &failure);
    /* A file that has just been deleted looks like damage, and too many tables give PETAL_BUSY. */
    if (!locks->defers_deletion &&
        (status == PETAL_CORRUPT || status == PETAL_NOT_FOUND || status == PETAL_BUSY)) {
        status = pt_reader_locks_defer_deletion(locks, &failure);
        if (status == PETAL_OK)
            status = try_to_catch_up(follower, &failure);
    }
    /* So does a full disk's manifest that counts on writes which came after the WALs were sized. */
    if (status == PETAL_CORRUPT)
        status = try_to_catch_up(follower, &failure);
    if (status == PETAL_OK)
        catch_up_with_lineage(follower);
    pt_state_free_retired_views(follower->state);
    if (follower->view)
        pt_pins_try_allow_deletion(locks, &follower->state->table_set, follower->view->version,
                                   status == PETAL_OK);
    PT_ASSERT(!follower->view || locks->defers_deletion || pt_pins_cover(follower->view->version));
    return pt_error_report(error, status, &failure);
}

petal_status pt_follower_refresh(pt_follower *follower, petal_error *error)
{
    pt_mutex_lock(&follower->mutex);
    const petal_status status = catch_up(follower, error);
    pt_mutex_unlock(&follower->mutex);
    return status;
}

petal_status pt_follower_open(pt_state *state, pt_follower **out, petal_error *error)
{
    pt_follower *follower = *out = pt_alloc(sizeof *follower);
    if (!follower)
        return pt_error_no_memory(error);
    *follower = (pt_follower){.state = state, .mutex = PT_MUTEX_INIT(PT_RANK_FOLLOWER)};
    TRY(pt_table_set_init(&state->table_set, &state->folder, 0, &state->options, error));
    TRY(pt_reader_locks_open(&follower->locks, &state->folder, error));
    return pt_follower_refresh(follower, error);
}

void pt_follower_close(pt_follower *follower)
{
    if (!follower)
        return;
    pt_reader_locks_close(&follower->locks);
    pt_buffer_deinit(&follower->wals);
    pt_mutex_deinit(&follower->mutex);
    pt_free(follower);
}
