#include "replica/checkpoint.h"

#include "replica/chunks.h"
#include "replica/history.h"
#include "replica/publish.h"
#include "replica/store.h"
#include "replica/subfolder.h"
#include "replica/trim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMMIT_PAUSE_MS 200

/* In place of a checkpoint's id, in the subject of fences. */
#define FENCE_ID UINT64_MAX

typedef struct job {
    const pt_connection *connection;
    const char *path;
    pt_path work, copy; /* The folder that is locked, and the clone inside it. */
    pt_checkpoint checkpoint;
    uint64_t earlier_record; /* The sequence of the one that this replaces, or 0. */
    uint64_t refusals;       /* Of its own record, which each time needs a new number. */
    bool may_be_committed;
} job;

/* ---- The steps ---- */

/* Links carry damage along unseen, and this copy may become the only one. */
static petal_status make_copy(job *self, petal_db *db, petal_error *error)
{
    TRY(pt_subfolder_remove(self->copy.text, error));
    TRY(petal_clone(db, self->copy.text, error));
    TRY(petal_verify(self->copy.text, NULL, NULL, error));
    pt_store_info info;
    TRY(pt_store_look(self->copy.text, self->connection, &info, error));
    self->checkpoint.position = info.position;
    return PETAL_OK;
}

/* The last checkpoint must not be replaced by an older one, nor by one of a store that has gone astray. */
static petal_status check_position(const job *self, uint64_t *latest_record, petal_error *error)
{
    const petal_log_position *position = &self->checkpoint.position;
    pt_checkpoint latest = {0};
    petal_status status = pt_history_find_checkpoint(self->connection, &latest, latest_record, error);
    if (status != PETAL_NOT_FOUND && status != PETAL_CORRUPT) /* This is how a damaged one is replaced. */
        TRY(status);
    if (latest.position.index > position->index)
        return pt_fail(error, PETAL_CONFLICT,
                       "%s is at message %" PRIu64 ", and log %s has a later checkpoint, at %" PRIu64,
                       self->path, position->index, self->connection->name, latest.position.index);
    pt_stream_state state;
    status = pt_history_check(self->connection, position, &state, error);
    return status == PETAL_NOT_FOUND ? pt_fail(error, PETAL_CONFLICT, "%s", error->message) : status;
}

/* It is stored only if it comes right after the message `after`. */
static petal_status publish_record(job *self, pt_message_kind kind, const char *subject, uint64_t after,
                                   petal_error *error)
{
    uint8_t body[PT_CHECKPOINT_SIZE];
    pt_checkpoint_encode(&self->checkpoint, body);
    const pt_message record = {.kind = kind,
                               .log_id = self->connection->log_id,
                               .sender = self->checkpoint.id,
                               .number = self->checkpoint.chunk_count + self->refusals,
                               .body = {body, sizeof body}};
    pt_publication sent;
    const petal_status status = pt_publish_new(self->connection, &record, subject, &after, &sent, error);
    self->may_be_committed |= sent.open_copies > 0;
    self->refusals += status == PETAL_CONFLICT;
    return status;
}

static petal_status commit_seed(job *self, petal_error *error)
{
    const petal_status status = publish_record(self, PT_MESSAGE_SEED, self->connection->subject, 0, error);
    if (status != PETAL_CONFLICT)
        return status;
    return pt_fail(error, PETAL_EXISTS, "log %s got its first message while it was being seeded",
                   self->connection->name);
}

