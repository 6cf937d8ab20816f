#include "base/compress.h"

#include "base/alloc.h"

#include <lz4.h>

/* The most that each codec can make of one byte. For zstd, that is a block of 128 KiB from 4 bytes. */
#define LZ4_EXPANSION 255
#define ZSTD_EXPANSION 32768

#ifdef PT_HAVE_ZSTD

/* For an allocator of our own, and frames without a magic number. Shared builds of zstd have both too. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#define LEVEL 3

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

static const ZSTD_customMem allocator = {allocate, release, NULL};

void pt_compressor_deinit(pt_compressor *compressor)
{
    ZSTD_freeCCtx(compressor->context);
    compressor->context = NULL;
}

void pt_decompressor_deinit(pt_decompressor *decompressor)
{
    for (size_t i = 0; i < PT_IDLE_CONTEXTS; i++)
        ZSTD_freeDCtx(atomic_exchange(&decompressor->idle[i], NULL));
}

/* A table's frame already says what it holds and how large that is, so zstd's magic number and size are left
 * out. They would be half a percent of a block. Setting a parameter cannot fail on a new context. */
static ZSTD_CCtx *new_compression_context(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx_advanced(allocator);
    if (context) {
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_format, ZSTD_f_zstd1_magicless);
        (void)ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
    }
    return context;
}

static ZSTD_DCtx *new_decompression_context(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx_advanced(allocator);
    if (context)
        (void)ZSTD_DCtx_setParameter(context, ZSTD_d_format, ZSTD_f_zstd1_magicless);
    return context;
}

/* With room for the worst case, it can fail only for lack of memory. */
static bool compress_zstd(pt_compressor *compressor, petal_slice raw, uint8_t *out, size_t *size)
{
    if (!compressor->context)
        compressor->context = new_compression_context();
    if (!compressor->context)
        return false;
    *size = ZSTD_compress2(compressor->context, out, pt_compress_bound(raw.size), raw.data, raw.size);
    if (!ZSTD_isError(*size))
        return true;
    pt_compressor_deinit(compressor);
    return false;
}

/* The exchanges hand a context from thread to thread. The relaxed loads only save trying each place. */
static ZSTD_DCtx *take_context(pt_decompressor *decompressor)
{
    for (size_t i = 0; i < PT_IDLE_CONTEXTS; i++) {
        _Atomic(void *) *place = &decompressor->idle[i];
        void *context =
            atomic_load_explicit(place, memory_order_relaxed) ? atomic_exchange(place, NULL) : NULL;
        if (context)
            return context;
    }
    return new_decompression_context();
}

static void return_context(pt_decompressor *decompressor, ZSTD_DCtx *context)
{
    for (size_t i = 0; context && i < PT_IDLE_CONTEXTS; i++)
        if (!atomic_load_explicit(&decompressor->idle[i], memory_order_relaxed))
            context = atomic_exchange(&decompressor->idle[i], context);
    ZSTD_freeDCtx(context);
}

static petal_status decompress_zstd(pt_decompressor *decompressor, petal_slice compressed, uint8_t *out,
                                    size_t size, petal_error *error)
{
    ZSTD_DCtx *context = take_context(decompressor);
    if (!context)
        return pt_error_no_memory(error);
    const size_t result = ZSTD_decompressDCtx(context, out, size, compressed.data, compressed.size);
    return_context(decompressor, context);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return pt_error_no_memory(error);
    return result == size ? PETAL_OK : pt_error_set(error, PETAL_CORRUPT, "malformed zstd");
}

#else

void pt_compressor_deinit(pt_compressor *compressor)
{
    (void)compressor;
}

void pt_decompressor_deinit(pt_decompressor *decompressor)
{
    (void)decompressor;
}

#endif

petal_status pt_codec_check(pt_codec codec, petal_error *error)
{
    if (codec > PT_CODEC_ZSTD)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "codec %u needs a later release than Petal " PETAL_VERSION, (unsigned)codec);
#ifndef PT_HAVE_ZSTD
    if (codec == PT_CODEC_ZSTD)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "zstd compression is needed, but this Petal was built without zstd; install "
                            "libzstd-dev and build it again");
#endif
    return PETAL_OK;
}

bool pt_codec_can_expand(pt_codec codec, uint32_t stored, uint32_t raw)
{
    if (codec == PT_CODEC_NONE)
        return raw == stored;
    return codec == PT_CODEC_LZ4 ? raw / LZ4_EXPANSION <= stored
                                 : codec == PT_CODEC_ZSTD && raw / ZSTD_EXPANSION <= stored;
}

size_t pt_compress_bound(size_t size)
{
    return size + size / 255 + 64; /* At least LZ4's bound, and zstd's. */
}

bool pt_compress(pt_compressor *compressor, petal_slice raw, uint8_t *out, size_t *size)
{
    *size = 0;
    if (compressor->codec == PT_CODEC_LZ4 && raw.size <= LZ4_MAX_INPUT_SIZE)
        *size = (size_t)LZ4_compress_default(raw.data, (char *)out, (int)raw.size,
                                             (int)pt_compress_bound(raw.size));
#ifdef PT_HAVE_ZSTD
    if (compressor->codec == PT_CODEC_ZSTD && !compress_zstd(compressor, raw, out, size))
        return false;
#endif
    if (*size >= raw.size - raw.size / 8)
        *size = 0;
    return true;
}

petal_status pt_decompress(pt_decompressor *decompressor, pt_codec codec, petal_slice compressed,
                           uint8_t *out, size_t size, petal_error *error)
{
#ifdef PT_HAVE_ZSTD
    if (codec == PT_CODEC_ZSTD)
        return decompress_zstd(decompressor, compressed, out, size, error);
#else
    (void)decompressor;
    (void)codec;
#endif
    if (compressed.size > LZ4_MAX_INPUT_SIZE || size > LZ4_MAX_INPUT_SIZE ||
        LZ4_decompress_safe(compressed.data, (char *)out, (int)compressed.size, (int)size) != (int)size)
        return pt_error_set(error, PETAL_CORRUPT, "malformed LZ4");
    return PETAL_OK;
}
