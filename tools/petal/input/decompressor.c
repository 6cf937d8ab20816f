#include "input/decompressor.h"

#include <stdlib.h>

typedef enum step_result { STEP_MORE, STEP_END_OF_STREAM, STEP_NO_MEMORY, STEP_DAMAGED } step_result;

/* What one call of a library is given. It leaves in the two sizes what it has not used. */
typedef struct window {
    const void *in;
    void *out;
    size_t in_left, out_left;
} window;

/* A step makes `*state` if a stream starts there, and `end` frees it. */
typedef struct codec {
    const char *name;
    step_result (*step)(void **state, window *bytes);
    void (*end)(void *state);
} codec;

struct decompressor {
    const codec *codec;
    const char *name;
    void *state; /* NULL between streams. */
};

#define RESULT(has_ended, is_sound, lacks_memory)                                                            \
    ((has_ended)      ? STEP_END_OF_STREAM                                                                   \
     : (is_sound)     ? STEP_MORE                                                                            \
     : (lacks_memory) ? STEP_NO_MEMORY                                                                       \
                      : STEP_DAMAGED)

#ifdef HAVE_GZIP
#define ZLIB_CONST
#include <zlib.h>

static step_result gzip_step(void **state, window *bytes)
{
    if (!*state && inflateInit2(*state = allocate(1, sizeof(z_stream)), 16 + MAX_WBITS) != Z_OK)
        return STEP_NO_MEMORY;
    z_stream *stream = *state;
    stream->next_in = bytes->in, stream->avail_in = (unsigned)bytes->in_left;
    stream->next_out = bytes->out, stream->avail_out = (unsigned)bytes->out_left;
    const int code = inflate(stream, Z_NO_FLUSH);
    bytes->in_left = stream->avail_in, bytes->out_left = stream->avail_out;
    return RESULT(code == Z_STREAM_END, code == Z_OK || code == Z_BUF_ERROR, code == Z_MEM_ERROR);
}

static void gzip_end(void *state)
{
    inflateEnd(state);
    free(state);
}
#endif

#ifdef HAVE_XZ
#include <lzma.h>

static step_result xz_step(void **state, window *bytes)
{
    if (!*state && lzma_stream_decoder(*state = allocate(1, sizeof(lzma_stream)), UINT64_MAX, 0) != LZMA_OK)
        return STEP_NO_MEMORY;
    lzma_stream *stream = *state;
    stream->next_in = bytes->in, stream->avail_in = bytes->in_left;
    stream->next_out = bytes->out, stream->avail_out = bytes->out_left;
    const lzma_ret code = lzma_code(stream, LZMA_RUN);
    bytes->in_left = stream->avail_in, bytes->out_left = stream->avail_out;
    return RESULT(code == LZMA_STREAM_END, code == LZMA_OK || code == LZMA_BUF_ERROR, code == LZMA_MEM_ERROR);
}

static void xz_end(void *state)
{
    lzma_end(state);
    free(state);
}
#endif

#ifdef HAVE_BZIP2
#include <bzlib.h>

static step_result bzip2_step(void **state, window *bytes)
{
    if (!*state && BZ2_bzDecompressInit(*state = allocate(1, sizeof(bz_stream)), 0, 0) != BZ_OK)
        return STEP_NO_MEMORY;
    bz_stream *stream = *state;
    stream->next_in = (char *)bytes->in, stream->avail_in = (unsigned)bytes->in_left;
    stream->next_out = bytes->out, stream->avail_out = (unsigned)bytes->out_left;
    const int code = BZ2_bzDecompress(stream);
    bytes->in_left = stream->avail_in, bytes->out_left = stream->avail_out;
    return RESULT(code == BZ_STREAM_END, code == BZ_OK, code == BZ_MEM_ERROR);
}

static void bzip2_end(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}
#endif

