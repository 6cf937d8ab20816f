#include "input/key_file.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/number.h"
#include "cli/progress.h"
#include "input/key_file_internal.h"
#include "input/names.h"
#include "system/system.h"

#include <inttypes.h>
#include <stdlib.h>

/* A line of keys need hold one key, in hex. A line of JSON may hold the largest value, in base64. */
#define MAX_KEY_LINE (2 * (PETAL_MAX_KEY_SIZE + 1))
#define MAX_TABLE_LINE ((size_t)32 << 20)
#define MAX_JSON_LINE (PETAL_MAX_VALUE_SIZE / 2 * 3)

const flag format_flag = {"format", FLAG_CHOICE, FORMAT_NAMES,
                          .help = "The file's format; by default from its name, else lines"};
const flag key_flag = {
    "key", FLAG_TEXT, "COLUMN",
    .help = "The key's column, by name or number, or its field, as in user.id; a,b joins several"};
const flag key_separator_flag = {"key-separator", FLAG_DATA, "TEXT",
                                 .help = "What joins the columns of a key; by default a colon"};
const flag comment_flag = {"comment", FLAG_TEXT, "PREFIX",
                           .help = "Skip the lines that start with this, such as '#'"};
const flag value_flag = {"value", FLAG_TEXT, "COLUMN", .help = "The value's column or field"};
const flag header_flag = {"header", .help = "The CSV or TSV file starts with a header"};
const flag no_header_flag = {"no-header", .help = "The CSV or TSV file has no header; every row is data"};
const flag header_line_flag = {"header-line", FLAG_COUNT, "N", .help = "The header is on line N"};
const flag delimiter_flag = {"delimiter", FLAG_TEXT, "CHAR",
                             .help =
                                 "What separates cells, or \"tab\"; by default as the first rows suggest"};
const flag no_quotes_flag = {"no-quotes", .help = "Treat quotes in CSV or TSV as ordinary text"};
const flag encoding_flag = {
    "encoding", FLAG_TEXT, "NAME",
    .help = "Such as windows-1252, or \"bytes\" to take the file as it is; by default UTF-8"};
const flag max_line_flag = {"max-line", FLAG_SIZE, "SIZE",
                            .help = "The longest row; by default 32MiB in CSV or TSV, 384MiB in JSON Lines"};
const flag skip_bad_flag = {"skip-bad", .help = "Count bad rows and go on, instead of stopping"};

/* ---- Opening ---- */

/* Nobody who loads a dump means each of its lines as a key. */
static petal_status recognise_dump(key_file *file, petal_error *error)
{
    static const char *const starts[] = {"{\"key\":\"", "{\"key_base64\":\"", "{\"key_hex\":\""};
    const petal_status status = text_source_next(&file->source, error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND && status != PETAL_INVALID)
        return status;
    /* The line may be too long to have been given out, but its start has been read. */
    const text_source *source = &file->source;
    const petal_slice line = slice_of(source->text.data + source->start, source->text.size - source->start);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with(line, petal_str(starts[i])))
            file->format = FORMAT_JSONL;
    return PETAL_OK;
}

static petal_status refuse_flags(const key_file *file, const arguments *args, const flag *const *flags,
                                 const char *formats, petal_error *error)
{
    for (; *flags; flags++)
        if (flag_given(args, *flags))
            return fail_usage(error, "--%s is for %s, but %s is read as %s; give --format", (*flags)->name,
                              formats, file->source.name,
                              file->format == FORMAT_LINES ? "one key a line" : "JSON Lines");
    return PETAL_OK;
}

