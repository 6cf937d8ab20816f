#include "replay/spool.h"

#include "replay/scratch.h"

#include <errno.h>
#include <unistd.h>

#define CHUNK_SIZE ((size_t)64 << 10)

/* Packed, since a record may start at any byte. */
typedef struct __attribute__((packed)) record_header {
    uint32_t value_size, repeats;
    uint16_t key_size;
    uint8_t kind, answer;
} record_header;

_Static_assert(PETAL_MAX_KEY_SIZE <= UINT16_MAX, "a record has 16 bits for a key's size");

void spool_deinit(spool *ops)
{
    if (ops->descriptor > 0)
        close(ops->descriptor);
    buffer_deinit(&ops->bytes);
}

static petal_status write_out(spool *ops, petal_error *error)
{
    if (ops->descriptor == 0)
        TRY(scratch_file_open(ops->folder, &ops->descriptor, error));
    for (size_t done = 0; done < ops->bytes.size;) {
        const ssize_t count = write(ops->descriptor, ops->bytes.data + done, ops->bytes.size - done);
        if (count < 0 && errno != EINTR)
            return fail_os(error, errno, "cannot keep the trace's operations in %s (" SCRATCH_ADVICE ")",
                           ops->folder);
        done += count > 0 ? (size_t)count : 0;
    }
    ops->bytes.size = 0;
    return PETAL_OK;
}

petal_status spool_append(spool *ops, const trace_op *op, petal_error *error)
{
    const size_t size = sizeof(record_header) + op->key.size;
    if (ops->bytes.size + size >= CHUNK_SIZE)
        TRY(write_out(ops, error));
    record_header *header = (record_header *)buffer_reserve(&ops->bytes, size);
    header->value_size = op->value_size;
    header->repeats = op->repeats;
    header->key_size = (uint16_t)op->key.size;
    header->kind = (uint8_t)op->kind;
    header->answer = (uint8_t)op->answer;
    memcpy(header + 1, op->key.data, op->key.size);
    ops->bytes.size += size;
    ops->records++;
    return PETAL_OK;
}

petal_status spool_rewind(spool *ops, petal_error *error)
{
    if (!ops->reading)
        TRY(write_out(ops, error));
    ops->reading = true;
    ops->bytes.size = ops->next = 0;
    if (lseek(ops->descriptor, 0, SEEK_SET) != 0)
        return fail_os(error, errno, "cannot rewind a scratch file in %s", ops->folder);
    return PETAL_OK;
}

/* Keeps the part of a record that lies ahead, and reads more after it. */
static petal_status read_more(spool *ops, petal_error *error)
{
    buffer *bytes = &ops->bytes;
    bytes->size -= ops->next;
    if (bytes->size > 0)
        memmove(bytes->data, bytes->data + ops->next, bytes->size);
    ops->next = 0;
    const ssize_t count = read(ops->descriptor, buffer_reserve(bytes, CHUNK_SIZE), CHUNK_SIZE);
    if (count == 0 && bytes->size == 0)
        return PETAL_NOT_FOUND;
    if (count == 0 || (count < 0 && errno != EINTR))
        return fail_os(error, count ? errno : EIO, "cannot read a scratch file in %s", ops->folder);
    bytes->size += count > 0 ? (size_t)count : 0;
    return PETAL_OK;
}

/* False unless a whole record lies ahead. */
static bool take_record(spool *ops, trace_op *op)
{
    record_header header;
    const size_t left = ops->bytes.size - ops->next;
    if (left < sizeof header)
        return false;
    const char *record = ops->bytes.data + ops->next;
    memcpy(&header, record, sizeof header);
    if (left < sizeof header + header.key_size)
        return false;
    *op = (trace_op){slice_of(record + sizeof header, header.key_size), header.value_size, header.repeats,
                     (op_kind)header.kind, (op_answer)header.answer};
    ops->next += sizeof header + header.key_size;
    return true;
}

petal_status spool_read(spool *ops, op_batch *batch, petal_error *error)
{
    for (;;) {
        batch->count = 0;
        while (batch->count < COUNT_OF(batch->ops) && take_record(ops, &batch->ops[batch->count]))
            batch->count++;
        if (batch->count > 0)
            return PETAL_OK;
        TRY(read_more(ops, error));
    }
}
