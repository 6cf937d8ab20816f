/* A lock file cannot be waited for with a timeout, so a waiter polls it. By itself that is unfair: a busy
 * handle has its lock back before any waiter looks. That is also what makes it fast, since a handle that
 * keeps the lock has nothing to catch up with. So waiters are patient at first. After that, the longest of
 * them says so in the page, and all others give way to it.
 *
 * Invariant: a waiter that has stopped looking is soon forgotten, and nobody times out by giving way. So
 * killing or stopping a waiter blocks nobody. */
#include "db/directory/sharing.h"

#include "os/clock.h"

#include <inttypes.h>

#define PATIENCE (5 * PT_MILLISECOND)
#define FORGET_AFTER (20 * PT_MILLISECOND)
#define FAVOUR PT_MILLISECOND /* Or a crowd would hand the lock on after each commit, at a sleep each. */
#define EAGER_FOR PT_SECOND   /* For so long the longest waiter polls as fast as it can sleep. */

/* Whether another has waited longer than a caller who began at `since`, which is 0 if it has not waited. */
static bool must_give_way(pt_sharing *self, pt_shared_lock lock, uint64_t since)
{
    pt_lock_hints *hints = &self->page->locks[lock];
    uint64_t first = hints->waiting_since;
    if (first == 0 || first == since)
        return false;
    const uint64_t seen_at = hints->waiter_seen_at;
    const uint64_t now = pt_stopwatch();
    if (now - seen_at > FORGET_AFTER) {
        atomic_compare_exchange_strong(&hints->waiting_since, &first, 0);
        return false;
    }
    return now >= self->locks[lock].favoured_until && (since == 0 || first < since);
}

/* It may have been anywhere in its work. */
static void note_dead_holder(pt_common_state *common, pt_shared_lock lock)
{
    if (lock == PT_COMMIT_LOCK)
        common->leader_has_died = true;
    if (lock == PT_MANIFEST_LOCK)
        common->manifest_state = PT_MANIFEST_IN_DOUBT;
    common->manifest_changes++;
}

/* A lock belongs to the handle's descriptor, so its threads exclude each other by `owner`. */
static petal_status take(pt_sharing *self, pt_shared_lock lock, petal_error *error)
{
    pt_lock_file *own = &self->locks[lock];
    uintptr_t nobody = 0;
    if (!atomic_compare_exchange_strong(&own->owner, &nobody, pt_thread_self()))
        return PETAL_BUSY;
    const petal_status status = pt_file_try_lock(&own->file, error);
    if (status != PETAL_OK) {
        own->owner = 0;
        return status;
    }
    pt_lock_hints *hints = &self->page->locks[lock];
    if (hints->holder)
        note_dead_holder(&self->page->common, lock);
    atomic_store_explicit(&hints->holder, self->process, memory_order_release); /* Before any change. */
    own->depth = 1;
    return PETAL_OK;
}

petal_status pt_sharing_try_lock(pt_sharing *sharing, pt_shared_lock lock, petal_error *error)
{
    if (!pt_sharing_holds(sharing, lock))
        return must_give_way(sharing, lock, 0) ? PETAL_BUSY : take(sharing, lock, error);
    sharing->locks[lock].depth++;
    return PETAL_OK;
}

