/* Memory, slices and growing buffers. Unlike the library, the command may exit, and does so with status 3
 * when memory runs out: nothing here fails. A store survives that as it does any death of its process. */
#ifndef COMMAND_CLI_BUFFER_H
#define COMMAND_CLI_BUFFER_H

#include "cli/fail.h"

#include <stdarg.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

void *allocate(size_t count, size_t size); /* Zeroed. Release it with free. */
void *reallocate(void *memory, size_t count, size_t size);

static inline petal_slice slice_of(const void *data, size_t size)
{
    return (petal_slice){data, size};
}

static inline petal_slice slice_from(petal_slice bytes, size_t offset)
{
    return slice_of((const char *)bytes.data + offset, bytes.size - offset);
}

/* The store's order: as by memcmp, a prefix before what extends it. */
static inline int slice_compare(petal_slice a, petal_slice b)
{
    const size_t size = a.size < b.size ? a.size : b.size;
    const int order = size ? memcmp(a.data, b.data, size) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_equal(petal_slice a, petal_slice b)
{
    return a.size == b.size && slice_compare(a, b) == 0;
}

static inline bool slice_starts_with(petal_slice bytes, petal_slice prefix)
{
    return bytes.size >= prefix.size && slice_equal(slice_of(bytes.data, prefix.size), prefix);
}

static inline bool holds_any(petal_slice text, const char *bytes)
{
    for (; *bytes && text.size > 0; bytes++)
        if (memchr(text.data, *bytes, text.size))
            return true;
    return false;
}

/* Without the spaces and tabs at its ends. */
static inline petal_slice text_trim(petal_slice text)
{
    const char *bytes = text.data;
    while (text.size > 0 && (bytes[text.size - 1] == ' ' || bytes[text.size - 1] == '\t'))
        text.size--;
    for (; text.size > 0 && (*bytes == ' ' || *bytes == '\t'); text.size--)
        bytes++;
    return (petal_slice){bytes, text.size};
}

/* A zeroed buffer is empty. Setting `size` to zero empties one and keeps its memory. */
typedef struct buffer {
    char *data;
    size_t size, capacity;
} buffer;

void buffer_deinit(buffer *bytes);
void buffer_grow(buffer *bytes, size_t extra);

/* Makes room for `extra` more bytes and a zero, and returns where they go. It leaves `size` to the caller. */
static inline char *buffer_reserve(buffer *bytes, size_t extra)
{
    if (!bytes->data || extra >= bytes->capacity - bytes->size)
        buffer_grow(bytes, extra);
    return bytes->data + bytes->size;
}

static inline void buffer_append(buffer *bytes, petal_slice more)
{
    char *end = buffer_reserve(bytes, more.size);
    if (more.size)
        memcpy(end, more.data, more.size);
    bytes->size += more.size;
}

static inline void buffer_set(buffer *bytes, petal_slice contents)
{
    bytes->size = 0;
    buffer_append(bytes, contents);
}

static inline void buffer_append_byte(buffer *bytes, char byte)
{
    *buffer_reserve(bytes, 1) = byte;
    bytes->size++;
}

void buffer_printf(buffer *bytes, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(buffer *bytes, const char *format, va_list list) FORMAT_LIKE(2, 0);

static inline petal_slice buffer_slice(const buffer *bytes)
{
    return slice_of(bytes->data ? bytes->data : "", bytes->size);
}

/* The contents as a C string, good until the next change. */
const char *buffer_text(buffer *bytes);

#endif
