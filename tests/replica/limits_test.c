/* The servers' quotas and settings: what Petal works within, and what it refuses. */
#include "replica/fixture.h"

#define CHECKPOINTS LOG_NAME "_checkpoints"
#define ACCOUNT(limits)                                                                                      \
    "accounts { A: { jetstream: {" limits "}, users: [{user: a, password: a}] } }, no_auth_user: a"

/* Overwrites one key with bytes that do not compress, until the log is full. */
static void fill_until_refused(petal_replica *replica)
{
    static char value[100000];
    uint64_t random = 1;
    for (size_t i = 0; i + 1 < sizeof value; i++)
        value[i] = (char)(1 + test_below(&random, 255));
    size_t stored = 0;
    petal_error refusal;
    while (put_through(replica, NULL, "key", value, &refusal) == PETAL_OK)
        EXPECT(++stored < 100);
    if (stored < 4)
        FAIL("after %zu puts: %s", stored, refusal.message);
    EXPECT_FAILURE(PETAL_NO_SPACE, "was refused", put_through(replica, NULL, "other", value, &error));

    petal_log *log = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str("other"), petal_str(value), &error));
    EXPECT_OK(petal_log_append(log, NULL, batch, &error));
    EXPECT_FAILURE(PETAL_NO_SPACE, "was refused", petal_log_close(log, &error));
    petal_batch_free(batch);
}

static void expect_checkpoints_make_room(void)
{
    petal_replica *replica = open_replica(test_path("a"), NULL);
    for (size_t round = 0; round < 3; round++) {
        fill_until_refused(replica);
        EXPECT_OK(petal_compact_range(petal_replica_db(replica), NULL, &error));
        EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    }
    EXPECT_OK(petal_replica_catch_up(replica, &error));
    expect_value(petal_replica_db(replica), "other", NULL);
    EXPECT_OK(petal_replica_close(replica, &error));
}

