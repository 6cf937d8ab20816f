#include "base/alloc.h"

#include <stdlib.h>

/* A size of zero gets one byte, so that NULL always means failure. */

void *pt_alloc(size_t size)
{
    return malloc(size ? size : 1);
}

void *pt_alloc_aligned(size_t alignment, size_t size)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment, size ? size : 1) == 0 ? memory : NULL;
}

void *pt_realloc(void *memory, size_t size)
{
    return realloc(memory, size ? size : 1);
}

void pt_free(void *memory)
{
    free(memory);
}
