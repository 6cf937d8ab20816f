#include "filter/filter.h"

#include "base/slice.h"
#include "filter/maths.h"

#include <inttypes.h>
#include <math.h>

#define TRAILER_SIZE 13
#define PREFETCH_AHEAD 16

enum { STORED_BLOOM = 1, STORED_RIBBON = 2 };

/* ---- Choosing a shape ---- */

/* Held to the limits and rounded to 1/1024, so that the last digits of a machine's logarithms
 * change no byte. */
static double clamp_bits(double bits_per_key)
{
    return round(fmin(fmax(bits_per_key, PT_MIN_FILTER_BITS), PT_MAX_FILTER_BITS) * 1024) / 1024;
}

static pt_blocked plan_bloom(uint64_t count, double bits_per_key)
{
    /* The bits per key from which one more probe lowers pt_blocked_rate. */
    static const double steps[] = {2.1, 3.6, 5.15, 6.7, 8.35, 10.1, 11.95, 13.95, 16.15, 18.55, 21.2};
    const double lines = fmax(ceil((double)count * clamp_bits(bits_per_key) / PT_LINE_BITS), 1);
    uint32_t probes = 1;
    while (probes <= sizeof steps / sizeof steps[0] &&
           lines * PT_LINE_BITS >= steps[probes - 1] * (double)count)
        probes++;
    return pt_blocked_shape((uint64_t)lines, probes);
}

static pt_ribbon plan_ribbon(uint64_t count, double bits_per_key)
{
    return pt_ribbon_plan(count, clamp_bits(bits_per_key));
}

size_t pt_filter_size(petal_filter_kind kind, uint64_t count, double bits_per_key)
{
    if (kind != PETAL_FILTER_RIBBON)
        return ((size_t)plan_bloom(count, bits_per_key).lines * PT_LINE_BYTES) + TRAILER_SIZE;
    const pt_ribbon shape = plan_ribbon(count, bits_per_key);
    return pt_ribbon_offset(&shape, shape.groups) + TRAILER_SIZE;
}

double pt_filter_predicted_rate(petal_filter_kind kind, uint64_t count, double bits_per_key)
{
    if (kind == PETAL_FILTER_NONE)
        return 1;
    if (kind == PETAL_FILTER_RIBBON) {
        const pt_ribbon shape = plan_ribbon(count, bits_per_key);
        return pt_ribbon_rate(&shape);
    }
    const pt_blocked shape = plan_bloom(count, bits_per_key);
    return pt_blocked_rate(shape.lines, count, shape.probes).mean;
}

/* ---- Building and parsing ---- */

static void build_bloom(const pt_blocked *shape, uint64_t seed, const uint64_t *hashes, size_t count,
                        uint8_t *bits)
{
    memset(bits, 0, (size_t)shape->lines * PT_LINE_BYTES);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            PT_PREFETCH_TO_WRITE(bits + pt_blocked_offset(shape, pt_mix(hashes[i + PREFETCH_AHEAD] ^ seed)));
        const uint64_t hash = pt_mix(hashes[i] ^ seed);
        pt_blocked_set(bits + pt_blocked_offset(shape, hash), (uint32_t)hash, shape->probes);
    }
}

static void store_trailer(uint8_t *trailer, uint64_t seed, uint32_t parameter, uint8_t kind)
{
    pt_store_u64(trailer, seed);
    pt_store_u32(trailer + 8, parameter);
    trailer[12] = kind;
}

static bool has_all(petal_slice bytes, const uint64_t *hashes, size_t count)
{
    pt_filter filter;
    bool all = pt_filter_parse(bytes, &filter, NULL) == PETAL_OK;
    for (size_t i = 0; all && i < count; i++)
        all = pt_filter_may_contain(&filter, hashes[i]);
    return all;
}

petal_status pt_filter_build(petal_filter_kind kind, double bits_per_key, uint64_t seed,
                             const uint64_t *hashes, size_t count, uint8_t *out, petal_error *error)
{
    uint8_t *trailer = out + pt_filter_size(kind, count, bits_per_key) - TRAILER_SIZE;
    if (kind == PETAL_FILTER_RIBBON) {
        const pt_ribbon shape = plan_ribbon(count, bits_per_key);
        TRY(pt_ribbon_build(&shape, &seed, hashes, count, out, error));
        store_trailer(trailer, seed, shape.groups, STORED_RIBBON);
    } else {
        const pt_blocked shape = plan_bloom(count, bits_per_key);
        store_trailer(trailer, seed, shape.probes, STORED_BLOOM);
        build_bloom(&shape, seed, hashes, count, out);
    }
    PT_ASSERT(has_all(pt_slice(out, (size_t)(trailer - out) + TRAILER_SIZE), hashes, count));
    return PETAL_OK;
}

static petal_status parse_bloom(size_t size, uint32_t probes, pt_filter *out, petal_error *error)
{
    if (size == 0 || size % PT_LINE_BYTES || probes == 0 || probes > PETAL_MAX_PROBES)
        return pt_error_set(error, PETAL_CORRUPT, "no Bloom filter has %zu bytes and %" PRIu32 " probes",
                            size, probes);
    out->kind = PETAL_FILTER_BLOOM;
    out->bloom = pt_blocked_shape(size / PT_LINE_BYTES, probes);
    return PETAL_OK;
}

static petal_status parse_ribbon(size_t size, uint32_t groups, pt_filter *out, petal_error *error)
{
    const uint64_t words = size / sizeof(uint64_t);
    if (size == 0 || size % sizeof(uint64_t) || groups < PT_RIBBON_SPAN ||
        words > (uint64_t)groups * PT_RIBBON_MAX_COLUMNS)
        return pt_error_set(error, PETAL_CORRUPT, "no ribbon filter has %zu bytes and %" PRIu32 " groups",
                            size, groups);
    out->kind = PETAL_FILTER_RIBBON;
    out->ribbon = pt_ribbon_shape(groups, words);
    return PETAL_OK;
}

petal_status pt_filter_parse(petal_slice bytes, pt_filter *out, petal_error *error)
{
    if (bytes.size < TRAILER_SIZE)
        return pt_error_set(error, PETAL_CORRUPT, "a filter of %zu bytes is too short", bytes.size);
    pt_reader reader = pt_reader_over(bytes);
    const petal_slice bits = pt_read_bytes(&reader, bytes.size - TRAILER_SIZE);
    *out = (pt_filter){.bits = bits.data, .seed = pt_read_u64(&reader)};
    const uint32_t parameter = pt_read_u32(&reader);
    const uint8_t kind = pt_read_u8(&reader);
    if (kind == STORED_BLOOM)
        return parse_bloom(bits.size, parameter, out, error);
    if (kind == STORED_RIBBON)
        return parse_ribbon(bits.size, parameter, out, error);
    return pt_error_set(error, PETAL_UNSUPPORTED,
                        "filter kind %d needs a later release than Petal " PETAL_VERSION, kind);
}

void pt_filter_explain(const pt_filter *filter, uint64_t hash, petal_filter_probe *out)
{
    hash = pt_mix(hash ^ filter->seed);
    if (filter->kind == PETAL_FILTER_BLOOM)
        pt_blocked_explain(&filter->bloom, filter->bits, hash, out);
    else
        pt_ribbon_explain(&filter->ribbon, filter->bits, hash, out);
}
