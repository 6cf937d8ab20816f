#include "store/condition.h"

#include "cli/format.h"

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
