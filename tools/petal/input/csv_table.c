#include "input/csv_table.h"

#include "cli/format.h"
#include "cli/json.h"
#include "input/csv_sample.h"
#include "input/names.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- The layout ---- */

/* Excel's way to state the delimiter: a first line such as sep=; which may be quoted, or padded as a row. */
static petal_status read_sep_line(csv_table *reader, text_source *source, char *delimiter, petal_error *error)
{
    const petal_status status = text_source_next(source, error);
    if (status != PETAL_OK)
        return status == PETAL_NOT_FOUND || status == PETAL_INVALID ? PETAL_OK : status;
    const char *line = source->line.data;
    const size_t start = source->line.size > 0 && line[0] == '"';
    if (source->line.size < start + 5 || !text_same_name(slice_of(line + start, 4), petal_str("sep=")))
        return PETAL_OK;
    for (size_t i = start + 5; i < source->line.size; i++)
        if (line[i] != line[start + 4] && line[i] != '"' && line[i] != ' ')
            return PETAL_OK;
    *delimiter = line[start + 4];
    reader->sep_lines = source->line_number;
    return PETAL_OK;
}

/* Whether it is a column's number, or a list that starts with one. */
static bool is_column_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && (text[digits] == '\0' || text[digits] == ',');
}

static petal_status at_line(const text_source *source, uint64_t line, petal_error *error)
{
    error_prepend(error, "%s, line %" PRIu64 ": ", source->name, line);
    return PETAL_INVALID;
}

/* Sets `header` to its row in the sample. It stays NULL for an empty file. */
static petal_status choose_header(const text_source *source, const csv_sample *rows,
                                  const csv_table_options *options, const csv_sample_row **header,
                                  petal_error *error)
{
    const char *known_name = options->key && !is_column_number(options->key)       ? options->key
                             : options->value && !is_column_number(options->value) ? options->value
                                                                                   : NULL;
    size_t index = 0;
    petal_status status = PETAL_OK;
    if (rows->count > 0 && !options->header_line)
        status = csv_header_find(rows, known_name, options->has_header, &index, error);
    /* A line that could not be read may have been the header. */
    if (rows->first_bad_line && (rows->count == 0 || rows->first_bad_line < rows->rows[index].line)) {
        *error = rows->first_bad;
        error_append(error, "; if the header is further down, give --header-line");
        return at_line(source, rows->first_bad_line, error);
    }
    if (status != PETAL_OK)
        return at_line(source, rows->rows[index].line, error);
    if (options->header_line && (rows->count == 0 || rows->rows[0].line != options->header_line))
        return fail_usage(error, "%s has no header on line %" PRIu64 "; check --header-line", source->name,
                          options->header_line);
    *header = rows->count > 0 ? &rows->rows[index] : NULL;
    return PETAL_OK;
}

/* Without a header: the usual row's cells, less the columns that a delimiter at the end of each row adds. */
static size_t width_of_rows(const csv_sample *rows)
{
    const size_t usual = csv_sample_usual_count(rows);
    size_t width = usual >= 2 ? 2 : 1;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->rows[i].count == usual && rows->rows[i].extent > width)
            width = rows->rows[i].extent;
    return width;
}

static void name_columns(csv_table *reader, const csv_sample_row *header)
{
    reader->names = allocate(reader->width, sizeof *reader->names);
    reader->json_names = allocate(reader->width, sizeof *reader->json_names);
    for (size_t i = 0; i < reader->width; i++) {
        buffer *name = &reader->names[i];
        if (header && header->cells[i].size > 0)
            buffer_append(name, header->cells[i]);
        else
            buffer_printf(name, "%zu", i + 1);
        buffer *quoted = &reader->json_names[i];
        json_string_append(quoted, buffer_slice(name));
        /* Of two members with one name, a reader of the JSON would see only one. */
        size_t earlier = 0;
        while (earlier < i && !slice_equal(buffer_slice(&reader->names[earlier]), buffer_slice(name)))
            earlier++;
        if (earlier < i) {
            quoted->size--;
            buffer_printf(quoted, "_%zu\"", i + 1);
        }
        buffer_append_byte(quoted, ':');
    }
}

