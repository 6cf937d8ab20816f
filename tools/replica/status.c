/* status: what the servers say of a log, and how far a replica is behind it. */
#include "cli/format.h"
#include "cli/json.h"
#include "cli/output.h"
#include "connection.h"
#include "verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

static const flag health_flag = {"check",
                                 .help = "Exit with 1 unless a process is following the log into DB"};
static const flag max_lag_flag = {"max-lag", FLAG_COUNT, "N",
                                  .help = "As --check, and also if DB is more than N messages behind"};

typedef struct report {
    petal_log_info log;
    const char *path; /* Of the replica, or NULL. */
    petal_log_position position;
    bool is_followed;
} report;

static uint64_t message_count(const petal_log_info *log)
{
    return log->first_index == 0 || log->first_index > log->last_index
               ? 0
               : log->last_index - log->first_index + 1;
}

static uint64_t lag_of(const report *facts)
{
    return facts->log.last_index - facts->position.index;
}

/* The next message that it needs has been trimmed. */
static bool needs_checkpoint(const report *facts)
{
    return lag_of(facts) > message_count(&facts->log);
}

static phrase format_id(uint64_t log_id)
{
    return phrase_of("%016" PRIx64, log_id);
}

/* Whoever writes to a store holds its lock. A replica that is being opened just then waits for this try to
 * end. */
