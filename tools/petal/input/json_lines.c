#include "input/json_lines.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/number.h"
#include "input/json_scan.h"
#include "input/names.h"

void json_lines_init(json_lines *reader, const char *key, const char *value, bool wants_values, bool hex)
{
    *reader = (json_lines){.whole_line = wants_values && key && !value, .hex = hex};
    reader->key.name = petal_str(key ? key : "key");
    if (wants_values && !reader->whole_line)
        reader->value.name = petal_str(value ? value : "value");
    /* In other people's files, a field of this name may mean anything. */
    if (wants_values && !key && !value)
        reader->expiry.name = petal_str("expires_at");
}

void json_lines_deinit(json_lines *reader)
{
    json_field *const fields[] = {&reader->key, &reader->value, &reader->expiry};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        buffer_deinit(&fields[i]->unquoted);
        buffer_deinit(&fields[i]->decoded);
    }
    buffer_deinit(&reader->name);
}

static bool match_field(const json_field *field, petal_slice name, json_form *form, bool *exact)
{
    static const petal_slice suffixes[] = {{"", 0}, {"_base64", 7}, {"_hex", 4}};
    if (!field->name.data || name.size < field->name.size)
        return false;
    const petal_slice stem = slice_of(name.data, field->name.size);
    const petal_slice suffix = slice_of((const char *)name.data + stem.size, name.size - stem.size);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (slice_equal(suffix, suffixes[i])) {
            *form = (json_form)i;
            *exact = slice_equal(stem, field->name);
            return *exact || text_same_name(stem, field->name);
        }
    }
    return false;
}

static petal_status take_member(void *context, json_member member, petal_error *error)
{
    json_lines *reader = context;
    json_field *const fields[] = {&reader->key, &reader->value, &reader->expiry};
    petal_slice name;
    (void)json_unquote(member.name, &reader->name, &name);
    bool wanted = false;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        json_field *field = fields[i];
        json_form form = FORM_PLAIN;
        bool exact = false;
        if (!match_field(field, name, &form, &exact))
            continue;
        wanted = true;
        if (field->text.data && field->exact == exact)
            return fail_usage(error, "the object has the field %s twice", format_quoted(field->name).text);
        if (!field->text.data || exact) {
            field->text = member.value;
            field->form = form;
            field->exact = exact;
        }
    }
    reader->other_fields += !wanted;
    return PETAL_OK;
}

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

static petal_status read_expiry(json_field *field, uint64_t *expires_at, petal_error *error)
{
    if (!field->text.data || first_byte(field->text) == 'n')
        return PETAL_OK;
    petal_slice text;
    TRY(field_bytes(field, false, &text, error));
    if (parse_time(format_brief(text).text, expires_at, error) == PETAL_OK)
        return PETAL_OK;
    error_prepend(error, "expires_at: ");
    return PETAL_INVALID;
}

petal_status json_lines_read(json_lines *reader, key_row *row, petal_error *error)
{
    reader->key.text = reader->value.text = reader->expiry.text = slice_of(NULL, 0);
    reader->other_fields = 0;
    TRY(json_scan_object(row->text, take_member, reader, error));
    if (!reader->key.text.data)
        return fail_usage(error, "the object has no field %s; --key names the key's field",
                          format_quoted(reader->key.name).text);
    if (strchr("{[tfn", first_byte(reader->key.text)))
        return fail_usage(error, "the key is %s, not a string or a number",
                          format_brief(reader->key.text).text);
    TRY(field_bytes(&reader->key, reader->hex, &row->key, error));

    /* A key alone has an empty value. Beside other fields, one of those was probably meant. */
    if (reader->whole_line)
        row->value = row->text;
    else if (reader->value.text.data)
        TRY(field_bytes(&reader->value, reader->hex, &row->value, error));
    else if (reader->value.name.data && reader->other_fields > 0)
        return fail_usage(error,
                          "the object has no field %s; --value names the value's field, and --key alone "
                          "stores the whole line",
                          format_quoted(reader->value.name).text);
    return read_expiry(&reader->expiry, &row->expires_at, error);
}
