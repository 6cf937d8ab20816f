#include "cli/encoding.h"
#include "store/destination.h"
#include "store/keys.h"
#include "store/settings.h"
#include "store/writer.h"
#include "system/system.h"
#include "verbs.h"

#include <ctype.h>
#include <errno.h>

#define READ_SIZE ((size_t)1 << 16)

const flag if_absent_flag = {"if-absent", .help = "If the key is present, leave it and exit with 1"};

static petal_status read_value(bool hex, buffer *value, petal_error *error)
{
    const size_t limit = hex ? 3 * PETAL_MAX_VALUE_SIZE : PETAL_MAX_VALUE_SIZE;
    for (int64_t count = 1; count > 0 && value->size <= limit; value->size += (size_t)count) {
        count = system_read(STDIN_FILENO, buffer_reserve(value, READ_SIZE), READ_SIZE);
        if (count < 0)
            return fail_os(error, errno, "cannot read standard input");
    }
    if (hex && value->size <= limit) {
        buffer digits = *value;
        size_t count = 0;
        for (size_t i = 0; i < digits.size; i++)
            if (!isspace((unsigned char)digits.data[i]))
                digits.data[count++] = digits.data[i];
        *value = (buffer){0};
        const bool valid = hex_decode(value, slice_of(digits.data, count));
        buffer_deinit(&digits);
        if (!valid)
            return fail_usage(error, "standard input is not hexadecimal, as --hex says that it is");
    }
    if (value->size > PETAL_MAX_VALUE_SIZE)
        return fail_usage(error, "the value is longer than the limit of %s",
                          format_size(PETAL_MAX_VALUE_SIZE).text);
    return PETAL_OK;
}

static petal_status put_one(destination *to, petal_batch *batch, buffer *piped, petal_error *error)
{
    const arguments *args = to->args;
    petal_write_options *options =
        PETAL_WRITE(.sync = flag_given(args, &sync_flag), .if_absent = flag_given(args, &if_absent_flag));
    TRY(flags_exclude(args, &if_absent_flag, FLAGS(&if_value_flag), error));
    TRY(expiry_from_flags(args, options, error));
    petal_slice key;
    TRY(key_to_write(args, &key, error));
    petal_slice value;
    if (operand_is_stdin(args, 2)) {
        TRY(read_value(flag_given(args, &hex_flag), piped, error));
        value = buffer_slice(piped);
    } else {
        TRY(operand_data(args, 2, &value, error));
    }

    TRY(petal_batch_put(batch, options, key, value, error));
    buffer_deinit(piped); /* The batch has its own copy, and the value may be large. */
    *piped = (buffer){0};

    TRY(to->open(to, !flag_given(args, &if_value_flag), error));
    petal_status status = write_if_value(to, batch, key, error);
    if (status == PETAL_EXISTS) /* The answer "no", as from a get, and no mistake in the command. */
        status = fail_with(error, PETAL_NOT_FOUND, "%s already exists, and keeps its value",
                           format_quoted(petal_str(args->operands[1])).text);
    return to->close(to, status, error);
}

petal_status put_run(destination *to, petal_error *error)
{
    petal_batch *batch = NULL;
    TRY(petal_batch_new(&batch, error));
    buffer piped = {0};
    const petal_status status = put_one(to, batch, &piped, error);
    buffer_deinit(&piped);
    petal_batch_free(batch);
    return status;
}

static petal_status put(const arguments *args, petal_error *error)
{
    destination store = destination_store(args);
    return put_run(&store, error);
}

const verb put_verb = {
    .name = "put",
    .operands = "DB KEY VALUE",
    .summary = "Store a value under a key",
    .details = "Without --if-value, it makes the store if there is none, with the settings given. A VALUE of "
               "- is all of "
               "standard input, byte for byte; after -- it is only a dash.",
    .example = "petal put fruit.db apple red\n"
               "petal put fruit.db session:42 token --ttl 10m --if-absent\n"
               "petal put fruit.db apple green --if-value red\n"
               "petal put fruit.db photo - < apple.jpg",
    .flags = FLAGS(&if_absent_flag, &if_value_flag, &ttl_flag, &expires_at_flag, KEY_FORM_FLAGS, WRITER_FLAGS,
                   SETTING_FLAGS),
    .run = put,
};
