#include "input/csv.h"

#include "cli/format.h"
#include "input/names.h"

#include <stdlib.h>

#define QUOTE_ADVICE "write a quote inside a quoted cell as \"\", or give --no-quotes"

void csv_row_deinit(csv_row *row)
{
    free(row->cells);
    buffer_deinit(&row->unquoted);
}

size_t csv_row_extent(const csv_row *row)
{
    size_t extent = row->count;
    while (extent > 0 && text_trim(row->cells[extent - 1]).size == 0)
        extent--;
    return extent;
}

static petal_status add_cell(csv_row *row, petal_slice cell, petal_error *error)
{
    if (row->count == row->capacity) {
        if (row->count == CSV_MAX_CELLS)
            return fail_usage(error, "the row has more than %s", format_counted(CSV_MAX_CELLS, "cell").text);
        row->capacity = row->capacity ? 2 * row->capacity : 16;
        row->cells = reallocate(row->cells, row->capacity, sizeof *row->cells);
    }
    row->cells[row->count++] = cell;
    return PETAL_OK;
}

/* From `offset` to the next `byte`, or to the end of the line. */
static petal_slice up_to(petal_slice line, size_t offset, char byte)
{
    const char *start = (const char *)line.data + offset;
    const char *end = memchr(start, byte, line.size - offset);
    return slice_of(start, end ? (size_t)(end - start) : line.size - offset);
}

static bool has_at(petal_slice line, size_t offset, char byte)
{
    return offset < line.size && ((const char *)line.data)[offset] == byte;
}

static size_t pass_delimiter(petal_slice line, size_t offset, const csv_dialect *dialect)
{
    return offset + 1 + (dialect->space_after && has_at(line, offset + 1, ' '));
}

/* The usual row has no quoted cell, and its cells are slices of the line. Returns false for any other. */
static bool split_plain(petal_slice line, const csv_dialect *dialect, csv_row *row)
{
    size_t count = 0;
    for (size_t offset = 0; offset <= line.size; count++) {
        if (count == row->capacity || has_at(line, offset, '"'))
            return false;
        const petal_slice cell = up_to(line, offset, dialect->delimiter);
        row->cells[count] = cell;
        offset = pass_delimiter(line, offset + cell.size, dialect);
    }
    row->count = count;
    return true;
}

/* Takes the next line into a quoted cell. A break in the file's own style is stored as LF, so that converting
 * a file's line ends does not change its cells. */
static petal_status continue_cell(text_source *source, size_t *offset, buffer *out, petal_error *error)
{
    const petal_status status = text_source_extend(source, error);
    if (status == PETAL_NOT_FOUND)
        return fail_usage(error, "a quote opens a cell and is never closed; " QUOTE_ADVICE);
    if (status == PETAL_INVALID)
        return fail_usage(error, "a quote opens a cell and is not closed within %s; " QUOTE_ADVICE,
                          format_size(source->max_line).text);
    TRY(status);
    const bool is_crlf = has_at(source->line, *offset, '\r') && has_at(source->line, *offset + 1, '\n');
    const petal_slice ending = slice_of((const char *)source->line.data + *offset, is_crlf ? 2 : 1);
    buffer_append(out, slice_equal(ending, petal_str(source->first_ending)) ? petal_str("\n") : ending);
    *offset += ending.size;
    return PETAL_OK;
}

/* From just after the opening quote to just after the closing one. */
static petal_status read_quoted(text_source *source, size_t *offset, buffer *out, petal_error *error)
{
    for (;;) {
        const petal_slice part = up_to(source->line, *offset, '"');
        buffer_append(out, part);
        *offset += part.size;
        if (*offset == source->line.size) {
            TRY(continue_cell(source, offset, out, error));
        } else if (has_at(source->line, ++*offset, '"')) {
            buffer_append_byte(out, '"');
            ++*offset;
        } else {
            return PETAL_OK;
        }
    }
}

/* Appends one cell to `out`, and leaves `offset` on the delimiter or at the end of the row. */
static petal_status read_cell(text_source *source, const csv_dialect *dialect, size_t *offset, buffer *out,
                              petal_error *error)
{
    const size_t start = *offset;
    const size_t size_before = out->size;
    const uint64_t lines_before = source->lines_read;
    if (!dialect->no_quotes && has_at(source->line, start, '"')) {
        ++*offset;
        TRY(read_quoted(source, offset, out, error));
        const petal_slice rest = up_to(source->line, *offset, dialect->delimiter);
        *offset += rest.size;
        if (text_trim(rest).size == 0)
            return PETAL_OK;
        /* Most programs that write TSV quote nothing, so there `"Hi," she said` is plain text. */
        if (dialect->delimiter != '\t' || source->lines_read != lines_before)
            return fail_usage(error, "%s follows a cell's closing quote; " QUOTE_ADVICE,
                              format_quoted(rest).text);
        out->size = size_before;
    }
    const petal_slice cell = up_to(source->line, start, dialect->delimiter);
    buffer_append(out, cell);
    *offset = start + cell.size;
    return PETAL_OK;
}

static petal_status split_any(text_source *source, const csv_dialect *dialect, csv_row *row,
                              petal_error *error)
{
    row->unquoted.size = 0;
    for (size_t offset = 0; offset <= source->line.size;
         offset = pass_delimiter(source->line, offset, dialect)) {
        const size_t before = row->unquoted.size;
        TRY(read_cell(source, dialect, &offset, &row->unquoted, error));
        TRY(add_cell(row, slice_of(NULL, row->unquoted.size - before), error));
    }
    /* The buffer has stopped moving, so the cells can point into it. */
    const char *place = row->unquoted.data;
    for (size_t i = 0; i < row->count; place += row->cells[i++].size)
        row->cells[i].data = place;
    return PETAL_OK;
}

petal_status csv_read(text_source *source, const csv_dialect *dialect, csv_row *row, petal_error *error)
{
    row->count = 0;
    TRY(text_source_next(source, error));
    if (split_plain(source->line, dialect, row))
        return PETAL_OK;
    const petal_status status = split_any(source, dialect, row, error);
    if (status == PETAL_INVALID)
        text_source_retract(source);
    return status;
}
