/* Batches as data: read back, joined, encoded and decoded. */
#include "base/hash.h"
#include "base/slice.h"
#include "support/store.h"
#include "unit/txn/words.h"

#define EXPIRY UINT64_C(4102444800)

static petal_batch *one_of_each(void)
{
    petal_batch *batch =
        batch_of("expect a 1; absent b; put c 2; delete d; delete-range e f; delete-range g g");
    EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.if_absent = true, .expires_at = EXPIRY), petal_str("h"),
                              petal_str(""), &error));
    EXPECT_OK(
        petal_batch_add(batch, PETAL_WRITE(.expires_at = EXPIRY, .sync = true), petal_str("i"), -2, &error));
    EXPECT_OK(petal_batch_delete_prefix(batch, NULL, petal_str("j"), &error));
    EXPECT_OK(petal_batch_delete_from(batch, NULL, petal_str("z"), &error));
    return batch;
}

static void expect_one_of_each(const petal_batch *batch, size_t times)
{
    const petal_operation all[] = {
        {.kind = PETAL_OPERATION_EXPECT, .key = {"a", 1}, .value = {"1", 1}},
        {.kind = PETAL_OPERATION_EXPECT_ABSENT, .key = {"b", 1}},
        {.kind = PETAL_OPERATION_PUT, .key = {"c", 1}, .value = {"2", 1}},
        {.kind = PETAL_OPERATION_DELETE, .key = {"d", 1}},
        {.kind = PETAL_OPERATION_DELETE_RANGE, .key = {"e", 1}, .upper = {"f", 1}},
        {.kind = PETAL_OPERATION_PUT, .key = {"h", 1}, .expires_at = EXPIRY, .if_absent = true},
        {.kind = PETAL_OPERATION_ADD, .key = {"i", 1}, .delta = -2, .expires_at = EXPIRY},
        {.kind = PETAL_OPERATION_DELETE_RANGE, .key = {"j", 1}, .upper = {"k", 1}},
        {.kind = PETAL_OPERATION_DELETE_RANGE, .key = {"z", 1}},
    };
    const size_t count = sizeof all / sizeof *all;
    size_t position = 0;
    petal_operation got;
    for (size_t i = 0; i < times * count; i++) {
        const petal_operation *due = &all[i % count];
        EXPECT_OK(petal_batch_next(batch, &position, &got, &error));
        EXPECT(got.kind == due->kind && got.delta == due->delta && got.expires_at == due->expires_at);
        EXPECT(pt_slice_equal(got.key, due->key) && pt_slice_equal(got.value, due->value));
        EXPECT(pt_slice_equal(got.upper, due->upper) && !got.upper.data == !due->upper.data);
        EXPECT(got.if_absent == due->if_absent);
    }
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_batch_next(batch, &position, &got, &error));
    position++;
    EXPECT_STATUS(PETAL_INVALID, petal_batch_next(batch, &position, &got, &error));
    EXPECT(petal_batch_count(batch) == times * (count - 2));
}

START_TEST(a_batch_reads_back_as_it_was_filled_and_can_be_appended_to_itself)
{
    petal_batch *batch = one_of_each();
    for (size_t times = 1; times <= 64; times *= 2) {
        expect_one_of_each(batch, times);
        EXPECT_OK(petal_batch_append(batch, batch, &error));
    }
    petal_batch_clear(batch);
    expect_one_of_each(batch, 0);
    EXPECT_STATUS(PETAL_INVALID, petal_batch_append(batch, NULL, &error));
    petal_batch_free(batch);
}
END_TEST

START_TEST(what_was_read_from_a_batch_can_be_put_in_it)
{
    petal_batch *batch = batch_of("put key value");
    size_t position = 0;
    for (size_t i = 0; i < 1000; i++) {
        petal_operation last;
        EXPECT_OK(petal_batch_next(batch, &position, &last, &error));
        EXPECT(pt_slice_equal(last.key, petal_str("key")) && pt_slice_equal(last.value, petal_str("value")));
        EXPECT_OK(petal_batch_put(batch, NULL, last.key, last.value, &error));
    }
    petal_batch_free(batch);
}
END_TEST

