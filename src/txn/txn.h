/* An optimistic transaction: a snapshot to read from, a batch of writes that only it can see, and the set of
 * what it has read. Its commit is that batch, on the condition that nothing in the set has changed.
 *
 * Invariant: if the commit succeeds, every read would have given the same answer at the moment of the commit.
 * So transactions that write are serializable in the order of their commits, and each of the others at its
 * snapshot.
 *
 * It pins no memtable and no file. The snapshot makes compaction keep what the commit will ask about. On a
 * shared handle it pins its view instead: see shared_commit.c. */
#ifndef PT_TXN_TXN_H
#define PT_TXN_TXN_H

#include "db/batch/batch.h"
#include "db/batch/index.h"
#include "db/commit/read_set.h"
#include "db/db.h"
#include "db/state/snapshots.h"

struct petal_txn {
    petal_db *db;
    petal_snapshot *snapshot; /* NULL once the transaction is over. */
    bool read_only;
    bool is_borrowed;  /* By the body of petal_transact, which may neither commit nor free it. */
    petal_batch batch; /* Plain writes only. */
    pt_batch_index index;
    pt_read_set reads;
    pt_list iterators;
};

/* Sets one up in the caller's memory. After a failure it is over. */
PT_MUST_USE petal_status pt_txn_begin(petal_txn *txn, petal_db *db, bool read_only, petal_error *error);

/* Rolls back, unless it is over already. */
void pt_txn_end(petal_txn *txn);

/* Checks a commit's options, and clears their result. */
PT_MUST_USE petal_status pt_txn_begin_commit(const petal_write_options *options, petal_error *error);

static inline pt_writes pt_txn_writes(const petal_txn *txn)
{
    return (pt_writes){pt_buffer_slice(&txn->batch.operations), txn->batch.count};
}

/* Whether one of its own writes is a value that has not expired by the snapshot's time. */
static inline bool pt_txn_write_is_live(const petal_txn *txn, const pt_entry *entry)
{
    return entry->kind == PT_PUT ||
           (entry->kind == PT_PUT_EXPIRING && entry->expires_at > txn->snapshot->time.now);
}

static inline void pt_txn_note_read(petal_txn *txn, const pt_read *read)
{
    if (!txn->read_only)
        pt_read_set_add(&txn->reads, read);
}

static inline void pt_txn_note_expiry(petal_txn *txn, uint64_t expires_at)
{
    txn->reads.first_expiry = pt_first_expiry(txn->reads.first_expiry, expires_at);
}

/* ---- shared_commit.c ---- */

/* As pt_db_write, for a transaction that has read something. It may replace the snapshot. */
PT_MUST_USE petal_status pt_txn_commit_shared(petal_txn *txn, const petal_write_options *options,
                                              petal_error *error);

/* ---- iter.c ---- */

/* The options have been checked, and name the snapshot. */
PT_MUST_USE petal_status pt_txn_iter_new(petal_txn *txn, const petal_read_options *options, petal_iter **out,
                                         petal_error *error);

/* Notes what the live iterators have crossed, and cuts them off: from now on their moves fail. */
void pt_txn_detach_iterators(petal_txn *txn);

#endif
