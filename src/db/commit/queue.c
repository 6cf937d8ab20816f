/* The queue, and what its leader does with a group of writers. */
#include "db/commit/commit_lock.h"
#include "db/commit/full_disk.h"
#include "db/commit/rotation.h"
#include "db/commit/validate.h"
#include "db/commit/wals.h"
#include "entry/operation.h"
#include "os/clock.h"

#define MAX_GROUP_BYTES ((size_t)1 << 20)

/* An unsynced commit takes less time than going to sleep and being woken. */
#define SPINS 200

#define LONGEST_WAIT_FOR_LEAVERS (PT_MILLISECOND / 10)

enum { WAITING, LEADING, DONE };

typedef struct group {
    petal_slice batch;
    uint64_t count;
    pt_writer *last;
    const petal_log_position *position; /* Which the batch ends in, or NULL. */
} group;

/* ---- Gathering a group ---- */

static bool makes_batch(const pt_writer *writer)
{
    return writer->dependencies && writer->dependencies->makes_batch;
}

/* The most that a writer's batch takes in the WAL. */
static size_t wal_size_of(const pt_writer *writer)
{
    return writer->batch.size + (writer->dependencies ? writer->dependencies->add_count * PT_ADD_GROWTH : 0);
}

static bool may_join(const pt_writer *leader, const group *so_far, const pt_writer *writer)
{
    return !writer->exclusive && (leader->sync || !writer->sync) &&
           so_far->batch.size + wal_size_of(writer) <= MAX_GROUP_BYTES;
}

/* A group of one plain batch borrows that batch. Any other is put together in `joined`. */
static bool needs_copy(const group *so_far, const pt_writer *writer)
{
    return so_far->count > 0 || makes_batch(writer);
}

static bool make_room_in(pt_buffer *joined, group *so_far, const pt_writer *writer)
{
    if (!pt_buffer_reserve(joined, so_far->batch.size - joined->size + wal_size_of(writer)))
        return false;
    if (joined->size == 0)
        pt_buffer_append(joined, so_far->batch);
    so_far->batch = pt_buffer_slice(joined);
    return true;
}

/* Adds a writer to the group's batch, if it passes validation. `validator` is set up on first use. */
static petal_status admit(pt_commit *commit, pt_validator *validator, group *so_far, const pt_writer *writer)
{
    pt_buffer *joined = &commit->group;
    uint64_t count = so_far->count + writer->count;
    if (writer->dependencies && !pt_preread_suffices(commit->state, writer->dependencies, so_far->count)) {
        if (!validator->state)
            pt_validator_init(validator, commit->state);
        TRY(pt_validate(validator, writer, (pt_writes){so_far->batch, so_far->count}, joined, writer->error));
        if (makes_batch(writer))
            count = validator->group.count;
    }
    if (so_far->count > 0 && !makes_batch(writer))
        pt_buffer_append(joined, writer->batch);
    so_far->batch = needs_copy(so_far, writer) ? pt_buffer_slice(joined) : writer->batch;
    so_far->count = count;
    return PETAL_OK;
}

/* Takes writers from the leader up to `tail`. Those that fail validation are in the group, but not in its
 * batch. */
static group gather(pt_commit *commit, pt_writer *leader, const pt_writer *tail)
{
    if (leader == tail && !leader->dependencies)
        return (group){leader->batch, leader->count, leader, NULL};
    if (commit->common->wal_health != PT_WAL_SOUND)
        tail = leader; /* On a full disk, a write's fate depends on what it holds. */
    group result = {.last = leader};
    pt_validator validator;
    validator.state = NULL;
    pt_buffer_clear(&commit->group);
    for (pt_writer *writer = leader; writer == leader || may_join(leader, &result, writer);
         writer = writer->next) {
        if (needs_copy(&result, writer) && !make_room_in(&commit->group, &result, writer)) {
            if (writer == leader)
                leader->status = pt_error_no_memory(leader->error);
            break;
        }
        result.last = writer;
        writer->status = admit(commit, &validator, &result, writer);
        if (writer == tail)
            break;
    }
    if (validator.state)
        pt_validator_deinit(&validator);
    return result;
}

/* ---- Committing it ---- */

static inline void apply(pt_commit *commit, const group *writes, uint64_t first_sequence)
{
    pt_state *state = commit->state;
    pt_counter_bump(&commit->user_bytes,
                    pt_memtable_add(state->memtable, writes->batch, writes->count, first_sequence));
    if (writes->position)
        pt_expiry_follow(state, *writes->position);
    PT_ASSERT(pt_counter_get(&state->memtable->largest_sequence) == first_sequence + writes->count - 1);
    if (commit->follower)
        pt_common_state_publish(commit->common, commit->wal.id.number, commit->wal.size,
                                first_sequence + writes->count - 1);
    atomic_store_explicit(&state->sequence, first_sequence + writes->count - 1, memory_order_release);
    pt_counter_bump(&commit->writes, writes->count - (writes->position != NULL));
    pt_counter_bump(&commit->commits, 1);
}

