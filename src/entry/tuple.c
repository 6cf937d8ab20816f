/* Tuples as keys that sort. Each element is a tag and then its bytes, and numbers are big-endian:
 *
 *   bytes    0x10 | the bytes, with each 00 written as 00 ff | 00 01
 *   int      0x28 + n | n bytes             if it is not negative
 *            0x27 - n | its last n bytes    if it is, where n is the length of its complement
 *   uint     0x40 + n | n bytes
 *   double   0x50 | its 8 bytes, with the sign bit flipped, or all bits if it is negative
 *
 * An integer takes as few bytes as it can, from 0 to 8, so its tag alone orders numbers of different lengths.
 *
 * Invariant: an element has one encoding, and none is a prefix of another. */
#include <petal/tuple.h>

#include "base/buffer.h"

#include <math.h>

enum { TAG_BYTES = 0x10, TAG_NEGATIVE = 0x27, TAG_INT = 0x28, TAG_UINT = 0x40, TAG_DOUBLE = 0x50 };
enum { ESCAPED_ZERO = 0xff, END_OF_BYTES = 0x01 };

#define SIGN_BIT (UINT64_C(1) << 63)
#define QUIET_NAN UINT64_C(0x7ff8000000000000)

petal_element petal_element_bytes(petal_slice bytes)
{
    return (petal_element){.kind = PETAL_ELEMENT_BYTES, .bytes = bytes};
}

petal_element petal_element_str(const char *text)
{
    return petal_element_bytes(petal_str(text));
}

petal_element petal_element_int(int64_t value)
{
    return (petal_element){.kind = PETAL_ELEMENT_INT, .int_value = value};
}

petal_element petal_element_uint(uint64_t value)
{
    return (petal_element){.kind = PETAL_ELEMENT_UINT, .uint_value = value};
}

petal_element petal_element_double(double value)
{
    return (petal_element){.kind = PETAL_ELEMENT_DOUBLE, .double_value = value};
}

/* ---- Numbers ---- */

/* A number as it is stored: a tag, and then the last `size` bytes of `bits`. */
typedef struct number {
    unsigned tag, size;
    uint64_t bits;
} number;

static unsigned length_of(uint64_t value)
{
    return value ? 8 - pt_leading_zeros(value) / 8 : 0;
}

static number number_of(const petal_element *element)
{
    if (element->kind == PETAL_ELEMENT_UINT)
        return (number){TAG_UINT + length_of(element->uint_value), length_of(element->uint_value),
                        element->uint_value};
    if (element->kind == PETAL_ELEMENT_INT) {
        const uint64_t bits = (uint64_t)element->int_value;
        const unsigned size = length_of(element->int_value < 0 ? ~bits : bits);
        return (number){element->int_value < 0 ? TAG_NEGATIVE - size : TAG_INT + size, size, bits};
    }
    uint64_t bits = QUIET_NAN;
    if (!isnan(element->double_value))
        memcpy(&bits, &element->double_value, sizeof bits);
    if (bits == SIGN_BIT)
        bits = 0;
    return (number){TAG_DOUBLE, 8, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT};
}

static uint64_t read_big_endian(pt_reader *reader, unsigned size, uint64_t high_bits)
{
    for (unsigned i = 0; i < size; i++)
        high_bits = high_bits << 8 | pt_read_u8(reader);
    return high_bits;
}

/* False unless the bytes are the number's one encoding. */
static bool read_number(pt_reader *reader, unsigned tag, petal_element *element)
{
    uint64_t bits = 0;
    if (tag >= TAG_NEGATIVE - 8 && tag <= TAG_INT + 8) {
        bits = tag < TAG_INT ? read_big_endian(reader, TAG_NEGATIVE - tag, UINT64_MAX)
                             : read_big_endian(reader, tag - TAG_INT, 0);
        *element = petal_element_int((int64_t)bits);
    } else if (tag >= TAG_UINT && tag <= TAG_UINT + 8) {
        bits = read_big_endian(reader, tag - TAG_UINT, 0);
        *element = petal_element_uint(bits);
    } else if (tag == TAG_DOUBLE) {
        bits = read_big_endian(reader, 8, 0);
        const uint64_t plain = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
        *element = petal_element_double(0);
        memcpy(&element->double_value, &plain, sizeof plain);
    } else {
        return false;
    }
    const number again = number_of(element);
    return !reader->failed && again.tag == tag && again.bits == bits;
}

/* ---- Encoding ---- */

