/* The public writes. Each is checked and encoded here, alone or in a petal_batch, and then joins the queue.
 */
#include "db/write_batch.h"

#include "base/alloc.h"
#include "db/options.h"
#include "db/validate.h"
#include "entry/operation.h"

/* A single write up to this size is encoded on the stack, and so are this many adds of a batch. */
#define SMALL_WRITE 1024
#define FEW_ADDS 8

/* So that a batch of a few small writes takes one allocation. */
#define FIRST_CAPACITY 480

/* ---- Results ---- */

static void clear_result(petal_write_result *result)
{
    if (result)
        *result = (petal_write_result){.failed_index = PETAL_NO_INDEX, .storage = result->storage};
}

void petal_write_result_free(petal_write_result *result)
{
    if (!result)
        return;
    petal_buffer_free(&result->storage);
    *result = (petal_write_result){0};
}

/* Before the commit, since a write that has happened must not fail for want of memory. */
static petal_status reserve_sums(petal_write_result *result, size_t count, petal_error *error)
{
    const size_t size = count * sizeof(int64_t);
    if (!result || size <= result->storage.capacity)
        return PETAL_OK;
    void *data = pt_realloc(result->storage.data, size);
    if (!data)
        return pt_error_no_memory(error);
    result->storage = (petal_buffer){.data = data, .capacity = size};
    return PETAL_OK;
}

static petal_status fill_result(petal_write_result *result, const pt_dependencies *needs, petal_status status,
                                petal_error *error)
{
    if (needs->has_failed) {
        TRY(pt_buffer_export(&result->storage, needs->failed_key, error));
        result->failed_index = needs->failed_index;
        result->failed_key = pt_slice(result->storage.data, result->storage.size);
    } else if (status == PETAL_OK && needs->add_count) {
        int64_t *sums = result->storage.data;
        for (size_t i = 0; i < needs->add_count; i++)
            sums[i] = needs->adds[i].value;
        result->sums = sums;
        result->sum_count = needs->add_count;
    }
    return status;
}

/* ---- Committing ---- */

static petal_status commit_dependent(petal_db *db, pt_writer *writer, petal_write_result *result,
                                     petal_error *error)
{
    const pt_dependencies *needs = writer->dependencies;
    TRY(reserve_sums(result, needs->add_count, error));
    /* Outside the queue, where a read from disk holds no one up. */
    petal_status status = pt_db_probe(db, writer, error);
    if (status == PETAL_OK)
        status = pt_db_commit(db, writer, error);
    return result ? fill_result(result, needs, status, error) : status;
}

static petal_status commit_one_dependent(petal_db *db, pt_writer *writer, bool is_add,
                                         petal_write_result *result, int64_t *sum, petal_error *error)
{
    pt_add add = {0};
    pt_dependencies needs = {.has_operations = true, .adds = &add, .add_count = is_add};
    writer->dependencies = &needs;
    const petal_status status = commit_dependent(db, writer, result, error);
    writer->dependencies = NULL;
    if (status == PETAL_OK && sum)
        *sum = add.value;
    return status;
}

static petal_status commit_one(petal_db *db, const petal_operation *operation,
                               const petal_write_options *options, int64_t *sum, petal_error *error)
{
    uint8_t small[SMALL_WRITE];
    const size_t bound = pt_operation_size_bound(operation);
    uint8_t *bytes = bound <= sizeof small ? small : pt_alloc(bound);
    if (!bytes)
        return pt_error_no_memory(error);
    const uint8_t *end = pt_operation_encode(bytes, operation);
    pt_writer writer = {.batch = {bytes, (size_t)(end - bytes)}, .count = 1, .sync = options->sync};
    const petal_status status =
        pt_operation_is_plain(operation)
            ? pt_db_commit(db, &writer, error)
            : commit_one_dependent(db, &writer, operation->kind == PETAL_OPERATION_ADD, options->result, sum,
                                   error);
    if (bytes != small)
        pt_free(bytes);
    return status;
}

static petal_status commit_batch(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                                 const pt_read_set *reads, petal_error *error)
{
    pt_writer writer = {.batch = pt_buffer_slice(&batch->operations),
                        .count = batch->count,
                        .sync = options->sync || batch->sync};
    if (!batch->is_conditional && !reads)
        return writer.count || writer.sync ? pt_db_commit(db, &writer, error) : PETAL_OK;

    pt_add few[FEW_ADDS];
    pt_add *adds = batch->add_count <= FEW_ADDS ? memset(few, 0, batch->add_count * sizeof *few)
                                                : pt_alloc_zeroed(batch->add_count, sizeof *adds);
    if (!adds)
        return pt_error_no_memory(error);
    pt_dependencies needs = {
        .has_operations = batch->is_conditional, .adds = adds, .add_count = batch->add_count, .reads = reads};
    writer.dependencies = &needs;
    const petal_status status = commit_dependent(db, &writer, options->result, error);
    if (adds != few)
        pt_free(adds);
    return status;
}

static petal_status begin_write(const petal_db *db, const petal_write_options *given,
                                petal_write_options *options, petal_error *error)
{
    TRY(pt_write_options_read(given, options, error));
    clear_result(options->result);
    return pt_db_check_writable(db, error);
}

