/* The codecs: LZ4 in its block format, and zstd at level 3 where the build has it (PT_HAVE_ZSTD).
 *
 * LZ4 needs no state. zstd works in a context of 100 KiB or more, which is too dear to make for each block.
 * So a compressor keeps its one, and a decompressor keeps as many as threads have used at once.
 *
 * Only zstd's stable calls are used, as a shared libzstd requires. They take no allocator, so the contexts
 * are the only memory that does not come from base/alloc.h. */
#ifndef PT_BASE_COMPRESS_H
#define PT_BASE_COMPRESS_H

#include "base/error.h"

#include <stdatomic.h>

/* These numbers are in files. */
typedef enum pt_codec { PT_CODEC_NONE, PT_CODEC_LZ4, PT_CODEC_ZSTD } pt_codec;

#define PT_IDLE_CONTEXTS 64

/* Zero it and set `codec`. It is for one thread at a time. */
typedef struct pt_compressor {
    pt_codec codec;
    void *context;
} pt_compressor;

/* Zero it. Any number of threads may share it. */
typedef struct pt_decompressor {
    _Atomic(void *) idle[PT_IDLE_CONTEXTS];
} pt_decompressor;

void pt_compressor_deinit(pt_compressor *compressor);
void pt_decompressor_deinit(pt_decompressor *decompressor);

/* PETAL_UNSUPPORTED for a later release's codec, or for one that this build was made without. */
PT_MUST_USE petal_status pt_codec_check(pt_codec codec, petal_error *error);

/* Whether `stored` bytes can expand to `raw`. This bounds the memory that a block may ask for. */
bool pt_codec_can_expand(pt_codec codec, uint32_t stored, uint32_t raw);

/* The room that pt_compress needs for `size` bytes. */
size_t pt_compress_bound(size_t size);

/* Sets `*size` to the compressed size, or to 0 if that would save less than an eighth. False if memory is
 * short. */
PT_MUST_USE bool pt_compress(pt_compressor *compressor, petal_slice raw, uint8_t *out, size_t *size);

/* Safe on any input. PETAL_CORRUPT unless it yields exactly `size` bytes. The codec must have passed
 * pt_codec_check, and not be PT_CODEC_NONE. */
PT_MUST_USE petal_status pt_decompress(pt_decompressor *decompressor, pt_codec codec, petal_slice compressed,
                                       uint8_t *out, size_t size, petal_error *error);

#endif
