/* The calls that wait for the applier: writing, and catching up.
 *
 * A batch is applied at most once, though its message may be sent many times. The servers drop a copy that
 * comes within the duplicate window of the first. But a copy can be held up for longer than that, in a
 * machine that was frozen. So the message also says by what log time it must have arrived. Every replica
 * passes over a late one alike. Once that time is past, a writer knows that no copy will ever count, and
 * sends the batch afresh. */
#include "replica/history.h"
#include "replica/options.h"
#include "replica/publish.h"
#include "replica/replica.h"
#include "replica/store.h"

#define MAX_TRAVEL_SECONDS 10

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

static uint64_t travel_seconds(const petal_replica *self)
{
    return PT_MIN(MAX_TRAVEL_SECONDS, self->connection.duplicate_window_ms / 4 / 1000);
}

/* Guessing too early a time only costs a second try. */
static uint64_t latest_arrival(petal_replica *self)
{
    PT_ASSERT_LOCKED(&self->mutex);
    const uint64_t server_time = self->server_time + (pt_now_ms() - self->server_time_ms) / 1000;
    return PT_MAX(server_time, self->position.time) + travel_seconds(self);
}

/* One message of this replica's, on its way. */
typedef struct sending {
    petal_replica *replica;
    bool is_barrier; /* It is empty, so it does no harm twice. */
    uint64_t not_after;
    pt_waiter waiter;
    pt_publication publication;
} sending;

static petal_status pass_barrier(petal_replica *self, petal_error *error);

/* For a message that the servers keep calling a duplicate. A barrier moves the log time on, past its
 * deadline. */
static void give_up_if_late(sending *sent)
{
    petal_replica *self = sent->replica;
    petal_error ignored;
    if (!sent->is_barrier && (pt_now_ms() - sent->publication.first_sent_ms < travel_seconds(self) * 1000 ||
                              pass_barrier(self, &ignored) != PETAL_OK))
        return;
    pthread_mutex_lock(&self->mutex);
    if (!sent->waiter.is_done && (sent->is_barrier || self->position.time > sent->not_after))
        sent->waiter.is_done = sent->waiter.was_late = true;
    pthread_mutex_unlock(&self->mutex);
}

/* A server that restarts remembers only the messages that it still has. So if the log has been trimmed past
 * this replica, a first copy may be among those that went, and a second would be stored too. */
static bool should_send_again(void *context, petal_error *error)
{
    sending *sent = context;
    petal_replica *self = sent->replica;
    const pt_waiter *waiter = &sent->waiter;
    if (sent->publication.is_in_process)
        give_up_if_late(sent);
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

/* On PETAL_OK the waiter has the outcome. */
static petal_status send_and_await(sending *sent, petal_slice batch, bool sync, petal_error *error)
{
    petal_replica *self = sent->replica;
    const pt_connection *connection = &self->connection;
    pt_waiter *waiter = &sent->waiter;
    pt_message message = {.kind = PT_MESSAGE_BATCH,
                          .sync = sync,
                          .log_id = connection->log_id,
                          .sender = self->sender,
                          .body = batch};
    pthread_mutex_lock(&self->mutex);
    waiter->number = message.number = ++self->messages;
    sent->not_after = message.not_after = latest_arrival(self);
    add_waiter(self, waiter);
    pthread_mutex_unlock(&self->mutex);

    petal_status status = pt_publication_init(&sent->publication, &message, connection->subject, NULL, error);
    if (status == PETAL_OK)
        status = pt_publish(connection, &sent->publication, should_send_again, sent, error);
    pt_publication_deinit(&sent->publication);
    const uint64_t index = sent->publication.sequence;

    pthread_mutex_lock(&self->mutex);
    if (status == PETAL_OK)
        status = await_index(self, waiter, index, error);
    else if (self->is_stopped)
        status = pt_report(error, self->trouble.status, &self->trouble);
    remove_waiter(self, waiter);
    pthread_mutex_unlock(&self->mutex);

    if (waiter->is_done)
        return PETAL_OK;
    if (status != PETAL_OK)
        return status;
    return pt_fail(error, PETAL_IO, "the servers acknowledged it as message %" PRIu64 ", but that is another",
                   index);
}

static petal_status write_encoded(petal_replica *self, const petal_write_options *options, petal_slice batch,
                                  bool is_barrier, petal_error *error)
{
    const pt_retry retry = pt_retry_for(&self->connection, self->connection.timeout_ms);
    petal_status status;
    do {
        sending sent = {.replica = self, .is_barrier = is_barrier, .waiter.result = options->result};
        status = send_and_await(&sent, batch, options->sync, error);
        if (status != PETAL_OK)
            return is_barrier ? status : pt_publish_explain(&sent.publication, status, error);
        status = sent.waiter.was_late ? pt_fail(error, PETAL_TIMED_OUT,
                                                "the write keeps arriving late, and has not been applied")
                                      : pt_report(error, sent.waiter.outcome.status, &sent.waiter.outcome);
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
    if (batch)
        TRY(pt_history_check_size(&self->connection, batch, error));
    TRY(pt_encode_batch(batch, encoded, error));
    return write_encoded(self, &options, (petal_slice){encoded->data, encoded->size}, false, error);
}

petal_status petal_replica_write(petal_replica *replica, const petal_write_options *options,
                                 const petal_batch *batch, petal_error *error)
{
    petal_error own;
    petal_buffer encoded = {0};
    const petal_status status = write_batch(replica, options, batch, &encoded, &own);
    petal_buffer_free(&encoded);
    return pt_report(error, status, &own);
}

/* ---- Catching up ---- */

/* NATS has no lease, so a leader that has been replaced may not know it, and tell of too short a log. But it
 * cannot get a message acknowledged. So the replica writes an empty batch, and waits to apply it. */
static petal_status pass_barrier(petal_replica *self, petal_error *error)
{
    petal_buffer empty = {0};
    petal_status status = pt_encode_batch(NULL, &empty, error);
    if (status == PETAL_OK)
        status = write_encoded(self, &(petal_write_options){0}, (petal_slice){empty.data, empty.size}, true,
                               error);
    petal_buffer_free(&empty);
    if (status == PETAL_NO_SPACE)
        return pt_fail(error, status,
                       "catching up takes a message, and log %s is full: %s; a checkpoint makes room",
                       self->connection.name, error->message);
    return status;
}

static petal_status catch_up(petal_replica *self, petal_error *error)
{
    TRY(check_handle(self, error));
    TRY(check_running(self, error));
    pt_stream_state state;
    TRY(pt_follow_ask_state(self, &state, error));
    pt_waiter waiter = {0};
    pthread_mutex_lock(&self->mutex);
    add_waiter(self, &waiter);
    const petal_status status = await_index(self, &waiter, state.last, error);
    remove_waiter(self, &waiter);
    const bool is_seeding = pt_is_seed(&self->position);
    pthread_mutex_unlock(&self->mutex);
    if (status != PETAL_OK || state.copies == 1) /* A lone copy has no other leader. */
        return status;
    if (is_seeding) /* The barrier would take the place of the seed. */
        return pt_fail(error, PETAL_INVALID,
                       "this store has not finished seeding log %s; run the checkpoint again",
                       self->connection.name);
    return pass_barrier(self, error);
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
