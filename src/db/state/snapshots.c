#include "db/state/snapshots.h"

#include "base/alloc.h"
#include "db/state/expiry.h"
#include "db/state/private.h"

/* Under the mutex: a job either lists this snapshot, or began before it and has only entries it sees. */
void pt_snapshots_add(pt_state *state, petal_snapshot *snapshot)
{
    pt_state_private *own = state->own;
    pt_mutex_lock(&own->mutex);
    snapshot->sequence = pt_state_sequence(state);
    snapshot->time = pt_expiry_for_reads(state, snapshot->sequence);
    snapshot->view = state->options.read_only || state->sharing ? pt_view_ref(pt_state_view(state)) : NULL;
    pt_list_append(&own->snapshots, &snapshot->link);
    own->snapshot_count++;
    pt_mutex_unlock(&own->mutex);
}

void pt_snapshots_remove(pt_state *state, petal_snapshot *snapshot)
{
    pt_view_unref(snapshot->view);
    pt_mutex_lock(&state->own->mutex);
    pt_list_remove(&snapshot->link);
    state->own->snapshot_count--;
    pt_mutex_unlock(&state->own->mutex);
}

pt_job_start pt_snapshots_start_job(pt_state *state, bool is_flush)
{
    pt_state_private *own = state->own;
    pt_mutex_lock(&own->mutex);
    pt_view *view = pt_view_ref(pt_state_view(state));
    const pt_replica_state saved = pt_replica_state_after(
        view->version->replica, is_flush ? pt_view_oldest_memtable(view) : NULL, PT_MAX_SEQUENCE);
    uint64_t *sequences = pt_alloc_zeroed(own->snapshot_count, sizeof *sequences);
    pt_horizon horizon = {sequences, 0, pt_expiry_for_changes(state, saved, pt_state_sequence(state))};
    for (pt_list *link = own->snapshots.next; sequences && link != &own->snapshots; link = link->next) {
        const petal_snapshot *snapshot = PT_LIST_OWNER(link, petal_snapshot, link);
        if (snapshot->view)
            continue;
        const size_t older = horizon.snapshot_count++;
        PT_ASSERT(older == 0 || sequences[older - 1] <= snapshot->sequence);
        sequences[older] = snapshot->sequence;
        pt_expiry_hold_back(&horizon.time, saved, &snapshot->time, older == 0);
    }
    const pt_settings settings = own->settings;
    pt_mutex_unlock(&own->mutex);
    return (pt_job_start){view, sequences, horizon, settings};
}
