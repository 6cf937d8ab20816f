/* A table file is a file header, frames end to end, and a footer:
 *
 *   file header | data blocks, with an index leaf after every few hundred | top index | second filter |
 *   key hashes | filter | range tombstones | properties | footer
 *
 * A data block's large values lie just before it.
 *
 *   frame:   kind (u8) | codec (u8) | stored size (u32) | raw size (u32) | payload | checksum (u64)
 *   footer:  offset of the properties (u64) | checksum (u64)
 *
 * Each frame says what it is and how long, so a table can be salvaged with its index gone. Each checksum
 * covers all that precedes it in its frame, and is seeded with its place.
 *
 * Invariant: no byte of a payload is used before its frame's checksum has passed. */
#ifndef PT_TABLE_FRAME_H
#define PT_TABLE_FRAME_H

#include "base/compress.h"
#include "format/file_header.h"

#define PT_FRAME_HEADER_SIZE 10
#define PT_FRAME_OVERHEAD (PT_FRAME_HEADER_SIZE + 8)
#define PT_FOOTER_SIZE 16

/* These numbers are in files. */
typedef enum pt_frame_kind {
    PT_FRAME_DATA = 1,
    PT_FRAME_LEAF,
    PT_FRAME_TOP_INDEX,
    PT_FRAME_FILTER,
    PT_FRAME_RANGES,
    PT_FRAME_PROPERTIES,
    PT_FRAME_VALUE,
    PT_FRAME_SECOND_FILTER,
    PT_FRAME_KEY_HASHES,
    PT_FRAME_KINDS
} pt_frame_kind;

/* Where a whole frame lies. A size of 0 means that there is none. */
typedef struct pt_handle {
    uint64_t offset, size;
} pt_handle;

typedef struct pt_frame {
    pt_frame_kind kind;
    pt_codec codec;
    petal_slice payload;
    uint32_t raw_size;
} pt_frame;

/* "data block", "filter" and so on. */
const char *pt_frame_kind_name(pt_frame_kind kind);

/* Appends the frame that will lie at `offset`. With a `compressor`, it is compressed where that saves an
 * eighth. Returns the codec that it got. A lack of memory shows in `out`. */
pt_codec pt_frame_encode(pt_buffer *out, pt_file_id id, uint64_t offset, pt_frame_kind kind, petal_slice raw,
                         pt_compressor *compressor);

/* The size of the whole frame, as its header claims it. */
static inline uint64_t pt_frame_claimed_size(const uint8_t header[PT_FRAME_HEADER_SIZE])
{
    return (uint64_t)pt_load_u32(header + 2) + PT_FRAME_OVERHEAD;
}

static inline bool pt_frame_claims_compression(const uint8_t header[PT_FRAME_HEADER_SIZE])
{
    return header[1] != PT_CODEC_NONE;
}

/* Checks the frame that is exactly `bytes`. The caller adds file and offset to a failure's message. */
PT_MUST_USE petal_status pt_frame_decode(petal_slice bytes, pt_file_id id, uint64_t offset, pt_frame *frame,
                                         petal_error *error);

/* Fills the frame's raw_size bytes at `out`. */
PT_MUST_USE petal_status pt_frame_unpack(const pt_frame *frame, pt_decompressor *decompressor, uint8_t *out,
                                         petal_error *error);

static inline bool pt_handle_equal(pt_handle a, pt_handle b)
{
    return a.offset == b.offset && a.size == b.size;
}

static inline uint64_t pt_handle_payload_size(pt_handle handle)
{
    return handle.size ? handle.size - PT_FRAME_OVERHEAD : 0;
}

static inline bool pt_handle_fits(pt_handle handle, uint64_t file_size)
{
    return handle.size >= PT_FRAME_OVERHEAD && handle.size <= UINT32_MAX && handle.offset <= file_size &&
           handle.size <= file_size - handle.offset;
}

/* In an index, a handle is two varints. `storage` needs 2 * PT_MAX_VARINT bytes. */
petal_slice pt_handle_encode(pt_handle handle, uint8_t *storage);
PT_MUST_USE petal_status pt_handle_decode(petal_slice bytes, uint64_t file_size, pt_handle *handle,
                                          petal_error *error);

/* The footer ends the file, straight after the properties. */
void pt_footer_encode(pt_buffer *out, pt_file_id id, pt_handle properties);
/* Appends what ends a file from `offset` on: the frame of these encoded properties, and the footer. */
void pt_tail_encode(pt_buffer *out, pt_file_id id, uint64_t offset, petal_slice properties);
PT_MUST_USE petal_status pt_footer_decode(const uint8_t bytes[PT_FOOTER_SIZE], pt_file_id id,
                                          uint64_t file_size, pt_handle *properties, petal_error *error);

#endif
