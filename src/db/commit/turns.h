/* Fairness among the callers of petal_transact. An optimistic transaction that is slow can lose to quick ones
 * for ever. So one that has lost repeatedly takes a turn: while it runs its body and commits, the other
 * callers wait before their commits. Plain writes know nothing of this, and never wait here.
 *
 * It is a phase-fair readers-writer lock, with ordinary commits as the readers. Turns go in the order in
 * which they were asked for, and between two turns every commit that was waiting goes through. So a loser
 * that keeps losing to plain writes cannot shut the others out.
 *
 * Shared handles have a second kind of turn, for a transaction that still loses. It is a time in their page
 * until which the other handles' callers wait. Commits that were under way may yet beat it, so it spans
 * several attempts. Its holder also locks a byte, so that its death ends it.
 *
 * Invariant: no one waits for a turn longer than its holder's patience, after which a waiter ends it. So a
 * body that waits for another thread's transaction causes a delay and not a deadlock. */
#ifndef PT_DB_COMMIT_TURNS_H
#define PT_DB_COMMIT_TURNS_H

#include "db/directory/sharing.h"

#include <stdatomic.h>

typedef struct pt_commit_turns {
    /* A commit counts itself and then looks for turns. A turn counts itself and then looks for commits. Both
     * do so in sequential consistency, so at least one of them sees the other. */
    _Atomic uint64_t commits, turns;

    pt_mutex mutex; /* Guards the rest, and changes to `turns`. */
    pt_condition changed;
    uint64_t current;         /* The ticket of the first of `turns`. */
    uint64_t waiting_commits; /* They are let through when the current turn ends. */
    uintptr_t holder;         /* The current turn's thread, or 0 if it has not begun. */
    uint64_t deadline;        /* By pt_stopwatch, once it has begun. */
} pt_commit_turns;

/* The struct must be zeroed first. */
void pt_commit_turns_init(pt_commit_turns *turns);
void pt_commit_turns_deinit(pt_commit_turns *turns);

/* Around an ordinary commit. */
void pt_commit_turns_enter(pt_commit_turns *turns);
void pt_commit_turns_leave(pt_commit_turns *turns);

/* Waits for a turn, and returns its ticket. Others will wait for it for `patience` nanoseconds at most. */
uint64_t pt_commit_turns_take(pt_commit_turns *turns, uint64_t patience);
void pt_commit_turns_give_back(pt_commit_turns *turns, uint64_t ticket);

/* Before an ordinary commit: waits for any other handle's turn to end. */
void pt_shared_turn_await(const pt_sharing *sharing);

/* As for a turn within the handle. */
uint64_t pt_shared_turn_take(pt_sharing *sharing, uint64_t patience);
void pt_shared_turn_give_back(pt_sharing *sharing, uint64_t ticket);

#endif
