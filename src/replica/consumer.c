#include "replica/consumer.h"

#include "replica/stream.h"

#include <string.h>

#define PULL_MESSAGES 2048
#define PULL_BYTES (INT64_C(8) << 20)
#define PULL_MS 1000
#define MAX_TRIES 16
#define FIRST_WAIT_MS 500
#define IDLE_LIFE_NANOSECONDS (INT64_C(10) * PT_NANOSECONDS_PER_SECOND)

void pt_consumer_delete(const pt_connection *connection, const pt_consumer_name *name)
{
    char subject[2 * PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "$JS.API.CONSUMER.DELETE.%s", name->text);
    if (*name->text && natsConnection_Status(connection->nats) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_PublishString(connection->nats, subject, "");
}

static petal_status create(pt_consumer *consumer, const char *stream, uint64_t first, uint64_t wait_ms,
                           petal_error *error)
{
    const pt_connection *connection = consumer->connection;
    TRY(pt_connection_ready(connection, error));
    pt_consumer_delete(connection, &consumer->name);
    consumer->name = (pt_consumer_name){0};
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = first;
    config.AckPolicy = js_AckNone;
    config.InactiveThreshold = IDLE_LIFE_NANOSECONDS;
    config.Replicas = 1;
    config.MemoryStorage = true;
    jsConsumerInfo *info = NULL;
    jsErrCode code = 0;
    const natsStatus result = js_AddConsumer(&info, connection->jetstream, stream, &config,
                                             &(jsOptions){.Wait = (int64_t)wait_ms}, &code);
    const petal_status status = pt_connection_outcome(connection, result, code, NULL, error);
    /* The server that was picked may only just be coming back, and another may do better. */
    if (status == PETAL_NOT_FOUND || code == JSInsufficientResourcesErr)
        return pt_fail(error, PETAL_TIMED_OUT, "%s", error->message);
    TRY(status);
    (void)snprintf(consumer->name.text, sizeof consumer->name.text, "%s.%s", stream, info->Name);
    consumer->server_time = (uint64_t)info->Created / PT_NANOSECONDS_PER_SECOND;
    const bool is_on_leader = !consumer->leader || pt_leader_of(info->Cluster) == consumer->leader;
    jsConsumerInfo_Destroy(info);
    return is_on_leader ? PETAL_OK : pt_fail(error, PETAL_TIMED_OUT, "its leader has taken no consumer");
}

/* The servers pick one of the stream's at random, even one that is down, and cannot be told which. */
petal_status pt_consumer_open(pt_consumer *consumer, const pt_connection *connection, const char *stream,
                              uint64_t leader, uint64_t first, petal_error *error)
{
    *consumer = (pt_consumer){.connection = connection, .leader = leader};
    TRY(pt_inbox_open(&consumer->inbox, connection, error));
    const uint64_t start_ms = pt_now_ms();
    for (unsigned tries = 1;; tries++) {
        const uint64_t spent_ms = pt_now_ms() - start_ms;
        const petal_status status = create(consumer, stream, first, PT_MAX(FIRST_WAIT_MS, spent_ms), error);
        if (status != PETAL_TIMED_OUT || tries == MAX_TRIES || spent_ms >= connection->attempt_ms)
            return status;
    }
}

static petal_status pull(pt_consumer *consumer, petal_error *error)
{
    natsConnection *nats = consumer->connection->nats;
    TRY(pt_connection_ready(consumer->connection, error));
    char request[128];
    (void)snprintf(request, sizeof request,
                   "{\"batch\":%d,\"max_bytes\":%" PRId64 ",\"expires\":%" PRId64 "}", PULL_MESSAGES,
                   PULL_BYTES + natsConnection_GetMaxPayload(nats), (int64_t)PULL_MS * PT_NANOSECONDS_PER_MS);
    char subject[2 * PT_SUBJECT_SIZE];
    (void)snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s", consumer->name.text);
    char reply[PT_SUBJECT_SIZE];
    pt_inbox_subject(&consumer->inbox, ++consumer->pulls, reply);
    consumer->received = 0;
    consumer->is_pulling = true;
    const natsStatus result = natsConnection_PublishRequestString(nats, subject, reply, request);
    return pt_connection_outcome(consumer->connection, result, 0, NULL, error);
}

/* A notice from the server ends its pull: 408 when the time is up, and 409 when the bytes are. */
static petal_status read_notice(pt_consumer *consumer, petal_error *error)
{
    if (pt_inbox_number_of(consumer->current) != consumer->pulls)
        return PETAL_OK; /* It is about an earlier one. */
    consumer->is_pulling = false;
    const char *code = NULL;
    if (consumer->received)
        return PETAL_OK;
    if (natsMsgHeader_Get(consumer->current, "Status", &code) == NATS_OK && strcmp(code, "408") == 0)
        return PETAL_NOT_FOUND;
    return pt_fail(error, PETAL_TIMED_OUT, "the server that was sending its messages has stopped");
}

static petal_status read_delivery(pt_consumer *consumer, pt_delivery *delivery, petal_error *error)
{
    jsMsgMetaData *info = NULL;
    const natsStatus result = natsMsg_GetMetaData(&info, consumer->current);
    TRY(pt_connection_outcome(consumer->connection, result, 0, NULL, error));
    *delivery = (pt_delivery){pt_bytes_of(consumer->current), info->Sequence.Stream,
                              (uint64_t)info->Timestamp / PT_NANOSECONDS_PER_SECOND, info->NumPending};
    jsMsgMetaData_Destroy(info);
    consumer->is_pulling = ++consumer->received < PULL_MESSAGES;
    return PETAL_OK;
}

petal_status pt_consumer_next(pt_consumer *consumer, pt_delivery *delivery, petal_error *error)
{
    for (;;) {
        natsMsg_Destroy(consumer->current);
        consumer->current = NULL;
        if (!consumer->is_pulling)
            TRY(pull(consumer, error));
        const natsStatus result =
            natsSubscription_NextMsg(&consumer->current, consumer->inbox.subscription,
                                     PULL_MS + (int64_t)consumer->connection->attempt_ms);
        TRY(pt_connection_outcome(consumer->connection, result, 0, NULL, error));
        const char *reply = natsMsg_GetReply(consumer->current);
        if (reply && *reply)
            return read_delivery(consumer, delivery, error);
        TRY(read_notice(consumer, error));
    }
}

void pt_consumer_close(pt_consumer *consumer)
{
    natsMsg_Destroy(consumer->current);
    pt_consumer_delete(consumer->connection, &consumer->name);
    pt_inbox_close(&consumer->inbox);
    *consumer = (pt_consumer){0};
}
