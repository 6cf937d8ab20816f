/* bloom add, remove and check: the verbs that take items. */
#include "bloom/common.h"
#include "bloom/filter_file.h"
#include "bloom/item_source.h"
#include "cli/output.h"
#include "system/system.h"

#define WHERE_ITEMS_COME_FROM                                                                                \
    "Items come from the operands, from --file, or else one a line from standard input. "

static const flag file_flag = {
    "file",
    FLAG_PATH,
    "FILE",
    .letter = 'f',
    .help = "Take the items from a file: lines, CSV, TSV or JSON Lines; may be repeated",
    .repeats = true};
static const flag only_flag = {"only", FLAG_CHOICE, "no|maybe",
                               .help = "Print just the lines that get this answer"};
static const flag count_flag = {"count", .help = "Print just how many got each answer"};

typedef struct job {
    item_source source;
    item_visitor *change;
    petal_bloom *filter;
    petal_bloom_info info; /* After the change. */
    uint64_t items;
    uint64_t absent; /* Those that tested "no". */
    uint64_t stuck;  /* Those that could not be removed. */
} job;

/* Each --file, or else standard input. */
static const char *item_path_at(const arguments *args, size_t index)
{
    return flag_given(args, &file_flag) || index > 0 ? flag_text_at(args, &file_flag, index) : "-";
}

static petal_status job_init(job *work, const arguments *args, petal_error *error)
{
    if (args->operand_count > 1 && flag_given(args, &file_flag))
        return fail_usage(error,
                          "give items or --file, not both; for several files, give --file before each");
    const bool lone_dash = args->operand_count == 2 && operand_is_stdin(args, 1);
    const bool reads_files = lone_dash || args->operand_count == 1;
    *work = (job){.source = {.args = args, .path_at = reads_files ? item_path_at : NULL}};
    for (size_t i = 0; reads_files && item_path_at(args, i); i++)
        if (strcmp(item_path_at(args, i), "-") == 0 && strcmp(args->operands[0], "-") == 0)
            return fail_usage(
                error, "the filter and the items cannot both come from standard input; name a file for one");

    for (size_t i = 1; !lone_dash && i < args->operand_count; i++)
        if (operand_is_stdin(args, i))
            return fail_usage(error,
                              "give items or - for standard input, not both; a dash after -- is an item");

    file_info file_stat;
    if (!reads_files && args->operand_count == 2 && system_stat(args->operands[1], &file_stat) &&
        file_stat.is_plain)
        note("Took %s itself as the item. For the items in that file, use --file.",
             format_quoted(petal_str(args->operands[1])).text);
    return PETAL_OK;
}

/* The silent failure that makes the exit status 1. */
static petal_status absent_if(bool some_absent, petal_error *error)
{
    error->message[0] = '\0';
    return some_absent ? PETAL_NOT_FOUND : PETAL_OK;
}

static petal_status change_filter(petal_bloom *filter, void *context, petal_error *error)
{
    job *work = context;
    work->filter = filter;
    TRY(item_source_visit(&work->source, work->change, work, error));
    work->info = info_of(filter);
    const arguments *args = work->source.args;
    return args->verb == &bloom_add_verb ? refuse_if_overfull(args, args->operands[0], &work->info, error)
                                         : PETAL_OK;
}

/* Has `change` work on the filter with all the items, and saves the filter. */
static petal_status change_file(const arguments *args, item_visitor *change, job *work, petal_error *error)
{
    TRY(job_init(work, args, error));
    work->change = change;
    work->source.shows_progress = true;
    return filter_file_update(args->operands[0], change_filter, work, error);
}

/* Prints {NAME: count, ..., "filter": {...}}, the last only if there is `info`. */
static void print_json_counts(const char *const *names, const uint64_t *counts, const petal_bloom_info *info)
{
    json out = json_begin();
    for (size_t i = 0; names[i]; i++)
        json_count(&out, names[i], counts[i]);
    if (info) {
        json_open_object(&out, "filter");
        json_info(&out, info);
        json_close(&out);
    }
    json_end(&out);
}

/* ---- add ---- */

static petal_status add_batch(const item_batch *batch, void *context, petal_error *error)
{
    job *work = context;
    bool was_new[BATCH_ITEMS];
    TRY(petal_bloom_add_many(work->filter, batch->count, batch->items, was_new, error));
    for (size_t i = 0; i < batch->count; i++, work->items++)
        work->absent += was_new[i];
    return PETAL_OK;
}

static petal_status add(const arguments *args, petal_error *error)
{
    job work;
    TRY(change_file(args, add_batch, &work, error));
    if (flag_given(args, &json_flag))
        print_json_counts((const char *[]){"added", "new", NULL}, (uint64_t[]){work.items, work.absent},
                          &work.info);
    else
        print("Added %s, %s new. The filter holds about %s.\n", format_counted(work.items, "item").text,
              format_count(work.absent).text, format_count(work.info.items).text);
    warn_if_overfull(args->operands[0], &work.info);
    return PETAL_OK;
}