static bool holds_plain_writes(const group *writes)
{
    uint64_t count = 0;
    return pt_batch_check(writes->batch, &count, NULL) == PETAL_OK && count == writes->count;
}

/* A call here would add 1% to a put's instructions. */
PT_ALWAYS_INLINE static inline petal_status write_and_apply(pt_commit *commit, const group *writes, bool sync,
                                                            bool in_place, petal_error *error)
{
    PT_ASSERT(pt_state_is_leader(commit->state));
    const uint64_t before = pt_state_sequence(commit->state);
    if (writes->count) {
        PT_ASSERT(holds_plain_writes(writes));
        PT_ASSERT(in_place == (commit->wal.capacity > 0) &&
                  commit->wal.id.number >= commit->state->first_wal);
        /* Nothing follows a torn record. Another thread may put the WALs in doubt at any moment. */
        PT_ASSERT(commit->common->wal_health != PT_WAL_TORN);
        PT_ASSERT(commit->common->synced_sequence <= before); /* The sync mark may only understate. */
        const uint64_t wal_size = commit->wal.size;
        const pt_wal_record record = {.batch = writes->batch,
                                      .sequence = before + 1,
                                      .synced_sequence = commit->common->synced_sequence};
        const petal_status written =
            (in_place ? pt_wal_write_in_place : pt_wal_write)(&commit->wal, &record, error);
        if (written != PETAL_OK) {
            pt_state_change_wal_health(commit->state, in_place ? PT_WAL_SEALED : PT_WAL_SOUND, PT_WAL_TORN);
            return written;
        }
        pt_counter_bump(&commit->wal_bytes, commit->wal.size - wal_size);
    }
    const bool must_sync = sync && commit->common->synced_sequence < before + writes->count;
    const petal_status status =
        must_sync ? pt_leader_sync_through(commit, before + writes->count, error) : PETAL_OK;
    /* Even if the sync failed: the record is whole, so recovery may find it, and reading back must agree. */
    if (writes->count)
        apply(commit, writes, before + 1);
    return status;
}

static petal_status commit_in_reserve(pt_commit *commit, const group *writes, petal_error *error)
{
    if (writes->count == 0)
        return pt_leader_seal_wals(commit, error);
    TRY(pt_leader_open_reserve(commit, writes->batch, error));
    TRY(pt_memtable_reserve(commit->state->memtable, writes->batch.size, writes->count, error));
    return write_and_apply(commit, writes, true, true, error);
}

/* While the reserve is in use, a delete does not wait for yet another flush to fail. */
PT_NO_INLINE static petal_status resume_writing(pt_commit *commit, const group *writes, petal_error *error)
{
    if (pt_leader_may_use_reserve(commit, writes->batch) && pt_leader_reserve_takes(commit, writes->batch))
        return pt_error_set(error, PETAL_NO_SPACE, "the disk of %s is full", commit->state->folder.path);
    return pt_leader_retire_wals(commit, PETAL_REASON_WAL_FAILED, error);
}

PT_ALWAYS_INLINE static inline petal_status try_commit(pt_commit *commit, const group *writes, bool sync,
                                                       petal_error *error)
{
    if (commit->common->wal_health != PT_WAL_SOUND)
        TRY(resume_writing(commit, writes, error));
    TRY(pt_leader_make_room(commit, writes->batch.size, writes->count, error));
    return write_and_apply(commit, writes, sync, false, error);
}

/* After PETAL_NO_SPACE. If a sync gave that, the WALs are in doubt, and the batch has been applied
 * already. */
PT_NO_INLINE static petal_status commit_on_full_disk(pt_commit *commit, const group *writes, bool sync,
                                                     petal_error *error)
{
    if (pt_leader_may_use_reserve(commit, writes->batch))
        return commit_in_reserve(commit, writes, error);
    const bool has_room =
        pt_leader_seal_wals(commit, NULL) == PETAL_OK && pt_scheduler_reclaim_tables(commit->scheduler);
    return has_room ? try_commit(commit, writes, sync, error) : PETAL_NO_SPACE;
}

/* It may leave an error even if it succeeds. */
static inline petal_status commit_group(pt_commit *commit, const group *writes, bool sync, petal_error *error)
{
    petal_status status = try_commit(commit, writes, sync, error);
    if (status == PETAL_NO_SPACE)
        status = commit_on_full_disk(commit, writes, sync, error);
    pt_scheduler_note_change(commit->scheduler);
    return status;
}

petal_status pt_leader_write_at(pt_commit *commit, petal_slice batch, uint64_t count,
                                const petal_log_position *position, bool sync, petal_error *error)
{
    petal_error own = {0};
    return pt_error_report(error, commit_group(commit, &(group){batch, count, NULL, position}, sync, &own),
                           &own);
}

/* A delete must not fail just because it shared its group with a put. */
static bool is_saved_by_reserve(pt_commit *commit, const pt_writer *writer, const petal_error *failure)
{
    const group own = {.batch = writer->batch, .count = writer->count};
    petal_error ignored;
    return failure->status == PETAL_NO_SPACE && !writer->dependencies &&
           pt_leader_may_use_reserve(commit, own.batch) &&
           commit_in_reserve(commit, &own, &ignored) == PETAL_OK;
}

