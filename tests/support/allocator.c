#include "support/allocator.h"

#include "base/alloc.h"
#include "support/test.h"

#include <stdatomic.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#elif defined(_WIN32)
#include "support/windows/sized_memory.h"
#else
#include <malloc.h>
#endif

/* Relaxed throughout: stronger orders would join threads up, and hide the library's races from TSan. */
#define GET(counter) atomic_load_explicit(&(counter), memory_order_relaxed)
#define SET(counter, value) atomic_store_explicit(&(counter), value, memory_order_relaxed)
#define ADD(counter, value) (atomic_fetch_add_explicit(&(counter), value, memory_order_relaxed) + (value))

static _Atomic uint64_t calls, first_failing, last_failing, failures, live_bytes, peak_bytes;

void allocator_fail_at(uint64_t nth, bool persist)
{
    SET(first_failing, nth ? GET(calls) + nth : UINT64_MAX);
    SET(last_failing, persist ? UINT64_MAX : GET(calls) + nth);
    SET(failures, 0);
}

uint64_t allocator_failures(void)
{
    return GET(failures);
}

uint64_t allocator_calls(void)
{
    return GET(calls);
}

uint64_t allocator_live_bytes(void)
{
    return GET(live_bytes);
}

uint64_t allocator_take_peak_bytes(void)
{
    return atomic_exchange_explicit(&peak_bytes, GET(live_bytes), memory_order_relaxed);
}

static bool must_fail(void)
{
    if (test_spared)
        return false;
    const uint64_t call = ADD(calls, 1);
    return call >= GET(first_failing) && call <= GET(last_failing) && ADD(failures, 1);
}

static void *counted(void *memory, uint64_t replaced_bytes)
{
    if (!memory)
        return NULL;
    const uint64_t change = malloc_usable_size(memory) - replaced_bytes;
    const uint64_t live = ADD(live_bytes, change);
    if (live > GET(peak_bytes))
        SET(peak_bytes, live);
    return memory;
}

void *pt_alloc(size_t size)
{
    return must_fail() ? NULL : counted(malloc(size ? size : 1), 0);
}

void *pt_alloc_aligned(size_t alignment, size_t size)
{
    void *memory = NULL;
    return must_fail() || posix_memalign(&memory, alignment, size ? size : 1) != 0 ? NULL
                                                                                   : counted(memory, 0);
}

void *pt_realloc(void *memory, size_t size)
{
    const uint64_t before = memory ? malloc_usable_size(memory) : 0;
    return must_fail() ? NULL : counted(realloc(memory, size ? size : 1), before);
}

void pt_free(void *memory)
{
    if (memory)
        atomic_fetch_sub_explicit(&live_bytes, malloc_usable_size(memory), memory_order_relaxed);
    free(memory);
}
