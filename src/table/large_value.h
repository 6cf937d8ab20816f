/* A value of PETAL_LARGE_VALUE_SIZE bytes or more lies in a frame of its own, and its data block has only a
 * handle to it. So a search, a scan of keys, and a compaction that drops the value never read it.
 *
 *   value | value | ... | the data block that has their handles | value | ...
 *
 * The frames are inside their table. So there are no blob files to collect, and a table is still all that a
 * backup or a repair has to handle. table/block.h has the handle's bytes.
 *
 * Invariant: the values of a data block lie just before it, end to end and in its order. */
#ifndef PT_TABLE_LARGE_VALUE_H
#define PT_TABLE_LARGE_VALUE_H

#include "table/reader.h"

/* Replaces `*block`, which may be NULL, with one that holds the value. The caller unrefs the last. */
PT_MUST_USE petal_status pt_large_value_read(const pt_large_value *value, pt_read_mode mode, unsigned slot,
                                             pt_block **block, petal_error *error);

#endif
