/* The verbs that read a range of keys. */
#include "cli/format.h"
#include "cli/output.h"
#include "cli/store.h"
#include "store/entry.h"
#include "store/keys.h"
#include "verbs.h"

#include <inttypes.h>

static const flag reverse_flag = {"reverse", .help = "From the last key of the range to its first"};
static const flag limit_flag = {"limit", FLAG_COUNT, "N", .help = "Stop after N keys"};
static const flag count_flag = {"count", .help = "Print only how many keys there are"};
static const flag keys_only_flag = {"keys-only",
                                    .help = "Leave the values out; large ones are not even read"};

typedef struct scan_output {
    entry_parts parts;
    bool as_json;
    json out;
} scan_output;

static void list_entry(void *context, const petal_iter *iter)
{
    scan_output *list = context;
    const entry item = entry_at(iter);
    if (!list->as_json) {
        entry_print(&item, list->parts);
        return;
    }
    json_open_object(&list->out, NULL);
    entry_json(&list->out, &item, list->parts.value);
    json_close(&list->out);
}

static void print_figure(const char *name, uint64_t figure)
{
    json out = json_begin();
    json_count(&out, name, figure);
    json_end(&out);
}

static petal_status scan(const arguments *args, petal_error *error)
{
    const bool counts = flag_given(args, &count_flag);
    scan_output list = {.parts = {true, !flag_given(args, &keys_only_flag), flag_given(args, &expiry_flag)},
                        .as_json = flag_given(args, &json_flag)};
    range_scan range = {.reverse = flag_given(args, &reverse_flag),
                        .keys_only = counts || !list.parts.value,
                        .limit = flag_count(args, &limit_flag, UINT64_MAX),
                        .visit = counts ? NULL : list_entry,
                        .context = &list};
    const petal_status status = range_scan_run(args, &range, error);
    json_deinit(&list.out);
    if (status == PETAL_OK && counts && list.as_json)
        print_figure("count", range.visited);
    else if (status == PETAL_OK && counts)
        print("%" PRIu64 "\n", range.visited);
    return status;
}

const verb scan_verb = {
    .name = "scan",
    .operands = "DB",
    .summary = "Print keys and values in order",
    .details = "Each line is a key, a tab and its value; with --json, an object. Keys are ordered by their "
               "bytes. For keys and values that may hold tabs or newlines, use --json or --hex.",
    .json = "One object a line: key, value, and if the key expires, expires_at in Unix seconds, rounded "
            "up. With --count, only count.",
    .example = "petal scan words.db --prefix plum\n"
               "petal scan words.db --from a --to b --count\n"
               "petal scan words.db --reverse --limit 10",
    .flags = FLAGS(RANGE_FLAGS, &reverse_flag, &limit_flag, &count_flag, &keys_only_flag, &expiry_flag,
                   &mapped_flag, KEY_FORM_FLAGS, &json_flag),
    .run = scan,
};

static petal_status size(const arguments *args, petal_error *error)
{
    petal_read_options range;
    TRY(range_from_flags(args, &range, error));
    petal_db *db = NULL;
    TRY(store_open_to_read(args->operands[0], &db, error));
    uint64_t bytes = 0;
    TRY(store_close(db, petal_estimate_size(db, &range, &bytes, error), error));
    if (flag_given(args, &json_flag))
        print_figure("bytes", bytes);
    else
        print("%s\n", format_size(bytes).text);
    return PETAL_OK;
}

const verb size_verb = {
    .name = "size",
    .operands = "DB",
    .summary = "Estimate the space that a range of keys takes",
    .details = "The estimate comes from the indexes, without a scan. It counts whole blocks as they are on "
               "disk, and old values that compaction has not yet dropped.",
    .json = "bytes.",
    .example = "petal size words.db --prefix un",
    .flags = FLAGS(RANGE_FLAGS, KEY_FORM_FLAGS, &json_flag),
    .run = size,
};
