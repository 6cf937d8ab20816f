/* The lineage says whose history a store holds. A copy of a store, or a disk that was rolled back, cannot be
 * recognised. So every open for writing takes a random id, and makes it durable before its first write.
 *
 * The manifest has the newest open's record, and the file LINEAGE has those before it, in a ring of slots:
 *
 *   id (u64) | start (u64) | hash of the record before it (u64)
 *
 * Each record vouches for the one before, so the file needs no checksum, and one that is damaged, old or from
 * another copy only makes the known history shorter. An open that wrote nothing leaves no record.
 *
 * Invariant: write number n was made by the newest open that started before n. If two stores name the same
 * open for a write, they have the same history up to it. */
#ifndef PT_TREE_LINEAGE_H
#define PT_TREE_LINEAGE_H

#include "format/filename.h"

#define PT_LINEAGE_SLOTS 100000

typedef struct pt_lineage {
    uint64_t id;    /* 0 if nothing is known. */
    uint64_t start; /* The last write before the open. */
    uint64_t depth; /* How many records come before this one. */
    uint64_t link;  /* The hash of the last of those. */
    /* An earlier release wrote the manifest, and the id is a hash of its tables. That speaks only for the
     * last write in them. */
    bool is_derived;
} pt_lineage;

/* The record for a store whose last write is `sequence`, given its manifest's. */
static inline pt_lineage pt_lineage_at(pt_lineage newest, uint64_t sequence)
{
    return newest.is_derived && sequence != newest.start + 1 ? (pt_lineage){0} : newest;
}

/* The first record of a store that has no known history. It stands for all of its writes so far. */
pt_lineage pt_lineage_new(const pt_vfs *vfs);

/* Gives `*lineage` the record of a new open, of a store whose last write is `sequence`, and saves the old
 * one. After a failure the new record is still good, but leads to no earlier one. The caller syncs the
 * folder. */
PT_MUST_USE petal_status pt_lineage_extend(const pt_folder *folder, pt_lineage *lineage, uint64_t sequence,
                                           petal_error *error);

/* Sees that a number of further opens can save their records on a full disk. */
PT_MUST_USE petal_status pt_lineage_keep_room(const pt_folder *folder, pt_lineage newest, petal_error *error);

/* Fills an empty buffer with the slots of the records before `newest`, as far as the file has them. */
PT_MUST_USE petal_status pt_lineage_read(const pt_folder *folder, pt_lineage newest, pt_buffer *slots,
                                         petal_error *error);

/* The record of the open that made a write. Its id is 0 if the known history is too short. */
pt_lineage pt_lineage_find(pt_lineage newest, petal_slice slots, uint64_t sequence);

#endif
