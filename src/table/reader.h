/* Finding entries in a table: a path through its three levels of blocks.
 *
 *   top index (in memory)  ->  index leaf (cached, with priority)  ->  data block (cached)
 *
 * In a mapped table, a block that is not compressed is searched where it lies, and is never cached.
 *
 * Invariant: an index entry's key is at least the last key of the block that it points to, and is less than
 * the next block's first, unless the versions of one key span the two. */
#ifndef PT_TABLE_READER_H
#define PT_TABLE_READER_H

#include "table/reader_state.h"

void pt_table_reader_init(pt_table_reader *reader, pt_table *table, pt_read_mode mode, unsigned slot);
void pt_table_reader_deinit(pt_table_reader *reader);

/* Borrows another table, keeping its buffers. */
void pt_table_reader_switch(pt_table_reader *reader, pt_table *table);

static inline const pt_entry *pt_table_reader_entry(const pt_table_reader *reader)
{
    return &reader->path[PT_DATA].entry;
}

PT_MUST_USE petal_status pt_table_seek(pt_table_reader *reader, petal_slice key, petal_error *error);
PT_MUST_USE petal_status pt_table_seek_before(pt_table_reader *reader, const petal_slice *key,
                                              petal_error *error);
PT_MUST_USE petal_status pt_table_prev(pt_table_reader *reader, petal_error *error);

/* For pt_table_next: goes on after a move within the data block has given `status`. */
PT_MUST_USE petal_status pt_table_next_block(pt_table_reader *reader, petal_status status,
                                             petal_error *error);

PT_MUST_USE static inline petal_status pt_table_next(pt_table_reader *reader, petal_error *error)
{
    const petal_status status = pt_block_next(&reader->path[PT_DATA], error);
    return status == PETAL_OK ? status : pt_table_next_block(reader, status, error);
}

/* To the first entry of the first data block that ends after `offset` in the file, or else of
 * the last one. */
PT_MUST_USE petal_status pt_table_seek_offset(pt_table_reader *reader, uint64_t offset, petal_error *error);

/* As a cursor's skip_newer. */
PT_MUST_USE petal_status pt_table_skip_newer(pt_table_reader *reader, uint64_t visible, petal_error *error);

/* To the key's newest entry with a sequence up to `visible`. A miss reads one data block at most. */
PT_MUST_USE petal_status pt_table_get(pt_table_reader *reader, petal_slice key, uint64_t visible,
                                      pt_search *result, petal_error *error);

/* Where the leaf or the data block that may hold `key` lies. It reads only the levels above that one. */
PT_MUST_USE petal_status pt_table_locate(pt_table_reader *reader, petal_slice key, int depth,
                                         pt_handle *handle, petal_error *error);

/* The bytes of file that the keys within bounds take, to the nearest block or large value. It reads the
 * index, and a data block at each end only if the table has large values. */
PT_MUST_USE petal_status pt_table_estimate_size(pt_table *table, const pt_bounds *bounds, uint64_t *bytes,
                                                petal_error *error);

/* Loads the top index, and offers every leaf to the cache. */
PT_MUST_USE petal_status pt_table_load_index(pt_table *table, petal_error *error);

#endif
