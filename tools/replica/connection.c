#include "connection.h"

#include "cli/store.h"
#include "store/settings.h"

#include <stdlib.h>

const flag timeout_flag = {"timeout", FLAG_DURATION, "DURATION",
                           .help = "Give up after this long without progress; by default 30s"};
const flag creds_flag = {"creds", FLAG_PATH, "FILE",
                         .help = "A NATS credentials file; by default NATS_CREDS"};
const flag user_flag = {"user", FLAG_TEXT, "NAME",
                        .help = "The user, whose password is in NATS_PASSWORD; by default NATS_USER"};
const flag tls_ca_flag = {"tls-ca", FLAG_PATH, "FILE",
                          .help = "Use TLS, and trust these certificates; by default NATS_CA"};
const flag tls_cert_flag = {"tls-cert", FLAG_PATH, "FILE",
                            .help = "The client's certificate; by default NATS_CERT"};
const flag tls_key_flag = {"tls-key", FLAG_PATH, "FILE",
                           .help = "That certificate's key; by default NATS_KEY"};

static bool holds(petal_slice word, const char *part)
{
    return word.size > 0 && memmem(word.data, word.size, part, strlen(part));
}

bool could_be_url(petal_slice word)
{
    const bool is_surely_a_path =
        slice_starts_with(word, petal_str("/")) || slice_starts_with(word, petal_str("."));
    return holds(word, "://") ||
           (holds(word, "@") && (holds(word, ":") || holds(word, "/")) && !is_surely_a_path);
}

/* Keys and values may well be URLs. Messages only ever quote those, which hides them. */
static petal_status refuse_misplaced_urls(const arguments *args, petal_error *error)
{
    const char *form = args->verb->operands;
    for (size_t i = 1; i < args->operand_count && !strstr(form, "KEY"); i++)
        if (could_be_url(petal_str(args->operands[i])))
            return fail_usage(error,
                              "operand %zu looks like a URL, where a path belongs (start a path that has an "
                              "@ with ./); usage: %s %s",
                              i + 1, args->path, form);
    const flag *each = NULL;
    for (size_t i = 0; (each = verb_flag(args->verb, i)) != NULL; i++)
        if (each->type != FLAG_DATA && each->type != FLAG_KEY &&
            could_be_url(petal_str(flag_text(args, each, ""))))
            return fail_usage(error, "the value of --%s looks like a URL, which belongs in the first operand",
                              each->name);
    return PETAL_OK;
}

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void set_credentials(const arguments *args, petal_replica_options *options)
{
    options->credentials_file = flag_text(args, &creds_flag, NULL);
    options->user = flag_text(args, &user_flag, NULL);
    /* What the command line says of who the user is replaces all that the environment says. */
    if (!options->credentials_file && !options->user && !strchr(args->operands[0], '@')) {
        options->credentials_file = variable("NATS_CREDS");
        options->user = variable("NATS_USER");
        options->token = variable("NATS_TOKEN");
    }
    if (options->user)
        options->password = variable("NATS_PASSWORD");
}

petal_status connection_options(const arguments *args, petal_replica_options *options, petal_error *error)
{
    TRY(refuse_misplaced_urls(args, error));
    const uint64_t milliseconds = flag_count(args, &timeout_flag, 0);
    if (flag_given(args, &timeout_flag) && (milliseconds < 1000 || milliseconds > UINT32_MAX))
        return fail_usage(error, "--timeout is from 1s to 49d");
    *options = *PETAL_REPLICA(.timeout_milliseconds = (uint32_t)milliseconds,
                              .tls_ca_file = flag_text(args, &tls_ca_flag, variable("NATS_CA")),
                              .tls_cert_file = flag_text(args, &tls_cert_flag, variable("NATS_CERT")),
                              .tls_key_file = flag_text(args, &tls_key_flag, variable("NATS_KEY")));
    set_credentials(args, options);
    return PETAL_OK;
}

/* A log that is not there is bad input, as a store is, and never an absent key. */
static petal_status explain_missing_log(petal_status status, petal_error *error)
{
    if (status == PETAL_NOT_FOUND)
        status = error->status = PETAL_INVALID;
    return status;
}

petal_status connection_open_log(const arguments *args, petal_log **out, petal_error *error)
{
    petal_replica_options options;
    TRY(connection_options(args, &options, error));
    return explain_missing_log(petal_log_open(args->operands[0], &options, out, error), error);
}

petal_status connection_open_replica(const arguments *args, const char *path, petal_replica **out,
                                     petal_error *error)
{
    petal_replica_options options;
    TRY(connection_options(args, &options, error));
    petal_options *store = PETAL_OPTIONS(.create = true, .on_event = store_print_loss);
    TRY(settings_from_flags(args, store, error));
    options.store = store;
    const petal_status status = petal_replica_open(path, args->operands[0], &options, out, error);
    return status == PETAL_NOT_FOUND ? explain_missing_log(status, error)
                                     : store_explain(path, status, error);
}

petal_status connection_close_log(petal_log *log, petal_status status, petal_error *error)
{
    const petal_status closed = petal_log_close(log, status == PETAL_OK ? error : NULL);
    return status == PETAL_OK ? closed : status;
}

petal_status connection_close_replica(petal_replica *replica, petal_status status, petal_error *error)
{
    const petal_status closed = petal_replica_close(replica, status == PETAL_OK ? error : NULL);
    return status == PETAL_OK ? closed : status;
}

petal_status read_position(const char *path, bool *is_replica, petal_log_position *position,
                           petal_error *error)
{
    petal_db *db = NULL;
    petal_status status =
        petal_open(path, PETAL_OPTIONS(.read_only = true, .on_event = store_print_loss), &db, error);
    if (status == PETAL_NOT_FOUND)
        return fail_usage(
            error, "there is no Petal store at %s; check the path, or make a replica with follow", path);
    TRY(store_explain_open(path, status, error));
    petal_error asking = {0};
    status = petal_get_log_position(db, position, &asking);
    *is_replica = status == PETAL_OK;
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        *error = asking;
    return store_close(db, status == PETAL_NOT_FOUND ? PETAL_OK : status, error);
}
