/* A standalone filter as bytes.
 *
 *   header   "PetalBF\n" | version (u32) | kind (u32) | seed (u64) | capacity (u64) | error rate (f64) |
 *            region bits or growth (u32) | stage count (u32)
 *   stages   bits (u64) | probes (u32) | level (u32) | cells
 *   regions  a deletable filter's map
 *   checksum XXH3 (u64) of all before it
 *
 * Every version keeps the magic, the version and the checksum in these places, so that damage cannot pass for
 * a later release.
 *
 * Invariant: no size is believed before the bytes that it describes have been seen, so reading takes memory
 * in proportion to the input. */
#include "base/alloc.h"
#include "base/slice.h"
#include "bloom/filter.h"
#include "bloom/plan.h"

#include <inttypes.h>

#define MAGIC "PetalBF\n"
#define MAGIC_SIZE 8
#define VERSION 1
#define HEADER_SIZE 48
#define STAGE_HEADER_SIZE 16
#define CHECKSUM_SIZE 8

/* ---- Writing ---- */

static uint8_t *put_u32(uint8_t *next, uint32_t value)
{
    pt_store_u32(next, value);
    return next + sizeof value;
}

static uint8_t *put_u64(uint8_t *next, uint64_t value)
{
    pt_store_u64(next, value);
    return next + sizeof value;
}

static petal_slice cells_of(const petal_bloom *filter, const pt_stage *stage)
{
    return pt_slice(stage->cells, (size_t)pt_bytes_for(pt_cell_bits(filter->options.kind, stage->bits)));
}

static petal_slice regions_of(const petal_bloom *filter)
{
    return pt_slice(filter->collided, (size_t)pt_bytes_for(pt_region_count(&filter->options)));
}

static void encode(const petal_bloom *filter, uint8_t *bytes)
{
    const petal_bloom_options *options = &filter->options;
    uint64_t rate = 0;
    memcpy(&rate, &options->error_rate, sizeof rate);
    uint8_t *next = pt_store_bytes(bytes, pt_slice(MAGIC, MAGIC_SIZE));
    next = put_u32(next, VERSION);
    next = put_u32(next, (uint32_t)options->kind);
    next = put_u64(next, options->seed);
    next = put_u64(next, options->capacity);
    next = put_u64(next, rate);
    next = put_u32(next, options->kind == PETAL_BLOOM_SCALABLE ? options->growth : options->region_bits);
    next = put_u32(next, filter->stage_count);
    for (uint32_t i = 0; i < filter->stage_count; i++) {
        const pt_stage *stage = &filter->stages[i];
        next = put_u64(next, stage->bits);
        next = put_u32(next, stage->probes);
        next = put_u32(next, stage->level);
        next = pt_store_bytes(next, cells_of(filter, stage));
    }
    next = pt_store_bytes(next, regions_of(filter));
    put_u64(next, pt_hash(pt_slice(bytes, (size_t)(next - bytes))));
}

petal_status petal_bloom_to_bytes(const petal_bloom *filter, petal_buffer *out, petal_error *error)
{
    if (!filter || !out)
        return pt_error_null(error, filter ? "out" : "filter");
    size_t size = HEADER_SIZE + regions_of(filter).size + CHECKSUM_SIZE;
    for (uint32_t i = 0; i < filter->stage_count; i++)
        size += STAGE_HEADER_SIZE + cells_of(filter, &filter->stages[i]).size;
    uint8_t *bytes = pt_alloc(size + 1);
    if (!bytes)
        return pt_error_no_memory(error);
    encode(filter, bytes);
    bytes[size] = 0;
    petal_buffer_free(out);
    *out = (petal_buffer){.data = bytes, .size = size, .capacity = size + 1};
    return PETAL_OK;
}

/* ---- Reading ---- */

/* Checks the magic, checksum and version, and gives a reader over what lies between. */
static petal_status open_bytes(petal_slice bytes, pt_reader *reader, petal_error *error)
{
    if (!pt_slice_starts_with(bytes, pt_slice(MAGIC, MAGIC_SIZE)))
        return pt_error_set(error, PETAL_CORRUPT, "not a Petal filter: no magic number at offset 0");
    const size_t size = bytes.size - CHECKSUM_SIZE;
    if (size < MAGIC_SIZE + sizeof(uint32_t) ||
        pt_hash(pt_slice(bytes.data, size)) != pt_load_u64((const uint8_t *)bytes.data + size))
        return pt_error_set(error, PETAL_CORRUPT,
                            "the filter is damaged or cut short: bad checksum at offset %zu", size);
    *reader = pt_reader_over(pt_slice(bytes.data, size));
    pt_read_bytes(reader, MAGIC_SIZE);
    const uint32_t version = pt_read_u32(reader);
    if (version != VERSION)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "filter format %" PRIu32 " needs a later release than Petal " PETAL_VERSION,
                            version);
    return PETAL_OK;
}

