/* bloom new, merge and export: the verbs that make a filter's file. */
#include "bloom/common.h"
#include "bloom/filter_file.h"
#include "cli/output.h"
#include "cli/store.h"

static const flag merge_output_flag = {"output", FLAG_PATH, "FILE", .letter = 'o',
                                       .help = "Write the union here, and leave FILTER as it is"};
static const flag export_output_flag = {"output", FLAG_PATH, "FILE", .letter = 'o',
                                        .help = "The file to write; by default standard output"};
static const flag prefix_flag = {"prefix", FLAG_DATA, "P", .help = "Only the keys that start with P"};

static void report(const arguments *args, const char *path, const petal_bloom_info *info)
{
    if (flag_given(args, &json_flag)) {
        json out = json_begin();
        json_info(&out, info);
        json_end(&out);
    } else if (strcmp(path, "-") != 0) {
        print_brief_info(path, info);
    }
    warn_if_overfull(path, info);
}

static petal_status check_output(const arguments *args, const char *path, petal_error *error)
{
    if (strcmp(path, "-") == 0 && flag_given(args, &json_flag))
        return fail_usage(error,
                          "the filter and --json cannot share standard output; name a file for the filter");
    return filter_file_check_free(path, flag_given(args, &bloom_force_flag), error);
}

/* Saves and frees `filter`, which may be NULL, after work that ended in `status`. */
static petal_status finish(const arguments *args, const char *path, petal_bloom *filter, petal_status status,
                           petal_error *error)
{
    const petal_bloom_info info = info_of(filter);
    if (status == PETAL_OK)
        status = refuse_if_overfull(args, path, &info, error);
    if (status == PETAL_OK)
        status = filter_file_create(path, filter, flag_given(args, &bloom_force_flag), error);
    if (status == PETAL_OK)
        report(args, path, &info);
    petal_bloom_free(filter);
    return status;
}

/* ---- new ---- */

static petal_status make_new(const arguments *args, petal_error *error)
{
    petal_bloom_options options;
    TRY(options_from_flags(args, &options, error));
    TRY(fit_bits_to_items(args, &options, error));
    if (!options.capacity && !options.bits)
        return fail_usage(
            error,
            "say how large the filter is to be, as in --items 1M --rate 1%%, or --bits 1000 --probes 3");
    TRY(check_output(args, args->operands[0], error));
    petal_bloom *filter = NULL;
    const petal_status status = petal_bloom_new(&options, &filter, error);
    return finish(args, args->operands[0], filter, status, error);
}

const verb bloom_new_verb = {
    .name = "new",
    .operands = "FILTER",
    .summary = "Make an empty filter in a file",
    .details = "Give --items and --rate, which is 1% by default, or give --bits and --probes outright.\n"
               "A classic filter is the smallest and a blocked one the fastest. A counting filter can remove "
               "any item, and a deletable one most items in a third of the memory. A scalable filter grows "
               "past --items and keeps its rate.",
    .json = "As for bloom info.",
    .example = "petal bloom new words.bloom --items 100k --rate 0.1%\npetal bloom new fruit.bloom --bits 10 "
               "--probes 3",
    .flags = FLAGS(SHAPE_FLAGS, &bloom_force_flag, &json_flag),
    .run = make_new,
};

/* ---- merge ---- */

typedef struct merging {
    const arguments *args;
    petal_bloom_info result;
} merging;

static petal_status merge_others(petal_bloom *filter, void *context, petal_error *error)
{
    merging *job = context;
    for (const char *const *path = job->args->operands + 1; *path; path++) {
        petal_bloom *other = NULL;
        TRY(filter_file_read(*path, &other, error));
        const petal_status status = petal_bloom_merge(filter, other, error);
        petal_bloom_free(other);
        if (status != PETAL_OK) {
            error_prepend(error, "%s and %s: ", job->args->operands[0], *path);
            error_append(error, "%s", status == PETAL_INVALID ? "; make both with the same flags" : "");
            return status;
        }
    }
    job->result = info_of(filter);
    return refuse_if_overfull(job->args, "the union", &job->result, error);
}

