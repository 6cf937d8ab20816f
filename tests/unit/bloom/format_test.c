#include "base/hash.h"
#include "support/allocator.h"
#include "unit/bloom/items.h"

#include <inttypes.h>
#include <stdio.h>

static petal_buffer sample_bytes(petal_bloom_kind kind)
{
    petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .capacity = 21, .seed = 7));
    add_range(filter, 0, 50);
    petal_buffer bytes = {0};
    EXPECT_OK(petal_bloom_to_bytes(filter, &bytes, &error));
    const petal_bloom_info info = info_of(filter);
    EXPECT(bytes.size == info.bytes + 56 + (16 * info.stages));
    petal_bloom_free(filter);
    return bytes;
}

static petal_status try_reading(const void *data, size_t size)
{
    petal_bloom *filter = NULL;
    const petal_status status = petal_bloom_from_bytes(pt_slice(data, size), &filter, NULL);
    EXPECT((status == PETAL_OK) == (filter != NULL));
    petal_bloom_free(filter);
    return status;
}

START_TEST(a_filter_read_back_goes_on_as_the_original_would)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_buffer bytes = sample_bytes(kind);
        petal_bloom *copy = NULL;
        EXPECT_OK(petal_bloom_from_bytes(pt_slice(bytes.data, bytes.size), &copy, &error));
        petal_buffer_free(&bytes);
        add_range(copy, 50, 200);
        petal_bloom *original = make(PETAL_BLOOM(.kind = kind, .capacity = 21, .seed = 7));
        const uint64_t empty = fingerprint(original);
        add_range(original, 0, 200);
        EXPECT(fingerprint(copy) == fingerprint(original));
        petal_bloom_clear(copy);
        EXPECT(fingerprint(copy) == empty);
        petal_bloom_free(copy);
        petal_bloom_free(original);
    }
}
END_TEST

START_TEST(any_changed_bit_and_any_cut_is_damage)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_buffer bytes = sample_bytes(kind);
        uint8_t *data = bytes.data;
        for (size_t bit = 0; bit < bytes.size * 8; bit++) {
            data[bit / 8] ^= (uint8_t)(1U << (bit % 8));
            EXPECT(try_reading(data, bytes.size) == PETAL_CORRUPT);
            data[bit / 8] ^= (uint8_t)(1U << (bit % 8));
        }
        for (size_t size = 0; size <= bytes.size + 1; size++)
            EXPECT(try_reading(data, size) == (size == bytes.size ? PETAL_OK : PETAL_CORRUPT));
        petal_buffer_free(&bytes);
    }
    EXPECT(try_reading(NULL, 0) == PETAL_CORRUPT && try_reading(NULL, 100) == PETAL_INVALID);
}
END_TEST

/* Changes four bytes, under a good checksum. */
static petal_status try_with(petal_bloom_kind kind, size_t offset, uint32_t value)
{
    petal_buffer bytes = sample_bytes(kind);
    uint8_t *data = bytes.data;
    pt_store_u32(data + offset, value);
    pt_store_u64(data + bytes.size - 8, pt_hash(pt_slice(data, bytes.size - 8)));
    allocator_take_peak_bytes();
    const petal_status status = try_reading(data, bytes.size);
    EXPECT(allocator_take_peak_bytes() < 10000);
    petal_buffer_free(&bytes);
    return status;
}

START_TEST(a_later_format_is_unsupported_and_a_senseless_one_is_damage)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        EXPECT(try_with(kind, 8, 2) == PETAL_UNSUPPORTED);       /* The version. */
        EXPECT(try_with(kind, 12, 5) == PETAL_UNSUPPORTED);      /* The kind. */
        EXPECT(try_with(kind, 24, 0) == PETAL_CORRUPT);          /* The capacity. */
        EXPECT(try_with(kind, 36, UINT32_MAX) == PETAL_CORRUPT); /* The rate is not a number. */
        EXPECT(try_with(kind, 44, 0) == PETAL_CORRUPT);          /* The stages. */
        EXPECT(try_with(kind, 52, 1) == PETAL_CORRUPT);          /* 2^32 more bits than there are. */
        EXPECT(try_with(kind, 56, 65) == PETAL_CORRUPT);         /* The probes. */
        EXPECT(try_with(kind, 60, 1) == PETAL_CORRUPT);          /* The level. */
    }
    EXPECT(try_with(PETAL_BLOOM_DELETABLE, 40, 0) == PETAL_CORRUPT);
    EXPECT(try_with(PETAL_BLOOM_SCALABLE, 28, 1) == PETAL_CORRUPT);
}
END_TEST

