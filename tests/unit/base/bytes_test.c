#include "base/alloc.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "support/allocator.h"
#include "support/test.h"

START_TEST(varints_round_trip_at_every_width)
{
    pt_buffer buffer = {0};
    for (unsigned bits = 0; bits < 64; bits++) {
        pt_buffer_append_varint(&buffer, UINT64_C(1) << bits);
        pt_buffer_append_varint(&buffer, UINT64_MAX >> bits);
    }
    pt_reader reader = pt_reader_over(pt_buffer_slice(&buffer));
    for (unsigned bits = 0; bits < 64; bits++) {
        EXPECT(pt_read_varint(&reader) == UINT64_C(1) << bits);
        EXPECT(pt_read_varint(&reader) == UINT64_MAX >> bits);
    }
    EXPECT(!reader.failed && reader.left == 0);
    pt_buffer_deinit(&buffer);
}
END_TEST

START_TEST(min_and_max_read_each_argument_once)
{
    uint64_t rising = 100;
    EXPECT(PT_MIN(100, rising++) == 100 && PT_MIN(rising++, 200) == 101);
    EXPECT(PT_MAX(0, rising++) == 102 && PT_MAX(rising++, PT_MIN(5U, 7U)) == 103);
}
END_TEST

static void expect_date_is_varint(uint64_t value)
{
    uint8_t date[20];
    uint8_t varint[sizeof date];
    memset(date, 0xff, sizeof date);
    const size_t size = (size_t)(pt_store_date(date, value) - date);
    EXPECT(pt_store_varint(varint, value) == varint + size && memcmp(date, varint, size) == 0);
    for (size_t left = 0; left <= sizeof date; left++) {
        pt_reader reader = pt_reader_over(pt_slice(date, left));
        const uint64_t found = pt_read_date(&reader);
        EXPECT(left < size ? reader.failed : !reader.failed && found == value && reader.left == left - size);
    }
}

START_TEST(a_date_is_a_varint_like_any_other)
{
    for (unsigned bits = 0; bits < 64; bits++) {
        expect_date_is_varint(UINT64_C(1) << bits);
        expect_date_is_varint(UINT64_MAX >> bits);
        expect_date_is_varint(UINT64_C(0x9e3779b97f4a7c15) >> bits);
    }
}
END_TEST

START_TEST(a_reader_fails_instead_of_leaving_its_bytes)
{
    pt_reader reader = pt_reader_over(petal_str("\x05xy"));
    EXPECT(pt_read_length_prefixed(&reader).size == 0 && reader.failed);
    reader = pt_reader_over(petal_str("\x80\x80"));
    EXPECT(pt_read_varint(&reader) == 0 && reader.failed);
    reader = pt_reader_over(petal_str("1234567"));
    EXPECT(pt_read_u64(&reader) == 0 && reader.failed);
}
END_TEST

START_TEST(slices_and_their_heads_sort_as_memcmp_does)
{
    uint64_t random = 1;
    for (int round = 0; round < 100000; round++) {
        uint8_t x[20];
        uint8_t y[20];
        for (size_t i = 0; i < sizeof x; i++) {
            x[i] = (uint8_t)(pt_random(&random) % 3 * 127);
            y[i] = pt_random(&random) % 12 ? x[i] : 0x80;
        }
        const petal_slice a = {x, pt_random(&random) % 21};
        const petal_slice b = {y, pt_random(&random) % 21};
        const int bytes = memcmp(x, y, PT_MIN(a.size, b.size));
        const int expected = bytes ? bytes : (int)a.size - (int)b.size;
        EXPECT(pt_slice_compare(a, b) == (expected > 0) - (expected < 0));

        const size_t skip = pt_random(&random) % (pt_slice_shared(a, b) + 1);
        EXPECT(memcmp(x, y, skip) == 0);
        EXPECT(expected > 0 || pt_slice_head(a, skip) <= pt_slice_head(b, skip));
    }
}
END_TEST

START_TEST(a_failed_append_is_remembered_and_loses_nothing)
{
    static const uint8_t large[1000];
    pt_buffer buffer = {0};
    pt_buffer_append(&buffer, petal_str("kept"));
    allocator_fail_at(1, false);
    pt_buffer_append(&buffer, pt_slice(large, sizeof large));
    EXPECT_STATUS(PETAL_NO_MEMORY, pt_buffer_check(&buffer, &error));
    EXPECT(pt_slice_equal(pt_buffer_slice(&buffer), petal_str("kept")));
    pt_buffer_deinit(&buffer);
}
END_TEST

START_TEST(a_buffer_is_set_to_exactly_the_bytes_given_at_every_short_size)
{
    pt_buffer buffer = {0};
    for (size_t size = 1; size <= 80; size++) {
        uint8_t *bytes = pt_alloc(size); /* Of just that size, so that a sanitizer sees a read past them. */
        EXPECT(bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(size + i);
        EXPECT_STATUS(PETAL_OK, pt_buffer_set(&buffer, pt_slice(bytes, size), &error));
        EXPECT(pt_slice_equal(pt_buffer_slice(&buffer), pt_slice(bytes, size)));
        pt_free(bytes);
    }
    pt_buffer_deinit(&buffer);
}
END_TEST

START_TEST(a_long_message_keeps_its_cause_and_stays_one_line)
{
    char path[900];
    memset(path, 'p', sizeof path);
    path[3] = '\n';
    path[sizeof path - 1] = '\0';
    petal_error failure;
    pt_error_format(&failure, PETAL_CORRUPT, "bad checksum");
    pt_error_prepend(&failure, PETAL_CORRUPT, "%s/000042.sst", path);
    EXPECT(strstr(failure.message, "/000042.sst: bad checksum") && !strchr(failure.message, '\n'));
}
END_TEST

TEST_SUITE(min_and_max_read_each_argument_once, a_date_is_a_varint_like_any_other,
           varints_round_trip_at_every_width, a_reader_fails_instead_of_leaving_its_bytes,
           slices_and_their_heads_sort_as_memcmp_does, a_failed_append_is_remembered_and_loses_nothing,
           a_buffer_is_set_to_exactly_the_bytes_given_at_every_short_size,
           a_long_message_keeps_its_cause_and_stays_one_line)
