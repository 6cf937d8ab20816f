#include "replica/pipeline.h"

#include "replica/history.h"

/* The window grows by one for this many batches, so beside other writers at most a fifth is wasted. */
#define STREAK_PER_BATCH 4
#define FULL_STREAK ((PT_PIPELINE_WINDOW - 1) * STREAK_PER_BATCH)

petal_status pt_pipeline_init(pt_pipeline *pipeline, const pt_connection *connection, petal_error *error)
{
    *pipeline = (pt_pipeline){.connection = connection, .streak = FULL_STREAK};
    TRY(pt_random_id(&pipeline->sender, error));
    return pt_inbox_open(&pipeline->inbox, connection, error);
}

void pt_pipeline_deinit(pt_pipeline *pipeline)
{
    for (size_t i = 0; i < PT_PIPELINE_WINDOW; i++) {
        pt_publication_deinit(&pipeline->window[i].publication);
        petal_buffer_free(&pipeline->window[i].encoded);
    }
    pt_inbox_close(&pipeline->inbox);
}

static pt_in_flight *in_flight(pt_pipeline *pipeline, uint64_t place)
{
    return &pipeline->window[place % PT_PIPELINE_WINDOW];
}

static uint64_t window_size(const pt_pipeline *pipeline)
{
    return 1 + pipeline->streak / STREAK_PER_BATCH;
}

/* ---- Sending ---- */

static void drop_message(pt_in_flight *batch)
{
    pt_publication_deinit(&batch->publication);
    *batch = (pt_in_flight){.encoded = batch->encoded, .sync = batch->sync};
}

static petal_status make_message(pt_pipeline *pipeline, uint64_t place, petal_error *error)
{
    pt_in_flight *batch = in_flight(pipeline, place);
    batch->number = ++pipeline->messages;
    batch->is_chained = place > pipeline->oldest;
    const pt_message message = {.kind = PT_MESSAGE_BATCH,
                                .sync = batch->sync,
                                .log_id = pipeline->connection->log_id,
                                .sender = pipeline->sender,
                                .number = batch->number,
                                .body = {batch->encoded.data, batch->encoded.size},
                                .is_chained = batch->is_chained,
                                .predecessor = in_flight(pipeline, place - 1)->publication.checksum};
    char reply[PT_SUBJECT_SIZE];
    pt_inbox_subject(&pipeline->inbox, batch->number, reply);
    return pt_publication_init(&batch->publication, &message, pipeline->connection->subject, reply, error);
}

static petal_status send_ahead(pt_pipeline *pipeline, petal_error *error)
{
    for (; pipeline->unsent < PT_MIN(pipeline->next, pipeline->oldest + window_size(pipeline));
         pipeline->unsent++) {
        pt_in_flight *batch = in_flight(pipeline, pipeline->unsent);
        if (!batch->number)
            TRY(make_message(pipeline, pipeline->unsent, error));
        if (batch->publication.sequence)
            continue;
        batch->is_awaited = pt_publish_ahead(pipeline->connection, &batch->publication);
        if (!batch->is_awaited)
            break;
        pipeline->active_ms = pt_now_ms();
    }
    return PETAL_OK;
}

/* ---- Answers ---- */

/* The client does not say which message found no responders. */
static natsStatus read_answer(pt_pipeline *pipeline, int64_t wait_ms)
{
    natsMsg *answer = NULL;
    const natsStatus result = natsSubscription_NextMsg(&answer, pipeline->inbox.subscription, wait_ms);
    const uint64_t number = answer ? pt_inbox_number_of(answer) : UINT64_MAX;
    for (uint64_t place = pipeline->oldest; place < pipeline->next; place++) {
        pt_in_flight *batch = in_flight(pipeline, place);
        if (batch->number != number)
            continue;
        petal_error ignored; /* The retry meets it again, and reports it. */
        (void)!pt_publish_read_answer(pipeline->connection, &batch->publication, answer, &ignored);
        batch->is_awaited = false;
        pipeline->active_ms = pt_now_ms();
    }
    natsMsg_Destroy(answer);
    return result;
}

static void read_waiting_answers(pt_pipeline *pipeline)
{
    for (int count = 0;
         natsSubscription_GetPending(pipeline->inbox.subscription, &count, NULL) == NATS_OK && count > 0;)
        read_answer(pipeline, 1);
}

static void await_answer(pt_pipeline *pipeline, pt_in_flight *batch)
{
    while (batch->is_awaited) {
        const int64_t left_ms = pt_publish_wait_ms(pipeline->connection, &batch->publication) -
                                (int64_t)(pt_now_ms() - pipeline->active_ms);
        if (read_answer(pipeline, PT_MAX(left_ms, 1)) != NATS_OK)
            batch->is_awaited = false;
    }
}

/* ---- Seeing the oldest batch into the log ---- */

/* The oldest can never take effect, and so neither can those that are chained to it. */
static void break_chain(pt_pipeline *pipeline)
{
    for (uint64_t place = pipeline->oldest; place < pipeline->next; place++)
        drop_message(in_flight(pipeline, place));
    pipeline->unsent = pipeline->oldest;
    pipeline->streak = 0;
}

