/* Making the commit queue, and the requests that take the leader's place in it. */
#include "base/alloc.h"
#include "db/commit/full_disk.h"
#include "db/commit/rotation.h"
#include "db/commit/wals.h"

pt_commit *pt_commit_new(pt_state *state, pt_scheduler *scheduler, pt_shared_follower *follower,
                         pt_events *events)
{
    pt_commit *self = pt_alloc_lines(sizeof *self);
    if (!self)
        return NULL;
    *self = (pt_commit){.state = state,
                        .common = state->common,
                        .scheduler = scheduler,
                        .follower = follower,
                        .events = events,
                        .mutex = PT_MUTEX_INIT(PT_RANK_LEAF),
                        .wal = {.id.number = state->common->wal, .size = state->common->wal_size}};
    pt_condition_init(&self->changed);
    pt_condition_init(&self->all_have_left);
    return self;
}

void pt_commit_free(pt_commit *commit)
{
    if (!commit)
        return;
    PT_ASSERT(!commit->first);
    pt_wal_writer_close(&commit->wal);
    pt_file_close(&commit->synced_file);
    pt_buffer_deinit(&commit->group);
    pt_condition_deinit(&commit->changed);
    pt_condition_deinit(&commit->all_have_left);
    pt_mutex_deinit(&commit->mutex);
    pt_free(commit);
}

void pt_commit_add_stats(const pt_commit *commit, petal_store_stats *stats)
{
    stats->writes = pt_counter_get(&commit->writes);
    stats->user_bytes = pt_counter_get(&commit->user_bytes);
    stats->ingests = pt_counter_get(&commit->ingests);
    stats->ingest_bytes = pt_counter_get(&commit->ingest_bytes);
    stats->commits = pt_counter_get(&commit->commits);
    stats->log_syncs = pt_counter_get(&commit->wal_syncs);
    stats->log_bytes = pt_counter_get(&commit->wal_bytes);
    stats->stalls = pt_counter_get(&commit->stalls);
    stats->stall_nanoseconds = pt_counter_get(&commit->stall_nanoseconds);
}

petal_status pt_commit_run_exclusive(pt_commit *commit, pt_work *work, void *context, petal_error *error)
{
    return pt_commit_write(commit, &(pt_writer){.exclusive = work, .context = context}, error);
}

typedef struct request {
    petal_status (*act)(pt_commit *commit, petal_event_reason reason, petal_error *error);
    pt_commit *commit;
    petal_event_reason reason;
} request;

static petal_status act_on(void *context, petal_error *error)
{
    const request *self = context;
    return self->act(self->commit, self->reason, error);
}

petal_status pt_commit_rotate(pt_commit *commit, petal_event_reason reason, petal_error *error)
{
    return pt_commit_run_exclusive(commit, act_on, &(request){pt_leader_rotate, commit, reason}, error);
}

petal_status pt_commit_retire_wals(pt_commit *commit, petal_event_reason reason, petal_error *error)
{
    return pt_commit_run_exclusive(commit, act_on, &(request){pt_leader_retire_wals, commit, reason}, error);
}

static petal_status seal(void *commit, petal_error *error)
{
    return pt_leader_seal_wals(commit, error);
}

petal_status pt_commit_seal_wals(pt_commit *commit, petal_error *error)
{
    return pt_commit_run_exclusive(commit, seal, commit, error);
}

static petal_status rest(void *commit, petal_error *error)
{
    return pt_leader_rest(commit, error);
}

void pt_commit_rest(pt_commit *commit)
{
    pt_ignore(pt_commit_run_exclusive(commit, rest, commit, NULL)); /* The WALs' health keeps a failure. */
}

static petal_status reclaim(void *commit, petal_error *error)
{
    (void)error;
    return pt_leader_reclaim(commit) ? PETAL_OK : PETAL_NOT_FOUND;
}

bool pt_commit_reclaim(pt_commit *commit)
{
    return pt_commit_run_exclusive(commit, reclaim, commit, NULL) == PETAL_OK;
}

petal_status pt_commit_retry_with_room(pt_commit *commit, pt_work *work, void *context, petal_error *error)
{
    return pt_retry_with_room(pt_commit_reclaim, commit, work, context, error);
}

pt_buffer *pt_leader_scratch(pt_commit *commit)
{
    PT_ASSERT(pt_state_is_leader(commit->state));
    pt_buffer_clear(&commit->group);
    return &commit->group;
}

void pt_leader_note_ingest(pt_commit *commit, pt_table *const *tables, size_t count, bool is_durable)
{
    PT_ASSERT(pt_state_is_leader(commit->state));
    if (is_durable)
        commit->common->synced_sequence = pt_state_sequence(commit->state);
    pt_counter_bump(&commit->ingests, 1);
    for (size_t i = 0; i < count; i++) {
        pt_counter_bump(&commit->writes, tables[i]->properties.entries);
        pt_counter_bump(&commit->user_bytes, tables[i]->properties.raw_bytes);
        pt_counter_bump(&commit->ingest_bytes, tables[i]->file_size);
    }
    pt_scheduler_note_change(commit->scheduler);
}
