/* petal_batch_decode, and the store that takes whatever it lets through. */
#include "fuzz/fuzz.h"

#include "base/hash.h"
#include "support/store.h"

#define CHECKSUM_SIZE 8

static void expect_round_trip(const petal_batch *batch)
{
    petal_buffer first = {0};
    petal_buffer second = {0};
    petal_batch *again = NULL;
    EXPECT_OK(petal_batch_encode(batch, &first, &error));
    EXPECT_OK(petal_batch_decode(pt_slice(first.data, first.size), &again, &error));
    EXPECT_OK(petal_batch_encode(again, &second, &error));
    EXPECT(pt_slice_equal(pt_slice(first.data, first.size), pt_slice(second.data, second.size)));
    EXPECT(petal_batch_count(again) == petal_batch_count(batch));
    petal_batch_free(again);
    petal_buffer_free(&first);
    petal_buffer_free(&second);
}

/* Either it is refused with an operation to blame, or recovery finds all that it wrote. */
static void expect_written(const petal_batch *batch)
{
    store s = store_new(TINY_OPTIONS());
    petal_write_result result = {0};
    const petal_status status = petal_write(s.db, PETAL_WRITE(.result = &result), batch, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_CONFLICT || status == PETAL_INVALID);
    EXPECT((status == PETAL_OK) == (result.failed_index == PETAL_NO_INDEX));
    petal_write_result_free(&result);
    const size_t keys = store_count_keys(s.db);
    EXPECT(status == PETAL_OK || keys == 0);
    store_kill(&s);
    store_open(&s, TINY_OPTIONS());
    EXPECT(store_count_keys(s.db) == keys);
    store_free(&s);
}

bool fuzz_one(petal_slice input)
{
    pt_buffer bytes = {0};
    pt_buffer_append(&bytes, input);
    pt_buffer_append_u64(&bytes, pt_hash(input));
    EXPECT(!bytes.failed);
    petal_batch *batch = NULL;
    const petal_status status = petal_batch_decode(pt_buffer_slice(&bytes), &batch, NULL);
    pt_buffer_deinit(&bytes);
    EXPECT(status == PETAL_OK || status == PETAL_CORRUPT || status == PETAL_UNSUPPORTED);
    if (status == PETAL_OK) {
        expect_round_trip(batch);
        expect_written(batch);
    }
    petal_batch_free(batch);
    return status == PETAL_OK;
}

static petal_status add_any(petal_batch *batch, uint64_t *random)
{
    const petal_slice key = pt_slice("abc", test_below(random, 4));
    const petal_slice value = pt_slice("12x", 1 + test_below(random, 3));
    const uint64_t expires_at = test_below(random, 3) * DISK_FIRST_TIME;
    switch (test_below(random, 12)) {
    case 0:
        return petal_batch_expect(batch, key, value, NULL);
    case 1:
        return petal_batch_expect_absent(batch, key, NULL);
    case 2:
        return petal_batch_delete(batch, PETAL_WRITE(.sync = true), key, NULL);
    case 3:
        return petal_batch_delete_range(batch, NULL, key, petal_str("abd"), NULL);
    case 4:
        return petal_batch_delete_from(batch, NULL, key, NULL);
    case 5:
    case 6:
    case 7:
        return petal_batch_add(batch, PETAL_WRITE(.expires_at = expires_at), key, (int64_t)pt_random(random),
                               NULL);
    default:
        return petal_batch_put(batch,
                               PETAL_WRITE(.expires_at = expires_at, .if_absent = test_below(random, 2)), key,
                               value, NULL);
    }
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    petal_batch *batch = NULL;
    petal_buffer bytes = {0};
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (size_t count = test_below(random, 12); count; count--)
        EXPECT(add_any(batch, random) == PETAL_OK);
    EXPECT_OK(petal_batch_encode(batch, &bytes, &error));
    pt_buffer_append(out, pt_slice(bytes.data, bytes.size - CHECKSUM_SIZE));
    petal_buffer_free(&bytes);
    petal_batch_free(batch);
}