static bool is_worth_retrying(void *batch, petal_error *error)
{
    (void)error;
    const pt_in_flight *oldest = batch;
    return !oldest->is_chained || !oldest->publication.is_in_process;
}

/* A chained message counts only in the place after its predecessor. So an empty batch sees to it that the
 * place is taken, and what is there settles the matter. */
static petal_status look_in_its_place(pt_pipeline *pipeline, pt_in_flight *batch, petal_error *error)
{
    const pt_connection *connection = pipeline->connection;
    petal_buffer empty = {0};
    petal_status status = pt_encode_batch(NULL, &empty, error);
    const pt_message filler = {.kind = PT_MESSAGE_BATCH,
                               .log_id = connection->log_id,
                               .sender = pipeline->sender,
                               .number = ++pipeline->messages,
                               .body = {empty.data, empty.size}};
    pt_publication sent;
    if (status == PETAL_OK)
        status = pt_publish_new(connection, &filler, connection->subject, NULL, &sent, error);
    petal_buffer_free(&empty);
    TRY(status);
    natsMsg *stored = NULL;
    status = pt_stream_get(connection, connection->name, pipeline->last_sequence + 1, NULL, &stored, error);
    pt_message found;
    if (status == PETAL_OK)
        status = pt_message_decode(pt_bytes_of(stored), connection->log_id, &found, error);
    if (status == PETAL_OK) /* Any other place means that it is passed over. */
        batch->publication.sequence =
            found.checksum == batch->publication.checksum ? pipeline->last_sequence + 1 : UINT64_MAX;
    natsMsg_Destroy(stored);
    return status == PETAL_NOT_FOUND ? pt_fail(error, PETAL_IO, "its place in the log has been trimmed")
                                     : status;
}

/* It goes alone while the servers are in trouble. Once it is through, the other lost ones go together. */
static petal_status retry_oldest(pt_pipeline *pipeline, pt_in_flight *batch, petal_error *error)
{
    if (batch->publication.first_sent_ms && !batch->publication.open_copies) {
        break_chain(pipeline); /* It was turned away, so it needs a new id. */
        TRY(make_message(pipeline, pipeline->oldest, error));
    }
    const petal_status status =
        pt_publish(pipeline->connection, &batch->publication, is_worth_retrying, batch, error);
    TRY(status == PETAL_TIMED_OUT && !is_worth_retrying(batch, error)
            ? look_in_its_place(pipeline, batch, error)
            : status);
    read_waiting_answers(pipeline);
    pipeline->unsent = pipeline->oldest + 1;
    return PETAL_OK;
}

static petal_status settle_oldest(pt_pipeline *pipeline, petal_error *error)
{
    pt_in_flight *batch = in_flight(pipeline, pipeline->oldest);
    TRY(send_ahead(pipeline, error));
    await_answer(pipeline, batch);
    if (!batch->publication.sequence)
        TRY(retry_oldest(pipeline, batch, error));
    const bool is_adjacent = batch->publication.sequence == pipeline->last_sequence + 1;
    if (batch->is_chained && !is_adjacent) {
        break_chain(pipeline);
        return PETAL_OK;
    }
    if (is_adjacent)
        pipeline->streak = PT_MIN(pipeline->streak + 1, FULL_STREAK);
    else if (pipeline->streak < FULL_STREAK)
        pipeline->streak = 0;
    pipeline->last_sequence = batch->publication.sequence;
    drop_message(batch);
    pipeline->oldest++;
    return PETAL_OK;
}

static petal_status note_failure(pt_pipeline *pipeline, petal_status status, petal_error *error)
{
    if (status == PETAL_OK)
        return PETAL_OK;
    status = pt_publish_explain(&in_flight(pipeline, pipeline->oldest)->publication, status, error);
    pipeline->failure = *error;
    return status;
}

/* Waits until `room` more batches fit in the window. Those that have their answers leave it in any case. */
static petal_status make_room(pt_pipeline *pipeline, uint64_t room, petal_error *error)
{
    TRY(pt_report(error, pipeline->failure.status, &pipeline->failure));
    read_waiting_answers(pipeline);
    while (pipeline->oldest < pipeline->next &&
           (pipeline->next - pipeline->oldest + room > window_size(pipeline) ||
            in_flight(pipeline, pipeline->oldest)->publication.sequence))
        TRY(note_failure(pipeline, settle_oldest(pipeline, error), error));
    return PETAL_OK;
}

petal_status pt_pipeline_flush(pt_pipeline *pipeline, petal_error *error)
{
    return make_room(pipeline, PT_PIPELINE_WINDOW, error);
}

/* ---- Appending ---- */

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
    TRY(pt_history_check_size(pipeline->connection, batch, error));
    TRY(check_plain(batch, error));
    /* What was under way on an earlier connection is probably lost, and nothing should overtake it. */
    const uint64_t reconnects = pt_connection_count_reconnects(pipeline->connection);
    TRY(make_room(pipeline, reconnects == pipeline->reconnects ? 1 : PT_PIPELINE_WINDOW, error));
    pipeline->reconnects = reconnects;

    pt_in_flight *last = in_flight(pipeline, pipeline->next);
    TRY(petal_batch_encode(batch, &last->encoded, error));
    last->sync = sync;
    pipeline->next++;
    return note_failure(pipeline, send_ahead(pipeline, error), error);
}
