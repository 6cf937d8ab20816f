/* How a table reader gets a block: from the block cache, from the table's mapping, from its own read-ahead
 * window, or else from the file.
 *
 * Invariant: a block that a reader holds has passed its checksum. */
#ifndef PT_TABLE_FETCH_H
#define PT_TABLE_FETCH_H

#include "table/reader_state.h"

static inline pt_frame_kind pt_frame_kind_at(int depth)
{
    return depth == PT_TOP ? PT_FRAME_TOP_INDEX : depth == PT_LEAF ? PT_FRAME_LEAF : PT_FRAME_DATA;
}

static inline void pt_table_reader_drop(pt_table_reader *reader, int depth)
{
    pt_block_unref(reader->held[depth].copy);
    reader->held[depth] = (pt_held_block){0};
}

/* Replaces the leaf or the data block that the reader holds. */
PT_MUST_USE petal_status pt_table_reader_hold(pt_table_reader *reader, int depth, pt_handle handle,
                                              petal_error *error);

#endif
