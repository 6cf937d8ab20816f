#include "cli/format.h"
#include "store/destination.h"
#include "store/keys.h"
#include "store/writer.h"
#include "verbs.h"

const flag to_end_flag = {"to-end", .help = "With --from, in place of --to: all keys from there on"};

typedef struct deletion {
    destination *to;
    petal_batch *batch;
    const petal_write_options *options;
    uint64_t written;
} deletion;

static petal_status write_batch(deletion *run, petal_error *error)
{
    TRY(run->to->write(run->to, run->options, run->batch, error));
    run->written += petal_batch_count(run->batch);
    petal_batch_clear(run->batch);
    return PETAL_OK;
}

static petal_status add_key(void *context, petal_slice key, petal_error *error)
{
    deletion *run = context;
    TRY(petal_batch_delete(run->batch, NULL, key, error));
    return petal_batch_size(run->batch) < run->to->batch_bytes ? PETAL_OK : write_batch(run, error);
}

static petal_status delete_keys(deletion *run, petal_error *error)
{
    petal_status status = for_each_key(run->to->args, 1, add_key, run, error);
    if (status == PETAL_OK)
        status = write_batch(run, error);
    if (status != PETAL_OK && run->written > 0)
        error_append(error, "; the first %s were deleted", format_counted(run->written, "key").text);
    return status;
}

/* A bound that is missing, or empty because a shell variable was, must never widen what is deleted. */
static petal_status check_request(const arguments *args, const petal_read_options *range, petal_error *error)
{
    const bool to_end = flag_given(args, &to_end_flag);
    const bool has_range = range->lower.data || range->upper.data || range->prefix.data || to_end;
    if (flag_given(args, &if_value_flag) && (args->operand_count != 2 || operand_is_stdin(args, 1)))
        return fail_usage(error, "--if-value needs exactly one KEY on the command line");
    if (has_range == (args->operand_count > 1))
        return fail_usage(error, "give %s keys, or --prefix, or --from and --to",
                          has_range ? "only one of:" : "the");
    TRY(flags_exclude(args, &prefix_flag, FLAGS(&from_flag, &to_flag, &to_end_flag), error));
    TRY(flags_exclude(args, &to_flag, FLAGS(&to_end_flag), error));
    if (range->prefix.data && range->prefix.size == 0)
        return fail_usage(error, "--prefix is empty; to delete every key, give --from '' --to-end");
    if (to_end && !range->lower.data)
        return fail_usage(error, "--to-end needs --from; to delete every key, give --from '' --to-end");
    if (range->lower.data && !range->upper.data && !to_end)
        return fail_usage(error, "--from needs --to, or --to-end to delete every key from there on");
    return PETAL_OK;
}

static petal_status delete_if_value(deletion *run, petal_error *error)
{
    petal_slice key;
    TRY(key_to_write(run->to->args, &key, error));
    TRY(petal_batch_delete(run->batch, run->options, key, error));
    return write_if_value(run->to, run->batch, key, error);
}

static petal_status delete_range(deletion *run, const petal_read_options *range, petal_error *error)
{
    if (range->prefix.data)
        TRY(petal_batch_delete_prefix(run->batch, NULL, range->prefix, error));
    else if (range->upper.data)
        TRY(petal_batch_delete_range(run->batch, NULL, range->lower, range->upper, error));
    else
        TRY(petal_batch_delete_from(run->batch, NULL, range->lower, error));
    return write_batch(run, error);
}

static petal_status delete_chosen(deletion *run, const petal_read_options *range, petal_error *error)
{
    TRY(petal_batch_new(&run->batch, error));
    if (flag_given(run->to->args, &if_value_flag))
        return delete_if_value(run, error);
    return run->to->args->operand_count > 1 ? delete_keys(run, error) : delete_range(run, range, error);
}

petal_status delete_run(destination *to, petal_error *error)
{
    petal_read_options range;
    TRY(range_from_flags(to->args, &range, error));
    TRY(check_request(to->args, &range, error));
    deletion run = {.to = to, .options = PETAL_WRITE(.sync = flag_given(to->args, &sync_flag))};
    TRY(to->open(to, false, error));
    const petal_status status = delete_chosen(&run, &range, error);
    petal_batch_free(run.batch);
    return to->close(to, status, error);
}

static petal_status delete_any(const arguments *args, petal_error *error)
{
    destination store = destination_store(args);
    return delete_run(&store, error);
}

const verb delete_verb = {
    .name = "delete",
    .operands = "DB [KEY...]",
    .summary = "Delete keys, or a range of them",
    .details = "Deleting an absent key is no error. A KEY of - stands for the lines of standard input.\n"
               "A range is one small record, whatever it holds. It includes --from and excludes --to. "
               "Deleting to the end of the keys must be asked for by name, with --to-end.",
    .example = "petal delete fruit.db apple plum\n"
               "petal delete fruit.db lease --if-value ann\n"
               "petal delete fruit.db --prefix session:\n"
               "petal delete fruit.db --tuple --prefix session,42\n"
               "petal delete fruit.db --from log:2023 --to log:2024",
    .flags = FLAGS(RANGE_FLAGS, &to_end_flag, &if_value_flag, KEY_FORM_FLAGS, WRITER_FLAGS),
    .run = delete_any,
};
