/* A counter is an ordinary value: an int64 as decimal digits, after a minus sign if it is negative. So it is
 * read like any other value, by any tool, and at the same cost however often it was added to. */
#ifndef PT_ENTRY_COUNTER_VALUE_H
#define PT_ENTRY_COUNTER_VALUE_H

#include "base/error.h"
#include "base/slice.h"

/* Room for "-9223372036854775808". */
typedef struct pt_counter_text {
    char bytes[20];
} pt_counter_text;

/* PETAL_INVALID if the text is no counter. */
PT_MUST_USE petal_status pt_counter_parse(petal_slice text, int64_t *value, petal_error *error);

/* Adds to `*value`. PETAL_INVALID if the sum would overflow. */
PT_MUST_USE petal_status pt_counter_sum(int64_t *value, int64_t delta, petal_error *error);

/* The result lies in `text`. */
petal_slice pt_counter_format(int64_t value, pt_counter_text *text);

#endif