static petal_status find_follower(report *facts, petal_error *error)
{
    const int folder = open(facts->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int lock = folder < 0 ? -1 : openat(folder, "LOCK", O_RDONLY | O_CLOEXEC);
    const int failure = lock < 0 || flock(lock, LOCK_SH | LOCK_NB) != 0 ? errno : 0;
    if (lock >= 0)
        close(lock);
    if (folder >= 0)
        close(folder);
    facts->is_followed = failure == EWOULDBLOCK;
    if (!failure || failure == EWOULDBLOCK || failure == ENOENT)
        return PETAL_OK;
    return fail_with(error, PETAL_IO, "trying the lock of %s: %s", facts->path, strerror(failure));
}

static petal_status gather(petal_log *log, report *facts, petal_error *error)
{
    /* The position comes first, so that a running replica cannot seem to be ahead of the log. */
    bool is_replica = true;
    if (facts->path)
        TRY(read_position(facts->path, &is_replica, &facts->position, error));
    if (!is_replica)
        return fail_usage(error, "%s is a plain store, and follows no log", facts->path);
    TRY(petal_log_get_info(log, &facts->log, error));
    if (facts->position.log_id != 0 && facts->position.log_id != facts->log.log_id)
        return fail_usage(error, "%s follows the log with the id %s, but this one has %s", facts->path,
                          format_id(facts->position.log_id).text, format_id(facts->log.log_id).text);
    if (facts->position.index > facts->log.last_index)
        return fail_with(error, PETAL_CORRUPT,
                         "%s is at message %s, but the log ends at %s, so the servers have lost messages",
                         facts->path, format_count(facts->position.index).text,
                         format_count(facts->log.last_index).text);
    return facts->path ? find_follower(facts, error) : PETAL_OK;
}

static petal_status check_health(const report *facts, uint64_t max_lag, petal_error *error)
{
    if (!facts->is_followed)
        return fail_with(error, PETAL_CONFLICT, "no process is following the log into %s", facts->path);
    if (needs_checkpoint(facts))
        return fail_with(error, PETAL_CONFLICT, "the log has been trimmed past %s", facts->path);
    if (lag_of(facts) > max_lag)
        return fail_with(error, PETAL_CONFLICT, "%s is %s behind, and --max-lag is %s", facts->path,
                         format_counted(lag_of(facts), "message").text, format_count(max_lag).text);
    return PETAL_OK;
}

static void print_report(const report *facts)
{
    const petal_log_info *log = &facts->log;
    print("log id      %s\n", format_id(log->log_id).text);
    if (message_count(log) > 0)
        print("messages    %s to %s, %s; the last at %s\n", format_count(log->first_index).text,
              format_count(log->last_index).text, format_size(log->bytes).text,
              format_time(log->last_time).text);
    else if (log->last_index > 0)
        print("messages    none since %s\n", format_count(log->last_index).text);
    else
        print("messages    none\n");
    if (log->checkpoint_bytes > 0)
        print("checkpoint  at message %s, %s\n", format_count(log->checkpoint_index).text,
              format_size(log->checkpoint_bytes).text);
    else
        print("checkpoint  none\n");
    print("copies      ");
    print_styled(log->current_copies < log->copies ? STYLE_YELLOW : STYLE_PLAIN,
                 "%" PRIu32 " of %" PRIu32 " in touch", log->current_copies, log->copies);
    print("\n");
    if (!facts->path)
        return;
    print("replica     at message %s, ", format_count(facts->position.index).text);
    if (lag_of(facts) == 0)
        print("up to date\n");
    else
        print("%s behind%s\n", format_counted(lag_of(facts), "message").text,
              needs_checkpoint(facts) ? "; its next open starts from the checkpoint" : "");
    print("follower    ");
    print_styled(facts->is_followed ? STYLE_PLAIN : STYLE_YELLOW, facts->is_followed ? "running" : "none");
    print("\n");
}

static void print_json(const report *facts)
{
    const petal_log_info *log = &facts->log;
    json out = json_begin();
    json_text(&out, "log_id", format_id(log->log_id).text); /* As a number, JavaScript would round it. */
    json_count(&out, "messages", message_count(log));
    json_count(&out, "first_index", log->first_index);
    json_count(&out, "last_index", log->last_index);
    json_count(&out, "last_time", log->last_time);
    json_count(&out, "bytes", log->bytes);
    json_count(&out, "checkpoint_index", log->checkpoint_index);
    json_count(&out, "checkpoint_bytes", log->checkpoint_bytes);
    json_count(&out, "max_batch_size", log->max_batch_size);
    json_count(&out, "copies", log->copies);
    json_count(&out, "current_copies", log->current_copies);
    if (facts->path) {
        json_count(&out, "applied_index", facts->position.index);
        json_count(&out, "lag", lag_of(facts));
        json_bool(&out, "needs_checkpoint", needs_checkpoint(facts));
        json_bool(&out, "followed", facts->is_followed);
    }
    json_end(&out);
}

static petal_status show_status(const arguments *args, petal_error *error)
{
    const bool checks = flag_given(args, &health_flag) || flag_given(args, &max_lag_flag);
    if (checks && !args->operands[1])
        return fail_usage(error, "--check and --max-lag are about a replica; name its DB");
    petal_log *log = NULL;
    TRY(connection_open_log(args, &log, error));
    report facts = {.path = args->operands[1]};
    TRY(connection_close_log(log, gather(log, &facts, error), error));
    (flag_given(args, &json_flag) ? print_json : print_report)(&facts);
    return checks ? check_health(&facts, flag_count(args, &max_lag_flag, UINT64_MAX), error) : PETAL_OK;
}

const verb status_verb = {
    .name = "status",
    .operands = "URL [DB]",
    .summary = "Show a log's messages, checkpoint and copies, and a replica's lag",
    .details = "It changes nothing, and works while another process follows the log into DB.",
    .json = "log_id (16 hex digits), messages, first_index, last_index, last_time, bytes, "
            "checkpoint_index, checkpoint_bytes (0 if there is none), max_batch_size, copies and "
            "current_copies. With DB, also applied_index, lag (in messages), followed, and "
            "needs_checkpoint (the log has been trimmed past it).",
    .example = "petal-replica status " EXAMPLE_URL " fruit.db\n"
               "petal-replica status " EXAMPLE_URL " fruit.db --check --max-lag 1000",
    .flags = FLAGS(&health_flag, &max_lag_flag, &json_flag, CONNECTION_FLAGS),
    .run = show_status,
};
