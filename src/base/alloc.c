#include "base/alloc.h"

#include "base/runtime.h"

/* A size of zero gets one byte, so that NULL always means failure. */

void *pt_alloc(size_t size)
{
    return pt_runtime_alloc(size ? size : 1);
}

void *pt_alloc_aligned(size_t alignment, size_t size)
{
    return pt_runtime_alloc_aligned(alignment, size ? size : 1);
}

void *pt_realloc(void *memory, size_t size)
{
    return pt_runtime_realloc(memory, size ? size : 1);
}

void pt_free(void *memory)
{
    pt_runtime_free(memory);
}
