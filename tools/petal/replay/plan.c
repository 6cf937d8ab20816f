#include "replay/plan.h"

#include "cli/store.h"
#include "measure/what_if.h"
#include "replay/comparison.h"
#include "replay/scratch.h"
#include "store/settings.h"

#define LEAST_MEMORY 4096

const flag onto_flag = {"onto", FLAG_PATH, "DB",
                        .help = "Start from a copy of this store, not from an empty one"};
const flag replay_bits_flag = {"bits", FLAG_TEXT, "N,N...",
                               .help = "Compare filters with these bits per key"};
const flag replay_filter_flag = {"filter", FLAG_TEXT, "KIND,KIND",
                                 .help = "Compare these kinds of filter: bloom, ribbon, none"};
const flag replay_cache_flag = {"cache", FLAG_SIZE, "SIZE",
                                .help = "The block cache, or 0 for none; 64MiB by default"};
const flag memory_flag = {"memory", FLAG_SIZE, "SIZE",
                          .help = "Find the best split of this much memory between filters and cache"};
const flag replay_sample_flag = {"sample", FLAG_RATE, "SHARE",
                                 .help =
                                     "Keep this share of the keys, such as 1%, and scale memtable and cache"};
const flag check_sample_flag = {"check-sample",
                                .help = "Then replay the whole trace, to show the sample's error"};

const flag no_baseline_flag = {"no-baseline",
                               .help = "Replay one configuration only, with no pass without filters"};

/* ---- What to try ---- */

typedef struct plan {
    const char *scratch_parent, *folder;
    petal_options settings; /* The store's or the defaults, and then the flags'. */
    uint64_t onto_bytes;
    filter_choices choices; /* A zero field is left to `settings`. */
    workload works[2];      /* The second is the whole trace, for --check-sample. */
} plan;

