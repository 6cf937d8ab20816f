#include "table/frame_scanner.h"

#include "base/compress.h"

#include <inttypes.h>

#define WINDOW_SIZE ((size_t)256 << 10)
#define LARGE_FRAME ((uint64_t)4 << 20)

static const char *name_of(const pt_walk *walk)
{
    return walk->other_name ? walk->other_name : walk->own_name.text;
}

petal_status pt_walk_open(pt_walk *walk, const pt_folder *folder, pt_label label, petal_error *error)
{
    *walk = (pt_walk){.folder = folder, .own_name = pt_label_name(label), .label = label};
    return pt_folder_file_size(folder, name_of(walk), &walk->size, error);
}

void pt_walk_close(pt_walk *walk)
{
    pt_buffer_deinit(&walk->window);
    pt_buffer_deinit(&walk->unpacked);
}

/* Brings `size` bytes at `offset`, all within the file, into the window. */
static petal_status see(pt_walk *walk, uint64_t offset, size_t size, const uint8_t **bytes,
                        petal_error *error)
{
    if (offset < walk->window_offset || offset + size > walk->window_offset + walk->window.size) {
        const size_t span = (size_t)PT_MIN(PT_MAX(size, WINDOW_SIZE), walk->size - offset);
        pt_buffer_clear(&walk->window);
        if (!pt_buffer_reserve(&walk->window, span))
            return pt_error_no_memory(error);
        TRY(pt_folder_read(walk->folder, name_of(walk), offset, walk->window.data, span, error));
        walk->window.size = span;
        walk->window_offset = offset;
    }
    *bytes = walk->window.data + (offset - walk->window_offset);
    return PETAL_OK;
}

/* ---- Each of these gives PETAL_NOT_FOUND if no such piece starts at the offset. ---- */

static petal_status find_label(pt_walk *walk, pt_piece *piece, petal_error *error)
{
    if (walk->size < PT_LABEL_SIZE)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    pt_label label;
    TRY(see(walk, 0, PT_LABEL_SIZE, &bytes, error));
    const petal_status status = pt_label_decode(pt_slice(bytes, PT_LABEL_SIZE), &label, error);
    if (status == PETAL_UNSUPPORTED)
        return pt_error_in_file(error, status, walk->folder, name_of(walk));
    if (status != PETAL_OK || label.store_id != walk->label.store_id || pt_label_order(&label, &walk->label))
        return PETAL_NOT_FOUND;
    *piece = (pt_piece){.kind = PT_PIECE_LABEL, .place = {0, PT_LABEL_SIZE}};
    return PETAL_OK;
}

static petal_status find_footer(pt_walk *walk, uint64_t offset, pt_piece *piece, petal_error *error)
{
    if (walk->size - offset < PT_FOOTER_SIZE)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    TRY(see(walk, offset, PT_FOOTER_SIZE, &bytes, error));
    if (pt_load_u64(bytes) < PT_LABEL_SIZE || pt_load_u64(bytes) >= offset)
        return PETAL_NOT_FOUND;
    *piece = (pt_piece){.kind = PT_PIECE_FOOTER, .place = {offset, PT_FOOTER_SIZE}};
    return pt_footer_decode(bytes, walk->label, offset + PT_FOOTER_SIZE, &piece->properties, NULL) == PETAL_OK
               ? PETAL_OK
               : PETAL_NOT_FOUND;
}

/* A cheap test that spares the search a checksum at nearly every offset. */
static bool looks_like_a_header(const uint8_t *header)
{
    const uint32_t stored = pt_load_u32(header + 2);
    const uint32_t raw = pt_load_u32(header + 6);
    return header[0] >= PT_FRAME_DATA && header[0] <= PT_FRAME_PROPERTIES &&
           (header[1] == PT_CODEC_NONE
                ? raw == stored
                : header[1] == PT_CODEC_LZ4 && raw > stored && raw / PT_MAX_EXPANSION <= stored);
}

static petal_status find_frame(pt_walk *walk, uint64_t offset, bool searching, pt_piece *piece,
                               petal_error *error)
{
    if (walk->size - offset < PT_FRAME_OVERHEAD)
        return PETAL_NOT_FOUND;
    const uint8_t *bytes = NULL;
    TRY(see(walk, offset, PT_FRAME_HEADER_SIZE, &bytes, error));
    const pt_handle place = {offset, pt_frame_claimed_size(bytes)};
    if (!pt_handle_fits(place, walk->size) || (searching && !looks_like_a_header(bytes)))
        return PETAL_NOT_FOUND;
    /* Noise that claims to be huge would make the search quadratic, so a header must follow it too. */
    if (searching && place.size > LARGE_FRAME && walk->size - offset - place.size >= PT_FRAME_OVERHEAD) {
        uint8_t next[PT_FRAME_HEADER_SIZE];
        TRY(pt_folder_read(walk->folder, name_of(walk), offset + place.size, next, sizeof next, error));
        if (!looks_like_a_header(next))
            return PETAL_NOT_FOUND;
    }

    TRY(see(walk, offset, (size_t)place.size, &bytes, error));
    *piece = (pt_piece){.kind = PT_PIECE_FRAME, .place = place};
    const petal_status status =
        pt_frame_decode(pt_slice(bytes, (size_t)place.size), walk->label, offset, &piece->frame, error);
    if (status == PETAL_CORRUPT)
        return PETAL_NOT_FOUND;
    return pt_error_wrap(error, status, "%s/%s: block at offset %" PRIu64, walk->folder->path, name_of(walk),
                         offset);
}

static petal_status find_piece(pt_walk *walk, uint64_t offset, bool searching, pt_piece *piece,
                               petal_error *error)
{
    if (offset == 0)
        return find_label(walk, piece, error);
    const petal_status status = find_footer(walk, offset, piece, error);
    return status == PETAL_NOT_FOUND ? find_frame(walk, offset, searching, piece, error) : status;
}

petal_status pt_walk_next(pt_walk *walk, pt_piece *piece, petal_error *error)
{
    const uint64_t start = walk->offset;
    if (start >= walk->size)
        return PETAL_NOT_FOUND;
    uint64_t offset = start;
    for (; offset < walk->size; offset++) {
        const petal_status status = find_piece(walk, offset, offset > start, piece, error);
        if (status == PETAL_OK)
            break;
        if (status != PETAL_NOT_FOUND)
            return status;
    }
    if (offset > start)
        *piece = (pt_piece){.kind = PT_PIECE_DAMAGE, .place = {start, offset - start}};
    walk->offset += piece->place.size;
    return PETAL_OK;
}

petal_status pt_walk_unpack(pt_walk *walk, const pt_frame *frame, petal_slice *raw, petal_error *error)
{
    *raw = frame->payload;
    if (frame->codec == PT_CODEC_NONE)
        return PETAL_OK;
    if (!pt_buffer_reserve(&walk->unpacked, frame->raw_size))
        return pt_error_no_memory(error);
    *raw = pt_slice(walk->unpacked.data, frame->raw_size);
    return pt_frame_unpack(frame, walk->unpacked.data, error);
}
