#include "cli/output.h"
#include "cli/progress.h"
#include "input/key_file.h"
#include "store/loader.h"
#include "store/settings.h"
#include "store/sorted_input.h"
#include "store/store_verbs.h"
#include "store/writer.h"

#include <errno.h>
#include <petal/inspect.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A smaller file loads in about a second on one thread, and then always leaves the same tables. */
#define THREADS_FROM_BYTES ((uint64_t)16 << 20)

static const flag if_absent_flag = {"if-absent", .help = "Keep a key's first value, not its last"};
static const flag sorted_flag = {"sorted",
                                 .help = "The keys are in order: write them straight to tables, all or none"};
static const flag check_flag = {"check", .help = "Only check the file, and say how it would be read"};

typedef struct loading {
    const arguments *args;
    const char *const *paths;
    key_file **files; /* For each path. NULL until it is opened. */
    size_t file_count;
    uint64_t bytes; /* Of the files that have been opened, as text if they have been checked. */
    sorted_input order;
    loader sink;
    uint64_t expires_at; /* For rows that have no time of their own. */
    uint64_t checked;    /* Rows. */
    uint64_t expired;    /* Rows whose own time has passed. */
} loading;

static petal_status next_row(loading *run, size_t index, key_row *row, petal_error *error)
{
    for (bool accepted = false; !accepted;) {
        TRY(key_file_next(run->files[index], row, error));
        TRY(sorted_input_check(&run->order, run->paths[index], row, &accepted, error));
    }
    return PETAL_OK;
}

static petal_status check_rows(loading *run, size_t index, petal_error *error)
{
    const key_file *file = run->files[index];
    progress bar = progress_start("Checking", key_file_size(file));
    key_row row;
    petal_status status = PETAL_OK;
    while ((status = next_row(run, index, &row, error)) == PETAL_OK) {
        run->checked++;
        run->bytes += row.text.size + 1;
        progress_update(&bar, bar.total ? key_file_position(file) : run->checked);
    }
    progress_finish(&bar);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status drain(void *sink, petal_error *error)
{
    return loader_drain(sink, error);
}

static petal_status store_rows(loading *run, size_t index, petal_error *error)
{
    key_file *file = run->files[index];
    if (!run->sink.sorted)
        key_file_on_idle(file, drain, &run->sink);
    const uint64_t now = (uint64_t)time(NULL);
    progress bar = progress_start("Loading", key_file_size(file));
    key_row row;
    petal_status status = PETAL_OK;
    for (uint64_t count = 1; status == PETAL_OK; count++) {
        status = next_row(run, index, &row, error);
        if (status != PETAL_OK)
            break;
        const entry item = {row.key, row.value, row.expires_at ? row.expires_at : run->expires_at};
        run->expired += row.expires_at != 0 && row.expires_at <= now;
        status = loader_add(&run->sink, &item, error);
        progress_update(&bar, bar.total ? key_file_position(file) : count);
    }
    progress_finish(&bar);

    if (run->sink.sorted)
        return status == PETAL_NOT_FOUND ? PETAL_OK : status;
    /* After a bad row in a pipe, exactly the rows above it are stored, so that the rest can follow later. */
    petal_error draining;
    if (status == PETAL_NOT_FOUND)
        status = loader_drain(&run->sink, error);
    else if (status == PETAL_INVALID && loader_drain(&run->sink, &draining) != PETAL_OK)
        status = fail_with(error, draining.status, "%s", draining.message);
    return status;
}

static void print_summary(const loading *run)
{
    const loader *sink = &run->sink;
    const bool only_checked = flag_given(run->args, &check_flag);
    const uint64_t stored = sink->written - (sink->keep_first ? sink->repeats : 0);
    if (flag_given(run->args, &json_flag)) {
        json out = {0};
        json_open_object(&out, NULL);
        json_count(&out, "rows", only_checked ? run->checked : sink->written);
        json_count(&out, "stored", stored);
        json_count(&out, "repeated_keys", sink->repeats);
        json_count(&out, "new_keys", sink->written - sink->repeats);
        json_count(&out, "expired", run->expired);
        json_count(&out, "out_of_order", run->order.skipped);
        key_file_json_summary(run->files, run->file_count, &out);
        json_close(&out);
        json_deinit(&out);
        return;
    }
    for (size_t i = 0; i < run->file_count; i++) {
        if (run->file_count > 1) {
            print("file     ");
            print_text(petal_str(run->paths[i]));
            print("\n");
        }
        key_file_print_summary(run->files[i]);
        if (run->file_count > 1)
            print("\n");
    }
    if (sink->repeats > 0)
        print("repeats  %s had a key that was there already, such as %s; the %s value was kept\n",
              format_counted(sink->repeats, "row").text, format_quoted(buffer_slice(&sink->one_repeat)).text,
              sink->keep_first ? "first" : "last");
    if (run->expired > 0)
        print("expired  %s, whose time had passed\n", format_counted(run->expired, "row").text);
    print("%s  ", only_checked ? "checked" : "stored ");
    print_styled(STYLE_BOLD, "%s", format_counted(only_checked ? run->checked : stored, "row").text);
    if (sink->repeats > sink->written / 2)
        print(", %s", format_counted(sink->written - sink->repeats, "new key").text);
    print("\n");
}

static void note_warnings(const loading *run)
{
    for (size_t i = 0; i < run->file_count; i++)
        key_file_note_warnings(run->files[i]);
    sorted_input_note(&run->order);
    const loader *sink = &run->sink;
    if (sink->own_repeats > sink->written / 2)
        note("most rows repeat an earlier row's key, so %s made %s; --key chooses another column, or joins "
             "several, as in --key 1,2",
             format_counted(sink->written, "row").text,
             format_counted(sink->written - sink->repeats, "new key").text);
}

static petal_status open_file(loading *run, size_t index, petal_error *error)
{
    const petal_status status = key_file_open(run->args, run->paths[index], &run->files[index], error);
    if (status != PETAL_OK && index == 0 && (error->os_error == EISDIR || error->os_error == ENOENT))
        error_append(error, "; the store comes first, and then the file");
    return status;
}

/* A pipe is not opened before its turn, since whoever feeds it may be busy with an earlier one. */
static bool is_stream(const char *path)
{
    struct stat facts;
    const int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &facts) : stat(path, &facts);
    return result == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode);
}

