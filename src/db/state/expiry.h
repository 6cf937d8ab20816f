/* The one source of the time by which entries expire. No other file of the open store reads the clock for
 * that, or asks whether the store is a replica in order to tell the time.
 *
 * A plain store goes by its clock (tree/expiry_clock.h). So do a replica's reads. But whatever changes a
 * replica must come out the same on all of them, and goes by the time that the log supplies with a position.
 *
 * Invariant: the time for a change is never later than the time for the reads that follow it. */
#ifndef PT_DB_STATE_EXPIRY_H
#define PT_DB_STATE_EXPIRY_H

#include "db/state/state.h"

/* `sequence` is the store's, as the caller has already read it. */
static inline pt_timeline pt_expiry_for_reads(pt_state *state, uint64_t sequence)
{
    return pt_clock_read(&state->clock, sequence);
}

/* The same, but read only if the lookup needs it. `fixed` is a snapshot's time, or NULL. */
static inline pt_lazy_time pt_expiry_for_lookup(pt_state *state, const pt_timeline *fixed)
{
    return (pt_lazy_time){.fixed = fixed, .clock = &state->clock};
}

/* For evaluating conditions, or dropping entries. `saved` is the replica state that will be saved with the
 * result. With any later time, a crash that lost the WAL's tail would have those batches evaluated again,
 * without entries that they saw. */
pt_timeline pt_expiry_for_changes(pt_state *state, pt_replica_state saved, uint64_t sequence);

/* Moves such a time back, so that nothing has expired by it that a snapshot can still see. */
void pt_expiry_hold_back(pt_timeline *time, pt_replica_state saved, const pt_timeline *snapshot,
                         bool is_oldest);

/* Call it before releasing the sequence at which the store has this position. A plain store's is zeros. */
static inline void pt_expiry_follow(pt_state *state, petal_log_position position)
{
    pt_clock_set_log_time(&state->clock, position.time);
}

static inline void pt_expiry_set_time(pt_state *state, uint64_t unix_ms)
{
    atomic_store_explicit(&state->clock.set_time, pt_time_after(0, unix_ms), memory_order_relaxed);
}

/* The first time after `after` at which enough will have expired to be worth a look, or 0 for never. */
uint64_t pt_expiry_next_due(pt_state *state, uint64_t after);

/* Whether enough of the tables would expire if this memtable were flushed. */
bool pt_expiry_awaits_flush(const pt_version *version, const pt_memtable *memtable);

#endif