/* Reads an array of bits. What is left of its last byte must be zero. */
static petal_status read_bits(pt_reader *reader, uint64_t count, petal_slice *out, petal_error *error)
{
    *out = pt_read_bytes(reader, pt_bytes_for(count));
    if (reader->failed)
        return pt_error_set(error, PETAL_CORRUPT, "the filter is shorter than its header says");
    if (count % 8 && ((const uint8_t *)out->data)[count / 8] >> (count % 8))
        return pt_error_set(error, PETAL_CORRUPT, "the filter has bits set past its end");
    return PETAL_OK;
}

/* Reads a stage and adds it to `*filter`, which the first stage makes. */
static petal_status read_stage(pt_reader *reader, petal_bloom_options options, petal_bloom **filter,
                               petal_error *error)
{
    options.bits = pt_read_u64(reader);
    options.probes = pt_read_u32(reader);
    const uint32_t level = pt_read_u32(reader);
    const petal_status status = pt_plan_check_complete(&options, error);
    if (status == PETAL_INVALID)
        return pt_error_wrap(error, PETAL_CORRUPT, "bad filter header");
    TRY(status);
    petal_slice cells;
    TRY(read_bits(reader, pt_cell_bits(options.kind, options.bits), &cells, error));

    const bool in_order = *filter ? level >= (*filter)->stages[(*filter)->stage_count - 1].level : level == 0;
    /* The next stage is sized from this one's capacity, which must therefore be a real one. */
    if (!in_order ||
        (options.kind == PETAL_BLOOM_SCALABLE && pt_stage_capacity(&options, level) > options.bits))
        return pt_error_set(error, PETAL_CORRUPT, "bad filter header: a stage does not fit its level");

    pt_stage *stage = NULL;
    if (*filter) {
        TRY(pt_stage_insert(*filter, options.bits, options.probes, level, &stage, error));
    } else {
        TRY(pt_bloom_make(&options, filter, error));
        stage = (*filter)->stages;
    }
    pt_store_bytes(stage->cells, cells);
    if (options.kind == PETAL_BLOOM_SCALABLE)
        stage->set_bits = pt_bits_count(stage->cells, stage->bits);
    return PETAL_OK;
}

/* After a failure, `*filter` may be half built. */
static petal_status decode(pt_reader *reader, petal_bloom **filter, petal_error *error)
{
    petal_bloom_options options = {0};
    options.kind = (petal_bloom_kind)pt_read_u32(reader);
    options.seed = pt_read_u64(reader);
    options.capacity = pt_read_u64(reader);
    const uint64_t rate = pt_read_u64(reader);
    memcpy(&options.error_rate, &rate, sizeof rate);
    *(options.kind == PETAL_BLOOM_SCALABLE ? &options.growth : &options.region_bits) = pt_read_u32(reader);
    const uint32_t stage_count = pt_read_u32(reader);

    TRY(read_stage(reader, options, filter, error));
    if (stage_count == 0 || stage_count > (options.kind == PETAL_BLOOM_SCALABLE ? PT_MAX_STAGES : 1))
        return pt_error_set(error, PETAL_CORRUPT, "bad filter header: %" PRIu32 " stages", stage_count);
    for (uint32_t i = 1; i < stage_count; i++)
        TRY(read_stage(reader, options, filter, error));

    petal_slice regions;
    TRY(read_bits(reader, pt_region_count(&(*filter)->options), &regions, error));
    if ((*filter)->collided)
        pt_store_bytes((*filter)->collided, regions);
    if (reader->left)
        return pt_error_set(error, PETAL_CORRUPT, "the filter is longer than its header says");
    return PETAL_OK;
}

petal_status petal_bloom_from_bytes(petal_slice bytes, petal_bloom **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    if (!bytes.data && bytes.size)
        return pt_error_null(error, "bytes.data");
    pt_reader reader;
    TRY(open_bytes(bytes, &reader, error));
    petal_bloom *filter = NULL;
    const petal_status status = decode(&reader, &filter, error);
    if (status == PETAL_OK)
        *out = filter;
    else
        petal_bloom_free(filter);
    return status;
}
