#include "replay/spool.h"

#include "cli/progress.h"
#include "measure/scratch.h"

#include <errno.h>

/* A record is a header, the rarer fields if it says so, the key and the end. No other process ever sees it.
 */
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
    buffer_deinit(&ops->keys);
}

static petal_status spool_failed(petal_error *error)
{
    (void)fail_os(error, errno ? errno : EIO, "cannot keep the trace's operations (" SCRATCH_ADVICE ")");
    return error->status == PETAL_NO_SPACE ? PETAL_NO_SPACE : PETAL_IO;
}

petal_status spool_append(spool *ops, const trace_op *op, petal_error *error)
{
    if (!ops->file && (!(ops->file = fopen(scratch_path_of("spool").text, "w+b")) ||
                       remove(scratch_path_of("spool").text) != 0))
        return spool_failed(error);
    const record_header header = {op->value_size,
                                  op->repeats,
                                  (uint16_t)op->key.size,
                                  op->kind & 15U,
                                  op->answer & 3U,
                                  op->time != ops->time || op->ttl || op->end.size,
                                  0};
    buffer *record = &ops->keys;
    buffer_set(record, slice_of(&header, sizeof header));
    if (header.has_rare_fields)
        buffer_append(record, slice_of(&(rare_fields){op->time, op->ttl, op->end.size}, sizeof(rare_fields)));
    buffer_append(record, op->key);
    buffer_append(record, op->end);
    ops->time = op->time;
    ops->records++;
    return fwrite(record->data, record->size, 1, ops->file) == 1 ? PETAL_OK : spool_failed(error);
}

static petal_status read_record(spool *ops, trace_op *op, petal_error *error)
{
    record_header header;
    rare_fields rare = {.time = ops->time};
    if (fread(&header, sizeof header, 1, ops->file) != 1 ||
        (header.has_rare_fields && fread(&rare, sizeof rare, 1, ops->file) != 1))
        return spool_failed(error);
    const size_t size = header.key_size + (size_t)rare.end_size;
    ops->keys.size = 0;
    char *keys = buffer_reserve(&ops->keys, size);
    *op = (trace_op){{keys, header.key_size}, {keys + header.key_size, (size_t)rare.end_size},
                     ops->time = rare.time,   rare.ttl,
                     header.value_size,       header.repeats,
                     (op_kind)header.kind,    (op_answer)header.answer};
    return fread(keys, 1, size, ops->file) == size ? PETAL_OK : spool_failed(error);
}

petal_status spool_visit(spool *ops, const char *label, op_sink *visit, void *context, petal_error *error)
{
    petal_status status = !ops->file || fseek(ops->file, 0, SEEK_SET) == 0 ? PETAL_OK : spool_failed(error);
    progress bar = progress_start(label, ops->records);
    ops->time = 0;
    for (uint64_t done = 0; done < ops->records && status == PETAL_OK; progress_update(&bar, ++done)) {
        trace_op op;
        status = read_record(ops, &op, error);
        if (status == PETAL_OK)
            status = visit(context, &op, error);
    }
    progress_finish(&bar);
    return status;
}
