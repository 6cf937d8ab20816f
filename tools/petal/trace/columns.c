/* The formats that have a column or a JSON member for each field: generic, Meta's, Twitter's and lists of
 * keys. */
#include "trace/reader.h"

#include "cli/number.h"
#include "system/system.h"

#include <ctype.h>
#include <inttypes.h>

#define TWITTER_CELLS 7

const flag op_flag = {"op", FLAG_TEXT, "COLUMN", .help = "The operation's column or field; by default op"};
const flag size_flag = {"size", FLAG_TEXT, "COLUMN",
                        .help = "The column or field that has each value's size in bytes"};

static const op_names operations[] = {{" get gets read r lookup fetch find get_lease ", OP_GET},
                                      {" put set write w insert update upsert store set_lease ", OP_PUT},
                                      {" delete del d remove erase rm ", OP_DELETE},
                                      {" add replace cas append prepend incr decr merge ", OP_MERGE},
                                      {" seek scan ", OP_SEEK},
                                      {0}};

/* The names that need no flag. Of two for one field, the first wins. */
static const struct {
    const char *name;
    trace_field field;
    bool only_meta;
} usual_names[] = {{"op", FIELD_OP, false},
                   {"operation", FIELD_OP, false},
                   {"size", FIELD_SIZE, true},
                   {"value_size", FIELD_SIZE, false},
                   {"valueSize", FIELD_SIZE, false},
                   {"value size", FIELD_SIZE, false},
                   {"value", FIELD_VALUE, false},
                   {"size", FIELD_UNCHOSEN_SIZE, false},
                   {"key_size", FIELD_KEY_SIZE, true},
                   {"op_count", FIELD_REPEATS, true},
                   {"cache_hits", FIELD_HITS, true},
                   {"op_time", FIELD_TIME, false},
                   {"time", FIELD_TIME, false},
                   {"timestamp", FIELD_TIME, false},
                   {"ts", FIELD_TIME, false},
                   {"ttl", FIELD_TTL, false}};

/* ---- From fields to operations. A field's data is NULL if the row does not have it. ---- */

/* Seconds, or a date. A Unix time in a smaller unit is too large to be one in seconds. */
static bool read_time(petal_slice text, uint64_t *time)
{
    const bool is_plain = read_thousandths(text, time);
    const bool is_time =
        is_plain || (text.size && parse_time(format_brief(text).text, time, &(petal_error){0}) == PETAL_OK);
    while (*time >= (is_plain ? 1000 : 1) * UINT64_C(100000000000))
        *time /= 1000;
    *time *= is_plain ? 1 : is_time ? 1000 : 0;
    return is_time;
}

/* A time to live such as -1 or "none" is none. */
static petal_status read_times(trace_reader *self, const petal_slice *fields, trace_op *op,
                               petal_error *error)
{
    const petal_slice ttl = op->kind == OP_PUT || op->kind == OP_MERGE ? fields[FIELD_TTL] : slice_of("", 0);
    if (ttl.size && !read_thousandths(ttl, &op->ttl) && !memchr(ttl.data, '-', ttl.size) &&
        strpbrk(format_brief(ttl).text, "123456789"))
        TRY(parse_duration(format_brief(ttl).text, &op->ttl, error));
    if (!(fields[FIELD_TIME].data && read_time(fields[FIELD_TIME], &op->time)) && op->ttl) {
        self->summary->untimed_ttls += op->repeats;
        op->ttl = 0;
    }
    return PETAL_OK;
}

/* Published traces disguise their keys, and give the real key's size beside. Bytes that the disguise lacks go
 * to the value: the entry then has its real size, and one key cannot become two. */
