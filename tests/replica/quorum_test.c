/* Three servers, of which one or two are lost, or the link between two. */
#include "replica/fixture.h"

START_TEST(without_a_quorum_reads_go_on_and_a_write_says_that_its_outcome_is_unknown)
{
    start_with_log(3, NULL);
    const size_t leader = cluster_leader(&servers, LOG_NAME);
    EXPECT(log_info().copies == 3);
    petal_replica *patient = open_replica(test_path("a"), PETAL_REPLICA(.timeout_milliseconds = 90000));
    EXPECT_OK(put_through(patient, NULL, "key", "value", &error));
    petal_replica *hasty = open_replica(test_path("b"), PETAL_REPLICA(.timeout_milliseconds = 4000));

    /* The leader goes on believing in itself for ten seconds. */
    cluster_kill(&servers, (leader + 1) % 3);
    cluster_kill(&servers, (leader + 2) % 3);
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("count"), 1, &error));
    EXPECT_FAILURE(PETAL_TIMED_OUT, "outcome of the write is unknown",
                   petal_replica_write(hasty, NULL, batch, &error));
    EXPECT_FAILURE(PETAL_TIMED_OUT, "timed out", petal_replica_catch_up(hasty, &error));
    expect_value(petal_replica_db(hasty), "key", "value");
    petal_replica_state state;
    EXPECT_OK(petal_replica_get_state(hasty, &state, &error));
    EXPECT(state.silent_milliseconds > 4000);

    /* That write was sent several times, and now counts once or not at all. */
    cluster_restart(&servers, (leader + 1) % 3);
    petal_write_result result = {0};
    EXPECT_OK(petal_replica_write(patient, PETAL_WRITE(.result = &result), batch, &error));
    EXPECT(result.sums[0] == 1 || result.sums[0] == 2);
    AWAIT(petal_replica_catch_up(hasty, NULL) == PETAL_OK);
    EXPECT(expect_equal_contents(petal_replica_db(hasty), petal_replica_db(patient)) == 2);
    petal_write_result_free(&result);
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(hasty, &error));
    EXPECT_OK(petal_replica_close(patient, &error));
    cluster_stop(&servers);
}
END_TEST

static size_t size_of_first_value(petal_replica *replica)
{
    petal_buffer value = {0};
    EXPECT_OK(petal_get(petal_replica_db(replica), NULL, petal_str("key00000000"), &value, &error));
    const size_t size = value.size;
    petal_buffer_free(&value);
    return size;
}

/* Cuts a server off from the leader, and publishes a message of the log again through it, as soon as it can.
 */
static bool cut_and_write_again(size_t server, uint64_t index, size_t old_leader)
{
    natsMsg *message = NULL;
    natsConnection *nats = NULL;
    jsCtx *client = NULL;
    EXPECT(js_GetMsg(&message, cluster_client(&servers), LOG_NAME, index, NULL, NULL) == NATS_OK);
    char host[32];
    (void)snprintf(host, sizeof host, "127.0.0.1:%d", servers.servers[server].port);
    EXPECT(natsConnection_ConnectTo(&nats, host) == NATS_OK &&
           natsConnection_JetStream(&client, nats, NULL) == NATS_OK);
    cluster_cut_link(&servers, old_leader, server, false);
    bool is_written = false;
    for (const int64_t start = nats_Now(); !is_written && nats_Now() - start < 30000; nats_Sleep(2))
        is_written = js_Publish(NULL, client, natsMsg_GetSubject(message), natsMsg_GetData(message),
                                natsMsg_GetDataLength(message), NULL, NULL) == NATS_OK;
    jsCtx_Destroy(client);
    natsConnection_Destroy(nats);
    natsMsg_Destroy(message);
    return is_written;
}

/* The server that is cut off stands for election, and the third votes for it. The old leader learns of that
 * only with its next heartbeat, up to a second later, so the write must not wait for any pause between
 * retries. */
