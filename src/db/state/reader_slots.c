#include "db/state/reader_slots.h"

#define SLOTS_TO_TRY 4

/* Two busy threads that hashed to one slot would fight over its line for good, so each adopts its own. */
static unsigned usual_slot(pt_readers *readers)
{
    const uintptr_t self = pt_thread_self();
    const unsigned home = pt_readers_home_slot(self);
    for (unsigned i = 0; i < SLOTS_TO_TRY; i++) {
        const unsigned slot = (home + i) % PT_LOOKUP_SLOTS;
        const uintptr_t owner = atomic_load_explicit(&readers->affinity[slot], memory_order_relaxed);
        if (owner == 0)
            atomic_store_explicit(&readers->affinity[slot], self, memory_order_relaxed);
        if (owner == 0 || owner == self)
            return slot;
    }
    return home;
}

unsigned pt_readers_try_claim(pt_readers *readers, pt_view **view)
{
    unsigned slot = usual_slot(readers);
    for (unsigned tries = 0; tries < PT_LOOKUP_SLOTS; tries++, slot = (slot + 1) % PT_LOOKUP_SLOTS)
        if (!pt_readers_view_in(readers, slot) && pt_readers_occupy(readers, slot, view))
            return slot;
    return PT_NO_SLOT;
}

pt_view *pt_readers_claim_for_leader(pt_readers *readers)
{
    pt_view *view = NULL;
    const bool was_free = pt_readers_occupy(readers, PT_LEADER_SLOT, &view);
    PT_ASSERT(was_free); /* There is one leader at a time. */
    return view;
}

pt_view *pt_readers_ref_view_without_slot(pt_readers *readers)
{
    pt_view *view = NULL;
    pt_mutex_lock(&readers->spare_mutex);
    const bool was_free = pt_readers_occupy(readers, PT_NO_SLOT, &view);
    PT_ASSERT(was_free);
    pt_view_ref(view);
    pt_readers_release(readers, PT_NO_SLOT);
    pt_mutex_unlock(&readers->spare_mutex);
    return view;
}

pt_view *pt_readers_ref_view(pt_readers *readers)
{
    pt_view *view = NULL;
    const unsigned slot = pt_readers_try_claim(readers, &view);
    if (slot == PT_NO_SLOT)
        return pt_readers_ref_view_without_slot(readers);
    pt_view_ref(view);
    pt_readers_release(readers, slot);
    return view;
}

bool pt_readers_hold(const pt_readers *readers, const pt_view *view)
{
    PT_ASSERT(view != readers->current);
    for (unsigned slot = 0; slot <= PT_NO_SLOT; slot++)
        if (atomic_load(&readers->slots[slot].view) == view)
            return true;
    return false;
}

uint64_t pt_readers_waste(const pt_readers *readers)
{
    uint64_t total = pt_counter_get(&readers->seek_checks) / PT_WASTE_PER_WAKE +
                     pt_counter_get(&readers->skipped_entries) / PT_WASTE_PER_WAKE;
    for (unsigned slot = 0; slot < PT_READER_SLOTS; slot++)
        total += pt_counter_get(&readers->slots[slot].extra_checks) / PT_WASTE_PER_WAKE;
    return total;
}
