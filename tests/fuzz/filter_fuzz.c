/* A table's filter block. */
#include "fuzz/fuzz.h"

#include "filter/filter.h"

#define MAX_KEYS 400

bool fuzz_one(petal_slice input)
{
    pt_filter filter;
    const petal_status status = pt_filter_parse(input, &filter, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_CORRUPT || status == PETAL_UNSUPPORTED);
    uint64_t random = input.size;
    for (size_t i = 0; status == PETAL_OK && i < 200; i++) {
        const uint64_t hash = pt_random(&random);
        petal_filter_probe probe;
        pt_filter_prefetch(&filter, hash);
        pt_filter_explain(&filter, hash, &probe);
        EXPECT(probe.line < probe.lines && probe.probes <= PETAL_MAX_PROBES);
        EXPECT(pt_filter_may_contain(&filter, hash) == (probe.passed == probe.probes));
    }
    return status == PETAL_OK;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    uint64_t hashes[MAX_KEYS];
    for (size_t i = 0; i < MAX_KEYS; i++)
        hashes[i] = pt_random(random);
    const size_t count = 1 + test_below(random, MAX_KEYS);
    const petal_filter_kind kind = test_below(random, 2) ? PETAL_FILTER_BLOOM : PETAL_FILTER_RIBBON;
    const double bits = 1 + (double)test_below(random, 231) / 10;
    const size_t size = pt_filter_size(kind, count, bits);
    EXPECT(pt_buffer_reserve(out, size));
    EXPECT_OK(pt_filter_build(kind, bits, pt_random(random), hashes, count, out->data + out->size, &error));
    out->size += size;
}
