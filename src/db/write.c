/* Group commit. Writers queue up, and the first is the leader: it takes along those that have arrived behind
 * it, and makes one log write and one sync serve them all.
 *
 * Invariant: a batch is in the log before it is in the memtable, and whole in the memtable before the
 * sequence lets any reader see it. */
#include "db/db.h"
#include "db/directory.h"
#include "entry/batch.h"
#include "entry/range_tombstones.h"

#define MAX_GROUP_BYTES ((size_t)1 << 20)

/* A follower's conditions are checked by reading through the group, so one with many leads
 * its own instead. */
#define MAX_CONDITION_WORK ((size_t)1 << 22)

/* An unsynced commit takes less time than going to sleep and being woken. */
#define SPINS 200

enum { WAITING, LEADING, DONE };

typedef struct group {
    petal_slice batch;
    uint64_t count;
    pt_writer *last;
} group;

/* Whether a batch writes or deletes one of these keys. */
static bool touches(petal_slice batch, petal_slice keys)
{
    for (pt_reader key_reader = pt_reader_over(keys); key_reader.left;) {
        const petal_slice key = pt_read_length_prefixed(&key_reader);
        pt_entry entry = {0};
        for (pt_reader reader = pt_reader_over(batch); pt_batch_next(&reader, &entry);) {
            const pt_range_tombstone range = pt_range_tombstone_of(&entry);
            if (entry.kind == PT_DELETE_RANGE ? pt_bounds_contain(&range.bounds, key)
                                              : pt_slice_equal(entry.key, key))
                return true;
        }
    }
    return false;
}

static bool may_join(const pt_writer *leader, const group *so_far, const pt_writer *follower)
{
    if (follower->rotate || (follower->sync && !leader->sync) ||
        so_far->batch.size + follower->batch.size > MAX_GROUP_BYTES)
        return false;
    /* If the group touches its keys, it will lead the next group, and see then what became of them. */
    return follower->conditions.size == 0 ||
           (follower->conditions.size <= MAX_CONDITION_WORK / (so_far->batch.size + 1) &&
            !touches(so_far->batch, follower->conditions));
}

/* Takes writers from the leader up to `tail`. Those whose conditions fail are in the group, but not in its
 * batch. */
static group gather(petal_db *db, pt_writer *leader, const pt_writer *tail)
{
    group result = {{0}, 0, NULL};
    pt_buffer *joined = &db->leader.group;
    pt_buffer_clear(joined);
    for (pt_writer *writer = leader;; writer = writer->next) {
        if (writer != leader) {
            if (!may_join(leader, &result, writer) ||
                !pt_buffer_reserve(joined, result.batch.size - joined->size + writer->batch.size))
                break;
            if (joined->size == 0)
                pt_buffer_append(joined, result.batch);
            result.batch = pt_buffer_slice(joined);
        }
        result.last = writer;
        writer->status = writer->conditions.size ? pt_db_probe(db, writer, writer->error) : PETAL_OK;
        if (writer->status == PETAL_OK) {
            if (writer != leader)
                pt_buffer_append(joined, writer->batch);
            result.batch = writer == leader ? writer->batch : pt_buffer_slice(joined);
            result.count += writer->count;
        }
        if (writer == tail)
            break;
    }
    return result;
}

/* Makes every write so far durable: the older log's too, and the logs' names. */
static petal_status sync_logs(petal_db *db, petal_error *error)
{
    petal_status status = PETAL_OK;
    pt_mutex_lock(&db->old_log_mutex);
    if (pt_log_writer_is_open(&db->old_log)) {
        status = pt_file_sync(&db->old_log.file, error);
        petal_error gone;
        /* A flush that has just finished may rightly have deleted it. */
        if (status == PETAL_OK && pt_store_check_log(&db->old_log.file, &gone) != PETAL_OK &&
            db->old_log.id.number >= db->first_log)
            status = pt_error_copy(error, &gone);
        pt_log_writer_close(&db->old_log);
    }
    pt_mutex_unlock(&db->old_log_mutex);
    TRY(status);
    if (db->leader.log_name_unsynced)
        TRY(pt_folder_sync(&db->folder, error));
    db->leader.log_name_unsynced = false;
    pt_counter_bump(&db->leader.log_syncs, 1);
    const bool has_log = pt_log_writer_is_open(&db->leader.log);
    if (has_log)
        TRY(pt_file_sync(&db->leader.log.file, error));
    /* After the sync: whoever takes the lock later than this check will find the writes. */
    TRY(pt_store_check_lock(&db->lock, error));
    return has_log ? pt_store_check_log(&db->leader.log.file, error) : PETAL_OK;
}

static void apply(petal_db *db, const group *writes, uint64_t first_sequence)
{
    pt_counter_bump(&db->leader.user_bytes,
                    pt_memtable_add(db->leader.memtable, writes->batch, writes->count, first_sequence));
    atomic_store_explicit(&db->sequence, first_sequence + writes->count - 1, memory_order_release);
    pt_counter_bump(&db->leader.writes, writes->count);
    pt_counter_bump(&db->leader.commits, 1);
}

static petal_status log_and_apply(petal_db *db, const group *writes, bool sync, petal_error *error)
{
    const uint64_t before = pt_db_sequence(db);
    if (writes->count) {
        const uint64_t log_size = db->leader.log.size;
        const pt_log_record record = {
            .batch = writes->batch, .sequence = before + 1, .synced_sequence = db->leader.synced_sequence};
        TRY(pt_log_write(&db->leader.log, &record, error));
        pt_counter_bump(&db->leader.log_bytes, db->leader.log.size - log_size);
    }
    const bool must_sync = sync && db->leader.synced_sequence < before + writes->count;
    const petal_status status = must_sync ? sync_logs(db, error) : PETAL_OK;
    if (must_sync && status == PETAL_OK)
        db->leader.synced_sequence = before + writes->count;
    /* Even if the sync failed: the record is whole, so recovery may find it, and reading back must agree. */
    if (writes->count)
        apply(db, writes, before + 1);
    return status;
}

static petal_status commit_group(petal_db *db, const group *writes, bool sync, petal_error *error)
{
    TRY(pt_db_make_room_for_write(db, writes->batch.size, writes->count, error));
    const petal_status status = log_and_apply(db, writes, sync, error);
    if (status != PETAL_OK)
        db->log_failed = true;
    return status;
}

/* Deals with writers from the leader on, and returns the last of them. */
static pt_writer *lead(petal_db *db, pt_writer *leader, const pt_writer *tail)
{
    if (leader->rotate) {
        leader->status = pt_db_rotate_if_used(db, leader->rotate_reason, leader->error);
        return leader;
    }
    const group writes = gather(db, leader, tail);
    petal_error failure;
    if (commit_group(db, &writes, leader->sync, &failure) == PETAL_OK)
        return writes.last;
    for (pt_writer *writer = leader;; writer = writer->next) {
        if (writer->status == PETAL_OK)
            writer->status = pt_error_copy(writer->error, &failure);
        if (writer == writes.last)
            return writer;
    }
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
    /* Outside the queue, where a read from disk holds no one up. The leader need only check what is newer. */
    if (writer->conditions.size)
        TRY(pt_db_probe(db, writer, error));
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
        pt_mutex_lock(&db->queue.mutex);
        dismiss(db, last);
    }
    pt_mutex_unlock(&db->queue.mutex);
    return writer->status;
}
