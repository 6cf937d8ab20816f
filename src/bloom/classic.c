#include "bloom/classic.h"

uint32_t pt_classic_add(const pt_stage *stage, uint64_t hash)
{
    /* A copy, or each store of a byte would make the compiler load the fields again. */
    const pt_stage local = *stage;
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
