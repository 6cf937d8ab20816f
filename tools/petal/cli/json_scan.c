#include "cli/json_scan.h"

#include "cli/encoding.h"
#include "cli/format.h"

static const char escape_letters[] = "\"\\/bfnrt";
static const char escape_meanings[] = "\"\\/\b\f\n\r\t";

typedef struct scanner {
    const char *start, *here, *end;
    petal_error *error;
} scanner;

static petal_status expected(const scanner *scan, const char *what)
{
    if (scan->here == scan->end)
        return fail_usage(scan->error, "the JSON ends where %s should be; each object must be on one line",
                          what);
    return fail_usage(scan->error, "the JSON has %s at column %zu, where %s should be",
                      format_quoted(slice_of(scan->here, (size_t)(scan->end - scan->here))).text,
                      (size_t)(scan->here - scan->start) + 1, what);
}

static bool take(scanner *scan, char byte)
{
    const bool found = scan->here < scan->end && *scan->here == byte;
    scan->here += found;
    return found;
}

static void pass_spaces(scanner *scan)
{
    while (take(scan, ' ') || take(scan, '\t'))
        continue;
}

static bool take_after_spaces(scanner *scan, char byte)
{
    pass_spaces(scan);
    return take(scan, byte);
}

static bool take_word(scanner *scan, const char *word)
{
    const size_t length = strlen(word);
    const bool found = (size_t)(scan->end - scan->here) >= length && memcmp(scan->here, word, length) == 0;
    scan->here += found ? length : 0;
    return found;
}

static bool take_digits(scanner *scan)
{
    const char *first = scan->here;
    while (scan->here < scan->end && *scan->here >= '0' && *scan->here <= '9')
        scan->here++;
    return scan->here > first;
}

static petal_status scan_number(scanner *scan)
{
    const bool negative = take(scan, '-');
    if (!take(scan, '0') && !take_digits(scan))
        return expected(scan, negative ? "a digit" : "a value");
    if (take(scan, '.') && !take_digits(scan))
        return expected(scan, "a digit");
    if (!take(scan, 'e') && !take(scan, 'E'))
        return PETAL_OK;
    (void)(take(scan, '+') || take(scan, '-'));
    return take_digits(scan) ? PETAL_OK : expected(scan, "a digit");
}

/* From just after the backslash. */
static petal_status scan_escape(scanner *scan)
{
    if (take(scan, 'u')) {
        for (int i = 0; i < 4; i++, scan->here++)
            if (scan->here == scan->end || hex_digit_value(*scan->here) < 0)
                return expected(scan, "a hexadecimal digit");
        return PETAL_OK;
    }
    if (scan->here == scan->end || !memchr(escape_letters, *scan->here, sizeof escape_letters - 1))
        return expected(scan, "the letter of an escape");
    scan->here++;
    return PETAL_OK;
}

/* From just after the opening quote. */
static petal_status scan_string(scanner *scan)
{
    for (;;) {
        const char *here = scan->here;
        while (here < scan->end && *here != '"' && *here != '\\' && (uint8_t)*here >= ' ')
            here++;
        scan->here = here;
        if (take(scan, '"'))
            return PETAL_OK;
        if (!take(scan, '\\'))
            return expected(scan, here == scan->end ? "a closing quote" : "an escape such as \\t");
        TRY(scan_escape(scan));
    }
}

static petal_status scan_value(scanner *scan, unsigned depth);

/* From just after the opening brace. */
static petal_status scan_members(scanner *scan, unsigned depth, json_visitor *visit, void *context)
{
    if (take_after_spaces(scan, '}'))
        return PETAL_OK;
    do {
        json_member member;
        if (!take_after_spaces(scan, '"'))
            return expected(scan, "a name in double quotes");
        const char *start = scan->here - 1;
        TRY(scan_string(scan));
        member.name = slice_of(start, (size_t)(scan->here - start));
        if (!take_after_spaces(scan, ':'))
            return expected(scan, "a colon");
        pass_spaces(scan);
        start = scan->here;
        TRY(scan_value(scan, depth + 1));
        member.value = slice_of(start, (size_t)(scan->here - start));
        if (visit)
            TRY(visit(context, member, scan->error));
    } while (take_after_spaces(scan, ','));
    return take(scan, '}') ? PETAL_OK : expected(scan, "a comma or }");
}