#ifdef HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static step_result zstd_step(void **state, window *bytes)
{
    const int window_log = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound; /* For zstd --long. */
    if (!*state && (!(*state = ZSTD_createDCtx()) ||
                    ZSTD_isError(ZSTD_DCtx_setParameter(*state, ZSTD_d_windowLogMax, window_log))))
        return STEP_NO_MEMORY;
    ZSTD_inBuffer in = {bytes->in, bytes->in_left, 0};
    ZSTD_outBuffer out = {bytes->out, bytes->out_left, 0};
    const size_t code = ZSTD_decompressStream(*state, &out, &in);
    bytes->in_left -= in.pos, bytes->out_left -= out.pos;
    return RESULT(code == 0, !ZSTD_isError(code), ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation);
}

static void zstd_end(void *state)
{
    ZSTD_freeDCtx(state);
}
#endif

#ifdef HAVE_LZ4
#include <lz4frame.h>

static step_result lz4_step(void **state, window *bytes)
{
    LZ4F_dctx *context = *state;
    if (!context && LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return STEP_NO_MEMORY;
    *state = context;
    size_t taken = bytes->in_left;
    size_t made = bytes->out_left;
    const size_t code = LZ4F_decompress(context, bytes->out, &made, bytes->in, &taken, NULL);
    bytes->in_left -= taken, bytes->out_left -= made;
    return RESULT(code == 0, !LZ4F_isError(code), false);
}

static void lz4_end(void *state)
{
    LZ4F_freeDecompressionContext(state);
}
#endif

static const codec codecs[] = {
#ifdef HAVE_GZIP
    {"gzip", gzip_step, gzip_end},
#endif
#ifdef HAVE_XZ
    {"xz", xz_step, xz_end},
#endif
#ifdef HAVE_BZIP2
    {"bzip2", bzip2_step, bzip2_end},
#endif
#ifdef HAVE_ZSTD
    {"zstd", zstd_step, zstd_end},
#endif
#ifdef HAVE_LZ4
    {"lz4", lz4_step, lz4_end},
#endif
    {0}};

petal_status decompressor_new(const char *compression, const char *name, decompressor **out,
                              petal_error *error)
{
    const codec *found = codecs;
    while (found->name && strcmp(found->name, compression) != 0)
        found++;
    if (!found->name)
        return fail_with(
            error, PETAL_UNSUPPORTED,
            "%s is compressed with %s, and Petal was built without that library; unpack it first", name,
            compression);
    *out = allocate(1, sizeof **out);
    **out = (decompressor){.codec = found, .name = name};
    return PETAL_OK;
}

void decompressor_free(decompressor *self)
{
    if (self && self->state)
        self->codec->end(self->state);
    free(self);
}

static petal_status fail_damaged(const decompressor *self, const char *how, petal_error *error)
{
    return fail_with(error, PETAL_UNSUPPORTED, "%s is cut off or damaged: its %s data %s", self->name,
                     self->codec->name, how);
}

petal_status decompressor_run(decompressor *self, petal_slice *input, buffer *out, size_t most,
                              petal_error *error)
{
    window bytes = {.out = buffer_reserve(out, most), .out_left = most};
    for (bool more = input->size > 0 || self->state; more; more = input->size > 0 && bytes.out_left == most) {
        bytes.in = input->data, bytes.in_left = input->size;
        const step_result result = self->codec->step(&self->state, &bytes);
        if (result == STEP_NO_MEMORY)
            return fail_with(error, PETAL_NO_MEMORY, "there is not enough memory to decompress %s",
                             self->name);
        if (result == STEP_DAMAGED)
            return fail_damaged(self, "cannot be decoded", error);
        *input = slice_from(*input, input->size - bytes.in_left);
        if (result == STEP_END_OF_STREAM) {
            self->codec->end(self->state);
            self->state = NULL;
        }
    }
    out->size += most - bytes.out_left;
    return PETAL_OK;
}

petal_status decompressor_finish(const decompressor *self, petal_error *error)
{
    return self->state ? fail_damaged(self, "ends too soon", error) : PETAL_OK;
}
