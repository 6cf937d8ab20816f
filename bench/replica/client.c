#include "client.h"

#include <nats/nats.h>
#include <stdlib.h>

#define WAIT_MS 60000
#define BARE_STREAM "bare"

struct client {
    const char *servers;
    natsConnection *connection;
    jsCtx *streams;
    natsMsg **messages;
    size_t message_count;
};

static void must(natsStatus status)
{
    if (status != NATS_OK)
        stop(phrase_of("the NATS client: %s", natsStatus_GetText(status)).text);
}

static jsCtx *new_context(const client *self, int window)
{
    jsOptions options;
    must(jsOptions_Init(&options));
    options.Wait = options.PublishAsync.StallWait = WAIT_MS;
    options.PublishAsync.MaxPending = window;
    jsCtx *context = NULL;
    must(natsConnection_JetStream(&context, self->connection, &options));
    return context;
}

/* `run` names the servers server1 to server3, in the order of the URL. */
static phrase server_url(const char *servers, size_t number)
{
    const char *host = strrchr(servers, '/') + 1;
    while (--number > 0 && strchr(host, ','))
        host = strchr(host, ',') + 1;
    return phrase_of("nats://%.*s", (int)strcspn(host, ","), host);
}

static client *connect_to(const char *servers, const char *url)
{
    client *self = allocate(1, sizeof *self);
    self->servers = servers;
    natsOptions *options = NULL;
    must(natsOptions_Create(&options));
    must(natsOptions_SetURL(options, url));
    must(natsOptions_SetSendAsap(options, true));
    must(natsConnection_Connect(&self->connection, options));
    natsOptions_Destroy(options);
    self->streams = new_context(self, 0);
    return self;
}

client *client_open(const plan *asked)
{
    return connect_to(asked->servers, server_url(asked->servers, 1).text);
}

void client_close(client *self)
{
    for (size_t i = 0; i < self->message_count; i++)
        natsMsg_Destroy(self->messages[i]);
    free((void *)self->messages);
    jsCtx_Destroy(self->streams);
    natsConnection_Destroy(self->connection);
    free(self);
}

static jsStreamInfo *describe(const client *self, const char *stream)
{
    jsStreamInfo *info = NULL;
    must(js_GetStreamInfo(&info, self->streams, stream, NULL, NULL));
    return info;
}

phrase client_leader_of(client *self, const char *stream)
{
    for (const double start = seconds_now(); seconds_now() - start < WAIT_MS / 1e3; nats_Sleep(20)) {
        jsStreamInfo *info = describe(self, stream);
        const jsClusterInfo *group = info->Cluster;
        bool is_ready = group && group->Leader && *group->Leader;
        for (int i = 0; is_ready && i < group->ReplicasLen; i++)
            is_ready = group->Replicas[i]->Current;
        const size_t leader = is_ready ? strtoul(group->Leader + strlen("server"), NULL, 10) : 0;
        jsStreamInfo_Destroy(info);
        if (is_ready)
            return server_url(self->servers, leader);
    }
    stop("a stream's servers did not become ready");
}

uint64_t client_fetch(client *self, const char *log_name)
{
    jsStreamInfo *info = describe(self, log_name);
    self->message_count = (size_t)info->State.Msgs;
    self->messages = (natsMsg **)allocate(self->message_count, sizeof(natsMsg *));
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->message_count; i++) {
        must(js_GetMsg(&self->messages[i], self->streams, log_name, info->State.FirstSeq + i, NULL, NULL));
        bytes += (uint64_t)natsMsg_GetDataLength(self->messages[i]);
    }
    jsStreamInfo_Destroy(info);
    return bytes;
}

static void make_bare_stream(const client *self, const char *log_name, const char *name)
{
    jsStreamInfo *model = describe(self, log_name);
    jsStreamConfig config = *model->Config;
    config.Name = name;
    config.Subjects = &name;
    config.SubjectsLen = 1;
    must(js_AddStream(NULL, self->streams, &config, NULL, NULL));
    jsStreamInfo_Destroy(model);
}

double client_publish(client *self, const char *log_name, int window)
{
    static unsigned made;
    const phrase name = phrase_of(BARE_STREAM "%u", made++);
    make_bare_stream(self, log_name, name.text);
    client *near = connect_to(self->servers, client_leader_of(self, name.text).text);
    jsCtx *context = new_context(near, window);

    const double start = seconds_now();
    for (size_t i = 0; i < self->message_count; i++)
        must(js_PublishAsync(context, name.text, natsMsg_GetData(self->messages[i]),
                             natsMsg_GetDataLength(self->messages[i]), NULL));
    must(js_PublishAsyncComplete(context, &(jsPubOptions){.MaxWait = WAIT_MS}));
    const double seconds = seconds_now() - start;

    jsStreamInfo *info = describe(self, name.text);
    if (info->State.Msgs != self->message_count)
        stop("the servers did not keep all that the client alone published");
    jsStreamInfo_Destroy(info);
    jsCtx_Destroy(context);
    client_close(near);
    must(js_DeleteStream(self->streams, name.text, NULL, NULL));
    return seconds;
}

void client_delete_log(client *self, const char *log_name)
{
    must(js_DeleteStream(self->streams, log_name, NULL, NULL));
}

static natsStatus get_row(kvStore *bucket, uint64_t number)
{
    char key[KEY_SIZE + 1] = {0};
    make_key(number, key);
    kvEntry *found = NULL;
    const natsStatus status = kvStore_Get(&found, bucket, key);
    kvEntry_Destroy(found);
    return status;
}

/* A bucket is a stream with a subject for each key, so it can be filled without waiting for each put. */
static void fill_bucket(const client *self, size_t rows)
{
    jsCtx *context = new_context(self, 256);
    for (size_t i = 0; i < rows; i++) {
        char key[KEY_SIZE];
        char value[VALUE_SIZE];
        make_key(i, key);
        make_value(i, value);
        must(js_PublishAsync(context, phrase_of("$KV.rows.%.*s", KEY_SIZE, key).text, value, VALUE_SIZE,
                             NULL));
    }
    must(js_PublishAsyncComplete(context, &(jsPubOptions){.MaxWait = WAIT_MS}));
    jsCtx_Destroy(context);
}

double client_time_absent_get(client *self, size_t rows, double seconds)
{
    kvConfig config;
    must(kvConfig_Init(&config));
    config.Bucket = "rows";
    config.Replicas = 3;
    kvStore *bucket = NULL;
    must(js_CreateKeyValue(&bucket, self->streams, &config));
    kvStore_Destroy(bucket);
    client *near = connect_to(self->servers, client_leader_of(self, "KV_rows").text);
    must(js_KeyValue(&bucket, near->streams, config.Bucket));
    fill_bucket(self, rows);
    must(get_row(bucket, 0));

    const double start = seconds_now();
    size_t count = 0;
    do {
        if (get_row(bucket, rows + count++) != NATS_NOT_FOUND)
            stop("JetStream's key-value store did not say that a key is absent");
    } while (seconds_now() - start < seconds);
    const double each = (seconds_now() - start) / (double)count;
    kvStore_Destroy(bucket);
    client_close(near);
    must(js_DeleteKeyValue(self->streams, config.Bucket));
    return each;
}
