#include "replica/create.h"

#include "replica/history.h"

#include <string.h>

#define DEFAULT_COPIES 3
#define MAX_COPIES 5
#define MAX_STREAMS 4096
#define MIN_ROOM (UINT64_C(64) << 10)

/* A stream's limit is reserved on its servers, where other streams may want room too. */
#define MAX_DEFAULT_ROOM (UINT64_C(32) << 30)

static uint64_t share_of_log(uint64_t room)
{
    return room / 4;
}

/* The servers would drop the oldest messages to get under a lower limit, and more may be arriving. */
static petal_status change_limit(const pt_connection *connection, const char *stream,
                                 const pt_stream_state *state, uint64_t max_bytes, petal_error *error)
{
    if (!max_bytes || max_bytes == state->max_bytes)
        return PETAL_OK;
    if ((!state->max_bytes || max_bytes < state->max_bytes) && state->bytes > max_bytes / 2)
        return pt_fail(error, PETAL_INVALID,
                       "stream %s holds %" PRIu64 " bytes, which is over half of the %" PRIu64
                       " that it would get; give it more, or make a checkpoint first",
                       stream, state->bytes, max_bytes);
    return pt_stream_set_max_bytes(connection, stream, max_bytes, error);
}

/* The checkpoints of a deleted log are left, since they may be its only copy. The next one deletes them. */
static petal_status create_checkpoints(const pt_connection *connection, uint32_t copies, uint64_t room,
                                       bool has_log, petal_error *error)
{
    const char *stream = connection->checkpoints;
    const uint64_t max_bytes = room - share_of_log(room);
    char subject[PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "petal.%s.checkpoint.>", connection->name);
    pt_stream_state state;
    if (!has_log || pt_stream_get_state(connection, stream, &state, error) != PETAL_OK) {
        const petal_status status = pt_stream_create(connection, stream, subject, copies, max_bytes, error);
        /* A lone server of a later release looks for room for every copy before it says that it keeps only
         * one. */
        petal_error ignored;
        if (status == PETAL_NO_SPACE && !has_log &&
            pt_stream_create(connection, stream, subject, copies, 1, &ignored) == PETAL_UNSUPPORTED)
            return pt_report(error, PETAL_UNSUPPORTED, &ignored);
        if (status != PETAL_EXISTS)
            return status;
        TRY(pt_stream_get_state(connection, stream, &state, error));
    }
    if (strcmp(state.subject, subject) != 0 || (!has_log && state.copies != copies))
        return pt_fail(error, PETAL_EXISTS, "stream %s is in the way: it is not Petal's, or has other copies",
                       stream);
    TRY(pt_stream_check_settings(stream, &state, error));
    return change_limit(connection, stream, &state, max_bytes, error);
}

/* An account's quota counts every copy, which NATS 2.10 forgets when it makes a stream. */
static uint64_t guess_room(const pt_connection *connection, uint32_t copies)
{
    natsMsg *account = NULL;
    if (natsConnection_RequestString(&account, connection->nats, "$JS.API.INFO", "",
                                     (int64_t)connection->attempt_ms) != NATS_OK)
        return MAX_DEFAULT_ROOM;
    const uint64_t quota = pt_json_number(account, "\"max_storage\":");
    /* This counts one copy of each stream, and in NATS 2.10 it counts -1 for each that has no limit. */
    const uint64_t reserved = pt_json_number(account, "\"reserved_storage\":") + MAX_STREAMS;
    const uint64_t taken = PT_MAX(pt_json_number(account, "\"storage\":"), reserved * copies);
    natsMsg_Destroy(account);
    return quota ? PT_MIN((quota - PT_MIN(quota, taken)) / copies, MAX_DEFAULT_ROOM) : MAX_DEFAULT_ROOM;
}

