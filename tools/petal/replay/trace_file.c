#include "replay/trace_file.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/number.h"
#include "input/names.h"

#include <inttypes.h>

#define MAX_TRACE_LINE ((size_t)32 << 20)
#define LINES_TO_TELL_BY 10

const flag trace_format_flag = {"trace-format", FLAG_CHOICE, TRACE_FORMAT_NAMES,
                                .help = "The trace's format; by default as its first lines suggest"};
const flag ops_flag = {"ops", FLAG_TEXT, "NAME=OP,...",
                       .help = "What the trace's names mean: get, put, delete, seek or skip"};

const char *trace_format_name(trace_format format)
{
    static const char *const names[] = {"generic", "twitter", "meta", "rocksdb"};
    return names[format];
}

/* ---- Telling the formats apart ---- */

/* The first of the flags that only a format with named fields has a use for, or NULL. */
static const flag *named_format_flag(const arguments *args)
{
    const flag *const *each =
        FLAGS(&key_flag, &op_flag, &size_flag, &no_header_flag, &header_line_flag, &delimiter_flag);
    while (*each && !flag_given(args, *each))
        each++;
    return *each;
}

static bool has_cell_named_key(petal_slice line)
{
    const char *bytes = line.data;
    for (size_t start = 0, end = 0; end <= line.size; end++) {
        if (end < line.size && !strchr(",;\t \"", bytes[end]))
            continue;
        if (text_same_name(slice_of(bytes + start, end - start), petal_str("key")))
            return true;
        start = end + 1;
    }
    return false;
}

/* It looks past lines that fit nothing, so that a bad first row is reported as such. Meta's format is told by
 * its header, later. */
static petal_status look_at_first_lines(trace_file *file, bool may_have_no_header, petal_error *error)
{
    for (int seen = 0; seen < LINES_TO_TELL_BY && text_source_held(&file->source) < MAX_TRACE_LINE;) {
        const petal_status status = text_source_next(&file->source, error);
        if (status != PETAL_OK)
            return status == PETAL_NOT_FOUND || status == PETAL_INVALID ? PETAL_OK : status;
        const petal_slice line = text_trim(file->source.line);
        if (line.size == 0)
            continue;
        seen++;
        file->is_json = *(const char *)line.data == '{';
        if (may_have_no_header && !file->is_json && looks_like_twitter(line))
            file->format = TRACE_TWITTER;
        else if (may_have_no_header && looks_like_rocksdb(line))
            file->format = TRACE_ROCKSDB;
        if (file->is_json || file->format != TRACE_GENERIC || has_cell_named_key(line))
            break;
    }
    return PETAL_OK;
}

static petal_status at_line(const trace_file *file, petal_error *error)
{
    error_prepend(error, "%s, line %" PRIu64 ": ", file->source.name, file->source.line_number);
    return PETAL_INVALID;
}

/* A header that is really the first operation would be lost without a word. */
static petal_status skip_header(trace_file *file, petal_error *error)
{
    const csv_table *csv = &file->table.csv;
    const size_t column = file->table.columns[FIELD_OP];
    const petal_status status = csv_table_skip_header(&file->table.csv, &file->source, error);
    op_kind kind = OP_GET;
    petal_error ignored;
    if (status != PETAL_OK || !csv->header_line ||
        op_names_find(&file->names, file->format, buffer_slice(&csv->names[column]), &kind, &ignored) !=
            PETAL_OK)
        return status == PETAL_INVALID ? at_line(file, error) : status;
    error_format(error, PETAL_INVALID, "this is an operation, not a header; give --no-header");
    return at_line(file, error);
}

