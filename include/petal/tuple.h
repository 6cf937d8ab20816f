/* Ordered keys. Petal orders keys as memcmp does, and has no custom comparators. These calls turn a tuple of
 * numbers and byte strings into a key whose byte order is the tuple's order, and back:
 *
 *     petal_buffer key = {0};
 *     petal_tuple_encode(PETAL_TUPLE(petal_element_str("score"), petal_element_int(-7)), &key, &error);
 *
 * Tuples compare element by element, and a shorter one comes before those that extend it. The key of a tuple
 * is a prefix of exactly the keys of the tuples that extend it, so it serves as an iterator's .prefix and for
 * petal_delete_prefix: ("ann") selects ("ann", 1) and not ("anna", 1).
 *
 * Elements of different kinds compare by kind, in the order of the enum, so use one kind in each position.
 * The bytes are the same on every machine and in every release; docs/formats.md lists them. */
#ifndef PETAL_TUPLE_H
#define PETAL_TUPLE_H

#include <petal/petal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may append kinds. */
typedef enum petal_element_kind {
    PETAL_ELEMENT_BYTES = 0, /* Any bytes, zeros included, ordered as by memcmp. */
    PETAL_ELEMENT_INT,
    PETAL_ELEMENT_UINT,
    PETAL_ELEMENT_DOUBLE /* -0.0 is stored as 0.0. All NaNs are one key, which comes after infinity. */
} petal_element_kind;

/* Only the field that `kind` names has a meaning. No release will change its size. */
typedef struct petal_element {
    petal_slice bytes;
    int64_t int_value;
    uint64_t uint_value;
    double double_value;
    petal_element_kind kind;
    uint32_t reserved;
} petal_element;

PETAL_API petal_element petal_element_bytes(petal_slice bytes);
PETAL_API petal_element petal_element_str(const char *text); /* The bytes of a C string, as by petal_str. */
PETAL_API petal_element petal_element_int(int64_t value);
PETAL_API petal_element petal_element_uint(uint64_t value);
PETAL_API petal_element petal_element_double(double value);

/* In C, stands for the two arguments `count` and `elements`. Each element is evaluated once. */
#define PETAL_TUPLE(...)                                                                                     \
    sizeof((const petal_element[]){__VA_ARGS__}) / sizeof(petal_element),                                    \
        ((const petal_element[]){__VA_ARGS__})

/* Replaces the contents of `key`, in which the elements' bytes must not lie. A key that would be longer than
 * PETAL_MAX_KEY_SIZE gives PETAL_INVALID, and a later release's kind PETAL_UNSUPPORTED. A failure leaves
 * `key` as it was. */
PETAL_API petal_status petal_tuple_encode(size_t count, const petal_element *elements, petal_buffer *key,
                                          petal_error *error);

/* Fills `elements`, which has room for `capacity`, and sets `*count`. Byte strings are copied to `storage`,
 * each with a zero byte after it, and are good until that is used again; `key` must not lie in it. It may be
 * NULL if the tuple has only numbers. Bytes that petal_tuple_encode could not have made give PETAL_INVALID.
 * So does a tuple with more than `capacity` elements, and `*count` then says how many it has. */
PETAL_API petal_status petal_tuple_decode(petal_slice key, size_t capacity, petal_element *elements,
                                          size_t *count, petal_buffer *storage, petal_error *error);

#ifdef __cplusplus
}
#endif

#endif
