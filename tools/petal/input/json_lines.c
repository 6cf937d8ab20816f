#include "input/json_lines.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/json_scan.h"
#include "cli/number.h"
#include "input/names.h"

void json_lines_init(json_lines *reader, const char *key, const char *value, bool wants_values, bool hex)
{
    *reader = (json_lines){.whole_line = wants_values && key && !value, .hex = hex};
    reader->key.name = petal_str(key ? key : "key");
    petal_slice names[MAX_KEY_PARTS];
    const size_t count = split_names(key ? key : "", names);
    reader->key_part_count = count > 1 && count <= MAX_KEY_PARTS ? count : 0;
    for (size_t i = 0; i < reader->key_part_count; i++)
        reader->key_parts[i].name = names[i];
    if (wants_values && !reader->whole_line)
        reader->value.name = petal_str(value ? value : "value");
    /* In other people's files, a field of this name may mean anything. */
    if (wants_values && !key && !value)
        reader->expiry.name = petal_str("expires_at");
}

static size_t field_count(const json_lines *reader)
{
    return 3 + reader->key_part_count + reader->other_count;
}

static json_field *field_at(json_lines *reader, size_t index)
{
    json_field *const first[] = {&reader->key, &reader->value, &reader->expiry};
    if (index < COUNT_OF(first))
        return first[index];
    index -= COUNT_OF(first);
    return index < reader->key_part_count ? &reader->key_parts[index]
                                          : &reader->others[index - reader->key_part_count];
}

void json_lines_deinit(json_lines *reader)
{
    for (size_t i = 0; i < field_count(reader); i++) {
        json_field *field = field_at(reader, i);
        buffer_deinit(&field->unquoted);
        buffer_deinit(&field->decoded);
    }
    buffer_deinit(&reader->joined.bytes);
}

/* ---- Finding a field ---- */

/* The search for one field within one object. */
typedef struct field_search {
    json_field *field;
    petal_slice path; /* What is left of the field's name. */
    unsigned distance;
    bool matched; /* Some member's name fitted. */
} field_search;

#define DISTANCE_OF_NESTING 1
#define DISTANCE_OF_CASE (JSON_MAX_DEPTH + 1)

/* Whether the rest of a member's name, after the field's, is one of the suffixes. */
static bool match_form(petal_slice suffix, json_form *form)
{
    static const petal_slice suffixes[] = {{"", 0}, {"_base64", 7}, {"_hex", 4}};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        *form = (json_form)i;
        if (slice_equal(suffix, suffixes[i]))
            return true;
    }
    return false;
}

static petal_status search_member(void *context, json_member member, petal_error *error)
{
    field_search *search = context;
    json_field *field = search->field;
    const petal_slice path = search->path;
    petal_slice name;
    (void)json_unquote(member.name, &field->unquoted, &name);
    json_form form = FORM_PLAIN;
    const bool is_parent = name.size < path.size;
    if (is_parent ? ((const char *)path.data)[name.size] != '.' || *(const char *)member.value.data != '{'
                  : !match_form(slice_from(name, path.size), &form))
        return PETAL_OK;
    const size_t common = is_parent ? name.size : path.size;
    const bool exact = memcmp(name.data, path.data, common) == 0;
    if (!exact && !text_same_name(slice_of(name.data, common), slice_of(path.data, common)))
        return PETAL_OK;
    search->matched = true;
    const unsigned distance = search->distance + (exact ? 0 : DISTANCE_OF_CASE);
    if (is_parent) {
        field_search inner = {field, slice_from(path, common + 1), distance + DISTANCE_OF_NESTING, false};
        return json_scan_object(member.value, search_member, &inner, error);
    }
    if (field->text.data && field->distance == distance)
        return fail_usage(error, "the object has the field %s twice", format_quoted(field->name).text);
    if (!field->text.data || distance < field->distance) {
        field->text = member.value;
        field->form = form;
        field->distance = distance;
    }
    return PETAL_OK;
}

static petal_status take_member(void *context, json_member member, petal_error *error)
{
    json_lines *reader = context;
    /* Most fields differ from the member in their first letter, unless that is escaped or not ASCII. */
    const unsigned char first = ((const unsigned char *)member.name.data)[1];
    const bool is_plain = first < 0x80 && first != '\\' && first != '"';
    bool wanted = false;
    for (size_t i = 0; i < field_count(reader); i++) {
        json_field *field = field_at(reader, i);
        field_search search = {.field = field, .path = field->name};
        if (field->name.data &&
            !(is_plain && field->name.size && ((first ^ *(const unsigned char *)field->name.data) & ~0x20)))
            TRY(search_member(&search, member, error));
        wanted |= search.matched;
    }
    reader->unknown_fields += !wanted;
    return PETAL_OK;
}