static petal_status check_unfenced(const job *self, petal_error *error)
{
    char fences[PT_SUBJECT_SIZE];
    pt_history_checkpoint_subject(self->connection, FENCE_ID, fences);
    natsMsg *fence = NULL;
    const petal_status status =
        pt_stream_get(self->connection, self->connection->checkpoints, 0, fences, &fence, error);
    const bool is_fenced = fence && natsMsg_GetSequence(fence) > self->checkpoint.first_chunk;
    natsMsg_Destroy(fence);
    if (is_fenced)
        return pt_fail(error, PETAL_CONFLICT, "another checkpoint of log %s has taken the room of this one",
                       self->connection->name);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status commit(job *self, petal_error *error)
{
    const pt_connection *connection = self->connection;
    char records[PT_SUBJECT_SIZE];
    pt_history_checkpoint_subject(connection, 0, records);
    petal_status status;
    do { /* Again if another's chunk came between. */
        pt_stream_state state;
        uint64_t latest_record = 0;
        TRY(pt_stream_get_state(connection, connection->checkpoints, &state, error));
        TRY(check_position(self, &latest_record, error));
        if (latest_record != self->earlier_record)
            return pt_fail(error, PETAL_CONFLICT,
                           "log %s got another checkpoint while this one was being sent", connection->name);
        TRY(check_unfenced(self, error));
        status = publish_record(self, PT_MESSAGE_CHECKPOINT, records, state.last, error);
        if (status == PETAL_CONFLICT)
            pt_sleep_ms(COMMIT_PAUSE_MS);
    } while (status == PETAL_CONFLICT);
    return status;
}

static petal_status send_and_commit(job *self, petal_error *error)
{
    const pt_connection *connection = self->connection;
    self->checkpoint = (pt_checkpoint){.position = self->checkpoint.position};
    TRY(pt_random_id(&self->checkpoint.id, error));
    /* 1. A crash here leaves chunks that no record names, which the next checkpoint deletes. */
    petal_status status = pt_chunks_send(connection, self->copy.text, &self->checkpoint, error);
    /* 2. The commit point. */
    if (status == PETAL_OK)
        status = pt_is_seed(&self->checkpoint.position) ? commit_seed(self, error) : commit(self, error);
    if (status != PETAL_OK && status != PETAL_TIMED_OUT && !self->may_be_committed) {
        char chunks[PT_SUBJECT_SIZE];
        pt_history_checkpoint_subject(connection, self->checkpoint.id, chunks);
        petal_error ignored;
        (void)!pt_trim_subject(connection, connection->checkpoints, chunks, 0, &ignored);
    }
    if (status == PETAL_NO_SPACE)
        return pt_fail(error, status,
                       "log %s has no room for the checkpoint: %s; raise the servers' quota, or --max-bytes",
                       connection->name, error->message);
    return status;
}

/* Checkpoints that died leave chunks, which may be what fills the room. They look like those of one that is
 * still being sent, so a fence comes first: no checkpoint that began before it can commit. */
static petal_status delete_abandoned_chunks(const job *self, petal_error *error)
{
    const pt_connection *connection = self->connection;
    pt_stream_state state;
    TRY(pt_stream_get_state(connection, connection->checkpoints, &state, error));
    pt_checkpoint latest = {0};
    const petal_status status = pt_history_find_checkpoint(connection, &latest, NULL, error);
    if (status != PETAL_NOT_FOUND && status != PETAL_CORRUPT)
        TRY(status);
    char fences[PT_SUBJECT_SIZE];
    char records[PT_SUBJECT_SIZE];
    char chunks[PT_SUBJECT_SIZE];
    pt_history_checkpoint_subject(connection, FENCE_ID, fences);
    pt_history_checkpoint_subject(connection, 0, records);
    pt_history_checkpoint_subject(connection, latest.id, chunks);
    const pt_message fence = {.kind = PT_MESSAGE_CHUNK,
                              .log_id = connection->log_id,
                              .sender = self->checkpoint.id,
                              .number = UINT64_MAX};
    pt_publication sent;
    TRY(pt_publish_new(connection, &fence, fences, &state.last, &sent, error));
    return pt_trim_others(connection, connection->checkpoints, sent.sequence,
                          (const char *[]){records, chunks}, error);
}

/* ---- From a replica ---- */

/* The message at the position stays, for pt_history_check, unless it could be what keeps the next one out. */
static petal_status trim(const job *self, uint64_t keep_messages, petal_error *error)
{
    const pt_connection *connection = self->connection;
    const uint64_t index = self->checkpoint.position.index;
    char chunks[PT_SUBJECT_SIZE];
    pt_history_checkpoint_subject(connection, self->checkpoint.id, chunks);
    TRY(pt_trim_before(connection, connection->name, index - PT_MIN(index, keep_messages),
                       connection->subject, error));
    TRY(pt_trim_before(connection, connection->checkpoints, self->checkpoint.first_chunk, chunks, error));
    pt_stream_state state; /* This fails for a log that was made again, which has been left alone. */
    TRY(pt_history_get_state(connection, index, &state, error));
    const bool is_crowded = state.max_bytes && state.bytes > state.max_bytes / 4;
    return is_crowded && !keep_messages
               ? pt_trim_subject(connection, connection->name, connection->subject, index + 1, error)
               : PETAL_OK;
}

static petal_status checkpoint_replica(job *self, uint64_t keep_messages, petal_error *error)
{
    petal_db *db = NULL;
    TRY(petal_open(self->path, PETAL_OPTIONS(.read_only = true, .cache_size = PETAL_NO_CACHE), &db, error));
    petal_status status = make_copy(self, db, error);
    petal_close(db, NULL);
    TRY(status);
    TRY(check_position(self, &self->earlier_record, error));
    if (self->checkpoint.position.index == 0)
        return PETAL_OK; /* It has applied nothing, so nothing could be trimmed. */
    status = send_and_commit(self, error);
    petal_error ignored;
    if (status == PETAL_NO_SPACE && !self->may_be_committed &&
        delete_abandoned_chunks(self, &ignored) == PETAL_OK)
        status = send_and_commit(self, error);
    TRY(status);
    /* 3. A crash here leaves more than is needed, until the next checkpoint. */
    return trim(self, keep_messages, error);
}

/* ---- From a plain store ---- */

/* Moves the store past the log's first message, which must be its seed. */
static petal_status apply_seed(job *self, petal_db *db, const petal_log_position *attached,
                               petal_error *error)
{
    natsMsg *stored = NULL;
    const petal_status status =
        pt_stream_get(self->connection, self->connection->name, 1, NULL, &stored, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    pt_message message = {0};
    pt_checkpoint seed = {0};
    const bool is_ours =
        stored && pt_message_decode(pt_bytes_of(stored), attached->log_id, &message, error) == PETAL_OK &&
        pt_checkpoint_decode(&message, &seed, error) == PETAL_OK && seed.position.check == attached->check;
    const uint64_t time = stored ? (uint64_t)natsMsg_GetTime(stored) / PT_NANOSECONDS_PER_SECOND : 0;
    natsMsg_Destroy(stored);
    if (!is_ours)
        return pt_fail(
            error, PETAL_EXISTS,
            "log %s began with another message while %s was seeding it; petal detach frees the store",
            self->connection->name, self->path);
    return petal_apply(db, NULL, &(petal_log_position){attached->log_id, 1, time, message.checksum}, NULL,
                       NULL, error);
}

/* A crash leaves the store attached at index 0. Seeding it again goes on from there. */
static petal_status seed_from(job *self, petal_db *db, bool log_is_empty, petal_error *error)
{
    petal_log_position position;
    TRY(petal_get_log_position(db, &position, error));
    if (!position.log_id) {
        position.log_id = self->connection->log_id;
        TRY(pt_random_id(&position.check, error));
        TRY(petal_apply(db, PETAL_WRITE(.sync = true), &position, NULL, NULL, error));
    }
    if (log_is_empty) {
        TRY(make_copy(self, db, error));
        TRY(send_and_commit(self, error));
    }
    return apply_seed(self, db, &position, error);
}

static petal_status seed(job *self, bool was_plain, petal_error *error)
{
    pt_stream_state state;
    TRY(pt_history_get_state(self->connection, 0, &state, error));
    if (was_plain && state.last)
        return pt_fail(error, PETAL_EXISTS,
                       "%s is no replica, and can seed only a new log, but %s has had messages", self->path,
                       self->connection->name);
    petal_db *db = NULL;
    TRY(petal_open(self->path, PETAL_OPTIONS(.replica = true), &db, error));
    petal_status status = seed_from(self, db, state.last == 0, error);
    const petal_status closed = petal_close(db, status == PETAL_OK ? error : NULL);
    if (status == PETAL_OK)
        return closed;
    if (was_plain && !self->may_be_committed && petal_detach(self->path, NULL) == PETAL_OK)
        return status;
    if (status != PETAL_EXISTS)
        pt_fail_format(error, status, "%s; try again, or free the store with petal detach", error->message);
    return status;
}

/* ---- The whole ---- */

static petal_status lock_work_folder(job *self, int *lock, petal_error *error)
{
    TRY(pt_path_join(&self->work, self->path, "checkpoint.tmp", error));
    TRY(pt_path_join(&self->copy, self->work.text, "copy", error));
    if (mkdir(self->work.text, S_IRWXU) != 0 && errno != EEXIST)
        return pt_fail_os(error, "making %s", self->work.text);
    const petal_status status = pt_path_lock(self->work.text, O_RDONLY | O_DIRECTORY, lock, error);
    if (status == PETAL_BUSY)
        return pt_fail(error, PETAL_BUSY, "a checkpoint of %s is being made already", self->path);
    if (status == PETAL_OK)
        pt_take_access(*lock, self->path);
    return status;
}

petal_status pt_checkpoint_make(const pt_connection *connection, const char *path,
                                const petal_checkpoint_options *options, petal_error *error)
{
    pt_store_info info;
    TRY(pt_store_look(path, connection, &info, error));
    const bool is_plain = !info.position.log_id;
    if (is_plain && !options->seed)
        return pt_fail(error, PETAL_INVALID,
                       "%s is no replica; with .seed it would become one, and seed the log", path);
    pt_stream_state state;
    petal_status status = pt_stream_get_state(connection, connection->checkpoints, &state, error);
    if (status == PETAL_NOT_FOUND)
        return pt_fail(error, status, "stream %s is missing; petal-replica init makes it again",
                       connection->checkpoints);
    TRY(status);
    TRY(pt_stream_check_settings(connection->checkpoints, &state, error));

    job self = {.connection = connection, .path = path};
    int lock = -1;
    TRY(lock_work_folder(&self, &lock, error));
    status = is_plain || pt_is_seed(&info.position)
                 ? seed(&self, is_plain, error)
                 : checkpoint_replica(&self, options->keep_messages, error);
    petal_error ignored; /* The next checkpoint deletes what is left. */
    if (pt_subfolder_remove(self.copy.text, &ignored) == PETAL_OK)
        rmdir(self.work.text);
    close(lock);
    return status;
}
