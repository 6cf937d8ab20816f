#include "db/follower/shared_follower.h"

#include "base/alloc.h"
#include "db/state/obsolete_files.h"
#include "db/state/recovery.h"
#include "db/state/shared_manifest.h"

#define MOST_IDLE_WINDOW ((size_t)1 << 20)

static petal_status catch_up_for_state(void *follower, petal_error *error)
{
    return pt_shared_follower_catch_up(follower, error);
}

pt_shared_follower *pt_shared_follower_new(pt_state *state, pt_scheduler *scheduler)
{
    pt_shared_follower *self = pt_alloc_lines(sizeof *self);
    if (!self)
        return NULL;
    const pt_common_state *common = state->common;
    const bool has_view = state->readers.current != NULL;
    *self = (pt_shared_follower){.sequence = pt_state_sequence(state),
                                 .manifest_changes = has_view ? common->manifest_changes : UINT64_MAX,
                                 .common = common,
                                 .state = state,
                                 .scheduler = scheduler,
                                 .mutex = PT_MUTEX_INIT(PT_RANK_FOLLOWER),
                                 .wal = has_view && common->wal_size ? common->wal : 0,
                                 .offset = has_view ? common->wal_size : 0};
    state->sharing->catch_up = catch_up_for_state;
    state->sharing->catch_up_context = self;
    return self;
}

void pt_shared_follower_free(pt_shared_follower *follower)
{
    if (!follower)
        return;
    pt_wal_reader_close(&follower->reader);
    pt_wal_writer_close(&follower->writer);
    pt_mutex_deinit(&follower->mutex);
    pt_free(follower);
}

/* ---- The WALs ---- */

/* The usual case, at the cost of one read: the new records follow ours in the same WAL. */
static petal_status read_same_wal(pt_shared_follower *self, pt_replay *replay, petal_error *error)
{
    pt_wal_reader *reader = &self->reader;
    const uint64_t size = self->common->wal_size;
    if (self->wal == 0 || self->common->wal != self->wal)
        return PETAL_OK;
    if (!pt_file_is_open(&reader->file) || reader->id.number != self->wal) {
        const pt_file_id id = {PT_FILE_WAL, replay->store_id, self->wal};
        pt_wal_reader_close(reader);
        TRY(pt_wal_reader_open(reader, replay->folder, pt_file_name(id).text, id, size, error));
    }
    reader->size = size;
    const petal_status status = pt_replay_records(replay, reader, error);
    if (reader->window.bytes.capacity > MOST_IDLE_WINDOW) /* One large batch has grown it. */
        pt_buffer_deinit(&reader->window.bytes);
    return status;
}

/* Up to the write `limit`; or with 0, as far as the files go. */
static petal_status read_records(pt_shared_follower *self, uint64_t limit, petal_error *error)
{
    pt_state *state = self->state;
    pt_replay replay = pt_replay_into_state(state, self->wal, self->offset);
    replay.limit = limit;
    replay.synced.wal = self->common->wal; /* Only to say where a missing record should be. */
    petal_status status = limit ? read_same_wal(self, &replay, error) : PETAL_OK;
    if (status == PETAL_OK && (limit == 0 || replay.sequence < limit))
        status = pt_replay_folder(&replay, error);
    self->wal = replay.resume_wal;
    self->offset = replay.resume_offset;
    atomic_store_explicit(&state->sequence, replay.sequence, memory_order_release);
    return status;
}

/* To callers, PETAL_NOT_FOUND would be an answer. */
static petal_status blame_vanished_file(petal_status status, petal_error *error)
{
    if (status == PETAL_NOT_FOUND)
        return pt_error_wrap(error, PETAL_CORRUPT, "catching up");
    return status;
}

static petal_status read_through(pt_shared_follower *self, uint64_t sequence, petal_error *error)
{
    return pt_state_sequence(self->state) < sequence ? read_records(self, sequence, error) : PETAL_OK;
}

/* Or an idle handle would keep the space of a deleted WAL. */
static void close_retired_wals(pt_shared_follower *self)
{
    if (self->reader.id.number < self->state->first_wal)
        pt_wal_reader_close(&self->reader);
    if (self->writer.id.number < self->state->first_wal)
        pt_state_close_wal(self->state, &self->writer);
}

/* ---- Catching up ---- */

static petal_status follow_manifest(pt_shared_follower *self, petal_error *error)
{
    pt_state *state = self->state;
    pt_progress progress = {.wal = self->wal, .offset = self->offset};
    TRY(pt_state_follow_manifest(state, !self->leader || self->leader == pt_thread_self(), &progress, error));
    self->wal = progress.wal;
    self->offset = progress.offset;
    close_retired_wals(self);
    pt_scheduler_note_view(self->scheduler);
    /* It may hold an ingest whose maker has yet to say so, or has died. What one handle sees, all must. */
    if (!self->leader && pt_state_sequence(state) > self->common->sequence) {
        state->common->manifest_changes++;
        pt_raise(&state->common->sequence, pt_state_sequence(state));
    }
    self->manifest_changes = progress.manifest_changes;
    return PETAL_OK;
}

static bool lacks_rotation(pt_state *state, uint64_t sequence)
{
    pt_view *view = pt_state_ref_view(state);
    const bool lacks = sequence > view->version->sequence && !view->memtables[PT_FLUSHING];
    pt_view_unref(view);
    return lacks;
}

