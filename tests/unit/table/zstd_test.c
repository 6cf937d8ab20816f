/* zstd as a store's compression; or, in a build without it, the refusal. */
#include "base/alloc.h"
#include "base/compress.h"
#include "format/features.h"
#include "support/allocator.h"
#include "unit/repair/sample.h"

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)

#ifdef PT_HAVE_ZSTD

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#define KEYS 5000

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    return pt_alloc(size);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    pt_free(memory);
}

/* These two take the place of zstd's, so that the tests' allocator can count its memory, and refuse it. */
ZSTD_CCtx *ZSTD_createCCtx(void)
{
    return ZSTD_createCCtx_advanced((ZSTD_customMem){allocate, release, NULL});
}

ZSTD_DCtx *ZSTD_createDCtx(void)
{
    return ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, release, NULL});
}

static store filled(petal_compression compression)
{
    store s = store_new(OPTIONS(.compression = compression, .cache_size = PETAL_NO_CACHE));
    store_put_keys(s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    return s;
}

START_TEST(text_takes_less_room_than_under_lz4)
{
    store zstd = filled(PETAL_COMPRESSION_ZSTD);
    store lz4 = filled(PETAL_COMPRESSION_LZ4);
    ck_assert_uint_lt(store_stats(zstd.db).table_bytes, store_stats(lz4.db).table_bytes * 3 / 4);
    store_expect_keys(zstd.db, 0, KEYS, 7, 1);
    EXPECT(store_count_keys(zstd.db) == KEYS);
    EXPECT_OK(verify(&zstd, NULL, &error));
    store_free(&zstd);
    store_free(&lz4);
    EXPECT(allocator_live_bytes() == 0);
}
END_TEST

START_TEST(contexts_are_reused)
{
    store s = filled(PETAL_COMPRESSION_ZSTD);
    store_close(&s);
    store_open(&s, READ_ONLY);
    const uint64_t before = allocator_live_bytes();
    store_expect_keys(s.db, 0, 1, 1, 1);
    ck_assert_uint_gt(allocator_live_bytes(), before + 50000);

    (void)allocator_take_peak_bytes();
    const uint64_t with_context = allocator_live_bytes();
    store_expect_keys(s.db, 0, KEYS, 50, 1);
    ck_assert_uint_lt(allocator_take_peak_bytes(), with_context + 50000);
    store_free(&s);
}
END_TEST

START_TEST(a_frame_that_expands_past_the_limit_of_lz4_is_read_and_salvaged)
{
    static const uint8_t zeros[1 << 20];
    store s = store_new(OPTIONS(.compression = PETAL_COMPRESSION_ZSTD));
    EXPECT_OK(petal_put(s.db, NULL, petal_str("zeros"), pt_slice(zeros, sizeof zeros), &error));
    store_close(&s);
    const disk_path table = store_file(&s, ".sst", 0);
    ck_assert_uint_lt(disk_get(s.disk, table.text).size, sizeof zeros / 1000);

    /* With the file header damaged, the scanner has to search for the frame. */
    disk_flip(s.disk, table.text, 20, 1);
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, NULL);
    petal_buffer value = {0};
    EXPECT_OK(petal_get(s.db, NULL, petal_str("zeros"), &value, &error));
    EXPECT(value.size == sizeof zeros && memcmp(value.data, zeros, sizeof zeros) == 0);
    petal_buffer_free(&value);
    store_free(&s);
}
END_TEST

START_TEST(malformed_input_is_damage)
{
    static const uint8_t raw[4000] = "some text, and then zeros";
    uint8_t packed[5000];
    uint8_t out[sizeof raw + 1];
    pt_compressor compressor = {.codec = PT_CODEC_ZSTD};
    pt_decompressor decompressor = {.idle = {NULL}};
    size_t size = 0;
    EXPECT(pt_compress(&compressor, pt_slice(raw, sizeof raw), packed, &size) && size > 0);
    for (size_t cut = 0; cut < size; cut++)
        EXPECT_STATUS(PETAL_CORRUPT, pt_decompress(&decompressor, PT_CODEC_ZSTD, pt_slice(packed, cut), out,
                                                   sizeof raw, &error));
    for (size_t claimed = sizeof raw - 1; claimed <= sizeof raw + 1; claimed++)
        EXPECT_STATUS(
            claimed == sizeof raw ? PETAL_OK : PETAL_CORRUPT,
            pt_decompress(&decompressor, PT_CODEC_ZSTD, pt_slice(packed, size), out, claimed, &error));
    pt_compressor_deinit(&compressor);
    pt_decompressor_deinit(&decompressor);
}
END_TEST