/* Every later release must read these bytes. */
static const char encoded[] = "PTLB\x01\x01"
                              "\x11\x01\x61\x01\x31"
                              "\x12\x01\x62"
                              "\x01\x01\x63\x01\x32"
                              "\x00\x01\x64"
                              "\x03\x01\x65\x01\x66"
                              "\x10\x02\x80\xae\x99\xa4\x0f\x01\x68\x00"
                              "\x13\x01\x69\xfe\xff\xff\xff\xff\xff\xff\xff\x80\xae\x99\xa4\x0f"
                              "\x03\x01\x6a\x01\x6b"
                              "\x03\x01\x7a\x00"
                              "\x87\xa3\xe5\x49\x3f\x09\x4b\x94";
#define ENCODED_SIZE (sizeof encoded - 1)

START_TEST(an_encoded_batch_keeps_its_conditions_adds_expiry_and_sync)
{
    petal_batch *batch = one_of_each();
    petal_buffer bytes = {0};
    EXPECT_OK(petal_batch_encode(batch, &bytes, &error));
    EXPECT(pt_slice_equal(pt_slice(bytes.data, bytes.size), pt_slice(encoded, ENCODED_SIZE)));
    petal_buffer_free(&bytes);
    petal_batch_free(batch);

    petal_batch *decoded = NULL;
    EXPECT_OK(petal_batch_decode(pt_slice(encoded, ENCODED_SIZE), &decoded, &error));
    batch = batch_of("");
    EXPECT_OK(petal_batch_append(batch, decoded, &error));
    petal_batch_free(decoded);
    expect_one_of_each(batch, 1);

    store s = store_new(TINY_OPTIONS());
    EXPECT_STATUS(PETAL_CONFLICT, petal_write(s.db, NULL, batch, &error));
    store_put(s.db, "a", "1");
    EXPECT_OK(petal_write(s.db, NULL, batch, &error));
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, NULL);
    store_expect(s.db, "i", "-2");
    petal_batch_free(batch);
    store_free(&s);
}
END_TEST

static petal_status decode_changed(size_t size, size_t offset, uint8_t bits, bool seal)
{
    uint8_t bytes[ENCODED_SIZE];
    memcpy(bytes, encoded, sizeof bytes);
    bytes[offset] ^= bits;
    if (seal)
        pt_store_u64(bytes + size - 8, pt_hash(pt_slice(bytes, size - 8)));
    petal_batch *batch = NULL;
    const petal_status status = petal_batch_decode(pt_slice(bytes, size), &batch, NULL);
    EXPECT((status == PETAL_OK) == (batch != NULL));
    petal_batch_free(batch);
    return status;
}

START_TEST(damage_and_later_versions_are_told_apart)
{
    for (size_t offset = 0; offset < ENCODED_SIZE; offset++) {
        EXPECT(decode_changed(offset, 0, 0, false) == PETAL_CORRUPT);
        for (unsigned bit = 0; bit < 8; bit++)
            EXPECT(decode_changed(ENCODED_SIZE, offset, (uint8_t)(1U << bit), false) == PETAL_CORRUPT);
    }
    EXPECT(decode_changed(14, 0, 0, true) == PETAL_OK);                    /* An empty batch. */
    EXPECT(decode_changed(ENCODED_SIZE, 4, 2, true) == PETAL_UNSUPPORTED); /* Version 3. */
    EXPECT(decode_changed(ENCODED_SIZE, 5, 2, true) == PETAL_UNSUPPORTED);
    EXPECT(decode_changed(ENCODED_SIZE, 6, 0x40, true) == PETAL_CORRUPT);  /* No such operation. */
    EXPECT(decode_changed(ENCODED_SIZE, 26, 0x02, true) == PETAL_CORRUPT); /* The range from "e" to "d". */
    EXPECT(decode_changed(ENCODED_SIZE - 1, 0, 0, true) == PETAL_CORRUPT);
}
END_TEST

TEST_SUITE(a_batch_reads_back_as_it_was_filled_and_can_be_appended_to_itself,
           what_was_read_from_a_batch_can_be_put_in_it,
           an_encoded_batch_keeps_its_conditions_adds_expiry_and_sync,
           damage_and_later_versions_are_told_apart)
