#include "replay/experiment.h"

#include "cli/store.h"
#include "measure/scratch.h"
#include "store/settings.h"

#include <time.h>

#define LEAST_MEMORY 4096
#define FIXED_START UINT64_C(4000000000000) /* In 2096. The same time gives the same tables. */

/* The part that checks a sample ends once it has the operations and has written the memtables. */
#define PART_OPERATIONS 1000000
#define PART_MEMTABLES 8
#define MOST_PART_OPERATIONS 20000000

const flag onto_flag = {"onto", FLAG_PATH, "DB",
                        .help = "Start from a copy of this store, not from an empty one"};
const flag runs_flag = {"runs", FLAG_COUNT, "N",
                        .help = "Deal the keys of --onto into N sorted runs, as random writes would"};
const flag replay_cache_flag = {"cache", FLAG_SIZE, "SIZE",
                                .help = "The block cache, or 0 for none; 64MiB by default"};
const flag memory_flag = {"memory", FLAG_SIZE, "SIZE",
                          .help = "Find the best split of this much memory between filters and cache"};
const flag replay_sample_flag = {"sample", FLAG_RATE, "SHARE",
                                 .help =
                                     "Keep this share of the keys, such as 1%, and scale memtable and cache"};
const flag check_sample_flag = {"check-sample",
                                .help = "Check the sample on the whole trace, not on its start"};
const flag no_baseline_flag = {"no-baseline",
                               .help = "Replay one configuration only, with no pass without filters"};
const flag no_eviction_flag = {"no-eviction",
                               .help = "Let the store answer each get, whatever the trace recorded"};

typedef struct plan {
    const arguments *args;
    experiment *result;
    petal_options settings; /* The store's or the defaults, and then the flags'. */
    uint64_t onto_bytes, onto_raw_bytes;
    filter_choices choices; /* A zero field is left to `settings`. */
    workload part_sampled, part_in_full;
    bool part_is_open;
} plan;

/* ---- What to try ---- */

static petal_status read_flags(plan *todo, petal_error *error)
{
    const arguments *args = todo->args;
    experiment *result = todo->result;
    const uint64_t runs = flag_count(args, &runs_flag, 1);
    TRY(flags_exclude(args, &memory_flag, FLAGS(&replay_cache_flag), error));
    result->memory = flag_count(args, &memory_flag, 0);
    result->chose_budget = flag_given(args, &what_if_budget_flag);
    if (flag_given(args, &memory_flag) && result->memory < LEAST_MEMORY)
        return fail_usage(error, "--memory: %s would not hold one block; give a size such as 256MiB",
                          format_size(result->memory).text);
    if (flag_given(args, &check_sample_flag) && !flag_given(args, &replay_sample_flag))
        return fail_usage(error, "--check-sample needs a sample to check, as in --sample 10%%");
    if (flag_given(args, &runs_flag) && (!result->replayer.onto || runs < 1 || runs > MOST_RUNS))
        return fail_usage(error, "--runs takes from 1 to %d, and goes with --onto", MOST_RUNS);
    TRY(filter_choices_from_flags(args, "", NULL, &todo->choices, error));
    result->no_baseline = flag_given(args, &no_baseline_flag) && todo->choices.count > 0;
    if (result->no_baseline &&
        (todo->choices.count > 1 || result->memory || flag_given(args, &check_sample_flag)))
        return fail_usage(error, "--no-baseline replays one configuration, so it goes with no list of "
                                 "filters, --memory or --check-sample");
    return PETAL_OK;
}

/* Those of --onto, or of a new store. */
static petal_status read_store(plan *todo, petal_error *error)
{
    replayer *first = &todo->result->replayer;
    petal_db *db = NULL;
    petal_stats *stats = NULL;
    TRY(first->onto ? store_open_to_read(first->onto, &db, error)
                    : store_open(scratch_path_of("defaults").text,
                                 PETAL_OPTIONS(.create = true, .no_threads = true), &db, error));
    petal_status status = petal_get_options(db, &todo->settings, error);
    if (status == PETAL_OK)
        status = petal_stats_new(db, &stats, error);
    if (status == PETAL_OK && first->onto) {
        todo->onto_bytes = petal_stats_store(stats)->table_bytes + petal_stats_store(stats)->memtable_memory;
        todo->onto_raw_bytes = stats_raw_bytes(stats);
        first->table_reads += table_read_calls(&petal_stats_store(stats)->reads);
    }
    petal_stats_free(stats);
    return store_close(db, status, error);
}

static petal_status read_settings(plan *todo, petal_error *error)
{
    const arguments *args = todo->args;
    experiment *result = todo->result;
    TRY(read_store(todo, error));
    const flag *shaping = flag_given_among(
        args, FLAGS(&what_if_bits_flag, &what_if_filter_flag, &what_if_budget_flag, &memory_flag,
                    &setting_flags[SETTING_BLOCK_SIZE], &setting_flags[SETTING_COMPRESSION]));
    result->replayer.rewrite =
        result->replayer.onto && (shaping || todo->settings.filter == PETAL_FILTER_NONE);
    if (todo->settings.filter == PETAL_FILTER_NONE)
        todo->settings.filter = PETAL_FILTER_BLOOM;
    const uint64_t cache_size =
        result->memory ? result->memory : flag_count(args, &replay_cache_flag, todo->settings.cache_size);
    todo->settings.cache_size = cache_size ? cache_size : PETAL_NO_CACHE;
    return settings_from_flags(args, &todo->settings, error);
}

/* ---- The trace ---- */

