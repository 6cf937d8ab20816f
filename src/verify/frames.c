#include "verify/frames.h"

#include "table/identity.h"

static petal_status wrong(petal_error *error, const char *what)
{
    return pt_error_set(error, PETAL_CORRUPT, "%s", what);
}

/* ---- Data blocks ---- */

static void add_child(pt_index_level *parent, pt_handle place, petal_slice first_key, petal_slice last_key)
{
    uint8_t storage[2 * PT_MAX_VARINT];
    pt_buffer_append_length_prefixed(&parent->children, pt_handle_encode(place, storage));
    pt_buffer_append_length_prefixed(&parent->children, first_key);
    pt_buffer_append_length_prefixed(&parent->children, last_key);
}

/* A scan uses no restart but the first, so each key is also searched for, as a lookup would. */
static petal_status check_search(pt_table_verifier *self, petal_error *error)
{
    const pt_entry *entry = &self->block.entry;
    const petal_status status = pt_block_seek(&self->probe, entry->key, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    if (status != PETAL_OK || self->probe.record != self->block.record ||
        self->probe.values.next != self->block.values.next)
        return wrong(error, "a search misses one of its keys");
    return PETAL_OK;
}

static void add_hash(pt_table_verifier *self, uint64_t hash)
{
    self->actual.filter_keys++;
    PT_ARRAY_PUSH(&self->hashes, uint64_t, &hash);
}

static void note_sequence(pt_table_verifier *self, uint64_t sequence)
{
    self->actual.smallest_sequence = PT_MIN(self->actual.smallest_sequence, sequence);
    self->actual.largest_sequence = PT_MAX(self->actual.largest_sequence, sequence);
    self->verifier->largest_sequence = PT_MAX(self->verifier->largest_sequence, sequence);
}

static petal_status take_value_frame(pt_table_verifier *self, size_t size, petal_error *error)
{
    const pt_large_value value = {.frame = self->extent.place, .size = size};
    self->actual.large_values++;
    self->actual.large_value_bytes += value.frame.size;
    PT_ARRAY_PUSH(&self->values, pt_large_value, &value);
    return pt_buffer_check(&self->values, error);
}

/* The invariant of table/large_value.h. */
static petal_status check_handle(pt_table_verifier *self, const pt_large_value *handle, petal_error *error)
{
    if (self->values_used < PT_ARRAY_COUNT(&self->values, pt_large_value)) {
        const pt_large_value *found = &PT_ARRAY(&self->values, const pt_large_value)[self->values_used++];
        if (pt_handle_equal(found->frame, handle->frame) && found->size == handle->size)
            return PETAL_OK;
    }
    return wrong(error, "it does not point to the large values before it");
}

static petal_status take_entry(pt_table_verifier *self, const pt_entry *entry, petal_error *error)
{
    if (entry->large && !self->damaged)
        TRY(check_handle(self, entry->large, error));
    pt_properties *actual = &self->actual;
    const pt_entry last = {.key = pt_buffer_slice(&self->last_key), .sequence = self->last_sequence};
    self->unstamped = self->unstamped || (entry->sequence == 0 && self->property_bytes.size == 0);
    if ((entry->sequence == 0 && !self->unstamped) ||
        (actual->entries && pt_entry_compare(&last, entry) >= 0))
        return wrong(error, "its entries are out of order");
    const bool new_key = actual->entries == 0 || !pt_slice_equal(last.key, entry->key);
    if (actual->entries++ == 0)
        TRY(pt_buffer_set(&self->smallest, entry->key, error));
    actual->tombstones += entry->kind == PT_DELETE;
    actual->expiring += entry->kind == PT_PUT_EXPIRING;
    actual->shadowed += !new_key;
    actual->raw_bytes += entry->key.size + entry->value.size;
    note_sequence(self, entry->sequence);
    self->last_sequence = entry->sequence;
    if (!new_key)
        return PETAL_OK;

    add_hash(self, pt_hash(entry->key));
    petal_slice prefix;
    if (pt_prefix_of(self->claimed.prefix, entry->key, &prefix) && !pt_slice_starts_with(last.key, prefix))
        add_hash(self, pt_prefix_hash(prefix));
    TRY(check_search(self, error));
    return pt_buffer_set(&self->last_key, entry->key, error);
}

static petal_status check_data(pt_table_verifier *self, petal_slice raw, petal_error *error)
{
    TRY(pt_block_open_data(&self->block, raw, NULL, self->claimed.ingest_sequence, error));
    TRY(pt_block_open_data(&self->probe, raw, NULL, self->claimed.ingest_sequence, error));
    petal_status status = pt_block_first(&self->block, error);
    if (status == PETAL_OK)
        status = pt_buffer_set(&self->first_key, self->block.entry.key, error);
    for (; status == PETAL_OK; status = pt_block_next(&self->block, error))
        TRY(take_entry(self, &self->block.entry, error));
    if (status != PETAL_NOT_FOUND)
        return status;
    if (!self->damaged && self->values_used < PT_ARRAY_COUNT(&self->values, pt_large_value))
        return wrong(error, "it leaves large values out");
    self->values.size = self->values_used = 0;
    add_child(&self->leaves, self->extent.place, pt_buffer_slice(&self->first_key),
              pt_buffer_slice(&self->last_key));
    return pt_buffer_check(&self->leaves.children, error);
}

/* ---- The index ---- */

/* The invariant of table/reader.h, for the index entry at the cursor. */
static petal_status check_child(pt_table_verifier *self, pt_index_level *index, pt_reader *children,
                                petal_error *error)
{
    const pt_entry *entry = &self->block.entry;
    const petal_slice handle = pt_read_length_prefixed(children);
    const petal_slice first_key = pt_read_length_prefixed(children);
    const petal_slice last_key = pt_read_length_prefixed(children);
    if (children->failed || !pt_slice_starts_with(entry->value, handle))
        return wrong(error, "it does not point to the blocks before it");

    const petal_slice before = pt_buffer_slice(&index->separator);
    const int order = index->has_separator ? pt_slice_compare(before, first_key) : -1;
    const bool key_spans_both = order == 0 && pt_slice_equal(pt_buffer_slice(&index->last_key), first_key);
    if ((order >= 0 && !key_spans_both) || pt_slice_compare(entry->key, last_key) < 0 ||
        (index == &self->top && !pt_slice_equal(entry->key, last_key)))
        return wrong(error, "it sends a key to the wrong block");
    if (order < 0 || !pt_slice_equal(before, entry->key))
        TRY(check_search(self, error));
    index->has_separator = true;
    TRY(pt_buffer_set(&index->separator, entry->key, error));
    return pt_buffer_set(&index->last_key, last_key, error);
}

static petal_status check_index(pt_table_verifier *self, pt_index_level *index, petal_slice raw,
                                petal_error *error)
{
    TRY(pt_block_open(&self->block, raw, error));
    TRY(pt_block_open(&self->probe, raw, error));
    pt_reader children = pt_reader_over(pt_buffer_slice(&index->children));
    pt_reader first = children;
    petal_status status = pt_block_first(&self->block, error);
    for (; status == PETAL_OK; status = pt_block_next(&self->block, error))
        TRY(check_child(self, index, &children, error));
    if (status != PETAL_NOT_FOUND)
        return status;
    if (children.left)
        return wrong(error, "it leaves blocks out");
    pt_read_length_prefixed(&first);
    if (index == &self->leaves)
        add_child(&self->top, self->extent.place, pt_read_length_prefixed(&first),
                  pt_buffer_slice(&index->separator));
    pt_buffer_clear(&index->children);
    return pt_buffer_check(&self->top.children, error);
}

/* ---- The other frames ---- */

static petal_status check_filter(pt_table_verifier *self, petal_error *error)
{
    pt_filter filter;
    TRY(pt_buffer_check(&self->hashes, error));
    TRY(pt_filter_parse(self->extent.frame.payload, &filter, error));
    if (self->extent.frame.kind == PT_FRAME_FILTER) {
        self->actual.filter = self->extent.place;
        self->actual.filter_kind = filter.kind;
    } else {
        self->actual.second_filter = self->extent.place;
    }
    size_t hidden = 0;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&self->hashes, uint64_t); i++)
        hidden += !pt_filter_may_contain(&filter, PT_ARRAY(&self->hashes, const uint64_t)[i]);
    if (hidden)
        return pt_error_set(error, PETAL_CORRUPT, "it hides %zu of the table's keys or prefixes", hidden);
    return PETAL_OK;
}