/* Finds what can be found wrong with a file before anything is stored. With --skip-bad no row can stop the
 * load, but the end of an archive still can. With --sorted a failure stores nothing anyway. */
static petal_status check_file(loading *run, size_t index, petal_error *error)
{
    const bool only_checks = flag_given(run->args, &check_flag);
    if (!only_checks && index > 0 && is_stream(run->paths[index]))
        return PETAL_OK;
    TRY(open_file(run, index, error));
    key_file *file = run->files[index];
    if (!only_checks && !key_file_can_rewind(file))
        return PETAL_OK;
    const bool can_fail_midway =
        !run->sink.sorted && (!flag_given(run->args, &skip_bad_flag) || key_file_is_compressed(file));
    if (only_checks || can_fail_midway) {
        const petal_status status = check_rows(run, index, error);
        if (status != PETAL_OK) {
            error_append(error, "; nothing was stored");
            return status;
        }
    } else {
        run->bytes += key_file_size(file);
    }
    if (only_checks) {
        key_file_finish(file);
        return PETAL_OK;
    }
    if (index == 0 || strcmp(run->paths[index], "-") == 0)
        return key_file_rewind(file, error);
    /* There may be more files than descriptors. */
    key_file_close(file);
    run->files[index] = NULL;
    return PETAL_OK;
}

static petal_status store_each_file(loading *run, petal_error *error)
{
    TRY(loader_init(&run->sink, error));
    for (size_t i = 0; i < run->file_count; i++) {
        if (!run->files[i])
            TRY(open_file(run, i, error));
        TRY(store_rows(run, i, error));
        key_file_finish(run->files[i]);
    }
    return PETAL_OK;
}

