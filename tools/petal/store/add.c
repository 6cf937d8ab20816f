#include "cli/format.h"
#include "cli/number.h"
#include "cli/output.h"
#include "store/destination.h"
#include "store/keys.h"
#include "store/settings.h"
#include "store/writer.h"
#include "verbs.h"

#include <inttypes.h>

static petal_status parse_delta(const char *text, int64_t *delta, petal_error *error)
{
    const bool negative = text[0] == '-';
    uint64_t magnitude = 0;
    if (parse_count(text + (negative || text[0] == '+'), &magnitude, error) != PETAL_OK ||
        magnitude > (uint64_t)INT64_MAX + negative)
        return fail_usage(error, "%s is not a whole number from -2^63 to 2^63 - 1, such as 5, -1 or 10k",
                          format_quoted(petal_str(text)).text);
    *delta = (int64_t)(negative ? 0 - magnitude : magnitude);
    return PETAL_OK;
}

static petal_status add_one(destination *to, petal_batch *batch, petal_write_result *result,
                            petal_error *error)
{
    const arguments *args = to->args;
    petal_write_options *options = PETAL_WRITE(.sync = flag_given(args, &sync_flag));
    TRY(expiry_from_flags(args, options, error));
    petal_slice key;
    TRY(key_to_write(args, &key, error));
    int64_t delta = 1;
    if (args->operand_count > 2)
        TRY(parse_delta(args->operands[2], &delta, error));
    TRY(petal_batch_add(batch, options, key, delta, error));

    TRY(to->open(to, true, error));
    const petal_status status = to->write(to, PETAL_WRITE(.result = result), batch, error);
    if (status == PETAL_INVALID)
        error_prepend(error, "cannot add to %s: ", format_quoted(petal_str(args->operands[1])).text);
    TRY(to->close(to, status, error));
    print("%" PRId64 "\n", result->sums[0]);
    return PETAL_OK;
}

petal_status add_run(destination *to, petal_error *error)
{
    petal_batch *batch = NULL;
    TRY(petal_batch_new(&batch, error));
    petal_write_result result = {0};
    const petal_status status = add_one(to, batch, &result, error);
    petal_write_result_free(&result);
    petal_batch_free(batch);
    return status;
}

static petal_status add(const arguments *args, petal_error *error)
{
    destination store = destination_store(args);
    return add_run(&store, error);
}

const verb add_verb = {
    .name = "add",
    .operands = "DB KEY [N]",
    .summary = "Add to a counter, and print the sum",
    .details =
        "A counter is a value that is a whole number in decimal, and an absent key counts as 0. N is 1 by "
        "default, and may be negative. It makes the store if there is none, with the settings given.\n"
        "--ttl and --expires-at apply only if the add creates the key. Later adds keep its expiry.",
    .example = "petal add fruit.db apples 12\n"
               "petal add fruit.db apples -1\n"
               "petal add fruit.db requests:ann --ttl 1m",
    .flags = FLAGS(&ttl_flag, &expires_at_flag, KEY_FORM_FLAGS, WRITER_FLAGS, SETTING_FLAGS),
    .run = add,
};