/* Counts the columns with this name, exactly or in any case, and notes the last. */
static size_t match_name(const csv_table *reader, petal_slice name, bool exactly, size_t *column)
{
    size_t matches = 0;
    for (size_t i = 0; i < reader->width; i++) {
        if ((exactly ? slice_equal : text_same_name)(buffer_slice(&reader->names[i]), name)) {
            *column = i;
            matches++;
        }
    }
    return matches;
}

static petal_status find_column(const csv_table *reader, const char *file, const char *flag_name,
                                petal_slice name, size_t *column, petal_error *error)
{
    size_t matches = match_name(reader, name, true, column);
    if (matches == 0)
        matches = match_name(reader, name, false, column);
    if (matches == 1)
        return PETAL_OK;
    if (matches > 1)
        return fail_usage(error, "%s has %zu columns named %s; give %s a number instead", file, matches,
                          format_quoted(name).text, flag_name);
    const phrase digits = format_brief(name);
    const bool is_number = strspn(digits.text, "0123456789") == name.size;
    *column = is_number ? (size_t)strtoull(digits.text, NULL, 10) - 1 : SIZE_MAX;
    if (*column < reader->width)
        return PETAL_OK;
    error_format(error, PETAL_INVALID, "%s has no column %s; give %s a number from 1 to %zu", file,
                 format_quoted(name).text, flag_name, reader->width);
    for (size_t i = 0; reader->header_line && i < reader->width && strlen(error->message) < 400; i++)
        error_append(error, "%s%s", i ? ", " : ", or one of ",
                     format_quoted(buffer_slice(&reader->names[i])).text);
    return PETAL_INVALID;
}

petal_status csv_table_find_column(const csv_table *reader, const char *file, const char *flag_name,
                                   const char *wanted, size_t *column, petal_error *error)
{
    return find_column(reader, file, flag_name, text_trim(petal_str(wanted)), column, error);
}

/* A column whose own name has a comma wins over a list of columns. */
static petal_status choose_key_columns(csv_table *reader, const char *file, const char *wanted,
                                       petal_error *error)
{
    petal_slice names[MAX_KEY_PARTS] = {text_trim(petal_str(wanted))};
    const size_t count =
        match_name(reader, names[0], false, reader->key_columns) ? 1 : split_names(wanted, names);
    if (count > MAX_KEY_PARTS)
        return fail_usage(error, "--key takes up to %d columns", MAX_KEY_PARTS);
    reader->key_column_count = count;
    for (size_t i = 0; i < count; i++)
        TRY(find_column(reader, file, "--key", names[i], &reader->key_columns[i], error));
    return PETAL_OK;
}

static bool is_key_column(const csv_table *reader, size_t column)
{
    for (size_t i = 0; i < reader->key_column_count; i++)
        if (reader->key_columns[i] == column)
            return true;
    return false;
}

static petal_status choose_columns(csv_table *reader, const char *file, const csv_table_options *options,
                                   petal_error *error)
{
    if (options->key)
        TRY(choose_key_columns(reader, file, options->key, error));
    if (options->value)
        return csv_table_find_column(reader, file, "--value", options->value, &reader->value_column, error);
    for (size_t i = 0; options->wants_values && i < reader->width; i++)
        if (!is_key_column(reader, i))
            reader->value_column = reader->value_column == CSV_TABLE_NO_VALUE ? i : CSV_TABLE_OTHER_COLUMNS;
    return PETAL_OK;
}

static petal_status detect_layout(csv_table *reader, text_source *source, const csv_table_options *options,
                                  csv_sample *rows, petal_error *error)
{
    char stated = 0;
    source->header_lines = options->header_line; /* A header may look like a comment. */
    TRY(read_sep_line(reader, source, &stated, error));
    const uint64_t first_line = options->header_line ? options->header_line : reader->sep_lines + 1;
    if (options->guess_delimiter && stated)
        reader->dialect.delimiter = stated;
    else if (options->guess_delimiter)
        TRY(csv_sample_guess_delimiter(source, &reader->dialect, first_line, error));
    TRY(csv_sample_take(rows, source, &reader->dialect, first_line, error));

    const csv_sample_row *header = NULL;
    if (!options->no_header)
        TRY(choose_header(source, rows, options, &header, error));
    if (header && header->spaced) { /* A quote may follow that space, which changes how rows split. */
        reader->dialect.space_after = true;
        TRY(csv_sample_take(rows, source, &reader->dialect, first_line, error));
        TRY(choose_header(source, rows, options, &header, error));
    }
    reader->header_line = header ? header->line : 0;
    source->header_lines = header ? header->line : reader->sep_lines;
    reader->width = header ? header->extent : width_of_rows(rows);
    name_columns(reader, header);
    return rows->count > 0 ? choose_columns(reader, source->name, options, error) : PETAL_OK;
}