static petal_status scan_elements(scanner *scan, unsigned depth, json_visitor *visit, void *context)
{
    if (take_after_spaces(scan, ']'))
        return PETAL_OK;
    do {
        pass_spaces(scan);
        const char *start = scan->here;
        TRY(scan_value(scan, depth + 1));
        if (visit)
            TRY(visit(context, (json_member){.value = {start, (size_t)(scan->here - start)}}, scan->error));
    } while (take_after_spaces(scan, ','));
    return take(scan, ']') ? PETAL_OK : expected(scan, "a comma or ]");
}

static petal_status scan_value(scanner *scan, unsigned depth)
{
    if (take_after_spaces(scan, '"'))
        return scan_string(scan);
    const bool is_object = take(scan, '{');
    if (is_object || take(scan, '[')) {
        if (depth > JSON_MAX_DEPTH)
            return fail_usage(scan->error, "the JSON is nested more than %d deep", JSON_MAX_DEPTH);
        return (is_object ? scan_members : scan_elements)(scan, depth, NULL, NULL);
    }
    if (take_word(scan, "true") || take_word(scan, "false") || take_word(scan, "null"))
        return PETAL_OK;
    return scan_number(scan);
}

petal_status json_scan_object(petal_slice text, json_visitor *visit, void *context, petal_error *error)
{
    scanner scan = {text.data, text.data, (const char *)text.data + text.size, error};
    if (take_after_spaces(&scan, '['))
        return fail_usage(
            error,
            "this is a JSON array, but JSON Lines has one object on each line; jq -c '.[]' converts it");
    if (!take(&scan, '{'))
        return expected(&scan, "an object's {");
    TRY(scan_members(&scan, 1, visit, context));
    pass_spaces(&scan);
    return scan.here == scan.end ? PETAL_OK : expected(&scan, "the end of the line");
}

petal_status json_scan_array(petal_slice text, json_visitor *visit, void *context, petal_error *error)
{
    scanner scan = {text.data, text.data, (const char *)text.data + text.size, error};
    if (!take_after_spaces(&scan, '['))
        return expected(&scan, "an array's [");
    TRY(scan_elements(&scan, 1, visit, context));
    pass_spaces(&scan);
    return scan.here == scan.end ? PETAL_OK : expected(&scan, "the end of the line");
}

bool json_is_number(petal_slice text)
{
    petal_error unused;
    scanner scan = {text.data, text.data, (const char *)text.data + text.size, &unused};
    return scan_number(&scan) == PETAL_OK && scan.here == scan.end;
}

static uint32_t code_unit(const char *digits)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (uint32_t)hex_digit_value(digits[i]);
    return unit;
}

/* Appends what the escape at `here` stands for. Returns its length, or 0 for half of a pair. */
static size_t unescape(const char *here, buffer *out)
{
    if (here[1] != 'u') {
        buffer_append_byte(out, escape_meanings[strchr(escape_letters, here[1]) - escape_letters]);
        return 2;
    }
    const uint32_t first = code_unit(here + 2);
    if (first < 0xd800 || first > 0xdfff) {
        utf8_append(out, first);
        return 6;
    }
    const uint32_t second = here[6] == '\\' && here[7] == 'u' ? code_unit(here + 8) : 0;
    if (first > 0xdbff || second < 0xdc00 || second > 0xdfff)
        return 0;
    utf8_append(out, 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00));
    return 12;
}

bool json_unquote(petal_slice string, buffer *scratch, petal_slice *bytes)
{
    const char *here = (const char *)string.data + 1;
    const char *end = here + string.size - 2;
    *bytes = slice_of(here, string.size - 2);
    const char *escape = memchr(here, '\\', bytes->size);
    if (!escape)
        return true;
    scratch->size = 0;
    for (; escape; escape = memchr(here, '\\', (size_t)(end - here))) {
        buffer_append(scratch, slice_of(here, (size_t)(escape - here)));
        const size_t length = unescape(escape, scratch);
        if (length == 0)
            return false;
        here = escape + length;
    }
    buffer_append(scratch, slice_of(here, (size_t)(end - here)));
    *bytes = buffer_slice(scratch);
    return true;
}
