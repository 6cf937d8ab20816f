#include "bloom/item_source.h"

#include "cli/output.h"
#include "cli/progress.h"

static petal_status visit_operands(const arguments *args, item_visitor *visit, void *context,
                                   petal_error *error)
{
    for (size_t i = 1; i < args->operand_count; i++) {
        key_row row = {.text = petal_str(args->operands[i])};
        TRY(operand_data(args, i, &row.key, error));
        TRY(visit(&row, context, error));
    }
    return PETAL_OK;
}

void print_row(const key_row *row)
{
    print_text(row->text);
    print_exact(petal_str("\n"));
}

petal_status item_source_visit(const item_source *source, item_visitor *visit, void *context,
                               petal_error *error)
{
    if (!source->path)
        return visit_operands(source->args, visit, context, error);
    key_file *file = NULL;
    TRY(key_file_open(source->args, source->path, &file, error));
    key_row row = {.text = key_file_header(file)};
    if (source->passes_rows && row.text.data)
        print_row(&row);

    progress bar = progress_start("Reading items", key_file_size(file));
    petal_status status = PETAL_OK;
    for (uint64_t count = 1; status == PETAL_OK; count++) {
        status = key_file_next(file, &row, error);
        if (status == PETAL_OK)
            status = visit(&row, context, error);
        if (source->shows_progress)
            progress_update(&bar, bar.total ? key_file_position(file) : count);
    }
    progress_finish(&bar);
    if (status == PETAL_NOT_FOUND)
        key_file_note(file);
    key_file_close(file);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}
