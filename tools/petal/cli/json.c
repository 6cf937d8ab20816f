#include "cli/json.h"

#include "cli/encoding.h"
#include "cli/output.h"

#include <inttypes.h>
#include <math.h>

/* Escapes can make text six times as long. Past this size base64 is used, so that any line can
 * be read back. */
#define MAX_ESCAPED_SIZE PETAL_MAX_VALUE_SIZE

void json_string_append(buffer *out, petal_slice text)
{
    static const char named[] = "\"\\\n\r\t";
    const char *bytes = text.data ? text.data : "";
    size_t copied = 0;
    buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.size;) {
        uint32_t character = (uint8_t)bytes[i];
        const size_t length = character < 0x80 ? 1 : utf8_decode(text, i, &character);
        if (length > 0 && character != '"' && character != '\\' &&
            ((character >= ' ' && character <= '~') || !character_is_control(character))) {
            i += length;
            continue;
        }
        buffer_append(out, slice_of(bytes + copied, i - copied));
        const char *name = memchr(named, bytes[i], sizeof named - 1);
        if (name) {
            const char escape[] = {'\\', "\"\\nrt"[name - named]};
            buffer_append(out, slice_of(escape, sizeof escape));
        } else {
            const uint32_t shown = length ? character : 0xfffd;
            const uint8_t halves[] = {(uint8_t)(shown >> 8), (uint8_t)shown};
            buffer_append(out, slice_of("\\u", 2));
            hex_append(out, slice_of(halves, sizeof halves));
        }
        i += length ? length : 1;
        copied = i;
    }
    buffer_append(out, slice_of(bytes + copied, text.size - copied));
    buffer_append_byte(out, '"');
}

json json_begin(void)
{
    json out = {0};
    json_open_object(&out, NULL);
    return out;
}

void json_end(json *out)
{
    while (out->closers.size > 0)
        json_close(out);
    json_deinit(out);
}

void json_deinit(json *out)
{
    buffer_deinit(&out->text);
    buffer_deinit(&out->closers);
}

static void begin_value(json *out, const char *name, const char *suffix)
{
    if (out->needs_comma)
        buffer_append_byte(&out->text, ',');
    out->needs_comma = true;
    if (!name)
        return;
    json_string_append(&out->text, petal_str(name));
    out->text.size--; /* The suffix goes inside the quotes. */
    buffer_append(&out->text, petal_str(suffix));
    buffer_append(&out->text, slice_of("\":", 2));
}

static void open_container(json *out, const char *name, const char brackets[2])
{
    begin_value(out, name, "");
    buffer_append_byte(&out->text, brackets[0]);
    buffer_append_byte(&out->closers, brackets[1]);
    out->needs_comma = false;
}

void json_open_object(json *out, const char *name)
{
    open_container(out, name, "{}");
}

void json_open_array(json *out, const char *name)
{
    open_container(out, name, "[]");
}

void json_close(json *out)
{
    buffer_append_byte(&out->text, out->closers.data[--out->closers.size]);
    out->needs_comma = out->closers.size > 0;
    if (out->closers.size == 0)
        buffer_append_byte(&out->text, '\n');
    if (out->closers.size == 0 || out->text.size > 1 << 20) {
        if (out->stream)
            fwrite(out->text.data, 1, out->text.size, out->stream);
        else
            print_exact(buffer_slice(&out->text));
        out->text.size = 0;
    }
}

void json_literal(json *out, const char *name, const char *word)
{
    begin_value(out, name, "");
    buffer_append(&out->text, petal_str(word));
}

void json_count(json *out, const char *name, uint64_t count)
{
    begin_value(out, name, "");
    buffer_printf(&out->text, "%" PRIu64, count);
}

void json_count_if(json *out, const char *name, bool known, uint64_t count)
{
    if (known)
        json_count(out, name, count);
    else
        json_null(out, name);
}

void json_number(json *out, const char *name, double number)
{
    begin_value(out, name, "");
    if (isfinite(number))
        buffer_printf(&out->text, "%.15g", number);
    else
        buffer_append(&out->text, petal_str("null"));
}

void json_bool(json *out, const char *name, bool truth)
{
    json_literal(out, name, truth ? "true" : "false");
}

void json_null(json *out, const char *name)
{
    json_literal(out, name, "null");
}

void json_string(json *out, const char *name, petal_slice text)
{
    begin_value(out, name, "");
    json_string_append(&out->text, text);
}

void json_text(json *out, const char *name, const char *text)
{
    if (text)
        json_string(out, name, petal_str(text));
    else
        json_null(out, name);
}

void json_data(json *out, const char *name, petal_slice bytes)
{
    const bool hex = output_is_hex();
    if (!hex && utf8_is_valid(bytes)) {
        const json before = *out;
        json_string(out, name, bytes);
        if (out->text.size - before.text.size <= MAX_ESCAPED_SIZE)
            return;
        out->text.size = before.text.size;
        out->needs_comma = before.needs_comma;
    }
    begin_value(out, name, hex ? "_hex" : "_base64");
    buffer_append_byte(&out->text, '"');
    (hex ? hex_append : base64_append)(&out->text, bytes);
    buffer_append_byte(&out->text, '"');
}
