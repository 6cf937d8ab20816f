#include "replica/stream.h"

#include <string.h>

/* A leader hears from each peer every second. */
#define IN_TOUCH_NANOSECONDS (INT64_C(2900) * PT_NANOSECONDS_PER_MS)

/* A cluster that has just started may not yet know of all its servers. */
#define GATHERING_MS 2000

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
        count += !peer->Offline && (peer->Active > 0 || peer->Current) && peer->Active < IN_TOUCH_NANOSECONDS;
    }
    return count;
}

static const char *find_unsafe_setting(const jsStreamConfig *config)
{
    if (config->MaxAge > 0)
        return "max_age";
    if (config->MaxMsgsPerSubject > 0)
        return "max_msgs_per_subject";
    if (config->Discard != js_DiscardNew && (config->MaxBytes > 0 || config->MaxMsgs > 0))
        return "a limit with discard: old";
    if (config->Retention != js_LimitsPolicy)
        return "a retention other than limits";
    if (config->Storage != js_FileStorage)
        return "storage: memory";
    if (config->NoAck)
        return "no_ack";
    return config->SourcesLen > 0 ? "sources" : NULL;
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
        .max_bytes = (uint64_t)PT_MAX(config->MaxBytes, 0),
        .duplicate_window_ms = (uint64_t)config->Duplicates / PT_NANOSECONDS_PER_MS,
        .max_message_size =
            (size_t)(config->MaxMsgSize > 0 ? PT_MIN(config->MaxMsgSize, max_payload) : max_payload),
        .copies = (uint32_t)PT_MAX(config->Replicas, 1),
        .current_copies = count_current_copies(info->Cluster),
        .unsafe_setting = find_unsafe_setting(config)};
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

petal_status pt_stream_check_settings(const char *stream, const pt_stream_state *state, petal_error *error)
{
    if (!state->unsafe_setting)
        return PETAL_OK;
    return pt_fail(error, PETAL_INVALID, "stream %s has %s, which can lose writes; take that setting off it",
                   stream, state->unsafe_setting);
}

/* The client does not tell a server's release. Those from 2.10 on put their time into a stream's info. */
static petal_status ask_release(const pt_connection *connection, const char *stream, petal_error *error)
{
    TRY(pt_connection_ready(connection, error));
    char subject[PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "$JS.API.STREAM.INFO.%s", stream);
    natsMsg *info = NULL;
    const natsStatus result =
        natsConnection_RequestString(&info, connection->nats, subject, "", (int64_t)connection->attempt_ms);
    TRY(pt_connection_outcome(connection, result, 0, NULL, error));
    const bool is_info = *pt_json_field(info, "\"config\":");
    const bool is_old_cluster =
        *pt_json_field(info, "\"cluster\":{\"name\":") && !*pt_json_field(info, ",\"ts\":\"");
    natsMsg_Destroy(info);
    if (is_old_cluster)
        return pt_fail(error, PETAL_UNSUPPORTED,
                       "the servers run NATS 2.9 or earlier, whose clusters lose acknowledged writes; "
                       "upgrade them to 2.10.23 or later");
    return is_info ? PETAL_OK : pt_fail(error, PETAL_TIMED_OUT, "the servers do not describe %s", stream);
}

petal_status pt_stream_check_release(const pt_connection *connection, const char *stream, petal_error *error)
{
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do
        status = ask_release(connection, stream, error);
    while (pt_retry_again(&retry, status, error));
    return status;
}

/* `doubt_until_ms` starts at 0. */
static petal_status add_stream(const pt_connection *connection, jsStreamConfig *config,
                               uint64_t *doubt_until_ms, petal_error *error)
{
    jsErrCode code = 0;
    const natsStatus result = js_AddStream(NULL, connection->jetstream, config, NULL, &code);
    const petal_status status = pt_connection_outcome(connection, result, code, NULL, error);
    if (status != PETAL_INVALID)
        return status;
    if (code != JSClusterNoPeersErr)
        return pt_fail(error, status, "%s; give --max-bytes, or .max_bytes", error->message);
    if (!*doubt_until_ms)
        *doubt_until_ms = pt_now_ms() + GATHERING_MS;
    const petal_status verdict = pt_now_ms() < *doubt_until_ms ? PETAL_TIMED_OUT : PETAL_INVALID;
    return pt_fail(error, verdict, "the cluster has too few servers for %" PRId64 " copies: %s",
                   config->Replicas, error->message);
}

petal_status pt_stream_create(const pt_connection *connection, const char *stream, const char *subject,
                              uint32_t copies, uint64_t max_bytes, petal_error *error)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = stream;
    config.Description = "Written by Petal's replicas. Any other message here stops them.";
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Discard = js_DiscardNew; /* At the limit writes fail, and nothing is dropped. */
    config.MaxBytes = max_bytes ? (int64_t)max_bytes : -1;
    config.Replicas = copies;
    config.Duplicates = (int64_t)PT_DUPLICATE_WINDOW_MS * PT_NANOSECONDS_PER_MS;

    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    uint64_t doubt_until_ms = 0;
    petal_status status;
    do
        status = add_stream(connection, &config, &doubt_until_ms, error);
    while (pt_retry_again(&retry, status, error));
    return status;
}

petal_status pt_stream_set_max_bytes(const pt_connection *connection, const char *stream, uint64_t max_bytes,
                                     petal_error *error)
{
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status;
    do {
        jsStreamInfo *info = NULL;
        jsErrCode code = 0;
        natsStatus result = js_GetStreamInfo(&info, connection->jetstream, stream, NULL, &code);
        if (result == NATS_OK) {
            info->Config->MaxBytes = (int64_t)max_bytes;
            info->Config->Discard = js_DiscardNew;
            result = js_UpdateStream(NULL, connection->jetstream, info->Config, NULL, &code);
        }
        status = pt_connection_outcome(connection, result, code, NULL, error);
        jsStreamInfo_Destroy(info);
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
