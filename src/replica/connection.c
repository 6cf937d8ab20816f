#include "replica/connection.h"

#include "replica/codes.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_MS 30000
#define ATTEMPT_MS 2000
#define MIN_PAUSE_MS 50
#define MAX_PAUSE_MS 400

/* A server that hangs is left after about six seconds, which is what the others take to replace it. */
#define PING_INTERVAL_MS 1500
#define MAX_PINGS_UNANSWERED 3
#define WRITE_DEADLINE_MS 6000

/* The client's own handler prints. What it would say comes back from natsConnection_GetLastError. */
static void ignore_error(natsConnection *nats, natsSubscription *subscription, natsStatus status,
                         void *context)
{
    (void)nats, (void)subscription, (void)status, (void)context;
}

/* The client's words for this thread's last failure, without the place in its source. */
static const char *client_text(natsStatus status)
{
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last);
    if (!text || last != status)
        return natsStatus_GetText(status);
    const char *after_place = *text == '(' ? strstr(text, "): ") : NULL;
    return after_place ? after_place + strlen("): ") : text;
}

static bool set_behaviour(natsOptions *settings)
{
    return natsOptions_SetName(settings, "petal") == NATS_OK &&
           natsOptions_SetErrorHandler(settings, ignore_error, NULL) == NATS_OK &&
           natsOptions_SetSendAsap(settings, true) == NATS_OK &&
           natsOptions_SetTimeout(settings, ATTEMPT_MS) == NATS_OK &&
           natsOptions_SetMaxReconnect(settings, -1) == NATS_OK &&
           natsOptions_SetReconnectWait(settings, 250) == NATS_OK &&
           natsOptions_SetFailRequestsOnDisconnect(settings, true) == NATS_OK &&
           natsOptions_SetPingInterval(settings, PING_INTERVAL_MS) == NATS_OK &&
           natsOptions_SetMaxPingsOut(settings, MAX_PINGS_UNANSWERED) == NATS_OK &&
           natsOptions_SetWriteDeadline(settings, WRITE_DEADLINE_MS) == NATS_OK;
}

static petal_status check_readable(const char *file, const char *what, petal_error *error)
{
    /* Not named, in case the secret itself was given in place of its file. */
    return !file || access(file, R_OK) == 0 ? PETAL_OK : pt_fail_os(error, "reading the %s file", what);
}

static petal_status set_tls(natsOptions *settings, const pt_url *url, const petal_replica_options *options,
                            petal_error *error)
{
    if (!options->tls_cert_file != !options->tls_key_file)
        return pt_fail(error, PETAL_INVALID, "a TLS certificate and its key must be given together");
    TRY(check_readable(options->tls_ca_file, "TLS CA", error));
    TRY(check_readable(options->tls_cert_file, "TLS certificate", error));
    TRY(check_readable(options->tls_key_file, "TLS key", error));
    natsStatus status = NATS_OK;
    if (url->tls || options->tls_ca_file || options->tls_cert_file)
        status = natsOptions_SetSecure(settings, true);
    if (status == NATS_OK && options->tls_ca_file)
        status = natsOptions_LoadCATrustedCertificates(settings, options->tls_ca_file);
    if (status == NATS_OK && options->tls_cert_file)
        status = natsOptions_LoadCertificatesChain(settings, options->tls_cert_file, options->tls_key_file);
    return status == NATS_OK ? PETAL_OK
                             : pt_fail(error, PETAL_INVALID, "setting up TLS: %s", client_text(status));
}

static petal_status set_credentials(natsOptions *settings, const pt_url *url,
                                    const petal_replica_options *options, petal_error *error)
{
    TRY(check_readable(options->credentials_file, "credentials", error));
    const bool from_url = !options->credentials_file && !options->user && !options->token;
    const char *user = from_url ? url->user : options->user;
    const char *token = from_url ? url->token : options->token;
    if (options->password && !user)
        return pt_fail(error, PETAL_INVALID, "a password needs a user");
    natsStatus status = NATS_OK;
    if (options->credentials_file)
        status = natsOptions_SetUserCredentialsFromFiles(settings, options->credentials_file, NULL);
    if (status == NATS_OK && user)
        status = natsOptions_SetUserInfo(settings, user,
                                         options->password || !from_url ? options->password : url->password);
    if (status == NATS_OK && token)
        status = natsOptions_SetToken(settings, token);
    return status == NATS_OK
               ? PETAL_OK
               : pt_fail(error, PETAL_INVALID, "setting the credentials: %s", natsStatus_GetText(status));
}

static petal_status connect_with(pt_connection *connection, natsOptions *settings, pt_url *url,
                                 const petal_replica_options *options, petal_error *error)
{
    if (!set_behaviour(settings) ||
        natsOptions_SetServers(settings, url->hosts, (int)url->host_count) != NATS_OK)
        return pt_fail_no_memory(error);
    TRY(set_tls(settings, url, options, error));
    TRY(set_credentials(settings, url, options, error));
    natsStatus status = natsConnection_Connect(&connection->nats, settings);
    if (status != NATS_OK)
        return pt_fail(error, PETAL_IO, "cannot connect to the NATS server at %s%s: %s", url->hosts[0],
                       url->host_count > 1 ? ", or the others" : "", client_text(status));
    status = natsConnection_JetStream(&connection->jetstream, connection->nats,
                                      &(jsOptions){.Wait = (int64_t)connection->attempt_ms});
    return pt_connection_outcome(connection, status, 0, NULL, error);
}

