#include "entry/operation.h"

/* These numbers are in encoded batches. */
enum { IF_ABSENT = 16, EXPECT = 17, EXPECT_ABSENT = 18, ADD = 19, ADD_MS = 20 };

static uint8_t *encode_add(uint8_t *out, const petal_operation *add)
{
    const bool in_ms = pt_time_has_fraction(add->expires_at);
    *out++ = in_ms ? ADD_MS : ADD;
    out = pt_store_length_prefixed(out, add->key);
    pt_store_u64(out, (uint64_t)add->delta);
    return pt_store_varint(out + sizeof(uint64_t),
                           in_ms ? add->expires_at : pt_time_to_seconds(add->expires_at));
}

uint8_t *pt_operation_encode(uint8_t *out, const petal_operation *operation)
{
    switch (operation->kind) {
    case PETAL_OPERATION_EXPECT:
        *out++ = EXPECT;
        return pt_store_length_prefixed(pt_store_length_prefixed(out, operation->key), operation->value);
    case PETAL_OPERATION_EXPECT_ABSENT:
        *out++ = EXPECT_ABSENT;
        return pt_store_length_prefixed(out, operation->key);
    case PETAL_OPERATION_ADD:
        return encode_add(out, operation);
    default:
        if (operation->if_absent)
            *out++ = IF_ABSENT;
        const pt_entry entry = pt_operation_entry(operation);
        return pt_batch_encode(out, &entry);
    }
}

static bool read_write(pt_reader *reader, petal_operation *operation)
{
    pt_entry entry;
    if (!pt_batch_next(reader, &entry) || entry.kind == PT_LOG_POSITION)
        return false;
    operation->key = entry.key;
    if (entry.kind == PT_DELETE) {
        operation->kind = PETAL_OPERATION_DELETE;
        return true;
    }
    if (entry.kind == PT_DELETE_RANGE) {
        operation->kind = PETAL_OPERATION_DELETE_RANGE;
        if (entry.value.size == 0)
            return true;
        operation->upper = entry.value;
        return entry.value.size <= PETAL_MAX_KEY_SIZE && pt_slice_compare(entry.key, entry.value) < 0;
    }
    operation->kind = PETAL_OPERATION_PUT;
    operation->value = entry.value;
    operation->expires_at = entry.expires_at;
    return entry.kind == PT_PUT || entry.expires_at != 0;
}

static bool read_operation(pt_reader *reader, petal_operation *operation)
{
    if (*reader->next < IF_ABSENT)
        return read_write(reader, operation);
    const uint8_t tag = pt_read_u8(reader);
    if (tag == IF_ABSENT) {
        operation->if_absent = true;
        return read_write(reader, operation) && operation->kind == PETAL_OPERATION_PUT;
    }
    operation->key = pt_read_length_prefixed(reader);
    if (tag == EXPECT) {
        operation->kind = PETAL_OPERATION_EXPECT;
        operation->value = pt_read_length_prefixed(reader);
    } else if (tag == EXPECT_ABSENT) {
        operation->kind = PETAL_OPERATION_EXPECT_ABSENT;
    } else {
        operation->kind = PETAL_OPERATION_ADD;
        operation->delta = (int64_t)pt_read_u64(reader);
        const uint64_t expiry = pt_read_varint(reader);
        operation->expires_at = tag == ADD ? pt_time_from_seconds(expiry) : expiry;
    }
    return (tag <= ADD || (tag == ADD_MS && pt_time_has_fraction(operation->expires_at))) &&
           operation->key.size <= PETAL_MAX_KEY_SIZE && operation->value.size <= PETAL_MAX_VALUE_SIZE;
}

bool pt_operation_next(pt_reader *reader, petal_operation *operation)
{
    if (reader->left == 0)
        return false;
    *operation = (petal_operation){0};
    if (!read_operation(reader, operation))
        reader->failed = true;
    return !reader->failed;
}
