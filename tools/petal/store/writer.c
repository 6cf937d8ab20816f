#include "store/writer.h"

#include "cli/progress.h"
#include "cli/store.h"
#include "store/settings.h"

#include <petal/inspect.h>
#include <time.h>

const flag sync_flag = {
    "sync", .help = "Sync the WAL after each write; closing the store makes every write durable anyway"};
const flag no_close_flag = {"no-close", .help = "Exit as if killed, so that the writes stay in the WAL"};
const flag no_compaction_flag = {"no-compaction", .help = "Run no compactions"};
const flag no_threads_flag = {"no-threads", .help = "Work on one thread, so that the result is repeatable"};
const flag verbose_flag = {
    "verbose", .help = "Tell of each flush, compaction and stall on stderr, with its reason", .letter = 'v'};
const flag ttl_flag = {"ttl", FLAG_DURATION, "DURATION",
                       .help = "Expire after this long, such as 500ms, 90s, 10m or 7d"};
const flag expires_at_flag = {"expires-at", FLAG_TIME, "TIME",
                              .help = "Expire at this Unix time, or at 2030-01-31T12:00:00Z"};

petal_status expiry_from_flags(const arguments *args, petal_write_options *options, petal_error *error)
{
    TRY(flags_exclude(args, &ttl_flag, FLAGS(&expires_at_flag), error));
    options->expires_at = flag_count(args, &expires_at_flag, 0);
    options->ttl_ms = flag_count(args, &ttl_flag, 0);
    if (options->expires_at != 0 && options->expires_at <= (uint64_t)time(NULL))
        return fail_usage(error,
                          "--expires-at: %s has passed, so nothing would be kept; for a duration, give --ttl",
                          format_time(options->expires_at).text);
    if (flag_given(args, &ttl_flag) && options->ttl_ms == 0)
        return fail_usage(error, "--ttl: %s is out of range; for a key that never expires, leave it out",
                          flag_text(args, &ttl_flag, ""));
    return PETAL_OK;
}

/* A flag may repeat what a store already has, so that the command that made it can be run again. */
static petal_status check_settings(const arguments *args, petal_db *db, const petal_options *asked,
                                   petal_error *error)
{
    petal_options *kept = PETAL_OPTIONS(.create = false);
    TRY(petal_get_options(db, kept, error));
    for (setting which = 0; which < SETTINGS; which++) {
        const char *name = setting_flags[which].name;
        const phrase has = setting_text(which, kept);
        const phrase wants = setting_text(which, asked);
        if (flag_given(args, &setting_flags[which]) && strcmp(has.text, wants.text) != 0)
            return fail_usage(
                error, "--%s is for a new store, and %s has %s=%s; to change it: petal config %s %s=%s", name,
                args->operands[0], name, has.text, args->operands[0], name, wants.text);
    }
    return PETAL_OK;
}

petal_status writer_open(const arguments *args, writer_mode mode, petal_db **out, petal_error *error)
{
    const char *path = args->operands[0];
    petal_options *plain =
        PETAL_OPTIONS(.no_threads = !mode.threads || flag_given(args, &no_threads_flag) ||
                                    flag_given(args, &no_close_flag),
                      .manual_compaction = flag_given(args, &no_compaction_flag),
                      .on_event = flag_given(args, &verbose_flag) ? store_print_event : store_print_loss,
                      .mapped = flag_given(args, &mapped_flag));
    petal_options creating = *plain;
    creating.create = true;
    TRY(settings_from_flags(args, &creating, error));

    petal_status status = store_try_to_join(args, plain, out, error);
    if (status == PETAL_READ_ONLY && mode.keeps_contents && store_is_replica(path)) {
        plain->replica = true;
        status = store_try_to_join(args, plain, out, error);
    }
    if (status == PETAL_NOT_FOUND && mode.create)
        status = store_try_to_join(args, &creating, out, error);
    TRY(store_explain_open(path, status, error));
    status = check_settings(args, *out, &creating, error);
    return status == PETAL_OK ? PETAL_OK : store_close(*out, status, error);
}

petal_status writer_flush_if_alone(petal_db *db, petal_error *error)
{
    petal_store_stats totals;
    TRY(store_totals(db, &totals, error));
    if (totals.other_writers)
        return PETAL_OK;
    petal_error failure;
    petal_status status = petal_flush(db, &failure);
    if (status == PETAL_OK)
        status = petal_wait_idle(db, &failure);
    if (status == PETAL_OK || status == PETAL_NO_SPACE || status == PETAL_BUSY)
        return PETAL_OK;
    *error = failure;
    return status;
}

petal_status writer_close(const arguments *args, petal_db *db, petal_status status, petal_error *error)
{
    /* Remembered only so that a leak checker does not report the handle. */
    static petal_db *volatile abandoned;
    if (flag_given(args, &no_close_flag) && !abandoned) {
        abandoned = db;
        return status;
    }
    ticker_start("Compacting");
    if (status == PETAL_OK)
        status = writer_flush_if_alone(db, error);
    status = ticker_stop(store_close(db, status, error));
    return status;
}
