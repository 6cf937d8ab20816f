/* petal_tuple_decode accepts only what petal_tuple_encode makes. */
#include "fuzz/fuzz.h"

#include "base/hash.h"

#include <petal/tuple.h>

#define MOST_ELEMENTS 16

bool fuzz_one(petal_slice input)
{
    petal_element elements[MOST_ELEMENTS];
    size_t count = 0;
    petal_buffer storage = {0};
    petal_buffer again = {0};
    const petal_status status = petal_tuple_decode(input, MOST_ELEMENTS, elements, &count, &storage, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_INVALID);
    if (status == PETAL_OK && input.size <= PETAL_MAX_KEY_SIZE) {
        EXPECT_OK(petal_tuple_encode(count, elements, &again, &error));
        EXPECT(pt_slice_equal(input, pt_slice(again.data, again.size)));
    }
    petal_buffer_free(&storage);
    petal_buffer_free(&again);
    return status == PETAL_OK;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    petal_buffer key = {0};
    for (size_t count = test_below(random, 6); count; count--) {
        const uint64_t shift = test_below(random, 64);
        const uint64_t bits = pt_random(random) >> shift;
        const petal_element kinds[] = {petal_element_bytes(pt_slice(&bits, shift % 9)),
                                       petal_element_int((int64_t)(shift % 2 ? bits : ~bits)),
                                       petal_element_uint(bits), petal_element_double(1e9 - (double)bits)};
        EXPECT_OK(petal_tuple_encode(1, &kinds[test_below(random, 4)], &key, &error));
        pt_buffer_append(out, pt_slice(key.data, key.size));
    }
    petal_buffer_free(&key);
}