petal_status pt_db_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                         const pt_read_set *reads, petal_error *error)
{
    petal_write_options checked;
    TRY(begin_write(db, options, &checked, error));
    if (checked.if_absent || checked.expires_at)
        return pt_error_set(error, PETAL_INVALID,
                            "give .if_absent and .expires_at to petal_batch_put, not to petal_write");
    return commit_batch(db, &checked, batch ? batch : &(petal_batch){0}, reads, error);
}

petal_status petal_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                         petal_error *error)
{
    return pt_db_write(db, options, batch, NULL, error);
}

/* ---- Filling a batch ---- */

petal_status pt_batch_push(petal_batch *batch, const petal_operation *operation, petal_error *error)
{
    const bool is_add = operation->kind == PETAL_OPERATION_ADD;
    const size_t bound = pt_operation_size_bound(operation);
    if (petal_batch_size(batch) + bound + (is_add ? PT_ADD_GROWTH : 0) > PETAL_MAX_BATCH_SIZE) {
        batch->hit_limit = true;
        return pt_error_set(error, PETAL_INVALID,
                            "this write would take the batch past its limit of %zu bytes",
                            PETAL_MAX_BATCH_SIZE);
    }
    /* The operation may have come from petal_batch_next, so the old bytes stay until it has been copied. */
    pt_buffer *bytes = &batch->operations;
    pt_buffer old = {0};
    if (bound >= bytes->capacity - bytes->size) {
        pt_buffer larger = {0};
        if (!pt_buffer_reserve(&larger, PT_MAX(bytes->size + PT_MAX(bound, bytes->size / 2), FIRST_CAPACITY)))
            return pt_error_no_memory(error);
        pt_buffer_append(&larger, pt_buffer_slice(bytes));
        old = *bytes;
        *bytes = larger;
    }
    bytes->size = (size_t)(pt_operation_encode(bytes->data + bytes->size, operation) - bytes->data);
    if (old.data)
        pt_buffer_deinit(&old);
    batch->count += pt_operation_writes(operation);
    batch->add_count += is_add;
    batch->is_conditional = batch->is_conditional || !pt_operation_is_plain(operation);
    return PETAL_OK;
}

/* ---- Checking each kind of operation ---- */

/* Where a write goes. */
typedef struct target {
    petal_db *db;
    petal_batch *batch;
    bool is_batch;
    int64_t *sum; /* For an add to the store; may be NULL. */
} target;

static target to_store(petal_db *db)
{
    return (target){.db = db};
}

static target to_batch(petal_batch *batch)
{
    return (target){.batch = batch, .is_batch = true};
}

static petal_status apply_options(const petal_write_options *options, petal_operation *operation,
                                  petal_error *error)
{
    if (!options->if_absent && !options->expires_at)
        return PETAL_OK;
    if (operation->kind != PETAL_OPERATION_PUT && operation->kind != PETAL_OPERATION_ADD)
        return pt_error_set(error, PETAL_INVALID, ".if_absent and .expires_at are for puts, not deletes");
    if (operation->kind == PETAL_OPERATION_ADD && options->if_absent)
        return pt_error_set(error, PETAL_INVALID, ".if_absent is for puts, not adds");
    operation->if_absent = options->if_absent;
    operation->expires_at = options->expires_at;
    return PETAL_OK;
}

static bool is_empty_range(const petal_operation *operation)
{
    return operation->upper.data && pt_slice_equal(operation->key, operation->upper);
}

static petal_status submit_to_batch(petal_batch *batch, const petal_write_options *given,
                                    petal_operation *operation, petal_error *error)
{
    if (!batch)
        return pt_error_null(error, "the batch");
    petal_write_options options;
    TRY(pt_write_options_read(given, &options, error));
    TRY(apply_options(&options, operation, error));
    if (!is_empty_range(operation))
        TRY(pt_batch_push(batch, operation, error));
    batch->sync = batch->sync || options.sync;
    return PETAL_OK;
}

static inline petal_status submit(target to, const petal_write_options *given, petal_operation *operation,
                                  petal_error *error)
{
    if (to.is_batch)
        return submit_to_batch(to.batch, given, operation, error);
    petal_write_options options;
    TRY(begin_write(to.db, given, &options, error));
    TRY(apply_options(&options, operation, error));
    return is_empty_range(operation) ? petal_write(to.db, given, NULL, error)
                                     : commit_one(to.db, operation, &options, to.sum, error);
}

/* For each kind but range deletes. */
static inline petal_status submit_key(target to, const petal_write_options *options,
                                      petal_operation *operation, petal_error *error)
{
    TRY(pt_check_key(operation->key, error));
    TRY(pt_check_slice(operation->value, "value", PETAL_MAX_VALUE_SIZE, error));
    return submit(to, options, operation, error);
}

