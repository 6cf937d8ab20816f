/* Keys and values are computed from a number, in a few nanoseconds, so that the harness stores none of them
 * and can still check every answer.
 *
 *   key     "user:id:" | id (u64, big-endian)
 *   value   48 random bytes | the same 48 again | version (u32)
 *
 * An id is an index, scrambled one to one. The stored keys have the indexes below the key count, and any
 * other index gives an absent key that falls at random between them. */
#ifndef BENCH_STORE_DATA_H
#define BENCH_STORE_DATA_H

#include "base/bytes.h"
#include "base/hash.h"
#include "base/slice.h"

#define KEY_PREFIX "user:id:"
#define KEY_SIZE 16
#define VALUE_SIZE 100
#define VALUE_HALF 48
#define FIRST_ABSENT_INDEX (UINT64_C(1) << 62)

typedef struct key_bytes {
    uint8_t bytes[KEY_SIZE];
} key_bytes;

typedef struct value_bytes {
    uint8_t bytes[VALUE_SIZE];
} value_bytes;

static inline uint64_t id_of(uint64_t index)
{
    return pt_mix(index);
}

/* The inverse of id_of. */
static inline uint64_t index_of(uint64_t id)
{
    id = (id ^ (id >> 31) ^ (id >> 62)) * UINT64_C(0x319642b2d24d8ec3);
    id = (id ^ (id >> 27) ^ (id >> 54)) * UINT64_C(0x96de1b173f119089);
    return id ^ (id >> 30) ^ (id >> 60);
}

/* From 0 to just under 1. */
static inline double random_fraction(uint64_t *state)
{
    return (double)(pt_random(state) >> 11) * 0x1p-53;
}

static inline petal_slice make_key(key_bytes *out, uint64_t id)
{
    pt_store_u64(out->bytes, pt_load_u64(KEY_PREFIX));
    pt_store_u64(out->bytes + 8, __builtin_bswap64(id));
    return pt_slice(out->bytes, KEY_SIZE);
}

/* False if make_key cannot have made this key. */
static inline bool parse_key(petal_slice key, uint64_t *id)
{
    if (key.size != KEY_SIZE || pt_load_u64(key.data) != pt_load_u64(KEY_PREFIX))
        return false;
    *id = pt_load_sortable((const uint8_t *)key.data + 8);
    return true;
}

static inline uint64_t value_word(uint64_t id, size_t offset)
{
    const uint64_t product = (id + offset + 1) * (UINT64_C(0x9e3779b97f4a7c15) * (2 * offset + 1));
    return product ^ (product >> 32);
}

static inline petal_slice make_value(value_bytes *out, uint64_t id, uint32_t version)
{
    for (size_t offset = 0; offset < VALUE_HALF; offset += 8) {
        pt_store_u64(out->bytes + offset, value_word(id, offset));
        pt_store_u64(out->bytes + VALUE_HALF + offset, value_word(id, offset));
    }
    pt_store_u32(out->bytes + 2 * VALUE_HALF, version);
    return pt_slice(out->bytes, VALUE_SIZE);
}

static inline bool is_value(petal_slice value, uint64_t id, uint32_t version)
{
    if (value.size != VALUE_SIZE)
        return false;
    const uint8_t *bytes = value.data;
    uint64_t wrong = pt_load_u32(bytes + 2 * VALUE_HALF) ^ version;
    for (size_t offset = 0; offset < VALUE_HALF; offset += 8) {
        wrong |= pt_load_u64(bytes + offset) ^ value_word(id, offset);
        wrong |= pt_load_u64(bytes + VALUE_HALF + offset) ^ value_word(id, offset);
    }
    return !wrong;
}

/* A longer value is a record: fields that are each a value as above, and then zeros up to its size. */
static inline uint64_t field_id(uint64_t id, size_t field)
{
    return id + field * UINT64_C(0xd1342543de82ef95);
}

static inline petal_slice make_record(value_bytes *fields, size_t size, uint64_t id, uint32_t version)
{
    const size_t count = size / VALUE_SIZE;
    for (size_t i = 0; i < count; i++)
        make_value(&fields[i], field_id(id, i), version);
    memset(fields + count, 0, size % VALUE_SIZE);
    return pt_slice(fields, size);
}

static inline bool is_record(petal_slice record, size_t size, uint64_t id, uint32_t version)
{
    if (record.size != size)
        return false;
    const value_bytes *fields = record.data, zeros = {{0}};
    const size_t count = size / VALUE_SIZE;
    for (size_t i = 0; i < count; i++)
        if (!is_value(pt_slice(&fields[i], VALUE_SIZE), field_id(id, i), version))
            return false;
    return memcmp(fields + count, &zeros, size % VALUE_SIZE) == 0;
}

#endif
