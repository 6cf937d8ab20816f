#include "table/properties.h"

#include "filter/filter.h"

#include <inttypes.h>

/* A reader can do without the statistics and the filters, but not without the rest. */
static const pt_field fields[] = {
    {PT_REQUIRED_TAG(1), PT_FIELD_BYTES, offsetof(pt_properties, smallest)},
    {PT_REQUIRED_TAG(2), PT_FIELD_BYTES, offsetof(pt_properties, largest)},
    {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(pt_properties, smallest_sequence)},
    {PT_REQUIRED_TAG(4), PT_FIELD_NUMBER, offsetof(pt_properties, largest_sequence)},
    {PT_REQUIRED_TAG(5), PT_FIELD_NUMBER, offsetof(pt_properties, entries)},
    {PT_OPTIONAL_TAG(6), PT_FIELD_NUMBER, offsetof(pt_properties, tombstones)},
    {PT_OPTIONAL_TAG(7), PT_FIELD_NUMBER, offsetof(pt_properties, shadowed)},
    {PT_OPTIONAL_TAG(8), PT_FIELD_NUMBER, offsetof(pt_properties, raw_bytes)},
    {PT_REQUIRED_TAG(9), PT_FIELD_NUMBER, offsetof(pt_properties, range_deletes)},
    {PT_OPTIONAL_TAG(10), PT_FIELD_NUMBER, offsetof(pt_properties, ranges_applied)},
    {PT_OPTIONAL_TAG(11), PT_FIELD_NUMBER, offsetof(pt_properties, expiry_due)},
    {PT_REQUIRED_TAG(12), PT_FIELD_NUMBER, offsetof(pt_properties, top_index.offset)},
    {PT_REQUIRED_TAG(13), PT_FIELD_NUMBER, offsetof(pt_properties, top_index.size)},
    {PT_OPTIONAL_TAG(14), PT_FIELD_NUMBER, offsetof(pt_properties, filter.offset)},
    {PT_OPTIONAL_TAG(15), PT_FIELD_NUMBER, offsetof(pt_properties, filter.size)},
    {PT_REQUIRED_TAG(16), PT_FIELD_NUMBER, offsetof(pt_properties, ranges.offset)},
    {PT_REQUIRED_TAG(17), PT_FIELD_NUMBER, offsetof(pt_properties, ranges.size)},
    {PT_OPTIONAL_TAG(18), PT_FIELD_NUMBER, offsetof(pt_properties, filter_kind)},
    {PT_OPTIONAL_TAG(19), PT_FIELD_NUMBER, offsetof(pt_properties, filter_keys)},
    {PT_OPTIONAL_TAG(20), PT_FIELD_NUMBER, offsetof(pt_properties, filter_bits)},
    {PT_OPTIONAL_TAG(21), PT_FIELD_NUMBER, offsetof(pt_properties, prefix.length)},
    {PT_OPTIONAL_TAG(22), PT_FIELD_NUMBER, offsetof(pt_properties, prefix.delimiter)},
    {PT_OPTIONAL_TAG(23), PT_FIELD_NUMBER, offsetof(pt_properties, expiring)},
    {PT_REQUIRED_TAG(24), PT_FIELD_NUMBER, offsetof(pt_properties, features)},
    {PT_OPTIONAL_TAG(34), PT_FIELD_NUMBER, offsetof(pt_properties, large_values)},
    {PT_OPTIONAL_TAG(35), PT_FIELD_NUMBER, offsetof(pt_properties, large_value_bytes)},
    {PT_REQUIRED_TAG(36), PT_FIELD_NUMBER, offsetof(pt_properties, ingest_sequence)},
    {PT_OPTIONAL_TAG(30), PT_FIELD_NUMBER, offsetof(pt_properties, identity)},
    {PT_OPTIONAL_TAG(37), PT_FIELD_NUMBER, offsetof(pt_properties, second_filter.offset)},
    {PT_OPTIONAL_TAG(38), PT_FIELD_NUMBER, offsetof(pt_properties, second_filter.size)},
    {PT_OPTIONAL_TAG(39), PT_FIELD_NUMBER, offsetof(pt_properties, key_hashes.offset)},
    {PT_OPTIONAL_TAG(40), PT_FIELD_NUMBER, offsetof(pt_properties, key_hashes.size)},
    {0}};

void pt_properties_encode(const pt_properties *properties, pt_buffer *out)
{
    pt_tagged_encode(out, fields, properties);
}

/* A second filter and key hashes come only with a filter. */
static bool fits_beside_filter(const pt_properties *p, pt_handle part, uint64_t file_size)
{
    return part.size == 0 || (p->filter_kind != PETAL_FILTER_NONE && pt_handle_fits(part, file_size));
}

static bool make_sense(const pt_properties *p, uint64_t file_size)
{
    if (!fits_beside_filter(p, p->second_filter, file_size) ||
        !fits_beside_filter(p, p->key_hashes, file_size))
        return false;
    if (p->filter_kind != PETAL_FILTER_NONE &&
        !(pt_handle_fits(p->filter, file_size) && p->filter_bits >= PT_MIN_FILTER_BITS &&
          p->filter_bits <= PT_MAX_FILTER_BITS))
        return false;
    if (p->ingest_sequence &&
        (p->ingest_sequence != p->smallest_sequence || p->ingest_sequence != p->largest_sequence))
        return false;
    if (p->entries == 0)
        return p->range_deletes > 0 && p->filter_kind == PETAL_FILTER_NONE &&
               pt_handle_fits(p->ranges, file_size);
    return p->range_deletes == 0 && pt_handle_fits(p->top_index, file_size) &&
           pt_slice_compare(p->smallest, p->largest) <= 0 && p->smallest_sequence <= p->largest_sequence;
}

petal_status pt_properties_decode(petal_slice bytes, uint64_t file_size, pt_properties *properties,
                                  petal_error *error)
{
    *properties = (pt_properties){.smallest = {"", 0}, .largest = {"", 0}, .filter_kind = PETAL_FILTER_NONE};
    TRY(pt_tagged_decode(bytes, fields, properties, error));
    TRY(pt_features_check(properties->features, error));
    if (properties->filter_kind == PETAL_FILTER_DEFAULT || properties->filter_kind > PETAL_FILTER_NONE)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "filter kind %" PRIu64 " needs a later release than Petal " PETAL_VERSION,
                            properties->filter_kind);
    if (!make_sense(properties, file_size))
        return pt_error_set(error, PETAL_CORRUPT, "a table's properties contradict each other");
    return PETAL_OK;
}
