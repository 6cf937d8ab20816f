#include "replica/chunks.h"

#include "replica/consumer.h"
#include "replica/history.h"
#include "replica/publish.h"
#include "replica/subfolder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CHUNK_SIZE ((size_t)512 << 10)

/* ---- Sending ---- */

typedef struct upload {
    const pt_connection *connection;
    pt_checkpoint *checkpoint;
    char subject[PT_SUBJECT_SIZE];
    uint8_t *body;
    size_t capacity;
} upload;

static petal_status send_chunk(upload *self, size_t size, petal_error *error)
{
    pt_checkpoint *checkpoint = self->checkpoint;
    const pt_message chunk = {.kind = PT_MESSAGE_CHUNK,
                              .log_id = self->connection->log_id,
                              .sender = checkpoint->id,
                              .number = checkpoint->chunk_count,
                              .body = {self->body, size}};
    pt_publication sent;
    TRY(pt_publish_new(self->connection, &chunk, self->subject, NULL, &sent, error));
    checkpoint->last_chunk = sent.sequence;
    if (checkpoint->chunk_count++ == 0)
        checkpoint->first_chunk = sent.sequence;
    return PETAL_OK;
}

static petal_status send_contents(upload *self, int file, const char *path, petal_error *error)
{
    const size_t start = 1 + (size_t)self->body[0];
    for (;;) {
        const ssize_t size = read(file, self->body + start, self->capacity - start);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return size == 0 ? PETAL_OK : pt_fail_os(error, "reading %s", path);
        TRY(send_chunk(self, start + (size_t)size, error));
        self->checkpoint->bytes += (uint64_t)size;
    }
}

static petal_status send_file(void *context, const char *name, const char *path, petal_error *error)
{
    upload *self = context;
    if (!pt_is_checkpoint_file(name))
        return PETAL_OK;
    self->body[0] = (uint8_t)strlen(name);
    memcpy(self->body + 1, name, self->body[0]);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return pt_fail_os(error, "opening %s", path);
    const petal_status status = send_contents(self, file, path, error);
    close(file);
    return status;
}

petal_status pt_chunks_send(const pt_connection *connection, const char *folder, pt_checkpoint *checkpoint,
                            petal_error *error)
{
    upload self = {connection, checkpoint, .capacity = PT_MIN(MAX_CHUNK_SIZE, connection->max_batch_size)};
    pt_history_checkpoint_subject(connection, checkpoint->id, self.subject);
    self.body = malloc(self.capacity);
    const petal_status status =
        self.body ? pt_subfolder_visit(folder, send_file, &self, error) : pt_fail_no_memory(error);
    free(self.body);
    return status;
}

/* ---- Receiving ---- */

typedef struct download {
    const pt_connection *connection;
    const pt_checkpoint *checkpoint;
    const char *folder, *model;
    uint64_t next_chunk, next_sequence;
    int file; /* Or -1. */
    char name[PT_MAX_FILE_NAME + 1];
    pt_path path;
} download;

static petal_status finish_file(download *self, petal_error *error)
{
    if (self->file < 0)
        return PETAL_OK;
    const petal_status status =
        fsync(self->file) == 0 ? PETAL_OK : pt_fail_os(error, "syncing %s", self->path.text);
    close(self->file);
    self->file = -1;
    return status;
}

static petal_status begin_file(download *self, const char *name, petal_error *error)
{
    TRY(finish_file(self, error));
    memcpy(self->name, name, sizeof self->name);
    TRY(pt_path_join(&self->path, self->folder, name, error));
    self->file = open(self->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (self->file < 0)
        return pt_fail_os(error, "making %s", self->path.text);
    pt_take_access(self->file, self->model);
    return PETAL_OK;
}

static petal_status write_chunk(download *self, petal_slice body, petal_error *error)
{
    const uint8_t *bytes = body.data;
    char name[sizeof self->name] = "";
    if (body.size > 0 && bytes[0] < PT_MIN(sizeof name, body.size))
        memcpy(name, bytes + 1, bytes[0]);
    if (!pt_is_checkpoint_file(name))
        return pt_fail(error, PETAL_CORRUPT, "the checkpoint of log %s has a chunk of no file of a store's",
                       self->connection->name);
    if (strcmp(name, self->name) != 0)
        TRY(begin_file(self, name, error));
    for (size_t done = 1 + (size_t)bytes[0]; done < body.size;) {
        const ssize_t written = write(self->file, bytes + done, body.size - done);
        if (written < 0 && errno != EINTR)
            return pt_fail_os(error, "writing %s", self->path.text);
        done += (size_t)PT_MAX(written, 0);
    }
    return PETAL_OK;
}

/* Whatever is not one of the chunks to come is passed over: another checkpoint's, a late copy of one of ours,
 * or damage. PETAL_NOT_FOUND if it shows that the next chunk has been missed. */
static petal_status take(download *self, const pt_delivery *delivery, petal_error *error)
{
    pt_message chunk;
    const bool is_to_come =
        pt_message_decode(delivery->bytes, self->connection->log_id, &chunk, error) == PETAL_OK &&
        chunk.kind == PT_MESSAGE_CHUNK && chunk.sender == self->checkpoint->id &&
        chunk.number >= self->next_chunk;
    if (!is_to_come || chunk.number > self->next_chunk)
        return is_to_come || delivery->sequence >= self->checkpoint->last_chunk ? PETAL_NOT_FOUND : PETAL_OK;
    self->next_chunk++;
    self->next_sequence = delivery->sequence + 1;
    return write_chunk(self, chunk.body, error);
}

/* A missed chunk may have been lost on the way. It is given up only if a new consumer misses it too. */
static petal_status consume(download *self, pt_consumer *consumer, petal_error *error)
{
    const char *stream = self->connection->checkpoints;
    const uint64_t first_wanted = self->next_chunk;
    pt_stream_state state;
    TRY(pt_stream_get_state(self->connection, stream, &state, error));
    TRY(pt_consumer_open(consumer, self->connection, stream, state.leader, self->next_sequence, error));
    petal_status status = PETAL_OK;
    while (status == PETAL_OK && self->next_chunk < self->checkpoint->chunk_count) {
        pt_delivery delivery;
        status = pt_consumer_next(consumer, &delivery, error);
        if (status == PETAL_OK)
            status = take(self, &delivery, error);
        if (status == PETAL_NOT_FOUND && consumer->received && self->next_chunk == first_wanted)
            return pt_fail(error, PETAL_CORRUPT,
                           "chunk %" PRIu64 " of the %" PRIu64
                           " in the checkpoint of log %s is damaged or missing; "
                           "make a new checkpoint from another replica",
                           self->next_chunk + 1, self->checkpoint->chunk_count, self->connection->name);
    }
    return status == PETAL_NOT_FOUND
               ? pt_fail(error, PETAL_TIMED_OUT, "the chunks of its checkpoint have stopped coming")
               : status;
}

petal_status pt_chunks_receive(const pt_connection *connection, const pt_checkpoint *checkpoint,
                               const char *folder, const char *model, petal_error *error)
{
    download self = {connection, checkpoint, folder, model, .next_sequence = checkpoint->first_chunk,
                     .file = -1};
    pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do {
        const uint64_t before = self.next_sequence;
        pt_consumer consumer = {0};
        status = consume(&self, &consumer, error);
        pt_consumer_close(&consumer);
        if (self.next_sequence != before)
            retry.start_ms = pt_now_ms();
    } while (pt_retry_again(&retry, status, error));

    if (status == PETAL_OK)
        return finish_file(&self, error);
    if (self.file >= 0)
        close(self.file);
    return status;
}
