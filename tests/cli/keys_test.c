/* put, get, delete, scan and size. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <time.h>

static void load_fruit(void)
{
    EXPECT_EXIT(
        PETAL_FED("k,v\napple,red\napricot,orange\nfig,\nplum,blue\n", "load", "db", "-", "--format=csv"), 0);
}

START_TEST(get_prints_values_and_goes_on_past_absent_keys)
{
    load_fruit();
    EXPECT_OUTPUT(PETAL("get", "db", "plum", "fig", "apple"), "blue\n\nred\n");
    ck_assert_str_eq(EXPECT_FAILURE(PETAL("get", "db", "pear", "plum"), 1, "\"pear\" is absent")->out,
                     "blue\n");
    const outcome *run = PETAL_FED("x\r\napple\r\ny\r\n", "get", "db", "-", "--with-keys");
    ck_assert_str_eq(EXPECT_FAILURE(run, 1, "2 of 3 keys are absent, first \"x\"")->out, "apple\tred\n");
    ck_assert_str_eq(
        EXPECT_EXIT(PETAL("get", "db", "plum", "pear", "--json"), 1)->out,
        "{\"key\":\"plum\",\"value\":\"blue\",\"found\":true}\n{\"key\":\"pear\",\"found\":false}\n");
}
END_TEST

START_TEST(keys_and_values_are_any_bytes)
{
    EXPECT_OUTPUT(PETAL("put", "db", "--hex", "00FF", "0x0a00"), "");
    EXPECT_OUTPUT(PETAL("get", "db", "00ff", "--hex"), "0a00\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--prefix", "00", "--hex"), "00ff\t0a00\n");
    EXPECT_EXIT(PETAL("put", "db", "", "-5"), 0);
    EXPECT_EXIT(PETAL("put", "db", "--", "--help", "-"), 0);
    EXPECT_OUTPUT(PETAL("get", "db", "--", "", "--help"), "-5\n-\n");

    const petal_slice bytes = slice_of("\xef\xbb\xbf\r\n\0x\n", 8);
    EXPECT_EXIT(PETAL_WITH((.input = bytes), "put", "db", "file", "-", "--sync"), 0);
    const outcome *run = EXPECT_EXIT(PETAL("get", "db", "file", "--raw"), 0);
    EXPECT(slice_equal(slice_of(run->out, run->out_size), bytes));
    EXPECT_EXIT(PETAL_FED("68 69\n", "put", "db", "6b", "-", "--hex"), 0);
    EXPECT_OUTPUT(PETAL("get", "db", "k"), "hi\n");
}
END_TEST

START_TEST(if_absent_keeps_the_first_value)
{
    EXPECT_EXIT(PETAL("put", "db", "k", "first", "--if-absent"), 0);
    EXPECT_FAILURE(PETAL("put", "db", "k", "second", "--if-absent"), 1, "already exists");
    EXPECT_OUTPUT(PETAL("get", "db", "k"), "first\n");
}
END_TEST

START_TEST(a_time_to_live_is_kept_to_the_millisecond)
{
    write_text("rows.jsonl", "{\"key\":\"a\"}\n{\"key\":\"b\",\"expires_at\":4102444800}\n");
    write_text("sorted", "c\n");
    EXPECT_EXIT(PETAL("load", "db", "rows.jsonl", "--ttl", "1ms"), 0);
    EXPECT_EXIT(PETAL("load", "db", "sorted", "--sorted", "--ttl", "0.001"), 0);
    EXPECT_EXIT(PETAL("put", "db", "d", "v", "--ttl", "0.1ms"), 0);
    EXPECT_EXIT(PETAL("add", "db", "e", "--ttl", "1ms"), 0);
    EXPECT_EXIT(PETAL("put", "db", "f", "v", "--ttl", "3600000ms"), 0);
    EXPECT(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) == 0);
    EXPECT_OUTPUT(PETAL("scan", "db"), "b\t\nf\tv\n");
    EXPECT_FAILURE(PETAL("put", "db", "f", "v", "--ttl", "1e9y"), 2, "--ttl");
}
END_TEST

START_TEST(expiry_is_read_back)
{
    EXPECT_EXIT(PETAL("put", "db", "a", "1", "--expires-at", "2999-01-31T12:00Z"), 0);
    EXPECT_EXIT(PETAL("put", "db", "b", "2"), 0);
    EXPECT_OUTPUT(PETAL("get", "db", "a", "b", "--expiry"), "1\t2999-01-31T12:00:00Z\n2\tnever\n");
    const double before = (double)time(NULL);
    EXPECT_EXIT(PETAL("put", "db", "c", "3", "--ttl", "10m"), 0);
    const double expires_at = json_number_at(PETAL("get", "db", "c", "--json")->out, "expires_at");
    EXPECT(expires_at >= before + 600 &&
           expires_at <= (double)time(NULL) + 602); /* Rounded up, and time() lags a tick. */

    EXPECT_FAILURE(PETAL("put", "db", "b", "x", "--expires-at", "600"), 2, "has passed");
    EXPECT_FAILURE(PETAL("put", "db", "b", "x", "--ttl", "0"), 2, "out of range");
    EXPECT_FAILURE(PETAL("put", "db", "b", "x", "--ttl", "1d", "--expires-at", "2999-01-01"), 2, "together");
    EXPECT_OUTPUT(PETAL("get", "db", "b"), "2\n");
}
END_TEST