const verb bloom_add_verb = {
    .name = "add",
    .operands = "FILTER [ITEM...]",
    .summary = "Add items to a filter",
    .details = WHERE_ITEMS_COME_FROM "The filter's file is replaced in one step at the end, so after a "
                                     "failure it is as it was. A second writer waits its turn.",
    .json = "added, new, and filter, as for bloom info.",
    .example =
        "petal bloom add fruit.bloom apple banana\npetal bloom add users.bloom --file users.csv --key email",
    .flags = FLAGS(&file_flag, &bloom_force_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = add,
};

/* ---- remove ---- */

static petal_status remove_batch(const item_batch *batch, void *context, petal_error *error)
{
    job *work = context;
    for (size_t i = 0; i < batch->count; i++, work->items++) {
        bool removed = false;
        TRY(petal_bloom_remove(work->filter, batch->items[i], &removed, error));
        if (!removed)
            ++*(petal_bloom_may_contain(work->filter, batch->items[i]) ? &work->stuck : &work->absent);
    }
    return PETAL_OK;
}

static petal_status remove_from(const arguments *args, petal_error *error)
{
    job work;
    TRY(change_file(args, remove_batch, &work, error));
    const uint64_t removed = work.items - work.absent - work.stuck;
    if (flag_given(args, &json_flag)) {
        print_json_counts((const char *[]){"removed", "absent", "stuck", NULL},
                          (uint64_t[]){removed, work.absent, work.stuck}, &work.info);
    } else {
        print("Removed %s.", format_counted(removed, "item").text);
        if (work.absent)
            print(" Not there: %s.", format_count(work.absent).text);
        if (work.stuck)
            print(" Stuck, and still \"maybe\": %s.", format_count(work.stuck).text);
        print("\n");
    }
    return absent_if(work.absent > 0, error);
}

const verb bloom_remove_verb = {
    .name = "remove",
    .operands = "FILTER [ITEM...]",
    .summary = "Remove items from a counting or deletable filter",
    .details =
        WHERE_ITEMS_COME_FROM "The exit status is 1 if any was not there.\n"
                              "Remove only what you added: removing a false positive takes bits from real "
                              "items, which then test \"no\". An item is stuck if all its counters have "
                              "reached 15, or all its bits lie in regions where items collided.",
    .json = "removed, absent, stuck, and filter, as for bloom info.",
    .example = "petal bloom remove sessions.bloom 7f3a9c",
    .flags = FLAGS(&file_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = remove_from,
};

/* ---- check ---- */

typedef struct checking {
    job work;
    bool prints[2]; /* Whether to print a "no", and a "maybe". */
    bool wants_json;
    json out;
} checking;

static void print_answer(checking *state, petal_slice item, petal_slice row, bool maybe)
{
    if (state->wants_json) {
        json_open_object(&state->out, NULL);
        json_data(&state->out, "item", item);
        json_bool(&state->out, "maybe", maybe);
        json_close(&state->out);
    } else if (state->work.source.passes_rows) {
        print_row(row);
    } else {
        print_exact(petal_str(maybe ? "maybe\t" : "no\t"));
        print_data(item);
        print_exact(petal_str("\n"));
    }
}

static petal_status check_batch(const item_batch *batch, void *context, petal_error *error)
{
    checking *state = context;
    bool maybe[BATCH_ITEMS];
    TRY(petal_bloom_may_contain_many(state->work.filter, batch->count, batch->items, maybe, error));
    for (size_t i = 0; i < batch->count; i++, state->work.items++) {
        state->work.absent += !maybe[i];
        if (state->prints[maybe[i]])
            print_answer(state, batch->items[i], batch->rows[i], maybe[i]);
    }
    return output_check(error);
}

static void print_totals(const checking *state)
{
    const uint64_t absent = state->work.absent;
    const uint64_t maybe = state->work.items - absent;
    if (state->wants_json)
        print_json_counts((const char *[]){"maybe", "no", NULL}, (uint64_t[]){maybe, absent}, NULL);
    else
        print("%s: %s maybe (%s), %s no\n", format_counted(state->work.items, "item").text,
              format_count(maybe).text,
              format_percent(maybe ? (double)maybe / (double)state->work.items : 0).text,
              format_count(absent).text);
}

static petal_status check(const arguments *args, petal_error *error)
{
    TRY(flags_exclude(args, &only_flag, FLAGS(&count_flag), error));
    const bool counts = flag_given(args, &count_flag);
    checking state = {.prints = {!counts && flag_count(args, &only_flag, 0) == 0,
                                 !counts && flag_count(args, &only_flag, 1) == 1},
                      .wants_json = flag_given(args, &json_flag)};
    TRY(job_init(&state.work, args, error));
    state.work.source.passes_rows = flag_given(args, &only_flag) && !state.wants_json;
    state.work.source.shows_progress = counts;
    TRY(filter_file_read(args->operands[0], &state.work.filter, error));
    state.work.info = info_of(state.work.filter);
    warn_if_overfull(args->operands[0], &state.work.info);

    const petal_status status = item_source_visit(&state.work.source, check_batch, &state, error);
    petal_bloom_free(state.work.filter);
    json_deinit(&state.out);
    TRY(status);
    if (counts)
        print_totals(&state);
    return absent_if(state.work.absent > 0, error);
}

const verb bloom_check_verb = {
    .name = "check",
    .operands = "FILTER [ITEM...]",
    .summary = "Ask a filter about items: \"no\" or \"maybe\"",
    .details = WHERE_ITEMS_COME_FROM
    "It prints the answer, a tab and the item. \"no\" is certain; \"maybe\" is also given to a share of "
    "absent items, the filter's rate. The exit status is 1 if any answer is \"no\".",
    .json = "One object a line: item and maybe. With --count, the totals maybe and no.",
    .example = "petal bloom check fruit.bloom apple cherry\npetal bloom check words.bloom --only no < "
               "essay-words.txt",
    .flags = FLAGS(&only_flag, &count_flag, &file_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = check,
};
