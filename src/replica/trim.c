#include "replica/trim.h"

#include "replica/inbox.h"
#include "replica/stream.h"

#include <string.h>

#define DELETES_AT_ONCE 256

/* The client does not tell a server's release. Those from 2.10 on put their time into a
 * stream's description. */
static petal_status ask_if_purge_is_safe(const pt_connection *connection, const char *stream, bool *is_safe,
                                         petal_error *error)
{
    char subject[PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "$JS.API.STREAM.INFO.%s", stream);
    natsMsg *answer = NULL;
    const natsStatus result =
        natsConnection_RequestString(&answer, connection->nats, subject, "", (int64_t)connection->attempt_ms);
    TRY(pt_connection_outcome(connection, result, 0, NULL, error));
    *is_safe = natsMsg_GetDataLength(answer) > 0 && strstr(natsMsg_GetData(answer), ",\"ts\":\"");
    natsMsg_Destroy(answer);
    return PETAL_OK;
}

/* The answers are only counted: some of the messages may be gone already. */
static petal_status delete_some(const pt_connection *connection, const pt_inbox *inbox, const char *stream,
                                uint64_t first, uint64_t end, petal_error *error)
{
    char subject[PT_SUBJECT_SIZE];
    char reply[PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "$JS.API.STREAM.MSG.DELETE.%s", stream);
    pt_inbox_subject(inbox, 0, reply);
    natsStatus result = NATS_OK;
    for (uint64_t sequence = first; result == NATS_OK && sequence < end; sequence++) {
        char request[64];
        (void)snprintf(request, sizeof request, "{\"seq\":%" PRIu64 ",\"no_erase\":true}", sequence);
        result = natsConnection_PublishRequestString(connection->nats, subject, reply, request);
    }
    for (uint64_t answered = first; result == NATS_OK && answered < end; answered++) {
        natsMsg *answer = NULL;
        result = natsSubscription_NextMsg(&answer, inbox->subscription, (int64_t)connection->attempt_ms);
        natsMsg_Destroy(answer);
    }
    return pt_connection_outcome(connection, result, 0, NULL, error);
}

static petal_status delete_each(const pt_connection *connection, const char *stream, uint64_t first,
                                uint64_t end, petal_error *error)
{
    pt_inbox inbox;
    petal_status status = pt_inbox_open(&inbox, connection, error);
    for (; status == PETAL_OK && first < end; first += DELETES_AT_ONCE)
        status = delete_some(connection, &inbox, stream, first, PT_MIN(first + DELETES_AT_ONCE, end), error);
    pt_inbox_close(&inbox);
    return status;
}

static petal_status trim_once(const pt_connection *connection, const char *stream,
                              const pt_stream_state *state, uint64_t sequence, petal_error *error)
{
    bool may_purge = state->copies == 1;
    TRY(pt_connection_ready(connection, error));
    if (!may_purge)
        TRY(ask_if_purge_is_safe(connection, stream, &may_purge, error));
    if (!may_purge)
        return delete_each(connection, stream, state->first, sequence, error);
    jsErrCode code = 0;
    const natsStatus result =
        js_PurgeStream(connection->jetstream, stream, &(jsOptions){.Stream.Purge.Sequence = sequence}, &code);
    return pt_connection_outcome(connection, result, code, NULL, error);
}

petal_status pt_trim_before(const pt_connection *connection, const char *stream, uint64_t sequence,
                            petal_error *error)
{
    pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    for (uint64_t first = 0;;) {
        pt_stream_state state;
        TRY(pt_stream_get_state(connection, stream, &state, error));
        /* This also keeps out 0 and 1, and what lies past the end, which a purge would take to mean
         * everything. */
        if (sequence <= PT_MAX(state.first, 1) || sequence > state.last)
            return PETAL_OK;
        if (state.first > first) {
            first = state.first;
            retry.start_ms = pt_now_ms();
        } else if (!pt_retry_again(
                       &retry, pt_fail(error, PETAL_TIMED_OUT, "the servers do not delete its old messages"),
                       error)) {
            return PETAL_TIMED_OUT;
        }
        const petal_status status = trim_once(connection, stream, &state, sequence, error);
        if (status != PETAL_TIMED_OUT)
            TRY(status);
    }
}

void pt_trim_subject(const pt_connection *connection, const char *stream, const char *subject, uint64_t first,
                     uint64_t last)
{
    natsStatus result = NATS_OK;
    for (uint64_t sequence = PT_MAX(first, 1); sequence <= last && result != NATS_TIMEOUT; sequence++) {
        natsMsg *stored = NULL;
        result = js_GetMsg(&stored, connection->jetstream, stream, sequence, NULL, NULL);
        if (result == NATS_OK && strcmp(natsMsg_GetSubject(stored), subject) == 0)
            result = js_DeleteMsg(connection->jetstream, stream, sequence, NULL, NULL);
        natsMsg_Destroy(stored);
    }
}
