/* The public calls that write to a store. Each is checked and encoded here, and then joins the queue. Those
 * that depend on what the store holds are preread first, and may fill in a petal_write_result. */
#include "db/write.h"

#include "base/alloc.h"
#include "db/batch/arguments.h"
#include "db/batch/batch.h"
#include "db/write_result.h"

/* A single write up to this size is encoded on the stack, and so are this many adds of a batch. */
#define SMALL_WRITE 1024
#define FEW_ADDS 8

/* ---- Batches ---- */

static petal_status commit_dependent(petal_db *db, pt_writer *writer, petal_write_result *result,
                                     petal_error *error)
{
    const pt_dependencies *needs = writer->dependencies;
    TRY(pt_write_result_reserve(result, needs->add_count, error));
    TRY(pt_db_catch_up(db, error));
    /* Outside the queue, where a read from disk holds no one up. */
    petal_status status = pt_preread(&db->state, writer, error);
    if (status == PETAL_OK)
        status = pt_commit_write(db->commit, writer, error);
    return result ? pt_write_result_fill(result, needs, status, error) : status;
}

static petal_status commit_batch(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                                 const pt_read_set *reads, petal_error *error)
{
    pt_writer writer = {.batch = pt_buffer_slice(&batch->operations),
                        .count = batch->count,
                        .sync = options->sync || batch->sync};
    if (!batch->is_conditional && !reads)
        return writer.count || writer.sync ? pt_commit_write(db->commit, &writer, error) : PETAL_OK;

    pt_add few[FEW_ADDS];
    pt_add *adds = batch->add_count <= FEW_ADDS ? memset(few, 0, batch->add_count * sizeof *few)
                                                : pt_alloc_zeroed(batch->add_count, sizeof *adds);
    if (!adds)
        return pt_error_no_memory(error);
    pt_dependencies needs = {.operations = batch->is_conditional ? writer.batch : (petal_slice){0},
                             .makes_batch = batch->is_conditional,
                             .adds = adds,
                             .add_count = batch->add_count,
                             .reads = reads};
    writer.dependencies = &needs;
    const petal_status status = commit_dependent(db, &writer, options->result, error);
    if (adds != few)
        pt_free(adds);
    return status;
}

petal_status pt_db_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                         const pt_read_set *reads, petal_error *error)
{
    petal_write_options checked;
    TRY(pt_db_begin_write(db, options, &checked, error));
    TRY(pt_check_batch_options(&checked, "petal_write", error));
    return commit_batch(db, &checked, batch ? batch : &(petal_batch){0}, reads, error);
}

petal_status petal_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                         petal_error *error)
{
    return pt_db_write(db, options, batch, NULL, error);
}

/* ---- Single writes ---- */

/* An .if_absent put or an add. `sum` may be NULL. */
static petal_status commit_operation(petal_db *db, const petal_write_options *options,
                                     const petal_operation *operation, int64_t *sum, petal_error *error)
{
    uint8_t small[SMALL_WRITE];
    const size_t bound = pt_operation_size_bound(operation);
    uint8_t *bytes = bound <= sizeof small ? small : pt_alloc(bound);
    if (!bytes)
        return pt_error_no_memory(error);
    const size_t size = (size_t)(pt_operation_encode(bytes, operation) - bytes);
    const bool is_add = operation->kind == PETAL_OPERATION_ADD;
    pt_add add = {0};
    pt_dependencies needs = {
        .operations = {bytes, size}, .makes_batch = is_add, .adds = &add, .add_count = is_add};
    /* After its first byte, an .if_absent put is already what the WAL takes. */
    pt_writer writer = {.batch = is_add ? needs.operations : pt_slice(bytes + 1, size - 1),
                        .count = 1,
                        .sync = options->sync,
                        .dependencies = &needs};
    const petal_status status = commit_dependent(db, &writer, options->result, error);
    if (status == PETAL_OK && sum)
        *sum = add.value;
    if (bytes != small)
        pt_free(bytes);
    return status;
}

static petal_status commit_entry(petal_db *db, const pt_entry *entry, bool sync, petal_error *error)
{
    uint8_t small[SMALL_WRITE];
    const size_t bound = PT_BATCH_OVERHEAD + entry->key.size + entry->value.size;
    uint8_t *bytes = bound <= sizeof small ? small : pt_alloc(bound);
    if (!bytes)
        return pt_error_no_memory(error);
    pt_writer writer = {
        .batch = {bytes, (size_t)(pt_batch_encode(bytes, entry) - bytes)}, .count = 1, .sync = sync};
    const petal_status status = pt_commit_write(db->commit, &writer, error);
    if (bytes != small)
        pt_free(bytes);
    return status;
}

petal_status petal_put(petal_db *db, const petal_write_options *options, petal_slice key, petal_slice value,
                       petal_error *error)
{
    petal_write_options checked;
    TRY(pt_db_begin_write(db, options, &checked, error));
    pt_entry entry;
    TRY(pt_check_put(&checked, &db->state.clock, key, value, &entry, error));
    if (checked.if_absent) {
        const petal_operation put = pt_operation_put(&entry, true);
        return commit_operation(db, &checked, &put, NULL, error);
    }
    return commit_entry(db, &entry, checked.sync, error);
}

petal_status petal_add(petal_db *db, const petal_write_options *options, petal_slice key, int64_t delta,
                       int64_t *sum, petal_error *error)
{
    petal_write_options checked;
    petal_operation add;
    TRY(pt_db_begin_write(db, options, &checked, error));
    TRY(pt_check_add(&checked, &db->state.clock, key, delta, &add, error));
    return commit_operation(db, &checked, &add, sum, error);
}

petal_status petal_delete(petal_db *db, const petal_write_options *options, petal_slice key,
                          petal_error *error)
{
    petal_write_options checked;
    TRY(pt_db_begin_write(db, options, &checked, error));
    TRY(pt_check_delete(&checked, key, error));
    return commit_entry(db, &(pt_entry){.key = key, .kind = PT_DELETE}, checked.sync, error);
}

static petal_status delete_bounds(void *db, const petal_write_options *options, pt_bounds bounds,
                                  petal_error *error)
{
    petal_write_options checked;
    bool is_empty = false;
    TRY(pt_db_begin_write(db, options, &checked, error));
    TRY(pt_check_range_delete(&checked, &bounds, &is_empty, error));
    const pt_entry entry = {.key = bounds.lower, .value = bounds.upper, .kind = PT_DELETE_RANGE};
    return is_empty ? petal_write(db, options, NULL, error) : commit_entry(db, &entry, checked.sync, error);
}

petal_status petal_delete_range(petal_db *db, const petal_write_options *options, petal_slice lower,
                                petal_slice upper, petal_error *error)
{
    return delete_bounds(db, options, (pt_bounds){lower, upper, true}, error);
}

petal_status petal_delete_from(petal_db *db, const petal_write_options *options, petal_slice lower,
                               petal_error *error)
{
    return delete_bounds(db, options, (pt_bounds){.lower = lower}, error);
}

petal_status petal_delete_prefix(petal_db *db, const petal_write_options *options, petal_slice prefix,
                                 petal_error *error)
{
    return pt_delete_prefix(delete_bounds, db, options, prefix, error);
}
