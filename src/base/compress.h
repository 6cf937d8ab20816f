/* LZ4, in its block format. */
#ifndef PT_BASE_COMPRESS_H
#define PT_BASE_COMPRESS_H

#include <petal/petal.h>

/* No input expands by more than this, which bounds what a block may claim as its size. */
#define PT_MAX_EXPANSION 255

/* The room that pt_compress needs for `size` bytes. */
size_t pt_compress_bound(size_t size);

/* Returns the compressed size, or 0 if that would save less than an eighth. */
size_t pt_compress(petal_slice raw, uint8_t *out);

/* Safe on any input. False unless it yields exactly `size` bytes. */
bool pt_decompress(petal_slice compressed, uint8_t *out, size_t size);

#endif
