/* Advice to the kernel about a large allocation. None of it is needed for correctness. */
#ifndef PT_OS_PAGES_H
#define PT_OS_PAGES_H

#include "base/buffer.h"

/* Asks for huge pages, which spare page faults and address translations. */
void pt_pages_prefer_huge(void *memory, size_t size);

/* Before freeing: gives the pages back now. The allocator might keep them for a thread that
 * never asks again. */
void pt_pages_release(void *memory, size_t size);

/* pt_buffer_deinit, for one that may be large. */
static inline void pt_pages_release_buffer(pt_buffer *buffer)
{
    pt_pages_release(buffer->data, buffer->capacity);
    pt_buffer_deinit(buffer);
}

#endif
