/* All of the library's memory comes from these four functions. They are alone in alloc.c, so that a test
 * can link its own in their place and make any allocation fail. Each gives NULL on failure. */
#ifndef PT_BASE_ALLOC_H
#define PT_BASE_ALLOC_H

#include "base/compiler.h"

#include <string.h>

#define PT_CACHE_LINE 64

void *pt_alloc(size_t size);
void *pt_alloc_aligned(size_t alignment, size_t size);
void *pt_realloc(void *memory, size_t size); /* Not for aligned memory. */
void pt_free(void *memory);

/* A zeroed array. */
static inline void *pt_alloc_zeroed(size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory = pt_multiply_overflows_size(count, size, &bytes) ? NULL : pt_alloc(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

/* Zeroed memory that starts on a cache line. */
static inline void *pt_alloc_lines(size_t size)
{
    void *memory = pt_alloc_aligned(PT_CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
}

#endif
