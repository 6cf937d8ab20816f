/* Counters for statistics. They order no other memory, so every access is relaxed. */
#ifndef PT_BASE_COUNTER_H
#define PT_BASE_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic uint64_t pt_counter;

static inline uint64_t pt_counter_get(const pt_counter *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

static inline void pt_counter_set(pt_counter *counter, uint64_t value)
{
    atomic_store_explicit(counter, value, memory_order_relaxed);
}

/* From any thread. */
static inline void pt_counter_add(pt_counter *counter, uint64_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

/* For a counter with one writer at a time: as cheap as a plain addition. */
static inline void pt_counter_bump(pt_counter *counter, uint64_t amount)
{
    pt_counter_set(counter, pt_counter_get(counter) + amount);
}

#endif