/* Runs that overlap are merged once lookups have paid for it, so those that a load leaves would not last, and
 * would meanwhile flatter the filters. A load that wrote most of the store can afford to merge them now. A
 * sorted load is not merged, so that its bytes are written once. */
static petal_status settle_tree(const loading *run, petal_error *error)
{
    petal_db *db = run->sink.db;
    TRY(petal_flush(db, error));
    TRY(petal_wait_idle(db, error));
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    const petal_store_stats *store = petal_stats_store(stats);
    const bool is_worth_it = store->runs > 1 && store->writes > store->entries / 2;
    petal_stats_free(stats);
    const petal_status status = is_worth_it ? petal_compact(db, error) : PETAL_OK;
    if (status != PETAL_NO_SPACE)
        return status;
    error->message[0] = '\0';
    return PETAL_OK; /* The rows are stored, and the merge needs room for a second copy. */
}

static petal_status store_files(loading *run, petal_error *error)
{
    petal_status status = loader_finish(&run->sink, store_each_file(run, error), error);
    if (status == PETAL_OK && !run->sink.sorted && !flag_given(run->args, &no_compaction_flag) &&
        !flag_given(run->args, &no_close_flag)) {
        ticker *clock = ticker_start("Compacting");
        status = settle_tree(run, error);
        ticker_stop(clock);
    }
    if (status != PETAL_OK)
        error_append(error, "; %s %s stored", format_counted(run->sink.written, "row").text,
                     run->sink.written == 1 ? "was" : "were");
    return status;
}

static petal_status load_files(loading *run, petal_error *error)
{
    const arguments *args = run->args;
    size_t dashes = 0;
    bool has_stream = false;
    for (size_t i = 0; i < run->file_count; i++) {
        dashes += strcmp(run->paths[i], "-") == 0;
        has_stream |= is_stream(run->paths[i]);
    }
    if (dashes > 1)
        return fail_usage(error, "standard input can be read only once; give - once");
    for (size_t i = 0; i < run->file_count; i++)
        TRY(check_file(run, i, error));
    if (flag_given(args, &check_flag))
        return PETAL_OK;
    const writer_mode mode = {.create = true, .threads = has_stream || run->bytes >= THREADS_FROM_BYTES};
    TRY(writer_open(args, mode, &run->sink.db, error));
    return writer_close(args, run->sink.db, store_files(run, error), error);
}

static petal_status load(const arguments *args, petal_error *error)
{
    loading run = {
        .args = args,
        .paths = args->operands + 1,
        .file_count = args->operand_count - 1,
        .order = {.required = flag_given(args, &sorted_flag), .skips = flag_given(args, &skip_bad_flag)},
        .sink = {.sync = flag_given(args, &sync_flag),
                 .sorted = flag_given(args, &sorted_flag),
                 .keep_first = flag_given(args, &if_absent_flag)}};
    TRY(expiry_from_flags(args, &run.expires_at, error));
    TRY(settings_from_flags(args, PETAL_OPTIONS(.create = true),
                            error)); /* Fail now, not after a long check. */
    run.files = (key_file **)allocate(run.file_count, sizeof(key_file *));
    const petal_status status = load_files(&run, error);
    if (status == PETAL_OK) {
        note_warnings(&run);
        print_summary(&run);
    }
    loader_deinit(&run.sink);
    sorted_input_deinit(&run.order);
    for (size_t i = 0; i < run.file_count; i++)
        key_file_close(run.files[i]);
    free((void *)run.files);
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
        "CSV and TSV have a header. The key is the first column, and the value is the second of two, or a "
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
    .example = "petal load words.db /usr/share/dict/words\n"
               "petal load people.db people.csv --key email --value name\n"
               "petal load events.db monday.jsonl.gz tuesday.jsonl.gz --key user.id,time",
    .flags = FLAGS(&value_flag, KEY_FILE_FLAGS, &check_flag, &sorted_flag, &if_absent_flag, &ttl_flag,
                   &expires_at_flag, &hex_flag, &json_flag, WRITER_FLAGS, SETTING_FLAGS),
    .run = load,
};
