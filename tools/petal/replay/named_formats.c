#include "replay/named_formats.h"

#include "cli/format.h"
#include "input/json_scan.h"
#include "input/key_file.h"

#include <ctype.h>

const flag op_flag = {"op", FLAG_TEXT, "COLUMN", .help = "The operation's column or field; by default op"};
const flag size_flag = {"size", FLAG_TEXT, "COLUMN",
                        .help = "The column or field that has each value's size in bytes"};

/* The names that need no flag. In a table that has two for one field, the first wins. */
static const struct {
    const char *name;
    trace_field field;
    bool in_generic, in_meta;
} usual_names[] = {{"op", FIELD_OP, true, true},
                   {"operation", FIELD_OP, true, false},
                   {"value_size", FIELD_SIZE, true, false},
                   {"value", FIELD_VALUE, true, false},
                   {"size", FIELD_UNCHOSEN_SIZE, true, false},
                   {"size", FIELD_SIZE, false, true},
                   {"key_size", FIELD_KEY_SIZE, false, true},
                   {"op_count", FIELD_REPEATS, false, true},
                   {"ttl", FIELD_TTL, true, true}};

static bool is_joiner(char byte)
{
    return byte == '_' || byte == '-' || byte == ' ';
}

/* Whether two names have the same words, as "Op Count", "opCount" and "op_count" do. */
static bool same_words(petal_slice one, petal_slice other)
{
    const char *a = one.data;
    const char *b = other.data;
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < one.size && is_joiner(a[i]))
            i++;
        while (j < other.size && is_joiner(b[j]))
            j++;
        if (i == one.size || j == other.size)
            return i == one.size && j == other.size;
        if (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]))
            return false;
    }
}

/* ---- CSV and TSV ---- */

static size_t column_named(const csv_table *csv, const char *name)
{
    for (size_t i = 0; i < csv->width; i++)
        if (same_words(buffer_slice(&csv->names[i]), petal_str(name)))
            return i;
    return SIZE_MAX;
}

static petal_status find_columns(trace_table *table, const char *file, const arguments *args,
                                 trace_format format, petal_error *error)
{
    size_t *columns = table->columns;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++)
        if ((format == TRACE_META ? usual_names[i].in_meta : usual_names[i].in_generic) &&
            columns[usual_names[i].field] == SIZE_MAX)
            columns[usual_names[i].field] = column_named(&table->csv, usual_names[i].name);
    if (flag_given(args, &op_flag) || columns[FIELD_OP] == SIZE_MAX)
        TRY(csv_table_find_column(&table->csv, file, "--op", flag_text(args, &op_flag, "op"),
                                  &columns[FIELD_OP], error));
    if (flag_given(args, &size_flag))
        TRY(csv_table_find_column(&table->csv, file, "--size", flag_text(args, &size_flag, NULL),
                                  &columns[FIELD_SIZE], error));
    return PETAL_OK;
}

petal_status trace_table_init(trace_table *table, text_source *source, const arguments *args,
                              bool may_be_meta, trace_format *format, petal_error *error)
{
    for (size_t i = 0; i < TRACE_FIELDS; i++)
        table->columns[i] = SIZE_MAX;
    csv_table_options options;
    TRY(key_file_table_options(args, format_of_path(source->name), &options, error));
    options.key = options.key ? options.key : "key";
    TRY(csv_table_init(&table->csv, source, &options, error));
    if (may_be_meta && column_named(&table->csv, "op_count") != SIZE_MAX)
        *format = TRACE_META;
    const bool is_empty = !table->csv.header_line && !options.no_header;
    return is_empty ? PETAL_OK : find_columns(table, source->name, args, *format, error);
}

void trace_table_deinit(trace_table *table)
{
    csv_table_deinit(&table->csv);
}

petal_status trace_table_read(trace_table *table, text_source *source, trace_row *row, petal_error *error)
{
    petal_slice no_value;
    TRY(csv_table_read(&table->csv, source, &row->key, &no_value, error));
    for (size_t i = 0; row->key.data && i < TRACE_FIELDS; i++)
        if (table->columns[i] != SIZE_MAX)
            row->fields[i] = csv_table_cell(&table->csv, table->columns[i]);
    return PETAL_OK;
}

/* ---- JSON Lines ----
 *
 * One scan of a line finds the fields at its top level. Only a field that is not there, being nested, joined
 * or encoded, is left to json_lines.c, which scans the line again. */

static void look_for(trace_objects *objects, petal_slice name, size_t place)
{
    objects->wanted[objects->wanted_count++] = (wanted_member){name, place};
}

