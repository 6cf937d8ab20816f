/* The command's JSON scanner, and the encodings that `dump` writes and `load` reads back. */
#include "fuzz/fuzz.h"

#include "cli/encoding.h"
#include "cli/json.h"
#include "cli/json_scan.h"

static void expect_round_trips(petal_slice bytes)
{
    buffer text = {0};
    buffer back = {0};
    base64_append(&text, bytes);
    EXPECT(base64_decode(&back, buffer_slice(&text)) && slice_equal(buffer_slice(&back), bytes));
    text.size = back.size = 0;
    hex_append(&text, bytes);
    EXPECT(hex_decode(&back, buffer_slice(&text)) && slice_equal(buffer_slice(&back), bytes));

    text.size = 0;
    json_string_append(&text, bytes);
    petal_slice unquoted;
    EXPECT(utf8_is_valid(buffer_slice(&text)) && json_unquote(buffer_slice(&text), &back, &unquoted));
    EXPECT(slice_equal(unquoted, bytes) == utf8_is_valid(bytes));

    escape_append(&text, bytes); /* Neither form may hold anything that a terminal acts on. */
    for (size_t i = 0, length = 0; i < text.size; i += length) {
        uint32_t character = 0;
        length = utf8_decode(buffer_slice(&text), i, &character);
        EXPECT(length > 0 && !character_is_control(character));
    }
    buffer_deinit(&text);
    buffer_deinit(&back);
}

static petal_status check_member(void *context, json_member member, petal_error *error)
{
    petal_slice bytes;
    if (json_unquote(member.name, context, &bytes))
        expect_round_trips(bytes);
    const char first = *(const char *)member.value.data;
    if (first == '"' && json_unquote(member.value, context, &bytes))
        expect_round_trips(bytes);
    EXPECT(first != '{' || json_scan_object(member.value, NULL, NULL, error) == PETAL_OK);
    return PETAL_OK;
}

bool fuzz_one(petal_slice input)
{
    expect_round_trips(input);
    buffer scratch = {0};
    (void)base64_decode(&scratch, input);
    (void)hex_decode(&scratch, input);
    petal_error error = {0};
    const petal_status status = json_scan_object(input, check_member, &scratch, &error);
    EXPECT(status == PETAL_OK || (status == PETAL_INVALID && error.message[0]));
    buffer_deinit(&scratch);
    return status == PETAL_OK;
}

static void append_value(uint64_t *random, unsigned depth, pt_buffer *out)
{
    static const char *const leaves[] = {
        "true", "false", "null", "-0.5e+10", "12", "\"\"", "\"a\\n\\\"\\u00e9\\ud83d\\ude00\xc3\xa9\""};
    const size_t kind = depth == 0 ? 0 : test_below(random, depth < 4 ? 4 : 1) + (depth >= 4 ? 2 : 0);
    if (kind >= 2) {
        pt_buffer_append(out, petal_str(leaves[test_below(random, COUNT_OF(leaves))]));
        return;
    }
    pt_buffer_append(out, petal_str(kind == 0 ? "{" : "["));
    for (size_t i = 0, count = test_below(random, 4); i < count; i++) {
        pt_buffer_append(out, petal_str(i > 0 ? ", " : ""));
        pt_buffer_append(out, petal_str(kind == 0 ? "\"k\\t\":" : ""));
        append_value(random, depth + 1, out);
    }
    pt_buffer_append(out, petal_str(kind == 0 ? "}" : "]"));
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    append_value(random, 0, out);
}
