/* Integers as bytes, and a bounded reader for taking them apart again.
 *
 * Fixed-width integers are little-endian. A varint holds 7 bits a byte, low bits first, with the top bit set
 * on every byte but the last.
 *
 * Invariant: a reader never leaves its bytes. A read that would do so sets `failed` and gives zero, so a
 * decoder reads all its fields and checks once. */
#ifndef PT_BASE_BYTES_H
#define PT_BASE_BYTES_H

#include "base/compiler.h"

#include <petal/petal.h>

#include <string.h>

#define PT_MAX_VARINT 10

/* Each argument is evaluated once, so it may be a value that another thread is changing. */
#define PT_MIN(a, b) PT_FOR_TYPE_OF((a) + (b), pt_min)(a, b)
#define PT_MAX(a, b) PT_FOR_TYPE_OF((a) + (b), pt_max)(a, b)

/* clang-format off */
#define PT_FOR_TYPE_OF(value, name) _Generic(value, int: name##_i, long: name##_l, long long: name##_ll,     \
    unsigned: name##_u, unsigned long: name##_ul, unsigned long long: name##_ull, double: name##_d)

#define PT_DEFINE_MIN_MAX(suffix, type)                                                                      \
    static inline type pt_min_##suffix(type a, type b) { return a < b ? a : b; }                             \
    static inline type pt_max_##suffix(type a, type b) { return a > b ? a : b; }

PT_DEFINE_MIN_MAX(i, int)
PT_DEFINE_MIN_MAX(l, long)
PT_DEFINE_MIN_MAX(ll, long long)
PT_DEFINE_MIN_MAX(u, unsigned)
PT_DEFINE_MIN_MAX(ul, unsigned long)
PT_DEFINE_MIN_MAX(ull, unsigned long long)
PT_DEFINE_MIN_MAX(d, double)
/* clang-format on */

static inline uint32_t pt_load_u32(const void *bytes)
{
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return PT_LITTLE_32(value);
}

static inline uint64_t pt_load_u64(const void *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return PT_LITTLE_64(value);
}

static inline void pt_store_u32(void *bytes, uint32_t value)
{
    value = PT_LITTLE_32(value);
    memcpy(bytes, &value, sizeof value);
}

static inline void pt_store_u64(void *bytes, uint64_t value)
{
    value = PT_LITTLE_64(value);
    memcpy(bytes, &value, sizeof value);
}

/* Needs room for PT_MAX_VARINT bytes. Returns the byte after the last one written. */
static inline uint8_t *pt_store_varint(uint8_t *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *bytes++ = (uint8_t)(value | 0x80);
    *bytes++ = (uint8_t)value;
    return bytes;
}

/* As pt_store_varint, but quicker for five bytes, which every Unix time from 1978 to 3058 takes. */
static inline uint8_t *pt_store_date(uint8_t *bytes, uint64_t value)
{
    if (value >> 28 == 0 || value >> 35 != 0)
        return pt_store_varint(bytes, value);
    pt_store_u32(bytes, (uint32_t)((value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) |
                                   (value << 3 & 0x7f000000) | 0x80808080));
    bytes[4] = (uint8_t)(value >> 28);
    return bytes + 5;
}

/* Copies a slice, which may be empty with NULL data. Returns the byte after it. */
static inline uint8_t *pt_store_bytes(uint8_t *bytes, petal_slice source)
{
    if (source.size)
        memcpy(bytes, source.data, source.size);
    return bytes + source.size;
}

/* A varint size, and then the slice. Returns the byte after it. */
static inline uint8_t *pt_store_length_prefixed(uint8_t *bytes, petal_slice source)
{
    return pt_store_bytes(pt_store_varint(bytes, source.size), source);
}

typedef struct pt_reader {
    const uint8_t *next;
    size_t left;
    bool failed;
} pt_reader;

static inline pt_reader pt_reader_over(petal_slice bytes)
{
    return (pt_reader){bytes.size ? bytes.data : (const void *)"", bytes.size, false};
}

static inline petal_slice pt_read_bytes(pt_reader *reader, uint64_t size)
{
    if (size > reader->left) {
        reader->failed = true;
        reader->left = 0;
        size = 0;
    }
    const petal_slice bytes = {reader->next, (size_t)size};
    reader->next += size;
    reader->left -= (size_t)size;
    return bytes;
}

static inline uint8_t pt_read_u8(pt_reader *reader)
{
    const petal_slice bytes = pt_read_bytes(reader, 1);
    return bytes.size ? *(const uint8_t *)bytes.data : 0;
}

static inline uint32_t pt_read_u32(pt_reader *reader)
{
    const petal_slice bytes = pt_read_bytes(reader, 4);
    return bytes.size ? pt_load_u32(bytes.data) : 0;
}

static inline uint64_t pt_read_u64(pt_reader *reader)
{
    const petal_slice bytes = pt_read_bytes(reader, 8);
    return bytes.size ? pt_load_u64(bytes.data) : 0;
}

static inline uint64_t pt_read_varint(pt_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->left; shift += 7) {
        const uint8_t byte = *reader->next++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    reader->left = 0;
    return 0;
}

/* The value of a varint that lies in the low five bytes of a word. Any bytes that follow it must be 0. */
static inline uint64_t pt_varint_of_word(uint64_t word)
{
    return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) | (word >> 3 & 0xfe00000) |
           (word >> 4 & UINT64_C(0x7f0000000));
}

/* As pt_read_varint, but quicker for five bytes: see pt_store_date. */
static inline uint64_t pt_read_date(pt_reader *reader)
{
    const uint64_t word = reader->left >= 8 ? pt_load_u64(reader->next) : 0;
    if ((word & UINT64_C(0x8080808080)) != UINT64_C(0x80808080))
        return pt_read_varint(reader);
    reader->next += 5;
    reader->left -= 5;
    return pt_varint_of_word(word);
}

/* A varint size, then that many bytes. */
static inline petal_slice pt_read_length_prefixed(pt_reader *reader)
{
    return pt_read_bytes(reader, pt_read_varint(reader));
}

#endif
