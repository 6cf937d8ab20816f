#include "bloom/item_source.h"

#include "cli/output.h"
#include "cli/progress.h"

#define BATCH_BYTES ((size_t)1 << 16)
#define BATCH_SECONDS 0.05

typedef struct collector {
    item_batch batch; /* Only its sizes are set until it is handed over, since `bytes` may move. */
    buffer bytes;     /* Each item, and then its row. */
    double due;       /* For a pipe that trickles and is never quiet: when the batch has waited enough. */
    bool keeps_rows, may_trickle;
    buffer header; /* The one that has been printed. */
    item_visitor *visit;
    void *context;
} collector;

static petal_status hand_over(void *context, petal_error *error)
{
    collector *pending = context;
    item_batch *batch = &pending->batch;
    const char *next = pending->bytes.data;
    for (size_t i = 0; i < batch->count; i++) {
        batch->items[i].data = next;
        batch->rows[i].data = next + batch->items[i].size;
        next += batch->items[i].size + batch->rows[i].size;
    }
    const petal_status status = batch->count ? pending->visit(batch, pending->context, error) : PETAL_OK;
    batch->count = 0;
    pending->bytes.size = 0;
    return status;
}

static petal_status hand_over_and_flush(void *context, petal_error *error)
{
    TRY(hand_over(context, error));
    return output_flush(error);
}

static petal_status collect(collector *pending, petal_slice item, petal_slice row, petal_error *error)
{
    item_batch *batch = &pending->batch;
    row.size = pending->keeps_rows ? row.size : 0;
    buffer_append(&pending->bytes, item);
    buffer_append(&pending->bytes, row);
    batch->items[batch->count].size = item.size;
    batch->rows[batch->count++].size = row.size;
    return batch->count == BATCH_ITEMS || pending->bytes.size >= BATCH_BYTES ? hand_over(pending, error)
                                                                             : PETAL_OK;
}

static bool is_overdue(collector *pending)
{
    const double now = seconds_now();
    if (pending->batch.count <= 1)
        pending->due = now + BATCH_SECONDS;
    return now > pending->due;
}

static petal_status collect_operands(const arguments *args, collector *pending, petal_error *error)
{
    for (size_t i = 1; i < args->operand_count; i++) {
        petal_slice item;
        TRY(operand_data(args, i, &item, error));
        TRY(collect(pending, item, petal_str(args->operands[i]), error));
    }
    return hand_over(pending, error);
}

/* The rows of all files make one table, under one header. */
static petal_status pass_header(collector *pending, const char *path, petal_slice header, petal_error *error)
{
    if (pending->header.data && !slice_equal(header, buffer_slice(&pending->header)))
        return fail_usage(error,
                          "%s has another header than the file before it, so their rows cannot be printed as "
                          "one table; give one file at a time",
                          path);
    if (!pending->header.data && header.data) {
        buffer_set(&pending->header, header);
        print_row(header);
    }
    return PETAL_OK;
}

static petal_status collect_row(void *context, const key_row *row, petal_error *error)
{
    collector *pending = context;
    TRY(collect(pending, row->key, row->text, error));
    return pending->may_trickle && is_overdue(pending) ? hand_over(pending, error) : PETAL_OK;
}

static petal_status collect_rows(const item_source *source, key_file *file, collector *pending,
                                 petal_error *error)
{
    text_source *text = key_file_source(file);
    text->on_idle = hand_over_and_flush;
    text->idle_context = pending;
    pending->may_trickle = !text->size && !source->shows_progress;
    const petal_status status =
        key_file_visit(file, source->shows_progress ? "Reading items" : NULL, collect_row, pending, error);
    TRY(hand_over(pending, error));
    if (status == PETAL_OK)
        key_file_note(file);
    return status;
}

static petal_status collect_files(const item_source *source, collector *pending, petal_error *error)
{
    const char *path = NULL;
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && (path = source->path_at(source->args, i)); i++) {
        key_file *file = NULL;
        status = key_file_open(source->args, path, &file, error);
        if (status == PETAL_OK && source->passes_rows)
            status = pass_header(pending, path, key_file_header(file), error);
        if (status == PETAL_OK)
            status = collect_rows(source, file, pending, error);
        key_file_close(file);
    }
    return status;
}

petal_status item_source_visit(const item_source *source, item_visitor *visit, void *context,
                               petal_error *error)
{
    collector pending = {.keeps_rows = source->passes_rows, .visit = visit, .context = context};
    const petal_status status = source->path_at ? collect_files(source, &pending, error)
                                                : collect_operands(source->args, &pending, error);
    buffer_deinit(&pending.header);
    buffer_deinit(&pending.bytes);
    return status;
}

void print_row(petal_slice row)
{
    print_text(row);
    print_exact(petal_str("\n"));
}
