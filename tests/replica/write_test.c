/* Writing through replicas, and through a log alone. */
#include "replica/fixture.h"
#include "replica/publish.h"
#include "replica/replica.h"
#include "replica/stream.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(every_kind_of_write_reaches_every_replica)
{
    start_with_log(1, NULL);
    petal_replica *a = open_replica(test_path("a"), NULL);
    petal_replica *b = open_replica(test_path("b"), PETAL_REPLICA(.store = PETAL_OPTIONS(.mapped = true)));
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    const char *const keys[] = {"apple", "gone", "old/1", "old/2"};
    for (size_t i = 0; i < 4; i++)
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(keys[i]), petal_str("red"), &error));
    EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.expires_at = 1000000000), petal_str("past"), petal_str("x"),
                              &error));
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("count"), 40, &error));
    EXPECT_OK(petal_replica_write(a, PETAL_WRITE(.sync = true), batch, &error));
    expect_value(petal_replica_db(a), "apple", "red"); /* A writer reads its own writes at once. */

    petal_write_result result = {0};
    petal_batch_clear(batch);
    EXPECT_OK(petal_batch_expect(batch, petal_str("apple"), petal_str("red"), &error));
    EXPECT_OK(petal_batch_expect_absent(batch, petal_str("past"), &error));
    EXPECT_OK(petal_batch_delete(batch, NULL, petal_str("gone"), &error));
    EXPECT_OK(petal_batch_delete_prefix(batch, NULL, petal_str("old/"), &error));
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("count"), 2, &error));
    EXPECT_OK(petal_replica_write(b, PETAL_WRITE(.result = &result), batch, &error));
    EXPECT(result.sum_count == 1 && result.sums[0] == 42 && result.failed_index == PETAL_NO_INDEX);

    EXPECT_OK(petal_batch_expect_absent(batch, petal_str("apple"), &error));
    EXPECT_FAILURE(PETAL_CONFLICT, "absent",
                   petal_replica_write(b, PETAL_WRITE(.result = &result), batch, &error));
    EXPECT(result.failed_index == 5 && strcmp(result.failed_key.data, "apple") == 0 && result.sum_count == 0);
    petal_batch_clear(batch);
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("apple"), 1, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_replica_write(a, NULL, batch, &error));
    EXPECT_OK(petal_replica_write(a, NULL, NULL, &error));

    EXPECT_OK(petal_replica_catch_up(b, &error));
    EXPECT(expect_equal_contents(petal_replica_db(a), petal_replica_db(b)) == 2);
    expect_value(petal_replica_db(a), "count", "42");
    petal_replica_state state;
    EXPECT_OK(petal_replica_get_state(b, &state, &error));
    EXPECT(state.applied_index == 5 && state.last_index == 5 && !state.stopped);
    petal_write_result_free(&result);
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(a, &error));
    EXPECT_OK(petal_replica_close(b, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_time_to_live_goes_with_a_put_and_not_with_a_whole_batch)
{
    start_with_log(1, NULL);
    petal_replica *a = open_replica(test_path("a"), NULL);
    petal_log *log = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    petal_write_options *options = PETAL_WRITE(.ttl_ms = 1);
    EXPECT_FAILURE(PETAL_INVALID, ".ttl_ms", petal_replica_write(a, options, NULL, &error));
    EXPECT_FAILURE(PETAL_INVALID, ".ttl_ms", petal_log_append(log, options, NULL, &error));

    EXPECT_OK(put_through(a, options, "brief", "x", &error));
    EXPECT_OK(put_through(a, PETAL_WRITE(.ttl_ms = 3600000), "lasting", "x", &error));
    nats_Sleep(1);
    petal_replica *b = open_replica(test_path("b"), NULL);
    expect_value(petal_replica_db(b), "brief", NULL);
    expect_value(petal_replica_db(b), "lasting", "x");

    options->struct_size = offsetof(petal_write_options, ttl_ms); /* As release 1.1 has it. */
    EXPECT_OK(petal_replica_write(a, options, NULL, &error));
    EXPECT_OK(petal_log_append(log, options, NULL, &error));
    EXPECT_OK(petal_log_close(log, &error));
    EXPECT_OK(petal_replica_close(a, &error));
    EXPECT_OK(petal_replica_close(b, &error));
    cluster_stop(&servers);
}
END_TEST

#define CONTESTED_KEYS 100

typedef struct contender {
    petal_replica *replica;
    pthread_t thread;
    char name[2];
    size_t wins;
} contender;

static void *contend(void *argument)
{
    contender *self = argument;
    for (size_t i = 0; i < CONTESTED_KEYS; i++) {
        char key[16];
        (void)snprintf(key, sizeof key, "%zu", i);
        const petal_status status =
            put_through(self->replica, PETAL_WRITE(.if_absent = true), key, self->name, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_EXISTS);
        if (status == PETAL_OK)
            expect_value(petal_replica_db(self->replica), key, self->name);
        self->wins += status == PETAL_OK;
    }
    return NULL;
}

START_TEST(of_those_who_insert_one_key_exactly_one_wins)
{
    start_with_log(1, NULL);
    petal_replica *replicas[] = {open_replica(test_path("a"), NULL), open_replica(test_path("b"), NULL)};
    contender contenders[8];
    for (size_t i = 0; i < 8; i++) {
        contenders[i] = (contender){.replica = replicas[i % 2], .name = {(char)('a' + i)}};
        EXPECT(pthread_create(&contenders[i].thread, NULL, contend, &contenders[i]) == 0);
    }
    size_t wins = 0;
    for (size_t i = 0; i < 8; i++) {
        pthread_join(contenders[i].thread, NULL);
        wins += contenders[i].wins;
    }
    EXPECT(wins == CONTESTED_KEYS);
    EXPECT(expect_equal_contents(petal_replica_db(replicas[0]), petal_replica_db(replicas[1])) ==
           CONTESTED_KEYS);
    EXPECT_OK(petal_replica_close(replicas[0], &error));
    EXPECT_OK(petal_replica_close(replicas[1], &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(the_largest_batch_fits_and_a_larger_one_is_not_sent)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    petal_log *log = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    const size_t limit = (size_t)log_info().max_batch_size;
    void *value = calloc(1, limit);
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str("k"), (petal_slice){value, limit - 6}, &error));
    EXPECT(petal_batch_size(batch) == limit);
    for (size_t i = 0; i < 20; i++) /* More than one pull holds. */
        EXPECT_OK(petal_log_append(log, NULL, batch, &error));
    EXPECT_OK(petal_log_flush(log, &error));
    EXPECT_OK(petal_replica_write(replica, NULL, batch, &error));

    EXPECT_OK(petal_batch_delete(batch, NULL, petal_str(""), &error));
    EXPECT_FAILURE(PETAL_INVALID, "too large", petal_replica_write(replica, NULL, batch, &error));
    EXPECT_FAILURE(PETAL_INVALID, "too large", petal_log_append(log, NULL, batch, &error));
    petal_batch_clear(batch);
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("n"), 1, &error));
    EXPECT_FAILURE(PETAL_INVALID, "by a replica", petal_log_append(log, NULL, batch, &error));
    EXPECT_OK(petal_log_close(log, &error));
    EXPECT(log_info().last_index == 21);
    free(value);
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_batch_that_overtakes_another_is_put_behind_it_again)
{
    start_with_log(1, NULL);
    petal_log *log = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    static const char padding[4000];
    set_max_message_size(2000); /* So the first batch is turned away, and the second is not. */
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str("key"), petal_str("first"), &error));
    EXPECT_OK(
        petal_batch_put(batch, NULL, petal_str("padding"), (petal_slice){padding, sizeof padding}, &error));
    EXPECT_OK(petal_log_append(log, NULL, batch, &error));
    petal_batch_clear(batch);
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str("key"), petal_str("second"), &error));
    EXPECT_OK(petal_log_append(log, NULL, batch, &error));
    AWAIT(log_info().last_index == 1);
    set_max_message_size(-1);
    EXPECT_OK(petal_log_close(log, &error));

    petal_replica *replica = open_replica(test_path("a"), NULL);
    expect_value(petal_replica_db(replica), "key", "second");
    expect_value(petal_replica_db(replica), "padding", "");
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_copy_counts_neither_inside_the_duplicate_window_nor_after_it)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_add(batch, NULL, petal_str("count"), 1, &error));
    EXPECT_OK(petal_replica_write(replica, NULL, batch, &error));

    natsMsg *stored = NULL;
    pt_message message;
    EXPECT(js_GetMsg(&stored, cluster_client(&servers), LOG_NAME, 1, NULL, NULL) == NATS_OK);
    EXPECT_OK(pt_message_decode(pt_bytes_of(stored), log_info().log_id, &message, &error));
    const uint64_t arrived = (uint64_t)natsMsg_GetTime(stored) / PT_NANOSECONDS_PER_SECOND;
    EXPECT(message.not_after > arrived && message.not_after < arrived + PT_DUPLICATE_WINDOW_MS / 1000);

    pt_publication copy;
    EXPECT_OK(
        pt_publish_new(&replica->connection, &message, natsMsg_GetSubject(stored), NULL, &copy, &error));
    EXPECT(log_info().last_index == 1);

    /* As the same message would look two minutes on, when the servers have forgotten its id. */
    message.not_after -= PT_DUPLICATE_WINDOW_MS / 1000;
    EXPECT_OK(pt_publication_init(&copy, &message, "unused", NULL, &error));
    publish_raw(NULL, pt_bytes_of(copy.message));
    EXPECT_OK(petal_replica_catch_up(replica, &error));
    EXPECT(log_info().last_index == 2);
    expect_value(petal_replica_db(replica), "count", "1");
    pt_publication_deinit(&copy);
    natsMsg_Destroy(stored);
    petal_batch_free(batch);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_writer_whose_message_came_late_sends_it_afresh)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    pthread_mutex_lock(&replica->mutex);
    replica->server_time -= 3600; /* As if this machine had slept for an hour. */
    pthread_mutex_unlock(&replica->mutex);
    EXPECT_OK(put_through(replica, PETAL_WRITE(.if_absent = true), "key", "value", &error));
    expect_value(petal_replica_db(replica), "key", "value");
    EXPECT(log_info().last_index == 2);
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_disk_that_fails_is_tried_again_and_nothing_is_skipped)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("a"), NULL);
    struct rlimit usual;
    EXPECT(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}) == 0);
    fill_log(0, 500);
    petal_replica_state state;
    AWAIT(petal_replica_get_state(replica, &state, NULL) != PETAL_OK);
    EXPECT(!state.stopped && state.applied_index == 0);

    EXPECT(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    EXPECT_OK(petal_replica_catch_up(replica, &error));
    EXPECT_OK(petal_replica_get_state(replica, NULL, &error));
    petal_replica *other = open_replica(test_path("b"), NULL);
    EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(other)) == 500);
    EXPECT_OK(petal_replica_close(other, &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(the_store_is_written_by_the_log_alone_and_read_by_anyone)
{
    start_with_log(1, NULL);
    const char *path = test_path("a");
    petal_replica *replica = open_replica(path, NULL);
    petal_replica *second = NULL;
    petal_db *db = NULL;
    EXPECT_STATUS(PETAL_READ_ONLY,
                  petal_put(petal_replica_db(replica), NULL, petal_str("k"), petal_str("v"), &error));
    EXPECT_STATUS(PETAL_BUSY, petal_replica_open(path, log_url(), NULL, &second, &error));
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = true), &db, &error));

    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(petal_replica_db(replica), NULL, &iter, &error));
    EXPECT_STATUS(PETAL_BUSY, petal_replica_close(replica, &error));
    petal_iter_free(iter);
    EXPECT_OK(put_through(replica, NULL, "key", "value", &error));
    EXPECT_OK(petal_refresh(db, &error));
    expect_value(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));

    const pid_t child = fork();
    if (child == 0)
        _exit(petal_replica_catch_up(replica, NULL) != PETAL_INVALID ||
              petal_replica_close(replica, NULL) != PETAL_OK);
    int ended = -1;
    EXPECT(waitpid(child, &ended, 0) == child && ended == 0);
    EXPECT_OK(petal_replica_close(replica, &error));

    EXPECT_FAILURE(PETAL_READ_ONLY, "detach", petal_open(path, NULL, &db, &error));
    EXPECT_OK(petal_detach(path, &error));
    EXPECT_FAILURE(PETAL_EXISTS, "did not come from",
                   petal_replica_open(path, log_url(), NULL, &second, &error));
    EXPECT_OK(petal_open(path, NULL, &db, &error));
    expect_value(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
    cluster_stop(&servers);
}
END_TEST

