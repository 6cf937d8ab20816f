/* Tuples sort as their keys do, and come back from them. */
#include <petal/tuple.h>

#include "base/slice.h"
#include "support/test.h"

#include <float.h>
#include <math.h>

#define MOST_SORTED 160

static petal_slice slice_of(const petal_buffer *buffer)
{
    return pt_slice(buffer->data, buffer->size);
}

/* Elements of every kind and length, in ascending order. */
static size_t sorted_elements(petal_element *out)
{
    const petal_slice strings[] = {{"", 0},       {"\0", 1}, {"\0\0", 2}, {"\0\1", 2},
                                   {"\0\xff", 2}, {"\1", 1}, {"a", 1},    {"a\0", 2},
                                   {"a\0z", 3},   {"aa", 2}, {"\xff", 1}, {"\xff\xff", 2}};
    const double doubles[] = {-INFINITY, -DBL_MAX,     -2, -1.5,    -DBL_MIN, -DBL_TRUE_MIN,
                              0,         DBL_TRUE_MIN, 1,  DBL_MAX, INFINITY, NAN};
    size_t count = 0;
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
        out[count++] = petal_element_bytes(strings[i]);
    out[count++] = petal_element_int(INT64_MIN);
    for (int shift = 56; shift >= 0; shift -= 8) {
        out[count++] = petal_element_int(-(INT64_C(1) << shift) - 1);
        out[count++] = petal_element_int(-(INT64_C(1) << shift));
    }
    for (int shift = 0; shift < 64; shift += 8) {
        out[count++] = petal_element_int((INT64_C(1) << shift) - 1);
        out[count++] = petal_element_int(INT64_C(1) << shift);
    }
    out[count++] = petal_element_int(INT64_MAX);
    for (int shift = 0; shift < 64; shift += 8) {
        out[count++] = petal_element_uint((UINT64_C(1) << shift) - 1);
        out[count++] = petal_element_uint(UINT64_C(1) << shift);
    }
    out[count++] = petal_element_uint(UINT64_MAX);
    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++)
        out[count++] = petal_element_double(doubles[i]);
    return count;
}

static bool same(const petal_element *a, const petal_element *b)
{
    return a->kind == b->kind && pt_slice_equal(a->bytes, b->bytes) && a->int_value == b->int_value &&
           a->uint_value == b->uint_value &&
           (a->double_value == b->double_value || (isnan(a->double_value) && isnan(b->double_value)));
}

START_TEST(keys_sort_as_their_tuples_and_a_prefix_selects_exactly_its_extensions)
{
    petal_element sorted[MOST_SORTED];
    const size_t count = sorted_elements(sorted);
    petal_buffer prefix = {0};
    petal_buffer last = {0};
    petal_buffer key = {0};
    petal_buffer storage = {0};
    for (size_t first = 0; first < count; first++) {
        EXPECT_OK(petal_tuple_encode(1, &sorted[first], &prefix, &error));
        EXPECT(pt_slice_compare(slice_of(&last), slice_of(&prefix)) < 0);
        EXPECT(!pt_slice_starts_with(slice_of(&last), slice_of(&prefix)));
        for (size_t second = 0; second < count; second++) {
            EXPECT_OK(petal_tuple_encode(PETAL_TUPLE(sorted[first], sorted[second]), &key, &error));
            EXPECT(pt_slice_compare(slice_of(&last), slice_of(&key)) < 0);
            EXPECT(pt_slice_starts_with(slice_of(&key), slice_of(&prefix)));
            petal_element got[2];
            size_t found = 0;
            EXPECT_OK(petal_tuple_decode(slice_of(&key), 2, got, &found, &storage, &error));
            EXPECT(found == 2 && same(&got[0], &sorted[first]) && same(&got[1], &sorted[second]));
            const petal_buffer spare = last;
            last = key;
            key = spare;
        }
        EXPECT_OK(petal_tuple_encode(1, &sorted[(first + 1) % count], &key, &error));
        EXPECT(!pt_slice_starts_with(slice_of(&key), slice_of(&prefix)));
    }
    petal_buffer *const buffers[] = {&prefix, &last, &key, &storage};
    for (size_t i = 0; i < 4; i++)
        petal_buffer_free(buffers[i]);
}
END_TEST

START_TEST(the_bytes_never_change)
{
    static const char bytes[] = "\x10\x61\x00\xff\x00\x01"
                                "\x28\x27\x25\xfe\xd4\x2a\x01\x2c\x41\x07"
                                "\x50\xbf\xf8\x00\x00\x00\x00\x00\x00"
                                "\x50\x80\x00\x00\x00\x00\x00\x00\x00"
                                "\x50\xff\xf8\x00\x00\x00\x00\x00\x00";
    petal_buffer key = {0};
    EXPECT_OK(petal_tuple_encode(
        PETAL_TUPLE(petal_element_bytes(pt_slice("a", 2)), petal_element_int(0), petal_element_int(-1),
                    petal_element_int(-300), petal_element_int(300), petal_element_uint(7),
                    petal_element_double(1.5), petal_element_double(-0.0), petal_element_double(-NAN)),
        &key, &error));
    EXPECT(pt_slice_equal(slice_of(&key), pt_slice(bytes, sizeof bytes - 1)));
    petal_buffer_free(&key);
}
END_TEST

START_TEST(what_is_no_tuple_or_does_not_fit_is_refused)
{
    const petal_slice others[] = {
        {"plain", 5},    {"\x10\x61", 2}, {"\x10\x00", 2}, {"\x10\x00\x02", 3},           {"\x29", 1},
        {"\x29\x00", 2}, {"\x26\xff", 2}, {"\x49", 1},     {"\x30\x80\0\0\0\0\0\0\0", 9}, {NULL, 1}};
    petal_element got[1];
    size_t count = 0;
    petal_buffer buffer = {0};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        EXPECT_STATUS(PETAL_INVALID, petal_tuple_decode(others[i], 1, got, &count, &buffer, &error));
    EXPECT_STATUS(PETAL_INVALID,
                  petal_tuple_decode(pt_slice("\x28\x28\x28", 3), 1, got, &count, NULL, &error));
    EXPECT(count == 3);
    EXPECT_STATUS(PETAL_INVALID,
                  petal_tuple_decode(pt_slice("\x10\x00\x01", 3), 1, got, &count, NULL, &error));

    static const char zeros[PETAL_MAX_KEY_SIZE / 2];
    const petal_element longest = petal_element_bytes(pt_slice(zeros, sizeof zeros - 1));
    EXPECT_OK(petal_tuple_encode(1, &longest, &buffer, &error));
    EXPECT(buffer.size == PETAL_MAX_KEY_SIZE);
    EXPECT_STATUS(PETAL_INVALID,
                  petal_tuple_encode(PETAL_TUPLE(longest, petal_element_int(0)), &buffer, &error));
    EXPECT_STATUS(PETAL_INVALID,
                  petal_tuple_encode(PETAL_TUPLE(petal_element_bytes(pt_slice(NULL, 1))), &buffer, &error));
    EXPECT_STATUS(PETAL_UNSUPPORTED,
                  petal_tuple_encode(1, &(petal_element){.kind = PETAL_ELEMENT_DOUBLE + 1}, &buffer, &error));
    EXPECT(buffer.size == PETAL_MAX_KEY_SIZE);
    petal_buffer_free(&buffer);
}
END_TEST

TEST_SUITE(keys_sort_as_their_tuples_and_a_prefix_selects_exactly_its_extensions, the_bytes_never_change,
           what_is_no_tuple_or_does_not_fit_is_refused)
