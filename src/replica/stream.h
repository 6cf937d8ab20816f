/* The requests that Petal makes of a JetStream stream. Each is retried until the connection's timeout, unless
 * its comment says otherwise. */
#ifndef PT_REPLICA_STREAM_H
#define PT_REPLICA_STREAM_H

#include "replica/connection.h"
#include "replica/message.h"

/* Within this time the servers store only the first copy of a message. */
#define PT_DUPLICATE_WINDOW_MS 120000

typedef struct pt_stream_state {
    char subject[PT_SUBJECT_SIZE];
    uint64_t first, last; /* Sequences. In a stream that has been emptied, first is last + 1. */
    uint64_t last_time, bytes;
    uint64_t duplicate_window_ms;
    size_t max_message_size;
    uint32_t copies, current_copies;
    uint64_t leader; /* As pt_leader_of gives it; 0 if there is only one copy. */
} pt_stream_state;

/* A hash of the name of the server that leads a stream or a consumer. */
uint64_t pt_leader_of(const jsClusterInfo *cluster);

/* As told by a leader that is in touch with a majority. PETAL_NOT_FOUND if there is no such stream. */
PT_MUST_USE petal_status pt_stream_get_state(const pt_connection *connection, const char *stream,
                                             pt_stream_state *state, petal_error *error);

/* PETAL_EXISTS if there is one that differs, and PETAL_UNSUPPORTED for several copies on a lone server. */
PT_MUST_USE petal_status pt_stream_create(const pt_connection *connection, const char *stream,
                                          const char *subject, uint32_t copies, petal_error *error);

/* The message with this sequence, or else the last with this subject; or PETAL_NOT_FOUND. */
PT_MUST_USE petal_status pt_stream_get(const pt_connection *connection, const char *stream, uint64_t sequence,
                                       const char *subject, natsMsg **out, petal_error *error);

/* Sends a message, and gives the sequence of the one copy that is stored. One attempt. */
PT_MUST_USE petal_status pt_stream_publish_once(const pt_connection *connection, natsMsg *message,
                                                uint64_t *sequence, petal_error *error);

/* The retries of a message that was first sent at this time. They stop well inside the duplicate window. */
pt_retry pt_stream_retry_since(const pt_connection *connection, uint64_t first_sent_ms);

/* Encodes and sends a message. Unless `after` is NULL, it gives PETAL_CONFLICT if that is not the stream's
 * last sequence. */
PT_MUST_USE petal_status pt_stream_publish(const pt_connection *connection, const pt_message *message,
                                           const char *subject, const uint64_t *after, uint64_t *sequence,
                                           petal_error *error);

/* Reads the servers' answer to a message that was published. */
PT_MUST_USE petal_status pt_stream_read_ack(const pt_connection *connection, natsMsg *ack, uint64_t *sequence,
                                            petal_error *error);

/* How long to wait for that answer. */
int64_t pt_stream_ack_wait_ms(const pt_connection *connection, const natsMsg *message);

#endif
