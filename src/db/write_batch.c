/* The public writes. Each is checked and encoded here, alone or in a petal_batch, and then
 * joins the queue. */
#include "entry/batch.h"

#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"

/* A single write up to this size is encoded on the stack. */
#define SMALL_WRITE 1024

struct petal_batch {
    pt_buffer writes;
    pt_buffer conditions; /* The length-prefixed keys of its .if_absent puts. */
    uint64_t count;
    bool sync; /* One of its writes asked for it. */
};

/* Where a write goes. */
typedef struct target {
    petal_db *db;
    petal_batch *batch;
    bool is_batch;
} target;

static target to_store(petal_db *db)
{
    return (target){.db = db};
}

static target to_batch(petal_batch *batch)
{
    return (target){.batch = batch, .is_batch = true};
}

static size_t size_bound(const pt_entry *entry)
{
    return PT_BATCH_OVERHEAD + entry->key.size + entry->value.size;
}

static petal_status add_to_batch(petal_batch *batch, const pt_entry *entry, bool if_absent,
                                 petal_error *error)
{
    if (batch->writes.size + size_bound(entry) > PETAL_MAX_BATCH_SIZE)
        return pt_error_set(error, PETAL_INVALID,
                            "this write would take the batch past its limit of %zu bytes",
                            PETAL_MAX_BATCH_SIZE);
    if (!pt_buffer_reserve(&batch->writes, size_bound(entry)) ||
        (if_absent && !pt_buffer_reserve(&batch->conditions, PT_MAX_VARINT + entry->key.size)))
        return pt_error_no_memory(error);
    batch->writes.size =
        (size_t)(pt_batch_encode(batch->writes.data + batch->writes.size, entry) - batch->writes.data);
    if (if_absent)
        pt_buffer_append_length_prefixed(&batch->conditions, entry->key);
    batch->count++;
    return PETAL_OK;
}

static petal_status commit_one(petal_db *db, const pt_entry *entry, const petal_write_options *options,
                               petal_error *error)
{
    uint8_t small[SMALL_WRITE];
    const size_t bound = size_bound(entry) + (options->if_absent ? PT_MAX_VARINT + entry->key.size : 0);
    uint8_t *bytes = bound <= sizeof small ? small : pt_alloc(bound);
    if (!bytes)
        return pt_error_no_memory(error);
    uint8_t *end = pt_batch_encode(bytes, entry);
    pt_writer writer = {.batch = {bytes, (size_t)(end - bytes)}, .count = 1, .sync = options->sync};
    if (options->if_absent)
        writer.conditions =
            pt_slice(end, (size_t)(pt_store_bytes(pt_store_varint(end, entry->key.size), entry->key) - end));
    const petal_status status = pt_db_commit(db, &writer, error);
    if (bytes != small)
        pt_free(bytes);
    return status;
}

/* `entry` is NULL for a write that has nothing to do. */
static petal_status submit(target to, const petal_write_options *given, pt_entry *entry, petal_error *error)
{
    if (to.is_batch && !to.batch)
        return pt_error_null(error, "the batch");
    if (!to.is_batch)
        TRY(pt_db_check_writable(to.db, error));
    petal_write_options options;
    TRY(pt_write_options_read(given, &options, error));
    if ((options.if_absent || options.expires_at) && (!entry || entry->kind != PT_PUT))
        return pt_error_set(error, PETAL_INVALID, ".if_absent and .expires_at are for puts, not deletes");
    if (!entry && !to.is_batch)
        return petal_write(to.db, given, NULL, error);

    if (entry && options.expires_at) {
        entry->kind = PT_PUT_EXPIRING;
        entry->expires_at = options.expires_at;
    }
    if (!to.is_batch)
        return commit_one(to.db, entry, &options, error);
    if (entry)
        TRY(add_to_batch(to.batch, entry, options.if_absent, error));
    to.batch->sync = to.batch->sync || options.sync;
    return PETAL_OK;
}

static petal_status put(target to, const petal_write_options *options, petal_slice key, petal_slice value,
                        petal_error *error)
{
    TRY(pt_check_key(key, error));
    TRY(pt_check_slice(value, "value", PETAL_MAX_VALUE_SIZE, error));
    return submit(to, options, &(pt_entry){.key = key, .value = value, .kind = PT_PUT}, error);
}

static petal_status delete_key(target to, const petal_write_options *options, petal_slice key,
                               petal_error *error)
{
    TRY(pt_check_key(key, error));
    return submit(to, options, &(pt_entry){.key = key, .kind = PT_DELETE}, error);
}

static petal_status delete_bounds(target to, const petal_write_options *options, pt_bounds bounds,
                                  petal_error *error)
{
    TRY(pt_check_slice(bounds.lower, "lower bound", PETAL_MAX_KEY_SIZE, error));
    TRY(pt_check_slice(bounds.upper, "upper bound", PETAL_MAX_KEY_SIZE, error));
    const int order = bounds.has_upper ? pt_slice_compare(bounds.lower, bounds.upper) : -1;
    if (order > 0)
        return pt_error_set(
            error, PETAL_INVALID, "the range's lower bound is above its upper bound%s",
            bounds.upper.size ? "" : ", which is empty; to delete to the end, use petal_delete_from");
    pt_entry entry = {.key = bounds.lower, .value = bounds.upper, .kind = PT_DELETE_RANGE};
    return submit(to, options, order == 0 ? NULL : &entry, error);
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
    return put(to_store(db), options, key, value, error);
}

petal_status petal_delete(petal_db *db, const petal_write_options *options, petal_slice key,
                          petal_error *error)
{
    return delete_key(to_store(db), options, key, error);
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

petal_status petal_batch_put(petal_batch *batch, const petal_write_options *options, petal_slice key,
                             petal_slice value, petal_error *error)
{
    return put(to_batch(batch), options, key, value, error);
}

petal_status petal_batch_delete(petal_batch *batch, const petal_write_options *options, petal_slice key,
                                petal_error *error)
{
    return delete_key(to_batch(batch), options, key, error);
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

petal_status petal_batch_new(petal_batch **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = pt_alloc_zeroed(1, sizeof **out);
    return *out ? PETAL_OK : pt_error_no_memory(error);
}

size_t petal_batch_count(const petal_batch *batch)
{
    return batch ? (size_t)batch->count : 0;
}

size_t petal_batch_size(const petal_batch *batch)
{
    return batch ? batch->writes.size : 0;
}

void petal_batch_clear(petal_batch *batch)
{
    if (!batch)
        return;
    pt_buffer_clear(&batch->writes);
    pt_buffer_clear(&batch->conditions);
    batch->count = 0;
    batch->sync = false;
}

void petal_batch_free(petal_batch *batch)
{
    if (!batch)
        return;
    pt_buffer_deinit(&batch->writes);
    pt_buffer_deinit(&batch->conditions);
    pt_free(batch);
}

petal_status petal_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                         petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    petal_write_options checked;
    TRY(pt_write_options_read(options, &checked, error));
    if (checked.if_absent || checked.expires_at)
        return pt_error_set(error, PETAL_INVALID,
                            "give .if_absent and .expires_at to petal_batch_put, not to petal_write");
    pt_writer writer = {.sync = checked.sync};
    if (batch)
        writer = (pt_writer){.batch = pt_buffer_slice(&batch->writes),
                             .count = batch->count,
                             .sync = checked.sync || batch->sync,
                             .conditions = pt_buffer_slice(&batch->conditions)};
    return writer.count || writer.sync ? pt_db_commit(db, &writer, error) : PETAL_OK;
}
