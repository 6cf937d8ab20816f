/* The calls that wait for the applier: writing, and catching up.
 *
 * A batch is applied at most once, though its message may be sent many times. The servers drop a copy that
 * comes within the duplicate window of the first. But a copy can be held up for longer than that, in a
 * machine that was frozen. So the message also says by what log time it must have arrived, which is half a
 * window after it was made. Every replica passes over a late one alike. A writer that sees its own message
 * passed over knows that no copy of it will ever count, and sends the batch afresh. */
#include "replica/history.h"
#include "replica/options.h"
#include "replica/replica.h"

#define STABLE_LEADER_MS 200

static petal_status check_handle(const petal_replica *replica, petal_error *error)
{
    return replica ? pt_connection_check(&replica->connection, error) : pt_fail_null(error, "the replica");
}

static petal_status check_running(petal_replica *self, petal_error *error)
{
    pthread_mutex_lock(&self->mutex);
    const petal_status status =
        pt_report(error, self->is_stopped ? self->trouble.status : PETAL_OK, &self->trouble);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* ---- Waiters ---- */

static void add_waiter(petal_replica *self, pt_waiter *waiter)
{
    PT_ASSERT_LOCKED(&self->mutex);
    pt_wakeup_init(&waiter->wakeup);
    waiter->next = self->waiters;
    self->waiters = waiter;
}

static void remove_waiter(petal_replica *self, pt_waiter *waiter)
{
    PT_ASSERT_LOCKED(&self->mutex);
    pt_waiter **link = &self->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    pthread_cond_destroy(&waiter->wakeup.condition);
}

/* Waits for as long as the applier makes progress. */
static petal_status await_index(petal_replica *self, pt_waiter *waiter, uint64_t index, petal_error *error)
{
    PT_ASSERT_LOCKED(&self->mutex);
    waiter->index = index;
    self->last_index = PT_MAX(self->last_index, index);
    uint64_t applied = self->position.index;
    for (uint64_t progress_ms = pt_now_ms(); !waiter->is_done && self->position.index < index;) {
        if (self->is_stopped)
            return pt_report(error, self->trouble.status, &self->trouble);
        if (self->position.index > applied) {
            applied = self->position.index;
            progress_ms = pt_now_ms();
        }
        if (pt_now_ms() - progress_ms >= self->connection.timeout_ms)
            return pt_fail(error, PETAL_TIMED_OUT,
                           "log %s: timed out after %g s at message %" PRIu64 " of %" PRIu64 ": %s",
                           self->connection.name, (double)self->connection.timeout_ms / 1000, applied, index,
                           self->trouble.status == PETAL_OK ? "no more have come" : self->trouble.message);
        pt_wakeup_wait_briefly(&waiter->wakeup, &self->mutex);
    }
    return PETAL_OK;
}

/* ---- Writing ---- */

/* Guessing too early a time only costs a second try. */
static uint64_t latest_arrival(petal_replica *self)
{
    PT_ASSERT_LOCKED(&self->mutex);
    const uint64_t server_time = self->server_time + (pt_now_ms() - self->server_time_ms) / 1000;
    return PT_MAX(server_time, self->position.time) + self->connection.duplicate_window_ms / 2 / 1000;
}

/* A server that restarts remembers only the messages that it still has. So if the log has been trimmed past
 * this replica, a first copy may be among those that went, and a second would be stored too. */
static bool should_send_again(petal_replica *self, const pt_waiter *waiter, petal_error *error)
{
    pthread_mutex_lock(&self->mutex);
    bool should = !waiter->is_done && !self->is_stopped;
    pthread_mutex_unlock(&self->mutex);
    if (!should)
        return false;
    pt_stream_state state;
    petal_error failure;
    if (pt_follow_ask_state(self, &state, &failure) != PETAL_OK) {
        pt_fail_format(error, PETAL_TIMED_OUT, "%s", failure.message);
        return false;
    }
    pthread_mutex_lock(&self->mutex);
    should = !waiter->is_done && state.first <= self->position.index + 1;
    pthread_mutex_unlock(&self->mutex);
    return should;
}

static petal_status publish(petal_replica *self, const pt_message *message, const pt_waiter *waiter,
                            uint64_t *index, petal_error *error)
{
    const pt_connection *connection = &self->connection;
    natsMsg *encoded = NULL;
    TRY(pt_message_encode(message, connection->subject, NULL, &encoded, error));
    const pt_retry retry = pt_stream_retry_since(connection, pt_now_ms());
    petal_status status;
    do
        status = pt_stream_publish_once(connection, encoded, index, error);
    while (pt_retry_again(&retry, status, error) && should_send_again(self, waiter, error));
    natsMsg_Destroy(encoded);
    return status;
}

/* On PETAL_OK the waiter has the outcome. */
static petal_status send_and_await(petal_replica *self, pt_message *message, pt_waiter *waiter,
                                   petal_error *error)
{
    pthread_mutex_lock(&self->mutex);
    waiter->number = message->number = ++self->messages;
    message->not_after = latest_arrival(self);
    add_waiter(self, waiter);
    pthread_mutex_unlock(&self->mutex);

    uint64_t index = 0;
    petal_status status = publish(self, message, waiter, &index, error);

    pthread_mutex_lock(&self->mutex);
    if (status == PETAL_OK)
        status = await_index(self, waiter, index, error);
    else if (self->is_stopped)
        status = pt_report(error, self->trouble.status, &self->trouble);
    remove_waiter(self, waiter);
    pthread_mutex_unlock(&self->mutex);

    if (waiter->is_done)
        return PETAL_OK;
    if (status == PETAL_OK)
        status = pt_fail(error, PETAL_IO,
                         "the servers acknowledged it as message %" PRIu64 ", but that is another", index);
    return pt_fail(error, status, "the outcome of the write is unknown: %s", error->message);
}

static petal_status write_encoded(petal_replica *self, const petal_write_options *options, petal_slice batch,
                                  petal_error *error)
{
    pt_message message = {.kind = PT_MESSAGE_BATCH,
                          .sync = options->sync,
                          .log_id = self->connection.log_id,
                          .sender = self->sender,
                          .body = batch};
    const pt_retry retry = pt_retry_for(&self->connection, self->connection.timeout_ms);
    petal_status status;
    do {
        pt_waiter waiter = {.result = options->result};
        TRY(send_and_await(self, &message, &waiter, error));
        status = waiter.was_late ? pt_fail(error, PETAL_TIMED_OUT,
                                           "the write keeps arriving late, and has not been applied")
                                 : pt_report(error, waiter.outcome.status, &waiter.outcome);
    } while (pt_retry_again(&retry, status, error));
    return status;
}

static petal_status write_batch(petal_replica *self, const petal_write_options *given,
                                const petal_batch *batch, petal_buffer *encoded, petal_error *error)
{
    petal_write_options options;
    TRY(pt_copy_write_options(given, &options, error));
    TRY(check_handle(self, error));
    TRY(check_running(self, error));
    TRY(pt_history_check_size(&self->connection, batch, error));
    TRY(petal_batch_encode(batch, encoded, error));
    return write_encoded(self, &options, (petal_slice){encoded->data, encoded->size}, error);
}

petal_status petal_replica_write(petal_replica *replica, const petal_write_options *options,
                                 const petal_batch *batch, petal_error *error)
{
    petal_error own;
    petal_batch *empty = NULL;
    petal_buffer encoded = {0};
    petal_status status = batch ? PETAL_OK : petal_batch_new(&empty, &own);
    if (status == PETAL_OK)
        status = write_batch(replica, options, batch ? batch : empty, &encoded, &own);
    petal_buffer_free(&encoded);
    petal_batch_free(empty);
    return pt_report(error, status, &own);
}

/* ---- Catching up ---- */

/* A new leader answers at once, but needs a round trip to its peers to learn all that the old one
 * acknowledged. */
static petal_status ask_stable_leader(petal_replica *self, pt_stream_state *state, petal_error *error)
{
    for (;;) {
        const uint64_t asked_ms = pt_now_ms();
        TRY(pt_follow_ask_state(self, state, error));
        pthread_mutex_lock(&self->mutex);
        const bool is_stable = !state->leader || (state->leader == self->leader &&
                                                  asked_ms >= self->leader_since_ms + STABLE_LEADER_MS);
        pthread_mutex_unlock(&self->mutex);
        if (is_stable)
            return PETAL_OK;
        pt_sleep_ms(STABLE_LEADER_MS);
    }
}

static petal_status catch_up(petal_replica *self, petal_error *error)
{
    TRY(check_handle(self, error));
    TRY(check_running(self, error));
    pt_stream_state state;
    TRY(ask_stable_leader(self, &state, error));
    pt_waiter waiter = {0};
    pthread_mutex_lock(&self->mutex);
    add_waiter(self, &waiter);
    const petal_status status = await_index(self, &waiter, state.last, error);
    remove_waiter(self, &waiter);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

petal_status petal_replica_catch_up(petal_replica *replica, petal_error *error)
{
    petal_error own;
    return pt_report(error, catch_up(replica, &own), &own);
}

petal_status petal_replica_get_state(petal_replica *replica, petal_replica_state *state, petal_error *error)
{
    petal_error own;
    petal_replica_state now = {0};
    petal_status status = check_handle(replica, &own);
    if (status == PETAL_OK) {
        pthread_mutex_lock(&replica->mutex);
        now = (petal_replica_state){.applied_index = replica->position.index,
                                    .last_index = replica->last_index,
                                    .silent_milliseconds = pt_now_ms() - replica->heard_ms,
                                    .stopped = replica->is_stopped};
        status = pt_report(&own, replica->trouble.status, &replica->trouble);
        pthread_mutex_unlock(&replica->mutex);
    }
    if (state)
        *state = now;
    return pt_report(error, status, &own);
}
