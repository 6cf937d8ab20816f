/* What the tests of replicas share: servers with one log, and short ways to write and read. */
#ifndef TESTS_REPLICA_FIXTURE_H
#define TESTS_REPLICA_FIXTURE_H

#include "replica/cluster.h"
#include "replica/wrap.h"
#include "support/test.h"

#include <petal/replica.h>

#define LOG_NAME "keys"

extern cluster servers;

/* Starts the servers, and makes the log. The test ends with cluster_stop(&servers). */
void start_with_log(size_t server_count, const char *settings);
const char *log_url(void);

/* `options` may be NULL. It has caught up. */
petal_replica *open_replica(const char *path, const petal_replica_options *options);

petal_status put_through(petal_replica *replica, const petal_write_options *put_options, const char *key,
                         const char *value, petal_error *error);

/* Keys `first` to before `end`, with values of 100 bytes that do not compress, 50 to a message. */
void fill_log(size_t first, size_t end);

/* NULL for absent. */
void expect_value(petal_db *db, const char *key, const char *value);

/* Returns how many keys each has. */
size_t expect_equal_contents(petal_db *a, petal_db *b);

petal_log_info log_info(void);
petal_status make_checkpoint(const char *path, const petal_checkpoint_options *options, petal_error *error);

/* Through the client alone, with no header. NULL is the log's own subject. */
void publish_raw(const char *subject, petal_slice bytes);

/* The second frees what the first gave. */
jsStreamInfo *stream_info(const char *stream);
void update_stream(jsStreamInfo *changed);

/* Of the stream of the log; -1 for no limit of its own. */
void set_max_message_size(int32_t size);

#define EXPECT_FAILURE(expected, words, call)                                                                \
    do {                                                                                                     \
        petal_error error = {0};                                                                             \
        const petal_status actual_status = (call);                                                           \
        if (actual_status != (expected) || error.status != (expected) || !strstr(error.message, words))      \
            FAIL("%s gave \"%s\": %s; not \"%s\": %s", #call, petal_status_name(actual_status),              \
                 error.message, petal_status_name(expected), words);                                         \
    } while (0)

/* For what other threads and processes bring about. Only a hang takes two minutes. */
#define AWAIT(condition)                                                                                     \
    do {                                                                                                     \
        for (const int64_t await_start = nats_Now(); !(condition); nats_Sleep(10))                           \
            if (nats_Now() - await_start > 120000)                                                           \
                FAIL("waited in vain for %s", #condition);                                                   \
    } while (0)

#endif