petal_status trace_file_open(trace_file *file, const arguments *args, const char *path,
                             trace_caveats *caveats, petal_error *error)
{
    *file = (trace_file){.format = (trace_format)flag_count(args, &trace_format_flag, TRACE_GENERIC),
                         .caveats = caveats,
                         .skip_bad = flag_given(args, &skip_bad_flag),
                         .hex = flag_given(args, &hex_flag)};
    const bool is_told = flag_given(args, &trace_format_flag);
    const flag *named = named_format_flag(args);
    if (named && (file->format == TRACE_TWITTER || file->format == TRACE_ROCKSDB))
        return fail_usage(error, "the %s format has fixed columns, so --%s does not apply to it",
                          trace_format_name(file->format), named->name);
    TRY(op_names_init(&file->names, flag_text(args, &ops_flag, NULL), error));
    TRY(key_file_open_source(args, path, &file->source, error));
    TRY(text_source_check_is_text(&file->source, false, error));
    file->source.max_line = (size_t)flag_count(args, &max_line_flag, MAX_TRACE_LINE);
    if (file->format == TRACE_GENERIC)
        TRY(look_at_first_lines(file, !is_told && !named, error));
    text_source_restart(&file->source);

    const bool is_table = !file->is_json && (file->format == TRACE_GENERIC || file->format == TRACE_META);
    if (is_table)
        TRY(trace_table_init(&file->table, &file->source, args, !is_told, &file->format, error));
    else if (file->is_json)
        trace_objects_init(&file->objects, args);
    text_source_restart(&file->source);
    text_source_release(&file->source);
    return is_table ? skip_header(file, error) : PETAL_OK;
}

void trace_file_close(trace_file *file)
{
    if (file->source.name)
        text_source_close(&file->source);
    trace_table_deinit(&file->table);
    trace_objects_deinit(&file->objects);
    op_names_deinit(&file->names);
    buffer_deinit(&file->key);
}

/* ---- From a row to an operation ---- */

static petal_status read_number(const char *what, petal_slice text, uint64_t most, uint64_t *number,
                                petal_error *error)
{
    text = text_trim(text);
    const char *digits = text.data;
    size_t length = 0;
    for (*number = 0; length < text.size && length < 18 && digits[length] >= '0' && digits[length] <= '9';
         length++)
        *number = *number * 10 + (uint64_t)(digits[length] - '0');
    if (text.size == 0)
        return fail_usage(error, "the %s is empty", what);
    if (length < text.size && parse_size(format_brief(text).text, number, error) != PETAL_OK)
        return fail_usage(error, "the %s is %s, not a whole number", what, format_quoted(text).text);
    if (*number > most)
        return fail_usage(error, "the %s is %s, and the limit is %s", what, format_count(*number).text,
                          format_count(most).text);
    return PETAL_OK;
}

/* Published traces disguise their keys, and give the real key's size beside. Bytes that the disguise lacks go
 * to the value: the entry then has its real size, and one key cannot become two. */
static petal_status read_value_size(const trace_file *file, const trace_row *row, trace_op *op,
                                    petal_error *error)
{
    const petal_slice *fields = row->fields;
    uint64_t size = fields[FIELD_VALUE].data ? fields[FIELD_VALUE].size : DEFAULT_VALUE_SIZE;
    uint64_t key_size = 0;
    if (fields[FIELD_SIZE].data)
        TRY(read_number("size", fields[FIELD_SIZE], PETAL_MAX_VALUE_SIZE, &size, error));
    if (fields[FIELD_KEY_SIZE].data)
        TRY(read_number("key size", fields[FIELD_KEY_SIZE], PETAL_MAX_KEY_SIZE, &key_size, error));
    if (op->kind == OP_GET)
        op->answer = size > 0 ? ANSWER_HIT : ANSWER_MISS;
    else if (!fields[FIELD_SIZE].data && !fields[FIELD_VALUE].data)
        file->caveats->unsized_puts += op->repeats;
    size += key_size > op->key.size ? key_size - op->key.size : 0;
    op->value_size = (uint32_t)(size < PETAL_MAX_VALUE_SIZE ? size : PETAL_MAX_VALUE_SIZE);
    return PETAL_OK;
}

static bool has_ttl(const trace_row *row)
{
    const petal_slice ttl = row->fields[FIELD_TTL];
    const char *bytes = ttl.data;
    for (size_t i = 0; i < ttl.size && bytes[i] != '-'; i++)
        if (bytes[i] >= '1' && bytes[i] <= '9')
            return true;
    return false;
}

