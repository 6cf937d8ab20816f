#include "verify/table.h"

#include "table/block.h"
#include "table/frame_scanner.h"
#include "table/identity.h"

#include <inttypes.h>

/* One level of the index. */
typedef struct level {
    pt_buffer
        children; /* Not yet indexed. Each is its handle, first key and last key, all length-prefixed. */
    pt_buffer separator, last_key; /* Of the last child that was, */
    bool has_separator;            /* if any. */
} level;

typedef struct table_check {
    pt_verifier *verifier;
    const pt_table_metadata *metadata;
    pt_frame_scanner scanner;
    pt_extent extent;
    bool damaged, impostor;

    pt_buffer property_bytes;
    pt_properties claimed; /* Zeroed if neither the manifest nor the file can say. */
    pt_properties actual;
    pt_handle properties_place;
    uint64_t footer_end;

    pt_block_cursor block, probe;
    pt_buffer smallest, first_key, last_key;
    uint64_t last_sequence;
    level leaves, top;
    pt_buffer hashes;
    pt_buffer values;   /* Of pt_large_value: the frames since the last data block, */
    size_t values_used; /* and how many of them its entries have pointed to. */
    bool unstamped;     /* It has no properties, and its entries have no sequence. */
} table_check;

static petal_status wrong(petal_error *error, const char *what)
{
    return pt_error_set(error, PETAL_CORRUPT, "%s", what);
}

/* ---- Data blocks ---- */

static void add_child(level *parent, pt_handle place, petal_slice first_key, petal_slice last_key)
{
    uint8_t storage[2 * PT_MAX_VARINT];
    pt_buffer_append_length_prefixed(&parent->children, pt_handle_encode(place, storage));
    pt_buffer_append_length_prefixed(&parent->children, first_key);
    pt_buffer_append_length_prefixed(&parent->children, last_key);
}

/* A scan uses no restart but the first, so each key is also searched for, as a lookup would. */
static petal_status check_search(table_check *self, petal_error *error)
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

static void add_hash(table_check *self, uint64_t hash)
{
    self->actual.filter_keys++;
    PT_ARRAY_PUSH(&self->hashes, uint64_t, &hash);
}

static void note_sequence(table_check *self, uint64_t sequence)
{
    self->actual.smallest_sequence = PT_MIN(self->actual.smallest_sequence, sequence);
    self->actual.largest_sequence = PT_MAX(self->actual.largest_sequence, sequence);
    self->verifier->largest_sequence = PT_MAX(self->verifier->largest_sequence, sequence);
}

static bool same_place(pt_handle a, pt_handle b)
{
    return a.offset == b.offset && a.size == b.size;
}

static petal_status take_value_frame(table_check *self, size_t size, petal_error *error)
{
    const pt_large_value value = {.frame = self->extent.place, .size = size};
    self->actual.large_values++;
    self->actual.large_value_bytes += value.frame.size;
    PT_ARRAY_PUSH(&self->values, pt_large_value, &value);
    return pt_buffer_check(&self->values, error);
}

/* The invariant of table/large_value.h. */
static petal_status check_handle(table_check *self, const pt_large_value *handle, petal_error *error)
{
    if (self->values_used < PT_ARRAY_COUNT(&self->values, pt_large_value)) {
        const pt_large_value *found = &PT_ARRAY(&self->values, const pt_large_value)[self->values_used++];
        if (same_place(found->frame, handle->frame) && found->size == handle->size)
            return PETAL_OK;
    }
    return wrong(error, "it does not point to the large values before it");
}

static petal_status take_entry(table_check *self, const pt_entry *entry, petal_error *error)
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

static petal_status check_data(table_check *self, petal_slice raw, petal_error *error)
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
static petal_status check_child(table_check *self, level *index, pt_reader *children, petal_error *error)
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

static petal_status check_index(table_check *self, level *index, petal_slice raw, petal_error *error)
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

static petal_status check_filter(table_check *self, petal_error *error)
{
    pt_filter filter;
    TRY(pt_buffer_check(&self->hashes, error));
    TRY(pt_filter_parse(self->extent.frame.payload, &filter, error));
    self->actual.filter = self->extent.place;
    self->actual.filter_kind = filter.kind;
    size_t hidden = 0;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&self->hashes, uint64_t); i++)
        hidden += !pt_filter_may_contain(&filter, PT_ARRAY(&self->hashes, const uint64_t)[i]);
    if (hidden)
        return pt_error_set(error, PETAL_CORRUPT, "it hides %zu of the table's keys or prefixes", hidden);
    return PETAL_OK;
}

static petal_status check_ranges(table_check *self, petal_slice raw, petal_error *error)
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

static petal_status check_properties(table_check *self, petal_slice raw, petal_error *error)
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
    if (!same_place(said.top_index, is->top_index) || !same_place(said.filter, is->filter) ||
        !same_place(said.ranges, is->ranges) || said.filter_kind != is->filter_kind ||
        self->leaves.children.size || self->top.children.size || self->values.size)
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

static petal_status check_frame(table_check *self, petal_error *error)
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
        return check_filter(self, error);
    case PT_FRAME_RANGES:
        return check_ranges(self, raw, error);
    case PT_FRAME_PROPERTIES:
        return check_properties(self, raw, error);
    default:
        return PETAL_OK; /* A later release's. If it mattered, a required property would say so. */
    }
}

/* ---- The scan ---- */

