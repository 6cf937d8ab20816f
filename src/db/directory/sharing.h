/* How shared handles find each other, and take turns. There is no server: they map one page of the file
 * SHARED, and lock files.
 *
 * Within a process, one thread at a time leads the commit queue, one flushes, one compacts and one installs
 * an edit. Each of those roles has a lock file here, which extends it to all processes. The system releases
 * the lock of a process that dies. The page still names that holder, so the next one knows to go by the
 * files.
 *
 * Locks on single bytes of SHARED say what each handle is using, and also end with it:
 *
 *   0      the store itself
 *   n      table number n (table/table_set.h)
 *   2^62   a transaction's turn (db/commit/turns.h)
 *
 * Invariants:
 *   1. A thread takes the locks in the order in which they are listed below.
 *   2. A handle joins and leaves only under the commit lock, so the first and the last know that they are. */
#ifndef PT_DB_DIRECTORY_SHARING_H
#define PT_DB_DIRECTORY_SHARING_H

#include "db/directory/common_state.h"
#include "db/directory/locks.h"
#include "os/mapping.h"
#include "os/thread.h"

#define PT_MEMBER_BYTE 0
#define PT_TURN_BYTE (UINT64_C(1) << 62)

typedef enum pt_shared_lock {
    PT_COMMIT_LOCK,
    PT_FLUSH_LOCK,
    PT_COMPACTION_LOCK,
    PT_MANIFEST_LOCK,
    PT_SHARED_LOCKS
} pt_shared_lock;

/* What the page says of a lock. All but `holder` only steer who gets it next, or whom a message names. */
typedef struct pt_lock_hints {
    _Atomic uint64_t holder; /* A process id, from just after it is taken until just before it is released. */

    /* A later lock that its handle waits for, and when it last looked. */
    _Atomic uint64_t holder_awaits, awaited_at;
    /* By pt_stopwatch: when the longest waiter began to wait, or 0; and when it last looked. */
    _Atomic uint64_t waiting_since, waiter_seen_at;
} pt_lock_hints;

typedef struct pt_shared_page {
    pt_lock_hints locks[PT_SHARED_LOCKS];
    _Atomic uint64_t identity;  /* Of the machine, the folder and the lock files. */
    _Atomic uint64_t turn_ends; /* By pt_stopwatch, or 0 if no transaction has a turn. */
    uint64_t padding[2];        /* Readers load from the next cache line, which waiters should leave alone. */
    pt_common_state common;
} pt_shared_page;

typedef struct pt_lock_file {
    pt_file file;
    _Atomic uintptr_t owner; /* The thread of this handle that has it, or 0. It may take it again. */
    unsigned depth;
    _Atomic uint64_t favoured_until; /* Having waited, the handle need not give way until then. */
} pt_lock_file;

typedef struct pt_sharing {
    const pt_folder *folder;
    uint64_t process;
    uint64_t timeout; /* In nanoseconds. */
    /* Learns what the other handles have done. It is called without a mutex. NULL until the open has got that
     * far. */
    petal_status (*catch_up)(void *context, petal_error *error);
    void *catch_up_context;
    pt_file file;
    pt_mapping mapping;
    pt_shared_page *page; /* The mapping's, or until there is one, `stand_in`. */
    pt_lock_file locks[PT_SHARED_LOCKS];
    pt_shared_page stand_in;
} pt_sharing;

PT_MUST_USE static inline petal_status pt_sharing_catch_up(const pt_sharing *sharing, petal_error *error)
{
    return sharing->catch_up ? sharing->catch_up(sharing->catch_up_context, error) : PETAL_OK;
}

/* ---- Joining and leaving: sharing.c ---- */

/* NULL if memory is short. */
pt_sharing *pt_sharing_new(const pt_folder *folder, uint64_t timeout);
void pt_sharing_free(pt_sharing *sharing); /* Accepts NULL. */

/* Takes `locks` as one writer among several. On success the caller has the commit lock, and if `*is_first`,
 * must fill in the zeroed common state before it lets go. PETAL_BUSY at once if a plain writer is there. */
PT_MUST_USE petal_status pt_sharing_join(pt_sharing *sharing, pt_writer_locks *locks, bool *is_first,
                                         petal_error *error);

/* Completes the join, once the common state is whole. From now on others may take it from this handle. */
PT_MUST_USE petal_status pt_sharing_stay(pt_sharing *sharing, petal_error *error);

/* Whether no other handle is open. That holds for as long as the caller has the commit lock. */
bool pt_sharing_is_alone(const pt_sharing *sharing);

/* The common state is not ours to change after this. */
void pt_sharing_leave(pt_sharing *sharing, pt_writer_locks *locks);

/* ---- The locks: shared_locks.c ---- */

/* Waits until the timeout has passed since `since`, which is 0 for now. Then PETAL_BUSY names the process
 * that is in the way. A thread may take a lock that it has already. */
PT_MUST_USE petal_status pt_sharing_lock(pt_sharing *sharing, pt_shared_lock lock, uint64_t since,
                                         petal_error *error);

/* PETAL_BUSY, with no message, if it would have to wait. */
PT_MUST_USE petal_status pt_sharing_try_lock(pt_sharing *sharing, pt_shared_lock lock, petal_error *error);

void pt_sharing_unlock(pt_sharing *sharing, pt_shared_lock lock);

/* Whether this thread has it. */
static inline bool pt_sharing_holds(const pt_sharing *sharing, pt_shared_lock lock)
{
    return atomic_load_explicit(&sharing->locks[lock].owner, memory_order_relaxed) == pt_thread_self();
}

/* Whether anyone has it, or has died with it. */
static inline bool pt_sharing_is_taken(const pt_sharing *sharing, pt_shared_lock lock)
{
    return sharing->page->locks[lock].holder != 0;
}

/* If so, it notes that in the common state. It is also true if the holder has let go just now. */
bool pt_sharing_holder_has_died(pt_sharing *sharing, pt_shared_lock lock);

/* How long to sleep before the next look, having waited this long already. */
static inline uint64_t pt_poll_interval(uint64_t waited)
{
    return PT_MIN(waited / 16 + 1, 2 * PT_MILLISECOND);
}

#endif
