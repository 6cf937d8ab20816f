/* A shared handle follows all the others. It reads their records from the WAL into its own memtable, and
 * rotates that where they rotated theirs. So all handles have the same memtables, and any of them can flush.
 *
 * The common state says how far to read, so catching up takes no lock file, and a process that has stopped
 * holds up no reader. To commit, the handle's leader borrows the memtable and the WAL from the follower.
 *
 * Invariant: the view is a prefix of the history, in whole batches, also after a failure. */
#ifndef PT_DB_FOLLOWER_SHARED_FOLLOWER_H
#define PT_DB_FOLLOWER_SHARED_FOLLOWER_H

#include "db/scheduler/scheduler.h"

typedef struct pt_shared_follower {
    /* The handle's readers see every write up to this one. It is stored with release, after the view. */
    _Atomic uint64_t sequence;
    /* Those of the common state that it has followed. */
    _Atomic uint64_t manifest_changes, rotation_sequence;
    const pt_common_state *common;
    pt_state *state;
    pt_scheduler *scheduler;

    pt_mutex mutex;       /* Guards the rest. */
    uintptr_t leader;     /* The thread that has borrowed the memtable, or 0. */
    uint64_t wal, offset; /* Where the handle's last record ends. */
    pt_wal_reader reader; /* Both are kept open while their WAL is the newest. */
    pt_wal_writer writer;
} pt_shared_follower;

/* The state has a view if it has recovered the store. Otherwise it gets one by catching up. NULL if memory is
 * short. */
pt_shared_follower *pt_shared_follower_new(pt_state *state, pt_scheduler *scheduler);
void pt_shared_follower_free(pt_shared_follower *follower); /* Accepts NULL. */

/* By how many writes. This is all that a read pays while no other handle writes. */
static inline uint64_t pt_shared_follower_lag(const pt_shared_follower *follower)
{
    const uint64_t committed = atomic_load_explicit(&follower->common->sequence, memory_order_acquire);
    const uint64_t seen = atomic_load_explicit(&follower->sequence, memory_order_acquire);
    return committed > seen ? committed - seen : 0;
}

PT_MUST_USE petal_status pt_shared_follower_catch_up(pt_shared_follower *follower, petal_error *error);

/* For the leader, under the commit lock: catches up, and then changes no memtable until it is handed back.
 * `wal` says where the records end, and may be closed. */
PT_MUST_USE petal_status pt_shared_follower_lend(pt_shared_follower *follower, pt_wal_writer *wal,
                                                 petal_error *error);

/* Takes `wal` back, and tells the other handles where it now ends. */
void pt_shared_follower_take_back(pt_shared_follower *follower, pt_wal_writer *wal);

#endif
