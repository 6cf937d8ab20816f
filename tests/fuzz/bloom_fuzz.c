/* The bytes of a standalone filter, without their checksum. Whatever is accepted must work as a filter. */
#include "base/hash.h"
#include "fuzz/fuzz.h"
#include "unit/bloom/items.h"

static void exercise(petal_bloom *filter)
{
    const petal_bloom_info info = info_of(filter);
    EXPECT(info.fill >= 0 && info.fill <= 1 + 1e-9 && info.current_rate >= 0 && info.current_rate <= 1);
    if (info.kind == PETAL_BLOOM_COUNTING || info.kind == PETAL_BLOOM_DELETABLE)
        for (uint64_t i = 0; i < 8; i++)
            EXPECT_OK(petal_bloom_remove(filter, ITEM(i), NULL, &error));
    add_range(filter, 0, 3);
    EXPECT_OK(petal_bloom_merge(filter, filter, &error));
    EXPECT(count_maybes(filter, 0, 3) == 3);
}

bool fuzz_one(petal_slice input)
{
    pt_buffer bytes = {0};
    pt_buffer_append(&bytes, input);
    pt_buffer_append_u64(&bytes, pt_hash(input));
    petal_bloom *filter = NULL;
    const petal_status status = petal_bloom_from_bytes(pt_buffer_slice(&bytes), &filter, NULL);
    pt_buffer_deinit(&bytes);
    EXPECT(status == PETAL_OK || status == PETAL_CORRUPT || status == PETAL_UNSUPPORTED);
    if (status != PETAL_OK)
        return false;
    EXPECT(fingerprint(filter) == pt_hash(input));
    exercise(filter);
    petal_bloom_free(filter);
    return true;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    const petal_bloom_kind kind = (petal_bloom_kind)test_below(random, KINDS);
    petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .capacity = 1 + test_below(random, 30)));
    add_range(filter, 0, test_below(random, 60));
    petal_buffer bytes = {0};
    EXPECT_OK(petal_bloom_to_bytes(filter, &bytes, &error));
    pt_buffer_append(out, pt_slice(bytes.data, bytes.size - sizeof(uint64_t)));
    petal_buffer_free(&bytes);
    petal_bloom_free(filter);
}
