#include "base/compress.h"

#include <lz4.h>

size_t pt_compress_bound(size_t size)
{
    return size + size / 255 + 16;
}

size_t pt_compress(petal_slice raw, uint8_t *out)
{
    if (raw.size > LZ4_MAX_INPUT_SIZE)
        return 0;
    const int size =
        LZ4_compress_default(raw.data, (char *)out, (int)raw.size, (int)pt_compress_bound(raw.size));
    return size > 0 && (size_t)size < raw.size - raw.size / 8 ? (size_t)size : 0;
}

bool pt_decompress(petal_slice compressed, uint8_t *out, size_t size)
{
    if (compressed.size > LZ4_MAX_INPUT_SIZE || size > LZ4_MAX_INPUT_SIZE)
        return false;
    return LZ4_decompress_safe(compressed.data, (char *)out, (int)compressed.size, (int)size) == (int)size;
}
