#include "cli/tuple_text.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/json_scan.h"
#include "cli/number.h"
#include "cli/output.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <petal/tuple.h>
#include <stdlib.h>

/* ---- Reading. A tuple's key is the keys of its elements, one after another. ---- */

typedef struct tuple_reader {
    buffer *key;
    buffer text, bytes;
    petal_buffer packed;
    petal_element element;
    size_t members; /* Those met in the current object. */
} tuple_reader;

static petal_status read_number(tuple_reader *self, petal_slice number, petal_error *error)
{
    buffer_set(&self->text, number);
    const char *digits = buffer_text(&self->text);
    if (holds_any(number, ".eE")) {
        self->element = petal_element_double(strtod(digits, NULL));
        return PETAL_OK;
    }
    errno = 0;
    self->element = petal_element_int(strtoll(digits, NULL, 10));
    if (errno && digits[0] != '-') {
        errno = 0;
        self->element = petal_element_uint(strtoull(digits, NULL, 10));
    }
    return errno ? fail_usage(error, "%s does not fit 64 bits", format_quoted(number).text) : PETAL_OK;
}

static petal_status no_element(petal_slice value, petal_error *error)
{
    return fail_usage(error, "%s is not a string, a number, {\"hex\":\"00ff\"} or {\"uint\":7}",
                      format_brief(value).text);
}

static petal_status read_scalar(tuple_reader *self, petal_slice value, petal_error *error)
{
    if (json_is_number(value))
        return read_number(self, value, error);
    self->element = petal_element_bytes(value);
    return *(const char *)value.data == '"' && json_unquote(value, &self->text, &self->element.bytes)
               ? PETAL_OK
               : no_element(value, error);
}

static petal_status read_typed(void *context, json_member member, petal_error *error)
{
    tuple_reader *self = context;
    petal_element *element = &self->element;
    self->members++;
    TRY(read_scalar(self, member.value, error));
    if (slice_equal(member.name, petal_str("\"hex\"")) && element->kind == PETAL_ELEMENT_BYTES)
        return parse_hex(&element->bytes, &self->bytes, "", error);
    if (element->kind == PETAL_ELEMENT_INT && element->int_value >= 0)
        *element = petal_element_uint((uint64_t)element->int_value);
    return slice_equal(member.name, petal_str("\"uint\"")) && element->kind == PETAL_ELEMENT_UINT
               ? PETAL_OK
               : fail_usage(error, "an object must be like {\"hex\":\"00ff\"} or {\"uint\":7}");
}

static petal_status read_element(tuple_reader *self, petal_slice value, petal_error *error)
{
    if (*(const char *)value.data != '{')
        return read_scalar(self, value, error);
    self->members = 0;
    TRY(json_scan_object(value, read_typed, self, error));
    return self->members == 1 ? PETAL_OK : no_element(value, error);
}

static petal_status append_element(tuple_reader *self, petal_error *error)
{
    TRY(petal_tuple_encode(1, &self->element, &self->packed, error));
    buffer_append(self->key, slice_of(self->packed.data, self->packed.size));
    return PETAL_OK;
}

static petal_status add_element(void *context, json_member member, petal_error *error)
{
    TRY(read_element(context, member.value, error));
    return append_element(context, error);
}

static petal_status add_raw(void *context, json_member member, petal_error *error)
{
    tuple_reader *self = context;
    TRY(read_element(self, member.value, error));
    if (!slice_equal(member.name, petal_str("\"raw\"")) || self->element.kind != PETAL_ELEMENT_BYTES)
        return fail_usage(error, "a key that is no tuple is written as {\"raw\":\"text\"}");
    buffer_append(self->key, self->element.bytes);
    return PETAL_OK;
}

/* Quotes or brackets here were meant as syntax, and as text would quietly name another key. */
static petal_status add_words(tuple_reader *self, petal_slice rest, petal_error *error)
{
    for (;;) {
        const char *comma = memchr(rest.data, ',', rest.size);
        const size_t size = comma ? (size_t)(comma - (const char *)rest.data) : rest.size;
        const petal_slice word = text_trim(slice_of(rest.data, size));
        if (word.size == 0 || holds_any(word, "\"'()[]{}"))
            return fail_usage(error,
                              "write plain words and numbers as user,42, or else JSON, as [\"user\",42]");
        self->element = petal_element_bytes(word);
        if (json_is_number(word))
            TRY(read_number(self, word, error));
        TRY(append_element(self, error));
        if (!comma)
            return PETAL_OK;
        rest = slice_from(rest, size + 1);
    }
}

