#include "store/condition.h"

#include "cli/format.h"

const flag if_value_flag = {"if-value", FLAG_DATA, "OLD",
                            .help = "Unless the key has this value, leave it and exit with 1"};

static petal_status write_batch(petal_db *db, petal_batch *batch, const petal_write_options *options,
                                petal_slice key, const petal_slice *value, petal_error *error)
{
    TRY(value ? petal_batch_put(batch, options, key, *value, error)
              : petal_batch_delete(batch, options, key, error));
    return petal_write(db, NULL, batch, error);
}

petal_status write_if_value(const arguments *args, petal_db *db, const petal_write_options *options,
                            petal_slice key, const petal_slice *value, petal_error *error)
{
    petal_batch *batch = NULL;
    TRY(petal_batch_new(&batch, error));
    petal_status status = petal_batch_expect(batch, key, flag_data(args, &if_value_flag), error);
    if (status == PETAL_OK)
        status = write_batch(db, batch, options, key, value, error);
    petal_batch_free(batch);
    if (status != PETAL_CONFLICT)
        return status;
    const bool is_absent = petal_get(db, NULL, key, NULL, NULL) == PETAL_NOT_FOUND;
    return fail_with(error, PETAL_CONFLICT, "%s %s, so nothing was changed",
                     format_quoted(petal_str(args->operands[1])).text,
                     is_absent ? "is absent" : "does not have the value that --if-value names");
}
