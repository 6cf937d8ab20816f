#include "store/destination.h"

#include "cli/format.h"
#include "store/writer.h"

/* More than a command line holds, so that its keys are deleted together or not at all. */
#define BATCH_BYTES ((size_t)4 << 20)

static petal_status open_store(destination *to, bool create, petal_error *error)
{
    to->batch_bytes = BATCH_BYTES;
    return writer_open(to->args, (writer_mode){.create = create}, &to->db, error);
}

static petal_status write_to_store(destination *to, const petal_write_options *options,
                                   const petal_batch *batch, petal_error *error)
{
    return petal_write(to->db, options, batch, error);
}

static petal_status close_store(destination *to, petal_status status, petal_error *error)
{
    return writer_close(to->args, to->db, status, error);
}

destination destination_store(const arguments *args)
{
    return (destination){.open = open_store, .write = write_to_store, .close = close_store, .args = args};
}

const flag if_value_flag = {"if-value", FLAG_DATA, "OLD",
                            .help = "Unless the key has this value, leave it and exit with 1"};

petal_status write_if_value(destination *to, petal_batch *batch, petal_slice key, petal_error *error)
{
    const arguments *args = to->args;
    if (flag_given(args, &if_value_flag))
        TRY(petal_batch_expect(batch, key, flag_data(args, &if_value_flag), error));
    const petal_status status = to->write(to, NULL, batch, error);
    if (status != PETAL_CONFLICT)
        return status;
    const bool is_absent = petal_get(to->db, NULL, key, NULL, NULL) == PETAL_NOT_FOUND;
    return fail_with(error, PETAL_CONFLICT, "%s %s, so nothing was changed",
                     format_quoted(petal_str(args->operands[1])).text,
                     is_absent ? "is absent" : "does not have the value that --if-value names");
}
