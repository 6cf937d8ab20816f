/* A connection to the NATS servers of one log, and the rule by which requests are retried.
 *
 * Throughout the library, PETAL_TIMED_OUT from a single attempt means "try again": there was no answer, or
 * the servers have no leader just now. The client reconnects by itself, for ever.
 *
 * Invariant: secrets go to the client and nowhere else. The addresses that it gets have none in them, so its
 * own messages cannot show one. */
#ifndef PT_REPLICA_CONNECTION_H
#define PT_REPLICA_CONNECTION_H

#include "replica/system.h"
#include "replica/url.h"

#include <nats/nats.h>
#include <sys/types.h>

#define PT_SUBJECT_SIZE 192

typedef struct pt_connection {
    natsConnection *nats;
    jsCtx *jetstream;
    pid_t process;
    uint64_t timeout_ms;
    uint64_t attempt_ms;            /* How long one request waits for its answer. */
    char name[PT_MAX_LOG_NAME + 1]; /* Of the log, and of its stream. */
    char checkpoints[PT_MAX_LOG_NAME + sizeof PT_CHECKPOINTS_SUFFIX];

    /* Set by pt_history_join. */
    uint64_t log_id;
    uint32_t copies;
    uint64_t duplicate_window_ms;
    size_t max_batch_size;
    char subject[PT_SUBJECT_SIZE];
} pt_connection;

/* `options` are our own copy. Close it even after a failure. */
PT_MUST_USE petal_status pt_connection_open(pt_connection *connection, const char *url,
                                            const petal_replica_options *options, petal_error *error);
void pt_connection_close(pt_connection *connection);

/* Refuses a forked child. */
PT_MUST_USE petal_status pt_connection_check(const pt_connection *connection, petal_error *error);

/* PETAL_TIMED_OUT unless there is a server just now. The client would keep a request for as long as it takes
 * to reconnect, and send it when its caller has long given up. */
PT_MUST_USE petal_status pt_connection_ready(const pt_connection *connection, petal_error *error);

uint64_t pt_connection_count_reconnects(const pt_connection *connection);

static inline petal_slice pt_bytes_of(const natsMsg *message)
{
    return (petal_slice){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
}

/* What follows the first such name in an answer of the servers', or "". A negative number gives 0. */
const char *pt_json_field(const natsMsg *answer, const char *quoted_name);
uint64_t pt_json_number(const natsMsg *answer, const char *quoted_name);

/* What a call of the client's came to. `code` is JetStream's, or 0. `text` is its description, or NULL for
 * the client's last one. */
PT_MUST_USE petal_status pt_connection_outcome(const pt_connection *connection, natsStatus status,
                                               jsErrCode code, const char *text, petal_error *error);

/*     pt_retry retry = pt_retry_for(connection, connection->timeout_ms);
 *     do status = attempt(..., error); while (pt_retry_again(&retry, status, error)); */
typedef struct pt_retry {
    const pt_connection *connection;
    uint64_t start_ms, limit_ms;
} pt_retry;

static inline pt_retry pt_retry_for(const pt_connection *connection, uint64_t limit_ms)
{
    return (pt_retry){connection, pt_now_ms(), limit_ms};
}

/* After PETAL_TIMED_OUT it pauses, for longer as time goes on, and says whether there is time left. If there
 * is none, it words the error. */
bool pt_retry_again(const pt_retry *retry, petal_status status, petal_error *error);

#endif