/* Adds the element's size to `*size`. */
static petal_status measure(const petal_element *element, size_t index, size_t *size, petal_error *error)
{
    if ((unsigned)element->kind > PETAL_ELEMENT_DOUBLE)
        return pt_error_set(
            error, PETAL_UNSUPPORTED,
            "element %zu of the tuple has a kind that needs a later release than Petal " PETAL_VERSION,
            index);
    const petal_slice bytes = element->bytes;
    if (element->kind != PETAL_ELEMENT_BYTES) {
        *size += 1 + number_of(element).size;
    } else if (bytes.size && !bytes.data) {
        return pt_error_set(error, PETAL_INVALID, "element %zu of the tuple has a size, but its data is NULL",
                            index);
    } else {
        *size += 3;
        for (size_t i = 0; i < bytes.size && *size <= PETAL_MAX_KEY_SIZE; i++)
            *size += ((const uint8_t *)bytes.data)[i] ? 1 : 2;
    }
    if (*size > PETAL_MAX_KEY_SIZE)
        return pt_error_set(error, PETAL_INVALID,
                            "element %zu takes the tuple past a key's limit of %zu bytes", index,
                            PETAL_MAX_KEY_SIZE);
    return PETAL_OK;
}

static uint8_t *encode(uint8_t *out, const petal_element *element)
{
    if (element->kind != PETAL_ELEMENT_BYTES) {
        const number stored = number_of(element);
        *out++ = (uint8_t)stored.tag;
        for (unsigned i = stored.size; i-- > 0;)
            *out++ = (uint8_t)(stored.bits >> (8 * i));
        return out;
    }
    *out++ = TAG_BYTES;
    const uint8_t *bytes = element->bytes.data;
    for (size_t i = 0; i < element->bytes.size; i++) {
        *out++ = bytes[i];
        if (bytes[i] == 0)
            *out++ = ESCAPED_ZERO;
    }
    *out++ = 0;
    *out++ = END_OF_BYTES;
    return out;
}

petal_status petal_tuple_encode(size_t count, const petal_element *elements, petal_buffer *key,
                                petal_error *error)
{
    if (!key || (count && !elements))
        return pt_error_null(error, key ? "elements" : "the key");
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        TRY(measure(&elements[i], i, &size, error));
    TRY(pt_buffer_export_size(key, size, error));
    uint8_t *out = key->data;
    for (size_t i = 0; i < count; i++)
        out = encode(out, &elements[i]);
    return PETAL_OK;
}

/* ---- Decoding ---- */

/* Copies the string to the end of `storage`, which has room. */
static bool read_string(pt_reader *reader, petal_buffer *storage, petal_element *element)
{
    uint8_t *const start = (uint8_t *)storage->data + storage->size;
    for (size_t size = 0; reader->left; size++) {
        start[size] = pt_read_u8(reader);
        const uint8_t escape = start[size] ? ESCAPED_ZERO : pt_read_u8(reader);
        if (escape != ESCAPED_ZERO) {
            *element = petal_element_bytes(pt_slice(start, size));
            storage->size += size + 1;
            start[size + 1] = 0;
            return escape == END_OF_BYTES;
        }
    }
    return false;
}

petal_status petal_tuple_decode(petal_slice key, size_t capacity, petal_element *elements, size_t *count,
                                petal_buffer *storage, petal_error *error)
{
    if (!count || (capacity && !elements) || (key.size && !key.data))
        return pt_error_null(error, !count ? "count" : capacity && !elements ? "elements" : "the key's data");
    *count = 0;
    if (storage) {
        TRY(pt_buffer_export_size(storage, key.size, error));
        storage->size = 0;
        *(uint8_t *)storage->data = 0;
    }
    size_t found = 0;
    for (pt_reader reader = pt_reader_over(key); reader.left; found++) {
        const size_t offset = key.size - reader.left;
        const unsigned tag = pt_read_u8(&reader);
        if (tag == TAG_BYTES && !storage)
            return pt_error_set(error, PETAL_INVALID, "the tuple has a byte string, but storage is NULL");
        petal_element element;
        if (!(tag == TAG_BYTES ? read_string(&reader, storage, &element)
                               : read_number(&reader, tag, &element)))
            return pt_error_set(error, PETAL_INVALID,
                                "the key is not a tuple: no valid element starts at byte %zu", offset);
        if (found < capacity)
            elements[found] = element;
    }
    *count = found;
    if (found > capacity)
        return pt_error_set(error, PETAL_INVALID, "the tuple has %zu elements, and there is room for %zu",
                            found, capacity);
    return PETAL_OK;
}
