/* An open replica. One thread, the applier, applies the log to the store (follow.c). Callers send their
 * batches to the log themselves, and then wait for the applier to come to them (write.c).
 *
 * Invariant: the store changes only by the message after its position. So each is applied once, whoever wrote
 * it and however often the replica was stopped.
 *
 * Locks, in the order in which they may be taken: store_mutex, then mutex. */
#ifndef PT_REPLICA_REPLICA_H
#define PT_REPLICA_REPLICA_H

#include "replica/consumer.h"
#include "replica/stream.h"

#include <stdatomic.h>

/* A caller who waits for the applier. It lives on that caller's stack. */
typedef struct pt_waiter {
    struct pt_waiter *next;
    pt_wakeup wakeup;
    uint64_t number; /* Of the message that it sent, or 0. */
    uint64_t index;  /* The applier has to come this far; 0 while that is not known. */

    /* Set once its message has been applied. */
    bool is_done, was_late;
    petal_error outcome;
    petal_write_result *result; /* May be NULL. */
} pt_waiter;

struct petal_replica {
    /* Fixed once open. */
    pt_connection connection;
    petal_db *db;
    uint64_t sender;
    pthread_t applier;
    bool has_applier;

    /* The applier has these to itself. */
    pt_consumer consumer;
    uint64_t leader_checked_ms;
    petal_write_result result;

    pthread_mutex_t store_mutex; /* Held to apply a batch, and to close the store. */
    _Atomic bool is_closed;      /* Set under it. */

    pthread_mutex_t mutex;       /* Guards the rest. Only the applier changes the position. */
    petal_log_position position; /* The store's. */
    uint64_t last_index;         /* The log is known to reach this far. */
    uint64_t heard_ms;
    pt_consumer_name consumer_name;       /* For the thread that closes the replica. */
    uint64_t server_time, server_time_ms; /* What a server's clock showed, and when. */
    uint64_t messages;
    pt_waiter *waiters;
    petal_error trouble; /* What the applier is trying to get past, or else PETAL_OK, */
    bool is_stopped;     /* or what has stopped it. */
};

/* ---- follow.c ---- */

/* Checks that the log goes on from the store's position, and opens a consumer there. PETAL_NOT_FOUND if it
 * has been trimmed. */
PT_MUST_USE petal_status pt_follow_resume(petal_replica *replica, petal_error *error);

/* The applier's thread. */
void *pt_follow(void *replica);

/* Asks how far the log reaches. If it is no longer the same log, that stops the replica. */
PT_MUST_USE petal_status pt_follow_ask_state(petal_replica *replica, pt_stream_state *state,
                                             petal_error *error);

#endif
