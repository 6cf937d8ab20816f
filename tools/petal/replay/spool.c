#include "replay/spool.h"

#include "cli/progress.h"
#include "measure/scratch.h"
#include "system/system.h"

#include <errno.h>

#define CHUNK_SIZE 32000 /* A call of stdio for each record makes a replay a third slower. */

/* A record is a header, the rarer fields if it says so, the key and the end. No other process sees it. */
typedef struct record_header {
    uint32_t value_size, repeats;
    uint16_t key_size;
    unsigned char kind : 4, answer : 2, has_rare_fields : 1, unused;
} record_header;

typedef struct rare_fields {
    uint64_t time, ttl, end_size;
} rare_fields;

_Static_assert(PETAL_MAX_KEY_SIZE <= UINT16_MAX && OP_SKIP < 16, "a record has room for them");

void spool_deinit(spool *ops)
{
    if (ops->file)
        fclose(ops->file);
    buffer_deinit(&ops->bytes);
}

static petal_status spool_failed(petal_error *error)
{
    (void)fail_os(error, errno ? errno : EIO, "cannot keep the trace's operations (" SCRATCH_ADVICE ")");
    return error->status == PETAL_NO_SPACE ? PETAL_NO_SPACE : PETAL_IO;
}

/* A chunk is its size, and whole records. */
static petal_status write_chunk(spool *ops, petal_error *error)
{
    const size_t size = ops->bytes.size;
    ops->bytes.size = 0;
    return fwrite(&size, sizeof size, 1, ops->file) == 1 && fwrite(ops->bytes.data, size, 1, ops->file) == 1
               ? PETAL_OK
               : spool_failed(error);
}

petal_status spool_append(spool *ops, const trace_op *op, petal_error *error)
{
    if (!ops->file && !(ops->file = system_create_unnamed(scratch_path_of("spool").text)))
        return spool_failed(error);
    const bool is_rare = op->time != ops->time || op->ttl || op->end.size;
    const record_header header = {
        op->value_size, op->repeats, (uint16_t)op->key.size, op->kind & 15U, op->answer & 3U, is_rare, 0};
    buffer *bytes = &ops->bytes;
    buffer_append(bytes, slice_of(&header, sizeof header));
    if (is_rare)
        buffer_append(bytes, slice_of(&(rare_fields){op->time, op->ttl, op->end.size}, sizeof(rare_fields)));
    buffer_append(bytes, op->key);
    buffer_append(bytes, op->end);
    ops->time = op->time;
    ops->records++;
    return bytes->size < CHUNK_SIZE ? PETAL_OK : write_chunk(ops, error);
}

/* `op` holds the record before. Gives the place of the next. */
static const char *read_record(const char *at, trace_op *op)
{
    record_header head;
    rare_fields rare = {.time = op->time};
    memcpy(&head, at, sizeof head);
    memcpy(&rare, at + sizeof head, head.has_rare_fields ? sizeof rare : 0);
    const petal_slice key = {at + sizeof head + (head.has_rare_fields ? sizeof rare : 0), head.key_size};
    const petal_slice end = {(const char *)key.data + key.size, (size_t)rare.end_size};
    *op = (trace_op){key, end, rare.time, rare.ttl, head.value_size, head.repeats, head.kind, head.answer};
    return (const char *)end.data + end.size;
}

petal_status spool_visit(spool *ops, const char *label, op_sink *visit, void *context, petal_error *error)
{
    TRY(ops->bytes.size ? write_chunk(ops, error) : PETAL_OK);
    petal_status status = !ops->file || fseek(ops->file, 0, SEEK_SET) == 0 ? PETAL_OK : spool_failed(error);
    progress bar = progress_start(label, ops->records);
    trace_op op = {0};
    for (uint64_t done = 0; done < ops->records && status == PETAL_OK;) {
        size_t size = 0;
        if (fread(&size, sizeof size, 1, ops->file) != 1 ||
            fread(buffer_reserve(&ops->bytes, size), size, 1, ops->file) != 1)
            status = spool_failed(error);
        for (const char *at = ops->bytes.data; status == PETAL_OK && at < ops->bytes.data + size;
             progress_update(&bar, ++done)) {
            at = read_record(at, &op);
            status = visit(context, &op, error);
        }
    }
    progress_finish(&bar);
    return status;
}