/* ---- Reading a row ---- */

static char first_byte(petal_slice text)
{
    return *(const char *)text.data;
}

static petal_status field_bytes(json_field *field, bool hex, petal_slice *bytes, petal_error *error)
{
    const bool is_string = first_byte(field->text) == '"';
    *bytes = field->text;
    if (is_string && !json_unquote(field->text, &field->unquoted, bytes))
        return fail_usage(error, "the field %s holds half of a surrogate pair, which is no character",
                          format_quoted(field->name).text);
    if (field->form == FORM_PLAIN && !hex)
        return PETAL_OK;
    field->decoded.size = 0;
    const bool is_base64 = field->form == FORM_BASE64;
    if (!is_string || !(is_base64 ? base64_decode : hex_decode)(&field->decoded, *bytes))
        return fail_usage(error, "%s is not a string in %s", format_brief(field->text).text,
                          is_base64 ? "base64" : "hexadecimal");
    *bytes = buffer_slice(&field->decoded);
    return PETAL_OK;
}

petal_status json_lines_other(json_lines *reader, size_t index, petal_slice *bytes, petal_error *error)
{
    json_field *field = &reader->others[index];
    *bytes = slice_of(NULL, 0);
    return field->text.data && first_byte(field->text) != 'n' ? field_bytes(field, false, bytes, error)
                                                              : PETAL_OK;
}

static petal_status key_bytes(json_field *field, bool hex, petal_slice *bytes, petal_error *error)
{
    if (!field->text.data)
        return fail_usage(error, "the object has no field %s; --key names the key's field",
                          format_quoted(field->name).text);
    if (strchr("{[tfn", first_byte(field->text)))
        return fail_usage(
            error, "the key is %s, not a string or a number%s", format_brief(field->text).text,
            first_byte(field->text) == '{' ? "; a dot names a field inside it, as in --key user.id" : "");
    return field_bytes(field, hex, bytes, error);
}

static petal_status read_key(json_lines *reader, petal_slice *key, petal_error *error)
{
    if (reader->key.text.data || reader->key_part_count == 0)
        return key_bytes(&reader->key, reader->hex, key, error);
    for (size_t i = 0; i < reader->key_part_count; i++) {
        TRY(key_bytes(&reader->key_parts[i], reader->hex, key, error));
        joined_key_add(&reader->joined, reader->key_separator, *key, i, reader->key_part_count);
    }
    *key = buffer_slice(&reader->joined.bytes);
    return PETAL_OK;
}

static petal_status read_expiry(json_field *field, uint64_t *expires_at, petal_error *error)
{
    if (!field->text.data || first_byte(field->text) == 'n')
        return PETAL_OK;
    petal_slice text;
    TRY(field_bytes(field, false, &text, error));
    if (parse_time(format_brief(text).text, expires_at, error) != PETAL_OK) {
        error_prepend(error, "expires_at: ");
        return PETAL_INVALID;
    }
    /* The store would refuse it too, but only once earlier rows were stored. */
    if (*expires_at > 0 && *expires_at < 1000000000)
        return fail_usage(error, "expires_at: %s is long past; for a duration, give --ttl",
                          format_time(*expires_at).text);
    return PETAL_OK;
}

petal_status json_lines_read(json_lines *reader, key_row *row, petal_error *error)
{
    for (size_t i = 0; i < field_count(reader); i++)
        field_at(reader, i)->text = slice_of(NULL, 0);
    reader->unknown_fields = 0;
    TRY(json_scan_object(row->text, take_member, reader, error));
    TRY(read_key(reader, &row->key, error));

    /* A key alone has an empty value. Beside other fields, one of those was probably meant. */
    if (reader->whole_line)
        row->value = row->text;
    else if (reader->value.text.data)
        TRY(field_bytes(&reader->value, reader->hex, &row->value, error));
    else if (reader->value.name.data && reader->unknown_fields > 0)
        return fail_usage(error,
                          "the object has no field %s; --value names the value's field, and --key alone "
                          "stores the whole line",
                          format_quoted(reader->value.name).text);
    return read_expiry(&reader->expiry, &row->expires_at, error);
}
