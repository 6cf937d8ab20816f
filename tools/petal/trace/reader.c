#include "trace/reader.h"

#include "cli/number.h"
#include "cli/progress.h"
#include "system/system.h"

#include <ctype.h>
#include <inttypes.h>

#define MAX_TRACE_LINE ((size_t)32 << 20)
#define LINES_TO_TELL_BY 10
#define LONGEST_OP_NAME 30
#define LONGEST_TIME (UINT64_C(1) << 42) /* 139 years. */

const flag trace_format_flag = {"trace-format", FLAG_CHOICE, TRACE_FORMAT_NAMES,
                                .help = "The trace's format; by default as its first lines suggest"};
const flag ops_flag = {"ops", FLAG_TEXT, "NAME=OP,...",
                       .help = "What the trace's names mean: get, put, delete, seek or skip"};

const char *trace_format_name(trace_format format)
{
    static const char *const names[] = {"generic", "twitter",        "meta", "keys",
                                        "rocksdb", "rocksdb-binary", "redis"};
    return names[format];
}

/* ---- Numbers and names ---- */

static size_t read_digits(petal_slice text, size_t most, uint64_t *number)
{
    const char *digits = text.data;
    size_t length = 0;
    for (*number = 0; length < text.size && length < most && digits[length] >= '0' && digits[length] <= '9';
         length++)
        *number = *number * 10 + (uint64_t)(digits[length] - '0');
    return length;
}

petal_status read_number(const char *what, petal_slice text, uint64_t most, uint64_t *number,
                         petal_error *error)
{
    text = text_trim(text);
    if (text.size == 0)
        return fail_usage(error, "the %s is empty", what);
    if (read_digits(text, 18, number) < text.size &&
        parse_size(format_brief(text).text, number, error) != PETAL_OK)
        return fail_usage(error, "the %s is %s, not a whole number", what, format_quoted(text).text);
    if (*number > most)
        return fail_usage(error, "the %s is %s, and the limit is %s", what, format_count(*number).text,
                          format_count(most).text);
    return PETAL_OK;
}

bool read_thousandths(petal_slice text, uint64_t *number)
{
    text = text_trim(text);
    const char *bytes = text.data;
    size_t at = read_digits(text, 16, number);
    *number *= 1000;
    if (at > 0 && at < text.size && (bytes[at] == '.' || bytes[at] == ','))
        for (uint64_t unit = 100; ++at < text.size && bytes[at] >= '0' && bytes[at] <= '9'; unit /= 10)
            *number += unit * (uint64_t)(bytes[at] - '0');
    return at > 0 && at == text.size;
}

/* Takes the first pair off a list such as "28=get,2a=put", which becomes NULL after the last. */
static petal_status take_given_op(const char **list, petal_slice *name, op_kind *kind, petal_error *error)
{
    static const op_kind kinds[] = {OP_GET, OP_PUT, OP_DELETE, OP_SEEK, OP_SKIP};
    const petal_slice pair = slice_of(*list, strcspn(*list, ","));
    const size_t length = strcspn(*list, "=,");
    *name = text_trim(slice_of(*list, length));
    *list = (*list)[pair.size] ? *list + pair.size + 1 : NULL;
    if (name->size == 0 || length == pair.size)
        return fail_usage(error, "%s is not NAME=OPERATION, as in 28=get,2a=put", format_quoted(pair).text);
    uint64_t index = 0;
    TRY(parse_choice("get|put|delete|seek|skip", format_brief(text_trim(slice_from(pair, length + 1))).text,
                     &index, error));
    *kind = kinds[index];
    return PETAL_OK;
}

static const given_op *find_given_op(const trace_reader *self, petal_slice name)
{
    const given_op *each = (const given_op *)(const void *)self->given_ops.data;
    for (size_t i = 0; i < self->given_ops.size / sizeof *each; i++)
        if (text_same_name(each[i].name, name))
            return &each[i];
    return NULL;
}

