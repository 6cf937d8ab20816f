/* put --if-value, delete --if-value and add. */
#include "cli/harness.h"

START_TEST(if_value_writes_only_over_the_value_that_it_names)
{
    EXPECT_FAILURE(PETAL("put", "db", "k", "new", "--if-value", "old"), 2, "no store");
    EXPECT(!file_exists("db"));
    EXPECT_EXIT(PETAL("put", "db", "k", "old"), 0);
    EXPECT_FAILURE(PETAL("put", "db", "k", "new", "--if-value", "ol"), 1, "\"k\" does not have the value");
    EXPECT_FAILURE(PETAL("put", "db", "other", "new", "--if-value", ""), 1, "\"other\" is absent");
    EXPECT_FAILURE(PETAL("delete", "db", "k", "--if-value", ""), 1, "nothing was changed");
    EXPECT_OUTPUT(PETAL("scan", "db"), "k\told\n");

    EXPECT_OUTPUT(PETAL_FED("", "put", "db", "k", "-", "--if-value", "old", "--sync"), "");
    EXPECT_OUTPUT(PETAL("put", "db", "6b", "00ff", "--hex", "--if-value", "", "--expires-at", "2999-01-01"),
                  "");
    EXPECT_OUTPUT(PETAL("get", "db", "6b", "--hex", "--expiry"), "00ff\t2999-01-01T00:00:00Z\n");
    EXPECT_OUTPUT(PETAL("delete", "db", "6b", "--hex", "--if-value", "00ff"), "");
    EXPECT_FAILURE(PETAL("delete", "db", "6b", "--hex", "--if-value", "00ff"), 1, "is absent");
    EXPECT_OUTPUT(PETAL("scan", "db"), "");
}
END_TEST

START_TEST(if_value_takes_one_key_and_no_other_condition)
{
    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_FAILURE(PETAL("put", "db", "k", "w", "--if-value", "v", "--if-absent"), 2, "--if-absent");
    EXPECT_FAILURE(PETAL("delete", "db", "k", "l", "--if-value", "v"), 2, "one KEY");
    EXPECT_FAILURE(PETAL("delete", "db", "--prefix", "k", "--if-value", "v"), 2, "one KEY");
    EXPECT_FAILURE(PETAL_FED("k\n", "delete", "db", "-", "--if-value", "v"), 2, "one KEY");
    EXPECT_OUTPUT(PETAL("get", "db", "k"), "v\n");
}
END_TEST

START_TEST(add_prints_the_sum_and_refuses_what_is_no_number)
{
    EXPECT_FAILURE(PETAL("add", "db", "n", "1.5"), 2, "whole number");
    EXPECT(!file_exists("db"));
    EXPECT_OUTPUT(PETAL("add", "db", "n", "--expires-at", "2999-01-01"), "1\n");
    EXPECT_OUTPUT(PETAL("add", "db", "n", "10k", "--ttl", "1m"), "10001\n");
    EXPECT_OUTPUT(PETAL("add", "db", "6e", "-10003", "--hex"), "-2\n");
    EXPECT_OUTPUT(PETAL("get", "db", "n", "--expiry"), "-2\t2999-01-01T00:00:00Z\n");

    EXPECT_OUTPUT(PETAL("add", "db", "least", "-9223372036854775808"), "-9223372036854775808\n");
    EXPECT_FAILURE(PETAL("add", "db", "least", "-1"), 2, "overflow");
    EXPECT_OUTPUT(PETAL("add", "db", "least", "+9223372036854775807"), "-1\n");
    EXPECT_FAILURE(PETAL("add", "db", "most", "9223372036854775808"), 2, "whole number");
    EXPECT_FAILURE(PETAL("add", "db", "n", ""), 2, "whole number");
    EXPECT_EXIT(PETAL("put", "db", "word", "red"), 0);
    EXPECT_FAILURE(PETAL("add", "db", "word"), 2, "cannot add to \"word\": the key's value is not a counter");
    EXPECT_OUTPUT(PETAL("get", "db", "word"), "red\n");
}
END_TEST

CLI_SUITE(if_value_writes_only_over_the_value_that_it_names, if_value_takes_one_key_and_no_other_condition,
          add_prints_the_sum_and_refuses_what_is_no_number)
