#include "replica/fixture.h"

cluster servers;

const char *log_url(void)
{
    static _Thread_local char url[sizeof servers.url];
    (void)snprintf(url, sizeof url, "nats://%s/" LOG_NAME, servers.hosts);
    return url;
}

void start_with_log(size_t server_count, const char *settings)
{
    cluster_start(&servers, test_path("servers"), server_count, settings);
    EXPECT_OK(petal_log_create(log_url(), PETAL_REPLICA(.timeout_milliseconds = 90000), &error));
}

petal_replica *open_replica(const char *path, const petal_replica_options *options)
{
    petal_replica *replica = NULL;
    EXPECT_OK(petal_replica_open(path, log_url(), options, &replica, &error));
    EXPECT_OK(petal_replica_catch_up(replica, &error));
    return replica;
}

petal_status put_through(petal_replica *replica, const petal_write_options *put_options, const char *key,
                         const char *value, petal_error *error)
{
    petal_batch *batch = NULL;
    EXPECT(petal_batch_new(&batch, NULL) == PETAL_OK);
    EXPECT(petal_batch_put(batch, put_options, petal_str(key), petal_str(value), NULL) == PETAL_OK);
    const petal_status status = petal_replica_write(replica, NULL, batch, error);
    petal_batch_free(batch);
    return status;
}

void fill_log(size_t first, size_t end)
{
    petal_log *log = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (size_t i = first; i < end; i++) {
        char key[32];
        uint8_t value[100];
        uint64_t random = i;
        (void)snprintf(key, sizeof key, "key%08zu", i);
        for (size_t j = 0; j < sizeof value; j++)
            value[j] = (uint8_t)test_below(&random, 256);
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(key), (petal_slice){value, sizeof value}, &error));
        if (petal_batch_count(batch) == 50 || i + 1 == end) {
            EXPECT_OK(petal_log_append(log, NULL, batch, &error));
            petal_batch_clear(batch);
        }
    }
    petal_batch_free(batch);
    EXPECT_OK(petal_log_close(log, &error));
}

void expect_value(petal_db *db, const char *key, const char *value)
{
    petal_buffer found = {0};
    const petal_status status = petal_get(db, NULL, petal_str(key), &found, NULL);
    if (status != (value ? PETAL_OK : PETAL_NOT_FOUND) || (value && strcmp(found.data, value) != 0))
        FAIL("%s is %s, not %s", key,
             status == PETAL_OK ? (const char *)found.data : petal_status_name(status),
             value ? value : "absent");
    petal_buffer_free(&found);
}

static bool are_equal(petal_slice a, petal_slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

size_t expect_equal_contents(petal_db *a, petal_db *b)
{
    petal_iter *left = NULL;
    petal_iter *right = NULL;
    EXPECT_OK(petal_iter_new(a, NULL, &left, &error));
    EXPECT_OK(petal_iter_new(b, NULL, &right, &error));
    size_t count = 0;
    petal_status status = petal_iter_first(left, NULL);
    EXPECT_STATUS(status, petal_iter_first(right, &error));
    for (; status == PETAL_OK; count++) {
        const petal_slice key = petal_iter_key(left);
        if (!are_equal(key, petal_iter_key(right)) ||
            !are_equal(petal_iter_value(left), petal_iter_value(right)) ||
            petal_iter_expiry(left) != petal_iter_expiry(right))
            FAIL("the stores differ at %.*s", (int)key.size, (const char *)key.data);
        status = petal_iter_next(left, NULL);
        EXPECT_STATUS(status, petal_iter_next(right, &error));
    }
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(left);
    petal_iter_free(right);
    return count;
}

petal_log_info log_info(void)
{
    petal_log *log = NULL;
    petal_log_info info;
    EXPECT_OK(petal_log_open(log_url(), NULL, &log, &error));
    EXPECT_OK(petal_log_get_info(log, &info, &error));
    EXPECT_OK(petal_log_close(log, &error));
    return info;
}

petal_status make_checkpoint(const char *path, const petal_checkpoint_options *options, petal_error *error)
{
    petal_log *log = NULL;
    petal_status status = petal_log_open(log_url(), NULL, &log, error);
    if (status == PETAL_OK)
        status = petal_log_checkpoint(log, options, path, error);
    EXPECT(petal_log_close(log, NULL) == PETAL_OK);
    return status;
}

jsStreamInfo *stream_info(const char *stream)
{
    jsStreamInfo *info = NULL;
    AWAIT(js_GetStreamInfo(&info, cluster_client(&servers), stream, NULL, NULL) == NATS_OK);
    return info;
}

void update_stream(jsStreamInfo *changed)
{
    EXPECT(js_UpdateStream(NULL, cluster_client(&servers), changed->Config, NULL, NULL) == NATS_OK);
    jsStreamInfo_Destroy(changed);
}

void publish_raw(const char *subject, petal_slice bytes)
{
    jsStreamInfo *info = stream_info(LOG_NAME);
    EXPECT(js_Publish(NULL, cluster_client(&servers), subject ? subject : info->Config->Subjects[0],
                      bytes.data, (int)bytes.size, NULL, NULL) == NATS_OK);
    jsStreamInfo_Destroy(info);
}

void set_max_message_size(int32_t size)
{
    jsStreamInfo *info = stream_info(LOG_NAME);
    info->Config->MaxMsgSize = size;
    update_stream(info);
}
