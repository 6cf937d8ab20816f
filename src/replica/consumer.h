/* Reads a stream from a given sequence on, through a pull consumer of its own. One server keeps that, in
 * memory, and drops it when it falls idle. Nothing is acknowledged: the reader knows its own place, and after
 * any trouble opens a new consumer there.
 *
 * That server must be the stream's leader. In nats-server 2.9, one that has lost the lead can keep messages
 * that were never committed, in the places of those that were, and would serve them.
 *
 * Invariant: at most one pull is open, which bounds memory. Messages may be missing, so callers check each
 * sequence. */
#ifndef PT_REPLICA_CONSUMER_H
#define PT_REPLICA_CONSUMER_H

#include "replica/inbox.h"

/* A zeroed one is closed. */
typedef struct pt_consumer {
    const pt_connection *connection;
    uint64_t leader;
    uint64_t server_time; /* When it was made, in Unix seconds. */
    pt_inbox inbox;
    char pull_subject[PT_SUBJECT_SIZE];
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

#endif