/* XXH64's published values for these two inputs are ef46db3751d8e999 and 44bc2cf5ad770999. */
START_TEST(the_hash_of_keys_over_logs_is_fixed)
{
    EXPECT(petal_replica_shard(petal_str(NULL), 1000) == UINT64_C(0xef46db3751d8e999) % 1000);
    EXPECT(petal_replica_shard(petal_str("abc"), 1000003) == UINT64_C(0x44bc2cf5ad770999) % 1000003);
    EXPECT(petal_replica_shard(petal_str("abc"), 1) == 0 && petal_replica_shard(petal_str("abc"), 0) == 0);
}
END_TEST

TEST_SUITE(every_kind_of_write_reaches_every_replica,
           a_time_to_live_goes_with_a_put_and_not_with_a_whole_batch,
           of_those_who_insert_one_key_exactly_one_wins, the_largest_batch_fits_and_a_larger_one_is_not_sent,
           a_batch_that_overtakes_another_is_put_behind_it_again,
           a_copy_counts_neither_inside_the_duplicate_window_nor_after_it,
           a_writer_whose_message_came_late_sends_it_afresh,
           a_disk_that_fails_is_tried_again_and_nothing_is_skipped,
           the_store_is_written_by_the_log_alone_and_read_by_anyone, the_hash_of_keys_over_logs_is_fixed)
