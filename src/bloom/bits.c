#include "bloom/bits.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "filter/blocked.h"

#include <inttypes.h>

petal_status pt_bits_new(uint64_t count, uint8_t **out, petal_error *error)
{
    const uint64_t size = (count + PT_LINE_BITS - 1) / PT_LINE_BITS * PT_LINE_BYTES;
    *out = size <= SIZE_MAX / 2 ? pt_alloc_lines((size_t)size) : NULL;
    if (!*out)
        return pt_error_set(error, PETAL_NO_MEMORY, "out of memory for a filter of %" PRIu64 " bytes", size);
    return PETAL_OK;
}

uint64_t pt_bits_count_union(const uint8_t *bits, const uint8_t *other, uint64_t count)
{
    uint64_t set = 0;
    for (uint64_t i = 0; i < pt_bytes_for(count); i += 8)
        set += pt_count_ones(pt_load_u64(bits + i) | pt_load_u64(other + i));
    return set;
}

uint64_t pt_bits_count(const uint8_t *bits, uint64_t count)
{
    return pt_bits_count_union(bits, bits, count);
}

void pt_bits_merge(uint8_t *bits, const uint8_t *other, uint64_t count)
{
    for (uint64_t i = 0; i < pt_bytes_for(count); i += 8)
        pt_store_u64(bits + i, pt_load_u64(bits + i) | pt_load_u64(other + i));
}
