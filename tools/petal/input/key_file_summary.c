/* Says what a key_file was taken to be, so that a wrong guess or a skipped row is never silent. */
#include "cli/format.h"
#include "cli/output.h"
#include "input/key_file.h"
#include "input/key_file_internal.h"
#include "input/names.h"

#include <inttypes.h>

static uint64_t lines_above_header(const key_file *file)
{
    return file->csv.header_line ? file->csv.header_line - 1 : file->csv.sep_lines;
}

static void describe_column(const csv_table *reader, size_t column, buffer *out)
{
    if (column == CSV_TABLE_NO_VALUE)
        buffer_printf(out, "empty");
    else if (column == CSV_TABLE_OTHER_COLUMNS)
        buffer_printf(out, "a JSON object of the other %zu columns",
                      reader->width - reader->key_column_count);
    else if (reader->header_line)
        buffer_printf(out, "column %zu, %s", column + 1,
                      format_quoted(buffer_slice(&reader->names[column])).text);
    else
        buffer_printf(out, "column %zu", column + 1);
}

static void describe_key_columns(const csv_table *reader, buffer *out)
{
    for (size_t i = 0; i < reader->key_column_count; i++) {
        if (i > 0)
            buffer_printf(out, ", then %s and ", format_quoted(reader->key_separator).text);
        describe_column(reader, reader->key_columns[i], out);
    }
}

static void describe_part(const key_file *file, bool is_key, buffer *out)
{
    const json_field *field = is_key ? &file->json.key : &file->json.value;
    if (is_delimited(file->format) && is_key)
        describe_key_columns(&file->csv, out);
    else if (is_delimited(file->format))
        describe_column(&file->csv, file->csv.value_column, out);
    else if (field->name.data)
        buffer_printf(out, "field %s", format_quoted(field->name).text);
    else
        buffer_printf(out, "%s", is_key || file->json.whole_line ? "the whole line" : "empty");
}

static void describe_header(const key_file *file, buffer *out)
{
    const csv_table *reader = &file->csv;
    if (reader->header_line)
        buffer_printf(out, "line %" PRIu64 " (", reader->header_line);
    else
        buffer_printf(out, "none");
    for (size_t i = 0; reader->header_line && i < reader->width; i++) {
        const bool is_cut = i == 8;
        buffer_printf(out, "%s%s", is_cut ? "..." : format_brief(buffer_slice(&reader->names[i])).text,
                      is_cut || i + 1 == reader->width ? ")" : ", ");
        if (is_cut)
            break;
    }
    const uint64_t above = lines_above_header(file);
    if (above == 1)
        buffer_printf(out, "; skipped line 1");
    else if (above > 1)
        buffer_printf(out, "; skipped lines 1 to %" PRIu64, above);
}

static void describe_format(const key_file *file, buffer *out)
{
    static const char *const titles[] = {"one key a line", "CSV", "TSV", "JSON Lines"};
    const char delimiter = file->csv.dialect.delimiter;
    buffer_printf(out, "%s", titles[file->format]);
    if (is_delimited(file->format) && delimiter != (file->format == FORMAT_CSV ? ',' : '\t'))
        buffer_printf(out, ", split at %s", format_quoted(slice_of(&delimiter, 1)).text);
    if (file->source.encoding)
        buffer_printf(out, ", in %s", format_brief(petal_str(file->source.encoding)).text);
    if (file->source.compression)
        buffer_printf(out, ", compressed with %s", file->source.compression);
}

void key_file_print_summary(const key_file *file)
{
    buffer text = {0};
    buffer_printf(&text, "format   ");
    describe_format(file, &text);
    if (is_delimited(file->format)) {
        buffer_printf(&text, "\nheader   ");
        describe_header(file, &text);
    }
    buffer_printf(&text, "\nkey      ");
    describe_part(file, true, &text);
    buffer_printf(&text, "\nvalue    ");
    describe_part(file, false, &text);
    const reading_counts *counts = &file->counts;
    if (counts->bad_rows.count || counts->empty_rows)
        buffer_printf(&text, "\nskipped  %s and %s", format_counted(counts->bad_rows.count, "bad row").text,
                      format_counted(counts->empty_rows, "empty row").text);
    if (file->source.comment)
        buffer_printf(&text, "\ncomments %s", format_counted(file->source.comment_lines, "line").text);
    print("%s\n", buffer_text(&text));
    buffer_deinit(&text);
}

static void json_counts(key_file *const *files, size_t count, json *out)
{
    uint64_t bad_rows = 0;
    uint64_t empty_rows = 0;
    uint64_t comment_lines = 0;
    for (size_t i = 0; i < count; i++) {
        bad_rows += files[i]->counts.bad_rows.count;
        empty_rows += files[i]->counts.empty_rows;
        comment_lines += files[i]->source.comment_lines;
    }
    json_count(out, "bad_rows", bad_rows);
    json_count(out, "empty_rows", empty_rows);
    json_count(out, "comment_lines", comment_lines);
}

