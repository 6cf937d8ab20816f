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
    .json = "gets, puts, deletes, seeks, absent, present, saved, trace_format, keys (distinct), "
            "runs_at_start, live_bytes, and table_reads (of all passes, and the work around them). A "
            "saving that is withheld is null.\n"
            "What the trace cannot tell: fits_in_memtable, stored_first, gets_that_could_change, "
            "misses_found, hits_not_found, ttls_ignored, skipped, bad_rows, and the array notes.\n"
            "filters_on, and filters_off or null: block_reads, bytes_read, cache_hits, memtable_hits, "
            "index_reads, filter_reads, compaction_reads, filter_negatives, false_positives, filter_bytes, "
            "second_filter_negatives, second_filter_memory, summary_negatives, summary_memory, flushes, "
            "runs, bytes_written, table_bytes, write_amplification and space_amplification; and the "
            "settings filter, bits, filter_budget, cache_size and memtable_size. Each item of what_if has "
            "the same, and saved and recommended.\n"
            "recommendation, or null: the settings, filter_bytes and rocksdb_bits.\n"
            "sample, or null: share; trace, with the whole trace's gets, puts, deletes and seeks; "
            "estimate; withheld; and of the check, checked_operations, checked_sample and full_replay.\n"
            "estimate, checked_sample, full_replay, and for a store of one run usual_tree: block_reads_on, "
            "block_reads_off, filter_bytes, runs_at_start and saved.\n"
            "Each item of course, a stretch of the trace: operations, gets, absent, block_reads_on, "
            "block_reads_off and saved.",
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