petal_status key_file_table_options(const arguments *args, file_format format, csv_table_options *options,
                                    petal_error *error)
{
    TRY(flags_exclude(args, &no_header_flag, FLAGS(&header_flag, &header_line_flag), error));
    if (flag_count(args, &header_line_flag, 1) == 0)
        return fail_usage(error, "--header-line counts from 1; for a file without one, give --no-header");
    const char *delimiter = flag_text(args, &delimiter_flag, format == FORMAT_TSV ? "\t" : ",");
    if (strcasecmp(delimiter, "tab") == 0 || strcmp(delimiter, "\\t") == 0)
        delimiter = "\t";
    if (strlen(delimiter) != 1 || strchr("\"\r\n", *delimiter))
        return fail_usage(error,
                          "--delimiter: %s will not do; give one ASCII character, such as ; or the word tab",
                          format_quoted(petal_str(delimiter)).text);
    *options = (csv_table_options){
        .dialect = {.delimiter = *delimiter, .no_quotes = flag_given(args, &no_quotes_flag)},
        .guess_delimiter = !flag_given(args, &delimiter_flag),
        .has_header = flag_given(args, &header_flag),
        .no_header = flag_given(args, &no_header_flag),
        .header_line = flag_count(args, &header_line_flag, 0),
        .key = flag_text(args, &key_flag, NULL),
        .value = flag_text(args, &value_flag, NULL),
        /* With --hex, the cells are joined before they are decoded. */
        .key_separator =
            petal_str(flag_text(args, &key_separator_flag, flag_given(args, &hex_flag) ? "3a" : ":"))};
    return PETAL_OK;
}

petal_status key_file_open_source(const arguments *args, const char *path, text_source *source,
                                  petal_error *error)
{
    TRY(text_source_open(source, path, flag_text(args, &encoding_flag, NULL), error));
    source->comment = flag_text(args, &comment_flag, NULL);
    if (source->comment && !*source->comment)
        return fail_usage(error, "--comment is empty, so every line would be one; give a prefix such as '#'");
    return PETAL_OK;
}

static petal_status open_table(key_file *file, const arguments *args, petal_error *error)
{
    csv_table_options options;
    TRY(key_file_table_options(args, file->format, &options, error));
    options.wants_values = file->wants_values;
    return csv_table_init(&file->csv, &file->source, &options, error);
}

static petal_status open_reader(key_file *file, const arguments *args, const char *path, petal_error *error)
{
    static const size_t max_lines[] = {MAX_KEY_LINE, MAX_TABLE_LINE, MAX_TABLE_LINE, MAX_JSON_LINE};
    TRY(key_file_open_source(args, path, &file->source, error));
    file->format = (file_format)flag_count(args, &format_flag, format_of_path(path));
    TRY(text_source_check_is_text(&file->source, is_delimited(file->format), error));
    if (file->wants_values && file->format == FORMAT_LINES && !flag_given(args, &format_flag))
        TRY(recognise_dump(file, error));
    file->source.max_line = (size_t)flag_count(args, &max_line_flag, max_lines[file->format]);
    if (is_delimited(file->format))
        return open_table(file, args, error);
    TRY(refuse_flags(file, args, FLAGS(&header_flag, &header_line_flag, &delimiter_flag), "CSV and TSV",
                     error));
    if (file->format == FORMAT_LINES)
        return refuse_flags(file, args, FLAGS(&key_flag, &key_separator_flag, &value_flag),
                            "CSV, TSV and JSON Lines", error);
    json_lines_init(&file->json, flag_text(args, &key_flag, NULL), flag_text(args, &value_flag, NULL),
                    file->wants_values, file->hex);
    file->json.key_separator = flag_data(args, &key_separator_flag);
    return PETAL_OK;
}

static petal_status go_to_first_row(key_file *file, petal_error *error)
{
    file->counts = (reading_counts){0};
    error->message[0] = '\0';
    if (!is_delimited(file->format))
        return PETAL_OK;
    const petal_status status = csv_table_skip_header(&file->csv, &file->source, error);
    if (status == PETAL_NOT_FOUND)
        return fail_usage(error, "%s changed while it was being read; try again", file->source.name);
    if (status == PETAL_OK && file->csv.header_line && !file->source.any_bytes &&
        !utf8_is_valid(file->source.line))
        return fail_usage(error, "%s, line %" PRIu64 ": the header is not UTF-8; " ENCODING_ADVICE,
                          file->source.name, file->csv.header_line);
    if (status == PETAL_INVALID)
        error_prepend(error, "%s, line %" PRIu64 ": ", file->source.name, file->source.line_number);
    return status;
}

