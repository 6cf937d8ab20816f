/* For allocator.c: POSIX's calls over the C library of Windows, where aligned memory has a free of its own
 * and no size that can be asked. The size is kept just before the memory. */
#ifndef TESTS_SUPPORT_WINDOWS_SIZED_MEMORY_H
#define TESTS_SUPPORT_WINDOWS_SIZED_MEMORY_H

#include <malloc.h>
#include <string.h>

#define HEADER_SIZE 16

static size_t malloc_usable_size(void *memory)
{
    size_t size = 0;
    memcpy(&size, (char *)memory - HEADER_SIZE, sizeof size);
    return size;
}

static void *after_header(char *block, size_t size)
{
    return block ? (char *)memcpy(block, &size, sizeof size) + HEADER_SIZE : NULL;
}

static int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = size < SIZE_MAX / 2
                  ? after_header(_aligned_offset_malloc(HEADER_SIZE + size, alignment, HEADER_SIZE), size)
                  : NULL;
    return *memory ? 0 : -1;
}

static void sized_free(void *memory)
{
    if (memory)
        _aligned_free((char *)memory - HEADER_SIZE);
}

static void *sized_realloc(void *memory, size_t size)
{
    void *moved = NULL;
    if (posix_memalign(&moved, HEADER_SIZE, size) == 0 && memory) {
        memcpy(moved, memory, size < malloc_usable_size(memory) ? size : malloc_usable_size(memory));
        sized_free(memory);
    }
    return moved;
}

#define malloc(size) sized_realloc(NULL, size)
#define realloc sized_realloc
#define free sized_free

#endif