START_TEST(a_failed_allocation_is_reported_and_leaks_nothing)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_buffer bytes = sample_bytes(kind);
        const uint64_t live = allocator_live_bytes();
        petal_status status = PETAL_NO_MEMORY;
        for (uint64_t nth = 1; status != PETAL_OK; nth++) {
            allocator_fail_at(nth, false);
            status = try_reading(bytes.data, bytes.size);
            EXPECT(status == (allocator_failures() ? PETAL_NO_MEMORY : PETAL_OK) &&
                   allocator_live_bytes() == live);
        }
        allocator_fail_at(0, false);
        petal_buffer_free(&bytes);
    }
}
END_TEST

/* ---- Golden files ----
 *
 * Release 1.0.0 wrote them, and they never change. Each holds the items "1" to "300":
 *
 *     petal bloom new KIND.bloom --kind KIND --capacity 100 --rate 2% --seed SEED
 *     seq 300 | petal bloom add KIND.bloom
 *
 * with a capacity of 300 for all but the scalable one, and the kind's number as its seed. */

static petal_slice decimal(uint64_t number, char text[24])
{
    return pt_slice(text, (size_t)snprintf(text, 24, "%" PRIu64, number));
}

static petal_bloom *read_golden(petal_bloom_kind kind)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%s.bloom", GOLDEN_FOLDER, petal_bloom_kind_name(kind));
    FILE *file = fopen(path, "rb");
    EXPECT(file);
    uint8_t bytes[4096];
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    petal_bloom *filter = NULL;
    EXPECT_OK(petal_bloom_from_bytes(pt_slice(bytes, size), &filter, &error));
    EXPECT(fingerprint(filter) == pt_load_u64(bytes + size - 8));
    return filter;
}

START_TEST(golden_files_give_the_answers_that_they_always_gave)
{
    static const unsigned false_positives[] = {1583, 929, 1515, 1753, 575};
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_bloom *filter = read_golden(kind);
        unsigned maybes = 0;
        char text[24];
        for (uint64_t i = 1; i <= 100300; i++) {
            const bool maybe = petal_bloom_may_contain(filter, decimal(i, text));
            EXPECT(maybe || i > 300);
            maybes += maybe && i > 300;
        }
        EXPECT(maybes == false_positives[kind]);
        petal_bloom_free(filter);
    }
}
END_TEST

/* Filters that different releases or machines make from the same options must still merge. */
START_TEST(the_same_options_and_items_give_the_golden_bytes)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        const uint64_t capacity = kind == PETAL_BLOOM_SCALABLE ? 100 : 300;
        petal_bloom *filter =
            make(PETAL_BLOOM(.kind = kind, .capacity = capacity, .error_rate = 0.02, .seed = kind));
        char text[24];
        for (uint64_t i = 1; i <= 300; i++)
            EXPECT_OK(petal_bloom_add(filter, decimal(i, text), NULL, &error));
        petal_bloom *golden = read_golden(kind);
        EXPECT(fingerprint(filter) == fingerprint(golden));
        petal_bloom_free(filter);
        petal_bloom_free(golden);
    }
}
END_TEST

TEST_SUITE(a_filter_read_back_goes_on_as_the_original_would, any_changed_bit_and_any_cut_is_damage,
           a_later_format_is_unsupported_and_a_senseless_one_is_damage,
           a_failed_allocation_is_reported_and_leaks_nothing,
           golden_files_give_the_answers_that_they_always_gave,
           the_same_options_and_items_give_the_golden_bytes)
