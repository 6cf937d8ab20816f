#include "os/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* The filters that a flush builds are usually larger. A small memtable's chunks are smaller, and are wanted
 * again at once, so giving them back would only cost page faults. */
#define LEAST_RELEASE ((size_t)192 << 10)

/* Advises on the whole units within the memory, and on no byte outside it. */
static void advise(void *memory, size_t size, size_t unit, int advice)
{
    const size_t lead = (unit - (uintptr_t)memory % unit) % unit;
    if (size >= lead + unit)
        madvise((char *)memory + lead, (size - lead) / unit * unit, advice);
}

void pt_pages_prefer_huge(void *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    advise(memory, size, HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

void pt_pages_release(void *memory, size_t size)
{
    if (size >= LEAST_RELEASE)
        advise(memory, size, (size_t)sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}