static petal_status merge(const arguments *args, petal_error *error)
{
    merging job = {.args = args};
    const char *output = flag_text(args, &merge_output_flag, NULL);
    if (!output || (strcmp(output, args->operands[0]) == 0 && strcmp(output, "-") != 0)) {
        TRY(filter_file_update(args->operands[0], merge_others, &job, error));
        report(args, args->operands[0], &job.result);
        return PETAL_OK;
    }
    TRY(check_output(args, output, error));
    petal_bloom *filter = NULL;
    TRY(filter_file_read(args->operands[0], &filter, error));
    return finish(args, output, filter, merge_others(filter, &job, error), error);
}

const verb bloom_merge_verb = {
    .name = "merge",
    .operands = "FILTER OTHER...",
    .summary = "Add all that other filters hold to a filter",
    .details =
        "The filters must have been made with the same flags. Size each for the items of all, since an "
        "overfull union is refused.",
    .json = "As for bloom info.",
    .example = "petal bloom merge week.bloom monday.bloom tuesday.bloom\npetal bloom merge east.bloom "
               "west.bloom -o all.bloom",
    .flags = FLAGS(&merge_output_flag, &bloom_force_flag, &json_flag),
    .run = merge,
};

/* ---- export ---- */

static petal_status count_key(void *count, const petal_iter *iter, petal_error *error)
{
    (void)iter, (void)error;
    ++*(uint64_t *)count;
    return PETAL_OK;
}

static petal_status add_key(void *filter, const petal_iter *iter, petal_error *error)
{
    return petal_bloom_add(filter, petal_iter_key(iter), NULL, error);
}

/* A read-only handle sees the same keys in both scans, but for those that expire between them. */
static petal_status filter_keys(const arguments *args, petal_db *db, petal_bloom_options *options,
                                petal_bloom **out, petal_error *error)
{
    const petal_read_options *keys = PETAL_READ(.prefix = flag_data(args, &prefix_flag), .keys_only = true);
    uint64_t count = 0;
    if (!options->capacity && !(options->bits && options->error_rate > 0)) {
        TRY(store_scan(db, keys, "Counting keys", 0, count_key, &count, error));
        options->capacity = count ? count : 1;
    }
    TRY(fit_bits_to_items(args, options, error));
    TRY(petal_bloom_new(options, out, error));
    return store_scan(db, keys, "Adding keys", count, add_key, *out, error);
}

static petal_status export_store(const arguments *args, petal_error *error)
{
    const char *path = flag_text(args, &export_output_flag, "-");
    petal_bloom_options options;
    TRY(options_from_flags(args, &options, error));
    if (!flag_given(args, &export_output_flag) && output_is_terminal())
        return fail_usage(error, "name a file for the filter, as in -o keys.bloom");
    TRY(check_output(args, path, error));

    petal_db *db = NULL;
    petal_bloom *filter = NULL;
    TRY(store_open_to_read(args->operands[0], &db, error));
    const petal_status status = filter_keys(args, db, &options, &filter, error);
    return finish(args, path, filter, store_close(db, status, error), error);
}

const verb bloom_export_verb = {
    .name = "export",
    .operands = "DB",
    .summary = "Write one filter of a store's live keys",
    .details = "The filter holds the keys that are in the store now, and none that were deleted or have "
               "expired. It is sized for just those, at 1% by default; --items leaves room for more. Keys "
               "that are put later test \"no\" until you export again.",
    .json = "As for bloom info.",
    .example = "petal bloom export words.db -o words.bloom --rate 0.1%",
    .flags = FLAGS(&export_output_flag, &prefix_flag, SHAPE_FLAGS, &bloom_force_flag, &hex_flag, &json_flag),
    .run = export_store,
};