START_TEST(a_log_leaves_room_for_its_checkpoint_in_the_quota_of_a_server)
{
    start_with_log(1, "jetstream { max_file_store: 4MB }");
    expect_checkpoints_make_room();
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_log_leaves_room_for_its_checkpoint_in_the_quota_of_an_account_on_three_servers)
{
    start_with_log(3, ACCOUNT("max_file: 12MB"));
    expect_checkpoints_make_room();
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_checkpoint_trims_even_its_own_message_if_that_fills_the_log)
{
    start_with_log(1, "jetstream { max_file_store: 4MB }");
    static char value[700000];
    memset(value, 'x', sizeof value - 1);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    for (size_t round = 0; round < 3; round++) {
        EXPECT_OK(put_through(replica, NULL, "key", value, &error));
        EXPECT_STATUS(PETAL_NO_SPACE, put_through(replica, NULL, "other", value, &error));
        EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
        petal_replica *other = open_replica(test_path("b"), NULL);
        EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(other)) == 1);
        EXPECT_OK(petal_replica_close(other, &error));
    }
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(an_account_that_requires_a_limit_gets_one_for_each_stream)
{
    cluster_start(&servers, test_path("servers"), 1, ACCOUNT("max_file: 8MB, max_bytes_required: true"));
    const char *url = log_url();
    EXPECT_FAILURE(PETAL_INVALID, "--max-bytes", petal_log_create(url, NULL, &error));
    EXPECT_FAILURE(PETAL_INVALID, "64 KiB", petal_log_create(url, PETAL_REPLICA(.max_bytes = 100), &error));
    EXPECT_FAILURE(PETAL_NO_SPACE, "no room",
                   petal_log_create(url, PETAL_REPLICA(.max_bytes = 1 << 30), &error));
    /* The checkpoints' share would fit, and must not stay behind. */
    EXPECT_STATUS(PETAL_NO_SPACE, petal_log_create(url, PETAL_REPLICA(.max_bytes = 10 << 20), &error));
    EXPECT(js_GetStreamInfo(&(jsStreamInfo *){0}, cluster_client(&servers), CHECKPOINTS, NULL, NULL) ==
           NATS_NOT_FOUND);
    EXPECT_OK(petal_log_create(url, PETAL_REPLICA(.max_bytes = 4 << 20), &error));
    EXPECT_OK(petal_log_create(url, NULL, &error));
    expect_checkpoints_make_room();

    petal_replica *replica = open_replica(test_path("a"), NULL);
    fill_until_refused(replica);
    const uint64_t first = log_info().first_index;
    EXPECT_FAILURE(PETAL_INVALID, "checkpoint first",
                   petal_log_create(url, PETAL_REPLICA(.max_bytes = 2 << 20), &error));
    EXPECT_OK(petal_log_create(url, PETAL_REPLICA(.max_bytes = 8 << 20), &error));
    fill_until_refused(replica);
    EXPECT(log_info().first_index == first);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

static void expect_refused_everywhere(petal_status status, const char *words)
{
    petal_log *log = NULL;
    petal_replica *replica = NULL;
    EXPECT_FAILURE(status, words, petal_log_create(log_url(), NULL, &error));
    EXPECT_FAILURE(status, words, petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_FAILURE(status, words, petal_replica_open(test_path("b"), log_url(), NULL, &replica, &error));
}

START_TEST(a_stream_that_would_drop_messages_is_refused)
{
    start_with_log(1, NULL);
    static const char *const settings[] = {"max_age", "max_msgs_per_subject", "discard", "retention",
                                           "memory"};
    for (size_t i = 0; i < 2 * 5; i++) {
        const char *stream = i < 5 ? LOG_NAME : CHECKPOINTS;
        jsStreamInfo *info = stream_info(stream);
        jsStreamConfig changed = *info->Config;
        changed.MaxAge = i % 5 == 0 ? INT64_C(3600000000000) : 0;
        changed.MaxMsgsPerSubject = i % 5 == 1 ? 1000 : -1;
        changed.Discard = i % 5 == 2 ? js_DiscardOld : js_DiscardNew;
        changed.Retention = i % 5 == 3 ? js_InterestPolicy : js_LimitsPolicy;
        changed.Storage = i % 5 == 4 ? js_MemoryStorage : js_FileStorage;
        changed.MaxBytes = 1 << 20;
        jsCtx *client = cluster_client(&servers);
        EXPECT(js_DeleteStream(client, stream, NULL, NULL) == NATS_OK);
        EXPECT(js_AddStream(NULL, client, &changed, NULL, NULL) == NATS_OK);
        expect_refused_everywhere(PETAL_INVALID, settings[i % 5]);
        EXPECT(js_DeleteStream(client, stream, NULL, NULL) == NATS_OK);
        EXPECT(js_AddStream(NULL, client, info->Config, NULL, NULL) == NATS_OK);
        jsStreamInfo_Destroy(info);
    }

    petal_replica *replica = open_replica(test_path("a"), NULL);
    jsStreamInfo *info = stream_info(LOG_NAME);
    info->Config->MaxMsgsPerSubject = 1000;
    update_stream(info);
    AWAIT(petal_replica_get_state(replica, NULL, NULL) != PETAL_OK);
    EXPECT_FAILURE(PETAL_INVALID, "max_msgs_per_subject", put_through(replica, NULL, "key", "value", &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

static int64_t count_consumers(void)
{
    jsStreamInfo *info = stream_info(LOG_NAME);
    const int64_t count = info->State.Consumers;
    jsStreamInfo_Destroy(info);
    return count;
}

START_TEST(opens_leave_no_consumers_and_more_copies_than_servers_are_refused)
{
    start_with_log(3, ACCOUNT("max_consumers: 10"));
    for (size_t i = 0; i < 12; i++) {
        petal_replica *replica = NULL;
        EXPECT_OK(petal_replica_open(test_path("a"), log_url(), NULL, &replica, &error));
        EXPECT_OK(petal_replica_close(replica, &error));
    }
    EXPECT(count_consumers() < 5); /* The servers may not yet have deleted the last. */

    EXPECT_FAILURE(PETAL_INVALID, "too few servers for 5 copies",
                   petal_log_create(cluster_url(&servers, "five"), PETAL_REPLICA(.copies = 5), &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(an_open_waits_for_a_consumer_to_go)
{
    start_with_log(1, ACCOUNT("max_consumers: 1"));
    jsConsumerConfig brief;
    jsConsumerConfig_Init(&brief);
    brief.InactiveThreshold = INT64_C(500000000);
    EXPECT(js_AddConsumer(NULL, cluster_client(&servers), LOG_NAME, &brief, NULL, NULL) == NATS_OK);
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_cluster_of_nats_2_9_is_refused_and_a_lone_server_is_not)
{
    const char *old = getenv("NATS_2_9_SERVER");
    SKIP_UNLESS(old && *old, "NATS_2_9_SERVER names no server");
    setenv("NATS_SERVER", old, 1);
    start_with_log(1, NULL);
    jsStreamInfo *info = stream_info(LOG_NAME);
    fill_log(0, 100);
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    EXPECT(log_info().first_index == 2 && log_info().last_index == 2);
    cluster_stop(&servers);

    cluster_start(&servers, test_path("three"), 3, NULL);
    EXPECT_FAILURE(PETAL_UNSUPPORTED, "NATS 2.9",
                   petal_log_create(log_url(), PETAL_REPLICA(.timeout_milliseconds = 90000), &error));
    EXPECT(js_GetStreamInfo(&(jsStreamInfo *){0}, cluster_client(&servers), CHECKPOINTS, NULL, NULL) !=
           NATS_OK);
    info->Config->Replicas = 3; /* As release 1.1 would have made it. */
    info->Config->MaxBytes = -1;
    AWAIT(js_AddStream(NULL, cluster_client(&servers), info->Config, NULL, NULL) == NATS_OK);
    jsStreamInfo_Destroy(info);
    expect_refused_everywhere(PETAL_UNSUPPORTED, "NATS 2.9");
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(a_checkpoint_trims_even_its_own_message_if_that_fills_the_log,
           a_log_leaves_room_for_its_checkpoint_in_the_quota_of_a_server,
           a_log_leaves_room_for_its_checkpoint_in_the_quota_of_an_account_on_three_servers,
           an_account_that_requires_a_limit_gets_one_for_each_stream,
           a_stream_that_would_drop_messages_is_refused,
           opens_leave_no_consumers_and_more_copies_than_servers_are_refused,
           an_open_waits_for_a_consumer_to_go, a_cluster_of_nats_2_9_is_refused_and_a_lone_server_is_not)
