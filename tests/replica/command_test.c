/* petal-replica against a real server. Where a verb has a namesake in petal, that one says what is right. */
#include "replica/command.h"

START_TEST(puts_and_deletes_do_what_those_of_petal_do)
{
    start_log("");
    for (const char *const *key = WORDS("apple", "fig", "log:1", "log:2", "log:3", "s:1", "s:2", "y", "z");
         *key; key++)
        BOTH("", "put", *key, "value");
    BOTH("two\nlines\n", "put", "piped", "-");
    BOTH("", "put", "00ff", "0a", "--hex");
    BOTH("", "put", "lease", "ann", "--expires-at", "2100-01-01");
    BOTH("", "put", "https://ann:hello@example.com/", "a key may be a URL");
    BOTH("", "put", "user,42", "ann", "--tuple");
    BOTH("", "put", "user,43", "bob", "--tuple");
    BOTH("", "delete", "user,42", "--tuple");
    BOTH("fig\r\n", "delete", "nothing", "-");
    BOTH("", "delete", "--prefix", "s:");
    BOTH("", "delete", "--from", "log:1", "--to", "log:3");
    BOTH("", "delete", "--from", "z", "--to-end");
    expect_same_as_plain("db");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "8\n");

    const uint64_t last = status_figure(NULL, "last_index");
    EXPECT_FAILURE(REPLICA("delete", url, "--prefix", ""), 2, "--prefix is empty");
    EXPECT_FAILURE(REPLICA("put", url, "k", "v", "--ttl", "0"), 2, "out of range");
    EXPECT_FAILURE(REPLICA_WITH((.input = petal_str(text_of("%01100000d", 0))), "put", url, "k", "-"), 2,
                   "too large");
    EXPECT(status_figure(NULL, "last_index") == last);

    write_text("brief", "brief row\n");
    EXPECT_EXIT(REPLICA("load", url, "brief", "--ttl", "1ms"), 0);
    EXPECT_EXIT(REPLICA("put", url, "brief", "v", "--ttl", "1ms", "--db", "db"), 0);
    nats_Sleep(1);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "8\n");
    cluster_stop(&servers);
}
END_TEST