START_TEST(scan_keeps_to_its_bounds)
{
    load_fruit();
    EXPECT_OUTPUT(PETAL("scan", "db"), "apple\tred\napricot\torange\nfig\t\nplum\tblue\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--from", "apricot", "--to", "plum", "--keys-only"), "apricot\nfig\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--prefix", "ap", "--reverse", "--limit", "1"), "apricot\torange\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--limit", "0"), "");
    EXPECT_OUTPUT(PETAL("scan", "db", "--to", ""), "");
    EXPECT_OUTPUT(PETAL("scan", "db", "--from", "b", "--count"), "2\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count", "--json"), "{\"count\":4}\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--prefix", "p", "--json"), "{\"key\":\"plum\",\"value\":\"blue\"}\n");
}
END_TEST

START_TEST(delete_takes_keys_and_ranges)
{
    const struct {
        const char *const *words, *left;
    } cases[] = {
        {WORDS("delete", "db", "apple", "pear", "plum"), "apricot\nfig\n"},
        {WORDS("delete", "db", "-"), "apple\napricot\nplum\n"},
        {WORDS("delete", "db", "--prefix", "ap"), "fig\nplum\n"},
        {WORDS("delete", "db", "--from", "apricot", "--to", "plum"), "apple\nplum\n"},
        {WORDS("delete", "db", "--to", "fig"), "fig\nplum\n"},
        {WORDS("delete", "db", "--from", "fig", "--to-end"), "apple\napricot\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_fruit();
        EXPECT_OUTPUT(run_command(&(run_options){.input = petal_str("fig\n")}, cases[i].words), "");
        EXPECT_OUTPUT(PETAL("scan", "db", "--keys-only"), cases[i].left);
    }
}
END_TEST

START_TEST(a_missing_or_empty_bound_deletes_nothing)
{
    load_fruit();
    EXPECT_FAILURE(PETAL("delete", "db"), 2, "give the keys");
    EXPECT_FAILURE(PETAL("delete", "db", "--from", "b"), 2, "--to-end");
    EXPECT_FAILURE(PETAL("delete", "db", "--to-end"), 2, "needs --from");
    EXPECT_FAILURE(PETAL("delete", "db", "--prefix", ""), 2, "--prefix is empty");
    EXPECT_FAILURE(PETAL("delete", "db", "--from", "b", "--to", ""), 2, "sorts after");
    EXPECT_FAILURE(PETAL("delete", "db", "--prefix", "a", "--to", "apr"), 2, "together");
    EXPECT_FAILURE(PETAL("delete", "db", "fig", "--prefix", "a"), 2, "only one of");
    EXPECT_FAILURE(PETAL("delete", "db", "666967", "zz", "--hex"), 2, "hexadecimal");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "4\n");
}
END_TEST

