#include "replica/pipeline.h"

#include "replica/history.h"

petal_status pt_pipeline_init(pt_pipeline *pipeline, const pt_connection *connection, petal_error *error)
{
    *pipeline = (pt_pipeline){.connection = connection};
    TRY(pt_random_id(&pipeline->sender, error));
    return pt_inbox_open(&pipeline->inbox, connection, error);
}

void pt_pipeline_deinit(pt_pipeline *pipeline)
{
    for (size_t i = 0; i < PT_PIPELINE_WINDOW; i++)
        natsMsg_Destroy(pipeline->window[i].message);
    pt_inbox_close(&pipeline->inbox);
    petal_buffer_free(&pipeline->encoded);
}

static pt_in_flight *in_flight(pt_pipeline *pipeline, uint64_t number)
{
    return &pipeline->window[number % PT_PIPELINE_WINDOW];
}

static pt_message next_message(pt_pipeline *pipeline, petal_slice body, bool sync)
{
    return (pt_message){.kind = PT_MESSAGE_BATCH,
                        .sync = sync,
                        .log_id = pipeline->connection->log_id,
                        .sender = pipeline->sender,
                        .number = ++pipeline->messages,
                        .body = body};
}

/* ---- Seeing the oldest batch into the log ---- */

/* A refusal is met again by the retry, which reports it. */
static void note_answer(pt_pipeline *pipeline, natsMsg *ack)
{
    pipeline->answered_ms = pt_now_ms();
    const uint64_t number = pt_inbox_number_of(ack);
    if (number < pipeline->oldest || number >= pipeline->next)
        return;
    pt_in_flight *batch = in_flight(pipeline, number);
    petal_error refusal;
    batch->needs_retry =
        pt_stream_read_ack(pipeline->connection, ack, &batch->sequence, &refusal) != PETAL_OK;
}

static void await_answer(pt_pipeline *pipeline, pt_in_flight *batch)
{
    while (!batch->sequence && !batch->needs_retry) {
        const int64_t waited_ms = (int64_t)(pt_now_ms() - PT_MAX(batch->sent_ms, pipeline->answered_ms));
        const int64_t left_ms = pt_stream_ack_wait_ms(pipeline->connection, batch->message) - waited_ms;
        natsMsg *ack = NULL;
        if (natsSubscription_NextMsg(&ack, pipeline->inbox.subscription, PT_MAX(left_ms, 1)) == NATS_OK)
            note_answer(pipeline, ack);
        else
            batch->needs_retry = true;
        natsMsg_Destroy(ack);
    }
}

static petal_status send_again(pt_pipeline *pipeline, pt_in_flight *batch, petal_error *error)
{
    /* The time runs from now, unless that would reach too far into the duplicate window. */
    pt_retry retry = pt_stream_retry_since(pipeline->connection, batch->sent_ms);
    retry.limit_ms =
        PT_MIN(pt_now_ms() - batch->sent_ms + retry.limit_ms, pipeline->connection->duplicate_window_ms / 2);
    petal_status status = pt_fail(error, PETAL_TIMED_OUT, "a batch went unanswered");
    if (pt_now_ms() - batch->sent_ms < retry.limit_ms)
        status = pt_stream_publish_once(pipeline->connection, batch->message, &batch->sequence, error);
    while (pt_retry_again(&retry, status, error))
        status = pt_stream_publish_once(pipeline->connection, batch->message, &batch->sequence, error);
    return status;
}

static petal_status send_as_new(pt_pipeline *pipeline, pt_in_flight *batch, petal_error *error)
{
    const pt_connection *connection = pipeline->connection;
    pt_message first;
    TRY(pt_message_decode(pt_bytes_of(batch->message), connection->log_id, &first, error));
    const pt_message again = next_message(pipeline, first.body, first.sync);
    return pt_stream_publish(connection, &again, connection->subject, NULL, &batch->sequence, error);
}

static petal_status await_stored(pt_pipeline *pipeline, pt_in_flight *batch, petal_error *error)
{
    await_answer(pipeline, batch);
    if (batch->needs_retry)
        TRY(send_again(pipeline, batch, error));
    return batch->sequence < pipeline->last_sequence ? send_as_new(pipeline, batch, error) : PETAL_OK;
}

static petal_status shrink_window(pt_pipeline *pipeline, uint64_t limit, petal_error *error)
{
    while (pipeline->failure.status == PETAL_OK && pipeline->next - pipeline->oldest > limit) {
        pt_in_flight *batch = in_flight(pipeline, pipeline->oldest);
        const petal_status status = await_stored(pipeline, batch, error);
        if (status != PETAL_OK)
            pt_fail_format(&pipeline->failure, status, "the outcome of the write is unknown: %s",
                           error->message);
        pipeline->last_sequence = batch->sequence;
        natsMsg_Destroy(batch->message);
        *batch = (pt_in_flight){0};
        pipeline->oldest++;
    }
    return pt_report(error, pipeline->failure.status, &pipeline->failure);
}

petal_status pt_pipeline_flush(pt_pipeline *pipeline, petal_error *error)
{
    return shrink_window(pipeline, 0, error);
}

/* ---- Sending ---- */

static petal_status check_plain(const petal_batch *batch, petal_error *error)
{
    petal_operation operation;
    for (size_t position = 0; petal_batch_next(batch, &position, &operation, NULL) == PETAL_OK;)
        if (operation.if_absent || operation.kind > PETAL_OPERATION_DELETE_RANGE)
            return pt_fail(
                error, PETAL_INVALID,
                "a batch with a condition or an add must be written by a replica, which learns its outcome");
    return PETAL_OK;
}

petal_status pt_pipeline_append(pt_pipeline *pipeline, const petal_batch *batch, bool sync,
                                petal_error *error)
{
    const pt_connection *connection = pipeline->connection;
    TRY(pt_history_check_size(connection, batch, error));
    TRY(check_plain(batch, error));
    TRY(petal_batch_encode(batch, &pipeline->encoded, error));
    TRY(shrink_window(pipeline, PT_PIPELINE_WINDOW - 1, error));

    char reply[PT_SUBJECT_SIZE];
    pt_inbox_subject(&pipeline->inbox, pipeline->next, reply);
    const pt_message message =
        next_message(pipeline, (petal_slice){pipeline->encoded.data, pipeline->encoded.size}, sync);
    pt_in_flight *sent = in_flight(pipeline, pipeline->next);
    TRY(pt_message_encode(&message, connection->subject, reply, &sent->message, error));
    pipeline->next++;
    sent->sent_ms = pt_now_ms();
    sent->needs_retry = pt_connection_ready(connection, error) != PETAL_OK ||
                        natsConnection_PublishMsg(connection->nats, sent->message) != NATS_OK;
    return PETAL_OK;
}