void trace_objects_init(trace_objects *objects, const arguments *args)
{
    _Static_assert(COUNT_OF(usual_names) + 3 <= COUNT_OF(objects->wanted), "there is room for every name");
    json_lines_init(&objects->keys, flag_text(args, &key_flag, NULL), NULL, false,
                    flag_given(args, &hex_flag));
    objects->keys.key_separator = flag_data(args, &key_separator_flag);
    if (!objects->keys.hex)
        look_for(objects, objects->keys.key.name, KEY_PLACE);
    if (flag_given(args, &op_flag))
        look_for(objects, objects->op.name = petal_str(flag_text(args, &op_flag, NULL)), FIELD_OP);
    if (flag_given(args, &size_flag))
        look_for(objects, objects->size.name = petal_str(flag_text(args, &size_flag, NULL)), FIELD_SIZE);
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        const trace_field field = usual_names[i].field;
        const bool is_chosen =
            (field == FIELD_OP && objects->op.name.data) || (field == FIELD_SIZE && objects->size.name.data);
        if (usual_names[i].in_generic && !is_chosen)
            look_for(objects, petal_str(usual_names[i].name), field);
    }
}

void trace_objects_deinit(trace_objects *objects)
{
    json_lines_deinit(&objects->keys);
    json_field_deinit(&objects->op);
    json_field_deinit(&objects->size);
    for (size_t i = 0; i < COUNT_OF(objects->unquoted); i++)
        buffer_deinit(&objects->unquoted[i]);
    buffer_deinit(&objects->name);
}

static const wanted_member *find_wanted(const trace_objects *objects, petal_slice name)
{
    const wanted_member *end = objects->wanted + objects->wanted_count;
    for (const wanted_member *each = objects->wanted; each < end; each++)
        if (slice_equal(name, each->name))
            return each;
    /* A key in another case is for json_lines.c, which knows when it gives way to a better match. */
    for (const wanted_member *each = objects->wanted; each < end; each++)
        if (each->place != KEY_PLACE && same_words(name, each->name))
            return each;
    return NULL;
}

static petal_status take_member(void *context, json_member member, petal_error *error)
{
    trace_objects *objects = context;
    petal_slice name;
    (void)json_unquote(member.name, &objects->name, &name);
    const wanted_member *wanted = find_wanted(objects, name);
    const char first = *(const char *)member.value.data;
    if (!wanted || first == 'n' || (wanted->place == KEY_PLACE && first != '"' && first > '9'))
        return PETAL_OK; /* A null is no value, and only a string or a number is a key. */
    petal_slice *text =
        wanted->place == KEY_PLACE ? &objects->row->key : &objects->row->fields[wanted->place];
    if (text->data)
        return fail_usage(error, "the object has the field %s twice, or under two names",
                          format_quoted(name).text);
    *text = member.value;
    if (first == '"' && !json_unquote(member.value, &objects->unquoted[wanted->place], text))
        return fail_usage(error, "the field %s holds half of a surrogate pair", format_quoted(name).text);
    return PETAL_OK;
}

/* A field that the line lacks is empty, which is a fault only if the operation needs it. */
static petal_status take_nested(json_field *field, petal_slice line, petal_slice *text, petal_error *error)
{
    if (!field->name.data || text->data)
        return PETAL_OK;
    *text = slice_of("", 0);
    const petal_status status = memchr(field->name.data, '.', field->name.size)
                                    ? json_field_read(field, line, text, error)
                                    : PETAL_OK;
    if (status != PETAL_NOT_FOUND)
        return status;
    *text = slice_of("", 0);
    return PETAL_OK;
}

petal_status trace_objects_split(trace_objects *objects, petal_slice line, trace_row *row, petal_error *error)
{
    objects->row = row;
    TRY(json_scan_object(line, take_member, objects, error));
    if (!row->key.data) {
        key_row keyed = {.text = line};
        TRY(json_lines_read(&objects->keys, &keyed, error));
        row->key = keyed.key;
    }
    TRY(take_nested(&objects->op, line, &row->fields[FIELD_OP], error));
    TRY(take_nested(&objects->size, line, &row->fields[FIELD_SIZE], error));
    if (row->fields[FIELD_OP].size == 0)
        return fail_usage(error,
                          "the object has no operation in the field %s; --op names the operation's field",
                          format_quoted(objects->op.name.data ? objects->op.name : petal_str("op")).text);
    return PETAL_OK;
}
