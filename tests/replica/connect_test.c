/* URLs, making a log, TLS and credentials. */
#include "replica/fixture.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET "s3cr3t"

static char url[512];

static const char *url_with(const char *start, const char *name)
{
    (void)snprintf(url, sizeof url, "%s%s/%s", start, servers.hosts, name);
    return url;
}

static void expect_refusal(const char *address, const petal_replica_options *options, petal_status status,
                           const char *words)
{
    petal_error error = {0};
    const petal_status actual = petal_log_create(address, options, &error);
    if (actual != status || !strcasestr(error.message, words) || strstr(error.message, SECRET))
        FAIL("%s gave \"%s\": %s", address, petal_status_name(actual), error.message);
}

/* None of these gets as far as a socket. */
START_TEST(a_bad_url_is_refused_without_being_quoted)
{
    static const char *const cases[][2] = {{"http://" SECRET "@127.0.0.1:1/keys", "nats://"},
                                           {SECRET, "nats://"},
                                           {"nats://user:" SECRET "@127.0.0.1:1", "name"},
                                           {"nats://user:" SECRET "@127.0.0.1:1/", "name"},
                                           {"nats://user:" SECRET "/keys", "port"},
                                           {"nats://127.0.0.1:70000/keys", "port"},
                                           {"nats://127.0.0.1:1,/keys", "host"},
                                           {"nats://127.0.0.1:1/" SECRET "/keys", "host"},
                                           {"nats://[::1/keys", "host"},
                                           {"nats:///keys", "name"},
                                           {"nats://127.0.0.1:1/keys?token=" SECRET, "letters"},
                                           {"nats://127.0.0.1:1/a.>", "letters"},
                                           {"nats://127.0.0.1:1/keys_checkpoints", "cannot end"},
                                           {NULL, "NULL"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(cases[i][0], NULL, PETAL_INVALID, cases[i][1]);
}
END_TEST

START_TEST(making_a_log_can_be_repeated_and_touches_no_other_stream)
{
    start_with_log(1, NULL);
    fill_log(0, 1);
    const uint64_t id = log_info().log_id;
    EXPECT_OK(petal_log_create(url_with("nats://", LOG_NAME), PETAL_REPLICA(.copies = 1), &error));
    EXPECT(log_info().log_id == id && log_info().last_index == 1 && log_info().copies == 1);
    expect_refusal(url_with("nats://", LOG_NAME), PETAL_REPLICA(.copies = 3), PETAL_EXISTS, "copies is 1");
    expect_refusal(url_with("nats://", "other"), PETAL_REPLICA(.copies = 3), PETAL_INVALID, "only one copy");
    expect_refusal(url_with("nats://", "other"), PETAL_REPLICA(.copies = 6), PETAL_INVALID, "1 to 5");

    jsStreamConfig orders;
    jsStreamConfig_Init(&orders);
    orders.Name = "orders";
    EXPECT(js_AddStream(NULL, cluster_client(&servers), &orders, NULL, NULL) == NATS_OK);
    expect_refusal(url_with("nats://", "orders"), NULL, PETAL_EXISTS, "no log of Petal's");
    const char *path = test_path("a");
    petal_replica *replica = NULL;
    EXPECT_FAILURE(PETAL_INVALID, "no log of Petal's", petal_replica_open(path, url, NULL, &replica, &error));
    EXPECT_FAILURE(PETAL_NOT_FOUND, "no log other",
                   petal_replica_open(path, url_with("nats://", "other"), NULL, &replica, &error));
    EXPECT_FAILURE(PETAL_INVALID, "read_only",
                   petal_replica_open(path, url_with("nats://", LOG_NAME),
                                      PETAL_REPLICA(.store = PETAL_OPTIONS(.read_only = true)), &replica,
                                      &error));
    EXPECT_FAILURE(PETAL_INVALID, "NULL",
                   petal_replica_open(NULL, url_with("nats://", LOG_NAME), NULL, &replica, &error));
    EXPECT(!replica && access(path, F_OK) != 0);

    cluster_kill(&servers, 0);
    expect_refusal(url_with("nats://user:" SECRET "@", "keys"), NULL, PETAL_IO, "cannot connect");
    cluster_stop(&servers);
}
END_TEST

static void expect_no_secret_in(const char *path)
{
    DIR *listing = opendir(path);
    EXPECT(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        static char bytes[1 << 16];
        const int file = openat(dirfd(listing), entry->d_name, O_RDONLY);
        const ssize_t size = read(file, bytes, sizeof bytes);
        EXPECT(size < 0 || !memmem(bytes, (size_t)size, SECRET, strlen(SECRET)));
        close(file);
    }
    closedir(listing);
}

static void expect_admitted(const char *address, const petal_replica_options *options)
{
    const char *path = test_path("a");
    petal_replica *replica = NULL;
    EXPECT_OK(petal_log_create(address, options, &error));
    EXPECT_OK(petal_replica_open(path, address, options, &replica, &error));
    EXPECT_OK(put_through(replica, NULL, "key", "value", &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    expect_no_secret_in(path);
}

START_TEST(a_password_passes_through_and_shows_nowhere)
{
    cluster_start(&servers, test_path("servers"), 1,
                  "authorization { user: ann, password: \"" SECRET "/@,%\" }");
    expect_admitted(url_with("nats://ann:" SECRET "%2F%40%2c%25@", "keys"), NULL);
    expect_admitted(url_with("nats://ann:" SECRET "/@,%@", "keys"), NULL);
    expect_admitted(url_with("nats://bob:wrong@", "keys"),
                    PETAL_REPLICA(.user = "ann", .password = SECRET "/@,%"));
    expect_refusal(url_with("nats://ann:" SECRET "@", "keys"), NULL, PETAL_IO, "authorization");
    expect_refusal(url_with("nats://", LOG_NAME), NULL, PETAL_IO, "authorization");
    expect_refusal(url_with("nats://", LOG_NAME), PETAL_REPLICA(.password = SECRET), PETAL_INVALID,
                   "needs a user");
    expect_refusal(url_with("nats://", LOG_NAME), PETAL_REPLICA(.credentials_file = SECRET), PETAL_IO,
                   "credentials file");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_token_passes_through_and_shows_nowhere)
{
    cluster_start(&servers, test_path("servers"), 1, "authorization { token: " SECRET " }");
    expect_admitted(url_with("nats://" SECRET "@", "keys"), NULL);
    expect_admitted(url_with("nats://", LOG_NAME), PETAL_REPLICA(.token = SECRET));
    expect_refusal(url_with("nats://", LOG_NAME), PETAL_REPLICA(.token = SECRET "x"), PETAL_IO,
                   "authorization");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_user_who_may_not_write_can_follow_and_is_told_why_a_write_fails)
{
    cluster_start(
        &servers, test_path("servers"), 1,
        "authorization { users: [{user: ann, password: a}, {user: bob, password: b, permissions: {publish: "
        "[\"$JS.API.STREAM.INFO.*\", \"$JS.API.STREAM.MSG.GET.*\", \"$JS.API.CONSUMER.CREATE.*\", "
        "\"$JS.API.CONSUMER.MSG.NEXT.>\"]}}] }");
    expect_admitted(url_with("nats://ann:a@", LOG_NAME), NULL);
    petal_replica *replica = NULL;
    EXPECT_OK(petal_replica_open(test_path("b"), url,
                                 PETAL_REPLICA(.user = "bob", .password = "b", .timeout_milliseconds = 3000),
                                 &replica, &error));
    EXPECT_OK(petal_replica_catch_up(replica, &error));
    expect_value(petal_replica_db(replica), "key", "value");
    EXPECT_FAILURE(PETAL_TIMED_OUT, "Not Permitted", put_through(replica, NULL, "key", "other", &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(the_permissions_that_the_manual_lists_are_enough)
{
    start_with_log(
        1, "no_auth_user: ann, authorization { users: [{user: ann, password: a, permissions: {publish: ["
           "'$JS.API.STREAM.INFO.*', '$JS.API.STREAM.MSG.GET.*', '$JS.API.CONSUMER.CREATE.*', "
           "'$JS.API.CONSUMER.MSG.NEXT.>', '$JS.API.CONSUMER.DELETE.>', '$JS.API.STREAM.PURGE.*', "
           "'$JS.API.INFO', '$JS.API.STREAM.CREATE.*', '$JS.API.STREAM.UPDATE.*', '$JS.API.STREAM.DELETE.*', "
           "'petal.keys.log.*', 'petal.keys.checkpoint.>'"
           "]}}] }");
    fill_log(0, 100);
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    for (size_t i = 0; i < 2; i++)
        EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    EXPECT_OK(petal_replica_close(open_replica(test_path("b"), NULL), &error));
    EXPECT(log_info().first_index == 2);
    cluster_stop(&servers);
    static char said[1 << 16];
    const int log = open(test_path("servers/s0.log"), O_RDONLY);
    EXPECT(read(log, said, sizeof said - 1) > 0 && close(log) == 0 && !strstr(said, "Violation"));
}
END_TEST

static void make_certificate(const char *certificate, const char *key)
{
    const pid_t child =
        cluster_spawn((const char *[]){"/usr/bin/env", "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                       "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost",
                                       "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-out",
                                       certificate, "-keyout", key, NULL},
                      test_path("openssl.log"));
    int ended = -1;
    EXPECT(waitpid(child, &ended, 0) == child && ended == 0);
}

START_TEST(tls_checks_both_sides)
{
    const char *ours = test_path("ours.pem");
    const char *key = test_path("ours.key");
    const char *other = test_path("other.pem");
    make_certificate(ours, key);
    make_certificate(other, test_path("other.key"));
    char settings[2048];
    (void)snprintf(settings, sizeof settings,
                   "tls { cert_file: \"%s\", key_file: \"%s\", ca_file: \"%s\", verify: true, timeout: 30 }",
                   ours, key, ours);
    cluster_start(&servers, test_path("servers"), 1, settings);
    (void)snprintf(url, sizeof url, "tls://localhost:%d/keys", servers.servers[0].port);
    expect_admitted(url, PETAL_REPLICA(.tls_ca_file = ours, .tls_cert_file = ours, .tls_key_file = key));
    expect_refusal(url, PETAL_REPLICA(.tls_ca_file = other, .tls_cert_file = ours, .tls_key_file = key),
                   PETAL_IO, "certificate");
    expect_refusal(url, PETAL_REPLICA(.tls_ca_file = ours), PETAL_IO, "cannot connect");
    expect_refusal(url, PETAL_REPLICA(.tls_cert_file = ours), PETAL_INVALID, "together");
    cluster_stop(&servers);

    cluster_start(&servers, test_path("plain"), 1, NULL);
    expect_refusal(url_with("tls://", "keys"), NULL, PETAL_IO, "secure");
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(a_bad_url_is_refused_without_being_quoted,
           making_a_log_can_be_repeated_and_touches_no_other_stream,
           a_password_passes_through_and_shows_nowhere, a_token_passes_through_and_shows_nowhere,
           the_permissions_that_the_manual_lists_are_enough,
           a_user_who_may_not_write_can_follow_and_is_told_why_a_write_fails, tls_checks_both_sides)
