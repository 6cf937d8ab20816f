/* load: reads files as petal load does, and sends their rows to the log in order, several batches at a time.
 *
 * Invariant: the first `stored` rows are in the log. The rest of those that were sent may or may not be. */
#include "cli/format.h"
#include "cli/output.h"
#include "connection.h"
#include "store/load_input.h"
#include "store/writer.h"
#include "verbs.h"

/* Large enough that the servers' cost for each message does not show. Larger ones only hold other writers up.
 */
#define BATCH_BYTES ((size_t)128 << 10)
/* More than a batch adds to one row's key and value. */
#define ROW_OVERHEAD 64
/* Waiting for the servers empties the pipeline, but it bounds what a failure leaves unknown. */
#define BATCHES_PER_FLUSH 1024

typedef struct log_loading {
    load_input input;
    petal_log *log;
    petal_batch *batch;
    size_t batch_bytes;
    uint64_t sent, stored; /* Rows. */
    uint64_t messages;
} log_loading;

static petal_status flush(log_loading *run, petal_error *error)
{
    TRY(petal_log_flush(run->log, error));
    run->stored = run->sent;
    return PETAL_OK;
}

static petal_status send_batch(log_loading *run, petal_error *error)
{
    if (petal_batch_count(run->batch) == 0)
        return PETAL_OK;
    run->sent += petal_batch_count(run->batch);
    const petal_status status = petal_log_append(run->log, NULL, run->batch, error);
    petal_batch_clear(run->batch);
    TRY(status);
    return ++run->messages % BATCHES_PER_FLUSH == 0 ? flush(run, error) : PETAL_OK;
}

static petal_status add_row(void *context, const entry *row, petal_error *error)
{
    log_loading *run = context;
    if (petal_batch_size(run->batch) + row->key.size + row->value.size + ROW_OVERHEAD > run->batch_bytes)
        TRY(send_batch(run, error));
    const petal_write_options *expiring =
        row->expires_at ? PETAL_WRITE(.expires_at = row->expires_at) : &run->input.expiry;
    return petal_batch_put(run->batch, expiring, row->key, row->value, error);
}

static petal_status drain(void *context, petal_error *error)
{
    TRY(send_batch(context, error));
    return flush(context, error);
}

static petal_status send_files(log_loading *run, petal_error *error)
{
    TRY(petal_batch_new(&run->batch, error));
    const petal_status status = load_input_feed(&run->input, &(row_sink){add_row, drain, run}, error);
    if (status == PETAL_OK)
        return PETAL_OK;
    error_append(error, "; %s %s stored", format_counted(run->stored, "row").text,
                 run->stored == 1 ? "was" : "were");
    if (run->sent > run->stored)
        error_append(error, " for certain, and perhaps some of the next %s",
                     format_count(run->sent - run->stored).text);
    return status;
}

static petal_status load_files(log_loading *run, const arguments *args, petal_error *error)
{
    TRY(load_input_init(&run->input, args, error));
    TRY(connection_open_log(args, &run->log, error));
    petal_log_info info;
    TRY(petal_log_get_info(run->log, &info, error));
    const size_t most = (size_t)info.max_batch_size;
    run->batch_bytes = most / 2 < BATCH_BYTES ? most / 2 : BATCH_BYTES;
    run->input.max_row_bytes = most > ROW_OVERHEAD ? most - ROW_OVERHEAD : 1;
    TRY(load_input_check(&run->input, error));
    return flag_given(args, &check_flag) ? PETAL_OK : send_files(run, error);
}

static void print_summary(const log_loading *run, const arguments *args)
{
    if (!flag_given(args, &json_flag)) {
        load_input_print_files(&run->input);
        load_input_print_total(&run->input, run->stored);
        if (run->messages > 0)
            print(", in %s", format_counted(run->messages, "message").text);
        print("\n");
        return;
    }
    json out = json_begin();
    json_count(&out, "rows", flag_given(args, &check_flag) ? run->input.checked : run->stored);
    json_count(&out, "stored", run->stored);
    json_count(&out, "messages", run->messages);
    json_count(&out, "expired", run->input.expired);
    key_file_json_summary(run->input.files, run->input.file_count, &out);
    json_end(&out);
}

static petal_status load(const arguments *args, petal_error *error)
{
    log_loading run = {0};
    petal_status status = load_files(&run, args, error);
    status = connection_close_log(run.log, status, error);
    if (status == PETAL_OK) {
        load_input_note_warnings(&run.input);
        print_summary(&run, args);
    }
    petal_batch_free(run.batch);
    load_input_deinit(&run.input);
    return status;
}

const verb log_load_verb = {
    .name = "load",
    .operands = "URL FILE...",
    .summary = "Send the rows of a key list, CSV, TSV or JSON Lines file",
    .details = "It reads files as petal load does. Of rows with the same key, the last one stays. A row "
               "that does not fit in one message is a bad row.\n"
               "Every file is checked before anything is sent. From a pipe, the rows above a bad one are "
               "stored. Replicas see the rows as they arrive, not all at once. If the servers fail, it "
               "says how many rows the log holds for certain, and loading the same files again completes "
               "it.",
    .json = "rows, stored, messages, expired, and the description of the files that petal load gives.",
    .example = "petal-replica load " EXAMPLE_URL " /usr/share/dict/words\n"
               "petal-replica load " EXAMPLE_URL " prices.csv.gz --key name --value price",
    .flags = FLAGS(&value_flag, KEY_FILE_FLAGS, &check_flag, &ttl_flag, &expires_at_flag, &hex_flag,
                   &json_flag, CONNECTION_FLAGS),
    .run = load,
};
