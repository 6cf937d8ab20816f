/* Appending to a WAL without a system call. The file is grown ahead of need by writing zeros, and that tail
 * is mapped. A record is then a copy into the page cache, where it outlives the process as a write would.
 *
 *   | records .......................... | zeros ........ |
 *                        ^ mapping starts ^ `size`         ^ the mapping ends, and so does the file
 *
 * Writing the zeros makes the file system find room for them, so a full disk is an error from that write and
 * not a signal from a store. Bytes that do not fit in the tail are appended in the usual way: a large record,
 * which would gain nothing from being written twice, and every record once mapping has failed.
 *
 * Invariant: bytes reach the file in order, and a failure never leaves a record whole. */
#ifndef PT_WAL_MAPPED_TAIL_H
#define PT_WAL_MAPPED_TAIL_H

#include "os/mapping.h"

/* A zeroed one never maps, and only appends. */
typedef struct pt_mapped_tail {
    bool enabled;
    pt_mapping mapping;
} pt_mapped_tail;

/* Puts `bytes` after the first `size` bytes of the file, which are all that has been put so far. */
PT_MUST_USE petal_status pt_mapped_tail_append(pt_mapped_tail *tail, const pt_file *file, uint64_t size,
                                               petal_slice bytes, petal_error *error);
void pt_mapped_tail_close(pt_mapped_tail *tail);

#endif
