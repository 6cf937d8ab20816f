/* Reading ahead in a table that has large values. They lie between its data blocks, and a scan of keys must
 * not read them by accident. The index leaf shows where they are: wherever one data block does not follow
 * another. */
#ifndef PT_TABLE_READ_AHEAD_H
#define PT_TABLE_READ_AHEAD_H

#include "table/frame.h"

/* Narrows `part`, which holds the data block `block`, to the data blocks of this leaf that lie end to end
 * with that one. */
pt_handle pt_read_ahead_avoid_values(petal_slice leaf_bytes, uint64_t file_size, pt_handle block,
                                     pt_handle part);

#endif