/* "none" needs no row of its own, since the first pass always has no filters. */
static petal_status read_choices(const arguments *args, filter_choices *choices, petal_error *error)
{
    const char *listed = flag_text(args, &replay_filter_flag, NULL);
    buffer kinds = {0};
    petal_status status = PETAL_OK;
    for (const char *rest = listed; rest && status == PETAL_OK;) {
        rest += strspn(rest, " ");
        const int length = (int)strcspn(rest, ",");
        uint64_t index = 0;
        status = parse_choice("none|bloom|ribbon", phrase_of("%.*s", length, rest).text, &index, error);
        if (status != PETAL_OK)
            error_prepend(error, "--filter: ");
        else if (index > 0)
            buffer_printf(&kinds, "%s%.*s", kinds.size ? "," : "", length, rest);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    if (status == PETAL_OK)
        status = filter_choices_from_flags(args, flag_text(args, &replay_bits_flag, NULL),
                                           kinds.size ? buffer_text(&kinds) : NULL, choices, error);
    if (listed && kinds.size == 0)
        choices->count = 0;
    else if (choices->count == 0)
        choices->each[choices->count++] = *PETAL_OPTIONS(.filter = PETAL_FILTER_DEFAULT);
    buffer_deinit(&kinds);
    return status;
}

static petal_status read_flags(experiment *result, plan *todo, const arguments *args, petal_error *error)
{
    TRY(flags_exclude(args, &memory_flag, &replay_cache_flag, error));
    result->onto = flag_text(args, &onto_flag, NULL);
    result->memory = flag_count(args, &memory_flag, 0);
    result->chose_budget = flag_given(args, &what_if_budget_flag);
    result->checked = flag_given(args, &check_sample_flag);
    if (flag_given(args, &memory_flag) && result->memory < LEAST_MEMORY)
        return fail_usage(error, "--memory: %s would not hold one block; give a size such as 256MiB",
                          format_size(result->memory).text);
    if (result->checked && !flag_given(args, &replay_sample_flag))
        return fail_usage(error, "--check-sample needs a sample to check, as in --sample 10%%");
    TRY(settings_from_flags(args, &todo->settings, error));
    TRY(read_choices(args, &todo->choices, error));
    result->no_baseline = flag_given(args, &no_baseline_flag) && todo->choices.count > 0;
    if (result->no_baseline && (todo->choices.count > 1 || result->memory || result->checked))
        return fail_usage(error, "--no-baseline replays one configuration, so it goes with no list of "
                                 "filters, --memory or --check-sample");
    return PETAL_OK;
}

/* The settings of the store at `path`, which is the user's or a new one. */
static petal_status read_settings(experiment *result, plan *todo, const char *path,
                                  const petal_options *options, petal_error *error)
{
    petal_db *db = NULL;
    TRY(store_open(path, options, &db, error));
    petal_status status = petal_get_options(db, &todo->settings, error);
    petal_stats *stats = NULL;
    if (status == PETAL_OK)
        status = petal_stats_new(db, &stats, error);
    if (status == PETAL_OK) {
        todo->onto_bytes = petal_stats_store(stats)->table_bytes + petal_stats_store(stats)->memtable_memory;
        result->table_reads += all_table_reads(&petal_stats_store(stats)->reads);
    }
    petal_stats_free(stats);
    return store_close(db, status, error);
}

/* Other filters can only be tried on a store's keys by writing its tables again. */
static bool needs_rewriting(const arguments *args, const plan *todo)
{
    const flag *const *each =
        FLAGS(&replay_bits_flag, &replay_filter_flag, &what_if_budget_flag, &memory_flag,
              &setting_flags[SETTING_BLOCK_SIZE], &setting_flags[SETTING_COMPRESSION]);
    while (*each && !flag_given(args, *each))
        each++;
    return *each || todo->settings.filter == PETAL_FILTER_NONE;
}

static petal_status complete_settings(experiment *result, plan *todo, const arguments *args,
                                      petal_error *error)
{
    if (!result->onto) {
        buffer path = {0};
        buffer_printf(&path, "%s/defaults", todo->folder);
        const petal_status status = read_settings(result, todo, buffer_text(&path),
                                                  PETAL_OPTIONS(.create = true, .no_threads = true), error);
        buffer_deinit(&path);
        TRY(status);
        todo->onto_bytes = 0;
    }
    result->rewritten = result->onto && needs_rewriting(args, todo);
    if (todo->settings.filter == PETAL_FILTER_NONE)
        todo->settings.filter = PETAL_FILTER_BLOOM;
    const uint64_t cache_size =
        result->memory ? result->memory : flag_count(args, &replay_cache_flag, todo->settings.cache_size);
    todo->settings.cache_size = cache_size ? cache_size : PETAL_NO_CACHE;
    return settings_from_flags(args, &todo->settings, error);
}

/* ---- Trying it ---- */

/* The copy of a store stays for all passes, and each pass may write all of it again. */
static petal_status check_space(const plan *todo, const workload *work, petal_error *error)
{
    const uint64_t memtable_size = options_for_share(&todo->settings, work->share).memtable_size;
    const double copies = 2 * (double)todo->onto_bytes * work->share;
    return scratch_check_space(todo->scratch_parent, workload_disk_bytes(work, memtable_size) + copies,
                               error);
}

static petal_status check_sample(experiment *result, replayer *whole, petal_error *error)
{
    TRY(replayer_run(whole, &filters_off(result)->options, &result->full_off, error));
    result->full_on = result->full_off;
    return result->chosen ? replayer_run(whole, &filters_on(result)->options, &result->full_on, error)
                          : PETAL_OK;
}

static petal_status replay_workload(experiment *result, plan *todo, workload *work, petal_error *error)
{
    const bool is_check = work != &todo->works[0];
    replayer player = {
        .work = work, .folder = todo->folder, .onto = result->onto, .rewrite = result->rewritten};
    petal_status status = replayer_init(&player, &todo->settings, error);
    if (status == PETAL_OK)
        status = is_check ? check_sample(result, &player, error)
                          : comparison_run(result, &player, &todo->settings, &todo->choices, error);
    result->table_reads += player.table_reads;
    if (!is_check) {
        result->stored_first = player.stored_first;
        result->live_bytes = player.live_bytes;
    }
    replayer_deinit(&player);
    if (status == PETAL_NO_SPACE)
        error_append(error, "; " SCRATCH_ADVICE);
    return status;
}

/* All that can be refused quickly is refused before the trace is read. */
static petal_status run_plan(experiment *result, plan *todo, const arguments *args, petal_error *error)
{
    TRY(read_flags(result, todo, args, error));
    TRY(scratch_check_space(todo->scratch_parent, 0, error));
    if (result->onto)
        TRY(read_settings(result, todo, result->onto, PETAL_OPTIONS(.read_only = true), error));
    const size_t count = result->checked ? 2 : 1;
    TRY(workloads_read(args, todo->works, count, &result->trace, error));
    result->share = todo->works[0].share;
    result->counts = todo->works[0].counts;
    result->history = todo->works[0].history;
    result->put_bytes = todo->works[0].put_bytes;

    TRY(scratch_folder_make(todo->scratch_parent, &todo->folder, error));
    TRY(complete_settings(result, todo, args, error));
    TRY(check_space(todo, &todo->works[count - 1], error));
    for (size_t i = 0; i < count; i++)
        TRY(replay_workload(result, todo, &todo->works[i], error));
    return PETAL_OK;
}

petal_status experiment_run(experiment *result, const arguments *args, petal_error *error)
{
    *result = (experiment){0};
    const char *parent = scratch_parent(args);
    plan todo = {
        .scratch_parent = parent,
        .settings = *PETAL_OPTIONS(.create = false),
        .works = {workload_of(flag_number(args, &replay_sample_flag, 1), parent), workload_of(1, parent)}};
    const petal_status status = run_plan(result, &todo, args, error);
    scratch_folder_remove();
    for (size_t i = 0; i < COUNT_OF(todo.works); i++)
        workload_deinit(&todo.works[i]);
    return status;
}
