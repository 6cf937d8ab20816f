#include "base/buffer.h"

#include "base/alloc.h"

void pt_buffer_deinit(pt_buffer *buffer)
{
    pt_free(buffer->data);
    *buffer = (pt_buffer){0};
}

bool pt_buffer_grow(pt_buffer *buffer, size_t extra)
{
    PT_ASSERT(buffer->size <= buffer->capacity);
    uint8_t *data = NULL;
    size_t capacity = 0;
    if (extra < SIZE_MAX / 2 - buffer->size) {
        capacity = PT_MAX(buffer->size + extra + 32, buffer->capacity + buffer->capacity / 2);
        data = pt_realloc(buffer->data, capacity);
    }
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void pt_buffer_append_u8(pt_buffer *buffer, uint8_t value)
{
    pt_buffer_append(buffer, pt_slice(&value, 1));
}

void pt_buffer_append_u32(pt_buffer *buffer, uint32_t value)
{
    uint8_t bytes[4];
    pt_store_u32(bytes, value);
    pt_buffer_append(buffer, pt_slice(bytes, sizeof bytes));
}

void pt_buffer_append_u64(pt_buffer *buffer, uint64_t value)
{
    uint8_t bytes[8];
    pt_store_u64(bytes, value);
    pt_buffer_append(buffer, pt_slice(bytes, sizeof bytes));
}

void pt_buffer_append_varint(pt_buffer *buffer, uint64_t value)
{
    uint8_t bytes[PT_MAX_VARINT];
    pt_buffer_append(buffer, pt_slice(bytes, (size_t)(pt_store_varint(bytes, value) - bytes)));
}

void pt_buffer_append_length_prefixed(pt_buffer *buffer, petal_slice bytes)
{
    pt_buffer_append_varint(buffer, bytes.size);
    pt_buffer_append(buffer, bytes);
}

static inline petal_status resize_export(petal_buffer *out, size_t size, petal_error *error)
{
    if (size >= out->capacity) {
        const size_t capacity = size + size / 8 + 16;
        void *data = capacity > size ? pt_alloc(capacity) : NULL;
        if (!data)
            return pt_error_no_memory(error);
        pt_free(out->data);
        out->data = data;
        out->capacity = capacity;
    }
    ((uint8_t *)out->data)[size] = 0;
    out->size = size;
    return PETAL_OK;
}

petal_status pt_buffer_export_size(petal_buffer *out, size_t size, petal_error *error)
{
    return resize_export(out, size, error);
}

petal_status pt_buffer_export(petal_buffer *out, petal_slice bytes, petal_error *error)
{
    TRY(resize_export(out, bytes.size, error));
    pt_store_bytes(out->data, bytes);
    return PETAL_OK;
}

void petal_buffer_free(petal_buffer *buffer)
{
    if (!buffer)
        return;
    pt_free(buffer->data);
    *buffer = (petal_buffer){0};
}

petal_slice petal_str(const char *text)
{
    return pt_slice(text, text ? strlen(text) : 0);
}
