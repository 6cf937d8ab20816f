#include "replica/history.h"

#include <string.h>

#define MIN_DUPLICATE_WINDOW_MS 10000
#define MIN_MESSAGE_SIZE 1024

/* A server that has just come back, or just been elected, can say for a moment that a stream is missing or
 * short. Such news is believed only once it has lasted this long. */
#define DOUBT_MS 4000
#define DOUBT_AT_JOIN_MS 600
#define DOUBT_PAUSE_MS 200

void pt_history_log_subject(const pt_connection *connection, uint64_t log_id, char subject[PT_SUBJECT_SIZE])
{
    (void)snprintf(subject, PT_SUBJECT_SIZE, "petal.%s.log.%016" PRIx64, connection->name, log_id);
}

void pt_history_checkpoint_subject(const pt_connection *connection, uint64_t id,
                                   char subject[PT_SUBJECT_SIZE])
{
    char last[sizeof "0123456789abcdef"] = "record";
    if (id)
        (void)snprintf(last, sizeof last, "%016" PRIx64, id);
    (void)snprintf(subject, PT_SUBJECT_SIZE, "petal.%s.checkpoint.%016" PRIx64 ".%s", connection->name,
                   connection->log_id, last);
}

uint64_t pt_history_log_id(const pt_connection *connection, const pt_stream_state *state)
{
    const char *dot = strrchr(state->subject, '.');
    const uint64_t id = dot ? strtoull(dot + 1, NULL, 16) : 0;
    char subject[PT_SUBJECT_SIZE];
    pt_history_log_subject(connection, id, subject);
    return strcmp(subject, state->subject) == 0 ? id : 0;
}

petal_status pt_history_blame(const char *stream, uint64_t sequence, petal_status status, petal_error *error)
{
    if (status != PETAL_OK)
        pt_fail_format(error, status, "stream %s, message %" PRIu64 ": %s", stream, sequence, error->message);
    return status;
}

/* ---- Joining a log ---- */

/* Asks until the stream is there and reaches `index`, or the doubt is over. */
static petal_status get_state_despite_doubt(const pt_connection *connection, uint64_t index,
                                            uint64_t doubt_ms, pt_stream_state *state, petal_error *error)
{
    for (uint64_t waited_ms = 0;; waited_ms += DOUBT_PAUSE_MS) {
        const petal_status status = pt_stream_get_state(connection, connection->name, state, error);
        const bool is_doubtful =
            status == PETAL_NOT_FOUND || (status == PETAL_OK && state->last < index &&
                                          pt_history_log_id(connection, state) == connection->log_id);
        if (!is_doubtful || waited_ms >= doubt_ms)
            return status;
        pt_sleep_ms(DOUBT_PAUSE_MS);
    }
}

