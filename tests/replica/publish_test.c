/* Messages that are lost, turned away or overtaken. The linker sends the library's publishes and purges
 * through here, and also what it applies. */
#include "replica/fixture.h"

#include <pthread.h>
#include <stdatomic.h>

#define CHECKPOINTS LOG_NAME "_checkpoints"
#define TOO_MANY                                                                                             \
    "{\"error\":{\"code\":429,\"err_code\":10167,\"description\":\"too many requests\"},\"seq\":0}"

#define IN_PROCESS "{\"stream\":\"keys\",\"seq\":0,\"duplicate\": true}"

typedef enum fate { DELIVERED, LOST, TURNED_AWAY, ANSWER_LOST, CALLED_DUPLICATE } fate;

static fate (*choose_fate)(const natsMsg *message);
static void (*before_purge)(void);
static _Atomic size_t round_trips;

WRAP(natsStatus, natsConnection_PublishMsg, (natsConnection * nats, natsMsg *message))
{
    const fate chosen = choose_fate ? choose_fate(message) : DELIVERED;
    if (chosen == TURNED_AWAY || chosen == CALLED_DUPLICATE)
        return natsConnection_PublishString(nats, natsMsg_GetReply(message),
                                            chosen == TURNED_AWAY ? TOO_MANY : IN_PROCESS);
    return chosen == LOST ? NATS_OK : real_natsConnection_PublishMsg(nats, message);
}

WRAP(natsStatus, natsConnection_RequestMsg,
     (natsMsg * *answer, natsConnection *nats, natsMsg *message, int64_t wait))
{
    round_trips++;
    const fate chosen = choose_fate ? choose_fate(message) : DELIVERED;
    const char *text = chosen == TURNED_AWAY ? TOO_MANY : IN_PROCESS;
    if (chosen == TURNED_AWAY || chosen == CALLED_DUPLICATE)
        return natsMsg_Create(answer, "answer", NULL, text, (int)strlen(text));
    if (chosen == DELIVERED)
        return real_natsConnection_RequestMsg(answer, nats, message, wait);
    natsMsg *lost = NULL;
    EXPECT(chosen == LOST || real_natsConnection_RequestMsg(&lost, nats, message, 60000) == NATS_OK);
    natsMsg_Destroy(lost);
    return NATS_TIMEOUT;
}

WRAP(natsStatus, js_PurgeStream, (jsCtx * client, const char *stream, jsOptions *options, jsErrCode *code))
{
    void (*const act)(void) = before_purge;
    before_purge = NULL;
    if (act)
        act();
    return real_js_PurgeStream(client, stream, options, code);
}

/* The batches of appender N put "1", "2" and so on under the key "N". */
static _Atomic long last_applied[2];

WRAP(petal_status, petal_apply,
     (petal_db * db, const petal_write_options *options, const petal_log_position *position,
      const petal_batch *batch, petal_error *outcome, petal_error *error))
{
    petal_operation put;
    if (batch && petal_batch_next(batch, &(size_t){0}, &put, NULL) == PETAL_OK && put.key.size == 1) {
        const long expected = ++last_applied[*(const char *)put.key.data - '0'];
        if (strtol(put.value.data, NULL, 10) != expected)
            FAIL("message %" PRIu64 " applies batch %s in place of %ld", position->index,
                 (const char *)put.value.data, expected);
    }
    return real_petal_apply(db, options, position, batch, outcome, error);
}

static void append_numbers(petal_log *log, const char *key, long first, long last)
{
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (long i = first; i <= last; i++) {
        char value[24] = "";
        (void)snprintf(value, sizeof value, "%ld", i);
        petal_batch_clear(batch);
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(key), (petal_slice){value, sizeof value}, &error));
        EXPECT_OK(petal_log_append(log, NULL, batch, &error));
    }
    petal_batch_free(batch);
}

static petal_log *open_log(void)
{
    petal_log *log = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    return log;
}

static void expect_applied(long of_first, long of_second)
{
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    EXPECT(last_applied[0] == of_first && last_applied[1] == of_second);
}

static size_t troubles_left;
static fate trouble;

static fate trouble_the_next(const natsMsg *message)
{
    (void)message;
    return troubles_left && troubles_left-- ? trouble : DELIVERED;
}

static void expect_trouble(size_t count, fate kind)
{
    troubles_left = count;
    trouble = kind;
    choose_fate = trouble_the_next;
}

START_TEST(lost_batches_go_again_together)
{
    start_with_log(1, NULL);
    petal_log *log = open_log();
    expect_trouble(32, LOST);
    append_numbers(log, "0", 1, 200);
    EXPECT_OK(petal_log_close(log, &error));
    EXPECT(round_trips < 8); /* It is 1, unless the machine stalls for seconds. */
    EXPECT(log_info().last_index == 200);
    expect_applied(200, 0);
    cluster_stop(&servers);
}
END_TEST