/* A writer that was refused because of the group's writes fails with them, since they may never have
 * happened. */
static void fail_group(pt_commit *commit, pt_writer *leader, const pt_writer *last,
                       const petal_error *failure)
{
    for (pt_writer *writer = leader;; writer = writer->next) {
        pt_dependencies *needs = writer->dependencies;
        if ((writer->status == PETAL_OK || (needs && needs->saw_group)) &&
            (leader == last || !is_saved_by_reserve(commit, writer, failure))) {
            writer->status = pt_error_copy(writer->error, failure);
            if (needs)
                needs->has_failed = false;
        }
        if (writer == last)
            return;
    }
}

/* ---- The queue ---- */

/* Deals with writers from the leader on, and returns the last of them. */
static pt_writer *lead(pt_commit *commit, pt_writer *leader, const pt_writer *tail)
{
    if (leader->exclusive) {
        leader->status = leader->exclusive(leader->context, leader->error);
        return leader;
    }
    const group writes = gather(commit, leader, tail);
    petal_error failure;
    if (commit_group(commit, &writes, leader->sync, &failure) != PETAL_OK)
        fail_group(commit, leader, writes.last, &failure);
    return writes.last;
}

static int role_of(const pt_writer *writer)
{
    return atomic_load_explicit(&writer->role, memory_order_relaxed);
}

static void await_role_dropping_mutex(pt_commit *commit, pt_writer *writer)
{
    pt_mutex_assert_held(&commit->mutex);
    writer->waiting_since = commit->follower ? pt_stopwatch() : 0;
    if (!writer->sync) {
        pt_mutex_unlock(&commit->mutex);
        for (unsigned spins = 0; spins < SPINS && role_of(writer) == WAITING; spins++)
            pt_spin_hint();
        pt_mutex_lock(&commit->mutex);
    }
    while (role_of(writer) == WAITING)
        pt_condition_wait(&commit->changed, &commit->mutex);
    if (role_of(writer) != DONE || !writer->sync)
        return;
    PT_ASSERT(commit->leaving > 0);
    if (--commit->leaving == 0)
        pt_condition_wake(&commit->all_have_left);
}

/* Waking takes far less time than a sync, and a thread that has just made a synced write often has another.
 * Without this wait, busy threads would form two groups that sync in turn. */
static void await_leavers_dropping_mutex(pt_commit *commit)
{
    pt_condition_wait_for(&commit->all_have_left, &commit->mutex, LONGEST_WAIT_FOR_LEAVERS);
}

/* Lets the group go, and makes the next writer the leader. */
static void dismiss(pt_commit *commit, const pt_writer *last)
{
    pt_mutex_assert_held(&commit->mutex);
    const bool others_wait = commit->first != commit->last;
    for (pt_writer *writer = NULL; writer != last;) {
        commit->leaving += writer && commit->first->sync; /* All but the leader, which is awake. */
        writer = commit->first;
        commit->first = writer->next;
        atomic_store_explicit(&writer->role, DONE, memory_order_relaxed);
    }
    if (commit->first)
        atomic_store_explicit(&commit->first->role, LEADING, memory_order_relaxed);
    else
        commit->last = NULL;
    if (others_wait)
        pt_condition_wake(&commit->changed);
}

static void note_leader(pt_state *state, uintptr_t old, uintptr_t thread)
{
    PT_ASSERT(state->leader == old); /* One at a time. */
    if (PT_ASSERTING)
        state->leader = thread;
}

petal_status pt_commit_write(pt_commit *commit, pt_writer *writer, petal_error *error)
{
    writer->error = error;

    pt_mutex_lock(&commit->mutex);
    *(commit->last ? &commit->last->next : &commit->first) = writer;
    commit->last = writer;
    if (commit->first != writer)
        await_role_dropping_mutex(commit, writer);
    if (role_of(writer) != DONE) {
        if (writer->sync && commit->leaving > 0)
            await_leavers_dropping_mutex(commit);
        const pt_writer *tail = commit->last;
        pt_mutex_unlock(&commit->mutex);
        note_leader(commit->state, 0, pt_thread_self());
        /* If the commit lock is not to be had, only this writer fails. The next has a timeout of its own. */
        const pt_writer *last = writer;
        if (!commit->follower || (writer->status = pt_leader_lock(commit, writer)) == PETAL_OK) {
            last = lead(commit, writer, tail);
            if (commit->follower)
                pt_leader_unlock(commit);
        }
        note_leader(commit->state, pt_thread_self(), 0);
        if (commit->group.capacity > 2 * MAX_GROUP_BYTES) /* One large batch has grown it. */
            pt_buffer_deinit(&commit->group);
        pt_mutex_lock(&commit->mutex);
        dismiss(commit, last);
    }
    pt_mutex_unlock(&commit->mutex);
    return writer->status;
}