static petal_status read_value_size(trace_reader *self, const petal_slice *fields, trace_op *op,
                                    uint64_t *size, petal_error *error)
{
    uint64_t key_size = 0;
    *size = fields[FIELD_VALUE].data ? fields[FIELD_VALUE].size : DEFAULT_VALUE_SIZE;
    if (fields[FIELD_SIZE].data)
        TRY(read_number("size", fields[FIELD_SIZE], PETAL_MAX_VALUE_SIZE, size, error));
    else if (!fields[FIELD_VALUE].data && !op_is_get(op))
        self->summary->unsized_puts += op->repeats;
    if (fields[FIELD_KEY_SIZE].data)
        TRY(read_number("key size", fields[FIELD_KEY_SIZE], PETAL_MAX_KEY_SIZE, &key_size, error));
    const uint64_t whole = *size + (key_size > op->key.size ? key_size - op->key.size : 0);
    op->value_size = (uint32_t)(whole < PETAL_MAX_VALUE_SIZE ? whole : PETAL_MAX_VALUE_SIZE);
    return PETAL_OK;
}

/* A get that found a value of no size missed, unless the row counts its hits. The misses come first. */
static petal_status emit_answered_gets(trace_reader *self, const petal_slice *fields, trace_op op,
                                       petal_error *error)
{
    uint64_t size = 0;
    TRY(read_value_size(self, fields, &op, &size, error));
    uint64_t hits = size ? op.repeats : 0;
    if (fields[FIELD_HITS].data)
        TRY(read_number("cache_hits", fields[FIELD_HITS], UINT32_MAX, &hits, error));
    const uint32_t misses = hits < op.repeats ? op.repeats - (uint32_t)hits : 0;
    trace_op missed = op;
    missed.answer = ANSWER_MISS;
    missed.repeats = misses;
    op.answer = ANSWER_HIT;
    op.repeats -= misses;
    TRY(misses ? reader_emit(self, missed, 0, error) : PETAL_OK);
    return op.repeats ? reader_emit(self, op, 0, error) : PETAL_OK;
}

static petal_status emit_row(trace_reader *self, petal_slice key, const petal_slice *fields,
                             petal_error *error)
{
    int kind = OP_FILL;
    uint64_t number = 1;
    if (self->format != TRACE_KEYS)
        TRY(reader_find_op(self, operations, fields[FIELD_OP], &kind, error));
    if (self->hex && !self->is_json) {
        key = text_trim(key);
        TRY(parse_hex(&key, &self->end, ", as --hex says that it is", error));
    }
    if (fields[FIELD_REPEATS].data)
        TRY(read_number("op_count", fields[FIELD_REPEATS], UINT32_MAX, &number, error));
    if (number == 0)
        return fail_usage(error, "the op_count is 0, but a row stands for at least one operation");
    trace_op op = {.key = key, .repeats = (uint32_t)number, .kind = (op_kind)kind};
    TRY(read_times(self, fields, &op, error));
    self->summary->has_size_column |= fields[FIELD_UNCHOSEN_SIZE].data != NULL;
    if (kind == OP_GET && self->format != TRACE_GENERIC &&
        (fields[FIELD_SIZE].data || fields[FIELD_HITS].data))
        return emit_answered_gets(self, fields, op, error);
    if (kind == OP_PUT || kind == OP_MERGE || kind == OP_FILL)
        TRY(read_value_size(self, fields, &op, &number, error));
    return reader_emit(self, op, 0, error);
}

/* ---- Twitter: time, key, key size, value size, client, operation and TTL, with no header ---- */

bool looks_like_twitter(petal_slice line, csv_dialect *dialect)
{
    for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
        uint64_t numbers = 0; /* A bit for each cell that is one, the last lowest. */
        size_t cells = 0;
        for (petal_slice rest = line; rest.size && cells < 64; cells++) {
            const char *end = memchr(rest.data, *delimiter, rest.size);
            const size_t size = end ? (size_t)(end - (const char *)rest.data) : rest.size;
            const petal_slice cell = text_trim(slice_of(rest.data, size));
            const unsigned char *first = cell.data;
            numbers = numbers << 1 | (cell.size > 0 && isdigit(first[*first == '"' && cell.size > 1]));
            rest = slice_from(rest, size + (end != NULL));
        }
        for (; cells > TWITTER_CELLS && !(numbers & 1); cells--) /* A spreadsheet may pad the rows. */
            numbers >>= 1;
        if (cells >= TWITTER_CELLS && numbers >> (cells - 1) && (numbers & 0x1a) == 0x18) {
            *dialect = (csv_dialect){*delimiter, .space_after = memmem(line.data, line.size,
                                                                       (char[]){*delimiter, ' '}, 2) != NULL};
            return true;
        }
    }
    return false;
}

