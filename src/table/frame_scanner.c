#include "table/frame_scanner.h"

#include "table/properties.h"

#include <inttypes.h>

#define LARGE_FRAME ((uint64_t)4 << 20)

static const char *name_of(const pt_frame_scanner *scanner)
{
    return scanner->other_name ? scanner->other_name : scanner->own_name.text;
}

petal_status pt_frame_scanner_open(pt_frame_scanner *scanner, const pt_folder *folder, pt_file_id id,
                                   petal_error *error)
{
    *scanner = (pt_frame_scanner){.folder = folder, .own_name = pt_file_name(id), .id = id};
    return pt_folder_file_size(folder, name_of(scanner), &scanner->size, error);
}

void pt_frame_scanner_close(pt_frame_scanner *scanner)
{
    pt_buffer_deinit(&scanner->window.bytes);
    pt_buffer_deinit(&scanner->unpacked);
    pt_buffer_deinit(&scanner->value_frame);
    pt_buffer_deinit(&scanner->value);
    pt_decompressor_deinit(&scanner->decompressor);
}

static petal_status read_file(void *context, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    const pt_frame_scanner *scanner = context;
    return pt_folder_read(scanner->folder, name_of(scanner), offset, bytes, size, error);
}

static petal_status bytes_at(pt_frame_scanner *scanner, uint64_t offset, size_t size, const uint8_t **bytes,
                             petal_error *error)
{
    return pt_read_window_get(&scanner->window, offset, size, scanner->size, read_file, scanner, bytes,
                              error);
}

/* ---- Each of these gives PETAL_NOT_FOUND if no such extent starts at the offset. ---- */

static petal_status find_file_header(pt_frame_scanner *scanner, pt_extent *extent, petal_error *error)
{
    if (scanner->size < PT_FILE_HEADER_SIZE)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    pt_file_id id;
    TRY(bytes_at(scanner, 0, PT_FILE_HEADER_SIZE, &bytes, error));
    const petal_status status = pt_file_header_decode(pt_slice(bytes, PT_FILE_HEADER_SIZE), &id, error);
    if (status == PETAL_UNSUPPORTED)
        return pt_error_in_file(error, status, scanner->folder, name_of(scanner));
    if (status != PETAL_OK || id.store_id != scanner->id.store_id || pt_file_id_compare(&id, &scanner->id))
        return PETAL_NOT_FOUND;
    *extent = (pt_extent){.kind = PT_EXTENT_HEADER, .place = {0, PT_FILE_HEADER_SIZE}};
    return PETAL_OK;
}

static petal_status find_footer(pt_frame_scanner *scanner, uint64_t offset, pt_extent *extent,
                                petal_error *error)
{
    if (scanner->size - offset < PT_FOOTER_SIZE)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    TRY(bytes_at(scanner, offset, PT_FOOTER_SIZE, &bytes, error));
    if (pt_load_u64(bytes) < PT_FILE_HEADER_SIZE || pt_load_u64(bytes) >= offset)
        return PETAL_NOT_FOUND;
    *extent = (pt_extent){.kind = PT_EXTENT_FOOTER, .place = {offset, PT_FOOTER_SIZE}};
    return pt_footer_decode(bytes, scanner->id, offset + PT_FOOTER_SIZE, &extent->properties, NULL) ==
                   PETAL_OK
               ? PETAL_OK
               : PETAL_NOT_FOUND;
}

/* A cheap test that spares the search a checksum at nearly every offset. */
static bool looks_like_a_header(const uint8_t *header)
{
    const uint32_t stored = pt_load_u32(header + 2);
    const uint32_t raw = pt_load_u32(header + 6);
    return header[0] >= PT_FRAME_DATA && header[0] < PT_FRAME_KINDS &&
           (header[1] == PT_CODEC_NONE || raw > stored) &&
           pt_codec_can_expand((pt_codec)header[1], stored, raw);
}

static petal_status find_frame(pt_frame_scanner *scanner, uint64_t offset, bool searching, pt_extent *extent,
                               petal_error *error)
{
    if (scanner->size - offset < PT_FRAME_OVERHEAD)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    TRY(bytes_at(scanner, offset, PT_FRAME_HEADER_SIZE, &bytes, error));
    const pt_handle place = {offset, pt_frame_claimed_size(bytes)};
    if (!pt_handle_fits(place, scanner->size) || (searching && !looks_like_a_header(bytes)))
        return PETAL_NOT_FOUND;
    /* Noise that claims to be huge would make the search quadratic, so a header must follow it too. */
    if (searching && place.size > LARGE_FRAME && scanner->size - offset - place.size >= PT_FRAME_OVERHEAD) {
        uint8_t next[PT_FRAME_HEADER_SIZE];
        TRY(pt_folder_read(scanner->folder, name_of(scanner), offset + place.size, next, sizeof next, error));
        if (!looks_like_a_header(next))
            return PETAL_NOT_FOUND;
    }

    TRY(bytes_at(scanner, offset, (size_t)place.size, &bytes, error));
    *extent = (pt_extent){.kind = PT_EXTENT_FRAME, .place = place};
    const petal_status status =
        pt_frame_decode(pt_slice(bytes, (size_t)place.size), scanner->id, offset, &extent->frame, error);
    if (status == PETAL_CORRUPT)
        return PETAL_NOT_FOUND;
    return pt_error_wrap(error, status, "%s/%s: block at offset %" PRIu64, scanner->folder->path,
                         name_of(scanner), offset);
}

