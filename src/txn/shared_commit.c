/* Committing on a shared handle. Other processes do not know of the transaction's snapshot, so once they have
 * flushed, a key may have been deleted and its tombstone dropped. Validation cannot see that, and refuses.
 *
 * The snapshot still has its own view, though. So the transaction compares that with the present, and if
 * nothing that it read has changed, moves its snapshot there and tries again. Otherwise no transaction that
 * outlasts a memtable could ever commit. */
#include "db/write.h"
#include "txn/txn.h"

/* A further try is needed only if yet another flush came while the last was made ready. */
#define MOST_TRIES 8

static petal_status key_was_deleted(petal_snapshot *then, petal_snapshot *now, petal_slice key, bool *deleted,
                                    petal_error *error)
{
    petal_status status = petal_get(now->db, PETAL_READ(.snapshot = now), key, NULL, error);
    if (status != PETAL_NOT_FOUND)
        return status;
    status = petal_get(then->db, PETAL_READ(.snapshot = then), key, NULL, error);
    *deleted = status == PETAL_OK;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status count_keys(petal_snapshot *snapshot, const pt_bounds *span, uint64_t *count,
                               petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(snapshot->db,
                       PETAL_READ(.snapshot = snapshot, .keys_only = true, .lower = span->lower,
                                  .upper = span->has_upper ? span->upper : (petal_slice){0}),
                       &iter, error));
    petal_status status = petal_iter_first(iter, error);
    for (; status == PETAL_OK; status = petal_iter_next(iter, error))
        (*count)++;
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* A put always leaves an entry. So without newer entries, a span can only have lost keys. */
static petal_status read_has_changed(petal_snapshot *then, petal_snapshot *now, const pt_read *read,
                                     bool *changed, petal_error *error)
{
    TRY(pt_read_changed(now->view, read, then->sequence, changed, error));
    if (*changed)
        return PETAL_OK;
    if (read->is_key)
        return key_was_deleted(then, now, read->bounds.lower, changed, error);
    uint64_t before = 0;
    uint64_t after = 0;
    TRY(count_keys(then, &read->bounds, &before, error));
    TRY(count_keys(now, &read->bounds, &after, error));
    *changed = before != after;
    return PETAL_OK;
}

static petal_status compare_reads(const petal_txn *txn, petal_snapshot *now, petal_error *error)
{
    pt_read read;
    for (pt_reader reader = pt_reader_over(pt_buffer_slice(&txn->reads.bytes));
         pt_read_set_next(&reader, &read);) {
        bool changed = false;
        TRY(read_has_changed(txn->snapshot, now, &read, &changed, error));
        if (changed)
            return pt_read_conflict(&read, error);
    }
    return PETAL_OK;
}

/* PETAL_CONFLICT, with the error as it was, if no flush was to blame for that. */
static petal_status move_snapshot(petal_txn *txn, petal_error *error)
{
    petal_snapshot *now = NULL;
    TRY(petal_snapshot_new(txn->db, &now, error));
    const petal_status status =
        now->view->version->sequence > txn->reads.sequence ? compare_reads(txn, now, error) : PETAL_CONFLICT;
    petal_snapshot_free(status == PETAL_OK ? txn->snapshot : now);
    if (status == PETAL_OK) {
        txn->snapshot = now;
        txn->reads.sequence = now->sequence;
    }
    return status;
}

petal_status pt_txn_commit_shared(petal_txn *txn, const petal_write_options *options, petal_error *error)
{
    petal_error own = {0};
    petal_status status = pt_db_write(txn->db, options, &txn->batch, &txn->reads, &own);
    for (unsigned tries = 1; status == PETAL_CONFLICT && tries < MOST_TRIES; tries++) {
        status = move_snapshot(txn, &own);
        if (status != PETAL_OK)
            break;
        status = pt_db_write(txn->db, options, &txn->batch, &txn->reads, &own);
    }
    return pt_error_report(error, status, &own);
}