petal_status key_file_open(const arguments *args, const char *path, key_file **out, petal_error *error)
{
    key_file *file = allocate(1, sizeof *file);
    file->skip_bad = flag_given(args, &skip_bad_flag);
    file->hex = flag_given(args, &hex_flag);
    for (size_t i = 0; verb_flag(args->verb, i); i++)
        file->wants_values |= verb_flag(args->verb, i) == &value_flag;
    petal_status status = open_reader(file, args, path, error);
    if (status == PETAL_OK) {
        text_source_restart(&file->source);
        file->source.holding = false;
        status = go_to_first_row(file, error);
    }
    *out = status == PETAL_OK ? file : NULL;
    if (status != PETAL_OK)
        key_file_close(file);
    return status;
}

void key_file_close(key_file *file)
{
    if (!file)
        return;
    text_source_close(&file->source);
    csv_table_deinit(&file->csv);
    json_lines_deinit(&file->json);
    buffer_deinit(&file->decoded_key);
    buffer_deinit(&file->decoded_value);
    free(file);
}

void key_file_limit_rows(key_file *file, size_t max_bytes)
{
    file->max_row_bytes = max_bytes;
}

petal_slice key_file_header(const key_file *file)
{
    return slice_of(file->csv.header.data, file->csv.header.size);
}

text_source *key_file_source(key_file *file)
{
    return &file->source;
}

petal_status key_file_rewind(key_file *file, petal_error *error)
{
    TRY(text_source_rewind(&file->source, error));
    return go_to_first_row(file, error);
}

/* ---- Reading ---- */

static void count_line(row_count *lines, uint64_t line)
{
    if (lines->count++ == 0)
        lines->first_line = line;
}

/* A no-break or zero-width space, a stray byte-order mark, or an accent that is a character of its own. */
static bool has_lookalike(petal_slice key)
{
    for (size_t i = 0; i < key.size; i++) {
        uint32_t character = 0;
        if (utf8_decode(key, i, &character) > 1 &&
            (character == 0xa0 || character == 0x200b || character == 0xfeff ||
             (character >= 0x300 && character <= 0x36f)))
            return true;
    }
    return false;
}

static bool looks_like_comment(const key_file *file)
{
    return !file->source.comment && (slice_starts_with(file->source.line, slice_of("#", 1)) ||
                                     slice_starts_with(file->source.line, slice_of("// ", 3)));
}

static bool is_code_fence(const key_file *file)
{
    return slice_starts_with(file->source.line, petal_str("```"));
}

static void count_warnings(key_file *file, const key_row *row, bool is_ascii)
{
    row_count *warnings = file->counts.warnings;
    if (file->source.lines_read > row->line)
        count_line(&warnings[WARN_MANY_LINES], row->line);
    if (file->csv.row.count < file->csv.width)
        count_line(&warnings[WARN_SHORT_ROW], row->line);
    if (file->csv.joined.is_ambiguous || file->json.joined.is_ambiguous)
        count_line(&warnings[WARN_SEPARATOR], row->line);
    if (looks_like_comment(file))
        count_line(&warnings[WARN_COMMENT], row->line);
    if (file->format == FORMAT_JSONL || file->hex || file->source.any_bytes)
        return;
    if (text_trim(row->key).size < row->key.size)
        count_line(&warnings[WARN_EDGE_SPACE], row->line);
    else if (file->format == FORMAT_LINES && memchr(row->key.data, '\t', row->key.size))
        count_line(&warnings[WARN_TAB], row->line);
    if (!is_ascii && has_lookalike(row->key))
        count_line(&warnings[WARN_LOOKALIKE], row->line);
}

static petal_status check_encoding(key_file *file, const key_row *row, petal_error *error)
{
    if (file->source.any_bytes || utf8_is_valid(row->text)) {
        const bool in_json = is_delimited(file->format) && file->csv.value_column == CSV_TABLE_OTHER_COLUMNS;
        if (in_json && file->source.any_bytes && !utf8_is_valid(row->text))
            return fail_usage(error,
                              "the row is not UTF-8, so no JSON object can hold its cells; give --value");
        return PETAL_OK;
    }
    /* A key may be any bytes, and a list of keys makes no claim to be text. */
    if (file->format == FORMAT_LINES) {
        count_line(&file->counts.warnings[WARN_NOT_UTF8], row->line);
        return PETAL_OK;
    }
    return fail_usage(error, "the row is not UTF-8; " ENCODING_ADVICE);
}