static petal_status create_log(const pt_connection *connection, uint32_t copies, uint64_t room,
                               petal_error *error)
{
    TRY(pt_stream_check_release(connection, connection->checkpoints, error));
    uint64_t log_id = 0;
    TRY(pt_random_id(&log_id, error));
    char subject[PT_SUBJECT_SIZE];
    pt_history_log_subject(connection, log_id, subject);
    if (room)
        return pt_stream_create(connection, connection->name, subject, copies, share_of_log(room), error);
    for (room = PT_MAX(guess_room(connection, copies), MIN_ROOM);; room /= 2) {
        const petal_status status =
            pt_stream_create(connection, connection->name, subject, copies, room, error);
        if (status == PETAL_OK)
            return pt_stream_set_max_bytes(connection, connection->name, share_of_log(room), error);
        if (status != PETAL_NO_SPACE || room / 2 < MIN_ROOM)
            return status;
    }
}

/* So that it neither holds room nor is in the way of a second try. */
static void delete_unused_checkpoints(const pt_connection *connection)
{
    pt_stream_state state;
    petal_error ignored;
    if (pt_stream_get_state(connection, connection->name, &state, &ignored) == PETAL_NOT_FOUND &&
        pt_stream_get_state(connection, connection->checkpoints, &state, &ignored) == PETAL_OK && !state.last)
        js_DeleteStream(connection->jetstream, connection->checkpoints, NULL, NULL);
}

static petal_status create_both(const pt_connection *connection, const petal_replica_options *options,
                                petal_error *error)
{
    uint32_t copies = options->copies ? options->copies : DEFAULT_COPIES;
    petal_status status = create_checkpoints(connection, copies, options->max_bytes, false, error);
    if (status == PETAL_UNSUPPORTED && options->copies)
        return pt_fail(error, PETAL_INVALID,
                       "the server is not part of a cluster, so a log can have only one copy");
    if (status == PETAL_UNSUPPORTED) {
        copies = 1;
        status = create_checkpoints(connection, copies, options->max_bytes, false, error);
    }
    if (status == PETAL_OK) {
        status = create_log(connection, copies, options->max_bytes, error);
        if (status == PETAL_EXISTS) /* Someone else was quicker. */
            return PETAL_OK;
    }
    if (status == PETAL_UNSUPPORTED || status == PETAL_NO_SPACE)
        delete_unused_checkpoints(connection);
    return status == PETAL_NO_SPACE ? pt_fail(error, status, "the servers' quota has no room for log %s: %s",
                                              connection->name, error->message)
                                    : status;
}

petal_status pt_create_log(const pt_connection *connection, const petal_replica_options *options,
                           petal_error *error)
{
    if (options->copies > MAX_COPIES)
        return pt_fail(error, PETAL_INVALID, "a log has from 1 to %d copies, not %" PRIu32, MAX_COPIES,
                       options->copies);
    if (options->max_bytes && (options->max_bytes < MIN_ROOM || options->max_bytes > INT64_MAX))
        return pt_fail(error, PETAL_INVALID, "a log takes from 64 KiB to 8 EiB, not %" PRIu64 " bytes",
                       options->max_bytes);
    pt_stream_state state;
    petal_status status = pt_stream_get_state(connection, connection->name, &state, error);
    if (status == PETAL_NOT_FOUND) {
        TRY(create_both(connection, options, error));
        status = pt_stream_get_state(connection, connection->name, &state, error);
    }
    TRY(status);
    if (!pt_history_log_id(connection, &state))
        return pt_fail(error, PETAL_EXISTS, "there is a stream %s already, which is no log of Petal's",
                       connection->name);
    if (options->copies && options->copies != state.copies)
        return pt_fail(error, PETAL_EXISTS, "log %s is there already, and its number of copies is %" PRIu32,
                       connection->name, state.copies);
    TRY(pt_stream_check_release(connection, connection->name, error));
    TRY(pt_stream_check_settings(connection->name, &state, error));
    TRY(create_checkpoints(connection, state.copies, options->max_bytes, true, error));
    return change_limit(connection, connection->name, &state, share_of_log(options->max_bytes), error);
}
