/* Arrays of bits, and the classic Bloom filter in one. */
#include "base/alloc.h"
#include "base/bytes.h"
#include "bloom/filter.h"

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
        set += (uint64_t)__builtin_popcountll(pt_load_u64(bits + i) | pt_load_u64(other + i));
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

uint32_t pt_classic_add(const pt_stage *stage, uint64_t hash)
{
    const pt_stage local =
        *stage; /* Or each store of a byte would make the compiler load the fields again. */
    uint32_t changed = 0;
    for (uint32_t probe = 0; probe < local.probes; probe++) {
        const uint64_t position = pt_next_position(&local, &hash);
        changed += !pt_bit(local.cells, position);
        pt_set_bit(local.cells, position);
    }
    return changed;
}

bool pt_classic_may_contain(const pt_stage *stage, uint64_t hash)
{
    return pt_all_cells_set(stage, hash, false);
}
