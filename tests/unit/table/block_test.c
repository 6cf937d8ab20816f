#include "support/keys.h"
#include "support/test.h"
#include "table/block.h"
#include "table/expiry.h"
#include "table/properties.h"

#define MOST_ENTRIES 200

static awkward_key keys[MOST_ENTRIES];

/* Sizes and sequences reach every width of varint, so both ways of decoding are used. */
static pt_entry entry_at(size_t i)
{
    static const uint8_t bytes[300] = {1, 2, 3, 4, 5, 6, 7};
    const pt_kind kind = (pt_kind)(i % 3);
    return (pt_entry){awkward_slice(&keys[i]),
                      {bytes + i % 7, kind == PT_DELETE ? 0 : i * i % 200},
                      PT_MAX_SEQUENCE >> i % 61,
                      kind == PT_PUT_EXPIRING ? i << 20 : 0,
                      kind,
                      NULL};
}

static void expect_at(const pt_block_cursor *cursor, petal_status status, size_t index, size_t count)
{
    EXPECT(status == (index < count ? PETAL_OK : PETAL_NOT_FOUND));
    if (index >= count)
        return;
    const pt_entry expected = entry_at(index);
    EXPECT(pt_entry_compare(&cursor->entry, &expected) == 0 &&
           pt_slice_equal(cursor->entry.value, expected.value));
    EXPECT(cursor->entry.kind == expected.kind && cursor->entry.expires_at == expected.expires_at);
}

static void build(unsigned interval, size_t count, pt_buffer *block)
{
    pt_block_builder builder = {.interval = interval};
    for (size_t i = 0; i < count; i++) {
        const pt_entry entry = entry_at(i);
        EXPECT_OK(pt_block_builder_add(
            &builder, &entry, pt_slice_shared(pt_buffer_slice(&builder.last_key), entry.key), &error));
    }
    const size_t promised = pt_block_builder_size(&builder);
    EXPECT_OK(pt_block_builder_finish(&builder, block, &error));
    EXPECT(block->size == promised);
    pt_block_builder_deinit(&builder);
}

START_TEST(every_move_in_a_block_agrees_with_an_array)
{
    FOR_EACH_SEED(seed, 300)
    {
        uint64_t random = seed;
        const size_t common = test_below(&random, 4) ? test_below(&random, 12) : 140;
        const size_t count = 1 + test_below(&random, MOST_ENTRIES);
        awkward_keys_draw_sorted(&random, common, keys, count);
        pt_buffer block = {0};
        build(1 + (unsigned)test_below(&random, 16), count, &block);

        pt_block_cursor cursor;
        pt_block_cursor_init(&cursor);
        EXPECT_OK(pt_block_open(&cursor, pt_buffer_slice(&block), &error));
        for (unsigned round = 0; round < 100; round++) {
            const awkward_key target =
                round % 2 ? keys[test_below(&random, count)] : awkward_key_draw(&random, common);
            size_t index = 0;
            while (index < count && pt_slice_compare(awkward_slice(&keys[index]), awkward_slice(&target)) < 0)
                index++;
            expect_at(&cursor, pt_block_seek(&cursor, awkward_slice(&target), NULL), index, count);
            for (unsigned step = 0; step < 5 && index < count; step++) {
                const bool back = test_below(&random, 2);
                index = back ? index - 1 : index + 1;
                expect_at(&cursor, back ? pt_block_prev(&cursor, NULL) : pt_block_next(&cursor, NULL), index,
                          count);
            }
        }
        expect_at(&cursor, pt_block_first(&cursor, NULL), 0, count);
        expect_at(&cursor, pt_block_last(&cursor, NULL), count - 1, count);
        pt_block_cursor_deinit(&cursor);
        pt_buffer_deinit(&block);
    }
}
END_TEST

START_TEST(a_frame_passes_only_in_its_own_place)
{
    static const uint8_t zeros[1000];
    const pt_file_id id = {PT_FILE_TABLE, 7, 42};
    pt_buffer bytes = {0};
    pt_frame frame;
    pt_frame_encode(&bytes, id, 4096, PT_FRAME_DATA, pt_slice(zeros, sizeof zeros),
                    &(pt_compressor){.codec = PT_CODEC_LZ4});
    const petal_slice encoded = pt_buffer_slice(&bytes);
    EXPECT_OK(pt_frame_decode(encoded, id, 4096, &frame, &error));
    EXPECT(frame.codec == PT_CODEC_LZ4 && frame.raw_size == sizeof zeros && encoded.size < 100);
    EXPECT_STATUS(PETAL_CORRUPT, pt_frame_decode(encoded, id, 4097, &frame, &error));
    EXPECT_STATUS(PETAL_CORRUPT,
                  pt_frame_decode(encoded, (pt_file_id){PT_FILE_TABLE, 7, 43}, 4096, &frame, &error));
    EXPECT_STATUS(PETAL_CORRUPT,
                  pt_frame_decode(encoded, (pt_file_id){PT_FILE_TABLE, 8, 42}, 4096, &frame, &error));
    pt_buffer_deinit(&bytes);
}
END_TEST

START_TEST(a_later_releases_optional_fields_are_passed_over_and_its_required_ones_refused)
{
    const pt_properties written = {.entries = 5, .top_index = {32, 40}, .filter_kind = PETAL_FILTER_NONE};
    pt_properties read;
    pt_buffer bytes = {0};
    pt_properties_encode(&written, &bytes);
    pt_tagged_append(&bytes, PT_OPTIONAL_TAG(900), petal_str("news"));
    EXPECT_OK(pt_properties_decode(pt_buffer_slice(&bytes), 100, &read, &error));
    EXPECT(read.entries == 5 && read.top_index.size == 40);
    EXPECT_STATUS(PETAL_CORRUPT, pt_properties_decode(pt_buffer_slice(&bytes), 71, &read, &error));
    pt_tagged_append(&bytes, PT_REQUIRED_TAG(900), petal_str("news"));
    EXPECT_STATUS(PETAL_UNSUPPORTED, pt_properties_decode(pt_buffer_slice(&bytes), 100, &read, &error));
    pt_buffer_deinit(&bytes);
}
END_TEST

START_TEST(the_expiry_histogram_is_never_early_and_at_most_a_quarter_late)
{
    static pt_expiry_histogram histogram = {.now = 1000};
    for (uint64_t life = 1; life <= 10000; life++)
        pt_expiry_add(&histogram, 1000 + life, 1);
    pt_expiry_add(&histogram, UINT64_MAX, 1);
    for (uint64_t bytes = 1; bytes <= 10000; bytes++) {
        const uint64_t life = pt_expiry_time_of(&histogram, bytes) - 1000;
        EXPECT(life >= bytes && life <= bytes + bytes / 4);
    }
    EXPECT(pt_expiry_time_of(&histogram, 10001) == UINT64_MAX && pt_expiry_time_of(&histogram, 10002) == 0);
}
END_TEST

TEST_SUITE(every_move_in_a_block_agrees_with_an_array, a_frame_passes_only_in_its_own_place,
           a_later_releases_optional_fields_are_passed_over_and_its_required_ones_refused,
           the_expiry_histogram_is_never_early_and_at_most_a_quarter_late)