START_TEST(conditions_and_adds_are_judged_by_the_log_not_by_a_stale_replica)
{
    start_log("");
    EXPECT_FAILURE(REPLICA("put", url, "lease", "ann", "--if-absent"), 2, "--db");
    EXPECT_FAILURE(REPLICA("add", url, "apples"), 2, "--db");
    EXPECT_EXIT(REPLICA("follow", url, "b", "--once"), 0);
    EXPECT_OUTPUT(REPLICA("put", url, "lease", "ann", "--if-absent", "--db", "a"), "");
    EXPECT_FAILURE(REPLICA("put", url, "lease", "bob", "--if-absent", "--db", "b"), 1, "already exists");
    EXPECT_FAILURE(REPLICA("delete", url, "lease", "--if-value", "bob", "--db", "b"), 1, "does not have");
    EXPECT_EXIT(REPLICA("put", url, "lease", "bob", "--if-value", "ann", "--db", "b"), 0);
    EXPECT_OUTPUT(REPLICA("add", url, "apples", "12", "--db", "a"), "12\n");
    EXPECT_OUTPUT(REPLICA("add", url, "apples", "-2", "--db", "b"), "10\n");
    EXPECT_FAILURE(REPLICA("add", url, "lease", "--db", "a"), 2, "cannot add to \"lease\"");
    EXPECT_OUTPUT(PETAL("scan", "a"), "apples\t10\nlease\tbob\n");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_load_reads_files_as_that_of_petal_does)
{
    start_log("max_payload: 4096");
    write_text("many.txt", numbered_rows(0, 60000));
    write_text("people.csv", "\xef\xbb\xbfname;town\r\nann;\"Oslo; north\"\r\nbob;Rome\r\nann;Bern\r\n");
    write_text("dump.jsonl", "{\"key\":\"soon\",\"value\":\"x\",\"expires_at\":4102444800}\n");
    EXPECT_PRINTS(REPLICA("load", url, "many.txt", "--check"), "checked  60,000 rows\n");
    EXPECT(status_figure(NULL, "last_index") == 0);
    BOTH("", "load", "many.txt", "people.csv", "dump.jsonl");
    EXPECT(status_figure(NULL, "last_index") > 300);
    BOTH("00ff\n", "load", "-", "--hex", "--expires-at", "2100-01-01");
    expect_same_as_plain("db");
    const char *summary = EXPECT_EXIT(REPLICA("load", url, "people.csv", "--json"), 0)->out;
    EXPECT(json_number_at(summary, "stored") == 3 && json_number_at(summary, "messages") == 1);
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_row_too_large_for_a_message_is_a_bad_row)
{
    start_log("max_payload: 4096");
    const int fits = (int)status_figure(NULL, "max_batch_size") - 64 - 1;
    const char *rows = text_of("key,value\na,%0*d\nb,%0*d\nc,3\n", fits, 1, fits + 1, 2);
    write_text("rows.csv", rows);
    EXPECT_FAILURE(REPLICA("load", url, "rows.csv"), 2, "rows.csv, line 3: the key with its value is");
    EXPECT(status_figure(NULL, "last_index") == 0);
    EXPECT_FAILURE(REPLICA_WITH((.input = petal_str(rows)), "load", url, "-", "--format", "csv"), 2,
                   "1 row was stored");
    EXPECT_NOTE(REPLICA("load", url, "rows.csv", "--skip-bad", "--ttl", "1d"), "line 3");
    EXPECT_EXIT(REPLICA("follow", url, "db", "--once"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db"), text_of("a\t%0*d\nc\t3\n", fits, 1));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_load_that_fails_says_how_many_rows_are_certain)
{
    start_log("");
    const process load = START_REPLICA("load", url, "-", "--timeout", "2s");
    process_feed(&load, petal_str(numbered_rows(0, 100)));
    WAIT_UNTIL(status_figure(NULL, "last_index") > 0);
    EXPECT_EXIT(REPLICA("follow", url, "db", "--once"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "100\n");
    cluster_kill(&servers, 0);
    process_feed(&load, petal_str(numbered_rows(100, 5)));
    EXPECT_FAILURE(process_finish(&load), 3,
                   "100 rows were stored for certain, and perhaps some of the next 5");
    EXPECT_FAILURE(REPLICA("put", url, "k", "v"), 3, "cannot connect");
    cluster_stop(&servers);
}
END_TEST

static bool has_key(const char *path, const char *key)
{
    return PETAL("get", path, key)->status == 0;
}

START_TEST(a_follower_is_readable_and_stops_cleanly_on_a_signal)
{
    start_log("");
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const process follower = START_REPLICA("follow", url, "db", "--bits", "14");
        WAIT_UNTIL(has_said(&follower, "following the log"));
        const char *key = text_of("key%zu", i);
        EXPECT_EXIT(REPLICA("put", url, key, "value"), 0);
        WAIT_UNTIL(has_key("db", key));
        EXPECT_PRINTS(REPLICA("status", url, "db"), "up to date");
        EXPECT_PRINTS(REPLICA("checkpoint", url, "db"), text_of("at message %zu", i + 1));
        EXPECT_FAILURE(REPLICA("follow", url, "db", "--once"), 5, "other process");
        EXPECT(kill(follower.id, signals[i]) == 0);
        EXPECT_OUTPUT(process_finish(&follower), text_of("stopped at message %zu\n", i + 1));
    }
    EXPECT(json_number_at(PETAL("config", "db", "--json")->out, "bits") == 14);
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_store_seeds_a_log_and_a_checkpoint_trims_it)
{
    start_log("");
    EXPECT_EXIT(REPLICA("follow", url, "empty", "--once"), 0);
    EXPECT_PRINTS(REPLICA("checkpoint", url, "empty"), "nothing to");
    EXPECT_EXIT(PETAL_FED("apple\nfig\n", "load", "plain", "-"), 0);
    EXPECT_EXIT(PETAL("backup", "plain", "seed"), 0);
    EXPECT_FAILURE(REPLICA("status", url, "seed"), 2, "plain store");
    EXPECT_FAILURE(REPLICA("checkpoint", url, "nowhere"), 2, "no Petal store at nowhere");
    EXPECT_PRINTS(REPLICA("checkpoint", url, "seed"), "seeded the log");
    EXPECT_FAILURE(REPLICA("checkpoint", url, "plain"), 2, "seed");
    expect_same_as_plain("behind");

    for (int i = 0; i < 5; i++)
        BOTH("", "put", text_of("key%d", i), "value");
    EXPECT_PRINTS(REPLICA("status", url, "behind"), ", 5 messages behind\n");
    EXPECT_EXIT(REPLICA("checkpoint", url, "seed", "--keep", "2"), 0);
    EXPECT(status_figure("seed", "lag") == 0);
    EXPECT(status_figure(NULL, "messages") == 3); /* That of the checkpoint itself always stays. */
    EXPECT(status_figure(NULL, "checkpoint_index") == status_figure(NULL, "last_index"));
    EXPECT_PRINTS(REPLICA("status", url, "behind", "--json"), "\"lag\":5,\"needs_checkpoint\":true");
    expect_same_as_plain("behind");
    expect_same_as_plain("new");

    const char *other = text_of("%s2", url);
    EXPECT_FAILURE(REPLICA("status", other), 2, "petal-replica init");
    EXPECT_FAILURE(REPLICA("follow", other, "unmade"), 2, "petal-replica init");
    EXPECT_FAILURE(REPLICA("init", other, "--copies", "0"), 2, "from 1 to 5");
    EXPECT_FAILURE(REPLICA("init", other, "--copies", "3"), 2, "cluster");
    EXPECT_EXIT(REPLICA("init", other), 0);
    EXPECT_FAILURE(REPLICA("status", other, "new"), 2, "follows the log with the id");
    EXPECT(!file_exists("nowhere") && !file_exists("unmade"));
    cluster_stop(&servers);
}
END_TEST

static const char *url_as(const char *credentials)
{
    return text_of("nats://%s@%s", credentials, url + strlen("nats://"));
}

START_TEST(flags_come_before_the_url_and_the_url_before_the_environment)
{
    start_servers(1, "authorization { user: ann, password: s3cret }");
    EXPECT_FAILURE(REPLICA("init", url), 3, "uthorization");
    EXPECT_EXIT(REPLICA("init", url_as("ann:s3cret")), 0);
    setenv("NATS_PASSWORD", "s3cret", 1);
    EXPECT_EXIT(REPLICA_WITH((.environment = "NATS_USER=ann"), "status", url), 0);
    EXPECT_EXIT(REPLICA_WITH((.environment = "NATS_USER=ann"), "status", url_as("bob:wrong")), 3);
    EXPECT_EXIT(
        REPLICA_WITH((.environment = "NATS_USER=bob"), "status", url_as("bob:wrong"), "--user", "ann"), 0);
    EXPECT_FAILURE(REPLICA_WITH((.environment = "NATS_CREDS=nothing"), "status", url), 3, "credentials file");
    EXPECT_FAILURE(REPLICA_WITH((.environment = "NATS_CA=nothing"), "status", url), 3, "TLS CA");
    EXPECT_FAILURE(REPLICA("status", url, "--tls-cert", "cert.pem"), 2, "together");
    cluster_stop(&servers);
}
END_TEST

START_TEST(no_message_repeats_a_secret)
{
    start_servers(1, "authorization { token: s3cret }");
    EXPECT_EXIT(REPLICA_WITH((.environment = "NATS_TOKEN=s3cret"), "init", url), 0);
    const char *good = url_as("s3cret");
    write_text("rows.csv", "key,value\na,1\n");
    for (const char *const *secret = WORDS(good, good + strlen("nats://"), "s3cret@localhost/fruit"); *secret;
         secret++) {
        const char *word = *secret;
        EXPECT_EXIT(REPLICA("put", good, word, "value"), 0);
        const outcome *const mistakes[] = {REPLICA(word),
                                           REPLICA(text_of("--url=%s", word)),
                                           REPLICA("status", text_of("-%s", word)),
                                           REPLICA("init", good, word),
                                           REPLICA("completion", word),
                                           REPLICA("follow", "db", word),
                                           REPLICA("follow", good, word),
                                           REPLICA("status", good, word),
                                           REPLICA("checkpoint", good, word),
                                           REPLICA("load", good, word),
                                           REPLICA("load", good, "rows.csv", "--key", word),
                                           REPLICA("load", good, "rows.csv", "--encoding", word),
                                           REPLICA("load", good, "rows.csv", "--format", word),
                                           REPLICA("status", good, "--timeout", word),
                                           REPLICA("status", good, "--creds", word),
                                           REPLICA("put", good, word, "00", "--hex"),
                                           REPLICA("put", good, "k", "v", "--db", word),
                                           REPLICA("put", good, word, "v", "--if-absent", "--db", "db"),
                                           REPLICA("add", good, "k", word, "--db", "db"),
                                           REPLICA("delete", good, "--from", word, "--to", "a"),
                                           REPLICA("status", url_as("s3cret2")),
                                           REPLICA("status", text_of("%s/?", word)),
                                           REPLICA("status", good, "--password=s3cret")};
        for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
            test_context("%s said: %s", mistakes[i]->command_line, mistakes[i]->err);
            EXPECT(mistakes[i]->status >= 1 && mistakes[i]->status <= 3 &&
                   strstr(mistakes[i]->err, "petal-replica: "));
            EXPECT(!strstr(mistakes[i]->err, "s3cret") && !strstr(mistakes[i]->out, "s3cret"));
        }
    }
    cluster_stop(&servers);
}
END_TEST

/* XXH64 of "" is 0xEF46DB3751D8E999, and of "a" 0xD24EC4F1A98C6E5B. */
START_TEST(shards_are_those_of_xxh64)
{
    const unsigned of_nothing = 0xEF46DB3751D8E999U % 1000;
    const unsigned of_a = 0xD24EC4F1A98C6E5BU % 1000;
    EXPECT_OUTPUT(REPLICA("shard", "", "a", "--logs", "1000"), text_of("%u\n%u\n", of_nothing, of_a));
    EXPECT_OUTPUT(
        REPLICA_WITH((.input = petal_str("61\n")), "shard", "-", "--logs", "1k", "--hex", "--with-keys"),
        text_of("61\t%u\n", of_a));
    EXPECT_FAILURE(REPLICA("shard", "a"), 2, "--logs");
}
END_TEST

CLI_SUITE(puts_and_deletes_do_what_those_of_petal_do,
          conditions_and_adds_are_judged_by_the_log_not_by_a_stale_replica,
          a_load_reads_files_as_that_of_petal_does, a_row_too_large_for_a_message_is_a_bad_row,
          a_load_that_fails_says_how_many_rows_are_certain,
          a_follower_is_readable_and_stops_cleanly_on_a_signal, a_store_seeds_a_log_and_a_checkpoint_trims_it,
          flags_come_before_the_url_and_the_url_before_the_environment, no_message_repeats_a_secret,
          shards_are_those_of_xxh64)
