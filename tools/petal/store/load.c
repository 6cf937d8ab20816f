#include "cli/output.h"
#include "cli/progress.h"
#include "input/key_file.h"
#include "store/loader.h"
#include "store/settings.h"
#include "store/store_verbs.h"
#include "store/writer.h"

#include <errno.h>
#include <time.h>

/* A smaller file loads in about a second on one thread, and then always leaves the same tables. */
#define THREADS_FROM_BYTES ((uint64_t)16 << 20)

static const flag if_absent_flag = {"if-absent", .help = "Keep a key's first value, not its last"};
static const flag check_flag = {"check", .help = "Only check the file, and say how it would be read"};

typedef struct loading {
    const arguments *args;
    key_file *file;
    loader sink;
    uint64_t expires_at; /* For rows that have no time of their own. */
    uint64_t checked;    /* Rows. */
    uint64_t expired;    /* Rows whose own time has passed. */
} loading;

static petal_status check_rows(loading *run, petal_error *error)
{
    progress bar = progress_start("Checking", key_file_size(run->file));
    key_row row;
    petal_status status = PETAL_OK;
    while ((status = key_file_next(run->file, &row, error)) == PETAL_OK) {
        run->checked++;
        progress_update(&bar, bar.total ? key_file_position(run->file) : run->checked);
    }
    progress_finish(&bar);
    if (status == PETAL_NOT_FOUND)
        return PETAL_OK;
    error_append(error, "; nothing was stored");
    return status;
}

static petal_status drain(void *sink, petal_error *error)
{
    return loader_drain(sink, error);
}

static petal_status store_rows(loading *run, petal_error *error)
{
    TRY(loader_init(&run->sink, error));
    key_file_on_idle(run->file, drain, &run->sink);
    const uint64_t now = (uint64_t)time(NULL);
    progress bar = progress_start("Loading", key_file_size(run->file));
    key_row row;
    petal_status status = PETAL_OK;
    for (uint64_t count = 1; status == PETAL_OK; count++) {
        status = key_file_next(run->file, &row, error);
        if (status != PETAL_OK)
            break;
        const entry item = {row.key, row.value, row.expires_at ? row.expires_at : run->expires_at};
        run->expired += row.expires_at != 0 && row.expires_at <= now;
        status = loader_add(&run->sink, &item, error);
        progress_update(&bar, bar.total ? key_file_position(run->file) : count);
    }
    progress_finish(&bar);

    /* After a bad row in a pipe, exactly the rows above it are stored, so that the rest can follow later. */
    petal_error draining;
    if (status == PETAL_NOT_FOUND)
        status = loader_drain(&run->sink, error);
    else if (status == PETAL_INVALID && loader_drain(&run->sink, &draining) != PETAL_OK)
        status = fail_with(error, draining.status, "%s", draining.message);
    if (status != PETAL_OK)
        error_append(error, "; %s %s stored", format_counted(run->sink.written, "row").text,
                     run->sink.written == 1 ? "was" : "were");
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
        json_count(&out, "expired", run->expired);
        key_file_json_summary(run->file, &out);
        json_close(&out);
        json_deinit(&out);
        return;
    }
    key_file_print_summary(run->file);
    if (sink->repeats > 0)
        print("repeats  %s had a key that was there already, such as %s; the %s value was kept\n",
              format_counted(sink->repeats, "row").text, format_quoted(buffer_slice(&sink->one_repeat)).text,
              sink->keep_first ? "first" : "last");
    if (run->expired > 0)
        print("expired  %s, whose time had passed\n", format_counted(run->expired, "row").text);
    print("%s  ", only_checked ? "checked" : "stored ");
    print_styled(STYLE_BOLD, "%s", format_counted(only_checked ? run->checked : stored, "row").text);
    print("\n");
}

static petal_status load_file(loading *run, petal_error *error)
{
    const arguments *args = run->args;
    if (flag_given(args, &check_flag))
        return check_rows(run, error);
    const bool is_file = key_file_can_rewind(run->file);
    if (is_file && !flag_given(args, &skip_bad_flag)) {
        TRY(check_rows(run, error));
        TRY(key_file_rewind(run->file, error));
    }
    const writer_mode mode = {.create = true,
                              .threads = !is_file || key_file_size(run->file) >= THREADS_FROM_BYTES};
    TRY(writer_open(args, mode, &run->sink.db, error));
    return writer_close(args, run->sink.db, store_rows(run, error), error);
}

static petal_status load(const arguments *args, petal_error *error)
{
    loading run = {
        .args = args,
        .sink = {.sync = flag_given(args, &sync_flag), .keep_first = flag_given(args, &if_absent_flag)}};
    TRY(expiry_from_flags(args, &run.expires_at, error));
    TRY(settings_from_flags(args, PETAL_OPTIONS(.create = true),
                            error)); /* Fail now, not after a long check. */
    const petal_status opened = key_file_open(args, args->operands[1], &run.file, error);
    if (opened != PETAL_OK && (error->os_error == EISDIR || error->os_error == ENOENT))
        error_append(error, "; the store comes first, and then the file");
    TRY(opened);
    const petal_status status = load_file(&run, error);
    if (status == PETAL_OK) {
        key_file_note_warnings(run.file);
        print_summary(&run);
    }
    loader_deinit(&run.sink);
    key_file_close(run.file);
    return status;
}

const verb load_verb = {
    .name = "load",
    .operands = "DB FILE",
    .summary = "Store the rows of a key list, CSV, TSV or JSON Lines file",
    .details =
        "It makes the store if there is none, with the settings given. The format comes from --format, else "
        "from the file's name, else it is one key a line. A FILE of - is standard input.\n"
        "CSV and TSV have a header. The key is the first column, and the value is the second of two, or a "
        "JSON object of the other columns of more. In JSON Lines they are the fields \"key\" and \"value\"; "
        "with --key alone, the value is the whole line. Cells are stored as typed.\n"
        "A file is checked before anything is stored. From a pipe, the rows above a bad one are stored. It "
        "ends by saying what it took as header, key and value, and what it skipped.",
    .example = "petal load words.db /usr/share/dict/words\n"
               "petal load people.db people.csv --key email --value name\n"
               "zcat events.jsonl.gz | petal load events.db - --format jsonl --key id",
    .flags = FLAGS(&value_flag, KEY_FILE_FLAGS, &check_flag, &if_absent_flag, &ttl_flag, &expires_at_flag,
                   &hex_flag, &json_flag, WRITER_FLAGS, SETTING_FLAGS),
    .run = load,
};