petal_status pt_history_join(pt_connection *connection, petal_error *error)
{
    pt_stream_state state;
    petal_status status = get_state_despite_doubt(connection, 0, DOUBT_AT_JOIN_MS, &state, error);
    if (status == PETAL_NOT_FOUND)
        return pt_fail(error, status, "the servers have no log %s; petal-replica init makes one",
                       connection->name);
    TRY(status);
    connection->log_id = pt_history_log_id(connection, &state);
    if (!connection->log_id)
        return pt_fail(error, PETAL_INVALID, "stream %s is no log of Petal's", connection->name);
    if (state.duplicate_window_ms < MIN_DUPLICATE_WINDOW_MS || state.max_message_size < MIN_MESSAGE_SIZE)
        return pt_fail(error, PETAL_INVALID,
                       "log %s needs a duplicate window of at least %d s, and messages of at least %d bytes",
                       connection->name, MIN_DUPLICATE_WINDOW_MS / 1000, MIN_MESSAGE_SIZE);
    TRY(pt_stream_check_release(connection, connection->name, error));
    TRY(pt_stream_check_settings(connection->name, &state, error));
    connection->copies = state.copies;
    connection->duplicate_window_ms = state.duplicate_window_ms;
    connection->max_batch_size = state.max_message_size - PT_MESSAGE_OVERHEAD;
    pt_history_log_subject(connection, connection->log_id, connection->subject);

    status = pt_stream_get_state(connection, connection->checkpoints, &state, error);
    if (status == PETAL_OK)
        return pt_stream_check_settings(connection->checkpoints, &state, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status; /* Only a checkpoint needs it. */
}

petal_status pt_history_check_size(const pt_connection *connection, const petal_batch *batch,
                                   petal_error *error)
{
    if (petal_batch_size(batch) <= connection->max_batch_size)
        return PETAL_OK;
    return pt_fail(error, PETAL_INVALID,
                   "a batch of %zu bytes is too large for a message of log %s, which holds %zu; split it, or "
                   "raise the servers' max_payload",
                   petal_batch_size(batch), connection->name, connection->max_batch_size);
}

/* ---- Comparing it with a store ---- */

petal_status pt_history_get_state(const pt_connection *connection, uint64_t index, pt_stream_state *state,
                                  petal_error *error)
{
    const petal_status status = get_state_despite_doubt(connection, index, DOUBT_MS, state, error);
    if (status == PETAL_NOT_FOUND)
        return pt_fail(error, PETAL_CORRUPT, "log %s has been deleted", connection->name);
    TRY(status);
    if (pt_history_log_id(connection, state) != connection->log_id)
        return pt_fail(error, PETAL_CORRUPT, "log %s has been deleted and made again", connection->name);
    if (state->last < index)
        return pt_fail(error, PETAL_CORRUPT,
                       "log %s ends at message %" PRIu64 ", but this store has applied %" PRIu64
                       ": the servers have lost messages, or the stream was deleted and made again",
                       connection->name, state->last, index);
    return pt_stream_check_settings(connection->name, state, error);
}

static petal_status check_last_applied(const pt_connection *connection, const petal_log_position *position,
                                       petal_error *error)
{
    natsMsg *stored = NULL;
    const petal_status status =
        pt_stream_get(connection, connection->name, position->index, NULL, &stored, error);
    if (status != PETAL_OK)
        return status == PETAL_NOT_FOUND ? PETAL_OK : status; /* It has been trimmed, and is not needed. */
    pt_message message;
    const bool is_same =
        pt_message_decode(pt_bytes_of(stored), connection->log_id, &message, error) == PETAL_OK &&
        (message.checksum == position->check || (message.is_chained && ~message.checksum == position->check));
    natsMsg_Destroy(stored);
    if (is_same)
        return PETAL_OK;
    return pt_fail(error, PETAL_CORRUPT,
                   "message %" PRIu64
                   " of log %s is not the one that this store applied: the servers have lost "
                   "messages, or the stream was deleted and made again",
                   position->index, connection->name);
}

static petal_status look_for(const pt_connection *connection, uint64_t index, petal_error *error)
{
    natsMsg *stored = NULL;
    const petal_status status = pt_stream_get(connection, connection->name, index, NULL, &stored, error);
    natsMsg_Destroy(stored);
    return status;
}

/* A trim that is under way, or was interrupted, can leave holes before the checkpoint. */
static petal_status explain_missing(const pt_connection *connection, uint64_t index,
                                    const pt_stream_state *state, petal_error *error)
{
    pt_checkpoint checkpoint = {0};
    const petal_status status = pt_history_find_checkpoint(connection, &checkpoint, NULL, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    if (index < state->first || index < checkpoint.position.index)
        return pt_fail(error, PETAL_NOT_FOUND,
                       "log %s has been trimmed past message %" PRIu64 ", which this store needs",
                       connection->name, index);
    return pt_fail(error, PETAL_CORRUPT, "log %s has a gap: message %" PRIu64 " is missing", connection->name,
                   index);
}

petal_status pt_history_check(const pt_connection *connection, const petal_log_position *position,
                              pt_stream_state *state, petal_error *error)
{
    const uint64_t next = position->index + 1;
    TRY(pt_history_get_state(connection, position->index, state, error));
    if (position->index && position->index >= state->first)
        TRY(check_last_applied(connection, position, error));
    if (state->last < next)
        return PETAL_OK;
    petal_status status = look_for(connection, next, error);
    if (status != PETAL_NOT_FOUND)
        return status;
    /* A trim may have come between, or a new leader that had yet to catch up. */
    TRY(pt_history_get_state(connection, state->last, state, error));
    status = look_for(connection, next, error);
    return status == PETAL_NOT_FOUND ? explain_missing(connection, next, state, error) : status;
}

/* ---- Its checkpoint ---- */

static petal_status read_record(const pt_connection *connection, natsMsg *stored, pt_checkpoint *checkpoint,
                                petal_error *error)
{
    pt_message message;
    TRY(pt_message_decode(pt_bytes_of(stored), connection->log_id, &message, error));
    return pt_checkpoint_decode(&message, checkpoint, error);
}

petal_status pt_history_find_checkpoint(const pt_connection *connection, pt_checkpoint *checkpoint,
                                        uint64_t *record, petal_error *error)
{
    char subject[PT_SUBJECT_SIZE];
    pt_history_checkpoint_subject(connection, 0, subject);
    natsMsg *stored = NULL;
    petal_status status = pt_stream_get(connection, connection->checkpoints, 0, subject, &stored, error);
    const uint64_t sequence = stored ? natsMsg_GetSequence(stored) : 0;
    if (record)
        *record = sequence;
    if (status == PETAL_OK) {
        status = pt_history_blame(connection->checkpoints, sequence,
                                  read_record(connection, stored, checkpoint, error), error);
    } else if (status == PETAL_NOT_FOUND) {
        /* If the first message is no seed, whatever else it may be is for those who apply it to evaluate. */
        status = pt_stream_get(connection, connection->name, 1, NULL, &stored, error);
        if (status == PETAL_OK && read_record(connection, stored, checkpoint, error) != PETAL_OK)
            status = PETAL_NOT_FOUND;
    }
    natsMsg_Destroy(stored);
    return status;
}
