#include "replica/publish.h"

#include "replica/codes.h"

#include <string.h>

/* The slowest link on which a large message is not sent again while it is still on its way. */
#define MIN_BYTES_PER_MS 256

petal_status pt_publication_init(pt_publication *publication, const pt_message *message, const char *subject,
                                 const char *reply, petal_error *error)
{
    *publication = (pt_publication){0};
    const size_t size = pt_message_size(message);
    uint8_t *bytes = malloc(size);
    if (!bytes)
        return pt_fail_no_memory(error);
    publication->checksum = pt_message_encode(message, bytes);
    char id[2 * sizeof "0123456789abcdef"];
    (void)snprintf(id, sizeof id, "%" PRIx64 "-%" PRIx64, message->sender, message->number);
    const bool made =
        natsMsg_Create(&publication->message, subject, reply, (const char *)bytes, (int)size) == NATS_OK &&
        natsMsgHeader_Set(publication->message, "Nats-Msg-Id", id) == NATS_OK;
    free(bytes);
    return made ? PETAL_OK : pt_fail_no_memory(error);
}

void pt_publication_deinit(pt_publication *publication)
{
    natsMsg_Destroy(publication->message);
    publication->message = NULL;
}

petal_status pt_encode_batch(const petal_batch *batch, petal_buffer *encoded, petal_error *error)
{
    petal_batch *empty = NULL;
    if (!batch)
        TRY(petal_batch_new(&empty, error));
    const petal_status status = petal_batch_encode(batch ? batch : empty, encoded, error);
    petal_batch_free(empty);
    return status;
}

/* ---- One copy ---- */

static bool is_too_late(const pt_connection *connection, const pt_publication *publication)
{
    return publication->first_sent_ms &&
           pt_now_ms() - publication->first_sent_ms >= connection->duplicate_window_ms / 2;
}

static void count_copy(pt_publication *publication)
{
    if (!publication->first_sent_ms)
        publication->first_sent_ms = pt_now_ms();
    publication->open_copies++;
}

int64_t pt_publish_wait_ms(const pt_connection *connection, const pt_publication *publication)
{
    return (int64_t)connection->attempt_ms + natsMsg_GetDataLength(publication->message) / MIN_BYTES_PER_MS;
}

/* An answer is {"stream":"NAME","seq":7}
 * or {"error":{"code":400,"err_code":10071,"description":"..."},...}. */
petal_status pt_publish_read_answer(const pt_connection *connection, pt_publication *publication,
                                    natsMsg *answer, petal_error *error)
{
    const uint64_t sequence = pt_json_number(answer, "\"seq\":");
    if (sequence && !*pt_json_field(answer, "\"error\":")) {
        publication->sequence = sequence;
        return PETAL_OK;
    }
    const char *description = pt_json_field(answer, "\"description\":\"");
    char text[128];
    (void)snprintf(text, sizeof text, "%.*s", (int)strcspn(description, "\""), description);
    const pt_meaning meaning = pt_meaning_of((unsigned)pt_json_number(answer, "\"err_code\":"), text);
    publication->is_in_process = *pt_json_field(answer, "\"duplicate\":") || strstr(text, "in process");
    const bool has_no_peers = connection->copies == 1 && meaning.status != PETAL_TIMED_OUT;
    if ((meaning.verdict != PT_UNKNOWN || has_no_peers) && publication->open_copies)
        publication->open_copies--;
    return pt_fail(error, meaning.status, "JetStream says: %s",
                   *text ? text : "an earlier copy is still being stored");
}

static petal_status send_and_wait(const pt_connection *connection, pt_publication *publication,
                                  petal_error *error)
{
    TRY(pt_connection_ready(connection, error));
    count_copy(publication);
    natsMsg *answer = NULL;
    const natsStatus result = natsConnection_RequestMsg(&answer, connection->nats, publication->message,
                                                        pt_publish_wait_ms(connection, publication));
    if (result == NATS_NO_RESPONDERS)
        publication->open_copies--;
    TRY(pt_connection_outcome(connection, result, 0, NULL, error));
    const petal_status status = pt_publish_read_answer(connection, publication, answer, error);
    natsMsg_Destroy(answer);
    return status;
}

bool pt_publish_ahead(const pt_connection *connection, pt_publication *publication)
{
    petal_error ignored;
    if (is_too_late(connection, publication) || pt_connection_ready(connection, &ignored) != PETAL_OK)
        return false;
    count_copy(publication);
    return natsConnection_PublishMsg(connection->nats, publication->message) == NATS_OK;
}

/* ---- The loop ---- */

petal_status pt_publish(const pt_connection *connection, pt_publication *publication, pt_retry_guard *guard,
                        void *context, petal_error *error)
{
    const pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
    petal_status status = pt_fail(error, PETAL_TIMED_OUT, "a message went unanswered");
    do {
        if (is_too_late(connection, publication))
            return pt_fail(error, status, "log %s: timed out after half its duplicate window: %s",
                           connection->name, error->message);
        status = send_and_wait(connection, publication, error);
    } while (pt_retry_again(&retry, status, error) && (!guard || guard(context, error)));
    return status;
}

petal_status pt_publish_new(const pt_connection *connection, const pt_message *message, const char *subject,
                            const uint64_t *after, pt_publication *done, petal_error *error)
{
    char number[sizeof "18446744073709551615"];
    (void)snprintf(number, sizeof number, "%" PRIu64, after ? *after : 0);
    petal_status status = pt_publication_init(done, message, subject, NULL, error);
    if (status == PETAL_OK && after &&
        natsMsgHeader_Set(done->message, "Nats-Expected-Last-Sequence", number) != NATS_OK)
        status = pt_fail_no_memory(error);
    if (status == PETAL_OK)
        status = pt_publish(connection, done, NULL, NULL, error);
    pt_publication_deinit(done);
    return status;
}

petal_status pt_publish_explain(const pt_publication *publication, petal_status status, petal_error *error)
{
    const bool is_refusal = status == PETAL_NO_SPACE || status == PETAL_INVALID;
    if (is_refusal && !publication->open_copies)
        return pt_fail(error, status, "the write was refused: %s%s", error->message,
                       status == PETAL_NO_SPACE ? "; a checkpoint makes room in the log" : "");
    return pt_fail(error, is_refusal ? PETAL_IO : status, "the outcome of the write is unknown: %s",
                   error->message);
}
