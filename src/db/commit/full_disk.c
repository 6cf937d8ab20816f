#include "db/commit/full_disk.h"

#include "db/commit/wals.h"
#include "db/state/reserve.h"
#include "entry/batch.h"

#define SHARE_FOR_RANGES 8

/* ---- Deleting ---- */

bool pt_leader_may_use_reserve(const pt_commit *commit, petal_slice batch)
{
    return commit->common->wal_health != PT_WAL_IN_DOUBT && !pt_batch_has(batch, PT_PUT) &&
           !pt_batch_has(batch, PT_PUT_EXPIRING);
}

static petal_status open_in_place(pt_commit *self, petal_error *error)
{
    /* A synced record in the reserve is of no use unless all earlier ones are durable. */
    pt_state_change_wal_health(self->state, PT_WAL_SOUND, PT_WAL_TORN);
    TRY(pt_leader_seal_wals(self, error));
    pt_file_id id;
    uint64_t capacity = 0;
    TRY(pt_reserve_make_wal(self->state, &id, &capacity, error));
    self->common->wal_name_unsynced = true;
    self->common->newest_wal = id.number;
    pt_wal_writer *wal = &self->wal;
    pt_wal_writer_close(wal);
    return pt_wal_writer_open_in_place(wal, &self->state->folder, id,
                                       wal->id.number == id.number ? wal->size : 0, capacity, error);
}

static bool is_open_in_place(const pt_commit *self)
{
    return self->wal.capacity && self->common->wal_health == PT_WAL_SEALED &&
           pt_reserve_is_usable(self->state);
}

/* Scattered deletes may fill the WAL and free no table, so they leave room for a range delete that will. */
bool pt_leader_reserve_takes(const pt_commit *commit, petal_slice batch)
{
    const pt_wal_writer *wal = &commit->wal;
    const size_t kept = pt_batch_has(batch, PT_DELETE_RANGE) ? 0 : (size_t)wal->capacity / SHARE_FOR_RANGES;
    return is_open_in_place(commit) && pt_wal_fits_in_place(wal, batch.size + kept);
}

petal_status pt_leader_open_reserve(pt_commit *commit, petal_slice batch, petal_error *error)
{
    if (!is_open_in_place(commit))
        TRY(open_in_place(commit, error));
    if (pt_leader_reserve_takes(commit, batch))
        return PETAL_OK;
    return pt_error_set(
        error, PETAL_NO_SPACE,
        "the disk of %s is full, and the space that the store keeps back has no room for this "
        "delete%s",
        commit->state->folder.path,
        pt_batch_has(batch, PT_DELETE_RANGE) ? "" : "; a range delete can still make room");
}

/* ---- Reclaiming ---- */

bool pt_leader_reclaim(pt_commit *commit)
{
    bool any = pt_reserve_reclaim_inherited_files(commit->state);
    const bool was_torn = commit->common->wal_health == PT_WAL_TORN;
    if (pt_leader_seal_wals(commit, NULL) != PETAL_OK)
        return any;
    any = pt_scheduler_reclaim_tables(commit->scheduler) || any;
    return pt_scheduler_reclaim_flush(commit->scheduler) || any || was_torn;
}

petal_status pt_retry_with_room(bool (*reclaim)(pt_commit *), pt_commit *commit, pt_work *work, void *context,
                                petal_error *error)
{
    petal_error own = {0};
    petal_status status = work(context, &own);
    while (status == PETAL_NO_SPACE && reclaim(commit))
        status = work(context, &own);
    return pt_error_report(error, status, &own);
}