petal_status csv_table_init(csv_table *reader, text_source *source, const csv_table_options *options,
                            petal_error *error)
{
    *reader = (csv_table){.dialect = options->dialect,
                          .value_column = CSV_TABLE_NO_VALUE,
                          .key_by_default = !options->key,
                          .key_column_count = 1,
                          .key_separator = options->key_separator};
    csv_sample *rows = allocate(1, sizeof *rows);
    petal_status status = detect_layout(reader, source, options, rows, error);
    if (status == PETAL_OK && rows->count == 0 && !rows->first_bad_line && !source->at_end)
        status = fail_usage(error, "%s starts with a megabyte of empty rows; remove them", source->name);
    csv_sample_deinit(rows);
    free(rows);
    return status;
}

void csv_table_deinit(csv_table *reader)
{
    for (size_t i = 0; i < reader->width; i++) {
        buffer_deinit(&reader->names[i]);
        buffer_deinit(&reader->json_names[i]);
    }
    free(reader->names);
    free(reader->json_names);
    csv_row_deinit(&reader->row);
    buffer_deinit(&reader->header);
    buffer_deinit(&reader->object);
    buffer_deinit(&reader->joined.bytes);
}

/* ---- The rows ---- */

petal_status csv_table_skip_header(csv_table *reader, text_source *source, petal_error *error)
{
    while (source->lines_read < (reader->header_line ? reader->header_line - 1 : reader->sep_lines))
        TRY(text_source_next(source, error));
    if (!reader->header_line)
        return PETAL_OK;
    TRY(csv_read(source, &reader->dialect, &reader->row, error));
    buffer_set(&reader->header, source->line);
    return PETAL_OK;
}

static petal_slice other_columns(csv_table *reader)
{
    buffer *object = &reader->object;
    object->size = 0;
    for (size_t i = 0; i < reader->width; i++) {
        if (is_key_column(reader, i))
            continue;
        buffer_append_byte(object, object->size ? ',' : '{');
        buffer_append(object, buffer_slice(&reader->json_names[i]));
        json_string_append(object, csv_table_cell(reader, i));
    }
    buffer_append_byte(object, '}');
    return buffer_slice(object);
}

static petal_status row_key(csv_table *reader, petal_slice *key, petal_error *error)
{
    const size_t count = reader->key_column_count;
    *key = csv_table_cell(reader, reader->key_columns[0]);
    size_t filled = key->size;
    for (size_t i = 0; count > 1 && i < count; i++) {
        const petal_slice cell = csv_table_cell(reader, reader->key_columns[i]);
        joined_key_add(&reader->joined, reader->key_separator, cell, i, count);
        filled += cell.size;
        *key = buffer_slice(&reader->joined.bytes);
    }
    if (filled > 0)
        return PETAL_OK;
    return fail_usage(error, "the key, in column %s%s, is empty",
                      format_quoted(buffer_slice(&reader->names[reader->key_columns[0]])).text,
                      count > 1 ? " and the others" : "");
}

petal_status csv_table_read(csv_table *reader, text_source *source, petal_slice *key, petal_slice *value,
                            petal_error *error)
{
    const csv_row *row = &reader->row;
    TRY(csv_read(source, &reader->dialect, &reader->row, error));
    const size_t extent = csv_row_extent(row);
    if (extent == 0)
        return PETAL_OK;
    if (extent > reader->width)
        return fail_usage(error, "the row has %s, but %s %zu; a cell that holds the delimiter needs quotes",
                          format_counted(extent, "cell").text,
                          reader->header_line ? "the header has" : "the first rows have", reader->width);
    TRY(row_key(reader, key, error));
    if (reader->value_column == CSV_TABLE_OTHER_COLUMNS)
        *value = other_columns(reader);
    else if (reader->value_column != CSV_TABLE_NO_VALUE)
        *value = csv_table_cell(reader, reader->value_column);
    return PETAL_OK;
}