/* Twitter quotes nothing, and some of its keys hold commas. So the key is all that the other cells leave. */
static petal_status read_twitter_row(trace_reader *self, petal_error *error)
{
    const csv_row *row = &self->csv.row;
    TRY(csv_read(&self->source, &self->csv.dialect, &self->csv.row, error));
    const size_t count = csv_row_extent(row);
    uint64_t time = 0;
    if (count == 0)
        return PETAL_OK;
    if (count < TWITTER_CELLS)
        return fail_usage(error,
                          "the row has %s, but Twitter's format has 7: time, key, key size, value size, "
                          "client, operation and TTL",
                          format_counted(count, "cell").text);
    if (!read_thousandths(row->cells[0], &time))
        return fail_usage(error, "the time is %s, not a number", format_quoted(row->cells[0]).text);
    const petal_slice *last = row->cells + count - 5;
    buffer_set(&self->key, row->cells[1]);
    for (const petal_slice *part = row->cells + 2; part < last; part++) {
        buffer_append_byte(&self->key, ',');
        buffer_append(&self->key, *part);
    }
    const petal_slice fields[TRACE_FIELDS] = {[FIELD_TIME] = row->cells[0],
                                              [FIELD_KEY_SIZE] = last[0],
                                              [FIELD_SIZE] = last[1],
                                              [FIELD_OP] = last[3],
                                              [FIELD_TTL] = last[4]};
    if (self->key.size == 0)
        return fail_usage(error, "the key is empty");
    return emit_row(self, buffer_slice(&self->key), fields, error);
}

/* ---- Tables with a header ---- */

/* "Op Count", "opCount" and "op_count" are one name. */
static size_t column_named(const csv_table *csv, const char *name)
{
    for (size_t column = 0; column < csv->width; column++) {
        const buffer *title = &csv->names[column];
        const char *rest = name;
        size_t i = 0;
        for (; i < title->size; i++) {
            rest += *rest == '_';
            if (*rest && tolower((unsigned char)title->data[i]) == *rest)
                rest++;
            else if (!strchr("_- ", title->data[i]))
                break;
        }
        if (i == title->size && !*rest)
            return column;
    }
    return SIZE_MAX;
}

static petal_status read_table_row(trace_reader *self, petal_error *error)
{
    petal_slice key = {0};
    petal_slice fields[TRACE_FIELDS] = {{0}};
    TRY(csv_table_read(&self->csv, &self->source, &key, &(petal_slice){0}, error));
    for (size_t i = 0; i < TRACE_FIELDS; i++)
        if (self->columns[i] != SIZE_MAX)
            fields[i] = csv_table_cell(&self->csv, self->columns[i]);
    return key.data ? emit_row(self, key, fields, error) : PETAL_OK;
}

static petal_status find_columns(trace_reader *self, petal_error *error)
{
    const arguments *args = self->args;
    const csv_table *csv = &self->csv;
    const char *file = self->source.name;
    size_t *columns = self->columns;
    if (!flag_given(args, &trace_format_flag) &&
        (column_named(csv, "op_count") != SIZE_MAX || column_named(csv, "cache_hits") != SIZE_MAX ||
         (column_named(csv, "key_size") != SIZE_MAX && column_named(csv, "size") != SIZE_MAX)))
        self->format = TRACE_META;
    else if (!flag_given(args, &trace_format_flag) && csv->width == 1)
        self->format = TRACE_KEYS;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++)
        if ((self->format == TRACE_META || !usual_names[i].only_meta) &&
            columns[usual_names[i].field] == SIZE_MAX)
            columns[usual_names[i].field] = column_named(csv, usual_names[i].name);
    if (flag_given(args, &size_flag))
        TRY(csv_table_find_column(csv, file, "--size", flag_text(args, &size_flag, NULL),
                                  &columns[FIELD_SIZE], error));
    if (self->format != TRACE_KEYS && (flag_given(args, &op_flag) || columns[FIELD_OP] == SIZE_MAX))
        TRY(csv_table_find_column(csv, file, "--op", flag_text(args, &op_flag, "op"), &columns[FIELD_OP],
                                  error));
    /* A header that is really the first operation would be lost without a word. */
    int kind = 0;
    if (self->format != TRACE_KEYS && csv->header_line &&
        reader_find_op(self, operations, buffer_slice(&csv->names[columns[FIELD_OP]]), &kind,
                       &(petal_error){0}) == PETAL_OK)
        return fail_usage(error, "%s, line %" PRIu64 ": this is an operation, not a header; give --no-header",
                          file, csv->header_line);
    return PETAL_OK;
}

