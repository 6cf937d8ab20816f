/* What is wrong with a log stops its replicas, and nothing is skipped. */
#include "replica/fixture.h"
#include "replica/message.h"

static petal_replica *start_with_one_key(void)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    EXPECT_OK(put_through(replica, NULL, "key", "value", &error));
    return replica;
}

/* The replica is at message 1, and is closed. */
static void expect_stop(petal_replica *replica, petal_status status, const char *words)
{
    petal_replica_state state;
    AWAIT(petal_replica_get_state(replica, &state, NULL) != PETAL_OK);
    EXPECT(state.stopped && state.applied_index == 1);
    EXPECT_FAILURE(status, words, petal_replica_get_state(replica, NULL, &error));
    EXPECT_FAILURE(status, words, petal_replica_catch_up(replica, &error));
    EXPECT_FAILURE(status, words, put_through(replica, NULL, "key", "other", &error));
    expect_value(petal_replica_db(replica), "key", "value");
    expect_value(petal_replica_db(replica), "key00000000", NULL);
    EXPECT_OK(petal_replica_close(replica, &error));
}

/* It stops a running replica, and then a new one. */
static void expect_message_stops(petal_replica *replica, petal_slice bytes, petal_status status,
                                 const char *words)
{
    publish_raw(NULL, bytes);
    fill_log(0, 1);
    expect_stop(replica, status, words);
    EXPECT_OK(petal_replica_open(test_path("b"), log_url(), NULL, &replica, &error));
    expect_stop(replica, status, words);
    cluster_stop(&servers);
}

START_TEST(a_foreign_message_stops_it)
{
    expect_message_stops(start_with_one_key(), petal_str("hello"), PETAL_CORRUPT, "message 2: it is foreign");
}
END_TEST

START_TEST(an_empty_message_stops_it)
{
    expect_message_stops(start_with_one_key(), petal_str(""), PETAL_CORRUPT, "message 2: it is foreign");
}
END_TEST

static void expect_made_message_stops(pt_message message, bool is_damaged, petal_status status,
                                      const char *words)
{
    petal_replica *replica = start_with_one_key();
    message.log_id += log_info().log_id;
    message.body = petal_str("no batch");
    uint8_t bytes[64];
    pt_message_encode(&message, bytes);
    expect_message_stops(replica, (petal_slice){bytes, pt_message_size(&message) - is_damaged}, status,
                         words);
}

START_TEST(a_damaged_message_stops_it)
{
    expect_made_message_stops((pt_message){.kind = PT_MESSAGE_BATCH}, true, PETAL_CORRUPT,
                              "message 2: it is damaged");
}
END_TEST

START_TEST(a_message_of_another_log_stops_it)
{
    expect_made_message_stops((pt_message){.kind = PT_MESSAGE_BATCH, .log_id = 1}, false, PETAL_CORRUPT,
                              "another log");
}
END_TEST

START_TEST(a_message_without_a_batch_stops_it)
{
    expect_made_message_stops((pt_message){.kind = PT_MESSAGE_BATCH}, false, PETAL_CORRUPT,
                              "not an encoded batch");
}
END_TEST

START_TEST(a_message_of_a_later_release_stops_it)
{
    expect_made_message_stops((pt_message){.kind = (pt_message_kind)7}, false, PETAL_UNSUPPORTED,
                              "later release");
}
END_TEST

START_TEST(every_changed_byte_and_every_cut_is_noticed)
{
    uint8_t bytes[64];
    pt_message message = {PT_MESSAGE_BATCH, true, 1, 2, 3, 4, petal_str("body"), 0, false, 0};
    pt_message_encode(&message, bytes);
    const petal_slice whole = {bytes, pt_message_size(&message)};
    EXPECT_OK(pt_message_decode(whole, 1, &message, &error));
    EXPECT(message.sync && message.sender == 2 && message.number == 3 && message.not_after == 4 &&
           message.body.size == 4);
    for (size_t i = 0; i < whole.size; i++) {
        uint8_t changed[64];
        memcpy(changed, whole.data, whole.size);
        changed[i] ^= 1;
        EXPECT_STATUS(PETAL_CORRUPT,
                      pt_message_decode((petal_slice){changed, whole.size}, 1, &message, &error));
        EXPECT_STATUS(PETAL_CORRUPT, pt_message_decode((petal_slice){whole.data, i}, 1, &message, &error));
    }
}
END_TEST

/* These bytes are in streams, so they never change. */
START_TEST(a_message_has_the_documented_bytes)
{
    static const char start[] = "PTLR\1\4\1\0"
                                "\1\0\0\0\0\0\0\0"
                                "\2\0\0\0\0\0\0\0"
                                "\3\0\0\0\0\0\0\0"
                                "\4\0\0\0\0\0\0\0";
    uint8_t body[PT_CHECKPOINT_SIZE];
    pt_checkpoint_encode(&(pt_checkpoint){.id = 1,
                                          .chunk_count = 2,
                                          .bytes = 3,
                                          .first_chunk = 4,
                                          .last_chunk = 5,
                                          .position = {.index = 6, .time = 7, .check = 8}},
                         body);
    for (size_t i = 0; i < sizeof body; i++)
        EXPECT(body[i] == (i % 8 ? 0 : i / 8 + 1));
    uint8_t bytes[112];
    pt_message message = {PT_MESSAGE_CHECKPOINT, true, 1, 2, 3, 4, {body, sizeof body}, 0, false, 0};
    EXPECT(pt_message_size(&message) == sizeof bytes);
    pt_message_encode(&message, bytes);
    EXPECT(memcmp(bytes, start, 40) == 0);
    EXPECT_OK(pt_message_decode((petal_slice){bytes, sizeof bytes}, 1, &message, &error));
    ck_assert_uint_eq(message.checksum, UINT64_C(0x15d937a48258d8c5));

    pt_message_encode(&(pt_message){.kind = PT_MESSAGE_BATCH, .is_chained = true, .predecessor = 9}, bytes);
    EXPECT(bytes[6] == 2 && bytes[32] == 9);
}
END_TEST