void pt_sharing_unlock(pt_sharing *sharing, pt_shared_lock lock)
{
    pt_lock_file *own = &sharing->locks[lock];
    PT_ASSERT(pt_sharing_holds(sharing, lock));
    if (--own->depth > 0)
        return;
    /* Released, so that it comes after all that the holder has changed. */
    atomic_store_explicit(&sharing->page->locks[lock].holder, 0, memory_order_release);
    pt_ignore(pt_file_lock(&own->file, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    atomic_store_explicit(&own->owner, 0, memory_order_release);
}

bool pt_sharing_holder_has_died(pt_sharing *sharing, pt_shared_lock lock)
{
    if (!pt_sharing_is_taken(sharing, lock) || pt_sharing_try_lock(sharing, lock, NULL) != PETAL_OK)
        return false;
    pt_sharing_unlock(sharing, lock);
    return true;
}

/* ---- Waiting ---- */

/* Giving up on the manifest lock throws a finished job away, and its holder may just be slow to sync. */
static uint64_t timeout_for(const pt_sharing *self, pt_shared_lock lock)
{
    return lock == PT_MANIFEST_LOCK ? PT_MAX(self->timeout, PT_SECOND) : self->timeout;
}

/* A holder that is itself waiting is not to blame. */
static pt_shared_lock find_cause(const pt_shared_page *page, pt_shared_lock lock)
{
    for (;;) {
        const uint64_t next = page->locks[lock].holder_awaits;
        const uint64_t at = page->locks[lock].awaited_at;
        if (next <= lock || next >= PT_SHARED_LOCKS || pt_stopwatch() - at > PT_SECOND ||
            page->locks[next].holder == 0)
            return lock;
        lock = (pt_shared_lock)next;
    }
}

static petal_status timed_out(const pt_sharing *self, pt_shared_lock awaited, petal_error *error)
{
    static const char *const doing[] = {"committing", "flushing", "compacting", "replacing the manifest"};
    const pt_shared_lock lock = find_cause(self->page, awaited);
    const pt_vfs *vfs = self->folder->vfs;
    const long found = error ? vfs->lock_holder(vfs, self->locks[lock].file.descriptor) : 0;
    const uint64_t process = found ? (uint64_t)found : self->page->locks[lock].holder;
    const uint64_t milliseconds = timeout_for(self, awaited) / PT_MILLISECOND;
    if (process == 0)
        return pt_error_set(error, PETAL_BUSY, "%s is in use: other handles went on %s for %" PRIu64 " ms",
                            self->folder->path, doing[lock], milliseconds);
    return pt_error_set(error, PETAL_BUSY,
                        "%s is in use: waited %" PRIu64 " ms for process %" PRIu64
                        ", which holds the lock for %s",
                        self->folder->path, milliseconds, process, doing[lock]);
}

/* The handle's other threads may be waiting for this one, with locks of their own. */
static void tell_awaited(pt_sharing *self, pt_shared_lock awaited, uint64_t now)
{
    for (pt_shared_lock held = 0; held < PT_SHARED_LOCKS; held++) {
        PT_ASSERT(held < awaited || !pt_sharing_holds(self, held));
        if (held < awaited && self->locks[held].owner) {
            self->page->locks[held].holder_awaits = awaited;
            self->page->locks[held].awaited_at = now;
        }
    }
}

static petal_status poll_lock(pt_sharing *self, pt_shared_lock lock, uint64_t since, petal_error *error)
{
    pt_lock_hints *hints = &self->page->locks[lock];
    petal_status status = PETAL_BUSY;
    for (uint64_t waited = 0;
         status == PETAL_BUSY && (waited = pt_stopwatch() - since) < timeout_for(self, lock);) {
        tell_awaited(self, lock, since + waited);
        const uint64_t first = hints->waiting_since;
        const bool is_first = waited > PATIENCE && (first == 0 || first >= since);
        if (is_first) {
            hints->waiter_seen_at = since + waited;
            hints->waiting_since = since;
        }
        pt_thread_sleep(is_first && waited < EAGER_FOR ? 1 : pt_poll_interval(waited));
        /* Beside its holder, and not once all wait for us. A failure will recur then. */
        if (lock == PT_COMMIT_LOCK)
            pt_ignore(pt_sharing_catch_up(self, NULL));
        status = must_give_way(self, lock, since) ? PETAL_BUSY : take(self, lock, error);
    }
    if (atomic_compare_exchange_strong(&hints->waiting_since, &since, 0) && status == PETAL_OK)
        self->locks[lock].favoured_until = pt_stopwatch() + FAVOUR;
    return status;
}

petal_status pt_sharing_lock(pt_sharing *sharing, pt_shared_lock lock, uint64_t since, petal_error *error)
{
    petal_status status = pt_sharing_try_lock(sharing, lock, error);
    if (status != PETAL_BUSY)
        return status;
    status = poll_lock(sharing, lock, since ? since : pt_stopwatch(), error);
    if (status == PETAL_BUSY)
        status = take(sharing, lock, error); /* The waiter that it gave way to may be dead. */
    return status == PETAL_BUSY ? timed_out(sharing, lock, error) : status;
}
