/* Finding keys among writes that are not committed yet: a transaction's own, or those of a commit group.
 *
 * Most such batches are tiny, and are simply read through. Once that has cost about as much as sorting would,
 * the writes are copied to a private memtable, numbered from 1. So a small batch allocates nothing, and a
 * large one is searched in logarithmic time.
 *
 * Invariant: the memtable holds the first `size` bytes of the batch, which may grow between calls. */
#ifndef PT_DB_BATCH_INDEX_H
#define PT_DB_BATCH_INDEX_H

#include "memtable/memtable.h"

/* Writes as entry/batch.h encodes them. */
typedef struct pt_writes {
    petal_slice bytes;
    uint64_t count;
} pt_writes;

/* A zeroed one is empty. */
typedef struct pt_batch_index {
    pt_memtable *memtable; /* NULL until it is needed. */
    size_t size;
    uint64_t count;
    uint64_t steps; /* Writes that were read through since the memtable last caught up. */
} pt_batch_index;

/* Leaves it empty, and ready for reuse. */
void pt_batch_index_deinit(pt_batch_index *index);

/* Brings the memtable up to date. It stays NULL if there are no writes. */
PT_MUST_USE petal_status pt_batch_index_catch_up(pt_batch_index *index, pt_writes writes, petal_error *error);

/* The last write to a key, or PETAL_NOT_FOUND. A range delete that covers it is given as a PT_DELETE. The
 * entry borrows from the writes or from the index. */
PT_MUST_USE petal_status pt_batch_index_get(pt_batch_index *index, pt_writes writes, petal_slice key,
                                            pt_entry *entry, petal_error *error);

/* Whether a range delete in the memtable hides this entry. If so, `range` gets it, unless that is NULL. */
bool pt_batch_index_hides(const pt_batch_index *index, const pt_entry *entry, pt_range_tombstone *range);

#endif