static petal_status start_table(trace_reader *self, petal_error *error)
{
    csv_table_options options;
    TRY(key_file_table_options(self->args, format_of_path(self->source.name), &options, error));
    options.key = options.key ? options.key : "key";
    memset(self->columns, 0xff, sizeof self->columns);
    petal_status status = csv_table_init(&self->csv, &self->source, &options, error);
    if (status == PETAL_OK && (self->csv.header_line || options.no_header))
        status = find_columns(self, error);
    if (status == PETAL_INVALID && self->format == TRACE_GENERIC)
        error_append(error, ". If each row is only a key to get, give --trace-format keys");
    return status;
}

/* ---- JSON Lines, and plain lines ---- */

static petal_status read_line(trace_reader *self, petal_error *error)
{
    TRY(text_source_next(&self->source, error));
    key_row row = {.key = text_trim(self->source.line), .text = self->source.line};
    petal_slice fields[TRACE_FIELDS] = {{0}};
    if (row.key.size == 0)
        return PETAL_OK;
    if (self->is_json)
        TRY(json_lines_read(&self->json, &row, error));
    for (size_t i = 0; i < self->json.other_count; i++)
        if (!fields[self->member_fields[i]].data)
            TRY(json_lines_other(&self->json, i, &fields[self->member_fields[i]], error));
    if (self->format != TRACE_KEYS && fields[FIELD_OP].size == 0)
        return fail_usage(error,
                          "the object has no operation in the field %s; --op names the operation's field",
                          format_quoted(petal_str(flag_text(self->args, &op_flag, "op"))).text);
    if (!fields[FIELD_SIZE].data && self->is_json && flag_given(self->args, &size_flag))
        fields[FIELD_SIZE] = slice_of("", 0); /* That is a fault only if the operation needs it. */
    return emit_row(self, row.key, fields, error);
}

static void start_objects(trace_reader *self)
{
    _Static_assert(COUNT_OF(usual_names) <= MAX_OTHER_FIELDS, "there is room for every name");
    json_lines *objects = &self->json;
    json_lines_init(objects, flag_text(self->args, &key_flag, NULL), NULL, false, self->hex);
    objects->key_separator = flag_data(self->args, &key_separator_flag);
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        const trace_field field = usual_names[i].field;
        const flag *chooser = field == FIELD_OP ? &op_flag : field == FIELD_SIZE ? &size_flag : NULL;
        if (usual_names[i].only_meta)
            continue;
        self->member_fields[objects->other_count] = field;
        objects->others[objects->other_count++].name =
            petal_str(chooser ? flag_text(self->args, chooser, usual_names[i].name) : usual_names[i].name);
    }
}

petal_status columns_start(trace_reader *self, petal_error *error)
{
    self->hex = flag_given(self->args, &hex_flag);
    self->read_row = self->format == TRACE_TWITTER ? read_twitter_row
                     : self->is_json || (self->format == TRACE_KEYS && !self->has_key_column)
                         ? read_line
                         : read_table_row;
    if (self->read_row == read_table_row)
        TRY(start_table(self, error));
    else if (self->is_json)
        start_objects(self);
    self->csv.dialect.delimiter = (char)(self->csv.dialect.delimiter ? self->csv.dialect.delimiter : ',');
    self->csv.dialect.no_quotes = flag_given(self->args, &no_quotes_flag);
    text_source_restart(&self->source);
    self->source.holding = false;
    return csv_table_skip_header(&self->csv, &self->source, error);
}
