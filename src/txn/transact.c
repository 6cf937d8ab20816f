/* petal_transact: runs a body in a transaction until its commit meets no conflict. db/commit/turns.h explains
 * how a caller that keeps losing gets ahead of the others.
 *
 * A body may be C++, and throw. So this file is compiled with -fexceptions, and whatever is held while a body
 * runs is released by a cleanup, which also runs as an exception passes. */
#include "os/clock.h"
#include "txn/txn.h"

#define LOSSES_BEFORE_A_TURN 2
#define ATTEMPTS_PER_SHARED_TURN 3

/* Others wait for a turn this long, and as long again as this many of its holder's last attempt. */
#define LEAST_PATIENCE (1000 * PT_MILLISECOND)
#define ATTEMPTS_OF_PATIENCE 4

typedef struct call {
    petal_db *db;
    const petal_write_options *options;
    petal_status (*body)(petal_txn *txn, void *context, petal_error *error);
    void *context;
    bool lost;         /* The last attempt's commit met a conflict. */
    petal_error error; /* Ours, so that success after a conflict leaves the caller's untouched. */
} call;

typedef struct turn {
    const petal_db *db;
    pt_commit_turns *turns; /* NULL if none was taken. */
    pt_sharing *sharing;    /* NULL unless the other handles wait too. */
    uint64_t ticket, shared_ticket;
} turn;

static void end_txn(void *txn)
{
    pt_txn_end(txn);
}

static void give_back(void *pointer)
{
    const turn *held = pointer;
    if (pt_fork_guard_in_child(&held->db->fork_guard)) /* The body forked, and the turn is the parent's. */
        return;
    if (held->sharing)
        pt_shared_turn_give_back(held->sharing, held->shared_ticket);
    if (held->turns)
        pt_commit_turns_give_back(held->turns, held->ticket);
}

static petal_status commit(call *self, petal_txn *txn, bool has_turn)
{
    const bool must_yield = !has_turn && txn->batch.count > 0;
    if (must_yield && self->db->shared)
        pt_shared_turn_await(self->db->state.sharing);
    if (must_yield)
        pt_commit_turns_enter(&self->db->commit_turns);
    const petal_status status = petal_txn_commit(txn, self->options, &self->error);
    if (must_yield)
        pt_commit_turns_leave(&self->db->commit_turns);
    self->lost = status == PETAL_CONFLICT;
    return status;
}

static petal_status run_body(call *self, petal_txn *txn, bool has_turn)
{
    TRY(pt_txn_begin(txn, self->db, false, &self->error));
    txn->is_borrowed = true;
    const petal_status status = self->body(txn, self->context, &self->error);
    txn->is_borrowed = false;
    if (status == PETAL_OK)
        return commit(self, txn, has_turn);
    if (self->error.status != status)
        pt_error_format(&self->error, status, "the transaction's body failed: %s", petal_status_name(status));
    return status;
}

static petal_status attempt(call *self, bool has_turn)
{
    self->lost = false;
    self->error.status = PETAL_OK;
    petal_txn txn;
    petal_status status;
    PT_FINALLY(status = run_body(self, &txn, has_turn), end_txn, &txn);
    return status;
}

/* Sets `*duration` to that of the last. */
static petal_status attempt_up_to(call *self, unsigned attempts, bool has_turn, uint64_t *duration)
{
    petal_status status = PETAL_CONFLICT;
    for (; attempts > 0 && self->lost; attempts--) {
        const uint64_t start = pt_stopwatch();
        status = attempt(self, has_turn);
        *duration = pt_stopwatch() - start;
    }
    return status;
}

static petal_status retry(call *self)
{
    petal_status status = PETAL_CONFLICT;
    uint64_t duration = 0;
    for (uint64_t losses = 1; self->lost; losses++) {
        const bool has_turn = losses >= LOSSES_BEFORE_A_TURN;
        const uint64_t patience = LEAST_PATIENCE + ATTEMPTS_OF_PATIENCE * duration;
        pt_commit_turns *turns = has_turn ? &self->db->commit_turns : NULL;
        turn held = {.db = self->db, .turns = turns, .sharing = has_turn ? self->db->state.sharing : NULL};
        held.ticket = turns ? pt_commit_turns_take(turns, patience) : 0;
        held.shared_ticket = held.sharing ? pt_shared_turn_take(held.sharing, patience) : 0;
        const unsigned attempts = held.sharing ? ATTEMPTS_PER_SHARED_TURN : 1;
        PT_FINALLY(status = attempt_up_to(self, attempts, has_turn, &duration), give_back, &held);
    }
    return status;
}

petal_status petal_transact(petal_db *db, const petal_write_options *options,
                            petal_status (*body)(petal_txn *txn, void *context, petal_error *error),
                            void *context, petal_error *error)
{
    if (!body)
        return pt_error_null(error, "the body");
    TRY(pt_txn_begin_commit(options, error));
    call self; /* Its error is large, and is not worth zeroing. */
    self.db = db;
    self.options = options;
    self.body = body;
    self.context = context;
    petal_status status = attempt(&self, false);
    if (self.lost)
        status = retry(&self);
    return status == PETAL_OK ? status : pt_error_copy(error, &self.error);
}
