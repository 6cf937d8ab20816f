/* What an open store is at this moment: its folder, its current view and its sequence. Every other part works
 * on this, and it calls none of them.
 *
 * The view changes in three ways: a rotation starts a fresh memtable, an edit is installed (install.h), or
 * the handle adopts what it has found on disk (recovery.h).
 *
 * Invariant: a write is whole in the memtable before the sequence lets a reader see it. */
#ifndef PT_DB_STATE_STATE_H
#define PT_DB_STATE_STATE_H

#include "db/directory/sharing.h"
#include "db/state/reader_slots.h"
#include "tree/expiry_clock.h"
#include "tree/manifest.h"
#include "wal/wal.h"

/* What the open found. */
typedef struct pt_recovery {
    uint64_t recovered_writes, dropped_writes, dropped_wal_bytes;
    bool was_closed_cleanly;
} pt_recovery;

typedef struct pt_state {
    /* Fixed once open. */
    petal_options options;
    pt_folder folder;
    pt_descriptors descriptors; /* Of the files that are open in it. */
    pt_writer_locks locks;      /* The writer's. */
    pt_sharing *sharing;        /* NULL unless the handle is shared. */
    pt_common_state *common;
    pt_recovery recovery;
    /* Called without a lock when readers have wasted work that a compaction could spare them. May be NULL. */
    void (*on_waste)(void *context);
    void *waste_context;
    struct pt_state_private *own;

    /* Any thread may use these. */
    pt_table_set table_set;
    pt_readers readers;
    pt_clock clock;             /* Only through expiry.h. */
    _Atomic uint64_t first_wal; /* As the view's manifest has it. */
    /* Copied from each new view. The second is the last write of the memtable that awaits a flush, or 0. */
    pt_counter level0_count, flush_pending;

    /* The leader of the commit queue writes these; or between leaders, a shared handle's follower. */
    pt_memtable *memtable;    /* The active one. */
    _Atomic uintptr_t leader; /* Its thread. Kept only for assertions. */
    /* The last write that readers may see. It is stored with release, and loaded with acquire. */
    _Alignas(64) _Atomic uint64_t sequence;
} pt_state;

/* Opens the folder. The state must be zeroed first. Deinit it even after a failure. */
PT_MUST_USE petal_status pt_state_init(pt_state *state, const pt_vfs *vfs, const char *path,
                                       const petal_options *options, petal_error *error);
void pt_state_deinit(pt_state *state);

static inline uint64_t pt_state_sequence(const pt_state *state)
{
    return atomic_load_explicit(&state->sequence, memory_order_acquire);
}

static inline bool pt_state_is_leader(const pt_state *state)
{
    return state->leader == pt_thread_self();
}

/* Shared handles take turns at one WAL, so none can keep a mapping of its end. */
static inline bool pt_state_maps_wal(const pt_state *state)
{
    return state->options.mapped && !state->sharing;
}

/* The caller gets a reference. */
static inline pt_view *pt_state_ref_view(pt_state *state)
{
    return pt_readers_ref_view(&state->readers);
}

/* Another handle may change them at any time. */
pt_settings pt_state_settings(pt_state *state);

/* Takes one of the shared handles' locks, and catches up under it. Unless it `waits`, it gives PETAL_BUSY,
 * with no message, if the lock is not free. On a plain handle these two do nothing. */
PT_MUST_USE petal_status pt_state_lock(pt_state *state, pt_shared_lock lock, bool waits, petal_error *error);
void pt_state_unlock(pt_state *state, pt_shared_lock lock);

uint64_t pt_state_table_bytes(pt_state *state);

/* How much the handle's memtables have taken since it was opened, counted in full ones. */
double pt_state_memtables_written(pt_state *state);

/* The id of this open (tree/lineage.h), once it has written a manifest. */
uint64_t pt_state_open_id(pt_state *state);

/* A view, with a reference for the caller, and all that goes with it, as of one moment. */
typedef struct pt_moment {
    pt_view *view;
    uint64_t sequence;
    pt_settings settings;
    pt_lineage lineage;
} pt_moment;

pt_moment pt_state_moment(pt_state *state);

/* For the leader, when no memtable is being flushed: sets the active memtable aside for a flush, and starts a
 * fresh one. On success it takes `wal`, which holds the old memtable's writes. */
PT_MUST_USE petal_status pt_state_rotate(pt_state *state, pt_wal_writer *wal, petal_event_reason reason,
                                         petal_error *error);

/* The same, for a shared handle that has come to where another one rotated. */
PT_MUST_USE petal_status pt_state_follow_rotation(pt_state *state, petal_error *error);

/* A shared handle closes WALs that are not yet synced, nor in a durable table. If that fails, they are in
 * doubt. */
void pt_state_close_wal(pt_state *state, pt_wal_writer *wal);

/* For a caller that does not lead the queue. If the disk fails, the WALs are in doubt afterwards. */
PT_MUST_USE petal_status pt_state_sync_all_wals(pt_state *state, petal_error *error);

/* Until its flush, a later .sync write must still be able to sync that WAL. */
PT_MUST_USE petal_status pt_state_sync_flushing_wal(pt_state *state, petal_error *error);

/* Does nothing unless the health is still `from`, since another thread may put the WALs in doubt at any time.
 */
static inline void pt_state_change_wal_health(pt_state *state, pt_wal_health from, pt_wal_health to)
{
    PT_ASSERT(from != PT_WAL_IN_DOUBT);
    atomic_compare_exchange_strong(&state->common->wal_health, &from, to);
}

#endif
