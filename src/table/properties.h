/* What a table says about itself, as tagged fields. The manifest repeats these bytes, so opening a store
 * reads no table, and loading a filter takes one read. */
#ifndef PT_TABLE_PROPERTIES_H
#define PT_TABLE_PROPERTIES_H

#include "entry/expiry_time.h"
#include "format/features.h"
#include "table/frame.h"
#include "table/settings.h"

typedef struct pt_properties {
    /* Keys, both included. In a range table, the bounds around all its ranges: `largest` is then excluded,
     * and empty for "no end". */
    petal_slice smallest, largest;
    uint64_t smallest_sequence, largest_sequence;
    uint64_t entries;
    uint64_t tombstones;
    uint64_t expiring; /* Entries with an expiry time. Like tombstones, they may hide older values. */
    uint64_t shadowed; /* Entries behind a newer one of their key, kept for a snapshot. */
    uint64_t raw_bytes;
    uint64_t range_deletes;  /* A table has entries or range deletes, never both. */
    uint64_t ranges_applied; /* No range delete up to this sequence hides an entry here. */
    uint64_t expiry_due;     /* When a quarter of its raw bytes will have expired, in seconds; 0 for never. */

    pt_handle top_index, filter, ranges;
    pt_handle second_filter, key_hashes; /* See table/second_filter.h and table/summary_filter.h. */
    uint64_t filter_kind;                /* A petal_filter_kind. */
    uint64_t filter_keys;                /* Distinct keys and prefixes, counted even if there is no filter. */
    double filter_bits;                  /* Per key, as asked for. A small filter is rounded up. */
    pt_prefix_rule prefix;
    uint64_t large_values, large_value_bytes; /* Their count, and the size of their frames. */
    uint64_t ingest_sequence; /* Of every entry, if an ingest wrote the table. Its blocks then store 0. */
    uint64_t identity;        /* See table/identity.h. A table from release 1.0 has 0. */
    uint64_t features;        /* Those of format/features.h that it uses. */
} pt_properties;

void pt_properties_encode(const pt_properties *properties, pt_buffer *out);

/* The result borrows `bytes`. */
PT_MUST_USE petal_status pt_properties_decode(petal_slice bytes, uint64_t file_size,
                                              pt_properties *properties, petal_error *error);

static inline uint64_t pt_properties_expiry_due(const pt_properties *properties)
{
    return pt_time_from_seconds(properties->expiry_due);
}

static inline uint64_t pt_properties_filter_bytes(const pt_properties *properties)
{
    return pt_handle_payload_size(properties->filter);
}

#endif
