/* The command's numbers, sizes, rates, durations and times. What is printed must be read back the same. */
#include "fuzz/fuzz.h"

#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/number.h"

#include <math.h>

bool fuzz_one(petal_slice input)
{
    buffer copy = {0};
    buffer_append(&copy, input);
    const char *text = buffer_text(&copy);
    petal_error error;
    uint64_t whole = 0;
    uint64_t again = 0;
    double real = 0;

    const bool is_count = parse_count(text, &whole, &error) == PETAL_OK;
    EXPECT(!is_count ||
           (parse_count(format_count(whole).text, &again, &error) == PETAL_OK && again == whole));
    const bool is_time = parse_time(text, &whole, &error) == PETAL_OK;
    EXPECT(!is_time || !whole ||
           (parse_time(format_time(whole).text, &again, &error) == PETAL_OK && again == whole));
    const bool is_rate = parse_rate(text, &real, &error) == PETAL_OK;
    EXPECT(!is_rate || (real > 0 && real < 1));
    const bool is_number = parse_number(text, &real, &error) == PETAL_OK;
    EXPECT(!is_number || (real >= 0 && isfinite(real)));
    const bool is_size = parse_size(text, &whole, &error) == PETAL_OK;
    const bool is_duration = parse_duration(text, &whole, &error) == PETAL_OK;
    buffer_deinit(&copy);
    return is_count || is_time || is_rate || is_number || is_size || is_duration;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const char *const samples[] = {"1_000_000",
                                          "1,234,567",
                                          "1.5e3k",
                                          "64 MiB",
                                          "0.5%",
                                          "1 in 10M",
                                          "1h30m",
                                          "2030-01-31T12:00:00+01:00",
                                          "18446744073709551615"};
    pt_buffer_append(out, petal_str(samples[test_below(random, COUNT_OF(samples))]));
}
