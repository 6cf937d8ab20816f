#include "db/state/recovery.h"

#include "db/state/expiry.h"
#include "db/state/private.h"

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

pt_replay pt_replay_into_state(pt_state *state, uint64_t wal, uint64_t offset)
{
    return (pt_replay){.folder = &state->folder,
                       .store_id = state->table_set.store_id,
                       .first_wal = state->first_wal,
                       .apply = apply_record,
                       .context = state->memtable,
                       .sequence = pt_state_sequence(state),
                       .gap_wal = wal,
                       .gap_offset = offset,
                       .resume_wal = wal,
                       .resume_offset = offset};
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

static void note_first_manifest(pt_state *state, const pt_manifest *manifest, const pt_replay *replay)
{
    pt_memtable *memtable = replay->context;
    state->recovery = (pt_recovery){.recovered_writes = replay->sequence - manifest->sequence -
                                                        pt_counter_get(&memtable->position_count),
                                    .dropped_writes = replay->dropped_writes,
                                    .dropped_wal_bytes = replay->found_bytes - replay->used_bytes,
                                    .was_closed_cleanly = manifest->state.closed_cleanly};
    if (state->options.read_only)
        return;
    state->own->features = manifest->state.features | (pt_state_maps_wal(state) ? PT_FEATURE_ZERO_TAILS : 0);
    state->own->list = manifest->state.list;
    state->common->manifest_state = PT_MANIFEST_INHERITED;
    state->common->reserve_wal = manifest->state.reserve_wal;
    /* The file SYNCED will not speak for this open's manifests. */
    state->common->wals_reach = replay->synced.sequence;
    state->common->wal_health = PT_WAL_TORN;
    state->common->synced_sequence = manifest->sequence;
    state->common->wal = replay->resume_wal ? replay->resume_wal : replay->first_wal;
    state->common->wal_size = replay->resume_offset;
    state->common->sequence = replay->sequence;
    state->memtable = memtable;
}

static void follow_position(pt_state *state, const pt_version *version, const pt_replay *replay)
{
    pt_expiry_follow(state,
                     pt_replica_state_after(version->replica, replay->context, replay->sequence).position);
}

void pt_state_adopt_records(pt_state *state, const pt_version *version, const pt_replay *replay)
{
    PT_ASSERT(state->options.read_only && replay->sequence >= pt_state_sequence(state));
    follow_position(state, version, replay);
    atomic_store(&state->sequence, replay->sequence);
}

void pt_state_adopt(pt_state *state, const pt_manifest *manifest, pt_version *version,
                    const pt_replay *replay, pt_view *view)
{
    PT_ASSERT(state->options.read_only || !state->readers.current);
    if (!state->readers.current)
        note_first_manifest(state, manifest, replay);
    follow_position(state, version, replay);
    pt_raise(state->table_set.next_number, manifest->state.next_number);

    /* Lookups take the view and then the sequence, and the new tables may lack the versions that an earlier
     * sequence needs. So the sequence rises before the view changes. It falls only after the view has
     * changed, and only if writes were lost: someone may have put older files in the store's place. */
    pt_mutex_lock(&state->own->mutex);
    state->own->settings = manifest->state.settings;
    state->own->lineage = manifest->state.lineage;
    state->first_wal = manifest->state.first_wal;
    atomic_store(&state->sequence, PT_MAX(pt_state_sequence(state), replay->sequence));
    pt_state_publish(state, view, replay->context, NULL, version);
    atomic_store(&state->sequence, replay->sequence);
    pt_mutex_unlock(&state->own->mutex);
}
