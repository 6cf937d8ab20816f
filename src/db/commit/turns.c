#include "db/commit/turns.h"

#include "os/clock.h"

void pt_commit_turns_init(pt_commit_turns *turns)
{
    turns->mutex = PT_MUTEX_INIT(PT_RANK_LEAF);
    pt_condition_init(&turns->changed);
}

void pt_commit_turns_deinit(pt_commit_turns *turns)
{
    pt_condition_deinit(&turns->changed);
    pt_mutex_deinit(&turns->mutex);
}

/* The waiting commits are counted here, so that the next turn cannot begin before they have woken. */
static void end_turn(pt_commit_turns *turns)
{
    pt_mutex_assert_held(&turns->mutex);
    atomic_fetch_add(&turns->commits, turns->waiting_commits);
    turns->waiting_commits = 0;
    turns->holder = 0;
    turns->current++;
    atomic_fetch_sub(&turns->turns, 1);
    pt_condition_wake(&turns->changed);
}

/* Waits for a change, or ends a turn that has lasted too long. */
static void wait_for_turn(pt_commit_turns *turns)
{
    pt_mutex_assert_held(&turns->mutex);
    const uint64_t now = pt_stopwatch();
    if (!turns->holder)
        pt_condition_wait(&turns->changed, &turns->mutex);
    else if (now < turns->deadline)
        pt_condition_wait_for(&turns->changed, &turns->mutex, turns->deadline - now);
    else
        end_turn(turns);
}

void pt_commit_turns_enter(pt_commit_turns *turns)
{
    atomic_fetch_add(&turns->commits, 1);
    if (atomic_load(&turns->turns) == 0)
        return;
    pt_mutex_lock(&turns->mutex);
    /* A transaction within the holder's own body does not wait for it. */
    if (atomic_load(&turns->turns) != 0 && turns->holder != pt_thread_self()) {
        if (atomic_fetch_sub(&turns->commits, 1) == 1 && !turns->holder)
            pt_condition_wake(&turns->changed);
        turns->waiting_commits++;
        for (const uint64_t ticket = turns->current; turns->current == ticket;)
            wait_for_turn(turns);
    }
    pt_mutex_unlock(&turns->mutex);
}

void pt_commit_turns_leave(pt_commit_turns *turns)
{
    PT_ASSERT(turns->commits > 0);
    if (atomic_fetch_sub(&turns->commits, 1) > 1 || atomic_load(&turns->turns) == 0)
        return;
    pt_mutex_lock(&turns->mutex);
    pt_condition_wake(&turns->changed);
    pt_mutex_unlock(&turns->mutex);
}

uint64_t pt_commit_turns_take(pt_commit_turns *turns, uint64_t patience)
{
    pt_mutex_lock(&turns->mutex);
    const uint64_t ticket = turns->current + atomic_fetch_add(&turns->turns, 1);
    while (turns->current != ticket || atomic_load(&turns->commits) != 0)
        wait_for_turn(turns);
    turns->holder = pt_thread_self();
    turns->deadline = pt_stopwatch() + patience;
    pt_condition_wake(&turns->changed); /* Those who wait now have a deadline. */
    pt_mutex_unlock(&turns->mutex);
    return ticket;
}

void pt_commit_turns_give_back(pt_commit_turns *turns, uint64_t ticket)
{
    pt_mutex_lock(&turns->mutex);
    if (turns->current == ticket)
        end_turn(turns);
    pt_mutex_unlock(&turns->mutex);
}

/* ---- Among shared handles. A turn's ticket is the time at which it ends. ---- */

/* Waits until the page no longer has this turn, or it is over. False if the lock timeout came first. */
static bool outwait(const pt_sharing *sharing, uint64_t ticket, uint64_t since)
{
    while (ticket && sharing->page->turn_ends == ticket) {
        const uint64_t now = pt_stopwatch();
        if (now >= ticket ||
            pt_file_lock_byte(&sharing->file, PT_TURN_BYTE, PT_BYTE_TEST, NULL) != PETAL_BUSY)
            break;
        if (now - since >= sharing->timeout)
            return false;
        pt_thread_sleep(pt_poll_interval(now - since));
    }
    return true;
}

void pt_shared_turn_await(const pt_sharing *sharing)
{
    const uint64_t ticket = sharing->page->turn_ends;
    if (ticket)
        (void)outwait(sharing, ticket, pt_stopwatch());
}

/* The byte is locked after the time is set, so two may believe that they have the turn. That only costs one
 * of them some attempts. */
uint64_t pt_shared_turn_take(pt_sharing *sharing, uint64_t patience)
{
    const uint64_t since = pt_stopwatch();
    for (uint64_t other = sharing->page->turn_ends; outwait(sharing, other, since);) {
        const uint64_t ticket = pt_stopwatch() + patience;
        if (atomic_compare_exchange_strong(&sharing->page->turn_ends, &other, ticket)) {
            /* If this fails, nobody waits for the turn. */
            pt_ignore(pt_file_lock_byte(&sharing->file, PT_TURN_BYTE, PT_BYTE_HOLD, NULL));
            return ticket;
        }
    }
    return 0;
}

void pt_shared_turn_give_back(pt_sharing *sharing, uint64_t ticket)
{
    atomic_compare_exchange_strong(&sharing->page->turn_ends, &ticket, 0);
    /* If this fails, the turn still ends when its time is up. */
    pt_ignore(pt_file_lock_byte(&sharing->file, PT_TURN_BYTE, PT_BYTE_RELEASE, NULL));
}