static petal_status read_given_ops(trace_reader *self, petal_error *error)
{
    for (const char *list = flag_text(self->args, &ops_flag, NULL); list;) {
        given_op given;
        TRY(take_given_op(&list, &given.name, &given.kind, error));
        if (find_given_op(self, given.name))
            return fail_usage(error, "%s is named twice", format_quoted(given.name).text);
        buffer_append(&self->given_ops, slice_of(&given, sizeof given));
    }
    return PETAL_OK;
}

petal_status reader_find_op(const trace_reader *self, const op_names *table, petal_slice name, int *meaning,
                            petal_error *error)
{
    name = text_trim(name);
    if (name.size == 0)
        return fail_usage(error, "the operation is empty");
    char word[LONGEST_OP_NAME + 3] = " ";
    for (size_t i = 0; i < name.size && i < LONGEST_OP_NAME; i++) {
        const unsigned char byte = ((const unsigned char *)name.data)[i];
        word[i + 1] = (char)(byte > ' ' ? tolower(byte) : '?');
        word[i + 2] = ' ';
    }
    while (table->names && !strstr(table->names, word))
        table++;
    const given_op *given = find_given_op(self, name);
    *meaning = given ? (int)given->kind : table->meaning;
    if (given || table->names)
        return PETAL_OK;
    return fail_usage(
        error, "%s is an unknown operation; say what it is, as in --ops %s=get (or put, delete, seek, skip)",
        format_quoted(name).text, format_brief(name).text);
}

/* ---- Passing operations on ---- */

/* Families are separate key spaces. The first keeps its keys, so that --onto finds them. The others go after
 * it, under two bytes FF and their number. */
static petal_status place_key(petal_slice *key, uint64_t family, buffer *placed, petal_error *error)
{
    if (family) {
        placed->size = 0;
        buffer_printf(placed, "\xff\xff%" PRIu64 ":", family);
        buffer_append(placed, *key);
        *key = buffer_slice(placed);
    }
    if (key->size <= PETAL_MAX_KEY_SIZE)
        return PETAL_OK;
    return fail_usage(error, "the key is %s bytes long, and the limit is %s", format_count(key->size).text,
                      format_count(PETAL_MAX_KEY_SIZE).text);
}

static petal_status pass_on(trace_reader *self, const trace_op *op, petal_error *error)
{
    if (self->summary->operations && self->summary->format != self->format)
        return fail_with(
            error, PETAL_UNSUPPORTED,
            "%s is in the %s format, and the files before it in the %s format; replay them apart",
            self->source.name, trace_format_name(self->format), trace_format_name(self->summary->format));
    self->summary->format = self->format;
    self->summary->operations += op->repeats;
    return self->take(self->context, op, error);
}

static petal_status release_held(trace_reader *self, petal_error *error)
{
    trace_op op = self->held;
    self->held.repeats = 0;
    if (op.repeats && op.kind == OP_DELETE_RANGE) {
        self->summary->lone_bounds++;
        op.kind = OP_DELETE;
    }
    return op.repeats ? pass_on(self, &op, error) : PETAL_OK;
}

/* Two formats need a look at the next row. Meta logs the put that follows a miss before that miss. And
 * RocksDB's older text has a row for each bound of a range. */
static petal_status put_in_order(trace_reader *self, trace_op *op, petal_error *error)
{
    trace_op *held = &self->held;
    const bool is_bound = op->kind == OP_DELETE_RANGE && !op->end.data;
    if (held->repeats && held->kind == OP_DELETE_RANGE && is_bound) {
        held->end = op->key;
        const petal_status status = pass_on(self, held, error);
        held->repeats = 0;
        return status;
    }
    if (held->repeats && op->answer == ANSWER_MISS && slice_equal(op->key, held->key)) {
        held->time = op->time;
        TRY(pass_on(self, op, error));
        return release_held(self, error);
    }
    TRY(release_held(self, error));
    if (!is_bound && !(self->format == TRACE_META && op->kind == OP_PUT))
        return pass_on(self, op, error);
    buffer_set(&self->held_key, op->key);
    *held = *op;
    held->key = buffer_slice(&self->held_key);
    return PETAL_OK;
}

