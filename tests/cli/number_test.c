#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/harness.h"
#include "cli/number.h"

typedef petal_status whole_parser(const char *text, uint64_t *value, petal_error *error);

static uint64_t parsed(whole_parser *parse, const char *text)
{
    uint64_t value = 0;
    EXPECT_OK(parse(text, &value, &error));
    return value;
}

static void expect_refused(whole_parser *parse, const char *const *texts)
{
    for (; *texts; texts++) {
        uint64_t value = 0;
        petal_error error;
        ck_assert_msg(parse(*texts, &value, &error) == PETAL_INVALID, "\"%s\" was taken", *texts);
        EXPECT(strstr(error.message, *texts) && strstr(error.message, "such as"));
    }
}

START_TEST(counts_are_taken_as_people_type_them)
{
    for (const char *const *text =
             WORDS("1000000", "1M", "1m", "1e6", "1_000_000", "1,000,000", "1000k", "0.001G");
         *text; text++)
        ck_assert_uint_eq(parsed(parse_count, *text), 1000000);
    ck_assert_uint_eq(parsed(parse_count, "1.1k"), 1100);
    ck_assert_uint_eq(parsed(parse_count, "1.500k"), 1500);
    ck_assert_uint_eq(parsed(parse_count, "1000.000"), 1000);
    ck_assert_uint_eq(parsed(parse_count, "010"), 10);
    ck_assert_uint_eq(parsed(parse_count, "4Gi"), UINT64_C(1) << 32);
    ck_assert_uint_eq(parsed(parse_count, "18446744073709551615"), UINT64_MAX);
    expect_refused(parse_count,
                   WORDS("", "-1", "1.5", "1.000", "1,5", "0,001", "1e", "ten", "1kk", "1_", "nan", "inf",
                         "0x10", "1e-9", "18446744073709551616", "1e999", "99999999999T", "."));
}
END_TEST

START_TEST(sizes_are_binary_unless_they_say_otherwise)
{
    for (const char *const *text = WORDS("64MiB", "64m", "64M", "64 mib", "65536k", "67108864"); *text;
         text++)
        ck_assert_uint_eq(parsed(parse_size, *text), 64 << 20);
    ck_assert_uint_eq(parsed(parse_size, "64MB"), 64000000);
    ck_assert_uint_eq(parsed(parse_size, "1.1k"), 1126);
    expect_refused(parse_size, WORDS("", "MiB", "1.5", "4.000", "-4k", "4 kilo", "1e30"));
}
END_TEST

START_TEST(rates_lie_between_zero_and_one)
{
    double rate = 0;
    for (const char *const *text = WORDS("1%", "1 %", "0.01", ".01", "1e-2", "1/100", "1 in 100"); *text;
         text++) {
        EXPECT_OK(parse_rate(*text, &rate, &error));
        ck_assert_double_eq_tol(rate, 0.01, 1e-15);
    }
    for (const char *const *text = WORDS("0", "1", "100%", "5", "nan", "-1%", "1/0", "0,01", "1e-999", "%");
         *text; text++)
        EXPECT_STATUS(PETAL_INVALID, parse_rate(*text, &rate, &error));
}
END_TEST

START_TEST(durations_are_milliseconds_and_times_are_seconds)
{
    for (const char *const *text = WORDS("5400", "90m", "1.5h", "1h30m", "1 hour 30 min"); *text; text++)
        ck_assert_uint_eq(parsed(parse_duration, *text), 5400000);
    for (const char *const *text = WORDS("1100ms", "1.1", "1.1s", "1s100ms", "1099.2 milliseconds"); *text;
         text++)
        ck_assert_uint_eq(parsed(parse_duration, *text), 1100);
    for (const char *const *text = WORDS("1ms", "0.001", "0.4ms", "1e-9s"); *text; text++)
        ck_assert_uint_eq(parsed(parse_duration, *text), 1);
    ck_assert_uint_eq(parsed(parse_duration, "1y"), UINT64_C(365) * 86400000);
    expect_refused(parse_duration, WORDS("", "1h30", "-1", "1 2", "soon", "18446744073709552", "1e9y",
                                         "18446744073709551615ms 1ms"));

    for (const char *const *text =
             WORDS("1896091200", "@1896091200", "2030-01-31T12:00:00Z", "2030-01-31 12:00",
                   "2030-01-31T13:30+01:30", "2030-01-31T07:00:00-05");
         *text; text++)
        ck_assert_uint_eq(parsed(parse_time, *text), 1896091200);
    ck_assert_uint_eq(parsed(parse_time, "2030-01-31"), 1896048000);
    ck_assert_uint_eq(parsed(parse_time, "2040-01-01"), 2208988800); /* Past a 32-bit time_t. */
    expect_refused(parse_time,
                   WORDS("2030-02-30", "2030-13-01", "01/02/2030", "2030-01-31T25:00", "1969-01-01"));
}
END_TEST

START_TEST(figures_are_printed_for_people)
{
    const char *const pairs[][2] = {
        {text_of("%s", format_count(UINT64_MAX).text), "18,446,744,073,709,551,615"},
        {text_of("%s", format_counted(1, "entry").text), "1 entry"},
        {text_of("%s", format_counted(1002, "entry").text), "1,002 entries"},
        {text_of("%s", format_counted(0, "key").text), "0 keys"},
        {text_of("%s", format_size(1023).text), "1023 B"},
        {text_of("%s", format_size((1 << 20) - 1).text), "1.0 MiB"},
        {text_of("%s", format_size(UINT64_MAX).text), "16.0 EiB"},
        {text_of("%s", format_percent(0.99996).text), "99.996%"},
        {text_of("%s", format_percent(0.000067).text), "0.0067%"},
        {text_of("%s", format_duration(9.8e-6).text), "9.8 us"},
        {text_of("%s", format_duration(200).text), "3 min 20 s"},
        {text_of("%s", format_time(1896091200).text), "2030-01-31T12:00:00Z"},
        {text_of("%s", format_time(2208988800).text), "2040-01-01T00:00:00Z"},
        {text_of("%s", format_brief(petal_str("\033[2J\xc2\x9b\xff\\\n\xc3\xa9")).text),
         "\\x1b[2J\\xc2\\x9b\\xff\\\\\\n\xc3\xa9"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ck_assert_str_eq(pairs[i][0], pairs[i][1]);
}
END_TEST

CLI_SUITE(counts_are_taken_as_people_type_them, sizes_are_binary_unless_they_say_otherwise,
          rates_lie_between_zero_and_one, durations_are_milliseconds_and_times_are_seconds,
          figures_are_printed_for_people)
