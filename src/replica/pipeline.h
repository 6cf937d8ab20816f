/* Sends batches to the log without waiting for each, and sees to it that they take effect in order.
 *
 * When a leader fails, a batch can be lost while a later one is stored, and then its retry lands behind that
 * one. The answers show it, since they give each batch's sequence. The batch that overtook is then sent again
 * as a new message. That is harmless because it holds only puts and deletes.
 *
 * Invariant: the batches that have left the window have their last copies in the log in the order of the
 * calls. */
#ifndef PT_REPLICA_PIPELINE_H
#define PT_REPLICA_PIPELINE_H

#include "replica/inbox.h"
#include "replica/stream.h"

#define PT_PIPELINE_WINDOW 32

typedef struct pt_in_flight {
    natsMsg *message;
    uint64_t sent_ms;
    uint64_t sequence; /* 0 until it is acknowledged. */
    bool needs_retry;
} pt_in_flight;

/* For one thread at a time. */
typedef struct pt_pipeline {
    const pt_connection *connection;
    pt_inbox inbox;
    uint64_t sender, messages;
    petal_buffer encoded;

    pt_in_flight window[PT_PIPELINE_WINDOW];
    uint64_t oldest, next;  /* Batch N is in the window, at N modulo its size, if oldest <= N < next. */
    uint64_t last_sequence; /* Of the batch before the oldest. */
    uint64_t answered_ms;   /* When an answer last came to the inbox. */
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