/* It may have more than were found here, if a block or the prefix rule has been lost. */
static petal_status check_key_hashes(pt_table_verifier *self, petal_slice raw, petal_error *error)
{
    TRY(pt_buffer_check(&self->hashes, error));
    self->actual.key_hashes = self->extent.place;
    const uint64_t *hashes = PT_ARRAY(&self->hashes, const uint64_t);
    const size_t count = PT_ARRAY_COUNT(&self->hashes, uint64_t);
    size_t found = 0;
    for (size_t i = 0; i < pt_short_hashes_count(raw) && found < count; i++)
        found += pt_short_hashes_get(raw, i) == pt_short_hash(hashes[found]);
    return found < count ? wrong(error, "they leave out a key or a prefix") : PETAL_OK;
}

static petal_status check_ranges(pt_table_verifier *self, petal_slice raw, petal_error *error)
{
    pt_range_tombstones ranges = {0};
    const petal_status status = pt_range_tombstones_decode(raw, &ranges, error);
    if (status == PETAL_OK) {
        self->actual.ranges = self->extent.place;
        self->actual.range_deletes = pt_range_tombstones_count(&ranges);
        for (size_t i = 0; i < pt_range_tombstones_count(&ranges); i++)
            note_sequence(self, pt_range_tombstones_get(&ranges, i)->sequence);
        pt_buffer_append(&self->verifier->ranges, raw);
    }
    pt_range_tombstones_deinit(&ranges);
    return status;
}

