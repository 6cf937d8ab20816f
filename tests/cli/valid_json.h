#ifndef TESTS_CLI_VALID_JSON_H
#define TESTS_CLI_VALID_JSON_H

#include "cli/encoding.h"
#include "cli/harness.h"
#include "cli/json_scan.h"

/* The command has exited with `status` and printed one line, which is a JSON object. Returns that. */
static inline const char *expect_json(const outcome *run, int status)
{
    EXPECT_EXIT(run, status);
    EXPECT(run->out_size > 0 && strchr(run->out, '\n') == run->out + run->out_size - 1);
    EXPECT(utf8_is_valid(slice_of(run->out, run->out_size)));
    EXPECT_OK(json_scan_object(slice_of(run->out, run->out_size - 1), NULL, NULL, &error));
    return run->out;
}

#endif
