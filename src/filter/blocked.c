#include "filter/blocked.h"

#include "base/compiler.h"

#include <string.h>

#if defined(PT_AVX2)
#include <immintrin.h>
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#endif

#define LANES 8
#define POSITION_SHIFT 23 /* Leaves the top 9 of 32 bits. */

/* Odd random numbers, and part of the file format. The usual shortcut, position = a + probe * b, has only
 * 2^18 patterns in a line, which puts a floor under the rate. These give 2^32. */
static const uint32_t multipliers[PETAL_MAX_PROBES] = {
    0xe220a839, 0x6e789e6b, 0x06c45d19, 0xf88bb8a9, 0x1b39896b, 0x53cb9f0d, 0x2c829abf, 0xc584133b,
    0x3ee57891, 0xf3b8488d, 0x657eecdd, 0xc2d326e1, 0x8621a03f, 0x8e1f7555, 0xb54e0f17, 0x84bb3f97,
    0x7d29825d, 0xc3cf1711, 0x3466e9a1, 0xd81a8d2b, 0xdb01602b, 0xa9038a93, 0xedf5f1d9, 0x54496ad7,
    0xdd7c01d5, 0x935e82f1, 0x69b82ebd, 0x40d29eb5, 0xa2f09dab, 0xee521d7b, 0xf16952ef, 0x377d35df,
};

static inline uint32_t position_of(uint32_t hash, uint32_t probe)
{
    return (hash * multipliers[probe]) >> POSITION_SHIFT;
}

static inline bool is_set(const uint8_t *line, uint32_t position)
{
    return (line[position / 8] >> (position % 8)) & 1;
}

uint32_t pt_blocked_position(uint32_t hash, uint32_t probe)
{
    return position_of(hash, probe);
}

void pt_blocked_set(uint8_t *line, uint32_t hash, uint32_t probes)
{
    for (uint32_t probe = 0; probe < probes; probe++) {
        const uint32_t position = position_of(hash, probe);
        line[position / 8] |= (uint8_t)(1U << (position % 8));
    }
}

bool pt_blocked_test_portable(const uint8_t *line, uint32_t hash, uint32_t probes)
{
    /* Each probe is a coin toss, so stopping at the first clear bit costs more in wrong branch predictions
     * than it saves. */
    bool all_set = true;
    for (uint32_t probe = 0; probe < probes; probe++)
        all_set &= is_set(line, position_of(hash, probe));
    return all_set;
}

#if defined(PT_AVX2)

static bool has_vector_unit(void)
{
    return pt_has_avx2();
}

/* The line is sixteen 32-bit words in two registers. Of a product's top 9 bits, the first picks the register,
 * three pick the word and five the bit. */
PT_AVX2 bool pt_blocked_test_vector(const uint8_t *line, uint32_t hash, uint32_t probes)
{
    const __m256 low = _mm256_loadu_ps((const void *)line);
    const __m256 high = _mm256_loadu_ps((const void *)(line + 32));
    const __m256i hashes = _mm256_set1_epi32((int)hash);
    for (const uint32_t *next = multipliers;; next += LANES, probes -= LANES) {
        const __m256i products = _mm256_mullo_epi32(hashes, _mm256_loadu_si256((const void *)next));
        const __m256i indexes = _mm256_srli_epi32(products, 28);
        const __m256 words =
            _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, indexes), _mm256_permutevar8x32_ps(high, indexes),
                             _mm256_castsi256_ps(products));
        /* Shift each probed bit to the top of its word, and gather the eight top bits. */
        const __m256i shifts =
            _mm256_andnot_si256(_mm256_srli_epi32(products, POSITION_SHIFT), _mm256_set1_epi32(31));
        const int set =
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_castps_si256(words), shifts)));
        const uint32_t passed = pt_trailing_zeros(~(unsigned)set);
        if (probes <= LANES || passed < LANES)
            return passed >= probes;
    }
}

#elif defined(__AARCH64EL__)

static bool has_vector_unit(void)
{
    return true;
}

/* The line is a table of 64 bytes in four registers, and one instruction looks eight of them up. */
bool pt_blocked_test_vector(const uint8_t *line, uint32_t hash, uint32_t probes)
{
    static const uint8_t lanes[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint8x16x4_t table = {
        {vld1q_u8(line), vld1q_u8(line + 16), vld1q_u8(line + 32), vld1q_u8(line + 48)}};
    for (uint32_t first = 0;; first += LANES) {
        const uint16x8_t tops =
            vcombine_u16(vshrn_n_u32(vmulq_n_u32(vld1q_u32(&multipliers[first]), hash), 16),
                         vshrn_n_u32(vmulq_n_u32(vld1q_u32(&multipliers[first + 4]), hash), 16));
        const uint8x8_t bytes = vqtbl4_u8(table, vmovn_u16(vshrq_n_u16(tops, 10)));
        const uint8x8_t shifts = vand_u8(vshrn_n_u16(tops, 7), vdup_n_u8(7));
        const uint8x8_t in_use = vclt_u8(vld1_u8(lanes), vdup_n_u8((uint8_t)(probes - first)));
        const uint8x8_t wanted = vshl_u8(vshr_n_u8(in_use, 7), vreinterpret_s8_u8(shifts));
        const bool all_set = vget_lane_u64(vreinterpret_u64_u8(vbic_u8(wanted, bytes)), 0) == 0;
        if (first + LANES >= probes)
            return all_set;
        if (!all_set)
            return false;
    }
}

#else

static bool has_vector_unit(void)
{
    return false;
}

bool pt_blocked_test_vector(const uint8_t *line, uint32_t hash, uint32_t probes)
{
    return pt_blocked_test_portable(line, hash, probes);
}

#endif

pt_blocked pt_blocked_shape(uint64_t lines, uint32_t probes)
{
    return (pt_blocked){.lines = lines, .probes = probes, .vector = has_vector_unit()};
}

void pt_blocked_explain(const pt_blocked *shape, const uint8_t *bits, uint64_t hash, petal_filter_probe *out)
{
    *out = (petal_filter_probe){
        .line = pt_fastrange(hash, shape->lines), .lines = shape->lines, .probes = shape->probes};
    memcpy(out->bits, bits + pt_blocked_offset(shape, hash), PT_LINE_BYTES);
    for (uint32_t probe = 0; probe < shape->probes; probe++)
        out->positions[probe] = (uint16_t)position_of((uint32_t)hash, probe);
    while (out->passed < out->probes && is_set(out->bits, out->positions[out->passed]))
        out->passed++;
}
