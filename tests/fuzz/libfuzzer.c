/* Runs a fuzz target under libFuzzer. */
#include "fuzz/fuzz.h"

#include "support/allocator.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

void test_report(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint64_t before = allocator_live_bytes();
    (void)fuzz_one(pt_slice(data, size));
    EXPECT(allocator_live_bytes() == before);
    return 0;
}

/* Now and then offers a fresh sample in place of a mutation, which seeds the corpus. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t random = seed;
    if (test_below(&random, 64) != 0)
        return LLVMFuzzerMutate(data, size, room);
    pt_buffer sample = {0};
    fuzz_sample(&random, &sample);
    size = PT_MIN(sample.size, room);
    pt_store_bytes(data, pt_slice(sample.data, size));
    pt_buffer_deinit(&sample);
    return size;
}
