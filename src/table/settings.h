/* The settings that a store keeps in its manifest. None is ever "default" here. */
#ifndef PT_TABLE_SETTINGS_H
#define PT_TABLE_SETTINGS_H

#include "base/compress.h"
#include "format/tagged.h"

/* Which start of a key joins a filter beside the key itself. At most one of the two is set. */
typedef struct pt_prefix_rule {
    uint64_t length;
    uint64_t delimiter; /* 1 to 255, or PETAL_ZERO_BYTE. */
} pt_prefix_rule;

typedef struct pt_settings {
    uint64_t memtable_size;
    double bits_per_key;
    uint64_t filter;      /* A petal_filter_kind. */
    uint64_t budget;      /* A petal_filter_budget. */
    uint64_t compression; /* A petal_compression. */
    uint64_t block_size;
    pt_prefix_rule prefix;
} pt_settings;

/* Those of a new store. */
pt_settings pt_settings_default(void);

static inline pt_codec pt_settings_codec(const pt_settings *settings)
{
    return settings->compression == PETAL_COMPRESSION_LZ4    ? PT_CODEC_LZ4
           : settings->compression == PETAL_COMPRESSION_ZSTD ? PT_CODEC_ZSTD
                                                             : PT_CODEC_NONE;
}

/* Changes the settings for which `options` has a value. A bad value gives PETAL_INVALID. */
PT_MUST_USE petal_status pt_settings_apply(pt_settings *settings, const petal_options *options,
                                           petal_error *error);
bool pt_settings_equal(const pt_settings *a, const pt_settings *b);
void pt_settings_export(const pt_settings *settings, petal_options *options);

void pt_settings_encode(const pt_settings *settings, pt_buffer *out);
PT_MUST_USE petal_status pt_settings_decode(petal_slice bytes, pt_settings *settings, petal_error *error);

/* False if the rule is off, or the key has no such prefix. Every key that starts with `key` has the same one,
 * so this also serves for an iterator's .prefix. */
bool pt_prefix_of(pt_prefix_rule rule, petal_slice key, petal_slice *prefix);

/* Unlike the hash of a key with the same bytes, so that a prefix in a filter is no false positive for it. */
uint64_t pt_prefix_hash(petal_slice prefix);

#endif
