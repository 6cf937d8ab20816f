/* Lining writers up behind a leader that is held in its sync, so that they form one commit group. */
#ifndef TESTS_TXN_QUEUE_H
#define TESTS_TXN_QUEUE_H

#include "db/db.h"
#include "support/gate.h"
#include "support/store.h"
#include "unit/txn/words.h"

#define MOST_CALLERS 48

/* It commits a transaction or writes a batch, with .sync. */
typedef struct caller {
    petal_txn *txn;
    petal_batch *batch;
    petal_db *db;
    pthread_t thread;
    petal_status status;
    petal_write_result result;
} caller;

typedef struct lineup {
    store *store;
    gate gate;
    size_t count;
    caller callers[MOST_CALLERS]; /* The first is the leader that is held. */
} lineup;

static inline void *lineup_call(void *argument)
{
    caller *self = argument;
    const petal_write_options *options = PETAL_WRITE(.sync = true, .result = &self->result);
    self->status = self->txn ? petal_txn_commit(self->txn, options, NULL)
                             : petal_write(self->db, options, self->batch, NULL);
    return NULL;
}

/* Takes the transaction or the batch, and returns once its caller is in the queue. */
static inline const caller *lineup_add(lineup *line, petal_txn *txn, petal_batch *batch)
{
    EXPECT(line->count < MOST_CALLERS);
    caller *next = &line->callers[line->count++];
    *next = (caller){.txn = txn, .batch = batch, .db = line->store->db};
    EXPECT(pthread_create(&next->thread, NULL, lineup_call, next) == 0);
    gate_await_writers(&line->gate, next->db, line->count);
    return next;
}

/* The leader writes the batch that this text spells out. */
static inline void lineup_begin(lineup *line, store *s, const char *text)
{
    *line = (lineup){.store = s};
    gate_shut(&line->gate, s->disk, DISK_SYNC, ".wal");
    (void)lineup_add(line, NULL, batch_of(text));
}

static inline void lineup_run(lineup *line)
{
    gate_open(&line->gate);
    for (size_t i = 0; i < line->count; i++)
        EXPECT(pthread_join(line->callers[i].thread, NULL) == 0);
    disk_watch(line->store->disk, NULL, NULL);
}

static inline void lineup_free(lineup *line)
{
    for (size_t i = 0; i < line->count; i++) {
        petal_txn_free(line->callers[i].txn);
        petal_batch_free(line->callers[i].batch);
        petal_write_result_free(&line->callers[i].result);
    }
}

#endif
