/* The command's --tuple. The input is read as text, and also printed as a key. */
#include "fuzz/fuzz.h"

#include "cli/encoding.h"
#include "cli/tuple_text.h"

static void expect_round_trip(petal_slice key)
{
    buffer text = {0};
    buffer back = {0};
    petal_error error;
    tuple_or_raw_append(&text, key);
    petal_slice printed = buffer_slice(&text);
    EXPECT(utf8_is_valid(printed));
    EXPECT(parse_tuple(&printed, &back, &error) == PETAL_OK && slice_equal(printed, key));
    buffer_deinit(&text);
    buffer_deinit(&back);
}

bool fuzz_one(petal_slice input)
{
    buffer key = {0};
    petal_error error = {0};
    expect_round_trip(input);
    const petal_status status = parse_tuple(&input, &key, &error);
    EXPECT(status == PETAL_OK || (status == PETAL_INVALID && error.message[0]));
    if (status == PETAL_OK)
        expect_round_trip(input);
    buffer_deinit(&key);
    return status == PETAL_OK;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const char *const numbers[] = {
        "0", "-9223372036854775808", "9223372036854775808", "-1e999", "2.0", "0.30000000000000004", "5e-324"};
    static const char *const others[] = {"\"\"", "\"a\\u0000\xc3\xa9\"", "{\"hex\":\"00ff\"}",
                                         "{\"uint\":7}"};
    const bool is_json = test_below(random, 4) > 0;
    pt_buffer_append(out, petal_str(is_json ? "[\"first\"" : "first"));
    for (size_t left = test_below(random, 5); left > 0; left--) {
        pt_buffer_append(out, petal_str(","));
        pt_buffer_append(out, petal_str(is_json && test_below(random, 2)
                                            ? others[test_below(random, COUNT_OF(others))]
                                            : numbers[test_below(random, COUNT_OF(numbers))]));
    }
    pt_buffer_append(out, petal_str(is_json ? "]" : ""));
}
