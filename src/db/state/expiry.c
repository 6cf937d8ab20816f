#include "db/state/expiry.h"

#include "db/state/private.h"

#define MEMTABLE_SHARE_WORTH_A_FLUSH 16

pt_timeline pt_expiry_for_changes(pt_state *state, pt_replica_state saved, uint64_t sequence)
{
    return saved.is_replica ? (pt_timeline){.now = pt_time_from_seconds(saved.position.time)}
                            : pt_expiry_for_reads(state, sequence);
}

void pt_expiry_hold_back(pt_timeline *time, pt_replica_state saved, const pt_timeline *snapshot,
                         bool is_oldest)
{
    const uint64_t earliest = PT_MIN(time->now, snapshot->now);
    if (is_oldest && !saved.is_replica)
        *time = *snapshot; /* Every later reader has its steps, or higher ones. */
    time->now = earliest;
}

static uint64_t first_after(uint64_t earliest, uint64_t expiry, uint64_t after)
{
    return expiry > after ? pt_first_expiry(earliest, expiry) : earliest;
}

/* A replica's time moves only with its writes, so for that nothing falls due by waiting. */
uint64_t pt_expiry_next_due(pt_state *state, uint64_t after)
{
    pt_mutex_lock(&state->own->mutex);
    const pt_view *view = pt_state_view(state);
    const pt_version *version = view->version;
    uint64_t earliest = first_after(0, pt_counter_get(&view->memtables[PT_ACTIVE]->last_expiry), after);
    for (size_t i = 0; i < version->table_count; i++)
        earliest = first_after(earliest, pt_properties_expiry_due(&version->tables[i]->properties), after);
    PT_ASSERT(pt_time_from_seconds(version->replica.position.time) <= state->clock.log_time);
    const bool is_replica = version->replica.is_replica;
    pt_mutex_unlock(&state->own->mutex);
    return is_replica ? 0 : earliest;
}

/* A replica's tables expire only as flushes save the log time, and a quiet one may take days to fill its
 * memtable. */
bool pt_expiry_awaits_flush(const pt_version *version, const pt_memtable *memtable)
{
    const uint64_t saved = version->replica.position.time;
    const uint64_t now = pt_replica_state_after(version->replica, memtable, PT_MAX_SEQUENCE).position.time;
    uint64_t bytes = 0;
    for (size_t i = 0; saved < now && i < version->table_count; i++) {
        const uint64_t due = version->tables[i]->properties.expiry_due;
        bytes += saved < due && due <= now ? version->tables[i]->file_size : 0;
    }
    return bytes > memtable->capacity / MEMTABLE_SHARE_WORTH_A_FLUSH;
}
