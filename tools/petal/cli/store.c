#include "cli/store.h"

#include "cli/progress.h"
#include "system/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DAMAGE_ADVICE "; \"petal verify\" lists the damage, and \"petal repair\" salvages the rest"

#define WAIT_MS 10000
#define RETRY_MS 50

const flag wait_flag = {"wait", FLAG_DURATION, "DURATION",
                        .help = "Wait this long for another process that has the store; by default 10s"};
const flag mapped_flag = {"mapped",
                          .help = "Map the store's files: faster, but a failing disk may kill the command"};

petal_status store_explain(const char *path, petal_status status, petal_error *error)
{
    /* The folder is another engine's, and the library has said which. */
    if (status == PETAL_NOT_FOUND && strstr(error->message, "database, not a Petal store"))
        return error->status = PETAL_INVALID;
    if (status == PETAL_NOT_FOUND)
        return fail_usage(
            error, "there is no store at %s; check the path. To start a new store, use put or load", path);
    if ((status == PETAL_IO || status == PETAL_INVALID) &&
        (error->os_error == ENOENT || error->os_error == ENOTDIR || error->os_error == ENAMETOOLONG)) {
        error_append(error, "; a store's parent must be a folder that exists");
        return PETAL_INVALID;
    }
    if (status == PETAL_BUSY)
        error_append(error, "; try again once the other process has closed it");
    return status;
}

petal_status store_explain_open(const char *path, petal_status status, petal_error *error)
{
    if (status == PETAL_READ_ONLY && store_is_replica(path)) /* The library's words are for programs. */
        return fail_with(
            error, status,
            "%s is a replica, which takes writes only from its log; write to the log, or make it a "
            "plain store for good with \"petal detach\"",
            path);
    if (status == PETAL_CORRUPT)
        error_append(error, DAMAGE_ADVICE);
    return store_explain(path, status, error);
}

/* The store's threads call this, so it uses nothing but the stream's own lock. A message is one line without
 * control bytes. On a terminal it first erases any progress bar. */
void store_print_event(void *context, const petal_event *event)
{
    (void)context;
    buffer line = {0};
    buffer_printf(&line, "%s%s\n", system_takes_escapes(STDERR_FILENO) ? "\r\033[K" : "", event->message);
    (void)system_show(stderr, buffer_slice(&line));
    buffer_deinit(&line);
}

void store_print_loss(void *context, const petal_event *event)
{
    if (event->kind == PETAL_EVENT_DROPPED_WRITES)
        store_print_event(context, event);
}

petal_status store_open(const char *path, const petal_options *options, petal_db **out, petal_error *error)
{
    petal_options reporting = *options;
    if (!reporting.on_event)
        reporting.on_event = store_print_loss;
    return store_explain_open(path, petal_open(path, &reporting, out, error), error);
}

petal_status store_try_to_join(const arguments *args, const petal_options *options, petal_db **out,
                               petal_error *error)
{
    petal_options joining = *options;
    const uint64_t wait = flag_count(args, &wait_flag, WAIT_MS);
    joining.lock_timeout_ms = wait ? wait : 1; /* The library takes 0 for its default. */
    joining.shared = !options->replica;
    petal_status status = petal_open(args->operands[0], &joining, out, error);
    /* Sharing takes a little room the first time, and more of the file system than a lone writer does. */
    if (joining.shared && (status == PETAL_NO_SPACE || status == PETAL_UNSUPPORTED)) {
        joining.shared = false;
        status = petal_open(args->operands[0], &joining, out, error);
    }
    return status;
}

bool store_should_retry(const arguments *args, petal_status status, uint64_t *waited)
{
    if (status != PETAL_BUSY || *waited >= flag_count(args, &wait_flag, WAIT_MS))
        return false;
    system_sleep(RETRY_MS);
    *waited += RETRY_MS;
    return true;
}

petal_status store_open_to_read(const char *path, petal_db **out, petal_error *error)
{
    return store_open(path, PETAL_OPTIONS(.read_only = true), out, error);
}

petal_status store_open_to_search(const arguments *args, petal_db **out, petal_error *error)
{
    return store_open(args->operands[0],
                      PETAL_OPTIONS(.read_only = true, .mapped = flag_given(args, &mapped_flag)), out, error);
}

bool store_is_replica(const char *path)
{
    petal_db *db = NULL;
    petal_log_position position;
    const bool is_replica = petal_open(path, PETAL_OPTIONS(.read_only = true), &db, NULL) == PETAL_OK &&
                            petal_get_log_position(db, &position, NULL) == PETAL_OK;
    (void)petal_close(db, NULL);
    return is_replica;
}

petal_status store_close(petal_db *db, petal_status status, petal_error *error)
{
    petal_error closing = {0};
    const petal_status closed = petal_close(db, &closing);
    if (closed != PETAL_OK && (status == PETAL_OK || status == PETAL_NOT_FOUND)) {
        *error = closing;
        status = closed;
    }
    if (status == PETAL_NO_SPACE && db)
        error_append(error, "; make room, and try again");
    if (status == PETAL_CORRUPT && db)
        error_append(error, DAMAGE_ADVICE);
    return status;
}

petal_status store_totals(petal_db *db, petal_store_stats *totals, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    *totals = *petal_stats_store(stats);
    petal_stats_free(stats);
    return PETAL_OK;
}

petal_status store_scan(petal_db *db, const petal_read_options *options, const char *label, uint64_t total,
                        entry_visitor *visit, void *context, petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(db, options, &iter, error));
    progress bar = progress_start(label, total);
    petal_status status = petal_iter_first(iter, error);
    for (uint64_t count = 1; status == PETAL_OK; progress_update(&bar, count++))
        if ((status = visit(context, iter, error)) == PETAL_OK)
            status = petal_iter_next(iter, error);
    progress_finish(&bar);
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}