static void json_description(const key_file *file, json *out)
{
    static const char *const formats[] = {"lines", "csv", "tsv", "jsonl"};
    json_text(out, "compressed_with", file->source.compression);
    json_text(out, "format", formats[file->format]);
    json_text(out, "encoding",
              file->source.any_bytes  ? "bytes"
              : file->source.encoding ? file->source.encoding
                                      : "UTF-8");
    buffer text = {0};
    describe_part(file, true, &text);
    json_string(out, "key", buffer_slice(&text));
    text.size = 0;
    describe_part(file, false, &text);
    json_string(out, "value", buffer_slice(&text));
    buffer_deinit(&text);
    if (!is_delimited(file->format))
        return;
    json_string(out, "delimiter", slice_of(&file->csv.dialect.delimiter, 1));
    json_count(out, "header_line", file->csv.header_line);
    json_count(out, "lines_above_header", lines_above_header(file));
    json_open_array(out, "columns");
    for (size_t i = 0; i < file->csv.width; i++)
        json_string(out, NULL, buffer_slice(&file->csv.names[i]));
    json_close(out);
}

void key_file_json_summary(key_file *const *files, size_t count, json *out)
{
    json_counts(files, count, out);
    json_description(files[0], out);
    json_open_array(out, "files");
    for (size_t i = 0; i < count; i++) {
        json_open_object(out, NULL);
        json_text(out, "file", files[i]->source.name);
        json_count(out, "rows", files[i]->counts.rows);
        json_counts(&files[i], 1, out);
        json_description(files[i], out);
        json_close(out);
    }
    json_close(out);
}

/* Where most keys start with #, they are tags or colours. A few lines prove nothing either way. */
static bool is_worth_noting(const reading_counts *counts, row_warning kind)
{
    const uint64_t count = counts->warnings[kind].count;
    return count > 0 && (kind != WARN_COMMENT || count < counts->rows - (counts->rows / 10));
}

void key_file_note_warnings(const key_file *file)
{
    static const char *const kinds[WARNING_KINDS][2] = {
        [WARN_NOT_UTF8] =
            {"not in UTF-8",
             "taken byte for byte; if it is text, name its encoding, as in --encoding windows-1252"},
        [WARN_EDGE_SPACE] = {"with a space at an end of the key", "kept as typed"},
        [WARN_TAB] = {"with a tab in the key", "kept as typed; for columns, give --format tsv"},
        [WARN_LOOKALIKE] = {"with a no-break space, an invisible mark or a separate accent in the key",
                            "kept as typed, so a key that only looks the same will not match"},
        [WARN_MANY_LINES] = {"with a line break inside quotes", "the break is part of its cell"},
        [WARN_SHORT_ROW] = {"with fewer cells than there are columns",
                            "the missing last cells are taken as empty"},
        [WARN_SEPARATOR] = {"with the separator inside a part of the key",
                            "different rows could get the same key; --key-separator names another"},
        [WARN_COMMENT] = {"with # or // at the start",
                          "read as data; to skip comments, give --comment '#' or '//'"},
    };
    const reading_counts *counts = &file->counts;
    for (size_t i = 0; i < file->csv.width; i++)
        if (file->csv.key_by_default && i > 0 &&
            text_same_name(buffer_slice(&file->csv.names[i]), petal_str("key")))
            note("%s: the keys are the first column, though column %zu is named \"key\"; --key key takes "
                 "that one",
                 file->source.name, i + 1);
    if (counts->bad_rows.count)
        note("%s: skipped %s, first on line %" PRIu64 ": %s", file->source.name,
             format_counted(counts->bad_rows.count, "bad row").text, counts->bad_rows.first_line,
             counts->first_bad.message);
    if (counts->bad_lines > counts->bad_rows.count)
        note("%s: with the line breaks inside their quotes, the bad rows took up %s", file->source.name,
             format_counted(counts->bad_lines, "line").text);
    for (size_t i = 0; i < WARNING_KINDS; i++)
        if (is_worth_noting(counts, (row_warning)i))
            note("%s: %s %s, %son line %" PRIu64 ": %s", file->source.name,
                 format_counted(counts->warnings[i].count, "row").text, kinds[i][0],
                 counts->warnings[i].count > 1 ? "first " : "", counts->warnings[i].first_line, kinds[i][1]);
}

void key_file_note(const key_file *file)
{
    if (file->csv.header_line) {
        buffer text = {0};
        describe_part(file, true, &text);
        buffer_printf(&text, "; the header is ");
        describe_header(file, &text);
        note("%s: the keys are %s", file->source.name, buffer_text(&text));
        buffer_deinit(&text);
    }
    key_file_note_warnings(file);
}
