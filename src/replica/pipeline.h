/* Sends batches to the log without waiting for each, and sees to it that each takes effect once, in order.
 *
 * A batch can be lost or refused while a later one is stored. So one that is sent before the last has been
 * acknowledged is chained: it names that predecessor, and replicas pass it over unless it comes directly
 * after it. The answers give each message's sequence, so the sender knows which were passed over, and sends
 * those batches again as new messages.
 *
 * Another writer's message breaks a chain too, and then the rest of the window is wasted. So the window
 * shrinks to one batch, and grows again while no one comes between.
 *
 * Invariant: the batches that have left the window have each taken effect once, in the order of the calls. */
#ifndef PT_REPLICA_PIPELINE_H
#define PT_REPLICA_PIPELINE_H

#include "replica/inbox.h"
#include "replica/publish.h"

#define PT_PIPELINE_WINDOW 32

typedef struct pt_in_flight {
    petal_buffer encoded;
    bool sync;

    /* Its message. The number is 0 while it has none. */
    uint64_t number;
    pt_publication publication;
    bool is_chained;
    bool is_awaited; /* A copy has been sent, and not yet answered or given up. */
} pt_in_flight;

/* For one thread at a time. */
typedef struct pt_pipeline {
    const pt_connection *connection;
    pt_inbox inbox;
    uint64_t sender, messages;

    pt_in_flight window[PT_PIPELINE_WINDOW];
    uint64_t oldest, next;  /* Batch N is in the window, at N modulo its size, if oldest <= N < next. */
    uint64_t unsent;        /* The first that is to be sent, or sent again. */
    uint64_t last_sequence; /* Of the batch before the oldest. */
    uint64_t streak;        /* How many batches in a row came directly after their predecessors. */
    uint64_t active_ms;     /* When a message was last sent or answered. */
    uint64_t reconnects;    /* The connection's count at the last append. */
    petal_error failure;    /* The first, which ends its use. */
} pt_pipeline;

/* Deinit it even after a failure, and before the connection is closed. */
PT_MUST_USE petal_status pt_pipeline_init(pt_pipeline *pipeline, const pt_connection *connection,
                                          petal_error *error);
void pt_pipeline_deinit(pt_pipeline *pipeline);

PT_MUST_USE petal_status pt_pipeline_append(pt_pipeline *pipeline, const petal_batch *batch, bool sync,
                                            petal_error *error);
PT_MUST_USE petal_status pt_pipeline_flush(pt_pipeline *pipeline, petal_error *error);

#endif
