/* A buffer owns bytes, and grows as they are appended. A zeroed one is empty.
 *
 * Invariant: an append that cannot get memory changes nothing but `failed`, which stays set. So an encoder
 * appends all its fields and checks once. */
#ifndef PT_BASE_BUFFER_H
#define PT_BASE_BUFFER_H

#include "base/error.h"
#include "base/slice.h"

typedef struct pt_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} pt_buffer;

void pt_buffer_deinit(pt_buffer *buffer);
bool pt_buffer_grow(pt_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes. After success, `data` is not NULL. */
static inline bool pt_buffer_reserve(pt_buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->size || pt_buffer_grow(buffer, extra);
}

static inline void pt_buffer_clear(pt_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline petal_slice pt_buffer_slice(const pt_buffer *buffer)
{
    return pt_slice(buffer->data, buffer->size);
}

PT_MUST_USE static inline petal_status pt_buffer_check(const pt_buffer *buffer, petal_error *error)
{
    return buffer->failed ? pt_error_no_memory(error) : PETAL_OK;
}

static inline void pt_buffer_append(pt_buffer *buffer, petal_slice bytes)
{
    if (pt_buffer_reserve(buffer, bytes.size))
        buffer->size = (size_t)(pt_store_bytes(buffer->data + buffer->size, bytes) - buffer->data);
}

/* Copies from `width` to twice as many bytes, in two moves that may overlap. */
static inline void pt_copy_both_ends(uint8_t *to, petal_slice bytes, size_t width)
{
    memcpy(to, bytes.data, width);
    memcpy(to + bytes.size - width, (const uint8_t *)bytes.data + bytes.size - width, width);
}

/* Replaces the contents. `bytes` must not lie in the buffer. Scans and compactions do this with every key, so
 * one of the usual size is copied without a call. */
PT_MUST_USE static inline petal_status pt_buffer_set(pt_buffer *buffer, petal_slice bytes, petal_error *error)
{
    pt_buffer_clear(buffer);
    if (!pt_buffer_reserve(buffer, bytes.size))
        return pt_error_no_memory(error);
    if (bytes.size >= 8 && bytes.size <= 16)
        pt_copy_both_ends(buffer->data, bytes, 8);
    else if (bytes.size > 16 && bytes.size <= 32)
        pt_copy_both_ends(buffer->data, bytes, 16);
    else
        pt_store_bytes(buffer->data, bytes);
    buffer->size = bytes.size;
    return PETAL_OK;
}

void pt_buffer_append_u8(pt_buffer *buffer, uint8_t value);
void pt_buffer_append_u32(pt_buffer *buffer, uint32_t value);
void pt_buffer_append_u64(pt_buffer *buffer, uint64_t value);
void pt_buffer_append_varint(pt_buffer *buffer, uint64_t value);
void pt_buffer_append_length_prefixed(pt_buffer *buffer, petal_slice bytes);

/* A buffer also serves as a growing array of any one type. */
#define PT_ARRAY(buffer, type) ((type *)(void *)(buffer)->data)
#define PT_ARRAY_COUNT(buffer, type) ((buffer)->size / sizeof(type))
#define PT_ARRAY_PUSH(buffer, type, pointer) pt_buffer_append(buffer, pt_slice(pointer, sizeof(type)))

/* Gives a caller's buffer this size, and a zero byte after it. The contents are then for us to fill. */
PT_MUST_USE petal_status pt_buffer_export_size(petal_buffer *out, size_t size, petal_error *error);

/* Copies bytes into a caller's buffer, with a zero byte after them. */
PT_MUST_USE petal_status pt_buffer_export(petal_buffer *out, petal_slice bytes, petal_error *error);

/* Empties a caller's buffer, which may be NULL. */
static inline void pt_buffer_export_nothing(petal_buffer *out)
{
    if (!out)
        return;
    out->size = 0;
    if (out->data)
        *(char *)out->data = '\0';
}

#endif
