#include "txn/txn.h"

#include "base/alloc.h"
#include "base/options_abi.h"
#include "db/batch/arguments.h"
#include "db/options.h"
#include "db/read.h"
#include "db/write.h"
#include "db/write_result.h"
#include "entry/counter_value.h"

/* ---- Beginning and ending ---- */

petal_status pt_txn_begin(petal_txn *txn, petal_db *db, bool read_only, petal_error *error)
{
    *txn = (petal_txn){.db = db};
    pt_list_init(&txn->iterators);
    TRY(petal_snapshot_new(db, &txn->snapshot, error));
    txn->read_only = read_only || db->state.options.read_only || db->state.options.replica;
    txn->reads.sequence = txn->snapshot->sequence;
    return PETAL_OK;
}

void pt_txn_end(petal_txn *txn)
{
    if (!txn->snapshot)
        return;
    pt_txn_detach_iterators(txn);
    petal_snapshot_free(txn->snapshot);
    txn->snapshot = NULL;
    pt_buffer_deinit(&txn->reads.bytes);
    pt_buffer_deinit(&txn->batch.operations);
    pt_batch_index_deinit(&txn->index);
}

void petal_txn_options_init(petal_txn_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

petal_status petal_txn_new(petal_db *db, const petal_txn_options *options, petal_txn **out,
                           petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_txn_options checked;
    TRY(pt_options_abi_import(options, &checked, sizeof checked, offsetof(petal_txn_options, reserved),
                              error));
    petal_txn *txn = pt_alloc(sizeof *txn);
    if (!txn)
        return pt_error_no_memory(error);
    const petal_status status = pt_txn_begin(txn, db, checked.read_only, error);
    if (status == PETAL_OK)
        *out = txn;
    else
        pt_free(txn);
    return status;
}

void petal_txn_free(petal_txn *txn)
{
    if (!txn || txn->is_borrowed)
        return;
    pt_txn_end(txn);
    pt_free(txn);
}

static petal_status check(const petal_txn *txn, petal_error *error)
{
    if (!txn)
        return pt_error_null(error, "the transaction");
    if (!txn->snapshot)
        return pt_error_set(error, PETAL_INVALID, "the transaction is over: begin a new one");
    return pt_db_check(txn->db, error);
}

petal_status pt_txn_begin_commit(const petal_write_options *options, petal_error *error)
{
    petal_write_options checked;
    TRY(pt_write_options_read(options, &checked, error));
    pt_write_result_clear(checked.result);
    if (checked.if_absent || pt_write_options_expire(&checked))
        return pt_error_set(error, PETAL_INVALID,
                            "give .if_absent, .expires_at and .ttl_ms to petal_txn_put, not to the commit");
    return PETAL_OK;
}

static petal_status commit(petal_txn *txn, const petal_write_options *options, petal_error *error)
{
    if (txn->batch.hit_limit)
        return pt_error_set(error, PETAL_INVALID,
                            "the transaction's writes passed the limit of %zu bytes, so none was written",
                            PETAL_MAX_BATCH_SIZE);
    if (txn->batch.count == 0) /* It takes its place at its snapshot, so there is nothing to validate. */
        return txn->db->state.options.read_only || txn->db->state.options.replica
                   ? PETAL_OK
                   : pt_db_write(txn->db, options, &txn->batch, NULL, error);
    pt_txn_detach_iterators(txn);
    PT_ASSERT(!txn->read_only && !txn->batch.is_conditional &&
              txn->reads.sequence == txn->snapshot->sequence);
    TRY(pt_read_set_check(&txn->reads, error));
    if (txn->db->shared && txn->reads.bytes.size)
        return pt_txn_commit_shared(txn, options, error);
    return pt_db_write(txn->db, options, &txn->batch, txn->reads.bytes.size ? &txn->reads : NULL, error);
}

petal_status petal_txn_commit(petal_txn *txn, const petal_write_options *options, petal_error *error)
{
    TRY(check(txn, error));
    if (txn->is_borrowed)
        return pt_error_set(error, PETAL_INVALID, "petal_transact commits when its body returns PETAL_OK");
    petal_status status = pt_txn_begin_commit(options, error);
    if (status == PETAL_OK)
        status = commit(txn, options, error);
    pt_txn_end(txn);
    return status;
}

/* ---- Reading ---- */

/* Checks a transaction and a read's options, and gives those the snapshot. */
static petal_status begin_read(const petal_txn *txn, const petal_read_options *given,
                               petal_read_options *options, petal_error *error)
{
    TRY(check(txn, error));
    TRY(pt_read_options_read(txn->db, given, options, error));
    if (options->snapshot)
        return pt_error_set(error, PETAL_INVALID,
                            "a transaction reads from its own snapshot: leave .snapshot out");
    options->struct_size = sizeof *options;
    options->snapshot = txn->snapshot;
    return PETAL_OK;
}

static petal_status give_own_write(const petal_txn *txn, const pt_entry *entry, petal_buffer *value,
                                   uint64_t *expires_at, petal_error *error)
{
    if (!pt_txn_write_is_live(txn, entry)) {
        if (value && value->data)
            TRY(pt_buffer_export(value, pt_slice("", 0), error));
        return PETAL_NOT_FOUND;
    }
    *expires_at = entry->expires_at;
    return value ? pt_buffer_export(value, entry->value, error) : PETAL_OK;
}

static petal_status get(petal_txn *txn, const petal_read_options *options, petal_slice key,
                        petal_buffer *value, uint64_t *expires_at, petal_error *error)
{
    petal_read_options checked;
    TRY(begin_read(txn, options, &checked, error));
    TRY(pt_check_key(key, error));
    pt_entry entry;
    petal_status status = pt_batch_index_get(&txn->index, pt_txn_writes(txn), key, &entry, error);
    if (status == PETAL_OK && checked.keys_only)
        entry.value.size = 0;
    if (status != PETAL_NOT_FOUND)
        return status == PETAL_OK ? give_own_write(txn, &entry, value, expires_at, error) : status;

    /* Before the lookup, since the key may lie in the buffer that gets the value. */
    pt_txn_note_read(txn, &(pt_read){.bounds.lower = key, .is_key = true});
    status = pt_db_get(txn->db, &checked, key, value, expires_at, error);
    pt_txn_note_expiry(txn, *expires_at);
    return status;
}

petal_status petal_txn_get_with_expiry(petal_txn *txn, const petal_read_options *options, petal_slice key,
                                       petal_buffer *value, uint64_t *expires_at, petal_error *error)
{
    uint64_t found_expiry = 0;
    const petal_status status = get(txn, options, key, value, &found_expiry, error);
    if (expires_at)
        *expires_at = pt_time_to_seconds(found_expiry);
    return status;
}

petal_status petal_txn_get(petal_txn *txn, const petal_read_options *options, petal_slice key,
                           petal_buffer *value, petal_error *error)
{
    return petal_txn_get_with_expiry(txn, options, key, value, NULL, error);
}

petal_status petal_txn_iter_new(petal_txn *txn, const petal_read_options *options, petal_iter **out,
                                petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_read_options checked;
    TRY(begin_read(txn, options, &checked, error));
    return pt_txn_iter_new(txn, &checked, out, error);
}

/* ---- Writing ---- */

static petal_status check_writable(const petal_txn *txn, petal_error *error)
{
    TRY(check(txn, error));
    TRY(pt_db_check_takes_writes(txn->db, error));
    return txn->read_only ? pt_error_set(error, PETAL_READ_ONLY, "the transaction was begun with .read_only")
                          : PETAL_OK;
}

static petal_status begin_put(const petal_txn *txn, const petal_write_options *given,
                              petal_write_options *options, petal_error *error)
{
    TRY(check_writable(txn, error));
    return pt_write_options_read(given, options, error);
}

petal_status petal_txn_put(petal_txn *txn, const petal_write_options *options, petal_slice key,
                           petal_slice value, petal_error *error)
{
    petal_write_options checked;
    TRY(begin_put(txn, options, &checked, error));
    pt_entry put;
    TRY(pt_check_put(&checked, &txn->db->state.clock, key, value, &put, error));
    if (checked.if_absent) {
        const petal_status status = petal_txn_get(txn, NULL, key, NULL, error);
        if (status == PETAL_OK)
            return pt_error_set(error, PETAL_EXISTS, "the key is already present");
        if (status != PETAL_NOT_FOUND)
            return status;
    }
    return pt_batch_push(&txn->batch, pt_operation_put(&put, false), checked.sync, error);
}

/* If the counter is present, its expiry replaces `*expires_at`. */
static petal_status read_counter(petal_txn *txn, petal_slice key, int64_t *counter, uint64_t *expires_at,
                                 petal_error *error)
{
    petal_buffer text = {0};
    uint64_t found_expiry = 0;
    petal_status status = get(txn, NULL, key, &text, &found_expiry, error);
    if (status == PETAL_OK) {
        *expires_at = found_expiry;
        status = pt_counter_parse(pt_slice(text.data, text.size), counter, error);
    }
    petal_buffer_free(&text);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status petal_txn_add(petal_txn *txn, const petal_write_options *options, petal_slice key, int64_t delta,
                           int64_t *sum, petal_error *error)
{
    petal_write_options checked;
    TRY(begin_put(txn, options, &checked, error));
    petal_operation add;
    TRY(pt_check_add(&checked, &txn->db->state.clock, key, delta, &add, error));
    int64_t counter = 0;
    TRY(read_counter(txn, key, &counter, &add.expires_at, error));
    TRY(pt_counter_sum(&counter, delta, error));
    pt_counter_text text;
    const pt_entry put = pt_entry_put(key, pt_counter_format(counter, &text), add.expires_at);
    TRY(pt_batch_push(&txn->batch, pt_operation_put(&put, false), checked.sync, error));
    if (sum)
        *sum = counter;
    return PETAL_OK;
}

petal_status petal_txn_delete(petal_txn *txn, const petal_write_options *options, petal_slice key,
                              petal_error *error)
{
    TRY(check_writable(txn, error));
    return petal_batch_delete(&txn->batch, options, key, error);
}

petal_status petal_txn_delete_range(petal_txn *txn, const petal_write_options *options, petal_slice lower,
                                    petal_slice upper, petal_error *error)
{
    TRY(check_writable(txn, error));
    return petal_batch_delete_range(&txn->batch, options, lower, upper, error);
}

petal_status petal_txn_delete_from(petal_txn *txn, const petal_write_options *options, petal_slice lower,
                                   petal_error *error)
{
    TRY(check_writable(txn, error));
    return petal_batch_delete_from(&txn->batch, options, lower, error);
}

petal_status petal_txn_delete_prefix(petal_txn *txn, const petal_write_options *options, petal_slice prefix,
                                     petal_error *error)
{
    TRY(check_writable(txn, error));
    return petal_batch_delete_prefix(&txn->batch, options, prefix, error);
}
