#include "db/commit/wals.h"

#include "db/directory/file_numbers.h"
#include "db/directory/locks.h"
#include "db/state/reserve.h"
#include "wal/replay.h"

#define FIRST_LIMIT (UINT64_C(128) << 10)

static petal_status create_wal(pt_commit *self, petal_error *error)
{
    pt_state *state = self->state;
    self->common->wal_name_unsynced = true;
    const pt_file_id id = {PT_FILE_WAL, state->table_set.store_id, pt_next_file_number(&state->table_set)};
    TRY(pt_wal_writer_open(&self->wal, &state->folder, id, error));
    self->common->newest_wal = id.number;
    if (pt_state_maps_wal(state))
        pt_wal_writer_map(&self->wal);
    return PETAL_OK;
}

/* Another handle may have made it already. One handle's failure retires it for all. */
static petal_status open_shared_wal(pt_commit *self, petal_error *error)
{
    petal_status status = self->wal.id.number ? PETAL_OK : create_wal(self, error);
    if (status == PETAL_OK)
        status = pt_wal_writer_join(&self->wal, &self->state->folder, error);
    if (status != PETAL_OK)
        pt_state_change_wal_health(self->state, PT_WAL_SOUND, PT_WAL_TORN);
    return status;
}

/* The reserve grows with the store, so it is looked at with each new WAL, and each time that doubles. */
petal_status pt_leader_prepare_wal(pt_commit *commit, petal_error *error)
{
    pt_state *state = commit->state;
    const uint64_t limit = PT_MAX(2 * commit->wal.size, FIRST_LIMIT);
    if (!pt_wal_writer_is_open(&commit->wal))
        TRY(commit->follower   ? open_shared_wal(commit, error)
            : commit->wal.size ? pt_wal_writer_join(&commit->wal, &state->folder, error)
                               : create_wal(commit, error));
    pt_reserve_keep(state, commit->wal.size);
    commit->wal.limit = limit;
    return PETAL_OK;
}

/* The flushing memtable's too, and their names. */
static petal_status sync_wals(pt_commit *self, petal_error *error)
{
    pt_state *state = self->state;
    const bool has_wal = pt_wal_writer_is_open(&self->wal);
    TRY(pt_state_sync_flushing_wal(state, error));
    /* Other handles may have written to WALs that this one has not opened. Even those that the manifest
     * retires count, since that may not be durable yet. */
    if (self->follower && (self->common->wal_name_unsynced || !has_wal))
        TRY(pt_wal_sync_all(&state->folder, 0, error));
    else if (self->common->wal_name_unsynced)
        TRY(pt_folder_sync(&state->folder, error));
    self->common->wal_name_unsynced = false;
    pt_counter_bump(&self->wal_syncs, 1);
    if (has_wal)
        TRY(pt_file_sync(&self->wal.file, error));
    if (self->common->wal_health == PT_WAL_IN_DOUBT) /* Since this commit began. */
        return pt_error_set(error, PETAL_IO, "%s: a WAL has failed, and may have lost earlier writes",
                            state->folder.path);
    /* After the sync: whoever takes the lock later than this check will find the writes. */
    TRY(pt_store_check_lock(&state->locks, error));
    return has_wal ? pt_store_check_wal(&self->wal.file, error) : PETAL_OK;
}

petal_status pt_leader_sync_through(pt_commit *commit, uint64_t sequence, petal_error *error)
{
    pt_state *state = commit->state;
    PT_ASSERT(pt_state_is_leader(state) && sequence > commit->common->synced_sequence);
    const petal_status status = sync_wals(commit, error);
    if (status != PETAL_OK) {
        state->common->wal_health = PT_WAL_IN_DOUBT;
        return status;
    }
    commit->common->synced_sequence = sequence;
    if (commit->common->newest_wal)
        pt_synced_write(&commit->synced_file, &state->folder,
                        (pt_synced){pt_state_open_id(state), commit->common->newest_wal, sequence});
    return PETAL_OK;
}

/* A failure to write it back would go unheard once it is closed, so it is synced first. */
petal_status pt_leader_rest(pt_commit *commit, petal_error *error)
{
    const uint64_t sequence = pt_state_sequence(commit->state);
    if (commit->common->wal_health == PT_WAL_SOUND && pt_wal_writer_is_open(&commit->wal) &&
        commit->wal.size > 0) {
        if (commit->common->synced_sequence < sequence)
            TRY(pt_leader_sync_through(commit, sequence, error));
        pt_wal_writer_rest(&commit->wal);
    }
    pt_file_close(&commit->synced_file);
    return PETAL_OK;
}

/* ---- Sealing ---- */

static petal_status cut_wal(const pt_state *state, pt_file_id id, uint64_t size, petal_error *error)
{
    const bool is_near = pt_file_number_is_near(id.number, *state->table_set.next_number);
    const petal_status proof = pt_file_prove_ours(&state->folder, id, is_near, error);
    if (proof != PETAL_OK)
        return proof == PETAL_NOT_FOUND ? PETAL_OK : proof;
    pt_file file;
    TRY(pt_file_open(&file, &state->folder, pt_file_name(id).text, PT_OPEN_UPDATE, error));
    const petal_status status = pt_file_truncate(&file, size, error);
    pt_file_close(&file);
    return status;
}

/* What follows the last write is torn, or was dropped by recovery. The reserve's WAL keeps its space. */
static petal_status cut_wals(const pt_commit *self, pt_buffer *wals, petal_error *error)
{
    const pt_state *state = self->state;
    const pt_wal_writer *last = &self->wal;
    TRY(pt_wal_find_all(&state->folder, wals, error));
    for (size_t i = 0; last->id.number && i < PT_ARRAY_COUNT(wals, pt_wal_file); i++) {
        const pt_wal_file wal = PT_ARRAY(wals, const pt_wal_file)[i];
        const uint64_t end = wal.number == last->id.number ? last->size : 0;
        if (wal.number >= last->id.number && wal.number != state->common->reserve_wal && wal.size > end)
            TRY(cut_wal(state, (pt_file_id){PT_FILE_WAL, state->table_set.store_id, wal.number}, end, error));
    }
    return PETAL_OK;
}

static petal_status seal_torn_wals(pt_commit *self, petal_error *error)
{
    pt_state *state = self->state;
    pt_wal_writer_close(&self->wal);
    pt_buffer wals = {0};
    petal_status status = cut_wals(self, &wals, error);
    pt_buffer_deinit(&wals);
    TRY(status);
    status = pt_wal_sync_all(&state->folder, state->first_wal, error);
    if (status != PETAL_NO_MEMORY)
        pt_state_change_wal_health(state, PT_WAL_TORN, status == PETAL_OK ? PT_WAL_SEALED : PT_WAL_IN_DOUBT);
    return status;
}

petal_status pt_leader_seal_wals(pt_commit *commit, petal_error *error)
{
    pt_state *state = commit->state;
    /* Through the descriptors that wrote them, which are sure to hear of a failure. */
    if (state->common->wal_health != PT_WAL_IN_DOUBT &&
        commit->common->synced_sequence < pt_state_sequence(state))
        TRY(pt_leader_sync_through(commit, pt_state_sequence(state), error));
    if (state->common->wal_health == PT_WAL_TORN)
        TRY(seal_torn_wals(commit, error));
    /* Last, since another thread may have found that out meanwhile. */
    if (state->common->wal_health == PT_WAL_IN_DOUBT)
        return pt_error_set(error, PETAL_NO_SPACE, "the disk of %s is full, and its WAL could not be synced",
                            state->folder.path);
    pt_reserve_note_sealed(state);
    return PETAL_OK;
}
