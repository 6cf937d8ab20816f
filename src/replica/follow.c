/* The applier: it takes each message from the log, and applies it to the store.
 *
 * Trouble is of three kinds. Servers that do not answer are tried again for ever, and so is a disk that
 * fails. Anything that is wrong with the log itself stops the replica, since going on would mean skipping. */
#include "replica/history.h"
#include "replica/replica.h"
#include "replica/store.h"

#define PAUSE_MS 100

/* The server that sends the messages may lose the lead without a word. */
#define LEADER_CHECK_MS 1000

static void stop(petal_replica *self, const petal_error *cause)
{
    pthread_mutex_lock(&self->mutex);
    if (!self->is_stopped)
        pt_fail_format(&self->trouble, cause->status, "the replica has stopped at message %" PRIu64 ": %s",
                       self->position.index, cause->message);
    self->is_stopped = true;
    pthread_mutex_unlock(&self->mutex);
}

static void note_trouble(petal_replica *self, const petal_error *trouble)
{
    pthread_mutex_lock(&self->mutex);
    if (!self->is_stopped)
        self->trouble = *trouble;
    pthread_mutex_unlock(&self->mutex);
}

static bool should_go_on(petal_replica *self)
{
    pthread_mutex_lock(&self->mutex);
    const bool is_stopped = self->is_stopped;
    pthread_mutex_unlock(&self->mutex);
    return !is_stopped && !self->is_closed;
}

static void note_last_index(petal_replica *self, uint64_t last_index)
{
    PT_ASSERT_LOCKED(&self->mutex);
    self->last_index = PT_MAX(self->last_index, last_index);
    self->heard_ms = pt_now_ms();
}

petal_status pt_follow_ask_state(petal_replica *replica, pt_stream_state *state, petal_error *error)
{
    pthread_mutex_lock(&replica->mutex);
    const uint64_t applied = replica->position.index;
    pthread_mutex_unlock(&replica->mutex);
    const petal_status status = pt_history_get_state(&replica->connection, applied, state, error);
    if (status == PETAL_CORRUPT || status == PETAL_INVALID)
        stop(replica, error);
    TRY(status);
    pthread_mutex_lock(&replica->mutex);
    note_last_index(replica, state->last);
    pthread_mutex_unlock(&replica->mutex);
    return PETAL_OK;
}

static petal_status open_consumer(petal_replica *replica, petal_error *error)
{
    const pt_connection *connection = &replica->connection;
    pt_consumer_close(&replica->consumer);
    replica->leader_checked_ms = pt_now_ms();
    pt_stream_state state;
    TRY(pt_history_check(connection, &replica->position, &state, error));
    TRY(pt_consumer_open(&replica->consumer, connection, connection->name, state.leader,
                         replica->position.index + 1, error));
    pthread_mutex_lock(&replica->mutex);
    note_last_index(replica, state.last);
    replica->consumer_name = replica->consumer.name;
    replica->server_time = replica->consumer.server_time;
    replica->server_time_ms = replica->heard_ms;
    pthread_mutex_unlock(&replica->mutex);
    return PETAL_OK;
}

petal_status pt_follow_resume(petal_replica *replica, petal_error *error)
{
    const pt_retry retry = pt_retry_for(&replica->connection, replica->connection.timeout_ms);
    petal_status status;
    do
        status = open_consumer(replica, error);
    while (pt_retry_again(&retry, status, error));
    return status;
}

/* ---- Applying one message ---- */

typedef struct entry {
    pt_message message;
    petal_log_position position;
    petal_batch *batch; /* NULL if there is nothing to write. */
    bool is_late;
    petal_error outcome;
} entry;

/* A store that began empty must not pass a seed, and one that began from a seed must meet its own. */
static petal_status check_seed(const petal_replica *self, const pt_message *message, petal_error *error)
{
    if (message->kind == PT_MESSAGE_BATCH)
        return pt_is_seed(&self->position)
                   ? pt_fail(error, PETAL_CORRUPT, "it is not the seed that this store was to give the log")
                   : PETAL_OK;
    pt_checkpoint seed;
    if (message->kind != PT_MESSAGE_SEED || self->position.index != 0)
        return pt_fail(error, PETAL_CORRUPT, "it is foreign: it is part of a checkpoint");
    TRY(pt_checkpoint_decode(message, &seed, error));
    if (seed.position.check != self->position.check)
        return pt_fail(error, PETAL_CORRUPT, "it seeds the log from another store%s",
                       pt_is_seed(&self->position) ? "" : "; open the replica again to start from that");
    return PETAL_OK;
}

static petal_status decode(const petal_replica *self, const pt_delivery *delivery, entry *next,
                           petal_error *error)
{
    const pt_message *message = &next->message;
    TRY(pt_message_decode(delivery->bytes, self->connection.log_id, &next->message, error));
    TRY(check_seed(self, message, error));
    next->position = (petal_log_position){message->log_id, delivery->sequence,
                                          PT_MAX(self->position.time, delivery->time), message->checksum};
    next->is_late = message->not_after && next->position.time > message->not_after;
    /* Its own successor must be passed over too, also after a restart, so the position says so. */
    const bool is_out_of_order = message->is_chained && message->predecessor != self->position.check;
    if (is_out_of_order)
        next->position.check = ~message->checksum;
    if (message->kind != PT_MESSAGE_BATCH || next->is_late || is_out_of_order)
        return PETAL_OK;
    return petal_batch_decode(message->body, &next->batch, error);
}