static petal_status decode_hex(petal_slice *bytes, buffer *decoded, petal_error *error)
{
    *bytes = text_trim(*bytes);
    return parse_hex(bytes, decoded, ", as --hex says that it is", error);
}

static petal_status check_size(const char *what, size_t size, size_t limit, petal_error *error)
{
    if (size <= limit)
        return PETAL_OK;
    return fail_usage(error, "the %s is %s bytes long, and the limit is %s", what, format_count(size).text,
                      format_count(limit).text);
}

/* For an empty row, the key's data is NULL. PETAL_INVALID gives only the cause. */
static petal_status read_row(key_file *file, key_row *row, petal_error *error)
{
    text_source *source = &file->source;
    *row = (key_row){.value = slice_of("", 0)};
    if (is_delimited(file->format)) {
        TRY(csv_table_read(&file->csv, source, &row->key, &row->value, error));
    } else {
        TRY(text_source_next(source, error));
        row->key = text_trim(source->line).size > 0 ? source->line : row->key;
    }
    if (!row->key.data)
        return PETAL_OK;
    if (file->csv.row.count < file->csv.width && (looks_like_comment(file) || is_code_fence(file)))
        return fail_usage(error, "the row has only %zu of %zu cells", file->csv.row.count, file->csv.width);
    row->text = source->line;
    row->line = source->line_number;
    const bool is_ascii = text_is_ascii(row->text);
    if (!is_ascii)
        TRY(check_encoding(file, row, error));
    if (file->format == FORMAT_JSONL) {
        TRY(json_lines_read(&file->json, row, error));
    } else if (file->hex) {
        TRY(decode_hex(&row->key, &file->decoded_key, error));
        if (file->csv.value_column != CSV_TABLE_OTHER_COLUMNS)
            TRY(decode_hex(&row->value, &file->decoded_value, error));
    }
    TRY(check_size("key", row->key.size, PETAL_MAX_KEY_SIZE, error));
    TRY(check_size("value", row->value.size, PETAL_MAX_VALUE_SIZE, error));
    if (file->max_row_bytes)
        TRY(check_size("key with its value", row->key.size + row->value.size, file->max_row_bytes, error));
    count_warnings(file, row, is_ascii);
    file->counts.rows++;
    return PETAL_OK;
}

petal_status key_file_next(key_file *file, key_row *row, petal_error *error)
{
    for (;;) {
        const petal_status status = read_row(file, row, error);
        if (status == PETAL_OK && !row->key.data) {
            file->counts.empty_rows++;
            continue;
        }
        if (status != PETAL_INVALID)
            return status;
        if (is_code_fence(file))
            error_format(error, status, "this is a Markdown code fence, not a row; remove it");
        if (looks_like_comment(file))
            error_append(error, "; if it is a comment, give --comment '%s'",
                         *(const char *)file->source.line.data == '#' ? "#" : "//");
        if (!file->skip_bad) {
            error_prepend(error, "%s, line %" PRIu64 ": ", file->source.name, file->source.line_number);
            error_append(error, " (--skip-bad goes on past bad rows)");
            return status;
        }
        if (file->counts.bad_rows.count == 0)
            file->counts.first_bad = *error;
        count_line(&file->counts.bad_rows, file->source.line_number);
        file->counts.bad_lines += file->source.lines_read - file->source.line_number + 1;
        error->message[0] = '\0';
    }
}

petal_status key_file_visit(key_file *file, const char *label, row_visitor *visit, void *context,
                            petal_error *error)
{
    progress bar = progress_start(label, file->source.size);
    key_row row;
    petal_status status = PETAL_OK;
    while ((status = key_file_next(file, &row, error)) == PETAL_OK &&
           (status = visit(context, &row, error)) == PETAL_OK)
        if (label)
            progress_update(&bar, bar.total ? file->source.position : file->counts.rows);
    progress_finish(&bar);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}
