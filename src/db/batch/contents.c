/* A petal_batch as a whole: making and freeing it, reading it back, joining two, and its form as bytes.
 *
 *   "PTLB" | version (u8) | flags (u8; 1 is .sync) | operations (entry/operation.h) | checksum (u64)
 *
 * The checksum is XXH3 of all that stands before it. Every version keeps the first five bytes and the
 * checksum, so damage is never taken for a later release, nor a later release for damage.
 *
 * Invariant: a decoded batch is one that the calls which fill a batch could have made. */
#include "base/alloc.h"
#include "base/hash.h"
#include "db/batch/arguments.h"
#include "db/batch/batch.h"
#include "entry/operation.h"

#define MAGIC "PTLB"
#define MAGIC_SIZE 4
#define VERSION 1
#define VERSION_WITH_MILLISECONDS 2 /* Only for a batch that has any. */
#define FLAG_SYNC 1
#define HEADER_SIZE (MAGIC_SIZE + 2)
#define CHECKSUM_SIZE sizeof(uint64_t)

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
    return batch ? pt_batch_size(batch) : 0;
}

void petal_batch_clear(petal_batch *batch)
{
    if (!batch)
        return;
    pt_buffer_clear(&batch->operations);
    *batch = (petal_batch){.operations = batch->operations};
}

void petal_batch_free(petal_batch *batch)
{
    if (!batch)
        return;
    pt_buffer_deinit(&batch->operations);
    pt_free(batch);
}

petal_status petal_batch_next(const petal_batch *batch, size_t *position, petal_operation *operation,
                              petal_error *error)
{
    if (!batch || !position || !operation)
        return pt_error_null(error, !batch ? "the batch" : !position ? "position" : "operation");
    pt_reader reader = pt_reader_over(pt_buffer_slice(&batch->operations));
    pt_read_bytes(&reader, *position);
    if (pt_operation_next(&reader, operation)) {
        operation->expires_at = pt_time_to_seconds(operation->expires_at);
        *position = batch->operations.size - reader.left;
        return PETAL_OK;
    }
    *operation = (petal_operation){0};
    if (reader.failed)
        return pt_error_set(error, PETAL_INVALID, "no operation of this batch starts at position %zu",
                            *position);
    return PETAL_NOT_FOUND;
}

petal_status petal_batch_append(petal_batch *batch, const petal_batch *other, petal_error *error)
{
    if (!batch || !other)
        return pt_error_null(error, batch ? "the other batch" : "the batch");
    if (petal_batch_size(batch) + petal_batch_size(other) > PETAL_MAX_BATCH_SIZE)
        return pt_error_set(error, PETAL_INVALID, "together the batches would pass the limit of %zu bytes",
                            PETAL_MAX_BATCH_SIZE);
    /* Room first, and only then the other's bytes: the two may be one batch. */
    if (!pt_buffer_reserve(&batch->operations, other->operations.size))
        return pt_error_no_memory(error);
    pt_buffer_append(&batch->operations, pt_buffer_slice(&other->operations));
    batch->count += other->count;
    batch->add_count += other->add_count;
    batch->is_conditional = batch->is_conditional || other->is_conditional;
    batch->has_milliseconds = batch->has_milliseconds || other->has_milliseconds;
    batch->sync = batch->sync || other->sync;
    return PETAL_OK;
}

petal_status petal_batch_encode(const petal_batch *batch, petal_buffer *bytes, petal_error *error)
{
    if (!batch || !bytes)
        return pt_error_null(error, batch ? "bytes" : "the batch");
    const size_t checked_size = HEADER_SIZE + batch->operations.size;
    TRY(pt_buffer_export_size(bytes, checked_size + CHECKSUM_SIZE, error));
    uint8_t *out = pt_store_bytes(bytes->data, pt_slice(MAGIC, MAGIC_SIZE));
    *out++ = batch->has_milliseconds ? VERSION_WITH_MILLISECONDS : VERSION;
    *out++ = batch->sync ? FLAG_SYNC : 0;
    out = pt_store_bytes(out, pt_buffer_slice(&batch->operations));
    pt_store_u64(out, pt_hash(pt_slice(bytes->data, checked_size)));
    return PETAL_OK;
}

/* Leaves the reader over the operations. */
static petal_status decode_frame(petal_slice bytes, pt_reader *reader, bool *sync, petal_error *error)
{
    TRY(pt_check_slice(bytes, "encoded batch", SIZE_MAX, error));
    if (!pt_slice_starts_with(bytes, pt_slice(MAGIC, MAGIC_SIZE)))
        return pt_error_set(error, PETAL_CORRUPT,
                            "these bytes are not an encoded batch, which starts with " MAGIC);
    if (bytes.size < HEADER_SIZE + CHECKSUM_SIZE)
        return pt_error_set(error, PETAL_CORRUPT, "the encoded batch is cut short, at %zu bytes", bytes.size);
    const petal_slice checked = pt_slice(bytes.data, bytes.size - CHECKSUM_SIZE);
    if (pt_hash(checked) != pt_load_u64((const uint8_t *)bytes.data + checked.size))
        return pt_error_set(error, PETAL_CORRUPT, "the encoded batch is damaged or cut short: bad checksum");

    *reader = pt_reader_over(checked);
    pt_read_bytes(reader, MAGIC_SIZE);
    const unsigned version = pt_read_u8(reader);
    const unsigned flags = pt_read_u8(reader);
    if ((version != VERSION && version != VERSION_WITH_MILLISECONDS) || flags > FLAG_SYNC)
        return pt_error_set(
            error, PETAL_UNSUPPORTED,
            "an encoded batch of version %u with flags %u needs a later release than Petal " PETAL_VERSION,
            version, flags);
    *sync = flags == FLAG_SYNC;
    return PETAL_OK;
}

static petal_status decode(petal_slice bytes, petal_batch *batch, petal_error *error)
{
    pt_reader reader;
    TRY(decode_frame(bytes, &reader, &batch->sync, error));
    if (!pt_buffer_reserve(&batch->operations,
                           PT_MIN(reader.left, PETAL_MAX_BATCH_SIZE) + PT_OPERATION_OVERHEAD))
        return pt_error_no_memory(error);
    while (reader.left) {
        const size_t offset = bytes.size - CHECKSUM_SIZE - reader.left;
        petal_operation operation;
        if (!pt_operation_next(&reader, &operation))
            return pt_error_set(error, PETAL_CORRUPT,
                                "the encoded batch has a malformed operation at offset %zu", offset);
        TRY(pt_batch_push(batch, operation, false, error));
    }
    return PETAL_OK;
}

petal_status petal_batch_decode(petal_slice bytes, petal_batch **out, petal_error *error)
{
    TRY(petal_batch_new(out, error));
    const petal_status status = decode(bytes, *out, error);
    if (status != PETAL_OK) {
        petal_batch_free(*out);
        *out = NULL;
    }
    return status;
}
