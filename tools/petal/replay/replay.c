/* petal replay: what filters save on a recorded workload, and how much memory to give them.
 *
 * To read this folder, follow an operation: trace_file.c reads it, workload.c keeps it in a spool, replayer.c
 * makes a store for it, and pass.c runs it. plan.c and comparison.c decide which passes to run, and the
 * replay_*.c files report on them. */
#include "measure/what_if.h"
#include "replay/plan.h"
#include "replay/replay_json.h"
#include "replay/replay_page.h"
#include "replay/replay_text.h"
#include "replay/replay_verbs.h"
#include "replay/scratch.h"
#include "replay/trace_file.h"
#include "report/page.h"
#include "store/settings.h"

typedef void line_writer(const experiment *result, buffer *out);

static void print_lines(const experiment *result, line_writer *write_lines, const char *before, style look)
{
    buffer lines = {0};
    write_lines(result, &lines);
    if (lines.size > 0)
        print_styled(look, "%s%s", before, buffer_text(&lines));
    buffer_deinit(&lines);
}

static void print_table(const experiment *result, text_table (*make_table)(const experiment *result))
{
    text_table table = make_table(result);
    print("\n");
    text_table_print(&table);
}

static void print_text_report(const experiment *result)
{
    print_lines(result, replay_heading, "", STYLE_PLAIN);
    print_lines(result, replay_headline, "\n", STYLE_BOLD);
    print_table(result, replay_figures);
    if (has_saving(result))
        print_table(result, replay_course);
    if (result->checked)
        print_table(result, replay_sample_error);
    if (has_choices(result)) {
        print_table(result, replay_choices);
        print_lines(result, replay_advice, "\n", STYLE_PLAIN);
    }
    print_lines(result, replay_notes, "\n", STYLE_PLAIN);
}

static petal_status write_page(const arguments *args, const experiment *result, const char *path,
                               petal_error *error)
{
    buffer title = {0};
    buffer page = {0};
    buffer_printf(&title, "%s", operand_is_stdin(args, 0) ? "standard input" : args->operands[0]);
    if (args->operand_count > 1)
        buffer_printf(&title, " and %s", format_counted(args->operand_count - 1, "more file").text);
    replay_page(result, buffer_text(&title), &page);
    const petal_status status = page_write(path, buffer_slice(&page), error);
    buffer_deinit(&title);
    buffer_deinit(&page);
    return status;
}

/* The page comes last, so that a long replay is not lost if it cannot be written. */
static petal_status report_on(const arguments *args, const experiment *result, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    const trace_caveats *caveats = &result->trace.caveats;
    if (flag_given(args, &json_flag))
        replay_print_json(result);
    else if (!path || strcmp(path, "-") != 0)
        print_text_report(result);
    if (caveats->bad_rows)
        note("skipped %s; the first is %s", format_counted(caveats->bad_rows, "bad row").text,
             caveats->first_bad.message);
    return path ? write_page(args, result, path, error) : PETAL_OK;
}

static petal_status replay(const arguments *args, petal_error *error)
{
    for (size_t i = 0; i < args->operand_count; i++)
        TRY(page_check_path(args, args->operands[i], "the trace", error));
    experiment result;
    petal_status status = experiment_run(&result, args, error);
    if (status == PETAL_OK)
        status = report_on(args, &result, error);
    experiment_deinit(&result);
    return status;
}

const verb replay_verb = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Replay a trace, to see what filters save on a real workload",
    .details =
        "Runs a trace's puts, gets, deletes and seeks in order through a throwaway store, once without "
        "filters "
        "and once with them. The same trace always gives the same counts. TRACE may be compressed, or - for "
        "stdin, and several are replayed as one.\n"
        "A generic trace is CSV, TSV or JSON Lines with an op and a key. Twitter's and Meta's cache traces, "
        "and "
        "the text that RocksDB's trace_analyzer writes, are recognised too.\n"
        "--bits and --filter compare filters, and --memory finds the best split between filters and cache. "
        "Each "
        "choice is a replay of its own, so on a long trace give --sample as well.",
    .example = "petal replay trace.csv -o replay.html\n"
               "petal replay blocks.csv.xz --key lbn --ops 28=get,2a=put --bits 4,10,16\n"
               "petal replay cluster52.zst --memory 256MiB --sample 1%",
    .flags =
        FLAGS(&onto_flag, &replay_bits_flag, &replay_filter_flag, &what_if_budget_flag, &replay_cache_flag,
              &memory_flag, &setting_flags[SETTING_MEMTABLE_SIZE], &setting_flags[SETTING_BLOCK_SIZE],
              &setting_flags[SETTING_COMPRESSION], &no_baseline_flag, &replay_sample_flag, &check_sample_flag,
              &scratch_flag, &output_flag, TRACE_FILE_FLAGS, &json_flag),
    .run = replay,
};
