#include "replica/stream.h"

#include <string.h>

/* A leader hears from each peer every second, and none stands for election until it has heard nothing for
 * four. So a leader that has heard from a majority within this time has not been replaced. */
#define LEASE_NANOSECONDS (INT64_C(2900) * PT_NANOSECONDS_PER_MS)

/* The slowest link on which a large message is not sent again while it is still on its way. */
#define MIN_BYTES_PER_MS 256

/* What later servers answer to a retry whose first copy is still being stored. */
#define DUPLICATE_IN_PROCESS 10158

/* ---- Managing a stream ---- */

uint64_t pt_leader_of(const jsClusterInfo *cluster)
{
    return 1 + (uint64_t)petal_replica_shard(petal_str(cluster ? cluster->Leader : NULL), UINT32_MAX);
}

/* How many servers the answer speaks for: none if it did not come from the leader. */
static uint32_t count_current_copies(const jsClusterInfo *cluster)
{
    if (!cluster)
        return 1;
    if (!cluster->Leader || !*cluster->Leader)
        return cluster->ReplicasLen == 0;
    uint32_t count = 1;
    for (int i = 0; i < cluster->ReplicasLen; i++) {
        const jsPeerInfo *peer = cluster->Replicas[i];
        if (peer->Name && strcmp(peer->Name, cluster->Leader) == 0)
            return 0;
        count += !peer->Offline && (peer->Active > 0 || peer->Current) && peer->Active < LEASE_NANOSECONDS;
    }
    return count;
}

static pt_stream_state state_of(const pt_connection *connection, const jsStreamInfo *info)
{
    const jsStreamConfig *config = info->Config;
    const int64_t max_payload = natsConnection_GetMaxPayload(connection->nats);
    pt_stream_state state = {
        .first = info->State.FirstSeq,
        .last = info->State.LastSeq,
        .last_time =
            info->State.LastSeq ? (uint64_t)PT_MAX(info->State.LastTime, 0) / PT_NANOSECONDS_PER_SECOND : 0,
        .bytes = info->State.Bytes,
        .duplicate_window_ms = (uint64_t)config->Duplicates / PT_NANOSECONDS_PER_MS,
        .max_message_size =
            (size_t)(config->MaxMsgSize > 0 ? PT_MIN(config->MaxMsgSize, max_payload) : max_payload),
        .copies = (uint32_t)PT_MAX(config->Replicas, 1),
        .current_copies = count_current_copies(info->Cluster)};
    if (config->SubjectsLen == 1)
        (void)snprintf(state.subject, sizeof state.subject, "%s", config->Subjects[0]);
    if (state.copies > 1)
        state.leader = pt_leader_of(info->Cluster);
    return state;
}

static petal_status ask_state(const pt_connection *connection, const char *stream, pt_stream_state *state,
                              petal_error *error)
{
    TRY(pt_connection_ready(connection, error));
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    const natsStatus status = js_GetStreamInfo(&info, connection->jetstream, stream, NULL, &code);
    TRY(pt_connection_outcome(connection, status, code, NULL, error));
    *state = state_of(connection, info);
    jsStreamInfo_Destroy(info);
    if (state->current_copies <= state->copies / 2)
        return pt_fail(error, PETAL_TIMED_OUT, "it has no quorum among its %" PRIu32 " servers",
                       state->copies);
    return PETAL_OK;
}

petal_status pt_stream_get_state(const pt_connection *connection, const char *stream, pt_stream_state *state,
                                 petal_error *error)
{
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do
        status = ask_state(connection, stream, state, error);
    while (pt_retry_again(&retry, status, error));
    return status;
}

petal_status pt_stream_create(const pt_connection *connection, const char *stream, const char *subject,
                              uint32_t copies, petal_error *error)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = stream;
    config.Description = "Written by Petal's replicas. Any other message here stops them.";
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Discard = js_DiscardNew; /* If someone sets a limit, writes fail and nothing is dropped. */
    config.Replicas = copies;
    config.Duplicates = (int64_t)PT_DUPLICATE_WINDOW_MS * PT_NANOSECONDS_PER_MS;

    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do {
        jsErrCode code = 0;
        const natsStatus result = js_AddStream(NULL, connection->jetstream, &config, NULL, &code);
        status = pt_connection_outcome(connection, result, code, NULL, error);
    } while (pt_retry_again(&retry, status, error));
    return status;
}

