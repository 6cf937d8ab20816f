/* Group commit. Writers queue up, and the first is the leader: it takes along those that have arrived behind
 * it, and makes one WAL write and one sync serve them all.
 *
 * Invariant: a batch is in the WAL before it is in the memtable, and whole in the memtable before the
 * sequence lets any reader see it. */
#include "db/commit/full_disk.h"
#include "db/commit/validate.h"
#include "db/directory/folder.h"
#include "entry/operation.h"

#define MAX_GROUP_BYTES ((size_t)1 << 20)

/* An unsynced commit takes less time than going to sleep and being woken. */
#define SPINS 200

enum { WAITING, LEADING, DONE };

typedef struct group {
    petal_slice batch;
    uint64_t count;
    pt_writer *last;
} group;

static bool makes_batch(const pt_writer *writer)
{
    return writer->dependencies && writer->dependencies->makes_batch;
}

/* The most that a writer's batch takes in the WAL. */
static size_t wal_size_of(const pt_writer *writer)
{
    return writer->batch.size + (writer->dependencies ? writer->dependencies->add_count * PT_ADD_GROWTH : 0);
}

static bool may_join(const pt_writer *leader, const group *so_far, const pt_writer *follower)
{
    return !follower->rotate && !follower->alone && (leader->sync || !follower->sync) &&
           so_far->batch.size + wal_size_of(follower) <= MAX_GROUP_BYTES;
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
static petal_status admit(petal_db *db, pt_validator *validator, group *so_far, const pt_writer *writer)
{
    pt_buffer *joined = &db->leader.group;
    uint64_t count = so_far->count + writer->count;
    if (writer->dependencies && !pt_preread_suffices(db, writer->dependencies, so_far->count)) {
        if (!validator->db)
            pt_validator_init(validator, db);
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
static group gather(petal_db *db, pt_writer *leader, const pt_writer *tail)
{
    if (leader == tail && !leader->dependencies)
        return (group){leader->batch, leader->count, leader};
    if (db->wal_failed)
        tail = leader; /* On a full disk, a write's fate depends on what it holds. */
    group result = {.last = leader};
    pt_validator validator;
    validator.db = NULL;
    pt_buffer_clear(&db->leader.group);
    for (pt_writer *writer = leader; writer == leader || may_join(leader, &result, writer);
         writer = writer->next) {
        if (needs_copy(&result, writer) && !make_room_in(&db->leader.group, &result, writer)) {
            if (writer == leader)
                leader->status = pt_error_no_memory(leader->error);
            break;
        }
        result.last = writer;
        writer->status = admit(db, &validator, &result, writer);
        if (writer == tail)
            break;
    }
    if (validator.db)
        pt_validator_deinit(&validator);
    return result;
}

/* The older WAL's writes too, and the WALs' names. */
static petal_status sync_wals(petal_db *db, petal_error *error)
{
    petal_status status = PETAL_OK;
    pt_mutex_lock(&db->old_wal_mutex);
    if (pt_wal_writer_is_open(&db->old_wal)) {
        status = pt_file_sync(&db->old_wal.file, error);
        petal_error gone;
        /* A flush that has just finished may rightly have deleted it. */
        if (status == PETAL_OK && pt_store_check_wal(&db->old_wal.file, &gone) != PETAL_OK &&
            db->old_wal.id.number >= db->first_wal)
            status = pt_error_copy(error, &gone);
        pt_wal_writer_close(&db->old_wal);
    }
    pt_mutex_unlock(&db->old_wal_mutex);
    TRY(status);
    if (db->leader.wal_name_unsynced)
        TRY(pt_folder_sync(&db->folder, error));
    db->leader.wal_name_unsynced = false;
    pt_counter_bump(&db->leader.log_syncs, 1);
    const bool has_wal = pt_wal_writer_is_open(&db->leader.wal);
    if (has_wal)
        TRY(pt_file_sync(&db->leader.wal.file, error));
    /* After the sync: whoever takes the lock later than this check will find the writes. */
    TRY(pt_store_check_lock(&db->lock, error));
    return has_wal ? pt_store_check_wal(&db->leader.wal.file, error) : PETAL_OK;
}

/* The WALs hold every write up to `sequence`. */
static petal_status sync_through(petal_db *db, uint64_t sequence, petal_error *error)
{
    const petal_status status = sync_wals(db, error);
    if (status != PETAL_OK) {
        db->wal_failed = db->wals_in_doubt = true;
        return status;
    }
    db->leader.synced_sequence = sequence;
    if (db->leader.newest_wal) /* So this open's id is in the manifest, and no longer changes. */
        pt_synced_write(&db->leader.synced_file, &db->folder,
                        (pt_synced){db->lineage.id, db->leader.newest_wal, sequence});
    return PETAL_OK;
}

petal_status pt_db_sync_wals(petal_db *db, petal_error *error)
{
    const uint64_t sequence = pt_db_sequence(db);
    return db->leader.synced_sequence < sequence ? sync_through(db, sequence, error) : PETAL_OK;
}

static inline void apply(petal_db *db, const group *writes, uint64_t first_sequence)
{
    pt_counter_bump(&db->leader.user_bytes,
                    pt_memtable_add(db->leader.memtable, writes->batch, writes->count, first_sequence));
    uint64_t user_writes = writes->count;
    if (db->options.replica) { /* The batch ends in a log position. */
        pt_clock_set_log_time(&db->clock, pt_memtable_position(db->leader.memtable, PT_MAX_SEQUENCE)->time);
        user_writes--;
    }
    atomic_store_explicit(&db->sequence, first_sequence + writes->count - 1, memory_order_release);
    pt_counter_bump(&db->leader.writes, user_writes);
    pt_counter_bump(&db->leader.commits, 1);
}

/* A call here would add 1% to a put's instructions. */
__attribute__((always_inline)) static inline petal_status
wal_and_apply(petal_db *db, const group *writes, bool sync, bool in_place, petal_error *error)
{
    const uint64_t before = pt_db_sequence(db);
    if (writes->count) {
        const uint64_t wal_size = db->leader.wal.size;
        const pt_wal_record record = {
            .batch = writes->batch, .sequence = before + 1, .synced_sequence = db->leader.synced_sequence};
        const petal_status written =
            (in_place ? pt_wal_write_in_place : pt_wal_write)(&db->leader.wal, &record, error);
        if (written != PETAL_OK) {
            db->wal_failed = true;
            db->leader.wals_are_sealed = false;
            return written;
        }
        pt_counter_bump(&db->leader.log_bytes, db->leader.wal.size - wal_size);
    }
    const bool must_sync = sync && db->leader.synced_sequence < before + writes->count;
    const petal_status status = must_sync ? sync_through(db, before + writes->count, error) : PETAL_OK;
    /* Even if the sync failed: the record is whole, so recovery may find it, and reading back must agree. */
    if (writes->count)
        apply(db, writes, before + 1);
    return status;
}

static bool may_use_reserve(const petal_db *db, const group *writes)
{
    return !db->wals_in_doubt && !pt_batch_has(writes->batch, PT_PUT) &&
           !pt_batch_has(writes->batch, PT_PUT_EXPIRING);
}

static petal_status commit_in_reserve(petal_db *db, const group *writes, petal_error *error)
{
    if (writes->count == 0)
        return pt_db_seal_wals(db, error);
    TRY(pt_db_open_reserve(db, writes->batch, error));
    TRY(pt_memtable_reserve(db->leader.memtable, writes->batch.size, writes->count, error));
    return wal_and_apply(db, writes, true, true, error);
}

/* While the reserve is in use, a delete does not wait for yet another flush to fail. */
__attribute__((noinline)) static petal_status resume_writing(petal_db *db, const group *writes,
                                                             petal_error *error)
{
    pt_db_wake(db);
    if (may_use_reserve(db, writes) && pt_db_reserve_takes(db, writes->batch))
        return pt_error_set(error, PETAL_NO_SPACE, "the disk of %s is full", db->folder.path);
    return pt_db_retire_wals(db, PETAL_REASON_WAL_FAILED, error);
}

__attribute__((always_inline)) static inline petal_status try_commit(petal_db *db, const group *writes,
                                                                     bool sync, petal_error *error)
{
    if (db->wal_failed)
        TRY(resume_writing(db, writes, error));
    TRY(pt_db_make_room_for_write(db, writes->batch.size, writes->count, error));
    return wal_and_apply(db, writes, sync, false, error);
}

/* After PETAL_NO_SPACE. If a sync gave that, the WALs are in doubt, and the batch has been applied already.
 */
__attribute__((noinline)) static petal_status commit_on_full_disk(petal_db *db, const group *writes,
                                                                  bool sync, petal_error *error)
{
    if (may_use_reserve(db, writes))
        return commit_in_reserve(db, writes, error);
    const bool has_room = pt_db_seal_wals(db, NULL) == PETAL_OK && pt_db_reclaim_tables(db);
    return has_room ? try_commit(db, writes, sync, error) : PETAL_NO_SPACE;
}

/* It may leave an error even if it succeeds. */
static inline petal_status commit_group(petal_db *db, const group *writes, bool sync, petal_error *error)
{
    const petal_status status = try_commit(db, writes, sync, error);
    return status == PETAL_NO_SPACE ? commit_on_full_disk(db, writes, sync, error) : status;
}

petal_status pt_db_write_record(petal_db *db, petal_slice batch, uint64_t count, bool sync,
                                petal_error *error)
{
    petal_error own = {0};
    return pt_error_report(error, commit_group(db, &(group){batch, count, NULL}, sync, &own), &own);
}

/* A delete must not fail just because it shared its group with a put. */
static bool is_saved_by_reserve(petal_db *db, const pt_writer *writer, const petal_error *failure)
{
    const group own = {writer->batch, writer->count, NULL};
    petal_error ignored;
    return failure->status == PETAL_NO_SPACE && !writer->dependencies && may_use_reserve(db, &own) &&
           commit_in_reserve(db, &own, &ignored) == PETAL_OK;
}

/* A writer that was refused because of the group's writes fails with them, since they may never have
 * happened. */
static void fail_group(petal_db *db, pt_writer *leader, const pt_writer *last, const petal_error *failure)
{
    for (pt_writer *writer = leader;; writer = writer->next) {
        pt_dependencies *needs = writer->dependencies;
        if ((writer->status == PETAL_OK || (needs && needs->saw_group)) &&
            (leader == last || !is_saved_by_reserve(db, writer, failure))) {
            writer->status = pt_error_copy(writer->error, failure);
            if (needs)
                needs->has_failed = false;
        }
        if (writer == last)
            return;
    }
}

/* Deals with writers from the leader on, and returns the last of them. */
static pt_writer *lead(petal_db *db, pt_writer *leader, const pt_writer *tail)
{
    if (leader->rotate || leader->alone) {
        leader->status = leader->rotate ? pt_db_rotate_if_used(db, leader->rotate_reason, leader->error)
                                        : leader->alone(db, leader->context, leader->error);
        return leader;
    }
    const group writes = gather(db, leader, tail);
    petal_error failure;
    if (commit_group(db, &writes, leader->sync, &failure) != PETAL_OK)
        fail_group(db, leader, writes.last, &failure);
    return writes.last;
}

static int turn_of(const pt_writer *writer)
{
    return atomic_load_explicit(&writer->turn, memory_order_relaxed);
}

/* Under the queue's mutex. */
static void await_turn(petal_db *db, const pt_writer *writer)
{
    if (!writer->sync) {
        pt_mutex_unlock(&db->queue.mutex);
        for (unsigned spins = 0; spins < SPINS && turn_of(writer) == WAITING; spins++)
            pt_thread_relax();
        pt_mutex_lock(&db->queue.mutex);
    }
    while (turn_of(writer) == WAITING)
        pt_condition_wait(&db->queue.turn, &db->queue.mutex);
}

/* Under the queue's mutex: lets the group go, and makes the next writer the leader. */
static void dismiss(petal_db *db, const pt_writer *last)
{
    const bool others_wait = db->queue.first != db->queue.last;
    for (pt_writer *writer = NULL; writer != last;) {
        writer = db->queue.first;
        db->queue.first = writer->next;
        atomic_store_explicit(&writer->turn, DONE, memory_order_relaxed);
    }
    if (db->queue.first)
        atomic_store_explicit(&db->queue.first->turn, LEADING, memory_order_relaxed);
    else
        db->queue.last = NULL;
    if (others_wait)
        pt_condition_wake(&db->queue.turn);
}

petal_status pt_db_commit(petal_db *db, pt_writer *writer, petal_error *error)
{
    writer->error = error;

    pt_mutex_lock(&db->queue.mutex);
    *(db->queue.last ? &db->queue.last->next : &db->queue.first) = writer;
    db->queue.last = writer;
    if (db->queue.first != writer)
        await_turn(db, writer);
    if (turn_of(writer) != DONE) {
        const pt_writer *tail = db->queue.last;
        pt_mutex_unlock(&db->queue.mutex);
        const pt_writer *last = lead(db, writer, tail);
        if (db->leader.group.capacity > 2 * MAX_GROUP_BYTES) /* One large batch has grown it. */
            pt_buffer_deinit(&db->leader.group);
        pt_mutex_lock(&db->queue.mutex);
        dismiss(db, last);
    }
    pt_mutex_unlock(&db->queue.mutex);
    return writer->status;
}