static petal_status check_properties(pt_table_verifier *self, petal_slice raw, petal_error *error)
{
    self->properties_place = self->extent.place;
    pt_properties said;
    const pt_properties *is = &self->actual;
    if (self->metadata && !pt_slice_equal(raw, self->metadata->properties)) {
        self->impostor = pt_properties_decode(raw, self->scanner.size, &said, NULL) == PETAL_OK &&
                         (said.identity == 0 || said.identity != self->claimed.identity);
        return wrong(error, self->impostor ? PT_WRONG_TABLE : "they differ from the manifest's copy");
    }
    if (self->damaged)
        return PETAL_OK;
    TRY(pt_properties_decode(raw, self->scanner.size, &said, error));
    self->impostor = said.identity && said.identity != is->identity;
    if (self->impostor)
        return wrong(error, PT_MIXED_TABLE);
    if (!pt_handle_equal(said.top_index, is->top_index) || !pt_handle_equal(said.filter, is->filter) ||
        !pt_handle_equal(said.second_filter, is->second_filter) ||
        !pt_handle_equal(said.key_hashes, is->key_hashes) || !pt_handle_equal(said.ranges, is->ranges) ||
        said.filter_kind != is->filter_kind || self->leaves.children.size || self->top.children.size ||
        self->values.size)
        return wrong(error, "they do not lead to all of the table's blocks");
    if (is->entries && !(pt_slice_equal(said.smallest, pt_buffer_slice(&self->smallest)) &&
                         pt_slice_equal(said.largest, pt_buffer_slice(&self->last_key))))
        return wrong(error, "their range of keys is not the table's");
    if (said.entries != is->entries || said.tombstones != is->tombstones || said.shadowed != is->shadowed ||
        said.expiring != is->expiring || said.raw_bytes != is->raw_bytes ||
        said.range_deletes != is->range_deletes || said.large_values != is->large_values ||
        said.large_value_bytes != is->large_value_bytes ||
        (self->property_bytes.size && said.filter_keys != is->filter_keys) ||
        said.smallest_sequence != is->smallest_sequence || said.largest_sequence != is->largest_sequence)
        return wrong(error, "their counts or sequences are not the table's");
    return PETAL_OK;
}

petal_status pt_verify_frame(pt_table_verifier *self, petal_error *error)
{
    petal_slice raw;
    TRY(pt_frame_scanner_unpack(&self->scanner, &self->extent.frame, &raw, error));
    switch (self->extent.frame.kind) {
    case PT_FRAME_DATA:
        return check_data(self, raw, error);
    case PT_FRAME_VALUE:
        return take_value_frame(self, raw.size, error);
    case PT_FRAME_LEAF:
        return self->damaged ? PETAL_OK : check_index(self, &self->leaves, raw, error);
    case PT_FRAME_TOP_INDEX:
        self->actual.top_index = self->extent.place;
        return self->damaged ? PETAL_OK : check_index(self, &self->top, raw, error);
    case PT_FRAME_FILTER:
    case PT_FRAME_SECOND_FILTER:
        return check_filter(self, error);
    case PT_FRAME_KEY_HASHES:
        return check_key_hashes(self, raw, error);
    case PT_FRAME_RANGES:
        return check_ranges(self, raw, error);
    case PT_FRAME_PROPERTIES:
        return check_properties(self, raw, error);
    default:
        return PETAL_OK; /* A later release's. If it mattered, a required property would say so. */
    }
}
