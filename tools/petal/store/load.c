#include "cli/output.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "store/load_input.h"
#include "store/loader.h"
#include "store/settings.h"
#include "store/writer.h"
#include "verbs.h"

/* A smaller file loads in about a second on one thread, and then always leaves the same tables. */
#define THREADS_FROM_BYTES ((uint64_t)16 << 20)

static const flag keep_first_flag = {"if-absent", .help = "Keep a key's first value, not its last"};

typedef struct loading {
    const arguments *args;
    load_input input;
    loader sink;
} loading;

static petal_status add_row(void *sink, const entry *row, petal_error *error)
{
    return loader_add(sink, row, error);
}

static petal_status drain(void *sink, petal_error *error)
{
    return loader_drain(sink, error);
}

static void print_summary(const loading *run)
{
    const loader *sink = &run->sink;
    const bool only_checked = flag_given(run->args, &check_flag);
    const uint64_t stored = sink->written - (sink->keep_first ? sink->repeats : 0);
    if (flag_given(run->args, &json_flag)) {
        json out = json_begin();
        json_count(&out, "rows", only_checked ? run->input.checked : sink->written);
        json_count(&out, "stored", stored);
        json_count(&out, "repeated_keys", sink->repeats);
        json_count(&out, "new_keys", sink->written - sink->repeats);
        json_count(&out, "expired", run->input.expired);
        json_count(&out, "out_of_order", run->input.out_of_order);
        key_file_json_summary(run->input.files, run->input.file_count, &out);
        json_end(&out);
        return;
    }
    load_input_print_files(&run->input);
    if (sink->repeats > 0)
        print("repeats  %s had a key that was there already, such as %s; the %s value was kept\n",
              format_counted(sink->repeats, "row").text, format_quoted(buffer_slice(&sink->one_repeat)).text,
              sink->keep_first ? "first" : "last");
    load_input_print_total(&run->input, stored);
    if (sink->repeats > sink->written / 2)
        print(", %s", format_counted(sink->written - sink->repeats, "new key").text);
    print("\n");
}

static void note_warnings(const loading *run)
{
    load_input_note_warnings(&run->input);
    const loader *sink = &run->sink;
    if (sink->own_repeats > sink->written / 2)
        note("most rows repeat an earlier row's key, so %s made %s; --key chooses another column, or joins "
             "several, as in --key 1,2",
             format_counted(sink->written, "row").text,
             format_counted(sink->written - sink->repeats, "new key").text);
}

static petal_status store_each_file(loading *run, petal_error *error)
{
    TRY(loader_init(&run->sink, error));
    return load_input_feed(&run->input, &(row_sink){add_row, drain, &run->sink}, error);
}

/* Runs that overlap are merged once lookups have paid for it, so those that a load leaves would not last, and
 * would meanwhile flatter the filters. A load that wrote most of the store can afford to merge them now. A
 * sorted load is not merged, so that its bytes are written once. */
static petal_status finish_tree(const loading *run, petal_error *error)
{
    petal_db *db = run->sink.db;
    TRY(writer_flush_if_alone(db, error));
    petal_store_stats store;
    TRY(store_totals(db, &store, error));
    const bool is_worth_it = !store.other_writers && store.runs > 1 && store.writes > store.entries / 2;
    const petal_status status = is_worth_it ? petal_compact(db, error) : PETAL_OK;
    if (status != PETAL_NO_SPACE && status != PETAL_BUSY)
        return status;
    error->message[0] = '\0';
    return PETAL_OK; /* The rows are stored, and the merge can wait for room, or for its turn. */
}

static petal_status store_files(loading *run, petal_error *error)
{
    petal_status status = loader_finish(&run->sink, store_each_file(run, error), error);
    if (status == PETAL_OK && !run->sink.sorted && !flag_given(run->args, &no_compaction_flag) &&
        !flag_given(run->args, &no_close_flag)) {
        ticker_start("Compacting");
        status = ticker_stop(finish_tree(run, error));
    }
    if (status != PETAL_OK)
        error_append(error, "; %s %s stored", format_counted(run->sink.written, "row").text,
                     run->sink.written == 1 ? "was" : "were");
    return status;
}

static petal_status load_files(loading *run, petal_error *error)
{
    const arguments *args = run->args;
    TRY(load_input_init(&run->input, args, error));
    /* Fail now, not after a long check. */
    TRY(settings_from_flags(args, PETAL_OPTIONS(.create = true), error));
    TRY(load_input_check(&run->input, error));
    if (flag_given(args, &check_flag))
        return PETAL_OK;
    const writer_mode mode = {.create = true,
                              .threads = run->input.has_stream || run->input.bytes >= THREADS_FROM_BYTES};
    TRY(writer_open(args, mode, &run->sink.db, error));
    return writer_close(args, run->sink.db, store_files(run, error), error);
}

static petal_status load(const arguments *args, petal_error *error)
{
    loading run = {.args = args,
                   .sink = {.expiry = &run.input.expiry,
                            .sync = flag_given(args, &sync_flag),
                            .sorted = flag_given(args, &sorted_flag),
                            .keep_first = flag_given(args, &keep_first_flag)}};
    const petal_status status = load_files(&run, error);
    if (status == PETAL_OK) {
        note_warnings(&run);
        print_summary(&run);
    }
    loader_deinit(&run.sink);
    load_input_deinit(&run.input);
    return status;
}

const verb load_verb = {
    .name = "load",
    .operands = "DB FILE...",
    .summary = "Store the rows of a key list, CSV, TSV or JSON Lines file",
    .details =
        "It makes the store if there is none, with the settings given. The format comes from --format, else "
        "from the file's name, else it is one key a line. A FILE of - is standard input. Files are read in "
        "turn, and may be compressed with gzip, zstd, xz, bzip2 or lz4.\n"
        "In CSV and TSV, a first row is a header only on evidence, or with --header. The key is the first "
        "column, and the value is the second of two, or a "
        "JSON object of the other columns of more. In JSON Lines they are the fields \"key\" and \"value\"; "
        "with --key alone, the value is the whole line. Cells are stored as typed.\n"
        "Every file is checked before anything is stored. From a pipe, the rows above a bad one are stored. "
        "It ends by saying what it took as header, key and value, and what it skipped. A load that wrote "
        "most "
        "of the store leaves it as one sorted run.\n"
        "With --sorted, the keys must be in the order of their bytes, across all the files. They skip the "
        "WAL "
        "and compaction, and appear at once at the end. A key out of order stores nothing, or with "
        "--skip-bad is skipped.",
    .json = "The totals rows, stored, repeated_keys, new_keys, expired, out_of_order, bad_rows, empty_rows "
            "and comment_lines. Of the first file: compressed_with, format, encoding, key and value; and "
            "for CSV and TSV delimiter, header_line (0 if there is none), lines_above_header and columns. "
            "The array files has each file, with its own counts and description.",
    .example = "petal load words.db /usr/share/dict/words\n"
               "petal load people.db people.csv --key email --value name\n"
               "petal load events.db monday.jsonl.gz tuesday.jsonl.gz --key user.id,time",
    .flags = FLAGS(&value_flag, KEY_FILE_FLAGS, &check_flag, &sorted_flag, &keep_first_flag, &ttl_flag,
                   &expires_at_flag, &hex_flag, &json_flag, WRITER_FLAGS, SETTING_FLAGS),
    .run = load,
};