START_TEST(batches_that_overtake_lost_ones_are_applied_once_and_in_order)
{
    start_with_log(1, NULL);
    petal_log *log = open_log();
    append_numbers(log, "0", 1, 100);
    EXPECT_OK(petal_log_flush(log, &error));
    expect_trouble(3, LOST);
    append_numbers(log, "0", 101, 110);
    AWAIT(log_info().last_index == 107);

    /* A replica that is closed in the middle of a broken chain still knows that it is broken. */
    expect_applied(100, 0);
    append_numbers(log, "0", 111, 1000);
    EXPECT_OK(petal_log_close(log, &error));
    EXPECT(log_info().last_index <= 1000 + 2 * 32);
    expect_applied(1000, 0);
    cluster_stop(&servers);
}
END_TEST

static uint64_t fate_random;

static fate turn_some_away(const natsMsg *message)
{
    (void)message;
    return test_below(&fate_random, 40) ? DELIVERED : TURNED_AWAY;
}

START_TEST(too_many_requests_are_tried_again_by_every_kind_of_publish)
{
    start_with_log(1, NULL);
    petal_log *log = open_log();
    long count = 0;
    choose_fate = turn_some_away;
    FOR_EACH_SEED(seed, 4)
    {
        fate_random = seed;
        append_numbers(log, "0", count + 1, count + 200);
        count += 200;
    }
    expect_trouble(3, TURNED_AWAY);
    append_numbers(log, "1", 1, 1);
    EXPECT_OK(petal_log_close(log, &error));
    expect_applied(count, 1);

    petal_replica *replica = open_replica(test_path("a"), NULL);
    expect_trouble(3, TURNED_AWAY);
    EXPECT_OK(put_through(replica, PETAL_WRITE(.if_absent = true), "key", "value", &error));
    expect_trouble(3, TURNED_AWAY);
    EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    EXPECT(troubles_left == 0);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

static void *append_beside(void *key)
{
    petal_log *log = open_log();
    append_numbers(log, key, 1, 1000);
    EXPECT_OK(petal_log_close(log, &error));
    return NULL;
}

START_TEST(two_appenders_keep_their_orders_and_waste_little)
{
    start_with_log(1, NULL);
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, append_beside, "1") == 0);
    append_beside("0");
    pthread_join(other, NULL);
    EXPECT(log_info().last_index <= 2 * (1000 * 5 / 4 + 32));
    expect_applied(1000, 1000);
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_refusal_is_no_refusal_while_an_earlier_copy_is_unanswered)
{
    start_with_log(1, NULL);
    static char value[4000];
    memset(value, 'x', sizeof value - 1);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    set_max_message_size(2000);
    EXPECT_FAILURE(PETAL_INVALID, "was refused", put_through(replica, NULL, "key", value, &error));
    expect_trouble(1, LOST);
    EXPECT_FAILURE(PETAL_IO, "is unknown", put_through(replica, NULL, "key", value, &error));
    expect_trouble(2, ANSWER_LOST);
    EXPECT_OK(put_through(replica, PETAL_WRITE(.if_absent = true), "key", "value", &error));
    EXPECT(log_info().last_index == 1);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

static char stuck_id[64];
static size_t until_stuck;

/* As NATS 2.10 treats a message whose leader lost the lead before it was stored, and then won it back. */
static fate call_one_a_duplicate(const natsMsg *message)
{
    const char *id = NULL;
    EXPECT(natsMsgHeader_Get((natsMsg *)message, "Nats-Msg-Id", &id) == NATS_OK);
    if (until_stuck && --until_stuck == 0)
        (void)snprintf(stuck_id, sizeof stuck_id, "%s", id);
    return strcmp(id, stuck_id) == 0 ? CALLED_DUPLICATE : DELIVERED;
}

START_TEST(a_message_that_stays_a_duplicate_of_one_never_stored_goes_again_as_a_new_one)
{
    start_with_log(1, NULL);
    petal_log *log = open_log();
    cluster_pause(&servers, 0); /* So that all but the first are chained. */
    until_stuck = 5;
    choose_fate = call_one_a_duplicate;
    append_numbers(log, "0", 1, 5);
    cluster_resume(&servers, 0);
    EXPECT_OK(petal_log_close(log, &error));
    expect_applied(5, 0);

    jsStreamInfo *info = stream_info(LOG_NAME);
    info->Config->Duplicates = INT64_C(10000000000); /* A write's deadline is at most a quarter of this. */
    update_stream(info);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    until_stuck = 1;
    EXPECT_OK(put_through(replica, PETAL_WRITE(.if_absent = true), "key", "value", &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

/* ---- Checkpoints ---- */

static void (*before_record)(void);

static fate act_before_record(const natsMsg *message)
{
    if (strstr(natsMsg_GetSubject(message), ".record")) {
        choose_fate = NULL;
        before_record();
    }
    return DELIVERED;
}

static void come_between(void)
{
    publish_raw("petal." LOG_NAME ".checkpoint.another", petal_str("chunk"));
}

/* Only a cluster remembers the id of a message that it refused. */
START_TEST(a_commit_that_was_refused_goes_again_under_a_new_id)
{
    start_with_log(3, NULL);
    fill_log(0, 100);
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    before_record = come_between;
    choose_fate = act_before_record;
    EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    EXPECT(!choose_fate && log_info().checkpoint_index > 1);
    cluster_stop(&servers);
}
END_TEST

static void make_log_again(void)
{
    EXPECT(js_DeleteStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT(js_DeleteStream(cluster_client(&servers), CHECKPOINTS, NULL, NULL) == NATS_OK);
    EXPECT_OK(petal_log_create(log_url(), NULL, &error));
    fill_log(0, 50);
    EXPECT_OK(petal_replica_close(open_replica(test_path("new"), NULL), &error));
    EXPECT_OK(make_checkpoint(test_path("new"), NULL, &error));
    fill_log(50, 1000);
}

START_TEST(a_log_that_is_made_again_before_the_trim_is_left_alone)
{
    start_with_log(1, NULL);
    for (size_t round = 0; round < 2; round++) {
        fill_log(0, 250);
        EXPECT_OK(petal_replica_close(open_replica(test_path("old"), NULL), &error));
        before_purge = round ? make_log_again : NULL;
        EXPECT_STATUS(round ? PETAL_CORRUPT : PETAL_OK, make_checkpoint(test_path("old"), NULL, &error));
    }
    EXPECT(log_info().first_index == 1 && log_info().checkpoint_index == 1);
    petal_replica *replica = open_replica(test_path("b"), NULL);
    EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(replica)) == 1000);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

/* It finds no room, takes that of the first, and then dies before its own commit. */
static fate lose_records(const natsMsg *message)
{
    return strstr(natsMsg_GetSubject(message), ".record") ? LOST : DELIVERED;
}

static void take_the_room(void)
{
    petal_log *log = NULL;
    choose_fate = lose_records;
    EXPECT_OK(petal_log_open(log_url(), PETAL_REPLICA(.timeout_milliseconds = 2000), &log, &error));
    EXPECT_STATUS(PETAL_TIMED_OUT, petal_log_checkpoint(log, NULL, test_path("b"), &error));
    EXPECT_OK(petal_log_close(log, &error));
    choose_fate = NULL;
}

START_TEST(abandoned_chunks_give_up_their_room_and_can_then_never_be_committed)
{
    start_with_log(1, NULL);
    fill_log(0, 2000);
    EXPECT_OK(petal_replica_close(open_replica(test_path("a"), NULL), &error));
    EXPECT_OK(petal_replica_close(open_replica(test_path("b"), NULL), &error));
    jsStreamInfo *info = stream_info(CHECKPOINTS);
    info->Config->MaxBytes = 300000; /* Room for one. */
    update_stream(info);

    before_record = take_the_room;
    choose_fate = act_before_record;
    EXPECT_FAILURE(PETAL_CONFLICT, "taken the room", make_checkpoint(test_path("a"), NULL, &error));
    EXPECT(log_info().first_index == 1 && log_info().checkpoint_bytes == 0);

    EXPECT_OK(make_checkpoint(test_path("a"), NULL, &error));
    EXPECT_FAILURE(PETAL_NO_SPACE, "no room for the checkpoint",
                   make_checkpoint(test_path("b"), NULL, &error));
    petal_replica *replica = open_replica(test_path("c"), NULL);
    EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(replica)) == 2000);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(a_message_that_stays_a_duplicate_of_one_never_stored_goes_again_as_a_new_one,
           lost_batches_go_again_together, batches_that_overtake_lost_ones_are_applied_once_and_in_order,
           too_many_requests_are_tried_again_by_every_kind_of_publish,
           two_appenders_keep_their_orders_and_waste_little,
           a_refusal_is_no_refusal_while_an_earlier_copy_is_unanswered,
           a_commit_that_was_refused_goes_again_under_a_new_id,
           a_log_that_is_made_again_before_the_trim_is_left_alone,
           abandoned_chunks_give_up_their_room_and_can_then_never_be_committed)
