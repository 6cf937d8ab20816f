/* The blocked Bloom filter keeps all of a key's bits in one 64-byte line, so a lookup costs one cache miss
 * however many probes it makes. The hash's high bits pick the line. Its low 32 bits, times a constant for
 * each probe, give that probe's bit in the top 9 bits of the product. Hashes must be well mixed.
 *
 * Invariant: the vector kernels and the portable one test exactly the same bits. */
#ifndef PT_FILTER_BLOCKED_H
#define PT_FILTER_BLOCKED_H

#include "base/assert.h"
#include "filter/fastrange.h"

#include <petal/inspect.h>

#define PT_LINE_BYTES 64
#define PT_LINE_BITS 512

typedef struct pt_blocked {
    uint64_t lines;
    uint32_t probes; /* 1 to PETAL_MAX_PROBES. */
    bool vector;     /* This CPU can run pt_blocked_test_vector. */
} pt_blocked;

pt_blocked pt_blocked_shape(uint64_t lines, uint32_t probes);

/* Where the hash's line starts, in bytes. */
static inline size_t pt_blocked_offset(const pt_blocked *shape, uint64_t hash)
{
    return (size_t)pt_fastrange(hash, shape->lines) * PT_LINE_BYTES;
}

/* A probe's bit within the line. */
uint32_t pt_blocked_position(uint32_t hash, uint32_t probe);

void pt_blocked_set(uint8_t *line, uint32_t hash, uint32_t probes);
bool pt_blocked_test_portable(const uint8_t *line, uint32_t hash, uint32_t probes);
bool pt_blocked_test_vector(const uint8_t *line, uint32_t hash, uint32_t probes);

static inline bool pt_blocked_test(const pt_blocked *shape, const uint8_t *line, uint64_t hash)
{
    PT_ASSERT(!shape->vector || pt_blocked_test_vector(line, (uint32_t)hash, shape->probes) ==
                                    pt_blocked_test_portable(line, (uint32_t)hash, shape->probes));
    return shape->vector ? pt_blocked_test_vector(line, (uint32_t)hash, shape->probes)
                         : pt_blocked_test_portable(line, (uint32_t)hash, shape->probes);
}

static inline bool pt_blocked_may_contain(const pt_blocked *shape, const uint8_t *bits, uint64_t hash)
{
    return pt_blocked_test(shape, bits + pt_blocked_offset(shape, hash), hash);
}

void pt_blocked_explain(const pt_blocked *shape, const uint8_t *bits, uint64_t hash, petal_filter_probe *out);

#endif
