/* How a lookup holds the current view without a lock, and without writing to memory that others use.
 *
 * A reader claims a slot by storing the view there, and then checks that the view is still current. Whoever
 * replaces a view frees it only once no slot shows it. Both store first and look second, in sequential
 * consistency, so at least one of them sees the other.
 *
 * While it has the slot, the reader is also the only writer of that slot's counters, here and
 * in every table. A lookup that finds all slots taken does not wait. It takes a reference to the view
 * instead, and shares its counters, as an iterator does. */
#ifndef PT_DB_STATE_READER_SLOTS_H
#define PT_DB_STATE_READER_SLOTS_H

#include "tree/view.h"

#define PT_CHECKS_PER_SEEK 32 /* A seek reads a block, where a filter check reads a cache line. */
#define PT_WASTE_PER_WAKE 4096

typedef struct pt_reader_slot {
    _Alignas(128) _Atomic(pt_view *) view; /* NULL if free. Two lines, since CPUs fetch them in pairs. */
    pt_counter lookups, found, memtable_hits, extra_checks;
} pt_reader_slot;

typedef struct pt_readers {
    _Atomic(pt_view *) current;
    _Atomic uintptr_t affinity[PT_LOOKUP_SLOTS]; /* The thread that tries each slot first. Only a hint. */
    pt_reader_slot slots[PT_READER_SLOTS + 1];   /* The last is a spare, which no one holds during I/O. */
    pt_mutex spare_mutex;
    pt_counter seek_checks;     /* What iterators have spent on runs beyond their first, in filter checks. */
    pt_counter skipped_entries; /* By the iterators that have been freed. */
} pt_readers;

/* Returns the slot, or PT_NO_SLOT if all are taken. The view is good until the slot is released. */
unsigned pt_readers_try_claim(pt_readers *readers, pt_view **view);

/* For a caller that has got PT_NO_SLOT: a reference to the current view. */
pt_view *pt_readers_ref_view_without_slot(pt_readers *readers);

static inline unsigned pt_readers_home_slot(uintptr_t thread)
{
    return (unsigned)((uint64_t)thread * UINT64_C(0x9e3779b97f4a7c15) >> 40) % PT_LOOKUP_SLOTS;
}

/* False if the slot is taken. */
static inline bool pt_readers_occupy(pt_readers *readers, unsigned slot, pt_view **view)
{
    pt_view *unclaimed = NULL;
    pt_view *claimed = atomic_load(&readers->current);
    if (!atomic_compare_exchange_strong(&readers->slots[slot].view, &unclaimed, claimed))
        return false;
    while ((*view = atomic_load(&readers->current)) != claimed) {
        claimed = *view;
        atomic_store(&readers->slots[slot].view, claimed);
    }
    return true;
}

/* pt_readers_try_claim, with the usual case in line. */
static inline unsigned pt_readers_claim(pt_readers *readers, pt_view **view)
{
    const uintptr_t self = pt_thread_self();
    const unsigned home = pt_readers_home_slot(self);
    if (atomic_load_explicit(&readers->affinity[home], memory_order_relaxed) == self &&
        pt_readers_occupy(readers, home, view))
        return home;
    return pt_readers_try_claim(readers, view);
}

/* Claims PT_LEADER_SLOT. All writers wait for the leader, so it must not wait for lookups. */
pt_view *pt_readers_claim_for_leader(pt_readers *readers);

/* For the slot's holder. */
static inline const pt_view *pt_readers_view_in(const pt_readers *readers, unsigned slot)
{
    return atomic_load_explicit(&readers->slots[slot].view, memory_order_relaxed);
}

static inline void pt_readers_release(pt_readers *readers, unsigned slot)
{
    atomic_store_explicit(&readers->slots[slot].view, NULL, memory_order_release);
}

/* The current view, with a reference for the caller. It never waits for another reader's I/O. */
pt_view *pt_readers_ref_view(pt_readers *readers);

/* For a view that is no longer current. */
bool pt_readers_hold(const pt_readers *readers, const pt_view *view);

/* A number that grows with each PT_WASTE_PER_WAKE filter checks or steps that compaction might
 * have spared readers. */
uint64_t pt_readers_waste(const pt_readers *readers);

#endif
