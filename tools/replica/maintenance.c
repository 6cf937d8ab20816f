/* init and checkpoint: making a log, and keeping it short. */
#include "cli/format.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "connection.h"
#include "verbs.h"

#include <inttypes.h>

#define MAX_COPIES 5

static const flag copies_flag = {
    "copies", FLAG_COUNT, "N", .help = "How many servers keep the log; by default 3, or 1 without a cluster"};
static const flag max_bytes_flag = {
    "max-bytes", FLAG_SIZE, "SIZE",
    .help = "The room on each server: a quarter for the log, the rest for checkpoints"};
static const flag keep_flag = {"keep", FLAG_COUNT, "N",
                               .help =
                                   "Leave N more messages in the log, for replicas that are a little behind"};

static petal_status init(const arguments *args, petal_error *error)
{
    petal_replica_options options;
    TRY(connection_options(args, &options, error));
    const uint64_t copies = flag_count(args, &copies_flag, 0);
    if (flag_given(args, &copies_flag) && (copies == 0 || copies > MAX_COPIES))
        return fail_usage(error, "--copies is from 1 to %d", MAX_COPIES);
    options.copies = (uint32_t)copies;
    options.max_bytes = flag_count(args, &max_bytes_flag, 0);
    if (flag_given(args, &max_bytes_flag) && options.max_bytes == 0)
        return fail_usage(error, "--max-bytes cannot be 0");
    TRY(petal_log_create(args->operands[0], &options, error));

    petal_log *log = NULL;
    TRY(connection_open_log(args, &log, error));
    petal_log_info info = {0};
    TRY(connection_close_log(log, petal_log_get_info(log, &info, error), error));
    print("the log is ready, on %s\n", format_counted(info.copies, "server").text);
    return PETAL_OK;
}

/* A replica that another process has open is being kept up to date by that one. If the log is too full to
 * confirm that this one has caught up, the checkpoint is all the more needed. */
static petal_status catch_up_if_closed(const arguments *args, petal_error *error)
{
    petal_replica *replica = NULL;
    petal_status status = connection_open_replica(args, args->operands[1], &replica, error);
    if (status == PETAL_OK)
        status = petal_replica_catch_up(replica, error);
    if (status == (replica ? PETAL_NO_SPACE : PETAL_BUSY)) {
        status = PETAL_OK;
        *error = (petal_error){0};
    }
    return connection_close_replica(replica, status, error);
}

static petal_status take_checkpoint(const arguments *args, petal_log *log, bool *is_replica,
                                    petal_log_info *info, petal_error *error)
{
    const char *path = args->operands[1];
    petal_log_position position;
    TRY(read_position(path, is_replica, &position, error));
    const bool is_seeding = position.index == 0 && position.check != 0;
    if (*is_replica && !is_seeding)
        TRY(catch_up_if_closed(args, error));
    const petal_checkpoint_options *options =
        PETAL_CHECKPOINT(.keep_messages = flag_count(args, &keep_flag, 0), .seed = !*is_replica);
    const petal_status status = petal_log_checkpoint(log, options, path, error);
    if (status == PETAL_BUSY)
        return store_explain(path, status, error);
    TRY(status);
    return petal_log_get_info(log, info, error);
}

static petal_status checkpoint(const arguments *args, petal_error *error)
{
    petal_log *log = NULL;
    TRY(connection_open_log(args, &log, error));
    bool was_replica = false;
    petal_log_info info = {0};
    ticker_start("Taking a checkpoint");
    const petal_status status = ticker_stop(take_checkpoint(args, log, &was_replica, &info, error));
    TRY(connection_close_log(log, status, error));
    if (info.checkpoint_bytes == 0)
        print("the replica has applied no message, so there is nothing to keep\n");
    else if (was_replica)
        print("checkpoint of %s at message %s; the log still holds %s\n",
              format_size(info.checkpoint_bytes).text, format_count(info.checkpoint_index).text,
              format_size(info.bytes).text);
    else
        print("seeded the log with %s; the store is now its first replica, and takes writes only through the "
              "log\n",
              format_size(info.checkpoint_bytes).text);
    return PETAL_OK;
}

const verb init_verb = {
    .name = "init",
    .operands = "URL",
    .summary = "Make a log",
    .details =
        "It makes two JetStream streams: one for the writes, and one for the checkpoint. If the log "
        "is there already, it changes nothing but --max-bytes. With 3 copies the log survives the loss of "
        "one server, and with 5 of two.\n"
        "A full log refuses writes until a checkpoint trims it. By default it gets up to a quarter of the "
        "servers' quota, and at most 8 GiB, which leaves room for that checkpoint.",
    .example = "petal-replica init " EXAMPLE_URL "\n"
               "petal-replica init nats://a:4222,b:4222,c:4222/fruit --copies 3",
    .flags = FLAGS(&copies_flag, &max_bytes_flag, CONNECTION_FLAGS),
    .run = init,
};

const verb checkpoint_verb = {
    .name = "checkpoint",
    .operands = "URL DB",
    .summary = "Put a copy of a replica into JetStream, and trim the log",
    .details = "New replicas start from the checkpoint. DB may be being followed; if it is not, it first "
               "catches up. A running replica that still needs a trimmed message stops, and starts from "
               "the checkpoint when it is next opened. --keep leaves such replicas a margin.\n"
               "If DB is a plain store, it seeds a log that has never had a message, and becomes its first "
               "replica. petal detach makes it a plain store again.",
    .example = "petal-replica checkpoint " EXAMPLE_URL " fruit.db --keep 1000",
    .flags = FLAGS(&keep_flag, CONNECTION_FLAGS),
    .run = checkpoint,
};