START_TEST(a_gap_stops_it)
{
    const char *path = test_path("a");
    EXPECT_OK(petal_replica_close(start_with_one_key(), &error));
    fill_log(0, 100);
    EXPECT(js_DeleteMsg(cluster_client(&servers), LOG_NAME, 2, NULL, NULL) == NATS_OK);
    petal_replica *replica = NULL;
    EXPECT_FAILURE(PETAL_CORRUPT, "message 2 is missing",
                   petal_replica_open(path, log_url(), NULL, &replica, &error));
    EXPECT_OK(petal_replica_open(test_path("b"), log_url(), NULL, &replica, &error));
    expect_stop(replica, PETAL_CORRUPT, "message 2 is missing");

    EXPECT(js_PurgeStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT_FAILURE(PETAL_CORRUPT, "no checkpoint",
                   petal_replica_open(path, log_url(), NULL, &replica, &error));
    EXPECT_FAILURE(PETAL_CORRUPT, "no checkpoint",
                   petal_replica_open(test_path("c"), log_url(), NULL, &replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_log_that_was_deleted_stops_it)
{
    petal_replica *replica = start_with_one_key();
    EXPECT(js_DeleteStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT_FAILURE(PETAL_CORRUPT, "has been deleted", put_through(replica, NULL, "key", "other", &error));
    expect_stop(replica, PETAL_CORRUPT, "has been deleted");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_log_that_was_made_again_stops_it_and_is_safe_from_old_writers)
{
    petal_replica *replica = start_with_one_key();
    petal_log *old = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), PETAL_REPLICA(.timeout_milliseconds = 1000), &old, &error));
    EXPECT(js_DeleteStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT_OK(petal_log_create(log_url(), NULL, &error));
    fill_log(0, 100);
    expect_stop(replica, PETAL_CORRUPT, "made again");
    EXPECT_FAILURE(PETAL_EXISTS, "made again",
                   petal_replica_open(test_path("a"), log_url(), NULL, &replica, &error));

    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_log_append(old, NULL, batch, &error));
    EXPECT_FAILURE(PETAL_TIMED_OUT, "unknown", petal_log_flush(old, &error));
    EXPECT_FAILURE(PETAL_TIMED_OUT, "unknown", petal_log_append(old, NULL, batch, &error));
    EXPECT_FAILURE(PETAL_TIMED_OUT, "unknown", petal_log_close(old, &error));
    EXPECT(log_info().last_index == 2);
    petal_batch_free(batch);
    cluster_stop(&servers);
}
END_TEST

/* As after a power cut on every server: the stream has the same settings, but not the same past. */
START_TEST(servers_that_lost_what_it_applied_stop_it)
{
    const char *path = test_path("a");
    EXPECT_OK(petal_replica_close(start_with_one_key(), &error));
    jsCtx *client = cluster_client(&servers);
    jsStreamInfo *info = NULL;
    EXPECT(js_GetStreamInfo(&info, client, LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT(js_DeleteStream(client, LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT(js_AddStream(NULL, client, info->Config, NULL, NULL) == NATS_OK);
    jsStreamInfo_Destroy(info);
    petal_replica *replica = NULL;
    EXPECT_FAILURE(PETAL_CORRUPT, "ends at message 0",
                   petal_replica_open(path, log_url(), NULL, &replica, &error));
    fill_log(0, 100);
    EXPECT_FAILURE(PETAL_CORRUPT, "not the one", petal_replica_open(path, log_url(), NULL, &replica, &error));
    EXPECT_FAILURE(PETAL_CORRUPT, "not the one", make_checkpoint(path, NULL, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_server_that_restarts_does_not_stop_it)
{
    petal_replica *replica = start_with_one_key();
    cluster_kill(&servers, 0);
    expect_value(petal_replica_db(replica), "key", "value");
    cluster_restart(&servers, 0);
    EXPECT_OK(put_through(replica, NULL, "key", "other", &error));
    expect_value(petal_replica_db(replica), "key", "other");
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(a_message_has_the_documented_bytes, a_foreign_message_stops_it, an_empty_message_stops_it,
           a_damaged_message_stops_it, a_message_of_another_log_stops_it, a_message_without_a_batch_stops_it,
           a_message_of_a_later_release_stops_it, every_changed_byte_and_every_cut_is_noticed, a_gap_stops_it,
           a_log_that_was_deleted_stops_it, a_log_that_was_made_again_stops_it_and_is_safe_from_old_writers,
           servers_that_lost_what_it_applied_stop_it, a_server_that_restarts_does_not_stop_it)