petal_status reader_emit(trace_reader *self, trace_op op, uint64_t family, petal_error *error)
{
    trace_summary *summary = self->summary;
    op.repeats += op.repeats == 0;
    if (op.kind == OP_SKIP) {
        summary->skipped += op.repeats;
        return PETAL_OK;
    }
    TRY(place_key(&op.key, family, &self->placed_key, error));
    TRY(op.end.data ? place_key(&op.end, family, &self->placed_end, error) : PETAL_OK);
    summary->other_families += family != 0;
    summary->merges += op.kind == OP_MERGE ? op.repeats : 0;
    op.kind = op.kind == OP_MERGE ? OP_PUT : op.kind;
    if (summary->operations == 0 && !self->held.repeats)
        self->first_time = op.time;
    if (op.time > self->first_time + self->elapsed && op.time - self->first_time < LONGEST_TIME)
        self->elapsed = op.time - self->first_time;
    op.time = self->elapsed;
    op.ttl = op.ttl < LONGEST_TIME ? op.ttl : LONGEST_TIME;
    return put_in_order(self, &op, error);
}

/* ---- Telling the formats apart ---- */

#define SEPARATORS ",;\t |"

static bool has_cell_named_key(petal_slice line)
{
    const char *bytes = line.data;
    for (size_t start = 0, end = 0; end <= line.size; end++) {
        if (end < line.size && !strchr(SEPARATORS "\"", bytes[end]))
            continue;
        if (text_same_name(slice_of(bytes + start, end - start), petal_str("key")))
            return true;
        start = end + 1;
    }
    return false;
}

static bool is_one_word(petal_slice line)
{
    for (const char *separator = SEPARATORS; *separator; separator++)
        if (memchr(line.data, *separator, line.size))
            return false;
    return true;
}

/* It looks past lines that fit nothing, so that a bad first row is reported as such. */
static petal_status look_at_first_lines(trace_reader *self, bool may_choose, petal_error *error)
{
    text_source *source = &self->source;
    int seen = 0;
    int words = 0;
    while (seen < LINES_TO_TELL_BY && source->next < MAX_TRACE_LINE) {
        const petal_status status = text_source_next(source, error);
        if (status == PETAL_NOT_FOUND || status == PETAL_INVALID)
            break;
        TRY(status);
        const petal_slice line = text_trim(source->line);
        if (line.size == 0)
            continue;
        seen++;
        words += is_one_word(line);
        self->is_json = strchr("{[", *(const char *)line.data) &&
                        (line.size == 1 || memmem(line.data, line.size, "\":", 2));
        if (may_choose && !self->is_json)
            self->format = looks_like_redis(line)                         ? TRACE_REDIS
                           : looks_like_rocksdb(line)                     ? TRACE_ROCKSDB
                           : looks_like_twitter(line, &self->csv.dialect) ? TRACE_TWITTER
                                                                          : TRACE_GENERIC;
        else if (self->format == TRACE_TWITTER && looks_like_twitter(line, &self->csv.dialect))
            return PETAL_OK;
        if (may_choose && self->format != TRACE_GENERIC)
            return PETAL_OK;
        if (may_choose && !self->is_json && memmem(line.data, line.size, " HTTP/", 6) &&
            memmem(line.data, line.size, "] \"", 3))
            return fail_usage(error,
                              "%s is a web server's access log; replay its paths as a list of keys, as in: "
                              "awk '{print $7}' FILE | petal replay -",
                              source->name);
        self->has_key_column = has_cell_named_key(line);
        if (self->is_json || self->has_key_column)
            return PETAL_OK;
    }
    if (may_choose && 2 * words > seen)
        self->format = TRACE_KEYS;
    return PETAL_OK;
}

