/* Finds the header of a CSV or TSV file among its first rows. Taking data for the header would lose a row,
 * and taking a title for it would store the header as data, so a row is a header only on evidence. */
#include "input/csv_sample.h"

#include "cli/format.h"
#include "input/names.h"

#include <ctype.h>
#include <inttypes.h>

#define HEADER_ADVICE "give --header if this row names the columns, or --no-header if it is data"

static petal_slice cell_at(const csv_sample_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : slice_of("", 0);
}

/* What values tend to have, and the names of columns to lack. */
enum { HAS_DIGIT = 1, IS_FIGURE = 2, IS_HEX_ID = 4, HAS_DOT = 8, HAS_SLASH = 16, HAS_AT = 32 };
#define PUNCTUATION (HAS_DOT | HAS_SLASH | HAS_AT)

/* A figure is a number, an amount, a date or a time. */
static unsigned traits_of(petal_slice text)
{
    static const char in_figures[] = "0123456789+-.,:/% $";
    unsigned traits = text.size >= 8 ? IS_FIGURE | IS_HEX_ID : IS_FIGURE;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char byte = ((const unsigned char *)text.data)[i];
        traits |= isdigit(byte)                      ? HAS_DIGIT
                  : byte == '.' && i + 1 < text.size ? HAS_DOT
                  : byte == '/' || byte == '\\'      ? HAS_SLASH
                  : byte == '@'                      ? HAS_AT
                                                     : 0;
        traits &= memchr(in_figures, byte, sizeof in_figures - 1) ? ~0U : ~(unsigned)IS_FIGURE;
        traits &= isxdigit(byte) || byte == '-' ? ~0U : ~(unsigned)IS_HEX_ID;
    }
    traits &= traits & HAS_DIGIT ? ~0U : ~(unsigned)IS_FIGURE;
    return traits & IS_FIGURE ? traits & ~(unsigned)PUNCTUATION : traits;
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
    return i == a.size && j == b.size && (traits_of(a) & traits_of(b) & HAS_DIGIT);
}

static bool looks_like_data(const csv_sample *rows, size_t index, size_t column)
{
    const petal_slice cell = cell_at(&rows->rows[index], column);
    const unsigned traits = traits_of(cell);
    size_t alike = 0;
    for (size_t i = index + 1; i < rows->count; i++) {
        const petal_slice below = cell_at(&rows->rows[i], column);
        alike += (traits & traits_of(below) & ~(unsigned)HAS_DIGIT) || same_but_for_digits(cell, below);
    }
    return index + 1 == rows->count ? traits & IS_FIGURE : 2 * alike >= rows->count - index - 1;
}

/* Whether some cell lacks one of the `wanted` traits that all those below it have. Among ids of one length,
 * that may be chance. */
static bool is_unlike_below(const csv_sample *rows, size_t index, unsigned wanted)
{
    const csv_sample_row *row = &rows->rows[index];
    for (size_t column = 0; column < row->extent; column++) {
        unsigned lacking = row->cells[column].size ? wanted & ~traits_of(row->cells[column]) : 0;
        size_t filled = 0;
        size_t as_long = 0;
        for (size_t i = index + 1; i < rows->count; i++) {
            const petal_slice below = cell_at(&rows->rows[i], column);
            lacking &= below.size ? traits_of(below) : ~0U;
            filled += below.size > 0;
            as_long += below.size > 0 && below.size == row->cells[column].size;
        }
        if (filled && (as_long == filled ? lacking & IS_FIGURE : lacking))
            return true;
    }
    return false;
}

/* Such as "key", or "user_id" by its last word. One that recurs below is a value, as "user" is among roles.
 */
static bool has_usual_name(const csv_sample *rows, size_t index)
{
    static const char *const names[] = {
        "k",        "key",    "keys",   "value",    "id",       "name",  "username", "user",
        "email",    "e-mail", "url",    "link",     "hostname", "host",  "domain",   "ip",
        "address",  "path",   "file",   "filename", "hash",     "uuid",  "token",    "sku",
        "code",     "word",   "term",   "text",     "item",     "title", "label",    "tag",
        "category", "type",   "status", "city",     "country",  "date",  "time",     "timestamp",
        "count",    "size",   "amount", "price",    "comment",  "op",    "note",     "description"};
    const csv_sample_row *row = &rows->rows[index];
    for (size_t column = 0; column < row->extent; column++) {
        const petal_slice cell = row->cells[column];
        size_t start = cell.size;
        while (start > 0 && !strchr("_ #", ((const char *)cell.data)[start - 1]))
            start--;
        bool is_usual = false;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            is_usual |= text_same_name(slice_from(cell, start), petal_str(names[i]));
        for (size_t i = index + 1; i < rows->count; i++)
            is_usual &= !slice_equal(cell, cell_at(&rows->rows[i], column));
        if (is_usual)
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
    if (is_narrow(rows, index) ||
        ((below->after_gap || is_comment(row)) && is_unlike_below(rows, index + 1, IS_FIGURE)))
        return true;
    /* Group names leave gaps. An unnamed first column is only a table's index. */
    for (size_t column = 1; column < row->extent; column++)
        if (row->cells[column].size == 0 && cell_at(below, column).size > 0)
            return below->filled == below->extent && !is_unlike_below(rows, index, IS_FIGURE);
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

petal_status csv_header_find(const csv_sample *rows, const char *known_name, bool has_header, size_t *index,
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
    for (size_t column = 0; column < row->extent && !has_header; column++)
        if (looks_like_data(rows, *index, column))
            return fail_usage(error, "the header is ambiguous, since %s looks like data; " HEADER_ADVICE,
                              format_quoted(row->cells[column]).text);
    if (has_rival(rows, *index))
        return fail_usage(error,
                          "the header is ambiguous, since it could be this line or a later one; give "
                          "--header-line with its number, such as --header-line %" PRIu64 ", or --no-header",
                          row[1].line);
    if (!has_header && !has_usual_name(rows, *index) && !is_unlike_below(rows, *index, ~0U))
        return fail_usage(error, "the header is ambiguous, since %s could be a name or data; " HEADER_ADVICE,
                          format_quoted(row->cells[0]).text);
    return PETAL_OK;
}
