/* Filling a petal_batch. */
#include "db/batch/batch.h"

#include "db/batch/arguments.h"

/* So that a batch of a few small writes takes one allocation. */
#define FIRST_CAPACITY 480

/* An operation that came from petal_batch_next lies in the batch, and must follow it when it moves. */
static petal_status grow(pt_buffer *bytes, size_t extra, petal_slice *key, petal_slice *other,
                         petal_error *error)
{
    petal_slice *const slices[] = {key, other};
    const uintptr_t offsets[] = {(uintptr_t)key->data - (uintptr_t)bytes->data,
                                 (uintptr_t)other->data - (uintptr_t)bytes->data};
    if (!pt_buffer_grow(bytes, bytes->data ? extra : PT_MAX(extra, FIRST_CAPACITY)))
        return pt_error_no_memory(error);
    for (size_t i = 0; i < 2; i++)
        if (offsets[i] < bytes->size)
            slices[i]->data = bytes->data + offsets[i];
    return PETAL_OK;
}

/* For an operation of this key and one other slice, which is its value or its upper bound. */
static inline petal_status make_room(petal_batch *batch, size_t overhead, petal_slice *key,
                                     petal_slice *other, petal_error *error)
{
    const size_t size = overhead + key->size + other->size;
    if (pt_batch_size(batch) + size > PETAL_MAX_BATCH_SIZE) {
        batch->hit_limit = true;
        return pt_error_set(error, PETAL_INVALID,
                            "this write would take the batch past its limit of %zu bytes",
                            PETAL_MAX_BATCH_SIZE);
    }
    pt_buffer *bytes = &batch->operations;
    return size < bytes->capacity - bytes->size ? PETAL_OK : grow(bytes, size, key, other, error);
}

static inline petal_status push_entry(petal_batch *batch, pt_entry *entry, bool sync, petal_error *error)
{
    TRY(make_room(batch, PT_BATCH_OVERHEAD, &entry->key, &entry->value, error));
    pt_buffer *bytes = &batch->operations;
    bytes->size = (size_t)(pt_batch_encode(bytes->data + bytes->size, entry) - bytes->data);
    batch->count++;
    batch->sync |= sync;
    return PETAL_OK;
}

petal_status pt_batch_push(petal_batch *batch, petal_operation operation, bool sync, petal_error *error)
{
    const bool is_add = operation.kind == PETAL_OPERATION_ADD;
    TRY(make_room(batch, PT_OPERATION_OVERHEAD + (is_add ? PT_ADD_GROWTH : 0), &operation.key,
                  operation.upper.data ? &operation.upper : &operation.value, error));
    pt_buffer *bytes = &batch->operations;
    bytes->size = (size_t)(pt_operation_encode(bytes->data + bytes->size, &operation) - bytes->data);
    batch->count += pt_operation_writes(&operation);
    batch->add_count += is_add;
    batch->has_milliseconds |= pt_time_has_fraction(operation.expires_at);
    batch->is_conditional |= !pt_operation_is_plain(&operation);
    batch->sync |= sync;
    return PETAL_OK;
}

static inline petal_status begin(const petal_batch *batch, const petal_write_options *given,
                                 petal_write_options *options, petal_error *error)
{
    return batch ? pt_write_options_read(given, options, error) : pt_error_null(error, "the batch");
}

petal_status petal_batch_put(petal_batch *batch, const petal_write_options *options, petal_slice key,
                             petal_slice value, petal_error *error)
{
    petal_write_options checked;
    TRY(begin(batch, options, &checked, error));
    pt_entry entry;
    TRY(pt_check_put(&checked, NULL, key, value, &entry, error));
    if (checked.if_absent || entry.expires_at)
        return pt_batch_push(batch, pt_operation_put(&entry, checked.if_absent), checked.sync, error);
    return push_entry(batch, &entry, checked.sync, error);
}

petal_status petal_batch_add(petal_batch *batch, const petal_write_options *options, petal_slice key,
                             int64_t delta, petal_error *error)
{
    petal_write_options checked;
    petal_operation add;
    TRY(begin(batch, options, &checked, error));
    TRY(pt_check_add(&checked, NULL, key, delta, &add, error));
    return pt_batch_push(batch, add, checked.sync, error);
}

petal_status petal_batch_delete(petal_batch *batch, const petal_write_options *options, petal_slice key,
                                petal_error *error)
{
    petal_write_options checked;
    TRY(begin(batch, options, &checked, error));
    TRY(pt_check_delete(&checked, key, error));
    return push_entry(batch, &(pt_entry){.key = key, .kind = PT_DELETE}, checked.sync, error);
}

static petal_status delete_bounds(void *target, const petal_write_options *options, pt_bounds bounds,
                                  petal_error *error)
{
    petal_batch *batch = target;
    petal_write_options checked;
    bool is_empty = false;
    TRY(begin(batch, options, &checked, error));
    TRY(pt_check_range_delete(&checked, &bounds, &is_empty, error));
    if (!is_empty)
        TRY(push_entry(batch,
                       &(pt_entry){.key = bounds.lower, .value = bounds.upper, .kind = PT_DELETE_RANGE},
                       false, error));
    batch->sync |= checked.sync;
    return PETAL_OK;
}

petal_status petal_batch_delete_range(petal_batch *batch, const petal_write_options *options,
                                      petal_slice lower, petal_slice upper, petal_error *error)
{
    return delete_bounds(batch, options, (pt_bounds){lower, upper, true}, error);
}

petal_status petal_batch_delete_from(petal_batch *batch, const petal_write_options *options,
                                     petal_slice lower, petal_error *error)
{
    return delete_bounds(batch, options, (pt_bounds){.lower = lower}, error);
}

petal_status petal_batch_delete_prefix(petal_batch *batch, const petal_write_options *options,
                                       petal_slice prefix, petal_error *error)
{
    return pt_delete_prefix(delete_bounds, batch, options, prefix, error);
}

static petal_status expect(petal_batch *batch, petal_operation_kind kind, petal_slice key, petal_slice value,
                           petal_error *error)
{
    if (!batch)
        return pt_error_null(error, "the batch");
    TRY(pt_check_pair(key, value, error));
    return pt_batch_push(batch, (petal_operation){.kind = kind, .key = key, .value = value}, false, error);
}

petal_status petal_batch_expect(petal_batch *batch, petal_slice key, petal_slice value, petal_error *error)
{
    return expect(batch, PETAL_OPERATION_EXPECT, key, value, error);
}

petal_status petal_batch_expect_absent(petal_batch *batch, petal_slice key, petal_error *error)
{
    return expect(batch, PETAL_OPERATION_EXPECT_ABSENT, key, (petal_slice){0}, error);
}