/* Counts what the replay cannot take at its word, and puts the nearest operation in its place. */
static void count_caveats(trace_caveats *caveats, const trace_row *row, trace_op *op)
{
    if (op->kind == OP_SKIP) {
        caveats->skipped += op->repeats;
        return;
    }
    caveats->with_ttl += has_ttl(row) ? op->repeats : 0;
    caveats->other_families += row->in_other_family;
    caveats->has_size_column |= row->fields[FIELD_UNCHOSEN_SIZE].data != NULL;
    if (op->kind == OP_UPDATE) {
        caveats->updates += op->repeats;
        op->kind = OP_PUT;
    } else if (op->kind == OP_DELETE_RANGE) {
        caveats->range_deletes += op->repeats;
        op->kind = OP_DELETE;
    }
}

static petal_status make_op(trace_file *file, const trace_row *row, trace_op *op, petal_error *error)
{
    *op = (trace_op){.key = row->key, .repeats = 1};
    TRY(op_names_find(&file->names, file->format, row->fields[FIELD_OP], &op->kind, error));
    if (file->hex && !file->is_json && file->format != TRACE_ROCKSDB) {
        file->key.size = 0;
        if (!hex_decode(&file->key, text_trim(row->key)))
            return fail_usage(error, "the key %s is not hexadecimal", format_quoted(row->key).text);
        op->key = buffer_slice(&file->key);
    }
    if (op->key.size > PETAL_MAX_KEY_SIZE)
        return fail_usage(error, "the key is %s bytes long, and the limit is %s",
                          format_count(op->key.size).text, format_count(PETAL_MAX_KEY_SIZE).text);
    if (row->fields[FIELD_REPEATS].data) {
        uint64_t repeats = 0;
        TRY(read_number("op_count", row->fields[FIELD_REPEATS], UINT32_MAX, &repeats, error));
        if (repeats == 0)
            return fail_usage(error, "the op_count is 0, but a row stands for at least one operation");
        op->repeats = (uint32_t)repeats;
    }
    const bool shows_hits =
        (file->format == TRACE_TWITTER || file->format == TRACE_META) && row->fields[FIELD_SIZE].data;
    if (op->kind == OP_PUT || op->kind == OP_UPDATE || (op->kind == OP_GET && shows_hits))
        TRY(read_value_size(file, row, op, error));
    count_caveats(file->caveats, row, op);
    return PETAL_OK;
}

/* PETAL_INVALID gives only the cause. */
static petal_status read_row(trace_file *file, trace_row *row, petal_error *error)
{
    *row = (trace_row){0};
    if (!file->is_json && (file->format == TRACE_GENERIC || file->format == TRACE_META))
        return trace_table_read(&file->table, &file->source, row, error);
    TRY(text_source_next(&file->source, error));
    const petal_slice line = file->source.line;
    if (text_trim(line).size == 0)
        return PETAL_OK;
    if (file->is_json)
        return trace_objects_split(&file->objects, line, row, error);
    return file->format == TRACE_TWITTER ? twitter_split(line, row, error)
                                         : rocksdb_split(line, &file->key, row, error);
}

petal_status trace_file_next(trace_file *file, trace_op *op, petal_error *error)
{
    for (;;) {
        trace_row row;
        petal_status status = read_row(file, &row, error);
        if (status == PETAL_OK && row.key.data)
            status = make_op(file, &row, op, error);
        if (status == PETAL_OK && (!row.key.data || op->kind == OP_SKIP))
            continue;
        if (status != PETAL_INVALID)
            return status;
        (void)at_line(file, error);
        if (!file->source.comment && slice_starts_with(file->source.line, slice_of("#", 1)))
            error_append(error, "; if it is a comment, give --comment '#'");
        if (!file->skip_bad) {
            error_append(error, "; --skip-bad goes on past bad rows");
            return status;
        }
        if (file->caveats->bad_rows++ == 0)
            file->caveats->first_bad = *error;
        error->message[0] = '\0';
    }
}