START_TEST(size_estimates_a_share_of_the_store)
{
    buffer keys = {0};
    for (int i = 0; i < 40000; i++)
        buffer_printf(&keys, "%c%d\n", 'a' + i % 4, i);
    EXPECT_EXIT(PETAL_FED(buffer_text(&keys), "load", "db", "-"), 0);
    buffer_deinit(&keys);
    const double whole = json_number_at(PETAL("size", "db", "--json")->out, "bytes");
    const double part = json_number_at(PETAL("size", "db", "--prefix", "b", "--json")->out, "bytes");
    EXPECT(whole > 40000 && part > 0.15 * whole && part < 0.35 * whole);
    EXPECT_PRINTS(PETAL("size", "db"), " KiB\n");
}
END_TEST

START_TEST(tuple_keys_are_read_and_printed)
{
    EXPECT_EXIT(PETAL("put", "db", "--tuple", "session, 42", "a"), 0);
    EXPECT_EXIT(PETAL("put", "db", "--tuple", "[\"session\",\"42\"]", "b"), 0);
    EXPECT_OUTPUT(PETAL("add", "db", "--tuple", "sessions,-1,2.0,007"), "1\n");
    EXPECT_EXIT(PETAL("put", "db", "--tuple", "[{\"hex\":\"ff\"},{\"uint\":7},18446744073709551615]", "c"),
                0);
    EXPECT_EXIT(PETAL("put", "db", "session", "d"), 0);
    EXPECT_OUTPUT(PETAL("get", "db", "--hex", "1073657373696f6e0001292a"), "61\n");
    const char *keys = "[\"session\",\"42\"]\n[\"session\",42]\n[\"sessions\",-1,2.0,\"007\"]\n"
                       "[{\"hex\":\"ff\"},{\"uint\":7},18446744073709551615]\n{\"raw\":\"session\"}\n";
    EXPECT_OUTPUT(PETAL("scan", "db", "--tuple", "--keys-only"), keys);
    EXPECT_OUTPUT(PETAL_FED(keys, "get", "db", "--tuple", "-"), "b\na\n1\nc\nd\n");
    EXPECT_OUTPUT(PETAL("scan", "db", "--tuple", "--json", "--from", "session,0", "--to", "sessions"),
                  "{\"key_tuple\":[\"session\",42],\"value\":\"a\"}\n");
    EXPECT_PRINTS(PETAL("explain", "db", "--tuple", "--json", "session,42"), "\"found\":true");
    EXPECT_FAILURE(PETAL("get", "db", "--tuple", "session,43"), 1, "session");

    EXPECT_EXIT(PETAL("delete", "db", "--tuple", "--prefix", "session"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "3\n");
}
END_TEST

START_TEST(what_is_no_tuple_deletes_nothing)
{
    EXPECT_EXIT(PETAL("put", "db", "--tuple", "a,1", ""), 0);
    const char *const *bad =
        WORDS("a,", "('a',)", "\"a\"", "[a]", "[\"a\"", "[null]", "[[\"a\"]]", "[{}]", "[{\"uint\":-1}]",
              "[{\"hex\":\"f\"}]", "a,18446744073709551616", "{\"raw\":1}");
    for (; *bad; bad++)
        EXPECT_FAILURE(PETAL("delete", "db", "--tuple", "--prefix", *bad), 2, "is no tuple");
    EXPECT_FAILURE(PETAL("delete", "db", "--tuple", "--prefix", "[]"), 2, "empty");
    EXPECT_FAILURE(PETAL("delete", "db", "--tuple", "--hex", "61"), 2, "together");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "1\n");
}
END_TEST

CLI_SUITE(tuple_keys_are_read_and_printed, what_is_no_tuple_deletes_nothing,
          get_prints_values_and_goes_on_past_absent_keys, keys_and_values_are_any_bytes,
          if_absent_keeps_the_first_value, expiry_is_read_back, a_time_to_live_is_kept_to_the_millisecond,
          scan_keeps_to_its_bounds, delete_takes_keys_and_ranges, a_missing_or_empty_bound_deletes_nothing,
          size_estimates_a_share_of_the_store)
