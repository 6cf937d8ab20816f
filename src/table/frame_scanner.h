/* A scan through a table file, front to back, that needs no index and no footer. Each frame says how long it
 * is, and its checksum passes in one place only. So after damage the scan tries each later offset until one
 * passes, and cannot be misled by a value that looks like a frame.
 *
 * Invariant: the extents lie end to end, and cover every byte of the file. */
#ifndef PT_TABLE_FRAME_SCANNER_H
#define PT_TABLE_FRAME_SCANNER_H

#include "base/read_window.h"
#include "table/block.h"

typedef enum pt_extent_kind {
    PT_EXTENT_HEADER,
    PT_EXTENT_FRAME,
    PT_EXTENT_FOOTER,
    PT_EXTENT_DAMAGE
} pt_extent_kind;

typedef struct pt_extent {
    pt_extent_kind kind;
    pt_handle place;
    pt_frame frame;       /* For a frame, whose kind may be a later release's. Good until the next call. */
    pt_handle properties; /* For a footer: what it points to. */
} pt_extent;

/* A frame as the file has it, from its header to its checksum. */
static inline const uint8_t *pt_extent_frame_bytes(const pt_extent *extent)
{
    return (const uint8_t *)extent->frame.payload.data - PT_FRAME_HEADER_SIZE;
}

/* It has its file open only while it reads, so any number of scans can be under way. */
typedef struct pt_frame_scanner {
    const pt_folder *folder;
    pt_name own_name;       /* The one that the id gives. */
    const char *other_name; /* Borrowed. For a file that goes by another, else NULL. */
    pt_file_id id;
    uint64_t size;
    uint64_t offset; /* Of the next extent. It may be set, to jump. */
    pt_read_window window;
    pt_buffer unpacked;
    pt_buffer value_frame, value; /* The last large value, as stored and unpacked. */
    pt_decompressor decompressor;
} pt_frame_scanner;

/* The id gives the file's name and its checksums' seed. A missing file gives PETAL_NOT_FOUND, and a
 * scan of no bytes. Close the scanner even after a failure. */
PT_MUST_USE petal_status pt_frame_scanner_open(pt_frame_scanner *scanner, const pt_folder *folder,
                                               pt_file_id id, petal_error *error);
void pt_frame_scanner_close(pt_frame_scanner *scanner);

/* PETAL_NOT_FOUND at the end of the file. Damage is an extent, not a failure. */
PT_MUST_USE petal_status pt_frame_scanner_next(pt_frame_scanner *scanner, pt_extent *extent,
                                               petal_error *error);

/* The raw bytes of the frame just given, good until the next call. PETAL_CORRUPT if they do not decompress;
 * the caller adds file and offset. */
PT_MUST_USE petal_status pt_frame_scanner_unpack(pt_frame_scanner *scanner, const pt_frame *frame,
                                                 petal_slice *raw, petal_error *error);

/* Reads a large value, good until the next is read. The scan stays where it is, and the current frame stays
 * good. PETAL_CORRUPT if the value is damaged, or is not what its handle says. */
PT_MUST_USE petal_status pt_frame_scanner_read_value(pt_frame_scanner *scanner, const pt_large_value *large,
                                                     petal_slice *value, petal_error *error);

/* Copies the table's encoded properties to `out`, and goes back to the start of the file. Without a sound
 * footer it searches the whole file for them. PETAL_NOT_FOUND if there are none. */
PT_MUST_USE petal_status pt_frame_scanner_find_properties(pt_frame_scanner *scanner, pt_buffer *out,
                                                          petal_error *error);

/* The same search, for one property. It gives 0 if the properties are missing or cannot be decoded. */
PT_MUST_USE petal_status pt_frame_scanner_find_ingest_sequence(pt_frame_scanner *scanner, uint64_t *sequence,
                                                               petal_error *error);

#endif
