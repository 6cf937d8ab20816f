/* Reads a stream from a given sequence on, through a pull consumer of its own. One server keeps that, in
 * memory, until it is closed or falls idle. Nothing is acknowledged: the reader knows its own place, and
 * after any trouble opens a new consumer there.
 *
 * That server must be the stream's leader. Another may lag, or be cut off from the leader, and then a message
 * that is only late would seem to be missing.
 *
 * Invariant: at most one pull is open, which bounds memory. Messages may be missing, so callers check each
 * sequence. */
#ifndef PT_REPLICA_CONSUMER_H
#define PT_REPLICA_CONSUMER_H

#include "replica/inbox.h"

/* STREAM.CONSUMER, or empty. */
typedef struct pt_consumer_name {
    char text[PT_SUBJECT_SIZE];
} pt_consumer_name;

/* A zeroed one is closed. */
typedef struct pt_consumer {
    const pt_connection *connection;
    uint64_t leader;
    uint64_t server_time; /* When it was made, in Unix seconds. */
    pt_inbox inbox;
    pt_consumer_name name;
    uint64_t pulls;
    unsigned received; /* By the open pull. */
    bool is_pulling;
    natsMsg *current;
} pt_consumer;

typedef struct pt_delivery {
    petal_slice bytes; /* Good until the next call. */
    uint64_t sequence;
    uint64_t time;    /* When the stream's leader got it, in Unix seconds. */
    uint64_t pending; /* How many come after it. */
} pt_delivery;

/* `leader` is from the stream's state. Close it even after a failure. */
PT_MUST_USE petal_status pt_consumer_open(pt_consumer *consumer, const pt_connection *connection,
                                          const char *stream, uint64_t leader, uint64_t first,
                                          petal_error *error);

/* PETAL_NOT_FOUND if nothing came for a second, and PETAL_TIMED_OUT if the consumer has been lost. */
PT_MUST_USE petal_status pt_consumer_next(pt_consumer *consumer, pt_delivery *delivery, petal_error *error);

void pt_consumer_close(pt_consumer *consumer);

/* Asks the servers to delete one, and does not wait. Closing does this too, but only its reader may close. */
void pt_consumer_delete(const pt_connection *connection, const pt_consumer_name *name);

#endif