/* ---- Reading ---- */

static petal_status start_file(trace_reader *self, const char *path, petal_error *error)
{
    const arguments *args = self->args;
    text_source *source = &self->source;
    const bool is_told = flag_given(args, &trace_format_flag);
    const flag *named = flag_given_among(args, FLAGS(&key_flag, &op_flag, &size_flag, &header_flag,
                                                     &header_line_flag, &no_header_flag, &delimiter_flag));
    TRY(key_file_open_source(args, path, source, error));
    source->max_line = (size_t)flag_count(args, &max_line_flag, MAX_TRACE_LINE);
    self->format = source->binary == rocksdb_trace_advice
                       ? TRACE_ROCKSDB_BINARY
                       : (trace_format)flag_count(args, &trace_format_flag, TRACE_GENERIC);
    if (named && (self->format == TRACE_TWITTER || self->format >= TRACE_ROCKSDB))
        return fail_usage(error, "the %s format has fixed columns, so --%s does not apply to it",
                          trace_format_name(self->format), named->name);
    if (self->format != TRACE_ROCKSDB_BINARY) {
        TRY(text_source_check_is_text(source, false, error));
        TRY(look_at_first_lines(self, !is_told && !named, error));
        text_source_restart(source);
    }
    self->has_key_column |= named != NULL;
    self->read_row = self->format == TRACE_REDIS     ? redis_read_line
                     : self->format == TRACE_ROCKSDB ? rocksdb_read_line
                                                     : rocksdb_read_record;
    if (self->format < TRACE_ROCKSDB)
        return columns_start(self, error);
    source->holding = false;
    return PETAL_OK;
}

static petal_status read_rows(trace_reader *self, petal_error *error)
{
    const text_source *source = &self->source;
    progress bar = progress_start("Reading the trace", source->size);
    for (;;) {
        const petal_status status = self->read_row(self, error);
        progress_update(&bar, source->size ? source->position : self->summary->operations);
        if (status == PETAL_OK)
            continue;
        progress_finish(&bar);
        if (status != PETAL_INVALID)
            return status == PETAL_NOT_FOUND ? release_held(self, error) : status;
        error_prepend(error, "%s, %s %" PRIu64 ": ", source->name,
                      self->format == TRACE_ROCKSDB_BINARY ? "record" : "line", source->line_number);
        if (!source->comment && slice_starts_with(source->line, slice_of("#", 1)))
            error_append(error, "; if it is a comment, give --comment '#'");
        if (!flag_given(self->args, &skip_bad_flag)) {
            error_append(error, "; --skip-bad goes on past bad rows");
            return status;
        }
        if (self->summary->bad_rows++ == 0)
            self->summary->first_bad = *error;
        error->message[0] = '\0';
    }
}

petal_status trace_read(const arguments *args, op_sink *take, void *context, trace_summary *summary,
                        petal_error *error)
{
    *summary = (trace_summary){0};
    trace_reader self = {.args = args, .summary = summary, .take = take, .context = context};
    petal_status status = read_given_ops(&self, error);
    if (status != PETAL_OK)
        error_prepend(error, "--ops: ");
    for (size_t i = 0; i < args->operand_count && status == PETAL_OK; i++) {
        status = start_file(&self, args->operands[i], error);
        if (status == PETAL_OK)
            status = read_rows(&self, error);
        text_source_close(&self.source);
        csv_table_deinit(&self.csv);
        json_lines_deinit(&self.json);
        self.csv = (csv_table){0};
        self.json = (json_lines){0};
        self.is_json = self.has_key_column = false;
    }
    buffer *const buffers[] = {&self.given_ops,  &self.key,        &self.end,
                               &self.placed_key, &self.placed_end, &self.held_key};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_deinit(buffers[i]);
    return status;
}