static petal_status apply(petal_replica *self, entry *next, petal_error *error)
{
    pthread_mutex_lock(&self->store_mutex);
    petal_status status =
        self->is_closed
            ? pt_fail(error, PETAL_INVALID, "the replica has been closed")
            : petal_apply(self->db, PETAL_WRITE(.sync = next->message.sync, .result = &self->result),
                          &next->position, next->batch, &next->outcome, error);
    petal_log_position reached;
    if (status != PETAL_OK && !self->is_closed &&
        petal_get_log_position(self->db, &reached, NULL) == PETAL_OK &&
        reached.index == next->position.index) {
        /* It was applied, but not synced. That concerns only a caller who thinks that it was written. */
        if (next->outcome.status == PETAL_OK) {
            next->outcome = *error;
            next->outcome.status = status == PETAL_NO_SPACE ? PETAL_IO : status; /* Not a refusal. */
        }
        status = PETAL_OK;
    }
    pthread_mutex_unlock(&self->store_mutex);
    return status;
}

static void hand_over(petal_replica *self, const entry *applied, pt_waiter *waiter)
{
    waiter->is_done = true;
    waiter->was_late = applied->is_late;
    waiter->outcome = applied->outcome;
    if (waiter->result) {
        const petal_write_result spare = *waiter->result;
        *waiter->result = self->result;
        self->result = spare;
    }
}

static void advance(petal_replica *self, const entry *applied, uint64_t pending)
{
    const uint64_t number = applied->message.sender == self->sender ? applied->message.number : 0;
    pthread_mutex_lock(&self->mutex);
    PT_ASSERT(applied->position.index == self->position.index + 1);
    self->position = applied->position;
    note_last_index(self, self->position.index + pending);
    if (!self->is_stopped)
        self->trouble.status = PETAL_OK;
    for (pt_waiter *waiter = self->waiters; waiter; waiter = waiter->next) {
        if (number && waiter->number == number && !waiter->is_done)
            hand_over(self, applied, waiter);
        if (waiter->is_done || waiter->index == self->position.index)
            pthread_cond_signal(&waiter->wakeup.condition);
    }
    pthread_mutex_unlock(&self->mutex);
}

static bool is_local_trouble(petal_status status)
{
    return status == PETAL_IO || status == PETAL_NO_SPACE || status == PETAL_NO_MEMORY;
}

static petal_status take(petal_replica *self, const pt_delivery *delivery, petal_error *error)
{
    for (;;) {
        entry next = {0};
        petal_status status = pt_history_blame(self->connection.name, delivery->sequence,
                                               decode(self, delivery, &next, error), error);
        if (status == PETAL_OK)
            status = apply(self, &next, error);
        petal_batch_free(next.batch);
        if (status == PETAL_OK)
            advance(self, &next, delivery->pending);
        if (!is_local_trouble(status) || !should_go_on(self))
            return status;
        note_trouble(self, error);
        pt_sleep_ms(PAUSE_MS);
    }
}

/* ---- The loop ---- */

static petal_status check_leader(petal_replica *self, petal_error *error)
{
    if (pt_now_ms() - self->leader_checked_ms < LEADER_CHECK_MS)
        return PETAL_OK;
    self->leader_checked_ms = pt_now_ms();
    pt_stream_state state;
    TRY(pt_follow_ask_state(self, &state, error));
    return state.leader == self->consumer.leader ? PETAL_OK
                                                 : pt_fail(error, PETAL_TIMED_OUT, "it has a new leader");
}

/* Returns PETAL_TIMED_OUT when a new consumer is needed. Opening that tells a gap from a lost message. */
static petal_status consume(petal_replica *self, petal_error *error)
{
    while (should_go_on(self)) {
        pthread_mutex_lock(&self->mutex);
        const bool is_behind = self->last_index > self->position.index;
        pthread_mutex_unlock(&self->mutex);

        pt_delivery delivery;
        const petal_status status = pt_consumer_next(&self->consumer, &delivery, error);
        const bool is_idle = status == PETAL_NOT_FOUND;
        if (!is_idle)
            TRY(status);
        if (is_idle ? is_behind : delivery.sequence != self->position.index + 1)
            return pt_fail(error, PETAL_TIMED_OUT, "message %" PRIu64 " did not come",
                           self->position.index + 1);
        TRY(check_leader(self, error));
        if (!is_idle)
            TRY(take(self, &delivery, error));
    }
    return PETAL_OK;
}

void *pt_follow(void *replica)
{
    petal_replica *self = replica;
    petal_error error = {0};
    petal_status status = consume(self, &error);
    /* The servers may refuse a consumer for a while, too, such as when they are short of room. */
    while (should_go_on(self) && (status == PETAL_TIMED_OUT || is_local_trouble(status)) &&
           !natsConnection_IsClosed(self->connection.nats)) {
        if (status != PETAL_TIMED_OUT)
            note_trouble(self, &error);
        pt_sleep_ms(PAUSE_MS);
        status = pt_follow_resume(self, &error);
        if (status == PETAL_OK) {
            note_trouble(self, &(petal_error){0});
            status = consume(self, &error);
        } else if (status == PETAL_NOT_FOUND) {
            status = pt_fail(&error, PETAL_CORRUPT, "%s; open the replica again to start from the checkpoint",
                             error.message);
        }
    }
    if (should_go_on(self))
        stop(self, &error);
    nats_ReleaseThreadMemory();
    return NULL;
}
