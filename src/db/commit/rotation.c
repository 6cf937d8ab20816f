#include "db/commit/rotation.h"

#include "compaction/levels.h"
#include "db/commit/full_disk.h"
#include "db/commit/wals.h"
#include "db/state/reserve.h"
#include "os/clock.h"

/* At a pressure of one half, each byte costs this long. The cost grows without bound as pressure nears 1. */
#define NANOSECONDS_PER_BYTE 4.0
#define MOST_PRESSURE 0.98
#define SHORTEST_SLEEP PT_MILLISECOND
#define LONGEST_SLEEP (20 * PT_MILLISECOND)

/* ---- Stalls ---- */

static void count_stall(pt_commit *self, bool by_level0, uint64_t since)
{
    const uint64_t nanoseconds = pt_stopwatch() - since;
    pt_counter_bump(&self->stalls, 1);
    pt_counter_bump(&self->stall_nanoseconds, nanoseconds);
    pt_events_report_stall(self->events, by_level0 ? PETAL_REASON_LEVEL0_FULL : PETAL_REASON_MEMTABLE_FULL,
                           nanoseconds);
}

static uint64_t level0_runs(const pt_state *state)
{
    return state->options.manual_compaction ? 0 : pt_counter_get(&state->level0_count);
}

/* How near writers are to being stopped, from 0 to 1: by a flush that lags, or by level 0. */
static double pressure(const pt_state *state)
{
    const pt_memtable *memtable = state->memtable;
    const uint64_t level0 = level0_runs(state);
    const double by_level0 =
        level0 > PT_LEVEL0_SLOW ? (double)(level0 - PT_LEVEL0_SLOW) / (PT_LEVEL0_STOP - PT_LEVEL0_SLOW) : 0;
    if (!pt_counter_get(&state->flush_pending))
        return by_level0;
    const double by_flush = 2 * (double)pt_counter_get(&memtable->bytes) / (double)memtable->capacity - 1;
    return PT_MAX(by_flush, by_level0);
}

/* Many short sleeps, in place of one long stop. */
static void pace(pt_commit *self, size_t batch_size)
{
    double level = pressure(self->state);
    if (level <= 0 || self->state->options.no_threads)
        return;
    level = PT_MIN(level, MOST_PRESSURE);
    self->delay_owed += (uint64_t)((double)batch_size * NANOSECONDS_PER_BYTE * level / (1 - level));
    if (self->delay_owed < SHORTEST_SLEEP)
        return;
    const bool by_level0 = level0_runs(self->state) > PT_LEVEL0_SLOW;
    const uint64_t start = pt_stopwatch();
    pt_thread_sleep(PT_MIN(self->delay_owed, LONGEST_SLEEP));
    self->delay_owed = 0;
    count_stall(self, by_level0, start);
}

/* ---- Rotation ---- */

typedef struct retirement {
    pt_scheduler *scheduler;
    petal_event_reason reason;
} retirement;

static petal_status flush_all(void *context, petal_error *error)
{
    const retirement *self = context;
    return pt_scheduler_flush_all(self->scheduler, self->reason, error);
}

/* What a failed WAL holds is unknown, so nothing may be appended until a durable manifest has retired it. */
petal_status pt_leader_retire_wals(pt_commit *commit, petal_event_reason reason, petal_error *error)
{
    TRY(pt_retry_with_room(pt_leader_reclaim, commit, flush_all, &(retirement){commit->scheduler, reason},
                           error));
    pt_wal_writer_close(&commit->wal);
    commit->wal = (pt_wal_writer){0};
    commit->common->synced_sequence = pt_state_sequence(commit->state);
    commit->common->wal_health = PT_WAL_SOUND;
    pt_reserve_keep(commit->state, 0);
    return PETAL_OK;
}

petal_status pt_leader_rotate(pt_commit *commit, petal_event_reason reason, petal_error *error)
{
    pt_state *state = commit->state;
    PT_ASSERT(pt_state_is_leader(state));
    if (state->common->wal_health != PT_WAL_SOUND)
        TRY(pt_leader_retire_wals(commit, PETAL_REASON_WAL_FAILED, error));
    if (pt_memtable_is_empty(state->memtable))
        return PETAL_OK;
    TRY(pt_scheduler_shrink_level0(commit->scheduler, PT_LEVEL0_STOP, error));
    TRY(pt_scheduler_await_flushes(commit->scheduler, false, error));
    TRY(pt_state_rotate(state, &commit->wal, reason, error));
    pt_scheduler_note_view(commit->scheduler);
    return PETAL_OK;
}

static petal_status replace_full_memtable(void *context, petal_error *error)
{
    pt_commit *self = context;
    const bool by_level0 = level0_runs(self->state) >= PT_LEVEL0_STOP;
    const bool must_wait = by_level0 || pt_counter_get(&self->state->flush_pending);
    const uint64_t start = pt_stopwatch();
    const petal_status status = pt_leader_rotate(self, PETAL_REASON_MEMTABLE_FULL, error);
    if (must_wait)
        count_stall(self, by_level0, start);
    TRY(status);
    if (!self->state->options.no_threads)
        return PETAL_OK;
    self->owes_jobs = self->follower != NULL;
    return self->owes_jobs ? PETAL_OK : pt_scheduler_run_due_jobs(self->scheduler, error);
}

petal_status pt_leader_make_room(pt_commit *commit, size_t batch_size, uint64_t count, petal_error *error)
{
    pt_state *state = commit->state;
    if (count == 0)
        return PETAL_OK;
    pace(commit, batch_size);
    if (pt_memtable_is_full(state->memtable, batch_size, count))
        TRY(pt_retry_with_room(pt_leader_reclaim, commit, replace_full_memtable, commit, error));
    TRY(pt_memtable_reserve(state->memtable, batch_size, count, error));
    return commit->wal.size < commit->wal.limit ? PETAL_OK : pt_leader_prepare_wal(commit, error);
}
