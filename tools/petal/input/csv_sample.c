#include "input/csv_sample.h"

#include "input/names.h"

#include <stdlib.h>

#define CSV_SAMPLE_BYTES ((size_t)1 << 20)

void csv_sample_deinit(csv_sample *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->rows[i].cells);
    rows->count = 0;
    rows->first_bad_line = 0;
}

/* The cells and their bytes share one allocation. */
static csv_sample_row copy_row(const csv_row *row)
{
    size_t size = row->count * sizeof *row->cells;
    for (size_t i = 0; i < row->count; i++)
        size += row->cells[i].size;
    csv_sample_row copy = {
        .cells = allocate(size, 1), .count = row->count, .extent = csv_row_extent(row), .spaced = true};
    char *place = (char *)(copy.cells + row->count);
    for (size_t i = 0; i < row->count; i++) {
        const petal_slice cell = text_trim(row->cells[i]);
        copy.cells[i] = slice_of(memcpy(place, cell.data, cell.size), cell.size);
        place += cell.size;
        copy.filled += cell.size > 0;
        if (i > 0 && cell.size > 0 && *(const char *)row->cells[i].data != ' ')
            copy.spaced = false;
    }
    copy.spaced = copy.spaced && copy.extent > 1;
    return copy;
}

petal_status csv_sample_take(csv_sample *rows, text_source *source, const csv_dialect *dialect,
                             uint64_t first_line, petal_error *error)
{
    csv_sample_deinit(rows);
    text_source_restart(source);
    csv_row row = {0};
    petal_error problem;
    petal_status status = PETAL_OK;
    bool after_gap = false;
    while (rows->count < CSV_SAMPLE_ROWS && source->next < CSV_SAMPLE_BYTES && !source->in_long_line &&
           (status == PETAL_OK || status == PETAL_INVALID)) {
        const bool wanted = source->lines_read + 1 >= first_line;
        status = wanted ? csv_read(source, dialect, &row, &problem) : text_source_next(source, &problem);
        if (wanted && status == PETAL_INVALID && !rows->first_bad_line) {
            rows->first_bad_line = source->line_number;
            rows->first_bad = problem;
        }
        if (!wanted || status != PETAL_OK)
            continue;
        const bool is_empty = csv_row_extent(&row) == 0;
        if (!is_empty) {
            csv_sample_row *copy = &rows->rows[rows->count++];
            *copy = copy_row(&row);
            copy->line = source->line_number;
            copy->after_gap = after_gap;
        }
        after_gap = is_empty;
    }
    csv_row_deinit(&row);
    if (status == PETAL_OK || status == PETAL_INVALID || status == PETAL_NOT_FOUND)
        return PETAL_OK;
    *error = problem;
    return status;
}

static size_t rows_with(const csv_sample *rows, size_t cell_count)
{
    size_t votes = 0;
    for (size_t i = 0; i < rows->count; i++)
        votes += rows->rows[i].count == cell_count;
    return votes;
}

static size_t usual_count_from(const csv_sample *rows, size_t least)
{
    size_t usual = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->rows[i].count >= least && rows_with(rows, rows->rows[i].count) > rows_with(rows, usual))
            usual = rows->rows[i].count;
    return usual;
}

size_t csv_sample_usual_count(const csv_sample *rows)
{
    return usual_count_from(rows, 1);
}

/* The same fit for a table whose rows leave off their empty last cells: nearly all rows from the first that
 * is split are split too, and none into more cells than that one. */
static size_t ragged_fit_of(const csv_sample *rows)
{
    size_t first = 0;
    while (first < rows->count && rows->rows[first].count < 2)
        first++;
    size_t votes = 0;
    for (size_t i = first; i < rows->count; i++) {
        if (rows->rows[i].extent > rows->rows[first].count)
            return 0;
        votes += rows->rows[i].count >= 2;
    }
    const bool convincing = votes >= 2 && (first == 0 || 4 * votes >= 3 * (rows->count - first));
    return convincing ? (votes * (CSV_MAX_CELLS + 1)) + rows->rows[first].count : 0;
}

/* How well a delimiter fits: the rows that it splits alike, and then the cells in each. A rival to the
 * format's own must split every row after the first that it splits, but for a few, since one column of text
 * may well hold a semicolon here and there. */
static size_t fit_of(const csv_sample *rows, bool is_rival)
{
    const size_t usual = usual_count_from(rows, 2);
    const size_t votes = rows_with(rows, usual);
    size_t first = 0;
    while (first < rows->count && rows->rows[first].count != usual)
        first++;
    const bool convincing = first == 0 || (votes >= 2 && 4 * votes >= 3 * (rows->count - first));
    const size_t even = is_rival && !convincing ? 0 : (votes * (CSV_MAX_CELLS + 1)) + usual;
    const size_t ragged = ragged_fit_of(rows);
    return even > ragged ? even : ragged;
}

petal_status csv_sample_guess_delimiter(text_source *source, csv_dialect *dialect, uint64_t first_line,
                                        petal_error *error)
{
    const char candidates[] = {dialect->delimiter, '\t', ';', ',', '|'};
    csv_sample *rows = allocate(1, sizeof *rows);
    size_t best = 0;
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < COUNT_OF(candidates) && status == PETAL_OK; i++) {
        if (i > 0 && candidates[i] == candidates[0])
            continue;
        csv_dialect tried = *dialect;
        tried.delimiter = candidates[i];
        status = csv_sample_take(rows, source, &tried, first_line, error);
        const size_t fit = fit_of(rows, i > 0);
        /* The format's own delimiter wins among those that split as many rows. */
        const bool own_is_best = i > 0 && dialect->delimiter == candidates[0];
        if (own_is_best ? fit / (CSV_MAX_CELLS + 1) > best / (CSV_MAX_CELLS + 1) : fit > best) {
            best = fit;
            dialect->delimiter = candidates[i];
        }
    }
    csv_sample_deinit(rows);
    free(rows);
    return status;
}
