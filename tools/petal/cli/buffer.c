#include "cli/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("petal: out of memory\n", stderr);
        _Exit(EXIT_IO);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return or_exit(count <= SIZE_MAX / size ? realloc(memory, count ? count * size : 1) : NULL);
}

void buffer_deinit(buffer *bytes)
{
    free(bytes->data);
    *bytes = (buffer){0};
}

void buffer_grow(buffer *bytes, size_t extra)
{
    const size_t needed = bytes->size + extra + 64;
    bytes->capacity = needed > 2 * bytes->capacity ? needed : 2 * bytes->capacity;
    bytes->data = reallocate(bytes->data, bytes->capacity, 1);
}

void buffer_vprintf(buffer *bytes, const char *format, va_list list)
{
    va_list again;
    va_copy(again, list);
    const int length = vsnprintf(NULL, 0, format, list);
    if (length > 0) {
        vsnprintf(buffer_reserve(bytes, (size_t)length), (size_t)length + 1, format, again);
        bytes->size += (size_t)length;
    }
    va_end(again);
}

void buffer_printf(buffer *bytes, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    buffer_vprintf(bytes, format, list);
    va_end(list);
}

const char *buffer_text(buffer *bytes)
{
    *buffer_reserve(bytes, 0) = '\0';
    return bytes->data;
}