/* The three loads go in this order. So we know of each rotation before the last write that we read; and of
 * all those rotations, the manifest has flushed all but the last. */
static petal_status advance(pt_shared_follower *self, petal_error *error)
{
    pt_state *state = self->state;
    const uint64_t committed = self->common->sequence;
    const uint64_t rotation = self->common->rotation_sequence;
    if (self->common->manifest_changes != self->manifest_changes)
        TRY(follow_manifest(self, error));
    if (self->leader) { /* Then the write is its own, and is about to be shown. */
        while (pt_state_sequence(state) < committed)
            pt_thread_yield();
        return PETAL_OK;
    }
    if (rotation >= pt_state_sequence(state) && lacks_rotation(state, rotation)) {
        TRY(read_through(self, rotation, error));
        TRY(pt_state_follow_rotation(state, error));
        pt_scheduler_note_view(self->scheduler);
    }
    TRY(read_through(self, committed, error));
    self->rotation_sequence = rotation;
    atomic_store_explicit(&self->sequence, pt_state_sequence(state), memory_order_release);
    return PETAL_OK;
}

static bool is_up_to_date(const pt_shared_follower *self)
{
    return pt_shared_follower_lag(self) == 0 && self->common->manifest_changes == self->manifest_changes &&
           self->common->rotation_sequence == self->rotation_sequence;
}

/* A WAL that has just been flushed and deleted looks like damage. */
static petal_status advance_until_sure(pt_shared_follower *self, petal_error *error)
{
    pt_mutex_assert_held(&self->mutex);
    petal_error failure;
    petal_status status = PETAL_OK;
    uint64_t changes = 0;
    do {
        changes = self->common->manifest_changes;
        status = blame_vanished_file(advance(self, &failure), &failure);
    } while (status == PETAL_CORRUPT && changes != self->common->manifest_changes);
    pt_scheduler_note_change(self->scheduler);
    return pt_error_report(error, status, &failure);
}

petal_status pt_shared_follower_catch_up(pt_shared_follower *follower, petal_error *error)
{
    if (is_up_to_date(follower))
        return PETAL_OK;
    pt_mutex_lock(&follower->mutex);
    const uint64_t changes = follower->manifest_changes;
    const petal_status status = advance_until_sure(follower, error);
    const bool has_new_view = changes != follower->manifest_changes;
    pt_mutex_unlock(&follower->mutex);
    if (has_new_view)
        pt_state_free_retired_views(follower->state);
    return status;
}

/* ---- Lending ---- */

/* The dead leader's last record may be whole, and then a reader of the files may have seen it. Whatever else
 * it left half done ends with the WALs, which the next write retires. */
static petal_status recover_from_dead_leader(pt_shared_follower *self, petal_error *error)
{
    pt_state *state = self->state;
    pt_common_state *common = state->common;
    pt_state_change_wal_health(state, PT_WAL_SOUND, PT_WAL_TORN);
    pt_state_change_wal_health(state, PT_WAL_SEALED, PT_WAL_TORN);
    petal_error own = {0};
    TRY(pt_error_report(error, blame_vanished_file(read_records(self, 0, &own), &own), &own));
    const bool has_records = self->wal >= state->first_wal;
    pt_common_state_publish(common, has_records ? self->wal : state->first_wal,
                            has_records ? self->offset : 0, pt_state_sequence(state));
    common->wal_name_unsynced = true;
    common->leader_has_died = false;
    return PETAL_OK;
}

petal_status pt_shared_follower_lend(pt_shared_follower *follower, pt_wal_writer *wal, petal_error *error)
{
    const pt_common_state *common = follower->common;
    PT_ASSERT(pt_sharing_holds(follower->state->sharing, PT_COMMIT_LOCK));
    pt_mutex_lock(&follower->mutex);
    petal_status status = is_up_to_date(follower) ? PETAL_OK : advance_until_sure(follower, error);
    if (status == PETAL_OK && common->leader_has_died)
        status = recover_from_dead_leader(follower, error);
    if (status == PETAL_OK) {
        if (follower->writer.id.number != common->wal)
            pt_state_close_wal(follower->state, &follower->writer);
        *wal = follower->writer;
        wal->id = (pt_file_id){PT_FILE_WAL, follower->state->table_set.store_id, common->wal};
        wal->size = common->wal_size;
        follower->writer = (pt_wal_writer){0};
        follower->leader = pt_thread_self();
    }
    pt_mutex_unlock(&follower->mutex);
    return status;
}

void pt_shared_follower_take_back(pt_shared_follower *follower, pt_wal_writer *wal)
{
    const uint64_t sequence = pt_state_sequence(follower->state);
    pt_mutex_lock(&follower->mutex);
    if (wal->size > 0) {
        follower->wal = wal->id.number;
        follower->offset = wal->size;
    }
    follower->writer = *wal;
    follower->leader = 0;
    atomic_store_explicit(&follower->sequence, sequence, memory_order_release);
    pt_common_state_publish(follower->state->common, wal->id.number, wal->size, sequence);
    pt_mutex_unlock(&follower->mutex);
    *wal = (pt_wal_writer){0};
}