static petal_status delete_bounds(target to, const petal_write_options *options, pt_bounds bounds,
                                  petal_error *error)
{
    TRY(pt_check_slice(bounds.lower, "lower bound", PETAL_MAX_KEY_SIZE, error));
    TRY(pt_check_slice(bounds.upper, "upper bound", PETAL_MAX_KEY_SIZE, error));
    if (bounds.has_upper && pt_slice_compare(bounds.lower, bounds.upper) > 0)
        return pt_error_set(
            error, PETAL_INVALID, "the range's lower bound is above its upper bound%s",
            bounds.upper.size ? "" : ", which is empty; to delete to the end, use petal_delete_from");
    petal_operation operation = {.kind = PETAL_OPERATION_DELETE_RANGE, .key = bounds.lower};
    if (bounds.has_upper)
        operation.upper = bounds.upper.data ? bounds.upper : pt_slice("", 0);
    return submit(to, options, &operation, error);
}

static petal_status delete_prefix(target to, const petal_write_options *options, petal_slice prefix,
                                  petal_error *error)
{
    TRY(pt_check_slice(prefix, "prefix", PETAL_MAX_KEY_SIZE, error));
    if (prefix.size == 0)
        return pt_error_set(error, PETAL_INVALID,
                            "the prefix is empty; to delete every key, use petal_delete_from");
    pt_buffer storage = {0};
    pt_bounds bounds;
    petal_status status = pt_bounds_of_prefix(prefix, &storage, &bounds, error);
    if (status == PETAL_OK)
        status = delete_bounds(to, options, bounds, error);
    pt_buffer_deinit(&storage);
    return status;
}

petal_status petal_put(petal_db *db, const petal_write_options *options, petal_slice key, petal_slice value,
                       petal_error *error)
{
    return submit_key(to_store(db), options,
                      &(petal_operation){.kind = PETAL_OPERATION_PUT, .key = key, .value = value}, error);
}

petal_status petal_delete(petal_db *db, const petal_write_options *options, petal_slice key,
                          petal_error *error)
{
    return submit_key(to_store(db), options, &(petal_operation){.kind = PETAL_OPERATION_DELETE, .key = key},
                      error);
}

petal_status petal_delete_range(petal_db *db, const petal_write_options *options, petal_slice lower,
                                petal_slice upper, petal_error *error)
{
    return delete_bounds(to_store(db), options, (pt_bounds){lower, upper, true}, error);
}

petal_status petal_delete_from(petal_db *db, const petal_write_options *options, petal_slice lower,
                               petal_error *error)
{
    return delete_bounds(to_store(db), options, (pt_bounds){.lower = lower}, error);
}

petal_status petal_delete_prefix(petal_db *db, const petal_write_options *options, petal_slice prefix,
                                 petal_error *error)
{
    return delete_prefix(to_store(db), options, prefix, error);
}

petal_status petal_add(petal_db *db, const petal_write_options *options, petal_slice key, int64_t delta,
                       int64_t *sum, petal_error *error)
{
    return submit_key((target){.db = db, .sum = sum}, options,
                      &(petal_operation){.kind = PETAL_OPERATION_ADD, .key = key, .delta = delta}, error);
}

petal_status petal_batch_put(petal_batch *batch, const petal_write_options *options, petal_slice key,
                             petal_slice value, petal_error *error)
{
    return submit_key(to_batch(batch), options,
                      &(petal_operation){.kind = PETAL_OPERATION_PUT, .key = key, .value = value}, error);
}

petal_status petal_batch_delete(petal_batch *batch, const petal_write_options *options, petal_slice key,
                                petal_error *error)
{
    return submit_key(to_batch(batch), options,
                      &(petal_operation){.kind = PETAL_OPERATION_DELETE, .key = key}, error);
}

petal_status petal_batch_delete_range(petal_batch *batch, const petal_write_options *options,
                                      petal_slice lower, petal_slice upper, petal_error *error)
{
    return delete_bounds(to_batch(batch), options, (pt_bounds){lower, upper, true}, error);
}

petal_status petal_batch_delete_from(petal_batch *batch, const petal_write_options *options,
                                     petal_slice lower, petal_error *error)
{
    return delete_bounds(to_batch(batch), options, (pt_bounds){.lower = lower}, error);
}

petal_status petal_batch_delete_prefix(petal_batch *batch, const petal_write_options *options,
                                       petal_slice prefix, petal_error *error)
{
    return delete_prefix(to_batch(batch), options, prefix, error);
}

petal_status petal_batch_add(petal_batch *batch, const petal_write_options *options, petal_slice key,
                             int64_t delta, petal_error *error)
{
    return submit_key(to_batch(batch), options,
                      &(petal_operation){.kind = PETAL_OPERATION_ADD, .key = key, .delta = delta}, error);
}

petal_status petal_batch_expect(petal_batch *batch, petal_slice key, petal_slice value, petal_error *error)
{
    return submit_key(to_batch(batch), NULL,
                      &(petal_operation){.kind = PETAL_OPERATION_EXPECT, .key = key, .value = value}, error);
}

petal_status petal_batch_expect_absent(petal_batch *batch, petal_slice key, petal_error *error)
{
    return submit_key(to_batch(batch), NULL,
                      &(petal_operation){.kind = PETAL_OPERATION_EXPECT_ABSENT, .key = key}, error);
}
