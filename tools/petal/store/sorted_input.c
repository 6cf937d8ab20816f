#include "store/sorted_input.h"

#include "cli/fail.h"
#include "cli/format.h"
#include "cli/output.h"

#include <inttypes.h>

void sorted_input_deinit(sorted_input *input)
{
    buffer_deinit(&input->last_key);
}

static petal_status describe(const sorted_input *input, const char *path, const key_row *row,
                             petal_error *error)
{
    return fail_with(error, PETAL_INVALID,
                     "%s: line %" PRIu64 ": the key %s sorts before %s, which came earlier",
                     strcmp(path, "-") == 0 ? "standard input" : path, row->line,
                     format_quoted(row->key).text, format_quoted(buffer_slice(&input->last_key)).text);
}

petal_status sorted_input_check(sorted_input *input, const char *path, const key_row *row, bool *accepted,
                                petal_error *error)
{
    *accepted = !input->required || slice_compare(buffer_slice(&input->last_key), row->key) <= 0;
    if (*accepted) {
        if (input->required)
            buffer_set(&input->last_key, row->key);
        return PETAL_OK;
    }
    if (input->skips) {
        if (input->skipped++ == 0)
            (void)describe(input, path, row, &input->first_skip);
        return PETAL_OK;
    }
    const petal_status status = describe(input, path, row, error);
    error_append(error, "; sort by bytes, as LC_ALL=C sort does, or leave out --sorted");
    return status;
}

void sorted_input_note(const sorted_input *input)
{
    if (input->skipped)
        note("skipped %s out of order, first in %s", format_counted(input->skipped, "row").text,
             input->first_skip.message);
}