static petal_status find_extent(pt_frame_scanner *scanner, uint64_t offset, bool searching, pt_extent *extent,
                                petal_error *error)
{
    if (offset == 0)
        return find_file_header(scanner, extent, error);
    const petal_status status = find_footer(scanner, offset, extent, error);
    return status == PETAL_NOT_FOUND ? find_frame(scanner, offset, searching, extent, error) : status;
}

petal_status pt_frame_scanner_next(pt_frame_scanner *scanner, pt_extent *extent, petal_error *error)
{
    const uint64_t start = scanner->offset;
    if (start >= scanner->size)
        return PETAL_NOT_FOUND;
    uint64_t offset = start;
    for (; offset < scanner->size; offset++) {
        const petal_status status = find_extent(scanner, offset, offset > start, extent, error);
        if (status == PETAL_OK)
            break;
        if (status != PETAL_NOT_FOUND)
            return status;
    }
    if (offset > start)
        *extent = (pt_extent){.kind = PT_EXTENT_DAMAGE, .place = {start, offset - start}};
    PT_ASSERT(extent->place.offset == start && extent->place.size > 0 &&
              extent->place.size <= scanner->size - start);
    scanner->offset += extent->place.size;
    return PETAL_OK;
}

static petal_status unpack(pt_frame_scanner *scanner, const pt_frame *frame, pt_buffer *room,
                           petal_slice *raw, petal_error *error)
{
    *raw = frame->payload;
    if (frame->codec == PT_CODEC_NONE)
        return PETAL_OK;
    if (!pt_buffer_reserve(room, frame->raw_size))
        return pt_error_no_memory(error);
    *raw = pt_slice(room->data, frame->raw_size);
    return pt_frame_unpack(frame, &scanner->decompressor, room->data, error);
}

petal_status pt_frame_scanner_unpack(pt_frame_scanner *scanner, const pt_frame *frame, petal_slice *raw,
                                     petal_error *error)
{
    return unpack(scanner, frame, &scanner->unpacked, raw, error);
}

petal_status pt_frame_scanner_read_value(pt_frame_scanner *scanner, const pt_large_value *large,
                                         petal_slice *value, petal_error *error)
{
    const pt_handle place = large->frame;
    if (!pt_handle_fits(place, scanner->size))
        return pt_error_set(error, PETAL_CORRUPT, "a large value's handle points outside the file");
    if (!pt_buffer_reserve(&scanner->value_frame, (size_t)place.size))
        return pt_error_no_memory(error);
    TRY(read_file(scanner, place.offset, scanner->value_frame.data, (size_t)place.size, error));
    pt_frame frame;
    TRY(pt_frame_decode(pt_slice(scanner->value_frame.data, (size_t)place.size), scanner->id, place.offset,
                        &frame, error));
    if (frame.kind != PT_FRAME_VALUE || frame.raw_size != large->size)
        return pt_error_set(error, PETAL_CORRUPT, "a large value's handle points to something else");
    return unpack(scanner, &frame, &scanner->value, value, error);
}

static petal_status copy_properties(pt_frame_scanner *scanner, pt_buffer *out, petal_error *error)
{
    pt_extent extent;
    const petal_status status = scanner->size > PT_FOOTER_SIZE
                                    ? find_footer(scanner, scanner->size - PT_FOOTER_SIZE, &extent, error)
                                    : PETAL_NOT_FOUND;
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    scanner->offset = status == PETAL_OK ? extent.properties.offset : 0;
    do
        TRY(pt_frame_scanner_next(scanner, &extent, error));
    while (extent.kind != PT_EXTENT_FRAME || extent.frame.kind != PT_FRAME_PROPERTIES);
    petal_slice raw;
    TRY(pt_frame_scanner_unpack(scanner, &extent.frame, &raw, error));
    return pt_buffer_set(out, raw, error);
}

petal_status pt_frame_scanner_find_properties(pt_frame_scanner *scanner, pt_buffer *out, petal_error *error)
{
    const petal_status status = copy_properties(scanner, out, error);
    scanner->offset = 0;
    return status;
}

petal_status pt_frame_scanner_find_ingest_sequence(pt_frame_scanner *scanner, uint64_t *sequence,
                                                   petal_error *error)
{
    pt_buffer bytes = {0};
    pt_properties properties;
    petal_error cause;
    const petal_status status = pt_frame_scanner_find_properties(scanner, &bytes, &cause);
    const bool known = status == PETAL_OK && pt_properties_decode(pt_buffer_slice(&bytes), scanner->size,
                                                                  &properties, NULL) == PETAL_OK;
    *sequence = known ? properties.ingest_sequence : 0;
    pt_buffer_deinit(&bytes);
    const bool could_look = status == PETAL_OK || status == PETAL_NOT_FOUND || status == PETAL_CORRUPT ||
                            status == PETAL_UNSUPPORTED;
    return could_look ? PETAL_OK : pt_error_copy(error, &cause);
}