#define report(self, offset, ...)                                                                            \
    ((self)->damaged = true, pt_verifier_damage((self)->verifier, (self)->scanner.id, offset, __VA_ARGS__))

/* What should start at an offset. */
static const char *part_at(const table_check *self, uint64_t offset)
{
    const pt_properties *claimed = &self->claimed;
    if (offset == 0)
        return "file header";
    if (self->properties_place.size)
        return self->footer_end ? "after the footer" : "footer";
    if (self->property_bytes.size == 0)
        return "block";
    if (offset < claimed->top_index.offset)
        return claimed->large_values ? "large value, data block or index leaf" : "data block or index leaf";
    return pt_frame_kind_name(offset == claimed->top_index.offset ? PT_FRAME_TOP_INDEX
                              : offset == claimed->filter.offset  ? PT_FRAME_FILTER
                              : offset == claimed->ranges.offset  ? PT_FRAME_RANGES
                                                                  : PT_FRAME_PROPERTIES);
}

static petal_status check_extent(table_check *self, petal_error *error)
{
    const pt_extent *extent = &self->extent;
    const uint64_t offset = extent->place.offset;
    if (extent->kind == PT_EXTENT_DAMAGE) {
        report(self, offset, "%s: no checksum passes in these %" PRIu64 " bytes", part_at(self, offset),
               extent->place.size);
    } else if (extent->kind == PT_EXTENT_FOOTER) {
        self->footer_end = self->scanner.offset;
        if (!self->damaged && !same_place(extent->properties, self->properties_place))
            report(self, offset, "footer: it does not point to the properties");
    } else if (extent->kind == PT_EXTENT_FRAME) {
        petal_error cause;
        if (extent->frame.kind != PT_FRAME_PROPERTIES)
            self->actual.identity = pt_identity_add_frame(self->actual.identity,
                                                          pt_extent_frame_bytes(extent), extent->place.size);
        const petal_status status = check_frame(self, &cause);
        if (status == PETAL_CORRUPT) {
            report(self, offset, "%s: %s", pt_frame_kind_name(extent->frame.kind), cause.message);
        } else if (status != PETAL_OK) {
            pt_error_copy(error, &cause);
            return pt_error_in_file(error, status, self->scanner.folder, pt_file_name(self->scanner.id).text);
        }
    }
    return PETAL_OK;
}

/* Without a manifest, the prefix rule and an ingest's sequence must come from the file's end. */
static petal_status learn_properties(table_check *self, petal_error *error)
{
    const pt_table_metadata *metadata = self->metadata;
    TRY(metadata ? pt_buffer_set(&self->property_bytes, metadata->properties, error)
                 : pt_frame_scanner_find_properties(&self->scanner, &self->property_bytes, error));
    const petal_status status =
        pt_properties_decode(pt_buffer_slice(&self->property_bytes),
                             metadata ? metadata->file_size : self->scanner.size, &self->claimed, error);
    return pt_error_in_file(error, status, self->scanner.folder, pt_file_name(self->scanner.id).text);
}

static petal_status check_file(table_check *self, pt_file_id id, petal_error *error)
{
    petal_status status = pt_frame_scanner_open(&self->scanner, &self->verifier->folder, id, error);
    if (status == PETAL_NOT_FOUND) {
        report(self, 0, "missing");
        return PETAL_OK;
    }
    TRY(status);
    status = learn_properties(self, error);
    if (status != PETAL_CORRUPT && status != PETAL_NOT_FOUND) /* The scan will come to that. */
        TRY(status);

    while ((status = pt_frame_scanner_next(&self->scanner, &self->extent, error)) == PETAL_OK)
        TRY(check_extent(self, error));
    if (status != PETAL_NOT_FOUND)
        return status;
    const uint64_t size = self->scanner.size;
    if (self->metadata && size != self->metadata->file_size)
        report(self, PT_MIN(size, self->metadata->file_size),
               "the file has %" PRIu64 " bytes, and should have %" PRIu64, size, self->metadata->file_size);
    else if (!self->damaged && (size == 0 || self->footer_end != size))
        report(self, size, "the file does not end in a footer");
    if (self->unstamped)
        pt_verifier_note(
            self->verifier, id, 0,
            "an ingest wrote this table, but nothing says that it committed: repair leaves it out");
    return PETAL_OK;
}

petal_status pt_verify_table(pt_verifier *verifier, pt_file_id id, const pt_table_metadata *metadata,
                             petal_error *error)
{
    table_check self = {.verifier = verifier,
                        .metadata = metadata,
                        .actual = {.smallest_sequence = UINT64_MAX, .filter_kind = PETAL_FILTER_NONE}};
    pt_block_cursor_init(&self.block);
    pt_block_cursor_init(&self.probe);
    const size_t ranges_before = verifier->ranges.size;
    const petal_status status = check_file(&self, id, error);
    if (self.impostor) {
        verifier->ranges.size = ranges_before;
        PT_ARRAY_PUSH(&verifier->impostors, pt_file_id, &id);
    }

    pt_buffer *const buffers[] = {&self.property_bytes,   &self.smallest,        &self.first_key,
                                  &self.last_key,         &self.hashes,          &self.leaves.children,
                                  &self.leaves.separator, &self.leaves.last_key, &self.top.children,
                                  &self.top.separator,    &self.top.last_key,    &self.values};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        pt_buffer_deinit(buffers[i]);
    pt_block_cursor_deinit(&self.block);
    pt_block_cursor_deinit(&self.probe);
    pt_frame_scanner_close(&self.scanner);
    return status;
}
