#include "bloom/counting.h"

/* Adds 1 or -1, unless the counter is stuck. Returns its value before. */
static uint32_t count(uint8_t *counters, uint64_t position, int step)
{
    const uint32_t before = pt_counter(counters, position);
    PT_ASSERT(before > 0 || step > 0); /* It would borrow from its neighbour. */
    if (before != PT_STUCK_COUNTER)
        counters[position / 2] = (uint8_t)(counters[position / 2] + (step * (1 << (position % 2 * 4))));
    return before;
}

static bool count_up(const pt_stage *stage, uint64_t hash, uint32_t probes)
{
    bool met_zero = false;
    for (uint32_t probe = 0; probe < probes; probe++)
        met_zero |= count(stage->cells, pt_next_position(stage, &hash), 1) == 0;
    return met_zero;
}

bool pt_counting_add(const pt_stage *stage, uint64_t hash)
{
    return count_up(stage, hash, stage->probes);
}

bool pt_counting_may_contain(const pt_stage *stage, uint64_t hash)
{
    return pt_all_cells_set(stage, hash, true);
}

bool pt_counting_remove(const pt_stage *stage, uint64_t hash)
{
    bool changed = false;
    uint64_t series = hash;
    for (uint32_t probe = 0; probe < stage->probes; probe++) {
        const uint64_t position = pt_next_position(stage, &series);
        if (pt_counter(stage->cells, position) == 0) {
            /* Surely absent, so undo. Asking first would miss an item that probes a counter of 1 twice. */
            count_up(stage, hash, probe);
            return false;
        }
        changed |= count(stage->cells, position, -1) != PT_STUCK_COUNTER;
    }
    return changed;
}

static unsigned add_counters(unsigned a, unsigned b)
{
    return a + b < PT_STUCK_COUNTER ? a + b : PT_STUCK_COUNTER;
}

void pt_counting_merge(const pt_stage *stage, const pt_stage *other)
{
    for (uint64_t i = 0; i < (stage->bits + 1) / 2; i++) {
        const unsigned a = stage->cells[i];
        const unsigned b = other->cells[i];
        stage->cells[i] = (uint8_t)(add_counters(a & 0xf, b & 0xf) | (add_counters(a >> 4, b >> 4) << 4));
    }
}
