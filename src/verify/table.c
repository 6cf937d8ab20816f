#include "verify/table.h"

#include "table/identity.h"
#include "verify/frames.h"

#include <inttypes.h>

#define report(self, offset, ...)                                                                            \
    ((self)->damaged = true, pt_verifier_damage((self)->verifier, (self)->scanner.id, offset, __VA_ARGS__))

/* What should start at an offset. */
static const char *part_at(const pt_table_verifier *self, uint64_t offset)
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
    return pt_frame_kind_name(offset == claimed->top_index.offset       ? PT_FRAME_TOP_INDEX
                              : offset == claimed->filter.offset        ? PT_FRAME_FILTER
                              : offset == claimed->second_filter.offset ? PT_FRAME_SECOND_FILTER
                              : offset == claimed->key_hashes.offset    ? PT_FRAME_KEY_HASHES
                              : offset == claimed->ranges.offset        ? PT_FRAME_RANGES
                                                                        : PT_FRAME_PROPERTIES);
}

static petal_status check_extent(pt_table_verifier *self, petal_error *error)
{
    const pt_extent *extent = &self->extent;
    const uint64_t offset = extent->place.offset;
    if (extent->kind == PT_EXTENT_DAMAGE) {
        report(self, offset, "%s: no checksum passes in these %" PRIu64 " bytes", part_at(self, offset),
               extent->place.size);
    } else if (extent->kind == PT_EXTENT_FOOTER) {
        self->footer_end = self->scanner.offset;
        if (!self->damaged && !pt_handle_equal(extent->properties, self->properties_place))
            report(self, offset, "footer: it does not point to the properties");
    } else if (extent->kind == PT_EXTENT_FRAME) {
        petal_error cause;
        if (extent->frame.kind != PT_FRAME_PROPERTIES)
            self->actual.identity = pt_identity_add_frame(self->actual.identity,
                                                          pt_extent_frame_bytes(extent), extent->place.size);
        const petal_status status = pt_verify_frame(self, &cause);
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
static petal_status learn_properties(pt_table_verifier *self, petal_error *error)
{
    const pt_table_metadata *metadata = self->metadata;
    TRY(metadata ? pt_buffer_set(&self->property_bytes, metadata->properties, error)
                 : pt_frame_scanner_find_properties(&self->scanner, &self->property_bytes, error));
    const petal_status status =
        pt_properties_decode(pt_buffer_slice(&self->property_bytes),
                             metadata ? metadata->file_size : self->scanner.size, &self->claimed, error);
    return pt_error_in_file(error, status, self->scanner.folder, pt_file_name(self->scanner.id).text);
}

static petal_status check_file(pt_table_verifier *self, pt_file_id id, petal_error *error)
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
    pt_table_verifier self = {.verifier = verifier,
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
