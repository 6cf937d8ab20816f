/* A read window holds one stretch of a file in memory, so that many small reads near each other cost one
 * large one. The WAL reader, the frame scanner and a table's read-ahead each have one. A zeroed
 * one is empty. */
#ifndef PT_BASE_READ_WINDOW_H
#define PT_BASE_READ_WINDOW_H

#include "base/buffer.h"

typedef struct pt_read_window {
    pt_buffer bytes;
    uint64_t offset; /* Of the first byte, in the file. */
} pt_read_window;

/* Reads exactly `size` bytes of a file. */
typedef petal_status pt_read_function(void *file, uint64_t offset, void *bytes, size_t size,
                                      petal_error *error);

/* The `size` bytes at `offset`, or NULL unless the window has them all. */
static inline const uint8_t *pt_read_window_find(const pt_read_window *window, uint64_t offset, uint64_t size)
{
    const bool held = offset >= window->offset && offset + size <= window->offset + window->bytes.size;
    return held ? window->bytes.data + (offset - window->offset) : NULL;
}

/* Replaces the window's contents. A failure leaves it empty. */
PT_MUST_USE petal_status pt_read_window_fill(pt_read_window *window, uint64_t offset, size_t size,
                                             pt_read_function *read, void *file, petal_error *error);

/* For reading a file front to back: gives the `size` bytes at `offset`, which all lie before `file_size`. If
 * the window lacks them, it reads them and what follows. */
PT_MUST_USE petal_status pt_read_window_get(pt_read_window *window, uint64_t offset, size_t size,
                                            uint64_t file_size, pt_read_function *read, void *file,
                                            const uint8_t **bytes, petal_error *error);

#endif
