#include "input/csv_header.h"

#include "cli/format.h"
#include "input/names.h"

#include <ctype.h>
#include <inttypes.h>

static petal_slice cell_at(const csv_sample_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : slice_of("", 0);
}

static bool has_digit(petal_slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (isdigit(((const unsigned char *)text.data)[i]))
            return true;
    return false;
}

/* A number, an amount, a date or a time. */
static bool is_figure(petal_slice text)
{
    static const char allowed[] = "0123456789+-.,:/% $";
    for (size_t i = 0; i < text.size; i++)
        if (!memchr(allowed, ((const char *)text.data)[i], sizeof allowed - 1))
            return false;
    return has_digit(text);
}

static size_t pass_digits(petal_slice text, size_t offset)
{
    while (offset < text.size && isdigit(((const unsigned char *)text.data)[offset]))
        offset++;
    return offset;
}

/* Such as user7 and user12. */
static bool same_but_for_digits(petal_slice a, petal_slice b)
{
    size_t i = pass_digits(a, 0);
    size_t j = pass_digits(b, 0);
    while (i < a.size && j < b.size && ((const char *)a.data)[i] == ((const char *)b.data)[j]) {
        i = pass_digits(a, i + 1);
        j = pass_digits(b, j + 1);
    }
    return i == a.size && j == b.size && has_digit(a) && has_digit(b);
}

static bool is_address(petal_slice text)
{
    return memchr(text.data, '.', text.size) &&
           (memchr(text.data, '@', text.size) || memmem(text.data, text.size, "://", 3));
}

static bool is_identifier(petal_slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isxdigit(((const unsigned char *)text.data)[i]) && ((const char *)text.data)[i] != '-')
            return false;
    return text.size >= 8 && has_digit(text);
}

static bool looks_like_data(const csv_sample *rows, size_t index, size_t column)
{
    const petal_slice cell = cell_at(&rows->rows[index], column);
    size_t alike = 0;
    for (size_t i = index + 1; i < rows->count; i++) {
        const petal_slice below = cell_at(&rows->rows[i], column);
        alike += (is_figure(cell) && is_figure(below)) || same_but_for_digits(cell, below) ||
                 (is_address(cell) && is_address(below)) || (is_identifier(cell) && is_identifier(below));
    }
    return index + 1 == rows->count ? is_figure(cell) : 2 * alike >= rows->count - index - 1;
}

/* Words, at the top of a column of figures. */
static bool names_figures(const csv_sample *rows, size_t index)
{
    const csv_sample_row *row = &rows->rows[index];
    for (size_t column = 0; column < row->extent && index + 1 < rows->count; column++) {
        bool found = row->cells[column].size > 0 && !is_figure(row->cells[column]);
        for (size_t i = index + 1; i < rows->count && found; i++)
            found = is_figure(cell_at(&rows->rows[i], column));
        if (found)
            return true;
    }
    return false;
}

/* Most rows below it, and at least two, reach further. */
static bool is_narrow(const csv_sample *rows, size_t index)
{
    size_t wider = 0;
    for (size_t i = index + 1; i < rows->count; i++)
        wider += rows->rows[i].extent > rows->rows[index].extent;
    return wider >= 2 && 2 * wider > rows->count - index - 1;
}

static bool is_comment(const csv_sample_row *row)
{
    const petal_slice first = row->cells[0];
    return first.size > 2 && memcmp(first.data, "# ", 2) == 0;
}

/* A title, a comment, or one of a block of notes that an empty row sets apart from the table. */
static bool is_preamble(const csv_sample *rows, size_t index)
{
    const csv_sample_row *row = &rows->rows[index];
    size_t next = index + 1; /* The first row that reaches further. */
    while (next < rows->count && rows->rows[next].extent <= row->extent)
        next++;
    if (next == rows->count)
        return false;
    if (row->filled == 1) {
        size_t alike = 0;
        for (size_t i = next; i < rows->count; i++)
            alike += rows->rows[i].count == rows->rows[next].count;
        return (alike >= 2 && 2 * alike > rows->count - next) ||
               (next == index + 1 && rows->rows[next].after_gap);
    }
    return is_narrow(rows, index) && (is_comment(row) || rows->rows[next].after_gap);
}

/* Whether the row below could as well be the header. */
static bool has_rival(const csv_sample *rows, size_t index)
{
    if (index + 1 == rows->count)
        return false;
    const csv_sample_row *row = &rows->rows[index];
    const csv_sample_row *below = row + 1;
    if (is_narrow(rows, index) || ((below->after_gap || is_comment(row)) && names_figures(rows, index + 1)))
        return true;
    /* Group names leave gaps. An unnamed first column is only a table's index. */
    for (size_t column = 1; column < row->extent; column++)
        if (row->cells[column].size == 0 && cell_at(below, column).size > 0)
            return below->filled == below->extent && !names_figures(rows, index);
    return false;
}

/* `names` is one column's name, or a list whose first will do. */
static bool has_name(const csv_sample_row *row, const char *names)
{
    const petal_slice first = text_trim(slice_of(names, strcspn(names, ",")));
    for (size_t column = 0; column < row->extent; column++)
        if (text_same_name(row->cells[column], text_trim(petal_str(names))) ||
            text_same_name(row->cells[column], first))
            return true;
    return false;
}

petal_status csv_header_find(const csv_sample *rows, const char *known_name, size_t *index,
                             petal_error *error)
{
    *index = 0;
    while (is_preamble(rows, *index))
        ++*index;
    for (size_t i = 0; known_name && i < rows->count; i++) {
        const size_t tried = (*index + i) % rows->count;
        if (has_name(&rows->rows[tried], known_name)) {
            *index = tried;
            return PETAL_OK;
        }
    }
    const csv_sample_row *row = &rows->rows[*index];
    for (size_t column = 0; column < row->extent; column++)
        if (looks_like_data(rows, *index, column))
            return fail_usage(error,
                              "the header is ambiguous, since %s looks like data; give --no-header if the "
                              "file has none, or --header-line %" PRIu64 " if this is it",
                              format_quoted(row->cells[column]).text, row->line);
    if (has_rival(rows, *index))
        return fail_usage(error,
                          "the header is ambiguous, since it could be this line or a later one; give "
                          "--header-line with its number, such as --header-line %" PRIu64 ", or --no-header",
                          row[1].line);
    return PETAL_OK;
}
