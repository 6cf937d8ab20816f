#include "replica/trim.h"

#include "replica/stream.h"

#include <string.h>

petal_status pt_trim_subject(const pt_connection *connection, const char *stream, const char *subject,
                             uint64_t sequence, petal_error *error)
{
    PT_ASSERT(*subject && sequence != 1); /* The servers would take either to mean everything. */
    jsOptions purge = {.Stream.Purge = {.Subject = subject, .Sequence = sequence}};
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do {
        jsErrCode code = 0;
        const natsStatus result = js_PurgeStream(connection->jetstream, stream, &purge, &code);
        status = pt_connection_outcome(connection, result, code, NULL, error);
    } while (pt_retry_again(&retry, status, error));
    return status;
}

/* It is empty if there is no such message. */
static petal_status get_subject(const pt_connection *connection, const char *stream, uint64_t sequence,
                                char subject[PT_SUBJECT_SIZE], petal_error *error)
{
    natsMsg *stored = NULL;
    const petal_status status = pt_stream_get(connection, stream, sequence, NULL, &stored, error);
    (void)snprintf(subject, PT_SUBJECT_SIZE, "%s", stored ? natsMsg_GetSubject(stored) : "");
    natsMsg_Destroy(stored);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status pt_trim_before(const pt_connection *connection, const char *stream, uint64_t sequence,
                            const char *subject, petal_error *error)
{
    for (uint64_t place = 1; place < sequence; place++) {
        pt_stream_state state;
        TRY(pt_stream_get_state(connection, stream, &state, error));
        place = PT_MAX(place, state.first);
        if (place >= sequence)
            break;
        /* In this order, so that the first is known to have come from the stream that is meant. */
        char first[PT_SUBJECT_SIZE];
        char last[PT_SUBJECT_SIZE];
        TRY(get_subject(connection, stream, place, first, error));
        TRY(get_subject(connection, stream, sequence, last, error));
        if (strcmp(last, subject) != 0)
            break;
        if (*first)
            TRY(pt_trim_subject(connection, stream, first, sequence, error));
    }
    return PETAL_OK;
}

petal_status pt_trim_others(const pt_connection *connection, const char *stream, uint64_t sequence,
                            const char *const kept[2], petal_error *error)
{
    pt_stream_state state;
    TRY(pt_stream_get_state(connection, stream, &state, error));
    for (uint64_t place = PT_MAX(state.first, 1); place < sequence; place++) {
        char subject[PT_SUBJECT_SIZE];
        TRY(get_subject(connection, stream, place, subject, error));
        if (*subject && strcmp(subject, kept[0]) != 0 && strcmp(subject, kept[1]) != 0)
            TRY(pt_trim_subject(connection, stream, subject, sequence, error));
    }
    return PETAL_OK;
}
