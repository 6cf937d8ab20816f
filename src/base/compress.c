#include "base/compress.h"

#include "base/alloc.h"
#include "base/bytes.h"

#include <lz4.h>

/* The most that each codec can make of one byte. For zstd, that is a block of 128 KiB from 4 bytes. */
#define LZ4_EXPANSION 255
#define ZSTD_EXPANSION 32768

#ifdef PT_HAVE_ZSTD

#include <zstd.h>

#define LEVEL 3

/* A table's frame already says what it holds and how large that is, so zstd's magic number and size are left
 * out. They would be half a percent of a block. */
#define MAGIC_SIZE 4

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

static ZSTD_CCtx *new_compression_context(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL)) &&
        !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0)))
        return context;
    ZSTD_freeCCtx(context);
    return NULL;
}

/* With room for the worst case, it can fail only for lack of memory. */
static bool compress_zstd(pt_compressor *compressor, petal_slice raw, uint8_t *out, size_t *size)
{
    if (!compressor->context)
        compressor->context = new_compression_context();
    if (!compressor->context)
        return false;
    const size_t result =
        ZSTD_compress2(compressor->context, out, pt_compress_bound(raw.size), raw.data, raw.size);
    if (ZSTD_isError(result)) {
        pt_compressor_deinit(compressor);
        return false;
    }
    *size = result - MAGIC_SIZE;
    memmove(out, out + MAGIC_SIZE, *size);
    return true;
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
    return ZSTD_createDCtx();
}

static void return_context(pt_decompressor *decompressor, ZSTD_DCtx *context)
{
    for (size_t i = 0; context && i < PT_IDLE_CONTEXTS; i++)
        if (!atomic_load_explicit(&decompressor->idle[i], memory_order_relaxed))
            context = atomic_exchange(&decompressor->idle[i], context);
    ZSTD_freeDCtx(context);
}

/* The frame is copied behind its magic number. zstd's streaming calls could take the two apart, but would
 * copy the output, and allocate whatever window the frame asked for. This call allocates nothing, so any
 * failure is the frame's. */
static petal_status decompress_zstd(pt_decompressor *decompressor, petal_slice compressed, uint8_t *out,
                                    size_t size, petal_error *error)
{
    uint8_t *frame = pt_alloc(MAGIC_SIZE + compressed.size);
    ZSTD_DCtx *context = frame ? take_context(decompressor) : NULL;
    if (!context) {
        pt_free(frame);
        return pt_error_no_memory(error);
    }
    pt_store_u32(frame, ZSTD_MAGICNUMBER);
    memcpy(frame + MAGIC_SIZE, compressed.data, compressed.size);
    const size_t result = ZSTD_decompressDCtx(context, out, size, frame, MAGIC_SIZE + compressed.size);
    return_context(decompressor, context);
    pt_free(frame);
    if (ZSTD_isError(result) || result != size)
        return pt_error_set(error, PETAL_CORRUPT, "malformed zstd");
    return PETAL_OK;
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