petal_status pt_connection_open(pt_connection *connection, const char *url,
                                const petal_replica_options *options, petal_error *error)
{
    memset(connection, 0, sizeof *connection);
    connection->process = getpid();
    connection->timeout_ms =
        options->timeout_milliseconds ? options->timeout_milliseconds : DEFAULT_TIMEOUT_MS;
    connection->attempt_ms = PT_MIN(connection->timeout_ms, ATTEMPT_MS);
    pt_url parsed;
    natsOptions *settings = NULL;
    petal_status status = pt_url_parse(url, &parsed, error);
    if (status == PETAL_OK) {
        (void)snprintf(connection->name, sizeof connection->name, "%s", parsed.name);
        (void)snprintf(connection->checkpoints, sizeof connection->checkpoints, "%s" PT_CHECKPOINTS_SUFFIX,
                       parsed.name);
        status = natsOptions_Create(&settings) == NATS_OK
                     ? connect_with(connection, settings, &parsed, options, error)
                     : pt_fail_no_memory(error);
    }
    natsOptions_Destroy(settings);
    pt_url_deinit(&parsed);
    return status;
}

void pt_connection_close(pt_connection *connection)
{
    jsCtx_Destroy(connection->jetstream);
    natsConnection_Destroy(connection->nats);
    connection->jetstream = NULL;
    connection->nats = NULL;
}

petal_status pt_connection_check(const pt_connection *connection, petal_error *error)
{
    if (connection->process == getpid())
        return PETAL_OK;
    return pt_fail(error, PETAL_INVALID,
                   "this handle belongs to the process that opened it, not to a forked child");
}

petal_status pt_connection_ready(const pt_connection *connection, petal_error *error)
{
    const natsConnStatus state = natsConnection_Status(connection->nats);
    const natsStatus status = state == NATS_CONN_STATUS_CONNECTED ? NATS_OK
                              : state == NATS_CONN_STATUS_CLOSED  ? NATS_CONNECTION_CLOSED
                                                                  : NATS_CONNECTION_DISCONNECTED;
    return pt_connection_outcome(connection, status, 0, NULL, error);
}

uint64_t pt_connection_count_reconnects(const pt_connection *connection)
{
    natsStatistics *statistics = NULL;
    uint64_t count = 0;
    if (natsStatistics_Create(&statistics) == NATS_OK &&
        natsConnection_GetStats(connection->nats, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &count);
    natsStatistics_Destroy(statistics);
    return count;
}

const char *pt_json_field(const natsMsg *answer, const char *quoted_name)
{
    /* The client ends the data with a zero byte. */
    const char *found = natsMsg_GetDataLength(answer) ? strstr(natsMsg_GetData(answer), quoted_name) : NULL;
    return found ? found + strlen(quoted_name) : "";
}

uint64_t pt_json_number(const natsMsg *answer, const char *quoted_name)
{
    const char *digits = pt_json_field(answer, quoted_name);
    return *digits == '-' ? 0 : strtoull(digits, NULL, 10);
}

petal_status pt_connection_outcome(const pt_connection *connection, natsStatus status, jsErrCode code,
                                   const char *text, petal_error *error)
{
    if (status == NATS_OK)
        return PETAL_OK;
    if (status == NATS_NO_MEMORY)
        return pt_fail_no_memory(error);
    if (!text)
        text = client_text(status);
    if (code) {
        const petal_status refusal = pt_meaning_of(code, text).status;
        return pt_fail(error, refusal, "JetStream says: %s", text);
    }
    const char *last = "";
    const natsStatus last_status = natsConnection_GetLastError(connection->nats, &last);
    if (last_status == NATS_NOT_PERMITTED || last_status == NATS_CONNECTION_AUTH_FAILED)
        text = natsStatus_GetText(last_status); /* Not `last`, a buffer that the client may be changing. */
    else if (status == NATS_NO_RESPONDERS)
        text = "nothing serves it: it has no leader, or JetStream is off";
    else if (status == NATS_CONNECTION_DISCONNECTED)
        text = "no server can be reached";
    else if (status == NATS_TIMEOUT)
        text = "a request went unanswered, as when most of its servers are down";
    if (natsConnection_IsClosed(connection->nats))
        return pt_fail(error, PETAL_IO, "the connection to the NATS servers has been closed for good: %s",
                       text);
    return pt_fail(error, PETAL_TIMED_OUT, "%s", text);
}

bool pt_retry_again(const pt_retry *retry, petal_status status, petal_error *error)
{
    if (status != PETAL_TIMED_OUT)
        return false;
    const uint64_t spent_ms = pt_now_ms() - retry->start_ms;
    pt_sleep_ms(PT_MIN(MIN_PAUSE_MS + spent_ms / 4, MAX_PAUSE_MS));
    if (pt_now_ms() - retry->start_ms < retry->limit_ms)
        return true;
    pt_fail_format(error, status, "log %s: timed out after %g s: %s", retry->connection->name,
                   (double)retry->limit_ms / 1000, error->message);
    return false;
}
