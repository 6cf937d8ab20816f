/* A walk through a table file, front to back, that needs no index and no footer. Each frame says how long it
 * is, and its checksum passes in one place only. So after damage the walk tries each later offset until one
 * passes, and cannot be misled by a value that looks like a frame.
 *
 * Invariant: the pieces lie end to end, and cover every byte of the file. */
#ifndef PT_TABLE_FRAME_SCANNER_H
#define PT_TABLE_FRAME_SCANNER_H

#include "table/frame.h"

typedef enum pt_piece_kind { PT_PIECE_LABEL, PT_PIECE_FRAME, PT_PIECE_FOOTER, PT_PIECE_DAMAGE } pt_piece_kind;

typedef struct pt_piece {
    pt_piece_kind kind;
    pt_handle place;
    pt_frame frame;       /* For a frame, whose kind may be a later release's. Good until the next call. */
    pt_handle properties; /* For a footer: what it points to. */
} pt_piece;

/* It has its file open only while it reads, so any number of walks can be under way. */
typedef struct pt_walk {
    const pt_folder *folder;
    pt_name own_name;       /* The one that the label gives. */
    const char *other_name; /* Borrowed. For a file that goes by another, else NULL. */
    pt_label label;
    uint64_t size;
    uint64_t offset; /* Of the next piece. It may be set, to jump. */
    pt_buffer window, unpacked;
    uint64_t window_offset;
} pt_walk;

/* The label gives the file's name and its checksums' seed. A missing file gives PETAL_NOT_FOUND, and a walk
 * of no bytes. Close the walk even after a failure. */
PT_MUST_USE petal_status pt_walk_open(pt_walk *walk, const pt_folder *folder, pt_label label,
                                      petal_error *error);
void pt_walk_close(pt_walk *walk);

/* PETAL_NOT_FOUND at the end of the file. Damage is a piece, not a failure. */
PT_MUST_USE petal_status pt_walk_next(pt_walk *walk, pt_piece *piece, petal_error *error);

/* The raw bytes of the frame just given, good until the next call. PETAL_CORRUPT if they do not decompress;
 * the caller adds file and offset. */
PT_MUST_USE petal_status pt_walk_unpack(pt_walk *walk, const pt_frame *frame, petal_slice *raw,
                                        petal_error *error);

#endif
