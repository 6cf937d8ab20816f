/* What a standalone filter is made of. Every kind is one or more stages, and a stage is an array of cells:
 * bits, or 4-bit counters, low ones first in each byte. Only a scalable filter has more than one stage.
 *
 * An item is hashed once. A blocked filter takes a line and its bits from that hash (filter/blocked.h). The
 * other kinds use it as the seed of a series of random numbers, one for each probe.
 *
 * Invariant: every cell that an added item probes is nonzero, until that item is removed. */
#ifndef PT_BLOOM_STAGE_H
#define PT_BLOOM_STAGE_H

#include "base/error.h"
#include "base/hash.h"
#include "bloom/bits.h"
#include "filter/blocked.h"

#include <petal/bloom.h>

#define PT_STUCK_COUNTER 15
#define PT_MAX_STAGES 1024

/* One probe is a coin toss, which the CPU cannot predict. A few together nearly always say no, and wait for
 * memory at the same time. */
#define PT_PROBES_PER_BRANCH 4

typedef struct pt_stage {
    uint8_t *cells; /* Padded with zeros to whole lines. */
    uint64_t bits;  /* How many cells. */
    uint32_t probes;
    /* Scalable only. */
    uint32_t level; /* How often the filter had grown when this stage was made. */
    uint64_t set_bits;
    uint64_t set_limit; /* With more bits set, the stage would pass its share of the rate. */
} pt_stage;

struct petal_bloom {
    petal_bloom_options options; /* With no field left "default". */
    pt_stage *stages;            /* In order of level. Items go to the last. */
    uint32_t stage_count;
    pt_blocked blocked; /* Blocked only. */
    uint8_t *collided;  /* Deletable only: a bit for each region, padded like the cells. */
};

/* ---- Cells ---- */

/* Where an item's series starts. Each level has its own, so that stages make independent mistakes. */
static inline uint64_t pt_stage_hash(const pt_stage *stage, uint64_t hash)
{
    return stage->level ? pt_mix(hash + stage->level) : hash;
}

/* A linear congruential generator, with a multiplier of Steele and Vigna's. Only its low bits are weak, and a
 * position rests on the high ones. Few instructions matter here: they let the CPU run ahead to more cache
 * misses. */
static inline uint64_t pt_next_position(const pt_stage *stage, uint64_t *hash)
{
    *hash = (*hash * UINT64_C(0xd1342543de82ef95)) + 1;
    return pt_fastrange(*hash, stage->bits);
}

static inline uint32_t pt_counter(const uint8_t *counters, uint64_t position)
{
    return (uint32_t)(counters[position / 2] >> (position % 2 * 4)) & 0xf;
}

static inline bool pt_next_cell_is_set(const pt_stage *stage, uint64_t *hash, bool counters)
{
    const uint64_t position = pt_next_position(stage, hash);
    return counters ? pt_counter(stage->cells, position) != 0 : pt_bit(stage->cells, position);
}

static inline bool pt_all_cells_set(const pt_stage *stage, uint64_t hash, bool counters)
{
    bool all_set = true;
    uint32_t left = stage->probes;
    for (; left >= PT_PROBES_PER_BRANCH; left -= PT_PROBES_PER_BRANCH) {
        for (int i = 0; i < PT_PROBES_PER_BRANCH; i++)
            all_set &= pt_next_cell_is_set(stage, &hash, counters);
        if (!all_set)
            return false;
    }
    for (; left > 0; left--)
        all_set &= pt_next_cell_is_set(stage, &hash, counters);
    return all_set;
}

/* The bits that a stage's cells take. */
static inline uint64_t pt_cell_bits(petal_bloom_kind kind, uint64_t cells)
{
    return kind == PETAL_BLOOM_COUNTING ? cells * 4 : cells;
}

static inline uint64_t pt_region_count(const petal_bloom_options *options)
{
    return options->region_bits ? (options->bits + options->region_bits - 1) / options->region_bits : 0;
}

/* Adds an empty stage, in its place by level. `out` is good until the next stage is added. */
PT_MUST_USE petal_status pt_stage_insert(petal_bloom *filter, uint64_t bits, uint32_t probes, uint32_t level,
                                         pt_stage **out, petal_error *error);

#endif