static const uint8_t sample[4000] = "some text, and then zeros";

START_TEST(a_frame_has_no_magic_number_and_no_size)
{
    uint8_t packed[5000];
    uint8_t expected[sizeof packed];
    pt_compressor compressor = {.codec = PT_CODEC_ZSTD};
    size_t size = 0;
    EXPECT(pt_compress(&compressor, pt_slice(sample, sizeof sample), packed, &size));
    pt_compressor_deinit(&compressor);

    ZSTD_CCtx *context = ZSTD_createCCtx();
    EXPECT(!ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_format, ZSTD_f_zstd1_magicless)));
    EXPECT(!ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0)));
    ck_assert_uint_eq(ZSTD_compress2(context, expected, sizeof expected, sample, sizeof sample), size);
    ck_assert_mem_eq(packed, expected, size);
    ZSTD_freeCCtx(context);
}
END_TEST

START_TEST(each_failed_allocation_is_a_lack_of_memory_and_not_damage)
{
    uint8_t packed[5000];
    uint8_t out[sizeof sample];
    uint64_t failures = 0;
    for (petal_status status = PETAL_NO_MEMORY; status != PETAL_OK; failures += allocator_failures()) {
        pt_compressor compressor = {.codec = PT_CODEC_ZSTD};
        pt_decompressor decompressor = {.idle = {NULL}};
        size_t size = 0;
        allocator_fail_at(failures + 1, false);
        if (pt_compress(&compressor, pt_slice(sample, sizeof sample), packed, &size))
            status =
                pt_decompress(&decompressor, PT_CODEC_ZSTD, pt_slice(packed, size), out, sizeof out, NULL);
        EXPECT(status == (allocator_failures() ? PETAL_NO_MEMORY : PETAL_OK));
        pt_compressor_deinit(&compressor);
        pt_decompressor_deinit(&decompressor);
        EXPECT(allocator_live_bytes() == 0);
    }
    allocator_fail_at(0, false);
    ck_assert_uint_ge(failures, 4); /* Two contexts, the compressor's tables, and the copy of the frame. */
    ck_assert_mem_eq(out, sample, sizeof sample);
}
END_TEST

static uint64_t features_of(petal_db *db)
{
    return db->state.readers.current->version->tables[0]->properties.features;
}

START_TEST(a_store_can_leave_zstd_again)
{
    store s = filled(PETAL_COMPRESSION_ZSTD);
    EXPECT(features_of(s.db) == PT_FEATURE_ZSTD);
    store_close(&s);
    store_open(&s, OPTIONS(.compression = PETAL_COMPRESSION_LZ4));
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT(features_of(s.db) == 0);
    store_expect_keys(s.db, 0, KEYS, 7, 1);
    store_free(&s);
}
END_TEST

TEST_SUITE(text_takes_less_room_than_under_lz4, contexts_are_reused,
           a_frame_that_expands_past_the_limit_of_lz4_is_read_and_salvaged, malformed_input_is_damage,
           a_frame_has_no_magic_number_and_no_size, each_failed_allocation_is_a_lack_of_memory_and_not_damage,
           a_store_can_leave_zstd_again)

#else

START_TEST(a_build_without_zstd_says_so)
{
    store s = {disk_new(1), NULL};
    petal_error why;
    EXPECT(store_try_open(&s, OPTIONS(.compression = PETAL_COMPRESSION_ZSTD), &why) == PETAL_UNSUPPORTED);
    EXPECT(strstr(why.message, "built without zstd") && !disk_exists(s.disk, STORE_PATH));
    EXPECT(pt_features_check(PT_FEATURE_ZSTD, &why) == PETAL_UNSUPPORTED);
    EXPECT(strstr(why.message, "built without zstd"));
    store_free(&s);
}
END_TEST

TEST_SUITE(a_build_without_zstd_says_so)

#endif
