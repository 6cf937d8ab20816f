#include "entry/counter_value.h"

#include <inttypes.h>

petal_status pt_counter_parse(petal_slice text, int64_t *value, petal_error *error)
{
    const uint8_t *bytes = text.data;
    const bool negative = text.size && bytes[0] == '-';
    bool valid = text.size > (size_t)negative;
    int64_t number = 0;
    for (size_t i = negative; valid && i < text.size; i++) {
        const int digit = bytes[i] - '0';
        valid = digit >= 0 && digit <= 9 && number >= INT64_MIN / 10 && number <= INT64_MAX / 10 &&
                !pt_add_overflows_i64(number * 10, negative ? -digit : digit, &number);
    }
    if (!valid)
        return pt_error_set(error, PETAL_INVALID,
                            "the key's value is not a counter, which is a signed 64-bit integer in decimal");
    *value = number;
    return PETAL_OK;
}

petal_status pt_counter_sum(int64_t *value, int64_t delta, petal_error *error)
{
    int64_t sum = 0;
    if (pt_add_overflows_i64(*value, delta, &sum))
        return pt_error_set(error, PETAL_INVALID,
                            "the counter is %" PRId64 ", and adding %" PRId64 " would overflow 64 bits",
                            *value, delta);
    *value = sum;
    return PETAL_OK;
}

petal_slice pt_counter_format(int64_t value, pt_counter_text *text)
{
    size_t start = sizeof text->bytes;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        text->bytes[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        text->bytes[--start] = '-';
    return pt_slice(text->bytes + start, sizeof text->bytes - start);
}
