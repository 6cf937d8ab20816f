/* Sending a message until the servers have stored it. Batches, chunks and records all go through pt_publish.
 *
 * Every copy of a message has the same id, and the servers store only the first that comes within their
 * duplicate window. They also remember the id of one that they refused, so to try again after a refusal
 * takes a message with another number.
 *
 * Invariant: no copy is sent later than half a duplicate window after the first. */
#ifndef PT_REPLICA_PUBLISH_H
#define PT_REPLICA_PUBLISH_H

#include "replica/connection.h"
#include "replica/message.h"

typedef struct pt_publication {
    natsMsg *message;
    uint64_t checksum;
    uint64_t first_sent_ms; /* 0 until it is sent. */
    unsigned open_copies;   /* Sent, and not turned away. While there are none, it is surely not stored. */
    uint64_t sequence;      /* 0 until it is acknowledged. */
    bool is_in_process; /* The last answer was that an earlier copy is being stored. NATS 2.10 goes on saying
                         * so of one that was lost, if its leader has since been deposed and elected again. */
} pt_publication;

/* `reply` may be NULL. Deinit it even after a failure. That frees only the message. */
PT_MUST_USE petal_status pt_publication_init(pt_publication *publication, const pt_message *message,
                                             const char *subject, const char *reply, petal_error *error);
void pt_publication_deinit(pt_publication *publication);

/* As petal_batch_encode, but NULL is an empty batch. */
PT_MUST_USE petal_status pt_encode_batch(const petal_batch *batch, petal_buffer *encoded, petal_error *error);

/* Asked before each retry. It may put its reason for a "no" into the error. */
typedef bool pt_retry_guard(void *context, petal_error *error);

/* The retry loop. `guard` may be NULL. */
PT_MUST_USE petal_status pt_publish(const pt_connection *connection, pt_publication *publication,
                                    pt_retry_guard *guard, void *context, petal_error *error);

/* Init, publish and deinit. Unless `after` is NULL, it gives PETAL_CONFLICT if that is not the stream's last
 * sequence. */
PT_MUST_USE petal_status pt_publish_new(const pt_connection *connection, const pt_message *message,
                                        const char *subject, const uint64_t *after, pt_publication *done,
                                        petal_error *error);

/* For a pipeline: sends a copy if it can, and leaves the answer to come to the reply subject. */
bool pt_publish_ahead(const pt_connection *connection, pt_publication *publication);
PT_MUST_USE petal_status pt_publish_read_answer(const pt_connection *connection, pt_publication *publication,
                                                natsMsg *answer, petal_error *error);
int64_t pt_publish_wait_ms(const pt_connection *connection, const pt_publication *publication);

/* Words the failure of a write. Only a refusal keeps a status which promises that nothing was written. */
PT_MUST_USE petal_status pt_publish_explain(const pt_publication *publication, petal_status status,
                                            petal_error *error);

#endif