petal_status parse_tuple(petal_slice *text, buffer *out, petal_error *error)
{
    tuple_reader self = {.key = out};
    petal_status status = PETAL_OK;
    out->size = 0;
    if (slice_starts_with(*text, petal_str("[")))
        status = json_scan_array(*text, add_element, &self, error);
    else if (slice_starts_with(*text, petal_str("{\"")))
        status = json_scan_object(*text, add_raw, &self, error);
    else if (text->size > 0)
        status = add_words(&self, *text, error);
    if (status == PETAL_OK)
        *text = buffer_slice(out);
    else
        error_prepend(error, "%s is no tuple: ", format_brief(*text).text);
    buffer_deinit(&self.text);
    buffer_deinit(&self.bytes);
    petal_buffer_free(&self.packed);
    return status;
}

/* ---- Printing ---- */

static void append_bytes(buffer *out, petal_slice bytes)
{
    if (utf8_is_valid(bytes)) {
        json_string_append(out, bytes);
        return;
    }
    buffer_append(out, petal_str("{\"hex\":\""));
    hex_append(out, bytes);
    buffer_append(out, petal_str("\"}"));
}

/* JSON has no infinity, but has numbers that are read as it. */
static void append_double(buffer *out, double number)
{
    phrase text = isinf(number) ? phrase_of("%s1e999", number < 0 ? "-" : "") : phrase_of("%.15g", number);
    if (strtod(text.text, NULL) != number)
        text = phrase_of("%.17g", number);
    buffer_printf(out, "%s%s", text.text, strpbrk(text.text, ".e") ? "" : ".0");
}

static bool append_json(buffer *out, const petal_element *element)
{
    if (element->kind == PETAL_ELEMENT_BYTES)
        append_bytes(out, element->bytes);
    else if (element->kind == PETAL_ELEMENT_INT)
        buffer_printf(out, "%" PRId64, element->int_value);
    else if (element->kind == PETAL_ELEMENT_UINT && element->uint_value > INT64_MAX)
        buffer_printf(out, "%" PRIu64, element->uint_value);
    else if (element->kind == PETAL_ELEMENT_UINT)
        buffer_printf(out, "{\"uint\":%" PRIu64 "}", element->uint_value);
    else if (isnan(element->double_value))
        return false;
    else
        append_double(out, element->double_value);
    return true;
}

/* False, with nothing appended, for a key that is raw. */
static bool tuple_append(buffer *out, petal_slice key)
{
    const size_t start = out->size;
    petal_element *elements = allocate(key.size + 1, sizeof *elements); /* Each takes at least a byte. */
    petal_buffer storage = {0};
    size_t count = 0;
    bool is_tuple = petal_tuple_decode(key, key.size, elements, &count, &storage, NULL) == PETAL_OK;
    buffer_append_byte(out, '[');
    for (size_t i = 0; is_tuple && i < count; i++) {
        buffer_append(out, petal_str(i ? "," : ""));
        is_tuple = append_json(out, &elements[i]);
    }
    buffer_append_byte(out, ']');
    if (!is_tuple)
        out->size = start;
    petal_buffer_free(&storage);
    free(elements);
    return is_tuple;
}

void tuple_or_raw_append(buffer *out, petal_slice key)
{
    if (tuple_append(out, key))
        return;
    buffer_append(out, petal_str("{\"raw\":"));
    append_bytes(out, key);
    buffer_append_byte(out, '}');
}

void print_key(petal_slice key)
{
    if (!output_has_tuples()) {
        print_data(key);
        return;
    }
    buffer text = {0};
    tuple_or_raw_append(&text, key);
    print_exact(buffer_slice(&text));
    buffer_deinit(&text);
}

void json_key(json *out, petal_slice key)
{
    buffer text = {0};
    if (output_has_tuples() && tuple_append(&text, key))
        json_literal(out, "key_tuple", buffer_text(&text));
    else
        json_data(out, "key", key);
    buffer_deinit(&text);
}