START_TEST(catching_up_beside_a_deposed_leader_misses_no_write)
{
    start_with_log(3, NULL);
    fill_log(0, 1);
    const size_t old = cluster_leader(&servers, LOG_NAME);
    const size_t rival = (old + 1) % 3;
    petal_replica *reader = NULL;
    AWAIT(petal_replica_open(test_path("a"), cluster_url_of(&servers, old, LOG_NAME),
                             PETAL_REPLICA(.timeout_milliseconds = 2000), &reader, NULL) == PETAL_OK);
    AWAIT(put_through(reader, NULL, "key00000000", "old", NULL) == PETAL_OK);
    cluster_leader(&servers, LOG_NAME);

    const bool is_written = cut_and_write_again(rival, 1, old);
    if (is_written && petal_replica_catch_up(reader, NULL) == PETAL_OK)
        EXPECT(size_of_first_value(reader) == 100);
    cluster_mend_link(&servers, old, rival);
    AWAIT(petal_replica_catch_up(reader, NULL) == PETAL_OK);
    if (is_written)
        EXPECT(size_of_first_value(reader) == 100);
    else
        test_skip("these servers elected no new leader while the link was cut");
    EXPECT_OK(petal_replica_close(reader, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_pipeline_keeps_its_order_through_the_loss_of_the_leader)
{
    start_with_log(3, NULL);
    const size_t leader = cluster_leader(&servers, LOG_NAME);
    const petal_replica_options *options = PETAL_REPLICA(.timeout_milliseconds = 60000);
    petal_log *log = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), options, &log, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    /* Each batch deletes the key of the one before, so any that lands late leaves its own behind. */
    for (int i = 1; i <= 500; i++) {
        char key[16];
        petal_batch_clear(batch);
        (void)snprintf(key, sizeof key, "%d", i - 1);
        EXPECT_OK(petal_batch_delete(batch, NULL, petal_str(key), &error));
        (void)snprintf(key, sizeof key, "%d", i);
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(key), petal_str("x"), &error));
        EXPECT_OK(petal_log_append(log, NULL, batch, &error));
        if (i == 250)
            cluster_kill(&servers, leader);
    }
    EXPECT_OK(petal_log_close(log, &error));
    petal_replica *replica = open_replica(test_path("a"), options);
    expect_value(petal_replica_db(replica), "500", "x");
    EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(replica)) == 1);
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(servers_that_crash_after_a_trim_keep_what_it_left)
{
    start_with_log(3, NULL);
    cluster_leader(&servers, LOG_NAME);
    const petal_replica_options *options = PETAL_REPLICA(.timeout_milliseconds = 90000);
    const char *path = test_path("a");
    for (size_t round = 0; round < 2; round++) { /* The second checkpoint also deletes the first. */
        fill_log(round * 20000, round * 20000 + 19000);
        EXPECT_OK(petal_replica_close(open_replica(path, options), &error));
        const uint64_t applied = log_info().last_index;
        fill_log(round * 20000 + 19000, round * 20000 + 20000);
        EXPECT_OK(make_checkpoint(path, NULL, &error));
        EXPECT(log_info().first_index == applied && applied > round * 400 + 380);
    }
    fill_log(40000, 40100);
    publish_raw("petal." LOG_NAME ".checkpoint.abandoned", petal_str("chunk"));
    cluster_leader(&servers, LOG_NAME);
    for (size_t i = 0; i < 3; i++)
        cluster_kill(&servers, i);
    for (size_t i = 0; i < 3; i++)
        cluster_restart(&servers, i);
    cluster_leader(&servers, LOG_NAME);
    cluster_leader(&servers, LOG_NAME "_checkpoints");

    petal_replica *old = open_replica(path, options);
    petal_replica *fresh = open_replica(test_path("b"), options);
    EXPECT(expect_equal_contents(petal_replica_db(old), petal_replica_db(fresh)) == 40100);
    EXPECT_OK(petal_replica_close(old, &error));
    EXPECT_OK(petal_replica_close(fresh, &error));
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(catching_up_beside_a_deposed_leader_misses_no_write,
           servers_that_crash_after_a_trim_keep_what_it_left,
           without_a_quorum_reads_go_on_and_a_write_says_that_its_outcome_is_unknown,
           a_pipeline_keeps_its_order_through_the_loss_of_the_leader)
