#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/output.h"
#include "cli/store.h"
#include "cli/tuple_text.h"
#include "store/entry.h"
#include "store/keys.h"
#include "verbs.h"

static const flag with_keys_flag = {"with-keys", .help = "Print the key and a tab before each value"};
static const flag raw_flag = {"raw", .help = "Print the value alone, with no newline after it"};

typedef struct lookups {
    const arguments *args;
    petal_db *db;
    petal_buffer value;
    json out;
    uint64_t asked, absent;
    buffer first_absent;
} lookups;

static void print_answer(lookups *run, const entry *item, bool found)
{
    const arguments *args = run->args;
    if (flag_given(args, &json_flag)) {
        json_open_object(&run->out, NULL);
        entry_json(&run->out, item, found);
        json_bool(&run->out, "found", found);
        json_close(&run->out);
    } else if (found && flag_given(args, &raw_flag)) {
        print_data(item->value);
    } else if (found) {
        entry_print(item,
                    (entry_parts){flag_given(args, &with_keys_flag), true, flag_given(args, &expiry_flag)});
    }
}

static petal_status look_up(void *context, petal_slice key, petal_error *error)
{
    lookups *run = context;
    entry item = {.key = key};
    const petal_status status =
        petal_get_with_expiry(run->db, NULL, key, &run->value, &item.expires_at, error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        return status;
    run->asked++;
    if (status == PETAL_NOT_FOUND && run->absent++ == 0)
        (output_has_tuples() ? tuple_or_raw_append
         : output_is_hex()   ? hex_append
                             : buffer_append)(&run->first_absent, key);
    item.value = slice_of(run->value.data, run->value.size);
    print_answer(run, &item, status == PETAL_OK);
    return output_check(error);
}

static petal_status report_absent(const lookups *run, petal_error *error)
{
    const phrase first = format_quoted(buffer_slice(&run->first_absent));
    if (run->absent <= 1)
        return run->absent ? fail_with(error, PETAL_NOT_FOUND, "%s is absent", first.text) : PETAL_OK;
    return fail_with(error, PETAL_NOT_FOUND, "%s of %s keys are absent, first %s",
                     format_count(run->absent).text, format_count(run->asked).text, first.text);
}

static petal_status get(const arguments *args, petal_error *error)
{
    TRY(flags_exclude(args, &raw_flag, FLAGS(&json_flag, &with_keys_flag, &expiry_flag), error));
    lookups run = {.args = args};
    TRY(store_open_to_search(args, &run.db, error));
    petal_status status = for_each_key(args, 1, look_up, &run, error);
    if (status == PETAL_OK)
        status = report_absent(&run, error);
    petal_buffer_free(&run.value);
    json_deinit(&run.out);
    buffer_deinit(&run.first_absent);
    return store_close(run.db, status, error);
}

const verb get_verb = {
    .name = "get",
    .operands = "DB KEY...",
    .summary = "Print the values of keys",
    .details = "It prints one value a line, goes on past absent keys, and then exits with 1 if there were "
               "any. A KEY of - stands for the lines of standard input.",
    .json = "One object a line: key, value, and if the key expires, expires_at in Unix seconds, rounded "
            "up. It has found too, and is printed for absent keys as well.",
    .example = "petal get fruit.db apple plum\n"
               "petal get fruit.db photo --raw > apple.jpg\n"
               "petal get fruit.db - --with-keys < wanted.txt",
    .flags = FLAGS(&with_keys_flag, &expiry_flag, &raw_flag, &mapped_flag, KEY_FORM_FLAGS, &json_flag),
    .run = get,
};