petal_status pt_stream_get(const pt_connection *connection, const char *stream, uint64_t sequence,
                           const char *subject, natsMsg **out, petal_error *error)
{
    *out = NULL;
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do {
        jsErrCode code = 0;
        const natsStatus result =
            sequence ? js_GetMsg(out, connection->jetstream, stream, sequence, NULL, &code)
                     : js_GetLastMsg(out, connection->jetstream, stream, subject, NULL, &code);
        status = pt_connection_outcome(connection, result, code, NULL, error);
    } while (pt_retry_again(&retry, status, error));
    return status;
}

/* ---- Publishing ---- */

/* An answer is {"stream":"NAME","seq":7}
 * or {"error":{"code":400,"err_code":10071,"description":"..."},...}. */
static const char *json_field(const char *json, const char *quoted_name)
{
    const char *found = strstr(json, quoted_name);
    return found ? found + strlen(quoted_name) : "";
}

petal_status pt_stream_read_ack(const pt_connection *connection, natsMsg *ack, uint64_t *sequence,
                                petal_error *error)
{
    if (natsMsg_GetDataLength(ack) == 0)
        return pt_connection_outcome(connection, NATS_NO_RESPONDERS, 0, NULL, error);
    const char *json = natsMsg_GetData(ack); /* The client ends it with a zero byte. */
    *sequence = strtoull(json_field(json, "\"seq\":"), NULL, 10);
    if (*sequence && !*json_field(json, "\"error\":"))
        return PETAL_OK;
    const unsigned long code = strtoul(json_field(json, "\"err_code\":"), NULL, 10);
    const char *description = json_field(json, "\"description\":\"");
    char text[128];
    (void)snprintf(text, sizeof text, "%.*s", (int)strcspn(description, "\""), description);
    return pt_connection_outcome(connection, NATS_ERR, code == DUPLICATE_IN_PROCESS ? 0 : (jsErrCode)code,
                                 *text ? text : "the answer was not JetStream's", error);
}

int64_t pt_stream_ack_wait_ms(const pt_connection *connection, const natsMsg *message)
{
    return (int64_t)connection->attempt_ms + natsMsg_GetDataLength(message) / MIN_BYTES_PER_MS;
}

petal_status pt_stream_publish_once(const pt_connection *connection, natsMsg *message, uint64_t *sequence,
                                    petal_error *error)
{
    TRY(pt_connection_ready(connection, error));
    natsMsg *ack = NULL;
    const natsStatus result = natsConnection_RequestMsg(&ack, connection->nats, message,
                                                        pt_stream_ack_wait_ms(connection, message));
    TRY(pt_connection_outcome(connection, result, 0, NULL, error));
    const petal_status status = pt_stream_read_ack(connection, ack, sequence, error);
    natsMsg_Destroy(ack);
    return status;
}

pt_retry pt_stream_retry_since(const pt_connection *connection, uint64_t first_sent_ms)
{
    return (pt_retry){connection, first_sent_ms,
                      PT_MIN(connection->timeout_ms, connection->duplicate_window_ms / 2)};
}

petal_status pt_stream_publish(const pt_connection *connection, const pt_message *message,
                               const char *subject, const uint64_t *after, uint64_t *sequence,
                               petal_error *error)
{
    natsMsg *encoded = NULL;
    TRY(pt_message_encode(message, subject, NULL, &encoded, error));
    char number[sizeof "18446744073709551615"];
    (void)snprintf(number, sizeof number, "%" PRIu64, after ? *after : 0);
    petal_status status;
    if (after && natsMsgHeader_Set(encoded, "Nats-Expected-Last-Sequence", number) != NATS_OK) {
        status = pt_fail_no_memory(error);
    } else {
        const pt_retry retry = pt_stream_retry_since(connection, pt_now_ms());
        do
            status = pt_stream_publish_once(connection, encoded, sequence, error);
        while (pt_retry_again(&retry, status, error));
    }
    natsMsg_Destroy(encoded);
    return status;
}
