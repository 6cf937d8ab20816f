/* petal replay: what filters save on a recorded workload, and how much memory to give them.
 *
 * To read this folder, follow an operation: trace/ reads it, workload.c keeps it in a spool, replayer.c makes
 * a store for it, and pass.c runs it. plan.c and comparison.c decide which passes to run, and the rest
 * report. */
#include "measure/scratch.h"
#include "replay/replay_output.h"
#include "store/settings.h"
#include "verbs.h"

#include <stdlib.h>

static petal_status write_page(const arguments *args, const experiment *result, const char *path,
                               petal_error *error)
{
    buffer title = {0};
    buffer page = {0};
    buffer_printf(&title, "%s", operand_is_stdin(args, 0) ? "standard input" : args->operands[0]);
    if (args->operand_count > 1)
        buffer_printf(&title, " and %s", format_counted(args->operand_count - 1, "more file").text);
    const replay_pass *on = filters_on(result);
    const tile tiles[] = {
        {format_share(pass_saving(result, on)),
         phrase_of("of block reads saved%s", result->is_withheld      ? ": withheld"
                                             : result->work.share < 1 ? ", as a sample estimates"
                                                                      : "")},
        {format_share(ratio_of(on->absent, result->work.counts.gets)), {"of gets absent"}},
        {format_size(scaled_up(on->filter_bytes, result->work.share)), {"of filters in memory"}},
        {format_ratio(write_amplification(on)), {"write amplification"}}};
    buffer heading = {0};
    replay_heading(result, &heading);
    page_open(&page, "replay", buffer_text(&title), &heading, tiles);
    replay_show(result, &page);
    const petal_status status = page_write(&page, path, error);
    buffer_deinit(&title);
    buffer_deinit(&page);
    return status;
}

/* The page comes last, so that a long replay is not lost if it cannot be written. */
static petal_status report_on(const arguments *args, const experiment *result, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    if (flag_given(args, &json_flag))
        replay_print_json(result);
    else if (!path || strcmp(path, "-") != 0)
        replay_show(result, NULL);
    if (result->trace.bad_rows)
        note("skipped %s; the first is %s", format_counted(result->trace.bad_rows, "bad row").text,
             result->trace.first_bad.message);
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
    free(result.passes);
    return status;
}

const verb replay_verb = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Replay a trace, to see what filters save on a real workload",
    .details = "Runs a trace's puts, gets, deletes and seeks in order through a throwaway store, once "
               "without filters and once with them. The same trace always gives the same counts. TRACE may "
               "be compressed, or - for stdin, and several are replayed as one.\n"
               "It reads RocksDB's traces, the output of Redis's MONITOR, Twitter's and Meta's cache traces, "
               "a list of keys to get, and CSV, TSV or JSON Lines with an op and a key.\n"
               "--bits and --filter compare filters, and --memory finds the best split between filters and "
               "cache. Each choice is a replay of its own, so on a long trace give --sample as well.",
    .example = "petal replay trace.csv -o replay.html\n"
               "petal replay blocks.csv.xz --key lbn --ops 28=get,2a=put --bits 4,10,16\n"
               "petal replay cluster52.zst --memory 256MiB --sample 1%",
    .flags = FLAGS(&onto_flag, &runs_flag, &what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag,
                   &replay_cache_flag, &memory_flag, &setting_flags[SETTING_MEMTABLE_SIZE],
                   &setting_flags[SETTING_BLOCK_SIZE], &setting_flags[SETTING_COMPRESSION], &no_baseline_flag,
                   &no_eviction_flag, &replay_sample_flag, &check_sample_flag, &scratch_flag, &output_flag,
                   TRACE_FILE_FLAGS, &json_flag),
    .run = replay,
};
