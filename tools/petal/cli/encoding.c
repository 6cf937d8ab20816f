#include "cli/encoding.h"

size_t utf8_decode(petal_slice text, size_t offset, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.data + offset;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > text.size - offset)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

bool text_is_ascii(petal_slice text)
{
    const char *bytes = text.data;
    uint64_t seen = 0;
    size_t i = 0;
    for (uint64_t word = 0; i + sizeof word <= text.size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        seen |= word;
    }
    for (; i < text.size; i++)
        seen |= (uint8_t)bytes[i];
    return (seen & 0x8080808080808080) == 0;
}

bool utf8_is_valid(petal_slice text)
{
    for (size_t i = text_is_ascii(text) ? text.size : 0; i < text.size;) {
        uint32_t character = 0;
        const size_t length = utf8_decode(text, i, &character);
        if (length == 0)
            return false;
        i += length;
    }
    return true;
}

void utf8_append(buffer *out, uint32_t character)
{
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    buffer_append_byte(out, (char)(lead[more] | character >> (6 * more)));
    while (more-- > 0)
        buffer_append_byte(out, (char)(0x80 | (character >> (6 * more) & 0x3f)));
}

bool character_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

void escape_append(buffer *out, petal_slice bytes)
{
    static const char named[] = "\t\n\r\\";
    for (size_t i = 0; i < bytes.size;) {
        const char *here = (const char *)bytes.data + i;
        const char *name = memchr(named, *here, sizeof named - 1);
        uint32_t character = 0;
        const size_t length = utf8_decode(bytes, i, &character);
        const bool plain = !name && length > 0 && !character_is_control(character);
        if (plain)
            buffer_append(out, slice_of(here, length));
        else if (name)
            buffer_printf(out, "\\%c", "tnr\\"[name - named]);
        else
            buffer_printf(out, "\\x%02x", (unsigned)(uint8_t)*here);
        i += plain ? length : 1;
    }
}

int hex_digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    const int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

void hex_append(buffer *out, petal_slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *from = bytes.data;
    char *to = buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        to[2 * i] = digits[from[i] >> 4];
        to[2 * i + 1] = digits[from[i] & 15];
    }
    out->size += 2 * bytes.size;
}

bool hex_decode(buffer *out, petal_slice text)
{
    const char *digits = text.data;
    if (text.size % 2)
        return false;
    const bool prefixed = text.size >= 2 && digits[0] == '0' && (digits[1] | 0x20) == 'x';
    char *to = buffer_reserve(out, text.size / 2);
    for (size_t i = prefixed ? 2 : 0; i < text.size; i += 2) {
        const int high = hex_digit_value(digits[i]);
        const int low = hex_digit_value(digits[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *to++ = (char)(high << 4 | low);
    }
    out->size = (size_t)(to - out->data);
    return true;
}

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_append(buffer *out, petal_slice bytes)
{
    const uint8_t *from = bytes.data;
    for (size_t i = 0; i < bytes.size; i += 3) {
        const size_t count = bytes.size - i < 3 ? bytes.size - i : 3;
        uint32_t group = 0;
        for (size_t j = 0; j < count; j++)
            group |= (uint32_t)from[i + j] << (16 - 8 * j);
        char digits[4] = {'=', '=', '=', '='};
        for (size_t j = 0; j <= count; j++)
            digits[j] = base64_digits[group >> (18 - 6 * j) & 63];
        buffer_append(out, slice_of(digits, sizeof digits));
    }
}

bool base64_decode(buffer *out, petal_slice text)
{
    const char *digits = text.data;
    size_t size = text.size;
    while (size > 0 && text.size - size < 2 && digits[size - 1] == '=')
        size--;
    if (size % 4 == 1 || (size < text.size && text.size % 4))
        return false;
    uint32_t bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < size; i++) {
        const char *digit = memchr(base64_digits, digits[i], sizeof base64_digits - 1);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - base64_digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            buffer_append_byte(out, (char)(bits >> count));
        }
    }
    return true;
}
