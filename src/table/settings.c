#include "table/settings.h"

#include "filter/filter.h"

#include <inttypes.h>

#define MIN_MEMTABLE_SIZE (UINT64_C(1) << 10)
#define MAX_MEMTABLE_SIZE (UINT64_C(16) << 30)
#define MIN_BLOCK_SIZE 64
#define MAX_BLOCK_SIZE (1 << 20)
#define PREFIX_SEED 1

static const pt_field fields[] = {
    {PT_OPTIONAL_TAG(1), PT_FIELD_NUMBER, offsetof(pt_settings, memtable_size)},
    {PT_OPTIONAL_TAG(2), PT_FIELD_NUMBER, offsetof(pt_settings, bits_per_key)},
    {PT_OPTIONAL_TAG(3), PT_FIELD_NUMBER, offsetof(pt_settings, filter)},
    {PT_OPTIONAL_TAG(4), PT_FIELD_NUMBER, offsetof(pt_settings, budget)},
    {PT_OPTIONAL_TAG(5), PT_FIELD_NUMBER, offsetof(pt_settings, compression)},
    {PT_OPTIONAL_TAG(6), PT_FIELD_NUMBER, offsetof(pt_settings, block_size)},
    {PT_OPTIONAL_TAG(7), PT_FIELD_NUMBER, offsetof(pt_settings, prefix.length)},
    {PT_OPTIONAL_TAG(8), PT_FIELD_NUMBER, offsetof(pt_settings, prefix.delimiter)},
    {0}};

pt_settings pt_settings_default(void)
{
    return (pt_settings){.memtable_size = 32 << 20,
                         .bits_per_key = 10,
                         .filter = PETAL_FILTER_BLOOM,
                         .budget = PETAL_BUDGET_SHARED,
                         .compression = PETAL_COMPRESSION_LZ4,
                         .block_size = 4096};
}

static petal_status check_range(const char *name, uint64_t value, uint64_t least, uint64_t most,
                                petal_status failure, petal_error *error)
{
    if (value >= least && value <= most)
        return PETAL_OK;
    return pt_error_set(error, failure, "%s is %" PRIu64 ", but must be from %" PRIu64 " to %" PRIu64, name,
                        value, least, most);
}

/* `failure` is for a bad number. An unknown choice may come from a later release, and is
 * always unsupported. */
static petal_status check(const pt_settings *settings, petal_status failure, petal_error *error)
{
    TRY(check_range("memtable_size", settings->memtable_size, MIN_MEMTABLE_SIZE, MAX_MEMTABLE_SIZE, failure,
                    error));
    TRY(check_range("block_size", settings->block_size, MIN_BLOCK_SIZE, MAX_BLOCK_SIZE, failure, error));
    TRY(check_range("prefix_length", settings->prefix.length, 0, PETAL_MAX_KEY_SIZE, failure, error));
    TRY(check_range("prefix_delimiter", settings->prefix.delimiter, 0, PETAL_ZERO_BYTE, failure, error));
    if (settings->prefix.length && settings->prefix.delimiter)
        return pt_error_set(error, failure, "set prefix_length or prefix_delimiter, not both");
    if (!(settings->bits_per_key >= PT_MIN_FILTER_BITS && settings->bits_per_key <= PT_MAX_FILTER_BITS))
        return pt_error_set(error, failure, "filter_bits_per_key is %g, but must be from %g to %g",
                            settings->bits_per_key, PT_MIN_FILTER_BITS, PT_MAX_FILTER_BITS);
    TRY(check_range("filter", settings->filter, 1, PETAL_FILTER_NONE, PETAL_UNSUPPORTED, error));
    TRY(check_range("filter_budget", settings->budget, 1, PETAL_BUDGET_UNIFORM, PETAL_UNSUPPORTED, error));
    TRY(check_range("compression", settings->compression, 1, PETAL_COMPRESSION_ZSTD, PETAL_UNSUPPORTED,
                    error));
    return pt_codec_check(pt_settings_codec(settings), error);
}

static void override(uint64_t *setting, uint64_t option)
{
    if (option)
        *setting = option;
}

petal_status pt_settings_apply(pt_settings *settings, const petal_options *options, petal_error *error)
{
    override(&settings->memtable_size, options->memtable_size);
    override(&settings->filter, (uint32_t)options->filter);
    override(&settings->budget, (uint32_t)options->filter_budget);
    override(&settings->compression, (uint32_t)options->compression);
    override(&settings->block_size, options->block_size);
    if (options->filter_bits_per_key != 0)
        settings->bits_per_key = options->filter_bits_per_key;
    if (options->prefix_length || options->prefix_delimiter)
        settings->prefix =
            (pt_prefix_rule){options->prefix_length == PETAL_NO_PREFIX ? 0 : options->prefix_length,
                             options->prefix_delimiter};
    return check(settings, PETAL_INVALID, error);
}

bool pt_settings_equal(const pt_settings *a, const pt_settings *b)
{
    return a->memtable_size == b->memtable_size && a->bits_per_key == b->bits_per_key &&
           a->filter == b->filter && a->budget == b->budget && a->compression == b->compression &&
           a->block_size == b->block_size && a->prefix.length == b->prefix.length &&
           a->prefix.delimiter == b->prefix.delimiter;
}

void pt_settings_export(const pt_settings *settings, petal_options *options)
{
    options->memtable_size = settings->memtable_size;
    options->filter_bits_per_key = settings->bits_per_key;
    options->filter = (petal_filter_kind)settings->filter;
    options->filter_budget = (petal_filter_budget)settings->budget;
    options->compression = (petal_compression)settings->compression;
    options->block_size = (uint32_t)settings->block_size;
    options->prefix_length = settings->prefix.length || settings->prefix.delimiter
                                 ? (uint32_t)settings->prefix.length
                                 : PETAL_NO_PREFIX;
    options->prefix_delimiter = (uint32_t)settings->prefix.delimiter;
}

void pt_settings_encode(const pt_settings *settings, pt_buffer *out)
{
    pt_tagged_encode(out, fields, settings);
}

petal_status pt_settings_decode(petal_slice bytes, pt_settings *settings, petal_error *error)
{
    *settings = (pt_settings){0};
    TRY(pt_tagged_decode(bytes, fields, settings, error));
    return check(settings, PETAL_CORRUPT, error);
}

bool pt_prefix_of(pt_prefix_rule rule, petal_slice key, petal_slice *prefix)
{
    uint64_t size = rule.length;
    if (rule.delimiter && key.size) {
        const uint8_t *end = memchr(key.data, (uint8_t)rule.delimiter, key.size);
        size = end ? (uint64_t)(end - (const uint8_t *)key.data) + 1 : 0;
    }
    if (size == 0 || size > key.size)
        return false;
    *prefix = pt_slice(key.data, (size_t)size);
    return true;
}

uint64_t pt_prefix_hash(petal_slice prefix)
{
    return pt_hash_seeded(prefix, PREFIX_SEED);
}