static petal_status take_op(void *context, const trace_op *op, petal_error *error)
{
    plan *todo = context;
    experiment *result = todo->result;
    op_counts_add(&result->trace_counts, op);
    if (todo->part_is_open) {
        TRY(workload_add(&todo->part_sampled, op, error));
        TRY(workload_add(&todo->part_in_full, op, error));
        const uint64_t taken = result->part_operations += op->repeats;
        const bool is_enough =
            taken >= PART_OPERATIONS &&
            (result->replayer.onto ||
             todo->part_in_full.put_bytes >= PART_MEMTABLES * (double)todo->settings.memtable_size);
        todo->part_is_open =
            (!is_enough && taken < MOST_PART_OPERATIONS) || flag_given(todo->args, &check_sample_flag);
    }
    return workload_add(&result->work, op, error);
}

static petal_status read_trace(plan *todo, petal_error *error)
{
    const arguments *args = todo->args;
    experiment *result = todo->result;
    todo->part_is_open = result->work.share < 1 && !result->no_baseline;
    TRY(trace_read(args, take_op, todo, &result->trace, error));
    if (result->trace.operations == 0 && result->trace.bad_rows > 0)
        return fail_usage(error, "every row is bad; the first is %s", result->trace.first_bad.message);
    if (result->trace.operations == 0)
        return fail_usage(error, "%s holds no operations to replay",
                          args->operand_count == 1 && !operand_is_stdin(args, 0) ? args->operands[0]
                                                                                 : "the trace");
    if (result->work.ops.records == 0)
        return fail_usage(error, "a sample of %s has none of the trace's %s; give a larger --sample",
                          format_percent(result->work.share).text,
                          format_counted(result->trace.operations, "operation").text);
    workload *const works[] = {&result->work, &todo->part_sampled, &todo->part_in_full};
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        TRY(workload_find_history(works[i], error));
        /* The copy of a store stays for all passes, and each pass may write all of it again. */
        const uint64_t memtable_size = options_for_share(&todo->settings, works[i]->share).memtable_size;
        if (works[i]->ops.records)
            TRY(scratch_check_space(workload_disk_bytes(works[i], memtable_size) +
                                        (2 * (double)todo->onto_bytes * works[i]->share),
                                    error));
    }
    return PETAL_OK;
}

/* ---- Trying it ---- */

/* The first and the chosen pass again, on another workload or tree. */
static petal_status run_again(const plan *todo, workload *work, size_t runs, outcome *found,
                              petal_error *error)
{
    experiment *result = todo->result;
    replayer again = {result->replayer.player, result->replayer.onto, runs,
                      .rewrite = result->replayer.rewrite};
    again.player.work = work;
    replay_pass off = {0};
    replay_pass on = {0};
    petal_status status = replayer_init(&again, &todo->settings, error);
    if (status == PETAL_OK)
        status = replayer_run(&again, &filters_off(result)->options, &off, error);
    if (status == PETAL_OK)
        status = replayer_run(&again, &filters_on(result)->options, &on, error);
    replayer_deinit(&again);
    result->replayer.table_reads += again.table_reads;
    *found = outcome_of(&on, &off, work->share);
    return status;
}

static petal_status check_sample(plan *todo, petal_error *error)
{
    experiment *result = todo->result;
    result->part_sampled = outcome_of(filters_on(result), filters_off(result), result->work.share);
    if (result->part_operations < result->trace.operations)
        TRY(run_again(todo, &todo->part_sampled, result->replayer.runs, &result->part_sampled, error));
    TRY(run_again(todo, &todo->part_in_full, result->replayer.runs, &result->part_in_full, error));
    result->is_withheld =
        result->part_in_full.reads_off >= LEAST_BLOCK_READS &&
        !(fabs(result->part_sampled.saved - result->part_in_full.saved) <= SAMPLE_TOLERANCE);
    result->recommends &= !result->is_withheld;
    return PETAL_OK;
}

/* All that can be refused quickly is refused before the trace is read. */
static petal_status run_plan(plan *todo, petal_error *error)
{
    experiment *result = todo->result;
    TRY(read_flags(todo, error));
    TRY(scratch_make(todo->args, error));
    TRY(read_settings(todo, error));
    TRY(read_trace(todo, error));
    petal_status status = replayer_init(&result->replayer, &todo->settings, error);
    if (status == PETAL_OK)
        status = comparison_run(result, &todo->settings, &todo->choices, error);
    replayer_deinit(&result->replayer);
    if (status == PETAL_OK && result->part_operations)
        status = check_sample(todo, error);
    if (status == PETAL_OK && result->replayer.onto && !result->replayer.runs && result->chosen &&
        !result->is_withheld && filters_off(result)->runs_at_start == 1)
        status =
            run_again(todo, &result->work, usual_runs(todo->onto_raw_bytes, todo->settings.memtable_size),
                      &result->usual_tree, error);
    if (status == PETAL_NO_SPACE)
        error_append(error, "; " SCRATCH_ADVICE);
    return status;
}

petal_status experiment_run(experiment *result, const arguments *args, petal_error *error)
{
    const char *onto = flag_text(args, &onto_flag, NULL);
    const double share = flag_number(args, &replay_sample_flag, 1);
    /* The keys of --onto may have times of their own. */
    const player first = {&result->work, onto ? 1000 * (uint64_t)time(NULL) : FIXED_START,
                          .evicts = !flag_given(args, &no_eviction_flag)};
    *result = (experiment){.work.share = share,
                           .replayer = {first, onto, .runs = (size_t)flag_count(args, &runs_flag, 0)}};
    plan todo = {args, result, *PETAL_OPTIONS(.create = false), .part_sampled.share = share,
                 .part_in_full.share = 1};
    const petal_status status = run_plan(&todo, error);
    scratch_remove();
    workload_deinit(&result->work);
    workload_deinit(&todo.part_sampled);
    workload_deinit(&todo.part_in_full);
    return status;
}
