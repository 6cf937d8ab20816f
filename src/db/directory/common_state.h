/* What a store's writers must agree on, beyond what its files say. A plain writer has it to itself. Shared
 * handles map it from the file SHARED (sharing.h), so it holds no pointer, and each field is atomic.
 *
 * Invariant: it lasts only while some handle is open. The first to open makes it anew from the files. */
#ifndef PT_DB_DIRECTORY_COMMON_STATE_H
#define PT_DB_DIRECTORY_COMMON_STATE_H

#include <petal/petal.h>
#include <stdatomic.h>

/* Unless the WALs are sound, a write first flushes both memtables, which retires them all. If the disk is too
 * full for that, deletes go to the reserve once the WALs are sealed. */
typedef enum pt_wal_health {
    PT_WAL_SOUND,
    PT_WAL_TORN,    /* An append has failed or been cut short, or they are an earlier open's. */
    PT_WAL_SEALED,  /* Since then they have been cut after their last write, and synced. */
    PT_WAL_IN_DOUBT /* They may have lost writes, so no sync can make them durable. */
} pt_wal_health;

/* What a power cut would leave as the manifest. Unless that is certain, nothing is deleted. */
typedef enum pt_manifest_state {
    PT_MANIFEST_DURABLE,
    PT_MANIFEST_INHERITED, /* As the open found it, but its writer may have died before the last sync. */
    PT_MANIFEST_IN_DOUBT   /* A replacement failed or was cut short: the disk may have either. */
} pt_manifest_state;

typedef struct pt_common_state {
    /* For shared handles: the last write that has been committed, and where the WAL's records end. The leader
     * stores `wal`, `wal_size` and `sequence` in that order, and followers load them in the other. */
    _Atomic uint64_t sequence, wal_size, wal;
    /* It grows when the manifest may have changed, before anything is done that counts on the new one. */
    _Atomic uint64_t manifest_changes;

    /* The last rotation: the last write of its memtable, and a number that only later WALs reach. */
    _Atomic uint64_t rotation_sequence, rotation_first_wal;

    /* The leader's. */
    _Atomic uint64_t synced_sequence;
    _Atomic uint64_t newest_wal;              /* The last that was made since the store was opened, or 0. */
    _Atomic uint64_t wals_reach, reserve_wal; /* For the next manifest: see db/state/reserve.h. */

    _Atomic uint64_t next_number; /* For tables and WALs. */

    _Atomic pt_wal_health wal_health;
    _Atomic pt_manifest_state manifest_state;
    _Atomic petal_event_reason rotation_reason;
    _Atomic bool wal_name_unsynced;
    _Atomic bool has_lineage;     /* A manifest has this open's id. Handles that overlap are one open. */
    _Atomic bool leader_has_died; /* So the files may hold writes beyond `sequence`. */
} pt_common_state;

/* Other threads and processes may raise it too. */
static inline void pt_raise(_Atomic uint64_t *number, uint64_t least)
{
    for (uint64_t old = *number; old < least && !atomic_compare_exchange_weak(number, &old, least);)
        continue;
}

/* For the leader. It comes before the handle's own readers see the write, so that none sees it sooner than
 * any other handle can. */
static inline void pt_common_state_publish(pt_common_state *common, uint64_t wal, uint64_t size,
                                           uint64_t sequence)
{
    atomic_store_explicit(&common->wal, wal, memory_order_release);
    atomic_store_explicit(&common->wal_size, size, memory_order_release);
    pt_raise(&common->sequence, sequence);
}

#endif
