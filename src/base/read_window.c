#include "base/read_window.h"

#define READ_AHEAD ((size_t)256 << 10)

petal_status pt_read_window_fill(pt_read_window *window, uint64_t offset, size_t size, pt_read_function *read,
                                 void *file, petal_error *error)
{
    pt_buffer_clear(&window->bytes);
    if (!pt_buffer_reserve(&window->bytes, size))
        return pt_error_no_memory(error);
    TRY(read(file, offset, window->bytes.data, size, error));
    window->bytes.size = size;
    window->offset = offset;
    return PETAL_OK;
}

petal_status pt_read_window_get(pt_read_window *window, uint64_t offset, size_t size, uint64_t file_size,
                                pt_read_function *read, void *file, const uint8_t **bytes, petal_error *error)
{
    if (!pt_read_window_find(window, offset, size))
        TRY(pt_read_window_fill(window, offset, (size_t)PT_MIN(PT_MAX(size, READ_AHEAD), file_size - offset),
                                read, file, error));
    *bytes = window->bytes.data + (offset - window->offset);
    return PETAL_OK;
}
