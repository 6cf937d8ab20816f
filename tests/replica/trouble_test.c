/* petal-replica when a server, a follower or an earlier command has died, or the log is full. */
#include "replica/command.h"

START_TEST(a_health_check_fails_on_a_dead_follower_and_past_the_greatest_lag)
{
    start_log("");
    EXPECT_FAILURE(REPLICA("status", url, "--check"), 2, "name its DB");
    const process follower = START_REPLICA("follow", url, "db");
    WAIT_UNTIL(has_said(&follower, "following the log"));
    nats_Sleep(3000); /* An idle writer lets go of all but its lock. */
    EXPECT_PRINTS(REPLICA("status", url, "db", "--check", "--max-lag", "0"), "follower    running");
    EXPECT(kill(follower.id, SIGSTOP) == 0 && waitpid(follower.id, NULL, WUNTRACED) == follower.id);
    for (int i = 0; i < 3; i++)
        EXPECT_EXIT(REPLICA("put", url, "key", "value"), 0);
    EXPECT_EXIT(REPLICA("status", url, "db", "--check", "--max-lag", "3"), 0);
    EXPECT(strstr(EXPECT_EXIT(REPLICA("status", url, "db", "--max-lag", "2"), 1)->err, "3 messages behind"));
    EXPECT_PRINTS(REPLICA("checkpoint", url, "db"), "nothing to");
    EXPECT_EXIT(REPLICA("follow", url, "other", "--once"), 0);
    EXPECT_EXIT(REPLICA("checkpoint", url, "other"), 0);
    EXPECT(strstr(EXPECT_EXIT(REPLICA("status", url, "db", "--check"), 1)->err, "trimmed past"));
    EXPECT(kill(follower.id, SIGKILL) == 0);
    process_finish(&follower);

    EXPECT_EXIT(REPLICA("follow", url, "db", "--once"), 0);
    EXPECT_PRINTS(REPLICA("status", url, "db", "--json"),
                  "\"lag\":0,\"needs_checkpoint\":false,\"followed\":false");
    EXPECT(strstr(EXPECT_EXIT(REPLICA("status", url, "db", "--check"), 1)->err, "no process is following"));
    cluster_stop(&servers);
}
END_TEST

/* Even the empty batch by which a replica catches up finds no room. */
START_TEST(a_checkpoint_gets_writes_going_again_in_a_log_that_is_full_to_the_last_byte)
{
    start_servers(3, "");
    EXPECT_FAILURE(REPLICA("init", url, "--max-bytes", "0"), 2, "cannot be 0");
    EXPECT_EXIT(REPLICA("init", url, "--max-bytes", "256KiB", "--timeout", "90s"), 0);
    EXPECT_EXIT(REPLICA("put", url, "key", text_of("%064500d", 0)), 0);
    for (int tries = 0; REPLICA("follow", url, "db", "--once")->status == 0; tries++)
        EXPECT(tries < 20);
    EXPECT_FAILURE(REPLICA("follow", url, "db", "--once"), 3, "is full");
    EXPECT_FAILURE(REPLICA("put", url, "key", "value"), 3, "was refused");
    EXPECT_PRINTS(REPLICA("checkpoint", url, "db"), "checkpoint of");
    EXPECT_EXIT(REPLICA("put", url, "key", "value", "--db", "db"), 0);
    cluster_stop(&servers);
}
END_TEST

/* Catching up would put a message in the place of the seed. */
START_TEST(a_seeding_that_was_interrupted_goes_on_in_a_cluster)
{
    start_servers(3, "");
    EXPECT_EXIT(REPLICA("init", url, "--timeout", "90s"), 0);
    EXPECT_EXIT(PETAL("put", "plain", "key", "value"), 0);
    EXPECT_EXIT(PETAL("backup", "plain", "seed"), 0);
    const char *id = strstr(EXPECT_EXIT(REPLICA("status", url), 0)->out, "log id") + strlen("log id");
    petal_db *db = NULL;
    EXPECT_OK(petal_open("seed", PETAL_OPTIONS(.replica = true), &db, &error));
    EXPECT_OK(petal_apply(db, NULL, &(petal_log_position){.log_id = strtoull(id, NULL, 16), .check = 1}, NULL,
                          NULL, &error));
    EXPECT_OK(petal_close(db, &error));
    EXPECT_FAILURE(REPLICA("follow", url, "seed", "--once"), 2, "checkpoint again");
    EXPECT_EXIT(REPLICA("checkpoint", url, "seed"), 0);
    expect_same_as_plain("new");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_load_outlasts_a_restart_of_the_server)
{
    start_log("max_payload: 4096");
    const process load = START_REPLICA("load", url, "-", "--json");
    process_feed(&load, petal_str(numbered_rows(0, 100)));
    WAIT_UNTIL(status_figure(NULL, "last_index") > 0);
    cluster_pause(&servers, 0);
    process_feed(&load,
                 petal_str(numbered_rows(100, 10000))); /* More than the pipe holds, so some are sent. */
    cluster_kill(&servers, 0);
    cluster_restart(&servers, 0);
    const char *summary = EXPECT_EXIT(process_finish(&load), 0)->out;
    EXPECT(json_number_at(summary, "stored") == 10100);
    EXPECT(status_figure(NULL, "last_index") <= (uint64_t)json_number_at(summary, "messages") + 32);
    EXPECT_EXIT(REPLICA("follow", url, "db", "--once"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "10100\n");
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_follower_says_when_it_loses_touch_and_fails_when_it_stops)
{
    start_log("");
    const process follower = START_REPLICA("follow", url, "db");
    WAIT_UNTIL(has_said(&follower, "following the log"));
    cluster_kill(&servers, 0);
    WAIT_UNTIL(has_said(&follower, "lost touch"));
    cluster_restart(&servers, 0);
    WAIT_UNTIL(has_said(&follower, "in touch with the log again"));

    jsCtx *client = cluster_client(&servers);
    jsStreamInfo *stream = NULL;
    EXPECT(js_GetStreamInfo(&stream, client, "fruit", NULL, NULL) == NATS_OK);
    EXPECT(js_Publish(NULL, client, stream->Config->Subjects[0], "foreign", 7, NULL, NULL) == NATS_OK);
    jsStreamInfo_Destroy(stream);
    EXPECT_FAILURE(process_finish(&follower), 4, "message 1");
    EXPECT_FAILURE(REPLICA("follow", url, "db", "--once"), 4, "message 1");
    cluster_stop(&servers);
}
END_TEST

CLI_SUITE(a_health_check_fails_on_a_dead_follower_and_past_the_greatest_lag,
          a_checkpoint_gets_writes_going_again_in_a_log_that_is_full_to_the_last_byte,
          a_seeding_that_was_interrupted_goes_on_in_a_cluster, a_load_outlasts_a_restart_of_the_server,
          a_follower_says_when_it_loses_touch_and_fails_when_it_stops)
